/* inspect/explain/execution_trace.h: `bide explain`: the story of a run, step by step. */
#pragma once

#include "inspect/inspector.h"

typedef enum ExecutionTraceFormat {
    EXECUTION_TRACE_TEXT,  /* on standard output, with the program's own output inside it */
    EXECUTION_TRACE_PAGE,  /* to a file at the end; the program's output passes through */
    EXECUTION_TRACE_ORDER, /* on standard output: each printed line, a tab, and the step that printed it */
} ExecutionTraceFormat;

enum { MAX_TRACE_STEPS = 5000, MAX_LINES_PER_STEP = 400, MAX_TRACE_EVENTS = 60000 };

typedef struct ExecutionTrace ExecutionTrace;

/* It owns `page`, a descriptor for EXECUTION_TRACE_PAGE and otherwise -1. These two return an error number. */
int execution_trace_start(Inspector *inspector, ExecutionTraceFormat format, int page);
int execution_trace_finish(ExecutionTrace *trace);
void execution_trace_free(ExecutionTrace *trace);
void execution_trace_mark(Heap *heap, ExecutionTrace *trace);

/* False once a limit is reached. The rest do nothing then. */
bool execution_trace_is_recording(const ExecutionTrace *trace);
void execution_trace_catch_up(ExecutionTrace *trace);
/* `cell` is the timer or operation behind the task, or a hole. */
void execution_trace_queued(ExecutionTrace *trace, const QueuedTask *task, Value cell);
/* The task has left its queue, but not because it was cancelled. */
void execution_trace_will_run(ExecutionTrace *trace, uint32_t id);
void execution_trace_begin_step(ExecutionTrace *trace, const QueuedTask *task);
void execution_trace_end_step(ExecutionTrace *trace);
void execution_trace_line(ExecutionTrace *trace);
/* `coroutine` is a Coroutine, or the waiter of a WebAssembly stack. */
void execution_trace_suspended(ExecutionTrace *trace, Promise *coroutine);
