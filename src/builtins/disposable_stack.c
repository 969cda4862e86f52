/* DisposableStack and AsyncDisposableStack. A method's variant is true for the async one. */
#include "builtins/builtins.h"
#include "runtime/async/promise.h"
#include "runtime/interpreter/disposal.h"

typedef struct DisposableStack {
    Object object;
    Disposals *resources;
    Promise *promise; /* of disposeAsync */
    bool is_disposed;
} DisposableStack;

static const ObjectClass classes[] = {
    {"DisposableStack", .value_count = 2, .size = sizeof(DisposableStack)},
    {"AsyncDisposableStack", .value_count = 2, .size = sizeof(DisposableStack)},
};

static DisposableStack *this_stack(Context *cx, const Args *args) {
    return this_instance(cx, args, &classes[callee_variant(args)]);
}

static DisposableStack *this_pending_stack(Context *cx, const Args *args) {
    DisposableStack *stack = TRY(this_stack(cx, args));
    if (stack->is_disposed)
        FAIL(throw_reference_error(cx, "Cannot call %V on an already-disposed %s", callee_name(args),
                                   object_class(&stack->object)->name));
    return stack;
}

static DisposableStack *stack_new(Context *cx, Value constructor, bool is_async) {
    Intrinsic prototype = is_async ? INTRINSIC_AsyncDisposableStackPrototype : INTRINSIC_DisposableStackPrototype;
    DisposableStack *stack = TRY(object_create_from(cx, &classes[is_async], constructor, prototype));
    STORE(cx, stack, resources, disposals_new(cx));
    return stack;
}

static Value sync_constructor(Context *cx, const Args *args) {
    return require_new(cx, args) ? cell_value(stack_new(cx, args->new_target, false)) : EXCEPTION;
}

static Value async_constructor(Context *cx, const Args *args) {
    return require_new(cx, args) ? cell_value(stack_new(cx, args->new_target, true)) : EXCEPTION;
}

static Value stack_use(Context *cx, const Args *args) {
    Disposals *resources = TRY(this_pending_stack(cx, args))->resources;
    TRY(disposals_add(cx, resources, arg(args, 0), callee_variant(args)));
    return arg(args, 0);
}

static Value call_with_adopted(Context *cx, const Args *args) {
    return call(cx, args->callee->captured[0], VALUE_UNDEFINED, VALUES(args->receiver));
}

static Value stack_adopt(Context *cx, const Args *args) {
    Disposals *resources = TRY(this_pending_stack(cx, args))->resources;
    Value callback = TRY(require_callable(cx, arg(args, 1)));
    Value method = cell_value(closure_new(cx, call_with_adopted, 0, VALUES(callback)));
    TRY(disposals_add_method(cx, resources, arg(args, 0), method, callee_variant(args)));
    return arg(args, 0);
}

static Value stack_defer(Context *cx, const Args *args) {
    Disposals *resources = TRY(this_pending_stack(cx, args))->resources;
    Value callback = TRY(require_callable(cx, arg(args, 0)));
    return undefined_unless_failed(
        disposals_add_method(cx, resources, VALUE_UNDEFINED, callback, callee_variant(args)));
}

static Value stack_move(Context *cx, const Args *args) {
    DisposableStack *stack = TRY(this_pending_stack(cx, args)),
                    *moved = TRY(stack_new(cx, VALUE_UNDEFINED, callee_variant(args)));
    STORE(cx, moved, resources, stack->resources);
    stack->resources = NULL;
    stack->is_disposed = true;
    return cell_value(moved);
}

static Value stack_is_disposed(Context *cx, const Args *args) {
    return boolean_value(TRY(this_stack(cx, args))->is_disposed);
}

/* Runs up to the next await, which enters it again. */
static Value continue_disposal(Context *cx, Value data, Value result, bool is_rejected) {
    DisposableStack *stack = (DisposableStack *)data;
    for (;; is_rejected = true, result = TRY(catch_exception(cx))) {
        if (is_rejected) TRY(disposals_fail(cx, stack->resources, result));
        Value awaited = disposals_run(cx, stack->resources);
        if (!awaited) return undefined_unless_failed(promise_reject_caught(cx, stack->promise));
        if (awaited == cell_value(stack->resources))
            return undefined_unless_failed(promise_resolve(cx, stack->promise, VALUE_UNDEFINED));
        if (promise_await_native(cx, awaited, continue_disposal, data)) return VALUE_UNDEFINED;
    }
}

static Value stack_dispose(Context *cx, const Args *args) {
    DisposableStack *stack = TRY(this_stack(cx, args));
    if (stack->is_disposed) return VALUE_UNDEFINED;
    stack->is_disposed = true;
    return undefined_unless_failed(disposals_run(cx, stack->resources));
}

static Value stack_dispose_async(Context *cx, const Args *args) {
    Promise *promise = promise_new(cx);
    DisposableStack *stack = this_stack(cx, args);
    if (!stack) return promise_reject_caught(cx, promise);
    if (stack->is_disposed) return promise_resolve(cx, promise, VALUE_UNDEFINED) ? cell_value(promise) : EXCEPTION;
    STORE(cx, stack, promise, promise);
    stack->is_disposed = true;
    TRY(continue_disposal(cx, args->receiver, VALUE_UNDEFINED, false));
    return cell_value(promise);
}

#define STACK_METHODS(is_async)                                                                             \
    METHOD_VARIANT("use", stack_use, 1, is_async), METHOD_VARIANT("adopt", stack_adopt, 2, is_async),       \
        METHOD_VARIANT("defer", stack_defer, 1, is_async), METHOD_VARIANT("move", stack_move, 0, is_async), \
        GETTER_VARIANT("disposed", stack_is_disposed, is_async)

static const PropertySpec sync_methods[] = {
    STACK_METHODS(false),
    METHOD("dispose", stack_dispose, 0),
    ALIAS("@@dispose", "dispose"),
    TO_STRING_TAG("DisposableStack"),
    {0},
};

static const PropertySpec async_methods[] = {
    STACK_METHODS(true),
    METHOD_VARIANT("disposeAsync", stack_dispose_async, 0, true),
    ALIAS("@@asyncDispose", "disposeAsync"),
    TO_STRING_TAG("AsyncDisposableStack"),
    {0},
};

DEFINE_CLASS(DisposableStack, sync_constructor, 0, NULL, sync_methods);
DEFINE_CLASS(AsyncDisposableStack, async_constructor, 0, NULL, async_methods);
