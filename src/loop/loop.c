#include "loop/loop.h"
#include "loop/schedule.h"
#include "loop/timers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Apart from the loop, because a host's libuv loop closes these after ours is freed. */
typedef struct LoopHandles {
    uv_async_t wake; /* referenced only while our own work should keep libuv going */
    uv_timer_t deadline;
    uv_prepare_t prepare; /* these two are used only when attached */
    uv_check_t check;
    int open_count;
    bool attached;
    uv_loop_t own;
} LoopHandles;

typedef enum { PHASE_END, PHASE_TIMERS, PHASE_PENDING, PHASE_POLL, PHASE_CHECK, PHASE_CLOSE, PHASE_IDLE } Phase;

static const uint8_t turns[][8] = {
    [LOOP_NODE] = {PHASE_PENDING, PHASE_POLL, PHASE_PENDING, PHASE_CHECK, PHASE_CLOSE, PHASE_TIMERS},
    [LOOP_NODE10] = {PHASE_TIMERS, PHASE_PENDING, PHASE_POLL, PHASE_CHECK, PHASE_CLOSE},
    [LOOP_BROWSER] = {PHASE_PENDING, PHASE_POLL, PHASE_CHECK, PHASE_CLOSE, PHASE_TIMERS, PHASE_IDLE},
};

typedef enum { POLL_WAITING, POLL_WITHOUT_WAITING, POLL_DONE_BY_HOST } PollMode;

Loop *loop_new(Memory *memory) {
    Loop *loop = calloc(1, sizeof *loop);
    if (!loop) return NULL;
    loop->memory = memory ? memory : &loop->own_memory;
    for (int i = 0; i < QUEUE_COUNT; i++) list_init(&loop->queues[i]);
    loop->executor = executor_new(loop, loop_notify);
    if (loop->executor) return loop;
    free(loop);
    return NULL;
}

bide_loop *bide_loop_new(void) {
    return loop_new(NULL);
}

static void ignore_wake(uv_async_t *handle) {}

/* libuv aborts if its first loop cannot have a pipe. */
static int check_descriptors(void) {
    int ends[4], opened = 0;
    while (opened < 4 && pipe2(ends + opened, O_CLOEXEC) == 0) opened += 2;
    int error = opened < 4 ? -errno : 0;
    while (opened) close(ends[--opened]);
    return error;
}

static int open_handles(Loop *loop, uv_loop_t *host) {
    LoopHandles *handles = calloc(1, sizeof *handles);
    if (!handles) return UV_ENOMEM;
    uv_loop_t *uv = host ? host : &handles->own;
    int error = host ? 0 : check_descriptors();
    if (!host && !error) error = uv_loop_init(uv);
    if (!error && (error = uv_async_init(uv, &handles->wake, ignore_wake)) && !host) uv_loop_close(uv);
    if (error) {
        free(handles);
        return error;
    }
    uv_timer_init(uv, &handles->deadline);
    uv_prepare_init(uv, &handles->prepare);
    uv_check_init(uv, &handles->check);
    uv_unref((uv_handle_t *)&handles->wake);
    uv_unref((uv_handle_t *)&handles->deadline);
    uv_unref((uv_handle_t *)&handles->prepare);
    uv_unref((uv_handle_t *)&handles->check);
    handles->prepare.data = handles->check.data = loop;
    handles->attached = host != NULL;
    loop->handles = handles;
    loop->uv = uv;
    return 0;
}

int loop_open(Loop *loop) {
    return loop->uv ? 0 : open_handles(loop, NULL);
}

void loop_notify(Loop *loop) {
    if (loop->handles) uv_async_send(&loop->handles->wake);
}

static void on_handle_closed(uv_handle_t *handle) {
    LoopHandles *handles = handle->data;
    if (--handles->open_count == 0 && handles->attached) free(handles);
}

static void close_handle(LoopHandles *handles, void *handle) {
    handles->open_count++;
    ((uv_handle_t *)handle)->data = handles;
    uv_close(handle, on_handle_closed);
}

static void close_stray_handle(uv_handle_t *handle, void *unused) {
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

void bide_loop_free(bide_loop *loop) {
    if (!loop) return;
    executor_close(loop->executor);
    LoopHandles *handles = loop->handles;
    if (handles) {
        close_handle(handles, &handles->wake);
        close_handle(handles, &handles->deadline);
        close_handle(handles, &handles->prepare);
        close_handle(handles, &handles->check);
    }
    if (handles && !handles->attached) {
        uv_walk(loop->uv, close_stray_handle, NULL);
        while (uv_run(loop->uv, UV_RUN_DEFAULT)) continue;
        uv_loop_close(loop->uv);
        free(handles);
    }
    timers_free(loop);
    memory_free(loop->memory, loop->read_buffer);
    free(loop);
}

void loop_cancel(Loop *loop, LoopNode *node) {
    if (node->queue == QUEUE_COUNT) {
        if (loop_node_is_queued(node)) timers_remove(loop, node);
        TimerList *running = loop->timers.running;
        if (running && list_is_empty(&running->timers)) loop->timers.running_was_closed = true;
        return;
    }
    if (!loop_node_is_queued(node)) return;
    list_remove(&node->link);
    loop->referenced_nodes -= !node->unreferenced;
    loop->referenced_in_queues -= !node->unreferenced;
}

void loop_set_referenced(Loop *loop, LoopNode *node, bool referenced) {
    if (node->unreferenced == !referenced) return;
    node->unreferenced = !referenced;
    if (!loop_node_is_queued(node)) return;
    size_t change = referenced ? 1 : (size_t)-1;
    loop->referenced_nodes += change;
    if (node->queue != QUEUE_COUNT) loop->referenced_in_queues += change;
}

/* Nodes join at the tail, so the new ones are all there. */
static void visit_list(Link *head, bool only_new, void (*visit)(void *data, LoopNode *node), void *data) {
    for (Link *link = head->previous; link != head; link = link->previous) {
        LoopNode *node = (LoopNode *)link;
        if (!node->run) continue;
        if (only_new && node->visited) break;
        node->visited = true;
        visit(data, node);
    }
}

void loop_visit_nodes(Loop *loop, bool only_new, void (*visit)(void *data, LoopNode *node), void *data) {
    for (int i = 0; i < QUEUE_COUNT; i++) visit_list(&loop->queues[i], only_new, visit, data);
    VECTOR_EACH (list, &loop->timers.heap) visit_list(&(*list)->timers, only_new, visit, data);
}

void loop_checkpoint(Loop *loop) {
    loop->schedule.last_seen_tick = 0;
    if (loop->checkpoint && !loop->stopped) loop->checkpoint(loop);
}

static void run_queue(Loop *loop, LoopQueue which) {
    Link *queue = &loop->queues[which];
    if (list_is_empty(queue)) return;
    Link *end = &loop->batch_end.link;
    list_append(queue, end);
    bool batched = which == QUEUE_CHECK && loop->policy == LOOP_NODE10;
    bool owes_checkpoint = false;
    while (queue->next != end && !loop->stopped) {
        /* Node closes the handle that was destroyed last first. */
        LoopNode *node = (LoopNode *)(which == QUEUE_CLOSE ? end->previous : queue->next);
        loop_cancel(loop, node);
        owes_checkpoint = !node->run(loop, node) || batched;
        if (!owes_checkpoint) loop_checkpoint(loop);
    }
    list_remove(end);
    if (owes_checkpoint) loop_checkpoint(loop);
}

static bool has_own_work(const Loop *loop) {
    return !loop->stopped &&
           (loop->referenced_nodes || loop->executor->foreground_tasks || executor_has_work(loop->executor));
}

bool loop_is_alive(Loop *loop) {
    return has_own_work(loop) || (!loop->stopped && loop->uv && !loop->handles->attached && uv_loop_alive(loop->uv));
}

static int next_timeout(Loop *loop) {
    if (loop->referenced_in_queues || executor_has_work(loop->executor)) return 0;
    int64_t expiry = timers_next_expiry(&loop->timers);
    if (expiry == INT64_MAX) return -1;
    int64_t wait = (expiry - loop_now(loop) + 999) / 1000;
    return (int)MIN(MAX(wait, 0), INT_MAX);
}

/* Before 1.45, libuv runs timers ahead of its poll, and would then wait without limit. */
static void stop_waiting(uv_timer_t *handle) {
    uv_stop(handle->loop);
}

static void wait_for_events(Loop *loop, int timeout) {
    if (!loop->uv && (timeout == 0 || loop_open(loop))) {
        if (timeout > 0) uv_sleep((unsigned)timeout);
        return;
    }
    LoopHandles *handles = loop->handles;
    if (timeout > 0) {
        uv_update_time(loop->uv);
        uv_timer_start(&handles->deadline, stop_waiting, (uint64_t)timeout, 0);
    }
    if (timeout == 0 || has_own_work(loop)) uv_ref((uv_handle_t *)&handles->wake);
    uint64_t wait_start = timeout ? uv_hrtime() : 0;
    uv_run(loop->uv, timeout ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    if (timeout) loop->idle_time += uv_hrtime() - wait_start;
    uv_unref((uv_handle_t *)&handles->wake);
    if (timeout > 0) uv_timer_stop(&handles->deadline);
}

static void poll_libuv(Loop *loop, PollMode mode) {
    int timeout = mode == POLL_WAITING && loop_is_alive(loop) ? next_timeout(loop) : 0;
    loop->is_waiting = true;
    if (UNLIKELY(loop->schedule.is_virtual || loop->schedule.is_shuffled)) {
        schedule_poll(loop, timeout, wait_for_events);
    } else {
        wait_for_events(loop, timeout);
    }
    loop->is_waiting = false;
}

static bool after_task(Loop *loop) {
    loop_checkpoint(loop);
    return !loop->stopped;
}

static bool has_runnable_task(Loop *loop) {
    return !list_is_empty(&loop->queues[QUEUE_CHECK]) || timers_next_expiry(&loop->timers) <= loop_now(loop);
}

static void run_phase(Loop *loop, Phase phase, PollMode mode) {
    static const char *const names[] = {NULL, "timers", "pending", "poll", "check", "close", "idle"};
    if (UNLIKELY(loop->observe)) loop->observe(loop, names[phase]);
    switch (phase) {
    case PHASE_TIMERS:
        if (loop->timers.heap.count) timers_run(loop, loop_now(loop));
        break;
    case PHASE_POLL:
        if (mode != POLL_DONE_BY_HOST) poll_libuv(loop, mode);
        executor_run(loop->executor, loop->checkpoint ? after_task : NULL);
        break;
    case PHASE_PENDING: run_queue(loop, QUEUE_PENDING); break;
    case PHASE_CHECK: run_queue(loop, QUEUE_CHECK); break;
    case PHASE_CLOSE: run_queue(loop, QUEUE_CLOSE); break;
    case PHASE_IDLE:
        if (!has_runnable_task(loop)) run_queue(loop, QUEUE_IDLE);
        break;
    case PHASE_END: break;
    }
}

/* Node takes over a millisecond to reach its loop, so programs expect their shortest timers to come before their
 * immediates. Where the two compete, wait for the clock to tick. Returns whether work is left. */
static bool start(Loop *loop) {
    loop->started = true;
    if (loop->policy == LOOP_BROWSER || !loop->timers.heap.count) return true;
    int64_t now = loop_now(loop);
    if (timers_next_expiry(&loop->timers) <= now + 1000 && !list_is_empty(&loop->queues[QUEUE_CHECK])) {
        if (loop->schedule.is_shuffled) schedule_pass_time(loop, 1000);
        while (loop_now(loop) == now) nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    if (loop->policy == LOOP_NODE) run_phase(loop, PHASE_TIMERS, POLL_WITHOUT_WAITING);
    return loop_is_alive(loop);
}

static void turn(Loop *loop, PollMode mode) {
    loop->turning = true;
    executor_set_running(loop->executor, true);
    if (loop->bracket) loop->bracket(loop, true);
    bool goes_on = loop->started || start(loop) || mode != POLL_WAITING;
    for (const uint8_t *phase = turns[loop->policy]; *phase && goes_on && !loop->stopped; phase++)
        run_phase(loop, *phase, mode);
    if (UNLIKELY(loop->observe)) loop->observe(loop, NULL);
    if (loop->bracket) loop->bracket(loop, false);
    executor_set_running(loop->executor, false);
    loop->turning = false;
}

static bool can_turn(const Loop *loop) {
    return !loop->turning && !(loop->handles && loop->handles->attached);
}

void loop_turn(Loop *loop) {
    if (can_turn(loop)) turn(loop, POLL_WAITING);
}

void bide_loop_run(bide_loop *loop) {
    while (can_turn(loop) && loop_is_alive(loop)) turn(loop, POLL_WAITING);
}

bool bide_loop_step(bide_loop *loop) {
    if (can_turn(loop)) turn(loop, POLL_WITHOUT_WAITING);
    return loop_is_alive(loop);
}

static void flush_watchers(Loop *loop) {
    if (loop->uv && can_turn(loop)) poll_libuv(loop, POLL_WITHOUT_WAITING);
}

int bide_loop_timeout(bide_loop *loop) {
    /* libuv tells its descriptor what to watch only when it polls. */
    flush_watchers(loop);
    return next_timeout(loop);
}

int bide_loop_descriptor(bide_loop *loop) {
    int error = loop_open(loop);
    if (error) return error;
    flush_watchers(loop);
    return uv_backend_fd(loop->uv);
}

static void wake_host_loop(uv_timer_t *handle) {
    uv_async_send(&CONTAINER_OF(handle, LoopHandles, deadline)->wake);
}

/* Tells the host's loop how long it may wait, and whether we still need it. */
static void before_host_poll(uv_prepare_t *handle) {
    Loop *loop = handle->data;
    LoopHandles *handles = loop->handles;
    int timeout = loop->stopped ? -1 : next_timeout(loop);
    (has_own_work(loop) ? uv_ref : uv_unref)((uv_handle_t *)&handles->wake);
    if (timeout < 0) {
        uv_timer_stop(&handles->deadline);
    } else {
        uv_timer_start(&handles->deadline, wake_host_loop, (uint64_t)timeout, 0);
    }
}

static void after_host_poll(uv_check_t *handle) {
    Loop *loop = handle->data;
    turn(loop, POLL_DONE_BY_HOST);
    before_host_poll(&loop->handles->prepare);
}

void loop_note_work(Loop *loop) {
    if (loop->handles && loop->handles->attached) before_host_poll(&loop->handles->prepare);
}

int bide_loop_attach(bide_loop *loop, struct uv_loop_s *uv) {
    int error = loop->uv ? UV_EBUSY : open_handles(loop, uv);
    if (error) return error;
    uv_prepare_start(&loop->handles->prepare, before_host_poll);
    uv_check_start(&loop->handles->check, after_host_poll);
    loop_note_work(loop);
    return 0;
}

Task *loop_new_task(Loop *loop, size_t size, TaskOptions options) {
    return loop_open(loop) ? NULL : task_new(loop->executor, size, options);
}

int bide_spawn(bide_loop *loop, bide_future *future, size_t size, bide_task **handle) {
    int error = loop_open(loop);
    if (error) {
        bide_future_drop(future);
        return error;
    }
    error = executor_spawn(loop->executor, future, size, handle);
    loop_note_work(loop);
    return error;
}

static int keep_result(bide_future *child, void *unused) {
    return 0;
}

int bide_block_on(bide_loop *loop, bide_future *future) {
    if (!can_turn(loop)) {
        bide_future_drop(future);
        return UV_EBUSY;
    }
    bide_map_future borrower = bide_map(future, keep_result, NULL);
    bide_task *task;
    int error = bide_spawn(loop, &borrower.future, sizeof borrower, &task);
    if (error) return error;
    while (future->ops && !loop->stopped) turn(loop, POLL_WAITING);
    bide_task_cancel(task);
    bide_task_free(task);
    return future->error;
}

const char *bide_strerror(int error) {
    switch (error) {
#define AS_CASE(name, text) \
    case UV_##name: return text;
        UV_ERRNO_MAP(AS_CASE)
#undef AS_CASE
    default: return error ? "unknown error" : "success";
    }
}
