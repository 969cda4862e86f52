/* runtime/async/coroutine.h: the one mechanism under generators, async functions and async generators.
 *
 * A coroutine runs in an ordinary frame. To suspend, it copies the registers that are live into its own cell and notes
 * where it was; either tier can go on from that. The cell is the object that scripts see: the generator, or the async
 * function's promise. So an async call is at most one allocation, and an `await` is none. */
#pragma once

#include "runtime/async/jobs.h"
#include "runtime/interpreter/interpreter.h"

struct Coroutine {
    /* A generator keeps what it delegates to in `result`, and an async generator the request that it is serving. */
    Promise promise;
    ResumePoint *point; /* NULL when there is nothing left to run */
    Value saved[];
};

/* What an async generator keeps after its registers. */
typedef struct AsyncGeneratorTail {
    Value queue; /* an array of requests, or a hole */
    Ref maker;   /* of an early generator */
} AsyncGeneratorTail;

static inline AsyncGeneratorTail *async_generator_tail(Coroutine *generator, const Code *code) {
    return (AsyncGeneratorTail *)&generator->saved[code->saved_capacity];
}

static inline size_t coroutine_size(const Code *code) {
    size_t tail = code->info->is_async && code->info->is_generator ? sizeof(AsyncGeneratorTail) : 0;
    return sizeof(Coroutine) + code->saved_capacity * sizeof(Value) + tail;
}

static inline bool is_awaiting(const Promise *waiter) {
    return waiter_kind(waiter) == WAITER_AWAIT || waiter_kind(waiter) == WAITER_AWAIT_STEP;
}

Value coroutine_enter_slowly(Context *cx, Coroutine *coroutine, Value sent, ResumeMode mode);

/* Runs a suspended coroutine until it suspends again or ends. */
static inline Value coroutine_enter(Context *cx, Coroutine *coroutine, Value sent, ResumeMode mode) {
    if (LIKELY(mode == RESUME_NEXT) &&
        (protectors_hold(cx, PROTECTOR_ONE_REALM) || coroutine->point->code->function_template.realm == cx->realm))
        return coroutine->point->entry(cx, coroutine, sent);
    return coroutine_enter_slowly(cx, coroutine, sent, mode);
}

/* A pending promise with room for the registers of `code`. */
Coroutine *async_function_new(Context *cx, const Code *code);
/* Spec: Await. The registers have been saved. On failure the coroutine has not suspended after all. */
[[nodiscard]] bool coroutine_await(Context *cx, Coroutine *coroutine, Value value);
/* The same, to be woken as `kind`. */
[[nodiscard]] bool coroutine_await_as(Context *cx, Coroutine *coroutine, Value value, WaiterKind kind);
/* These end async code, and give what its caller gets. `coroutine` is undefined if it has never suspended. */
Value async_return(Context *cx, Value coroutine, Value value);
Value async_throw(Context *cx, Value coroutine, Value reason);

void coroutine_trace(Heap *heap, Coroutine *coroutine);
