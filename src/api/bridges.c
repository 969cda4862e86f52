/* api/bridges.c: futures as promises, promises as futures, and streams as async iterables. */
#include "api/api.h"
#include "runtime/interpreter/iterator.h"

#include <errno.h>

bide_value bide_promise(bide_runtime *runtime) {
    ENTER(runtime);
    return cell_value(promise_new(cx));
}

static Promise *require_promise(Context *cx, Value value) {
    if (!is_promise(TRY(api_check(cx, value)))) FAIL(throw_type_error(cx, "%V is not a promise", value));
    return as_promise(value);
}

bool bide_resolve(bide_runtime *runtime, bide_value promise, bide_value value) {
    ENTER(runtime);
    /* A loader's promise is resolved with a module. */
    return promise_resolve(cx, TRY(require_promise(cx, promise)), value ? value : TRY(api_refuse(cx, value)));
}

bool bide_reject(bide_runtime *runtime, bide_value promise, bide_value reason) {
    ENTER(runtime);
    promise_reject(cx, TRY(require_promise(cx, promise)), TRY(api_check(cx, reason)));
    return true;
}

/* Settles with a value, or for EXCEPTION with the pending error. */
static void settle(Context *cx, Promise *promise, Value outcome) {
    if (api_check(cx, outcome) ? !promise_resolve(cx, promise, outcome) : !promise_reject_caught(cx, promise)) {
        if (host_of(cx)->loop->turning) host_report_pending(cx);
    }
}

/* ---- A future as a promise */

typedef struct Bridge {
    bide_future future;
    Context *cx;
    bide_finish *finish;
    Root promise;
    Root listener; /* on the signal: a closure of the signal and this bridge's address, which is cleared on drop */
    alignas(max_align_t) bide_future inner[];
} Bridge;

enum { LISTENER_SIGNAL, LISTENER_BRIDGE };

static bool set_listening(Context *cx, Value listener, Key method) {
    return invoke(cx, as_function(listener)->captured[LISTENER_SIGNAL], method, VALUES(ATOM(abort), listener));
}

static Value on_abort(Context *cx, const Args *args) {
    Value address = args->callee->captured[LISTENER_BRIDGE];
    if (!is_number(address)) return VALUE_UNDEFINED;
    Bridge *bridge = (Bridge *)(uintptr_t)as_double(address);
    Promise *promise = as_promise(bridge->promise.value);
    task_cancel(task_of_future(&bridge->future));
    promise_reject(cx, promise, TRY(value_get(cx, args->callee->captured[LISTENER_SIGNAL], ATOM(reason))));
    return set_listening(cx, cell_value(args->callee), ATOM(removeEventListener)) ? VALUE_UNDEFINED : EXCEPTION;
}

static Value outcome_of(Bridge *bridge) {
    Context *cx = bridge->cx;
    int error = bridge->inner->error;
    if (!error) return bridge->finish ? bridge->finish(runtime_of(cx), bridge->inner) : VALUE_UNDEFINED;
    return cx->exception || cx->termination ? EXCEPTION : throw_system_error(cx, error, "poll", NULL);
}

static bide_poll bridge_poll(bide_future *future, bide_waker *waker) {
    Bridge *bridge = (Bridge *)future;
    Context *cx = bridge->cx;
    if (bide_future_poll(bridge->inner, waker) == BIDE_PENDING) return BIDE_PENDING;
    settle(cx, as_promise(bridge->promise.value), outcome_of(bridge));
    if (bridge->listener.value && !cx->termination &&
        !set_listening(cx, bridge->listener.value, ATOM(removeEventListener))) {
        (void)catch_exception(cx);
    }
    return BIDE_READY;
}

static void bridge_drop(bide_future *future) {
    Bridge *bridge = (Bridge *)future;
    bide_future_drop(bridge->inner);
    if (bridge->listener.value) as_function(bridge->listener.value)->captured[LISTENER_BRIDGE] = VALUE_UNDEFINED;
    heap_remove_root(&bridge->promise);
    heap_remove_root(&bridge->listener);
}

static bool watch_signal(Context *cx, Bridge *bridge, Value signal) {
    if (to_boolean(TRY(value_get(cx, signal, ATOM(aborted))))) {
        return throw_value(cx, TRY(value_get(cx, signal, ATOM(reason))));
    }
    Value listener = cell_value(closure_new(cx, on_abort, 0, VALUES(signal, double_value((double)(uintptr_t)bridge))));
    heap_add_root(&cx->heap, &bridge->listener, listener);
    return set_listening(cx, listener, ATOM(addEventListener));
}

bide_value bide_promise_from_future(bide_runtime *runtime, bide_future *future, size_t size, bide_finish *finish,
                                    bide_value signal) {
    static const bide_future_ops ops = {bridge_poll, bridge_drop};
    ENTER(runtime);
    Task *task = api_check(cx, signal) ? host_new_task(cx, sizeof(Bridge) + size, TASK_FOREGROUND) : NULL;
    if (!task) {
        bide_future_drop(future);
        return EXCEPTION;
    }
    Promise *promise = promise_new(cx);
    Bridge *bridge = task_future(task);
    bridge->future.ops = &ops;
    bridge->cx = cx;
    bridge->finish = finish;
    memcpy(bridge->inner, future, size);
    future->ops = NULL;
    heap_add_root(&cx->heap, &bridge->promise, cell_value(promise));
    if (is_undefined(signal)) {
        task_poll(task);
        return cx->termination ? EXCEPTION : cell_value(promise);
    }
    /* The signal's own code may abort, and so finish the task, while the listener is being added. */
    bide_waker_clone(task);
    bool is_watched = watch_signal(cx, bridge, signal);
    if (is_watched && bridge->future.ops) task_poll(task);
    if (!is_watched) task_cancel(task);
    bide_waker_free(task);
    return is_watched ? cell_value(promise) : promise_reject_caught(cx, promise);
}

/* ---- A promise as a future. Its root holds a Tuple of these, which the promise's reaction shares. */

enum { AWAIT_VALUE, AWAIT_IS_REJECTED, AWAIT_TASK, AWAIT_COUNT };

static Value on_awaited(Context *cx, Value data, Value result, bool is_rejected) {
    Tuple *state = (Tuple *)data;
    store(cx, state, &state->items[AWAIT_VALUE], result);
    state->items[AWAIT_IS_REJECTED] = boolean_value(is_rejected);
    if (state->items[AWAIT_TASK]) task_wake((Task *)(uintptr_t)as_double(state->items[AWAIT_TASK]));
    return VALUE_UNDEFINED;
}

static bide_poll await_poll(bide_future *future, bide_waker *waker) {
    bide_await_future *self = (bide_await_future *)future;
    if (!self->opaque) return bide_future_finish(future, -ENOMEM);
    Value *items = ((Tuple *)bide_root_value(self->opaque))->items;
    items[AWAIT_TASK] = double_value((double)(uintptr_t)waker);
    if (!items[AWAIT_VALUE]) return BIDE_PENDING;
    self->value = items[AWAIT_VALUE];
    return bide_future_finish(future, items[AWAIT_IS_REJECTED] == VALUE_TRUE ? BIDE_REJECTED : 0);
}

static void await_drop(bide_future *future) {
    bide_root *root = ((bide_await_future *)future)->opaque;
    if (root) ((Tuple *)bide_root_value(root))->items[AWAIT_TASK] = VALUE_HOLE;
    bide_root_free(root);
}

bide_await_future bide_await(bide_runtime *runtime, bide_value promise) {
    static const bide_future_ops ops = {await_poll, await_drop};
    ENTER(runtime);
    Value state = cell_value(tuple_new(cx, AWAIT_COUNT));
    if (!api_check(cx, promise) || !promise_await_native(cx, promise, on_awaited, state)) {
        on_awaited(cx, state, hole_to_undefined(catch_exception(cx)), true);
    }
    return (bide_await_future){BIDE_FUTURE(&ops), BIDE_UNDEFINED, bide_root_new(runtime, state, "bide_await")};
}

/* ---- A stream as an async iterable */

typedef struct Iterable {
    Object object;
    Array *requests; /* the promises of calls to `next`, oldest first */
    Task *task;      /* NULL once the stream is dropped */
} Iterable;

static const ObjectClass iterable_class = {.name = "Object", .value_count = 1, .size = sizeof(Iterable)};

typedef struct StreamTask {
    bide_future future;
    Context *cx;
    const bide_stream_ops *ops;
    void *data;
    Root iterable;
} StreamTask;

static void answer(Context *cx, Iterable *iterable, Value item, bool is_done) {
    Promise *promise = as_promise(iterable->requests->items[0]);
    array_drop_front(iterable->requests, 1);
    settle(cx, promise, item ? iterator_result(cx, item, is_done) : EXCEPTION);
}

static void answer_rest(Context *cx, Iterable *iterable) {
    while (iterable->requests->length && !cx->termination) answer(cx, iterable, VALUE_UNDEFINED, true);
}

static bide_poll stream_poll(bide_future *future, bide_waker *waker) {
    StreamTask *self = (StreamTask *)future;
    Context *cx = self->cx;
    Iterable *iterable = (Iterable *)self->iterable.value;
    while (iterable->requests->length) {
        Value item = VALUE_HOLE;
        bide_poll poll = self->ops->poll_next(runtime_of(cx), self->data, waker, &item);
        if (poll == BIDE_PENDING || !iterable->requests->length) return BIDE_PENDING;
        if (poll == BIDE_FAILED || item) answer(cx, iterable, poll == BIDE_FAILED ? EXCEPTION : item, false);
        if (poll == BIDE_READY && item) continue;
        answer_rest(cx, iterable);
        return BIDE_READY;
    }
    /* The stream keeps the loop alive only while a script waits for it. */
    task_set_foreground(waker, false);
    return BIDE_PENDING;
}

static void stream_drop(bide_future *future) {
    StreamTask *self = (StreamTask *)future;
    ((Iterable *)self->iterable.value)->task = NULL;
    heap_remove_root(&self->iterable);
    if (self->ops->drop) self->ops->drop(self->data);
}

static Value iterable_request(Context *cx, const Args *args) {
    Iterable *iterable = as_instance(args->receiver, &iterable_class);
    if (!iterable) return throw_type_error(cx, "%V is not a native stream", args->receiver);
    Value promise = cell_value(promise_new(cx));
    TRY(array_push(cx, iterable->requests, promise));
    bool is_return = callee_variant(args);
    if (is_return && iterable->task) task_cancel(iterable->task);
    if (is_return || !iterable->task) {
        answer_rest(cx, iterable);
    } else {
        task_set_foreground(iterable->task, true);
        task_wake(iterable->task);
    }
    return promise;
}

bide_value bide_async_iterable(bide_runtime *runtime, const bide_stream_ops *ops, void *data) {
    static const bide_future_ops task_ops = {stream_poll, stream_drop};
    static const PropertySpec methods[] = {
        METHOD_VARIANT("next", iterable_request, 0, false), METHOD_VARIANT("return", iterable_request, 0, true), {0}};
    ENTER(runtime);
    Task *task = host_new_task(cx, sizeof(StreamTask), 0);
    if (!task) {
        if (ops->drop) ops->drop(data);
        return EXCEPTION;
    }
    Array *requests = array_new(cx, 0);
    Iterable *iterable = object_create(cx, &iterable_class, INTRINSIC(cx, AsyncIteratorPrototype));
    iterable->requests = requests;
    iterable->task = task;
    StreamTask *self = task_future(task);
    *self = (StreamTask){BIDE_FUTURE(&task_ops), cx, ops, data};
    heap_add_root(&cx->heap, &self->iterable, cell_value(iterable));
    object_install(cx, &iterable->object, methods);
    return cell_value(iterable);
}
