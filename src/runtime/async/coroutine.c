#include "runtime/async/coroutine.h"

#include "runtime/async/async_generator.h"

Value coroutine_enter_slowly(Context *cx, Coroutine *coroutine, Value sent, ResumeMode mode) {
    Realm *caller = cx->realm;
    cx->realm = coroutine->point->code->function_template.realm;
    Value result = mode == RESUME_NEXT ? coroutine->point->entry(cx, coroutine, sent)
                                       : interpreter_resume_abruptly(cx, coroutine, sent, mode);
    cx->realm = caller;
    return result;
}

Coroutine *async_function_new(Context *cx, const Code *code) {
    return TRY(promise_alloc(cx, coroutine_size(code)));
}

bool coroutine_await_as(Context *cx, Coroutine *coroutine, Value value, WaiterKind kind) {
    return waiter_await(cx, &coroutine->promise, kind, value);
}

bool coroutine_await(Context *cx, Coroutine *coroutine, Value value) {
    return waiter_await(cx, &coroutine->promise, WAITER_AWAIT, value);
}

static Promise *finish(Context *cx, Value coroutine) {
    if (is_undefined(coroutine)) return promise_new(cx);
    set_waiter_kind(as_promise(coroutine), WAITER_NONE);
    return as_promise(coroutine);
}

Value async_return(Context *cx, Value coroutine, Value value) {
    if (has_kind(coroutine, KIND_ASYNC_GENERATOR))
        return async_generator_finish(cx, (Coroutine *)coroutine, value, false);
    Promise *promise = finish(cx, coroutine);
    TRY(promise_resolve_unlocked(cx, promise, value));
    return cell_value(promise);
}

Value async_throw(Context *cx, Value coroutine, Value reason) {
    if (has_kind(coroutine, KIND_ASYNC_GENERATOR))
        return async_generator_finish(cx, (Coroutine *)coroutine, reason, true);
    Promise *promise = finish(cx, coroutine);
    promise_settle(cx, promise, PROMISE_REJECTED, reason);
    return cell_value(promise);
}

void coroutine_trace(Heap *heap, Coroutine *coroutine) {
    if (!coroutine->point) return;
    heap_mark_cell(heap, coroutine->point->code);
    heap_mark_values(heap, coroutine->saved, coroutine->point->saved_count);
}
