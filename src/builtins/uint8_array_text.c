/* Uint8Array to and from base 64 and hexadecimal. */
#include "base/unicode.h"
#include "builtins/typed_array.h"

typedef enum { LOOSE, STRICT, STOP_BEFORE_PARTIAL } LastChunk;

typedef struct Decoder {
    Chars text;
    bool is_hex, is_url;
    LastChunk last_chunk;
    uint8_t *bytes;
    size_t room, written;
    uint32_t read;
} Decoder;

/* Reads an option that is one of `names`, which end with NULL. The first is the default. */
static bool read_choice(Context *cx, Value options, Key key, const char *const *names, int *out) {
    Value value = TRY(get_option(cx, options, key));
    for (*out = 0; names[*out]; ++*out) {
        if (is_undefined(value) || string_is(cx, value, names[*out])) return true;
    }
    return throw_type_error(cx, "Invalid value %V for option %V", value, key);
}

static bool read_alphabet(Context *cx, Value options, bool *is_url) {
    int choice;
    TRY(read_choice(cx, options, ATOM(alphabet), (const char *[]){"base64", "base64url", NULL}, &choice));
    *is_url = choice;
    return true;
}

static bool open_decoder(Context *cx, const Args *args, Decoder *d) {
    if (!is_string(arg(args, 0))) return throw_type_error(cx, "input argument must be a string");
    *d = (Decoder){.text = string_chars(cx, as_string(args->values[0])), .is_hex = callee_variant(args)};
    if (d->is_hex) return true;
    int choice;
    TRY(read_alphabet(cx, arg(args, 1), &d->is_url));
    TRY(read_choice(cx, arg(args, 1), ATOM(lastChunkHandling),
                    (const char *[]){"loose", "strict", "stop-before-partial", NULL}, &choice));
    d->last_chunk = choice;
    return true;
}

/* Spec: FromHex */
static bool decode_hex(Decoder *d) {
    if (d->text.length % 2) return false;
    for (; d->read < d->text.length && d->written < d->room; d->read += 2) {
        uint32_t high = ascii_digit_value(chars_at(d->text, d->read)),
                 low = ascii_digit_value(chars_at(d->text, d->read + 1));
        if ((high | low) >= 16) return false;
        d->bytes[d->written++] = (uint8_t)(high << 4 | low);
    }
    return true;
}

static uint32_t skip_space(Chars text, uint32_t at) {
    for (uint16_t c; at < text.length && (c = chars_at(text, at)) <= ' ' && c != '\v' && unicode_is_space(c);) at++;
    return at;
}

static int sextet(uint16_t c, bool is_url) {
    if (is_ascii_letter(c)) return c < 'a' ? c - 'A' : c - 'a' + 26;
    if (is_ascii_digit(c)) return c - '0' + 52;
    return c == (is_url ? '-' : '+') ? 62 : c == (is_url ? '_' : '/') ? 63 : -1;
}

static void write_chunk(Decoder *d, uint32_t chunk, int count, uint32_t read) {
    for (int i = 1; i < count; i++) d->bytes[d->written++] = (uint8_t)(chunk >> (6 * count - 8 * i));
    d->read = read;
}

/* `at` is just past the first `=`. */
static bool decode_padded(Decoder *d, uint32_t at, uint32_t chunk, int count) {
    if (count < 2) return false;
    at = skip_space(d->text, at);
    if (count == 2 && at == d->text.length) return d->last_chunk == STOP_BEFORE_PARTIAL;
    if (count == 2 && chars_at(d->text, at) == '=') at = skip_space(d->text, at + 1);
    if (at < d->text.length || (d->last_chunk == STRICT && (chunk & (count == 2 ? 15 : 3)))) return false;
    write_chunk(d, chunk, count, at);
    return true;
}

/* Spec: FromBase64 */
static bool decode_base64(Decoder *d) {
    uint32_t chunk = 0, at = 0;
    int count = 0;
    while (d->written < d->room) {
        at = skip_space(d->text, at);
        if (at == d->text.length) {
            if (count && d->last_chunk == STOP_BEFORE_PARTIAL) return true;
            if (count == 1 || (count && d->last_chunk == STRICT)) return false;
            write_chunk(d, chunk, count, at);
            return true;
        }
        uint16_t c = chars_at(d->text, at++);
        if (c == '=') return decode_padded(d, at, chunk, count);
        if (sextet(c, d->is_url) < 0) return false;
        if ((size_t)count > d->room - d->written) return true;
        chunk = chunk << 6 | (uint32_t)sextet(c, d->is_url);
        if (++count < 4) continue;
        write_chunk(d, chunk, count, at);
        count = 0;
    }
    return true;
}

static bool decode(Context *cx, Decoder *d) {
    return (d->is_hex ? decode_hex(d) : decode_base64(d)) ||
           throw_syntax_error(cx, "The input is not valid %s", d->is_hex ? "hexadecimal" : "base64");
}

Value uint8_array_from_text(Context *cx, const Args *args) {
    Decoder d;
    TRY(open_decoder(cx, args, &d));
    d.room = (size_t)d.text.length + 4;
    d.bytes = TRY(heap_alloc_storage(&cx->heap, d.room));
    TRY(decode(cx, &d));
    TypedArray *result = TRY(typed_array_new(cx, KIND_UINT8_ARRAY, NULL, d.written));
    memcpy(result->data, d.bytes, d.written);
    return cell_value(result);
}

static TypedArray *this_uint8_array(Context *cx, const Args *args) {
    return this_instance(cx, args, &typed_array_classes[KIND_UINT8_ARRAY - KIND_INT8_ARRAY]);
}

Value uint8_array_set_from_text(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_uint8_array(cx, args));
    Decoder d;
    TRY(open_decoder(cx, args, &d) && require_in_bounds(cx, array));
    d.room = array->length;
    d.bytes = array->data;
    TRY(decode(cx, &d));
    Object *result = object_new(cx);
    object_add(cx, result, ATOM(read), int64_value(d.read), PLAIN);
    object_add(cx, result, ATOM(written), int64_value((int64_t)d.written), PLAIN);
    return cell_value(result);
}

Value uint8_array_to_text(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_uint8_array(cx, args));
    bool is_hex = callee_variant(args), is_url = false, pads = false;
    if (!is_hex) {
        TRY(read_alphabet(cx, arg(args, 0), &is_url));
        pads = !to_boolean(TRY(get_option(cx, arg(args, 0), ATOM(omitPadding))));
    }
    size_t count = TRY(require_in_bounds(cx, array))->length;
    if (!count) return cell_value(EMPTY_STRING);
    unsigned width = is_hex ? 4 : 6;
    size_t length = (8 * count + width - 1) / width, padded = pads ? align_up(length, 4) : length;
    String *result = TRY(string_alloc(cx, padded, false));
    const char *digits = is_hex   ? "0123456789abcdef"
                         : is_url ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
                                  : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = array->data;
    char *out = string_units(result);
    for (size_t i = 0, bit = 0; i < length; i++, bit += width) {
        unsigned pair = (unsigned)bytes[bit / 8] << 8 | (bit / 8 + 1 < count ? bytes[bit / 8 + 1] : 0);
        out[i] = digits[pair >> (16 - width - bit % 8) & ((1u << width) - 1)];
    }
    memset(out + length, '=', padded - length);
    return cell_value(result);
}
