/* builtins/array.h: the methods of Array.prototype, and what they share with those of typed arrays. */
#pragma once

#include "builtins/builtins.h"
#include "runtime/interpreter/operators.h"

/* Bits of a method's variant. */
enum {
    ON_TYPED_ARRAY = 1 << 0,
    FROM_END = 1 << 1,
    GIVES_INDEX = 1 << 2, /* findIndex, as against find */
    WANTS_ALL = 1 << 3,   /* every, as against some */
    MAKES_COPY = 1 << 4,  /* toSorted, as against sort */
    ITERATION_SHIFT = 8,  /* the rest is an IterationKind */
};

/* A method's receiver, with the length that it had at the start. */
typedef struct ArrayLike {
    Object *object;
    int64_t length;
    bool is_typed; /* the method is a typed array's, so no index counts as a hole */
} ArrayLike;

[[nodiscard]] bool array_like_open_slow(Context *cx, const Args *args, ArrayLike *out);

/* Spec: ToObject and LengthOfArrayLike, or ValidateTypedArray and TypedArrayLength. */
[[nodiscard]] static inline bool array_like_open(Context *cx, const Args *args, ArrayLike *out) {
    if (UNLIKELY(!has_kind(args->receiver, KIND_ARRAY) || (callee_variant(args) & ON_TYPED_ARRAY)))
        return array_like_open_slow(cx, args, out);
    *out = (ArrayLike){as_object(args->receiver), as_array(args->receiver)->length, false};
    return true;
}

static inline Value element_get(Context *cx, Object *object, int64_t index) {
    Value item = dense_item(object, index);
    return LIKELY(item) ? item : object_get_index(cx, object, index);
}

Value element_find_slow(Context *cx, Object *object, int64_t index);

/* HasProperty, then Get. Gives VALUE_ABSENT for a hole. */
static inline Value element_find(Context *cx, const ArrayLike *array, int64_t index) {
    Value item = dense_item(array->object, index);
    return LIKELY(item) ? item : (array->is_typed ? object_get_index : element_find_slow)(cx, array->object, index);
}

/* Whether visiting `count` indexes of `object` is better done through sparse_indexes: it is a sparse array with many
 * more holes than elements, and reading it runs no script. */
bool is_mostly_holes(Context *cx, Object *object, int64_t count);
/* The indexes of that array's elements in [from, to), ascending, as numbers. */
Array *sparse_indexes(Context *cx, Object *object, int64_t from, int64_t to);

/* Spec: CreateDataPropertyOrThrow, for an index. */
bool element_define(Context *cx, Object *object, int64_t index, Value value);
/* Sets the element, or deletes it for VALUE_ABSENT. */
bool element_put(Context *cx, Object *object, int64_t index, Value value);
bool array_like_set_length(Context *cx, Object *object, int64_t length);
/* The result of Array.from and its kin. A negative `length` is not passed to the constructor. */
Object *array_construct_result(Context *cx, Value constructor, int64_t length);
/* Spec: ArraySpeciesCreate */
Object *array_species_create(Context *cx, Object *original, int64_t length);

/* The receiver as a dense array that inherits no elements and still has its first length; or NULL. */
static inline Array *still_simple(Context *cx, const ArrayLike *array) {
    Array *simple = as_simple_array(cx, array->object);
    return simple && simple->length == array->length ? simple : NULL;
}

/* For compiled code: what `indexOf` and `includes` both find in a simple array, or -2 if that is not so plain. */
int32_t array_search_simple(Context *cx, const Array *array, Value wanted);

/* Sorts a list without holes, stably. `comparator` is undefined or callable. */
bool sort_list(Context *cx, Array *list, Value comparator);
[[nodiscard]] bool require_comparator(Context *cx, Value comparator);

/* clang-format off */
#define ARRAY_NATIVES(X) \
    X(at) X(find) X(for_each) X(quantify) X(map) X(filter) X(reduce) X(index_of) X(includes) X(join) \
    X(to_locale_string) X(iterate) X(flat) X(flat_map) X(push) X(pop) X(shift) X(unshift) X(splice) X(reverse) X(fill) \
    X(copy_within) X(sort) X(from_async)
#define AS_ARRAY_NATIVE(name) Value array_method_##name(Context *cx, const Args *args);
ARRAY_NATIVES(AS_ARRAY_NATIVE)

/* The rows that both prototypes have. `on` is 0 or ON_TYPED_ARRAY. */
#define SHARED_ARRAY_METHODS(on) \
    METHOD_VARIANT("at", array_method_at, 1, on), \
    METHOD_VARIANT("find", array_method_find, 1, on), \
    METHOD_VARIANT("findIndex", array_method_find, 1, (on) | GIVES_INDEX), \
    METHOD_VARIANT("findLast", array_method_find, 1, (on) | FROM_END), \
    METHOD_VARIANT("findLastIndex", array_method_find, 1, (on) | FROM_END | GIVES_INDEX), \
    METHOD_VARIANT("includes", array_method_includes, 1, on), \
    METHOD_VARIANT("indexOf", array_method_index_of, 1, on), \
    METHOD_VARIANT("lastIndexOf", array_method_index_of, 1, (on) | FROM_END), \
    METHOD_VARIANT("join", array_method_join, 1, on), \
    METHOD_VARIANT("keys", array_method_iterate, 0, (on) | ITERATE_KEYS << ITERATION_SHIFT), \
    METHOD_VARIANT("entries", array_method_iterate, 0, (on) | ITERATE_ENTRIES << ITERATION_SHIFT), \
    METHOD_VARIANT("forEach", array_method_for_each, 1, on), \
    METHOD_VARIANT("every", array_method_quantify, 1, (on) | WANTS_ALL), \
    METHOD_VARIANT("some", array_method_quantify, 1, on), \
    METHOD_VARIANT("reduce", array_method_reduce, 1, on), \
    METHOD_VARIANT("reduceRight", array_method_reduce, 1, (on) | FROM_END), \
    METHOD_VARIANT("toLocaleString", array_method_to_locale_string, 0, on), \
    INTRINSIC_PROPERTY("toString", ArrayToString, HIDDEN)
/* clang-format on */

/* What splice and toSpliced make of their arguments. */
typedef struct Splice {
    int64_t start, removed, added, new_length;
} Splice;

[[nodiscard]] bool splice_from_args(Context *cx, const Args *args, int64_t length, Splice *out);
/* A new array of the receiver's species that holds `count` of its elements. */
Object *array_like_slice(Context *cx, const ArrayLike *array, int64_t from, int64_t count);
