/* wasm/js_api/namespace.c: the WebAssembly object and its functions. The asynchronous ones do their work at once, and
 * settle their promise in a later task. */
#include "runtime/async/jobs.h"
#include "runtime/async/promise.h"
#include "runtime/object/typed_array.h"
#include "wasm/js_api/js_api.h"

static Value validate(Context *cx, const Args *args) {
    WasmModule *module = decode_module(cx, "WebAssembly.validate", arg(args, 0), arg(args, 1));
    if (module) {
        wasm_module_release(module);
        return VALUE_TRUE;
    }
    bool is_invalid = !cx->termination && is_object(cx->exception) &&
                      object_shape(as_object(cx->exception))->prototype == INTRINSIC(cx, CompileErrorPrototype);
    return is_invalid && catch_exception(cx) ? VALUE_FALSE : EXCEPTION;
}

/* ---- Compiling and instantiating */

typedef enum { RESULT_MODULE, RESULT_INSTANCE, RESULT_BOTH } ResultKind;
enum { TASK_PROMISE, TASK_KIND, TASK_MODULE, TASK_IMPORTS };

/* For RESULT_INSTANCE, the imports have been read. */
static Value create_result(Context *cx, ResultKind kind, Value module_value, Value imports) {
    if (kind == RESULT_MODULE) return module_value;
    ModuleObject *module = (ModuleObject *)module_value;
    const Tuple *values =
        kind == RESULT_INSTANCE ? (Tuple *)imports : TRY(read_imports(cx, "WebAssembly.instantiate", module, imports));
    Value instance = TRY(create_instance(cx, module, values, INTRINSIC(cx, WasmInstancePrototype)));
    if (kind == RESULT_INSTANCE) return instance;
    Object *result = object_new(cx);
    object_add(cx, result, ATOM(module), module_value, PLAIN);
    object_add(cx, result, ATOM(instance), instance, PLAIN);
    return cell_value(result);
}

static Value run_task(Context *cx, const Args *args) {
    const Value *task = args->callee->captured;
    Value result = create_result(cx, as_int(task[TASK_KIND]), task[TASK_MODULE], task[TASK_IMPORTS]);
    Promise *promise = as_promise(task[TASK_PROMISE]);
    return result ? undefined_unless_failed(promise_resolve(cx, promise, result)) : promise_reject_caught(cx, promise);
}

static bool start_task(Context *cx, const char *caller, Promise *promise, ResultKind kind, Value source, Value imports,
                       Value options) {
    if (!is_undefined(imports) && !is_object(imports))
        return throw_type_error(cx, "%s(): Argument 1 must be an object", caller);
    ModuleObject *module =
        kind == RESULT_INSTANCE ? (ModuleObject *)source : TRY(compile_module(cx, caller, source, options));
    if (kind == RESULT_INSTANCE) imports = cell_value(TRY(read_imports(cx, caller, module, imports)));
    Value task = cell_value(
        closure_new(cx, run_task, 0, VALUES(cell_value(promise), int_value(kind), cell_value(module), imports)));
    if (cx->vm->enqueue_task) return cx->vm->enqueue_task(cx, task, VALUE_UNDEFINED);
    jobs_push_call(cx, task, VALUE_UNDEFINED);
    return true;
}

static Value start_compilation(Context *cx, const char *caller, ResultKind kind, Value source, Value second,
                               Value third) {
    Promise *promise = promise_new(cx);
    bool is_started = kind == RESULT_MODULE ? start_task(cx, caller, promise, kind, source, VALUE_UNDEFINED, second)
                                            : start_task(cx, caller, promise, kind, source, second, third);
    return is_started ? cell_value(promise) : promise_reject_caught(cx, promise);
}

/* In this and the streaming functions, the variant is a ResultKind. */
static Value compile_or_instantiate(Context *cx, const Args *args) {
    bool has_module = callee_variant(args) == RESULT_BOTH && as_instance(arg(args, 0), &wasm_module_class);
    const char *caller = callee_variant(args) == RESULT_MODULE ? "WebAssembly.compile" : "WebAssembly.instantiate";
    return start_compilation(cx, caller, has_module ? RESULT_INSTANCE : callee_variant(args), arg(args, 0),
                             arg(args, 1), arg(args, 2));
}

static Value compile_body(Context *cx, const Args *args) {
    const Value *captured = args->callee->captured;
    ResultKind kind = as_int(captured[0]);
    const char *caller = kind == RESULT_MODULE ? "WebAssembly.compileStreaming" : "WebAssembly.instantiateStreaming";
    return start_compilation(cx, caller, kind, arg(args, 0), captured[1], captured[2]);
}

static Value compile_streaming(Context *cx, const Args *args) {
    Value body = cx->vm->read_wasm_response
                     ? cx->vm->read_wasm_response(cx, arg(args, 0))
                     : throw_type_error(cx, "WebAssembly.%V() needs a host with fetch", callee_name(args));
    if (!body) return promise_reject_caught(cx, promise_new(cx));
    Function *next =
        closure_new(cx, compile_body, 1, VALUES(int_value(callee_variant(args)), arg(args, 1), arg(args, 2)));
    return cell_value(promise_then(cx, TRY(promise_from(cx, body)), cell_value(next), VALUE_UNDEFINED));
}

/* ---- Promise Integration */

const ObjectClass wasm_suspending_class = {"WebAssembly.Suspending", .value_count = 1,
                                           .size = sizeof(SuspendingObject)};

static Value construct_suspending(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmSuspendingPrototype));
    if (!is_callable(arg(args, 0)))
        return throw_type_error(cx, "WebAssembly.Suspending(): Argument 0 must be a function");
    SuspendingObject *suspending = object_create(cx, &wasm_suspending_class, prototype);
    suspending->callable = args->values[0];
    return cell_value(suspending);
}

DEFINE_INTERFACE(Suspending, construct_suspending, 1, nullptr);

static Value call_promising(Context *cx, const Args *args) {
    return wasm_call_promising(cx, args->callee->captured[0], args);
}

static Value create_promising(Context *cx, const Args *args) {
    const WasmFunction *function = as_wasm_function(arg(args, 0));
    if (!function)
        return throw_type_error(cx, "WebAssembly.promising(): Argument 0 must be a WebAssembly exported function");
    return cell_value(closure_new(cx, call_promising, function->type->parameters.count, args->values, 1));
}

#define INTERFACE(name) INTRINSIC_PROPERTY(#name, Wasm##name, HIDDEN)
#define ERROR_CLASS(name) INTRINSIC_PROPERTY(#name, name, HIDDEN)

static const PropertySpec members[] = {
    OPERATION("compile", compile_or_instantiate, 1, RESULT_MODULE),
    OPERATION("validate", validate, 1),
    OPERATION("instantiate", compile_or_instantiate, 1, RESULT_BOTH),
    INTERFACE(Module),
    INTERFACE(Instance),
    INTERFACE(Table),
    INTERFACE(Memory),
    INTERFACE(Global),
    INTERFACE(Tag),
    INTRINSIC_PROPERTY("JSTag", WasmJSTag, CONFIGURABLE),
    INTERFACE(Exception),
    ERROR_CLASS(CompileError),
    ERROR_CLASS(LinkError),
    ERROR_CLASS(RuntimeError),
    OPERATION("compileStreaming", compile_streaming, 1, RESULT_MODULE),
    OPERATION("instantiateStreaming", compile_streaming, 1, RESULT_BOTH),
    INTERFACE(Suspending),
    OPERATION("promising", create_promising, 1),
    ERROR_CLASS(SuspendError),
    TO_STRING_TAG("WebAssembly"),
    {0},
};

const IntrinsicSpec WebAssembly_intrinsic = {"WebAssembly", .properties = members};
