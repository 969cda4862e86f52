/* JSON.parse. Members wait on a list until their container closes, so each array and object is made once, at its size.
 * An object is first tried against the shape of the last one that began with the same key, which spares hashing. */
#include "base/number.h"
#include "base/unicode.h"
#include "builtins/builtins.h"
#include "builtins/json.h"
#include "runtime/interpreter/cache.h"

enum { END = 0x10000, SHAPE_CACHE_SIZE = 64 };

typedef struct Parser {
    Context *cx;
    String *source;
    Chars text;
    uint32_t at;
    Array *pending;
    /* Only for a reviver: what the last value was parsed from. See `record`. */
    Value record;
    bool keeps_records;
    Tuple *shapes; /* the realm's, so that many short texts gain as one long one does */
} Parser;

static inline uint32_t peek(const Parser *p) {
    return LIKELY(p->at < p->text.length) ? chars_at(p->text, p->at) : END;
}

static inline uint32_t skip_space(Parser *p) {
    uint32_t c;
    while ((c = peek(p)) <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r')) p->at++;
    return c;
}

static COLD Value fail_at(Parser *p, const char *problem) {
    uint32_t line = 1, start = 0;
    for (uint32_t i = 0; i < p->at; i++) {
        uint16_t c = chars_at(p->text, i);
        if (c != '\n' && (c != '\r' || (i + 1 < p->at && chars_at(p->text, i + 1) == '\n'))) continue;
        line++;
        start = i + 1;
    }
    return throw_syntax_error(p->cx, "%s JSON at position %u (line %u column %u)", problem, p->at, line,
                              p->at - start + 1);
}

static COLD Value fail_unexpected(Parser *p) {
    Context *cx = p->cx;
    uint32_t c = peek(p), length = p->text.length;
    if (c == END) return throw_syntax_error(cx, "Unexpected end of JSON input");
    if (c == '"') return fail_at(p, "Unexpected string in");
    if (c == '-' || is_ascii_digit(c)) return fail_at(p, "Unexpected number in");
    static const char *const stringified[] = {"undefined", "NaN", "Infinity", "[object Object]"};
    for (size_t i = 0; i < COUNT_OF(stringified); i++) {
        if (string_is(cx, cell_value(p->source), stringified[i]))
            return throw_syntax_error(cx, "\"%s\" is not valid JSON", stringified[i]);
    }
    enum { CONTEXT = 10 };
    bool cuts_start = length > 2 * CONTEXT && p->at >= CONTEXT,
         cuts_end = length > 2 * CONTEXT && p->at < length - CONTEXT;
    String *excerpt =
        string_slice(cx, p->source, cuts_start ? p->at - CONTEXT : 0, cuts_end ? p->at + CONTEXT : length);
    return throw_syntax_error(cx, "Unexpected token '%V', %s\"%V\"%s is not valid JSON",
                              cell_value(string_from_unit(cx, (uint16_t)c)), cuts_start ? "..." : "",
                              cell_value(excerpt), cuts_end ? "..." : "");
}

/* ---- Strings */

uint32_t json_plain_length(Chars text) {
    uint32_t i = 0;
    if (text.wide) {
        while (i < text.length && text.utf16[i] >= ' ' && text.utf16[i] != '"' && text.utf16[i] != '\\' &&
               (text.utf16[i] & 0xF800) != 0xD800)
            i++;
        return i;
    }
    /* A byte's high bit is set in `hits` if it is special; false hits come only after a true one. */
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; i + 8 <= text.length; i += 8) {
        memcpy(&word, text.latin1 + i, 8);
        uint64_t hits =
            ((word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ~word & ones * 0x80;
        if (hits) return i + (uint32_t)__builtin_ctzll(hits) / 8;
    }
    while (i < text.length && text.latin1[i] >= ' ' && text.latin1[i] != '"' && text.latin1[i] != '\\') i++;
    return i;
}

static Chars take_plain(Parser *p) {
    Chars rest = chars_slice(p->text, p->at, p->text.length);
    rest.length = json_plain_length(rest);
    p->at += rest.length;
    return rest;
}

static bool parse_escape(Parser *p, StringBuilder *builder) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t c = peek(p), unit = 0;
    const char *letter = c && c < 0x80 ? strchr(letters, (int)c) : NULL;
    if (!letter && c != 'u') return c == END ? fail_unexpected(p) : fail_at(p, "Bad escaped character in");
    p->at++;
    for (int i = 0; !letter && i < 4; i++, p->at++) {
        if (ascii_digit_value(peek(p)) >= 16) return fail_at(p, "Bad Unicode escape in");
        unit = unit * 16 + ascii_digit_value(peek(p));
    }
    builder_append_unit(builder, (uint16_t)(letter ? (uint32_t)meanings[letter - letters] : unit));
    return true;
}

/* Goes on from a first run of plain characters. */
static String *parse_escaped_string(Parser *p, Chars plain) {
    StringBuilder builder = {.cx = p->cx};
    for (;; plain = take_plain(p)) {
        builder_append_chars(&builder, plain);
        uint32_t c = peek(p);
        if (c == END) FAIL(fail_at(p, "Unterminated string in"));
        if (c < ' ') FAIL(fail_at(p, "Bad control character in string literal in"));
        p->at++;
        if (c == '"') return builder_finish(&builder);
        if (c == '\\') {
            TRY(parse_escape(p, &builder));
        } else {
            builder_append_unit(&builder, (uint16_t)c);
        }
    }
}

/* Strings are copied, so that one of them does not keep the whole text alive. */
static Value parse_string(Parser *p) {
    p->at++;
    Chars plain = take_plain(p);
    if (peek(p) != '"') return cell_value(parse_escaped_string(p, plain));
    p->at++;
    return cell_value(string_new(p->cx, plain));
}

/* `likely` is a key or a hole. */
ALWAYS_INLINE Key parse_key(Parser *p, Key likely) {
    p->at++;
    Chars plain = take_plain(p);
    if (peek(p) != '"') return key_from_string(p->cx, TRY(parse_escaped_string(p, plain)));
    p->at++;
    if (likely && as_string(likely)->length == plain.length &&
        chars_equal(string_chars(p->cx, as_string(likely)), plain))
        return likely;
    return key_from_chars(p->cx, plain);
}

/* ---- Numbers and words */

static bool skip_digits(Parser *p, const char *problem) {
    if (!is_ascii_digit(peek(p))) return fail_at(p, problem);
    while (is_ascii_digit(peek(p))) p->at++;
    return true;
}

static Value parse_number(Parser *p) {
    bool negative = peek(p) == '-';
    uint32_t start = p->at += negative, whole = 0;
    if (!is_ascii_digit(peek(p))) return fail_at(p, "No number after minus sign in");
    do whole = whole * 10 + chars_at(p->text, p->at++) - '0';
    while ((whole || p->at > start + 1) && is_ascii_digit(peek(p)));
    if (is_ascii_digit(peek(p))) return fail_unexpected(p);
    uint32_t whole_end = p->at;
    if (peek(p) == '.') {
        p->at++;
        TRY(skip_digits(p, "Unterminated fractional number in"));
    }
    if ((peek(p) | 0x20) == 'e') {
        p->at++;
        p->at += peek(p) == '+' || peek(p) == '-';
        TRY(skip_digits(p, "Exponent part is missing a number in"));
    }
    if (p->at == whole_end && p->at - start < 10 && (whole || !negative))
        return int_value(negative ? -(int32_t)whole : (int32_t)whole);
    double magnitude = number_from_chars(chars_slice(p->text, start, p->at));
    return number_value(negative ? -magnitude : magnitude);
}

static Value parse_word(Parser *p, const char *word, Value value) {
    for (; *word; word++, p->at++) {
        if (peek(p) != (uint32_t)*word) return fail_unexpected(p);
    }
    return value;
}

/* ---- Containers */

static Value parse_value(Parser *p);

/* Parses a member onto the pending list, and its record into `records`. */
static bool parse_member(Parser *p, Object *records, Key key) {
    TRY(array_push(p->cx, p->pending, TRY(parse_value(p))));
    return !records || object_define_value(p->cx, records, key, p->record, PLAIN);
}

static Value parse_array(Parser *p, Object *records) {
    uint32_t base = p->pending->length;
    p->at++;
    if (skip_space(p) != ']') {
        for (;; p->at++) {
            TRY(parse_member(p, records, int_value((int32_t)(p->pending->length - base))));
            if (skip_space(p) != ',') break;
        }
        if (peek(p) != ']') return fail_at(p, "Expected ',' or ']' after array element in");
    }
    p->at++;
    Array *array = TRY(array_from(p->cx, p->pending->items + base, p->pending->length - base));
    array_resize(p->cx, p->pending, base);
    return cell_value(array);
}

/* `members` alternates keys and values. `*cached` is the shape that the keys were compared with. */
static Object *make_object(Context *cx, const Value *members, uint32_t count, Shape **cached, bool keys_match) {
    if (keys_match && (*cached)->count == count) {
        Object *object = object_from_shape(cx, *cached, NULL);
        for (uint32_t i = 0; i < count; i++) *shape_slot(*cached, object, i) = members[2 * i + 1];
        heap_barrier_all(&cx->heap, object);
        return object;
    }
    Object *object = object_from_shape(
        cx, shape_root(cx, &plain_class, INTRINSIC(cx, ObjectPrototype), MIN(count, MAX_INLINE_SLOTS)), NULL);
    for (const Value *member = members; member < members + 2 * count; member += 2) {
        TRY(is_int(member[0]) ? shared_set_computed(cx, cell_value(object), member[0], member[1], STORE_DEFINE)
                              : object_define_value(cx, object, member[0], member[1], PLAIN));
    }
    if (object->cell.kind == KIND_OBJECT && !shape_is(object_shape(object), SHAPE_DICTIONARY | SHAPE_HAS_SPECIAL))
        *cached = object_shape(object);
    return object;
}

static Value parse_object(Parser *p, Object *records) {
    Context *cx = p->cx;
    p->at++;
    if (skip_space(p) == '}') {
        p->at++;
        return cell_value(object_new(cx));
    }
    if (peek(p) != '"') return fail_at(p, "Expected property name or '}' in");
    Key key = TRY(parse_key(p, VALUE_HOLE));
    Value *cached = &p->shapes->items[key_hash(key) % SHAPE_CACHE_SIZE];
    Shape *shape = (Shape *)*cached;
    /* A shared shape's keys never change. */
    const Array *expected = shape ? shape->enumeration : NULL;
    uint32_t base = p->pending->length, count = 0;
    for (;;) {
        if (expected && (count == expected->length || expected->items[count] != key)) expected = NULL;
        if (skip_space(p) != ':') return fail_at(p, "Expected ':' after property name in");
        p->at++;
        TRY(array_push(cx, p->pending, key) && parse_member(p, records, key));
        count++;
        if (skip_space(p) != ',') break;
        p->at++;
        if (skip_space(p) != '"') return fail_at(p, "Expected double-quoted property name in");
        key = TRY(parse_key(p, expected && count < expected->length ? expected->items[count] : VALUE_HOLE));
    }
    if (peek(p) != '}') return fail_at(p, "Expected ',' or '}' after property value in");
    p->at++;
    Object *object = TRY(make_object(cx, p->pending->items + base, count, &shape, expected));
    if (shape == object_shape(object) && !shape->enumeration) TRY(object_enumerable_keys(cx, object));
    store(cx, p->shapes, cached, cell_value(shape));
    array_resize(cx, p->pending, base);
    return cell_value(object);
}

static Value parse_token(Parser *p, Object *records) {
    switch (peek(p)) {
    case '"': return parse_string(p);
    case '[': return check_stack(p->cx) && check_interrupt(p->cx) ? parse_array(p, records) : EXCEPTION;
    case '{': return check_stack(p->cx) && check_interrupt(p->cx) ? parse_object(p, records) : EXCEPTION;
    case 't': return parse_word(p, "true", VALUE_TRUE);
    case 'f': return parse_word(p, "false", VALUE_FALSE);
    case 'n': return parse_word(p, "null", VALUE_NULL);
    default: return peek(p) == '-' || is_ascii_digit(peek(p)) ? parse_number(p) : fail_unexpected(p);
    }
}

/* Spec: JSON Parse Record. A list of the value, and either its source text or an object of its members' records. */
static Value parse_value(Parser *p) {
    uint32_t first = skip_space(p), start = p->at;
    if (LIKELY(!p->keeps_records)) return parse_token(p, NULL);
    Object *records = first == '[' || first == '{' ? object_create(p->cx, &plain_class, NULL) : NULL;
    Value value = TRY(parse_token(p, records));
    Value origin = records ? cell_value(records) : cell_value(TRY(string_slice(p->cx, p->source, start, p->at)));
    p->record = cell_value(array_from(p->cx, VALUES(value, origin)));
    return value;
}

/* Spec: InternalizeJSONProperty. `record` may be undefined. */
static Value revive(Context *cx, Object *holder, Key key, Value reviver, Value record) {
    TRY(check_stack(cx));
    Value value = TRY(object_get(cx, holder, key));
    Value origin = !is_undefined(record) && same_value(cx, as_array(record)->items[0], value)
                       ? as_array(record)->items[1]
                       : VALUE_UNDEFINED;
    Object *context = object_new(cx);
    if (is_string(origin)) object_add(cx, context, ATOM(source), origin, PLAIN);
    if (is_object(value)) {
        Object *object = as_object(value);
        Array *keys = is_true(TRY(is_array(cx, value))) ? NULL : TRY(object_enumerable_keys(cx, object));
        int64_t count = keys ? keys->length : 0;
        if (!keys) TRY(length_of_array_like(cx, object, &count));
        for (int64_t i = 0; i < count; i++) {
            Key member = keys ? TRY(to_key(cx, keys->items[i])) : key_from_index(cx, i);
            Value revived = TRY(revive(cx, object, member, reviver,
                                       is_object(origin) ? TRY(object_get(cx, as_object(origin), member)) : origin));
            Descriptor descriptor = data_descriptor(revived, PLAIN);
            TRY(is_undefined(revived) ? object_try_delete(cx, object, member)
                                      : object_try_define(cx, object, member, &descriptor));
        }
    }
    return call(cx, reviver, cell_value(holder), VALUES(key_to_value(cx, key), value, cell_value(context)));
}

Value json_parse(Context *cx, String *text, Value reviver) {
    Value *shapes = &cx->realm->slots[REALM_JSON_SHAPES];
    if (!*shapes) store(cx, cx->realm, shapes, cell_value(tuple_new(cx, SHAPE_CACHE_SIZE)));
    Parser p = {.cx = cx,
                .shapes = (Tuple *)*shapes,
                .source = text,
                .text = string_chars(cx, text),
                .pending = array_new(cx, 16),
                .keeps_records = is_callable(reviver)};
    Value value = TRY(parse_value(&p));
    if (skip_space(&p) != END) return fail_at(&p, "Unexpected non-whitespace character after");
    if (!p.keeps_records) return value;
    Object *root = object_new(cx);
    object_add(cx, root, cell_value(EMPTY_STRING), value, PLAIN);
    return revive(cx, root, cell_value(EMPTY_STRING), reviver, p.record);
}
