/* wasm/runtime/gc_objects.c: structs and arrays. They are opaque to JavaScript, and all have one shape. */
#include "wasm/runtime/state.h"

static_assert(sizeof(WasmObject) == FIRST_FIELD_OFFSET);
constexpr uint64_t MAX_ARRAY_SIZE = 1 << 30;

static void trace_object(Heap *heap, Object *object) {
    const WasmType *type = ((WasmObject *)object)->type;
    if (type->kind == HEAP_ARRAY) {
        const WasmArray *array = (WasmArray *)object;
        if (is_reference_type(type->members.items[0]))
            heap_mark_values(heap, (const Value *)array->elements, array->length);
        return;
    }
    for (uint32_t i = 0; i < type->members.count; i++) {
        if (is_reference_type(type->members.items[i])) heap_mark(heap, *(Value *)((char *)object + type->offsets[i]));
    }
}

static Value throw_opaque(Context *cx) {
    return throw_type_error(cx, "WebAssembly objects are opaque");
}

static Value reject_define(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    return throw_opaque(cx);
}

static Value reject_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    return throw_opaque(cx);
}

static Value reject_delete(Context *cx, Object *object, Key key) {
    return throw_opaque(cx);
}

static Value reject_set_prototype(Context *cx, Object *object, Object *prototype) {
    return throw_opaque(cx);
}

static Value is_extensible(Context *cx, Object *object) {
    return VALUE_FALSE;
}

static Value reject_prevent_extensions(Context *cx, Object *object) {
    return throw_opaque(cx);
}

static const ExoticOps opaque_ops = {.define_own = reject_define,
                                     .set = reject_set,
                                     .remove = reject_delete,
                                     .set_prototype = reject_set_prototype,
                                     .is_extensible = is_extensible,
                                     .prevent_extensions = reject_prevent_extensions};
static const ObjectClass opaque_class = {"WasmObject", KIND_WASM_OBJECT, .size = sizeof(WasmObject),
                                         .trace = trace_object, .exotic = &opaque_ops};

Shape *wasm_create_object_shape(Context *cx) {
    return shape_root(cx, &opaque_class, nullptr, 0);
}

static void *allocate_object(Context *cx, const WasmType *type, size_t size) {
    WasmObject *object = TRY(heap_alloc(&cx->heap, size, KIND_WASM_OBJECT));
    object->object.cell.shape = ref_of((void *)cx->wasm->object_shape.value);
    object->type = type;
    return object;
}

WasmObject *wasm_struct_new(Context *cx, const WasmType *type) {
    WasmObject *object = TRY(allocate_object(cx, type, type->size));
    for (uint32_t i = 0; i < type->members.count; i++) {
        if (is_reference_type(type->members.items[i])) *(Value *)((char *)object + type->offsets[i]) = VALUE_NULL;
    }
    return object;
}

WasmArray *wasm_array_new(Context *cx, const WasmType *type, uint32_t length) {
    uint64_t size = (uint64_t)length << type_shift(type->members.items[0]);
    if (size > MAX_ARRAY_SIZE) FAIL(wasm_trap(cx, TRAP_ARRAY_SIZE));
    WasmArray *array = TRY(allocate_object(cx, type, sizeof(WasmArray) + size));
    array->length = length;
    for (uint32_t i = 0; i < length && is_reference_type(type->members.items[0]); i++)
        ((Value *)array->elements)[i] = VALUE_NULL;
    return array;
}

void wasm_array_fill(Context *cx, WasmArray *array, uint32_t to, uint32_t count) {
    ValueType type = array->header.type->members.items[0];
    size_t element_size = (size_t)1 << type_shift(type), size = count * element_size;
    uint8_t *start = array->elements + to * element_size;
    if (is_reference_type(type)) {
        for (uint32_t i = 0; i < count; i++) store(cx, array, (Value *)start + i, cx->wasm->transfer->bits);
        return;
    }
    memcpy(start, cx->wasm->transfer, MIN(element_size, size));
    for (size_t filled = element_size; filled < size; filled *= 2)
        memcpy(start + filled, start, MIN(filled, size - filled));
}

/* The elements from `from` on, or NULL after a trap. */
static const void *get_segment_range(Context *cx, uint32_t segment, ValueType type, uint32_t from, uint32_t count) {
    if (is_reference_type(type)) {
        const Tuple *elements = get_element_segment(cx, segment);
        if (!is_in_bounds(from, count, elements->count)) FAIL(wasm_trap(cx, TRAP_SEGMENT_BOUNDS));
        return elements->items + from;
    }
    Span data = get_data_segment(cx, segment);
    if (!is_in_bounds(from, (uint64_t)count << type_shift(type), data.size)) FAIL(wasm_trap(cx, TRAP_DATA_BOUNDS));
    return cx->wasm_instance->module->module->bytes + data.offset + from;
}

bool wasm_array_init(Context *cx, uint32_t segment, WasmArray *array, uint32_t to, uint32_t from, uint32_t count) {
    ValueType type = array->header.type->members.items[0];
    const void *elements = TRY(get_segment_range(cx, segment, type, from, count));
    memcpy(array->elements + ((size_t)to << type_shift(type)), elements, (size_t)count << type_shift(type));
    if (is_reference_type(type)) heap_barrier_all(&cx->heap, array);
    return true;
}

WasmArray *wasm_array_from_segment(Context *cx, uint32_t segment, const WasmType *type, uint32_t from, uint32_t count) {
    TRY(get_segment_range(cx, segment, type->members.items[0], from, count));
    WasmArray *array = TRY(wasm_array_new(cx, type, count));
    wasm_array_init(cx, segment, array, 0, from, count);
    return array;
}
