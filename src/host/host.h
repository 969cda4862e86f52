/* host/host.h: what joins a runtime to its event loop: callbacks, checkpoints, and what happens to uncaught errors. */
#pragma once

#include "loop/schedule.h"
#include "runtime/async/jobs.h"

enum { TICK_CALLBACK, TICK_CONTEXT, TICK_COUNT, TICK_HEADER };

/* Records of a callback, an async context, an argument count and the arguments. */
typedef struct TickQueue {
    Value *values;
    size_t head, tail, capacity;
    size_t scanned; /* values before this are old */
} TickQueue;

typedef enum { HOST_BARE, HOST_NODE, HOST_BROWSER } HostKind;

/* The steps of a runtime's life that `performance.nodeTiming` reports. */
typedef enum {
    MILESTONE_START,
    MILESTONE_ENGINE,
    MILESTONE_GLOBALS,
    MILESTONE_PROGRAM,
    MILESTONE_LOOP_START,
    MILESTONE_LOOP_EXIT,
    MILESTONE_COUNT,
} Milestone;

/* The steps by which a Node program ends, which the `process` module implements. */
typedef struct ProcessHooks {
    /* Whether a script has used `process` as an event emitter. */
    bool (*has_listeners)(Context *cx);
    /* The loop became empty. */
    bool (*before_exit)(Context *cx);
    /* It stayed empty. */
    bool (*end)(Context *cx);
    /* Nothing handled an uncaught error; `in_handler` if the handler itself threw. */
    void (*fail)(Context *cx, bool in_handler);
} ProcessHooks;

typedef struct Host {
    Context *cx;
    Loop *loop;
    HostKind kind;
    RootSource roots;
    TickQueue ticks;
    LoopNode checkpoint_reminder; /* queued while jobs wait outside the loop */
    bool in_checkpoint;

    /* These are roots. */
    Realm *realm;          /* whose `process` or window hears of errors */
    Array *rejections;     /* pairs of a promise with no handler yet and its async context; may be NULL */
    Array *late_handled;   /* promises that got a handler after being reported; may be NULL */
    Promise *main_promise; /* of the main module; may be NULL */
    Value failure;         /* the uncaught error that stopped the loop, or a hole */

    bool scrubs_stacks; /* `gc` is exposed, so its caller expects every unreachable object to be collected */
    bool has_reported_rejection;
    bool ignores_rejections; /* as the conformance suite expects */
    Termination stop_reason; /* of the last termination that stopped the loop */
    /* The embedder's turn at an uncaught error or a rejection. Returns whether it dealt with it. May be NULL. */
    bool (*intercept_error)(struct Host *host, Value error, Value promise);

    /* Called with the path of each file that the loader reads. May be NULL. */
    void (*observe_source)(struct Host *host, const char *path);

    /* Node's process */
    const ProcessHooks *process_hooks; /* set for HOST_NODE */
    bool has_exit_code, is_exiting, has_exited;
    bool has_preloaded_import; /* --import was used */
    int exit_code;
    int argument_count, script_index; /* arguments before `script_index` are the engine's options */
    const char *const *arguments;
    uint64_t start_time;                  /* uv_hrtime */
    double time_origin;                   /* the wall clock at `start_time`, in milliseconds */
    uint64_t milestones[MILESTONE_COUNT]; /* uv_hrtime, or 0 until reached */
    int64_t epoch;         /* the wall clock less host_clock, in whole milliseconds, once the schedule is bent */
    struct Worker *worker; /* NULL on the main thread */
    uint32_t next_timer_id, timer_nesting;
} Host;

static inline Host *host_of(const Context *cx) {
    return cx->host;
}

/* Monotonic nanoseconds, as scripts see them. */
static inline int64_t host_clock(const Context *cx) {
    return schedule_read_clock(host_of(cx)->loop);
}

static inline void host_reach(Host *host, Milestone milestone) {
    if (!host->milestones[milestone]) host->milestones[milestone] = uv_hrtime();
}

/* Bends the clock as loop/schedule.h says, for Date too. */
void host_set_schedule(Host *host, bool is_virtual, bool is_shuffled, uint64_t seed);

/* `host` is zeroed, and stays in place. Gives it a context with one realm, and a loop. */
[[nodiscard]] bool host_init(Host *host, const Options *options, LoopPolicy policy);
void host_destroy(Host *host);

/* Each realm's own host objects, holes until made. */
typedef enum {
    SLOT_SCRIPTS,  /* the embedded scripts that were loaded, by name */
    SLOT_REQUIRED, /* the same, by the id that one of them passed to `require` */
    SLOT_PROCESS,
    SLOT_CONSOLE,
    SLOT_CONSOLE_IS_SCRIPTED, /* output must go through the console's script */
    SLOT_STDOUT_IS_TERMINAL,
    SLOT_STDERR_IS_TERMINAL,
    SLOT_FOLDER,         /* what process.cwd() last gave */
    SLOT_FOLDER_CHANGES, /* how often process.chdir had been called by then */
    SLOT_TIMERS,         /* the object that holds setTimeout and the rest */
    SLOT_TIMEOUT_SHAPE,
    SLOT_IMMEDIATE_SHAPE,
    SLOT_TIMERS_BY_ID,
    SLOT_MODULE, /* the CommonJS Module constructor */
    SLOT_MAIN_MODULE,
    SLOT_MAIN_URL, /* true while the main file is not known to be an ES module */
    SLOT_ALL_FILES_ARE_MODULES,
    SLOT_ES_MODULES,      /* by URL */
    SLOT_DEFINED_MODULES, /* the embedder's, by name */
    SLOT_MAY_IMPORT_FILES,
    SLOT_PACKAGES, /* parsed package.json files, by folder */
    SLOT_RESOLUTIONS,
    SLOT_CONDITIONS, /* a table of the additional export conditions */
    SLOT_PRESERVES_SYMLINKS,
    SLOT_BUFFER_PROTOTYPE,
    SLOT_COUNT,
} HostSlot;

Tuple *host_create_slots(Context *cx);

static inline Tuple *host_slots(Context *cx) {
    Value slots = cx->realm->slots[REALM_HOST];
    return LIKELY(slots) ? (Tuple *)slots : host_create_slots(cx);
}

static inline Value host_slot(Context *cx, HostSlot slot) {
    return host_slots(cx)->items[slot];
}

/* Returns `value`. */
Value host_set_slot(Context *cx, HostSlot slot, Value value);
/* The slot as an object with no prototype, made on first use. */
Object *host_table(Context *cx, HostSlot slot);

/* As loop_open and loop_new_task, but they throw. */
[[nodiscard]] bool host_open_loop(Context *cx);
Task *host_new_task(Context *cx, size_t size, TaskOptions options);
/* Deals with the pending exception or termination of a callback. Returns whether the program goes on. */
COLD bool host_report_pending(Context *cx);
/* The same for an error in hand. `promise` is the one it rejected, or undefined. */
COLD bool host_report(Context *cx, Value error, Value promise);

/* Calls script from the loop, in an async context. Returns false if it threw, having reported that. */
ALWAYS_INLINE bool host_callback(Context *cx, Value context, Value callee, Value receiver, const Value *values,
                                 size_t count) {
    async_context_set(cx, context);
    bool returned = call(cx, callee, receiver, values, count) != EXCEPTION;
    if (UNLIKELY(!returned)) host_report_pending(cx);
    cx->async_context = 0;
    return returned;
}

/* Zeroes the unused part of both stacks next to their tops. Frames do not initialize all of their slots, and the
 * conservative scan would take what earlier frames left there for references. */
void host_scrub_stacks(Context *cx);
/* Drains ticks and microtasks, and reports rejections, until nothing is left. */
void host_checkpoint(Host *host);
/* Call on leaving the engine, so that jobs that still wait keep the loop alive. */
void host_remind(Host *host);
/* Runs the loop to its end, and for Node the exit events. */
void host_run(Host *host);
/* Runs the loop until `promise` settles, and gives its value or throws its reason. */
Value host_wait(Host *host, Promise *promise);

/* host/engine.c */
Value host_collect_garbage(Context *cx, const Args *args);
/* Writes to standard output or error. Where a program owns the process, what a full pipe does not accept is queued.
 * Returns an error number. */
int host_write_output(Context *cx, int descriptor, const void *bytes, size_t size);
/* For standard output and error, the first answer is cached. */
bool host_is_terminal(Context *cx, int descriptor);

/* host/ticks.c */
Value host_next_tick(Context *cx, const Args *args);
Value host_queue_microtask(Context *cx, const Args *args);
void ticks_run(Host *host);

/* host/atomics_wait.c */
extern const struct AsyncWaitHooks host_async_wait_hooks;

/* host/loader/source_maps.c */
void host_map_location(Context *cx, struct Source *source, Value *name, struct Location *at);

/* host/rejections.c */
void rejections_track(Context *cx, Promise *promise, bool is_handled);
/* Returns whether anything was reported. */
bool rejections_report(Host *host);
