/* base/text.h: growable UTF-8 text, and views of the code units that JavaScript strings are made of. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>

/* Borrowed Latin-1 or UTF-16 code units. */
typedef struct Chars {
    union {
        const void *data;
        const uint8_t *latin1;
        const uint16_t *utf16;
    };
    uint32_t length;
    bool wide;
} Chars;

static inline uint16_t chars_at(Chars chars, uint32_t index) {
    return chars.wide ? chars.utf16[index] : chars.latin1[index];
}

static inline Chars chars_slice(Chars chars, uint32_t from, uint32_t to) {
    return (Chars){.data = chars.latin1 + ((size_t)from << chars.wide), .length = to - from, .wide = chars.wide};
}

static inline Chars chars_from_ascii(const char *text) {
    return (Chars){.data = text, .length = (uint32_t)strlen(text)};
}

enum { REPLACEMENT_CHARACTER = 0xFFFD };

static inline bool is_lead_surrogate(uint32_t unit) {
    return (unit & ~0x3FFu) == 0xD800;
}

static inline bool is_trail_surrogate(uint32_t unit) {
    return (unit & ~0x3FFu) == 0xDC00;
}

static inline uint32_t join_surrogates(uint32_t lead, uint32_t trail) {
    return 0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00);
}

/* Reads the code point at `*index` and steps past it. A lone surrogate stands for itself. */
static inline uint32_t chars_next_code_point(Chars chars, uint32_t *index) {
    uint32_t unit = chars_at(chars, (*index)++);
    if (!is_lead_surrogate(unit) || *index == chars.length || !is_trail_surrogate(chars.utf16[*index])) return unit;
    return join_surrogates(unit, chars.utf16[(*index)++]);
}

bool chars_equal(Chars a, Chars b);
/* Orders by code unit: negative, zero or positive. */
int chars_compare(Chars a, Chars b);

/* The length of the leading run of ASCII. */
size_t ascii_prefix_length(const uint8_t *bytes, size_t size);
/* Writes one to four bytes and returns how many. A surrogate becomes U+FFFD. */
static inline size_t utf8_encode(uint32_t code_point, uint8_t *out) {
    if (code_point < 0x80) {
        out[0] = (uint8_t)code_point;
        return 1;
    }
    if (is_lead_surrogate(code_point) || is_trail_surrogate(code_point)) code_point = REPLACEMENT_CHARACTER;
    size_t size = code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6) out[i] = 0x80 | (code_point & 0x3F);
    out[0] = (uint8_t)((0xF00 >> size) | code_point);
    return size;
}

/* Reads one code point and steps past it. Malformed input gives U+FFFD, as the Encoding Standard says. */
uint32_t utf8_decode(const uint8_t **cursor, const uint8_t *end);

/* Starts as `(Text){.memory = memory}`. Running out of memory sets `failed` and drops what follows, so a writer
 * checks once, at the end. */
typedef struct Text {
    Memory *memory;
    char *bytes;
    size_t length, capacity;
    bool failed;
} Text;

void text_append(Text *text, const void *bytes, size_t size);
void text_append_string(Text *text, const char *string);
void text_append_chars(Text *text, Chars chars);
/* Appends UTF-8 as a JSON string, which is also safe inside an HTML script element. */
void text_append_json(Text *text, const char *bytes, size_t size);
PRINTF_LIKE(2, 3) void text_printf(Text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(Text *text, const char *format, va_list arguments);
/* The text so far, terminated; never NULL. */
const char *text_string(const Text *text);
void text_free(Text *text);
