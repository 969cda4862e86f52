#include "runtime/async/async_generator.h"

#include "runtime/interpreter/error.h"
#include "runtime/interpreter/iterator.h"

/* The queue is an array of these, or a hole. */
enum { REQUEST_CONSUMER, REQUEST_MODE, REQUEST_VALUE, REQUEST_SIZE };

/* It follows the registers, so `point` is kept after the end to find it; HAS_ENDED says that they are stale. */
enum { HAS_ENDED = 1 << 2 };

static Value *queue_slot(Coroutine *generator) {
    return &async_generator_tail(generator, generator->point->code)->queue;
}

static bool has_ended(const Coroutine *generator) {
    return generator->promise.object.cell.flags & HAS_ENDED;
}

static void async_generator_trace(Heap *heap, Object *object) {
    Coroutine *generator = (Coroutine *)object;
    if (!generator->point) return;
    heap_mark(heap, generator->promise.result);
    heap_mark(heap, *queue_slot(generator));
    heap_mark_ref(heap, async_generator_tail(generator, generator->point->code)->maker);
    heap_mark_cell(heap, generator->point->code);
    waiter_trace(heap, &generator->promise);
    if (!has_ended(generator)) coroutine_trace(heap, generator);
}

const ObjectClass async_generator_class = {
    .name = "AsyncGenerator",
    .kind = KIND_ASYNC_GENERATOR,
    .size = sizeof(Coroutine),
    .trace = async_generator_trace,
    .exotic = &generator_ops,
};

/* Spec: AsyncGeneratorCompleteStep */
ALWAYS_INLINE bool complete_step(Context *cx, Coroutine *generator, Value value, bool is_done, bool is_thrown) {
    Promise *consumer = as_promise(generator->promise.result);
    generator->promise.result = VALUE_HOLE;
    if (LIKELY(waiter_kind(consumer) == WAITER_AWAIT_STEP)) {
        if (protectors_hold(cx, PROTECTOR_NO_THEN | PROTECTOR_FAST_ASYNC)) {
            jobs_push(cx, is_thrown ? JOB_REJECTED : JOB_RESUME, consumer, is_done && !is_thrown ? VALUE_DONE : value,
                      0);
            return true;
        }
        Promise *promise = promise_new(cx);
        promise_add_waiter(cx, promise, consumer);
        consumer = promise;
    }
    if (!is_thrown) return promise_resolve_unlocked(cx, consumer, iterator_result(cx, value, is_done));
    promise_settle(cx, consumer, PROMISE_REJECTED, value);
    return true;
}

static Value serve(Context *cx, Coroutine *generator, Value consumer, ResumeMode mode, Value value);

/* Serves the queued requests until one has to wait. Spec: AsyncGeneratorDrainQueue, and the end of AsyncGeneratorYield.
 */
static Value serve_queue(Context *cx, Coroutine *generator) {
    for (Array *queue; (queue = as_array(*queue_slot(generator))) && queue->length;) {
        Value request[REQUEST_SIZE];
        memcpy(request, queue->items, sizeof request);
        array_drop_front(queue, REQUEST_SIZE);
        Value outcome =
            serve(cx, generator, request[REQUEST_CONSUMER], as_int(request[REQUEST_MODE]), request[REQUEST_VALUE]);
        if (outcome != VALUE_AGAIN) return outcome;
    }
    generator_set_state(generator, has_ended(generator) ? GENERATOR_DONE : GENERATOR_SUSPENDED);
    return VALUE_UNDEFINED;
}

Value async_generator_yield(Context *cx, Coroutine *generator, Value value) {
    TRY(complete_step(cx, generator, value, false, false));
    if (UNLIKELY(*queue_slot(generator))) return serve_queue(cx, generator);
    generator_set_state(generator, GENERATOR_SUSPENDED);
    return VALUE_UNDEFINED;
}

Value async_generator_finish(Context *cx, Coroutine *generator, Value value, bool is_thrown) {
    generator->promise.object.cell.flags |= HAS_ENDED;
    set_waiter_kind(&generator->promise, WAITER_NONE);
    TRY(complete_step(cx, generator, value, true, is_thrown));
    return serve_queue(cx, generator);
}

static Value finish_return(Context *cx, Value generator, Value result, bool is_rejected) {
    return async_generator_finish(cx, (Coroutine *)generator, result, is_rejected);
}

/* Gives VALUE_AGAIN if the request is over and the queue has yet to be looked at. */
static Value serve(Context *cx, Coroutine *generator, Value consumer, ResumeMode mode, Value value) {
    generator_set_state(generator, GENERATOR_RUNNING);
    store(cx, generator, &generator->promise.result, consumer);
    if (mode != RESUME_NEXT && generator_is_at_start(generator)) generator->promise.object.cell.flags |= HAS_ENDED;
    if (LIKELY(!has_ended(generator))) {
        if (LIKELY(coroutine_enter(cx, generator, value, mode))) return VALUE_UNDEFINED;
        /* Its body catches everything, so it could not even be entered: the stack is full. */
        return async_generator_finish(cx, generator, TRY(catch_exception(cx)), true);
    }
    if (mode == RESUME_RETURN) {
        if (promise_await_native(cx, value, finish_return, cell_value(generator))) return VALUE_UNDEFINED;
        value = TRY(catch_exception(cx));
    }
    TRY(complete_step(cx, generator, mode == RESUME_NEXT ? VALUE_UNDEFINED : value, true, mode != RESUME_NEXT));
    return VALUE_AGAIN;
}

Value async_generator_method(Context *cx, const Args *args) {
    Promise *promise = promise_new(cx);
    if (!has_kind(args->receiver, KIND_ASYNC_GENERATOR)) {
        throw_type_error(cx, "%V method called on incompatible receiver %V", args->callee->function_template->name,
                         args->receiver);
        return promise_reject_caught(cx, promise);
    }
    Coroutine *generator = (Coroutine *)args->receiver;
    if (generator_state(generator) != GENERATOR_RUNNING) {
        if (TRY(serve(cx, generator, cell_value(promise), callee_variant(args), arg(args, 0))) == VALUE_AGAIN)
            TRY(serve_queue(cx, generator));
        return cell_value(promise);
    }
    if (!*queue_slot(generator)) store(cx, generator, queue_slot(generator), cell_value(array_new(cx, REQUEST_SIZE)));
    Value request[REQUEST_SIZE] = {cell_value(promise), int_value(callee_variant(args)), arg(args, 0)};
    for (size_t i = 0; i < REQUEST_SIZE; i++) TRY(array_push(cx, as_array(*queue_slot(generator)), request[i]));
    return cell_value(promise);
}

bool coroutine_await_step(Context *cx, Coroutine *coroutine, Value iterator, Value next) {
    Coroutine *generator = (Coroutine *)iterator;
    /* From here on the collector traces the saved registers. */
    set_waiter_kind(&coroutine->promise, WAITER_AWAIT_STEP);
    bool is_direct = has_kind(iterator, KIND_ASYNC_GENERATOR) && generator_state(generator) == GENERATOR_SUSPENDED &&
                     is_native(next, async_generator_method) &&
                     as_function(next)->function_template->variant == RESUME_NEXT &&
                     generator->point->code->function_template.realm == cx->realm &&
                     as_function(next)->function_template->realm == cx->realm;
    if (!is_direct || !protectors_hold(cx, PROTECTOR_PROMISE | PROTECTOR_FAST_ASYNC)) {
        return coroutine_await_as(cx, coroutine, TRY(call(cx, next, iterator, NULL, 0)), WAITER_AWAIT_STEP);
    }
    coroutine->promise.context = cx->async_context;
    return serve(cx, generator, cell_value(coroutine), RESUME_NEXT, VALUE_UNDEFINED);
}
