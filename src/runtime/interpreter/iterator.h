/* runtime/interpreter/iterator.h: the iterator protocol. Arrays, generators and built-in iterators are stepped without
 * result objects while no script could tell. */
#pragma once

#include "runtime/interpreter/vm.h"

/* Spec: Iterator Record. A `next` that cannot be called is undefined. From iterator_open it may instead be an int32,
 * the index into an unmodified array, or a marker of how to do without calling it. */
typedef struct Iterator {
    Value object, next;
} Iterator;

/* The ways to take a step. A loop's feedback is a set of these. */
typedef enum {
    STEP_BY_INDEX = 1 << 0,
    STEP_BY_CALL = 1 << 1,
    STEP_GENERATOR = 1 << 2,
    /* The rest have an ObjectClass.step, which compiled code knows by heart for all but the first. */
    STEP_BUILTIN = 1 << 3,
    STEP_COLLECTION = 1 << 4,
    STEP_COLLECTION_ENTRIES = 1 << 5,
    STEP_ARRAY_KEYS = 1 << 6,
    STEP_ARRAY_ENTRIES = 1 << 7,
} StepWay;

#define STEP_MARKER(way) ((Value)(way) << 8 | VALUE_NULL)
#define DIRECT_GENERATOR STEP_MARKER(STEP_GENERATOR)

static inline StepWay step_way(Value next) {
    return is_int(next) ? STEP_BY_INDEX : is_cell(next) || is_undefined(next) ? STEP_BY_CALL : (StepWay)(next >> 8);
}

/* Spec: GetIterator, sync. The second always makes the iterator object. */
[[nodiscard]] bool iterator_open_object(Context *cx, Value iterable, Iterator *out);
[[nodiscard]] bool iterator_open(Context *cx, Value iterable, Iterator *out);
/* Spec: GetIteratorFromMethod and GetIteratorDirect. These give the specification's record. */
[[nodiscard]] bool iterator_from_method(Context *cx, Value iterable, Value method, Iterator *out);
/* The marker that can stand for the iterator's `next` method, or else that method. */
Value iterator_shortcut(Context *cx, const Iterator *iterator);
[[nodiscard]] bool iterator_direct(Context *cx, Value object, Iterator *out);
/* Spec: GetIterator, async, and CreateAsyncFromSyncIterator, which takes the specification's record. */
[[nodiscard]] bool async_iterator_open(Context *cx, Value iterable, Iterator *out);
void async_iterator_wrap(Context *cx, Iterator *iterator);
/* Spec: IteratorStepValue. Gives VALUE_DONE at the end. */
Value iterator_step(Context *cx, Iterator *iterator);
/* Spec: IteratorStep. Gives VALUE_DONE or undefined. */
Value iterator_skip(Context *cx, Iterator *iterator);
/* Spec: IteratorClose, for a normal completion. */
bool iterator_close(Context *cx, const Iterator *iterator);
/* The same, dropping any error. Fails only in a termination. */
bool iterator_close_quietly(Context *cx, const Iterator *iterator);
/* The same for a throw: the pending exception stays. Returns EXCEPTION. */
Value iterator_close_throwing(Context *cx, const Iterator *iterator);
/* Appends everything that `iterable` gives to a dense array. */
bool iterate_into(Context *cx, Array *list, Value iterable);
/* Spec: CreateIteratorResultObject. Never fails. */
Value iterator_result(Context *cx, Value value, bool done);
/* The result object for what a step gave; passes EXCEPTION through. */
Value iterator_result_of_step(Context *cx, Value step);
/* The reverse: reads `done` and `value` from what a `next` method returned. */
Value iterator_unpack(Context *cx, Value result);

/* Spec: IteratorComplete, after checking that the result is an object. */
Value iterator_is_done(Context *cx, Value result);

typedef struct AsyncFromSync {
    Object object;
    Iterator sync;
} AsyncFromSync;

extern const ObjectClass async_from_sync_class;

typedef enum { ITERATE_KEYS, ITERATE_VALUES, ITERATE_ENTRIES } IterationKind;

typedef struct ArrayIterator {
    Object object;
    Object *array; /* NULL once done */
    int64_t index;
    IterationKind kind;
} ArrayIterator;

extern const ObjectClass array_iterator_class;

Value array_iterator_next(Context *cx, const Args *args);
/* Spec: CreateArrayIterator. Never fails. */
Object *array_iterator_new(Context *cx, Object *array, IterationKind kind);
