#include "runtime/object/convert.h"

#include "base/number.h"
#include "runtime/object/bigint.h"
#include "runtime/object/function.h"

Value ordinary_to_primitive(Context *cx, Object *object, Hint hint) {
    for (int attempt = 0; attempt < 2; attempt++) {
        Value method =
            TRY(object_get(cx, object, (hint == HINT_STRING) == (attempt == 0) ? ATOM(toString) : ATOM(valueOf)));
        if (!is_callable(method)) continue;
        Value result = TRY(call(cx, method, cell_value(object), NULL, 0));
        if (!is_object(result)) return result;
    }
    return throw_type_error(cx, "Cannot convert object to primitive value");
}

Value to_primitive(Context *cx, Value value, Hint hint) {
    if (!is_object(value)) return value;
    Value method = TRY(get_method(cx, value, SYMBOL(toPrimitive)));
    if (is_undefined(method)) return ordinary_to_primitive(cx, as_object(value), hint);
    Value name = hint == HINT_DEFAULT ? ATOM(default) : hint == HINT_NUMBER ? ATOM(number) : ATOM(string);
    Value result = TRY(call(cx, method, value, &name, 1));
    return is_object(result) ? throw_type_error(cx, "Cannot convert object to primitive value") : result;
}

bool cell_to_boolean(const Cell *cell) {
    if (cell->kind == KIND_STRING) return ((const String *)cell)->length != 0;
    if (cell->kind == KIND_BIGINT) return !bigint_is_zero((const BigInt *)cell);
    return cell->kind != KIND_HTML_DDA;
}

bool to_number_slow(Context *cx, Value value, double *out) {
    if (is_object(value)) value = TRY(to_primitive(cx, value, HINT_NUMBER));
    if (is_symbol(value) || is_bigint(value)) {
        FAIL(throw_type_error(cx, "Cannot convert a %s value to a number", is_symbol(value) ? "Symbol" : "BigInt"));
    }
    *out = is_number(value)      ? as_number(value)
           : is_string(value)    ? number_from_chars(string_chars(cx, as_string(value)))
           : is_undefined(value) ? (double)NAN
                                 : (double)(value == VALUE_TRUE);
    return true;
}

Value to_numeric(Context *cx, Value value) {
    if (is_object(value)) value = TRY(to_primitive(cx, value, HINT_NUMBER));
    if (is_number(value) || is_bigint(value)) return value;
    double number;
    TRY(to_number_slow(cx, value, &number));
    return number_value(number);
}

Object *to_object(Context *cx, Value value) {
    if (LIKELY(is_object(value))) return as_object(value);
    if (is_nullish(value)) FAIL(throw_type_error(cx, "Cannot convert undefined or null to object"));
    return wrapper_new(cx, value, primitive_prototype(cx, value));
}

/* The cache is emptied by each collection. */
static Value *cache_entry(Context *cx, Value number) {
    return cx->number_cache[(number ^ number >> 32) % NUMBER_CACHE_SIZE];
}

static String *remember(Value *entry, Value number, String *string) {
    entry[0] = number;
    entry[1] = cell_value(string);
    return string;
}

String *int_to_string(Context *cx, int32_t number) {
    Value *entry = cache_entry(cx, int_value(number));
    if (entry[0] == int_value(number)) return as_string(entry[1]);
    uint32_t magnitude = number < 0 ? -(uint32_t)number : (uint32_t)number;
    if ((uint32_t)number < 10) return (String *)character_atoms['0' + number];
    size_t length = decimal_length(magnitude) + (number < 0);
    String *string = string_alloc(cx, length, false);
    string->units[0] = '-';
    decimal_write(magnitude, (char *)string->units + length);
    return remember(entry, int_value(number), string);
}

String *number_to_string(Context *cx, double number) {
    Value value = number_value(number), *entry = cache_entry(cx, value);
    if (is_int(value)) return int_to_string(cx, as_int(value));
    if (entry[0] == value) return as_string(entry[1]);
    char digits[32];
    return remember(entry, value, string_from_latin1(cx, digits, number_format(number, digits)));
}

String *to_string_slow(Context *cx, Value value) {
    if (is_int(value)) return int_to_string(cx, as_int(value));
    value = TRY(to_primitive(cx, value, HINT_STRING));
    if (is_string(value)) return as_string(value);
    if (is_number(value)) return number_to_string(cx, as_number(value));
    if (is_bigint(value)) return bigint_to_string(cx, as_bigint(value), 10);
    if (is_symbol(value)) FAIL(throw_type_error(cx, "Cannot convert a Symbol value to a string"));
    if (is_boolean(value)) return as_string(value == VALUE_TRUE ? ATOM(true) : ATOM(false));
    return as_string(is_null(value) ? ATOM(null) : ATOM(undefined));
}

Key to_key_slow(Context *cx, Value value) {
    value = TRY(to_primitive(cx, value, HINT_STRING));
    if (is_symbol(value)) return value;
    if (is_number(value)) value = number_value(as_number(value));
    return is_int(value) && as_int(value) >= 0 ? value : key_from_string(cx, TRY(to_string(cx, value)));
}

int32_t double_to_int32_slow(double number) {
    return isfinite(number) ? (int32_t)(int64_t)fmod(number, 0x1p32) : 0;
}

bool to_int32(Context *cx, Value value, int32_t *out) {
    double number = 0;
    TRY(is_int(value) || to_number(cx, value, &number));
    *out = is_int(value) ? as_int(value) : double_to_int32(number);
    return true;
}

bool to_uint32(Context *cx, Value value, uint32_t *out) {
    return to_int32(cx, value, (int32_t *)out);
}

bool to_integer(Context *cx, Value value, double *out) {
    TRY(to_number(cx, value, out));
    /* Adding 0 turns -0 into 0. */
    if (!is_int(value)) *out = isnan(*out) ? 0 : trunc(*out) + 0.0;
    return true;
}

bool to_length(Context *cx, Value value, int64_t *out) {
    double number;
    TRY(to_integer(cx, value, &number));
    *out = number <= 0 ? 0 : number >= MAX_SAFE_INTEGER ? MAX_SAFE_INTEGER : (int64_t)number;
    return true;
}

bool to_index(Context *cx, Value value, const char *what, int64_t *out) {
    double number;
    TRY(to_integer(cx, value, &number));
    if (number < 0 || number > MAX_SAFE_INTEGER) FAIL(throw_range_error(cx, "Invalid %s: %g", what, number));
    *out = (int64_t)number;
    return true;
}

bool to_relative_index(Context *cx, Value value, int64_t length, int64_t if_undefined, int64_t *out) {
    if (LIKELY(is_int(value))) {
        *out = as_int(value) < 0 ? MAX(length + as_int(value), 0) : MIN(as_int(value), length);
        return true;
    }
    double number = 0, limit = (double)length;
    TRY(is_undefined(value) || to_integer(cx, value, &number));
    *out = is_undefined(value) ? if_undefined : (int64_t)(number < 0 ? MAX(limit + number, 0) : MIN(number, limit));
    return true;
}

TypeName type_name_of(Value value) {
    if (is_number(value)) return TYPE_NUMBER;
    if (!is_cell(value)) return is_boolean(value) ? TYPE_BOOLEAN : is_null(value) ? TYPE_OBJECT : TYPE_UNDEFINED;
    switch (as_cell(value)->kind) {
    case KIND_STRING: return TYPE_STRING;
    case KIND_SYMBOL: return TYPE_SYMBOL;
    case KIND_BIGINT: return TYPE_BIGINT;
    case KIND_HTML_DDA: return TYPE_UNDEFINED;
    default: return is_callable(value) ? TYPE_FUNCTION : TYPE_OBJECT;
    }
}

Value type_of(Value value) {
    switch (type_name_of(value)) {
    case TYPE_UNDEFINED: return ATOM(undefined);
    case TYPE_OBJECT: return ATOM(object);
    case TYPE_BOOLEAN: return ATOM(boolean);
    case TYPE_NUMBER: return ATOM(number);
    case TYPE_STRING: return ATOM(string);
    case TYPE_SYMBOL: return ATOM(symbol);
    case TYPE_BIGINT: return ATOM(bigint);
    default: return ATOM(function);
    }
}

/* ---- Comparisons */

bool strict_equal(Context *cx, Value a, Value b) {
    if (is_number(a)) return is_number(b) && as_number(a) == as_number(b);
    if (a == b) return true;
    if (is_string(a)) return is_string(b) && string_equal(cx, as_string(a), as_string(b));
    return is_bigint(a) && is_bigint(b) && bigint_compare(as_bigint(a), as_bigint(b)) == 0;
}

bool same_value(Context *cx, Value a, Value b) {
    if (is_number(a) && is_number(b)) return number_value(as_number(a)) == number_value(as_number(b));
    return strict_equal(cx, a, b);
}

bool same_value_zero(Context *cx, Value a, Value b) {
    return strict_equal(cx, a, b) || (is_double(a) && is_double(b) && isnan(as_double(a)) && isnan(as_double(b)));
}

Value loosely_equal(Context *cx, Value a, Value b) {
    if (is_object(a) && is_object(b)) return boolean_value(a == b);
    if (is_int(a & b) || (is_string(a) && is_string(b))) return boolean_value(strict_equal(cx, a, b));
    if (is_nullish(a) || is_nullish(b)) return boolean_value(is_loosely_null(a) && is_loosely_null(b));
    a = TRY(to_primitive(cx, a, HINT_DEFAULT));
    b = TRY(to_primitive(cx, b, HINT_DEFAULT));
    if (is_nullish(a) || is_nullish(b)) return VALUE_FALSE;
    if (type_name_of(a) == type_name_of(b) || is_symbol(a) || is_symbol(b))
        return boolean_value(strict_equal(cx, a, b));
    return boolean_value(TRY(compare_values(cx, a, b)) == int_value(0));
}

static Value order_value(int order) {
    return int_value((order > 0) - (order < 0));
}

int string_compare(Context *cx, String *a, String *b) {
    Chars left = string_chars(cx, a), right = string_chars(cx, b);
    int order = left.length && right.length ? chars_at(left, 0) - chars_at(right, 0) : 0;
    return order || a == b ? order : chars_compare(left, right);
}

Value compare_values(Context *cx, Value a, Value b) {
    if (is_object(a)) a = TRY(to_primitive(cx, a, HINT_NUMBER));
    if (is_object(b)) b = TRY(to_primitive(cx, b, HINT_NUMBER));
    if (is_string(a) && is_string(b)) return order_value(string_compare(cx, as_string(a), as_string(b)));
    if (is_bigint(a) && is_string(b)) b = TRY(bigint_from_chars(cx, string_chars(cx, as_string(b))));
    if (is_string(a) && is_bigint(b)) a = TRY(bigint_from_chars(cx, string_chars(cx, as_string(a))));
    a = TRY(to_numeric(cx, a));
    b = TRY(to_numeric(cx, b));
    if (is_bigint(a) && is_bigint(b)) return order_value(bigint_compare(as_bigint(a), as_bigint(b)));
    if ((is_number(a) && isnan(as_number(a))) || (is_number(b) && isnan(as_number(b)))) return VALUE_UNDEFINED;
    if (is_bigint(a)) return order_value(bigint_compare_double(as_bigint(a), as_number(b)));
    if (is_bigint(b)) return order_value(-bigint_compare_double(as_bigint(b), as_number(a)));
    return int_value((as_number(a) > as_number(b)) - (as_number(a) < as_number(b)));
}

double number_power(double base, double exponent) {
    if (isnan(exponent) || (fabs(base) == 1 && isinf(exponent))) return NAN;
    if (exponent == 2) return base * base;
    if (base >= 1 && base <= INT32_MAX && exponent >= 0 && exponent < 53 && base == (int32_t)base &&
        exponent == (int32_t)exponent) {
        double product = 1, square = base;
        for (int32_t rest = (int32_t)exponent; rest; rest >>= 1, square *= square) product *= rest & 1 ? square : 1;
        if (product < 0x1p53) return product; /* nothing was rounded */
    }
    return pow(base, exponent);
}
