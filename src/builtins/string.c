/* String, its iterator, and the methods that neither search nor need Unicode data. */
#include "builtins/string.h"

#include "base/number.h"
#include "base/unicode.h"

bool require_string_receiver(Context *cx, const Args *args) {
    return !is_nullish(args->receiver) ||
           throw_type_error(cx, "String.prototype.%V called on null or undefined", callee_name(args));
}

bool to_position(Context *cx, Value value, uint32_t length, uint32_t if_undefined, uint32_t *out) {
    double position = is_int(value) ? as_int(value) : (double)if_undefined;
    if (!is_int(value) && !is_undefined(value)) TRY(to_integer(cx, value, &position));
    *out = position <= 0 ? 0 : position < length ? (uint32_t)position : length;
    return true;
}

static Value string_constructor(Context *cx, const Args *args) {
    Value value = args->count ? args->values[0] : cell_value(EMPTY_STRING);
    if (is_symbol(value) && is_undefined(args->new_target))
        return cell_value(symbol_descriptive_string(cx, as_symbol(value)));
    return wrap_if_constructing(cx, args, cell_value(TRY(to_string(cx, value))), INTRINSIC_StringPrototype);
}

static Value string_from_char_code(Context *cx, const Args *args) {
    if (args->count == 1 && is_int(args->values[0])) return cell_value(string_from_unit(cx, (uint16_t)args->values[0]));
    StringBuilder builder = {.cx = cx};
    builder_reserve(&builder, args->count, false);
    for (size_t i = 0; i < args->count; i++) {
        int32_t unit;
        TRY(to_int32(cx, args->values[i], &unit));
        builder_append_unit(&builder, (uint16_t)unit);
    }
    return cell_value(builder_finish(&builder));
}

static Value string_from_code_points(Context *cx, const Args *args) {
    StringBuilder builder = {.cx = cx};
    for (size_t i = 0; i < args->count; i++) {
        double point;
        TRY(to_number(cx, args->values[i], &point));
        if (!(point >= 0 && point <= UNICODE_MAX && point == (uint32_t)point))
            return throw_range_error(cx, "Invalid code point %V", args->values[i]);
        if (args->count == 1) return cell_value(string_from_code_point(cx, (uint32_t)point));
        builder_append_code_point(&builder, (uint32_t)point);
    }
    return cell_value(builder_finish(&builder));
}

static Value string_raw(Context *cx, const Args *args) {
    Object *literals = TRY(to_object(cx, TRY(object_get(cx, TRY(to_object(cx, arg(args, 0))), ATOM(raw)))));
    int64_t count;
    TRY(length_of_array_like(cx, literals, &count));
    StringBuilder builder = {.cx = cx};
    for (int64_t i = 0; i < count && !builder.failed; i++) {
        if (i && (size_t)i < args->count) builder_append(&builder, TRY(to_string(cx, args->values[i])));
        builder_append(&builder, TRY(to_string(cx, TRY(object_get_index(cx, literals, i)))));
    }
    return cell_value(builder_finish(&builder));
}

static Value string_value_of(Context *cx, const Args *args) {
    return this_primitive(cx, args, is_string, "String");
}

/* Reads the receiver and the index of a unit in it. An index out of range becomes UINT32_MAX. */
ALWAYS_INLINE bool open_unit(Context *cx, const Args *args, bool is_relative, Chars *text, uint32_t *index) {
    *text = string_chars(cx, TRY(this_string(cx, args)));
    double position = as_int(arg(args, 0));
    if (UNLIKELY(!is_int(arg(args, 0)))) TRY(to_integer(cx, arg(args, 0), &position));
    if (is_relative && position < 0) position += text->length;
    *index = position >= 0 && position < text->length ? (uint32_t)position : UINT32_MAX;
    return true;
}

static Value string_at(Context *cx, const Args *args) {
    Chars text;
    uint32_t index;
    TRY(open_unit(cx, args, true, &text, &index));
    return index < text.length ? cell_value(string_from_unit(cx, chars_at(text, index))) : VALUE_UNDEFINED;
}

Value string_method_char_at(Context *cx, const Args *args) {
    Chars text;
    uint32_t index;
    TRY(open_unit(cx, args, false, &text, &index));
    return cell_value(index < text.length ? string_from_unit(cx, chars_at(text, index)) : EMPTY_STRING);
}

Value string_method_char_code_at(Context *cx, const Args *args) {
    Chars text;
    uint32_t index;
    TRY(open_unit(cx, args, false, &text, &index));
    return index < text.length ? int_value(chars_at(text, index)) : VALUE_NAN;
}

static Value string_code_point_at(Context *cx, const Args *args) {
    Chars text;
    uint32_t index;
    TRY(open_unit(cx, args, false, &text, &index));
    return index < text.length ? int_value((int32_t)chars_next_code_point(text, &index)) : VALUE_UNDEFINED;
}

static Value string_concat_method(Context *cx, const Args *args) {
    String *result = TRY(this_string(cx, args));
    for (size_t i = 0; i < args->count; i++)
        result = TRY(string_concat(cx, result, TRY(to_string(cx, args->values[i]))));
    return cell_value(result);
}

static Value string_slice_method(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    int64_t length = string_chars(cx, string).length, from, to;
    TRY(to_relative_index(cx, arg(args, 0), length, 0, &from) &&
        to_relative_index(cx, arg(args, 1), length, length, &to));
    return cell_value(string_slice(cx, string, (uint32_t)from, (uint32_t)MAX(from, to)));
}

static Value string_substring(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    uint32_t length = string_chars(cx, string).length, from, to;
    TRY(to_position(cx, arg(args, 0), length, 0, &from) && to_position(cx, arg(args, 1), length, length, &to));
    return cell_value(string_slice(cx, string, MIN(from, to), MAX(from, to)));
}

static Value string_substr(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    uint32_t length = string_chars(cx, string).length, count;
    int64_t from;
    TRY(to_relative_index(cx, arg(args, 0), length, 0, &from) &&
        to_position(cx, arg(args, 1), length - (uint32_t)from, length, &count));
    return cell_value(string_slice(cx, string, (uint32_t)from, (uint32_t)from + count));
}

static Value string_trim(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    Chars text = string_chars(cx, string), rest = chars_trim(text, callee_variant(args) & AT_START, false);
    uint32_t from = text.length - rest.length;
    return cell_value(
        string_slice(cx, string, from, from + chars_trim(rest, false, callee_variant(args) & AT_END).length));
}

/* `length` units of `filler`, which is not empty, over and over. */
static String *repeat_to_length(Context *cx, Chars filler, double length) {
    if (length > STRING_MAX_LENGTH) FAIL(throw_range_error(cx, "Invalid string length"));
    String *result = TRY(string_alloc(cx, (size_t)length, filler.wide));
    char *bytes = string_units(result);
    size_t size = (size_t)length << filler.wide, done = MIN(size, (size_t)filler.length << filler.wide);
    memcpy(bytes, filler.data, done);
    for (; done < size; done *= 2) memcpy(bytes + done, bytes, MIN(done, size - done));
    return result;
}

static Value string_repeat(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(this_string(cx, args)));
    double count;
    TRY(to_integer(cx, arg(args, 0), &count));
    if (count < 0 || isinf(count)) return throw_range_error(cx, "Invalid count value: %V", arg(args, 0));
    return cell_value(count && text.length ? repeat_to_length(cx, text, count * text.length) : EMPTY_STRING);
}

static Value string_pad(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    int64_t length;
    TRY(to_length(cx, arg(args, 0), &length));
    if (length <= string->length) return cell_value(string);
    Chars filler =
        is_undefined(arg(args, 1)) ? chars_from_ascii(" ") : string_chars(cx, TRY(to_string(cx, args->values[1])));
    if (!filler.length) return cell_value(string);
    String *padding = TRY(repeat_to_length(cx, filler, (double)(length - string->length)));
    return cell_value(callee_variant(args) == AT_START ? string_concat(cx, padding, string)
                                                       : string_concat(cx, string, padding));
}

/* The index of the first lone surrogate at or after `from`, or the length. */
static uint32_t find_lone_surrogate(Chars text, uint32_t from) {
    while (text.wide && from < text.length) {
        if ((chars_next_code_point(text, &from) & ~0x7FFu) == 0xD800) return from - 1;
    }
    return text.length;
}

static Value string_is_well_formed(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(this_string(cx, args)));
    return boolean_value(find_lone_surrogate(text, 0) == text.length);
}

static Value string_to_well_formed(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    Chars text = string_chars(cx, string);
    uint32_t at = find_lone_surrogate(text, 0);
    if (at == text.length) return cell_value(string);
    String *result = TRY(string_alloc(cx, text.length, true));
    uint16_t *units = memcpy(string_units(result), text.data, text.length * sizeof *units);
    for (; at < text.length; at = find_lone_surrogate(text, at + 1)) units[at] = 0xFFFD;
    return cell_value(result);
}

/* clang-format off */
#define HTML_METHODS(X) /* name, tag, attribute */ \
    X(anchor, "a", "name") X(big, "big", "") X(blink, "blink", "") X(bold, "b", "") X(fixed, "tt", "") \
    X(fontcolor, "font", "color") X(fontsize, "font", "size") X(italics, "i", "") X(link, "a", "href") \
    X(small, "small", "") X(strike, "strike", "") X(sub, "sub", "") X(sup, "sup", "")
/* clang-format on */
#define AS_HTML_ID(name, tag, attribute) HTML_##name,
#define AS_HTML_ROW(name, tag, attribute) {tag, attribute},
#define AS_HTML_METHOD(name, tag, attribute) METHOD_VARIANT(#name, string_html, sizeof(attribute) > 1, HTML_##name),
enum { HTML_METHODS(AS_HTML_ID) };

/* Spec: CreateHTML */
static Value string_html(Context *cx, const Args *args) {
    static const struct {
        char tag[8], attribute[8];
    } rows[] = {HTML_METHODS(AS_HTML_ROW)};
    const char *tag = rows[callee_variant(args)].tag, *attribute = rows[callee_variant(args)].attribute;
    String *content = TRY(this_string(cx, args));
    StringBuilder builder = {.cx = cx};
    builder_append(&builder, string_format(cx, *attribute ? "<%s %s=\"" : "<%s", tag, attribute));
    Chars value = *attribute ? string_chars(cx, TRY(to_string(cx, arg(args, 0)))) : (Chars){0};
    for (uint32_t i = 0; i < value.length; i++)
        builder_append_chars(&builder,
                             chars_at(value, i) == '"' ? chars_from_ascii("&quot;") : chars_slice(value, i, i + 1));
    builder_append_ascii(&builder, *attribute ? "\">" : ">");
    builder_append(&builder, content);
    builder_append(&builder, string_format(cx, "</%s>", tag));
    return cell_value(builder_finish(&builder));
}

/* ---- The iterator */

typedef struct StringIterator {
    Object object;
    String *string;
    uint32_t index;
} StringIterator;

static Value string_iterator_step(Context *cx, Object *object) {
    StringIterator *iterator = (StringIterator *)object;
    Chars text = string_chars(cx, iterator->string);
    if (iterator->index >= text.length) return VALUE_DONE;
    if (!text.wide) return cell_value(character_atoms[text.latin1[iterator->index++]]);
    return cell_value(string_from_code_point(cx, chars_next_code_point(text, &iterator->index)));
}

static Value string_iterator_next(Context *cx, const Args *args);

static const ObjectClass string_iterator_class = {"String Iterator", .value_count = 1, .size = sizeof(StringIterator),
                                                  .next = string_iterator_next, .step = string_iterator_step};

static Value string_iterator_next(Context *cx, const Args *args) {
    return iterator_result_of_step(cx, string_iterator_step(cx, TRY(this_instance(cx, args, &string_iterator_class))));
}

static Value string_iterate(Context *cx, const Args *args) {
    String *string = TRY(this_string(cx, args));
    StringIterator *iterator = object_create(cx, &string_iterator_class, INTRINSIC(cx, StringIteratorPrototype));
    iterator->string = string;
    return cell_value(iterator);
}

static const PropertySpec statics[] = {
    METHOD("fromCharCode", string_from_char_code, 1),
    METHOD("fromCodePoint", string_from_code_points, 1),
    METHOD("raw", string_raw, 1),
    {0},
};

static const PropertySpec methods[] = {
    METHOD("at", string_at, 1),
    METHOD("charAt", string_method_char_at, 1),
    METHOD("charCodeAt", string_method_char_code_at, 1),
    METHOD("codePointAt", string_code_point_at, 1),
    METHOD("concat", string_concat_method, 1),
    METHOD_VARIANT("endsWith", string_method_starts_or_ends_with, 1, AT_END),
    METHOD("includes", string_method_includes, 1),
    METHOD("indexOf", string_method_index_of, 1),
    METHOD("isWellFormed", string_is_well_formed, 0),
    METHOD("lastIndexOf", string_method_last_index_of, 1),
    METHOD("localeCompare", string_method_locale_compare, 1),
    METHOD("match", string_method_match, 1),
    METHOD("matchAll", string_method_match_all, 1),
    METHOD("normalize", string_method_normalize, 0),
    METHOD_VARIANT("padEnd", string_pad, 1, AT_END),
    METHOD_VARIANT("padStart", string_pad, 1, AT_START),
    METHOD("repeat", string_repeat, 1),
    METHOD("replace", string_method_replace, 2),
    METHOD_VARIANT("replaceAll", string_method_replace, 2, EVERY_MATCH),
    METHOD("search", string_method_search, 1),
    METHOD("slice", string_slice_method, 2),
    METHOD("split", string_method_split, 2),
    METHOD("substr", string_substr, 2),
    METHOD("substring", string_substring, 2),
    METHOD_VARIANT("startsWith", string_method_starts_or_ends_with, 1, AT_START),
    METHOD("toString", string_value_of, 0),
    METHOD("toWellFormed", string_to_well_formed, 0),
    METHOD_VARIANT("trim", string_trim, 0, AT_START | AT_END),
    METHOD_VARIANT("trimStart", string_trim, 0, AT_START),
    ALIAS("trimLeft", "trimStart"),
    METHOD_VARIANT("trimEnd", string_trim, 0, AT_END),
    ALIAS("trimRight", "trimEnd"),
    METHOD_VARIANT("toLocaleLowerCase", string_method_change_case, 0, BY_LOCALE),
    METHOD_VARIANT("toLocaleUpperCase", string_method_change_case, 0, BY_LOCALE | TO_UPPER),
    METHOD("toLowerCase", string_method_change_case, 0),
    METHOD_VARIANT("toUpperCase", string_method_change_case, 0, TO_UPPER),
    METHOD("valueOf", string_value_of, 0),
    METHOD("@@iterator", string_iterate, 0),
    HTML_METHODS(AS_HTML_METHOD){0},
};

static Object *create_prototype(Context *cx, Object *parent) {
    return wrapper_new(cx, cell_value(EMPTY_STRING), parent);
}

DEFINE_CLASS(String, string_constructor, 1, statics, methods, .create = create_prototype);
DEFINE_ITERATOR_PROTOTYPE(StringIterator, "String Iterator", string_iterator_next);
