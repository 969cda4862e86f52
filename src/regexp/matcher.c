/* Runs the bytecode. The one loop is compiled twice, for Latin-1 and for UTF-16 input. */
#include "base/unicode.h"
#include "regexp/program.h"

/* In entries. A larger stack than STACK_KEPT is freed after the match. */
enum { STACK_MAX = 1 << 26, STACK_KEPT = 1 << 16, FRAME_MAX = 3 };

static bool grow(Memory *memory, int32_t **items, size_t *capacity, size_t needed) {
    int32_t *grown = memory_resize(memory, *items, needed * sizeof **items);
    if (!grown) return false;
    *items = grown;
    *capacity = needed;
    return true;
}

static bool grow_stack(RegExpMatcher *matcher) {
    return matcher->stack_capacity < STACK_MAX &&
           grow(matcher->memory, &matcher->stack, &matcher->stack_capacity, MAX(matcher->stack_capacity * 4, 256));
}

ALWAYS_INLINE bool splits_pair(Chars input, int32_t at) {
    return input.wide && at > 0 && at < (int32_t)input.length && is_trail_surrogate(input.utf16[at]) &&
           is_lead_surrogate(input.utf16[at - 1]);
}

/* Reads a character in either direction and steps past it. There must be one. */
ALWAYS_INLINE uint32_t read_character(Chars input, int32_t *at, bool backward, bool by_code_point) {
    bool pair = by_code_point && splits_pair(input, backward ? *at - 1 : *at + 1);
    int32_t start = backward ? *at - 1 - pair : *at;
    *at = backward ? start : start + 1 + pair;
    return pair ? join_surrogates(input.utf16[start], input.utf16[start + 1]) : chars_at(input, (uint32_t)start);
}

ALWAYS_INLINE bool consume_unit(Chars input, const Step *step, int32_t *at) {
    if (*at == (step->backward ? 0 : (int32_t)input.length)) return false;
    return (read_character(input, at, step->backward, false) | (uint32_t)step->mask) == (uint32_t)step->value;
}

ALWAYS_INLINE bool consume_member(Chars input, const Step *step, int32_t *at) {
    int32_t next = *at;
    if (next == (step->backward ? 0 : (int32_t)input.length)) return false;
    if (!class_contains(step->class, read_character(input, &next, step->backward, step->by_code_point))) return false;
    *at = next;
    return true;
}

ALWAYS_INLINE bool guard_allows(Chars input, const Step *step, int32_t at) {
    if (!step->guard) return true;
    if (at == (int32_t)input.length) return step->guard_allows_end;
    uint16_t unit = chars_at(input, (uint32_t)at);
    return unit < 256 ? step->guard->latin1[unit] : step->guard->range_count;
}

ALWAYS_INLINE bool is_word_at(Chars input, const Step *step, int32_t at) {
    if ((uint32_t)at >= input.length) return false;
    uint16_t c = chars_at(input, (uint32_t)at);
    return is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || (step->ignore_case && (c == 0x17F || c == 0x212A));
}

ALWAYS_INLINE bool assertion_holds(Chars input, const Step *step, int32_t at) {
    switch (step->value) {
    case ASSERT_START: return at == 0;
    case ASSERT_END: return at == (int32_t)input.length;
    case ASSERT_LINE_START: return at == 0 || unicode_is_line_terminator(chars_at(input, (uint32_t)at - 1));
    case ASSERT_LINE_END:
        return at == (int32_t)input.length || unicode_is_line_terminator(chars_at(input, (uint32_t)at));
    default:
        return (is_word_at(input, step, at - 1) != is_word_at(input, step, at)) == (step->value == ASSERT_BOUNDARY);
    }
}

/* Spec: BackreferenceMatcher. Returns the new position, or -1. */
static int32_t match_reference(Chars input, const Step *step, const int32_t *registers, int32_t at, bool unicode) {
    int32_t from = registers[step->reg], to = registers[step->reg + 1];
    if (from < 0 || to < 0) return at;
    int32_t length = to - from, start = step->backward ? at - length : at;
    if (start < 0 || length > (int32_t)input.length - start) return -1;
    for (int32_t cursor = start; from < to;) {
        uint32_t expected = read_character(input, &from, false, unicode),
                 found = read_character(input, &cursor, false, unicode);
        if (expected == found) continue;
        if (!step->ignore_case || regexp_canonicalize(expected, unicode) != regexp_canonicalize(found, unicode))
            return -1;
    }
    if (unicode && splits_pair(input, start)) return -1;
    return step->backward ? start : start + length;
}

/* Consumes a greedy run. Sets `*shortest` to where the shortest allowed one ends. */
ALWAYS_INLINE bool consume_run(Chars input, const Step *step, int32_t *at, int32_t *shortest) {
    if (LIKELY(!step->backward && !(input.wide && step->by_code_point))) {
        int32_t start = *at, cursor = start, end = start + MIN(step->max, (int32_t)input.length - start);
        const CharClass *class = step->class;
        while (cursor < end && class_contains(class, chars_at(input, (uint32_t)cursor))) cursor++;
        if (cursor - start < step->min) return false;
        *shortest = start + step->min;
        *at = cursor;
        return true;
    }
    int32_t count = 0;
    for (; count < step->min; count++) {
        if (!consume_member(input, step, at)) return false;
    }
    *shortest = *at;
    while (count < step->max && consume_member(input, step, at)) count++;
    return true;
}

/* The first position in [at, last] where a match could start, or one past `last`. */
ALWAYS_INLINE int32_t find_start(const RegExpProgram *program, Chars input, int32_t at, int32_t last) {
    const CharClass *first = program->first;
    if (!first) return at + (program->unicode && splits_pair(input, at));

    if (!input.wide && program->only_first >= 0 && at <= last) {
        const uint8_t *hit = memchr(input.latin1 + at, program->only_first, (size_t)(last - at) + 1);
        return hit ? (int32_t)(hit - input.latin1) : INT32_MAX;
    }
    for (; at <= last; at++) {
        uint16_t unit = chars_at(input, (uint32_t)at);
        if (unit < 256 ? first->latin1[unit] : first->range_count && !(program->unicode && splits_pair(input, at)))
            return at;
    }
    return INT32_MAX;
}

/* Tries each start from `start` to `last`. */
ALWAYS_INLINE RegExpResult run(RegExpMatcher *matcher, const RegExpProgram *program, Chars input, int32_t start,
                               int32_t last) {
    const Step *steps = program->steps.items, *step;
    int32_t *registers = matcher->registers, *top = matcher->stack, at, shortest;
    int32_t *limit = top + matcher->stack_capacity - FRAME_MAX;

attempt:
    at = start = find_start(program, input, start, last);
    if (start > last) return REGEXP_NO_MATCH;
    step = steps;

dispatch:
    switch ((StepKind)step->kind) {
    case STEP_CHAR:
        if (!consume_unit(input, step, &at)) goto fail;
        goto next;
    case STEP_CLASS:
        if (!consume_member(input, step, &at)) goto fail;
        goto next;
    case STEP_RUN:
        if (!consume_run(input, step, &at, &shortest)) goto fail;
        if (step->final || at == shortest) goto next;
        *top++ = shortest;
        *top++ = at;
        goto push_step;
    case STEP_FORK:
        if (!guard_allows(input, step, at)) goto jump;
        if (step->final) goto next;
        *top++ = at;
        goto push_step;
    case STEP_JUMP: goto jump;
    case STEP_SAVE:
    case STEP_SET:
    case STEP_INCREMENT: {
        int32_t old = registers[step->reg];
        registers[step->reg] = step->kind == STEP_SAVE ? at : step->kind == STEP_SET ? step->value : old + 1;
        if (step->final) goto next;
        *top++ = old;
        goto push_step;
    }
    case STEP_KEEP: *top++ = registers[step->reg]; goto push_step;
    case STEP_JUMP_IF_BELOW:
        if (registers[step->reg] < step->value) goto jump;
        goto next;
    case STEP_PROGRESS:
        if (registers[step->reg] == at) goto fail;
        goto next;
    case STEP_LOOK:
        registers[step->reg] = (int32_t)(top - matcher->stack);
        registers[step->reg + 1] = at;
        goto next;
    case STEP_LOOK_END:
        top = matcher->stack + registers[step->reg];
        at = registers[step->reg + 1];
        goto next;
    case STEP_REFERENCE:
        at = match_reference(input, step, registers, at, program->unicode);
        if (at < 0) goto fail;
        goto next;
    case STEP_ASSERT:
        if (!assertion_holds(input, step, at)) goto fail;
        goto next;
    case STEP_FAIL: goto fail;
    case STEP_MATCH:
        registers[0] = start;
        registers[1] = at;
        return REGEXP_MATCH;
    }
    UNREACHABLE();

push_step:
    *top++ = (int32_t)(step - steps);
    if (UNLIKELY(top > limit)) {
        ptrdiff_t depth = top - matcher->stack;
        if (!grow_stack(matcher)) return REGEXP_OVERFLOW;
        top = matcher->stack + depth;
        limit = matcher->stack + matcher->stack_capacity - FRAME_MAX;
    }
next:
    step++;
    goto dispatch;
jump:
    step = steps + step->target;
    goto dispatch;

fail:
    if (UNLIKELY(atomic_load_explicit(matcher->interrupt, memory_order_relaxed))) return REGEXP_INTERRUPTED;
    if (top == matcher->stack) {
        if (start++ == last) return REGEXP_NO_MATCH;
        goto attempt;
    }
    step = steps + *--top;
    if (step->kind == STEP_FORK) {
        at = *--top;
        goto jump;
    }
    if (step->kind != STEP_RUN) {
        registers[step->reg] = *--top;
        goto fail;
    }
    shortest = top[-2];
    at = top[-1];
    do read_character(input, &at, !step->backward, step->by_code_point);
    while (at != shortest && !guard_allows(input, step, at));
    top[-1] = at;
    top += at == shortest ? -2 : 1;
    goto next;
}

static void clear_groups(RegExpMatcher *matcher, const RegExpProgram *program) {
    for (size_t i = 1, count = program->group_count; i < count; i++)
        matcher->registers[2 * i] = matcher->registers[2 * i + 1] = -1;
}

NOINLINE static RegExpResult interpret(RegExpMatcher *matcher, const RegExpProgram *program, Chars input, int32_t start,
                                       int32_t last) {
    clear_groups(matcher, program);
    if (input.wide) return run(matcher, program, (Chars){.data = input.data, input.length, true}, start, last);
    return run(matcher, program, (Chars){.data = input.data, input.length, false}, start, last);
}

int32_t attempt_step(Attempt *attempt, const Step *step, int32_t at) {
    Chars input = attempt->input;
    switch (step->kind) {
    case STEP_CHAR: return consume_unit(input, step, &at) ? at : -1;
    case STEP_CLASS: return consume_member(input, step, &at) ? at : -1;
    case STEP_RUN: return consume_run(input, step, &at, &attempt->shortest) ? at : -1;
    case STEP_ASSERT: return assertion_holds(input, step, at) ? at : -1;
    default: return match_reference(input, step, attempt->registers, at, attempt->program->unicode);
    }
}

int32_t attempt_give_back(Attempt *attempt, const Step *run, int32_t at) {
    read_character(attempt->input, &at, !run->backward, run->by_code_point);
    return at;
}

int32_t attempt_find_start(Attempt *attempt, const Step *unused, int32_t at) {
    return find_start(attempt->program, attempt->input, at, attempt->last);
}

ALWAYS_INLINE RegExpResult run_code(RegExpMatcher *matcher, const RegExpProgram *program, Chars input, int32_t start,
                                    int32_t last) {
    for (;; start = matcher->registers[0]) {
        clear_groups(matcher, program);
        int32_t *limit = matcher->stack + matcher->stack_capacity - 2 * FRAME_MAX;
        Attempt attempt = {input, last, 0, matcher->registers, matcher->stack, limit, matcher->interrupt, program};
        RegExpResult result = program->code[input.wide].entry(&attempt, start);
        if (LIKELY(result != REGEXP_OVERFLOW) || !grow_stack(matcher)) return result;
    }
}

/* A search may be long, so half of what it could cost is counted before it. */
static void count_work(RegExpMatcher *matcher, RegExpProgram *program, bool wide, uint32_t starts) {
    enum { WORK_PER_CALL = 32 };
    uint64_t before = program->work[wide], threshold = matcher->compile_after;
    program->work[wide] += WORK_PER_CALL + starts / 2;
    if (threshold != UINT32_MAX && before <= threshold && program->work[wide] > threshold)
        program_generate_code(matcher, program, wide);
}

NOINLINE static RegExpResult search(RegExpMatcher *matcher, RegExpProgram *program, Chars input, int32_t start,
                                    int32_t last) {
    if (!matcher->stack && !grow_stack(matcher)) return REGEXP_OVERFLOW;
    if (matcher->register_capacity < program->register_count &&
        !grow(matcher->memory, &matcher->registers, &matcher->register_capacity, program->register_count))
        return REGEXP_OVERFLOW;
    if (!program->code[input.wide].entry) count_work(matcher, program, input.wide, (uint32_t)(last - start));
    RegExpResult result = program->code[input.wide].entry ? run_code(matcher, program, input, start, last)
                                                          : interpret(matcher, program, input, start, last);
    if (UNLIKELY(matcher->stack_capacity > STACK_KEPT)) {
        memory_free(matcher->memory, matcher->stack);
        matcher->stack = NULL;
        matcher->stack_capacity = 0;
    }
    return result;
}

RegExpResult regexp_match(RegExpMatcher *matcher, RegExpProgram *program, Chars input, uint32_t from, bool sticky) {
    int32_t start = (int32_t)from - (program->unicode && splits_pair(input, (int32_t)from));
    int32_t last = (int32_t)input.length - program->min_length;
    if (sticky) last = MIN(last, start);
    if (program->anchored) last = MIN(last, 0);
    if (program->first) last = MIN(last, (int32_t)input.length - 1);
    if (start > last) return REGEXP_NO_MATCH;
    /* One place to start is common in a lexer, and so is failing at once. */
    if (start == last && program->first && !class_contains(program->first, chars_at(input, (uint32_t)start)))
        return REGEXP_NO_MATCH;
    return search(matcher, program, input, start, last);
}

void regexp_matcher_free(RegExpMatcher *matcher) {
    regexp_code_space_release(matcher->code_space);
    memory_free(matcher->memory, matcher->registers);
    memory_free(matcher->memory, matcher->stack);
}
