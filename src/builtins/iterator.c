/* Iterator, Iterator.from, and the methods that use an iterator up. */
#include "builtins/iterator.h"

static Value iterator_constructor(Context *cx, const Args *args) {
    if (args->new_target == cell_value(args->callee))
        return throw_type_error(cx, "Abstract class Iterator not directly constructable");
    return cell_value(construct_instance(cx, args, &plain_class, INTRINSIC_IteratorPrototype));
}

bool iterator_flattenable(Context *cx, Value value, bool allows_strings, Iterator *out) {
    if (!is_object(value) && !(allows_strings && is_string(value)))
        return throw_type_error(cx, "%V is not an object", value);
    Value method = TRY(get_method(cx, value, SYMBOL(iterator)));
    if (!is_undefined(method)) return iterator_from_method(cx, value, method, out);
    return is_object(value) ? iterator_direct(cx, value, out) : throw_type_error(cx, "%V is not iterable", value);
}

typedef struct Wrap {
    Object object;
    Iterator iterator;
} Wrap;

static const ObjectClass wrap_class = {"%WrapForValidIteratorPrototype%", .value_count = 2, .size = sizeof(Wrap)};

static Value iterator_from(Context *cx, const Args *args) {
    Iterator iterator;
    TRY(iterator_flattenable(cx, arg(args, 0), true, &iterator));
    if (is_true(TRY(ordinary_has_instance(cx, cell_value(INTRINSIC(cx, Iterator)), iterator.object))))
        return iterator.object;
    Wrap *wrap = object_create(cx, &wrap_class, INTRINSIC(cx, WrapForValidIteratorPrototype));
    wrap->iterator = iterator;
    return cell_value(wrap);
}

static Value wrap_next(Context *cx, const Args *args) {
    Wrap *wrap = TRY(this_instance(cx, args, &wrap_class));
    return call(cx, wrap->iterator.next, wrap->iterator.object, NULL, 0);
}

static Value wrap_return(Context *cx, const Args *args) {
    Wrap *wrap = TRY(this_instance(cx, args, &wrap_class));
    Value method = TRY(get_method(cx, wrap->iterator.object, ATOM(return)));
    return is_undefined(method) ? iterator_result(cx, VALUE_UNDEFINED, true)
                                : call(cx, method, wrap->iterator.object, NULL, 0);
}

static Value iterator_dispose(Context *cx, const Args *args) {
    Value method = TRY(get_method(cx, args->receiver, ATOM(return)));
    return undefined_unless_failed(is_undefined(method) || call(cx, method, args->receiver, NULL, 0));
}

/* ---- Consuming */

/* `accepted` is the outcome of checking the arguments; if they were refused, the receiver is closed. */
static bool open_receiver(Context *cx, const Args *args, bool accepted, Iterator *out) {
    return accepted ? iterator_direct(cx, args->receiver, out)
                    : iterator_close_throwing(cx, &(Iterator){args->receiver, VALUE_UNDEFINED});
}

typedef enum { FOR_EACH, SOME, EVERY, FIND } Visit;

static Value iterator_visit(Context *cx, const Args *args) {
    Visit visit = callee_variant(args);
    Iterator iterator;
    TRY(this_object(cx, args, "Iterator") && open_receiver(cx, args, require_callable(cx, arg(args, 0)), &iterator));
    int64_t index = 0;
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE; index++) {
        Value result = call(cx, args->values[0], VALUE_UNDEFINED, VALUES(value, int64_value(index)));
        if (!result || !check_interrupt(cx)) return iterator_close_throwing(cx, &iterator);
        if (visit == FOR_EACH || to_boolean(result) == (visit == EVERY)) continue;
        TRY(iterator_close(cx, &iterator));
        return visit == FIND ? value : boolean_value(visit == SOME);
    }
    return visit == SOME || visit == EVERY ? boolean_value(visit == EVERY) : VALUE_UNDEFINED;
}

static Value iterator_reduce(Context *cx, const Args *args) {
    Iterator iterator;
    TRY(this_object(cx, args, "Iterator") && open_receiver(cx, args, require_callable(cx, arg(args, 0)), &iterator));
    int64_t index = args->count < 2;
    Value total = index ? TRY(iterator_step(cx, &iterator)) : args->values[1];
    if (total == VALUE_DONE) return throw_type_error(cx, "Reduce of a done iterator with no initial value");
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE; index++) {
        total = call(cx, args->values[0], VALUE_UNDEFINED, VALUES(total, value, int64_value(index)));
        if (!total || !check_interrupt(cx)) return iterator_close_throwing(cx, &iterator);
    }
    return total;
}

static Value iterator_to_array(Context *cx, const Args *args) {
    Iterator iterator;
    TRY(this_object(cx, args, "Iterator") && iterator_direct(cx, args->receiver, &iterator));
    Array *list = array_new(cx, 0);
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE;)
        TRY(array_push(cx, list, value) && check_interrupt(cx));
    return cell_value(list);
}

static bool read_skipped(Context *cx, Value value, double *out) {
    *out = is_undefined(value) ? 0 : is_number(value) ? as_number(value) : NAN;
    if (trunc(*out) != *out) return throw_type_error(cx, "%V is not an integer", value);
    return (*out >= 0 && (isinf(*out) || *out < 0x1p53)) || throw_range_error(cx, "%V is out of range", value);
}

static Value iterator_includes(Context *cx, const Args *args) {
    Iterator iterator;
    double skipped;
    TRY(this_object(cx, args, "Iterator") &&
        open_receiver(cx, args, read_skipped(cx, arg(args, 1), &skipped), &iterator));
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE; skipped--) {
        TRY(check_interrupt(cx));
        if (skipped <= 0 && same_value_zero(cx, value, arg(args, 0)))
            return iterator_close(cx, &iterator) ? VALUE_TRUE : EXCEPTION;
    }
    return VALUE_FALSE;
}

/* ---- Two accessors that act like writable data properties */

/* Spec: SetterThatIgnoresPrototypeProperties */
static Value set_own(Context *cx, const Args *args, Key key) {
    Object *object = TRY(this_object(cx, args, "Iterator"));
    if (object == INTRINSIC(cx, IteratorPrototype))
        return throw_type_error(cx, "Cannot assign to read only property '%V' of object '%V'", key, args->receiver);
    bool exists = is_true(TRY(object_has_own(cx, object, key)));
    return undefined_unless_failed(exists ? object_set(cx, object, key, arg(args, 0))
                                          : object_define_value(cx, object, key, arg(args, 0), PLAIN));
}

static Value get_constructor(Context *cx, const Args *args) {
    return cell_value(INTRINSIC(cx, Iterator));
}

static Value set_constructor(Context *cx, const Args *args) {
    return set_own(cx, args, ATOM(constructor));
}

static Value get_tag(Context *cx, const Args *args) {
    return ATOM(Iterator);
}

static Value set_tag(Context *cx, const Args *args) {
    return set_own(cx, args, SYMBOL(toStringTag));
}

static const PropertySpec statics[] = {
    METHOD("from", iterator_from, 1),
    METHOD("concat", iterator_concat, 0),
    METHOD("zip", iterator_zip, 1),
    METHOD_VARIANT("zipKeyed", iterator_zip, 1, true),
    {0},
};

static const PropertySpec methods[] = {
    GETTER_SETTER("constructor", get_constructor, set_constructor),
    METHOD("reduce", iterator_reduce, 1),
    METHOD("toArray", iterator_to_array, 0),
    METHOD_VARIANT("forEach", iterator_visit, 1, FOR_EACH),
    METHOD_VARIANT("some", iterator_visit, 1, SOME),
    METHOD_VARIANT("every", iterator_visit, 1, EVERY),
    METHOD_VARIANT("find", iterator_visit, 1, FIND),
    METHOD("includes", iterator_includes, 1),
    METHOD_VARIANT("map", iterator_transform, 1, HELPER_MAP),
    METHOD_VARIANT("filter", iterator_transform, 1, HELPER_FILTER),
    METHOD_VARIANT("take", iterator_transform, 1, HELPER_TAKE),
    METHOD_VARIANT("drop", iterator_transform, 1, HELPER_DROP),
    METHOD_VARIANT("flatMap", iterator_transform, 1, HELPER_FLAT_MAP),
    METHOD_VARIANT("chunks", iterator_transform, 1, HELPER_CHUNKS),
    METHOD_VARIANT("windows", iterator_transform, 1, HELPER_WINDOWS),
    METHOD("@@iterator", return_receiver, 0),
    METHOD("@@dispose", iterator_dispose, 0),
    GETTER_SETTER("@@toStringTag", get_tag, set_tag),
    {0},
};

static const PropertySpec wrap_methods[] = {METHOD("next", wrap_next, 0), METHOD("return", wrap_return, 0), {0}};

const IntrinsicSpec Iterator_intrinsic = {"Iterator", .native = iterator_constructor,
                                          .prototype = INTRINSIC_IteratorPrototype, .properties = statics};
const IntrinsicSpec IteratorPrototype_intrinsic = {"Iterator", .properties = methods};
const IntrinsicSpec WrapForValidIteratorPrototype_intrinsic = {"Iterator", INTRINSIC_IteratorPrototype,
                                                               .properties = wrap_methods};
