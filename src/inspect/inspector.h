/* inspect/inspector.h: the one observer of a runtime's events, which feeds the account, the trace and the report.
 *
 * A *task* is anything that waits its turn: a tick, a microtask, a timer, an I/O operation. A *step* is one task
 * running. Ticks and microtasks are noticed by comparing their queues with what was seen last, so that queuing a
 * microtask needs no hook. */
#pragma once

#include "host/host.h"
#include "inspect/describe.h"

typedef enum Queue {
    ON_TICKS,
    ON_MICROTASKS,
    ON_TIMERS,
    ON_IMMEDIATES,
    ON_IO,
    ON_NO_QUEUE, /* the main script, and whatever else the host calls by itself */
} Queue;

typedef struct QueuedTask {
    uint32_t id;
    uint32_t cause; /* the step that queued it, or 0 */
    Queue queue;
    Site queued_at, site;
    char label[LABEL_SIZE];
} QueuedTask;

typedef enum { TRACKED_TIMER, TRACKED_IO, TRACKED_SOCKET, TRACKED_PROMISE, TRACKED_COROUTINE } TrackedKind;

/* A cell that is kept alive, with where it came from, until it is finished. */
typedef struct Tracked {
    Value cell;
    Value target; /* of an I/O operation */
    TrackedKind kind;
    bool is_waiting; /* for the first two kinds: it has not run since it was queued */
    QueuedTask task;
} Tracked;

/* The tasks of a first-in, first-out queue that have been noticed. */
typedef struct TaskQueue {
    VECTOR(QueuedTask) tasks;
    uint32_t head;
} TaskQueue;

typedef enum : uint8_t { REPORT_TRACE, REPORT_PROFILE, REPORT_PAGE, REPORT_COUNT } ReportKind;

/* A file that a tool writes. */
typedef struct ReportFile {
    struct bide_output *output; /* NULL if the tool is off */
    bool is_input;              /* the program has loaded the file that it would replace */
} ReportFile;

typedef struct Inspector {
    Context *cx;
    Host *host;
    Describer describer;
    RootSource roots;
    const char *phase; /* NULL outside the loop */
    uint32_t step_count, task_count;
    bool is_in_step;
    Activation line;     /* the latest statement of this step; its code is NULL if there is none */
    Source *last_source; /* of a statement, and whether that is a package's, whose statements are not followed */
    bool is_in_package;
    TaskQueue fifos[2]; /* ticks and microtasks */
    size_t known_tick_words;
    /* For the report. What the host makes in a tick or a callback of its own is put down to the call that led there. */
    TaskQueue tick_origins;
    QueuedTask origin;
    VECTOR(Tracked) tracked;
    uint32_t *index, index_mask; /* hashed by cell; 1 + a place in `tracked` */
    uint32_t scanned;            /* entries before this hold only old cells */
    /* Each is NULL unless it is on. */
    struct ExecutionTrace *trace;
    struct Timeline *timeline;
    struct Profile *profile;
    struct PendingReport *report;
    ReportFile files[REPORT_COUNT];
} Inspector;

/* Makes the runtime's inspector if it has none. NULL when out of memory. */
Inspector *inspector_of(Host *host);
/* Turns the events on. The code that runs from here on is the first step. */
void inspector_listen(Inspector *inspector);
/* Ends the last step. */
void inspector_stop(Inspector *inspector);
void inspector_free(Inspector *inspector);

/* NULL if the cell is not tracked. Good until the next event. */
Tracked *inspector_find(const Inspector *inspector, Value cell);
bool tracked_is_finished(const Tracked *tracked);

/* "microtask", "timer" and so on. */
const char *queue_name(Queue queue);
