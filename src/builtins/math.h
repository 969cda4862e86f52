/* builtins/math.h: Math, laid open so that compiled code can call or inline what its functions do. */
#pragma once

#include "runtime/object/value.h"

/* The functions of one number. Each has its place in this list as its variant. */
/* clang-format off */
#define MATH_UNARY_FUNCTIONS(X) /* name, C function */ \
    X(abs, fabs) X(acos, acos) X(acosh, acosh) X(asin, asin) X(asinh, asinh) X(atan, atan) X(atanh, atanh) \
    X(ceil, ceil) X(cbrt, cube_root) X(expm1, expm1) X(clz32, leading_zeros) X(cos, cos) X(cosh, cosh) X(exp, exp) \
    X(floor, floor) X(fround, round_to_single) X(f16round, round_to_half) X(log, log) X(log1p, log1p) X(log2, log2) \
    X(log10, log10) X(round, round_half_up) X(sign, sign_of) X(sin, sin) X(sinh, sinh) X(sqrt, sqrt) X(tan, tan) \
    X(tanh, tanh) X(trunc, trunc)
/* clang-format on */

#define AS_MATH_ID(name, function) MATH_##name,
typedef enum { MATH_UNARY_FUNCTIONS(AS_MATH_ID) MATH_UNARY_COUNT } MathFunction;

extern double (*const math_functions[MATH_UNARY_COUNT])(double);

/* What Math.random gives. */
double random_fraction(Context *cx);
