/* RegExp: construction, `exec`, the accessors and the legacy statics. */
#include "builtins/regexp.h"

#include "base/unicode.h"

#include <stdio.h>

Value is_regexp(Context *cx, Value value) {
    if (!is_object(value)) return VALUE_FALSE;
    Value matcher = TRY(object_get(cx, as_object(value), SYMBOL(match)));
    return boolean_value(is_undefined(matcher) ? as_instance(value, &regexp_class) != NULL : to_boolean(matcher));
}

bool regexp_set_last_index(Context *cx, Object *regexp, Value index) {
    if (!has_regexp_shape(cx, cell_value(regexp))) return object_set(cx, regexp, ATOM(lastIndex), index);
    store(cx, regexp, regexp_last_index((RegExp *)regexp), index);
    return true;
}

/* ---- Construction */

/* Spec: the checks of RegExpInitialize. */
static RegExpPattern *make_pattern(Context *cx, Value source, Value flags) {
    String *text = is_undefined(source) ? EMPTY_STRING : TRY(to_string(cx, source));
    String *letters = is_undefined(flags) ? EMPTY_STRING : TRY(to_string(cx, flags));
    unsigned mask;
    if (!regexp_parse_flags(string_chars(cx, letters), &mask))
        FAIL(throw_syntax_error(cx, "Invalid flags supplied to RegExp constructor '%V'", cell_value(letters)));
    RegExpPattern *pattern = regexp_pattern(cx, text, mask);
    return regexp_pattern_compile(cx, pattern) ? pattern : NULL;
}

Value regexp_create(Context *cx, Value source, Value flags) {
    return cell_value(regexp_new(cx, TRY(make_pattern(cx, source, flags))));
}

static Value regexp_constructor(Context *cx, const Args *args) {
    Value source = arg(args, 0), flags = arg(args, 1), callee = cell_value(args->callee);
    bool is_like_regexp = is_true(TRY(is_regexp(cx, source)));
    if (is_undefined(args->new_target) && is_like_regexp && is_undefined(flags) &&
        TRY(object_get(cx, as_object(source), ATOM(constructor))) == callee)
        return source;
    RegExp *original = as_instance(source, &regexp_class);
    RegExpPattern *pattern = original && is_undefined(flags) ? original->pattern : NULL;
    if (original) {
        source = cell_value(original->pattern->source);
    } else if (is_like_regexp) {
        source = TRY(object_get(cx, as_object(source), ATOM(source)));
        if (is_undefined(flags)) flags = TRY(object_get(cx, as_object(args->values[0]), ATOM(flags)));
    }
    bool is_subclass = !is_undefined(args->new_target) && args->new_target != callee;
    Object *prototype =
        is_subclass ? TRY(prototype_from_constructor(cx, args->new_target, INTRINSIC_RegExpPrototype)) : NULL;
    if (!pattern) pattern = TRY(make_pattern(cx, source, flags));
    if (!is_subclass) return cell_value(regexp_new(cx, pattern));
    RegExp *regexp = object_create(cx, &regexp_class, prototype);
    regexp->pattern = pattern;
    object_add(cx, &regexp->object, ATOM(lastIndex), int_value(0), WRITABLE);
    return cell_value(regexp);
}

static Value regexp_compile_method(Context *cx, const Args *args) {
    RegExp *regexp = TRY(this_instance(cx, args, &regexp_class)), *original = as_instance(arg(args, 0), &regexp_class);
    if (regexp->legacy_realm != cx->realm)
        return throw_type_error(cx, "RegExp.prototype.compile cannot be used on a subclass or across realms");
    if (original && !is_undefined(arg(args, 1)))
        return throw_type_error(cx, "Cannot supply flags when constructing one RegExp from another");
    STORE(cx, regexp, pattern, original ? original->pattern : TRY(make_pattern(cx, arg(args, 0), arg(args, 1))));
    TRY(regexp_set_last_index(cx, &regexp->object, int_value(0)));
    return args->receiver;
}

/* ---- Matching */

ALWAYS_INLINE Value run_pattern(Context *cx, RegExpPattern *pattern, String *subject, uint32_t start, bool sticky) {
    RegExpProgram *program = LIKELY(pattern->program) ? pattern->program : TRY(regexp_pattern_compile(cx, pattern));
    Chars text = string_chars(cx, subject);
    RegExpResult result = regexp_match(&regexp_state(cx)->matcher, program, text, start, sticky);
    if (LIKELY(result <= REGEXP_MATCH)) return boolean_value(result == REGEXP_MATCH);
    return check_interrupt(cx) ? throw_stack_overflow(cx) : EXCEPTION;
}

ALWAYS_INLINE Value run_and_record(Context *cx, RegExpPattern *pattern, const Realm *legacy_realm, String *subject,
                                   uint32_t start, bool sticky) {
    Value matched = run_pattern(cx, pattern, subject, start, sticky);
    if (!is_true(matched) || (legacy_realm && legacy_realm != cx->realm)) return matched;
    RegExpState *state = regexp_state(cx);
    state->legacy_invalid = !legacy_realm;
    state->last_pattern = pattern;
    state->last_subject = state->legacy_input = subject;
    state->last_start = (uint32_t)state->matcher.registers[0];
    heap_barrier_all(&cx->heap, state);
    return matched;
}

Value regexp_run(Context *cx, RegExp *regexp, String *subject, uint32_t start, bool sticky) {
    return run_and_record(cx, regexp->pattern, regexp->legacy_realm, subject, start, sticky);
}

Value regexp_search(Context *cx, RegExpPattern *pattern, const Realm *legacy_realm, String *subject) {
    return run_and_record(cx, pattern, legacy_realm, subject, 0, false);
}

Value regexp_advance(Context *cx, RegExp *regexp, String *subject) {
    Value last_index = *regexp_last_index(regexp);
    int64_t start = MAX(as_int(last_index), 0);
    if (UNLIKELY(!is_int(last_index))) TRY(to_length(cx, last_index, &start));
    unsigned flags = regexp->pattern->flags;
    if (!(flags & (REGEXP_GLOBAL | REGEXP_STICKY))) return regexp_run(cx, regexp, subject, 0, false);
    Value matched = start > subject->length
                        ? VALUE_FALSE
                        : TRY(regexp_run(cx, regexp, subject, (uint32_t)start, flags & REGEXP_STICKY));
    TRY(regexp_set_last_index(cx, &regexp->object, int_value(is_true(matched) ? regexp_bounds(cx)[1] : 0)));
    return matched;
}

static Value capture_indices(Context *cx, const Match *match, uint32_t group) {
    const int32_t *bounds = match->bounds + 2 * group;
    return bounds[1] < 0 ? VALUE_UNDEFINED
                         : cell_value(array_from(cx, VALUES(int_value(bounds[0]), int_value(bounds[1]))));
}

Value regexp_groups(Context *cx, RegExpPattern *pattern, const Match *match, const Value *values) {
    if (!pattern->has_group_names) return VALUE_UNDEFINED;
    Object *groups = object_create(cx, &plain_class, NULL);
    for (uint32_t group = 1; group < match->group_count; group++) {
        Chars name = regexp_group_name(pattern->program, group);
        if (!name.length) continue;
        Key key = key_from_chars(cx, name);
        if (match->bounds[2 * group + 1] < 0 && object_find(cx, groups, key).slot >= 0) continue;
        object_define_value(cx, groups, key, values ? values[group] : match_capture(cx, match, group), PLAIN);
    }
    return cell_value(groups);
}

/* Spec: MakeMatchIndicesIndexPairArray */
static Value make_indices(Context *cx, RegExpPattern *pattern, const Match *match) {
    Array *indices = TRY(array_new(cx, match->group_count));
    for (uint32_t group = 0; group < match->group_count; group++)
        array_push(cx, indices, capture_indices(cx, match, group));
    object_add(cx, &indices->object, ATOM(groups), regexp_groups(cx, pattern, match, indices->items), PLAIN);
    return cell_value(indices);
}

/* Spec: RegExpBuiltinExec */
static Value builtin_exec(Context *cx, RegExp *regexp, String *subject) {
    if (!is_true(TRY(regexp_advance(cx, regexp, subject)))) return VALUE_NULL;
    RegExpPattern *pattern = regexp->pattern;
    Match match = regexp_last_match(cx, pattern, subject);
    const Value properties[] = {int_value((int32_t)match.start), cell_value(subject), VALUE_UNDEFINED};
    Value *items = TRY(heap_alloc_storage(&cx->heap, match.group_count * sizeof *items));
    Array *result = object_from_shape(cx, regexp_state(cx)->match_shape, properties);
    result->items = items;
    result->capacity = match.group_count;
    for (uint32_t group = 0; group < match.group_count; group++)
        store(cx, result, &items[result->length++], match_capture(cx, &match, group));
    if (pattern->has_group_names)
        store(cx, result, object_slot(&result->object, 2), regexp_groups(cx, pattern, &match, result->items));
    if (pattern->flags & REGEXP_HAS_INDICES)
        object_add(cx, &result->object, ATOM(indices), TRY(make_indices(cx, pattern, &match)), PLAIN);
    return cell_value(result);
}

static Value regexp_exec_method(Context *cx, const Args *args) {
    RegExp *regexp = TRY(this_instance(cx, args, &regexp_class));
    return builtin_exec(cx, regexp, TRY(to_string(cx, arg(args, 0))));
}

Value regexp_exec(Context *cx, Object *object, String *subject) {
    Value regexp = cell_value(object);
    Value exec = is_plain_regexp(cx, regexp) ? VALUE_UNDEFINED : TRY(object_get(cx, object, ATOM(exec)));
    if (is_callable(exec)) {
        Value result = TRY(call(cx, exec, regexp, VALUES(cell_value(subject))));
        return is_object(result) || is_null(result) ? result
                                                    : throw_type_error(cx, "%V is not an object or null", result);
    }
    if (as_instance(regexp, &regexp_class)) return builtin_exec(cx, (RegExp *)object, subject);
    return throw_type_error(cx, "Method RegExp.prototype.exec called on incompatible receiver %V", regexp);
}

static Value regexp_test(Context *cx, const Args *args) {
    Object *regexp = is_object(args->receiver) ? as_object(args->receiver) : TRY(this_object(cx, args, "RegExp"));
    String *subject = TRY(to_string(cx, arg(args, 0)));
    if (is_plain_regexp(cx, args->receiver)) return regexp_advance(cx, (RegExp *)regexp, subject);
    return boolean_value(!is_null(TRY(regexp_exec(cx, regexp, subject))));
}

/* ---- Accessors */

static bool is_regexp_prototype(Context *cx, Value value) {
    return value == cell_value(INTRINSIC(cx, RegExpPrototype));
}

static Value regexp_flag(Context *cx, const Args *args) {
    if (is_regexp_prototype(cx, args->receiver)) return VALUE_UNDEFINED;
    RegExp *regexp = TRY(this_instance(cx, args, &regexp_class));
    return boolean_value(regexp->pattern->flags & (unsigned)callee_variant(args));
}

static Value regexp_flags(Context *cx, const Args *args) {
    Object *regexp = TRY(this_object(cx, args, "RegExp"));
    unsigned flags = 0;
    if (is_plain_regexp(cx, args->receiver)) {
        flags = ((RegExp *)regexp)->pattern->flags;
    } else {
        const Key keys[] = {ATOM(hasIndices), ATOM(global),  ATOM(ignoreCase),  ATOM(multiline),
                            ATOM(dotAll),     ATOM(unicode), ATOM(unicodeSets), ATOM(sticky)};
        for (int bit = 0; bit < REGEXP_FLAG_COUNT; bit++)
            flags |= (unsigned)to_boolean(TRY(object_get(cx, regexp, keys[bit]))) << bit;
    }
    char text[REGEXP_FLAG_COUNT + 1];
    return cell_value(string_from_latin1(cx, text, regexp_format_flags(flags, text)));
}

String *regexp_escaped_source(Context *cx, RegExp *regexp) {
    Chars source = string_chars(cx, regexp->pattern->source);
    if (!source.length) return string_from_c(cx, "(?:)");
    StringBuilder builder = {.cx = cx};
    bool in_class = false, escaped = false;
    for (uint32_t i = 0; i < source.length; i++) {
        uint16_t c = chars_at(source, i);
        if (!escaped && (unicode_is_line_terminator(c) || (c == '/' && !in_class))) builder_append_unit(&builder, '\\');
        if (unicode_is_line_terminator(c)) {
            builder_append_ascii(&builder, c == '\n' ? "n" : c == '\r' ? "r" : c == 0x2028 ? "u2028" : "u2029");
        } else {
            builder_append_unit(&builder, c);
        }
        if (!escaped && (c == '[' || c == ']')) in_class = c == '[';
        escaped = !escaped && c == '\\';
    }
    return builder_finish(&builder);
}

static Value regexp_source(Context *cx, const Args *args) {
    if (is_regexp_prototype(cx, args->receiver)) return ascii_value(cx, "(?:)");
    return cell_value(regexp_escaped_source(cx, TRY(this_instance(cx, args, &regexp_class))));
}

static Value regexp_to_string(Context *cx, const Args *args) {
    Object *regexp = TRY(this_object(cx, args, "RegExp"));
    Value source = cell_value(TRY(to_string(cx, TRY(object_get(cx, regexp, ATOM(source))))));
    Value flags = cell_value(TRY(to_string(cx, TRY(object_get(cx, regexp, ATOM(flags))))));
    Value slash = cell_value(string_from_unit(cx, '/'));
    return cell_value(string_concat_all(cx, VALUES(slash, source, slash, flags)));
}

/* Spec: RegExp.escape and EncodeForRegExpEscape */
static Value regexp_escape(Context *cx, const Args *args) {
    if (!is_string(arg(args, 0))) return throw_type_error(cx, "RegExp.escape requires a string, not %V", arg(args, 0));
    Chars text = string_chars(cx, as_string(args->values[0]));
    StringBuilder builder = {.cx = cx};
    for (uint32_t i = 0; i < text.length;) {
        uint32_t c = chars_next_code_point(text, &i);
        bool is_ascii = c && c < 0x80;
        char escape[16] = "";
        if (c >= '\t' && c <= '\r') {
            snprintf(escape, sizeof escape, "\\%c", "tnvfr"[c - '\t']);
        } else if (is_ascii && strchr("^$\\.*+?()[]{}|/", (int)c)) {
            snprintf(escape, sizeof escape, "\\%c", (int)c);
        } else if ((i == 1 && ascii_digit_value(c) < 36) || (is_ascii && strchr(",-=<>#&!%:;@~'`\"", (int)c)) ||
                   unicode_is_space(c) || (c & ~0x7FFu) == 0xD800) {
            snprintf(escape, sizeof escape, c < 256 ? "\\x%02x" : "\\u%04x", c);
        } else {
            builder_append_code_point(&builder, c);
        }
        builder_append_ascii(&builder, escape);
    }
    return cell_value(builder_finish(&builder));
}

/* ---- The legacy statics. A variant that is not one of these is the number of a group. */

enum { LEGACY_INPUT = -1, LEGACY_LAST_GROUP = -2, LEGACY_LEFT = -3, LEGACY_RIGHT = -4 };

static RegExpState *legacy_state(Context *cx, const Args *args) {
    if (args->receiver != cell_value(INTRINSIC(cx, RegExp)))
        FAIL(throw_type_error(cx, "RegExp's legacy properties belong to RegExp alone"));
    return regexp_state(cx);
}

static Value regexp_legacy_get(Context *cx, const Args *args) {
    RegExpState *state = TRY(legacy_state(cx, args));
    int32_t which = callee_variant(args);
    if (state->legacy_invalid)
        return throw_type_error(cx, "RegExp's legacy properties are unavailable after a subclass has matched");
    if (which == LEGACY_INPUT || !state->last_pattern)
        return cell_value(which == LEGACY_INPUT ? state->legacy_input : EMPTY_STRING);
    TRY(run_pattern(cx, state->last_pattern, state->last_subject, state->last_start, true));
    Match match = regexp_last_match(cx, state->last_pattern, state->last_subject);
    if (which == LEGACY_LEFT) return cell_value(string_slice(cx, match.subject, 0, match.start));
    if (which == LEGACY_RIGHT) return cell_value(string_slice(cx, match.subject, match.end, match.subject->length));
    uint32_t group = which == LEGACY_LAST_GROUP ? MAX(match.group_count - 1, 1) : (uint32_t)which;
    Value capture = group < match.group_count ? match_capture(cx, &match, group) : VALUE_UNDEFINED;
    return is_undefined(capture) ? cell_value(EMPTY_STRING) : capture;
}

static Value regexp_legacy_set_input(Context *cx, const Args *args) {
    RegExpState *state = TRY(legacy_state(cx, args));
    STORE(cx, state, legacy_input, TRY(to_string(cx, arg(args, 0))));
    return VALUE_UNDEFINED;
}

/* ---- The methods named by symbols */

static Value regexp_match_method(Context *cx, const Args *args) {
    return regexp_symbol_match(cx, TRY(this_object(cx, args, "RegExp")), arg(args, 0));
}

static Value regexp_match_all_method(Context *cx, const Args *args) {
    return regexp_symbol_match_all(cx, TRY(this_object(cx, args, "RegExp")), arg(args, 0));
}

static Value regexp_search_method(Context *cx, const Args *args) {
    return regexp_symbol_search(cx, TRY(this_object(cx, args, "RegExp")), arg(args, 0));
}

static Value regexp_replace_method(Context *cx, const Args *args) {
    return regexp_symbol_replace(cx, TRY(this_object(cx, args, "RegExp")), arg(args, 0), arg(args, 1));
}

static Value regexp_split_method(Context *cx, const Args *args) {
    return regexp_symbol_split(cx, TRY(this_object(cx, args, "RegExp")), arg(args, 0), arg(args, 1));
}

/* clang-format off */
#define LEGACY(name, which) GETTER_VARIANT(name, regexp_legacy_get, which)
#define LEGACY_INPUT_PROPERTY(name) \
    {name, SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, 0, LEGACY_INPUT, .native = regexp_legacy_get, .setter = regexp_legacy_set_input}

static const PropertySpec statics[] = {
    METHOD("escape", regexp_escape, 1),
    LEGACY_INPUT_PROPERTY("input"), LEGACY_INPUT_PROPERTY("$_"),
    LEGACY("lastMatch", 0), LEGACY("$&", 0),
    LEGACY("lastParen", LEGACY_LAST_GROUP), LEGACY("$+", LEGACY_LAST_GROUP),
    LEGACY("leftContext", LEGACY_LEFT), LEGACY("$`", LEGACY_LEFT),
    LEGACY("rightContext", LEGACY_RIGHT), LEGACY("$'", LEGACY_RIGHT),
    LEGACY("$1", 1), LEGACY("$2", 2), LEGACY("$3", 3), LEGACY("$4", 4), LEGACY("$5", 5),
    LEGACY("$6", 6), LEGACY("$7", 7), LEGACY("$8", 8), LEGACY("$9", 9),
    SPECIES_GETTER,
    {0},
};
/* clang-format on */

#define AS_GETTER(name, letter, property) GETTER_VARIANT(#property, regexp_flag, REGEXP_##name),

static const PropertySpec methods[] = {
    METHOD("exec", regexp_exec_method, 1),
    REGEXP_FLAGS(AS_GETTER) GETTER("flags", regexp_flags),
    GETTER("source", regexp_source),
    METHOD("compile", regexp_compile_method, 2),
    METHOD("toString", regexp_to_string, 0),
    METHOD("test", regexp_test, 1),
    METHOD("@@match", regexp_match_method, 1),
    METHOD("@@matchAll", regexp_match_all_method, 1),
    METHOD("@@replace", regexp_replace_method, 2),
    METHOD("@@search", regexp_search_method, 1),
    METHOD("@@split", regexp_split_method, 2),
    {0},
};

DEFINE_CLASS(RegExp, regexp_constructor, 2, statics, methods);
