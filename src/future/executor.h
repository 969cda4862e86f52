/* future/executor.h: tasks and the queue of those that were woken. A waker is a pointer to its task.
 * Waking takes no lock and no atomic write on the thread that is running the executor. */
#pragma once

#include "base/list.h"
#include "bide/future.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct bide_waker Task;

/* Outlives its loop while any task is still referenced. Tasks may be freed on any thread, so both use `malloc`. */
typedef struct Executor {
    Task *first_ready, **ready_end;
    _Atomic(void *) running_thread; /* NULL between turns */
    Link tasks;                     /* those whose future has not been dropped */
    size_t foreground_tasks;
    bide_loop *loop;
    atomic_size_t references;
    pthread_mutex_t lock;            /* guards `notify` and writes to `remote` */
    _Atomic(Task *) remote;          /* woken from elsewhere, newest first */
    void (*notify)(bide_loop *loop); /* interrupts the loop's wait; NULL once closed */
} Executor;

typedef enum {
    TASK_FOREGROUND = 1, /* keeps the loop running until it completes */
    TASK_JOINABLE = 2,
} TaskOptions;

Executor *executor_new(bide_loop *loop, void (*notify)(bide_loop *loop));
/* Drops every task's future. */
void executor_cancel_all(Executor *executor);
void executor_close(Executor *executor);

/* Brackets the time in which this thread runs the executor. */
static inline void executor_set_running(Executor *executor, bool running) {
    atomic_store_explicit(&executor->running_thread, running ? __builtin_thread_pointer() : NULL, memory_order_relaxed);
}

static inline bool executor_has_work(Executor *executor) {
    return executor->first_ready || atomic_load_explicit(&executor->remote, memory_order_relaxed);
}

/* Polls the tasks that are ready and, for a while, those that they wake. `after_each`, if given, may return false to
 * leave the rest for later. */
void executor_run(Executor *executor, bool (*after_each)(bide_loop *loop));

/* Turns around the order in which the ready tasks will be polled. */
void executor_reverse_ready(Executor *executor);

/* See bide_spawn. */
int executor_spawn(Executor *executor, bide_future *future, size_t size, bide_task **handle);

/* Makes a task that holds a zeroed future of `size` bytes, to fill in before the task is woken or polled. */
Task *task_new(Executor *executor, size_t size, TaskOptions options);
void *task_future(Task *task);
Task *task_of_future(bide_future *future);
void task_poll(Task *task);
/* Wakes from the loop's own thread, running or not. `task` may be NULL. */
void task_wake(Task *task);
void task_cancel(Task *task);
void task_set_foreground(Task *task, bool foreground);
