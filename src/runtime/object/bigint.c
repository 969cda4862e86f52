/* GMP reads the cells in place. Sums and products are written straight into a new cell, and the rest are copied. */
#include "runtime/object/bigint.h"

#include "base/number.h"
#include "base/unicode.h"
#include "runtime/object/convert.h"

#include <gmp.h>
#include <stdlib.h>

static_assert(sizeof(mp_limb_t) == sizeof(uint64_t), "limbs are 64 bits");

#define VIEW(a) (&(const __mpz_struct){._mp_size = (int)(a)->size, ._mp_d = (mp_limb_t *)(a)->limbs})

static mp_size_t limb_count(const BigInt *a) {
    return a->size < 0 ? -a->size : a->size;
}

static uint64_t bit_length(const BigInt *a) {
    return a->size ? (uint64_t)limb_count(a) * 64 - (uint64_t)__builtin_clzll(a->limbs[limb_count(a) - 1]) : 0;
}

static BigInt *throw_too_big(Context *cx) {
    FAIL(throw_range_error(cx, "Maximum BigInt size exceeded"));
}

static BigInt *allocate(Context *cx, size_t count) {
    if (count > BIGINT_MAX_BITS / 64 + 1) return throw_too_big(cx);
    return heap_alloc(&cx->heap, sizeof(BigInt) + MAX(count, 1) * sizeof(uint64_t), KIND_BIGINT);
}

static BigInt *finish(Context *cx, BigInt *a, mp_size_t count, bool negative) {
    while (count && !a->limbs[count - 1]) count--;
    a->size = negative ? -count : count;
    return count > BIGINT_MAX_BITS / 64 ? throw_too_big(cx) : a;
}

BigInt *bigint_from_limbs(Context *cx, const void *limbs, size_t count, bool negative) {
    BigInt *result = TRY(allocate(cx, count));
    if (count) memcpy(result->limbs, limbs, count * sizeof(uint64_t));
    return finish(cx, result, (mp_size_t)count, negative);
}

static BigInt *from_magnitude(Context *cx, uint64_t magnitude, bool negative) {
    BigInt *result = allocate(cx, 1);
    result->limbs[0] = magnitude;
    result->size = !magnitude ? 0 : negative ? -1 : 1;
    return result;
}

BigInt *bigint_from_uint64(Context *cx, uint64_t number) {
    return from_magnitude(cx, number, false);
}

BigInt *bigint_from_int64(Context *cx, int64_t number) {
    return from_magnitude(cx, number < 0 ? -(uint64_t)number : (uint64_t)number, number < 0);
}

/* GMP aborts if `malloc` refuses it, so before work on `limbs` in all this finds out whether it would. */
static bool check_scratch(Context *cx, size_t limbs) {
    enum { MAX_ON_STACK = 2048, SCRATCH_FACTOR = 12 };
    if (LIKELY(limbs <= MAX_ON_STACK)) return true;
    void *volatile trial = malloc(limbs * SCRATCH_FACTOR * sizeof(mp_limb_t));
    bool is_there = trial;
    free(trial);
    return is_there || throw_out_of_memory(cx);
}

/* Clears `number`. */
static BigInt *from_mpz(Context *cx, mpz_t number) {
    BigInt *result = bigint_from_limbs(cx, mpz_limbs_read(number), mpz_size(number), mpz_sgn(number) < 0);
    mpz_clear(number);
    return result;
}

BigInt *bigint_from_double(Context *cx, double number) {
    if (fabs(number) < 0x1p63) return bigint_from_int64(cx, (int64_t)number);
    mpz_t result;
    mpz_init_set_d(result, number);
    return from_mpz(cx, result);
}

Value bigint_from_chars(Context *cx, Chars chars) {
    chars = chars_trim(chars, true, true);
    uint32_t start = 0, radix = 10;
    uint16_t first = chars.length > 1 ? chars_at(chars, 0) : 0;
    if (first == '0' && chars.length > 2) {
        uint16_t letter = chars_at(chars, 1) | 0x20;
        radix = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    }
    if (radix != 10) start = 2;
    if (first == '+' || first == '-') start = 1;
    while (start < chars.length && chars_at(chars, start) == '0') start++;
    size_t count = chars.length - start;
    if (!count) return cell_value(bigint_from_int64(cx, 0));
    uint8_t *digits = TRY(heap_alloc_storage(&cx->heap, count));
    for (uint32_t i = 0; i < count; i++) {
        digits[i] = (uint8_t)ascii_digit_value(chars_at(chars, start + i));
        if (digits[i] >= radix) return VALUE_UNDEFINED;
    }
    BigInt *result = TRY(allocate(cx, (size_t)((double)count * log2(radix) / 64) + 2));
    TRY(check_scratch(cx, count / 16));
    return cell_value(finish(cx, result, mpn_set_str(result->limbs, digits, count, (int)radix), first == '-'));
}

BigInt *to_bigint(Context *cx, Value value) {
    if (is_bigint(value)) return as_bigint(value);
    value = TRY(to_primitive(cx, value, HINT_NUMBER));
    if (is_bigint(value)) return as_bigint(value);
    if (is_boolean(value)) return bigint_from_int64(cx, value == VALUE_TRUE);
    if (!is_string(value)) FAIL(throw_type_error(cx, "Cannot convert %V to a BigInt", value));
    Value result = TRY(bigint_from_chars(cx, string_chars(cx, as_string(value))));
    if (is_undefined(result)) FAIL(throw_syntax_error(cx, "Cannot convert %V to a BigInt", value));
    return as_bigint(result);
}

static BigInt *add(Context *cx, BigInt *a, BigInt *b, bool b_negative) {
    bool negative = a->size < 0, same_sign = negative == b_negative;
    if (limb_count(a) < limb_count(b) || (!same_sign && mpz_cmpabs(VIEW(a), VIEW(b)) < 0)) {
        BigInt *larger = b;
        b = a;
        a = larger;
        negative = b_negative;
    }
    mp_size_t count = limb_count(a);
    BigInt *result = TRY(allocate(cx, (size_t)count + same_sign));
    if (same_sign) {
        result->limbs[count] = mpn_add(result->limbs, a->limbs, count, b->limbs, limb_count(b));
    } else {
        mpn_sub(result->limbs, a->limbs, count, b->limbs, limb_count(b));
    }
    return finish(cx, result, count + same_sign, negative);
}

static BigInt *multiply(Context *cx, BigInt *a, BigInt *b) {
    BigInt *longer = limb_count(a) < limb_count(b) ? b : a, *shorter = longer == a ? b : a;
    if (!shorter->size) return shorter;
    mp_size_t count = limb_count(a) + limb_count(b);
    BigInt *result = TRY(allocate(cx, (size_t)count));
    TRY(check_scratch(cx, (size_t)count));
    mpn_mul(result->limbs, longer->limbs, limb_count(longer), shorter->limbs, limb_count(shorter));
    return finish(cx, result, count, (a->size ^ b->size) < 0);
}

static BigInt *divide(Context *cx, BigInt *a, BigInt *b, bool wants_remainder) {
    if (!b->size) FAIL(throw_range_error(cx, "Division by zero"));
    mp_size_t a_count = limb_count(a), b_count = limb_count(b);
    if (a_count < b_count) return wants_remainder ? a : bigint_from_int64(cx, 0);
    if (wants_remainder && b_count == 1)
        return from_magnitude(cx, mpn_mod_1(a->limbs, a_count, b->limbs[0]), a->size < 0);
    BigInt *quotient = TRY(allocate(cx, (size_t)(a_count - b_count + 1))),
           *remainder = TRY(allocate(cx, (size_t)b_count));
    TRY(check_scratch(cx, (size_t)a_count));
    mpn_tdiv_qr(quotient->limbs, remainder->limbs, 0, a->limbs, a_count, b->limbs, b_count);
    if (wants_remainder) return finish(cx, remainder, b_count, a->size < 0);
    return finish(cx, quotient, a_count - b_count + 1, (a->size ^ b->size) < 0);
}

static uint64_t saturated_magnitude(const BigInt *a) {
    return limb_count(a) > 1 ? UINT32_MAX : MIN(a->limbs[0], UINT32_MAX);
}

static BigInt *power(Context *cx, BigInt *base, BigInt *exponent) {
    if (exponent->size < 0) FAIL(throw_range_error(cx, "Exponent must be positive"));
    uint64_t bits = bit_length(base), count = saturated_magnitude(exponent);
    if (bits <= 1 && count) count = 2 - (exponent->limbs[0] & 1);
    if (bits > 1 && (bits - 1) * count > BIGINT_MAX_BITS) return throw_too_big(cx);
    TRY(check_scratch(cx, bits * count / 64));
    mpz_t result;
    mpz_init(result);
    mpz_pow_ui(result, VIEW(base), count);
    return from_mpz(cx, result);
}

static BigInt *shift(Context *cx, BigInt *a, uint64_t distance, bool left) {
    if (!a->size) return a;
    if (limb_count(a) == 1 && distance < 64) {
        unsigned __int128 wide = (unsigned __int128)a->limbs[0] << distance;
        if (left) return bigint_from_limbs(cx, &wide, 2, a->size < 0);
        if (a->size > 0) return bigint_from_uint64(cx, a->limbs[0] >> distance);
    }
    if (left && distance > BIGINT_MAX_BITS) return throw_too_big(cx);
    TRY(check_scratch(cx, limb_count(a) + (left ? distance / 64 : 0)));
    mpz_t result;
    mpz_init(result);
    (left ? mpz_mul_2exp : mpz_fdiv_q_2exp)(result, VIEW(a), distance);
    return from_mpz(cx, result);
}

static BigInt *bitwise(Context *cx, Arithmetic operation, BigInt *a, BigInt *b) {
    bool is_and = operation == ARITHMETIC_BIT_AND, is_or = operation == ARITHMETIC_BIT_OR;
    if (a->size < 0 || b->size < 0) {
        TRY(check_scratch(cx, (size_t)MAX(limb_count(a), limb_count(b))));
        mpz_t result;
        mpz_init(result);
        (is_and ? mpz_and : is_or ? mpz_ior : mpz_xor)(result, VIEW(a), VIEW(b));
        return from_mpz(cx, result);
    }
    mp_size_t count = is_and ? MIN(a->size, b->size) : MAX(a->size, b->size);
    BigInt *result = TRY(allocate(cx, (size_t)count));
    for (mp_size_t i = 0; i < count; i++) {
        uint64_t x = i < a->size ? a->limbs[i] : 0, y = i < b->size ? b->limbs[i] : 0;
        result->limbs[i] = is_and ? x & y : is_or ? x | y : x ^ y;
    }
    return finish(cx, result, count, false);
}

static bool to_small(const BigInt *a, int64_t *out) {
    *out = (int64_t)bigint_to_uint64(a);
    return !a->size || (limb_count(a) == 1 && a->limbs[0] <= INT64_MAX);
}

/* False if the result might not fit. */
static bool small_arithmetic(Arithmetic operation, int64_t a, int64_t b, int64_t *out) {
    switch (operation) {
    case ARITHMETIC_ADD: return !ckd_add(out, a, b);
    case ARITHMETIC_SUB: return !ckd_sub(out, a, b);
    case ARITHMETIC_MUL: return !ckd_mul(out, a, b);
    case ARITHMETIC_DIV: *out = b ? a / b : 0; return b != 0;
    case ARITHMETIC_MOD: *out = b ? a % b : 0; return b != 0;
    default: return false;
    }
}

BigInt *bigint_arithmetic(Context *cx, Arithmetic operation, BigInt *a, BigInt *b) {
    int64_t x, y, result;
    if (to_small(a, &x) && to_small(b, &y) && small_arithmetic(operation, x, y, &result))
        return bigint_from_int64(cx, result);
    switch (operation) {
    case ARITHMETIC_ADD: return add(cx, a, b, b->size < 0);
    case ARITHMETIC_SUB: return add(cx, a, b, b->size > 0);
    case ARITHMETIC_MUL: return multiply(cx, a, b);
    case ARITHMETIC_DIV: return divide(cx, a, b, false);
    case ARITHMETIC_MOD: return divide(cx, a, b, true);
    case ARITHMETIC_POW: return power(cx, a, b);
    case ARITHMETIC_SHL: return shift(cx, a, saturated_magnitude(b), b->size >= 0);
    case ARITHMETIC_SHR: return shift(cx, a, saturated_magnitude(b), b->size < 0);
    case ARITHMETIC_USHR: FAIL(throw_type_error(cx, "BigInts have no unsigned right shift, use >> instead"));
    default: return bitwise(cx, operation, a, b);
    }
}

BigInt *bigint_negate(Context *cx, BigInt *a) {
    return bigint_from_limbs(cx, a->limbs, (size_t)limb_count(a), a->size > 0);
}

BigInt *bigint_truncate(Context *cx, BigInt *a, uint64_t bits, bool is_signed) {
    if (bits == 0) return bigint_from_int64(cx, 0);
    if (bits <= 64) {
        uint64_t raised = bigint_to_uint64(a) << (64 - bits);
        return is_signed ? bigint_from_int64(cx, (int64_t)raised >> (64 - bits))
                         : bigint_from_uint64(cx, raised >> (64 - bits));
    }
    if (bits > bit_length(a) && (is_signed || a->size >= 0)) return a;
    if (bits > BIGINT_MAX_BITS) return throw_too_big(cx);
    TRY(check_scratch(cx, bits / 64));
    mpz_t result;
    mpz_init(result);
    (is_signed && mpz_tstbit(VIEW(a), bits - 1) ? mpz_cdiv_r_2exp : mpz_fdiv_r_2exp)(result, VIEW(a), bits);
    return from_mpz(cx, result);
}

String *bigint_to_string(Context *cx, BigInt *a, int radix) {
    char *text = TRY(heap_alloc_storage(&cx->heap, mpz_sizeinbase(VIEW(a), radix) + 2));
    TRY(check_scratch(cx, (size_t)limb_count(a)));
    mpz_get_str(text, radix, VIEW(a));
    return string_from_latin1(cx, text, strlen(text));
}

uint64_t bigint_to_uint64(const BigInt *a) {
    return a->size < 0 ? -a->limbs[0] : a->limbs[0];
}

double bigint_to_double(const BigInt *a) {
    mp_size_t count = limb_count(a);
    double magnitude = (double)a->limbs[0];
    if (count > 1) {
        /* At least 65 bits, so the lowest is free to stand for all that follow. */
        unsigned __int128 top = (unsigned __int128)a->limbs[count - 1] << 64 | a->limbs[count - 2];
        for (mp_size_t i = 0; i < count - 2; i++) top |= a->limbs[i] != 0;
        magnitude = ldexp((double)top, (int)(count - 2) * 64);
    }
    return a->size < 0 ? -magnitude : magnitude;
}

bool bigint_is_zero(const BigInt *a) {
    return a->size == 0;
}

int bigint_compare(const BigInt *a, const BigInt *b) {
    return mpz_cmp(VIEW(a), VIEW(b));
}

int bigint_compare_double(const BigInt *a, double b) {
    return mpz_cmp_d(VIEW(a), b);
}
