/* The methods of Array.prototype that change their receiver. */
#include "builtins/array.h"

static Value throw_too_long(Context *cx) {
    return throw_type_error(cx, "Invalid array length");
}

/* Moves a run of elements, holes included, in the order that keeps an overlap right. */
static bool move_elements(Context *cx, const ArrayLike *array, int64_t to, int64_t from, int64_t count, bool backward) {
    for (int64_t n = 0; n < count; n++) {
        int64_t i = backward ? count - 1 - n : n;
        TRY(element_put(cx, array->object, to + i, TRY(element_find(cx, array, from + i))));
    }
    return true;
}

/* Shifts whichever side of the gap is shorter. */
static bool resize_dense_gap(Context *cx, Array *array, Splice splice) {
    size_t head = (size_t)splice.start, tail = (size_t)(splice.new_length - splice.start - splice.added);
    int64_t growth = splice.added - splice.removed;
    if (head < tail) {
        if (growth > 0) TRY(array_open_front(cx, array, (uint32_t)growth));
        memmove(array->items + MAX(-growth, 0), array->items + MAX(growth, 0), head * sizeof(Value));
        if (growth < 0) array_drop_front(array, (uint32_t)-growth);
    } else {
        if (growth > 0) TRY(array_resize(cx, array, (size_t)splice.new_length));
        memmove(array->items + head + splice.added, array->items + head + splice.removed, tail * sizeof(Value));
        if (growth < 0) TRY(array_resize(cx, array, (size_t)splice.new_length));
    }
    if (head && tail) heap_barrier_all(&cx->heap, array);
    return true;
}

static bool apply_splice(Context *cx, const ArrayLike *array, Splice splice, const Value *added) {
    Array *simple = still_simple(cx, array);
    if (simple && splice.new_length <= DENSE_MAX_LENGTH) {
        if (splice.added != splice.removed) TRY(resize_dense_gap(cx, simple, splice));
        for (int64_t i = 0; i < splice.added; i++) store(cx, simple, &simple->items[splice.start + i], added[i]);
        return true;
    }
    int64_t to = splice.start + splice.added, from = splice.start + splice.removed;
    if (to != from) TRY(move_elements(cx, array, to, from, array->length - from, to > from));
    for (int64_t i = array->length; i > splice.new_length; i--)
        TRY(element_put(cx, array->object, i - 1, VALUE_ABSENT));
    for (int64_t i = 0; i < splice.added; i++) TRY(object_set_index(cx, array->object, splice.start + i, added[i]));
    return array_like_set_length(cx, array->object, splice.new_length);
}

static Array *simple_receiver(Context *cx, const Args *args) {
    return is_cell(args->receiver) ? as_simple_array(cx, as_object(args->receiver)) : NULL;
}

static Value insert_arguments(Context *cx, const Args *args, bool at_end) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    int64_t count = (int64_t)args->count, length = array.length + count;
    if (length > MAX_SAFE_INTEGER) return throw_too_long(cx);
    TRY(apply_splice(cx, &array, (Splice){at_end ? array.length : 0, 0, count, length}, args->values));
    return int64_value(length);
}

Value array_method_push(Context *cx, const Args *args) {
    Array *array = simple_receiver(cx, args);
    if (UNLIKELY(!array || args->count != 1 || array->length == DENSE_MAX_LENGTH))
        return insert_arguments(cx, args, true);
    TRY(array_push(cx, array, args->values[0]));
    return int_value((int32_t)array->length);
}

Value array_method_unshift(Context *cx, const Args *args) {
    return insert_arguments(cx, args, false);
}

static Value remove_one(Context *cx, const Args *args, bool at_end) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    if (!array.length) return undefined_unless_failed(array_like_set_length(cx, array.object, 0));
    int64_t index = at_end ? array.length - 1 : 0;
    Value value = TRY(element_get(cx, array.object, index));
    TRY(apply_splice(cx, &array, (Splice){index, 1, 0, array.length - 1}, NULL));
    return value;
}

Value array_method_pop(Context *cx, const Args *args) {
    Array *array = simple_receiver(cx, args);
    if (UNLIKELY(!array || !array->length)) return remove_one(cx, args, true);
    Value value = array->items[--array->length];
    array->items[array->length] = VALUE_HOLE;
    return hole_to_undefined(value);
}

Value array_method_shift(Context *cx, const Args *args) {
    Array *array = simple_receiver(cx, args);
    if (UNLIKELY(!array || !array->length)) return remove_one(cx, args, false);
    Value value = array->items[0];
    array_drop_front(array, 1);
    return hole_to_undefined(value);
}

bool splice_from_args(Context *cx, const Args *args, int64_t length, Splice *out) {
    TRY(to_relative_index(cx, arg(args, 0), length, 0, &out->start));
    double removed = args->count ? INFINITY : 0;
    if (args->count > 1) TRY(to_integer(cx, args->values[1], &removed));
    out->removed = removed <= 0 ? 0 : (int64_t)MIN(removed, (double)(length - out->start));
    out->added = MAX((int64_t)args->count - 2, 0);
    out->new_length = length + out->added - out->removed;
    return out->new_length <= MAX_SAFE_INTEGER || throw_too_long(cx);
}

Value array_method_splice(Context *cx, const Args *args) {
    ArrayLike array;
    Splice splice;
    TRY(array_like_open(cx, args, &array) && splice_from_args(cx, args, array.length, &splice));
    Object *removed = TRY(array_like_slice(cx, &array, splice.start, splice.removed));
    TRY(apply_splice(cx, &array, splice, args->values + 2));
    return cell_value(removed);
}

Value array_method_reverse(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    Array *simple = still_simple(cx, &array);
    if (simple) heap_barrier_all(&cx->heap, simple);
    for (int64_t low = 0, high = array.length - 1; low < high; low++, high--) {
        if (simple) {
            Value lower = simple->items[low];
            simple->items[low] = simple->items[high];
            simple->items[high] = lower;
            continue;
        }
        Value lower = TRY(element_find(cx, &array, low)), upper = TRY(element_find(cx, &array, high));
        if (lower == VALUE_ABSENT && upper == VALUE_ABSENT) continue;
        TRY(element_put(cx, array.object, low, upper) && element_put(cx, array.object, high, lower));
    }
    return cell_value(array.object);
}

Value array_method_fill(Context *cx, const Args *args) {
    ArrayLike array;
    int64_t from, to;
    TRY(array_like_open(cx, args, &array));
    TRY(to_relative_index(cx, arg(args, 1), array.length, 0, &from));
    TRY(to_relative_index(cx, arg(args, 2), array.length, array.length, &to));
    Value value = arg(args, 0);
    TRY(array_expect(cx, array.object, to - from));
    Array *simple = still_simple(cx, &array);
    if (simple) {
        for (int64_t i = from; i < to; i++) simple->items[i] = value;
        heap_barrier(&cx->heap, simple, value);
    } else {
        for (int64_t i = from; i < to; i++) TRY(object_set_index(cx, array.object, i, value));
    }
    return cell_value(array.object);
}

Value array_method_copy_within(Context *cx, const Args *args) {
    ArrayLike array;
    int64_t to, from, end;
    TRY(array_like_open(cx, args, &array));
    TRY(to_relative_index(cx, arg(args, 0), array.length, 0, &to));
    TRY(to_relative_index(cx, arg(args, 1), array.length, 0, &from));
    TRY(to_relative_index(cx, arg(args, 2), array.length, array.length, &end));
    int64_t count = MIN(end - from, array.length - to);
    TRY(move_elements(cx, &array, to, from, count, from < to && to < from + count));
    return cell_value(array.object);
}
