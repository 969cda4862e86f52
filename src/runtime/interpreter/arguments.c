/* runtime/interpreter/arguments.c: the `arguments` of a sloppy function, whose elements alias its parameters.
 *
 * Every element that is still a plain data property is kept outside the shape: in a parameter's slot while it is
 * mapped, and otherwise in `values`. Redefining or deleting one moves all of them into ordinary properties. */
#include "runtime/interpreter/operations.h"

typedef struct MappedArguments {
    Object object;
    Scope *scope;
    Tuple *slots;  /* for each index, the parameter's slot as an int32, or a hole */
    Array *values; /* NULL once the elements are ordinary properties */
} MappedArguments;

static bool is_element(Key key) {
    return is_int(key);
}

static Value *mapped_slot(const MappedArguments *arguments, Key key) {
    size_t index = (size_t)as_int(key);
    Value slot = index < arguments->slots->count ? arguments->slots->items[index] : VALUE_HOLE;
    return slot ? &arguments->scope->slots[as_int(slot)] : NULL;
}

static void unmap(MappedArguments *arguments, Key key) {
    if (mapped_slot(arguments, key)) arguments->slots->items[as_int(key)] = VALUE_HOLE;
}

static bool is_held(const MappedArguments *arguments, Key key) {
    return arguments->values && (uint32_t)as_int(key) < arguments->values->length;
}

static bool make_ordinary(Context *cx, MappedArguments *arguments) {
    Array *values = arguments->values;
    arguments->values = NULL;
    for (uint32_t i = 0; values && i < values->length; i++) {
        TRY(object_add(cx, &arguments->object, int_value((int32_t)i), values->items[i], PLAIN));
    }
    return true;
}

static Value mapped_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    MappedArguments *arguments = (MappedArguments *)object;
    if (is_held(arguments, key)) {
        *out = data_descriptor(arguments->values->items[as_int(key)], PLAIN);
    } else if (TRY(ordinary_get_own(cx, object, key, out)) == VALUE_FALSE) {
        return VALUE_FALSE;
    }
    const Value *slot = mapped_slot(arguments, key);
    if (slot) out->value = *slot;
    return VALUE_TRUE;
}

static Value mapped_has(Context *cx, Object *object, Key key) {
    if (is_held((MappedArguments *)object, key) || TRY(object_has_own(cx, object, key)) == VALUE_TRUE)
        return VALUE_TRUE;
    return object_has(cx, object_shape(object)->prototype, key);
}

static Value mapped_get(Context *cx, Object *object, Key key, Value receiver) {
    const MappedArguments *arguments = (MappedArguments *)object;
    const Value *slot = mapped_slot(arguments, key);
    if (slot || is_held(arguments, key)) return slot ? *slot : arguments->values->items[as_int(key)];
    Descriptor own;
    if (TRY(ordinary_get_own(cx, object, key, &own)) == VALUE_FALSE)
        return object_get_for(cx, object_shape(object)->prototype, key, receiver);
    return !(own.attributes & ACCESSOR) ? own.value
           : is_undefined(own.getter)   ? own.getter
                                        : call(cx, own.getter, receiver, NULL, 0);
}

static Value mapped_define_own(Context *cx, Object *object, Key key, const Descriptor *given) {
    MappedArguments *arguments = (MappedArguments *)object;
    Value *slot = mapped_slot(arguments, key);
    Descriptor descriptor = *given;
    bool freezes = (given->has & HAS_WRITABLE) && !(given->attributes & WRITABLE);
    if (slot && freezes && !(given->has & HAS_VALUE)) {
        descriptor.value = *slot;
        descriptor.has |= HAS_VALUE;
    }
    if (given->has == HAS_VALUE && is_held(arguments, key)) {
        store(cx, arguments->values, &arguments->values->items[as_int(key)], given->value);
    } else {
        TRY(make_ordinary(cx, arguments));
        if (TRY(ordinary_define(cx, object, key, &descriptor)) == VALUE_FALSE) return VALUE_FALSE;
    }
    if (slot && (given->has & HAS_VALUE)) store(cx, arguments->scope, slot, given->value);
    if (freezes || (given->has & (HAS_GETTER | HAS_SETTER))) unmap(arguments, key);
    return VALUE_TRUE;
}

static Value mapped_remove(Context *cx, Object *object, Key key) {
    MappedArguments *arguments = (MappedArguments *)object;
    TRY(make_ordinary(cx, arguments));
    Value is_removed = TRY(ordinary_delete(cx, object, key));
    if (is_removed == VALUE_TRUE) unmap(arguments, key);
    return is_removed;
}

static Array *mapped_own_keys(Context *cx, Object *object) {
    TRY(make_ordinary(cx, (MappedArguments *)object));
    return ordinary_own_keys(cx, object);
}

static const ExoticOps mapped_operations = {
    .intercepts = is_element,
    .get_own = mapped_get_own,
    .define_own = mapped_define_own,
    .has = mapped_has,
    .get = mapped_get,
    .remove = mapped_remove,
    .own_keys = mapped_own_keys,
};

static const ObjectClass mapped_arguments_class = {
    .name = "Arguments",
    .size = sizeof(MappedArguments),
    .value_count = 3,
    .exotic = &mapped_operations,
};

static Shape *mapped_shape(Context *cx) {
    Value *slot = &cx->realm->slots[REALM_MAPPED_ARGUMENTS_SHAPE];
    if (LIKELY(*slot)) return (Shape *)*slot;
    const Key keys[] = {ATOM(length), ATOM(callee), SYMBOL(iterator)};
    Shape *shape = shape_root(cx, &mapped_arguments_class, INTRINSIC(cx, ObjectPrototype), COUNT_OF(keys));
    for (size_t i = 0; i < COUNT_OF(keys); i++) shape = shape_add(cx, shape, keys[i], HIDDEN);
    store(cx, cx->realm, slot, cell_value(shape));
    return shape;
}

/* Spec: CreateMappedArgumentsObject, from the unmapped one. */
Value runtime_map_arguments(Context *cx, const Value *operands, uint32_t count) {
    Array *values = as_array(operands[0]);
    Tuple *slots = TRY(tuple_new(cx, MIN(count - 2, values->length)));
    for (size_t i = 0; i < slots->count; i++)
        slots->items[i] = as_int(operands[i + 2]) < 0 ? VALUE_HOLE : operands[i + 2];
    MappedArguments *arguments = object_from_shape(cx, mapped_shape(cx), object_slot(&values->object, 0));
    arguments->scope = (Scope *)operands[1];
    arguments->slots = slots;
    arguments->values = values;
    return cell_value(arguments);
}
