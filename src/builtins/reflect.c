/* Reflect. */
#include "builtins/builtins.h"
#include "runtime/interpreter/call.h"

static Object *target_of(Context *cx, const Args *args) {
    if (!is_object(arg(args, 0))) FAIL(throw_type_error(cx, "Reflect.%V called on non-object", callee_name(args)));
    return as_object(args->values[0]);
}

static Value reflect_apply(Context *cx, const Args *args) {
    Value target = TRY(require_callable(cx, arg(args, 0)));
    Array *list = TRY(argument_list(cx, arg(args, 2)));
    return call(cx, target, arg(args, 1), list->items, list->length);
}

static Value reflect_construct(Context *cx, const Args *args) {
    Value target = arg(args, 0), new_target = args->count > 2 ? args->values[2] : target;
    if (!is_constructor(target) || !is_constructor(new_target))
        return throw_type_error(cx, "%V is not a constructor", is_constructor(target) ? new_target : target);
    Array *list = TRY(argument_list(cx, arg(args, 1)));
    return construct(cx, target, new_target, list->items, list->length);
}

static Value reflect_define_property(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    Key key = TRY(to_key(cx, arg(args, 1)));
    Descriptor descriptor;
    TRY(to_descriptor(cx, arg(args, 2), &descriptor));
    return object_try_define(cx, target, key, &descriptor);
}

static Value reflect_delete_property(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    return object_try_delete(cx, target, TRY(to_key(cx, arg(args, 1))));
}

static Value reflect_get(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    return object_get_for(cx, target, TRY(to_key(cx, arg(args, 1))), args->values[args->count > 2 ? 2 : 0]);
}

static Value reflect_get_descriptor(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    return describe_own_property(cx, target, TRY(to_key(cx, arg(args, 1))));
}

static Value reflect_get_prototype_of(Context *cx, const Args *args) {
    return object_get_prototype(cx, TRY(target_of(cx, args)));
}

static Value reflect_has(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    return object_has(cx, target, TRY(to_key(cx, arg(args, 1))));
}

static Value reflect_is_extensible(Context *cx, const Args *args) {
    return object_is_extensible(cx, TRY(target_of(cx, args)));
}

static Value reflect_own_keys(Context *cx, const Args *args) {
    Array *keys = TRY(object_own_keys(cx, TRY(target_of(cx, args))));
    for (uint32_t i = 0; i < keys->length; i++) store(cx, keys, &keys->items[i], key_to_value(cx, keys->items[i]));
    return cell_value(keys);
}

static Value reflect_prevent_extensions(Context *cx, const Args *args) {
    return object_prevent_extensions(cx, TRY(target_of(cx, args)));
}

static Value reflect_set(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    return object_try_set(cx, target, TRY(to_key(cx, arg(args, 1))), arg(args, 2),
                          args->values[args->count > 3 ? 3 : 0]);
}

static Value reflect_set_prototype_of(Context *cx, const Args *args) {
    Object *target = TRY(target_of(cx, args));
    Value prototype = arg(args, 1);
    if (is_object(prototype) || is_null(prototype))
        return object_set_prototype(cx, target, is_null(prototype) ? NULL : as_object(prototype));
    return throw_type_error(cx, "Object prototype may only be an Object or null: %V", prototype);
}

static const PropertySpec functions[] = {
    METHOD("defineProperty", reflect_define_property, 3),
    METHOD("deleteProperty", reflect_delete_property, 2),
    METHOD("apply", reflect_apply, 3),
    METHOD("construct", reflect_construct, 2),
    METHOD("get", reflect_get, 2),
    METHOD("getOwnPropertyDescriptor", reflect_get_descriptor, 2),
    METHOD("getPrototypeOf", reflect_get_prototype_of, 1),
    METHOD("has", reflect_has, 2),
    METHOD("isExtensible", reflect_is_extensible, 1),
    METHOD("ownKeys", reflect_own_keys, 1),
    METHOD("preventExtensions", reflect_prevent_extensions, 1),
    METHOD("set", reflect_set, 3),
    METHOD("setPrototypeOf", reflect_set_prototype_of, 2),
    TO_STRING_TAG("Reflect"),
    {0},
};

const IntrinsicSpec Reflect_intrinsic = {"Reflect", .properties = functions};
