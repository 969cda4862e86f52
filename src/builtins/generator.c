/* builtins/generator.c: the prototypes of generators and of the iterators that the VM makes itself. */
#include "runtime/async/async_generator.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/iterator.h"

static const PropertySpec generator_properties[] = {
    INTRINSIC_PROPERTY("constructor", GeneratorFunctionPrototype, CONFIGURABLE),
    METHOD("next", generator_next, 1),
    METHOD("return", generator_return, 1),
    METHOD("throw", generator_throw, 1),
    TO_STRING_TAG("Generator"),
    {0},
};

const IntrinsicSpec GeneratorPrototype_intrinsic = {.parent = INTRINSIC_IteratorPrototype,
                                                    .properties = generator_properties};

static const PropertySpec async_generator_properties[] = {
    INTRINSIC_PROPERTY("constructor", AsyncGeneratorFunctionPrototype, CONFIGURABLE),
    METHOD_VARIANT("next", async_generator_method, 1, RESUME_NEXT),
    METHOD_VARIANT("return", async_generator_method, 1, RESUME_RETURN),
    METHOD_VARIANT("throw", async_generator_method, 1, RESUME_THROW),
    TO_STRING_TAG("AsyncGenerator"),
    {0},
};

const IntrinsicSpec AsyncGeneratorPrototype_intrinsic = {.parent = INTRINSIC_AsyncIteratorPrototype,
                                                         .properties = async_generator_properties};

static const PropertySpec array_iterator_properties[] = {
    METHOD("next", array_iterator_next, 0), TO_STRING_TAG("Array Iterator"), {0}};

const IntrinsicSpec ArrayIteratorPrototype_intrinsic = {.parent = INTRINSIC_IteratorPrototype,
                                                        .properties = array_iterator_properties};

/* ---- %AsyncIteratorPrototype% */

static Value return_receiver(Context *cx, const Args *args) {
    return args->receiver;
}

static Value drop_value(Context *cx, Value data, Value result, bool is_rejected) {
    return is_rejected ? throw_value(cx, result) : VALUE_UNDEFINED;
}

static Promise *start_disposal(Context *cx, Value iterator) {
    Value method = TRY(get_method(cx, iterator, ATOM(return)));
    if (is_undefined(method)) return promise_from(cx, VALUE_UNDEFINED);
    return promise_then_native(cx, TRY(promise_from(cx, TRY(call(cx, method, iterator, NULL, 0)))), drop_value,
                               VALUE_UNDEFINED);
}

static Value async_iterator_dispose(Context *cx, const Args *args) {
    Promise *promise = start_disposal(cx, args->receiver);
    return promise ? cell_value(promise) : promise_reject_caught(cx, promise_new(cx));
}

static const PropertySpec async_iterator_properties[] = {
    METHOD("@@asyncIterator", return_receiver, 0),
    METHOD("@@asyncDispose", async_iterator_dispose, 0),
    {0},
};

const IntrinsicSpec AsyncIteratorPrototype_intrinsic = {.properties = async_iterator_properties};

/* ---- %AsyncFromSyncIteratorPrototype% */

/* `data` is the wrapper if a rejection closes the iterator, and otherwise the result's `done`. */
static Value unwrap(Context *cx, Value data, Value result, bool is_rejected) {
    if (!is_rejected) return iterator_result(cx, result, data == VALUE_TRUE);
    throw_value(cx, result);
    return is_object(data) ? iterator_close_throwing(cx, &((AsyncFromSync *)data)->sync) : EXCEPTION;
}

/* Spec: AsyncFromSyncIteratorContinuation, from where it has read the result. */
static Promise *continue_with(Context *cx, const Args *args, Value value, bool is_done) {
    bool closes = !is_done && callee_variant(args) != RESUME_RETURN;
    Promise *promise = promise_await_native(cx, value, unwrap, closes ? args->receiver : boolean_value(is_done));
    if (!promise && closes) iterator_close_throwing(cx, &((AsyncFromSync *)args->receiver)->sync);
    return promise;
}

static Promise *forward(Context *cx, const Args *args) {
    const Iterator *sync = &((AsyncFromSync *)args->receiver)->sync;
    ResumeMode mode = callee_variant(args);
    if (mode == RESUME_NEXT && step_way(iterator_shortcut(cx, sync)) >= STEP_BUILTIN) {
        Value value = TRY(iterator_step(cx, &(Iterator){sync->object, STEP_MARKER(STEP_BUILTIN)}));
        return continue_with(cx, args, value == VALUE_DONE ? VALUE_UNDEFINED : value, value == VALUE_DONE);
    }
    Value method = mode == RESUME_NEXT
                       ? sync->next
                       : TRY(get_method(cx, sync->object, mode == RESUME_RETURN ? ATOM(return) : ATOM(throw)));
    if (is_undefined(method) && mode == RESUME_RETURN) return promise_from(cx, iterator_result(cx, arg(args, 0), true));
    if (is_undefined(method) && mode == RESUME_THROW) {
        TRY(iterator_close(cx, sync));
        FAIL(throw_type_error(cx, "The iterator does not provide a 'throw' method"));
    }
    Value result = TRY(call(cx, method, sync->object, args->values, MIN(args->count, 1)));
    bool is_done = TRY(iterator_is_done(cx, result)) == VALUE_TRUE;
    return continue_with(cx, args, TRY(shared_get(cx, result, ATOM(value))), is_done);
}

static Value async_from_sync_method(Context *cx, const Args *args) {
    Promise *promise = forward(cx, args);
    return promise ? cell_value(promise) : promise_reject_caught(cx, promise_new(cx));
}

static const PropertySpec async_from_sync_properties[] = {
    METHOD_VARIANT("next", async_from_sync_method, 1, RESUME_NEXT),
    METHOD_VARIANT("return", async_from_sync_method, 1, RESUME_RETURN),
    METHOD_VARIANT("throw", async_from_sync_method, 1, RESUME_THROW),
    {0},
};

const IntrinsicSpec AsyncFromSyncIteratorPrototype_intrinsic = {.parent = INTRINSIC_AsyncIteratorPrototype,
                                                                .properties = async_from_sync_properties};
