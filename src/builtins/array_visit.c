/* The methods of arrays and typed arrays that read each element in turn. */

#include "builtins/array.h"
#include "runtime/object/typed_array.h"

Value array_method_at(Context *cx, const Args *args) {
    ArrayLike array;
    double index;
    TRY(array_like_open(cx, args, &array) && to_integer(cx, arg(args, 0), &index));
    if (index < 0) index += (double)array.length;
    return index < 0 || index >= (double)array.length ? VALUE_UNDEFINED : element_get(cx, array.object, (int64_t)index);
}

Value array_method_iterate(Context *cx, const Args *args) {
    ArrayLike array;
    if (callee_variant(args) & ON_TYPED_ARRAY) TRY(array_like_open(cx, args, &array));
    return cell_value(
        array_iterator_new(cx, TRY(to_object(cx, args->receiver)), callee_variant(args) >> ITERATION_SHIFT));
}

/* ---- With a callback */

static bool open_with_callback(Context *cx, const Args *args, ArrayLike *array) {
    return array_like_open(cx, args, array) && require_callable(cx, arg(args, 0));
}

static inline Value call_back(Context *cx, const Args *args, const ArrayLike *array, Value value, int64_t index) {
    return call(cx, args->values[0], arg(args, 1), VALUES(value, int64_value(index), cell_value(array->object)));
}

/* The index that comes `n`th in the method's direction. */
static inline int64_t nth_index(const Args *args, const ArrayLike *array, int64_t n) {
    return callee_variant(args) & FROM_END ? array->length - 1 - n : n;
}

Value array_method_find(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    bool gives_index = callee_variant(args) & GIVES_INDEX;
    for (int64_t n = 0; n < array.length; n++) {
        int64_t i = nth_index(args, &array, n);
        Value value = TRY(element_get(cx, array.object, i));
        if (to_boolean(TRY(call_back(cx, args, &array, value, i)))) return gives_index ? int64_value(i) : value;
    }
    return gives_index ? int_value(-1) : VALUE_UNDEFINED;
}

Value array_method_for_each(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    for (int64_t i = 0; i < array.length; i++) {
        Value value = TRY(element_find(cx, &array, i));
        if (value != VALUE_ABSENT) TRY(call_back(cx, args, &array, value, i));
    }
    return VALUE_UNDEFINED;
}

Value array_method_quantify(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    bool wants_all = callee_variant(args) & WANTS_ALL;
    for (int64_t i = 0; i < array.length; i++) {
        Value value = TRY(element_find(cx, &array, i));
        if (value != VALUE_ABSENT && to_boolean(TRY(call_back(cx, args, &array, value, i))) != wants_all)
            return boolean_value(!wants_all);
    }
    return boolean_value(wants_all);
}

Value array_method_map(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    Object *result = TRY(array_species_create(cx, array.object, array.length));
    for (int64_t i = 0; i < array.length; i++) {
        Value value = TRY(element_find(cx, &array, i));
        if (value != VALUE_ABSENT) TRY(element_define(cx, result, i, TRY(call_back(cx, args, &array, value, i))));
    }
    return cell_value(result);
}

/* For a typed array this gives a plain list of the elements that pass. */
Value array_method_filter(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    Object *result = TRY(array.is_typed ? (Object *)array_new(cx, 0) : array_species_create(cx, array.object, 0));
    for (int64_t i = 0, count = 0; i < array.length; i++) {
        Value value = TRY(element_find(cx, &array, i));
        if (value != VALUE_ABSENT && to_boolean(TRY(call_back(cx, args, &array, value, i))))
            TRY(element_define(cx, result, count++, value));
    }
    return cell_value(result);
}

Value array_method_reduce(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    Value total = args->count > 1 ? args->values[1] : VALUE_ABSENT;
    for (int64_t n = 0; n < array.length; n++) {
        int64_t i = nth_index(args, &array, n);
        Value value = TRY(element_find(cx, &array, i));
        if (value == VALUE_ABSENT) continue;
        if (total != VALUE_ABSENT)
            value = TRY(call(cx, args->values[0], VALUE_UNDEFINED,
                             VALUES(total, value, int64_value(i), cell_value(array.object))));
        total = value;
    }
    return total != VALUE_ABSENT ? total : throw_type_error(cx, "Reduce of empty array with no initial value");
}

/* Spec: FlattenIntoArray. `mapping` is flatMap's call, or NULL. */
static bool flatten(Context *cx, Object *target, int64_t *count, const ArrayLike *source, double depth,
                    const Args *mapping) {
    TRY(check_stack(cx));
    for (int64_t i = 0; i < source->length; i++) {
        Value value = TRY(element_find(cx, source, i));
        if (value == VALUE_ABSENT) continue;
        if (mapping) value = TRY(call_back(cx, mapping, source, value, i));
        if (depth > 0 && is_object(value) && is_true(TRY(is_array(cx, value)))) {
            ArrayLike inner = {as_object(value)};
            TRY(length_of_array_like(cx, inner.object, &inner.length));
            TRY(flatten(cx, target, count, &inner, depth - 1, NULL));
        } else {
            TRY(element_define(cx, target, (*count)++, value));
        }
    }
    return check_interrupt(cx);
}

static Value flatten_into_species(Context *cx, const ArrayLike *array, double depth, const Args *mapping) {
    Object *result = TRY(array_species_create(cx, array->object, 0));
    return flatten(cx, result, &(int64_t){0}, array, depth, mapping) ? cell_value(result) : EXCEPTION;
}

Value array_method_flat(Context *cx, const Args *args) {
    ArrayLike array;
    double depth = 1;
    TRY(array_like_open(cx, args, &array));
    if (!is_undefined(arg(args, 0))) TRY(to_integer(cx, args->values[0], &depth));
    return flatten_into_species(cx, &array, depth, NULL);
}

Value array_method_flat_map(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(open_with_callback(cx, args, &array));
    return flatten_into_species(cx, &array, 1, args);
}

/* ---- Searching. Each looks from `from` toward `end`, which it does not reach, and gives an index or -1. */

enum { SEARCH_BLOCK = 16 };

/* Whether any of a block of items has the low or the high half of `pattern`. */
ALWAYS_INLINE bool block_resembles(const Value *items, Value pattern) {
    typedef int32_t Halves __attribute__((vector_size(16)));
    typedef uint64_t Pair __attribute__((vector_size(16)));
    Halves hits = {0}, wanted = (Halves)(Pair){pattern, pattern}, halves;
    for (int i = 0; i < SEARCH_BLOCK; i += 2) {
        memcpy(&halves, items + i, sizeof halves);
        hits |= halves == wanted;
    }
    return ((Pair)hits)[0] | ((Pair)hits)[1];
}

/* Looks for a value that has two forms. Each has a half of `pattern`, chosen to be rare among other items. */
static int64_t search_blocks(const Value *items, int64_t from, int64_t end, Value usual, Value other, Value pattern) {
    for (int64_t i = from; i < end;) {
        int64_t stop = MIN(i + SEARCH_BLOCK, end);
        if (stop - i == SEARCH_BLOCK && !block_resembles(items + i, pattern)) i = stop;
        for (; i < stop; i++) {
            if (items[i] == usual || items[i] == other) return i;
        }
    }
    return -1;
}

ALWAYS_INLINE int64_t search_items(Context *cx, const Value *items, int64_t from, int64_t end, int step, Value wanted) {
    if (is_number(wanted)) {
        double number = as_number(wanted);
        /* A number has at most three forms, and only zero has all three. */
        Value boxed = number_value(number + 0.0), plain = double_value(number),
              negated = double_value(number ? number : -number);
        if (end - from >= SEARCH_BLOCK && plain == negated)
            return search_blocks(items, from, end, boxed, plain, plain >> 32 << 32 | (uint32_t)boxed);
        for (int64_t i = from; i != end; i += step) {
            if (items[i] == boxed || items[i] == plain || items[i] == negated) return i;
        }
    } else if (is_string(wanted)) {
        for (int64_t i = from; i != end; i += step) {
            if (items[i] && is_string(items[i]) && string_equal(cx, as_string(items[i]), as_string(wanted))) return i;
        }
    } else if (end - from >= SEARCH_BLOCK) {
        return search_blocks(items, from, end, wanted, wanted, ~(Value)UINT32_MAX | wanted);
    } else {
        for (int64_t i = from; i != end; i += step) {
            if (items[i] == wanted) return i;
        }
    }
    return -1;
}

/* Whether `includes` and `indexOf` could differ on it, or its bits say too little. */
static bool is_odd_to_seek(Value wanted) {
    return is_bigint(wanted) || is_undefined(wanted) || (is_double(wanted) && isnan(as_double(wanted)));
}

int32_t array_search_simple(Context *cx, const Array *array, Value wanted) {
    return is_odd_to_seek(wanted) ? -2 : (int32_t)search_items(cx, array->items, 0, array->length, 1, wanted);
}

static int64_t search_integers(Context *cx, TypedArray *array, int64_t from, int64_t end, int step, Value wanted) {
    uint8_t kind = view_kind(array);
    unsigned shift = element_shift(kind);
    uint64_t bits = is_number(wanted) ? element_to_bits(kind, wanted) & (((uint64_t)1 << (8 << shift)) - 1) : 0;
    if (!strict_equal(cx, element_from_bits(cx, kind, bits), wanted)) return -1;
    if (shift == 0 && step > 0) {
        const uint8_t *data = array->data, *hit = memchr(data + from, (int)bits, (size_t)(end - from));
        return hit ? hit - data : -1;
    }
    for (int64_t i = from; i != end; i += step) {
        if (element_load(array->data, shift, (size_t)i) == bits) return i;
    }
    return -1;
}

static Value search(Context *cx, const ArrayLike *array, int64_t from, int64_t end, Value wanted, bool is_includes) {
    int step = end < 0 ? -1 : 1;
    bool is_odd = is_odd_to_seek(wanted) && (is_includes || !is_undefined(wanted));
    const Array *simple = as_readable_array(cx, array->object);
    if (simple && simple->length == array->length && !is_odd)
        return int64_value(search_items(cx, simple->items, from, end, step, wanted));
    TypedArray *typed = array->is_typed ? (TypedArray *)array->object : NULL;
    if (typed && view_kind(typed) <= KIND_UINT32_ARRAY && (int64_t)typed->length >= array->length)
        return int64_value(search_integers(cx, typed, from, end, step, wanted));
    if (!(is_includes && is_undefined(wanted)) && is_mostly_holes(cx, array->object, (end - from) * step)) {
        const Array *indexes = TRY(sparse_indexes(cx, array->object, step > 0 ? from : 0, step > 0 ? end : from + 1));
        for (uint32_t i = 0; i < indexes->length; i++) {
            Value index = indexes->items[step > 0 ? i : indexes->length - 1 - i];
            Value value = TRY(element_get(cx, array->object, (int64_t)as_number(index)));
            if ((is_includes ? same_value_zero : strict_equal)(cx, value, wanted)) return index;
        }
        return int_value(-1);
    }
    for (int64_t i = from; i != end; i += step) {
        Value value = TRY(is_includes ? element_get(cx, array->object, i) : element_find_slow(cx, array->object, i));
        if (value != VALUE_ABSENT && (is_includes ? same_value_zero : strict_equal)(cx, value, wanted))
            return int64_value(i);
    }
    return int_value(-1);
}

static Value find_index(Context *cx, const Args *args, bool is_includes) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    if (!array.length) return int_value(-1);
    if (!(callee_variant(args) & FROM_END)) {
        int64_t from = 0;
        if (args->count > 1) TRY(to_relative_index(cx, args->values[1], array.length, 0, &from));
        return search(cx, &array, from, array.length, arg(args, 0), is_includes);
    }
    double from = INFINITY, length = (double)array.length;
    if (args->count > 1) TRY(to_integer(cx, args->values[1], &from));
    return search(cx, &array, (int64_t)(from < 0 ? fmax(length + from, -1) : fmin(from, length - 1)), -1, arg(args, 0),
                  false);
}

Value array_method_index_of(Context *cx, const Args *args) {
    return find_index(cx, args, false);
}

Value array_method_includes(Context *cx, const Args *args) {
    return boolean_value(TRY(find_index(cx, args, true)) != int_value(-1));
}

/* ---- Joining */

/* A join in progress. As in every browser, an array that contains itself joins as the empty string there. */
typedef struct Joining {
    struct Joining *outer;
    Object *array;
} Joining;

/* With `locale_args`, elements are converted by their toLocaleString. */
static bool append_elements(Context *cx, StringBuilder *builder, const ArrayLike *array, Chars separator,
                            const Args *locale_args) {
    for (int64_t i = 0; i < array->length && !builder->failed; i++) {
        if (i && separator.length == 1) {
            builder_append_unit(builder, chars_at(separator, 0));
        } else if (i && separator.length) {
            builder_append_chars(builder, separator);
        }
        Value value = TRY(element_get(cx, array->object, i));
        if (is_nullish(value)) continue;
        if (locale_args)
            value = TRY(invoke(cx, value, ATOM(toLocaleString), VALUES(arg(locale_args, 0), arg(locale_args, 1))));
        if (is_number(value)) {
            append_number(builder, value);
        } else {
            builder_append(builder, TRY(to_string(cx, value)));
        }
    }
    return true;
}

static Value join(Context *cx, const ArrayLike *array, Chars separator, const Args *locale_args) {
    TRY(check_interrupt(cx));
    Joining joining = {cx->vm->joining, array->object};
    for (Joining *outer = joining.outer; outer; outer = outer->outer) {
        if (outer->array == array->object) return cell_value(EMPTY_STRING);
    }
    StringBuilder builder = {.cx = cx};
    cx->vm->joining = &joining;
    bool ok = append_elements(cx, &builder, array, separator, locale_args);
    cx->vm->joining = joining.outer;
    return ok ? cell_value(builder_finish(&builder)) : EXCEPTION;
}

Value array_method_join(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    Chars separator =
        is_undefined(arg(args, 0)) ? chars_from_ascii(",") : string_chars(cx, TRY(to_string(cx, args->values[0])));
    return join(cx, &array, separator, NULL);
}

Value array_method_to_locale_string(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    return join(cx, &array, chars_from_ascii(","), args);
}
