/* host/ticks.c: process.nextTick and queueMicrotask. A tick is a few words in C memory, and no heap cell. */
#include "host/errors.h"
#include "host/host.h"

static NOINLINE bool make_room(Context *cx, TickQueue *ticks, size_t needed) {
    size_t used = ticks->tail - ticks->head;
    if (2 * (used + needed) > ticks->capacity) {
        size_t capacity = MAX(1024, 2 * (used + needed));
        Value *values = memory_resize(&cx->memory, ticks->values, capacity * sizeof(Value));
        if (!values) return throw_out_of_memory(cx);
        ticks->values = values;
        ticks->capacity = capacity;
    }
    memmove(ticks->values, ticks->values + ticks->head, used * sizeof(Value));
    ticks->scanned -= MIN(ticks->scanned, ticks->head);
    ticks->head = 0;
    ticks->tail = used;
    return true;
}

Value host_next_tick(Context *cx, const Args *args) {
    Host *host = host_of(cx);
    TickQueue *ticks = &host->ticks;
    TRY(require_function(cx, arg(args, 0), "callback"));
    if (UNLIKELY(host->is_exiting)) return VALUE_UNDEFINED;
    size_t count = args->count - 1;
    if (UNLIKELY(ticks->tail + TICK_HEADER + count > ticks->capacity)) TRY(make_room(cx, ticks, TICK_HEADER + count));
    OBSERVE(cx, EVENT_TICK_QUEUED, 0, 0);
    Value *record = ticks->values + ticks->tail;
    record[TICK_CALLBACK] = args->values[0];
    record[TICK_CONTEXT] = async_context_get(cx);
    record[TICK_COUNT] = int_value((int32_t)count);
    for (size_t i = 0; i < count; i++) record[TICK_HEADER + i] = args->values[i + 1];
    ticks->tail += TICK_HEADER + count;
    return VALUE_UNDEFINED;
}

void ticks_run(Host *host) {
    TickQueue *ticks = &host->ticks;
    while (ticks->head != ticks->tail && !host->loop->stopped) {
        OBSERVE(host->cx, EVENT_TICK, 0, 0);
        /* The call copies its arguments before anything can collect or move the queue. */
        const Value *record = ticks->values + ticks->head;
        size_t count = (size_t)as_int(record[TICK_COUNT]);
        ticks->head += TICK_HEADER + count;
        if (ticks->head == ticks->tail) ticks->head = ticks->tail = ticks->scanned = 0;
        host_callback(host->cx, record[TICK_CONTEXT], record[TICK_CALLBACK], VALUE_UNDEFINED, record + TICK_HEADER,
                      count);
    }
}

Value host_queue_microtask(Context *cx, const Args *args) {
    TRY(require_function(cx, arg(args, 0), "callback"));
    jobs_push_call(cx, args->values[0], VALUE_HOLE);
    return VALUE_UNDEFINED;
}
