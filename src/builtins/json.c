/* JSON.stringify, raw JSON, and the JSON object. */
#include "builtins/json.h"

#include "base/number.h"
#include "builtins/array.h"
#include "runtime/interpreter/cache.h"
#include "runtime/object/collection.h"

#include <stdio.h>

const ObjectClass raw_json_class = {"Object", .size = sizeof(Object)};

/* An object or array that is being written. */
typedef struct Level {
    const struct Level *outer;
    Object *object;
    Key key; /* under which `outer` has it */
    uint32_t depth;
} Level;

typedef struct Writer {
    Context *cx;
    StringBuilder out;
    Value replacer;
    Array *allowed; /* the replacer's list of names, or NULL */
    Chars gap;
} Writer;

/* Spec: QuoteJSONString */
static void write_quoted(StringBuilder *out, Chars text) {
    if (!text.wide && !out->wide && text.length <= 16 && out->capacity - out->length >= 18) {
        /* Short text is checked as it is copied. */
        uint8_t *bytes = (uint8_t *)out->data + out->length;
        uint32_t i = 0;
        for (uint8_t c; i < text.length && (c = text.latin1[i]) >= ' ' && c != '"' && c != '\\'; i++) bytes[i + 1] = c;
        if (i == text.length) {
            bytes[0] = bytes[i + 1] = '"';
            out->length += i + 2;
            return;
        }
    }
    uint32_t plain = json_plain_length(text);
    builder_append_unit(out, '"');
    for (uint32_t at = 0;; plain = json_plain_length(chars_slice(text, at, text.length))) {
        builder_append_chars(out, chars_slice(text, at, at + plain));
        at += plain;
        if (at == text.length) break;
        static const char letters[0x80] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                           ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
        uint32_t c = chars_next_code_point(text, &at);
        if (c < sizeof letters && letters[c]) {
            builder_append_unit(out, '\\');
            builder_append_unit(out, (uint8_t)letters[c]);
        } else if (c > 0xFFFF) {
            builder_append_code_point(out, c);
        } else {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", c);
            builder_append_ascii(out, escape);
        }
    }
    builder_append_unit(out, '"');
}

static void write_line_break(Writer *w, uint32_t depth) {
    if (LIKELY(!w->gap.length)) return;
    builder_append_unit(&w->out, '\n');
    while (depth--) builder_append_chars(&w->out, w->gap);
}

/* The first half of SerializeJSONProperty. Gives undefined for what has no text. */
static inline Value prepare(Writer *w, Object *holder, Key key, Value value) {
    Context *cx = w->cx;
    if (is_undefined(w->replacer) && (!is_cell(value) || is_string(value))) return value;
    if (is_object(value) || is_bigint(value)) {
        Value method = TRY(shared_get(cx, value, ATOM(toJSON)));
        if (is_callable(method)) value = TRY(call(cx, method, value, VALUES(key_to_value(cx, key))));
    }
    if (!is_undefined(w->replacer))
        value = TRY(call(cx, w->replacer, cell_value(holder), VALUES(key_to_value(cx, key), value)));
    if (!is_object(value)) return is_symbol(value) ? VALUE_UNDEFINED : value;
    if (is_callable(value)) return VALUE_UNDEFINED;
    Value primitive = as_cell(value)->kind == KIND_OTHER ? unwrap_primitive(value) : value;
    double number;
    if (is_number(primitive)) return to_number(cx, value, &number) ? number_value(number) : EXCEPTION;
    if (is_string(primitive)) return cell_value(to_string(cx, value));
    return is_symbol(primitive) ? value : primitive;
}

static Value constructor_name(Context *cx, Object *object) {
    Value constructor = object_peek(cx, object, ATOM(constructor));
    Value name =
        constructor && is_object(constructor) ? object_peek(cx, as_object(constructor), ATOM(name)) : VALUE_HOLE;
    return name && is_string(name) ? name : ATOM(Object);
}

static Value describe_edge(Context *cx, Key key) {
    return cell_value(string_format(cx, is_int(key) ? "index %V" : "property '%V'", key));
}

/* Shows the first and last steps of the circle from `start` to `end`. */
static COLD bool throw_circular(Context *cx, const Level *start, const Level *end) {
    StringBuilder path = {.cx = cx};
    for (uint32_t depth = start->depth + 1; depth < end->depth; depth++) {
        if (depth > start->depth + 2 && depth < end->depth - 1) {
            builder_append_ascii(&path, "\n    |     ...");
            depth = end->depth - 1;
        }
        const Level *level = end;
        while (level->depth != depth) level = level->outer;
        builder_append(&path, TRY(string_format(cx, "\n    |     %V -> object with constructor '%V'",
                                                describe_edge(cx, level->key), constructor_name(cx, level->object))));
    }
    return throw_type_error(
        cx,
        "Converting circular structure to JSON\n    --> starting at object with constructor '%V'%V\n    --- %V closes the circle",
        constructor_name(cx, start->object), cell_value(TRY(builder_finish(&path))), describe_edge(cx, end->key));
}

static bool write_value(Writer *w, const Level *outer, Key key, Value value);

/* Spec: SerializeJSONArray */
static bool write_array(Writer *w, const Level *level) {
    Context *cx = w->cx;
    int64_t length;
    TRY(length_of_array_like(cx, level->object, &length));
    builder_append_unit(&w->out, '[');
    for (int64_t i = 0; i < length && !w->out.failed; i++) {
        if (i) builder_append_unit(&w->out, ',');
        write_line_break(w, level->depth);
        Key key = key_from_index(cx, i);
        Value value = TRY(prepare(w, level->object, key, TRY(element_get(cx, level->object, i))));
        TRY(write_value(w, level, key, is_undefined(value) ? VALUE_NULL : value));
    }
    if (length) write_line_break(w, level->depth - 1);
    builder_append_unit(&w->out, ']');
    return true;
}

/* Spec: SerializeJSONObject */
static bool write_object(Writer *w, const Level *level) {
    Context *cx = w->cx;
    Object *object = level->object;
    Array *names = w->allowed ? w->allowed : TRY(object_enumerable_keys(cx, object));
    Shape *shape = object_shape(object);
    bool names_are_slots =
        !w->allowed && object->cell.kind == KIND_OBJECT && !shape_is(shape, SHAPE_DICTIONARY | SHAPE_HAS_SPECIAL);
    bool is_empty = true;
    builder_append_unit(&w->out, '{');
    for (uint32_t i = 0; i < names->length && !w->out.failed; i++) {
        String *name = as_string(names->items[i]);
        Key key = key_from_string(cx, name);
        Value value = names_are_slots && object_shape(object) == shape ? *shape_slot(shape, object, i)
                                                                       : enumerated_value(cx, object, i, key);
        if (!value) value = TRY(object_get(cx, object, key));
        value = TRY(prepare(w, object, key, value));
        if (is_undefined(value)) continue;
        if (!is_empty) builder_append_unit(&w->out, ',');
        is_empty = false;
        write_line_break(w, level->depth);
        write_quoted(&w->out, string_chars(cx, name));
        builder_append_unit(&w->out, ':');
        if (w->gap.length) builder_append_unit(&w->out, ' ');
        TRY(write_value(w, level, key, value));
    }
    if (!is_empty) write_line_break(w, level->depth - 1);
    builder_append_unit(&w->out, '}');
    return true;
}

static bool write_container(Writer *w, const Level *outer, Key key, Object *object) {
    Context *cx = w->cx;
    TRY(check_stack(cx) && check_interrupt(cx));
    Level level = {outer, object, key, outer ? outer->depth + 1 : 1};
    for (; outer; outer = outer->outer) {
        if (outer->object == object) return throw_circular(cx, outer, &level);
    }
    if (object->cell.kind == KIND_OBJECT) return write_object(w, &level);
    if (object_class(object) != &raw_json_class)
        return (is_true(TRY(is_array(cx, cell_value(object)))) ? write_array : write_object)(w, &level);
    builder_append(&w->out, as_string(TRY(object_get(cx, object, ATOM(rawJSON)))));
    return true;
}

/* `value` has been prepared, and is not undefined. */
static bool write_value(Writer *w, const Level *outer, Key key, Value value) {
    if (is_string(value)) {
        write_quoted(&w->out, string_chars(w->cx, as_string(value)));
    } else if (is_number(value) && isfinite(as_number(value))) {
        append_number(&w->out, value);
    } else if (is_object(value)) {
        return write_container(w, outer, key, as_object(value));
    } else if (is_bigint(value)) {
        return throw_type_error(w->cx, "Do not know how to serialize a BigInt");
    } else {
        builder_append_ascii(&w->out, !is_boolean(value) ? "null" : is_true(value) ? "true" : "false");
    }
    return true;
}

static Array *allowed_names(Context *cx, Object *list) {
    int64_t length;
    TRY(length_of_array_like(cx, list, &length));
    Array *names = array_new(cx, 0);
    Collection *seen = set_new(cx);
    for (int64_t i = 0; i < length; i++) {
        Value item = TRY(object_get_index(cx, list, i)), primitive = unwrap_primitive(item);
        if (!is_string(primitive) && !is_number(primitive)) continue;
        Value name = cell_value(TRY(to_string(cx, item)));
        TRY(collection_set(cx, seen, name, VALUE_UNDEFINED));
        if (seen->size > names->length) TRY(array_push(cx, names, name));
    }
    return names;
}

static bool read_gap(Context *cx, Value space, Chars *gap) {
    double limit = 10;
    if (is_number(unwrap_primitive(space))) {
        TRY(to_integer(cx, space, &limit));
        *gap = chars_from_ascii("          ");
    } else if (is_string(unwrap_primitive(space))) {
        *gap = string_chars(cx, TRY(to_string(cx, space)));
    }
    gap->length = limit < 1 ? 0 : (uint32_t)MIN(limit, gap->length);
    return true;
}

Value json_stringify(Context *cx, Value value, Value replacer, Value space) {
    Writer w = {.cx = cx, .out.cx = cx, .replacer = is_callable(replacer) ? replacer : VALUE_UNDEFINED};
    Key key = cell_value(EMPTY_STRING);
    Object *wrapper = NULL;
    if (is_callable(replacer)) {
        wrapper = object_new(cx);
        object_add(cx, wrapper, key, value, PLAIN);
    } else if (is_object(replacer) && is_true(TRY(is_array(cx, replacer)))) {
        w.allowed = TRY(allowed_names(cx, as_object(replacer)));
    }
    TRY(read_gap(cx, space, &w.gap));
    value = TRY(prepare(&w, wrapper, key, value));
    if (is_undefined(value)) return value;
    TRY(write_value(&w, NULL, key, value));
    return cell_value(builder_finish(&w.out));
}

static Value json_stringify_method(Context *cx, const Args *args) {
    return json_stringify(cx, arg(args, 0), arg(args, 1), arg(args, 2));
}

static Value json_parse_method(Context *cx, const Args *args) {
    return json_parse(cx, TRY(to_string(cx, arg(args, 0))), arg(args, 1));
}

static Value json_raw(Context *cx, const Args *args) {
    String *text = TRY(to_string(cx, arg(args, 0)));
    Chars chars = string_chars(cx, text);
    if (chars_trim(chars, true, true).length != chars.length || is_object(TRY(json_parse(cx, text, VALUE_UNDEFINED))))
        return throw_syntax_error(cx, "Invalid value for JSON.rawJSON");
    Object *raw = object_create(cx, &raw_json_class, NULL);
    object_add(cx, raw, ATOM(rawJSON), cell_value(text), ENUMERABLE);
    TRY(object_prevent_extensions(cx, raw));
    return cell_value(raw);
}

static Value json_is_raw(Context *cx, const Args *args) {
    return boolean_value(as_instance(arg(args, 0), &raw_json_class));
}

static const PropertySpec functions[] = {
    METHOD("parse", json_parse_method, 2),
    METHOD("stringify", json_stringify_method, 3),
    METHOD("rawJSON", json_raw, 1),
    METHOD("isRawJSON", json_is_raw, 1),
    TO_STRING_TAG("JSON"),
    {0},
};

const IntrinsicSpec JSON_intrinsic = {"JSON", .properties = functions};
