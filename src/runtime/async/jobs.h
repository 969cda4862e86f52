/* runtime/async/jobs.h: the microtask queue: fixed-size records in C memory, not heap cells. */
#pragma once

#include "runtime/async/promise.h"

typedef enum {
    JOB_RESUME,    /* `target` is a coroutine that goes on with `value` */
    JOB_FULFILLED, /* `target` is any waiter */
    JOB_REJECTED,
    /* In the rest, `extra` is the async context. */
    JOB_CALL,     /* calls `target`, with `value` unless that is a hole */
    JOB_FOLLOW,   /* the promise `target` starts to follow the unmodified promise `value` */
    JOB_THENABLE, /* the same for any thenable; `value` is a Tuple of it and its `then` */
} JobKind;

struct Job {
    void *target;
    Value value;
    uint32_t kind, extra;
};

/* False when out of memory, with a termination asked for. */
bool jobs_make_room(Context *cx);

static inline void jobs_push(Context *cx, JobKind kind, void *target, Value value, uint32_t extra) {
    if (UNLIKELY(cx->jobs.tail == cx->jobs.limit) && !jobs_make_room(cx)) return;
    *cx->jobs.tail++ = (Job){target, value, kind, extra};
}

/* Queues a call of `function`, in the present async context. `argument` may be a hole, for none. */
static inline void jobs_push_call(Context *cx, Value function, Value argument) {
    jobs_push(cx, JOB_CALL, as_cell(function), argument, cx->async_context);
}

static inline bool jobs_pending(const Context *cx) {
    return cx->jobs.head != cx->jobs.tail;
}

/* Runs jobs until none is left; from inside a job it does nothing. Fails in a termination, or when a job throws and
 * Vm.report_exception is NULL or refuses. */
[[nodiscard]] bool jobs_run(Context *cx);

void jobs_trace(Heap *heap, JobQueue *queue);
