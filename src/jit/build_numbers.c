/* jit/build_numbers.c: the reducers for Math, Number and Boolean. */
#include "jit/reducers.h"

#include "base/number.h"
#include "builtins/math.h"

static Node *float_argument(Builder *b, const Call *call, uint32_t index) {
    return convert(b, IR_UNBOX_FLOAT, argument(b, call, index));
}

/* ---- Math */

static Node *box_rounded(Builder *b, Node *rounded) {
    return has_given_up(b, 1) ? convert(b, IR_BOX_NUMBER, rounded)
                              : convert(b, IR_BOX_INT, convert(b, IR_FLOAT_TO_INT, rounded));
}

static Node *math_rounding(Builder *b, const Call *call, int op) {
    if (argument(b, call, 0)->type == MAY_INT) return call->values[0];
    return box_rounded(b, scalar(b, (ScalarOp)op, float_argument(b, call, 0)));
}

static Node *math_round(Builder *b, const Call *call, int unused) {
    Target lower = {0}, done = {0};
    Node *x = float_argument(b, call, 0), *ceiling = scalar(b, SCALAR_CEIL, x);
    jump_if(b, test_floats(alu(b, ALU_SUB, ceiling, graph_float(b->graph, 0.5)), COND_GT, x), &lower);
    jump_with(b, &done, NODES(convert(b, IR_BOX_FLOAT, ceiling)));
    land(b, &lower);
    jump_with(b, &done, NODES(convert(b, IR_BOX_FLOAT, alu(b, ALU_SUB, ceiling, graph_float(b->graph, 1)))));
    return box_rounded(b, convert(b, IR_UNBOX_FLOAT, land(b, &done)));
}

static Node *math_float(Builder *b, const Call *call, int op) {
    Node *result = scalar(b, (ScalarOp)op, float_argument(b, call, 0));
    if (op == SCALAR_DEMOTE) result = scalar(b, SCALAR_PROMOTE, result);
    return convert(b, op == SCALAR_ABS ? IR_BOX_NUMBER : IR_BOX_FLOAT, result);
}

static double float_minimum(double a, double b) {
    return a < b || isnan(a) || (a == b && signbit(a)) ? a : b;
}

static double float_maximum(double a, double b) {
    return a > b || isnan(a) || (a == b && !signbit(a)) ? a : b;
}

static Node *math_least_or_most(Builder *b, const Call *call, int condition) {
    if (call->count < 2 || call->count > 4) return NULL;
    Call rest = {.values = call->values + 1, .count = call->count - 1};
    Node *left = call->values[0], *right = call->count == 2 ? call->values[1] : math_least_or_most(b, &rest, condition);
    if (has_given_up(b, 1) || left->op == IR_BOX_FLOAT || right->op == IR_BOX_FLOAT) {
        Node *x = convert(b, IR_UNBOX_FLOAT, left), *y = convert(b, IR_UNBOX_FLOAT, right);
        Target first = {0}, second = {0}, done = {0};
        jump_if(b, test_floats(x, condition, y), &first);
        jump_if(b, test_floats(y, condition, x), &second);
        jump_with(b, &done,
                  NODES(convert(
                      b, IR_BOX_NUMBER,
                      call_pure(b, condition == COND_LT ? float_minimum : float_maximum, WIDTH_F64, 0, NODES(x, y)))));
        land(b, &first);
        jump_with(b, &done, NODES(convert(b, IR_BOX_NUMBER, x)));
        land(b, &second);
        jump_with(b, &done, NODES(convert(b, IR_BOX_NUMBER, y)));
        return land(b, &done);
    }
    Target first = {0}, done = {0};
    Node *x = convert(b, IR_UNBOX_INT, left), *y = convert(b, IR_UNBOX_INT, right);
    jump_if(b, test_ints(x, condition, y), &first);
    jump_with(b, &done, &y, 1);
    land(b, &first);
    jump_with(b, &done, &x, 1);
    return done.block ? convert(b, IR_BOX_INT, land(b, &done)) : undefined(b);
}

static Node *math_multiply(Builder *b, const Call *call, int unused) {
    Node *x = convert(b, IR_UNBOX_TRUNCATED, argument(b, call, 0));
    return convert(b, IR_BOX_INT, alu(b, ALU_MUL, x, convert(b, IR_UNBOX_TRUNCATED, argument(b, call, 1))));
}

static Node *math_clz32(Builder *b, const Call *call, int unused) {
    return convert(b, IR_BOX_INT,
                   scalar(b, SCALAR_LEADING_ZEROS, convert(b, IR_UNBOX_TRUNCATED, argument(b, call, 0))));
}

static Node *math_by_call(Builder *b, const Call *call, int function) {
    Node *result = call_pure(b, math_functions[function], WIDTH_F64, 0, NODES(float_argument(b, call, 0)));
    return convert(b, function == MATH_sign ? IR_BOX_NUMBER : IR_BOX_FLOAT, convert(b, IR_PURIFY, result));
}

static Node *math_power(Builder *b, const Call *call, int unused) {
    Node *base = float_argument(b, call, 0), *exponent = float_argument(b, call, 1);
    return convert(b, IR_BOX_NUMBER,
                   convert(b, IR_PURIFY, call_pure(b, number_power, WIDTH_F64, 0, NODES(base, exponent))));
}

static Node *math_next_random(Builder *b, const Call *call, int unused) {
    return convert(b, IR_BOX_FLOAT, call_pure(b, random_fraction, WIDTH_F64, 0, &b->graph->context, 1));
}

/* ---- Number and Boolean */

static Node *number_is(Builder *b, const Call *call, int wants_integer) {
    Target no = {0}, integer_value = {0}, done = {0};
    jump_if(b, test_int(b, argument(b, call, 0)), wants_integer ? &integer_value : &no);
    jump_unless(b, test_number(b, argument(b, call, 0)), &no);
    Node *x = float_argument(b, call, 0);
    /* Infinity less itself is NaN. */
    Node *fraction = wants_integer ? alu(b, ALU_SUB, x, scalar(b, SCALAR_TRUNCATE, x)) : NULL;
    jump_with(b, &done,
              NODES(boolean_of(b, fraction ? test_floats(fraction, COND_EQ, graph_float(b->graph, 0))
                                           : test_floats(x, COND_NE, x))));
    land(b, &integer_value);
    jump_with(b, &done, NODES(constant(b, VALUE_TRUE)));
    land(b, &no);
    jump_with(b, &done, NODES(constant(b, VALUE_FALSE)));
    return land(b, &done);
}

static Node *global_is_nan(Builder *b, const Call *call, int unused) {
    Node *x = float_argument(b, call, 0);
    return boolean_of(b, test_floats(x, COND_NE, x));
}

static Node *number_is_finite(Builder *b, const Call *call, int unused) {
    Node *x = float_argument(b, call, 0);
    return boolean_of(b, test_floats(alu(b, ALU_SUB, x, x), COND_EQ, graph_float(b->graph, 0)));
}

static Value number_from_string(Context *cx, String *string) {
    return number_value(number_from_chars(string_chars(cx, string)));
}

static Node *number_conversion(Builder *b, const Call *call, int unused) {
    TRY(call->count && !has_given_up(b, 1));
    Target other = {0}, done = {0};
    jump_unless(b, test_number(b, call->values[0]), &other);
    jump_with(b, &done, call->values, 1);
    land(b, &other);
    guard_kind(b, call->values[0], KIND_STRING, "not a string");
    Node *number = call_pure(b, number_from_string, WIDTH_64, 0, NODES(b->graph->context, call->values[0]));
    number->type = MAY_NUMBER;
    jump_with(b, &done, &number, 1);
    return land(b, &done);
}

static Node *boolean_conversion(Builder *b, const Call *call, int unused) {
    return build_truth(b, argument(b, call, 0));
}

#define BY_CALL(name) {INTRINSIC_Math, #name, math_by_call, MATH_##name}

/* clang-format off */
const Reducer number_reducers[] = {
    {INTRINSIC_Math, "floor", math_rounding, SCALAR_FLOOR},
    {INTRINSIC_Math, "ceil", math_rounding, SCALAR_CEIL},
    {INTRINSIC_Math, "trunc", math_rounding, SCALAR_TRUNCATE},
    {INTRINSIC_Math, "round", math_round},
    {INTRINSIC_Math, "abs", math_float, SCALAR_ABS},
    {INTRINSIC_Math, "sqrt", math_float, SCALAR_SQRT},
    {INTRINSIC_Math, "fround", math_float, SCALAR_DEMOTE},
    {INTRINSIC_Math, "min", math_least_or_most, COND_LT},
    {INTRINSIC_Math, "max", math_least_or_most, COND_GT},
    {INTRINSIC_Math, "imul", math_multiply},
    {INTRINSIC_Math, "clz32", math_clz32},
    {INTRINSIC_Number, "isInteger", number_is, true},
    {INTRINSIC_Number, "isNaN", number_is, false},
    BY_CALL(sin), BY_CALL(cos), BY_CALL(tan), BY_CALL(atan), BY_CALL(exp),
    BY_CALL(log), BY_CALL(log2), BY_CALL(log10), BY_CALL(sign),
    {INTRINSIC_Math, "pow", math_power},
    {INTRINSIC_Math, "random", math_next_random},
    {INTRINSIC_Number, "isFinite", number_is_finite},
    {INTRINSIC_Global, "isFinite", number_is_finite},
    {INTRINSIC_Global, "isNaN", global_is_nan},
    {INTRINSIC_Number, NULL, number_conversion},
    {INTRINSIC_Boolean, NULL, boolean_conversion},
    {0},
};
/* clang-format on */
