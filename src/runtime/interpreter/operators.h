/* runtime/interpreter/operators.h: the general cases of instructions. The interpreter and compiled code both fall back
 * on these. */
#pragma once

#include "runtime/interpreter/cache.h"
#include "runtime/object/bigint.h"

static inline Arithmetic arithmetic_of(Opcode opcode) {
    return (Arithmetic)((opcode - OP_ADD) / 2);
}

double number_remainder(double a, double b);
Value operator_binary(Context *cx, Value a, Value b, Arithmetic operation);
Value operator_add(Context *cx, Value a, Value b);
/* The same for a string and an int32, in either order. */
Value string_with_int(Context *cx, Value a, Value b);
/* INC, DEC, NEGATE, BIT_NOT, TO_NUMBER or TO_NUMERIC */
Value operator_unary(Context *cx, Value value, Opcode opcode);
/* LT, LE, GT or GE */
Value operator_compare(Context *cx, Value a, Value b, Opcode opcode);
Value operator_in(Context *cx, Value key, Value object);
Value operator_delete(Context *cx, Value base, Value key, bool is_strict);
Value coerce_this(Context *cx, Value value);
Value derived_result(Context *cx, Value result, Value receiver);
COLD Value throw_class_call(Context *cx, Code *code);
Value new_rest(Context *cx, const Args *args, uint32_t from);
Object *new_object_for(Context *cx, uint32_t expected);

/* `base[key]`, for a key of any type. */
Value get_element(Context *cx, Value base, Value key);
bool set_element(Context *cx, Value base, Value key, Value value, StoreKind kind);
/* The same for the instruction at `pc`, which they leave feedback in. */
Value get_element_noting(Context *cx, Code *code, Word *pc, Value base, Value key);
bool set_element_noting(Context *cx, Code *code, Word *pc, Value base, Value key, Value value, StoreKind kind);
Value operator_in_noting(Context *cx, Code *code, Word *pc, Value key, Value object);
