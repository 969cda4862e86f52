/* runtime/interpreter/vm.h: making and entering a runtime, and the hooks that its host gives it. */
#pragma once

#include "runtime/object/convert.h"
#include "runtime/object/function.h"

#include <pthread.h>

typedef struct Promise Promise;
struct Source;
struct Location;

typedef struct StackBounds {
    uintptr_t low, high;
} StackBounds;

typedef struct Vm {
    /* Spec: HostPromiseRejectionTracker. May be NULL. Must not run script. */
    void (*track_rejection)(Context *cx, Promise *promise, bool is_handled);
    /* Takes what a job threw, such as a queueMicrotask callback. False stops the queue, with the exception pending. */
    bool (*report_exception)(Context *cx, Value exception);
    /* Spec: HostEnqueueFinalizationRegistryCleanupJob. Calls `function(argument)` in a later task. May be NULL. */
    bool (*enqueue_task)(Context *cx, Value function, Value argument);
    /* Spec: compile a potential WebAssembly response, up to a promise for its bytes. May be NULL. */
    Value (*read_wasm_response)(Context *cx, Value source);
    /* Replaces a place in a stack trace by its original. May be NULL, and may run script, but never fails. */
    void (*map_location)(Context *cx, struct Source *source, Value *name, struct Location *at);
    /* See runtime/module/module.h. While NULL, every import fails. */
    const struct ModuleHooks *module_hooks;
    /* Spec: AddToKeptObjects. NULL or a list, dropped when the job queue runs dry. */
    Array *kept_objects;
    /* Milliseconds since 1970, for Date. NULL for the system's clock. */
    double (*wall_clock)(Context *cx);
    /* Offsets of the local time zone, for builtins/calendar.c. Whoever changes the zone zeroes this. */
    struct ZoneSample {
        uint32_t span;
        int32_t seconds;
    } zone_samples[256];
    /* See builtins/atomics.h. While NULL, Atomics.waitAsync throws. */
    const struct AsyncWaitHooks *async_wait_hooks;
    uint64_t random_state;   /* of Math.random; seeded from the system while 0 */
    struct Joining *joining; /* the innermost Array.prototype.join under way */

    /* The rest is the VM's own. */
    uint32_t entry_depth, module_serial;
    pthread_t thread;                      /* the last that entered */
    StackBounds thread_stack, fiber_stack; /* of that thread, and as the embedder last declared; may be empty */
    const uint32_t *callout; /* in the frame of the innermost call to an embedder's function: its entry_depth */
    struct StackSwitch *stack_switch; /* the innermost entry from another stack than the entry before it */
    bool is_over_limit;               /* the memory limit is raised, so that the host can release memory */
    bool is_running_jobs, is_formatting_stack;
    Value last_thrown;
    struct Code *last_thrown_code;
    uint32_t last_thrown_offset;
} Vm;

/* Returns NULL when out of memory. It has no realm yet: enter it, then set cx->realm = realm_new(cx). */
Context *context_new(const Options *options);
void context_free(Context *cx);

/* Every use of a context is between these two; they nest. The collector scans the stack of each entry that is under
 * way. The outermost leave ends a termination. */
void context_enter(Context *cx);
void context_leave(Context *cx);

/* Any thread, or a signal handler: terminates the running script soon. */
void context_interrupt(Context *cx, Termination reason);
/* Restores the configured memory limit, as far as the live data allows. */
void context_reset_limit(Context *cx);
/* Ends a termination early, as a nested time limit must. */
void context_resume(Context *cx);

/* The async context as a value: a cell, or undefined. Keep it where the collector sees it, and set it around a
 * callback. Waiters and jobs carry it by themselves. */
static inline Value async_context_get(const Context *cx) {
    return cx->async_context ? cell_value(ref_cell((void *)cx->heap.base, cx->async_context)) : VALUE_UNDEFINED;
}

/* `value` is an object, undefined or a hole. */
static inline void async_context_set(Context *cx, Value value) {
    cx->async_context = is_cell(value) ? ref_of(as_cell(value)) : 0;
}
