#include "runtime/interpreter/operators.h"

#include "runtime/interpreter/interpreter.h"
#include "runtime/object/typed_array.h"

/* ---- Arithmetic */

double number_remainder(double a, double b) {
    /* fmod takes a step for each bit of the quotient. One that is exact, or one too large, gives an exact fused
     * product. */
    double x = fabs(a), y = fabs(b), quotient = trunc(x / y);
    if (!(quotient < 0x1p52) || isinf(y)) return fmod(a, b);
    double rest = fma(-quotient, y, x);
    return copysign(rest < 0 ? rest + y : rest, a);
}

static Value number_arithmetic(Arithmetic operation, double a, double b) {
    switch (operation) {
    case ARITHMETIC_ADD: return number_value(a + b);
    case ARITHMETIC_SUB: return number_value(a - b);
    case ARITHMETIC_MUL: return number_value(a * b);
    case ARITHMETIC_DIV: return number_value(a / b);
    case ARITHMETIC_MOD: return number_value(number_remainder(a, b));
    case ARITHMETIC_POW: return number_value(number_power(a, b));
    case ARITHMETIC_BIT_AND: return int_value(double_to_int32(a) & double_to_int32(b));
    case ARITHMETIC_BIT_OR: return int_value(double_to_int32(a) | double_to_int32(b));
    case ARITHMETIC_BIT_XOR: return int_value(double_to_int32(a) ^ double_to_int32(b));
    case ARITHMETIC_SHL: return int_value((int32_t)((uint32_t)double_to_int32(a) << (double_to_int32(b) & 31)));
    case ARITHMETIC_SHR: return int_value(double_to_int32(a) >> (double_to_int32(b) & 31));
    default: return int64_value((uint32_t)double_to_int32(a) >> (double_to_int32(b) & 31));
    }
}

static Value binary_on_bigints(Context *cx, Value a, Value b, Arithmetic operation) {
    if (operation == ARITHMETIC_USHR)
        return throw_type_error(cx, "BigInts have no unsigned right shift, use >> instead");
    TRY(check_interrupt(cx));
    return cell_value(bigint_arithmetic(cx, operation, as_bigint(a), as_bigint(b)));
}

Value operator_binary(Context *cx, Value a, Value b, Arithmetic operation) {
    if (LIKELY(is_number(a) && is_number(b))) return number_arithmetic(operation, as_number(a), as_number(b));
    if (is_bigint(a) && is_bigint(b)) return binary_on_bigints(cx, a, b, operation);
    if (operation == ARITHMETIC_ADD && (is_cell(a) || is_cell(b))) {
        a = TRY(to_primitive(cx, a, HINT_DEFAULT));
        b = TRY(to_primitive(cx, b, HINT_DEFAULT));
        if (is_string(a) || is_string(b)) {
            String *left = TRY(to_string(cx, a));
            return cell_value(string_concat(cx, left, TRY(to_string(cx, b))));
        }
    }
    a = TRY(to_numeric(cx, a));
    b = TRY(to_numeric(cx, b));
    if (is_number(a) && is_number(b)) return number_arithmetic(operation, as_number(a), as_number(b));
    if (is_number(a) || is_number(b))
        return throw_type_error(cx, "Cannot mix BigInt and other types, use explicit conversions");
    return binary_on_bigints(cx, a, b, operation);
}

Value string_with_int(Context *cx, Value a, Value b) {
    enum { LONGEST_COPIED = 32 };
    if (as_string(is_int(a) ? b : a)->length <= LONGEST_COPIED) return cell_value(string_concat_all(cx, VALUES(a, b)));
    String *left = to_string(cx, a);
    return cell_value(string_concat(cx, left, to_string(cx, b)));
}

Value operator_add(Context *cx, Value a, Value b) {
    if (is_string(a) && is_string(b)) return cell_value(string_concat(cx, as_string(a), as_string(b)));
    if ((is_string(a) && is_int(b)) || (is_int(a) && is_string(b))) return string_with_int(cx, a, b);
    return operator_binary(cx, a, b, ARITHMETIC_ADD);
}

Value operator_unary(Context *cx, Value value, Opcode opcode) {
    double number;
    if (opcode == OP_TO_NUMBER) return to_number(cx, value, &number) ? number_value(number) : EXCEPTION;
    value = TRY(to_numeric(cx, value));
    if (opcode == OP_TO_NUMERIC) return value;
    if (opcode == OP_NEGATE)
        return is_number(value) ? number_value(-as_number(value)) : cell_value(bigint_negate(cx, as_bigint(value)));
    int32_t step = opcode == OP_INC ? 1 : -1;
    Value operand = is_number(value) ? int_value(step) : cell_value(TRY(bigint_from_int64(cx, step)));
    return operator_binary(cx, value, operand, opcode == OP_BIT_NOT ? ARITHMETIC_BIT_XOR : ARITHMETIC_ADD);
}

Value operator_compare(Context *cx, Value a, Value b, Opcode opcode) {
    Value result = TRY(compare_values(cx, a, b));
    if (is_undefined(result)) return VALUE_FALSE;
    int32_t order = as_int(result);
    return boolean_value(opcode == OP_LT   ? order < 0
                         : opcode == OP_LE ? order <= 0
                         : opcode == OP_GT ? order > 0
                                           : order >= 0);
}

/* ---- Objects and calls */

Value operator_in(Context *cx, Value key, Value object) {
    if (!is_object(object))
        return throw_type_error(cx, "Cannot use 'in' operator to search for '%V' in %V", key, object);
    key = TRY(to_key(cx, key));
    if (is_private_key(key)) return boolean_value(shape_find(cx, object_shape(as_object(object)), key).slot >= 0);
    return shared_has(cx, as_object(object), key, false);
}

Value operator_delete(Context *cx, Value base, Value key, bool is_strict) {
    Object *object = TRY(to_object(cx, base));
    key = TRY(to_key(cx, key));
    return is_strict ? boolean_value(TRY(object_delete(cx, object, key))) : object_try_delete(cx, object, key);
}

Value coerce_this(Context *cx, Value value) {
    return cell_value(is_nullish(value) ? cx->realm->global : to_object(cx, value));
}

Value derived_result(Context *cx, Value result, Value receiver) {
    if (is_object(result)) return result;
    if (!is_undefined(result)) return throw_type_error(cx, "Derived constructors may only return object or undefined");
    return receiver ? receiver : throw_unbound(cx, ATOM(this));
}

Value throw_class_call(Context *cx, Code *code) {
    return throw_type_error(cx, "Class constructor %V cannot be invoked without 'new'", code->function_template.name);
}

Value new_rest(Context *cx, const Args *args, uint32_t from) {
    return cell_value(array_from(cx, args->values + from, args->count > from ? args->count - from : 0));
}

Object *new_object_for(Context *cx, uint32_t expected) {
    if (expected <= 4) return object_new(cx);
    uint32_t capacity = (uint32_t)MIN(align_up(expected, 2), MAX_INLINE_SLOTS);
    return object_from_shape(cx, shape_root(cx, &plain_class, INTRINSIC(cx, ObjectPrototype), capacity), NULL);
}

/* ---- Elements */

/* The typed array, if it holds plain numbers and has an element at `key`. */
static TypedArray *typed_array_with(Value base, Value key) {
    bool is_typed = is_int(key) && is_cell(base) && as_cell(base)->kind >= KIND_INT8_ARRAY &&
                    as_cell(base)->kind <= KIND_FLOAT64_ARRAY;
    return is_typed && (size_t)as_int(key) < ((TypedArray *)base)->length ? (TypedArray *)base : NULL;
}

static Value normalize_index(Value key) {
    return is_double(key) ? number_value(as_double(key) + 0.0) : key;
}

static bool is_name(Value key) {
    return is_string(key) ? (as_cell(key)->flags & (STRING_ATOM | STRING_INDEX)) == STRING_ATOM : is_symbol(key);
}

NOINLINE static Value get_any_element(Context *cx, Value base, Value key) {
    if (UNLIKELY(is_nullish(base))) return value_get(cx, base, key);
    key = normalize_index(key);
    if (!is_int(key) || as_int(key) < 0) key = TRY(to_key(cx, key));
    if (!is_int(key)) return shared_get_computed(cx, base, key);
    if (!is_object(base)) return value_get(cx, base, key);
    if (as_typed_array(base)) return typed_array_get(cx, (TypedArray *)base, (size_t)as_int(key));
    return has_kind(base, KIND_OBJECT) ? shared_get_computed(cx, base, key)
                                       : object_get_index(cx, as_object(base), as_int(key));
}

Value get_element(Context *cx, Value base, Value key) {
    return is_name(key) ? shared_get_computed(cx, base, key) : get_any_element(cx, base, key);
}

bool set_element(Context *cx, Value base, Value key, Value value, StoreKind kind) {
    if (UNLIKELY(is_nullish(base))) return value_set(cx, base, key, value, true);
    key = normalize_index(key);
    if (is_int(key) && kind != STORE_DEFINE) {
        if (as_typed_array(base) && as_int(key) >= 0)
            return typed_array_set(cx, (TypedArray *)base, (size_t)as_int(key), value);
        const Array *array = is_object(base) ? as_simple_array(cx, as_object(base)) : NULL;
        if (array && (uint32_t)as_int(key) <= array->length)
            return object_set_index(cx, as_object(base), as_int(key), value);
    }
    return shared_set_computed(cx, base, TRY(to_key(cx, key)), value, kind);
}

static uint8_t classify_element(Context *cx, PropertyCache *cache, Value base, Value key) {
    if (is_string(key) || is_symbol(key)) return SEEN_NAMED;
    key = normalize_index(key);
    if (!is_int(key) || as_int(key) < 0 || !is_cell(base)) return SEEN_OTHER;
    uint32_t index = (uint32_t)as_int(key);
    uint8_t kind = as_cell(base)->kind;
    if (kind == KIND_STRING) return SEEN_CHARACTER | (index < as_string(base)->length ? 0 : SEEN_OTHER);
    if (has_dense_items(as_cell(base))) {
        uint8_t seen = kind == KIND_ARRAY ? SEEN_DENSE : kind == KIND_INDEXED ? SEEN_INDEXED : SEEN_ARGUMENTS;
        if (dense_item(as_object(base), index)) return seen;
        return kind != KIND_ARGUMENTS && inherits_no_elements(cx, as_object(base)) ? seen | SEEN_MISSING : SEEN_OTHER;
    }
    if (!typed_array_with(base, key) || (cache->element_kind && cache->element_kind != kind)) return SEEN_OTHER;
    cache->element_kind = kind;
    return SEEN_TYPED;
}

/* Whether this site has seen only this name, and so can have a cache for it. */
static bool has_one_name(Context *cx, Code *code, PropertyCache *cache, Value key) {
    if (cache->is_megamorphic) return false;
    cache->is_megamorphic = !is_name(key);
    return is_name(key) && cache_adopt_key(cx, code, cache, key);
}

Value get_element_noting(Context *cx, Code *code, Word *pc, Value base, Value key) {
    PropertyCache *cache = &code->caches[pc[4].index];
    uint8_t seen = classify_element(cx, cache, base, key);
    pc->feedback |= seen;
    if (seen == SEEN_NAMED && has_one_name(cx, code, cache, key)) return cache_get(cx, code, cache, base);
    return get_element(cx, base, key);
}

bool set_element_noting(Context *cx, Code *code, Word *pc, Value base, Value key, Value value, StoreKind kind) {
    PropertyCache *cache = &code->caches[pc[4].index];
    uint8_t seen = classify_element(cx, cache, base, key);
    bool leaves_gap =
        seen == (SEEN_DENSE | SEEN_MISSING) && (uint32_t)as_int(normalize_index(key)) > as_array(base)->length;
    pc->feedback |= leaves_gap || (seen == SEEN_TYPED && !is_number(value)) ? SEEN_OTHER : seen;
    if (seen == SEEN_NAMED && has_one_name(cx, code, cache, key)) return cache_set(cx, code, cache, base, value, kind);
    return set_element(cx, base, key, value, kind);
}

Value operator_in_noting(Context *cx, Code *code, Word *pc, Value key, Value object) {
    PropertyCache *cache = &code->caches[pc[4].index];
    bool is_named = is_object(object) && (is_string(key) || is_symbol(key)) && has_one_name(cx, code, cache, key);
    uint8_t seen = has_kind(object, KIND_ARRAY)     ? SEEN_DENSE
                   : has_kind(object, KIND_INDEXED) ? SEEN_INDEXED
                                                    : SEEN_OTHER;
    pc->feedback |= is_named ? SEEN_NAMED : is_int(key) ? seen : SEEN_OTHER;
    if (is_named) cache_observe(cx, code, cache, object);
    return operator_in(cx, key, object);
}
