/* runtime/object/wrapper.c: the objects that hold a primitive. A String object shows its characters as properties. */
#include "runtime/object/array.h"

Value string_own_value(Context *cx, String *string, Key key) {
    if (key == ATOM(length)) return int_value((int32_t)string->length);
    if (!is_int(key)) return VALUE_HOLE;
    Chars chars = string_chars(cx, string);
    return (uint32_t)as_int(key) < chars.length ? cell_value(string_from_unit(cx, chars_at(chars, as_int(key))))
                                                : VALUE_HOLE;
}

static String *wrapped_string(Object *object) {
    return as_string(((Wrapper *)object)->primitive);
}

static bool string_intercepts(Key key) {
    return is_int(key) || key == ATOM(length);
}

static Value string_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    Value value = string_own_value(cx, wrapped_string(object), key);
    if (!value) return ordinary_get_own(cx, object, key, out);
    *out = data_descriptor(value, is_int(key) ? ENUMERABLE : 0);
    return VALUE_TRUE;
}

static Value string_define_own(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    Descriptor current;
    if (!string_own_value(cx, wrapped_string(object), key)) return ordinary_define(cx, object, key, descriptor);
    TRY(string_get_own(cx, object, key, &current));
    return boolean_value(is_compatible_descriptor(cx, false, descriptor, &current));
}

static Value string_remove(Context *cx, Object *object, Key key) {
    return string_own_value(cx, wrapped_string(object), key) ? VALUE_FALSE : ordinary_delete(cx, object, key);
}

static Array *string_own_keys(Context *cx, Object *object) {
    uint32_t length = wrapped_string(object)->length;
    Array *keys = TRY(array_new(cx, length));
    for (uint32_t i = 0; i < length; i++) keys->items[keys->length++] = int_value((int32_t)i);
    return append_own_keys(cx, keys, object, ATOM(length));
}

static const ExoticOps string_ops = {
    .intercepts = string_intercepts,
    .get_own = string_get_own,
    .define_own = string_define_own,
    .remove = string_remove,
    .own_keys = string_own_keys,
};

static const ObjectClass wrapper_class = {.name = "Object", .size = sizeof(Wrapper), .value_count = 1};
static const ObjectClass string_class = {
    .name = "String", .size = sizeof(Wrapper), .value_count = 1, .exotic = &string_ops};

Object *wrapper_new(Context *cx, Value primitive, Object *prototype) {
    Wrapper *wrapper = object_create(cx, is_string(primitive) ? &string_class : &wrapper_class, prototype);
    wrapper->primitive = primitive;
    return &wrapper->object;
}

Value unwrap_primitive(Value value) {
    bool is_wrapper = as_instance(value, &wrapper_class) || as_instance(value, &string_class);
    return is_wrapper ? ((Wrapper *)value)->primitive : value;
}
