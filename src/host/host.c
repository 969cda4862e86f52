#include "host/host.h"
#include "host/errors.h"
#include "host/scripts.h"
#include "host/timers.h"
#include "loop/stdio.h"

static void mark_node(void *heap, LoopNode *node) {
    if (heap_contains(heap, (uintptr_t)node)) heap_mark_storage(heap, node);
}

static void trace_host(Heap *heap, RootSource *source) {
    Host *host = CONTAINER_OF(source, Host, roots);
    TickQueue *ticks = &host->ticks;
    size_t first = heap->is_major ? ticks->head : MAX(ticks->head, ticks->scanned);
    if (first < ticks->tail) heap_mark_values(heap, ticks->values + first, ticks->tail - first);
    ticks->scanned = ticks->tail;
    if (host->loop) loop_visit_nodes(host->loop, !heap->is_major, mark_node, heap);
    heap_mark_cell(heap, host->realm);
    heap_mark_cell(heap, host->rejections);
    heap_mark_cell(heap, host->late_handled);
    heap_mark_cell(heap, host->main_promise);
    heap_mark(heap, host->failure);
}

Tuple *host_create_slots(Context *cx) {
    Tuple *slots = tuple_new(cx, SLOT_COUNT);
    store(cx, cx->realm, &cx->realm->slots[REALM_HOST], cell_value(slots));
    return slots;
}

Value host_set_slot(Context *cx, HostSlot slot, Value value) {
    Tuple *slots = host_slots(cx);
    store(cx, slots, &slots->items[slot], value);
    return value;
}

Object *host_table(Context *cx, HostSlot slot) {
    Value table = host_slot(cx, slot);
    return as_object(table ? table : host_set_slot(cx, slot, cell_value(object_create(cx, &plain_class, NULL))));
}

bool host_open_loop(Context *cx) {
    int error = loop_open(host_of(cx)->loop);
    return !error ||
           (error == UV_ENOMEM ? throw_out_of_memory(cx) : throw_system_error(cx, error, "uv_loop_init", NULL));
}

Task *host_new_task(Context *cx, size_t size, TaskOptions options) {
    Task *task = loop_new_task(host_of(cx)->loop, size, options);
    if (UNLIKELY(!task) && host_open_loop(cx)) throw_out_of_memory(cx);
    return task;
}

static bool stop_for_termination(Host *host) {
    assert(host->cx->termination); /* or else something failed without throwing */
    host->stop_reason = host->cx->termination;
    host->loop->stopped = true;
    return false;
}

static Value offer_to_script(Host *host, Value error, Value promise) {
    bool is_unheard = host->kind == HOST_NODE && !host->worker && !host->process_hooks->has_listeners(host->cx);
    if (host->kind == HOST_BARE || is_unheard) return VALUE_FALSE;
    return script_call(host->cx, script_for_events(host), ATOM(uncaught),
                       VALUES(error, boolean_value(!is_undefined(promise))));
}

bool host_report(Context *cx, Value error, Value promise) {
    Host *host = host_of(cx);
    if (host->intercept_error && host->intercept_error(host, error, promise)) return true;
    Value handled = offer_to_script(host, error, promise);
    if (handled == VALUE_TRUE) return true;
    if (!handled && !(error = catch_exception(cx))) return stop_for_termination(host);
    host->failure = error;
    if (host->kind == HOST_NODE) host->process_hooks->fail(cx, !handled);
    host->loop->stopped = true;
    /* Unwinds the job queue, and any script that is still on the stack. */
    terminate(cx, TERMINATION_EXIT);
    return false;
}

bool host_report_pending(Context *cx) {
    Value error = catch_exception(cx);
    return error ? host_report(cx, error, VALUE_UNDEFINED) : stop_for_termination(host_of(cx));
}

static bool report_from_job(Context *cx, Value exception) {
    return host_report(cx, exception, VALUE_UNDEFINED);
}

static inline bool has_waiting_work(const Host *host) {
    return jobs_pending(host->cx) || host->ticks.head != host->ticks.tail || host->rejections || host->late_handled;
}

static NOINLINE void drain(Host *host) {
    Context *cx = host->cx;
    host->in_checkpoint = true;
    while (!host->loop->stopped) {
        if (host->ticks.head != host->ticks.tail) ticks_run(host);
        if (host->loop->stopped) break;
        if (!jobs_run(cx)) host_report_pending(cx);
        cx->async_context = 0;
        if (host->ticks.head != host->ticks.tail) continue;
        if (!((host->rejections || host->late_handled) && !host->loop->stopped && rejections_report(host))) break;
    }
    host->in_checkpoint = false;
    if (UNLIKELY(host->scrubs_stacks)) host_scrub_stacks(cx);
}

NOINLINE void host_scrub_stacks(Context *cx) {
    constexpr size_t SCRUB_SIZE = 16 << 10;
    char unused[SCRUB_SIZE];
    explicit_bzero(unused, sizeof unused);
    if (cx->stack_top < cx->stack_end)
        memset(cx->stack_top, 0, MIN(SCRUB_SIZE, (size_t)(cx->stack_end - cx->stack_top) * sizeof(Value)));
}

void host_checkpoint(Host *host) {
    if (UNLIKELY(host->scrubs_stacks)) host_scrub_stacks(host->cx);
    if ((has_waiting_work(host) || host->cx->vm->kept_objects) && !host->in_checkpoint) drain(host);
}

static void on_checkpoint(Loop *loop) {
    host_checkpoint(loop->owner);
}

static bool do_nothing(Loop *loop, LoopNode *node) {
    return true;
}

void host_remind(Host *host) {
    if (has_waiting_work(host) && !loop_node_is_queued(&host->checkpoint_reminder)) {
        loop_enqueue(host->loop, QUEUE_PENDING, &host->checkpoint_reminder);
    }
    loop_note_work(host->loop);
}

static void catch_up(Host *host) {
    loop_cancel(host->loop, &host->checkpoint_reminder);
    if (!check_interrupt(host->cx)) stop_for_termination(host);
    host_checkpoint(host);
}

static void bracket_turn(Loop *loop, bool entering) {
    Host *host = loop->owner;
    if (entering) {
        context_enter(host->cx);
        catch_up(host);
    } else {
        context_leave(host->cx);
    }
}

void host_run(Host *host) {
    Context *cx = host->cx;
    catch_up(host);
    host_reach(host, MILESTONE_LOOP_START);
    do {
        /* Opened ahead of the turn's check for an interrupt, so that a later one can end the wait. */
        if (host->loop->timers.heap.count) (void)loop_open(host->loop);
        bide_loop_run(host->loop);
        if (host->kind != HOST_NODE || host->loop->stopped) return;
        if (!host->process_hooks->before_exit(cx)) host_report_pending(cx);
        host_checkpoint(host);
    } while (loop_is_alive(host->loop));
    host_reach(host, MILESTONE_LOOP_EXIT);
    if (!host->loop->stopped && !host->process_hooks->end(cx)) host_report_pending(cx);
}

Value host_wait(Host *host, Promise *promise) {
    promise->object.cell.flags |= PROMISE_HANDLED;
    catch_up(host);
    while (promise_state(promise) == PROMISE_PENDING && loop_is_alive(host->loop)) loop_turn(host->loop);
    if (host->loop->stopped) return terminate(host->cx, host->stop_reason ? host->stop_reason : TERMINATION_EXIT);
    if (promise_state(promise) == PROMISE_PENDING) {
        return throw_error(host->cx, INTRINSIC_Error, "Nothing is left that could settle the promise");
    }
    return promise_state(promise) == PROMISE_FULFILLED ? promise->result : throw_value(host->cx, promise->result);
}

static double bent_wall_clock(Context *cx) {
    int64_t milliseconds = host_of(cx)->epoch + host_clock(cx) / 1000000;
    return (double)milliseconds;
}

void host_set_schedule(Host *host, bool is_virtual, bool is_shuffled, uint64_t seed) {
    if (!is_virtual && !is_shuffled) return;
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    host->epoch = now.tv_sec * 1000 + now.tv_usec / 1000 - host_clock(host->cx) / 1000000;
    host->cx->vm->wall_clock = bent_wall_clock;
    host->loop->schedule.is_virtual = is_virtual;
    if (is_shuffled) schedule_shuffle(host->loop, seed);
}

bool host_init(Host *host, const Options *options, LoopPolicy policy) {
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    host->time_origin = (double)now.tv_sec * 1e3 + now.tv_usec / 1e3;
    host->start_time = host->milestones[MILESTONE_START] = uv_hrtime();
    Options engine_options = *options;
    engine_options.three_tick_await = policy == LOOP_NODE10;
    engine_options.slow_async |= engine_options.three_tick_await;
    Context *cx = host->cx = TRY(context_new(&engine_options));
    cx->host = host;
    host_reach(host, MILESTONE_ENGINE);
    host->checkpoint_reminder.run = do_nothing;
    host->roots.trace = trace_host;
    heap_add_source(&cx->heap, &host->roots);
    cx->vm->track_rejection = rejections_track;
    cx->vm->async_wait_hooks = &host_async_wait_hooks;
    cx->vm->enqueue_task = timers_enqueue_task;
    cx->vm->map_location = host_map_location;
    cx->vm->report_exception = report_from_job;
    context_enter(cx);
    host->realm = cx->realm = realm_new(cx);
    bool failed = !host->realm || cx->termination;
    context_leave(cx);
    if (failed || !(host->loop = loop_new(&cx->memory))) {
        host_destroy(host);
        return false;
    }
    host->loop->policy = policy;
    host->loop->owner = host;
    host->loop->checkpoint = on_checkpoint;
    host->loop->bracket = bracket_turn;
    return true;
}

void host_destroy(Host *host) {
    Context *cx = host->cx;
    if (!host->worker) stdio_flush_all(-1);
    if (host->loop) {
        host->loop->stopped = true;
        executor_cancel_all(host->loop->executor);
    }
    Loop *loop = host->loop;
    host->loop = NULL;
    bide_loop_free(loop);
    heap_remove_source(&cx->heap, &host->roots);
    memory_free(&cx->memory, host->ticks.values);
    context_free(cx);
}
