/* The constructors of typed arrays. */
#include "builtins/typed_array.h"

#include "builtins/array.h"

/* Whether converting an element leaves its bits as they are. */
static bool has_same_bits(uint8_t to, uint8_t from) {
    bool are_integers = (to <= KIND_UINT32_ARRAY && from <= KIND_UINT32_ARRAY) || is_bigint_array_kind(to);
    return to == from || (are_integers && element_shift(to) == element_shift(from) &&
                          !(to == KIND_UINT8_CLAMPED_ARRAY && from == KIND_INT8_ARRAY));
}

bool typed_array_copy(Context *cx, TypedArray *target, size_t to, TypedArray *source) {
    uint8_t kind = view_kind(target), source_kind = view_kind(source);
    unsigned shift = element_shift(kind), source_shift = element_shift(source_kind);
    if (is_bigint_array_kind(kind) != is_bigint_array_kind(source_kind))
        return throw_type_error(cx, "Cannot mix BigInt and other types, use explicit conversions");
    size_t count = source->length, size = count << source_shift;
    const void *data = source->data;
    if (has_same_bits(kind, source_kind)) {
        memmove((char *)target->data + (to << shift), data, size);
        return true;
    }
    if (count && target->buffer->data == source->buffer->data)
        data = memcpy(TRY(heap_alloc_storage(&cx->heap, size)), data, size);
    /* The two kinds of BigInt have the same bits, so these are numbers. */
    Value numbers[64];
    for (size_t done = 0, step; done < count; done += step) {
        step = MIN(count - done, COUNT_OF(numbers));
        elements_to_numbers(source_kind, data, done, numbers, step);
        elements_from_numbers(kind, target->data, to + done, numbers, step);
    }
    return true;
}

bool typed_array_fill_from(Context *cx, TypedArray *target, size_t to, Object *source, int64_t count) {
    uint8_t kind = view_kind(target);
    int64_t i = 0;
    if (source->cell.kind == KIND_ARRAY && holds_numbers(kind) && to + (size_t)count <= target->length) {
        const Array *array = (Array *)source;
        i = (int64_t)elements_from_numbers(kind, target->data, to, array->items, MIN((size_t)count, array->length));
    }
    for (; i < count; i++) TRY(typed_array_set(cx, target, to + (size_t)i, TRY(element_get(cx, source, i))));
    return true;
}

TypedArray *typed_array_construct(Context *cx, Value constructor, const Value *values, size_t count) {
    TypedArray *array = TRY(require_in_bounds(
        cx, TRY(require_typed_array(cx, TRY(construct(cx, constructor, constructor, values, count))))));
    if (count == 1 && (double)array->length < as_number(values[0]))
        FAIL(throw_type_error(cx, "Derived TypedArray constructor created an array which was too small"));
    return array;
}

/* Spec: InitializeTypedArrayFromArrayBuffer */
static TypedArray *view_buffer(Context *cx, const Args *args, uint8_t kind, Object *prototype, ArrayBuffer *buffer) {
    unsigned shift = element_shift(kind);
    int64_t offset, length = 0, unit = 1 << shift;
    TRY(to_index(cx, arg(args, 1), "typed array offset", &offset));
    if (offset % unit)
        FAIL(throw_range_error(cx, "start offset of %V should be a multiple of %d", callee_name(args), (int)unit));
    bool has_length = !is_undefined(arg(args, 2)), tracks = !has_length && buffer->max_length != LENGTH_NONE;
    if (has_length) TRY(to_index(cx, args->values[2], "typed array length", &length));
    if (buffer->is_detached) FAIL(throw_detached(cx));
    int64_t size = (int64_t)array_buffer_length(buffer);
    if (!has_length && !tracks && size % unit)
        FAIL(throw_range_error(cx, "byte length of %V should be a multiple of %d", callee_name(args), (int)unit));
    if (has_length && offset + (length << shift) > size)
        FAIL(throw_range_error(cx, "Invalid typed array length: %lld", (long long)length));
    if (offset > size)
        FAIL(throw_range_error(cx, "Start offset %lld is outside the bounds of the buffer", (long long)offset));
    return view_new(cx, kind, prototype, buffer, (size_t)offset,
                    tracks ? LENGTH_NONE : (size_t)(has_length ? length : (size - offset) >> shift));
}

/* An iterable's values as a list, or else the array-like itself. */
static Object *gather(Context *cx, Value source, int64_t *length) {
    Array *list = array_new(cx, 0);
    Object *result = &list->object;
    if (is_plain_array(cx, source) && protectors_hold(cx, PROTECTOR_ARRAY_ITERATOR)) {
        TRY(iterate_into(cx, list, source));
    } else {
        Value method = TRY(get_method(cx, source, SYMBOL(iterator)));
        Iterator iterator;
        if (is_undefined(method)) {
            result = TRY(to_object(cx, source));
        } else {
            TRY(iterator_from_method(cx, source, method, &iterator));
            for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE;)
                TRY(array_push(cx, list, value));
        }
    }
    return length_of_array_like(cx, result, length) ? result : NULL;
}

static Value typed_array_constructor(Context *cx, const Args *args) {
    uint8_t kind = (uint8_t)callee_variant(args);
    Value source = arg(args, 0);
    int64_t length = 0;
    TRY(require_new(cx, args));
    if (!is_object(source)) TRY(to_index(cx, source, "typed array length", &length));
    Object *prototype = TRY(prototype_from_constructor(cx, args->new_target, typed_array_constructor_id(kind) + 1));
    if (as_any_buffer(source)) return cell_value(view_buffer(cx, args, kind, prototype, (ArrayBuffer *)source));
    TypedArray *typed = as_typed_array(source);
    if (typed) length = (int64_t)TRY(require_in_bounds(cx, typed))->length;
    Object *values = is_object(source) && !typed ? TRY(gather(cx, source, &length)) : NULL;
    TypedArray *array = TRY(typed_array_new(cx, kind, prototype, (size_t)length));
    if (typed) TRY(typed_array_copy(cx, array, 0, typed));
    if (values) TRY(typed_array_fill_from(cx, array, 0, values, length));
    return cell_value(array);
}

static Value abstract_constructor(Context *cx, const Args *args) {
    return throw_type_error(cx, "Abstract class TypedArray not directly constructable");
}

static Value typed_array_from(Context *cx, const Args *args) {
    if (!is_constructor(args->receiver)) return throw_type_error(cx, "%V is not a constructor", args->receiver);
    Value mapper = arg(args, 1);
    if (!is_undefined(mapper)) TRY(require_callable(cx, mapper));
    int64_t length;
    Object *values = TRY(gather(cx, arg(args, 0), &length));
    TypedArray *array = TRY(typed_array_construct(cx, args->receiver, VALUES(int64_value(length))));
    if (is_undefined(mapper))
        return typed_array_fill_from(cx, array, 0, values, length) ? cell_value(array) : EXCEPTION;
    for (int64_t i = 0; i < length; i++) {
        Value value = TRY(element_get(cx, values, i));
        TRY(typed_array_set(cx, array, (size_t)i, TRY(call(cx, mapper, arg(args, 2), VALUES(value, int64_value(i))))));
    }
    return cell_value(array);
}

static Value typed_array_of(Context *cx, const Args *args) {
    TypedArray *array = TRY(typed_array_construct(cx, args->receiver, VALUES(int64_value((int64_t)args->count))));
    for (size_t i = 0; i < args->count; i++) TRY(typed_array_set(cx, array, i, args->values[i]));
    return cell_value(array);
}

static const PropertySpec statics[] = {
    METHOD("of", typed_array_of, 0), METHOD("from", typed_array_from, 1), SPECIES_GETTER, {0}};

DEFINE_CLASS(TypedArray, abstract_constructor, 0, statics, typed_array_methods);

#define ELEMENT_SIZE(size) NUMBER_PROPERTY("BYTES_PER_ELEMENT", size, 0)

static const PropertySpec uint8_statics[] = {
    ELEMENT_SIZE(1),
    METHOD("fromBase64", uint8_array_from_text, 1),
    METHOD_VARIANT("fromHex", uint8_array_from_text, 1, true),
    {0},
};

static const PropertySpec uint8_methods[] = {
    ELEMENT_SIZE(1),
    METHOD("toBase64", uint8_array_to_text, 0),
    METHOD("setFromBase64", uint8_array_set_from_text, 1),
    METHOD_VARIANT("toHex", uint8_array_to_text, 0, true),
    METHOD_VARIANT("setFromHex", uint8_array_set_from_text, 1, true),
    {0},
};

#define AS_SPECS(name, kind, Type)                                                                                     \
    static const PropertySpec name##_size[] = {ELEMENT_SIZE(sizeof(Type)), {0}};                                       \
    const IntrinsicSpec name##Array_intrinsic = {#name "Array",                                                        \
                                                 INTRINSIC_TypedArray,                                                 \
                                                 .native = typed_array_constructor,                                    \
                                                 .length = 3,                                                          \
                                                 .variant = KIND_##kind##_ARRAY,                                       \
                                                 .prototype = INTRINSIC_##name##ArrayPrototype,                        \
                                                 .properties = KIND_##kind##_ARRAY == KIND_UINT8_ARRAY ? uint8_statics \
                                                                                                       : name##_size}; \
    const IntrinsicSpec name##ArrayPrototype_intrinsic = {                                                             \
        #name "Array", INTRINSIC_TypedArrayPrototype, .constructor = INTRINSIC_##name##Array,                          \
        .properties = KIND_##kind##_ARRAY == KIND_UINT8_ARRAY ? uint8_methods : name##_size};
ELEMENT_TYPES(AS_SPECS)
