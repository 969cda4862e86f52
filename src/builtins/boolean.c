/* Boolean. */
#include "builtins/builtins.h"

static Value boolean_constructor(Context *cx, const Args *args) {
    return wrap_if_constructing(cx, args, boolean_value(to_boolean(arg(args, 0))), INTRINSIC_BooleanPrototype);
}

static Value boolean_value_of(Context *cx, const Args *args) {
    return this_primitive(cx, args, is_boolean, "Boolean");
}

static Value boolean_to_string(Context *cx, const Args *args) {
    return cell_value(to_string(cx, TRY(boolean_value_of(cx, args))));
}

static Object *create_prototype(Context *cx, Object *parent) {
    return wrapper_new(cx, VALUE_FALSE, parent);
}

static const PropertySpec methods[] = {
    METHOD("toString", boolean_to_string, 0), METHOD("valueOf", boolean_value_of, 0), {0}};

DEFINE_CLASS(Boolean, boolean_constructor, 1, NULL, methods, .create = create_prototype);
