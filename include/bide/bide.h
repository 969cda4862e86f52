/* bide/bide.h: embedding JavaScript.
 *
 * Ownership has one rule: a value in a C local or argument needs nothing, and a value kept anywhere else (a global,
 * the heap, a future's members) needs a root.
 *
 * Failure is zero in every return type: BIDE_EXCEPTION, false or NULL, with an error pending for bide_catch. Passing
 * BIDE_EXCEPTION as a value fails the same way, so calls can be nested and checked once.
 *
 * A runtime belongs to one thread at a time. Only bide_interrupt may be called from another. Text is UTF-8. */
#ifndef BIDE_BIDE_H
#define BIDE_BIDE_H

#include "future.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bide_runtime bide_runtime;
typedef uint64_t bide_value;

#define BIDE_EXCEPTION ((bide_value)0x0)
#define BIDE_NULL ((bide_value)0x2)
#define BIDE_FALSE ((bide_value)0x6)
#define BIDE_TRUE ((bide_value)0x7)
#define BIDE_UNDEFINED ((bide_value)0xA)

/* As a size: the text ends with a zero byte. */
#define BIDE_TERMINATED ((size_t)-1)

BIDE_API const char *bide_version(void);

/* ---- Runtimes and realms ---- */

typedef enum { BIDE_LOOP_NODE, BIDE_LOOP_NODE10, BIDE_LOOP_BROWSER } bide_loop_policy;

enum { BIDE_DUMP_AST = 1, BIDE_DUMP_SCOPES = 2, BIDE_DUMP_BYTECODE = 4, BIDE_DUMP_IR = 8, BIDE_DUMP_CODE = 16 };
enum { BIDE_LOG_IC = 1, BIDE_LOG_JIT = 2, BIDE_LOG_DEOPT = 4, BIDE_LOG_GC = 8 };

/* Zero is the default for each member. */
typedef struct bide_options {
    bide_loop_policy loop;
    size_t memory_limit; /* in bytes */
    bool jitless;        /* only interpret; there is then no WebAssembly */
    bool jit_eager;      /* compile every function at once */
    bool gc_stress;      /* collect constantly */
    bool slow_async;     /* take no shortcut in `await` and job queuing */
    bool virtual_time;   /* skip ahead whenever the loop would only wait for a timer */
    bool shuffle;        /* vary timer jitter and the order of I/O completions, the same way for the same seed */
    bool no_signals;     /* install no SIGSEGV handler: WebAssembly then checks each memory access explicitly */
    uint64_t shuffle_seed;
    unsigned dump, log;
    const char *dump_filter; /* dump only functions with this name */
    size_t fail_allocation;  /* for tests: the allocation with this number, counting from 1, fails */
    /* Takes dumps, logs and the names of leaked roots. Without it they are dropped. */
    void (*print)(void *data, const char *bytes, size_t size);
    void *print_data;
} bide_options;

/* A runtime with one realm, which has the language and nothing else. `options` may be NULL. NULL when out of memory. */
BIDE_API bide_runtime *bide_runtime_new(const bide_options *options);
/* Cancels all waiting work and runs every finalizer. Returns how many roots leaked, having printed their names. */
BIDE_API size_t bide_runtime_free(bide_runtime *runtime);
/* A pointer of the host's own. */
BIDE_API void bide_runtime_set_data(bide_runtime *runtime, void *data);
BIDE_API void *bide_runtime_data(bide_runtime *runtime);
/* Declares the memory of the fiber from which the next calls come, or with NULL withdraws that, as the host must before
 * freeing it. Calls from a fiber that is not declared work too: each finds the stack's base by unwinding, which takes
 * microseconds, and assumes that the stack has 256 KB.
 * A value that a fiber retains across a switch needs a root. A native function may switch fibers, and another fiber may
 * then use the runtime, as long as the calls return in the reverse of the order in which they started. */
BIDE_API void bide_set_stack(bide_runtime *runtime, void *stack, size_t size);

/* Another set of globals and built-in objects, as a value that only bide_realm_enter takes. */
BIDE_API bide_value bide_realm_new(bide_runtime *runtime);
/* Makes later calls act on `realm`, and returns the realm they acted on before. */
BIDE_API bide_value bide_realm_enter(bide_runtime *runtime, bide_value realm);
BIDE_API bide_value bide_global(bide_runtime *runtime);

/* What the current realm may use. Nothing but bide_add_node gives access to files, the network or processes; the
 * browser's window has `fetch` and imports files. */
BIDE_API bool bide_add_console(bide_runtime *runtime);
BIDE_API bool bide_add_timers(bide_runtime *runtime);
BIDE_API bool bide_add_node(bide_runtime *runtime);
BIDE_API bool bide_add_browser(bide_runtime *runtime);
BIDE_API bool bide_add_gc(bide_runtime *runtime);
/* `engine.isCompiled(function)`, for tests of the compiler. */
BIDE_API bool bide_add_engine(bide_runtime *runtime);
BIDE_API bool bide_add_test262(bide_runtime *runtime);

/* ---- Limits ---- */

typedef enum { BIDE_NOT_STOPPED, BIDE_INTERRUPTED, BIDE_OUT_OF_MEMORY, BIDE_EXITED } bide_stop;

/* Any thread, or a signal handler: stops the running script or loop soon. No `catch` or `finally` sees it. */
BIDE_API void bide_interrupt(bide_runtime *runtime);
/* Whether the pending error is such a stop, and which. After bide_catch the runtime can be used again. */
BIDE_API bide_stop bide_stop_reason(bide_runtime *runtime);
BIDE_API size_t bide_memory_used(bide_runtime *runtime);
BIDE_API void bide_collect(bide_runtime *runtime);

/* ---- Running code ---- */

/* Runs a classic script and gives its completion value. Its promise jobs wait for bide_run or a step of the loop. */
BIDE_API bide_value bide_eval(bide_runtime *runtime, const char *source, size_t size, const char *name);
/* Runs jobs, timers, tasks and I/O until none is left. Fails on an uncaught error or an unhandled rejection. */
BIDE_API bool bide_run(bide_runtime *runtime);
/* Does what is ready without waiting. Fails as bide_run does; `*more` tells whether work remains. */
BIDE_API bool bide_step(bide_runtime *runtime, bool *more);
/* The runtime's own loop: for bide_spawn, bide_loop_timeout, bide_loop_descriptor and bide_loop_attach. */
BIDE_API bide_loop *bide_runtime_loop(bide_runtime *runtime);
/* Runs the loop until `promise` settles, and gives its value or fails with its reason. Not from inside a callback. */
BIDE_API bide_value bide_wait(bide_runtime *runtime, bide_value promise);

/* Hears of an error that a callback threw, where `promise` is BIDE_UNDEFINED, or of a rejection that has no handler
 * at the end of a checkpoint. Returning true lets the loop go on. */
typedef bool bide_uncaught_hook(bide_runtime *runtime, bide_value error, bide_value promise);
BIDE_API void bide_on_uncaught(bide_runtime *runtime, bide_uncaught_hook *hook);

/* ---- Values ---- */

typedef enum {
    BIDE_TYPE_EXCEPTION,
    BIDE_TYPE_UNDEFINED,
    BIDE_TYPE_NULL,
    BIDE_TYPE_BOOLEAN,
    BIDE_TYPE_NUMBER,
    BIDE_TYPE_BIGINT,
    BIDE_TYPE_STRING,
    BIDE_TYPE_SYMBOL,
    BIDE_TYPE_OBJECT,
    BIDE_TYPE_ARRAY,
    BIDE_TYPE_PROMISE,
    BIDE_TYPE_FUNCTION,
    BIDE_TYPE_INTERNAL, /* a realm or a module, which no script may be given */
} bide_type;

BIDE_API bide_type bide_type_of(bide_value value);

BIDE_API bide_value bide_boolean(bool truth);
BIDE_API bide_value bide_number(double number);
BIDE_API bide_value bide_bigint(bide_runtime *runtime, int64_t number);
BIDE_API bide_value bide_string(bide_runtime *runtime, const char *text, size_t size);
BIDE_API bide_value bide_object(bide_runtime *runtime);
BIDE_API bide_value bide_array(bide_runtime *runtime, const bide_value *items, size_t count);

/* These convert as the language does, and so may run script. */
BIDE_API bool bide_to_boolean(bide_value value);
BIDE_API bool bide_to_number(bide_runtime *runtime, bide_value value, double *out);
/* A BigInt's low 64 bits, or a number without its fraction, clamped. */
BIDE_API bool bide_to_int64(bide_runtime *runtime, bide_value value, int64_t *out);
/* Terminated text that lasts as a value does: while a C local points at it. `size` may be NULL. */
BIDE_API const char *bide_to_string(bide_runtime *runtime, bide_value value, size_t *size);
/* The value as `console.log` shows one that is nested. It lasts the same way. */
BIDE_API const char *bide_inspect(bide_runtime *runtime, bide_value value, bool colors);

BIDE_API bide_value bide_get(bide_runtime *runtime, bide_value object, const char *name);
BIDE_API bool bide_set(bide_runtime *runtime, bide_value object, const char *name, bide_value value);
/* With any key: a number, a string or a symbol. */
BIDE_API bide_value bide_get_key(bide_runtime *runtime, bide_value object, bide_value key);
BIDE_API bool bide_set_key(bide_runtime *runtime, bide_value object, bide_value key, bide_value value);

/* An ArrayBuffer over the host's memory, which is not copied. `release` runs once no script can reach the bytes, or at
 * once on failure; it may be NULL, and must not call bide. */
BIDE_API bide_value bide_buffer(bide_runtime *runtime, void *bytes, size_t size, void (*release)(void *data),
                                void *data);
/* The bytes of an ArrayBuffer, typed array or DataView, not copied. Keep `value` while using them, and ask again after
 * script has run. */
BIDE_API void *bide_bytes(bide_runtime *runtime, bide_value value, size_t *size);

/* ---- Roots ---- */

typedef struct bide_root bide_root;

/* Keeps `value` alive. `name` is not copied; it is printed if the root leaks. */
BIDE_API bide_root *bide_root_new(bide_runtime *runtime, bide_value value, const char *name);
BIDE_API bide_value bide_root_value(const bide_root *root);
/* `root` may be NULL. */
BIDE_API void bide_root_free(bide_root *root);

/* ---- Errors ---- */

typedef enum { BIDE_ERROR, BIDE_TYPE_ERROR, BIDE_RANGE_ERROR, BIDE_SYNTAX_ERROR } bide_error_type;

/* Both leave an error pending, and return BIDE_EXCEPTION. */
BIDE_API bide_value bide_throw(bide_runtime *runtime, bide_value error);
BIDE_API bide_value bide_throw_error(bide_runtime *runtime, bide_error_type type, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the pending error; BIDE_UNDEFINED if there is none. A stop gives an Error that says so, except while script is
 * still on the stack: then this fails, and the caller must fail too. */
BIDE_API bide_value bide_catch(bide_runtime *runtime);
/* The source line that threw `error`, and the error with its stack. The text lasts as bide_to_string's does. */
BIDE_API const char *bide_describe_error(bide_runtime *runtime, bide_value error);

typedef struct bide_frame {
    const char *function, *file; /* they last as bide_to_string's text does */
    uint32_t line, column;       /* from 1 */
    bool is_async;               /* it awaits the frame before it */
} bide_frame;

/* Frame `index` of an error's stack, innermost first. False, with nothing pending, past the last. */
BIDE_API bool bide_error_frame(bide_runtime *runtime, bide_value error, size_t index, bide_frame *out);

/* ---- Calls, both ways ---- */

BIDE_API bide_value bide_call(bide_runtime *runtime, bide_value function, bide_value self, const bide_value *arguments,
                              size_t count);
BIDE_API bide_value bide_construct(bide_runtime *runtime, bide_value constructor, const bide_value *arguments,
                                   size_t count);

typedef struct bide_args {
    bide_value self;
    const bide_value *values;
    size_t count;
    void *data; /* the function's, or for a method the instance's */
} bide_args;

static inline bide_value bide_arg(const bide_args *args, size_t index) {
    return index < args->count ? args->values[index] : BIDE_UNDEFINED;
}

/* Returns a value, or BIDE_EXCEPTION with an error pending. */
typedef bide_value bide_native(bide_runtime *runtime, const bide_args *args);

BIDE_API bide_value bide_function(bide_runtime *runtime, const char *name, bide_native *native, void *data);

typedef struct bide_method {
    const char *name;
    bide_native *native;
    bool is_getter;
} bide_method;

/* Must outlive the runtime. */
typedef struct bide_class {
    const char *name;
    /* Returns the new instance's data, or NULL with an error pending. Without it, scripts cannot use `new`. */
    void *(*construct)(bide_runtime *runtime, const bide_args *args);
    /* Runs once an instance is unreachable. It may free roots, and call nothing else of bide. May be NULL. */
    void (*finalize)(void *data);
    /* Ends with a null name. A method is called only on an instance. May be NULL. */
    const bide_method *methods;
} bide_class;

/* Gives the constructor. */
BIDE_API bide_value bide_class_new(bide_runtime *runtime, const bide_class *definition);
/* An instance made from C. It owns `data`, which on failure is still the caller's. */
BIDE_API bide_value bide_instance_new(bide_runtime *runtime, bide_value constructor, void *data);
/* Fails if `value` is no instance of that class. */
BIDE_API void *bide_instance_data(bide_runtime *runtime, bide_value value, const bide_class *definition);

/* ---- Modules ---- */

/* Parses an ES module. The current realm keeps it by `name`, and gives the same one when that name comes again. */
BIDE_API bide_value bide_module(bide_runtime *runtime, const char *source, size_t size, const char *name);
/* Makes `import ... from name` give the properties that the object `exports` has now. */
BIDE_API bool bide_module_define(bide_runtime *runtime, const char *name, bide_value exports);
/* Loads, links and evaluates a module. Gives a promise for its namespace. */
BIDE_API bide_value bide_module_run(bide_runtime *runtime, bide_value module);

/* Gives a bide_module; or a promise, to resolve with one later; or BIDE_UNDEFINED if it knows no such module. */
typedef bide_value bide_module_loader(bide_runtime *runtime, const char *specifier, const char *referrer);
BIDE_API void bide_on_import(bide_runtime *runtime, bide_module_loader *loader);

/* ---- Promises and futures ---- */

BIDE_API bide_value bide_promise(bide_runtime *runtime);
/* Only the first of these on a promise counts. */
BIDE_API bool bide_resolve(bide_runtime *runtime, bide_value promise, bide_value value);
BIDE_API bool bide_reject(bide_runtime *runtime, bide_value promise, bide_value reason);

/* Turns a future that is ready into a value, or fails. */
typedef bide_value bide_finish(bide_runtime *runtime, bide_future *future);

/* Moves the `size` bytes of an unpolled future into a task, polls it once, and gives a promise for what `finish` makes
 * of it (undefined, if that is NULL). A failed future rejects with the pending error if there is one, and otherwise
 * with an Error whose `code` names its error number. `signal` is an AbortSignal that drops the future, or
 * BIDE_UNDEFINED. */
BIDE_API bide_value bide_promise_from_future(bide_runtime *runtime, bide_future *future, size_t size,
                                             bide_finish *finish, bide_value signal);

/* The error number of an await whose promise was rejected. */
enum { BIDE_REJECTED = -5000 };

/* Awaits any value, on the runtime's loop. */
typedef struct {
    bide_future future;
    bide_value value; /* result: the value or the reason. Move it to a local or a root before calling bide again. */
    bide_root *opaque;
} bide_await_future;
BIDE_API bide_await_future bide_await(bide_runtime *runtime, bide_value promise);

typedef struct bide_stream_ops {
    /* As a future's `poll`. When ready, it sets `*item`, or leaves it alone to end the stream. It fails with an error
     * pending. It is polled only while a script waits for an item. */
    bide_poll (*poll_next)(bide_runtime *runtime, void *data, bide_waker *waker, bide_value *item);
    /* Runs exactly once: at the end, on failure, when the script leaves its loop, or when the runtime is freed. */
    void (*drop)(void *data);
} bide_stream_ops;

/* An object for `for await`. `ops` must outlive it. On failure, `drop` has run. */
BIDE_API bide_value bide_async_iterable(bide_runtime *runtime, const bide_stream_ops *ops, void *data);

/* ---- Node programs. These need bide_add_node or bide_add_browser. ---- */

typedef enum { BIDE_DETECT, BIDE_SCRIPT, BIDE_MODULE } bide_source_kind;

/* `arguments` is not copied. Those from `script_index` on become `process.argv`, and those before it `execArgv`. */
BIDE_API void bide_set_arguments(bide_runtime *runtime, const char *const *arguments, int count, int script_index);
BIDE_API bool bide_load_env_file(bide_runtime *runtime, const char *path);
/* As -r or, with `as_import`, --import. */
BIDE_API bool bide_preload(bide_runtime *runtime, const char *specifier, bool as_import);
/* Start a program; bide_run finishes it. They fail only if no `uncaughtException` listener took the error. */
BIDE_API bool bide_start_file(bide_runtime *runtime, const char *path, bide_source_kind kind);
BIDE_API bide_value bide_start_source(bide_runtime *runtime, const char *source, size_t size, const char *name,
                                      bide_source_kind kind);
/* What `process.exit` or `process.exitCode` set, or 1 after an uncaught error. */
BIDE_API int bide_exit_code(bide_runtime *runtime);
/* Undoes a raw mode that a script left a terminal in. Call it before the process ends. */
BIDE_API void bide_restore_terminal(void);
/* Waits for the output and the file writes that scripts have queued. Call it before the process ends, or writes to its
 * standard streams itself. Returns after `stall_timeout` milliseconds without progress, unless that is negative. A
 * signal handler may call it. */
BIDE_API void bide_flush_writes(int stall_timeout);

/* For a REPL: whether more lines could complete `source`, and evaluating it with `await` allowed at its top level. */
BIDE_API bool bide_is_incomplete(bide_runtime *runtime, const char *source);
BIDE_API bide_value bide_eval_interactive(bide_runtime *runtime, const char *source, const char *name);

#ifdef __cplusplus
}
#endif

#endif
