/* From the tree to bytecode. */
#include "regexp/program.h"

enum { STEPS_MAX = 1 << 22, NO_STEP = -1 };

typedef struct Compiler {
    RegExpProgram *program;
    const Pattern *pattern;
    uintptr_t stack_limit;
    bool backward;
    bool optional; /* a match may skip the term being compiled */
    const char *error;
} Compiler;

const CharClass *program_intern_class(RegExpProgram *program, const uint8_t latin1[256], const Range *ranges,
                                      uint32_t count) {
    uint64_t mixed = count ? ranges[0].first + count : 0;
    for (size_t i = 0; i < 256; i += 8) {
        uint64_t word;
        memcpy(&word, latin1 + i, sizeof word);
        mixed = (mixed ^ (mixed >> 29) ^ word) * 0x9E3779B97F4A7C15u;
    }
    uint32_t hash = (uint32_t)(mixed >> 32);
    /* Sharing only saves memory, so a huge pattern looks no further than its latest classes. */
    for (uint32_t i = program->classes.count, left = 256; i-- && left--;) {
        const CharClass *class = program->classes.items[i];
        if (class->hash == hash && class->range_count == count && !memcmp(class->latin1, latin1, 256) &&
            (!count || !memcmp(class->ranges, ranges, count * sizeof(Range))))
            return class;
    }
    CharClass *class = memory_alloc(program->memory, sizeof(CharClass) + count * sizeof(Range));
    if (!class || !VECTOR_PUSH(program->memory, &program->classes, class)) {
        memory_free(program->memory, class);
        return NULL;
    }
    memcpy(class->latin1, latin1, 256);
    if (count) memcpy(class->ranges, ranges, count * sizeof(Range));
    class->hash = hash;
    class->range_count = count;
    return class;
}

static int32_t here(Compiler *c) {
    return (int32_t)c->program->steps.count;
}

static int32_t emit_step(Compiler *c, Step step) {
    if (here(c) == STEPS_MAX) c->error = "Regular expression too large";
    if (c->error) return NO_STEP;
    step.backward = c->backward;
    if (!VECTOR_PUSH(c->program->memory, &c->program->steps, step)) c->error = REGEXP_ERROR_MEMORY;
    return here(c) - 1;
}

#define EMIT(c, name, ...) emit_step(c, (Step){.kind = STEP_##name, __VA_ARGS__})

/* Points a list of steps, linked through their targets, at the next step. */
static void land(Compiler *c, int32_t list) {
    while (list != NO_STEP && !c->error) {
        Step *step = &c->program->steps.items[list];
        list = step->target;
        step->target = here(c);
    }
}

static int32_t new_registers(Compiler *c, uint32_t count) {
    c->program->register_count += count;
    return (int32_t)(c->program->register_count - count);
}

/* A lower bound on the code units that a term consumes. */
static int64_t min_length(Compiler *c, const Term *term) {
    if (STACK_EXHAUSTED(c->stack_limit)) return 0;
    int64_t length = term->kind == TERM_ALTERNATION ? INT32_MAX : term->kind == TERM_SET;
    for (const Term *child = term->first; child && term->kind != TERM_LOOK; child = child->next) {
        int64_t part = min_length(c, child);
        length = term->kind == TERM_ALTERNATION ? MIN(length, part) : length + part;
    }
    length = MIN(length, INT32_MAX);
    if (term->kind == TERM_REPEAT) length *= term->repeat.min;
    return MIN(length, INT32_MAX);
}

static bool is_anchored(Compiler *c, const Term *term) {
    if (!term || STACK_EXHAUSTED(c->stack_limit)) return false;
    if (term->kind == TERM_SEQUENCE || term->kind == TERM_GROUP) return is_anchored(c, term->first);
    if (term->kind != TERM_ALTERNATION) return term->kind == TERM_ASSERTION && term->assertion == ASSERT_START;
    for (const Term *child = term->first; child; child = child->next) {
        if (!is_anchored(c, child)) return false;
    }
    return true;
}

static void emit_class_step(Compiler *c, Step step, const CharSet *set) {
    uint8_t latin1[256] = {0};
    uint32_t narrow_count = 0;
    for (const Range *range = set->ranges; range && range < set->ranges + set->count; range++) {
        if (range->first < 256) memset(latin1 + range->first, 1, MIN(range->last, 255) - range->first + 1);
        narrow_count += range->last < 256;
        if (range->last >= 0xD800 && (range->first <= 0xDFFF || range->last > 0xFFFF))
            step.by_code_point = c->program->unicode;
    }
    uint32_t wide_count = set->count - narrow_count;
    step.class = program_intern_class(c->program, latin1, wide_count ? set->ranges + narrow_count : NULL, wide_count);
    if (!step.class) c->error = REGEXP_ERROR_MEMORY;
    emit_step(c, step);
}

static void emit_set(Compiler *c, const CharSet *set) {
    if (set->count == 1 || set->count == 2) {
        uint32_t first = set->ranges[0].first, last = set->ranges[set->count - 1].last, mask = first ^ last;
        bool only_ends =
            set->count == 1 ? last - first < 2 : set->ranges[0].last == first && set->ranges[1].first == last;
        if (only_ends && !(mask & (mask - 1)) && mask < 256 && (last < 0xD800 || !c->program->unicode)) {
            EMIT(c, CHAR, .value = (int32_t)last, .mask = (int32_t)mask);
            return;
        }
        if (first == last && first > 0xFFFF) {
            int32_t units[] = {(int32_t)(0xD7C0 + (first >> 10)), (int32_t)(0xDC00 + (first & 0x3FF))};
            EMIT(c, CHAR, .value = units[c->backward]);
            EMIT(c, CHAR, .value = units[!c->backward]);
            return;
        }
    }
    emit_class_step(c, (Step){.kind = STEP_CLASS}, set);
}

static void emit_term(Compiler *c, const Term *term);

static void emit_optional_term(Compiler *c, const Term *term) {
    bool optional = c->optional;
    c->optional = true;
    emit_term(c, term);
    c->optional = optional;
}

static void emit_clear_groups(Compiler *c, uint32_t from, uint32_t to) {
    for (uint32_t reg = 2 * from; reg < 2 * to; reg++) EMIT(c, SET, .reg = (int32_t)reg, .value = -1);
}

static void emit_alternation(Compiler *c, const Term *term) {
    int32_t exits = NO_STEP;
    for (const Term *child = term->first; child; child = child->next) {
        int32_t fork = child->next ? EMIT(c, FORK, .target = NO_STEP) : NO_STEP;
        emit_optional_term(c, child);
        if (child->next) exits = EMIT(c, JUMP, .target = exits);
        land(c, fork);
    }
    land(c, exits);
}

/* Chooses between the next step and the list `exits`, which it extends. */
static int32_t emit_choice(Compiler *c, bool greedy, int32_t exits) {
    if (greedy) return EMIT(c, FORK, .target = exits);
    EMIT(c, FORK, .target = here(c) + 2);
    return EMIT(c, JUMP, .target = exits);
}

/* Spec: RepeatMatcher. */
static void emit_repeat(Compiler *c, const Term *term) {
    const Term *body = term->first;
    int32_t min = term->repeat.min, max = term->repeat.max;
    if (max == 0) return;
    if (body->kind == TERM_SET) {
        int32_t run_max = term->repeat.greedy ? max : min;
        if (run_max)
            emit_class_step(c, (Step){.kind = STEP_RUN, .min = min, .max = run_max, .final = min == run_max},
                            &body->set);
        if (run_max == max) return;
        if (max != REPEAT_FOREVER) max -= min;
        min = 0;
    }
    bool may_be_empty = min_length(c, body) == 0;
    bool counted = min > 1 || (min && (may_be_empty || max == 1)) || (max > 1 && max != REPEAT_FOREVER);
    int32_t counter = new_registers(c, counted), mark = new_registers(c, may_be_empty);
    int32_t entries = NO_STEP, exits = NO_STEP;
    if (counted) EMIT(c, SET, .reg = counter);
    if (min && !counted) entries = EMIT(c, JUMP, .target = entries);

    int32_t head = here(c);
    if (min && counted) entries = EMIT(c, JUMP_IF_BELOW, .reg = counter, .value = min, .target = entries);
    if (counted && max != REPEAT_FOREVER) {
        if (min != max) EMIT(c, JUMP_IF_BELOW, .reg = counter, .value = max, .target = here(c) + 2);
        exits = EMIT(c, JUMP, .target = exits);
    }
    if (min != max || max == REPEAT_FOREVER) exits = emit_choice(c, term->repeat.greedy, exits);
    land(c, entries);

    if (may_be_empty) EMIT(c, SAVE, .reg = mark);
    /* A group that is the whole body is overwritten anyway. */
    bool overwritten = body->kind == TERM_GROUP && !c->pattern->has_references;
    if (max > 1) emit_clear_groups(c, term->first_group + overwritten, term->end_group);
    emit_optional_term(c, body);
    if (may_be_empty) {
        if (min) EMIT(c, JUMP_IF_BELOW, .reg = counter, .value = min, .target = here(c) + 2);
        EMIT(c, PROGRESS, .reg = mark);
    }
    if (counted) EMIT(c, INCREMENT, .reg = counter);
    if (counted || max > 1) EMIT(c, JUMP, .target = head);
    land(c, exits);
}

static void emit_look(Compiler *c, const Term *term) {
    /* Cutting the stack drops the inner groups' undo records, so put some beneath the cut. */
    for (uint32_t reg = 2 * term->first_group; reg < 2 * term->end_group; reg++) EMIT(c, KEEP, .reg = (int32_t)reg);
    bool backward = c->backward;
    c->backward = term->look.behind;
    int32_t reg = new_registers(c, 2),
            exits = EMIT(c, LOOK, .reg = reg, .value = term->look.negated, .target = NO_STEP);
    if (term->look.negated) exits = EMIT(c, FORK, .target = exits);
    emit_optional_term(c, term->first);
    EMIT(c, LOOK_END, .reg = reg);
    if (term->look.negated) EMIT(c, FAIL);
    c->backward = backward;
    land(c, exits);
}

static void emit_term(Compiler *c, const Term *term) {
    if (STACK_EXHAUSTED(c->stack_limit)) c->error = REGEXP_ERROR_STACK;
    if (c->error) return;
    switch (term->kind) {
    case TERM_SET: emit_set(c, &term->set); break;
    case TERM_ALTERNATION: emit_alternation(c, term); break;
    case TERM_REPEAT: emit_repeat(c, term); break;
    case TERM_LOOK: emit_look(c, term); break;
    case TERM_ASSERTION:
        EMIT(c, ASSERT, .value = term->assertion, .ignore_case = term->ignore_case && c->program->unicode);
        break;
    case TERM_SEQUENCE:
        for (const Term *child = c->backward ? term->last : term->first; child;
             child = c->backward ? child->previous : child->next)
            emit_term(c, child);
        break;
    case TERM_GROUP: {
        /* Every match sets a group that is not optional, so what a failed attempt left there is never seen. */
        bool final = !c->optional && !c->pattern->has_references;
        EMIT(c, SAVE, .reg = 2 * (int32_t)term->first_group + c->backward, .final = final);
        emit_term(c, term->first);
        EMIT(c, SAVE, .reg = 2 * (int32_t)term->first_group + !c->backward, .final = final);
        break;
    }
    case TERM_REFERENCE:
        /* Of the groups that share a name at most one is set, and the others match the empty string. */
        for (uint32_t group = 1; group < c->pattern->group_count; group++) {
            if (term->reference.group ? group == term->reference.group
                                      : chars_equal(c->pattern->names[group], term->reference.name))
                EMIT(c, REFERENCE, .reg = 2 * (int32_t)group, .ignore_case = term->ignore_case);
        }
        break;
    }
}

static bool copy_names(RegExpProgram *program, const Chars *names) {
    size_t units = 0;
    for (uint32_t group = 0; group < program->group_count; group++) units += names[group].length;
    program->names = memory_alloc(program->memory, program->group_count * sizeof(Chars) + units * sizeof(uint16_t));
    if (!program->names) return false;
    uint16_t *cursor = (uint16_t *)(program->names + program->group_count);
    for (uint32_t group = 0; group < program->group_count; group++) {
        program->names[group] = (Chars){.utf16 = cursor, .length = names[group].length, .wide = true};
        for (uint32_t i = 0; i < names[group].length; i++) *cursor++ = names[group].utf16[i];
    }
    return true;
}

static const char *compile_pattern(RegExpProgram *program, const Pattern *pattern, uintptr_t stack_limit) {
    Compiler c = {.program = program, .pattern = pattern, .stack_limit = stack_limit};
    program->group_count = pattern->group_count;
    program->register_count = 2 * pattern->group_count;
    program->unicode = pattern->flags & REGEXP_EITHER_UNICODE;
    program->anchored = is_anchored(&c, pattern->root);
    program->min_length = (int32_t)min_length(&c, pattern->root);
    emit_term(&c, pattern->root);
    EMIT(&c, MATCH);
    if (c.error) return c.error;
    return program_add_guards(program) && (!pattern->names || copy_names(program, pattern->names))
               ? NULL
               : REGEXP_ERROR_MEMORY;
}

RegExpProgram *regexp_compile(Memory *memory, uintptr_t stack_limit, Chars source, unsigned flags, const char **error) {
    RegExpProgram *program = memory_alloc_zeroed(memory, sizeof *program);
    *error = REGEXP_ERROR_MEMORY;
    if (!program) return NULL;
    program->memory = memory;
    Arena arena = {.memory = memory};
    Pattern pattern;
    *error = regexp_parse(&arena, stack_limit, source, flags, false, &pattern);
    if (!*error) *error = compile_pattern(program, &pattern, stack_limit);
    arena_free(&arena);
    if (!*error) return program;
    regexp_free(program);
    return NULL;
}

void regexp_free(RegExpProgram *program) {
    if (!program) return;
    Memory *memory = program->memory;
    program_free_code(program);
    VECTOR_EACH (class, &program->classes) memory_free(memory, *class);
    VECTOR_FREE(memory, &program->classes);
    VECTOR_FREE(memory, &program->steps);
    memory_free(memory, program->names);
    memory_free(memory, program);
}

uint32_t regexp_group_count(const RegExpProgram *program) {
    return program->group_count;
}

bool regexp_has_group_names(const RegExpProgram *program) {
    return program->names;
}

Chars regexp_group_name(const RegExpProgram *program, uint32_t group) {
    return program->names ? program->names[group] : (Chars){0};
}
