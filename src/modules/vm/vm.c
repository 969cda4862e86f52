/* modules/vm/vm.c: compiling and running code in other realms, for node:vm. */
#include "host/bindings.h"
#include "host/errors.h"
#include "host/host.h"
#include "modules/vm/sandbox.h"
#include "runtime/interpreter/compile.h"
#include "runtime/interpreter/error.h"

#include <signal.h>

typedef struct RealmHandle {
    Object object;
    Realm *realm;
} RealmHandle;

static const ObjectClass realm_handle_class = {.name = "Realm", .value_count = 1, .size = sizeof(RealmHandle)};

/* (sandbox or undefined, whether scripts may compile strings, and WebAssembly): [a handle, the object that holds the
 * builtins] */
static Value create_realm(Context *cx, const Args *args) {
    Realm *realm = TRY(realm_new(cx));
    Value builtins = cell_value(realm->global);
    if (is_object(arg(args, 0))) TRY(sandbox_install(cx, realm, as_object(args->values[0])));
    if (!to_boolean(arg(args, 1))) realm->slots[REALM_REFUSES_EVAL] = VALUE_TRUE;
    if (!to_boolean(arg(args, 2))) realm->slots[REALM_REJECTS_WASM] = VALUE_TRUE;
    Realm *caller = cx->realm;
    cx->realm = realm;
    host_set_slot(cx, SLOT_MAY_IMPORT_FILES, VALUE_TRUE); /* each script then says whether it may */
    cx->realm = caller;
    RealmHandle *handle = object_create(cx, &realm_handle_class, NULL);
    handle->realm = realm;
    return cell_value(array_from(cx, VALUES(cell_value(handle), builtins)));
}

/* (handle or undefined, code, name, line offset, column offset, importer, parameter names or undefined): a function.
 * `importer` is true if `import()` uses the program's loader, or else the code of the error that it fails with. */
static Value compile(Context *cx, const Args *args) {
    Source *source =
        TRY(source_new(cx, TRY(to_string(cx, arg(args, 1))), cell_value(TRY(to_string(cx, arg(args, 2))))));
    STORE(cx, source, referrer, arg(args, 5));
    source->first_line = int_arg(args, 3);
    source->first_column = int_arg(args, 4);
    Array *names = is_object(arg(args, 6)) ? TRY(list_from_array_like(cx, args->values[6])) : NULL;
    for (uint32_t i = 0; names && i < names->length; i++) TRY(require_text(cx, names->items[i], "params"));
    RealmHandle *handle = as_instance(arg(args, 0), &realm_handle_class);
    Realm *caller = cx->realm;
    if (handle) cx->realm = handle->realm;
    Function *function =
        names ? compile_function_body(cx, source, names->items, names->length, NULL) : compile_script(cx, source);
    cx->realm = caller;
    return cell_value(function);
}

/* [name, line, the text of that line, column counted from 0] of where an error was thrown, or undefined. */
static Value locate_error(Context *cx, const Args *args) {
    Source *source;
    uint32_t offset;
    if (!exception_origin(cx, arg(args, 0), &source, &offset) || source->is_internal) return VALUE_UNDEFINED;
    Location at = source_locate(cx, source, offset);
    int64_t column = (int32_t)at.column - 1 - ((int32_t)at.line == source->first_line + 1 ? source->first_column : 0);
    Value text = cell_value(TRY(string_new(cx, source_line(cx, source, offset))));
    return cell_value(array_from(cx, VALUES(source->name, int_value((int32_t)at.line), text, int64_value(column))));
}

/* Lets scripts run again after an interrupt of our own. Returns false if they must stop for another reason. */
static bool end_interrupt(Context *cx) {
    if (cx->termination && cx->termination != TERMINATION_INTERRUPT) return false;
    context_resume(cx);
    return true;
}

typedef struct Watchdog {
    Context *cx;
    uv_mutex_t lock;
    uv_cond_t done;
    uint64_t deadline;
    bool is_done, has_fired;
} Watchdog;

static void watch(void *data) {
    Watchdog *watchdog = data;
    uv_mutex_lock(&watchdog->lock);
    for (uint64_t now; !watchdog->is_done && (now = uv_hrtime()) < watchdog->deadline;) {
        uv_cond_timedwait(&watchdog->done, &watchdog->lock, watchdog->deadline - now);
    }
    watchdog->has_fired = !watchdog->is_done;
    if (watchdog->has_fired) context_interrupt(watchdog->cx, TERMINATION_INTERRUPT);
    uv_mutex_unlock(&watchdog->lock);
}

/* (function, milliseconds) */
static Value run_limited(Context *cx, const Args *args) {
    Watchdog watchdog = {cx,
                         .deadline = uv_hrtime() + (uint64_t)fmin(fmax(number_arg(args, 1), 0), UINT32_MAX) * 1000000};
    uv_thread_t thread;
    int error = uv_mutex_init(&watchdog.lock);
    if (error || (error = uv_cond_init(&watchdog.done)) || (error = uv_thread_create(&thread, watch, &watchdog))) {
        return throw_system_error(cx, error, "pthread_create", NULL);
    }
    Value result = call(cx, arg(args, 0), VALUE_UNDEFINED, NULL, 0);
    uv_mutex_lock(&watchdog.lock);
    watchdog.is_done = true;
    uv_cond_signal(&watchdog.done);
    uv_mutex_unlock(&watchdog.lock);
    uv_thread_join(&thread);
    uv_cond_destroy(&watchdog.done);
    uv_mutex_destroy(&watchdog.lock);
    if (!watchdog.has_fired || !end_interrupt(cx)) return result;
    return throw_coded(cx, INTRINSIC_Error, "ERR_SCRIPT_EXECUTION_TIMEOUT", "Script execution timed out after %Vms",
                       arg(args, 1));
}

/* The runtime that SIGINT interrupts, until it has. Signals belong to the process, so only the main thread sets it. */
static Context *_Atomic sigint_target;

static void on_sigint(int number) {
    Context *cx = atomic_exchange(&sigint_target, NULL);
    if (cx) context_interrupt(cx, TERMINATION_INTERRUPT);
}

/* (function) */
static Value run_until_sigint(Context *cx, const Args *args) {
    if (host_of(cx)->worker) return call(cx, arg(args, 0), VALUE_UNDEFINED, NULL, 0);
    Context *outer_target = atomic_exchange(&sigint_target, cx);
    struct sigaction outer_action;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_sigint}, &outer_action);
    Value result = call(cx, arg(args, 0), VALUE_UNDEFINED, NULL, 0);
    sigaction(SIGINT, &outer_action, NULL);
    if (atomic_exchange(&sigint_target, outer_target) || !end_interrupt(cx)) return result;
    return throw_coded(cx, INTRINSIC_Error, "ERR_SCRIPT_EXECUTION_INTERRUPTED",
                       "Script execution was interrupted by `SIGINT`");
}

typedef struct SavedJobs {
    RootSource roots;
    JobQueue queue;
} SavedJobs;

static void trace_saved_jobs(Heap *heap, RootSource *source) {
    jobs_trace(heap, &CONTAINER_OF(source, SavedJobs, roots)->queue);
}

/* (function): calls it, and then runs the microtasks that it led to, but none that were waiting before. */
static Value run_with_own_jobs(Context *cx, const Args *args) {
    SavedJobs outer = {{.trace = trace_saved_jobs}, cx->jobs};
    bool was_running = cx->vm->is_running_jobs;
    heap_add_source(&cx->heap, &outer.roots);
    cx->jobs = (JobQueue){0};
    cx->vm->is_running_jobs = false;
    Value result = call(cx, arg(args, 0), VALUE_UNDEFINED, NULL, 0);
    if (result && !jobs_run(cx)) result = EXCEPTION;
    JobQueue own = cx->jobs;
    cx->jobs = outer.queue;
    cx->vm->is_running_jobs = was_running;
    heap_remove_source(&cx->heap, &outer.roots);
    /* Those of a script that threw wait their turn with the rest. */
    for (Job *job = own.head; job < own.tail && !cx->termination; job++) {
        jobs_push(cx, job->kind, job->target, job->value, job->extra);
    }
    memory_free(&cx->memory, own.start);
    return result;
}

const PropertySpec vm_binding[] = {
    METHOD("createRealm", create_realm, 2),
    METHOD("compile", compile, 7),
    METHOD("locateError", locate_error, 1),
    METHOD("runLimited", run_limited, 2),
    METHOD("runUntilSigint", run_until_sigint, 1),
    METHOD("runWithOwnJobs", run_with_own_jobs, 1),
    {0},
};
