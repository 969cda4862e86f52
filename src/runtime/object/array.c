#include "runtime/object/array.h"

#include "runtime/object/convert.h"
#include "runtime/object/indexed.h"
#include "runtime/object/layout.h"
#include "runtime/object/typed_array.h"

enum {
    MAX_INLINE_ITEMS = 16,
    MAX_GAP = 1024,         /* a store further than this past the end may make an array sparse */
    MAX_PRESIZE = 32 << 20, /* and so does a length greater than this, when asked for */
};

static bool is_dense(const Array *array) {
    return has_dense_items(&array->object.cell);
}

static bool has_length(const Array *array) {
    return array->object.cell.kind == KIND_ARRAY || array->object.cell.kind == KIND_SPARSE_ARRAY;
}

/* ---- Dense storage */

enum { LONGEST_DOUBLED = 1 << 22 };

/* Moves the elements to new storage for at least `capacity`, after `front` spare slots. */
static bool reallocate(Context *cx, Array *array, size_t front, size_t capacity) {
    size_t size = heap_rounded_size((front + capacity) * sizeof(Value));
    Value *storage = TRY(heap_alloc_storage(&cx->heap, size));
    if (array->length) memcpy(storage + front, array->items, array->length * sizeof(Value));
    array->capacity = (uint32_t)MIN(size / sizeof(Value) - front, DENSE_MAX_LENGTH);
    array->items = storage + front;
    heap_barrier_all(&cx->heap, array);
    return true;
}

bool array_reserve(Context *cx, Array *array, size_t capacity) {
    if (capacity <= array->capacity) return true;
    if (capacity > DENSE_MAX_LENGTH) FAIL(throw_range_error(cx, "Invalid array length"));
    /* Outgrown storage stays until a major collection, so doubling has the lower peak, though it leaves more spare. */
    size_t grown = (size_t)array->length + (array->length < LONGEST_DOUBLED ? array->length + 4 : array->length / 2);
    return reallocate(cx, array, 0, MAX(capacity, grown));
}

bool array_resize(Context *cx, Array *array, size_t length) {
    if (length >= array->length) {
        TRY(array_reserve(cx, array, length));
        array->length = (uint32_t)length;
        return true;
    }
    uint32_t old_length = array->length;
    array->length = (uint32_t)length;
    if (array->capacity > 4096 && length < array->capacity / 8) return reallocate(cx, array, 0, length * 2 + 4);
    memset(array->items + length, 0, (old_length - length) * sizeof(Value));
    return true;
}

void array_drop_front(Array *array, uint32_t count) {
    if (count == 0) return;
    memset(array->items, 0, count * sizeof(Value));
    array->length -= count;
    /* An emptied queue starts again where it is. */
    if (array->length == 0) return;
    array->items += count;
    array->capacity -= count;
}

bool array_open_front(Context *cx, Array *array, uint32_t count) {
    size_t length = (size_t)array->length + count;
    if (length > DENSE_MAX_LENGTH) FAIL(throw_range_error(cx, "Invalid array length"));
    Value *start = array->items ? heap_allocation_start(&cx->heap, array->items) : NULL;
    if (start == (Value *)array) start = (Value *)(array + 1);
    if ((size_t)(array->items - start) < count)
        TRY(reallocate(cx, array, count + length / 2, (size_t)array->length + 2));
    array->items -= count;
    array->capacity += count;
    array->length += count;
    return true;
}

ALWAYS_INLINE Array *allocate(Context *cx, Shape *shape, CellKind kind, size_t capacity) {
    size_t head = kind == KIND_ARGUMENTS ? ARGUMENTS_SIZE : sizeof(Array);
    size_t inside = capacity <= MAX_INLINE_ITEMS ? align_up(capacity, 2) : 0;
    Array *array = heap_alloc(&cx->heap, head + inside * sizeof(Value), kind);
    array->object.cell.shape = ref_of(shape);
    array->items = inside ? (Value *)((char *)array + head) : NULL;
    array->capacity = (uint32_t)inside;
    TRY(capacity <= inside || array_reserve(cx, array, capacity));
    return array;
}

Array *array_new(Context *cx, size_t capacity) {
    return allocate(cx, common_shape(cx, SHAPE_ARRAY), KIND_ARRAY, capacity);
}

static Array *fill(Context *cx, Array *array, const Value *values, size_t count) {
    if (count > MAX_INLINE_ITEMS) {
        memcpy(array->items, values, count * sizeof(Value));
    } else {
        values_copy(array->items, values, count);
    }
    array->length = (uint32_t)count;
    heap_barrier_all(&cx->heap, array);
    return array;
}

Array *array_from(Context *cx, const Value *values, size_t count) {
    return fill(cx, TRY(array_new(cx, count)), values, count);
}

Value array_pair(Context *cx, Value first, Value second) {
    Array *pair = allocate(cx, common_shape(cx, SHAPE_ARRAY), KIND_ARRAY, 2);
    pair->items[0] = first;
    pair->items[1] = second;
    pair->length = 2;
    return cell_value(pair);
}

void array_note_prototype(Array *array, const Object *prototype) {
    Intrinsic parent = prototype ? object_shape(prototype)->intrinsic : INTRINSIC_None;
    bool is_usual = array->object.cell.kind == KIND_INDEXED ? !prototype || parent == INTRINSIC_ObjectPrototype
                                                            : parent == INTRINSIC_ArrayPrototype;
    array->object.cell.flags = (array->object.cell.flags & ~ARRAY_ODD_PROTOTYPE) | (is_usual ? 0 : ARRAY_ODD_PROTOTYPE);
}

Array *array_create(Context *cx, int64_t length, Object *prototype) {
    if (length > UINT32_MAX) FAIL(throw_range_error(cx, "Invalid array length"));
    Shape *shape = prototype ? shape_root(cx, &array_class, prototype, 0) : common_shape(cx, SHAPE_ARRAY);
    bool fits = length <= MAX_PRESIZE;
    Array *array = TRY(allocate(cx, shape, fits ? KIND_ARRAY : KIND_SPARSE_ARRAY, fits ? (size_t)length : 0));
    array->length = (uint32_t)length;
    if (prototype) array_note_prototype(array, prototype);
    return array;
}

Shape *arguments_layout(Context *cx, bool is_strict, Value callee, size_t count,
                        Value properties[ARGUMENTS_PROPERTIES]) {
    properties[0] = int_value((int32_t)count);
    properties[1] = is_strict ? realm_callee_trap(cx) : callee;
    properties[2] = cell_value(INTRINSIC(cx, ArrayValues));
    return common_shape(cx, is_strict ? SHAPE_STRICT_ARGUMENTS : SHAPE_SLOPPY_ARGUMENTS);
}

Array *arguments_new(Context *cx, const Args *args, bool is_strict) {
    Value properties[ARGUMENTS_PROPERTIES];
    Shape *shape = arguments_layout(cx, is_strict, cell_value(args->callee), args->count, properties);
    Array *arguments = TRY(allocate(cx, shape, KIND_ARGUMENTS, args->count));
    arguments->object.cell.flags = ARRAY_ODD_PROTOTYPE;
    memcpy(arguments + 1, properties, sizeof properties);
    return fill(cx, arguments, args->values, args->count);
}

bool array_make_sparse(Context *cx, Array *array) {
    if (array->object.cell.kind == KIND_INDEXED) return indexed_make_plain(cx, &array->object);
    for (uint32_t i = 0; i < array->length; i++) {
        if (array->items[i]) TRY(object_add(cx, &array->object, int_value((int32_t)i), array->items[i], PLAIN));
    }
    array->object.cell.kind = has_length(array) ? KIND_SPARSE_ARRAY : KIND_SPARSE_ARGUMENTS;
    array->items = NULL;
    array->capacity = 0;
    return true;
}

void array_trace(Heap *heap, Object *object) {
    Array *array = (Array *)object;
    if (!array->items) return;
    if (array->items != (Value *)(array + 1)) heap_mark_storage(heap, array->items);
    heap_mark_values(heap, array->items, array->length);
}

/* ---- The exotic methods, for both arrays and `arguments` */

bool is_index_key(Key key) {
    uint32_t index;
    return is_int(key) || key_to_index(key, &index);
}

static bool array_intercepts(Key key) {
    return key == ATOM(length) || is_index_key(key);
}

static Value own_item(const Object *object, Key key) {
    return is_int(key) ? dense_item(object, as_int(key)) : VALUE_HOLE;
}

static bool has_writable_length(const Array *array) {
    return !(array->object.cell.flags & ARRAY_READONLY_LENGTH);
}

Value array_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    Array *array = (Array *)object;
    if (key == ATOM(length)) {
        *out = data_descriptor(int64_value(array->length), has_writable_length(array) ? WRITABLE : 0);
        return VALUE_TRUE;
    }
    if (!is_dense(array)) return ordinary_get_own(cx, object, key, out);
    Value item = own_item(object, key);
    if (item) *out = data_descriptor(item, PLAIN);
    return boolean_value(item);
}

/* Deletes from the end down to `length`, and stops at an element that cannot be deleted. */
static Value truncate_sparse(Context *cx, Array *array, uint32_t length) {
    Object *object = &array->object;
    bool is_short = array->length - length <= object_shape(object)->count;
    Array *keys = is_short ? NULL : TRY(ordinary_own_keys(cx, object));
    for (uint32_t i = is_short ? array->length - length : keys->length, index; i-- > 0;) {
        Key key = is_short ? key_from_index(cx, (int64_t)length + i) : keys->items[i];
        if (!key_to_index(key, &index) || index < length || TRY(ordinary_delete(cx, object, key)) == VALUE_TRUE)
            continue;
        array->length = index + 1;
        return VALUE_FALSE;
    }
    array->length = length;
    return VALUE_TRUE;
}

/* Spec: ArraySetLength */
static Value define_length(Context *cx, Array *array, const Descriptor *given) {
    Descriptor descriptor = *given, current;
    uint32_t length = 0;
    if (given->has & HAS_VALUE) {
        double exact;
        TRY(to_uint32(cx, given->value, &length));
        TRY(to_number(cx, given->value, &exact));
        if (exact != length) return throw_range_error(cx, "Invalid array length");
        descriptor.value = int64_value(length);
    } else {
        length = array->length;
    }
    TRY(array_get_own(cx, &array->object, ATOM(length), &current));
    if (!is_compatible_descriptor(cx, true, &descriptor, &current)) return VALUE_FALSE;
    bool freezes = given->has & ~given->attributes & WRITABLE;
    if (is_dense(array) && (freezes || length > MAX(array->capacity, MAX_PRESIZE))) TRY(array_make_sparse(cx, array));
    if (is_dense(array)) return boolean_value(TRY(array_resize(cx, array, length)));
    if (freezes) array->object.cell.flags |= ARRAY_READONLY_LENGTH;
    if (length < array->length) return truncate_sparse(cx, array, length);
    array->length = length;
    return VALUE_TRUE;
}

bool dense_accepts(const Array *array, Key key, const Descriptor *descriptor) {
    uint8_t set = (descriptor->attributes & descriptor->has) | (own_item(&array->object, key) ? ~descriptor->has : 0);
    return !(descriptor->has & (HAS_GETTER | HAS_SETTER)) && (set & PLAIN) == PLAIN;
}

void dense_define(Context *cx, Array *array, Key key, const Descriptor *descriptor) {
    Value *item = &array->items[as_int(key)];
    store(cx, array, item, descriptor->has & HAS_VALUE ? descriptor->value : hole_to_undefined(*item));
}

/* Makes a sparse array dense again, if it can be, and if `count` elements would fill enough of it. */
static bool try_to_make_dense(Context *cx, Array *array, size_t count) {
    Object *object = &array->object;
    Shape *shape = object_shape(object);
    if (array->length / 8 > count || array->length > DENSE_MAX_LENGTH || shape_is(shape, SHAPE_NOT_EXTENSIBLE))
        return true;
    if (!has_length(array) || !has_writable_length(array) || shape_is(shape, SHAPE_WATCHED)) return true;
    ShapeKeys keys = shape_keys(cx, shape);
    for (uint32_t i = 0; i < keys.count; i++) {
        if (keys.keys[i] && (!is_int(keys.keys[i]) || keys.attributes[i] != PLAIN)) return true;
    }
    Shape *root = shape_root(cx, &array_class, shape->prototype, 0);
    Value *items = TRY(heap_alloc_storage(&cx->heap, array->length * sizeof(Value)));
    for (uint32_t i = 0; i < keys.count; i++) {
        if (keys.keys[i]) items[as_int(keys.keys[i])] = *shape_slot(shape, object, i);
    }
    *array = (Array){
        {{ref_of(root), KIND_ARRAY, object->cell.age, object->cell.flags}}, items, array->length, array->length};
    heap_barrier_all(&cx->heap, array);
    return true;
}

bool array_expect(Context *cx, Object *object, int64_t count) {
    if (object->cell.kind != KIND_SPARSE_ARRAY || count <= MAX_PRESIZE) return true;
    if (count > DENSE_MAX_LENGTH) FAIL(throw_range_error(cx, "Invalid array length"));
    return try_to_make_dense(cx, (Array *)object, (size_t)count);
}

static Value array_define_own(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    Array *array = (Array *)object;
    uint32_t index;
    if (!key_to_index(key, &index)) return define_length(cx, array, descriptor);
    if (is_dense(array)) {
        bool is_near = index < MAX((size_t)array->length * 2, array->capacity) + MAX_GAP && index < DENSE_MAX_LENGTH;
        if (is_near && dense_accepts(array, key, descriptor)) {
            if (index >= array->length) TRY(array_resize(cx, array, (size_t)index + 1));
            dense_define(cx, array, key, descriptor);
            return VALUE_TRUE;
        }
        TRY(array_make_sparse(cx, array));
    }
    if (index >= array->length && !has_writable_length(array)) return VALUE_FALSE;
    if (TRY(ordinary_define(cx, object, key, descriptor)) == VALUE_FALSE) return VALUE_FALSE;
    array->length = MAX(array->length, index + 1);
    /* It may be being filled in, as from the end. */
    uint32_t count = object_shape(object)->count;
    bool is_checkpoint = count >= 64 && (count & (count - 1)) == 0;
    return boolean_value(!is_checkpoint || TRY(try_to_make_dense(cx, array, count)));
}

Value array_remove(Context *cx, Object *object, Key key) {
    if (key == ATOM(length)) return VALUE_FALSE;
    if (own_item(object, key)) ((Array *)object)->items[as_int(key)] = VALUE_HOLE;
    return is_dense((Array *)object) ? VALUE_TRUE : ordinary_delete(cx, object, key);
}

Array *append_own_keys(Context *cx, Array *list, Object *object, Key first_name) {
    Array *rest = TRY(ordinary_own_keys(cx, object));
    uint32_t i = 0;
    for (; i < rest->length && is_index_key(rest->items[i]); i++) TRY(array_push(cx, list, rest->items[i]));
    if (first_name) TRY(array_push(cx, list, first_name));
    for (; i < rest->length; i++) TRY(array_push(cx, list, rest->items[i]));
    return list;
}

Array *array_own_keys(Context *cx, Object *object) {
    Array *array = (Array *)object, *keys = array_new(cx, 0);
    for (uint32_t i = 0; is_dense(array) && i < array->length; i++) {
        if (array->items[i]) TRY(array_push(cx, keys, int_value((int32_t)i)));
    }
    return append_own_keys(cx, keys, object, has_length(array) ? ATOM(length) : 0);
}

Value array_prevent_extensions(Context *cx, Object *object) {
    if (is_dense((Array *)object)) TRY(array_make_sparse(cx, (Array *)object));
    return ordinary_prevent_extensions(cx, object);
}

static const ExoticOps array_ops = DENSE_OPS(array_intercepts, array_define_own, array_own_keys),
                       arguments_ops = DENSE_OPS(is_index_key, array_define_own, array_own_keys);

const ObjectClass array_class = {
    .name = "Array", .kind = KIND_ARRAY, .size = sizeof(Array), .trace = array_trace, .exotic = &array_ops};
const ObjectClass arguments_class = {
    .name = "Arguments", .kind = KIND_ARGUMENTS, .size = sizeof(Array), .trace = array_trace, .exotic = &arguments_ops};

/* ---- Operations */

Value is_array(Context *cx, Value value) {
    while (is_proxy(value)) {
        value = cell_value(((Proxy *)value)->target);
        if (!value) return throw_type_error(cx, "Cannot perform 'IsArray' on a proxy that has been revoked");
    }
    return boolean_value(is_object(value) && has_length(as_array(value)));
}

Array *list_from_array_like(Context *cx, Value value) {
    if (!is_object(value)) FAIL(throw_type_error(cx, "CreateListFromArrayLike called on non-object"));
    int64_t length;
    TRY(length_of_array_like(cx, as_object(value), &length));
    Array *list = TRY(array_new(cx, (size_t)length));
    if (holds_numbers(as_cell(value)->kind) && (int64_t)((TypedArray *)value)->length == length)
        TRY(typed_array_append_to(cx, list, (TypedArray *)value, 0));
    for (int64_t i = list->length; i < length; i++)
        TRY(array_push(cx, list, TRY(object_get_index(cx, as_object(value), i))));
    return list;
}
