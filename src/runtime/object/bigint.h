/* runtime/object/bigint.h: integers of any size up to a limit. A BigInt cell holds no pointers. */
#pragma once

#include "runtime/object/string.h"

typedef enum {
    ARITHMETIC_ADD,
    ARITHMETIC_SUB,
    ARITHMETIC_MUL,
    ARITHMETIC_DIV,
    ARITHMETIC_MOD,
    ARITHMETIC_POW,
    ARITHMETIC_BIT_AND,
    ARITHMETIC_BIT_OR,
    ARITHMETIC_BIT_XOR,
    ARITHMETIC_SHL,
    ARITHMETIC_SHR,
    ARITHMETIC_USHR,
} Arithmetic;

BigInt *bigint_from_int64(Context *cx, int64_t number);
/* Spec: StringToBigInt. Gives undefined for text that is not one. */
Value bigint_from_chars(Context *cx, Chars chars);
BigInt *bigint_arithmetic(Context *cx, Arithmetic operation, BigInt *a, BigInt *b);
BigInt *bigint_negate(Context *cx, BigInt *a);
String *bigint_to_string(Context *cx, BigInt *a, int radix);
bool bigint_is_zero(const BigInt *a);
/* Negative, zero or positive. `b` is not NaN. */
int bigint_compare(const BigInt *a, const BigInt *b);
int bigint_compare_double(const BigInt *a, double b);

enum { BIGINT_MAX_BITS = 1 << 24 };

struct BigInt {
    Cell cell;
    int64_t size;     /* how many limbs, negated for a negative number; the highest is not 0 */
    uint64_t limbs[]; /* the magnitude, lowest first; zero has one spare limb that holds 0 */
};

BigInt *bigint_from_uint64(Context *cx, uint64_t number);
BigInt *bigint_from_limbs(Context *cx, const void *limbs, size_t count, bool negative);
/* `number` is an integer. */
BigInt *bigint_from_double(Context *cx, double number);
/* Spec: ToBigInt. May run script. */
BigInt *to_bigint(Context *cx, Value value);
/* The low 64 bits, in two's complement. */
uint64_t bigint_to_uint64(const BigInt *a);
/* Rounds to nearest, ties to even. */
double bigint_to_double(const BigInt *a);
/* Spec: BigInt.asIntN and BigInt.asUintN */
BigInt *bigint_truncate(Context *cx, BigInt *a, uint64_t bits, bool is_signed);
