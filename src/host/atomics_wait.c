/* host/atomics_wait.c: Atomics.waitAsync, as a task that a notifying thread wakes. */
#include "builtins/atomics.h"
#include "future/executor.h"
#include "host/host.h"

typedef struct AsyncWait {
    bide_future future;
    Context *cx;
    Root promise;
    SharedBlock *block; /* retained, so that no other memory takes the address */
    Sleeper sleeper;
    bide_sleep_future deadline; /* has no `ops` if there is none */
} AsyncWait;

static void wake_wait(Sleeper *sleeper) {
    bide_waker_wake(task_of_future(&CONTAINER_OF(sleeper, AsyncWait, sleeper)->future));
}

static bide_poll poll_wait(bide_future *future, bide_waker *waker) {
    AsyncWait *wait = (AsyncWait *)future;
    bool is_due = wait->deadline.future.ops && bide_future_poll(&wait->deadline.future, waker) != BIDE_PENDING;
    if (!is_due && sleeper_is_waiting(&wait->sleeper)) return BIDE_PENDING;
    String *outcome = string_from_c(wait->cx, sleeper_withdraw(&wait->sleeper) ? "timed-out" : "ok");
    promise_resolve(wait->cx, as_promise(wait->promise.value), cell_value(outcome));
    return BIDE_READY;
}

static void drop_wait(bide_future *future) {
    AsyncWait *wait = (AsyncWait *)future;
    sleeper_withdraw(&wait->sleeper);
    bide_future_drop(&wait->deadline.future);
    heap_remove_root(&wait->promise);
    shared_block_release(wait->block);
    memory_refund(&wait->cx->memory, sizeof *wait);
}

static Value start_wait(Context *cx, SharedBlock *block, const Sleeper *sleeper, double timeout) {
    static const bide_future_ops ops = {poll_wait, drop_wait};
    Promise *promise = promise_new(cx);
    Task *task = TRY(host_new_task(cx, sizeof(AsyncWait), TASK_FOREGROUND));
    heap_charge(&cx->heap, sizeof(AsyncWait));
    AsyncWait *wait = task_future(task);
    *wait = (AsyncWait){BIDE_FUTURE(&ops), cx, .block = shared_block_retain(block), .sleeper = *sleeper};
    wait->sleeper.wake = wake_wait;
    /* Timers count whole milliseconds from a rounded start, and this one must not be early. */
    if (timeout < INT32_MAX) wait->deadline = bide_sleep((uint32_t)ceil(timeout) + 1);
    heap_add_root(&cx->heap, &wait->promise, cell_value(promise));
    if (!sleeper_enlist(&wait->sleeper)) {
        task_cancel(task);
        return VALUE_UNDEFINED;
    }
    task_poll(task);
    return cell_value(promise);
}

const AsyncWaitHooks host_async_wait_hooks = {start_wait};
