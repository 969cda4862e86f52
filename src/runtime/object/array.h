/* runtime/object/array.h: arrays and unmapped `arguments` objects.
 *
 * A dense array (KIND_ARRAY) is extensible, and its length and elements are writable, enumerable and configurable.
 * items[0 .. length) are values or holes, and items[length .. capacity) are holes. Anything else makes it sparse: its
 * elements become ordinary properties, as they are on every other object. One that was frozen while dense keeps `items`
 * too, for reading. */
#pragma once

#include "runtime/object/object.h"

enum { DENSE_MAX_LENGTH = 1 << 27 };

enum {
    ARRAY_READONLY_LENGTH = 1 << 0,
    ARRAY_ODD_PROTOTYPE = 1 << 1, /* PROTECTOR_NO_INDEXES says nothing about what it inherits */
};

struct Array {
    Object object;
    Value *items; /* points into storage, or just after this struct; NULL when capacity is 0 */
    uint32_t length, capacity;
};

extern const ObjectClass array_class, arguments_class;

/* Empty, with room for `capacity` elements. Can fail only past 2,000. An array also serves C as a list of values. */
Array *array_new(Context *cx, size_t capacity);
Array *array_from(Context *cx, const Value *values, size_t count);
/* An entry: `[first, second]`. Never fails. */
Value array_pair(Context *cx, Value first, Value second);
/* Spec: ArrayCreate. A NULL `prototype` means Array.prototype. */
Array *array_create(Context *cx, int64_t length, Object *prototype);
Array *arguments_new(Context *cx, const Args *args, bool is_strict);
/* The shape of a new `arguments` object, and the values of its inline slots. Its elements may follow those. */
enum { ARGUMENTS_PROPERTIES = 3, ARGUMENTS_SIZE = sizeof(Array) + 4 * sizeof(Value) };
Shape *arguments_layout(Context *cx, bool is_strict, Value callee, size_t count,
                        Value properties[ARGUMENTS_PROPERTIES]);
/* Before storing `count` elements in any object: readies a very long array for them, or refuses too many. */
[[nodiscard]] bool array_expect(Context *cx, Object *object, int64_t count);
/* Spec: IsArray */
Value is_array(Context *cx, Value value);
/* Spec: CreateListFromArrayLike. The result is new, dense and without holes. */
Array *list_from_array_like(Context *cx, Value value);

/* ---- For dense arrays only. None of these runs script. */

bool array_reserve(Context *cx, Array *array, size_t capacity);
/* Cuts the array short, or extends it with holes. */
bool array_resize(Context *cx, Array *array, size_t length);
/* Removes the first `count` elements in constant time. */
void array_drop_front(Array *array, uint32_t count);
/* Opens `count` holes at the front, in amortized constant time for each. */
bool array_open_front(Context *cx, Array *array, uint32_t count);

static inline bool array_push(Context *cx, Array *array, Value value) {
    if (UNLIKELY(array->length == array->capacity)) TRY(array_reserve(cx, array, (size_t)array->length + 1));
    store(cx, array, &array->items[array->length++], value);
    return true;
}

/* For any object with `items`. */
static inline bool inherits_no_elements(const Context *cx, const Object *object) {
    if (object->cell.flags & ARRAY_ODD_PROTOTYPE) return false;
    if (protectors_hold(cx, PROTECTOR_NO_INDEXES_ANYWHERE)) return true;
    const Object *prototype = object_shape(object)->prototype;
    return !prototype || (intrinsic_realm(prototype)->protectors & PROTECTOR_NO_INDEXES);
}

/* The object as a dense array that inherits no elements, so that a hole reads as undefined and may be filled; or NULL.
 * Ask again after anything that may run script. */
static inline Array *as_simple_array(const Context *cx, Object *object) {
    return object->cell.kind == KIND_ARRAY && inherits_no_elements(cx, object) ? (Array *)object : NULL;
}

/* The same for reading alone, which a frozen array allows too. */
static inline const Array *as_readable_array(const Context *cx, Object *object) {
    bool is_frozen = object->cell.kind == KIND_SPARSE_ARRAY && ((Array *)object)->items;
    return (is_frozen || object->cell.kind == KIND_ARRAY) && inherits_no_elements(cx, object) ? (Array *)object : NULL;
}

/* Whether the value is a dense array with this realm's prototype and no named properties. */
static inline bool is_plain_array(const Context *cx, Value value) {
    return has_shape(value, cx->realm->shapes[SHAPE_ARRAY]) && as_cell(value)->kind == KIND_ARRAY;
}

/* Whether the cell is a dense array, a dense `arguments` object or an indexed object. */
static inline bool has_dense_items(const Cell *cell) {
    return cell->kind >= KIND_ARRAY && cell->kind <= KIND_INDEXED;
}

/* An element that can be read with no further ado, or a hole. */
static inline Value dense_item(const Object *object, int64_t index) {
    const Array *array = (const Array *)object;
    return LIKELY(has_dense_items(&object->cell) && index < array->length) ? array->items[index] : VALUE_HOLE;
}

static inline Value hole_to_undefined(Value value) {
    return value ? value : VALUE_UNDEFINED;
}

[[nodiscard]] bool array_make_sparse(Context *cx, Array *array);
/* Sets ARRAY_ODD_PROTOTYPE to suit `prototype`. */
void array_note_prototype(Array *array, const Object *prototype);
/* For exotic objects: appends the ordinary own keys to `list`, with `first_name` (unless 0) after the indexes. */
Array *append_own_keys(Context *cx, Array *list, Object *object, Key first_name);

/* ---- What indexed objects share with arrays */

bool is_index_key(Key key);
void array_trace(Heap *heap, Object *object);
/* Whether the descriptor leaves a PLAIN data property, which dense_define then stores at an index below the length. */
bool dense_accepts(const Array *array, Key key, const Descriptor *descriptor);
void dense_define(Context *cx, Array *array, Key key, const Descriptor *descriptor);
Value array_get_own(Context *cx, Object *object, Key key, Descriptor *out);
Value array_remove(Context *cx, Object *object, Key key);
Array *array_own_keys(Context *cx, Object *object);
Value array_prevent_extensions(Context *cx, Object *object);

#define DENSE_OPS(intercepts_key, define, keys) \
    {.intercepts = intercepts_key,              \
     .get_own = array_get_own,                  \
     .define_own = define,                      \
     .remove = array_remove,                    \
     .own_keys = keys,                          \
     .prevent_extensions = array_prevent_extensions}
