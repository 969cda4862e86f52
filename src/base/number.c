/* Shortest printing is Giulietti's Schubfach, and quick parsing is Eisel and Lemire's method. They share one table. */
#include "base/number.h"

#include "base/unicode.h"

#include <gmp.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 uint128_t;

enum { POWER_MIN = -343, POWER_MAX = 324, EXACT_DIGITS_MAX = 800, BIG_LIMBS = 48 };

/* The leading 128 bits of each power of ten, rounded down. Constant once filled. */
static uint128_t powers_of_ten[POWER_MAX - POWER_MIN + 1];

static uint128_t leading_bits(const mp_limb_t *limbs, size_t count) {
    while (!limbs[count - 1]) count--;
    int shift = __builtin_clzll(limbs[count - 1]);
    uint128_t top = (uint128_t)limbs[count - 1] << 64 | limbs[count - 2];
    return shift ? top << shift | limbs[count - 3] >> (64 - shift) : top;
}

static void fill_powers_of_ten(void) {
    enum { LIMBS = 17 };
    mp_limb_t up[LIMBS] = {[2] = 1}, down[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = 0; power <= POWER_MAX; power++) {
        powers_of_ten[power - POWER_MIN] = leading_bits(up, LIMBS);
        mpn_mul_1(up, up, LIMBS, 5);
    }
    for (int power = -1; power >= POWER_MIN; power--) {
        mpn_divrem_1(down, 0, down, LIMBS, 5);
        powers_of_ten[power - POWER_MIN] = leading_bits(down, LIMBS);
    }
}

static uint128_t power_of_ten(int power) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_powers_of_ten);
    return powers_of_ten[power - POWER_MIN];
}

static int floor_log2_of_power_of_ten(int power) {
    return (power * 1741647) >> 19;
}

/* Splits a positive number into significand * 2^exponent. */
static uint64_t split_double(double number, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> 52);
    *exponent = MAX(biased, 1) - 1075;
    return (bits & ((1ull << 52) - 1)) | (uint64_t)(biased != 0) << 52;
}

/* Parsing */

/* Computes significand * 10^power, unless the table's precision cannot settle the rounding. */
static bool scale_quickly(uint64_t significand, int64_t power, double *out) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (significand < 1ull << 53 && power >= -22 && power <= 22) {
        *out = power < 0 ? (double)significand / exact[-power] : (double)significand * exact[power];
        return true;
    }
    if (!significand || power < POWER_MIN || power > 308) return false;
    int zeros = __builtin_clzll(significand);
    significand <<= zeros;
    uint128_t scale = power_of_ten((int)power);
    uint128_t product = (scale >> 64) * significand + (((uint128_t)(uint64_t)scale * significand) >> 64);
    int top = (int)(product >> 127), spare = 73 + top;
    uint128_t mask = ((uint128_t)1 << spare) - 1, rest = product & mask;
    if (rest == 0 || rest >= mask - 1) return false;
    uint64_t rounded = ((uint64_t)(product >> spare) + 1) >> 1;
    int biased = floor_log2_of_power_of_ten((int)power) + 63 + top - zeros + 1023;
    if (biased < 1 || biased > 2045) return false;
    uint64_t bits = ((uint64_t)(biased - 1) << 52) + rounded;
    memcpy(out, &bits, sizeof bits);
    return true;
}

double number_parse_literal(Chars text) {
    char digits[EXACT_DIGITS_MAX + 32];
    size_t count = 0;
    uint64_t significand = 0;
    int64_t power = 0;
    bool in_fraction = false, dropped = false;
    uint32_t i = 0;
    for (; i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        if (is_ascii_digit(c)) {
            power -= in_fraction;
            if (count == EXACT_DIGITS_MAX) {
                dropped |= c != '0';
                power++;
            } else if (count || c != '0') {
                digits[count++] = (char)c;
                significand = significand * 10 + (c - '0');
            }
        } else if (c == '.') {
            in_fraction = true;
        } else if (c != '_') {
            break;
        }
    }
    if (!count) return 0;
    int64_t exponent = 0, sign = 1;
    for (; i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        if (c == '-') sign = -1;
        if (is_ascii_digit(c) && exponent < INT64_MAX / 100) exponent = exponent * 10 + (c - '0');
    }
    power += sign * exponent;
    double result;
    if (count <= 19 && scale_quickly(significand, power, &result)) return result;
    if (dropped) digits[count++] = '1';
    /* Without a decimal point the locale has no say. */
    snprintf(digits + count, sizeof digits - count, "e%lld", (long long)(power - dropped));
    return strtod(digits, NULL);
}

double number_parse_decimal(const char *digits, size_t length) {
    return number_parse_literal((Chars){.data = digits, .length = (uint32_t)length});
}

double number_parse_integer(Chars digits, unsigned radix) {
    if (radix == 10) return number_parse_literal(digits);
    uint64_t head = 0;
    double scale = 1;
    for (uint32_t i = 0; i < digits.length; i++) {
        uint32_t digit = ascii_digit_value(chars_at(digits, i));
        if (digit >= radix) continue;
        if (head >> 58) {
            /* The lowest bit is well below the rounding position, and only has to break a tie. */
            head |= digit != 0;
            scale *= radix;
        } else {
            head = head * radix + digit;
        }
    }
    return (double)head * scale;
}

static uint32_t skip_digits(Chars text, uint32_t i, unsigned radix) {
    while (i < text.length && ascii_digit_value(chars_at(text, i)) < radix) i++;
    return i;
}

static uint32_t skip_sign(Chars text, uint32_t i) {
    return i + (i < text.length && (chars_at(text, i) == '+' || chars_at(text, i) == '-'));
}

double number_parse_prefix(Chars text, uint32_t *used) {
    uint32_t start = skip_sign(text, 0), end = skip_digits(text, start, 10);
    double sign = start && chars_at(text, 0) == '-' ? -1 : 1;
    bool has_point = end < text.length && chars_at(text, end) == '.';
    if (has_point) end = skip_digits(text, end + 1, 10);
    if (end - start == has_point) {
        Chars word = chars_slice(text, start, MIN(start + 8, text.length));
        bool infinite = chars_equal(word, chars_from_ascii("Infinity"));
        *used = infinite ? start + 8 : 0;
        return infinite ? sign * INFINITY : NAN;
    }
    if (end < text.length && (chars_at(text, end) | 0x20) == 'e') {
        uint32_t from = skip_sign(text, end + 1), to = skip_digits(text, from, 10);
        if (to > from) end = to;
    }
    *used = end;
    return sign * number_parse_literal(chars_slice(text, start, end));
}

Chars chars_trim(Chars text, bool start, bool end) {
    uint32_t from = 0, to = text.length;
    while (start && from < to && unicode_is_space(chars_at(text, from))) from++;
    while (end && from < to && unicode_is_space(chars_at(text, to - 1))) to--;
    return chars_slice(text, from, to);
}

/* Few enough digits to be exact, with at most a point among them; or -1. */
static double parse_plain(Chars text) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (text.wide || !text.length || text.length > COUNT_OF(powers)) return -1;
    int64_t digits = 0;
    uint32_t decimals = 0;
    for (uint32_t i = 0; i < text.length; i++) {
        if (is_ascii_digit(text.latin1[i])) {
            digits = digits * 10 + (text.latin1[i] - '0');
        } else if (text.latin1[i] != '.' || decimals || !(decimals = text.length - i - 1)) {
            return -1;
        }
    }
    return decimals ? (double)digits / powers[decimals] : (double)digits;
}

double number_from_chars(Chars text) {
    double plain = parse_plain(text);
    if (plain >= 0) return plain;
    text = chars_trim(text, true, true);
    if (!text.length) return 0;
    if (text.length > 2 && chars_at(text, 0) == '0') {
        uint16_t letter = chars_at(text, 1) | 0x20;
        unsigned radix = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
        if (radix && skip_digits(text, 2, radix) == text.length)
            return number_parse_integer(chars_slice(text, 2, text.length), radix);
    }
    uint32_t used;
    double number = number_parse_prefix(text, &used);
    return used == text.length ? number : NAN;
}

/* Printing */

/* The number 0.DIGITS * 10^point. Digits past `count` are zero. */
typedef struct Decimal {
    int count, point;
    char digits[EXACT_DIGITS_MAX];
} Decimal;

/* clang-format off */
static const uint64_t whole_powers[] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000, 1000000000000,
    10000000000000, 100000000000000, 1000000000000000, 10000000000000000, 100000000000000000, 1000000000000000000,
    10000000000000000000u};

#define PAIRS(tens) tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] =
    PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4") PAIRS("5") PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");
/* clang-format on */

size_t decimal_length(uint64_t number) {
    size_t count = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;
    return count + ((number | 1) >= whole_powers[count]);
}

void decimal_write(uint64_t number, char *end) {
    for (; number >= 10000; number /= 10000) {
        size_t four = number % 10000;
        memcpy(end -= 2, digit_pairs + 2 * (four % 100), 2);
        memcpy(end -= 2, digit_pairs + 2 * (four / 100), 2);
    }
    if (number >= 100) {
        memcpy(end -= 2, digit_pairs + 2 * (number % 100), 2);
        number /= 100;
    }
    if (number >= 10) {
        memcpy(end - 2, digit_pairs + 2 * number, 2);
    } else {
        end[-1] = (char)('0' + number);
    }
}

size_t number_format_unsigned(uint64_t number, char out[32]) {
    size_t count = decimal_length(number);
    out[count] = 0;
    decimal_write(number, out + count);
    return count;
}

static uint64_t multiply_round_to_odd(uint128_t scale, uint64_t factor) {
    uint128_t product = (scale >> 64) * factor + (((uint128_t)(uint64_t)scale * factor) >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The shortest significand * 10^power that reads back as `number`, and the closest of those. */
static uint64_t shortest_significand(double number, int *power) {
    int exponent;
    uint64_t binary = split_double(number, &exponent);
    bool lower_is_closer = binary == 1ull << 52 && exponent > -1074, odd = binary & 1;
    int k = *power = (exponent * 1262611 - (lower_is_closer ? 524031 : 0)) >> 22;
    int shift = exponent + floor_log2_of_power_of_ten(-k) + 1;
    uint128_t scale = power_of_ten(-k) + (k > 0 || k < -55); /* rounded up; 10^0 to 10^55 are exact */
    uint64_t lower = multiply_round_to_odd(scale, (4 * binary - 2 + lower_is_closer) << shift) + odd;
    uint64_t middle = multiply_round_to_odd(scale, 4 * binary << shift);
    uint64_t upper = multiply_round_to_odd(scale, (4 * binary + 2) << shift) - odd;
    uint64_t below = middle / 4, tens = below / 10;
    if (tens && (lower <= 40 * tens) != (40 * tens + 40 <= upper)) return 10 * (tens + (40 * tens + 40 <= upper));
    if ((lower <= 4 * below) != (4 * below + 4 <= upper)) return below + (4 * below + 4 <= upper);
    return below + (middle > 4 * below + 2 || (middle == 4 * below + 2 && (below & 1)));
}

static void shortest_decimal(double number, Decimal *out) {
    int power = 0;
    uint64_t significand = number ? shortest_significand(number, &power) : 0;
    out->count = (int)number_format_unsigned(significand, out->digits);
    out->point = out->count + power;
    while (out->count > 1 && out->digits[out->count - 1] == '0') out->count--;
}

static void exact_decimal(double number, Decimal *out) {
    if (number == 0) {
        shortest_decimal(0, out);
        return;
    }
    int exponent;
    mp_limb_t limbs[BIG_LIMBS] = {split_double(number, &exponent)};
    mp_size_t size = 1;
    /* x * 2^-n is x * 5^n * 10^-n. */
    for (int left = abs(exponent), step; left; left -= step) {
        step = MIN(left, 27);
        mp_limb_t factor = 1;
        for (int i = 0; i < step; i++) factor *= exponent < 0 ? 5 : 2;
        limbs[size] = mpn_mul_1(limbs, limbs, size, factor);
        size += limbs[size] != 0;
    }
    unsigned char raw[BIG_LIMBS * 20], *first = raw;
    size_t count = mpn_get_str(raw, 10, limbs, size);
    for (; !*first; first++) count--;
    for (size_t i = 0; i < count; i++) out->digits[i] = (char)('0' + first[i]);
    out->count = (int)count;
    out->point = out->count + MIN(exponent, 0);
}

/* Keeps `count` digits. A tie goes up, as the specification asks. */
static void round_decimal(Decimal *decimal, int count) {
    if (count >= decimal->count) return;
    bool up = count >= 0 && decimal->digits[count] >= '5';
    while (up && count > 0 && decimal->digits[count - 1] == '9') count--;
    decimal->count = MAX(count, 0);
    if (!up) return;
    if (count) {
        decimal->digits[count - 1]++;
    } else {
        decimal->digits[decimal->count++] = '1';
        decimal->point++;
    }
}

static char *write_digits(char *out, const Decimal *decimal, int from, int to) {
    for (int i = from; i < to; i++) *out++ = (char)(i >= 0 && i < decimal->count ? decimal->digits[i] : '0');
    return out;
}

/* Writes the digits before position `end` with a point before position `point`. */
static size_t write_positional(char *out, bool negative, const Decimal *decimal, int point, int end) {
    char *cursor = out;
    if (negative) *cursor++ = '-';
    if (point <= 0) *cursor++ = '0';
    cursor = write_digits(cursor, decimal, 0, point);
    if (end > point) *cursor++ = '.';
    cursor = write_digits(cursor, decimal, point, end);
    *cursor = 0;
    return (size_t)(cursor - out);
}

static size_t write_scientific(char *out, bool negative, const Decimal *decimal, int count) {
    size_t length = write_positional(out, negative, decimal, 1, count);
    out[length++] = 'e';
    out[length++] = decimal->point > 0 ? '+' : '-';
    char exponent[32];
    size_t size = number_format_unsigned((uint64_t)abs(decimal->point - 1), exponent);
    memcpy(out + length, exponent, size + 1);
    return length + size;
}

size_t number_format(double number, char out[32]) {
    if (!isfinite(number))
        return (size_t)(stpcpy(out, isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity") - out);
    if (number >= 0 && number < 0x1p53 && number == (double)(int64_t)number)
        return number_format_unsigned((uint64_t)(int64_t)number, out);
    Decimal decimal;
    shortest_decimal(fabs(number), &decimal);
    if (decimal.point <= -6 || decimal.point > 21) return write_scientific(out, number < 0, &decimal, decimal.count);
    return write_positional(out, number < 0, &decimal, decimal.point, decimal.count);
}

/* Rounds to `places` after the point, if all the work fits in 128 bits. */
static bool round_quickly(double number, int places, Decimal *out) {
    int exponent;
    uint64_t binary = split_double(number, &exponent);
    if (places >= (int)COUNT_OF(whole_powers) || exponent >= 0 || exponent < -127) return false;
    uint128_t rounded = (((uint128_t)binary * whole_powers[places] >> (-exponent - 1)) + 1) >> 1;
    out->count = (int)number_format_unsigned((uint64_t)rounded, out->digits);
    out->point = out->count - places;
    return rounded <= UINT64_MAX;
}

size_t number_format_fixed(double number, int fraction_digits, char *out) {
    Decimal decimal;
    if (!round_quickly(fabs(number), fraction_digits, &decimal)) {
        exact_decimal(fabs(number), &decimal);
        round_decimal(&decimal, decimal.point + fraction_digits);
    }
    return write_positional(out, number < 0, &decimal, decimal.point, decimal.point + fraction_digits);
}

size_t number_format_exponential(double number, int fraction_digits, char *out) {
    Decimal decimal;
    if (fraction_digits < 0) {
        shortest_decimal(fabs(number), &decimal);
        return write_scientific(out, number < 0, &decimal, decimal.count);
    }
    exact_decimal(fabs(number), &decimal);
    round_decimal(&decimal, fraction_digits + 1);
    return write_scientific(out, number < 0, &decimal, fraction_digits + 1);
}

size_t number_format_precision(double number, int precision, char *out) {
    Decimal decimal;
    exact_decimal(fabs(number), &decimal);
    round_decimal(&decimal, precision);
    if (decimal.point <= -6 || decimal.point > precision) return write_scientific(out, number < 0, &decimal, precision);
    return write_positional(out, number < 0, &decimal, decimal.point, precision);
}

size_t number_format_radix(double number, unsigned radix, char *out) {
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    uint8_t buffer[2 * NUMBER_TEXT_MAX], *point = buffer + NUMBER_TEXT_MAX, *start = point, *end = point;
    double magnitude = fabs(number), whole = floor(magnitude), fraction = magnitude - whole;
    /* Fraction digits stop once they can no longer tell the number from its neighbour. */
    double error = fraction ? fmax((nextafter(magnitude, INFINITY) - magnitude) / 2, 0x1p-1074) : 1;
    while (fraction >= error) {
        fraction *= radix;
        error *= radix;
        *end = (uint8_t)fraction;
        fraction -= *end++;
        if ((fraction > 0.5 || (fraction == 0.5 && (end[-1] & 1))) && fraction + error > 1) {
            while (end > point && ++end[-1] == radix) end--;
            whole += end == point;
            break;
        }
    }
    for (; whole / radix >= 0x1p53; whole /= radix) *--start = 0;
    uint64_t rest = (uint64_t)whole;
    do *--start = (uint8_t)(rest % radix);
    while (rest /= radix);
    char *cursor = out;
    if (number < 0) *cursor++ = '-';
    for (; start < end; start++) {
        if (start == point) *cursor++ = '.';
        *cursor++ = alphabet[*start];
    }
    *cursor = 0;
    return (size_t)(cursor - out);
}

uint16_t float16_from_double(double number) {
    uint16_t sign = signbit(number) ? 0x8000 : 0;
    double magnitude = fabs(number);
    if (isnan(number)) return 0x7E00;
    if (magnitude >= 65520) return sign | 0x7C00;
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)nearbyint(ldexp(magnitude, 10 - exponent))));
}

double float16_to_double(uint16_t bits) {
    int biased = bits >> 10 & 31, fraction = bits & 1023;
    if (biased == 31 && fraction) return NAN;
    double magnitude = biased == 31 ? INFINITY : biased ? ldexp(fraction + 1024, biased - 25) : ldexp(fraction, -24);
    return bits & 0x8000 ? -magnitude : magnitude;
}
