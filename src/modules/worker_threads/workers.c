/* modules/worker_threads/workers.c: runtimes on threads of their own. modules/worker_threads/main.js runs inside each.
 */
#include "host/bindings.h"
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "modules/globals.h"
#include "modules/messaging/ports.h"

#include <stdlib.h>
#include <unistd.h>

/* The thread has this much stack beyond what its scripts may use. */
constexpr size_t STACK_RESERVE = 4 << 20;

enum { EXIT_STOPPED = 1, STATUS_OUT_OF_MEMORY = INT32_MIN };

typedef struct Worker {
    pthread_t thread;
    Options options;
    uint64_t start_time; /* the process's, so that all threads share one time origin */
    double time_origin;
    LoopPolicy policy;
    const char *const *arguments; /* the command, then its options */
    int argument_count;
    _Atomic pid_t system_id; /* 0 until it starts */
    End *control;            /* the scripts of both sides talk over this */
    End *status;             /* takes the exit code, last of all */
    pthread_mutex_t lock;
    Host *host; /* under the lock; NULL unless running */
    bool must_stop;
} Worker;

static void set_running(Worker *worker, Host *host, bool must_stop) {
    pthread_mutex_lock(&worker->lock);
    if (!must_stop) worker->host = host;
    worker->must_stop |= must_stop;
    if (worker->must_stop && worker->host) {
        context_interrupt(worker->host->cx, TERMINATION_INTERRUPT);
        loop_notify(worker->host->loop);
    }
    pthread_mutex_unlock(&worker->lock);
}

static int run_program(Host *host, End *control) {
    Context *cx = host->cx;
    context_enter(cx);
    Value port = port_new(cx, control);
    if (!host_add_node(cx) || !script_call(cx, "modules/worker_threads/main", ATOM(start), &port, 1))
        host_report_pending(cx);
    if (!host->loop->stopped) host_run(host);
    context_resume(cx);
    if (host->failure && !script_call(cx, "modules/worker_threads/main", ATOM(reportFailure), &host->failure, 1)) {
        (void)catch_exception(cx);
    }
    context_leave(cx);
    return host->stop_reason == TERMINATION_MEMORY ? STATUS_OUT_OF_MEMORY
           : host->has_exited                      ? host->exit_code
                                                   : EXIT_STOPPED;
}

static void *worker_main(void *data) {
    Worker *worker = data;
    worker->system_id = gettid();
    Host host = {.worker = worker,
                 .arguments = worker->arguments,
                 .argument_count = worker->argument_count,
                 .script_index = worker->argument_count};
    int status = STATUS_OUT_OF_MEMORY;
    if (host_init(&host, &worker->options, worker->policy)) {
        host.start_time = worker->start_time;
        host.time_origin = worker->time_origin;
        (void)loop_open(host.loop);
        set_running(worker, &host, false);
        status = run_program(&host, worker->control);
        set_running(worker, NULL, false);
        host_destroy(&host);
    } else {
        end_close(worker->control);
    }
    end_post_number(worker->status, status);
    end_close(worker->status);
    return NULL;
}

typedef struct Thread {
    Object object;
    Worker *worker; /* NULL once joined */
} Thread;

static void finalize_thread(Context *cx, Object *object) {
    Worker *worker = ((Thread *)object)->worker;
    if (!worker) return;
    set_running(worker, NULL, true);
    pthread_join(worker->thread, NULL);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
    ((Thread *)object)->worker = NULL;
}

static const ObjectClass thread_class = {.name = "Thread", .size = sizeof(Thread), .finalize = finalize_thread};

/* (control port, status port, memory limit in MB or 0, stack size in bytes). Takes both ports. The thread is stopped if
 * its object dies. */
static Value start(Context *cx, const Args *args) {
    Worker *worker = calloc(1, sizeof *worker);
    if (!worker) return throw_out_of_memory(cx);
    *worker = (Worker){.options = cx->options,
                       .start_time = host_of(cx)->start_time,
                       .time_origin = host_of(cx)->time_origin,
                       .policy = host_of(cx)->loop->policy,
                       .arguments = host_of(cx)->arguments,
                       .argument_count = host_of(cx)->script_index,
                       .control = port_release(arg(args, 0)),
                       .status = port_release(arg(args, 1))};
    if (int_arg(args, 2) > 0) worker->options.memory_limit = (size_t)int_arg(args, 2) << 20;
    worker->options.stack_size = (size_t)int_arg(args, 3);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, worker->options.stack_size + STACK_RESERVE);
    int error = worker->control && worker->status ? -pthread_create(&worker->thread, &attributes, worker_main, worker)
                                                  : UV_EINVAL;
    pthread_attr_destroy(&attributes);
    if (error) {
        end_close(worker->control);
        end_close(worker->status);
        free(worker);
        return throw_system_error(cx, error, "pthread_create", NULL);
    }
    Thread *thread = object_create(cx, &thread_class, NULL);
    thread->worker = worker;
    return cell_value(thread);
}

/* Asks a thread to stop; `join` also waits for that. */
static Value stop(Context *cx, const Args *args) {
    Thread *thread = as_instance(arg(args, 0), &thread_class);
    if (thread && thread->worker) set_running(thread->worker, NULL, true);
    if (thread && callee_variant(args)) finalize_thread(cx, &thread->object);
    return VALUE_UNDEFINED;
}

static Value system_id(Context *cx, const Args *args) {
    Thread *thread = as_instance(arg(args, 0), &thread_class);
    return int_value(thread && thread->worker ? thread->worker->system_id : 0);
}

/* (specifier, whether to import it) */
static Value preload(Context *cx, const Args *args) {
    const char *specifier = TRY(require_text(cx, arg(args, 0), "specifier"));
    return program_preload(cx, specifier, to_boolean(arg(args, 1))) ? VALUE_UNDEFINED : EXCEPTION;
}

static Value run_file(Context *cx, const Args *args) {
    return program_run_file(cx, TRY(require_text(cx, arg(args, 0), "filename")), PROGRAM_DETECT) ? VALUE_UNDEFINED
                                                                                                 : EXCEPTION;
}

/* (code, whether it is an ES module) */
static Value run_text(Context *cx, const Args *args) {
    ProgramKind kind = to_boolean(arg(args, 1)) ? PROGRAM_MODULE : PROGRAM_DETECT;
    return program_run_text(cx, TRY(to_string(cx, arg(args, 0))), "[worker eval]", kind);
}

static Value next_thread_id(Context *cx, const Args *args) {
    static atomic_int last_id; /* ids are unique in the process */
    return int_value(++last_id);
}

const PropertySpec workers_binding[] = {
    METHOD("start", start, 3),
    METHOD_VARIANT("stop", stop, 1, false),
    METHOD_VARIANT("join", stop, 1, true),
    METHOD("systemId", system_id, 1),
    METHOD("preload", preload, 2),
    METHOD("runFile", run_file, 1),
    METHOD("runText", run_text, 2),
    METHOD("nextThreadId", next_thread_id, 0),
    NUMBER_PROPERTY("OUT_OF_MEMORY", STATUS_OUT_OF_MEMORY, PLAIN),
    {0},
};
