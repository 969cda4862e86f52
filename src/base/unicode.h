/* base/unicode.h: the character classes of the grammar. Latin-1 is answered here, and the rest by ICU. */
#pragma once

#include "base/base.h"

#define UNICODE_MAX 0x10FFFF

static inline bool is_ascii_digit(uint32_t c) {
    return c - '0' < 10;
}

static inline bool is_ascii_letter(uint32_t c) {
    return (c | 0x20) - 'a' < 26;
}

/* The value of a digit in any radix up to 36, or 36 for anything else. */
static inline uint32_t ascii_digit_value(uint32_t c) {
    return is_ascii_digit(c) ? c - '0' : is_ascii_letter(c) ? (c | 0x20) - 'a' + 10 : 36;
}

/* Spec: IdentifierStartChar and IdentifierPartChar, so with `$`, `_` and the joiners. Past Latin-1 they say no
 * when ICU is missing. */
bool unicode_is_id_start(uint32_t code_point);
bool unicode_is_id_continue(uint32_t code_point);

static inline bool unicode_is_line_terminator(uint32_t c) {
    return c == '\n' || c == '\r' || (c | 1) == 0x2029;
}

/* Spec: WhiteSpace or LineTerminator. Never loads ICU. */
static inline bool unicode_is_space(uint32_t c) {
    if (c < 0x1680) return c == ' ' || c - '\t' < 5 || c == 0xA0;
    return c == 0x1680 || c - 0x2000 <= 0xA || (c | 1) == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000 ||
           c == 0xFEFF;
}
