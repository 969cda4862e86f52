/* host/codecs.h: the inner loops of Node's encodings, written without branches so that the compiler vectorizes them.
 * Those that return a count take whole blocks while the input is well formed, and leave the rest to their caller. */
#pragma once

#include "base/base.h"

/* The value of a character that is no digit. */
enum { CODEC_INVALID = 0x80 };

/* All ones if `digit` is one of the `count` characters from `first`. */
static inline uint8_t codec_mask_range(uint8_t digit, uint8_t first, uint8_t count) {
    return (uint8_t)(digit - first) < count ? 0xFF : 0;
}

static inline uint8_t codec_hex_value(uint8_t digit) {
    uint8_t letter = digit | 32, is_decimal = codec_mask_range(digit, '0', 10),
            is_letter = codec_mask_range(letter, 'a', 6);
    return (is_decimal & (digit - '0')) | (is_letter & (letter - 'a' + 10)) |
           (~(is_decimal | is_letter) & CODEC_INVALID);
}

static inline uint8_t codec_base64_value(uint8_t digit) {
    uint8_t is_upper = codec_mask_range(digit, 'A', 26), is_lower = codec_mask_range(digit, 'a', 26);
    uint8_t is_decimal = codec_mask_range(digit, '0', 10);
    uint8_t is_62 = codec_mask_range(digit, '+', 1) | codec_mask_range(digit, '-', 1);
    uint8_t is_63 = codec_mask_range(digit, '/', 1) | codec_mask_range(digit, '_', 1);
    return (is_upper & (digit - 'A')) | (is_lower & (digit - 'a' + 26)) | (is_decimal & (digit - '0' + 52)) |
           (is_62 & 62) | (is_63 & 63) | (~(is_upper | is_lower | is_decimal | is_62 | is_63) & CODEC_INVALID);
}

void codec_to_hex(const uint8_t *restrict bytes, size_t size, uint8_t *restrict digits);
/* Returns how many of `size` bytes it made. */
size_t codec_from_hex(const uint8_t *restrict digits, uint8_t *restrict bytes, size_t size);
/* A group is three bytes, or four digits. */
void codec_to_base64(const uint8_t *restrict bytes, size_t groups, uint8_t *restrict digits, bool for_url);
/* Takes either alphabet, and returns how many of the groups it made. */
size_t codec_from_base64(const uint8_t *restrict digits, uint8_t *restrict bytes, size_t groups);
/* Reverses the bytes of each whole unit of 2, 4 or 8. */
void codec_swap(uint8_t *bytes, size_t size, size_t unit);
/* The size of the units in UTF-8, with U+FFFD for a lone surrogate. */
size_t codec_utf8_size(const uint16_t *units, size_t count);
bool codec_is_utf8(const uint8_t *bytes, size_t size);
/* Drops the top bit of each byte. */
void codec_to_ascii(const uint8_t *restrict bytes, size_t size, uint8_t *restrict units);
