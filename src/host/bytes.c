#include "host/bytes.h"
#include "host/bindings.h"
#include "host/codecs.h"
#include "host/errors.h"
#include "host/scripts.h"

bool bytes_of(Context *cx, Value value, Bytes *out) {
    if (is_string(value)) return (out->data = (uint8_t *)string_to_utf8(cx, as_string(value), &out->size)) != NULL;
    return buffer_source_bytes(value, &out->data, &out->size) ||
           throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_TYPE", "%V is not a string, a Buffer or a view",
                       value);
}

TypedArray *buffer_new(Context *cx, const void *data, size_t size) {
    if (UNLIKELY(!host_slot(cx, SLOT_BUFFER_PROTOTYPE))) TRY(script_load(cx, "modules/buffer/buffer"));
    TypedArray *buffer =
        TRY(typed_array_new(cx, KIND_UINT8_ARRAY, as_object(host_slot(cx, SLOT_BUFFER_PROTOTYPE)), size));
    if (data && size) memcpy(buffer->data, data, size);
    return buffer;
}

static String *decode_base64(Context *cx, Bytes bytes, bool for_url) {
    size_t digits = (bytes.size * 4 + 2) / 3, length = for_url ? digits : align_up(digits, 4);
    String *string = TRY(string_alloc(cx, length, false));
    size_t groups = bytes.size / 3, rest = bytes.size % 3;
    uint8_t *out = string_units(string);
    codec_to_base64(bytes.data, groups, out, for_url);
    if (!rest) return string;
    uint8_t last[3] = {bytes.data[3 * groups], rest == 2 ? bytes.data[3 * groups + 1] : 0}, last_digits[4];
    codec_to_base64(last, 1, last_digits, for_url);
    for (size_t i = 4 * groups; i < length; i++) out[i] = i < digits ? last_digits[i % 4] : '=';
    return string;
}

String *bytes_decode(Context *cx, Bytes bytes, Encoding encoding) {
    if (bytes.size < (encoding == ENCODING_UTF16 ? 2 : 1)) return EMPTY_STRING;
    size_t shortest = encoding == ENCODING_UTF16 ? bytes.size / 2
                      : encoding == ENCODING_UTF8
                          ? ascii_prefix_length(bytes.data, bytes.size > STRING_MAX_LENGTH ? bytes.size : 0)
                          : bytes.size;
    if (shortest > STRING_MAX_LENGTH) {
        FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_STRING_TOO_LONG",
                         "Cannot create a string longer than 0x1fffffe8 characters"));
    }
    if (encoding == ENCODING_UTF8) return string_from_utf8(cx, bytes.data, bytes.size);
    if (encoding == ENCODING_LATIN1) return string_from_latin1(cx, bytes.data, bytes.size);
    if (encoding >= ENCODING_BASE64) return decode_base64(cx, bytes, encoding == ENCODING_BASE64URL);
    size_t length = encoding == ENCODING_UTF16 ? bytes.size / 2
                    : encoding == ENCODING_HEX ? bytes.size * 2
                                               : bytes.size;
    String *string = TRY(string_alloc(cx, length, encoding == ENCODING_UTF16));
    uint8_t *out = string_units(string);
    if (encoding == ENCODING_UTF16) memcpy(out, bytes.data, length * 2);
    if (encoding == ENCODING_ASCII) codec_to_ascii(bytes.data, bytes.size, out);
    if (encoding == ENCODING_HEX) codec_to_hex(bytes.data, bytes.size, out);
    return string;
}

/* Copies the ASCII at the start of UTF-16 text, four units at a time. Returns how many. */
static size_t narrow_ascii(const uint16_t *units, size_t limit, uint8_t *out) {
    size_t count = 0;
    for (uint64_t four; count + 4 <= limit; count += 4) {
        memcpy(&four, units + count, sizeof four);
        if (four & 0xFF80FF80FF80FF80u) break;
        four |= four >> 8;
        memcpy(out + count, &(uint32_t){(uint32_t)(four & 0xFFFF) | (uint32_t)(four >> 32 << 16)}, 4);
    }
    for (; count < limit && units[count] < 0x80; count++) out[count] = (uint8_t)units[count];
    return count;
}

static size_t copy_ascii(Chars chars, Bytes out) {
    size_t limit = MIN(chars.length, out.size);
    if (chars.wide) return narrow_ascii(chars.utf16, limit, out.data);
    size_t count = ascii_prefix_length(chars.latin1, limit);
    if (count) memcpy(out.data, chars.latin1, count);
    return count;
}

/* Text in which ASCII comes in short runs. Stops at a surrogate or a long run, and before either end is near. */
static size_t encode_mixed_utf8(Chars chars, uint32_t *index, Bytes out) {
    enum { LONG_RUN = 24 };
    uint8_t *next = out.data;
    uint32_t i = *index, end = i + (uint32_t)MIN(chars.length - i, out.size / 3);
    for (uint32_t run = 0; i < end && run < LONG_RUN; i++) {
        uint32_t unit = chars_at(chars, i);
        if ((unit & 0xF800) == 0xD800) break;
        next += utf8_encode(unit, next);
        run = unit < 0x80 ? run + 1 : 0;
    }
    *index = i;
    return (size_t)(next - out.data);
}

static size_t encode_utf8(Chars chars, Bytes out, uint32_t *read) {
    size_t size = 0;
    uint32_t index = 0;
    while (index < chars.length && size < out.size) {
        if (chars_at(chars, index) < 0x80) {
            size_t count =
                copy_ascii(chars_slice(chars, index, chars.length), (Bytes){out.data + size, out.size - size});
            size += count;
            index += (uint32_t)count;
            continue;
        }
        uint32_t next = index, code_point = chars_next_code_point(chars, &next);
        if (2u + (code_point >= 0x800) + (code_point >= 0x10000) > out.size - size) break;
        size += utf8_encode(code_point, out.data + size);
        index = next;
        size += encode_mixed_utf8(chars, &index, (Bytes){out.data + size, out.size - size});
    }
    *read = index;
    return size;
}

/* Stops at the first character that is no digit. */
static size_t encode_hex(Chars chars, Bytes out) {
    size_t limit = MIN(chars.length / 2, out.size);
    size_t size = chars.wide ? 0 : codec_from_hex(chars.latin1, out.data, limit);
    for (; size < limit; size++) {
        uint8_t high = codec_hex_value((uint8_t)chars_at(chars, (uint32_t)(2 * size)));
        uint8_t low = codec_hex_value((uint8_t)chars_at(chars, (uint32_t)(2 * size + 1)));
        if ((high | low) & CODEC_INVALID) break;
        out.data[size] = (uint8_t)(high << 4 | low);
    }
    return size;
}

/* Takes either alphabet, skips other characters, and stops at padding. */
static size_t encode_base64(Chars chars, Bytes out) {
    size_t groups = chars.wide ? 0 : codec_from_base64(chars.latin1, out.data, MIN(chars.length / 4, out.size / 3));
    size_t size = 3 * groups;
    for (uint32_t i = (uint32_t)(4 * groups), group = 0, bits = 0; i < chars.length && size < out.size; i++) {
        uint8_t unit = (uint8_t)chars_at(chars, i), digit = codec_base64_value(unit);
        if (unit == '=') break;
        if (digit & CODEC_INVALID) continue;
        group = group << 6 | digit;
        if ((bits += 6) >= 8) out.data[size++] = (uint8_t)(group >> (bits -= 8));
    }
    return size;
}

static size_t encode_latin1(Chars chars, Bytes out) {
    size_t size = MIN(chars.length, out.size);
    if (size && !chars.wide) memcpy(out.data, chars.latin1, size);
    for (size_t i = 0; chars.wide && i < size; i++) out.data[i] = (uint8_t)chars.utf16[i];
    return size;
}

static size_t encode_utf16(Chars chars, Bytes out) {
    size_t count = MIN(chars.length, out.size / 2);
    if (count && chars.wide) memcpy(out.data, chars.utf16, 2 * count);
    for (size_t i = 0; !chars.wide && i < count; i++) memcpy(out.data + 2 * i, &(uint16_t){chars.latin1[i]}, 2);
    return 2 * count;
}

size_t bytes_encode(Chars chars, Encoding encoding, Bytes out, uint32_t *read) {
    *read = chars.length;
    switch (encoding) {
    case ENCODING_UTF8: return encode_utf8(chars, out, read);
    case ENCODING_LATIN1:
    case ENCODING_ASCII: return encode_latin1(chars, out);
    case ENCODING_UTF16: return encode_utf16(chars, out);
    case ENCODING_HEX: return encode_hex(chars, out);
    default: return encode_base64(chars, out);
    }
}

size_t bytes_encoded_size(Chars chars, Encoding encoding) {
    size_t size = chars.length;
    switch (encoding) {
    case ENCODING_UTF8:
        if (chars.wide) return codec_utf8_size(chars.utf16, chars.length);
        for (size_t i = ascii_prefix_length(chars.latin1, chars.length); i < chars.length; i++)
            size += chars.latin1[i] >> 7;
        return size;
    case ENCODING_LATIN1:
    case ENCODING_ASCII: return size;
    case ENCODING_UTF16: return size * 2;
    case ENCODING_HEX: return size / 2;
    default:
        while (size && size + 2 > chars.length && chars_at(chars, (uint32_t)size - 1) == '=') size--;
        return size * 3 / 4;
    }
}

/* ---- The binding. A range is a view, a start and an end, and is clamped to the view. */

static inline size_t clamp_index(Value index, size_t limit, size_t fallback) {
    if (is_int(index)) return MIN((size_t)MAX(as_int(index), 0), limit);
    if (!is_number(index)) return fallback;
    return as_number(index) >= (double)limit ? limit : as_number(index) > 0 ? (size_t)as_number(index) : 0;
}

static inline bool range_arg(Context *cx, const Args *args, size_t index, Bytes *out) {
    TRY(bytes_of(cx, arg(args, index), out));
    size_t to = clamp_index(arg(args, index + 2), out->size, out->size),
           from = clamp_index(arg(args, index + 1), to, 0);
    *out = (Bytes){out->data + from, to - from};
    return true;
}

/* (encoding, range) */
static Value decode(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(range_arg(cx, args, 1, &bytes));
    return cell_value(bytes_decode(cx, bytes, (Encoding)int_arg(args, 0)));
}

/* (encoding, text, range): the number of bytes, or for `encodeInto` that and the units read. */
static Value encode(Context *cx, const Args *args) {
    Chars chars = string_chars(cx, TRY(to_string(cx, arg(args, 1))));
    Bytes out;
    uint32_t read;
    if (is_string(arg(args, 2))) return throw_type_error(cx, "Cannot write into a string");
    TRY(range_arg(cx, args, 2, &out));
    Value written = int64_value((int64_t)bytes_encode(chars, (Encoding)int_arg(args, 0), out, &read));
    return callee_variant(args) ? cell_value(array_from(cx, VALUES(written, int64_value(read)))) : written;
}

/* (encoding, text) */
static Value encoded_size(Context *cx, const Args *args) {
    Chars chars = string_chars(cx, TRY(to_string(cx, arg(args, 1))));
    return int64_value((int64_t)bytes_encoded_size(chars, (Encoding)int_arg(args, 0)));
}

/* (encoding, text): a new Buffer, or for `arrayFromText` a Uint8Array. */
static Value from_text(Context *cx, const Args *args) {
    Chars chars = string_chars(cx, TRY(to_string(cx, arg(args, 1))));
    Encoding encoding = (Encoding)int_arg(args, 0);
    size_t length = bytes_encoded_size(chars, encoding);
    TypedArray *buffer =
        TRY(callee_variant(args) ? typed_array_new(cx, KIND_UINT8_ARRAY, INTRINSIC(cx, Uint8ArrayPrototype), length)
                                 : buffer_new(cx, NULL, length));
    uint32_t read;
    size_t size = bytes_encode(chars, encoding, (Bytes){buffer->data, length}, &read);
    return cell_value(size == length ? buffer : buffer_new(cx, buffer->data, size));
}

/* (list of views, size): a new Buffer. */
static Value concat(Context *cx, const Args *args) {
    Array *list =
        is_plain_array(cx, arg(args, 0)) ? (Array *)args->values[0] : TRY(list_from_array_like(cx, arg(args, 0)));
    TypedArray *buffer = TRY(buffer_new(cx, NULL, (size_t)number_arg(args, 1)));
    for (size_t i = 0, at = 0; i < list->length; i++) {
        Bytes part;
        TRY(bytes_of(cx, hole_to_undefined(list->items[i]), &part));
        size_t size = MIN(part.size, buffer->length - at);
        if (size) memcpy(buffer->data + at, part.data, size);
        at += size;
    }
    return cell_value(buffer);
}

/* (view, size of a unit) */
static Value swap(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 0), &bytes));
    codec_swap(bytes.data, bytes.size, (size_t)int_arg(args, 1));
    return args->values[0];
}

static Value allocate(Context *cx, const Args *args) {
    int64_t size;
    TRY(to_index(cx, arg(args, 0), "typed array length", &size));
    return cell_value(buffer_new(cx, NULL, (size_t)size));
}

/* (range): a Buffer on the same memory. */
static Value view(Context *cx, const Args *args) {
    TypedArray *source = as_any_view(arg(args, 0));
    if (!source) return throw_type_error(cx, "%V is not a view", arg(args, 0));
    Bytes bytes;
    TRY(range_arg(cx, args, 0, &bytes));
    size_t offset =
        bytes.size ? (size_t)(bytes.data - source->buffer->data) : MIN(source->offset, source->buffer->length);
    Object *prototype = as_object(host_slot(cx, SLOT_BUFFER_PROTOTYPE));
    return cell_value(view_new(cx, KIND_UINT8_ARRAY, prototype, source->buffer, offset, bytes.size));
}

/* (range, range) */
static Value compare(Context *cx, const Args *args) {
    Bytes a, b;
    TRY(range_arg(cx, args, 0, &a) && range_arg(cx, args, 3, &b));
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return int_value(order ? (order > 0) - (order < 0) : (a.size > b.size) - (a.size < b.size));
}

/* (source range, target range): the number of bytes. */
static Value copy(Context *cx, const Args *args) {
    Bytes from, to;
    TRY(range_arg(cx, args, 0, &from) && range_arg(cx, args, 3, &to));
    size_t size = MIN(from.size, to.size);
    if (size) memmove(to.data, from.data, size);
    return int64_value((int64_t)size);
}

/* (haystack, needle or byte, start, is forward). `start` is within the haystack, and the needle is not empty. */
static Value find(Context *cx, const Args *args) {
    uint8_t byte = (uint8_t)int_arg(args, 1);
    Bytes haystack, needle = {&byte, 1};
    TRY(bytes_of(cx, arg(args, 0), &haystack) && (is_number(arg(args, 1)) || bytes_of(cx, arg(args, 1), &needle)));
    if (needle.size > haystack.size || !needle.size) return int_value(-1);
    size_t start = clamp_index(arg(args, 2), haystack.size, 0);
    if (to_boolean(arg(args, 3))) {
        const uint8_t *found = memmem(haystack.data + start, haystack.size - start, needle.data, needle.size);
        return int64_value(found ? found - haystack.data : -1);
    }
    const uint8_t *found = haystack.data + MIN(start, haystack.size - needle.size) + 1;
    while ((found = memrchr(haystack.data, needle.data[0], (size_t)(found - haystack.data)))) {
        if (memcmp(found, needle.data, needle.size) == 0) return int64_value(found - haystack.data);
        TRY(check_interrupt(cx));
    }
    return int_value(-1);
}

static Value is_ascii(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 0), &bytes));
    return boolean_value(ascii_prefix_length(bytes.data, bytes.size) == bytes.size);
}

static Value is_utf8(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 0), &bytes));
    size_t plain = ascii_prefix_length(bytes.data, bytes.size);
    return boolean_value(plain == bytes.size || codec_is_utf8(bytes.data + plain, bytes.size - plain));
}

static Value set_prototype(Context *cx, const Args *args) {
    return host_set_slot(cx, SLOT_BUFFER_PROTOTYPE, cell_value(TRY(to_object(cx, arg(args, 0)))));
}

const PropertySpec bytes_binding[] = {
    METHOD("decode", decode, 4),
    METHOD_VARIANT("encode", encode, 5, false),
    METHOD_VARIANT("encodeInto", encode, 5, true),
    METHOD("encodedSize", encoded_size, 2),
    METHOD_VARIANT("fromText", from_text, 2, false),
    METHOD_VARIANT("arrayFromText", from_text, 2, true),
    METHOD("concat", concat, 2),
    METHOD("swap", swap, 2),
    METHOD("allocate", allocate, 1),
    METHOD("view", view, 3),
    METHOD("compare", compare, 6),
    METHOD("copy", copy, 6),
    METHOD("find", find, 4),
    METHOD("isAscii", is_ascii, 1),
    METHOD("isUtf8", is_utf8, 1),
    METHOD("setPrototype", set_prototype, 1),
    {0},
};
