/* api/functions.c: calls in both directions, and native classes. */
#include "api/api.h"

/* What a native function captures. */
enum { CAPTURED_NATIVE, CAPTURED_DATA };

typedef struct Instance {
    Object object;
    const bide_class *definition;
    void *data;
} Instance;

static void finalize_instance(Context *cx, Object *object) {
    Instance *instance = (Instance *)object;
    if (instance->data && instance->definition->finalize) instance->definition->finalize(instance->data);
}

static const ObjectClass instance_class = {.name = "Object", .size = sizeof(Instance), .finalize = finalize_instance};

/* As doubles, so that no pointer of the host's can pass for a cell. */
static Value pointer_value(const void *pointer) {
    return double_value((double)(uintptr_t)pointer);
}

static void *captured_pointer(const Function *function, size_t index) {
    return (void *)(uintptr_t)as_double(function->captured[index]);
}

static bool check_all(Context *cx, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) TRY(api_check(cx, values[i]));
    return true;
}

bide_value bide_call(bide_runtime *runtime, bide_value function, bide_value self, const bide_value *arguments,
                     size_t count) {
    ENTER(runtime);
    TRY(api_check(cx, function) && api_check(cx, self) && check_all(cx, arguments, count));
    return call(cx, function, self, arguments, count);
}

bide_value bide_construct(bide_runtime *runtime, bide_value constructor, const bide_value *arguments, size_t count) {
    ENTER(runtime);
    TRY(api_check(cx, constructor) && check_all(cx, arguments, count));
    return construct(cx, constructor, constructor, arguments, count);
}

static Value call_native(Context *cx, const Args *args, void *data) {
    bide_native *native = (bide_native *)captured_pointer(args->callee, CAPTURED_NATIVE);
    /* If the function switches fibers, the collector finds the callee-saved registers in this frame. */
    __builtin_unwind_init();
    const uint32_t *outer = cx->vm->callout, entry_depth = cx->vm->entry_depth;
    cx->vm->callout = &entry_depth;
    Value result = native(runtime_of(cx), &(bide_args){args->receiver, args->values, args->count, data});
    cx->vm->callout = outer;
    return api_check(cx, result);
}

static Value call_function(Context *cx, const Args *args) {
    uint64_t halves = (uint64_t)(uint32_t)args->callee->captured[CAPTURED_DATA + 1] << 32;
    return call_native(cx, args, (void *)(uintptr_t)(halves | (uint32_t)args->callee->captured[CAPTURED_DATA]));
}

static Value call_method(Context *cx, const Args *args) {
    const bide_class *definition = captured_pointer(args->callee, CAPTURED_DATA);
    return call_native(cx, args, TRY(bide_instance_data(runtime_of(cx), args->receiver, definition)));
}

static Function *wrap(Context *cx, Native entry, const char *name, uint16_t flags, const Value *captured,
                      size_t count) {
    FunctionTemplate *function_template =
        function_template_new(cx, entry, TRY(text_value(cx, name ? name : "")), 0, flags);
    Function *function = function_from_template(cx, function_template, (uint32_t)count);
    memcpy(function->captured, captured, count * sizeof(Value));
    return function;
}

bide_value bide_function(bide_runtime *runtime, const char *name, bide_native *native, void *data) {
    ENTER(runtime);
    if (!native) return throw_type_error(cx, "A native function cannot be NULL");
    /* `data` may be any 64 bits, so it is kept as two int32 halves. */
    uint64_t bits = (uintptr_t)data;
    return cell_value(wrap(cx, call_function, name, 0,
                           VALUES(pointer_value(native), int_value((int32_t)bits), int_value((int32_t)(bits >> 32)))));
}

static Instance *instance_new(Context *cx, const bide_class *definition, Value constructor) {
    Instance *instance = TRY(object_create_from(cx, &instance_class, constructor, INTRINSIC_ObjectPrototype));
    instance->definition = definition;
    return instance;
}

static Value call_constructor(Context *cx, const Args *args) {
    const bide_class *definition = captured_pointer(args->callee, 0);
    if (!definition->construct) return throw_type_error(cx, "Illegal constructor");
    if (is_undefined(args->new_target)) {
        return throw_type_error(cx, "Class constructor %s cannot be invoked without 'new'", definition->name);
    }
    Instance *instance = TRY(instance_new(cx, definition, args->new_target));
    instance->data =
        definition->construct(runtime_of(cx), &(bide_args){cell_value(instance), args->values, args->count});
    return api_check(cx, instance->data ? cell_value(instance) : EXCEPTION);
}

bide_value bide_class_new(bide_runtime *runtime, const bide_class *definition) {
    ENTER(runtime);
    Function *constructor =
        TRY(wrap(cx, call_constructor, definition->name, FUNCTION_CONSTRUCTOR, VALUES(pointer_value(definition))));
    Object *prototype = object_new(cx);
    TRY(object_define_value(cx, &constructor->object, ATOM(prototype), cell_value(prototype), 0));
    TRY(object_define_value(cx, prototype, ATOM(constructor), cell_value(constructor), HIDDEN));
    for (const bide_method *method = definition->methods; method && method->name; method++) {
        Value function = cell_value(TRY(
            wrap(cx, call_method, method->name, 0, VALUES(pointer_value(method->native), pointer_value(definition)))));
        Descriptor descriptor = method->is_getter ? accessor_descriptor(function, VALUE_UNDEFINED, CONFIGURABLE)
                                                  : data_descriptor(function, HIDDEN);
        TRY(object_define(cx, prototype, key_from_c(cx, method->name), &descriptor));
    }
    return cell_value(constructor);
}

bide_value bide_instance_new(bide_runtime *runtime, bide_value constructor, void *data) {
    ENTER(runtime);
    if (!is_native(TRY(api_check(cx, constructor)), call_constructor) || !data) {
        return throw_type_error(cx, "An instance needs a constructor from bide_class_new, and data");
    }
    Instance *instance = TRY(instance_new(cx, captured_pointer(as_function(constructor), 0), constructor));
    instance->data = data;
    return cell_value(instance);
}

void *bide_instance_data(bide_runtime *runtime, bide_value value, const bide_class *definition) {
    Instance *instance = value ? as_instance(value, &instance_class) : NULL;
    if (instance && instance->definition == definition && instance->data) return instance->data;
    ENTER(runtime);
    FAIL(throw_type_error(cx, "%V is not a %s", TRY(api_check(cx, value)), definition->name));
}
