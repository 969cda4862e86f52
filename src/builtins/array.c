/* Array, and the methods that copy. */
#include "builtins/array.h"
#include "runtime/object/typed_array.h"

#include "runtime/interpreter/collection_iterator.h"

bool array_like_open_slow(Context *cx, const Args *args, ArrayLike *out) {
    out->is_typed = callee_variant(args) & ON_TYPED_ARRAY;
    if (out->is_typed) {
        if (!is_object(args->receiver)) return throw_type_error(cx, "this is not a typed array.");
        out->object = as_object(args->receiver);
        return typed_array_checked_length(cx, out->object, &out->length);
    }
    if (is_nullish(args->receiver))
        return throw_type_error(cx, "Array.prototype.%V called on null or undefined", callee_name(args));
    out->object = TRY(to_object(cx, args->receiver));
    return length_of_array_like(cx, out->object, &out->length);
}

Value element_find_slow(Context *cx, Object *object, int64_t index) {
    TRY(check_interrupt(cx));
    const Array *array = as_readable_array(cx, object);
    if (array) return index < array->length && array->items[index] ? array->items[index] : VALUE_ABSENT;
    Key key = key_from_index(cx, index);
    return is_true(TRY(object_has(cx, object, key))) ? object_get(cx, object, key) : VALUE_ABSENT;
}

bool is_mostly_holes(Context *cx, Object *object, int64_t count) {
    constexpr int64_t MIN_HOLES_PER_ELEMENT = 16;
    Shape *shape = object_shape(object);
    if (object->cell.kind != KIND_SPARSE_ARRAY || count / MIN_HOLES_PER_ELEMENT <= shape->count ||
        shape->prototype != cx->realm->intrinsics[INTRINSIC_ArrayPrototype] ||
        !protectors_hold(cx, PROTECTOR_NO_INDEXES))
        return false;
    ShapeKeys keys = shape_keys(cx, shape);
    for (uint32_t i = 0; i < keys.count; i++) {
        if (keys.attributes[i] & ACCESSOR) return false;
    }
    return true;
}

Array *sparse_indexes(Context *cx, Object *object, int64_t from, int64_t to) {
    Array *keys = TRY(object_own_keys(cx, object)), *indexes = array_new(cx, 0);
    for (uint32_t i = 0, index; i < keys->length && key_to_index(keys->items[i], &index); i++) {
        if (index >= from && index < to) TRY(array_push(cx, indexes, int64_value(index)));
    }
    return indexes;
}

bool element_define(Context *cx, Object *object, int64_t index, Value value) {
    Array *array = (Array *)object;
    if (object->cell.kind != KIND_ARRAY || index > array->length || index >= DENSE_MAX_LENGTH)
        return check_interrupt(cx) && object_define_value(cx, object, key_from_index(cx, index), value, PLAIN);
    if (index == array->length) return array_push(cx, array, value);
    store(cx, array, &array->items[index], value);
    return true;
}

bool element_put(Context *cx, Object *object, int64_t index, Value value) {
    if (value != VALUE_ABSENT) return object_set_index(cx, object, index, value);
    return check_interrupt(cx) && object_delete(cx, object, key_from_index(cx, index));
}

bool array_like_set_length(Context *cx, Object *object, int64_t length) {
    if (object->cell.kind == KIND_ARRAY && ((Array *)object)->length == length) return true;
    return object_set(cx, object, ATOM(length), int64_value(length));
}

static bool has_usual_species(Context *cx, Object *object) {
    return object->cell.kind == KIND_ARRAY && protectors_hold(cx, PROTECTOR_ARRAY_SPECIES) &&
           is_plain_array(cx, cell_value(object));
}

Object *array_species_create(Context *cx, Object *original, int64_t length) {
    Value constructor = VALUE_UNDEFINED;
    if (!has_usual_species(cx, original) && is_true(TRY(is_array(cx, cell_value(original))))) {
        constructor = TRY(shared_get(cx, cell_value(original), ATOM(constructor)));
        if (is_constructor(constructor)) {
            Realm *realm = TRY(function_realm(cx, constructor));
            if (realm != cx->realm && as_object(constructor) == realm->intrinsics[INTRINSIC_Array])
                constructor = VALUE_UNDEFINED;
        }
        if (is_object(constructor)) {
            constructor = TRY(shared_get(cx, constructor, SYMBOL(species)));
            if (is_null(constructor)) constructor = VALUE_UNDEFINED;
        }
    }
    if (is_undefined(constructor)) return (Object *)array_create(cx, length, NULL);
    if (!is_constructor(constructor))
        FAIL(throw_type_error(cx, "object.constructor[Symbol.species] is not a constructor"));
    return as_object(construct(cx, constructor, constructor, VALUES(int64_value(length))));
}

static Value array_constructor(Context *cx, const Args *args) {
    Object *prototype = NULL;
    if (!is_undefined(args->new_target) && args->new_target != cell_value(args->callee))
        prototype = TRY(prototype_from_constructor(cx, args->new_target, INTRINSIC_ArrayPrototype));
    if (args->count == 1 && is_number(args->values[0])) {
        double length = as_number(args->values[0]);
        if (length != (uint32_t)double_to_int32(length)) return throw_range_error(cx, "Invalid array length");
        return cell_value(array_create(cx, (int64_t)length, prototype));
    }
    Object *array = (Object *)TRY(array_create(cx, (int64_t)args->count, prototype));
    for (size_t i = 0; i < args->count; i++) TRY(element_define(cx, array, (int64_t)i, args->values[i]));
    return cell_value(array);
}

static Value array_is_array(Context *cx, const Args *args) {
    return is_array(cx, arg(args, 0));
}

Object *array_construct_result(Context *cx, Value constructor, int64_t length) {
    if (!is_constructor(constructor) || as_object(constructor) == INTRINSIC(cx, Array))
        return (Object *)array_create(cx, MAX(length, 0), NULL);
    return as_object(construct(cx, constructor, constructor, &(Value){int64_value(length)}, length >= 0));
}

static Value array_of(Context *cx, const Args *args) {
    Object *result = TRY(array_construct_result(cx, args->receiver, (int64_t)args->count));
    for (size_t i = 0; i < args->count; i++) TRY(element_define(cx, result, (int64_t)i, args->values[i]));
    TRY(array_like_set_length(cx, result, (int64_t)args->count));
    return cell_value(result);
}

/* As `{ length: n }` has none. */
static bool has_no_elements(Context *cx, const Object *object) {
    const Shape *shape = object_shape(object);
    return shape->class == &plain_class && !shape_is(shape, SHAPE_HAS_INDEXES) &&
           protectors_hold(cx, PROTECTOR_NO_INDEXES) &&
           shape->prototype == cx->realm->intrinsics[INTRINSIC_ObjectPrototype] && !cx->interrupt;
}

ALWAYS_INLINE bool define_mapped(Context *cx, const Args *args, Object *result, int64_t index, Value value) {
    if (!is_undefined(arg(args, 1)))
        value = TRY(call(cx, args->values[1], arg(args, 2), VALUES(value, int64_value(index))));
    return element_define(cx, result, index, value);
}

static Value array_from_method(Context *cx, const Args *args) {
    Value items = arg(args, 0);
    if (!is_undefined(arg(args, 1))) TRY(require_callable(cx, args->values[1]));
    if (is_nullish(items)) return throw_not_iterable(cx, items);
    bool is_list = is_plain_array(cx, items) && protectors_hold(cx, PROTECTOR_ARRAY_ITERATOR);
    if (args->count == 1 && (is_list || is_plain_collection(cx, items)) &&
        args->receiver == cell_value(INTRINSIC(cx, Array))) {
        Array *copy = TRY(array_new(cx, is_list ? as_array(items)->length : ((Collection *)items)->size));
        return iterate_into(cx, copy, items) ? cell_value(copy) : EXCEPTION;
    }
    Value method = TRY(get_method(cx, items, SYMBOL(iterator)));
    Object *result;
    int64_t length = 0;
    if (is_undefined(method)) {
        Object *source = TRY(to_object(cx, items));
        TRY(length_of_array_like(cx, source, &length));
        result = TRY(array_construct_result(cx, args->receiver, length));
        TRY(array_expect(cx, result, length));
        for (int64_t i = 0; i < length; i++) {
            Value value = has_no_elements(cx, source) ? VALUE_UNDEFINED : TRY(element_get(cx, source, i));
            TRY(define_mapped(cx, args, result, i, value));
        }
    } else {
        result = TRY(array_construct_result(cx, args->receiver, -1));
        Iterator iterator;
        TRY(iterator_from_method(cx, items, method, &iterator));
        iterator.next = iterator_shortcut(cx, &iterator);
        for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE; length++) {
            if (!define_mapped(cx, args, result, length, value)) return iterator_close_throwing(cx, &iterator);
        }
    }
    TRY(array_like_set_length(cx, result, length));
    return cell_value(result);
}

/* Defines target[to...] as source[from...]. Holes stay holes. */
static bool copy_elements(Context *cx, Object *target, int64_t to, Object *source, int64_t from, int64_t count) {
    Array *dense = (Array *)target, *simple = as_simple_array(cx, source);
    if (simple && from + count <= simple->length && target->cell.kind == KIND_ARRAY && to == dense->length &&
        to + count <= DENSE_MAX_LENGTH) {
        if (!count) return true;
        TRY(array_reserve(cx, dense, (size_t)(to + count)));
        memmove(dense->items + to, simple->items + from, (size_t)count * sizeof(Value));
        dense->length += (uint32_t)count;
        heap_barrier_all(&cx->heap, dense);
        return true;
    }
    bool is_array_target = target->cell.kind == KIND_ARRAY || target->cell.kind == KIND_SPARSE_ARRAY;
    if (is_array_target && target != source && is_mostly_holes(cx, source, count)) {
        const Array *indexes = TRY(sparse_indexes(cx, source, from, from + count));
        for (uint32_t i = 0; i < indexes->length; i++) {
            int64_t index = (int64_t)as_number(indexes->items[i]);
            TRY(element_define(cx, target, to + index - from, TRY(element_get(cx, source, index))));
        }
        return true;
    }
    for (int64_t i = 0; i < count; i++) {
        Value value = TRY(element_find(cx, &(ArrayLike){source}, from + i));
        if (value != VALUE_ABSENT) TRY(element_define(cx, target, to + i, value));
    }
    return true;
}

Object *array_like_slice(Context *cx, const ArrayLike *array, int64_t from, int64_t count) {
    bool is_usual = has_usual_species(cx, array->object) && still_simple(cx, array);
    Object *result =
        TRY(is_usual ? (Object *)array_new(cx, (size_t)count) : array_species_create(cx, array->object, count));
    TRY(copy_elements(cx, result, 0, array->object, from, count));
    TRY(array_like_set_length(cx, result, count));
    return result;
}

static Value array_slice(Context *cx, const Args *args) {
    ArrayLike array;
    int64_t from, to;
    TRY(array_like_open(cx, args, &array));
    TRY(to_relative_index(cx, arg(args, 0), array.length, 0, &from));
    TRY(to_relative_index(cx, arg(args, 1), array.length, array.length, &to));
    return cell_value(array_like_slice(cx, &array, from, MAX(to - from, 0)));
}

/* Spec: IsConcatSpreadable */
static Value is_spreadable(Context *cx, Value value) {
    if (!is_object(value)) return VALUE_FALSE;
    if (has_usual_species(cx, as_object(value))) return VALUE_TRUE;
    Value spreadable = TRY(object_get(cx, as_object(value), SYMBOL(isConcatSpreadable)));
    return is_undefined(spreadable) ? is_array(cx, value) : boolean_value(to_boolean(spreadable));
}

static size_t expected_concat_length(const Args *args, Array *first) {
    size_t length = first->length;
    for (size_t i = 0; i < args->count; i++)
        length += has_kind(args->values[i], KIND_ARRAY) ? as_array(args->values[i])->length : 1;
    return length <= DENSE_MAX_LENGTH ? length : 0;
}

static Value array_concat(Context *cx, const Args *args) {
    if (is_nullish(args->receiver)) return throw_type_error(cx, "Array.prototype.concat called on null or undefined");
    Object *first = TRY(to_object(cx, args->receiver));
    Object *result =
        TRY(has_usual_species(cx, first) ? (Object *)array_new(cx, expected_concat_length(args, (Array *)first))
                                         : array_species_create(cx, first, 0));
    int64_t total = 0;
    for (size_t i = 0; i <= args->count; i++) {
        Value item = i ? args->values[i - 1] : cell_value(first);
        bool spreads = is_true(TRY(is_spreadable(cx, item)));
        int64_t length = 1;
        if (spreads) TRY(length_of_array_like(cx, as_object(item), &length));
        if (total + length > MAX_SAFE_INTEGER) return throw_type_error(cx, "Invalid array length");
        TRY(spreads ? copy_elements(cx, result, total, as_object(item), 0, length)
                    : element_define(cx, result, total, item));
        total += length;
    }
    TRY(array_like_set_length(cx, result, total));
    return cell_value(result);
}

/* Defines result[to...] as source[from...], with undefined for holes. */
static bool copy_values(Context *cx, Object *result, int64_t to, Object *source, int64_t from, int64_t count) {
    for (int64_t i = 0; i < count; i++) TRY(element_define(cx, result, to + i, TRY(element_get(cx, source, from + i))));
    return true;
}

static Value array_to_reversed(Context *cx, const Args *args) {
    ArrayLike array;
    TRY(array_like_open(cx, args, &array));
    Object *result = (Object *)TRY(array_create(cx, array.length, NULL));
    for (int64_t i = 0; i < array.length; i++) TRY(copy_values(cx, result, i, array.object, array.length - 1 - i, 1));
    return cell_value(result);
}

static Value copy_spliced(Context *cx, Object *source, Splice splice, const Value *added) {
    Object *result = (Object *)TRY(array_create(cx, splice.new_length, NULL));
    int64_t tail = splice.start + splice.added;
    TRY(copy_values(cx, result, 0, source, 0, splice.start));
    for (int64_t i = 0; i < splice.added; i++) TRY(element_define(cx, result, splice.start + i, added[i]));
    TRY(copy_values(cx, result, tail, source, splice.start + splice.removed, splice.new_length - tail));
    return cell_value(result);
}

static Value array_to_spliced(Context *cx, const Args *args) {
    ArrayLike array;
    Splice splice;
    TRY(array_like_open(cx, args, &array) && splice_from_args(cx, args, array.length, &splice));
    return copy_spliced(cx, array.object, splice, args->values + 2);
}

static Value array_with(Context *cx, const Args *args) {
    ArrayLike array;
    double relative;
    TRY(array_like_open(cx, args, &array) && to_integer(cx, arg(args, 0), &relative));
    double index = relative < 0 ? relative + (double)array.length : relative;
    if (index < 0 || index >= (double)array.length)
        return throw_range_error(cx, "Invalid index : %V", number_value(relative));
    return copy_spliced(cx, array.object, (Splice){(int64_t)index, 1, 1, array.length}, &(Value){arg(args, 1)});
}

static Value array_to_string(Context *cx, const Args *args) {
    Value object = cell_value(TRY(to_object(cx, args->receiver)));
    Value join = TRY(object_get(cx, as_object(object), ATOM(join)));
    return is_callable(join) ? call(cx, join, object, NULL, 0) : object_to_string(cx, &(Args){.receiver = object});
}

static Value make_true(Context *cx, const PropertySpec *row) {
    return VALUE_TRUE;
}

#define UNSCOPABLE(name) LAZY_PROPERTY(#name, make_true, PLAIN)

static const PropertySpec unscopables[] = {
    UNSCOPABLE(at),
    UNSCOPABLE(copyWithin),
    UNSCOPABLE(entries),
    UNSCOPABLE(fill),
    UNSCOPABLE(find),
    UNSCOPABLE(findIndex),
    UNSCOPABLE(findLast),
    UNSCOPABLE(findLastIndex),
    UNSCOPABLE(flat),
    UNSCOPABLE(flatMap),
    UNSCOPABLE(includes),
    UNSCOPABLE(keys),
    UNSCOPABLE(toReversed),
    UNSCOPABLE(toSorted),
    UNSCOPABLE(toSpliced),
    UNSCOPABLE(values),
    {0},
};

static const PropertySpec statics[] = {
    METHOD("isArray", array_is_array, 1),
    METHOD("from", array_from_method, 1),
    METHOD("fromAsync", array_method_from_async, 1),
    METHOD("of", array_of, 0),
    SPECIES_GETTER,
    {0},
};

static const PropertySpec methods[] = {
    SHARED_ARRAY_METHODS(0),
    METHOD("concat", array_concat, 1),
    METHOD("copyWithin", array_method_copy_within, 2),
    METHOD("fill", array_method_fill, 1),
    METHOD("pop", array_method_pop, 0),
    METHOD("push", array_method_push, 1),
    METHOD("reverse", array_method_reverse, 0),
    METHOD("shift", array_method_shift, 0),
    METHOD("unshift", array_method_unshift, 1),
    METHOD("slice", array_slice, 2),
    METHOD("sort", array_method_sort, 1),
    METHOD("splice", array_method_splice, 2),
    METHOD("filter", array_method_filter, 1),
    METHOD("flat", array_method_flat, 0),
    METHOD("flatMap", array_method_flat_map, 1),
    METHOD("map", array_method_map, 1),
    METHOD("toReversed", array_to_reversed, 0),
    METHOD_VARIANT("toSorted", array_method_sort, 1, MAKES_COPY),
    METHOD("toSpliced", array_to_spliced, 2),
    METHOD("with", array_with, 2),
    INTRINSIC_PROPERTY("values", ArrayValues, HIDDEN),
    INTRINSIC_PROPERTY("@@iterator", ArrayValues, HIDDEN),
    INTRINSIC_PROPERTY("@@unscopables", ArrayUnscopables, CONFIGURABLE),
    {0},
};

static Object *create_prototype(Context *cx, Object *parent) {
    return object_create(cx, &array_class, parent);
}

DEFINE_CLASS(Array, array_constructor, 1, statics, methods, .create = create_prototype);
const IntrinsicSpec ArrayUnscopables_intrinsic = {"Object", .has_null_parent = true, .properties = unscopables};
const IntrinsicSpec ArrayValues_intrinsic = {"values", .native = array_method_iterate,
                                             .variant = ITERATE_VALUES << ITERATION_SHIFT};
const IntrinsicSpec ArrayToString_intrinsic = {"toString", .native = array_to_string};
