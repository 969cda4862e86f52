/* Printing and parsing agree with the C library on seeded random doubles, and with the specification on edge cases. */
#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int failures;

static void expect_text(const char *actual, const char *expected) {
    if (strcmp(actual, expected) == 0) return;
    fprintf(stderr, "got %s, expected %s\n", actual, expected);
    failures++;
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (text += strspn(text, "0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        if (*text != '.') zeros = *text == '0' ? zeros + 1 : 0;
    }
    return count - zeros;
}

static void check_round_trip(double number) {
    char text[32], other[40];
    number_format(number, text);
    int digits = significant_digits(text);
    snprintf(other, sizeof other, "%.*e", MAX(digits - 2, 0), number);
    bool shortest = digits == 1 || strtod(other, NULL) != number;
    if (shortest && strtod(text, NULL) == number && number_from_chars(chars_from_ascii(text)) == number &&
        number_from_chars(chars_from_ascii(other)) == strtod(other, NULL))
        return;
    fprintf(stderr, "%a printed as %s\n", number, text);
    failures++;
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < 100000; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint64_t bits = state >> 1;
        double number;
        memcpy(&number, &bits, sizeof number);
        if (isfinite(number)) check_round_trip(number);
        check_round_trip((double)(state >> 40 | 1) / 1000);
    }
    for (int exponent = -1074; exponent < 1024; exponent++) check_round_trip(ldexp(1, exponent));

    char text[NUMBER_TEXT_MAX];
    expect_text((number_format(5e-324, text), text), "5e-324");
    expect_text((number_format(1e21, text), text), "1e+21");
    expect_text((number_format(-0.000001, text), text), "-0.000001");
    expect_text((number_format_fixed(2.5, 0, text), text), "3");
    expect_text((number_format_fixed(1.005, 2, text), text), "1.00");
    expect_text((number_format_fixed(0.0006, 3, text), text), "0.001");
    expect_text((number_format_fixed(0, 2, text), text), "0.00");
    expect_text((number_format_precision(99.99, 3, text), text), "100");
    expect_text((number_format_exponential(0, 2, text), text), "0.00e+0");
    expect_text((number_format_radix(-255.5, 16, text), text), "-ff.8");
    return failures != 0;
}
