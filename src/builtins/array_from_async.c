/* Array.fromAsync, as a state machine that each await re-enters. */
#include "builtins/array.h"
#include "runtime/async/promise.h"

typedef enum { AWAITING_STEP, AWAITING_ELEMENT, AWAITING_MAPPED, AWAITING_CLOSE } Awaiting;

typedef struct Gathering {
    Object object;
    Promise *promise;
    Object *result, *source; /* `source` is an array-like, or NULL */
    Iterator iterator;
    Value mapper, receiver, error;
    int64_t index, length;
    Awaiting awaiting;
} Gathering;

static const ObjectClass gathering_class = {"Object", .value_count = 8, .size = sizeof(Gathering)};

static Value resume(Context *cx, Value data, Value value, bool is_rejected);

/* Fails for a hole. */
static bool await(Context *cx, Gathering *state, Awaiting awaiting, Value value) {
    state->awaiting = awaiting;
    return value && promise_await_native(cx, value, resume, cell_value(state));
}

static bool finish(Context *cx, Gathering *state) {
    return array_like_set_length(cx, state->result, state->index) &&
           promise_resolve(cx, state->promise, cell_value(state->result));
}

static bool request_next(Context *cx, Gathering *state) {
    if (!state->source)
        return await(cx, state, AWAITING_STEP, call(cx, state->iterator.next, state->iterator.object, NULL, 0));
    if (state->index == state->length) return finish(cx, state);
    return await(cx, state, AWAITING_ELEMENT, element_get(cx, state->source, state->index));
}

/* Spec: AsyncIteratorClose, with the pending exception, which is what the promise is rejected with in the end. */
static bool close_and_fail(Context *cx, Gathering *state) {
    if (state->source) return false;
    store(cx, state, &state->error, TRY(catch_exception(cx)));
    Value method = get_method(cx, state->iterator.object, ATOM(return));
    if (method && !is_undefined(method) &&
        await(cx, state, AWAITING_CLOSE, call(cx, method, state->iterator.object, NULL, 0)))
        return true;
    return !cx->termination && throw_value(cx, state->error);
}

static bool advance(Context *cx, Gathering *state, Value value, bool is_rejected) {
    if (state->awaiting == AWAITING_CLOSE) return throw_value(cx, state->error);
    if (is_rejected) {
        throw_value(cx, value);
        return state->awaiting == AWAITING_MAPPED && close_and_fail(cx, state);
    }
    if (state->awaiting == AWAITING_STEP) value = TRY(iterator_unpack(cx, value));
    if (value == VALUE_DONE) return finish(cx, state);
    if (state->awaiting != AWAITING_MAPPED && !is_undefined(state->mapper)) {
        Value mapped = call(cx, state->mapper, state->receiver, VALUES(value, int64_value(state->index)));
        return await(cx, state, AWAITING_MAPPED, mapped) || close_and_fail(cx, state);
    }
    return element_define(cx, state->result, state->index++, value) ? request_next(cx, state)
                                                                    : close_and_fail(cx, state);
}

static Value resume(Context *cx, Value data, Value value, bool is_rejected) {
    Gathering *state = (Gathering *)data;
    return undefined_unless_failed(advance(cx, state, value, is_rejected) || promise_reject_caught(cx, state->promise));
}

static bool start(Context *cx, Gathering *state, Value constructor, Value items) {
    if (!is_undefined(state->mapper)) TRY(require_callable(cx, state->mapper));
    Value method = TRY(get_method(cx, items, SYMBOL(asyncIterator)));
    bool is_sync = is_undefined(method);
    if (is_sync) method = TRY(get_method(cx, items, SYMBOL(iterator)));
    if (is_undefined(method)) {
        STORE(cx, state, source, TRY(to_object(cx, items)));
        TRY(length_of_array_like(cx, state->source, &state->length));
    }
    STORE(cx, state, result, TRY(array_construct_result(cx, constructor, state->source ? state->length : -1)));
    if (!state->source) {
        Iterator iterator;
        TRY(iterator_from_method(cx, items, method, &iterator));
        if (is_sync) async_iterator_wrap(cx, &iterator);
        state->iterator = iterator;
        heap_barrier_all(&cx->heap, state);
    }
    return request_next(cx, state);
}

Value array_method_from_async(Context *cx, const Args *args) {
    Promise *promise = promise_new(cx);
    Gathering *state = object_create(cx, &gathering_class, NULL);
    state->promise = promise;
    state->mapper = arg(args, 1);
    state->receiver = arg(args, 2);
    return start(cx, state, args->receiver, arg(args, 0)) ? cell_value(promise) : promise_reject_caught(cx, promise);
}
