/* loop/timers.c: one list per duration, in a heap. Arming and cancelling a timer is O(1) while its list exists. */
#include "loop/timers.h"

#include "loop/schedule.h"

#include <errno.h>
#include <time.h>

int64_t loop_now(const Loop *loop) {
    const Schedule *schedule = &loop->schedule;
    int64_t now =
        UNLIKELY(schedule->is_shuffled) ? schedule->own_time : ((int64_t)uv_hrtime() + schedule->skipped) / 1000;
    return loop->policy == LOOP_BROWSER ? now : now / 1000 * 1000;
}

static bool expires_before(const TimerList *a, const TimerList *b) {
    return a->expiry != b->expiry ? a->expiry < b->expiry : a->id < b->id;
}

static void heap_put(Timers *timers, uint32_t index, TimerList *list) {
    timers->heap.items[index] = list;
    list->heap_index = index;
}

/* Moves `list` from `index` to where it belongs. */
static void heap_settle(Timers *timers, uint32_t index, TimerList *list) {
    TimerList **items = timers->heap.items;
    for (; index && expires_before(list, items[(index - 1) / 2]); index = (index - 1) / 2) {
        heap_put(timers, index, items[(index - 1) / 2]);
    }
    for (uint32_t child; (child = 2 * index + 1) < timers->heap.count; index = child) {
        if (child + 1 < timers->heap.count && expires_before(items[child + 1], items[child])) child++;
        if (!expires_before(items[child], list)) break;
        heap_put(timers, index, items[child]);
    }
    heap_put(timers, index, list);
}

/* The place in the table that holds the list for `milliseconds`, or would. */
static TimerList **find_list(const Timers *timers, uint32_t milliseconds) {
    TimerList **place = &timers->buckets[(uint64_t)(milliseconds * 2654435761u) * timers->bucket_count >> 32];
    while (*place && (*place)->milliseconds != milliseconds) place = &(*place)->next_in_bucket;
    return place;
}

static void index_list(Timers *timers, TimerList *list) {
    list->next_in_bucket = NULL;
    *find_list(timers, list->milliseconds) = list;
}

static bool grow_table(Loop *loop) {
    Timers *timers = &loop->timers;
    uint32_t count = MAX(32, timers->bucket_count * 4);
    TimerList **buckets = memory_alloc_zeroed(loop->memory, count * sizeof(TimerList *));
    if (!buckets) return false;
    memory_free(loop->memory, timers->buckets);
    timers->buckets = buckets;
    timers->bucket_count = count;
    VECTOR_EACH (list, &timers->heap) index_list(timers, *list);
    return true;
}

static NOINLINE TimerList *add_list(Loop *loop, uint32_t milliseconds, int64_t start) {
    Timers *timers = &loop->timers;
    if (timers->heap.count * 2 >= timers->bucket_count && !grow_table(loop)) return NULL;
    if (!VECTOR_RESERVE(loop->memory, &timers->heap, (size_t)timers->heap.count + 1)) return NULL;
    TimerList *list = timers->spare ? timers->spare : memory_alloc(loop->memory, sizeof *list);
    if (!list) return NULL;
    timers->spare = NULL;
    *list = (TimerList){
        .expiry = start + milliseconds * INT64_C(1000), .id = timers->next_id++, .milliseconds = milliseconds};
    list_init(&list->timers);
    index_list(timers, list);
    heap_settle(timers, timers->heap.count++, list);
    return list;
}

static void remove_list(Loop *loop, TimerList *list) {
    Timers *timers = &loop->timers;
    *find_list(timers, list->milliseconds) = list->next_in_bucket;
    TimerList *last = timers->heap.items[--timers->heap.count];
    if (last != list) heap_settle(timers, list->heap_index, last);
    memory_free(loop->memory, timers->spare);
    timers->spare = list;
}

void timers_remove(Loop *loop, LoopNode *node) {
    /* The only timer of a list has the list's head on both sides. */
    TimerList *emptied = node->link.next == node->link.previous ? (TimerList *)node->link.next : NULL;
    list_remove(&node->link);
    loop->referenced_nodes -= !node->unreferenced;
    if (emptied && emptied != loop->timers.running) remove_list(loop, emptied);
}

bool timer_start(Loop *loop, Timer *timer, uint32_t milliseconds, int64_t start) {
    if (loop_node_is_queued(&timer->node)) loop_cancel(loop, &timer->node);
    TimerList *list = loop->timers.buckets ? *find_list(&loop->timers, milliseconds) : NULL;
    if (!list && !(list = add_list(loop, milliseconds, start))) return false;
    timer->start = start;
    loop->timers.last_reading = MAX(loop->timers.last_reading, start);
    timer->node.queue = QUEUE_COUNT;
    timer->node.visited = false;
    loop->referenced_nodes += !timer->node.unreferenced;
    list_append(&list->timers, &timer->node.link);
    if (UNLIKELY(loop->schedule.is_shuffled)) schedule_note_timer(loop);
    return true;
}

/* Runs the due timers of the first list; in a browser, only while no other list has an earlier one. */
static void run_list(Loop *loop, int64_t now, bool *owes_checkpoint) {
    Timers *timers = &loop->timers;
    TimerList *list = timers->running = timers->heap.items[0];
    timers->running_was_closed = false;
    if (loop->policy == LOOP_NODE10) now = timers->last_reading = loop_now(loop);
    while (!list_is_empty(&list->timers) && !loop->stopped) {
        Timer *timer = (Timer *)list->timers.next;
        int64_t due = timer->start + list->milliseconds * INT64_C(1000);
        if (due > (loop->policy == LOOP_BROWSER ? list->expiry : now)) {
            list->expiry = due;
            if (loop->policy == LOOP_NODE10 && !timers->running_was_closed) {
                timers->last_reading = loop_now(loop);
                list->expiry = MAX(due, timers->last_reading + 1000);
            }
            list->id = timers->next_id++;
            heap_settle(timers, list->heap_index, list);
            break;
        }
        timers_remove(loop, &timer->node);
        *owes_checkpoint = !timer->node.run(loop, &timer->node) || loop->policy == LOOP_NODE10;
        if (!*owes_checkpoint) loop_checkpoint(loop);
    }
    timers->running = NULL;
    if (list_is_empty(&list->timers)) remove_list(loop, list);
}

void timers_run(Loop *loop, int64_t now) {
    while (timers_next_expiry(&loop->timers) <= now && !loop->stopped) {
        bool owes_checkpoint = false;
        run_list(loop, now, &owes_checkpoint);
        if (owes_checkpoint) loop_checkpoint(loop);
        if (loop->policy == LOOP_NODE10) now = MAX(now, loop->timers.last_reading);
    }
}

void timers_free(Loop *loop) {
    VECTOR_EACH (list, &loop->timers.heap) memory_free(loop->memory, *list);
    VECTOR_FREE(loop->memory, &loop->timers.heap);
    memory_free(loop->memory, loop->timers.buckets);
    memory_free(loop->memory, loop->timers.spare);
}

typedef struct Sleep {
    Timer timer;
    Task *task;
} Sleep;

static_assert(sizeof(Sleep) <= sizeof((bide_sleep_future *)0)->opaque, "the timer lives in the future");

static bool sleep_fire(Loop *loop, LoopNode *node) {
    task_wake(((Sleep *)node)->task);
    return true;
}

static bide_poll sleep_poll(bide_future *future, bide_waker *waker) {
    bide_sleep_future *self = (bide_sleep_future *)future;
    Sleep *sleep = (Sleep *)self->opaque;
    if (sleep->task) return loop_node_is_queued(&sleep->timer.node) ? BIDE_PENDING : BIDE_READY;
    Loop *loop = bide_waker_loop(waker);
    sleep->task = waker;
    sleep->timer.node.run = sleep_fire;
    /* The clock rounds down, so starting at its next reading means that a sleep is never short. */
    int64_t start = loop_now(loop) + (self->milliseconds && loop->policy != LOOP_BROWSER ? 1000 : 0);
    return timer_start(loop, &sleep->timer, self->milliseconds, start) ? BIDE_PENDING
                                                                       : bide_future_finish(future, -ENOMEM);
}

static void sleep_drop(bide_future *future) {
    Sleep *sleep = (Sleep *)((bide_sleep_future *)future)->opaque;
    if (sleep->task) loop_cancel(bide_waker_loop(sleep->task), &sleep->timer.node);
}

bide_sleep_future bide_sleep(uint32_t milliseconds) {
    static const bide_future_ops ops = {sleep_poll, sleep_drop};
    return (bide_sleep_future){.future = BIDE_FUTURE(&ops), .milliseconds = milliseconds};
}

static bide_poll timeout_poll(bide_future *future, bide_waker *waker) {
    bide_timeout_future *self = (bide_timeout_future *)future;
    if (bide_future_poll(self->child, waker) != BIDE_PENDING) return bide_future_finish(future, self->child->error);
    bide_poll deadline = bide_future_poll(&self->deadline.future, waker);
    if (deadline == BIDE_PENDING) return BIDE_PENDING;
    return bide_future_finish(future, deadline == BIDE_READY ? -ETIMEDOUT : self->deadline.future.error);
}

static void timeout_drop(bide_future *future) {
    bide_timeout_future *self = (bide_timeout_future *)future;
    bide_future_drop(self->child);
    bide_future_drop(&self->deadline.future);
}

bide_timeout_future bide_timeout(bide_future *child, uint32_t milliseconds) {
    static const bide_future_ops ops = {timeout_poll, timeout_drop};
    return (bide_timeout_future){BIDE_FUTURE(&ops), child, bide_sleep(milliseconds)};
}
