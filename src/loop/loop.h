/* loop/loop.h: the event loop. A policy is a list of phases and a rule for when to reach a checkpoint.
 * libuv only polls: its callbacks record what happened and wake tasks, and all other code runs in our own phases. */
#pragma once

#include "base/vector.h"
#include "future/executor.h"

#include <uv.h>

typedef struct bide_loop Loop;
typedef struct TimerList TimerList;
typedef struct LoopNode LoopNode;

typedef enum { LOOP_NODE, LOOP_NODE10, LOOP_BROWSER } LoopPolicy;

/* Queues of callbacks. Each phase runs those that were queued before it began. */
typedef enum { QUEUE_PENDING, QUEUE_CHECK, QUEUE_CLOSE, QUEUE_IDLE, QUEUE_COUNT } LoopQueue;

/* A callback that waits in a queue or a timer list. Its owner embeds it, zeroed, and keeps it in place. */
struct LoopNode {
    Link link;
    /* Returns false if the callback threw, which puts off the checkpoint until after the next one. */
    bool (*run)(Loop *loop, LoopNode *node);
    bool unreferenced; /* does not keep the loop alive */
    bool visited;      /* see loop_visit_nodes */
    uint8_t queue;     /* QUEUE_COUNT for a timer */
};

typedef struct Timer {
    LoopNode node;
    int64_t start; /* a loop_now time */
} Timer;

typedef struct Timers {
    VECTOR(TimerList *) heap; /* by expiry, then by id */
    TimerList **buckets;      /* by duration */
    uint32_t bucket_count;
    TimerList *running, *spare;
    uint64_t next_id;
    /* For Node 10, where each list is a libuv timer, and arming any timer moves libuv's clock on. */
    int64_t last_reading;
    bool running_was_closed; /* a script cleared the running list, so what is in it now has a libuv timer of its own */
} Timers;

/* See loop/schedule.h. */
typedef struct Schedule {
    bool is_virtual, is_shuffled;
    bool has_given_up;               /* on waiting for the thread pool */
    uint32_t tick_count, read_count; /* in this turn, and in this callback */
    uint64_t random;
    int64_t skipped;        /* nanoseconds */
    int64_t own_time;       /* microseconds */
    int64_t last_seen_tick; /* the millisecond that this callback last read, or 0 */
} Schedule;

enum { LOOP_READ_BUFFER_SIZE = 65536 };

struct bide_loop {
    Memory *memory;
    Executor *executor;
    LoopPolicy policy;
    Link queues[QUEUE_COUNT];
    LoopNode batch_end; /* what is queued while a queue runs lands behind this */
    Timers timers;
    size_t referenced_nodes, referenced_in_queues;
    /* Drains the owner's ticks and microtasks. May be NULL. */
    void (*checkpoint)(Loop *loop);
    /* Brackets each turn. May be NULL. */
    void (*bracket)(Loop *loop, bool entering);
    /* Hears that a phase starts, and with NULL that a turn has ended. May be NULL. */
    void (*observe)(Loop *loop, const char *phase);
    Schedule schedule;
    bool is_waiting;
    void *owner;
    bool stopped; /* no more callbacks run */
    bool started, turning;
    uv_loop_t *uv; /* NULL until something needs it */
    struct LoopHandles *_Atomic handles;
    char *read_buffer;
    uint64_t idle_time; /* nanoseconds spent waiting */
    Memory own_memory;
};

/* With NULL, the loop counts its memory by itself. */
Loop *loop_new(Memory *memory);
/* Opens libuv if this is its first use. Returns an error number. */
int loop_open(Loop *loop);
bool loop_is_alive(Loop *loop);
/* One turn, which waits if nothing is ready. Does nothing from inside another. */
void loop_turn(Loop *loop);
/* Any thread, or a signal handler: ends the current wait. */
void loop_notify(Loop *loop);
void loop_checkpoint(Loop *loop);
/* Call after adding work outside a turn, so that a host loop we are attached to keeps running. */
void loop_note_work(Loop *loop);
/* Opens libuv and makes a task: see task_new. NULL on failure. */
Task *loop_new_task(Loop *loop, size_t size, TaskOptions options);

static inline bool loop_node_is_queued(const LoopNode *node) {
    return node->link.next;
}

static inline void loop_enqueue(Loop *loop, LoopQueue queue, LoopNode *node) {
    node->queue = (uint8_t)queue;
    node->visited = false;
    loop->referenced_nodes += !node->unreferenced;
    loop->referenced_in_queues += !node->unreferenced;
    list_append(&loop->queues[queue], &node->link);
}

/* Takes a callback or a timer out, if it is waiting. */
void loop_cancel(Loop *loop, LoopNode *node);
void loop_set_referenced(Loop *loop, LoopNode *node, bool referenced);

/* Lets a collector find the nodes that sit in its cells. With `only_new`, skips those that an earlier call saw and
 * that have not moved since, so that a minor collection does not pay for old timers. */
void loop_visit_nodes(Loop *loop, bool only_new, void (*visit)(void *data, LoopNode *node), void *data);

/* Monotonic microseconds, rounded down to what the policy's timers can tell apart. */
int64_t loop_now(const Loop *loop);
/* Arms `timer`, or moves it if it is armed, to fire `milliseconds` after `start`. False when out of memory. */
[[nodiscard]] bool timer_start(Loop *loop, Timer *timer, uint32_t milliseconds, int64_t start);
