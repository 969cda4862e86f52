/* The global object and its functions. */
#include "base/number.h"
#include "base/unicode.h"
#include "builtins/builtins.h"
#include "runtime/interpreter/compile.h"

static Value global_eval(Context *cx, const Args *args) {
    return indirect_eval(cx, arg(args, 0));
}

static Value global_is_finite(Context *cx, const Args *args) {
    double number;
    TRY(to_number(cx, arg(args, 0), &number));
    return boolean_value(isfinite(number));
}

static Value global_is_nan(Context *cx, const Args *args) {
    double number;
    TRY(to_number(cx, arg(args, 0), &number));
    return boolean_value(isnan(number));
}

static Value global_parse_float(Context *cx, const Args *args) {
    uint32_t used;
    Chars text = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    return number_value(number_parse_prefix(chars_trim(text, true, false), &used));
}

static Value global_parse_int(Context *cx, const Args *args) {
    Value input = arg(args, 0);
    if (is_int(input) && (args->count == 1 || arg(args, 1) == int_value(10))) return input;
    Chars text = chars_trim(string_chars(cx, TRY(to_string(cx, input))), true, false);
    int32_t radix;
    TRY(to_int32(cx, arg(args, 1), &radix));
    uint16_t sign = text.length ? chars_at(text, 0) : 0;
    uint32_t start = sign == '-' || sign == '+';
    if ((radix == 0 || radix == 16) && start + 1 < text.length && chars_at(text, start) == '0' &&
        (chars_at(text, start + 1) | 0x20) == 'x') {
        start += 2;
        radix = 16;
    }
    if (radix == 0) radix = 10;
    if (radix < 2 || radix > 36) return VALUE_NAN;
    uint32_t end = start;
    while (end < text.length && ascii_digit_value(chars_at(text, end)) < (uint32_t)radix) end++;
    if (end == start) return VALUE_NAN;
    double magnitude = number_parse_integer(chars_slice(text, start, end), (unsigned)radix);
    return number_value(sign == '-' ? -magnitude : magnitude);
}

/* ---- URIs. The variant is true for a whole URI, whose reserved characters stay as they are. */

static bool is_in(uint32_t c, const char *choices) {
    return c && c < 0x80 && strchr(choices, (int)c);
}

static bool is_reserved(uint32_t c) {
    return is_in(c, ";/?:@&=+$,#");
}

static void append_hex(StringBuilder *builder, const char *prefix, uint32_t value, int digits) {
    builder_append_ascii(builder, prefix);
    while (digits--) builder_append_unit(builder, (uint16_t)"0123456789ABCDEF"[value >> 4 * digits & 15]);
}

/* The value of `count` hexadecimal digits at `at`, or -1. */
static int32_t read_hex(Chars text, uint32_t at, uint32_t count) {
    int32_t value = 0;
    for (uint32_t i = at; i < at + count; i++) {
        uint32_t digit = i < text.length ? ascii_digit_value(chars_at(text, i)) : 16;
        if (digit >= 16) return -1;
        value = value * 16 + (int32_t)digit;
    }
    return value;
}

static Value throw_malformed(Context *cx) {
    return throw_error(cx, INTRINSIC_URIError, "URI malformed");
}

/* Spec: Encode */
static Value global_encode(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    StringBuilder builder = {.cx = cx};
    for (uint32_t i = 0; i < text.length && !builder.failed;) {
        uint32_t c = chars_next_code_point(text, &i);
        if (ascii_digit_value(c) < 36 || is_in(c, "-_.!~*'()") || (callee_variant(args) && is_reserved(c))) {
            builder_append_unit(&builder, (uint16_t)c);
            continue;
        }
        if (is_lead_surrogate(c) || is_trail_surrogate(c)) return throw_malformed(cx);
        uint8_t bytes[4];
        for (size_t j = 0, count = utf8_encode(c, bytes); j < count; j++) append_hex(&builder, "%", bytes[j], 2);
    }
    return cell_value(builder_finish(&builder));
}

/* Reads the escapes of one UTF-8 sequence. Gives -1 if they are malformed. */
static int32_t decode_escapes(Chars text, uint32_t *at) {
    uint8_t bytes[4], canonical[4];
    size_t count = 1;
    for (size_t i = 0; i < count; i++, *at += 3) {
        int32_t byte = read_hex(text, *at + 1, 2);
        if (byte < 0 || chars_at(text, *at) != '%') return -1;
        bytes[i] = (uint8_t)byte;
        if (i == 0) count += (size_t)((byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0));
    }
    const uint8_t *cursor = bytes;
    uint32_t c = utf8_decode(&cursor, bytes + count);
    return utf8_encode(c, canonical) == count && !memcmp(bytes, canonical, count) ? (int32_t)c : -1;
}

/* Spec: Decode */
static Value global_decode(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    StringBuilder builder = {.cx = cx};
    for (uint32_t i = 0; i < text.length;) {
        if (chars_at(text, i) != '%') {
            builder_append_unit(&builder, chars_at(text, i++));
            continue;
        }
        int32_t c = decode_escapes(text, &i);
        if (c < 0) return throw_malformed(cx);
        if (callee_variant(args) && is_reserved((uint32_t)c)) {
            builder_append_chars(&builder, chars_slice(text, i - 3, i));
        } else {
            builder_append_code_point(&builder, (uint32_t)c);
        }
    }
    return cell_value(builder_finish(&builder));
}

static Value global_escape(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    StringBuilder builder = {.cx = cx};
    for (uint32_t i = 0; i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        if (ascii_digit_value(c) < 36 || is_in(c, "@*_+-./")) {
            builder_append_unit(&builder, c);
        } else {
            append_hex(&builder, c < 256 ? "%" : "%u", c, c < 256 ? 2 : 4);
        }
    }
    return cell_value(builder_finish(&builder));
}

static Value global_unescape(Context *cx, const Args *args) {
    Chars text = string_chars(cx, TRY(to_string(cx, arg(args, 0))));
    StringBuilder builder = {.cx = cx};
    for (uint32_t i = 0; i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        bool is_long = c == '%' && i + 1 < text.length && chars_at(text, i + 1) == 'u';
        int32_t value = c != '%' ? -1 : read_hex(text, i + 1 + is_long, is_long ? 4 : 2);
        if (value >= 0) i += is_long ? 5 : 2;
        builder_append_unit(&builder, value >= 0 ? (uint16_t)value : c);
    }
    return cell_value(builder_finish(&builder));
}

static Value make_undefined(Context *cx, const PropertySpec *row) {
    return VALUE_UNDEFINED;
}

#define GLOBAL(name) INTRINSIC_PROPERTY(#name, name, HIDDEN)

static const PropertySpec globals[] = {
    GLOBAL(Object),
    GLOBAL(Function),
    GLOBAL(Array),
    GLOBAL(Number),
    INTRINSIC_PROPERTY("parseFloat", ParseFloat, HIDDEN),
    INTRINSIC_PROPERTY("parseInt", ParseInt, HIDDEN),
    NUMBER_PROPERTY("Infinity", INFINITY, 0),
    NUMBER_PROPERTY("NaN", NAN, 0),
    LAZY_PROPERTY("undefined", make_undefined, 0),
    GLOBAL(Boolean),
    GLOBAL(String),
    GLOBAL(Symbol),
    GLOBAL(Date),
    GLOBAL(Promise),
    GLOBAL(RegExp),
    GLOBAL(Error),
    GLOBAL(AggregateError),
    GLOBAL(EvalError),
    GLOBAL(RangeError),
    GLOBAL(ReferenceError),
    GLOBAL(SyntaxError),
    GLOBAL(TypeError),
    GLOBAL(URIError),
    GLOBAL(SuppressedError),
    GLOBAL(JSON),
    GLOBAL(Math),
    GLOBAL(Intl),
    GLOBAL(ArrayBuffer),
    GLOBAL(SharedArrayBuffer),
    GLOBAL(Atomics),
    GLOBAL(WebAssembly),
    GLOBAL(Uint8Array),
    GLOBAL(Int8Array),
    GLOBAL(Uint16Array),
    GLOBAL(Int16Array),
    GLOBAL(Uint32Array),
    GLOBAL(Int32Array),
    GLOBAL(BigUint64Array),
    GLOBAL(BigInt64Array),
    GLOBAL(Uint8ClampedArray),
    GLOBAL(Float16Array),
    GLOBAL(Float32Array),
    GLOBAL(Float64Array),
    GLOBAL(DataView),
    GLOBAL(Map),
    GLOBAL(BigInt),
    GLOBAL(Set),
    GLOBAL(Iterator),
    GLOBAL(WeakMap),
    GLOBAL(WeakSet),
    GLOBAL(Proxy),
    GLOBAL(Reflect),
    GLOBAL(FinalizationRegistry),
    GLOBAL(WeakRef),
    GLOBAL(DisposableStack),
    GLOBAL(AsyncDisposableStack),
    METHOD_VARIANT("decodeURI", global_decode, 1, true),
    METHOD("decodeURIComponent", global_decode, 1),
    METHOD_VARIANT("encodeURI", global_encode, 1, true),
    METHOD("encodeURIComponent", global_encode, 1),
    METHOD("escape", global_escape, 1),
    METHOD("unescape", global_unescape, 1),
    INTRINSIC_PROPERTY("eval", Eval, HIDDEN),
    METHOD("isFinite", global_is_finite, 1),
    METHOD("isNaN", global_is_nan, 1),
    {0},
};

const IntrinsicSpec Global_intrinsic = {"global", .properties = globals};
const IntrinsicSpec Eval_intrinsic = {"eval", .native = global_eval, .length = 1};
const IntrinsicSpec ParseInt_intrinsic = {"parseInt", .native = global_parse_int, .length = 2};
const IntrinsicSpec ParseFloat_intrinsic = {"parseFloat", .native = global_parse_float, .length = 1};
