/* The methods of String.prototype that look for text or hand over to a pattern. */
#include "base/unicode.h"
#include "builtins/string.h"
#include "runtime/object/regexp_object.h"

/* The first index in [from, end) that holds `unit`, or `end`. */
static uint32_t find_unit(Chars text, uint16_t unit, uint32_t from, uint32_t end) {
    if (!text.wide) {
        const uint8_t *hit = unit < 256 ? memchr(text.latin1 + from, unit, end - from) : NULL;
        return hit ? (uint32_t)(hit - text.latin1) : end;
    }
    /* The greater byte is the rarer one. */
    for (int byte = MAX(unit >> 8, unit & 0xFF); from < end; from++) {
        const uint8_t *hit = memchr(text.utf16 + from, byte, (end - from) * sizeof unit);
        if (!hit) break;
        from = (uint32_t)((hit - text.latin1) / 2);
        if (text.utf16[from] == unit) return from;
    }
    return end;
}

static bool occurs_at(Chars text, Chars wanted, uint32_t at) {
    return chars_equal(chars_slice(text, at, at + wanted.length), wanted);
}

/* The C library's search is linear whatever the input, but slow to start. */
static int32_t find_by_bytes(Context *cx, Chars text, Chars wanted, uint32_t from) {
    size_t size = (size_t)wanted.length << text.wide;
    const void *needle = wanted.data;
    if (wanted.wide != text.wide) {
        void *copy = heap_alloc_storage(&cx->heap, size);
        if (!copy) return -1;
        for (uint32_t i = 0; i < wanted.length; i++) {
            if (text.wide) {
                ((uint16_t *)copy)[i] = wanted.latin1[i];
            } else if (wanted.utf16[i] < 256) {
                ((uint8_t *)copy)[i] = (uint8_t)wanted.utf16[i];
            } else {
                return -1;
            }
        }
        needle = copy;
    }
    const uint8_t *end = text.latin1 + ((size_t)text.length << text.wide);
    for (const uint8_t *at = text.latin1 + ((size_t)from << text.wide);
         (at = memmem(at, (size_t)(end - at), needle, size)); at++) {
        if (!((at - text.latin1) & text.wide)) return (int32_t)((at - text.latin1) >> text.wide);
    }
    return -1;
}

int32_t string_find(Context *cx, Chars text, Chars wanted, uint32_t from) {
    if ((uint64_t)from + wanted.length > text.length) return -1;
    if (!wanted.length) return (int32_t)from;
    uint32_t end = text.length - wanted.length + 1, last = wanted.length - 1;
    int64_t wasted = -512; /* the cost of false starts, beyond what the distance covered pays for */
    for (uint32_t at = from; (at = find_unit(text, chars_at(wanted, 0), at, end)) < end; at++) {
        bool ends_right = chars_at(text, at + last) == chars_at(wanted, last);
        if (ends_right && (last < 2 || occurs_at(text, wanted, at))) return (int32_t)at;
        wasted += 24 + (ends_right ? wanted.length : 0);
        if (wasted > at - from) return find_by_bytes(cx, text, wanted, at);
    }
    return -1;
}

typedef struct Search {
    Chars text, wanted;
    uint32_t position;
} Search;

static bool open_search(Context *cx, const Args *args, bool refuses_regexp, Search *search) {
    search->text = string_chars(cx, TRY(this_string(cx, args)));
    if (refuses_regexp && is_object(arg(args, 0)) && is_true(TRY(is_regexp(cx, args->values[0]))))
        return throw_type_error(cx, "First argument to String.prototype.%V must not be a regular expression",
                                callee_name(args));
    search->wanted = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    search->position = callee_variant(args) == AT_END ? search->text.length : 0;
    return args->count < 2 ||
           to_position(cx, args->values[1], search->text.length, search->position, &search->position);
}

Value string_method_index_of(Context *cx, const Args *args) {
    Search search;
    TRY(open_search(cx, args, false, &search));
    return int_value(string_find(cx, search.text, search.wanted, search.position));
}

Value string_method_includes(Context *cx, const Args *args) {
    Search search;
    TRY(open_search(cx, args, true, &search));
    return boolean_value(string_find(cx, search.text, search.wanted, search.position) >= 0);
}

Value string_method_starts_or_ends_with(Context *cx, const Args *args) {
    Search search;
    TRY(open_search(cx, args, true, &search));
    int64_t start = (int64_t)search.position - (callee_variant(args) == AT_END ? search.wanted.length : 0);
    return boolean_value(start >= 0 && start + search.wanted.length <= search.text.length &&
                         occurs_at(search.text, search.wanted, (uint32_t)start));
}

Value string_method_last_index_of(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(this_string(cx, args)));
    Chars wanted = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    double position = NAN;
    if (args->count > 1) TRY(to_number(cx, args->values[1], &position));
    int32_t at = (int32_t)text.length - (int32_t)wanted.length;
    if (at > 0 && position < at) at = position > 0 ? (int32_t)position : 0;
    for (; at >= 0 && wanted.length; at--) {
        if (chars_at(text, (uint32_t)at) != chars_at(wanted, 0)) continue;
        if (occurs_at(text, wanted, (uint32_t)at)) break;
        TRY(check_interrupt(cx));
    }
    return int_value(MAX(at, -1));
}

/* ---- Replacing */

Value match_capture(Context *cx, const Match *match, uint32_t group) {
    if (!match->bounds) return match->captures[group];
    const int32_t *bounds = match->bounds + 2 * group;
    return bounds[1] < 0 ? VALUE_UNDEFINED
                         : cell_value(string_slice(cx, match->subject, (uint32_t)bounds[0], (uint32_t)bounds[1]));
}

static void append_capture(Context *cx, StringBuilder *builder, const Match *match, uint32_t group) {
    if (!match->bounds) {
        if (!is_undefined(match->captures[group])) builder_append(builder, as_string(match->captures[group]));
        return;
    }
    const int32_t *bounds = match->bounds + 2 * group;
    if (bounds[1] >= 0)
        builder_append_chars(builder,
                             chars_slice(string_chars(cx, match->subject), (uint32_t)bounds[0], (uint32_t)bounds[1]));
}

/* Expands the reference whose `$` is just before `*at`, and steps past it. */
static bool append_reference(Context *cx, StringBuilder *builder, const Match *match, Chars template, uint32_t *at) {
    Chars subject = string_chars(cx, match->subject);
    uint16_t c = *at < template.length ? chars_at(template, *at) : 0;
    uint32_t group = c - '0', used = 1, close;
    if (group < 10 && *at + 1 < template.length) {
        uint32_t second = chars_at(template, *at + 1) - '0';
        if (second < 10 && group * 10 + second < match->group_count) {
            group = group * 10 + second;
            used = 2;
        }
    }
    if (c == '&' || (is_ascii_digit(c) && group && group < match->group_count)) {
        append_capture(cx, builder, match, c == '&' ? 0 : group);
    } else if (c == '`') {
        builder_append_chars(builder, chars_slice(subject, 0, match->start));
    } else if (c == '\'') {
        builder_append_chars(builder, chars_slice(subject, MIN(match->end, subject.length), subject.length));
    } else if (c == '<' && !is_undefined(match->named) &&
               (close = find_unit(template, '>', *at, template.length)) < template.length) {
        Value capture =
            TRY(object_get(cx, as_object(match->named), key_from_chars(cx, chars_slice(template, *at + 1, close))));
        if (!is_undefined(capture)) builder_append(builder, TRY(to_string(cx, capture)));
        used = close + 1 - *at;
    } else {
        builder_append_unit(builder, '$');
        used = c == '$';
    }
    *at += used;
    return true;
}

static Value call_replacer(Context *cx, const Match *match, Value replacer) {
    Value few[16];
    size_t count = match->group_count + 2 + !is_undefined(match->named);
    Tuple *many = count > COUNT_OF(few) ? TRY(tuple_new(cx, count)) : NULL;
    Value *values = many ? many->items : few;
    for (uint32_t i = 0; i < match->group_count; i++) {
        values[i] = TRY(match_capture(cx, match, i));
        if (many) heap_barrier(&cx->heap, many, values[i]);
    }
    values[match->group_count] = int_value((int32_t)match->start);
    values[match->group_count + 1] = cell_value(match->subject);
    if (!is_undefined(match->named)) values[count - 1] = match->named;
    return call(cx, replacer, VALUE_UNDEFINED, values, count);
}

bool append_replacement(Context *cx, StringBuilder *builder, const Match *match, Value replacement) {
    if (!is_string(replacement)) {
        builder_append(builder, TRY(to_string(cx, TRY(call_replacer(cx, match, replacement)))));
        return !builder->failed || builder_finish(builder);
    }
    Chars template = string_chars(cx, as_string(replacement));
    for (uint32_t at = 0; at < template.length;) {
        uint32_t dollar = find_unit(template, '$', at, template.length);
        builder_append_chars(builder, chars_slice(template, at, dollar));
        at = dollar + 1;
        if (dollar < template.length) TRY(append_reference(cx, builder, match, template, &at));
    }
    return !builder->failed || builder_finish(builder);
}

/* ---- Handing over to a pattern */

static bool require_global(Context *cx, const Args *args) {
    Value pattern = arg(args, 0);
    if (is_plain_regexp(cx, pattern) && (((RegExp *)pattern)->pattern->flags & REGEXP_GLOBAL)) return true;
    if (!is_true(TRY(is_regexp(cx, pattern)))) return true;
    Value flags = TRY(object_get(cx, as_object(pattern), ATOM(flags)));
    if (!is_nullish(flags) &&
        string_find(cx, string_chars(cx, TRY(to_string(cx, flags))), chars_from_ascii("g"), 0) >= 0)
        return true;
    return throw_type_error(cx, "String.prototype.%V called with a non-global RegExp argument", callee_name(args));
}

/* Calls the first argument's `symbol` method with `count` arguments, or gives VALUE_ABSENT. */
static Value hand_over(Context *cx, const Args *args, Key symbol, size_t count) {
    Value method = is_object(arg(args, 0)) ? TRY(get_method(cx, args->values[0], symbol)) : VALUE_UNDEFINED;
    return is_undefined(method) ? VALUE_ABSENT
                                : call(cx, method, args->values[0], (Value[]){args->receiver, arg(args, 1)}, count);
}

static Value match_with(Context *cx, const Args *args, Key symbol, Value (*builtin)(Context *, Object *, Value)) {
    bool matches_all = symbol == SYMBOL(matchAll);
    TRY(require_string_receiver(cx, args));
    if (matches_all) TRY(require_global(cx, args));
    if (is_plain_regexp(cx, arg(args, 0))) return builtin(cx, as_object(args->values[0]), args->receiver);
    Value result = TRY(hand_over(cx, args, symbol, 1));
    if (result != VALUE_ABSENT) return result;
    Value subject = cell_value(TRY(to_string(cx, args->receiver)));
    return invoke(cx, TRY(regexp_create(cx, arg(args, 0), matches_all ? ATOM(g) : VALUE_UNDEFINED)), symbol,
                  VALUES(subject));
}

Value string_method_match(Context *cx, const Args *args) {
    return match_with(cx, args, SYMBOL(match), regexp_symbol_match);
}

Value string_method_match_all(Context *cx, const Args *args) {
    return match_with(cx, args, SYMBOL(matchAll), regexp_symbol_match_all);
}

Value string_method_search(Context *cx, const Args *args) {
    return match_with(cx, args, SYMBOL(search), regexp_symbol_search);
}

Value string_method_replace(Context *cx, const Args *args) {
    bool every = callee_variant(args) == EVERY_MATCH;
    TRY(require_string_receiver(cx, args));
    if (every) TRY(require_global(cx, args));
    if (is_plain_regexp(cx, arg(args, 0)))
        return regexp_symbol_replace(cx, as_object(args->values[0]), args->receiver, arg(args, 1));
    Value result = TRY(hand_over(cx, args, SYMBOL(replace), 2));
    if (result != VALUE_ABSENT) return result;

    String *subject = TRY(to_string(cx, args->receiver));
    Value matched = cell_value(TRY(to_string(cx, arg(args, 0)))), replacement = arg(args, 1);
    if (!is_callable(replacement)) replacement = cell_value(TRY(to_string(cx, replacement)));
    Chars text = string_chars(cx, subject), wanted = string_chars(cx, as_string(matched));
    int32_t at = string_find(cx, text, wanted, 0);
    if (at < 0) return cell_value(subject);
    StringBuilder builder = {.cx = cx};
    Match match = {.subject = subject, .group_count = 1, .captures = &matched, .named = VALUE_UNDEFINED};
    for (; at >= 0; at = every ? string_find(cx, text, wanted, match.end + !wanted.length) : -1) {
        builder_append_chars(&builder, chars_slice(text, match.end, (uint32_t)at));
        match.start = (uint32_t)at;
        match.end = match.start + wanted.length;
        TRY(append_replacement(cx, &builder, &match, replacement) && check_interrupt(cx));
    }
    builder_append_chars(&builder, chars_slice(text, match.end, text.length));
    return cell_value(builder_finish(&builder));
}

static Value split_into_units(Context *cx, Chars text) {
    Array *parts = TRY(array_new(cx, text.length));
    for (uint32_t i = 0; i < text.length; i++)
        TRY(array_push(cx, parts, cell_value(string_from_unit(cx, chars_at(text, i)))) && check_interrupt(cx));
    return cell_value(parts);
}

Value string_method_split(Context *cx, const Args *args) {
    TRY(require_string_receiver(cx, args));
    if (is_plain_regexp(cx, arg(args, 0)))
        return regexp_symbol_split(cx, as_object(args->values[0]), args->receiver, arg(args, 1));
    Value result = TRY(hand_over(cx, args, SYMBOL(split), 2));
    if (result != VALUE_ABSENT) return result;

    String *subject = TRY(to_string(cx, args->receiver));
    uint32_t limit = UINT32_MAX;
    if (!is_undefined(arg(args, 1))) TRY(to_uint32(cx, args->values[1], &limit));
    Chars text = string_chars(cx, subject), separator = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    if (!separator.length) return split_into_units(cx, chars_slice(text, 0, MIN(limit, text.length)));
    Array *parts = array_new(cx, 4);
    for (uint32_t from = 0; parts->length < limit;) {
        int32_t at = is_undefined(arg(args, 0)) ? -1 : string_find(cx, text, separator, from);
        TRY(array_push(cx, parts,
                       cell_value(TRY(string_slice(cx, subject, from, at < 0 ? text.length : (uint32_t)at)))));
        if (at < 0) break;
        from = (uint32_t)at + separator.length;
    }
    return cell_value(parts);
}
