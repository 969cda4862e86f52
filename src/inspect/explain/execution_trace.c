/* Each thing that happens is told twice: as a line of text, and as an event for the page, which page.html lists. */
#include "inspect/explain/execution_trace.h"

#include "host/timers.h"
#include "inspect/explain/page.h"
#include "inspect/output.h"
#include "loop/file.h"
#include "runtime/interpreter/wasm_hooks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TASKS_LISTED = 6, MAX_FRAMES = 12, MAX_VARIABLES = 16 };

typedef struct Waiting {
    QueuedTask task;
    Value cell;
    bool will_run;
} Waiting;

typedef struct Suspended {
    Promise *coroutine; /* or the waiter of a WebAssembly stack */
    uint32_t id;
} Suspended;

struct ExecutionTrace {
    Inspector *inspector;
    Describer *describer;
    ExecutionTraceFormat format;
    int page;
    bool is_recording, was_cut;
    Capture captures[2];
    Text text, events;
    Text discarded;     /* takes what this format does not tell */
    Text unfinished[2]; /* of each stream, the printed line that has not ended yet */
    QueuedTask running;
    uint32_t event_count, line_count, suspension_count;
    int64_t start_time;
    VECTOR(Waiting) waiting; /* timers and I/O */
    VECTOR(Suspended) suspended;
};

static Memory *memory_of(const ExecutionTrace *trace) {
    return &trace->inspector->cx->memory;
}

bool execution_trace_is_recording(const ExecutionTrace *trace) {
    return trace->is_recording;
}

void execution_trace_mark(Heap *heap, ExecutionTrace *trace) {
    VECTOR_EACH (waiting, &trace->waiting) heap_mark(heap, waiting->cell);
    VECTOR_EACH (suspended, &trace->suspended) heap_mark_cell(heap, suspended->coroutine);
}

/* ---- Writing */

static void begin_event(ExecutionTrace *trace, const char *kind) {
    text_printf(&trace->events, "%s[\"%s\"", trace->event_count++ ? "],\n" : "", kind);
}

static void add_string(ExecutionTrace *trace, const char *string) {
    text_append_string(&trace->events, ",");
    text_append_json(&trace->events, string, strlen(string));
}

static void add_site(ExecutionTrace *trace, Site site) {
    text_printf(&trace->events, ",[%u,%u,%u]", site.source, site.line, site.column);
}

static void flush_text(ExecutionTrace *trace) {
    Text *text = &trace->text;
    if (trace->format != EXECUTION_TRACE_PAGE)
        (void)file_write_all(trace->captures[0].original, text->bytes, text->length);
    text_free(text);
}

/* The lines that only the text format has. */
static Text *narration(ExecutionTrace *trace) {
    return trace->format == EXECUTION_TRACE_TEXT ? &trace->text : &trace->discarded;
}

static void tell_printed_line(ExecutionTrace *trace, int stream) {
    Text *line = &trace->unfinished[stream];
    if (trace->format == EXECUTION_TRACE_TEXT) text_append_string(&trace->text, stream ? "   ! " : "   > ");
    text_append(&trace->text, line->bytes, line->length);
    if (trace->format == EXECUTION_TRACE_ORDER) {
        const QueuedTask *task = &trace->running;
        text_printf(&trace->text, "\t%s%s%s", task->queue == ON_NO_QUEUE ? "" : queue_name(task->queue),
                    task->queue == ON_NO_QUEUE ? "" : ", ", task->label);
    }
    text_append_string(&trace->text, "\n");
    text_free(line);
}

static void take_output(ExecutionTrace *trace, int stream) {
    Text output = {.memory = memory_of(trace)};
    capture_take(&trace->captures[stream], &output);
    if (output.length && trace->format == EXECUTION_TRACE_PAGE) {
        (void)file_write_all(trace->captures[stream].original, output.bytes, output.length);
        begin_event(trace, "print");
        text_printf(&trace->events, ",%d,", stream);
        text_append_json(&trace->events, output.bytes, output.length);
    }
    for (size_t at = 0; at < output.length && trace->format != EXECUTION_TRACE_PAGE;) {
        const char *end = memchr(output.bytes + at, '\n', output.length - at);
        size_t size = end ? (size_t)(end - output.bytes) - at : output.length - at;
        text_append(&trace->unfinished[stream], output.bytes + at, size);
        if (end) tell_printed_line(trace, stream);
        at += size + 1;
    }
    text_free(&output);
}

static void stop_recording(ExecutionTrace *trace) {
    for (int stream = 0; stream < 2; stream++) {
        take_output(trace, stream);
        if (trace->unfinished[stream].length) tell_printed_line(trace, stream);
    }
    if (trace->was_cut) {
        text_printf(narration(trace),
                    "\nThe account stops here, at its limit of %d steps or %d events. The program goes on.\n",
                    MAX_TRACE_STEPS, MAX_TRACE_EVENTS);
    }
    flush_text(trace);
    for (int stream = 0; stream < 2; stream++) capture_stop(&trace->captures[stream]);
    trace->is_recording = false;
    trace->waiting.count = trace->suspended.count = 0;
}

/* ---- Tasks and steps */

static void drop_finished(ExecutionTrace *trace) {
    uint32_t kept = 0;
    VECTOR_EACH (waiting, &trace->waiting) {
        const Tracked *tracked = inspector_find(trace->inspector, waiting->cell);
        bool is_timer = !tracked || tracked->kind == TRACKED_TIMER;
        if (waiting->will_run || (tracked && tracked->task.id == waiting->task.id &&
                                  (!is_timer || loop_node_is_queued(&((Timeout *)waiting->cell)->timer.node)))) {
            trace->waiting.items[kept++] = *waiting;
            continue;
        }
        text_printf(narration(trace), "   cancels %s [%s]\n", queue_name(waiting->task.queue), waiting->task.label);
        begin_event(trace, "cancel");
        text_printf(&trace->events, ",%u", waiting->task.id);
    }
    trace->waiting.count = kept;
}

static void take_news(ExecutionTrace *trace) {
    for (int stream = 0; stream < 2; stream++) take_output(trace, stream);
    drop_finished(trace);
}

void execution_trace_catch_up(ExecutionTrace *trace) {
    /* In a long step, asking at every statement would be slow. */
    if (trace->is_recording && trace->line_count <= MAX_LINES_PER_STEP) take_news(trace);
}

static bool has_room(ExecutionTrace *trace) {
    if (!trace->is_recording) return false;
    if (trace->inspector->step_count <= MAX_TRACE_STEPS && trace->event_count < MAX_TRACE_EVENTS) return true;
    trace->was_cut = true;
    stop_recording(trace);
    return false;
}

void execution_trace_queued(ExecutionTrace *trace, const QueuedTask *task, Value cell) {
    if (!has_room(trace)) return;
    if (cell && !VECTOR_PUSH(memory_of(trace), &trace->waiting, (Waiting){*task, cell})) trace->events.failed = true;
    Text *text = narration(trace);
    text_printf(text, "   %s %s [%s]", task->queue == ON_IO ? "starts" : "queues", queue_name(task->queue),
                task->label);
    append_site(trace->describer, text, " at ", task->queued_at);
    text_append_string(text, "\n");
    begin_event(trace, "queue");
    text_printf(&trace->events, ",%u,%d", task->id, task->queue);
    add_string(trace, task->label);
    add_site(trace, task->site);
    add_site(trace, task->queued_at);
}

void execution_trace_will_run(ExecutionTrace *trace, uint32_t id) {
    VECTOR_EACH (waiting, &trace->waiting) waiting->will_run |= waiting->task.id == id;
}

static void note_resumed(ExecutionTrace *trace, const void *coroutine) {
    VECTOR_EACH (suspended, &trace->suspended) {
        if (suspended->coroutine != coroutine) continue;
        begin_event(trace, "resume");
        text_printf(&trace->events, ",%u", suspended->id);
        *suspended = trace->suspended.items[--trace->suspended.count];
        return;
    }
}

void execution_trace_begin_step(ExecutionTrace *trace, const QueuedTask *task) {
    if (!has_room(trace)) return;
    const Inspector *inspector = trace->inspector;
    trace->running = *task;
    trace->line_count = 0;
    uint32_t kept = 0;
    VECTOR_EACH (waiting, &trace->waiting) {
        if (!waiting->will_run) trace->waiting.items[kept++] = *waiting;
    }
    trace->waiting.count = kept;

    Text *text = narration(trace);
    text_printf(text, "%s%u. ", inspector->step_count > 1 ? "\n" : "", inspector->step_count);
    if (inspector->phase) text_printf(text, "%s phase: ", inspector->phase);
    if (task->queue != ON_NO_QUEUE) text_printf(text, "%s ", queue_name(task->queue));
    text_printf(text, task->queue == ON_NO_QUEUE ? "%s" : "[%s]", task->label);
    append_site(trace->describer, text, " ", task->site);
    if (task->cause) text_printf(text, "\n   was queued by step %u", task->cause);
    if (task->cause) append_site(trace->describer, text, " at ", task->queued_at);
    text_append_string(text, "\n");

    begin_event(trace, "step");
    text_printf(&trace->events, ",%u,%d,%.1f", task->id, task->queue,
                (double)(loop_now(inspector->host->loop) - trace->start_time) / 1000);
    add_string(trace, inspector->phase ? inspector->phase : "");
    add_string(trace, task->label);
    add_site(trace, task->site);
    if (task->queue == ON_MICROTASKS) note_resumed(trace, inspector->cx->jobs.head->target);
}

static int compare_waiting(const void *a, const void *b) {
    const Waiting *first = a, *second = b;
    int64_t order = (int64_t)first->task.queue - second->task.queue;
    if (!order && first->task.queue == ON_TIMERS) {
        const Timeout *one = (Timeout *)first->cell, *other = (Timeout *)second->cell;
        order = one->timer.start - other->timer.start + ((int64_t)one->milliseconds - other->milliseconds) * 1000;
    }
    return order ? (order > 0) - (order < 0) : (first->task.id > second->task.id) - (first->task.id < second->task.id);
}

/* `stride` is the distance in bytes from one task to the next. */
static void tell_queue(Text *text, const char *title, const QueuedTask *tasks, size_t count, size_t stride) {
    if (!count) return;
    text_printf(text, "   %-11s", title);
    for (size_t i = 0; i < MIN(count, MAX_TASKS_LISTED); i++) {
        text_printf(text, " [%s]", ((const QueuedTask *)((const char *)tasks + i * stride))->label);
    }
    if (count > MAX_TASKS_LISTED) text_printf(text, " and %zu more", count - MAX_TASKS_LISTED);
    text_append_string(text, "\n");
}

static void tell_queues(ExecutionTrace *trace) {
    static const char *const titles[] = {"ticks:", "microtasks:", "timers:", "immediates:", "I/O:"};
    Text *text = &trace->text;
    size_t length = text->length;
    for (Queue queue = ON_TICKS; queue <= ON_MICROTASKS; queue++) {
        const TaskQueue *fifo = &trace->inspector->fifos[queue];
        if (fifo->tasks.count)
            tell_queue(text, titles[queue], fifo->tasks.items + fifo->head, fifo->tasks.count - fifo->head,
                       sizeof(QueuedTask));
    }
    Waiting *waiting = trace->waiting.items;
    if (waiting) qsort(waiting, trace->waiting.count, sizeof *waiting, compare_waiting);
    for (uint32_t first = 0, end; first < trace->waiting.count; first = end) {
        for (end = first; end < trace->waiting.count && waiting[end].task.queue == waiting[first].task.queue;) end++;
        tell_queue(text, titles[waiting[first].task.queue], &waiting[first].task, end - first, sizeof *waiting);
    }
    if (text->length == length) text_append_string(text, "   nothing is waiting\n");
}

void execution_trace_end_step(ExecutionTrace *trace) {
    if (!trace->is_recording) return;
    take_news(trace);
    for (uint32_t i = trace->suspended.count; i-- > 0;) {
        const Promise *coroutine = trace->suspended.items[i].coroutine;
        if (is_promise(cell_value(coroutine)) ? !find_suspension(coroutine).code
                                              : !((const Coroutine *)coroutine)->point)
            note_resumed(trace, coroutine);
    }
    if (trace->format == EXECUTION_TRACE_TEXT) tell_queues(trace);
    begin_event(trace, "end");
    flush_text(trace);
    text_free(&trace->discarded);
}

/* ---- Statements and suspensions */

void execution_trace_line(ExecutionTrace *trace) {
    if (trace->line_count++ >= MAX_LINES_PER_STEP || trace->format != EXECUTION_TRACE_PAGE || !has_room(trace)) return;
    const Frame *frame = trace->inspector->cx->frame;
    if (frame->code->bytecode->point_count) note_resumed(trace, (void *)frame->registers[REG_COROUTINE]);
    begin_event(trace, "line");
    FrameWalk walk = {.frame = frame};
    for (int count = 0; count < MAX_FRAMES && frame_walk_next(&walk);) {
        Code *code = walk.at.code;
        if (code->source->is_internal) continue;
        Text name = {.memory = memory_of(trace)};
        append_code_name(trace->describer, &name, code);
        add_string(trace, text_string(&name));
        add_site(trace, site_at(trace->describer, code->source, code_position(code, walk.at.offset).source));
        text_free(&name);
        count++;
    }
}

/* A hole if the variable is not among what was saved. */
static Value saved_value(const Coroutine *coroutine, const Variable *variable) {
    const ResumePoint *point = coroutine->point;
    for (uint32_t i = 0; i < point->saved_count; i++) {
        if (point->saved[i] != variable->reg) continue;
        return variable->slot < 0 ? coroutine->saved[i] : ((Scope *)coroutine->saved[i])->slots[variable->slot];
    }
    return VALUE_HOLE;
}

static void tell_variables(ExecutionTrace *trace, const Coroutine *coroutine, const Variable *variables) {
    Text *text = narration(trace);
    int count = 0;
    for (const Variable *variable = variables; variable && variable->name.length && count < MAX_VARIABLES; variable++) {
        Value value = saved_value(coroutine, variable);
        if (!value) continue;
        Text both = {.memory = memory_of(trace)};
        text_append_chars(&both, variable->name);
        text_append_string(&both, " = ");
        append_preview(trace->inspector->cx, &both, value);
        text_printf(text, "%s%s", count++ ? ", " : ", saving ", text_string(&both));
        add_string(trace, text_string(&both));
        text_free(&both);
    }
    text_append_string(text, count ? "\n" : ", saving no variable\n");
}

void execution_trace_suspended(ExecutionTrace *trace, Promise *coroutine) {
    WasmSuspension wasm;
    const ResumePoint *point = wasm_find_suspension(coroutine, &wasm) ? nullptr : ((Coroutine *)coroutine)->point;
    Activation at = point ? (Activation){point->code, point->offset} : wasm.at;
    const Code *code = at.code;
    if (code->source->is_internal || !has_room(trace)) return;
    note_resumed(trace, coroutine);
    uint32_t id = ++trace->suspension_count, state = point ? (uint32_t)(point - code->points) + 1 : 0;
    if (!VECTOR_PUSH(memory_of(trace), &trace->suspended, (Suspended){coroutine, id})) trace->events.failed = true;
    Opcode opcode = point ? code->words[point->offset].opcode : OP_AWAIT;
    const char *verb = opcode == OP_AWAIT || opcode == OP_AWAIT_STEP ? "awaits" : "yields";
    Site site = site_of_activation(trace->describer, at);
    Text name = {.memory = memory_of(trace)}, *text = narration(trace);
    append_code_name(trace->describer, &name, code);
    text_printf(text, "   %s %s", text_string(&name), verb);
    append_site(trace->describer, text, " at ", site);
    if (point) text_printf(text, " in state %u", state);
    begin_event(trace, "suspend");
    text_printf(&trace->events, ",%u,%u,\"%s\"", id, state, verb);
    add_string(trace, text_string(&name));
    add_site(trace, site);
    text_free(&name);
    if (point) {
        tell_variables(trace, (Coroutine *)coroutine, code->bytecode->points[state - 1].variables);
    } else {
        text_append_string(text, ", saving its WebAssembly stack\n");
    }
}

/* ---- Starting and finishing */

int execution_trace_start(Inspector *inspector, ExecutionTraceFormat format, int page) {
    Context *cx = inspector->cx;
    ExecutionTrace *trace = inspector->trace = memory_alloc(&cx->memory, sizeof *trace);
    if (!trace) {
        if (page >= 0) close(page);
        return -ENOMEM;
    }
    Text empty = {.memory = &cx->memory};
    *trace = (ExecutionTrace){inspector,
                              &inspector->describer,
                              format,
                              page,
                              .captures = {{0, -1, -1}, {0, -1, -1}},
                              .text = empty,
                              .events = empty,
                              .discarded = empty,
                              .unfinished = {empty, empty},
                              .start_time = loop_now(inspector->host->loop)};
    cx->options.jitless = cx->options.reports_lines = true;
    int error = capture_start(&trace->captures[0], STDOUT_FILENO);
    if (!error) error = capture_start(&trace->captures[1], STDERR_FILENO);
    trace->is_recording = !error;
    return error;
}

int execution_trace_finish(ExecutionTrace *trace) {
    if (trace->is_recording) stop_recording(trace);
    if (trace->format != EXECUTION_TRACE_PAGE) return 0;
    static const char *const policies[] = {"node", "node10", "browser"};
    Text data = {.memory = memory_of(trace)};
    text_printf(&data, "{\"loop\":\"%s\",\"wasCut\":%s,\"limits\":[%d,%d,%d],\"events\":[",
                policies[trace->inspector->host->loop->policy], trace->was_cut ? "true" : "false", MAX_TRACE_STEPS,
                MAX_TRACE_EVENTS, MAX_LINES_PER_STEP);
    text_append(&data, trace->events.bytes, trace->events.length);
    text_append_string(&data, "]],\"sources\":");
    page_append_sources(&data, trace->describer);
    text_append_string(&data, "}");
    int error = data.failed || trace->events.failed ? -ENOMEM : page_write(trace->page, &data);
    text_free(&data);
    return error;
}

void execution_trace_free(ExecutionTrace *trace) {
    if (!trace) return;
    for (int stream = 0; stream < 2; stream++) {
        capture_stop(&trace->captures[stream]);
        text_free(&trace->unfinished[stream]);
    }
    if (trace->page >= 0) close(trace->page);
    text_free(&trace->text);
    text_free(&trace->events);
    text_free(&trace->discarded);
    VECTOR_FREE(memory_of(trace), &trace->waiting);
    VECTOR_FREE(memory_of(trace), &trace->suspended);
    memory_free(memory_of(trace), trace);
}
