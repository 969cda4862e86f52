/* base/number.h: doubles to and from text, correctly rounded and independent of the C locale.
 * Each printer terminates `out` and returns the length. */
#pragma once

#include "base/text.h"

/* The value of a well-formed unsigned decimal literal such as "1_000.5e-3". */
double number_parse_literal(Chars text);
double number_parse_decimal(const char *digits, size_t length);
/* The value of a run of digits that are valid in `radix`. Underscores are skipped. */
double number_parse_integer(Chars digits, unsigned radix);
/* Reads the longest StrDecimalLiteral at the start of `text`. Gives NaN and no `*used` if there is none. */
double number_parse_prefix(Chars text, uint32_t *used);
/* Spec: StringToNumber. */
double number_from_chars(Chars text);

/* Drops white space and line terminators from the chosen ends. */
Chars chars_trim(Chars text, bool start, bool end);

size_t number_format_unsigned(uint64_t number, char out[32]);
/* Spec: Number::toString, in radix 10. */
size_t number_format(double number, char out[32]);

/* These take a finite number. `out` has room for NUMBER_TEXT_MAX bytes. */
enum { NUMBER_TEXT_MAX = 1100 };
size_t number_format_radix(double number, unsigned radix, char *out);
/* `number` is below 1e21 in magnitude, and the counts are at most 100. */
size_t number_format_fixed(double number, int fraction_digits, char *out);
/* A negative count asks for as many digits as tell the number apart. */
size_t number_format_exponential(double number, int fraction_digits, char *out);
size_t number_format_precision(double number, int precision, char *out);

/* IEEE 754 binary16, rounding to nearest, ties to even. */
uint16_t float16_from_double(double number);
double float16_to_double(uint16_t bits);

/* How many digits the number has, and writing them just before `end`. */
size_t decimal_length(uint64_t number);
void decimal_write(uint64_t number, char *end);
