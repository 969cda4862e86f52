/* runtime/object/value.h: JavaScript values in 64 bits.
 *
 *   0000 pppp pppp pppp   a cell, or one of the small constants below
 *   0002 .... to fffc     a double, plus 2^49
 *   fffe 0000 iiii iiii   an int32
 *
 * Failure is zero in every return type: EXCEPTION, false or NULL, with the error pending on the context. A test that
 * can fail returns a Value: VALUE_TRUE, VALUE_FALSE or EXCEPTION. */
#pragma once

#include "heap/heap.h"

#include <math.h>

typedef uint64_t Value;

typedef struct Context Context;
typedef struct Realm Realm;
typedef struct String String;
typedef struct Symbol Symbol;
typedef struct BigInt BigInt;
typedef struct Shape Shape;
typedef struct Object Object;
typedef struct Array Array;
typedef struct Function Function;

constexpr Value EXCEPTION = 0;
constexpr Value VALUE_HOLE = 0; /* an absent element or uninitialized binding; so zeroed memory is all holes */
constexpr Value VALUE_NULL = 0x2;
constexpr Value VALUE_FALSE = 0x6;
constexpr Value VALUE_TRUE = 0x7;
constexpr Value VALUE_UNDEFINED = 0xA;
constexpr Value VALUE_DONE = 0x12;  /* from a step of an iterator that has ended */
constexpr Value VALUE_AGAIN = 0x22; /* from code that has left work for whoever entered it */

constexpr Value INT_TAG = (Value)0xFFFE << 48;
constexpr Value DOUBLE_OFFSET = (Value)1 << 49;
constexpr Value NOT_CELL_MASK = INT_TAG | 0x2;
constexpr Value VALUE_NAN = (Value)0x7FF8000000000000 + DOUBLE_OFFSET;

/* Yields the result, or returns the failure to the caller: `Object *object = TRY(to_object(cx, value));` */
#define TRY(...)                         \
    __extension__({                      \
        auto tried_ = (__VA_ARGS__);     \
        if (UNLIKELY(!tried_)) return 0; \
        tried_;                          \
    })

/* Tests on ranges of kinds rely on this order. */
typedef enum {
    KIND_FREE,
    KIND_STRING,
    KIND_SYMBOL,
    KIND_BIGINT,
    /* The engine's own cells, which no script sees. */
    KIND_SHAPE,
    KIND_ACCESSOR,
    KIND_SCOPE,
    KIND_FUNCTION_TEMPLATE,
    KIND_CODE,
    KIND_REALM,
    KIND_TUPLE,
    KIND_CUSTOM,
    /* Objects */
    KIND_OBJECT, /* plain */
    KIND_OTHER,  /* any object that needs no kind of its own; its class tells what it is */
    KIND_ARRAY,  /* dense */
    KIND_ARGUMENTS,
    KIND_INDEXED, /* see runtime/object/indexed.h */
    KIND_SPARSE_ARRAY,
    KIND_SPARSE_ARGUMENTS,
    KIND_INT8_ARRAY,
    KIND_UINT8_ARRAY,
    KIND_UINT8_CLAMPED_ARRAY,
    KIND_INT16_ARRAY,
    KIND_UINT16_ARRAY,
    KIND_INT32_ARRAY,
    KIND_UINT32_ARRAY,
    KIND_FLOAT32_ARRAY,
    KIND_FLOAT64_ARRAY,
    KIND_FLOAT16_ARRAY,
    KIND_BIGINT64_ARRAY,
    KIND_BIGUINT64_ARRAY,
    KIND_PROMISE,
    KIND_GENERATOR,
    KIND_ASYNC_GENERATOR,
    KIND_WASM_OBJECT, /* a WebAssembly struct or array */
    KIND_PROXY,       /* not callable */
    /* Callable: each starts as a Function does. */
    KIND_CALLABLE_PROXY,
    KIND_HTML_DDA, /* Annex B's falsy object */
    KIND_FUNCTION,
} CellKind;

static inline bool is_exception(Value value) {
    return value == EXCEPTION;
}
static inline bool is_undefined(Value value) {
    return value == VALUE_UNDEFINED;
}
static inline bool is_null(Value value) {
    return value == VALUE_NULL;
}
static inline bool is_nullish(Value value) {
    return (value & ~(Value)0x8) == VALUE_NULL;
}
static inline bool is_boolean(Value value) {
    return (value | 1) == VALUE_TRUE;
}
static inline bool is_int(Value value) {
    return value >= INT_TAG;
}
static inline bool is_number(Value value) {
    return (value & INT_TAG) != 0;
}
static inline bool is_double(Value value) {
    return is_number(value) && !is_int(value);
}
/* Neither this nor the tests built on it may be given a hole. */
static inline bool is_cell(Value value) {
    return !(value & NOT_CELL_MASK);
}
static inline Cell *as_cell(Value value) {
    return (Cell *)value;
}
static inline bool has_kind(Value value, CellKind kind) {
    return is_cell(value) && as_cell(value)->kind == kind;
}
static inline bool is_string(Value value) {
    return has_kind(value, KIND_STRING);
}
static inline bool is_symbol(Value value) {
    return has_kind(value, KIND_SYMBOL);
}
static inline bool is_bigint(Value value) {
    return has_kind(value, KIND_BIGINT);
}
static inline bool is_object(Value value) {
    return is_cell(value) && as_cell(value)->kind >= KIND_OBJECT;
}
static inline bool is_callable(Value value) {
    return is_cell(value) && as_cell(value)->kind >= KIND_CALLABLE_PROXY;
}

static inline bool is_proxy(Value value) {
    return has_kind(value, KIND_PROXY) || has_kind(value, KIND_CALLABLE_PROXY);
}

static inline int32_t as_int(Value value) {
    return (int32_t)value;
}
static inline String *as_string(Value value) {
    return (String *)value;
}
static inline Symbol *as_symbol(Value value) {
    return (Symbol *)value;
}
static inline BigInt *as_bigint(Value value) {
    return (BigInt *)value;
}
static inline Object *as_object(Value value) {
    return (Object *)value;
}
static inline Array *as_array(Value value) {
    return (Array *)value;
}
static inline Function *as_function(Value value) {
    return (Function *)value;
}

static inline double as_double(Value value) {
    double number;
    value -= DOUBLE_OFFSET;
    memcpy(&number, &value, sizeof number);
    return number;
}

static inline double as_number(Value value) {
    return is_int(value) ? as_int(value) : as_double(value);
}

/* Any cell. NULL gives EXCEPTION, so a failure passes through. */
static inline Value cell_value(const void *cell) {
    return (uintptr_t)cell;
}
static inline Value boolean_value(bool truth) {
    return VALUE_FALSE | truth;
}
static inline Value int_value(int32_t number) {
    return INT_TAG | (uint32_t)number;
}

/* For the result of arithmetic on values, whose NaN is always one of the CPU's own two. */
static inline Value double_value(double number) {
    Value bits;
    memcpy(&bits, &number, sizeof bits);
    return bits + DOUBLE_OFFSET;
}

/* For any double at all. Gives an int32 where it can, which keeps code on its fast paths. */
static inline Value number_value(double number) {
    if (!(number >= INT32_MIN && number <= INT32_MAX)) return number == number ? double_value(number) : VALUE_NAN;
    int32_t whole = (int32_t)number;
    return whole == number && (whole || !signbit(number)) ? int_value(whole) : double_value(number);
}

static inline Value int64_value(int64_t number) {
    return number == (int32_t)number ? int_value((int32_t)number) : double_value((double)number);
}

/* For a few values, where a call of memcpy or a vector loop would cost more than the copy. */
ALWAYS_INLINE void values_copy(Value *to, const Value *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value value = from[i];
        __asm__("" : "+r"(value));
        to[i] = value;
    }
}

/* A property key: an int32 that is not negative, an interned string that does not spell one, or a symbol. Keys are
 * equal when their bits are. */
typedef Value Key;

/* A call in progress. Interpreted, compiled and native functions all take this. */
typedef struct Args {
    Function *callee;
    Value receiver;
    Value new_target; /* undefined unless constructing */
    size_t count;
    Value values[];
} Args;

typedef Value (*Native)(Context *cx, const Args *args);

static inline Value arg(const Args *args, size_t index) {
    return index < args->count ? args->values[index] : VALUE_UNDEFINED;
}
