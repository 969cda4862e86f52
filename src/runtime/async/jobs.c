#include "runtime/async/jobs.h"

#include "runtime/async/aggregate.h"
#include "runtime/async/coroutine.h"
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/iterator.h"

enum { FIRST_CAPACITY = 128, MAX_IDLE_CAPACITY = 64 << 10 };

bool jobs_make_room(Context *cx) {
    JobQueue *queue = &cx->jobs;
    size_t capacity = (size_t)(queue->limit - queue->start), count = (size_t)(queue->tail - queue->head);
    size_t skipped = (size_t)(queue->head - queue->start),
           scanned = queue->scanned > queue->head ? (size_t)(queue->scanned - queue->head) : 0;
    Job *start = queue->start;
    /* Sliding a quarter of the queue back, at most, keeps the copying small beside the jobs that it makes room for. */
    if (count >= capacity / 4) {
        capacity = MAX(capacity * 2, FIRST_CAPACITY);
        start = memory_resize(&cx->memory, start, capacity * sizeof(Job));
        if (!start) context_interrupt(cx, TERMINATION_MEMORY);
        TRY(start);
    }
    if (skipped) memmove(start, start + skipped, count * sizeof(Job));
    *queue = (JobQueue){start, start + count, start + capacity, start, queue->running, start + scanned};
    return true;
}

void jobs_trace(Heap *heap, JobQueue *queue) {
    heap_mark_cell(heap, queue->running);
    for (const Job *job = heap->is_major ? queue->head : MAX(queue->head, queue->scanned); job < queue->tail; job++) {
        heap_mark_cell(heap, job->target);
        heap_mark(heap, job->value);
        heap_mark_ref(heap, job->extra);
    }
    queue->scanned = queue->tail;
}

/* Resolves a waiter's own promise with what its callback returned or threw. */
ALWAYS_INLINE bool resolve_derived(Context *cx, Promise *promise, Value result) {
    set_waiter_kind(promise, WAITER_NONE);
    if (LIKELY(result)) return promise_resolve_unlocked(cx, promise, result);
    promise_settle(cx, promise, PROMISE_REJECTED, TRY(catch_exception(cx)));
    return true;
}

ALWAYS_INLINE Value call_with_one(Context *cx, Value callee, Value value) {
    union {
        Args args;
        Value words[sizeof(Args) / sizeof(Value) + 1];
    } record = {.words = {callee, VALUE_UNDEFINED, VALUE_UNDEFINED, value != VALUE_HOLE, value}};
    return call_args(cx, &record.args);
}

ALWAYS_INLINE bool run_waiter(Context *cx, Promise *waiter, Value value, bool is_rejected) {
    WaiterKind kind = waiter_kind(waiter);
    if (UNLIKELY(kind == WAITER_AGGREGATE)) {
        cx->jobs.running = NULL;
        return aggregate_run(cx, (Aggregate *)waiter, value, is_rejected ? PROMISE_REJECTED : PROMISE_FULFILLED);
    }
    cx->jobs.running = waiter;
    cx->async_context = waiter->context;
    if (LIKELY(kind == WAITER_THEN)) {
        Value handler = ((Reaction *)waiter)->handlers[is_rejected];
        if (LIKELY(is_callable(handler))) return resolve_derived(cx, waiter, call_with_one(cx, handler, value));
    } else if (kind == WAITER_NATIVE) {
        const NativeWaiter *native = (NativeWaiter *)waiter;
        return resolve_derived(cx, waiter, native->callback(cx, native->data, value, is_rejected));
    } else if (kind != WAITER_FOLLOW) {
        if (!is_rejected && kind == WAITER_AWAIT_STEP) {
            value = iterator_unpack(cx, value);
            is_rejected = is_exception(value);
            if (is_rejected) value = TRY(catch_exception(cx));
        }
        return coroutine_enter(cx, (Coroutine *)waiter, value, is_rejected ? RESUME_THROW : RESUME_NEXT);
    }
    return resolve_derived(cx, waiter, is_rejected ? throw_value(cx, value) : value);
}

NOINLINE static bool run_follow(Context *cx, Promise *promise, Value leader) {
    /* `then` was read when the job was queued, but what it looks up may have changed since. */
    if (UNLIKELY(!is_plain_promise(cx, leader))) {
        return promise_call_thenable(cx, promise, leader,
                                     cell_value(function_new(cx, promise_prototype_then, "then", 2)));
    }
    set_waiter_kind(promise, WAITER_FOLLOW);
    promise->context = cx->async_context;
    heap_barrier_all(&cx->heap, promise);
    promise_add_waiter(cx, as_promise(leader), promise);
    return true;
}

ALWAYS_INLINE bool run_job(Context *cx, const Job *job) {
    void *target = job->target;
    Value value = job->value;
    if (LIKELY(job->kind == JOB_RESUME)) {
        cx->jobs.running = target;
        cx->async_context = ((Promise *)target)->context;
        return coroutine_enter(cx, target, value, RESUME_NEXT);
    }
    if (job->kind <= JOB_REJECTED) return run_waiter(cx, target, value, job->kind == JOB_REJECTED);
    cx->jobs.running = NULL;
    cx->async_context = job->extra;
    if (job->kind == JOB_CALL) return call_with_one(cx, cell_value(target), value);
    if (job->kind == JOB_FOLLOW) return run_follow(cx, target, value);
    return promise_call_thenable(cx, target, ((Tuple *)value)->items[0], ((Tuple *)value)->items[1]);
}

NOINLINE static bool report(Context *cx) {
    return cx->vm->report_exception && cx->vm->report_exception(cx, TRY(catch_exception(cx)));
}

/* Apart, so that the usual loop tests nothing for it. */
NOINLINE static bool run_observed(Context *cx) {
    while (jobs_pending(cx)) {
        TRY(check_interrupt(cx));
        OBSERVE(cx, EVENT_JOB, 0, 0);
        TRY(run_job(cx, cx->jobs.head++) || report(cx));
    }
    return true;
}

bool jobs_run(Context *cx) {
    JobQueue *queue = &cx->jobs;
    if (cx->vm->is_running_jobs) return true;
    cx->vm->is_running_jobs = true;
    Value outer_context = async_context_get(cx);
    bool ok = LIKELY(!cx->observe) || run_observed(cx);
    while (LIKELY(ok) && queue->head != queue->tail) {
        ok = check_interrupt(cx) && (LIKELY(run_job(cx, queue->head++)) || report(cx));
    }
    async_context_set(cx, outer_context);
    queue->running = NULL;
    cx->vm->is_running_jobs = false;
    cx->vm->kept_objects = NULL;
    if (!ok && !cx->termination) return false;
    /* A termination drops the rest, or an endless chain of jobs would outlive it. */
    queue->head = queue->tail = queue->scanned = queue->start;
    if (queue->limit - queue->start > MAX_IDLE_CAPACITY) {
        memory_free(&cx->memory, queue->start);
        *queue = (JobQueue){0};
    }
    return ok;
}
