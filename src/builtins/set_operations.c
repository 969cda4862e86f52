/* The methods of Set.prototype that take another set-like object. */
#include "builtins/collections.h"

/* Spec: Set Record */
typedef struct SetLike {
    Value object, has, keys;
    double size;
} SetLike;

static bool get_set_like(Context *cx, const Args *args, SetLike *out) {
    out->object = arg(args, 0);
    if (!is_object(out->object))
        return throw_type_error(cx, "Set.prototype.%V argument must be an object", callee_name(args));
    Object *object = as_object(out->object);
    TRY(to_number(cx, TRY(object_get(cx, object, ATOM(size))), &out->size));
    if (isnan(out->size)) return throw_type_error(cx, "The .size property must not be NaN");
    out->size = trunc(out->size);
    if (out->size < 0) return throw_range_error(cx, "'%V' is an invalid size", number_value(out->size));
    out->has = TRY(require_callable(cx, TRY(object_get(cx, object, ATOM(has)))));
    out->keys = TRY(require_callable(cx, TRY(object_get(cx, object, ATOM(keys)))));
    return true;
}

static bool add(Context *cx, Collection *set, Value key) {
    return collection_set(cx, set, key, VALUE_UNDEFINED);
}

/* Goes through this set, and asks the other about each member. */
static Value walk_own(Context *cx, SetOperation operation, Collection *set, const SetLike *other) {
    Collection *result = set_new(cx);
    if (operation == SET_DIFFERENCE) {
        TRY(collection_copy(cx, result, set));
        set = result;
    }
    CollectionCursor cursor = {0};
    for (CollectionEntry *entry; (entry = collection_next(set, &cursor));) {
        Value key = entry->key;
        bool is_shared = to_boolean(TRY(call(cx, other->has, other->object, VALUES(key))));
        if (operation == (is_shared ? SET_IS_DISJOINT : SET_IS_SUBSET)) return VALUE_FALSE;
        if (is_shared && operation == SET_INTERSECTION) TRY(add(cx, result, key));
        if (is_shared && operation == SET_DIFFERENCE) collection_delete(cx, result, key);
    }
    return operation >= SET_IS_SUBSET ? VALUE_TRUE : cell_value(result);
}

/* Goes through the other's keys. */
static Value walk_other(Context *cx, SetOperation operation, Collection *set, const SetLike *other) {
    Collection *result = set_new(cx);
    Iterator keys;
    if (operation == SET_DIFFERENCE) TRY(collection_copy(cx, result, set));
    TRY(iterator_from_method(cx, other->object, other->keys, &keys));
    if (operation == SET_UNION || operation == SET_SYMMETRIC_DIFFERENCE) TRY(collection_copy(cx, result, set));
    for (Value key; (key = TRY(iterator_step(cx, &keys))) != VALUE_DONE;) {
        TRY(check_interrupt(cx));
        bool is_shared = collection_find(cx, set, key);
        if (operation == (is_shared ? SET_IS_DISJOINT : SET_IS_SUPERSET))
            return iterator_close(cx, &keys) ? VALUE_FALSE : EXCEPTION;
        if (operation == SET_DIFFERENCE || (operation == SET_SYMMETRIC_DIFFERENCE && is_shared)) {
            collection_delete(cx, result, key);
        } else if (operation < SET_IS_SUBSET && (operation != SET_INTERSECTION || is_shared)) {
            TRY(add(cx, result, key));
        }
    }
    return operation >= SET_IS_SUBSET ? VALUE_TRUE : cell_value(result);
}

Value set_operation(Context *cx, const Args *args) {
    Collection *set = TRY(this_instance(cx, args, &set_class));
    SetOperation operation = callee_variant(args);
    SetLike other;
    TRY(get_set_like(cx, args, &other));
    switch (operation) {
    case SET_UNION:
    case SET_SYMMETRIC_DIFFERENCE: return walk_other(cx, operation, set, &other);
    case SET_IS_SUBSET: return set->size > other.size ? VALUE_FALSE : walk_own(cx, operation, set, &other);
    case SET_IS_SUPERSET: return set->size < other.size ? VALUE_FALSE : walk_other(cx, operation, set, &other);
    default: return (set->size <= other.size ? walk_own : walk_other)(cx, operation, set, &other);
    }
}
