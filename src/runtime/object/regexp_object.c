#include "runtime/object/regexp_object.h"

/* About as long to interpret as machine code takes to make. */
enum { COMPILE_AFTER = 4000 };

const ObjectClass regexp_class = {"RegExp", .value_count = 2, .size = sizeof(RegExp)};

static void trace_pattern(Heap *heap, void *cell) {
    RegExpPattern *pattern = cell;
    heap_mark_cell(heap, pattern->source);
}

static void finalize_pattern(Context *cx, void *cell) {
    regexp_free(((RegExpPattern *)cell)->program);
}

static void trace_state(Heap *heap, void *cell) {
    RegExpState *state = cell;
    const void *cells[] = {state->regexp_shape, state->match_shape, state->last_pattern, state->last_subject,
                           state->legacy_input};
    for (size_t i = 0; i < COUNT_OF(cells); i++) heap_mark_cell(heap, cells[i]);
    for (size_t i = 0; i < PATTERN_CACHE_SIZE; i++) heap_mark_cell(heap, state->cache[i]);
}

static void finalize_state(Context *cx, void *cell) {
    regexp_matcher_free(&((RegExpState *)cell)->matcher);
}

static const CustomClass pattern_class = {trace_pattern, finalize_pattern}, state_class = {trace_state, finalize_state};

RegExpState *regexp_state_create(Context *cx) {
    Shape *regexp_shape =
        shape_add(cx, shape_root(cx, &regexp_class, INTRINSIC(cx, RegExpPrototype), 2), ATOM(lastIndex), WRITABLE);
    Shape *match_shape = shape_root(cx, &array_class, INTRINSIC(cx, ArrayPrototype), 4);
    const Key keys[] = {ATOM(index), ATOM(input), ATOM(groups)};
    for (size_t i = 0; i < COUNT_OF(keys); i++) match_shape = shape_add(cx, match_shape, keys[i], PLAIN);

    RegExpState *state = custom_new(cx, &state_class, sizeof *state);
    state->regexp_shape = regexp_shape;
    state->match_shape = match_shape;
    state->legacy_input = EMPTY_STRING;
    state->matcher = (RegExpMatcher){&cx->memory, &cx->interrupt,
                                     cx->options.jitless     ? UINT32_MAX
                                     : cx->options.jit_eager ? 0
                                                             : COMPILE_AFTER};
    store(cx, cx->realm, &cx->realm->slots[REALM_REGEXP_STATE], cell_value(state));
    return state;
}

static bool is_pattern(Context *cx, RegExpPattern *pattern, String *source, unsigned flags) {
    return pattern && pattern->flags == flags && string_equal(cx, pattern->source, source);
}

RegExpPattern *regexp_pattern(Context *cx, String *source, unsigned flags) {
    RegExpState *state = regexp_state(cx);
    RegExpPattern **pair =
        &state->cache[weak_table_start(string_hash(cx, source) + flags) % (PATTERN_CACHE_SIZE / 2) * 2];
    if (is_pattern(cx, pair[0], source, flags)) return pair[0];
    RegExpPattern *pattern = pair[1];
    if (!is_pattern(cx, pattern, source, flags)) {
        pattern = custom_new(cx, &pattern_class, sizeof *pattern);
        pattern->source = source;
        pattern->flags = flags;
    }
    pair[1] = pair[0];
    pair[0] = pattern;
    heap_barrier_all(&cx->heap, state);
    return pattern;
}

RegExpProgram *regexp_pattern_compile(Context *cx, RegExpPattern *pattern) {
    if (pattern->program) return pattern->program;
    Chars source = string_chars(cx, pattern->source);
    size_t used = cx->memory.used;
    const char *error;
    pattern->program = regexp_compile(&cx->memory, cx->stack_limit, source, pattern->flags, &error);
    heap_add_pressure(&cx->heap, cx->memory.used - used);
    if (pattern->program) {
        pattern->group_count = regexp_group_count(pattern->program);
        pattern->has_group_names = regexp_has_group_names(pattern->program);
        return pattern->program;
    }
    if (error == REGEXP_ERROR_MEMORY) FAIL(throw_out_of_memory(cx));
    if (error == REGEXP_ERROR_STACK) FAIL(throw_stack_overflow(cx));
    char flags[REGEXP_FLAG_COUNT + 1];
    regexp_format_flags(pattern->flags, flags);
    FAIL(throw_syntax_error(cx, "Invalid regular expression: /%V/%s: %s", cell_value(pattern->source), flags, error));
}

RegExp *regexp_new(Context *cx, RegExpPattern *pattern) {
    RegExp *regexp = object_from_shape(cx, regexp_state(cx)->regexp_shape, &(Value){int_value(0)});
    regexp->pattern = pattern;
    regexp->legacy_realm = cx->realm;
    return regexp;
}
