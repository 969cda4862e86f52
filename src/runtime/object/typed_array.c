#include "runtime/object/typed_array.h"

#include "base/number.h"
#include "base/unicode.h"
#include "runtime/object/array.h"
#include "runtime/object/bigint.h"
#include "runtime/object/convert.h"

bool view_update(TypedArray *view) {
    ArrayBuffer *buffer = view->buffer;
    size_t size = array_buffer_length(buffer), room = (size - view->offset) >> element_shift(view_kind(view));
    size_t length = view->fixed_length == LENGTH_NONE ? room : view->fixed_length;
    bool in_bounds = !buffer->is_detached && view->offset <= size && length <= room;
    view->data = buffer->data + (in_bounds ? view->offset : 0);
    view->length = in_bounds ? length : 0;
    return in_bounds;
}

Value throw_detached(Context *cx) {
    return throw_type_error(cx, "Cannot perform this operation on a detached or out-of-bounds ArrayBuffer");
}

TypedArray *require_typed_array(Context *cx, Value value) {
    TypedArray *array = as_typed_array(value);
    if (!array) throw_type_error(cx, "%V is not a typed array.", value);
    return array;
}

TypedArray *require_in_bounds(Context *cx, TypedArray *view) {
    if (!view_update(view)) FAIL(throw_detached(cx));
    return view;
}

bool typed_array_checked_length(Context *cx, Object *object, int64_t *out) {
    TypedArray *array = TRY(require_typed_array(cx, cell_value(object)));
    if (!view_length(array)) TRY(require_in_bounds(cx, array));
    *out = (int64_t)array->length;
    return true;
}

bool buffer_source_bytes(Value value, uint8_t **data, size_t *size) {
    TypedArray *view = as_any_view(value);
    ArrayBuffer *buffer = view ? view->buffer : as_any_buffer(value);
    if (!buffer) return false;
    *size = view ? view_byte_length(view) : array_buffer_length(buffer);
    *data = view ? view->data : buffer->data;
    return true;
}

TypedArray *view_new(Context *cx, uint8_t kind, Object *prototype, ArrayBuffer *buffer, size_t offset, size_t length) {
    bool is_typed = is_typed_array_kind(kind);
    if (!prototype)
        prototype = realm_intrinsic(cx, cx->realm,
                                    is_typed ? typed_array_constructor_id(kind) + 1 : INTRINSIC_DataViewPrototype);
    TypedArray *view =
        object_create(cx, is_typed ? &typed_array_classes[kind - KIND_INT8_ARRAY] : &data_view_class, prototype);
    view->buffer = buffer;
    view->offset = offset;
    view->fixed_length = length;
    view_update(view);
    if (!buffer->shared) {
        view->next_view = buffer->views;
        STORE(cx, buffer, views, view);
    }
    return view;
}

TypedArray *typed_array_new(Context *cx, uint8_t kind, Object *prototype, size_t length) {
    if (length > BUFFER_MAX_LENGTH) FAIL(throw_range_error(cx, "Invalid typed array length: %zu", length));
    return view_new(cx, kind, prototype, TRY(array_buffer_new(cx, length << element_shift(kind))), 0, length);
}

/* ---- Elements */

Value element_convert(Context *cx, uint8_t kind, Value value) {
    if (is_bigint_array_kind(kind)) return cell_value(to_bigint(cx, value));
    if (is_number(value)) return value;
    double number;
    TRY(to_number(cx, value, &number));
    return number_value(number);
}

typedef union Element {
    uint64_t bits;
    float single;
    double number;
} Element;

ALWAYS_INLINE Value from_bits(Context *cx, uint8_t kind, uint64_t bits) {
    switch (kind) {
    case KIND_INT8_ARRAY: return int_value((int8_t)bits);
    case KIND_INT16_ARRAY: return int_value((int16_t)bits);
    case KIND_UINT16_ARRAY: return int_value((uint16_t)bits);
    case KIND_INT32_ARRAY: return int_value((int32_t)bits);
    case KIND_UINT32_ARRAY: return int64_value((uint32_t)bits);
    case KIND_FLOAT16_ARRAY: return number_value(float16_to_double((uint16_t)bits));
    case KIND_FLOAT32_ARRAY: return number_value((Element){bits}.single);
    case KIND_FLOAT64_ARRAY: return number_value((Element){bits}.number);
    case KIND_BIGINT64_ARRAY: return cell_value(bigint_from_int64(cx, (int64_t)bits));
    case KIND_BIGUINT64_ARRAY: return cell_value(bigint_from_uint64(cx, bits));
    default: return int_value((uint8_t)bits);
    }
}

ALWAYS_INLINE uint64_t to_bits(uint8_t kind, Value converted) {
    if (is_bigint_array_kind(kind)) return bigint_to_uint64(as_bigint(converted));
    double number = as_number(converted);
    switch (kind) {
    case KIND_UINT8_CLAMPED_ARRAY: return number >= 255 ? 255 : number > 0 ? (uint64_t)lrint(number) : 0;
    case KIND_FLOAT16_ARRAY: return float16_from_double(number);
    case KIND_FLOAT32_ARRAY: return (uint32_t)(Element){.single = (float)number}.bits;
    case KIND_FLOAT64_ARRAY: return (Element){.number = number}.bits;
    default: return (uint32_t)(is_int(converted) ? as_int(converted) : double_to_int32(number));
    }
}

Value element_from_bits(Context *cx, uint8_t kind, uint64_t bits) {
    return from_bits(cx, kind, bits);
}

uint64_t element_to_bits(uint8_t kind, Value converted) {
    return to_bits(kind, converted);
}

ALWAYS_INLINE void load_each(uint8_t kind, const void *data, size_t from, Value *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = from_bits(NULL, kind, element_load(data, element_shift(kind), from + i));
}

ALWAYS_INLINE size_t store_each(uint8_t kind, void *data, size_t to, const Value *numbers, size_t count) {
    size_t i = 0;
    for (; i < count && is_number(numbers[i]); i++)
        element_store(data, element_shift(kind), to + i, to_bits(kind, numbers[i]));
    return i;
}

/* Compiles the loop once more for each of the usual kinds. */
#define BY_KIND(loop, kind, ...)                                          \
    (kind == KIND_UINT8_ARRAY     ? loop(KIND_UINT8_ARRAY, __VA_ARGS__)   \
     : kind == KIND_INT32_ARRAY   ? loop(KIND_INT32_ARRAY, __VA_ARGS__)   \
     : kind == KIND_FLOAT32_ARRAY ? loop(KIND_FLOAT32_ARRAY, __VA_ARGS__) \
     : kind == KIND_FLOAT64_ARRAY ? loop(KIND_FLOAT64_ARRAY, __VA_ARGS__) \
                                  : loop(kind, __VA_ARGS__))

void elements_to_numbers(uint8_t kind, const void *data, size_t from, Value *numbers, size_t count) {
    BY_KIND(load_each, kind, data, from, numbers, count);
}

size_t elements_from_numbers(uint8_t kind, void *data, size_t to, const Value *numbers, size_t count) {
    return BY_KIND(store_each, kind, data, to, numbers, count);
}

bool typed_array_append_to(Context *cx, Array *list, const TypedArray *array, size_t from) {
    if (from >= array->length) return true;
    size_t count = array->length - from;
    TRY(array_reserve(cx, list, list->length + count));
    elements_to_numbers(view_kind(array), array->data, from, list->items + list->length, count);
    list->length += (uint32_t)count;
    return true;
}

static bool has_index(TypedArray *array, size_t index) {
    return index < array->length || index < view_length(array);
}

Value typed_array_get(Context *cx, TypedArray *array, size_t index) {
    if (!has_index(array, index)) return VALUE_UNDEFINED;
#define AS_LOAD(name, kind, Type) \
    case KIND_##kind##_ARRAY:     \
        return from_bits(cx, KIND_##kind##_ARRAY, element_load(array->data, element_shift(KIND_##kind##_ARRAY), index));
    switch (view_kind(array)) { ELEMENT_TYPES(AS_LOAD) }
    __builtin_unreachable();
}

bool typed_array_set(Context *cx, TypedArray *array, size_t index, Value value) {
    uint8_t kind = view_kind(array);
    uint64_t bits = to_bits(kind, TRY(element_convert(cx, kind, value)));
    if (has_index(array, index)) element_store(array->data, element_shift(kind), index, bits);
    return true;
}

/* ---- The exotic methods */

/* Spec: CanonicalNumericIndexString. A number that cannot be an index gives SIZE_MAX. */
static bool parse_numeric_key(Key key, size_t *index) {
    *index = is_int(key) ? (size_t)as_int(key) : SIZE_MAX;
    if (is_int(key)) return true;
    if (!is_string(key) || !as_string(key)->length) return false;
    String *atom = as_string(key);
    Chars chars = {.data = atom->data, .length = atom->length, .wide = atom->cell.flags & STRING_WIDE};
    uint16_t first = chars_at(chars, 0);
    if (!is_ascii_digit(first) && first != '-' && first != 'I' && first != 'N') return false;
    char text[32];
    double number = number_from_chars(chars);
    number_format(number, text);
    if (!chars_equal(chars, chars_from_ascii(text))) return chars_equal(chars, chars_from_ascii("-0"));
    if (number >= 0 && number < 0x1p53 && number == floor(number)) *index = (size_t)number;
    return true;
}

static bool is_numeric_key(Key key) {
    size_t index;
    return parse_numeric_key(key, &index);
}

static size_t key_index(Key key) {
    size_t index;
    parse_numeric_key(key, &index);
    return index;
}

static Value typed_has(Context *cx, Object *object, Key key) {
    return boolean_value(has_index((TypedArray *)object, key_index(key)));
}

static Value typed_get(Context *cx, Object *object, Key key, Value receiver) {
    return typed_array_get(cx, (TypedArray *)object, key_index(key));
}

static Value typed_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    *out = data_descriptor(typed_array_get(cx, (TypedArray *)object, key_index(key)), PLAIN);
    return boolean_value(!is_undefined(out->value));
}

static Value typed_define_own(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    TypedArray *array = (TypedArray *)object;
    if (!has_index(array, key_index(key)) || (descriptor->has & (HAS_GETTER | HAS_SETTER))) return VALUE_FALSE;
    if (descriptor->has & ~descriptor->attributes & PLAIN) return VALUE_FALSE;
    if (descriptor->has & HAS_VALUE) TRY(typed_array_set(cx, array, key_index(key), descriptor->value));
    return VALUE_TRUE;
}

static Value typed_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    TypedArray *array = (TypedArray *)object;
    if (receiver == cell_value(object))
        return typed_array_set(cx, array, key_index(key), value) ? VALUE_TRUE : EXCEPTION;
    return has_index(array, key_index(key)) ? ordinary_set(cx, object, key, value, receiver) : VALUE_TRUE;
}

static Value typed_remove(Context *cx, Object *object, Key key) {
    return boolean_value(!has_index((TypedArray *)object, key_index(key)));
}

static Array *typed_own_keys(Context *cx, Object *object) {
    size_t length = view_length((TypedArray *)object);
    Array *others = TRY(ordinary_own_keys(cx, object)), *keys = TRY(array_new(cx, length + others->length));
    for (size_t i = 0; i < length; i++) TRY(array_push(cx, keys, key_from_index(cx, (int64_t)i)));
    for (uint32_t i = 0; i < others->length; i++) TRY(array_push(cx, keys, others->items[i]));
    return keys;
}

static Value typed_prevent_extensions(Context *cx, Object *object) {
    TypedArray *array = (TypedArray *)object;
    bool can_vary =
        array->fixed_length == LENGTH_NONE || (array->buffer->max_length != LENGTH_NONE && !array->buffer->shared);
    return can_vary ? VALUE_FALSE : ordinary_prevent_extensions(cx, object);
}

static const ExoticOps typed_ops = {
    .intercepts = is_numeric_key,
    .get_own = typed_get_own,
    .define_own = typed_define_own,
    .has = typed_has,
    .get = typed_get,
    .set = typed_set,
    .remove = typed_remove,
    .own_keys = typed_own_keys,
    .prevent_extensions = typed_prevent_extensions,
};

static void trace_view(Heap *heap, Object *object) {
    heap_mark_cell(heap, ((TypedArray *)object)->buffer);
}

#define AS_CLASS(name, kind, Type) \
    {#name "Array", KIND_##kind##_ARRAY, .size = sizeof(TypedArray), .trace = trace_view, .exotic = &typed_ops},
const ObjectClass typed_array_classes[] = {ELEMENT_TYPES(AS_CLASS)};
const ObjectClass data_view_class = {"DataView", .size = sizeof(TypedArray), .trace = trace_view};
