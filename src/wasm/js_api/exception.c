/* wasm/js_api/exception.c: WebAssembly.Tag, JSTag and Exception. */
#include "runtime/interpreter/error.h"
#include "wasm/js_api/js_api.h"

static Value construct_tag(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmTagPrototype));
    Value names = is_object(arg(args, 0)) ? TRY(value_get(cx, args->values[0], ATOM(parameters))) : VALUE_UNDEFINED;
    if (!is_object(names))
        return throw_type_error(cx, "WebAssembly.Tag(): Argument 0 must be a tag type with 'parameters'");
    Array *list = array_new(cx, 0);
    TRY(iterate_into(cx, list, names));
    if (list->length > MAX_PARAMETERS)
        return throw_type_error(cx, "WebAssembly.Tag(): Argument 0 has more than %u parameters", MAX_PARAMETERS);
    ValueType types[list->length + 1];
    for (uint32_t i = 0; i < list->length; i++) types[i] = TRY(to_value_type(cx, list->items[i]));
    return cell_value(
        wasm_tag_new(cx, prototype, TRY(register_function_type(cx, (TypeList){types, list->length}, (TypeList){}))));
}

DEFINE_INTERFACE(Tag, construct_tag, 1, nullptr);

static Object *create_js_tag(Context *cx, Object *prototype) {
    TagObject *tag = wasm_tag_new(
        cx, prototype,
        register_function_type(cx, (TypeList){&(ValueType){reference_type(HEAP_EXTERN, true)}, 1}, (TypeList){}));
    tag->is_js_tag = true;
    return &tag->object;
}

const IntrinsicSpec WasmJSTag_intrinsic = {.parent = INTRINSIC_WasmTagPrototype, .create = create_js_tag};

static Value construct_exception(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmExceptionPrototype));
    TagObject *tag = TRY(require_argument(cx, args, 0, &wasm_tag_class));
    if (tag->is_js_tag) return throw_type_error(cx, "WebAssembly.Exception(): Argument 0 cannot be WebAssembly.JSTag");
    if (!is_object(arg(args, 1)))
        return throw_type_error(cx, "WebAssembly.Exception(): Exception values argument must be an object");
    Array *values = array_new(cx, 0);
    TRY(iterate_into(cx, values, args->values[1]));
    TypeList types = tag->type->parameters;
    if (values->length != types.count)
        return throw_type_error(cx, "WebAssembly.Exception(): The tag has %u values, not %u", types.count,
                                values->length);
    ExceptionObject *exception = wasm_exception_new(cx, prototype, tag);
    for (uint32_t i = 0; i < types.count; i++) {
        TRY(wasm_from_js(cx, values->items[i], types.items[i], &exception->payload[i]));
        heap_barrier_all(&cx->heap, exception);
    }
    if (!is_nullish(arg(args, 2)) && to_boolean(TRY(get_option(cx, args->values[2], ATOM(traceStack))))) {
        Object *error = error_new(cx, INTRINSIC_Error, VALUE_UNDEFINED);
        STORE(cx, exception, stack, TRY(object_get(cx, error, ATOM(stack))));
    }
    return cell_value(exception);
}

static Value get_argument(Context *cx, const Args *args) {
    const ExceptionObject *exception = TRY(this_instance(cx, args, &wasm_exception_class));
    const TagObject *tag = TRY(require_argument(cx, args, 0, &wasm_tag_class));
    uint64_t index;
    TRY(to_address(cx, arg(args, 1), false, "Index", &index));
    if (tag != exception->tag)
        return throw_type_error(cx, "WebAssembly.Exception.getArg(): First argument does not match exception tag");
    if (index >= tag->type->parameters.count)
        return throw_range_error(cx, "WebAssembly.Exception.getArg(): invalid index argument");
    return wasm_to_js(cx, exception->payload[index], tag->type->parameters.items[index]);
}

static Value has_tag(Context *cx, const Args *args) {
    const ExceptionObject *exception = TRY(this_instance(cx, args, &wasm_exception_class));
    return boolean_value(exception->tag == TRY(require_argument(cx, args, 0, &wasm_tag_class)));
}

static Value get_stack(Context *cx, const Args *args) {
    return ((ExceptionObject *)TRY(this_instance(cx, args, &wasm_exception_class)))->stack;
}

DEFINE_INTERFACE(Exception, construct_exception, 2, nullptr, OPERATION("getArg", get_argument, 2),
                 OPERATION("is", has_tag, 1), ATTRIBUTE("stack", get_stack, nullptr));
