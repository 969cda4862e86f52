/* runtime/object/operations.c: the specification's "Operations on Objects". */
#include "runtime/interpreter/cache.h"
#include "runtime/object/convert.h"
#include "runtime/object/function.h"
#include "runtime/object/layout.h"
#include "runtime/object/typed_array.h"

Value throw_set_failure(Context *cx, Value base, Key key) {
    if (!is_object(base))
        return throw_type_error(cx, "Cannot create property '%V' on %V '%V'", key, type_of(base), base);
    for (Object *link = as_object(base); link; link = object_shape(link)->prototype) {
        if (is_proxy(cell_value(link)))
            return throw_type_error(cx, "'set' on proxy: trap returned falsish for property '%V'", key);
        Descriptor found;
        if (TRY(object_get_own(cx, link, key, &found)) == VALUE_FALSE) continue;
        if (found.has & HAS_SETTER)
            return throw_type_error(cx, "Cannot set property %V of %V which has only a getter", key, base);
        if (link != as_object(base) && (found.attributes & WRITABLE)) break;
        return throw_type_error(cx, "Cannot assign to read only property '%V' of %V '%V'", key, type_of(base), base);
    }
    return throw_type_error(cx, "Cannot add property %V, object is not extensible", key);
}

bool object_set(Context *cx, Object *object, Key key, Value value) {
    return value_set(cx, cell_value(object), key, value, true);
}

bool object_define(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    if (TRY(object_try_define(cx, object, key, descriptor)) == VALUE_TRUE) return true;
    if (is_proxy(cell_value(object)))
        FAIL(throw_type_error(cx, "'defineProperty' on proxy: trap returned falsish for property '%V'", key));
    if (TRY(object_has_own(cx, object, key)) == VALUE_TRUE)
        FAIL(throw_type_error(cx, "Cannot redefine property: %V", key));
    FAIL(throw_type_error(cx, "Cannot define property %V, object is not extensible", key));
}

bool object_define_value(Context *cx, Object *object, Key key, Value value, uint8_t attributes) {
    Shape *shape = object_shape(object);
    bool is_ordinary = !shape->class->exotic && !shape_is(shape, SHAPE_NOT_EXTENSIBLE | SHAPE_FRESH);
    if (is_ordinary && shape_find(cx, shape, key).slot < 0) return object_add(cx, object, key, value, attributes);
    Descriptor descriptor = data_descriptor(value, attributes);
    return object_define(cx, object, key, &descriptor);
}

bool object_delete(Context *cx, Object *object, Key key) {
    if (TRY(object_try_delete(cx, object, key)) == VALUE_TRUE) return true;
    if (is_proxy(cell_value(object)))
        FAIL(throw_type_error(cx, "'deleteProperty' on proxy: trap returned falsish for property '%V'", key));
    FAIL(throw_type_error(cx, "Cannot delete property '%V' of %V", key, cell_value(object)));
}

Value object_get_index(Context *cx, Object *object, int64_t index) {
    Value item = dense_item(object, index);
    if (LIKELY(item)) return item;
    TRY(check_interrupt(cx));
    if (is_typed_array_kind(object->cell.kind)) return typed_array_get(cx, (TypedArray *)object, (size_t)index);
    bool is_indexed = object->cell.kind == KIND_INDEXED && inherits_no_elements(cx, object);
    const Array *array = is_indexed ? (Array *)object : as_readable_array(cx, object);
    if (array && index < UINT32_MAX)
        return index < array->length ? hole_to_undefined(array->items[index]) : VALUE_UNDEFINED;
    return object_get(cx, object, key_from_index(cx, index));
}

bool object_set_index(Context *cx, Object *object, int64_t index, Value value) {
    Array *array = as_simple_array(cx, object);
    if (LIKELY(dense_item(object, index) || (array && index < array->length))) {
        store(cx, object, &((Array *)object)->items[index], value);
        return true;
    }
    if (array && index == array->length && index < DENSE_MAX_LENGTH) return array_push(cx, array, value);
    return check_interrupt(cx) && object_set(cx, object, key_from_index(cx, index), value);
}

Object *primitive_prototype(Context *cx, Value primitive) {
    if (is_string(primitive)) return INTRINSIC(cx, StringPrototype);
    if (is_number(primitive)) return INTRINSIC(cx, NumberPrototype);
    if (is_boolean(primitive)) return INTRINSIC(cx, BooleanPrototype);
    return is_symbol(primitive) ? INTRINSIC(cx, SymbolPrototype) : INTRINSIC(cx, BigIntPrototype);
}

Value value_get(Context *cx, Value base, Key key) {
    if (LIKELY(is_object(base))) return object_get_for(cx, as_object(base), key, base);
    if (is_nullish(base)) return throw_type_error(cx, "Cannot read properties of %V (reading '%V')", base, key);
    Value own = is_string(base) ? string_own_value(cx, as_string(base), key) : VALUE_HOLE;
    return own ? own : object_get_for(cx, primitive_prototype(cx, base), key, base);
}

bool value_set(Context *cx, Value base, Key key, Value value, bool is_strict) {
    if (is_nullish(base)) FAIL(throw_type_error(cx, "Cannot set properties of %V (setting '%V')", base, key));
    Value outcome = TRY(object_try_set(cx, to_object(cx, base), key, value, base));
    return outcome == VALUE_TRUE || !is_strict || throw_set_failure(cx, base, key);
}

Value get_method(Context *cx, Value base, Key key) {
    Value method = TRY(shared_get(cx, base, key));
    if (is_nullish(method)) return VALUE_UNDEFINED;
    return is_callable(method) ? method : throw_type_error(cx, "%V is not a function", method);
}

bool object_set_integrity(Context *cx, Object *object, bool frozen) {
    Value *items = frozen && object->cell.kind == KIND_ARRAY ? ((Array *)object)->items : NULL;
    if (TRY(object_prevent_extensions(cx, object)) == VALUE_FALSE)
        FAIL(throw_type_error(cx, "Cannot %s", frozen ? "freeze" : "seal"));
    const ObjectClass *class = object_class(object);
    if (!class->exotic || class == &array_class) {
        layout_restrict(cx, object, frozen);
        if (class == &array_class && frozen) object->cell.flags |= ARRAY_READONLY_LENGTH;
        if (items) STORE(cx, (Array *)object, items, items);
        return true;
    }
    Array *keys = TRY(object_own_keys(cx, object));
    for (uint32_t i = 0; i < keys->length; i++) {
        Descriptor current, descriptor = {.has = HAS_CONFIGURABLE};
        if (frozen) {
            if (TRY(object_get_own(cx, object, keys->items[i], &current)) == VALUE_FALSE) continue;
            descriptor.has |= current.has & HAS_WRITABLE;
        }
        TRY(object_define(cx, object, keys->items[i], &descriptor));
    }
    return true;
}

Value object_is_enumerable(Context *cx, Object *object, Key key) {
    Descriptor descriptor;
    if (is_int(key) && dense_item(object, as_int(key))) return VALUE_TRUE;
    Shape *shape = object_shape(object);
    if (!shape_intercepts(shape, key)) return boolean_value(shape_find(cx, shape, key).attributes & ENUMERABLE);
    return boolean_value(TRY(object_get_own(cx, object, key, &descriptor)) == VALUE_TRUE &&
                         (descriptor.attributes & ENUMERABLE));
}

Array *object_enumerable_keys(Context *cx, Object *object) {
    if (object_shape(object)->enumeration) return object_shape(object)->enumeration;
    Array *keys = TRY(object_own_keys(cx, object));
    Shape *shape = object_shape(object);
    if (shape->class->exotic || shape_is(shape, SHAPE_HAS_SPECIAL)) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < keys->length; i++) {
            Key key = keys->items[i];
            TRY(check_interrupt(cx));
            if (is_symbol(key) || TRY(object_is_enumerable(cx, object, key)) == VALUE_FALSE) continue;
            store(cx, keys, &keys->items[count++], key_to_value(cx, key));
        }
        TRY(array_resize(cx, keys, count));
    }
    if (!shape->class->exotic && !shape_is(shape, SHAPE_DICTIONARY)) STORE(cx, shape, enumeration, keys);
    return keys;
}

bool is_cloneable(const Context *cx, Value source) {
    if (!has_kind(source, KIND_OBJECT)) return false;
    const Shape *shape = object_shape(as_object(source));
    return !shape_is(shape, SHAPE_UNUSUAL) && shape->class == &plain_class && shape->count &&
           !shape->root->trial_left && shape->prototype == cx->realm->intrinsics[INTRINSIC_ObjectPrototype];
}

Value clone_object(Context *cx, Value source) {
    enum { USUAL_SIZE = 8 };
    if (!is_cloneable(cx, source)) {
        Object *target =
            object_from_shape(cx, shape_root(cx, &plain_class, INTRINSIC(cx, ObjectPrototype), USUAL_SIZE), NULL);
        return copy_data_properties(cx, target, source, NULL, 0) ? cell_value(target) : EXCEPTION;
    }
    Object *from = as_object(source);
    Shape *shape = object_shape(from);
    Object *target = object_from_shape(cx, shape, NULL);
    values_copy((Value *)(target + 1), (Value *)(from + 1), shape->inline_count);
    values_copy(target->slots, from->slots, shape->count - shape->inline_count);
    return cell_value(target);
}

bool copy_data_properties(Context *cx, Object *target, Value source, const Key *excluded, size_t excluded_count) {
    if (is_nullish(source)) return true;
    Object *from = to_object(cx, source);
    /* With only plain properties no script can run, and slot order is key order. */
    Shape *shape = object_shape(from);
    bool is_plain = !shape->class->exotic && !shape_is(shape, SHAPE_UNUSUAL) && !object_class(target)->exotic;
    Array *keys = TRY((is_plain ? object_enumerable_keys : object_own_keys)(cx, from));
    for (uint32_t i = 0; i < keys->length; i++) {
        Key key = keys->items[i];
        size_t match = 0;
        while (match < excluded_count && excluded[match] != key) match++;
        if (match < excluded_count) continue;
        Value value = is_plain ? *shape_slot(shape, from, i) : enumerated_value(cx, from, i, key);
        if (!value && TRY(object_is_enumerable(cx, from, key)) == VALUE_FALSE) continue;
        if (!value) value = TRY(object_get(cx, from, key));
        TRY((is_int(key) ? shared_set_computed : shared_set)(cx, cell_value(target), key, value, STORE_DEFINE));
    }
    return true;
}

bool length_of_array_like(Context *cx, Object *object, int64_t *out) {
    if (object->cell.kind != KIND_ARRAY && object->cell.kind != KIND_SPARSE_ARRAY)
        return to_length(cx, TRY(shared_get(cx, cell_value(object), ATOM(length))), out);
    *out = ((Array *)object)->length;
    return true;
}

Value species_constructor(Context *cx, Object *object, Intrinsic fallback) {
    Value constructor = TRY(shared_get(cx, cell_value(object), ATOM(constructor)));
    if (!is_undefined(constructor)) {
        if (!is_object(constructor)) return throw_type_error(cx, "The .constructor property is not an object");
        Value species = TRY(shared_get(cx, constructor, SYMBOL(species)));
        if (is_constructor(species)) return species;
        if (!is_nullish(species))
            return throw_type_error(cx, "object.constructor[Symbol.species] is not a constructor");
    }
    return cell_value(realm_intrinsic(cx, cx->realm, fallback));
}

Object *prototype_from_constructor(Context *cx, Value constructor, Intrinsic fallback) {
    /* In the list of intrinsics a prototype follows its constructor, whose `prototype` is fixed. */
    bool is_own = constructor == cell_value(cx->realm->intrinsics[fallback - 1]) &&
                  intrinsic_specs[fallback - 1]->prototype == fallback;
    if (is_own || is_undefined(constructor)) return realm_intrinsic(cx, cx->realm, fallback);
    Value prototype = TRY(shared_get(cx, constructor, ATOM(prototype)));
    return is_object(prototype) ? as_object(prototype)
                                : realm_intrinsic(cx, TRY(function_realm(cx, constructor)), fallback);
}

void *object_create_from(Context *cx, const ObjectClass *class, Value constructor, Intrinsic fallback) {
    return object_create(cx, class, TRY(prototype_from_constructor(cx, constructor, fallback)));
}

Value ordinary_has_instance(Context *cx, Value constructor, Value value) {
    if (!is_callable(constructor)) return VALUE_FALSE;
    if (as_function(constructor)->function_template->cell.flags & FUNCTION_BOUND &&
        has_kind(constructor, KIND_FUNCTION)) {
        TRY(check_stack(cx));
        return instance_of(cx, value, ((Tuple *)as_function(constructor)->captured[0])->items[0]);
    }
    if (!is_object(value)) return VALUE_FALSE;
    Value prototype = TRY(shared_get(cx, constructor, ATOM(prototype)));
    if (!is_object(prototype))
        return throw_type_error(cx, "Function has non-object prototype '%V' in instanceof check", prototype);
    do {
        if (is_proxy(value)) TRY(check_interrupt(cx));
        value = TRY(object_get_prototype(cx, as_object(value)));
    } while (value != prototype && !is_null(value));
    return boolean_value(value == prototype);
}

Value function_has_instance(Context *cx, const Args *args) {
    return ordinary_has_instance(cx, args->receiver, arg(args, 0));
}

Value instance_of(Context *cx, Value value, Value target) {
    if (!is_object(target)) return throw_type_error(cx, "Right-hand side of 'instanceof' is not an object");
    Value method = TRY(get_method(cx, target, SYMBOL(hasInstance)));
    if (is_native(method, function_has_instance)) return ordinary_has_instance(cx, target, value);
    if (!is_undefined(method)) return boolean_value(to_boolean(TRY(call(cx, method, target, &value, 1))));
    if (!is_callable(target)) return throw_type_error(cx, "Right-hand side of 'instanceof' is not callable");
    return ordinary_has_instance(cx, target, value);
}
