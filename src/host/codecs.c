#include "host/codecs.h"

#include "base/cpu.h"

/* Begins a function whose body is compiled once more for AVX2, and run that way where the CPU has it. */
#ifdef __x86_64__
#define VECTORIZED(type, name, parameters, arguments)                                 \
    ALWAYS_INLINE type name##_body parameters;                                        \
    __attribute__((target("avx2"))) static type name##_avx2 parameters {              \
        return name##_body arguments;                                                 \
    }                                                                                 \
    type name parameters {                                                            \
        return CPU_HAS(AVX2, "avx2") ? name##_avx2 arguments : name##_body arguments; \
    }                                                                                 \
    ALWAYS_INLINE type name##_body parameters
#else
#define VECTORIZED(type, name, parameters, arguments) type name parameters
#endif

enum { BLOCK = 64 };

static inline uint8_t hex_of(uint8_t value) {
    return value + (value < 10 ? '0' : 'a' - 10);
}

VECTORIZED(void, codec_to_hex, (const uint8_t *restrict bytes, size_t size, uint8_t *restrict digits),
           (bytes, size, digits)) {
    for (size_t i = 0; i < size; i++) {
        digits[2 * i] = hex_of(bytes[i] >> 4);
        digits[2 * i + 1] = hex_of(bytes[i] & 15);
    }
}

VECTORIZED(size_t, codec_from_hex, (const uint8_t *restrict digits, uint8_t *restrict bytes, size_t size),
           (digits, bytes, size)) {
    size_t done = 0;
    for (; done + BLOCK <= size; done += BLOCK, digits += 2 * BLOCK, bytes += BLOCK) {
        uint8_t values[2 * BLOCK], all = 0;
        for (size_t i = 0; i < sizeof values; i++) all |= values[i] = codec_hex_value(digits[i]);
        if (all & CODEC_INVALID) break;
        for (size_t i = 0; i < BLOCK; i++) bytes[i] = (uint8_t)(values[2 * i] << 4 | values[2 * i + 1]);
    }
    return done;
}

typedef uint8_t Octets __attribute__((vector_size(32)));
typedef uint32_t Words __attribute__((vector_size(32)));

/* Between a group as 24 bits and as one digit's value in each byte, for a word or for Words. */
#define SPLIT_GROUP(w) (((w) >> 18 & 0x3F) | ((w) >> 4 & 0x3F00) | ((w) << 10 & 0x3F0000) | ((w) << 24 & 0x3F000000))
#define JOIN_GROUP(w) ((w) << 18 | ((w) << 4 & 0x3F000) | ((w) >> 10 & 0xFC0) | (w) >> 24)
/* The places of a shuffle that makes a word of the three bytes at `at`, and three bytes of the word at `at`. */
#define WIDEN(at) (at) + 2, (at) + 1, (at), (at)
#define NARROW(at) (at) + 2, (at) + 1, (at)

VECTORIZED(void, codec_to_base64,
           (const uint8_t *restrict bytes, size_t groups, uint8_t *restrict digits, bool for_url),
           (bytes, groups, digits, for_url)) {
    size_t i = 0;
    /* A step reads the bytes of almost eleven groups. */
    for (; i + 11 <= groups; i += 8) {
        Octets octets;
        memcpy(&octets, bytes + 3 * i, sizeof octets);
        Words words = (Words)__builtin_shufflevector(octets, octets, WIDEN(0), WIDEN(3), WIDEN(6), WIDEN(9), WIDEN(12),
                                                     WIDEN(15), WIDEN(18), WIDEN(21));
        words = SPLIT_GROUP(words);
        memcpy(digits + 4 * i, &words, sizeof words);
    }
    for (; i < groups; i++) {
        uint32_t word = (uint32_t)(bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2]);
        word = SPLIT_GROUP(word);
        memcpy(digits + 4 * i, &word, sizeof word);
    }
    uint8_t to_62 = (for_url ? '-' : '+') - ('0' + 10), to_63 = (for_url ? '_' : '/') - ('0' + 11);
    for (i = 0; i < 4 * groups; i++) {
        uint8_t value = digits[i];
        uint8_t to_lower = (int8_t)value > 25 ? 'a' - 'A' - 26 : 0;
        uint8_t to_decimal = (int8_t)value > 51 ? (uint8_t)('0' - 'a' - 26) : 0;
        uint8_t to_sign = (codec_mask_range(value, 62, 1) & to_62) | (codec_mask_range(value, 63, 1) & to_63);
        digits[i] = (uint8_t)(value + 'A' + to_lower + to_decimal + to_sign);
    }
}

VECTORIZED(size_t, codec_from_base64, (const uint8_t *restrict digits, uint8_t *restrict bytes, size_t groups),
           (digits, bytes, groups)) {
    size_t done = 0;
    for (; done + BLOCK <= groups; done += BLOCK, digits += 4 * BLOCK, bytes += 3 * BLOCK) {
        uint8_t values[4 * BLOCK], all = 0;
        for (size_t i = 0; i < sizeof values; i++) all |= values[i] = codec_base64_value(digits[i]);
        if (all & CODEC_INVALID) break;
        uint8_t joined[3 * BLOCK + 8];
        for (size_t i = 0; i < BLOCK; i += 8) {
            Words words;
            memcpy(&words, values + 4 * i, sizeof words);
            Octets octets = (Octets)JOIN_GROUP(words);
            octets = __builtin_shufflevector(octets, octets, NARROW(0), NARROW(4), NARROW(8), NARROW(12), NARROW(16),
                                             NARROW(20), NARROW(24), NARROW(28), -1, -1, -1, -1, -1, -1, -1, -1);
            memcpy(joined + 3 * i, &octets, sizeof octets);
        }
        memcpy(bytes, joined, 3 * BLOCK);
    }
    return done;
}

ALWAYS_INLINE void swap_units(uint8_t *bytes, size_t size, size_t unit) {
    for (size_t at = 0; at + unit <= size; at += unit) {
        for (size_t low = 0; low < unit / 2; low++) {
            uint8_t byte = bytes[at + low];
            bytes[at + low] = bytes[at + unit - 1 - low];
            bytes[at + unit - 1 - low] = byte;
        }
    }
}

VECTORIZED(void, codec_swap, (uint8_t *bytes, size_t size, size_t unit), (bytes, size, unit)) {
    if (unit == 2) swap_units(bytes, size, 2);
    if (unit == 4) swap_units(bytes, size, 4);
    if (unit == 8) swap_units(bytes, size, 8);
}

VECTORIZED(size_t, codec_utf8_size, (const uint16_t *units, size_t count), (units, count)) {
    uint32_t extra = 0; /* a string is short enough */
    for (size_t i = 0; i < count; i++) extra += (units[i] >= 0x80) + (units[i] >= 0x800);
    for (size_t i = 1; i < count; i++)
        extra -= 2 * (((units[i - 1] & 0xFC00) == 0xD800) & ((units[i] & 0xFC00) == 0xDC00));
    return count + extra;
}

/* Whether each byte after the first three is one that may follow the three before it. */
ALWAYS_INLINE bool continues_utf8(const uint8_t *bytes, size_t size) {
    uint8_t flaws = 0;
    for (size_t i = 3; i < size; i++) {
        uint8_t byte = bytes[i], last = bytes[i - 1];
        uint8_t is_due = (last >= 0xC0) | (bytes[i - 2] >= 0xE0) | (bytes[i - 3] >= 0xF0);
        flaws |= (is_due ^ ((byte & 0xC0) == 0x80)) | ((byte & 0xFE) == 0xC0) | (byte > 0xF4);
        /* Overlong forms, surrogates, and what lies past U+10FFFF. */
        flaws |= ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xF0) & (byte < 0x90));
        flaws |= ((last == 0xED) & (byte >= 0xA0)) | ((last == 0xF4) & (byte >= 0x90));
    }
    return !flaws;
}

VECTORIZED(bool, codec_is_utf8, (const uint8_t *bytes, size_t size), (bytes, size)) {
    uint8_t head[6] = {0}, tail[4] = {0};
    size_t edge = MIN(size, 3);
    for (size_t i = 0; i < edge; i++) {
        head[3 + i] = bytes[i];
        tail[2 - i] = bytes[size - 1 - i];
    }
    return continues_utf8(head, 3 + edge) && continues_utf8(bytes, size) && continues_utf8(tail, sizeof tail);
}

VECTORIZED(void, codec_to_ascii, (const uint8_t *restrict bytes, size_t size, uint8_t *restrict units),
           (bytes, size, units)) {
    for (size_t i = 0; i < size; i++) units[i] = bytes[i] & 0x7F;
}
