/* runtime/object/convert.h: the specification's type conversions and comparisons. Those that take a context may run
 * script. */
#pragma once

#include "frontend/bytecode/opcodes.h"
#include "runtime/object/object.h"

constexpr int64_t MAX_SAFE_INTEGER = 9007199254740991;

typedef enum { HINT_DEFAULT, HINT_NUMBER, HINT_STRING } Hint;

Value to_primitive(Context *cx, Value value, Hint hint);
Value ordinary_to_primitive(Context *cx, Object *object, Hint hint);
/* A number or a BigInt. */
Value to_numeric(Context *cx, Value value);
Object *to_object(Context *cx, Value value);
[[nodiscard]] bool to_number_slow(Context *cx, Value value, double *out);
String *to_string_slow(Context *cx, Value value);
Key to_key_slow(Context *cx, Value value);
bool cell_to_boolean(const Cell *cell);
int32_t double_to_int32_slow(double number);
String *number_to_string(Context *cx, double number);
String *int_to_string(Context *cx, int32_t number);

static inline bool to_boolean(Value value) {
    if (is_boolean(value)) return value == VALUE_TRUE;
    if (is_cell(value)) return as_cell(value)->kind == KIND_OBJECT || cell_to_boolean(as_cell(value));
    if (is_int(value)) return as_int(value) != 0;
    return is_number(value) && fabs(as_double(value)) > 0;
}

[[nodiscard]] static inline bool to_number(Context *cx, Value value, double *out) {
    if (UNLIKELY(!is_number(value))) return to_number_slow(cx, value, out);
    *out = as_number(value);
    return true;
}

static inline String *to_string(Context *cx, Value value) {
    return LIKELY(is_string(value)) ? as_string(value) : to_string_slow(cx, value);
}

/* Spec: ToPropertyKey */
static inline Key to_key(Context *cx, Value value) {
    if (is_string(value)) return key_from_string(cx, as_string(value));
    return is_int(value) && as_int(value) >= 0 ? value : to_key_slow(cx, value);
}

/* Spec: ToInt32, of a number. */
static inline int32_t double_to_int32(double number) {
    return LIKELY(fabs(number) < 0x1p63) ? (int32_t)(int64_t)number : double_to_int32_slow(number);
}

[[nodiscard]] bool to_int32(Context *cx, Value value, int32_t *out);
[[nodiscard]] bool to_uint32(Context *cx, Value value, uint32_t *out);
/* Spec: ToIntegerOrInfinity */
[[nodiscard]] bool to_integer(Context *cx, Value value, double *out);
[[nodiscard]] bool to_length(Context *cx, Value value, int64_t *out);
/* `what` names it in the RangeError: "Invalid <what>: 7". */
[[nodiscard]] bool to_index(Context *cx, Value value, const char *what, int64_t *out);
/* An index that counts from the end when negative, clamped to 0 .. length. */
[[nodiscard]] bool to_relative_index(Context *cx, Value value, int64_t length, int64_t if_undefined, int64_t *out);

/* These three cannot fail or run script. */
bool strict_equal(Context *cx, Value a, Value b);
bool same_value(Context *cx, Value a, Value b);
bool same_value_zero(Context *cx, Value a, Value b);
/* Spec: IsLooselyEqual */
Value loosely_equal(Context *cx, Value a, Value b);
/* Spec: IsLessThan, both ways at once: the int32 -1, 0 or 1, or undefined when the two have no order. */
Value compare_values(Context *cx, Value a, Value b);
/* Negative, zero or positive. */
int string_compare(Context *cx, String *a, String *b);
TypeName type_name_of(Value value);
/* The result of `typeof`. */
Value type_of(Value value);

/* `value == null` */
static inline bool is_loosely_null(Value value) {
    return is_nullish(value) || has_kind(value, KIND_HTML_DDA);
}

/* Spec: Number::exponentiate */
double number_power(double base, double exponent);

/* Appends what an error message shows of a value: `abc`, `Symbol(x)`, `#<Object>`. Runs no script. */
void describe_value(StringBuilder *builder, Value value);
