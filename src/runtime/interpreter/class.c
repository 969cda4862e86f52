/* runtime/interpreter/class.c: the parts of class definitions and `super` that have no instruction. */
#include "runtime/interpreter/operations.h"
#include "runtime/object/layout.h"

Value runtime_class_prototype(Context *cx, const Value *operands, uint32_t count) {
    if (!count) return cell_value(object_new(cx));
    Value heritage = operands[0], parent = VALUE_NULL;
    if (!is_null(heritage)) {
        if (!is_constructor(heritage))
            return throw_type_error(cx, "Class extends value %V is not a constructor or null", heritage);
        parent = TRY(object_get(cx, as_object(heritage), ATOM(prototype)));
    }
    if (!is_null(parent) && !is_object(parent)) {
        return throw_type_error(cx, "Class extends value does not have valid prototype property %V", parent);
    }
    return cell_value(object_create(cx, &plain_class, is_null(parent) ? NULL : as_object(parent)));
}

Value runtime_class_link(Context *cx, const Value *operands, uint32_t count) {
    Object *constructor = as_object(operands[0]), *prototype = as_object(operands[1]);
    /* No script has seen the constructor, so it needs no check for a cycle, which would walk the whole chain. */
    if (count > 2 && !is_null(operands[2])) layout_set_prototype(cx, constructor, as_object(operands[2]));
    TRY(object_define_value(cx, constructor, ATOM(prototype), cell_value(prototype), 0));
    TRY(object_define_value(cx, prototype, ATOM(constructor), cell_value(constructor), HIDDEN));
    return VALUE_UNDEFINED;
}

Value runtime_new_private(Context *cx, const Value *operands, uint32_t count) {
    return cell_value(symbol_new(cx, operands[0], SYMBOL_PRIVATE));
}

Value runtime_get_super(Context *cx, const Value *operands, uint32_t count) {
    if (is_null(operands[0])) return throw_type_error(cx, "Cannot read properties of null (reading '%V')", operands[1]);
    return object_get_for(cx, as_object(operands[0]), TRY(to_key(cx, operands[1])), operands[2]);
}

Value runtime_set_super(Context *cx, const Value *operands, uint32_t count) {
    if (is_null(operands[0])) return throw_type_error(cx, "Cannot set properties of null (setting '%V')", operands[1]);
    Key key = TRY(to_key(cx, operands[1]));
    Value is_set = TRY(object_try_set(cx, as_object(operands[0]), key, operands[3], operands[2]));
    return is_set == VALUE_FALSE && as_int(operands[4]) ? throw_set_failure(cx, operands[2], key) : VALUE_UNDEFINED;
}
