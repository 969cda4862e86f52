#include "runtime/async/aggregate.h"

#include "runtime/async/jobs.h"
#include "runtime/interpreter/error.h"

static void aggregate_trace(Heap *heap, void *cell) {
    Aggregate *aggregate = cell;
    heap_mark_values(heap, &aggregate->capability.promise, 3);
    heap_mark_cell(heap, aggregate->results);
    heap_mark_ref(heap, aggregate->context);
}

static const CustomClass aggregate_class = {aggregate_trace};

static uint32_t stride(const Aggregate *aggregate) {
    return aggregate->combinator == COMBINE_ALL_SETTLED ? 2 : 1;
}

Aggregate *aggregate_new(Context *cx, Combinator combinator, const Capability *capability) {
    Array *results = combinator == COMBINE_RACE ? NULL : array_new(cx, 0);
    Aggregate *aggregate = custom_new(cx, &aggregate_class, sizeof(Aggregate));
    aggregate->custom.cell.flags = WAITER_AGGREGATE << WAITER_SHIFT;
    aggregate->capability = *capability;
    aggregate->results = results;
    aggregate->remaining = 1;
    aggregate->context = cx->async_context;
    aggregate->combinator = (uint8_t)combinator;
    return aggregate;
}

bool aggregate_expect(Context *cx, Aggregate *aggregate, uint32_t count) {
    Array *results = aggregate->results;
    aggregate->remaining += count;
    return !results || array_resize(cx, results, results->length + (size_t)count * stride(aggregate));
}

bool aggregate_records(const Aggregate *aggregate, PromiseState state) {
    return aggregate->combinator == COMBINE_ALL_SETTLED ||
           aggregate->combinator == (state == PROMISE_FULFILLED ? COMBINE_ALL : COMBINE_ANY);
}

bool aggregate_awaits(const Aggregate *aggregate, uint32_t index) {
    return aggregate->remaining && !aggregate->results->items[(size_t)index * stride(aggregate)];
}

bool aggregate_record(Context *cx, Aggregate *aggregate, uint32_t index, Value result, PromiseState state) {
    Value *slot = &aggregate->results->items[(size_t)index * stride(aggregate)];
    store(cx, aggregate->results, slot, result);
    if (stride(aggregate) == 2) slot[1] = int_value(state);
    return --aggregate->remaining == 0;
}

Value aggregate_outcome(Context *cx, Aggregate *aggregate) {
    Array *results = aggregate->results;
    if (aggregate->combinator == COMBINE_ANY) {
        Object *error =
            error_new(cx, INTRINSIC_AggregateError, cell_value(string_from_c(cx, "All promises were rejected")));
        TRY(object_add(cx, error, ATOM(errors), cell_value(results), HIDDEN));
        return cell_value(error);
    }
    if (aggregate->combinator == COMBINE_ALL) return cell_value(results);
    for (size_t i = 0; i < results->length / 2; i++) {
        bool is_fulfilled = results->items[i * 2 + 1] == int_value(PROMISE_FULFILLED);
        Value values[] = {is_fulfilled ? ATOM(fulfilled) : ATOM(rejected), results->items[i * 2]};
        Shape *shape = common_shape(cx, is_fulfilled ? SHAPE_FULFILLED_ENTRY : SHAPE_REJECTED_ENTRY);
        store(cx, results, &results->items[i], cell_value(object_from_shape(cx, shape, values)));
    }
    TRY(array_resize(cx, results, results->length / 2));
    return cell_value(results);
}

void aggregate_wake(Context *cx, Aggregate *aggregate, uint32_t index, Value result, PromiseState state) {
    if (aggregate->is_decided) return;
    if (aggregate_records(aggregate, state) && !aggregate_record(cx, aggregate, index, result, state)) return;
    aggregate->is_decided = true;
    jobs_push(cx, state == PROMISE_FULFILLED ? JOB_FULFILLED : JOB_REJECTED, aggregate, result, 0);
}

bool aggregate_run(Context *cx, Aggregate *aggregate, Value result, PromiseState state) {
    Promise *promise = aggregate_promise(aggregate);
    cx->async_context = aggregate->context;
    if (aggregate_records(aggregate, state)) {
        result = TRY(aggregate_outcome(cx, aggregate));
        state = aggregate->combinator == COMBINE_ANY ? PROMISE_REJECTED : PROMISE_FULFILLED;
    }
    /* The losers may hold on to it for long. */
    aggregate->capability.promise = VALUE_HOLE;
    aggregate->results = NULL;
    if (state == PROMISE_FULFILLED) return promise_resolve(cx, promise, result);
    promise_reject(cx, promise, result);
    return true;
}

void aggregate_wait_for(Context *cx, Aggregate *aggregate, uint32_t index, Promise *promise) {
    promise_mark_handled(cx, promise);
    if (promise_state(promise) != PROMISE_PENDING) {
        aggregate_wake(cx, aggregate, index, promise->result, promise_state(promise));
    } else if (!promise->newest) {
        promise->newest = ref_of(aggregate);
        promise->index = index;
        heap_barrier_all(&cx->heap, promise);
    } else {
        Promise *link = promise_new(cx);
        link->object.cell.flags = PROMISE_FULFILLED | WAITER_ELEMENT << WAITER_SHIFT;
        link->result = cell_value(aggregate);
        link->context = index;
        promise_add_waiter(cx, promise, link);
    }
}

Promise *aggregate_plain(Context *cx, Combinator combinator, const Array *elements) {
    Promise *promise = promise_new(cx);
    Aggregate *aggregate = aggregate_new(cx, combinator, &(Capability){cell_value(promise)});
    TRY(aggregate_expect(cx, aggregate, elements->length));
    aggregate->remaining--;
    for (uint32_t i = 0; i < elements->length; i++) {
        Value element = elements->items[i];
        if (is_promise(element)) {
            aggregate_wait_for(cx, aggregate, i, as_promise(element));
        } else {
            aggregate_wake(cx, aggregate, i, element, PROMISE_FULFILLED);
        }
    }
    return promise;
}
