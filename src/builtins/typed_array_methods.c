/* The methods of %TypedArray%.prototype that it does not share with Array.prototype. */
#include "builtins/array.h"
#include "builtins/typed_array.h"

static TypedArray *this_array(Context *cx, const Args *args) {
    return require_typed_array(cx, args->receiver);
}

static TypedArray *this_valid_array(Context *cx, const Args *args) {
    return require_in_bounds(cx, TRY(this_array(cx, args)));
}

static Value typed_buffer(Context *cx, const Args *args) {
    return cell_value(TRY(this_array(cx, args))->buffer);
}

static Value typed_byte_length(Context *cx, const Args *args) {
    return int64_value((int64_t)view_byte_length(TRY(this_array(cx, args))));
}

static Value typed_byte_offset(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_array(cx, args));
    return int64_value(view_update(array) ? (int64_t)array->offset : 0);
}

Value typed_array_length_getter(Context *cx, const Args *args) {
    return int64_value((int64_t)view_length(TRY(this_array(cx, args))));
}

static Value typed_tag(Context *cx, const Args *args) {
    TypedArray *array = as_typed_array(args->receiver);
    return array ? cell_value(atom_from_chars(cx, chars_from_ascii(object_class(&array->object)->name)))
                 : VALUE_UNDEFINED;
}

/* Spec: TypedArraySpeciesCreate */
static TypedArray *species_create(Context *cx, TypedArray *exemplar, const Value *values, size_t count) {
    Value constructor =
        TRY(species_constructor(cx, &exemplar->object, typed_array_constructor_id(view_kind(exemplar))));
    TypedArray *result = TRY(typed_array_construct(cx, constructor, values, count));
    if (is_bigint_array_kind(view_kind(result)) != is_bigint_array_kind(view_kind(exemplar)))
        FAIL(throw_type_error(cx, "Content type mismatch"));
    return result;
}

static bool read_range(Context *cx, const Args *args, size_t first, int64_t length, int64_t *from, int64_t *to) {
    return to_relative_index(cx, arg(args, first), length, 0, from) &&
           to_relative_index(cx, arg(args, first + 1), length, length, to);
}

/* The receiver, or a copy of it if the method makes one. */
static TypedArray *array_to_change(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    if (!(callee_variant(args) & MAKES_COPY)) return array;
    TypedArray *copy = TRY(typed_array_new(cx, view_kind(array), NULL, array->length));
    return typed_array_copy(cx, copy, 0, array) ? copy : NULL;
}

static Value typed_set(Context *cx, const Args *args) {
    TypedArray *target = TRY(this_array(cx, args)), *typed = as_typed_array(arg(args, 0));
    double offset;
    TRY(to_integer(cx, arg(args, 1), &offset));
    if (offset < 0) return throw_range_error(cx, "offset is out of bounds");
    double room = (double)TRY(require_in_bounds(cx, target))->length - offset;
    Object *source = TRY(to_object(cx, arg(args, 0)));
    int64_t count;
    TRY(typed ? typed_array_checked_length(cx, source, &count) : length_of_array_like(cx, source, &count));
    if ((double)count > room) return throw_range_error(cx, "offset is out of bounds");
    return undefined_unless_failed(typed ? typed_array_copy(cx, target, (size_t)offset, typed)
                                         : typed_array_fill_from(cx, target, (size_t)offset, source, count));
}

static Value typed_subarray(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_array(cx, args));
    int64_t from, to;
    TRY(read_range(cx, args, 0, (int64_t)view_length(array), &from, &to));
    const Value values[] = {cell_value(array->buffer),
                            int64_value((int64_t)array->offset + (from << element_shift(view_kind(array)))),
                            int64_value(MAX(to - from, 0))};
    return cell_value(
        species_create(cx, array, values, array->fixed_length == LENGTH_NONE && is_undefined(arg(args, 1)) ? 2 : 3));
}

static Value typed_slice(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    int64_t from, to;
    TRY(read_range(cx, args, 0, (int64_t)array->length, &from, &to));
    TypedArray *result = TRY(species_create(cx, array, VALUES(int64_value(MAX(to - from, 0)))));
    if (to <= from) return cell_value(result);
    TRY(require_in_bounds(cx, array));
    int64_t count = MIN(MIN(to, (int64_t)array->length) - from, (int64_t)result->length);
    unsigned shift = element_shift(view_kind(array));
    if (view_kind(result) != view_kind(array)) {
        for (int64_t i = 0; i < count; i++)
            TRY(typed_array_set(cx, result, (size_t)i, typed_array_get(cx, array, (size_t)(from + i))));
    } else if (result->buffer->data == array->buffer->data) {
        for (int64_t i = 0; i < count; i++)
            element_store(result->data, shift, (size_t)i, element_load(array->data, shift, (size_t)(from + i)));
    } else if (count > 0) {
        memcpy(result->data, (char *)array->data + (from << shift), (size_t)count << shift);
    }
    return cell_value(result);
}

static Value typed_copy_within(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    int64_t length = (int64_t)array->length, target, from, to;
    TRY(to_relative_index(cx, arg(args, 0), length, 0, &target) && read_range(cx, args, 1, length, &from, &to));
    int64_t count = MIN(to - from, length - target);
    if (count <= 0) return args->receiver;
    TRY(require_in_bounds(cx, array));
    count = MIN(count, (int64_t)array->length - MAX(target, from));
    unsigned shift = element_shift(view_kind(array));
    if (count > 0)
        memmove((char *)array->data + (target << shift), (char *)array->data + (from << shift), (size_t)count << shift);
    return args->receiver;
}

static Value typed_fill(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    int64_t length = (int64_t)array->length, from, to;
    uint64_t bits = element_to_bits(view_kind(array), TRY(element_convert(cx, view_kind(array), arg(args, 0))));
    TRY(read_range(cx, args, 1, length, &from, &to) && require_in_bounds(cx, array));
    to = MIN(to, (int64_t)array->length);
    if (to <= from) return args->receiver;
    unsigned shift = element_shift(view_kind(array));
    char *start = (char *)array->data + (from << shift);
    size_t size = (size_t)(to - from) << shift;
    if (!shift || !bits) {
        memset(start, (uint8_t)bits, size);
    } else {
        element_store(start, shift, 0, bits);
        for (size_t done = 1u << shift; done < size; done *= 2) memcpy(start + done, start, MIN(done, size - done));
    }
    return args->receiver;
}

static Value call_with_element(Context *cx, const Args *args, Value element, size_t index) {
    return call(cx, args->values[0], arg(args, 1), VALUES(element, int64_value((int64_t)index), args->receiver));
}

static Value typed_map(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    size_t length = array->length;
    TRY(require_callable(cx, arg(args, 0)));
    TypedArray *result = TRY(species_create(cx, array, VALUES(int64_value((int64_t)length))));
    for (size_t i = 0; i < length; i++)
        TRY(typed_array_set(cx, result, i, TRY(call_with_element(cx, args, typed_array_get(cx, array, i), i))));
    return cell_value(result);
}

static Value typed_filter(Context *cx, const Args *args) {
    Array *kept = as_array(TRY(array_method_filter(cx, args)));
    TypedArray *result = TRY(species_create(cx, (TypedArray *)args->receiver, VALUES(int64_value(kept->length))));
    return typed_array_fill_from(cx, result, 0, &kept->object, kept->length) ? cell_value(result) : EXCEPTION;
}

static Value typed_reverse(Context *cx, const Args *args) {
    TypedArray *array = TRY(array_to_change(cx, args));
    unsigned shift = element_shift(view_kind(array));
    for (size_t low = 0, high = array->length - 1; low < array->length / 2; low++, high--) {
        uint64_t lower = element_load(array->data, shift, low);
        element_store(array->data, shift, low, element_load(array->data, shift, high));
        element_store(array->data, shift, high, lower);
    }
    return cell_value(array);
}

static Value typed_with(Context *cx, const Args *args) {
    TypedArray *array = TRY(this_valid_array(cx, args));
    size_t length = array->length;
    double index;
    TRY(to_integer(cx, arg(args, 0), &index));
    if (index < 0) index += (double)length;
    Value value = TRY(element_convert(cx, view_kind(array), arg(args, 1)));
    if (index < 0 || index >= (double)view_length(array)) return throw_range_error(cx, "Invalid typed array index");
    TypedArray *result = TRY(typed_array_new(cx, view_kind(array), NULL, length));
    for (size_t i = 0; i < length; i++)
        TRY(typed_array_set(cx, result, i, i == (size_t)index ? value : typed_array_get(cx, array, i)));
    return cell_value(result);
}

/* ---- Sorting */

/* How to turn an element into an unsigned key of the same order. */
typedef struct Ordering {
    uint64_t sign, mask;
    uint64_t infinity; /* the bits of +Infinity, or 0 for an integer */
} Ordering;

static Ordering ordering_of(uint8_t kind) {
    uint64_t sign = (uint64_t)1 << ((8u << element_shift(kind)) - 1);
    bool is_float = kind >= KIND_FLOAT32_ARRAY && kind <= KIND_FLOAT16_ARRAY;
    bool is_signed = is_float || kind == KIND_INT8_ARRAY || kind == KIND_INT16_ARRAY || kind == KIND_INT32_ARRAY ||
                     kind == KIND_BIGINT64_ARRAY;
    return (Ordering){is_signed ? sign : 0, 2 * sign - 1, is_float ? element_to_bits(kind, double_value(INFINITY)) : 0};
}

static inline uint64_t sort_key(Ordering ordering, uint64_t bits) {
    if (ordering.infinity && (bits & ~ordering.sign) > ordering.infinity) return ordering.mask;
    return bits ^ (ordering.infinity && (bits & ordering.sign) ? ordering.mask : ordering.sign);
}

/* Least significant byte first. The result is in `from` or in `to`, whichever is returned. */
ALWAYS_INLINE void *radix_sort(Context *cx, void *from, void *to, size_t length, unsigned shift, Ordering ordering) {
    for (unsigned place = 0; place < 8u << shift && check_interrupt(cx); place += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < length; i++)
            starts[(uint8_t)(sort_key(ordering, element_load(from, shift, i)) >> place) + 1]++;
        if (starts[(uint8_t)(sort_key(ordering, element_load(from, shift, 0)) >> place) + 1] == length) continue;
        for (size_t i = 1; i < 256; i++) starts[i] += starts[i - 1];
        for (size_t i = 0; i < length; i++) {
            uint64_t bits = element_load(from, shift, i);
            element_store(to, shift, starts[(uint8_t)(sort_key(ordering, bits) >> place)]++, bits);
        }
        void *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static bool sort_numerically(Context *cx, TypedArray *array) {
    Ordering ordering = ordering_of(view_kind(array));
    unsigned shift = element_shift(view_kind(array));
    size_t length = array->length, size = length << shift;
    if (length < 48) {
        for (size_t i = 1, j; i < length; i++) {
            uint64_t bits = element_load(array->data, shift, i), other;
            for (j = i;
                 j && sort_key(ordering, other = element_load(array->data, shift, j - 1)) > sort_key(ordering, bits);
                 j--)
                element_store(array->data, shift, j, other);
            element_store(array->data, shift, j, bits);
        }
        return true;
    }
    /* Another thread could change shared elements between counting and placing them. */
    char *spare = memory_alloc(&cx->memory, array->buffer->shared ? 2 * size : size);
    if (!spare) return throw_out_of_memory(cx);
    void *data = array->buffer->shared ? memcpy(spare + size, array->data, size) : array->data;
    memmove(array->data,
            shift == 3 ? radix_sort(cx, data, spare, length, 3, ordering)
                       : radix_sort(cx, data, spare, length, shift, ordering),
            size);
    memory_free(&cx->memory, spare);
    return check_interrupt(cx);
}

static Value typed_sort(Context *cx, const Args *args) {
    TRY(require_comparator(cx, arg(args, 0)));
    TypedArray *array = TRY(array_to_change(cx, args));
    if (is_undefined(arg(args, 0))) return sort_numerically(cx, array) ? cell_value(array) : EXCEPTION;
    Array *list = TRY(array_new(cx, array->length));
    for (size_t i = 0; i < array->length; i++) TRY(array_push(cx, list, typed_array_get(cx, array, i)));
    TRY(sort_list(cx, list, args->values[0]) && typed_array_fill_from(cx, array, 0, &list->object, list->length));
    return cell_value(array);
}

const PropertySpec typed_array_methods[] = {
    GETTER("buffer", typed_buffer),
    GETTER("byteLength", typed_byte_length),
    GETTER("byteOffset", typed_byte_offset),
    GETTER("length", typed_array_length_getter),
    SHARED_ARRAY_METHODS(ON_TYPED_ARRAY),
    METHOD_VARIANT("values", array_method_iterate, 0, ON_TYPED_ARRAY | ITERATE_VALUES << ITERATION_SHIFT),
    METHOD("copyWithin", typed_copy_within, 2),
    METHOD("fill", typed_fill, 1),
    METHOD_VARIANT("filter", typed_filter, 1, ON_TYPED_ARRAY),
    METHOD("map", typed_map, 1),
    METHOD("reverse", typed_reverse, 0),
    METHOD("set", typed_set, 1),
    METHOD("slice", typed_slice, 2),
    METHOD("sort", typed_sort, 1),
    METHOD("subarray", typed_subarray, 2),
    METHOD_VARIANT("toReversed", typed_reverse, 0, MAKES_COPY),
    METHOD_VARIANT("toSorted", typed_sort, 1, MAKES_COPY),
    METHOD("with", typed_with, 2),
    GETTER("@@toStringTag", typed_tag),
    ALIAS("@@iterator", "values"),
    {0},
};
