#include "inspect/inspector.h"

#include "bide/tools.h"
#include "host/timers.h"
#include "inspect/explain/execution_trace.h"
#include "inspect/pending.h"
#include "inspect/profile/profile.h"
#include "inspect/profile/timeline.h"
#include "modules/net/sockets.h"
#include "runtime/object/watch.h"

#include <stdio.h>

const char *queue_name(Queue queue) {
    static const char *const names[] = {"tick", "microtask", "timer", "immediate", "I/O", "host"};
    return names[queue];
}

/* ---- Tracked cells */

bool tracked_is_finished(const Tracked *tracked) {
    const Promise *promise = as_promise(tracked->cell);
    switch (tracked->kind) {
    case TRACKED_TIMER: return ((Timeout *)tracked->cell)->is_destroyed;
    case TRACKED_IO: return !tracked->is_waiting;
    case TRACKED_SOCKET: return !((Handle *)tracked->cell)->socket;
    case TRACKED_PROMISE: return promise_state(promise) != PROMISE_PENDING;
    case TRACKED_COROUTINE:
        return is_promise(tracked->cell) ? !find_suspension(promise).code : !((Coroutine *)promise)->point;
    }
    UNREACHABLE();
}

static uint32_t *index_slot(const Inspector *inspector, Value cell) {
    for (uint32_t probe = key_hash(cell);; probe++) {
        uint32_t *slot = &inspector->index[probe & inspector->index_mask];
        if (!*slot || inspector->tracked.items[*slot - 1].cell == cell) return slot;
    }
}

Tracked *inspector_find(const Inspector *inspector, Value cell) {
    uint32_t place = inspector->index ? *index_slot(inspector, cell) : 0;
    return place ? &inspector->tracked.items[place - 1] : NULL;
}

/* Lets go of what has finished, and leaves room for as many again. */
static bool prune(Inspector *inspector) {
    Memory *memory = &inspector->cx->memory;
    uint32_t count = 0, capacity = 256;
    VECTOR_EACH (tracked, &inspector->tracked) count += !tracked_is_finished(tracked);
    while (capacity < count * 4) capacity *= 2;
    uint32_t *index = TRY(memory_alloc_zeroed(memory, capacity * sizeof *index));
    memory_free(memory, inspector->index);
    inspector->index = index;
    inspector->index_mask = capacity - 1;
    inspector->scanned = count = 0;
    VECTOR_EACH (tracked, &inspector->tracked) {
        if (tracked_is_finished(tracked)) continue;
        inspector->tracked.items[count++] = *tracked;
        *index_slot(inspector, tracked->cell) = count;
    }
    inspector->tracked.count = count;
    return true;
}

/* NULL when out of memory, which only leaves the cell out of what is reported. */
static Tracked *track(Inspector *inspector, Value cell, TrackedKind kind) {
    Tracked *known = inspector_find(inspector, cell);
    if (known) return known;
    if (inspector->tracked.count * 2 >= inspector->index_mask) TRY(prune(inspector));
    TRY(VECTOR_PUSH(&inspector->cx->memory, &inspector->tracked, (Tracked){cell, .kind = kind}));
    *index_slot(inspector, cell) = inspector->tracked.count;
    return &inspector->tracked.items[inspector->tracked.count - 1];
}

static void trace_inspector(Heap *heap, RootSource *source) {
    Inspector *inspector = CONTAINER_OF(source, Inspector, roots);
    for (uint32_t i = heap->is_major ? 0 : inspector->scanned; i < inspector->tracked.count; i++) {
        heap_mark(heap, inspector->tracked.items[i].cell);
    }
    inspector->scanned = inspector->tracked.count;
    heap_mark_cell(heap, inspector->line.code);
    heap_mark_cell(heap, inspector->last_source);
    describer_trace(heap, &inspector->describer);
    if (inspector->trace) execution_trace_mark(heap, inspector->trace);
    if (inspector->profile) profile_trace(heap, inspector->profile);
}

/* ---- Tasks and steps */

static bool follows_steps(const Inspector *inspector) {
    return (inspector->trace && execution_trace_is_recording(inspector->trace)) ||
           (inspector->timeline && timeline_is_recording(inspector->timeline));
}

static void announce(Inspector *inspector, QueuedTask *task, Value cell) {
    task->id = ++inspector->task_count;
    task->cause = inspector->is_in_step ? inspector->step_count : 0;
    if (inspector->trace) execution_trace_queued(inspector->trace, task, cell);
    if (inspector->timeline) timeline_queued(inspector->timeline, task);
}

static void add_to_fifo(Inspector *inspector, QueuedTask *task) {
    const Code *code = inspector->line.code;
    if (code)
        task->queued_at =
            site_at(&inspector->describer, code->source, code_position(code, inspector->line.offset).source);
    announce(inspector, task, VALUE_HOLE);
    if (!VECTOR_PUSH(&inspector->cx->memory, &inspector->fifos[task->queue].tasks, *task)) {
        context_interrupt(inspector->cx, TERMINATION_MEMORY);
    }
}

static size_t tick_size(const Value *record) {
    return TICK_HEADER + (size_t)as_int(record[TICK_COUNT]);
}

/* Takes note of all that has happened, without an event, since the last one. */
static void catch_up(Inspector *inspector) {
    if (inspector->trace) execution_trace_catch_up(inspector->trace);
    const TickQueue *ticks = &inspector->host->ticks;
    while (ticks->head + inspector->known_tick_words < ticks->tail) {
        const Value *record = ticks->values + ticks->head + inspector->known_tick_words;
        QueuedTask task = {.queue = ON_TICKS};
        task.site = describe_function(&inspector->describer, task.label, "", record[TICK_CALLBACK]);
        inspector->known_tick_words += tick_size(record);
        add_to_fifo(inspector, &task);
    }
    const JobQueue *jobs = &inspector->cx->jobs;
    const TaskQueue *known = &inspector->fifos[ON_MICROTASKS];
    for (ptrdiff_t i = known->tasks.count - known->head; i < jobs->tail - jobs->head; i++) {
        QueuedTask task = {.queue = ON_MICROTASKS};
        task.site = describe_job(&inspector->describer, task.label, jobs->head + i);
        add_to_fifo(inspector, &task);
    }
}

static void end_step(Inspector *inspector) {
    catch_up(inspector);
    if (!inspector->is_in_step) return;
    if (inspector->trace) execution_trace_end_step(inspector->trace);
    if (inspector->timeline) timeline_end(inspector->timeline);
    inspector->is_in_step = false;
    inspector->line.code = NULL;
}

static void begin_step(Inspector *inspector, const QueuedTask *task) {
    inspector->step_count++;
    inspector->is_in_step = true;
    if (inspector->trace) execution_trace_begin_step(inspector->trace, task);
    if (inspector->timeline) timeline_begin_step(inspector->timeline, task);
}

static void begin_host_step(Inspector *inspector, const char *label) {
    QueuedTask task = {.queue = ON_NO_QUEUE};
    snprintf(task.label, sizeof task.label, "%s", label);
    end_step(inspector);
    begin_step(inspector, &task);
}

/* Script is running, though no task that is known has started it. */
static void ensure_step(Inspector *inspector) {
    if (!inspector->is_in_step)
        begin_host_step(inspector, inspector->phase ? "a callback of the loop" : "an event of the process");
}

/* A task that is all zero, if the queue is empty. */
static QueuedTask take_first(TaskQueue *fifo) {
    if (fifo->head == fifo->tasks.count) return (QueuedTask){0};
    QueuedTask task = fifo->tasks.items[fifo->head++];
    if (fifo->head * 2 >= fifo->tasks.count) {
        fifo->tasks.count -= fifo->head;
        memmove(fifo->tasks.items, fifo->tasks.items + fifo->head, fifo->tasks.count * sizeof task);
        fifo->head = 0;
    }
    return task;
}

static void run_from_fifo(Inspector *inspector, Queue queue) {
    end_step(inspector);
    QueuedTask task = take_first(&inspector->fifos[queue]);
    const TickQueue *ticks = &inspector->host->ticks;
    if (queue == ON_TICKS) inspector->known_tick_words -= tick_size(ticks->values + ticks->head);
    begin_step(inspector, &task);
}

static void describe_timer(Inspector *inspector, QueuedTask *task, const Timeout *timeout) {
    static const char *const kinds[QUEUE_COUNT] = {"pending callback: ", "", "close callback: ", "idle callback: "};
    const LoopNode *node = &timeout->timer.node;
    bool is_timer = strcmp(object_class(&timeout->object)->name, "Timeout") == 0;
    char prefix[32];
    snprintf(prefix, sizeof prefix, timeout->repeats ? "every %d ms: " : "%d ms: ", timeout->milliseconds);
    task->queue = is_timer ? ON_TIMERS : node->queue == QUEUE_CHECK ? ON_IMMEDIATES : ON_IO;
    task->site = describe_function(&inspector->describer, task->label, is_timer ? prefix : kinds[node->queue],
                                   timeout->callback);
}

/* The call in the program that has led to what is running. */
static QueuedTask find_origin(Inspector *inspector) {
    QueuedTask task = {.queue = ON_IO};
    task.site = task.queued_at = describe_caller(&inspector->describer, task.label);
    if (task.site.source || !inspector->origin.queued_at.source) return task;
    task.site = task.queued_at = inspector->origin.queued_at;
    memcpy(task.label, inspector->origin.label, sizeof task.label);
    return task;
}

static void follow_origins(Inspector *inspector, EventKind kind) {
    if (kind == EVENT_TICK) inspector->origin = take_first(&inspector->tick_origins);
    if (kind == EVENT_JOB) inspector->origin.queued_at = (Site){0};
    if (kind == EVENT_TICK_QUEUED &&
        !VECTOR_PUSH(&inspector->cx->memory, &inspector->tick_origins.tasks, find_origin(inspector))) {
        context_interrupt(inspector->cx, TERMINATION_MEMORY);
    }
}

static void note_made(Inspector *inspector, TrackedKind kind, Value cell, Value target) {
    bool is_task = kind <= TRACKED_IO;
    if (!inspector->report && kind == TRACKED_PROMISE) return;
    if (is_task && follows_steps(inspector)) catch_up(inspector);
    Tracked *tracked = track(inspector, cell, kind);
    if (!tracked) return;
    QueuedTask *task = &tracked->task;
    /* An interval is set again by the loop, from no place in the program. */
    if (!task->queued_at.source) *task = find_origin(inspector);
    tracked->target = target;
    tracked->is_waiting = is_task;
    if (kind == TRACKED_TIMER) describe_timer(inspector, task, (Timeout *)cell);
    if (is_task && follows_steps(inspector)) announce(inspector, task, cell);
}

static void run_tracked(Inspector *inspector, Value cell) {
    Tracked *tracked = inspector_find(inspector, cell);
    if (tracked) tracked->is_waiting = false;
    inspector->origin = tracked ? tracked->task : (QueuedTask){0};
    if (!follows_steps(inspector)) return;
    if (!tracked) {
        begin_host_step(inspector, "a callback of the loop");
        return;
    }
    QueuedTask task = tracked->task;
    if (tracked->kind == TRACKED_SOCKET)
        snprintf(task.label, sizeof task.label, "socket event: %.*s", LABEL_SIZE - 16, tracked->task.label);
    if (inspector->trace) execution_trace_will_run(inspector->trace, task.id);
    end_step(inspector);
    begin_step(inspector, &task);
}

static void note_suspension(Inspector *inspector, Value coroutine) {
    if (inspector->report) track(inspector, coroutine, TRACKED_COROUTINE);
    if (!inspector->trace || !execution_trace_is_recording(inspector->trace)) return;
    ensure_step(inspector);
    catch_up(inspector);
    execution_trace_suspended(inspector->trace, as_promise(coroutine));
}

static void note_line(Inspector *inspector) {
    FrameWalk walk = {.frame = inspector->cx->frame};
    if (!frame_walk_next(&walk)) return;
    if (walk.at.code->source != inspector->last_source) {
        inspector->last_source = walk.at.code->source;
        Chars name = string_chars(inspector->cx, as_string(inspector->last_source->name));
        inspector->is_in_package =
            !name.wide && memmem(name.data, name.length, "/node_modules/", strlen("/node_modules/"));
    }
    if (inspector->is_in_package) return;
    ensure_step(inspector);
    catch_up(inspector);
    inspector->line = walk.at;
    if (inspector->trace) execution_trace_line(inspector->trace);
}

static void on_event(Context *cx, EventKind kind, Value subject, Value detail) {
    Inspector *inspector = cx->inspector;
    switch (kind) {
    case EVENT_TIMER_SET: note_made(inspector, TRACKED_TIMER, subject, detail); return;
    case EVENT_IO_STARTED: note_made(inspector, TRACKED_IO, subject, detail); return;
    case EVENT_SOCKET_MADE: note_made(inspector, TRACKED_SOCKET, subject, detail); return;
    case EVENT_PROMISE_MADE:
        if (is_promise(subject)) note_made(inspector, TRACKED_PROMISE, subject, detail);
        return;
    case EVENT_TASK: run_tracked(inspector, subject); return;
    case EVENT_YIELD: note_suspension(inspector, subject); return;
    case EVENT_AWAIT:
        if (is_awaiting(as_promise(subject))) note_suspension(inspector, subject);
        return;
    default: break;
    }
    if (inspector->report) follow_origins(inspector, kind);
    if (!follows_steps(inspector)) return;
    if (kind == EVENT_LINE) note_line(inspector);
    if (kind == EVENT_TICK || kind == EVENT_JOB)
        run_from_fifo(inspector, kind == EVENT_TICK ? ON_TICKS : ON_MICROTASKS);
    if (kind == EVENT_REJECTIONS) begin_host_step(inspector, "the check for unhandled rejections");
    if (kind == EVENT_COMPILING && inspector->timeline)
        timeline_compiling(inspector->timeline, (Code *)subject, detail == VALUE_TRUE);
}

static void on_phase(Loop *loop, const char *phase) {
    Inspector *inspector = ((Host *)loop->owner)->cx->inspector;
    if (!follows_steps(inspector)) return;
    end_step(inspector);
    if (inspector->timeline) timeline_phase(inspector->timeline, inspector->phase, phase);
    inspector->phase = phase;
}

static void on_collection(Heap *heap, const char *kind) {
    Inspector *inspector = context_of(heap)->inspector;
    if (inspector->timeline) timeline_collecting(inspector->timeline, kind);
    if (inspector->profile) profile_collecting(inspector->profile, kind != NULL);
}

static void on_source_read(Host *host, const char *path) {
    Inspector *inspector = host->cx->inspector;
    for (ReportFile *file = inspector->files; file < inspector->files + REPORT_COUNT; file++)
        file->is_input |= file->output && bide_output_replaces(file->output, path);
}

Inspector *inspector_of(Host *host) {
    Context *cx = host->cx;
    if (cx->inspector) return cx->inspector;
    Inspector *inspector = cx->inspector = TRY(memory_alloc_zeroed(&cx->memory, sizeof *inspector));
    inspector->cx = cx;
    inspector->host = host;
    inspector->roots.trace = trace_inspector;
    describer_init(&inspector->describer, cx);
    heap_add_source(&cx->heap, &inspector->roots);
    cx->heap.observe = on_collection;
    host->observe_source = on_source_read;
    return inspector;
}

void inspector_listen(Inspector *inspector) {
    Context *cx = inspector->cx;
    watch_lose(cx, PROTECTOR_FAST_ASYNC);
    cx->observe = on_event;
    inspector->host->loop->observe = on_phase;
    if (follows_steps(inspector)) begin_host_step(inspector, "the main script");
}

void inspector_stop(Inspector *inspector) {
    if (inspector->cx->observe) on_phase(inspector->host->loop, NULL);
    inspector->cx->observe = NULL;
    inspector->host->loop->observe = NULL;
}

void inspector_free(Inspector *inspector) {
    if (!inspector) return;
    Context *cx = inspector->cx;
    inspector_stop(inspector);
    execution_trace_free(inspector->trace);
    timeline_free(inspector->timeline);
    profile_free(inspector->profile);
    pending_report_free(inspector->report);
    for (int i = 0; i < REPORT_COUNT; i++) bide_output_free(inspector->files[i].output);
    inspector->host->observe_source = nullptr;
    heap_remove_source(&cx->heap, &inspector->roots);
    cx->heap.observe = NULL;
    cx->inspector = NULL;
    describer_free(&inspector->describer);
    for (size_t i = 0; i < COUNT_OF(inspector->fifos); i++) VECTOR_FREE(&cx->memory, &inspector->fifos[i].tasks);
    VECTOR_FREE(&cx->memory, &inspector->tick_origins.tasks);
    VECTOR_FREE(&cx->memory, &inspector->tracked);
    memory_free(&cx->memory, inspector->index);
    memory_free(&cx->memory, inspector);
}
