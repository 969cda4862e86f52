/* Property descriptors to and from objects. */
#include "builtins/builtins.h"
#include "runtime/interpreter/cache.h"

static Value read_field(Context *cx, Object *object, Key key) {
    return is_true(TRY(shared_has(cx, object, key, false))) ? shared_get(cx, cell_value(object), key) : VALUE_ABSENT;
}

static bool read_flag(Context *cx, Object *object, Key key, uint8_t attribute, Descriptor *out) {
    Value value = TRY(read_field(cx, object, key));
    if (value == VALUE_ABSENT) return true;
    out->has |= attribute;
    if (to_boolean(value)) out->attributes |= attribute;
    return true;
}

static bool read_accessor(Context *cx, Object *object, bool is_setter, Descriptor *out) {
    Value value = TRY(read_field(cx, object, is_setter ? ATOM(set) : ATOM(get)));
    if (value == VALUE_ABSENT) return true;
    if (!is_undefined(value) && !is_callable(value))
        return throw_type_error(cx, "%s must be a function: %V", is_setter ? "Setter" : "Getter", value);
    out->has |= is_setter ? HAS_SETTER : HAS_GETTER;
    out->attributes |= ACCESSOR;
    *(is_setter ? &out->setter : &out->getter) = value;
    return true;
}

bool to_descriptor(Context *cx, Value value, Descriptor *out) {
    if (!is_object(value)) return throw_type_error(cx, "Property description must be an object: %V", value);
    Object *object = as_object(value);
    *out = (Descriptor){.value = VALUE_UNDEFINED, .getter = VALUE_UNDEFINED, .setter = VALUE_UNDEFINED};
    TRY(read_flag(cx, object, ATOM(enumerable), ENUMERABLE, out));
    TRY(read_flag(cx, object, ATOM(configurable), CONFIGURABLE, out));
    Value field = TRY(read_field(cx, object, ATOM(value)));
    if (field != VALUE_ABSENT) {
        out->value = field;
        out->has |= HAS_VALUE;
    }
    TRY(read_flag(cx, object, ATOM(writable), WRITABLE, out));
    TRY(read_accessor(cx, object, false, out));
    TRY(read_accessor(cx, object, true, out));
    if ((out->attributes & ACCESSOR) && (out->has & (HAS_VALUE | HAS_WRITABLE)))
        return throw_type_error(
            cx, "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute");
    return true;
}

Value from_descriptor(Context *cx, const Descriptor *descriptor) {
    const struct {
        uint8_t bit;
        Key key;
        Value value;
    } fields[] = {
        {HAS_VALUE, ATOM(value), descriptor->value},
        {HAS_WRITABLE, ATOM(writable), boolean_value(descriptor->attributes & WRITABLE)},
        {HAS_GETTER, ATOM(get), descriptor->getter},
        {HAS_SETTER, ATOM(set), descriptor->setter},
        {HAS_ENUMERABLE, ATOM(enumerable), boolean_value(descriptor->attributes & ENUMERABLE)},
        {HAS_CONFIGURABLE, ATOM(configurable), boolean_value(descriptor->attributes & CONFIGURABLE)},
    };
    Object *object = object_new(cx);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (descriptor->has & fields[i].bit) object_add(cx, object, fields[i].key, fields[i].value, PLAIN);
    }
    return cell_value(object);
}

Value describe_own_property(Context *cx, Object *object, Key key) {
    Descriptor descriptor;
    return is_true(TRY(object_get_own(cx, object, key, &descriptor))) ? from_descriptor(cx, &descriptor)
                                                                      : VALUE_UNDEFINED;
}
