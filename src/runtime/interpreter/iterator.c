#include "runtime/interpreter/iterator.h"

#include "runtime/async/generator.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/collection_iterator.h"
#include "runtime/interpreter/frame.h"
#include "runtime/interpreter/operators.h"
#include "runtime/object/typed_array.h"

/* ---- The array iterator */

Object *array_iterator_new(Context *cx, Object *array, IterationKind kind) {
    ArrayIterator *iterator = object_alloc(cx, common_shape(cx, SHAPE_ARRAY_ITERATOR), sizeof *iterator);
    iterator->array = array;
    iterator->kind = kind;
    return &iterator->object;
}

static Value array_iterator_step(Context *cx, Object *object) {
    ArrayIterator *iterator = (ArrayIterator *)object;
    Object *array = iterator->array;
    if (!array) return VALUE_DONE;
    int64_t length, index = iterator->index;
    bool is_typed = is_typed_array_kind(array->cell.kind);
    length = is_typed                              ? (int64_t)((TypedArray *)array)->length
             : object_class(array) == &array_class ? ((Array *)array)->length
                                                   : 0;
    if (index >= length) TRY((is_typed ? typed_array_checked_length : length_of_array_like)(cx, array, &length));
    if (index >= length) {
        iterator->array = NULL;
        return VALUE_DONE;
    }
    iterator->index = index + 1;
    if (iterator->kind == ITERATE_KEYS) return int64_value(index);
    Value value = TRY(object_get_index(cx, array, index));
    return iterator->kind == ITERATE_VALUES ? value : array_pair(cx, int64_value(index), value);
}

Value array_iterator_next(Context *cx, const Args *args) {
    Object *iterator = as_instance(args->receiver, &array_iterator_class);
    if (!iterator) return throw_type_error(cx, "next method called on incompatible receiver %V", args->receiver);
    return iterator_result_of_step(cx, array_iterator_step(cx, iterator));
}

const ObjectClass array_iterator_class = {
    .name = "Array Iterator",
    .size = sizeof(ArrayIterator),
    .value_count = 1,
    .next = array_iterator_next,
    .step = array_iterator_step,
};

/* ---- Opening */

bool iterator_direct(Context *cx, Value object, Iterator *out) {
    Value next = TRY(shared_get(cx, object, ATOM(next)));
    *out = (Iterator){object, is_callable(next) ? next : VALUE_UNDEFINED};
    return true;
}

bool iterator_from_method(Context *cx, Value iterable, Value method, Iterator *out) {
    Value object = TRY(call(cx, method, iterable, NULL, 0));
    if (!is_object(object)) FAIL(throw_type_error(cx, "Result of the Symbol.iterator method is not an object"));
    return iterator_direct(cx, object, out);
}

/* Whether the object has no properties, and neither has its prototype, whose own is the intrinsic `expected`. */
static bool is_untouched_generator(Context *cx, Value value, CellKind kind, Intrinsic expected) {
    if (!has_kind(value, kind) || !protectors_hold(cx, PROTECTOR_GENERATOR)) return false;
    const Shape *shape = object_shape(as_object(value));
    if (shape->count || !shape->prototype) return false;
    if (shape->prototype == cx->realm->intrinsics[expected]) return true;
    shape = object_shape(shape->prototype);
    return shape->count == 0 && shape->class == &plain_class && shape->prototype == cx->realm->intrinsics[expected];
}

static Value collection_marker(Value iterator) {
    bool gives_entries = ((CollectionIterator *)iterator)->kind == ITERATE_ENTRIES;
    return STEP_MARKER(gives_entries ? STEP_COLLECTION_ENTRIES : STEP_COLLECTION);
}

static Value array_marker(Value object) {
    const ArrayIterator *iterator = (ArrayIterator *)object;
    if (!iterator->array || iterator->array->cell.kind != KIND_ARRAY || iterator->kind == ITERATE_VALUES)
        return STEP_MARKER(STEP_BUILTIN);
    return STEP_MARKER(iterator->kind == ITERATE_KEYS ? STEP_ARRAY_KEYS : STEP_ARRAY_ENTRIES);
}

Value iterator_shortcut(Context *cx, const Iterator *iterator) {
    const ObjectClass *class = object_class(as_object(iterator->object));
    Value next = iterator->next;
    if (!class->next || !is_native(next, class->next) || as_function(next)->function_template->realm != cx->realm)
        return next;
    if (class == &generator_class) return DIRECT_GENERATOR;
    if (class == &array_iterator_class) return array_marker(iterator->object);
    bool is_of_collection = class == &map_iterator_class || class == &set_iterator_class;
    return is_of_collection ? collection_marker(iterator->object) : STEP_MARKER(STEP_BUILTIN);
}

/* For an iterator that is known to iterate as itself, with its own `next`; else a hole. */
static Value untouched_marker(Context *cx, Value value) {
    Shape *const *shapes = cx->realm->shapes;
    if (is_untouched_generator(cx, value, KIND_GENERATOR, INTRINSIC_GeneratorPrototype)) return DIRECT_GENERATOR;
    if (has_shape(value, shapes[SHAPE_MAP_ITERATOR]) || has_shape(value, shapes[SHAPE_SET_ITERATOR]))
        return protectors_hold(cx, PROTECTOR_COLLECTIONS) ? collection_marker(value) : VALUE_HOLE;
    bool is_of_array = has_shape(value, shapes[SHAPE_ARRAY_ITERATOR]) && protectors_hold(cx, PROTECTOR_ARRAY_ITERATOR);
    return is_of_array ? array_marker(value) : VALUE_HOLE;
}

/* Spec: GetIterator, with a marker in place of a built-in `next` that need not be called. */
bool iterator_open_object(Context *cx, Value iterable, Iterator *out) {
    if (is_plain_collection(cx, iterable)) {
        IterationKind kind = has_shape(iterable, cx->realm->shapes[SHAPE_MAP]) ? ITERATE_ENTRIES : ITERATE_VALUES;
        iterable = cell_value(collection_iterator_new(cx, (Collection *)iterable, kind));
    }
    Value marker = untouched_marker(cx, iterable);
    if (marker) {
        *out = (Iterator){iterable, marker};
        return true;
    }
    Value method = is_nullish(iterable) ? iterable : TRY(shared_get(cx, iterable, SYMBOL(iterator)));
    if (!is_callable(method)) return throw_subject_error(cx, iterable, "is not iterable");
    TRY(iterator_from_method(cx, iterable, method, out));
    out->next = iterator_shortcut(cx, out);
    return true;
}

bool iterator_open(Context *cx, Value iterable, Iterator *out) {
    if (!is_plain_array(cx, iterable) || !protectors_hold(cx, PROTECTOR_ARRAY_ITERATOR))
        return iterator_open_object(cx, iterable, out);
    *out = (Iterator){iterable, int_value(0)};
    return true;
}

bool async_iterator_open(Context *cx, Value iterable, Iterator *out) {
    if (is_untouched_generator(cx, iterable, KIND_ASYNC_GENERATOR, INTRINSIC_AsyncGeneratorPrototype))
        return iterator_direct(cx, iterable, out);
    Value method = is_nullish(iterable) ? iterable : TRY(shared_get(cx, iterable, SYMBOL(asyncIterator)));
    bool is_sync = is_nullish(method) && !is_nullish(iterable);
    if (is_sync) method = TRY(shared_get(cx, iterable, SYMBOL(iterator)));
    if (!is_callable(method)) return throw_subject_error(cx, iterable, "is not async iterable");
    TRY(iterator_from_method(cx, iterable, method, out));
    if (is_sync) async_iterator_wrap(cx, out);
    return true;
}

void async_iterator_wrap(Context *cx, Iterator *iterator) {
    Object *prototype = INTRINSIC(cx, AsyncFromSyncIteratorPrototype);
    Value next = object_peek(cx, prototype, ATOM(next));
    AsyncFromSync *wrapper = object_create(cx, &async_from_sync_class, prototype);
    wrapper->sync = *iterator;
    *iterator = (Iterator){cell_value(wrapper), next};
}

const ObjectClass async_from_sync_class = {.name = "Object", .size = sizeof(AsyncFromSync), .value_count = 2};

/* ---- Stepping */

Value iterator_result(Context *cx, Value value, bool done) {
    Shape *shape = common_shape(cx, SHAPE_ITERATOR_RESULT);
    Object *result = heap_alloc(&cx->heap, sizeof(Object) + 2 * sizeof(Value), KIND_OBJECT);
    result->cell.shape = ref_of(shape);
    ((Value *)(result + 1))[0] = value;
    ((Value *)(result + 1))[1] = boolean_value(done);
    return cell_value(result);
}

Value iterator_result_of_step(Context *cx, Value step) {
    return iterator_result(cx, TRY(step) == VALUE_DONE ? VALUE_UNDEFINED : step, step == VALUE_DONE);
}

Value iterator_is_done(Context *cx, Value result) {
    if (!is_object(result)) return throw_type_error(cx, "Iterator result %V is not an object", result);
    return boolean_value(to_boolean(TRY(shared_get(cx, result, ATOM(done)))));
}

Value iterator_unpack(Context *cx, Value result) {
    if (LIKELY(has_shape(result, cx->realm->shapes[SHAPE_ITERATOR_RESULT]))) {
        const Value *slots = (Value *)(as_object(result) + 1);
        return to_boolean(slots[1]) ? VALUE_DONE : slots[0];
    }
    common_shape(cx, SHAPE_ITERATOR_RESULT);
    return TRY(iterator_is_done(cx, result)) == VALUE_TRUE ? VALUE_DONE : shared_get(cx, result, ATOM(value));
}

ALWAYS_INLINE Value step(Context *cx, Iterator *iterator, bool wants_value) {
    Object *object = as_object(iterator->object);
    if (is_int(iterator->next)) {
        uint32_t index = (uint32_t)as_int(iterator->next);
        if (index >= ((Array *)object)->length) return VALUE_DONE;
        iterator->next++;
        return object_get_index(cx, object, index);
    }
    if (iterator->next == DIRECT_GENERATOR) return generator_step(cx, (Coroutine *)object);
    TRY(check_interrupt(cx));
    if (step_way(iterator->next) != STEP_BY_CALL)
        return check_stack(cx) ? object_class(object)->step(cx, object) : EXCEPTION;
    Value result = TRY(call(cx, iterator->next, iterator->object, NULL, 0));
    if (wants_value) return iterator_unpack(cx, result);
    return TRY(iterator_is_done(cx, result)) == VALUE_TRUE ? VALUE_DONE : VALUE_UNDEFINED;
}

Value iterator_step(Context *cx, Iterator *iterator) {
    return step(cx, iterator, true);
}

Value iterator_skip(Context *cx, Iterator *iterator) {
    return TRY(step(cx, iterator, false)) == VALUE_DONE ? VALUE_DONE : VALUE_UNDEFINED;
}

/* Appends items up to the first hole. Gives the index where it stopped, or -1. */
static int64_t append_items(Context *cx, Array *list, const Array *source, int64_t from) {
    if (from >= source->length) return from;
    if (!array_reserve(cx, list, list->length + (size_t)(source->length - from))) return -1;
    uint32_t count = list->length;
    for (; from < source->length && source->items[from]; from++) list->items[count++] = source->items[from];
    list->length = count;
    heap_barrier_all(&cx->heap, list);
    return from;
}

/* Takes at once as many of an array iterator's values as can be read without running script. */
static bool drain_values(Context *cx, ArrayIterator *iterator, Array *list) {
    if (!iterator->array || iterator->kind != ITERATE_VALUES) return true;
    const Array *array = as_readable_array(cx, iterator->array);
    uint32_t before = list->length;
    if (array) TRY(append_items(cx, list, array, iterator->index) >= 0);
    if (holds_numbers(iterator->array->cell.kind))
        TRY(typed_array_append_to(cx, list, (TypedArray *)iterator->array, (size_t)iterator->index));
    iterator->index += list->length - before;
    return true;
}

bool iterate_into(Context *cx, Array *list, Value iterable) {
    Iterator iterator;
    TRY(iterator_open(cx, iterable, &iterator));
    StepWay way = step_way(iterator.next);
    if (way == STEP_BY_INDEX) {
        int64_t stop = append_items(cx, list, as_array(iterable), 0);
        if (stop < 0 || stop == as_array(iterable)->length) return stop >= 0;
        iterator.next = int64_value(stop);
    }
    if (way & (STEP_COLLECTION | STEP_COLLECTION_ENTRIES))
        return collection_iterator_drain(cx, (CollectionIterator *)iterator.object, list);
    if (way == STEP_BUILTIN && as_instance(iterator.object, &array_iterator_class))
        TRY(drain_values(cx, (ArrayIterator *)iterator.object, list));
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE;) TRY(array_push(cx, list, value));
    return true;
}

/* ---- Closing */

bool iterator_close(Context *cx, const Iterator *iterator) {
    Value object = iterator->object;
    if (is_int(iterator->next)) {
        if (protectors_hold(cx, PROTECTOR_ARRAY_ITERATOR)) return true;
        object = cell_value(array_iterator_new(cx, as_object(object), ITERATE_VALUES));
        ((ArrayIterator *)object)->index = as_int(iterator->next);
    }
    if (is_untouched_generator(cx, object, KIND_GENERATOR, INTRINSIC_GeneratorPrototype) &&
        generator_finish_at_once((Coroutine *)object))
        return true;
    Value method = TRY(shared_get(cx, object, ATOM(return)));
    if (is_nullish(method)) return true;
    Value result = TRY(call(cx, method, object, NULL, 0));
    return is_object(result) || throw_type_error(cx, "Iterator result %V is not an object", result);
}

bool iterator_close_quietly(Context *cx, const Iterator *iterator) {
    return iterator_close(cx, iterator) || catch_exception(cx);
}

Value iterator_close_throwing(Context *cx, const Iterator *iterator) {
    Value exception = TRY(catch_exception(cx));
    TRY(iterator_close_quietly(cx, iterator));
    return throw_value(cx, exception);
}
