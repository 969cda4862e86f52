/* modules/crypto/edwards.c: arithmetic on twisted Edwards curves, for the EdDSA contexts that OpenSSL 3.0 lacks.
 * Every operation on a number is one of GMP's side-channel silent functions, and no branch or index depends on one.
 * Scripts pass each number as NUMBER_SIZE little-endian bytes. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"

#include <gmp.h>

constexpr size_t NUMBER_SIZE = 128;
constexpr mp_size_t NUMBER_LIMBS = NUMBER_SIZE / sizeof(mp_limb_t);
constexpr mp_size_t SCRATCH_LIMBS = 8 * NUMBER_LIMBS;

typedef mp_limb_t Number[NUMBER_LIMBS];

typedef struct Modulus {
    Number value;
    mp_size_t limb_count;
} Modulus;

/* a x^2 + y^2 = 1 + d x^2 y^2 */
typedef struct Curve {
    Modulus prime;
    Number minus_a, d, minus_d;
} Curve;

/* In projective coordinates. */
typedef struct Point {
    Number x, y, z;
} Point;

static const Number zero;

/* out = (a b + c) mod `modulus`. The operands have `limb_count` limbs, and `out` may be one of them. */
static void multiply_add(const Modulus *modulus, mp_size_t limb_count, Number out, const Number a, const Number b,
                         const Number c) {
    mp_limb_t product[2 * NUMBER_LIMBS], scratch[SCRATCH_LIMBS];
    assert(mpn_sec_div_r_itch(2 * limb_count, modulus->limb_count) <= SCRATCH_LIMBS);
    mpn_sec_mul(product, a, limb_count, b, limb_count, scratch);
    mp_limb_t carry = mpn_cnd_add_n(1, product, product, c, limb_count);
    mpn_sec_add_1(product + limb_count, product + limb_count, limb_count, carry, scratch);
    mpn_sec_div_r(product, 2 * limb_count, modulus->value, modulus->limb_count, scratch);
    mpn_copyi(out, product, modulus->limb_count);
}

static void field_multiply_add(const Curve *curve, Number out, const Number a, const Number b, const Number c) {
    multiply_add(&curve->prime, curve->prime.limb_count, out, a, b, c);
}

/* The addition law is complete on both curves, so it also doubles a point and adds the identity. */
static Point add_points(const Curve *curve, const Point *p, const Point *q) {
    Number xx, yy, zz, zz_squared, xxyy, x_divisor, y_divisor;
    Point sum = {};
    field_multiply_add(curve, xx, p->x, q->x, zero);
    field_multiply_add(curve, yy, p->y, q->y, zero);
    field_multiply_add(curve, zz, p->z, q->z, zero);
    field_multiply_add(curve, zz_squared, zz, zz, zero);
    field_multiply_add(curve, xxyy, xx, yy, zero);
    field_multiply_add(curve, x_divisor, curve->d, xxyy, zz_squared);
    field_multiply_add(curve, y_divisor, curve->minus_d, xxyy, zz_squared);
    field_multiply_add(curve, sum.x, p->x, q->y, zero);
    field_multiply_add(curve, sum.x, p->y, q->x, sum.x);
    field_multiply_add(curve, sum.x, sum.x, zz, zero);
    field_multiply_add(curve, sum.x, sum.x, y_divisor, zero);
    field_multiply_add(curve, sum.y, curve->minus_a, xx, yy);
    field_multiply_add(curve, sum.y, sum.y, zz, zero);
    field_multiply_add(curve, sum.y, sum.y, x_divisor, zero);
    field_multiply_add(curve, sum.z, x_divisor, y_divisor, zero);
    return sum;
}

static Point multiply_point(const Curve *curve, const Point *point, const Number scalar) {
    mp_size_t limb_count = curve->prime.limb_count;
    Point result = {.y = {1}, .z = {1}};
    for (mp_size_t bit = limb_count * GMP_NUMB_BITS; bit-- > 0;) {
        result = add_points(curve, &result, &result);
        Point sum = add_points(curve, &result, point);
        mp_limb_t is_set = (scalar[bit / GMP_NUMB_BITS] >> (bit % GMP_NUMB_BITS)) & 1;
        mpn_cnd_swap(is_set, result.x, sum.x, limb_count);
        mpn_cnd_swap(is_set, result.y, sum.y, limb_count);
        mpn_cnd_swap(is_set, result.z, sum.z, limb_count);
    }
    return result;
}

/* Reads the argument at `*index`, and advances `*index`. */
static bool read_number(Context *cx, const Args *args, size_t *index, Number out) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, (*index)++), &bytes));
    if (bytes.size != NUMBER_SIZE) return throw_range_error(cx, "A number must have %zu bytes", NUMBER_SIZE);
    memcpy(out, bytes.data, NUMBER_SIZE);
    return true;
}

static bool read_modulus(Context *cx, const Args *args, size_t *index, Modulus *out) {
    TRY(read_number(cx, args, index, out->value));
    if (out->value[0] % 2 == 0) return throw_range_error(cx, "The modulus must be odd");
    out->limb_count = NUMBER_LIMBS;
    while (!out->value[out->limb_count - 1]) out->limb_count--;
    return true;
}

/* (modulus, a, b, c) returns (a b + c) mod modulus. */
static Value multiply_add_scalars(Context *cx, const Args *args) {
    Modulus modulus;
    Number a, b, c, result = {};
    size_t index = 0;
    TRY(read_modulus(cx, args, &index, &modulus) && read_number(cx, args, &index, a) &&
        read_number(cx, args, &index, b) && read_number(cx, args, &index, c));
    multiply_add(&modulus, NUMBER_LIMBS, result, a, b, c);
    return cell_value(buffer_new(cx, result, sizeof result));
}

/* (prime, -a, d, -d, and then a scalar, x and y for each term) returns x and y of the sum of the terms, in one buffer.
 */
static Value sum_multiples(Context *cx, const Args *args) {
    Curve curve;
    size_t index = 0;
    TRY(read_modulus(cx, args, &index, &curve.prime) && read_number(cx, args, &index, curve.minus_a) &&
        read_number(cx, args, &index, curve.d) && read_number(cx, args, &index, curve.minus_d));
    Point sum = {.y = {1}, .z = {1}};
    while (index < args->count) {
        Number scalar;
        Point point = {.z = {1}};
        TRY(read_number(cx, args, &index, scalar) && read_number(cx, args, &index, point.x) &&
            read_number(cx, args, &index, point.y));
        Point term = multiply_point(&curve, &point, scalar);
        sum = add_points(&curve, &sum, &term);
    }
    Number inverse = {}, affine[2] = {};
    mp_limb_t scratch[SCRATCH_LIMBS];
    mp_size_t limb_count = curve.prime.limb_count;
    mpn_sec_invert(inverse, sum.z, curve.prime.value, limb_count, (mp_bitcnt_t)limb_count * 2 * GMP_NUMB_BITS, scratch);
    field_multiply_add(&curve, affine[0], sum.x, inverse, zero);
    field_multiply_add(&curve, affine[1], sum.y, inverse, zero);
    return cell_value(buffer_new(cx, affine, sizeof affine));
}

const PropertySpec edwards_binding[] = {
    METHOD("multiplyAdd", multiply_add_scalars, 4),
    METHOD("sumMultiples", sum_multiples, 7),
    {0},
};
