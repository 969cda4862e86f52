/* Works out which code units each path through the bytecode can begin with. That lets the matcher skip starting
 * positions and branches with one table look-up, and push nothing where only one choice can succeed. */
#include "base/unicode.h"
#include "regexp/program.h"

/* How many steps one question may visit, which keeps the pass linear. */
enum { STEP_BUDGET = 160, START_BUDGET = 4096 };

/* A superset of what can come next. */
typedef struct Prefix {
    uint8_t latin1[256];
    bool wide, end;
} Prefix;

typedef struct Walk {
    const Step *steps;
    uint32_t *visited, stamp;
    int32_t *pending;
} Walk;

static void add_class(Prefix *prefix, const CharClass *class) {
    for (size_t i = 0; i < 256; i += 8) {
        uint64_t have, added;
        memcpy(&have, prefix->latin1 + i, 8);
        memcpy(&added, class->latin1 + i, 8);
        have |= added;
        memcpy(prefix->latin1 + i, &have, 8);
    }
    prefix->wide |= class->range_count != 0;
}

static bool overlaps(const uint8_t *latin1, bool wide, const Prefix *prefix) {
    uint8_t shared = wide && prefix->wide;
    for (size_t i = 0; i < 256; i++) shared |= latin1[i] & prefix->latin1[i];
    return shared;
}

/* False if anything can come next. */
static bool find_prefix(Walk *walk, int32_t start, int budget, Prefix *prefix) {
    *prefix = (Prefix){0};
    walk->stamp++;
    size_t count = 0;
    walk->pending[count++] = start;
    while (count) {
        int32_t index = walk->pending[--count];
        if (walk->visited[index] == walk->stamp) continue;
        walk->visited[index] = walk->stamp;
        const Step *step = &walk->steps[index];
        if (!budget-- || (step->backward && step->kind != STEP_LOOK)) return false;
        switch (step->kind) {
        case STEP_CHAR:
            if (step->value < 256) prefix->latin1[step->value] = prefix->latin1[step->value ^ step->mask] = 1;
            prefix->wide |= step->value >= 256;
            continue;
        case STEP_CLASS:
        case STEP_RUN:
            add_class(prefix, step->class);
            if (step->kind == STEP_CLASS || step->min) continue;
            break;
        case STEP_ASSERT:
            if (step->value != ASSERT_END && step->value != ASSERT_LINE_END) break;
            prefix->end = true;
            if (step->value == ASSERT_LINE_END) prefix->latin1['\n'] = prefix->latin1['\r'] = prefix->wide = true;
            continue;
        case STEP_LOOK:
            /* Only a positive lookahead says what comes next. */
            if (!step->backward && !step->value) break;
            [[fallthrough]];
        case STEP_JUMP: walk->pending[count++] = step->target; continue;
        case STEP_FORK:
        case STEP_JUMP_IF_BELOW: walk->pending[count++] = step->target; break;
        case STEP_FAIL: continue;
        case STEP_LOOK_END:
        case STEP_REFERENCE:
        case STEP_MATCH: return false;
        default: break;
        }
        walk->pending[count++] = index + 1;
    }
    return true;
}

static const CharClass *prefix_class(RegExpProgram *program, const Prefix *prefix) {
    static const Range all_wide = {256, UNICODE_MAX};
    return program_intern_class(program, prefix->latin1, &all_wide, prefix->wide);
}

static bool guard_step(RegExpProgram *program, Walk *walk, int32_t index) {
    Step *step = &program->steps.items[index];
    if ((step->kind != STEP_FORK && step->kind != STEP_RUN) || step->backward || step->final) return true;
    Prefix next, other;
    if (!find_prefix(walk, index + 1, STEP_BUDGET, &next)) return true;
    if (step->kind == STEP_RUN) {
        step->final = !overlaps(step->class->latin1, step->class->range_count, &next);
        if (step->final) return true;
    } else if (find_prefix(walk, step->target, STEP_BUDGET, &other)) {
        step->final = !overlaps(next.latin1, next.wide, &other) && !(next.end && other.end);
    }
    step->guard_allows_end = next.end;
    step->guard = prefix_class(program, &next);
    return step->guard;
}

static bool guard_start(RegExpProgram *program, Walk *walk) {
    Prefix prefix;
    program->only_first = -1;
    if (program->anchored || !find_prefix(walk, 0, START_BUDGET, &prefix) || prefix.end) return true;
    const uint8_t *member = memchr(prefix.latin1, 1, 256);
    if (member && !memchr(member + 1, 1, (size_t)(prefix.latin1 + 255 - member)))
        program->only_first = (int32_t)(member - prefix.latin1);
    program->first = prefix_class(program, &prefix);
    return program->first;
}

bool program_add_guards(RegExpProgram *program) {
    uint32_t count = program->steps.count;
    /* Each visit adds at most one more pending step than it removes. */
    Walk walk = {.steps = program->steps.items,
                 .visited = memory_alloc_zeroed(program->memory, (2 * count + 2) * sizeof(uint32_t))};
    if (!walk.visited) return false;
    walk.pending = (int32_t *)walk.visited + count;
    bool ok = guard_start(program, &walk);
    for (uint32_t i = 0; ok && i < count; i++) ok = guard_step(program, &walk, (int32_t)i);
    memory_free(program->memory, walk.visited);
    return ok;
}
