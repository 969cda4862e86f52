#include "host/work.h"
#include "host/bytes.h"
#include "loop/schedule.h"
#include "runtime/interpreter/error.h"

#include <poll.h>
#include <stdlib.h>

enum { HELD_TARGET, HELD_CONTEXT, HELD_TRACE, HELD_KEPT, HELD_COUNT };

typedef struct Operation {
    bide_future future;
    bide_blocking_future blocking;
    Context *cx;
    Root held;                 /* a Tuple */
    bide_sleep_future latency; /* when the loop is shuffled */
} Operation;

char *work_copy(Context *cx, Value value, size_t *size) {
    Bytes bytes;
    TRY(bytes_of(cx, value, &bytes));
    char *copy = malloc(bytes.size + 1);
    if (!copy) FAIL(throw_out_of_memory(cx));
    if (bytes.size) memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    if (size) *size = bytes.size;
    KEEP_ALIVE(value);
    return copy;
}

static atomic_size_t outstanding_write_count;

static int run_work(void *data) {
    Work *work = data;
    int error = work->run(work);
    if (work->is_outstanding) outstanding_write_count--;
    work->is_outstanding = false;
    return error;
}

void work_await_writes(int stall_timeout) {
    size_t previous_count = 0;
    for (int stalled = 0; stall_timeout < 0 || stalled < stall_timeout; stalled += stall_timeout >= 0) {
        size_t count = outstanding_write_count;
        if (!count) return;
        if (count != previous_count) stalled = 0;
        previous_count = count;
        poll(nullptr, 0, 1);
    }
}

static void discard_work(void *data) {
    Work *work = data;
    if (work->is_outstanding) run_work(work);
    reservation_close(&work->reservation);
    work->free(work);
}

static Value finish_work(Context *cx, Work *work, int error, Value kept) {
    if (work->is_outstanding) outstanding_write_count--; /* the thread pool did not accept it */
    reservation_close(&work->reservation);
    Value result = work->reservation.was_refused ? throw_out_of_memory(cx) : work->finish(cx, work, error, kept);
    work->free(work);
    return result;
}

static void deliver(Context *cx, const Value *held, Value result) {
    Value error = result ? VALUE_NULL : catch_exception(cx);
    if (!error) {
        host_report_pending(cx);
        return;
    }
    if (as_instance(error, &error_class)) error_set_trace(cx, as_object(error), (Trace *)held[HELD_TRACE]);
    if (!is_promise(held[HELD_TARGET])) {
        size_t count = result && !is_undefined(result) ? 2 : 1;
        host_callback(cx, held[HELD_CONTEXT], held[HELD_TARGET], VALUE_UNDEFINED, (Value[]){error, result}, count);
    } else if (!result) {
        promise_reject(cx, as_promise(held[HELD_TARGET]), error);
    } else if (!promise_resolve(cx, as_promise(held[HELD_TARGET]), result)) {
        host_report_pending(cx);
    }
}

static bide_poll operation_poll(bide_future *future, bide_waker *waker) {
    Operation *self = (Operation *)future;
    if (self->blocking.future.ops) (void)bide_future_poll(&self->blocking.future, waker);
    if (UNLIKELY(self->latency.future.ops)) (void)bide_future_poll(&self->latency.future, waker);
    if (self->blocking.future.ops || self->latency.future.ops) return BIDE_PENDING;
    OBSERVE(self->cx, EVENT_TASK, self->held.value, 0);
    const Value *held = ((Tuple *)self->held.value)->items;
    deliver(self->cx, held, finish_work(self->cx, self->blocking.data, self->blocking.future.error, held[HELD_KEPT]));
    return BIDE_READY;
}

static void operation_drop(bide_future *future) {
    Operation *self = (Operation *)future;
    if (!self->blocking.future.ops && self->latency.future.ops) discard_work(self->blocking.data);
    bide_future_drop(&self->blocking.future);
    bide_future_drop(&self->latency.future);
    heap_remove_root(&self->held);
}

Value work_perform(Context *cx, Work *work, size_t weight, Value mode, Value kept) {
    static const bide_future_ops ops = {operation_poll, operation_drop};
    bool is_late = mode == VALUE_TRUE || is_callable(mode);
    if (!heap_lend(&cx->heap, &work->reservation, is_late ? weight + sizeof(Operation) + sizeof(uv_work_t) : 0)) {
        work->free(work);
        return EXCEPTION;
    }
    if (!is_late) return finish_work(cx, work, work->run(work), kept);
    Task *task = host_new_task(cx, sizeof(Operation), 0);
    if (!task) {
        discard_work(work);
        return EXCEPTION;
    }
    Value target = mode == VALUE_TRUE ? cell_value(promise_new(cx)) : mode;
    Trace *trace = trace_capture(cx, VALUE_UNDEFINED);
    Tuple *held = tuple_new(cx, HELD_COUNT);
    memcpy(held->items, (Value[]){target, async_context_get(cx), cell_value(trace), kept}, HELD_COUNT * sizeof(Value));
    Operation *operation = task_future(task);
    *operation = (Operation){BIDE_FUTURE(&ops), bide_blocking(run_work, discard_work, work), cx};
    heap_add_root(&cx->heap, &operation->held, cell_value(held));
    uint32_t latency = schedule_latency(host_of(cx)->loop);
    if (latency) operation->latency = bide_sleep(latency);
    OBSERVE(cx, EVENT_IO_STARTED, cell_value(held), target);
    work->is_outstanding = work->is_write;
    outstanding_write_count += work->is_write;
    task_poll(task);
    return mode == VALUE_TRUE ? target : VALUE_UNDEFINED;
}
