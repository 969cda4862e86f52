/* runtime/object/context.h: a runtime and its realms. A context belongs to one thread at a time. */
#pragma once

#include "base/text.h"
#include "runtime/object/intrinsics.h"
#include "runtime/object/weak_table.h"

#include <stdatomic.h>

/* Root shapes that are needed too often to look up. */
typedef enum {
    SHAPE_OBJECT,
    SHAPE_ARRAY,
    SHAPE_SLOPPY_ARGUMENTS,
    SHAPE_STRICT_ARGUMENTS,
    SHAPE_FUNCTION,
    SHAPE_ITERATOR_RESULT,
    SHAPE_PROMISE,
    SHAPE_CAPABILITY,
    SHAPE_FULFILLED_ENTRY,
    SHAPE_REJECTED_ENTRY,
    SHAPE_MAP,
    SHAPE_SET,
    SHAPE_MAP_ITERATOR,
    SHAPE_SET_ITERATOR,
    SHAPE_ARRAY_ITERATOR,
    SHAPE_COUNT,
} CommonShape;

/* Each layer's own state in a realm: any value, a hole at first. */
typedef enum {
    REALM_RESOLVE_TEMPLATE,
    REALM_REJECT_TEMPLATE,
    REALM_STACK_ACCESSOR,
    REALM_MAPPED_ARGUMENTS_SHAPE,
    REALM_CALLEE_TRAP,
    REALM_ARRAY_LOOPS,
    REALM_JSON_SHAPES,
    REALM_REGEXP_STATE,
    REALM_INTL,
    REALM_MODULES,
    REALM_REFUSES_EVAL, /* true if scripts may not compile strings */
    REALM_REJECTS_WASM, /* the same for WebAssembly */
    REALM_HOST,
    REALM_SLOT_COUNT,
} RealmSlot;

struct Realm {
    Cell cell;
    Object *global;   /* holds `var`s and the builtins; a host may put an exotic object in its place */
    Object *lexicals; /* a script's `let` and `class` (writable) and `const`; a hole while uninitialized */
    Shape *shapes[SHAPE_COUNT];
    Value slots[REALM_SLOT_COUNT];
    Object *intrinsics[INTRINSIC_COUNT];
    uint32_t protectors; /* those of REALM_PROTECTORS that hold */
};

/* What programs almost never change. A fast path checks that the receiver's shape is the current realm's, and one
 * of these. */
typedef enum {
    PROTECTOR_PROMISE = 1 << 0,        /* Promise.resolve and species; its prototype's `then` and `constructor` */
    PROTECTOR_NO_THEN = 1 << 1,        /* no `then` on Object.prototype or Array.prototype */
    PROTECTOR_ARRAY_ITERATOR = 1 << 2, /* Array.prototype[Symbol.iterator], its `next`, and no inherited `return` */
    PROTECTOR_NO_INDEXES = 1 << 3,     /* Array.prototype and Object.prototype have no elements, and the same parents */
    PROTECTOR_ARRAY_SPECIES = 1 << 4,  /* Array.prototype.constructor, Array[Symbol.species], no isConcatSpreadable */
    PROTECTOR_REGEXP = 1 << 5,         /* every property of RegExp.prototype, and RegExp[Symbol.species] */
    PROTECTOR_COLLECTIONS = 1 << 6, /* every property of Map.prototype, Set.prototype and their iterators' prototypes */
    PROTECTOR_GENERATOR = 1 << 7, /* the methods of both generator prototypes, and the iterator methods they inherit */
    REALM_PROTECTORS = (1 << 8) - 1, /* each realm has its own of those above; the rest are the context's */
    PROTECTOR_ONE_REALM = 1 << 8,
    PROTECTOR_FAST_ASYNC = 1 << 9, /* off: `await` and job queuing take the specification's path in both tiers */
    PROTECTOR_NO_HTML_DDA = 1 << 10,
    PROTECTOR_NO_INDEXES_ANYWHERE = 1 << 11, /* PROTECTOR_NO_INDEXES holds in every realm */
    CONTEXT_PROTECTORS = (1 << 12) - 1 - REALM_PROTECTORS,
} Protector;

typedef enum { TERMINATION_NONE, TERMINATION_INTERRUPT, TERMINATION_MEMORY, TERMINATION_EXIT } Termination;

enum { DUMP_AST = 1, DUMP_SCOPES = 2, DUMP_BYTECODE = 4, DUMP_IR = 8, DUMP_CODE = 16 };
enum { LOG_IC = 1, LOG_JIT = 2, LOG_DEOPT = 4, LOG_GC = 8, LOG_PERF = 16 };

typedef struct Options {
    bool jitless, jit_eager, gc_stress;
    bool slow_async;       /* starts with PROTECTOR_FAST_ASYNC off */
    bool three_tick_await; /* Node 10's order; implies slow_async */
    bool reports_lines;    /* see EVENT_LINE */
    bool lacks_webassembly;
    bool avoids_signals; /* WebAssembly checks bounds explicitly */
    bool is_profiled;    /* every call has a frame that a signal handler can find */
    uint32_t dump, log;
    const char *dump_filter;                                   /* only functions with this name; may be NULL */
    size_t memory_limit;                                       /* 0 for half of the machine's */
    size_t stack_size;                                         /* in bytes, for script frames; 0 for the default */
    size_t fail_countdown;                                     /* see Memory */
    void (*print)(void *data, const char *bytes, size_t size); /* takes dumps and logs */
    void *print_data;
} Options;

/* What an observer hears of, each with a subject and a detail. Promises are reported only without PROTECTOR_FAST_ASYNC.
 */
typedef enum {
    EVENT_LINE,         /* a statement is about to run, in code that was compiled with Options.reports_lines */
    EVENT_JOB,          /* the first job in the queue is about to run */
    EVENT_TICK,         /* the same for a tick */
    EVENT_TICK_QUEUED,  /* which is about to happen */
    EVENT_REJECTIONS,   /* unhandled rejections are about to be reported */
    EVENT_TIMER_SET,    /* a timer or an immediate */
    EVENT_IO_STARTED,   /* a cell that stands for it, and the promise or the callback */
    EVENT_SOCKET_MADE,  /* its handle */
    EVENT_TASK,         /* the subject of one of those three is about to call back */
    EVENT_PROMISE_MADE, /* one that script settles */
    EVENT_AWAIT,        /* the waiter and the promise */
    EVENT_YIELD,        /* the generator, when interpreted */
    EVENT_COMPILING,    /* the Code, and whether that has finished */
} EventKind;

typedef struct Job Job;

/* The microtask queue: see runtime/async/jobs.h. */
typedef struct JobQueue {
    Job *head, *tail, *limit, *start;
    void *running; /* the waiter that the present job has woken, if any */
    Job *scanned;  /* jobs before this hold only old cells */
} JobQueue;

enum { KEY_EPOCH_COUNT = 1024, NUMBER_CACHE_SIZE = 256 };

struct Context {
    Heap heap;
    Realm *realm; /* of the running function */
    struct Frame *frame;
    uintptr_t stack_limit;         /* for the C stack */
    _Atomic uintptr_t entry_limit; /* the same, but raised to catch compiled code's eye when `interrupt` is set */
    _Atomic uint32_t interrupt;    /* a Termination that has been asked for */
    uint32_t protectors;           /* those of CONTEXT_PROTECTORS that hold */
    Ref async_context;             /* travels with waiters and jobs; 0 for none */
    Termination termination;       /* while set, the pending "exception" cannot be caught */
    Value exception;
    JobQueue jobs;
    Value *stack, *stack_top, *stack_end; /* the value stack */
    struct SharedCache *shared_cache;
    struct WasmInstance *wasm_instance; /* of the running WebAssembly function */

    /* The VM's hook: `key` (any key, when 0) changed on a watched object, or a realm or the context lost
     * these Protector bits. */
    void (*invalidate)(Context *cx, const void *object, Key key, uint32_t lost);
    /* May be NULL. It must not run script or throw. */
    void (*observe)(Context *cx, EventKind kind, Value subject, Value detail);
    struct Inspector *inspector;
    struct Vm *vm;
    struct Jit *jit;
    struct WasmState *wasm; /* NULL until a module is compiled */
    void *host;
    bool has_realm;
    uint8_t then_invalidation_count; /* see shapes_invalidate_lacks_then */
    Options options;
    Memory memory;
    WeakTable atoms, transitions;
    Object *symbol_registry;
    Value number_cache[NUMBER_CACHE_SIZE][2];
    uint32_t key_epochs[KEY_EPOCH_COUNT]; /* see runtime/object/watch.h */
};

static inline Context *context_of(Heap *heap) {
    return CONTAINER_OF(heap, Context, heap);
}

static inline bool protectors_hold(const Context *cx, uint32_t bits) {
    uint32_t of_realm = bits & REALM_PROTECTORS, of_context = bits & CONTEXT_PROTECTORS;
    return LIKELY((cx->protectors & of_context) == of_context) &&
           LIKELY(!of_realm || (cx->realm->protectors & of_realm) == of_realm);
}

/* Stores a value in a cell or its storage, with the write barrier. */
static inline void store(Context *cx, void *owner, Value *slot, Value value) {
    heap_store(&cx->heap, owner, slot, value);
}

/* The same for a pointer field: `STORE(cx, map, table, new_table)`. */
#define STORE(cx, owner, field, pointer)                      \
    __extension__({                                           \
        auto stored_ = (pointer);                             \
        (owner)->field = stored_;                             \
        heap_barrier(&(cx)->heap, owner, (uintptr_t)stored_); \
    })

/* ---- Realms */

/* The caller keeps it alive, as a value. */
Realm *realm_new(Context *cx);
Object *realm_create_intrinsic(Context *cx, Realm *realm, Intrinsic id);
/* The Accessor of a strict `arguments.callee`. */
Value realm_callee_trap(Context *cx);
Shape *realm_create_shape(Context *cx, CommonShape id);

static inline Object *realm_intrinsic(Context *cx, Realm *realm, Intrinsic id) {
    return LIKELY(realm->intrinsics[id]) ? realm->intrinsics[id] : realm_create_intrinsic(cx, realm, id);
}

/* Never fails. */
#define INTRINSIC(cx, name) realm_intrinsic(cx, (cx)->realm, INTRINSIC_##name)

static inline Shape *common_shape(Context *cx, CommonShape id) {
    return LIKELY(cx->realm->shapes[id]) ? cx->realm->shapes[id] : realm_create_shape(cx, id);
}

/* ---- Errors. Each `throw_` function leaves an exception pending, and returns EXCEPTION. */

/* Formats take %s (UTF-8), %.*s, %d, %u, %zu, %lld, %g, %c, %%, and %V: a Value or Key, described as V8's messages do,
 * without running script. `type` is a constructor. */
COLD Value throw_error(Context *cx, Intrinsic type, const char *format, ...);
#define throw_type_error(cx, ...) throw_error(cx, INTRINSIC_TypeError, __VA_ARGS__)
#define throw_range_error(cx, ...) throw_error(cx, INTRINSIC_RangeError, __VA_ARGS__)
#define throw_syntax_error(cx, ...) throw_error(cx, INTRINSIC_SyntaxError, __VA_ARGS__)
#define throw_reference_error(cx, ...) throw_error(cx, INTRINSIC_ReferenceError, __VA_ARGS__)
/* Throws and returns, in a function of any return type: `if (!ok) FAIL(throw_type_error(cx, ...));` */
#define FAIL(thrown)    \
    do {                \
        (void)(thrown); \
        return 0;       \
    } while (0)
COLD Value throw_stack_overflow(Context *cx);
/* Starts a termination, which no `catch`, `finally`, iterator close or promise reaction sees. */
COLD Value terminate(Context *cx, Termination reason);

static inline Value throw_out_of_memory(Context *cx) {
    return terminate(cx, TERMINATION_MEMORY);
}

static inline Value throw_value(Context *cx, Value value) {
    cx->exception = value;
    return EXCEPTION;
}

/* Takes the pending exception, as `catch` does. During a termination it fails instead. */
static inline Value catch_exception(Context *cx) {
    Value exception = cx->exception;
    cx->exception = VALUE_HOLE;
    return cx->termination ? EXCEPTION : exception;
}

/* Before recursing in C. */
#define check_stack(cx) (!STACK_EXHAUSTED((cx)->stack_limit) || throw_stack_overflow(cx))

static inline bool is_interrupted(Context *cx) {
    return atomic_load_explicit(&cx->interrupt, memory_order_relaxed);
}

/* In any loop that a script can make long. */
static inline bool check_interrupt(Context *cx) {
    return LIKELY(!is_interrupted(cx)) || terminate(cx, cx->interrupt);
}

/* Sends text to Options.print. */
PRINTF_LIKE(2, 3) void context_printf(Context *cx, const char *format, ...);

#define OBSERVE(cx, kind, subject, detail) \
    (UNLIKELY((cx)->observe) ? (cx)->observe(cx, kind, subject, detail) : (void)0)

#define LOG(cx, channel, ...) (UNLIKELY((cx)->options.log & (channel)) ? context_printf(cx, __VA_ARGS__) : (void)0)
