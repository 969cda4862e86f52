/* runtime/object/object.c: the ordinary internal methods, and the dispatch to exotic ones. */
#include "runtime/object/convert.h"
#include "runtime/object/function.h"
#include "runtime/object/layout.h"

#include <stdlib.h>

static const ExoticOps *exotic_of(const Object *object) {
    return object_class(object)->exotic;
}

static bool is_extensible(const Object *object) {
    return !shape_is(object_shape(object), SHAPE_NOT_EXTENSIBLE);
}

/* ---- Prototypes and extensibility */

Value object_get_prototype(Context *cx, Object *object) {
    const Shape *shape = object_shape(object);
    const ExoticOps *ops = shape->class->exotic;
    if (UNLIKELY(ops && ops->get_prototype)) return ops->get_prototype(cx, object);
    return shape->prototype ? cell_value(shape->prototype) : VALUE_NULL;
}

PRIVATE_SYMBOL(former_prototype_key);

Value ordinary_set_prototype(Context *cx, Object *object, Object *prototype) {
    if (object_shape(object)->prototype == prototype) return VALUE_TRUE;
    if (!is_extensible(object) || object_shape(object)->intrinsic == INTRINSIC_ObjectPrototype) return VALUE_FALSE;
    for (Object *link = prototype; link; link = object_shape(link)->prototype) {
        if (link == object) return VALUE_FALSE;
        if (is_proxy(cell_value(link))) break;
    }
    Object *former = object_shape(object)->prototype;
    bool is_plain = object_class(object) == &plain_class || object->cell.kind == KIND_INDEXED;
    if (!prototype && is_plain && former != INTRINSIC(cx, ObjectPrototype)) {
        TRY(object_set_private(cx, object, cell_value(&former_prototype_key), cell_value(former)));
    }
    layout_set_prototype(cx, object, prototype);
    return VALUE_TRUE;
}

Value object_set_prototype(Context *cx, Object *object, Object *prototype) {
    const ExoticOps *ops = exotic_of(object);
    return (ops && ops->set_prototype ? ops->set_prototype : ordinary_set_prototype)(cx, object, prototype);
}

Value object_is_extensible(Context *cx, Object *object) {
    const ExoticOps *ops = exotic_of(object);
    return ops && ops->is_extensible ? ops->is_extensible(cx, object) : boolean_value(is_extensible(object));
}

Value ordinary_prevent_extensions(Context *cx, Object *object) {
    layout_prevent_extensions(cx, object);
    return VALUE_TRUE;
}

Value object_prevent_extensions(Context *cx, Object *object) {
    const ExoticOps *ops = exotic_of(object);
    return (ops && ops->prevent_extensions ? ops->prevent_extensions : ordinary_prevent_extensions)(cx, object);
}

/* ---- Own properties */

static Descriptor describe(Object *object, Property property) {
    Value value = *object_slot(object, property.slot);
    uint8_t attributes = property.attributes & ATTRIBUTE_MASK;
    if (!(attributes & ACCESSOR)) return data_descriptor(value, attributes);
    return accessor_descriptor(((Accessor *)value)->getter, ((Accessor *)value)->setter, attributes);
}

Value ordinary_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    Property property = object_find(cx, object, key);
    if (property.slot < 0) return property.slot == -1 ? VALUE_FALSE : EXCEPTION;
    *out = describe(object, property);
    return VALUE_TRUE;
}

Value object_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    const ExoticOps *ops = shape_intercepts(object_shape(object), key);
    return (ops && ops->get_own ? ops->get_own : ordinary_get_own)(cx, object, key, out);
}

static bool is_accessor_descriptor(const Descriptor *descriptor) {
    return descriptor->has & (HAS_GETTER | HAS_SETTER);
}

static bool is_data_descriptor(const Descriptor *descriptor) {
    return descriptor->has & (HAS_VALUE | HAS_WRITABLE);
}

bool is_compatible_descriptor(Context *cx, bool extensible, const Descriptor *descriptor, const Descriptor *current) {
    if (!current) return extensible;
    if (current->attributes & CONFIGURABLE) return true;
    uint8_t changed = (descriptor->attributes ^ current->attributes) & descriptor->has & PLAIN;
    if (changed & (CONFIGURABLE | ENUMERABLE)) return false;
    if (is_accessor_descriptor(current)) {
        if ((descriptor->has & HAS_GETTER) && descriptor->getter != current->getter) return false;
        if ((descriptor->has & HAS_SETTER) && descriptor->setter != current->setter) return false;
        return !is_data_descriptor(descriptor);
    }
    if (is_accessor_descriptor(descriptor)) return false;
    if (current->attributes & WRITABLE) return true;
    return !changed && (!(descriptor->has & HAS_VALUE) || same_value(cx, descriptor->value, current->value));
}

/* The properties of a SHAPE_FRESH function move when it makes its own, which any such change would have it do. */
static Property find_to_change(Context *cx, Object *object, Key key) {
    Property property = object_find(cx, object, key);
    if (property.slot < 0 || !shape_is(object_shape(object), SHAPE_FRESH)) return property;
    function_materialize(cx, (Function *)object);
    return object_find(cx, object, key);
}

/* Spec: ValidateAndApplyPropertyDescriptor */
Value ordinary_define(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    Property property = find_to_change(cx, object, key);
    if (property.slot < -1) return EXCEPTION;
    bool exists = property.slot >= 0;
    Descriptor old = exists ? describe(object, property) : (Descriptor){0};
    if (!is_compatible_descriptor(cx, is_extensible(object), descriptor, exists ? &old : NULL)) return VALUE_FALSE;

    uint8_t given = descriptor->has & PLAIN;
    uint8_t attributes = (old.attributes & PLAIN & ~given) | (descriptor->attributes & given);
    Value value = descriptor->has & HAS_VALUE ? descriptor->value : hole_to_undefined(old.value);
    if (is_accessor_descriptor(descriptor) || (is_accessor_descriptor(&old) && !is_data_descriptor(descriptor))) {
        attributes = (attributes & ~WRITABLE) | ACCESSOR;
        Value getter = descriptor->has & HAS_GETTER ? descriptor->getter : hole_to_undefined(old.getter);
        Value setter = descriptor->has & HAS_SETTER ? descriptor->setter : hole_to_undefined(old.setter);
        value = cell_value(accessor_new(cx, getter, setter));
    }
    if (!exists) return boolean_value(TRY(object_add(cx, object, key, value, attributes)));
    if (attributes != old.attributes) {
        layout_reconfigure(cx, object, key, property.slot, attributes);
        property.attributes = attributes;
    }
    object_overwrite(cx, object, key, property, value);
    return VALUE_TRUE;
}

Value object_try_define(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    const ExoticOps *ops = shape_intercepts(object_shape(object), key);
    return (ops && ops->define_own ? ops->define_own : ordinary_define)(cx, object, key, descriptor);
}

Value ordinary_delete(Context *cx, Object *object, Key key) {
    Property property = find_to_change(cx, object, key);
    if (property.slot < 0) return property.slot == -1 ? VALUE_TRUE : EXCEPTION;
    if (!(property.attributes & CONFIGURABLE)) return VALUE_FALSE;
    layout_remove(cx, object, key, property.slot);
    return VALUE_TRUE;
}

Value object_try_delete(Context *cx, Object *object, Key key) {
    const ExoticOps *ops = shape_intercepts(object_shape(object), key);
    return (ops && ops->remove ? ops->remove : ordinary_delete)(cx, object, key);
}

static int compare_indexes(const void *a, const void *b) {
    uint32_t left, right;
    key_to_index(*(const Key *)a, &left);
    key_to_index(*(const Key *)b, &right);
    return (left > right) - (left < right);
}

Array *ordinary_own_keys(Context *cx, Object *object) {
    if (shape_is(object_shape(object), SHAPE_FRESH)) function_materialize(cx, (Function *)object);
    Shape *shape = object_shape(object);
    Array *list = TRY(array_new(cx, shape->count));
    ShapeKeys keys = shape_keys(cx, shape);
    enum { INDEXES, NAMES, SYMBOLS };
    int last = shape_is(shape, SHAPE_HAS_SPECIAL) ? SYMBOLS : NAMES;
    for (int group = shape_is(shape, SHAPE_HAS_INDEXES) ? INDEXES : NAMES; group <= last; group++) {
        bool is_sorted = true;
        for (uint32_t i = 0, index, previous = 0; i < keys.count; i++) {
            Key key = keys.keys[i];
            if (!key || is_private_key(key)) continue;
            if (group != (key_to_index(key, &index) ? INDEXES : is_symbol(key) ? SYMBOLS : NAMES)) continue;
            list->items[list->length++] = key;
            is_sorted &= index >= previous;
            previous = index;
        }
        if (group == INDEXES && !is_sorted) qsort(list->items, list->length, sizeof(Key), compare_indexes);
    }
    heap_barrier_all(&cx->heap, list);
    return list;
}

Array *object_own_keys(Context *cx, Object *object) {
    const ExoticOps *ops = exotic_of(object);
    return (ops && ops->own_keys ? ops->own_keys : ordinary_own_keys)(cx, object);
}

/* ---- Along the prototype chain */

Value object_has(Context *cx, Object *object, Key key) {
    for (; object; object = object_shape(object)->prototype) {
        const ExoticOps *ops = shape_intercepts(object_shape(object), key);
        if (ops && ops->has) return ops->has(cx, object, key);
        Value found = object_has_own(cx, object, key);
        if (found != VALUE_FALSE) return found;
    }
    return VALUE_FALSE;
}

Value object_has_own(Context *cx, Object *object, Key key) {
    Descriptor unused;
    Shape *shape = object_shape(object);
    if (shape_intercepts(shape, key) || shape_is(shape, SHAPE_FRESH)) return object_get_own(cx, object, key, &unused);
    return boolean_value(shape_find(cx, shape, key).slot >= 0);
}

static Value call_getter(Context *cx, Value getter, Value receiver) {
    return is_undefined(getter) ? getter : call(cx, getter, receiver, NULL, 0);
}

Value object_get_for(Context *cx, Object *object, Key key, Value receiver) {
    for (; object; object = object_shape(object)->prototype) {
        const ExoticOps *ops = shape_intercepts(object_shape(object), key);
        if (UNLIKELY(ops)) {
            if (ops->get) return ops->get(cx, object, key, receiver);
            Descriptor own;
            if (TRY(object_get_own(cx, object, key, &own)) == VALUE_FALSE) continue;
            return is_accessor_descriptor(&own) ? call_getter(cx, own.getter, receiver) : own.value;
        }
        Property property = object_find(cx, object, key);
        if (property.slot == -1) continue;
        TRY(property.slot >= 0);
        Value value = *object_slot(object, property.slot);
        return property.attributes & ACCESSOR ? call_getter(cx, ((Accessor *)value)->getter, receiver) : value;
    }
    return VALUE_UNDEFINED;
}

/* The steps of OrdinarySetWithOwnDescriptor that follow a writable data property, or none. */
static Value set_on_receiver(Context *cx, Value receiver, Key key, Value value) {
    if (!is_object(receiver)) return VALUE_FALSE;
    Descriptor existing, descriptor = data_descriptor(value, PLAIN);
    if (TRY(object_get_own(cx, as_object(receiver), key, &existing)) == VALUE_TRUE) {
        if (!(existing.attributes & WRITABLE)) return VALUE_FALSE;
        descriptor.has = HAS_VALUE;
    }
    return object_try_define(cx, as_object(receiver), key, &descriptor);
}

Value ordinary_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    bool is_direct = cell_value(object) == receiver && !shape_intercepts(object_shape(object), key);
    if (is_direct) {
        Property property = object_find(cx, object, key);
        if (property.attributes & WRITABLE) {
            object_overwrite(cx, object, key, property, value);
            return VALUE_TRUE;
        }
    }
    for (Object *link = object; link; link = object_shape(link)->prototype) {
        const ExoticOps *ops = shape_intercepts(object_shape(link), key);
        if (ops && ops->set && link != object) return ops->set(cx, link, key, value, receiver);
        Descriptor found;
        if (TRY(object_get_own(cx, link, key, &found)) == VALUE_FALSE) continue;
        if (found.attributes & WRITABLE) return set_on_receiver(cx, receiver, key, value);
        if (!is_accessor_descriptor(&found) || is_undefined(found.setter)) return VALUE_FALSE;
        TRY(call(cx, found.setter, receiver, &value, 1));
        return VALUE_TRUE;
    }
    if (!is_direct) return set_on_receiver(cx, receiver, key, value);
    return boolean_value(is_extensible(object) && TRY(object_add(cx, object, key, value, PLAIN)));
}

Value object_try_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    const ExoticOps *ops = shape_intercepts(object_shape(object), key);
    return (ops && ops->set ? ops->set : ordinary_set)(cx, object, key, value, receiver);
}
