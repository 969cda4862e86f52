/* runtime/async/promise.h: promises, in 32 bytes.
 *
 * There are no reaction records. What waits for a promise is itself a promise-shaped cell: the result of `then`, which
 * carries its two callbacks, or a coroutine, which carries its saved registers. Each waits for one promise at a time,
 * so the waiters of a promise form a list through their own `next` fields. */
#pragma once

#include "runtime/interpreter/vm.h"

typedef enum { PROMISE_PENDING, PROMISE_FULFILLED, PROMISE_REJECTED } PromiseState;

/* cell.flags of a promise or another waiter */
enum {
    PROMISE_STATE_MASK = 3,
    PROMISE_HANDLED = 1 << 2,
    PROMISE_LOCKED = 1 << 3, /* its first pair of resolving functions has been used */
    PROMISE_MARKED = 1 << 7, /* for a walk over promises, which clears it again */
    WAITER_SHIFT = 8,        /* the high byte is a WaiterKind */
};

/* What a waiter does when woken. It also tells what follows the Promise in the cell. */
typedef enum {
    WAITER_NONE,
    WAITER_AWAIT,      /* a Coroutine resumes */
    WAITER_AWAIT_STEP, /* the same, with an iterator result to unpack */
    WAITER_THEN,       /* a Reaction runs a callback and resolves itself */
    WAITER_FOLLOW,     /* a plain promise takes on the outcome */
    WAITER_NATIVE,     /* a NativeWaiter calls C */
    WAITER_ELEMENT,    /* stands in a list for the aggregate in its `result`, with the index in `context` */
    WAITER_AGGREGATE,  /* a combinator records one element */
} WaiterKind;

struct Promise {
    Object object;
    union {
        Value result;
        struct {
            Ref newest;     /* while pending: the waiters, newest first */
            uint32_t index; /* for an aggregate, which can only be the oldest waiter */
        };
    };
    Ref next;    /* as a waiter: the one that came before it */
    Ref context; /* as a waiter: the async context to run in */
};

extern const ObjectClass promise_class;

static inline bool is_promise(Value value) {
    return has_kind(value, KIND_PROMISE);
}

static inline Promise *as_promise(Value value) {
    return (Promise *)value;
}

static inline PromiseState promise_state(const Promise *promise) {
    return promise->object.cell.flags & PROMISE_STATE_MASK;
}

/* Pending. Never fails. */
Promise *promise_new(Context *cx);
/* These two are the promise's first resolving functions: only the first call counts. Resolving may run script, and
 * fails only in a termination. */
bool promise_resolve(Context *cx, Promise *promise, Value resolution);
void promise_reject(Context *cx, Promise *promise, Value reason);
/* Rejects with the pending exception, and returns the promise; EXCEPTION in a termination. */
Value promise_reject_caught(Context *cx, Promise *promise);
/* Those functions as objects. Never fails. */
Function *promise_resolver(Context *cx, Promise *promise, bool rejects);
/* Spec: PromiseResolve, with this realm's Promise. */
Promise *promise_from(Context *cx, Value value);
/* Spec: PerformPromiseThen. Returns the derived promise. Never fails. */
Promise *promise_then(Context *cx, Promise *promise, Value on_fulfilled, Value on_rejected);

/* Runs as a job. What it returns or throws resolves the derived promise. */
typedef Value (*PromiseCallback)(Context *cx, Value data, Value result, bool is_rejected);

/* The same for a C function and one value of its own. Never fails. */
Promise *promise_then_native(Context *cx, Promise *promise, PromiseCallback callback, Value data);
/* Spec: Await, for C. If this fails the callback never runs. */
Promise *promise_await_native(Context *cx, Value value, PromiseCallback callback, Value data);

/* ---- For the VM and the builtins */

typedef struct Reaction {
    Promise promise;
    Value handlers[2]; /* by whether it was rejected; one that is not callable passes the outcome on */
} Reaction;

typedef struct NativeWaiter {
    Promise promise;
    PromiseCallback callback;
    Value data;
} NativeWaiter;

static inline WaiterKind waiter_kind(const Promise *waiter) {
    return waiter->object.cell.flags >> WAITER_SHIFT;
}

static inline void set_waiter_kind(Promise *waiter, WaiterKind kind) {
    waiter->object.cell.flags = (uint16_t)((uint8_t)waiter->object.cell.flags | kind << WAITER_SHIFT);
}

/* Whether the value is a promise whose `then` and `constructor` no script could see being read. */
static inline bool is_plain_promise(const Context *cx, Value value) {
    return has_shape(value, cx->realm->shapes[SHAPE_PROMISE]) &&
           protectors_hold(cx, PROTECTOR_PROMISE | PROTECTOR_FAST_ASYNC);
}

/* Works out Shape.lacks_then, which at first is set only for plain objects and arrays. */
bool lacks_then(Context *cx, Object *object);

/* A pending promise in a cell of `size` bytes. */
static inline void *promise_alloc(Context *cx, size_t size) {
    Shape *shape = common_shape(cx, SHAPE_PROMISE);
    Cell *cell = TRY(heap_alloc(&cx->heap, size, KIND_PROMISE));
    cell->shape = ref_of(shape);
    return cell;
}

/* These two are for a pending promise that nothing else can resolve. */
void promise_settle(Context *cx, Promise *promise, PromiseState state, Value result);
bool promise_resolve_unlocked(Context *cx, Promise *promise, Value resolution);
void promise_mark_handled(Context *cx, Promise *promise);
/* `waiter` has its kind and context, and waits for nothing else. */
void promise_add_waiter(Context *cx, Promise *promise, Promise *waiter);
/* Spec: Await */
[[nodiscard]] bool waiter_await(Context *cx, Promise *waiter, WaiterKind kind, Value value);
/* Spec: NewPromiseResolveThenableJob */
bool promise_call_thenable(Context *cx, Promise *promise, Value thenable, Value then);
void waiter_trace(Heap *heap, Promise *waiter);
FunctionTemplate *promise_resolver_template(Context *cx, bool rejects);

/* Builtins that the VM and the compiler know by their address. */
Value promise_resolve_function(Context *cx, const Args *args);
Value promise_reject_function(Context *cx, const Args *args);
Value promise_constructor(Context *cx, const Args *args);
Value promise_static_resolve(Context *cx, const Args *args);
Value promise_prototype_then(Context *cx, const Args *args);

/* Spec: PromiseCapability Record */
typedef struct Capability {
    Value promise, resolve, reject;
} Capability;

/* Spec: NewPromiseCapability */
[[nodiscard]] bool capability_new(Context *cx, Value constructor, Capability *out);
