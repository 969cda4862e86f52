/* runtime/async/aggregate.h: the state of Promise.all, allSettled, any and race.
 *
 * Over unmodified promises an aggregate is itself the waiter, with no closures. An element that does not decide the
 * outcome is recorded as it settles, without a job: the one that does decide is queued exactly when the specification
 * would queue it, and the others would have run before it and shown nothing. */
#pragma once

#include "runtime/async/promise.h"

typedef enum { COMBINE_ALL, COMBINE_ALL_SETTLED, COMBINE_ANY, COMBINE_RACE } Combinator;

typedef struct Aggregate {
    Custom custom;
    Capability capability; /* without functions when the promise is the engine's own */
    Array *results;        /* for allSettled, a state follows each */
    uint32_t remaining;
    Ref context;
    uint8_t combinator;
    bool is_decided;
} Aggregate;

/* `remaining` starts at 1, for the loop over the elements. */
Aggregate *aggregate_new(Context *cx, Combinator combinator, const Capability *capability);
/* Makes room for `count` more elements. */
[[nodiscard]] bool aggregate_expect(Context *cx, Aggregate *aggregate, uint32_t count);
/* Whether an element in this state is recorded. If not, it decides the outcome at once. */
bool aggregate_records(const Aggregate *aggregate, PromiseState state);
/* Whether the element has yet to be recorded. */
bool aggregate_awaits(const Aggregate *aggregate, uint32_t index);
/* True if that was the last. Does not allocate. */
bool aggregate_record(Context *cx, Aggregate *aggregate, uint32_t index, Value result, PromiseState state);
/* The array of results, or for `any` the AggregateError. */
Value aggregate_outcome(Context *cx, Aggregate *aggregate);

/* The fast path: `elements` are unmodified promises and values with no `then`, and there is at least one. */
Promise *aggregate_plain(Context *cx, Combinator combinator, const Array *elements);
/* The aggregate's own promise and this one are unmodified. */
void aggregate_wait_for(Context *cx, Aggregate *aggregate, uint32_t index, Promise *promise);
void aggregate_wake(Context *cx, Aggregate *aggregate, uint32_t index, Value result, PromiseState state);
/* The job that the deciding element queued. */
bool aggregate_run(Context *cx, Aggregate *aggregate, Value result, PromiseState state);

static inline Promise *aggregate_promise(const Aggregate *aggregate) {
    return as_promise(aggregate->capability.promise);
}

/* Whether nothing that its elements do can matter any more. */
static inline bool aggregate_is_over(const Aggregate *aggregate) {
    const Cell *promise = as_cell(aggregate->capability.promise);
    return aggregate->is_decided || (promise->flags & PROMISE_LOCKED);
}
