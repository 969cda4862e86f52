#include "runtime/async/promise.h"

#include "runtime/async/aggregate.h"
#include "runtime/async/coroutine.h"
#include "runtime/interpreter/cache.h"

/* ---- Tracing */

/* A settled race stays among the waiters of its losers until the collector passes by. */
static void trace_waiters(Heap *heap, Ref *link) {
    while (*link) {
        const Promise *waiter = ref_cell((void *)heap->base, *link);
        if (waiter_kind(waiter) != WAITER_ELEMENT || !aggregate_is_over((Aggregate *)waiter->result)) break;
        *link = waiter->next;
    }
    heap_mark_ref(heap, *link);
}

void waiter_trace(Heap *heap, Promise *waiter) {
    trace_waiters(heap, &waiter->next);
    heap_mark_ref(heap, waiter->context);
}

static void promise_trace(Heap *heap, Object *object) {
    Promise *promise = (Promise *)object;
    if (promise_state(promise) == PROMISE_PENDING) {
        trace_waiters(heap, &promise->newest);
    } else {
        heap_mark(heap, promise->result);
    }
    switch (waiter_kind(promise)) {
    case WAITER_NONE: return;
    case WAITER_ELEMENT: trace_waiters(heap, &promise->next); return;
    case WAITER_AWAIT:
    case WAITER_AWAIT_STEP: coroutine_trace(heap, (Coroutine *)promise); break;
    case WAITER_THEN: heap_mark_values(heap, ((Reaction *)promise)->handlers, 2); break;
    case WAITER_NATIVE: heap_mark(heap, ((NativeWaiter *)promise)->data); break;
    default: break;
    }
    waiter_trace(heap, promise);
}

const ObjectClass promise_class = {
    .name = "Promise", .kind = KIND_PROMISE, .size = sizeof(Promise), .trace = promise_trace};

/* ---- Waiting and settling */

Promise *promise_new(Context *cx) {
    return promise_alloc(cx, sizeof(Promise));
}

ALWAYS_INLINE void wake(Context *cx, Promise *waiter, PromiseState state, Value result, uint32_t index) {
    WaiterKind kind = waiter_kind(waiter);
    if (UNLIKELY(kind >= WAITER_ELEMENT)) {
        bool is_link = kind == WAITER_ELEMENT;
        aggregate_wake(cx, is_link ? (Aggregate *)waiter->result : (Aggregate *)waiter,
                       is_link ? waiter->context : index, result, state);
        return;
    }
    waiter->next = 0;
    jobs_push(cx,
              state == PROMISE_REJECTED ? JOB_REJECTED
              : kind == WAITER_AWAIT    ? JOB_RESUME
                                        : JOB_FULFILLED,
              waiter, result, 0);
}

static Ref older_waiter(const Promise *waiter) {
    return waiter_kind(waiter) == WAITER_AGGREGATE ? 0 : waiter->next;
}

/* Turns the list around, to wake the oldest first. Nothing here allocates, so the links need no barrier. */
NOINLINE static void wake_all(Context *cx, Promise *waiter, PromiseState state, Value result, uint32_t index) {
    Ref newer = 0;
    for (Ref older; (older = older_waiter(waiter)); waiter = ref_cell(waiter, older)) {
        waiter->next = newer;
        newer = ref_of(waiter);
    }
    for (;;) {
        wake(cx, waiter, state, result, index);
        if (!newer) return;
        waiter = ref_cell(waiter, newer);
        newer = waiter->next;
    }
}

void promise_settle(Context *cx, Promise *promise, PromiseState state, Value result) {
    assert(promise_state(promise) == PROMISE_PENDING);
    Ref newest = promise->newest;
    uint32_t index = promise->index;
    promise->object.cell.flags |= state;
    promise->result = result;
    heap_barrier(&cx->heap, promise, result);
    if (newest) {
        Promise *waiter = ref_cell(promise, newest);
        if (LIKELY(!older_waiter(waiter))) {
            wake(cx, waiter, state, result, index);
        } else {
            wake_all(cx, waiter, state, result, index);
        }
    } else if (UNLIKELY(state == PROMISE_REJECTED) && !(promise->object.cell.flags & PROMISE_HANDLED) &&
               cx->vm->track_rejection) {
        cx->vm->track_rejection(cx, promise, false);
    }
}

void promise_mark_handled(Context *cx, Promise *promise) {
    bool was_reported = (promise->object.cell.flags & (PROMISE_STATE_MASK | PROMISE_HANDLED)) == PROMISE_REJECTED;
    promise->object.cell.flags |= PROMISE_HANDLED;
    if (UNLIKELY(was_reported) && cx->vm->track_rejection) cx->vm->track_rejection(cx, promise, true);
}

void promise_add_waiter(Context *cx, Promise *promise, Promise *waiter) {
    promise_mark_handled(cx, promise);
    if (promise_state(promise) != PROMISE_PENDING) {
        wake(cx, waiter, promise_state(promise), promise->result, 0);
        return;
    }
    waiter->next = promise->newest;
    promise->newest = ref_of(waiter);
    heap_barrier_all(&cx->heap, waiter);
    heap_barrier_all(&cx->heap, promise);
}

/* ---- Resolving */

bool lacks_then(Context *cx, Object *object) {
    Shape *shape = object_shape(object);
    if (shape->lacks_then) return true;
    if (cx->then_invalidation_count == MAX_THEN_INVALIDATIONS) return false;
    Object *holder;
    Property inherited;
    if (object->cell.kind == KIND_PROMISE || shape_is(shape, SHAPE_DICTIONARY) || shape_intercepts(shape, ATOM(then)) ||
        shape_find(cx, shape, ATOM(then)).slot >= 0 ||
        !find_inherited(cx, object->cell.shape, ATOM(then), &holder, &inherited) || holder)
        return false;
    for (Object *link = shape->prototype; link; link = object_shape(link)->prototype)
        object_shape(link)->cell.flags |= SHAPE_NO_THEN;
    return shape->lacks_then = true;
}

/* What reading `then` from an object gives. */
ALWAYS_INLINE Value get_then(Context *cx, Value object) {
    bool is_absent = object_shape(as_object(object))->lacks_then;
    return is_absent ? VALUE_UNDEFINED : shared_get(cx, object, ATOM(then));
}

static bool resolve_with_then(Context *cx, Promise *promise, Value resolution, Value then) {
    if (!then) {
        promise_settle(cx, promise, PROMISE_REJECTED, TRY(catch_exception(cx)));
    } else if (is_callable(then)) {
        Tuple *pair = tuple_new(cx, 2);
        pair->items[0] = resolution;
        pair->items[1] = then;
        jobs_push(cx, JOB_THENABLE, promise, cell_value(pair), cx->async_context);
    } else {
        promise_settle(cx, promise, PROMISE_FULFILLED, resolution);
    }
    return true;
}

bool promise_resolve_unlocked(Context *cx, Promise *promise, Value resolution) {
    if (!is_object(resolution)) {
        promise_settle(cx, promise, PROMISE_FULFILLED, resolution);
        return true;
    }
    if (UNLIKELY(resolution == cell_value(promise))) {
        return resolve_with_then(cx, promise, resolution,
                                 throw_type_error(cx, "Chaining cycle detected for promise #<Promise>"));
    }
    if (!is_plain_promise(cx, resolution)) return resolve_with_then(cx, promise, resolution, get_then(cx, resolution));
    jobs_push(cx, JOB_FOLLOW, promise, resolution, cx->async_context);
    return true;
}

static bool lock(Promise *promise) {
    bool was_open = !(promise->object.cell.flags & (PROMISE_LOCKED | PROMISE_STATE_MASK));
    promise->object.cell.flags |= PROMISE_LOCKED;
    return was_open;
}

bool promise_resolve(Context *cx, Promise *promise, Value resolution) {
    return !lock(promise) || promise_resolve_unlocked(cx, promise, resolution);
}

void promise_reject(Context *cx, Promise *promise, Value reason) {
    if (lock(promise)) promise_settle(cx, promise, PROMISE_REJECTED, reason);
}

Value promise_reject_caught(Context *cx, Promise *promise) {
    promise_reject(cx, promise, TRY(catch_exception(cx)));
    return cell_value(promise);
}

Value promise_resolve_function(Context *cx, const Args *args) {
    TRY(promise_resolve(cx, as_promise(args->callee->captured[0]), arg(args, 0)));
    return VALUE_UNDEFINED;
}

Value promise_reject_function(Context *cx, const Args *args) {
    promise_reject(cx, as_promise(args->callee->captured[0]), arg(args, 0));
    return VALUE_UNDEFINED;
}

FunctionTemplate *promise_resolver_template(Context *cx, bool rejects) {
    Value *slot = &cx->realm->slots[rejects ? REALM_REJECT_TEMPLATE : REALM_RESOLVE_TEMPLATE];
    if (UNLIKELY(!*slot)) {
        Native entry = rejects ? promise_reject_function : promise_resolve_function;
        store(cx, cx->realm, slot, cell_value(function_template_new(cx, entry, cell_value(EMPTY_STRING), 1, 0)));
    }
    return (FunctionTemplate *)*slot;
}

Function *promise_resolver(Context *cx, Promise *promise, bool rejects) {
    FunctionTemplate *function_template = promise_resolver_template(cx, rejects);
    Function *function = function_alloc(cx, common_shape(cx, SHAPE_FUNCTION), function_template, 1);
    function->captured[0] = cell_value(promise);
    return function;
}

/* The functions that a thenable is given share a Tuple of the promise, which the first call empties. */
static Value resolve_later(Context *cx, Tuple *state, Value value, bool rejects) {
    Promise *promise = as_promise(state->items[0]);
    state->items[0] = VALUE_HOLE;
    if (promise && rejects) promise_settle(cx, promise, PROMISE_REJECTED, value);
    if (promise && !rejects) TRY(promise_resolve_unlocked(cx, promise, value));
    return VALUE_UNDEFINED;
}

static Value later_resolve_function(Context *cx, const Args *args) {
    return resolve_later(cx, (Tuple *)args->callee->captured[0], arg(args, 0), false);
}

static Value later_reject_function(Context *cx, const Args *args) {
    return resolve_later(cx, (Tuple *)args->callee->captured[0], arg(args, 0), true);
}

bool promise_call_thenable(Context *cx, Promise *promise, Value thenable, Value then) {
    Tuple *state = tuple_new(cx, 1);
    state->items[0] = cell_value(promise);
    Value resolve = cell_value(closure_new(cx, later_resolve_function, 1, VALUES(cell_value(state))));
    Value reject = cell_value(closure_new(cx, later_reject_function, 1, VALUES(cell_value(state))));
    return call(cx, then, thenable, VALUES(resolve, reject)) ||
           resolve_later(cx, state, TRY(catch_exception(cx)), true);
}

Promise *promise_from(Context *cx, Value value) {
    if (is_plain_promise(cx, value)) return as_promise(value);
    if (is_promise(value) && TRY(shared_get(cx, value, ATOM(constructor))) == cell_value(INTRINSIC(cx, Promise)))
        return as_promise(value);
    Promise *promise = promise_new(cx);
    TRY(promise_resolve_unlocked(cx, promise, value));
    return promise;
}

/* ---- `await` and `then` */

static Promise *promise_for_await(Context *cx, Value value) {
    if (!cx->options.three_tick_await) return promise_from(cx, value);
    Promise *promise = promise_new(cx);
    TRY(promise_resolve_unlocked(cx, promise, value));
    return promise;
}

bool waiter_await(Context *cx, Promise *waiter, WaiterKind kind, Value value) {
    /* From here on the collector traces what the waiter holds. */
    set_waiter_kind(waiter, kind);
    waiter->context = cx->async_context;
    heap_barrier_all(&cx->heap, waiter);
    if (is_plain_promise(cx, value)) {
        promise_add_waiter(cx, as_promise(value), waiter);
        return true;
    }
    if (!protectors_hold(cx, PROTECTOR_FAST_ASYNC) || is_promise(value)) {
        Promise *promise = TRY(promise_for_await(cx, value));
        OBSERVE(cx, EVENT_AWAIT, cell_value(waiter), cell_value(promise));
        promise_add_waiter(cx, promise, waiter);
        return true;
    }
    Value then = is_object(value) ? get_then(cx, value) : VALUE_UNDEFINED;
    if (then && !is_callable(then)) {
        wake(cx, waiter, PROMISE_FULFILLED, value, 0);
        return true;
    }
    Promise *promise = promise_new(cx);
    promise_add_waiter(cx, promise, waiter);
    return resolve_with_then(cx, promise, value, then);
}

Promise *promise_then(Context *cx, Promise *promise, Value on_fulfilled, Value on_rejected) {
    Reaction *reaction = promise_alloc(cx, sizeof(Reaction));
    set_waiter_kind(&reaction->promise, WAITER_THEN);
    reaction->promise.context = cx->async_context;
    reaction->handlers[0] = on_fulfilled;
    reaction->handlers[1] = on_rejected;
    promise_add_waiter(cx, promise, &reaction->promise);
    return &reaction->promise;
}

static Promise *native_waiter_new(Context *cx, PromiseCallback callback, Value data) {
    NativeWaiter *waiter = promise_alloc(cx, sizeof(NativeWaiter));
    set_waiter_kind(&waiter->promise, WAITER_NATIVE);
    waiter->promise.context = cx->async_context;
    waiter->callback = callback;
    waiter->data = data;
    return &waiter->promise;
}

Promise *promise_then_native(Context *cx, Promise *promise, PromiseCallback callback, Value data) {
    Promise *waiter = native_waiter_new(cx, callback, data);
    promise_add_waiter(cx, promise, waiter);
    return waiter;
}

Promise *promise_await_native(Context *cx, Value value, PromiseCallback callback, Value data) {
    Promise *waiter = native_waiter_new(cx, callback, data);
    TRY(waiter_await(cx, waiter, WAITER_NATIVE, value));
    return waiter;
}

/* ---- Capabilities */

static Value capability_executor(Context *cx, const Args *args) {
    Function *self = args->callee;
    if (!is_undefined(self->captured[0]) || !is_undefined(self->captured[1])) {
        return throw_type_error(cx, "Promise executor has already been invoked with non-undefined arguments");
    }
    for (size_t i = 0; i < 2; i++) store(cx, self, &self->captured[i], arg(args, i));
    return VALUE_UNDEFINED;
}

bool capability_new(Context *cx, Value constructor, Capability *out) {
    if (constructor == cell_value(INTRINSIC(cx, Promise))) {
        Promise *promise = promise_new(cx);
        *out = (Capability){cell_value(promise), cell_value(promise_resolver(cx, promise, false)),
                            cell_value(promise_resolver(cx, promise, true))};
        return true;
    }
    Function *executor = closure_new(cx, capability_executor, 2, VALUES(VALUE_UNDEFINED, VALUE_UNDEFINED));
    Value promise = TRY(construct(cx, constructor, constructor, VALUES(cell_value(executor))));
    *out = (Capability){promise, executor->captured[0], executor->captured[1]};
    return (is_callable(out->resolve) && is_callable(out->reject)) ||
           throw_type_error(cx, "Promise resolve or reject function is not callable");
}
