#include "future/executor.h"

#include <errno.h>
#include <stdlib.h>

/* Polls that may follow the tasks that were ready at first, before timers and I/O get their turn. */
enum { EXTRA_POLLS = 4096 };

/* The future follows directly. */
struct bide_waker {
    bool yielded; /* first, for BIDE_YIELD */
    bool queued;  /* stays set once the future is dropped, so that a wake does nothing */
    bool polling;
    bool cancelled : 1, foreground : 1, joinable : 1;
    atomic_uint references; /* clones, the handle, a remote wake, and one while it is alive or queued */
    Executor *executor;
    Task *next_ready;
    Task *next_remote; /* under the executor's lock: NULL outside that list, and the task itself at its end */
    Link link;         /* unlinked once the future is dropped */
};

/* Precedes a joinable task, so that other tasks do not pay for it. */
struct bide_task {
    alignas(max_align_t) Task *joiner;
};

static_assert(sizeof(Task) + sizeof(bide_future) <= 64, "a parked task costs at most 64 bytes");

static Task *task_of_handle(bide_task *handle) {
    return (Task *)(handle + 1);
}

static bide_task *handle_of_task(Task *task) {
    return (bide_task *)task - 1;
}

void *task_future(Task *task) {
    return task + 1;
}

Task *task_of_future(bide_future *future) {
    return (Task *)future - 1;
}

Executor *executor_new(bide_loop *loop, void (*notify)(bide_loop *loop)) {
    Executor *executor = malloc(sizeof *executor);
    if (!executor) return NULL;
    *executor = (Executor){.ready_end = &executor->first_ready, .loop = loop, .references = 1, .notify = notify};
    list_init(&executor->tasks);
    pthread_mutex_init(&executor->lock, NULL);
    return executor;
}

static void executor_release(Executor *executor) {
    if (atomic_fetch_sub(&executor->references, 1) != 1) return;
    pthread_mutex_destroy(&executor->lock);
    free(executor);
}

bide_waker *bide_waker_clone(bide_waker *waker) {
    atomic_fetch_add_explicit(&waker->references, 1, memory_order_relaxed);
    return waker;
}

void bide_waker_free(bide_waker *clone) {
    if (!clone || atomic_fetch_sub(&clone->references, 1) != 1) return;
    executor_release(clone->executor);
    free(clone->joinable ? (void *)handle_of_task(clone) : clone);
}

bide_loop *bide_waker_loop(bide_waker *waker) {
    return waker->executor->loop;
}

void task_wake(Task *task) {
    if (!task || task->queued) return;
    Executor *executor = task->executor;
    task->queued = true;
    task->next_ready = NULL;
    *executor->ready_end = task;
    executor->ready_end = &task->next_ready;
}

static NOINLINE void wake_remotely(Task *task) {
    Executor *executor = task->executor;
    pthread_mutex_lock(&executor->lock);
    if (executor->notify && !task->next_remote) {
        Task *newest = executor->remote;
        task->next_remote = newest ? newest : task;
        executor->remote = bide_waker_clone(task);
        executor->notify(executor->loop);
    }
    pthread_mutex_unlock(&executor->lock);
}

void bide_waker_wake(bide_waker *waker) {
    void *runner = atomic_load_explicit(&waker->executor->running_thread, memory_order_relaxed);
    if (LIKELY(runner == __builtin_thread_pointer())) {
        task_wake(waker);
    } else {
        wake_remotely(waker);
    }
}

static void accept_remote_wakes(Executor *executor) {
    pthread_mutex_lock(&executor->lock);
    Task *oldest = NULL;
    for (Task *task = atomic_exchange(&executor->remote, NULL), *next; task; task = next) {
        next = task->next_remote == task ? NULL : task->next_remote;
        task->next_remote = oldest;
        oldest = task;
    }
    for (Task *task = oldest, *next; task; task = next) {
        next = task->next_remote;
        task->next_remote = NULL;
        task_wake(task);
        bide_waker_free(task);
    }
    pthread_mutex_unlock(&executor->lock);
}

Task *task_new(Executor *executor, size_t size, TaskOptions options) {
    size_t prefix = options & TASK_JOINABLE ? sizeof(bide_task) : 0;
    char *block = calloc(1, prefix + sizeof(Task) + size);
    if (!block) return NULL;
    Task *task = (Task *)(block + prefix);
    task->executor = executor;
    task->foreground = (options & TASK_FOREGROUND) != 0;
    task->joinable = prefix != 0;
    atomic_init(&task->references, 1 + task->joinable);
    atomic_fetch_add_explicit(&executor->references, 1, memory_order_relaxed);
    executor->foreground_tasks += task->foreground;
    list_append(&executor->tasks, &task->link);
    return task;
}

static void task_finish(Task *task) {
    bool is_in_queue = task->queued;
    task->queued = true;
    list_remove(&task->link);
    task->executor->foreground_tasks -= task->foreground;
    bide_future_drop(task_future(task));
    if (task->joinable) task_wake(handle_of_task(task)->joiner);
    if (!is_in_queue) bide_waker_free(task);
}

void task_cancel(Task *task) {
    if (task->polling) {
        task->cancelled = true;
    } else if (task->link.next) {
        task_finish(task);
    }
}

void task_set_foreground(Task *task, bool foreground) {
    if (task->link.next) task->executor->foreground_tasks += (size_t)foreground - task->foreground;
    task->foreground = foreground;
}

ALWAYS_INLINE void poll_once(Task *task) {
    task->polling = true;
    bide_poll poll = bide_future_poll(task_future(task), task);
    task->polling = false;
    if (UNLIKELY(poll != BIDE_PENDING || task->cancelled)) {
        task_finish(task);
    } else if (task->yielded) {
        task->yielded = false;
        task_wake(task);
    }
}

void task_poll(Task *task) {
    poll_once(task);
}

void executor_run(Executor *executor, bool (*after_each)(bide_loop *loop)) {
    if (atomic_load_explicit(&executor->remote, memory_order_relaxed)) accept_remote_wakes(executor);
    Task **first_batch_end = executor->ready_end;
    for (unsigned budget = EXTRA_POLLS; executor->first_ready && budget;) {
        Task *task = executor->first_ready;
        executor->first_ready = task->next_ready;
        if (!task->next_ready) executor->ready_end = &executor->first_ready;
        if (LIKELY(!first_batch_end)) {
            budget--;
        } else if (&task->next_ready == first_batch_end) {
            first_batch_end = NULL;
        }
        if (UNLIKELY(!task->link.next)) {
            bide_waker_free(task);
            continue;
        }
        task->queued = false;
        poll_once(task);
        if (UNLIKELY(after_each) && !after_each(executor->loop)) return;
    }
}

void executor_reverse_ready(Executor *executor) {
    Task *rest = executor->first_ready;
    if (rest) executor->ready_end = &rest->next_ready;
    for (executor->first_ready = NULL; rest;) {
        Task *task = rest;
        rest = task->next_ready;
        task->next_ready = executor->first_ready;
        executor->first_ready = task;
    }
}

void executor_cancel_all(Executor *executor) {
    while (!list_is_empty(&executor->tasks)) task_finish(CONTAINER_OF(executor->tasks.previous, Task, link));
}

void executor_close(Executor *executor) {
    executor_cancel_all(executor);
    pthread_mutex_lock(&executor->lock);
    executor->notify = NULL;
    pthread_mutex_unlock(&executor->lock);
    while (executor_has_work(executor)) executor_run(executor, NULL);
    executor_release(executor);
}

void bide_future_drop(bide_future *future) {
    const bide_future_ops *ops = future->ops;
    if (!ops) return;
    future->ops = NULL;
    future->error = -ECANCELED;
    if (ops->drop) ops->drop(future);
}

int executor_spawn(Executor *executor, bide_future *future, size_t size, bide_task **handle) {
    Task *task = task_new(executor, size, TASK_FOREGROUND | (handle ? TASK_JOINABLE : 0));
    if (!task) {
        bide_future_drop(future);
        return -ENOMEM;
    }
    memcpy(task_future(task), future, size);
    future->ops = NULL;
    if (handle) *handle = handle_of_task(task);
    task_wake(task);
    return 0;
}

void *bide_task_future(bide_task *task) {
    return task_future(task_of_handle(task));
}

void bide_task_cancel(bide_task *task) {
    task_cancel(task_of_handle(task));
}

void bide_task_free(bide_task *task) {
    if (task) bide_waker_free(task_of_handle(task));
}

static bide_poll task_join_poll(bide_future *future, bide_waker *waker) {
    bide_task *task = ((bide_task_join_future *)future)->task;
    const bide_future *joined = bide_task_future(task);
    if (!joined->ops) return bide_future_finish(future, joined->error);
    task->joiner = waker;
    return BIDE_PENDING;
}

static void task_join_drop(bide_future *future) {
    bide_task *task = ((bide_task_join_future *)future)->task;
    task->joiner = NULL;
    bide_task_free(task);
}

bide_task_join_future bide_task_join(bide_task *task) {
    static const bide_future_ops ops = {task_join_poll, task_join_drop};
    bide_waker_clone(task_of_handle(task));
    return (bide_task_join_future){BIDE_FUTURE(&ops), task};
}
