/* DataView. An accessor's variant is the kind of typed array with the same element. */
#include "builtins/typed_array.h"

static bool check_range(Context *cx, ArrayBuffer *buffer, int64_t offset, int64_t length) {
    if (buffer->is_detached) return throw_detached(cx);
    int64_t size = (int64_t)array_buffer_length(buffer);
    if (offset > size)
        return throw_range_error(cx, "Start offset %lld is outside the bounds of the buffer", (long long)offset);
    return offset + length <= size || throw_range_error(cx, "Invalid DataView length %lld", (long long)length);
}

static Value data_view_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    ArrayBuffer *buffer = as_any_buffer(arg(args, 0));
    if (!buffer) return throw_type_error(cx, "First argument to DataView constructor must be an ArrayBuffer");
    int64_t offset, length = 0;
    TRY(to_index(cx, arg(args, 1), "DataView offset", &offset) && check_range(cx, buffer, offset, 0));
    bool has_length = !is_undefined(arg(args, 2));
    int64_t room = (int64_t)array_buffer_length(buffer) - offset;
    if (has_length) TRY(to_index(cx, args->values[2], "DataView length", &length));
    if (length > room) return throw_range_error(cx, "Invalid DataView length %lld", (long long)length);
    Object *prototype = TRY(prototype_from_constructor(cx, args->new_target, INTRINSIC_DataViewPrototype));
    TRY(check_range(cx, buffer, offset, length));
    size_t fixed_length = has_length ? (size_t)length : buffer->max_length == LENGTH_NONE ? (size_t)room : LENGTH_NONE;
    return cell_value(view_new(cx, KIND_OTHER, prototype, buffer, (size_t)offset, fixed_length));
}

static TypedArray *this_view(Context *cx, const Args *args) {
    return this_instance(cx, args, &data_view_class);
}

static Value data_view_buffer(Context *cx, const Args *args) {
    return cell_value(TRY(this_view(cx, args))->buffer);
}

static Value data_view_byte_length(Context *cx, const Args *args) {
    return int64_value((int64_t)TRY(require_in_bounds(cx, TRY(this_view(cx, args))))->length);
}

static Value data_view_byte_offset(Context *cx, const Args *args) {
    return int64_value((int64_t)TRY(require_in_bounds(cx, TRY(this_view(cx, args))))->offset);
}

static inline bool read_offset(Context *cx, Value value, int64_t *offset) {
    *offset = as_int(value);
    return (is_int(value) && *offset >= 0) || to_index(cx, value, "DataView offset", offset);
}

static inline void *locate(Context *cx, TypedArray *view, int64_t offset, unsigned shift) {
    size_t end = (size_t)offset + (1u << shift);
    if (UNLIKELY(end > view->length) && end > TRY(require_in_bounds(cx, view))->length)
        FAIL(throw_range_error(cx, "Offset is outside the bounds of the DataView"));
    return (char *)view->data + offset;
}

static inline uint64_t order_bytes(uint64_t bits, unsigned shift, Value is_little_endian) {
    return to_boolean(is_little_endian) ? bits : __builtin_bswap64(bits) >> (64 - (8u << shift));
}

/* Each size is a constant, so this compiles to one move. */
static inline void copy_element(void *to, const void *from, unsigned shift) {
    switch (shift) {
    case 0: memcpy(to, from, 1); break;
    case 1: memcpy(to, from, 2); break;
    case 2: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

/* Spec: GetViewValue */
static Value data_view_get(Context *cx, const Args *args) {
    TypedArray *view = TRY(this_view(cx, args));
    uint8_t kind = (uint8_t)callee_variant(args);
    int64_t offset;
    uint64_t bits = 0;
    TRY(read_offset(cx, arg(args, 0), &offset));
    copy_element(&bits, TRY(locate(cx, view, offset, element_shift(kind))), element_shift(kind));
    return element_from_bits(cx, kind, order_bytes(bits, element_shift(kind), arg(args, 1)));
}

/* Spec: SetViewValue */
static Value data_view_set(Context *cx, const Args *args) {
    TypedArray *view = TRY(this_view(cx, args));
    uint8_t kind = (uint8_t)callee_variant(args);
    int64_t offset;
    TRY(read_offset(cx, arg(args, 0), &offset));
    uint64_t bits = order_bytes(element_to_bits(kind, TRY(element_convert(cx, kind, arg(args, 1)))),
                                element_shift(kind), arg(args, 2));
    copy_element(TRY(locate(cx, view, offset, element_shift(kind))), &bits, element_shift(kind));
    return VALUE_UNDEFINED;
}

#define ACCESSORS(name, kind)                                           \
    METHOD_VARIANT("get" #name, data_view_get, 1, KIND_##kind##_ARRAY), \
        METHOD_VARIANT("set" #name, data_view_set, 2, KIND_##kind##_ARRAY)

static const PropertySpec methods[] = {
    GETTER("buffer", data_view_buffer),
    GETTER("byteLength", data_view_byte_length),
    GETTER("byteOffset", data_view_byte_offset),
    ACCESSORS(Int8, INT8),
    ACCESSORS(Uint8, UINT8),
    ACCESSORS(Int16, INT16),
    ACCESSORS(Uint16, UINT16),
    ACCESSORS(Int32, INT32),
    ACCESSORS(Uint32, UINT32),
    ACCESSORS(Float16, FLOAT16),
    ACCESSORS(Float32, FLOAT32),
    ACCESSORS(Float64, FLOAT64),
    ACCESSORS(BigInt64, BIGINT64),
    ACCESSORS(BigUint64, BIGUINT64),
    TO_STRING_TAG("DataView"),
    {0},
};

DEFINE_CLASS(DataView, data_view_constructor, 1, NULL, methods);
