/* The methods of RegExp.prototype that are named by symbols. For an unmodified RegExp they read the matcher's bounds
 * and make no result arrays; for anything else they follow the specification through `exec`. */
#include "builtins/regexp.h"

/* Spec: AdvanceStringIndex */
static int64_t next_index(Context *cx, String *subject, int64_t index, unsigned flags) {
    if (!(flags & REGEXP_EITHER_UNICODE) || index >= subject->length) return index + 1;
    uint32_t next = (uint32_t)index;
    chars_next_code_point(string_chars(cx, subject), &next);
    return next;
}

static String *get_flags(Context *cx, Object *regexp, unsigned *mask) {
    String *flags = TRY(to_string(cx, TRY(object_get(cx, regexp, ATOM(flags)))));
    Chars letters = string_chars(cx, flags);
    *mask = 0;
    for (uint32_t i = 0; i < letters.length; i++) {
        unsigned flag;
        if (regexp_parse_flags(chars_slice(letters, i, i + 1), &flag)) *mask |= flag;
    }
    return flags;
}

static bool get_last_index(Context *cx, Object *regexp, int64_t *out) {
    return to_length(cx, TRY(object_get(cx, regexp, ATOM(lastIndex))), out);
}

/* The text of a global match. If it is empty, moves lastIndex on. */
static String *step_past(Context *cx, Object *regexp, String *subject, Value result, unsigned flags) {
    String *matched = TRY(to_string(cx, TRY(object_get_index(cx, as_object(result), 0))));
    if (matched->length) return matched;
    int64_t index;
    TRY(get_last_index(cx, regexp, &index));
    TRY(regexp_set_last_index(cx, regexp, int64_value(next_index(cx, subject, index, flags))));
    return matched;
}

/* One turn of a global loop over an unmodified RegExp. `*from` moves past the match. */
static Value run_global(Context *cx, RegExp *regexp, String *subject, int64_t *from) {
    unsigned flags = regexp->pattern->flags;
    TRY(check_interrupt(cx));
    if (*from > subject->length ||
        !is_true(TRY(regexp_run(cx, regexp, subject, (uint32_t)*from, flags & REGEXP_STICKY))))
        return VALUE_FALSE;
    const int32_t *bounds = regexp_bounds(cx);
    *from = bounds[1] > bounds[0] ? bounds[1] : next_index(cx, subject, bounds[1], flags);
    return VALUE_TRUE;
}

static RegExp *as_plain(Context *cx, Object *object) {
    return is_plain_regexp(cx, cell_value(object)) ? (RegExp *)object : NULL;
}

static bool push_slice(Context *cx, Array *list, String *subject, int64_t from, int64_t to) {
    return array_push(cx, list, cell_value(TRY(string_slice(cx, subject, (uint32_t)from, (uint32_t)to))));
}

Value regexp_symbol_match(Context *cx, Object *regexp, Value value) {
    String *subject = TRY(to_string(cx, value));
    RegExp *plain = as_plain(cx, regexp);
    unsigned flags = plain ? plain->pattern->flags : 0;
    if (!plain) TRY(get_flags(cx, regexp, &flags));
    if (!(flags & REGEXP_GLOBAL)) return regexp_exec(cx, regexp, subject);
    TRY(regexp_set_last_index(cx, regexp, int_value(0)));
    Array *matches = array_new(cx, 0);
    if (plain) {
        for (int64_t from = 0; is_true(TRY(run_global(cx, plain, subject, &from)));)
            TRY(push_slice(cx, matches, subject, regexp_bounds(cx)[0], regexp_bounds(cx)[1]));
    } else {
        for (Value result; !is_null(result = TRY(regexp_exec(cx, regexp, subject)));)
            TRY(array_push(cx, matches, cell_value(TRY(step_past(cx, regexp, subject, result, flags)))));
    }
    return matches->length ? cell_value(matches) : VALUE_NULL;
}

Value regexp_symbol_search(Context *cx, Object *regexp, Value value) {
    String *subject = TRY(to_string(cx, value));
    RegExp *plain = as_plain(cx, regexp);
    if (plain)
        return int_value(is_true(TRY(regexp_run(cx, plain, subject, 0, plain->pattern->flags & REGEXP_STICKY)))
                             ? regexp_bounds(cx)[0]
                             : -1);
    Value previous = TRY(object_get(cx, regexp, ATOM(lastIndex)));
    if (!same_value(cx, previous, int_value(0))) TRY(regexp_set_last_index(cx, regexp, int_value(0)));
    Value result = TRY(regexp_exec(cx, regexp, subject));
    if (!same_value(cx, previous, TRY(object_get(cx, regexp, ATOM(lastIndex)))))
        TRY(regexp_set_last_index(cx, regexp, previous));
    return is_null(result) ? int_value(-1) : object_get(cx, as_object(result), ATOM(index));
}

/* ---- replace */

static Value replace_plain(Context *cx, RegExp *regexp, String *subject, Value replacement) {
    RegExpPattern *pattern = regexp->pattern;
    bool is_global = pattern->flags & REGEXP_GLOBAL;
    int64_t from = 0;
    if (is_global) *regexp_last_index(regexp) = int_value(0);
    if (!is_true(TRY(is_global ? run_global(cx, regexp, subject, &from) : regexp_advance(cx, regexp, subject))))
        return cell_value(subject);
    Chars text = string_chars(cx, subject);
    StringBuilder builder = {.cx = cx};
    builder_reserve(&builder, text.length, text.wide);
    uint32_t done = 0;
    do {
        Match match = regexp_last_match(cx, pattern, subject);
        if (pattern->has_group_names) match.named = regexp_groups(cx, pattern, &match, NULL);
        builder_append_chars(&builder, chars_slice(text, done, MAX(done, match.start)));
        done = match.end;
        TRY(append_replacement(cx, &builder, &match, replacement));
        /* The specification finds every match first, so a replacer that calls `compile` changes none of them. */
        if (UNLIKELY(regexp->pattern != pattern)) regexp = regexp_new(cx, pattern);
    } while (is_global && is_true(TRY(run_global(cx, regexp, subject, &from))));
    builder_append_chars(&builder, chars_slice(text, done, text.length));
    return cell_value(builder_finish(&builder));
}

/* Reads what `exec` returned. `captures` is an empty list. */
static bool read_match(Context *cx, Object *result, Array *captures, bool is_template, Match *match) {
    int64_t length;
    TRY(length_of_array_like(cx, result, &length));
    String *matched = TRY(to_string(cx, TRY(object_get_index(cx, result, 0))));
    TRY(to_position(cx, TRY(object_get(cx, result, ATOM(index))), match->subject->length, 0, &match->start));
    match->end = match->start + matched->length;
    TRY(array_push(cx, captures, cell_value(matched)));
    for (int64_t i = 1; i < length; i++) {
        Value capture = TRY(object_get_index(cx, result, i));
        TRY(array_push(cx, captures, is_undefined(capture) ? capture : cell_value(TRY(to_string(cx, capture)))));
    }
    match->captures = captures->items;
    match->group_count = captures->length;
    match->named = TRY(object_get(cx, result, ATOM(groups)));
    if (is_template && !is_undefined(match->named)) match->named = cell_value(TRY(to_object(cx, match->named)));
    return true;
}

Value regexp_symbol_replace(Context *cx, Object *regexp, Value value, Value replacement) {
    String *subject = TRY(to_string(cx, value));
    if (!is_callable(replacement)) replacement = cell_value(TRY(to_string(cx, replacement)));
    if (as_plain(cx, regexp)) return replace_plain(cx, (RegExp *)regexp, subject, replacement);
    unsigned flags;
    TRY(get_flags(cx, regexp, &flags));
    if (flags & REGEXP_GLOBAL) TRY(regexp_set_last_index(cx, regexp, int_value(0)));
    Array *results = array_new(cx, 0);
    for (Value result; !is_null(result = TRY(regexp_exec(cx, regexp, subject)));) {
        TRY(array_push(cx, results, result));
        if (!(flags & REGEXP_GLOBAL)) break;
        TRY(step_past(cx, regexp, subject, result, flags));
    }
    Chars text = string_chars(cx, subject);
    StringBuilder builder = {.cx = cx}, ignored = {.cx = cx};
    uint32_t done = 0;
    for (uint32_t i = 0; i < results->length; i++) {
        Array *captures = array_new(cx, 0);
        Match match = {.subject = subject};
        TRY(read_match(cx, as_object(results->items[i]), captures, is_string(replacement), &match));
        bool is_in_order = match.start >= done;
        if (is_in_order) builder_append_chars(&builder, chars_slice(text, done, match.start));
        TRY(append_replacement(cx, is_in_order ? &builder : &ignored, &match, replacement));
        if (is_in_order) done = match.end;
        KEEP_ALIVE(captures);
    }
    builder_append_chars(&builder, chars_slice(text, MIN(done, text.length), text.length));
    return cell_value(builder_finish(&builder));
}

/* ---- split */

static Value split_plain(Context *cx, RegExp *regexp, String *subject, uint32_t limit) {
    Array *parts = array_new(cx, 4);
    if (!limit || (!subject->length && is_true(TRY(regexp_run(cx, regexp, subject, 0, true)))))
        return cell_value(parts);
    int64_t done = 0;
    for (int64_t from = 0;
         from < subject->length && is_true(TRY(regexp_run(cx, regexp, subject, (uint32_t)from, false)));) {
        Match match = regexp_last_match(cx, regexp->pattern, subject);
        if (match.start >= subject->length) break;
        if (match.end == done) {
            from = next_index(cx, subject, from, regexp->pattern->flags);
            continue;
        }
        TRY(push_slice(cx, parts, subject, done, match.start) && check_interrupt(cx));
        for (uint32_t i = 1; i < match.group_count && parts->length < limit; i++)
            TRY(array_push(cx, parts, TRY(match_capture(cx, &match, i))));
        if (parts->length == limit) return cell_value(parts);
        done = from = match.end;
    }
    return push_slice(cx, parts, subject, done, subject->length) ? cell_value(parts) : EXCEPTION;
}

/* A copy made by the species constructor, with `y` added if `makes_sticky`. */
static Object *copy_by_species(Context *cx, Object *regexp, bool makes_sticky, unsigned *flags) {
    Value constructor = TRY(species_constructor(cx, regexp, INTRINSIC_RegExp));
    String *letters = TRY(get_flags(cx, regexp, flags));
    if (makes_sticky && !(*flags & REGEXP_STICKY)) letters = TRY(string_concat(cx, letters, string_from_unit(cx, 'y')));
    return as_object(construct(cx, constructor, constructor, VALUES(cell_value(regexp), cell_value(letters))));
}

Value regexp_symbol_split(Context *cx, Object *regexp, Value value, Value limit_value) {
    String *subject = TRY(to_string(cx, value));
    unsigned flags;
    Object *splitter =
        as_plain(cx, regexp) && !is_object(limit_value) ? NULL : TRY(copy_by_species(cx, regexp, true, &flags));
    uint32_t limit = UINT32_MAX;
    if (!is_undefined(limit_value)) TRY(to_uint32(cx, limit_value, &limit));
    if (!splitter) return split_plain(cx, (RegExp *)regexp, subject, limit);

    Array *parts = array_new(cx, 0);
    if (!limit || (!subject->length && !is_null(TRY(regexp_exec(cx, splitter, subject))))) return cell_value(parts);
    int64_t done = 0;
    for (int64_t from = 0; from < subject->length;) {
        TRY(regexp_set_last_index(cx, splitter, int64_value(from)) && check_interrupt(cx));
        Value result = TRY(regexp_exec(cx, splitter, subject));
        int64_t end = done, length;
        if (!is_null(result)) TRY(get_last_index(cx, splitter, &end));
        end = MIN(end, subject->length);
        if (end == done) {
            from = next_index(cx, subject, from, flags);
            continue;
        }
        TRY(push_slice(cx, parts, subject, done, from));
        if (parts->length == limit) return cell_value(parts);
        TRY(length_of_array_like(cx, as_object(result), &length));
        for (int64_t i = 1; i < length && parts->length < limit; i++)
            TRY(array_push(cx, parts, TRY(object_get_index(cx, as_object(result), i))));
        if (parts->length == limit) return cell_value(parts);
        done = from = end;
    }
    return push_slice(cx, parts, subject, done, subject->length) ? cell_value(parts) : EXCEPTION;
}

/* ---- matchAll */

typedef struct MatchIterator {
    Object object;
    Object *regexp; /* NULL once done */
    String *subject;
    unsigned flags;
} MatchIterator;

static Value match_iterator_step(Context *cx, Object *object) {
    MatchIterator *iterator = (MatchIterator *)object;
    Object *regexp = iterator->regexp;
    if (!regexp) return VALUE_DONE;
    Value result = TRY(regexp_exec(cx, regexp, iterator->subject));
    if (is_null(result) || !(iterator->flags & REGEXP_GLOBAL)) {
        iterator->regexp = NULL;
    } else {
        TRY(step_past(cx, regexp, iterator->subject, result, iterator->flags));
    }
    return is_null(result) ? VALUE_DONE : result;
}

static Value match_iterator_next(Context *cx, const Args *args);

static const ObjectClass match_iterator_class = {"RegExp String Iterator", .value_count = 2,
                                                 .size = sizeof(MatchIterator), .next = match_iterator_next,
                                                 .step = match_iterator_step};

static Value match_iterator_next(Context *cx, const Args *args) {
    return iterator_result_of_step(cx, match_iterator_step(cx, TRY(this_instance(cx, args, &match_iterator_class))));
}

Value regexp_symbol_match_all(Context *cx, Object *regexp, Value value) {
    String *subject = TRY(to_string(cx, value));
    RegExp *plain = as_plain(cx, regexp);
    unsigned flags = plain ? plain->pattern->flags : 0;
    Object *matcher = plain ? &regexp_new(cx, plain->pattern)->object : TRY(copy_by_species(cx, regexp, false, &flags));
    int64_t index;
    TRY(get_last_index(cx, regexp, &index) && regexp_set_last_index(cx, matcher, int64_value(index)));
    MatchIterator *iterator = object_create(cx, &match_iterator_class, INTRINSIC(cx, RegExpStringIteratorPrototype));
    iterator->regexp = matcher;
    iterator->subject = subject;
    iterator->flags = flags;
    return cell_value(iterator);
}

DEFINE_ITERATOR_PROTOTYPE(RegExpStringIterator, "RegExp String Iterator", match_iterator_next);
