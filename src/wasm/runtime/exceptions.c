/* wasm/runtime/exceptions.c: tags, and the exceptions that carry them. Any other thrown value has WebAssembly.JSTag. */
#include "wasm/runtime/state.h"

static void trace_exception(Heap *heap, Object *object) {
    const ExceptionObject *exception = (ExceptionObject *)object;
    TypeList types = exception->tag->type->parameters;
    for (uint32_t i = 0; i < types.count; i++) {
        if (is_reference_type(types.items[i])) heap_mark(heap, exception->payload[i].bits);
    }
}

const ObjectClass wasm_tag_class = {"WebAssembly.Tag", .size = sizeof(TagObject)};
const ObjectClass wasm_exception_class = {"WebAssembly.Exception", .value_count = 2, .size = sizeof(ExceptionObject),
                                          .trace = trace_exception};

TagObject *wasm_tag_new(Context *cx, Object *prototype, const WasmType *type) {
    TagObject *tag = object_create(cx, &wasm_tag_class, prototype ? prototype : INTRINSIC(cx, WasmTagPrototype));
    tag->type = type;
    return tag;
}

ExceptionObject *wasm_exception_new(Context *cx, Object *prototype, TagObject *tag) {
    const Shape *shape =
        shape_root(cx, &wasm_exception_class, prototype ? prototype : INTRINSIC(cx, WasmExceptionPrototype), 0);
    ExceptionObject *exception =
        object_alloc(cx, shape, sizeof *exception + tag->type->parameters.count * sizeof(WasmValue));
    exception->tag = tag;
    exception->stack = VALUE_UNDEFINED;
    return exception;
}

void wasm_throw(Context *cx, TagObject *tag) {
    const WasmValue *payload = cx->wasm->transfer;
    if (tag->is_js_tag) {
        throw_value(cx, payload->bits);
        return;
    }
    /* The collector does not see the payload until it is copied. */
    WasmValue copy[tag->type->parameters.count + 1];
    size_t size = tag->type->parameters.count * sizeof *payload;
    memcpy(copy, payload, size);
    KEEP_ALIVE(copy);
    ExceptionObject *exception = wasm_exception_new(cx, nullptr, tag);
    memcpy(exception->payload, copy, size);
    throw_value(cx, cell_value(exception));
}

static Value get_thrown_value(Value exception) {
    return exception == THROWN_NULL ? VALUE_NULL : exception;
}

void wasm_rethrow(Context *cx, Value exception) {
    throw_value(cx, get_thrown_value(exception));
}

Value wasm_catch(Context *cx) {
    Value exception = catch_exception(cx);
    return is_null(exception) ? THROWN_NULL : exception;
}

bool wasm_match_tag(Context *cx, Value exception, const TagObject *tag) {
    const ExceptionObject *object = as_instance(exception, &wasm_exception_class);
    if (!object) {
        cx->wasm->transfer->bits = get_thrown_value(exception);
        return tag->is_js_tag;
    }
    if (object->tag == tag)
        memcpy(cx->wasm->transfer, object->payload, tag->type->parameters.count * sizeof(WasmValue));
    return object->tag == tag;
}
