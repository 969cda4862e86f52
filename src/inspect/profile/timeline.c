#include "inspect/profile/timeline.h"

#include "loop/file.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 << 10 };

struct Timeline {
    Inspector *inspector;
    int descriptor, error, process;
    bool is_recording;
    uint32_t depth; /* of the slices that are open */
    int64_t start;  /* in nanoseconds */
    Text buffer;
};

static int64_t now(const Timeline *timeline) {
    return (int64_t)uv_hrtime() + timeline->inspector->host->loop->schedule.skipped;
}

static void flush(Timeline *timeline) {
    Text *buffer = &timeline->buffer;
    if (!timeline->error)
        timeline->error =
            buffer->failed ? -ENOMEM : file_write_all(timeline->descriptor, buffer->bytes, buffer->length);
    text_free(buffer);
}

/* The caller may add members, and then adds the closing brace. */
static Text *begin_event(Timeline *timeline, char type, const char *category, const char *name) {
    Text *out = &timeline->buffer;
    if (out->length > BUFFER_SIZE) flush(timeline);
    long long time = now(timeline) - timeline->start;
    text_printf(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":1,\"ts\":%lld.%03lld", type, timeline->process, time / 1000,
                time % 1000);
    if (name) text_printf(out, ",\"cat\":\"%s\",\"name\":", category);
    if (name) text_append_json(out, name, strlen(name));
    timeline->depth += (type == 'B') - (type == 'E');
    return out;
}

static void begin_slice(Timeline *timeline, const char *category, const char *name) {
    if (timeline->is_recording) text_append_string(begin_event(timeline, 'B', category, name), "}");
}

void timeline_end(Timeline *timeline) {
    if (timeline->depth) text_append_string(begin_event(timeline, 'E', NULL, NULL), "}");
}

static void stop_recording(Timeline *timeline) {
    while (timeline->depth) timeline_end(timeline);
    timeline->is_recording = false;
}

bool timeline_is_recording(const Timeline *timeline) {
    return timeline->is_recording;
}

void timeline_phase(Timeline *timeline, const char *ending, const char *starting) {
    if (ending) timeline_end(timeline);
    if (starting) begin_slice(timeline, "phase", starting);
}

void timeline_queued(Timeline *timeline, const QueuedTask *task) {
    if (timeline->is_recording && task->cause)
        text_printf(begin_event(timeline, 's', "cause", "queued"), ",\"id\":%u}", task->id);
}

void timeline_begin_step(Timeline *timeline, const QueuedTask *task) {
    if (timeline->is_recording && timeline->inspector->step_count > MAX_TIMELINE_STEPS) {
        text_printf(begin_event(timeline, 'i', "limit", "the trace stops at its limit"),
                    ",\"s\":\"g\",\"args\":{\"steps\":%d}}", MAX_TIMELINE_STEPS);
        stop_recording(timeline);
    }
    if (!timeline->is_recording) return;
    Text *out = begin_event(timeline, 'B', queue_name(task->queue), task->label), place = {.memory = out->memory};
    append_site(&timeline->inspector->describer, &place, "", task->site);
    text_printf(out, ",\"args\":{\"step\":%u,\"place\":", timeline->inspector->step_count);
    text_append_json(out, text_string(&place), place.length);
    text_append_string(out, "}}");
    text_free(&place);
    if (task->cause) text_printf(begin_event(timeline, 'f', "cause", "queued"), ",\"id\":%u,\"bp\":\"e\"}", task->id);
}

void timeline_collecting(Timeline *timeline, const char *kind) {
    if (!kind) begin_slice(timeline, "gc", "garbage collection");
    if (kind && timeline->depth)
        text_printf(begin_event(timeline, 'E', NULL, NULL), ",\"args\":{\"kind\":\"%s\"}}", kind);
}

void timeline_compiling(Timeline *timeline, const Code *code, bool is_over) {
    if (is_over) {
        timeline_end(timeline);
        return;
    }
    Text name = {.memory = timeline->buffer.memory};
    text_append_string(&name, "compile ");
    append_code_name(&timeline->inspector->describer, &name, code);
    begin_slice(timeline, "jit", text_string(&name));
    text_free(&name);
}

int timeline_start(Inspector *inspector, int descriptor) {
    Memory *memory = &inspector->cx->memory;
    Timeline *timeline = inspector->timeline = memory_alloc(memory, sizeof *timeline);
    if (!timeline) {
        close(descriptor);
        return -ENOMEM;
    }
    *timeline =
        (Timeline){inspector, descriptor, .process = getpid(), .is_recording = true, .buffer = {.memory = memory}};
    timeline->start = now(timeline);
    text_printf(
        &timeline->buffer,
        "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":%d,\"tid\":1,\"ts\":0,\"name\":\"thread_name\",\"args\":{\"name\":\"event loop\"}}",
        timeline->process);
    return 0;
}

int timeline_finish(Timeline *timeline) {
    stop_recording(timeline);
    text_append_string(&timeline->buffer, "\n]}\n");
    flush(timeline);
    return timeline->error;
}

void timeline_free(Timeline *timeline) {
    if (!timeline) return;
    close(timeline->descriptor);
    text_free(&timeline->buffer);
    memory_free(&timeline->inspector->cx->memory, timeline);
}
