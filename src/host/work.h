/* host/work.h: a blocking operation, written once, in the three forms that scripts use. */
#pragma once

#include "host/host.h"

/* The start of a struct from `malloc`. It holds copies of its inputs, and no values. */
typedef struct Work {
    /* Any thread. Returns an error number. */
    int (*run)(struct Work *work);
    /* Makes the result, or throws. */
    Value (*finish)(Context *cx, struct Work *work, int error, Value kept);
    void (*free)(struct Work *work);
    MemoryReservation reservation; /* `run` extends it before taking much memory, and fails if that is refused */
    bool is_write;                 /* it runs even if it is cancelled, and work_await_writes waits for it */
    bool is_outstanding;           /* it is a write that is queued or running */
} Work;

/* Takes `work`, which holds about `weight` bytes. If `mode` is a function, runs it on the thread pool and then calls
 * `mode(error, result)`; if true, gives a promise; otherwise runs it now. A late error has the stack of this call.
 * `kept` is passed to `finish`. */
Value work_perform(Context *cx, Work *work, size_t weight, Value mode, Value kept);

/* A terminated copy from `malloc` of a string's UTF-8 or of a view's bytes. `size` may be NULL. */
char *work_copy(Context *cx, Value value, size_t *size);

/* Blocks until no write of any runtime is queued or running, or until none has completed for `stall_timeout`
 * milliseconds unless that is negative. Async-signal-safe. */
void work_await_writes(int stall_timeout);
