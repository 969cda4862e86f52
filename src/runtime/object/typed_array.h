/* runtime/object/typed_array.h: views of buffers. The interpreter and compiled code index typed arrays directly. */
#pragma once

#include "runtime/object/array_buffer.h"

/* An index below `length` is always in bounds of `data`; any other index takes the exotic methods. Detaching or
 * resizing a buffer updates both fields in each of its views. A DataView has this layout too, with bytes
 * for elements. */
typedef struct TypedArray {
    Object object;
    void *data;
    size_t length;
    ArrayBuffer *buffer;
    struct TypedArray *next_view;
    size_t offset;       /* in bytes */
    size_t fixed_length; /* or LENGTH_NONE */
} TypedArray;

/* In the order of their kinds. */
#define ELEMENT_TYPES(X) /* name, kind, C type */ \
    X(Int8, INT8, int8_t)                         \
    X(Uint8, UINT8, uint8_t)                      \
    X(Uint8Clamped, UINT8_CLAMPED, uint8_t)       \
    X(Int16, INT16, int16_t)                      \
    X(Uint16, UINT16, uint16_t)                   \
    X(Int32, INT32, int32_t)                      \
    X(Uint32, UINT32, uint32_t)                   \
    X(Float32, FLOAT32, float)                    \
    X(Float64, FLOAT64, double)                   \
    X(Float16, FLOAT16, uint16_t)                 \
    X(BigInt64, BIGINT64, int64_t)                \
    X(BigUint64, BIGUINT64, uint64_t)

extern const ObjectClass typed_array_classes[], data_view_class;

static inline bool is_typed_array_kind(uint8_t kind) {
    return kind >= KIND_INT8_ARRAY && kind <= KIND_BIGUINT64_ARRAY;
}

static inline bool is_bigint_array_kind(uint8_t kind) {
    return kind == KIND_BIGINT64_ARRAY || kind == KIND_BIGUINT64_ARRAY;
}

static inline Intrinsic typed_array_constructor_id(uint8_t kind) {
    return INTRINSIC_Int8Array + 2 * (kind - KIND_INT8_ARRAY);
}

/* The base-2 logarithm of an element's size. */
static inline unsigned element_shift(uint8_t kind) {
#define AS_SHIFT(name, kind, Type) (sizeof(Type) > 1) + (sizeof(Type) > 2) + (sizeof(Type) > 4),
    static const uint8_t shifts[] = {ELEMENT_TYPES(AS_SHIFT)};
#undef AS_SHIFT
    return is_typed_array_kind(kind) ? shifts[kind - KIND_INT8_ARRAY] : 0;
}

/* These give NULL for any other value. */
static inline TypedArray *as_typed_array(Value value) {
    return is_cell(value) && is_typed_array_kind(as_cell(value)->kind) ? (TypedArray *)value : NULL;
}

static inline TypedArray *as_any_view(Value value) {
    return as_typed_array(value) ? (TypedArray *)value : as_instance(value, &data_view_class);
}

static inline uint8_t view_kind(const TypedArray *view) {
    return view->object.cell.kind;
}

/* Recomputes `data` and `length`. False if the view is detached or out of bounds. */
bool view_update(TypedArray *view);

/* Also sees what other threads have added to a shared buffer. */
static inline size_t view_length(TypedArray *view) {
    if (UNLIKELY(view->fixed_length == LENGTH_NONE)) view_update(view);
    return view->length;
}

static inline size_t view_byte_length(TypedArray *view) {
    return view_length(view) << element_shift(view_kind(view));
}

TypedArray *require_typed_array(Context *cx, Value value);
/* Throws if a view is detached or out of bounds. Its `length` is then up to date. */
TypedArray *require_in_bounds(Context *cx, TypedArray *view);
COLD Value throw_detached(Context *cx);
/* Spec: ValidateTypedArray then TypedArrayLength. */
[[nodiscard]] bool typed_array_checked_length(Context *cx, Object *array, int64_t *out);

/* The bytes of any buffer or view. False, without throwing, for another value. Use KEEP_ALIVE(value) after them. */
bool buffer_source_bytes(Value value, uint8_t **data, size_t *size);

/* A typed array of `kind`, or a DataView for KIND_OTHER. A NULL `prototype` means the usual one. Never fails. */
TypedArray *view_new(Context *cx, uint8_t kind, Object *prototype, ArrayBuffer *buffer, size_t offset, size_t length);
/* A zeroed typed array with a buffer of its own. */
TypedArray *typed_array_new(Context *cx, uint8_t kind, Object *prototype, size_t length);

/* Spec: ToBigInt or ToNumber, as `kind` asks. May run script. */
Value element_convert(Context *cx, uint8_t kind, Value value);
/* Spec: RawBytesToNumeric and NumericToRawBytes, on the low bits of a word. Neither fails. */
Value element_from_bits(Context *cx, uint8_t kind, uint64_t bits);
uint64_t element_to_bits(uint8_t kind, Value converted);

/* Many elements at once, for the kinds that hold numbers. */
static inline bool holds_numbers(uint8_t kind) {
    return is_typed_array_kind(kind) && !is_bigint_array_kind(kind);
}
void elements_to_numbers(uint8_t kind, const void *data, size_t from, Value *numbers, size_t count);
/* Stops at a value that is no number, and returns how many it stored. */
size_t elements_from_numbers(uint8_t kind, void *data, size_t to, const Value *numbers, size_t count);
/* Appends the elements from `from` on to a dense array. */
[[nodiscard]] bool typed_array_append_to(Context *cx, Array *list, const TypedArray *array, size_t from);

static inline uint64_t element_load(const void *data, unsigned shift, size_t index) {
    switch (shift) {
    case 0: return ((const uint8_t *)data)[index];
    case 1: return ((const uint16_t *)data)[index];
    case 2: return ((const uint32_t *)data)[index];
    default: return ((const uint64_t *)data)[index];
    }
}

static inline void element_store(void *data, unsigned shift, size_t index, uint64_t bits) {
    switch (shift) {
    case 0: ((uint8_t *)data)[index] = (uint8_t)bits; break;
    case 1: ((uint16_t *)data)[index] = (uint16_t)bits; break;
    case 2: ((uint32_t *)data)[index] = (uint32_t)bits; break;
    default: ((uint64_t *)data)[index] = bits;
    }
}

/* Spec: TypedArrayGetElement and TypedArraySetElement. Any index is allowed. */
Value typed_array_get(Context *cx, TypedArray *array, size_t index);
bool typed_array_set(Context *cx, TypedArray *array, size_t index, Value value);
