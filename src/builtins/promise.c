/* builtins/promise.c: Promise and its prototype. */
#include "runtime/async/aggregate.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/iterator.h"

static bool is_own_constructor(Context *cx, Value value) {
    return value == cell_value(INTRINSIC(cx, Promise));
}

Value promise_constructor(Context *cx, const Args *args) {
    if (is_undefined(args->new_target))
        return throw_type_error(cx, "Promise constructor cannot be invoked without 'new'");
    Value executor = arg(args, 0);
    if (!is_callable(executor)) return throw_type_error(cx, "Promise resolver %V is not a function", executor);
    Promise *promise = is_own_constructor(cx, args->new_target)
                           ? promise_new(cx)
                           : TRY(object_create_from(cx, &promise_class, args->new_target, INTRINSIC_PromisePrototype));
    OBSERVE(cx, EVENT_PROMISE_MADE, cell_value(promise), 0);
    Value resolve = cell_value(promise_resolver(cx, promise, false)),
          reject = cell_value(promise_resolver(cx, promise, true));
    return call(cx, executor, VALUE_UNDEFINED, VALUES(resolve, reject)) ? cell_value(promise)
                                                                        : promise_reject_caught(cx, promise);
}

/* Resolves or rejects the capability with `outcome`, which may be EXCEPTION, and returns its promise. */
static Value conclude(Context *cx, const Capability *capability, Value outcome) {
    Value value = outcome ? outcome : TRY(catch_exception(cx));
    TRY(call(cx, outcome ? capability->resolve : capability->reject, VALUE_UNDEFINED, &value, 1));
    return capability->promise;
}

/* Spec: PromiseResolve */
static Value resolve_with(Context *cx, Value constructor, Value value) {
    if (is_own_constructor(cx, constructor)) return cell_value(promise_from(cx, value));
    if (is_promise(value) && TRY(shared_get(cx, value, ATOM(constructor))) == constructor) return value;
    Capability capability;
    TRY(capability_new(cx, constructor, &capability));
    return conclude(cx, &capability, value);
}

Value promise_static_resolve(Context *cx, const Args *args) {
    if (!is_object(args->receiver)) return throw_type_error(cx, "PromiseResolve called on non-object");
    return resolve_with(cx, args->receiver, arg(args, 0));
}

static Value promise_static_reject(Context *cx, const Args *args) {
    if (is_own_constructor(cx, args->receiver)) {
        Promise *promise = promise_new(cx);
        promise_reject(cx, promise, arg(args, 0));
        return cell_value(promise);
    }
    Capability capability;
    TRY(capability_new(cx, args->receiver, &capability));
    return conclude(cx, &capability, throw_value(cx, arg(args, 0)));
}

static Value promise_try(Context *cx, const Args *args) {
    Capability capability;
    TRY(capability_new(cx, args->receiver, &capability));
    return conclude(cx, &capability,
                    call(cx, arg(args, 0), VALUE_UNDEFINED, args->values + 1, args->count ? args->count - 1 : 0));
}

static Value promise_with_resolvers(Context *cx, const Args *args) {
    Capability capability;
    TRY(capability_new(cx, args->receiver, &capability));
    OBSERVE(cx, EVENT_PROMISE_MADE, capability.promise, 0);
    return cell_value(object_from_shape(cx, common_shape(cx, SHAPE_CAPABILITY), &capability.promise));
}

/* ---- The combinators */

enum { ELEMENT_AGGREGATE, ELEMENT_INDEX, ELEMENT_STATE };

static Value finish_aggregate(Context *cx, Aggregate *aggregate) {
    Value outcome = TRY(aggregate_outcome(cx, aggregate));
    const Capability *capability = &aggregate->capability;
    return call(cx, aggregate->combinator == COMBINE_ANY ? capability->reject : capability->resolve, VALUE_UNDEFINED,
                &outcome, 1);
}

static Value element_function(Context *cx, const Args *args) {
    const Value *captured = args->callee->captured;
    Aggregate *aggregate = (Aggregate *)captured[ELEMENT_AGGREGATE];
    uint32_t index = (uint32_t)as_int(captured[ELEMENT_INDEX]);
    if (!aggregate_awaits(aggregate, index)) return VALUE_UNDEFINED;
    bool is_last = aggregate_record(cx, aggregate, index, arg(args, 0), as_int(captured[ELEMENT_STATE]));
    return is_last ? finish_aggregate(cx, aggregate) : VALUE_UNDEFINED;
}

static Value element_handler(Context *cx, Aggregate *aggregate, int32_t index, PromiseState state) {
    if (!aggregate_records(aggregate, state))
        return state == PROMISE_FULFILLED ? aggregate->capability.resolve : aggregate->capability.reject;
    return cell_value(
        closure_new(cx, element_function, 1, VALUES(cell_value(aggregate), int_value(index), int_value(state))));
}

static bool add_element(Context *cx, Aggregate *aggregate, Value constructor, int32_t index, Value promise) {
    if (aggregate->combinator == COMBINE_RACE && is_own_constructor(cx, constructor) && is_plain_promise(cx, promise)) {
        /* Unlike a pair of functions, this lets go of a promise that loses. */
        aggregate_wait_for(cx, aggregate, 0, as_promise(promise));
        return true;
    }
    TRY(aggregate_expect(cx, aggregate, 1));
    Value on_fulfilled = element_handler(cx, aggregate, index, PROMISE_FULFILLED);
    return invoke(cx, promise, ATOM(then),
                  VALUES(on_fulfilled, element_handler(cx, aggregate, index, PROMISE_REJECTED)));
}

static bool combine_slowly(Context *cx, Aggregate *aggregate, Value constructor, Value iterable) {
    Value resolve = TRY(value_get(cx, constructor, ATOM(resolve)));
    if (!is_callable(resolve)) FAIL(throw_type_error(cx, "Promise resolve or reject function is not callable"));
    Iterator iterator;
    TRY(iterator_open(cx, iterable, &iterator));
    int32_t index = 0;
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE; index++) {
        Value promise = call(cx, resolve, constructor, &value, 1);
        if (!promise || !add_element(cx, aggregate, constructor, index, promise))
            return iterator_close_throwing(cx, &iterator);
    }
    if (aggregate->combinator == COMBINE_RACE || --aggregate->remaining) return true;
    return aggregate->combinator == COMBINE_ANY ? throw_value(cx, TRY(aggregate_outcome(cx, aggregate)))
                                                : finish_aggregate(cx, aggregate);
}

/* Whether no script could run while the elements are gone through. */
static bool has_plain_elements(Context *cx, Value iterable) {
    if (!protectors_hold(cx, PROTECTOR_PROMISE | PROTECTOR_FAST_ASYNC | PROTECTOR_ARRAY_ITERATOR) ||
        !is_plain_array(cx, iterable))
        return false;
    const Array *array = as_array(iterable);
    for (uint32_t i = 0; i < array->length; i++) {
        TRY(check_interrupt(cx));
        Value item = TRY(array->items[i]);
        TRY(!is_object(item) || is_plain_promise(cx, item) || object_shape(as_object(item))->lacks_then);
    }
    return array->length > 0;
}

static Value promise_combine(Context *cx, const Args *args) {
    if (is_own_constructor(cx, args->receiver) && has_plain_elements(cx, arg(args, 0))) {
        return cell_value(aggregate_plain(cx, callee_variant(args), as_array(args->values[0])));
    }
    Capability capability;
    TRY(capability_new(cx, args->receiver, &capability));
    bool ok = combine_slowly(cx, aggregate_new(cx, callee_variant(args), &capability), args->receiver, arg(args, 0));
    return ok ? capability.promise : conclude(cx, &capability, EXCEPTION);
}

/* ---- The prototype */

/* `data` is a Tuple of a Capability and the two handlers. */
static Value run_subclass_reaction(Context *cx, Value data, Value result, bool is_rejected) {
    const Value *items = ((Tuple *)data)->items;
    Value handler = items[3 + is_rejected];
    Value outcome = is_callable(handler) ? call(cx, handler, VALUE_UNDEFINED, &result, 1)
                    : is_rejected        ? throw_value(cx, result)
                                         : result;
    TRY(conclude(cx, (const Capability *)items, outcome));
    return VALUE_UNDEFINED;
}

Value promise_prototype_then(Context *cx, const Args *args) {
    Promise *promise = as_promise(args->receiver);
    if (is_plain_promise(cx, args->receiver)) return cell_value(promise_then(cx, promise, arg(args, 0), arg(args, 1)));
    if (!is_promise(args->receiver))
        return throw_type_error(cx, "Method Promise.prototype.then called on incompatible receiver %V", args->receiver);
    Value constructor = TRY(species_constructor(cx, &promise->object, INTRINSIC_Promise));
    if (is_own_constructor(cx, constructor)) return cell_value(promise_then(cx, promise, arg(args, 0), arg(args, 1)));
    Capability capability;
    TRY(capability_new(cx, constructor, &capability));
    Tuple *data = tuple_new(cx, 5);
    memcpy(data->items,
           (Value[]){capability.promise, capability.resolve, capability.reject, arg(args, 0), arg(args, 1)},
           5 * sizeof(Value));
    promise_then_native(cx, promise, run_subclass_reaction, cell_value(data));
    return capability.promise;
}

static Value invoke_then(Context *cx, Value promise, Value on_fulfilled, Value on_rejected) {
    if (is_plain_promise(cx, promise))
        return cell_value(promise_then(cx, as_promise(promise), on_fulfilled, on_rejected));
    return invoke(cx, promise, ATOM(then), VALUES(on_fulfilled, on_rejected));
}

static Value promise_catch(Context *cx, const Args *args) {
    return invoke_then(cx, args->receiver, VALUE_UNDEFINED, arg(args, 0));
}

static Value repeat_outcome(Context *cx, const Args *args) {
    const Value *captured = args->callee->captured;
    return captured[1] == VALUE_TRUE ? throw_value(cx, captured[0]) : captured[0];
}

static Value run_finally(Context *cx, Value callback, Value constructor, Value result, bool is_rejected) {
    Value promise = TRY(resolve_with(cx, constructor, TRY(call(cx, callback, VALUE_UNDEFINED, NULL, 0))));
    return invoke(cx, promise, ATOM(then),
                  VALUES(cell_value(closure_new(cx, repeat_outcome, 0, VALUES(result, boolean_value(is_rejected))))));
}

static Value finally_function(Context *cx, const Args *args) {
    const Value *captured = args->callee->captured;
    return run_finally(cx, captured[0], captured[1], arg(args, 0), captured[2] == VALUE_TRUE);
}

static Value finally_callback(Context *cx, Value callback, Value result, bool is_rejected) {
    return run_finally(cx, callback, cell_value(INTRINSIC(cx, Promise)), result, is_rejected);
}

static Value promise_finally(Context *cx, const Args *args) {
    Value promise = args->receiver, callback = arg(args, 0);
    if (!is_object(promise)) return throw_type_error(cx, "Promise.prototype.finally called on a non-object");
    if (is_plain_promise(cx, promise) && is_callable(callback))
        return cell_value(promise_then_native(cx, as_promise(promise), finally_callback, callback));
    Value constructor = TRY(species_constructor(cx, as_object(promise), INTRINSIC_Promise));
    if (!is_callable(callback)) return invoke_then(cx, promise, callback, callback);
    Value on_fulfilled = cell_value(closure_new(cx, finally_function, 1, VALUES(callback, constructor, VALUE_FALSE)));
    Value on_rejected = cell_value(closure_new(cx, finally_function, 1, VALUES(callback, constructor, VALUE_TRUE)));
    return invoke_then(cx, promise, on_fulfilled, on_rejected);
}

static Value get_species(Context *cx, const Args *args) {
    return args->receiver;
}

static const PropertySpec constructor_properties[] = {
    METHOD_VARIANT("all", promise_combine, 1, COMBINE_ALL),
    METHOD_VARIANT("allSettled", promise_combine, 1, COMBINE_ALL_SETTLED),
    METHOD_VARIANT("any", promise_combine, 1, COMBINE_ANY),
    METHOD("resolve", promise_static_resolve, 1),
    METHOD("withResolvers", promise_with_resolvers, 0),
    METHOD_VARIANT("race", promise_combine, 1, COMBINE_RACE),
    METHOD("reject", promise_static_reject, 1),
    METHOD("try", promise_try, 1),
    GETTER("@@species", get_species),
    {0},
};

static const PropertySpec prototype_properties[] = {
    METHOD("then", promise_prototype_then, 2),
    METHOD("catch", promise_catch, 1),
    METHOD("finally", promise_finally, 1),
    TO_STRING_TAG("Promise"),
    {0},
};

const IntrinsicSpec Promise_intrinsic = {"Promise", .native = promise_constructor, .length = 1,
                                         .prototype = INTRINSIC_PromisePrototype, .properties = constructor_properties};
const IntrinsicSpec PromisePrototype_intrinsic = {.constructor = INTRINSIC_Promise, .properties = prototype_properties};
