#include "builtins/math.h"

#include "base/number.h"
#include "builtins/builtins.h"

#include <gmp.h>
#include <unistd.h>

/* The C library's cbrt misses exact cubes such as 27; the wider one does not. */
static double cube_root(double x) {
    return (double)cbrtl(x);
}

static double leading_zeros(double x) {
    uint32_t bits = (uint32_t)double_to_int32(x);
    return bits ? __builtin_clz(bits) : 32;
}

static double round_to_single(double x) {
    return (float)x;
}

static double round_to_half(double x) {
    return float16_to_double(float16_from_double(x));
}

static double round_half_up(double x) {
    double above = ceil(x);
    return above - 0.5 > x ? above - 1 : above;
}

static double sign_of(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

#define AS_FUNCTION(name, function) function,
double (*const math_functions[MATH_UNARY_COUNT])(double) = {MATH_UNARY_FUNCTIONS(AS_FUNCTION)};

static Value math_unary(Context *cx, const Args *args) {
    double x;
    TRY(to_number(cx, arg(args, 0), &x));
    return number_value(math_functions[callee_variant(args)](x));
}

static Value apply_binary(Context *cx, const Args *args, double (*function)(double, double)) {
    double x, y;
    TRY(to_number(cx, arg(args, 0), &x) && to_number(cx, arg(args, 1), &y));
    return number_value(function(x, y));
}

static Value math_atan2(Context *cx, const Args *args) {
    return apply_binary(cx, args, atan2);
}

static Value math_pow(Context *cx, const Args *args) {
    return apply_binary(cx, args, number_power);
}

static Value math_imul(Context *cx, const Args *args) {
    uint32_t x, y;
    TRY(to_uint32(cx, arg(args, 0), &x) && to_uint32(cx, arg(args, 1), &y));
    return int_value((int32_t)(x * y));
}

/* Scales by the largest and sums with compensation, which gives the same last digit as V8. */
static Value math_hypot(Context *cx, const Args *args) {
    double few[8], largest = 0, sum = 0, lost = 0;
    double *numbers =
        args->count <= COUNT_OF(few) ? few : TRY(heap_alloc_storage(&cx->heap, args->count * sizeof *few));
    for (size_t i = 0; i < args->count; i++) {
        TRY(to_number(cx, args->values[i], &numbers[i]));
        largest = fmax(largest, fabs(numbers[i]));
    }
    if (isinf(largest)) return double_value(INFINITY);
    for (size_t i = 0; i < args->count; i++) {
        double scaled = largest ? numbers[i] / largest : numbers[i], term = scaled * scaled - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return number_value(sqrt(sum) * largest);
}

/* The variant is true for `max`. */
static Value math_extreme(Context *cx, const Args *args) {
    bool is_max = callee_variant(args);
    double best = is_max ? -INFINITY : INFINITY, x;
    for (size_t i = 0; i < args->count; i++) {
        TRY(to_number(cx, args->values[i], &x));
        if (isnan(x) || (is_max ? x > best : x < best) || (x == best && !signbit(x) == is_max)) best = x;
    }
    return number_value(best);
}

/* SplitMix64. */
double random_fraction(Context *cx) {
    uint64_t *state = &cx->vm->random_state;
    if (UNLIKELY(!*state) && getentropy(state, sizeof *state)) *state = (uintptr_t)cx;
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static Value math_random(Context *cx, const Args *args) {
    return double_value(random_fraction(cx));
}

enum { SUM_LIMBS = 35 };

/* An exact sum, in units of the smallest double. */
typedef struct ExactSum {
    mp_limb_t totals[2][SUM_LIMBS]; /* of the positive terms, and of the negative */
    double special;                 /* the sum of the infinities, NaNs and zeros; -0 until any other term */
} ExactSum;

static bool add_exactly(Context *cx, void *data, Value value) {
    ExactSum *sum = data;
    if (!is_number(value)) return throw_type_error(cx, "%V is not a number", value);
    double x = as_number(value);
    sum->special += isfinite(x) && x ? 0 : x;
    if (!isfinite(x) || !x) return true;
    int place = MAX(ilogb(x) - 52 + 1074, 0);
    unsigned __int128 bits = (unsigned __int128)(uint64_t)ldexp(fabs(x), 1074 - place) << place % 64;
    mp_limb_t *total = sum->totals[x < 0] + place / 64;
    mpn_add(total, total, SUM_LIMBS - place / 64, (mp_limb_t[]){(mp_limb_t)bits, (mp_limb_t)(bits >> 64)}, 2);
    return true;
}

static Value math_sum_precise(Context *cx, const Args *args) {
    ExactSum sum = {.special = -0.0};
    TRY(iterate_each(cx, arg(args, 0), add_exactly, &sum));
    int order = mpn_cmp(sum.totals[0], sum.totals[1], SUM_LIMBS);
    if (sum.special || !order) return number_value(sum.special);
    mp_limb_t *limbs = sum.totals[order < 0];
    mpn_sub_n(limbs, limbs, sum.totals[order > 0], SUM_LIMBS);
    int high = SUM_LIMBS - 1;
    while (high > 1 && !limbs[high]) high--;
    unsigned __int128 top = (unsigned __int128)limbs[high] << 64 | limbs[high - 1];
    for (int i = 0; i < high - 1; i++) top |= limbs[i] != 0;
    return number_value(copysign(ldexp((double)top, (high - 1) * 64 - 1074), order));
}

#define AS_METHOD(name, function) METHOD_VARIANT(#name, math_unary, 1, MATH_##name),

static const PropertySpec properties[] = {
    MATH_UNARY_FUNCTIONS(AS_METHOD) METHOD("atan2", math_atan2, 2),
    METHOD("hypot", math_hypot, 2),
    METHOD("imul", math_imul, 2),
    METHOD_VARIANT("max", math_extreme, 2, true),
    METHOD_VARIANT("min", math_extreme, 2, false),
    METHOD("pow", math_pow, 2),
    METHOD("random", math_random, 0),
    METHOD("sumPrecise", math_sum_precise, 1),
    NUMBER_PROPERTY("E", M_E, 0),
    NUMBER_PROPERTY("LN10", M_LN10, 0),
    NUMBER_PROPERTY("LN2", M_LN2, 0),
    NUMBER_PROPERTY("LOG10E", M_LOG10E, 0),
    NUMBER_PROPERTY("LOG2E", M_LOG2E, 0),
    NUMBER_PROPERTY("PI", M_PI, 0),
    NUMBER_PROPERTY("SQRT1_2", M_SQRT1_2, 0),
    NUMBER_PROPERTY("SQRT2", M_SQRT2, 0),
    TO_STRING_TAG("Math"),
    {0},
};

const IntrinsicSpec Math_intrinsic = {"Math", .properties = properties};
