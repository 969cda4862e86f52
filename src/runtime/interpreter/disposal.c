#include "runtime/interpreter/disposal.h"

#include "runtime/async/promise.h"
#include "runtime/interpreter/error.h"
#include "runtime/interpreter/operations.h"

typedef enum { DISPOSE_SYNC, DISPOSE_ASYNC, DISPOSE_SYNC_AS_ASYNC } DisposeKind;

struct Disposals {
    Custom custom;
    Array *stack; /* a resource, its method and a DisposeKind for each */
    Value error;  /* a hole if there is none */
    bool needs_await, has_awaited;
};

static void disposals_trace(Heap *heap, void *cell) {
    heap_mark_cell(heap, ((Disposals *)cell)->stack);
    heap_mark(heap, ((Disposals *)cell)->error);
}

Disposals *disposals_new(Context *cx) {
    static const CustomClass class = {disposals_trace};
    Array *stack = array_new(cx, 3);
    Disposals *disposals = custom_new(cx, &class, sizeof *disposals);
    disposals->stack = stack;
    return disposals;
}

static bool push_resource(Context *cx, Disposals *disposals, Value resource, Value method, DisposeKind kind) {
    Array *stack = disposals->stack;
    TRY(array_reserve(cx, stack, (size_t)stack->length + 3));
    return array_push(cx, stack, resource) && array_push(cx, stack, method) && array_push(cx, stack, int_value(kind));
}

bool disposals_add_method(Context *cx, Disposals *disposals, Value resource, Value method, bool is_async) {
    return push_resource(cx, disposals, resource, method, is_async ? DISPOSE_ASYNC : DISPOSE_SYNC);
}

bool disposals_add(Context *cx, Disposals *disposals, Value resource, bool is_async) {
    if (is_nullish(resource))
        return !is_async || push_resource(cx, disposals, resource, VALUE_UNDEFINED, DISPOSE_ASYNC);
    if (!is_object(resource)) FAIL(throw_type_error(cx, "An object is expected with `using` declarations"));
    Value method = is_async ? TRY(get_method(cx, resource, SYMBOL(asyncDispose))) : VALUE_UNDEFINED;
    if (!is_undefined(method)) return push_resource(cx, disposals, resource, method, DISPOSE_ASYNC);
    method = TRY(get_method(cx, resource, SYMBOL(dispose)));
    if (is_undefined(method))
        FAIL(throw_type_error(cx, "%V is not a function", is_async ? SYMBOL(asyncDispose) : SYMBOL(dispose)));
    return push_resource(cx, disposals, resource, method, is_async ? DISPOSE_SYNC_AS_ASYNC : DISPOSE_SYNC);
}

bool disposals_fail(Context *cx, Disposals *disposals, Value exception) {
    if (disposals->error) {
        Value message = cell_value(TRY(string_from_c(cx, "An error was suppressed during disposal")));
        Object *error = error_new(cx, INTRINSIC_SuppressedError, message);
        TRY(object_define_value(cx, error, ATOM(error), exception, HIDDEN));
        TRY(object_define_value(cx, error, ATOM(suppressed), disposals->error, HIDDEN));
        exception = cell_value(error);
    }
    STORE(cx, disposals, error, exception);
    return true;
}

/* A synchronous method that stands in for an asynchronous one is not awaited, and throws by rejecting. */
static Value call_method(Context *cx, Value method, Value resource, DisposeKind kind) {
    Value result = call(cx, method, resource, NULL, 0);
    if (kind != DISPOSE_SYNC_AS_ASYNC) return result;
    return is_exception(result) ? promise_reject_caught(cx, promise_new(cx)) : VALUE_UNDEFINED;
}

Value disposals_run(Context *cx, Disposals *disposals) {
    for (Array *stack = disposals->stack;;) {
        const Value *top = stack->length ? stack->items + stack->length - 3 : NULL;
        DisposeKind kind = top ? (DisposeKind)as_int(top[2]) : DISPOSE_SYNC;
        if (kind == DISPOSE_SYNC && disposals->needs_await && !disposals->has_awaited) {
            disposals->needs_await = false;
            return VALUE_UNDEFINED;
        }
        if (!top) return disposals->error ? throw_value(cx, disposals->error) : cell_value(disposals);
        Value resource = top[0], method = top[1];
        TRY(array_resize(cx, stack, stack->length - 3));
        if (is_undefined(method)) {
            disposals->needs_await = true;
            continue;
        }
        Value result = call_method(cx, method, resource, kind);
        if (is_exception(result)) {
            TRY(disposals_fail(cx, disposals, TRY(catch_exception(cx))));
        } else if (kind != DISPOSE_SYNC) {
            disposals->has_awaited = true;
            return result;
        }
    }
}

Value runtime_new_disposals(Context *cx, const Value *operands, uint32_t count) {
    return cell_value(disposals_new(cx));
}

Value runtime_add_disposal(Context *cx, const Value *operands, uint32_t count) {
    return disposals_add(cx, (Disposals *)operands[0], operands[1], as_int(operands[2])) ? VALUE_UNDEFINED : EXCEPTION;
}

Value runtime_disposal_failed(Context *cx, const Value *operands, uint32_t count) {
    return disposals_fail(cx, (Disposals *)operands[0], operands[1]) ? VALUE_UNDEFINED : EXCEPTION;
}

Value runtime_dispose(Context *cx, const Value *operands, uint32_t count) {
    return disposals_run(cx, (Disposals *)operands[0]);
}
