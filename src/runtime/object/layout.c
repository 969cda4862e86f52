#include "runtime/object/layout.h"

#include "runtime/interpreter/frame.h"
#include "runtime/object/function.h"
#include "runtime/object/watch.h"

#include <stdio.h>

enum {
    MAX_SHARED_INDEXES = 8, /* higher ones would fill the transition table with shapes that are never shared */
    LONGEST_SHIFT = 8,      /* deleting from the middle of a larger object makes it a dictionary */
    LONGEST_REBUILD = 24,   /* reconfiguring a larger object makes it a dictionary */
};

const ObjectClass plain_class = {.name = "Object", .kind = KIND_OBJECT, .size = sizeof(Object)};

/* ---- Creating */

void shape_end_trial(Shape *root) {
    root->trial_left = 0;
    root->inline_capacity = (uint8_t)align_up(root->most_used, 2);
}

void *object_from_shape(Context *cx, Shape *shape, const Value *values) {
    Shape *root = shape->root;
    const ObjectClass *class = shape->class;
    if (UNLIKELY(root->trial_left) && --root->trial_left == 0) shape_end_trial(root);
    uint32_t inside = shape->inline_count, outside = shape->count - inside;
    Value *slots = outside ? heap_alloc_storage(&cx->heap, slots_capacity(outside) * sizeof(Value)) : NULL;
    Object *object = heap_alloc(&cx->heap, class->size + root->inline_capacity * sizeof(Value),
                                class->kind ? class->kind : KIND_OTHER);
    object->cell.shape = ref_of(shape);
    object->slots = slots;
    if (values) values_copy((Value *)((char *)object + class->size), values, inside);
    if (values) values_copy(slots, values + inside, outside);
    if (UNLIKELY(class->finalize)) heap_add_finalizer(&cx->heap, &object->cell);
    return object;
}

void *object_create(Context *cx, const ObjectClass *class, Object *prototype) {
    if (UNLIKELY(class->weight)) heap_charge(&cx->heap, class->weight);
    uint32_t capacity = class != &plain_class ? 0 : prototype ? LEARN_INLINE_SLOTS : 4;
    if (class == &plain_class && prototype == cx->realm->intrinsics[INTRINSIC_ObjectPrototype]) capacity = 4;
    return object_from_shape(cx, shape_root(cx, class, prototype, capacity), NULL);
}

Object *object_new(Context *cx) {
    return object_from_shape(cx, common_shape(cx, SHAPE_OBJECT), NULL);
}

Accessor *accessor_new(Context *cx, Value getter, Value setter) {
    Accessor *accessor = heap_alloc(&cx->heap, sizeof(Accessor), KIND_ACCESSOR);
    accessor->getter = getter;
    accessor->setter = setter;
    return accessor;
}

Tuple *tuple_new(Context *cx, size_t count) {
    Tuple *tuple = TRY(heap_alloc(&cx->heap, sizeof(Tuple) + count * sizeof(Value), KIND_TUPLE));
    tuple->count = count;
    return tuple;
}

void *custom_new(Context *cx, const CustomClass *class, size_t size) {
    Custom *custom = TRY(heap_alloc(&cx->heap, size, KIND_CUSTOM));
    custom->class = class;
    if (class->finalize) heap_add_finalizer(&cx->heap, &custom->cell);
    return custom;
}

void object_trace(Heap *heap, Object *object) {
    const Shape *shape = object_shape(object);
    const ObjectClass *class = shape->class;
    heap_mark_cell(heap, shape);
    heap_mark_values(heap, (Value *)(object + 1), class->value_count);
    heap_mark_values(heap, (Value *)((char *)object + class->size), shape->inline_count);
    if (object->slots) {
        heap_mark_storage(heap, object->slots);
        heap_mark_values(heap, object->slots, shape->count - shape->inline_count);
    }
    if (class->trace) class->trace(heap, object);
}

/* ---- Changing */

static Shape *settled_shape(Context *cx, Object *object) {
    if (UNLIKELY(shape_is(object_shape(object), SHAPE_FRESH))) function_materialize(cx, (Function *)object);
    return object_shape(object);
}

Shape *layout_own_dictionary(Context *cx, Object *object, uint16_t spoiled) {
    Shape *shape = settled_shape(cx, object);
    if (shape_is(shape, SHAPE_DICTIONARY) && !shape_is(shape, spoiled)) return shape;
    shape = shape_new_dictionary(cx, shape);
    shape->reshapes += shape->reshapes < UINT8_MAX;
    layout_set_shape(cx, object, shape);
    return shape;
}

void layout_log_dictionary(Context *cx, const Object *object, const char *reason) {
    if (LIKELY(!(cx->options.log & LOG_IC)) || shape_is(object_shape(object), SHAPE_DICTIONARY)) return;
    char message[128];
    snprintf(message, sizeof message, "an object goes to dictionary mode: %s", reason);
    log_here(cx, "ic", message);
}

static Shape *changing_dictionary(Context *cx, Object *object) {
    layout_log_dictionary(cx, object, "a property was deleted or reconfigured");
    return layout_own_dictionary(cx, object, SHAPE_CACHED | SHAPE_CACHED_ABSENT);
}

bool layout_grow_slots(Context *cx, Object *object, uint32_t count) {
    Value *slots = TRY(heap_alloc_storage(&cx->heap, slots_capacity(count + 1) * sizeof(Value)));
    if (count) memcpy(slots, object->slots, count * sizeof(Value));
    STORE(cx, object, slots, slots);
    return true;
}

bool object_add(Context *cx, Object *object, Key key, Value value, uint8_t attributes) {
    Shape *shape = object_shape(object), *next = NULL;
    if (UNLIKELY(shape_is(shape, SHAPE_FRESH)) && ((attributes & LAZY) || !stays_fresh(shape, key)))
        shape = settled_shape(cx, object);
    uint32_t slot = shape->count, outside = slot - shape->inline_count;
    bool is_inline = outside == 0 && slot < shape->root->inline_capacity;
    bool is_unusual =
        slot >= MAX_SHARED_KEYS || (is_int(key) && as_int(key) >= MAX_SHARED_INDEXES) || (attributes & LAZY);
    if (shape_is(shape, SHAPE_DICTIONARY) || is_unusual) {
        if (!(attributes & LAZY))
            layout_log_dictionary(cx, object, is_int(key) ? "it has integer keys" : "it has very many keys");
        shape = layout_own_dictionary(cx, object, SHAPE_CACHED_ABSENT);
        TRY(dictionary_reserve(cx, shape, 1));
    } else {
        next = shape_add(cx, shape, key, attributes);
    }
    bool is_watched = shape_is(shape, SHAPE_WATCHED);
    if (!is_inline && outside == slots_capacity(outside)) {
        TRY(layout_grow_slots(cx, object, outside));
        if (is_watched) watch_slots_moved(cx, object);
    }
    if (next) {
        layout_set_shape(cx, object, next);
    } else {
        dictionary_add(cx, shape, key, attributes);
    }
    store(cx, object, object_slot(object, slot), value);
    if (is_watched) watch_key_changed(cx, object, key, CHANGE_ADD);
    return true;
}

void object_overwrite(Context *cx, Object *object, Key key, Property property, Value value) {
    Shape *shape = object_shape(object);
    Value *slot = shape_slot(shape, object, (uint32_t)property.slot), old = *slot;
    store(cx, object, slot, value);
    if (LIKELY(!shape_is(shape, SHAPE_WATCHED)) || (property.attributes & MUTATED) || old == value) return;
    /* A global's first real value replaces a hole or undefined, and may still be its only one. */
    if (old && !is_undefined(old)) shape_keys(cx, shape).attributes[property.slot] |= MUTATED;
    watch_key_changed(cx, object, key, CHANGE_EXISTING);
}

/* Gives the object the shared shape that has these keys under `root`. The slots stay where they are. */
static void rebuild(Context *cx, Object *object, Shape *root, const Key *keys, const uint8_t *attributes) {
    const Shape *old = object_shape(object);
    Shape *shape = root;
    for (uint32_t i = 0; i < old->count; i++) shape = shape_add(cx, shape, keys[i], attributes[i]);
    if (shape_is(old, SHAPE_NOT_EXTENSIBLE)) shape = shape_with_flag(cx, shape, SHAPE_NOT_EXTENSIBLE);
    assert(shape->inline_count == old->inline_count);
    layout_set_shape(cx, object, shape);
}

void layout_reconfigure(Context *cx, Object *object, Key key, uint32_t slot, uint8_t attributes) {
    Shape *shape = object_shape(object);
    if (!shape_is(shape, SHAPE_DICTIONARY) && shape->count <= LONGEST_REBUILD) {
        uint8_t changed[LONGEST_REBUILD];
        ShapeKeys keys = shape_keys(cx, shape);
        memcpy(changed, keys.attributes, keys.count);
        changed[slot] = attributes;
        rebuild(cx, object, shape->root, keys.keys, changed);
        return;
    }
    shape = changing_dictionary(cx, object);
    shape->cell.flags |= SHAPE_HAS_SPECIAL | (attributes & ENUMERABLE ? SHAPE_HAS_ENUMERABLE : 0);
    shape_keys(cx, shape).attributes[slot] = attributes;
    if (shape_is(shape, SHAPE_WATCHED)) watch_key_changed(cx, object, key, CHANGE_EXISTING);
}

/* Closes the gap at `slot`, and gives the object the shared shape of the keys that are left. */
static void shift_down(Context *cx, Object *object, uint32_t slot) {
    Shape *old = object_shape(object), *shape = old, *later[LONGEST_SHIFT];
    uint32_t count = 0;
    for (; shape->count > slot + 1; shape = shape->parent) later[count++] = shape;
    for (shape = shape->parent; count--;) shape = shape_add(cx, shape, later[count]->key, later[count]->attributes);
    for (uint32_t i = slot; i < old->count; i++)
        store(cx, object, shape_slot(old, object, i), i < shape->count ? *shape_slot(old, object, i + 1) : VALUE_HOLE);
    assert(shape->inline_count == MIN(old->inline_count, shape->count));
    layout_set_shape(cx, object, shape);
}

void layout_remove(Context *cx, Object *object, Key key, uint32_t slot) {
    Shape *shape = object_shape(object);
    *shape_slot(shape, object, slot) = VALUE_HOLE;
    if (shape->parent && shape->key == key) {
        layout_set_shape(cx, object, shape->parent);
        return;
    }
    if (shape->class == &plain_class && shape->count <= LONGEST_SHIFT &&
        !shape_is(shape, SHAPE_DICTIONARY | SHAPE_NOT_EXTENSIBLE)) {
        /* A record meets the same delete again. A table whose keys are ever new does not, and would only
         * make shapes. */
        if (shape->has_lost_key) {
            shift_down(cx, object, slot);
            return;
        }
        shape->has_lost_key = true;
    }
    shape = changing_dictionary(cx, object);
    dictionary_remove(shape, slot);
    bool compacts = dictionary_wants_compaction(shape);
    if (compacts) dictionary_compact(cx, object);
    if (!shape_is(shape, SHAPE_WATCHED)) return;
    if (compacts) watch_slots_moved(cx, object);
    watch_key_changed(cx, object, key, CHANGE_EXISTING);
}

void layout_set_prototype(Context *cx, Object *object, Object *prototype) {
    Shape *shape = settled_shape(cx, object);
    if (shape->class->trace == array_trace) array_note_prototype((Array *)object, prototype);
    if (shape_is(shape, SHAPE_DICTIONARY)) {
        shape = changing_dictionary(cx, object);
        STORE(cx, shape, prototype, prototype);
        if (shape_is(shape, SHAPE_WATCHED)) watch_prototype_changed(cx, object);
        return;
    }
    ShapeKeys keys = shape_keys(cx, shape);
    rebuild(cx, object, shape_root(cx, shape->class, prototype, shape->root->inline_capacity), keys.keys,
            keys.attributes);
}

void layout_prevent_extensions(Context *cx, Object *object) {
    Shape *shape = settled_shape(cx, object);
    if (shape_is(shape, SHAPE_DICTIONARY)) {
        /* No cache adds to a dictionary. */
        shape->cell.flags |= SHAPE_NOT_EXTENSIBLE;
    } else {
        layout_set_shape(cx, object, shape_with_flag(cx, shape, SHAPE_NOT_EXTENSIBLE));
    }
}

void layout_restrict(Context *cx, Object *object, bool frozen) {
    uint8_t copy[MAX_SHARED_KEYS];
    Shape *shape = settled_shape(cx, object);
    bool is_dictionary = shape_is(shape, SHAPE_DICTIONARY);
    if (is_dictionary) shape = changing_dictionary(cx, object);
    ShapeKeys keys = shape_keys(cx, shape);
    uint8_t *attributes = is_dictionary ? keys.attributes : copy;
    for (uint32_t i = 0; i < keys.count; i++) {
        bool is_exempt = !keys.keys[i] || is_private_key(keys.keys[i]);
        attributes[i] = keys.attributes[i] & ~(is_exempt ? 0 : CONFIGURABLE | (frozen ? WRITABLE : 0));
    }
    if (!is_dictionary) {
        rebuild(cx, object, shape->root, keys.keys, copy);
        return;
    }
    shape->cell.flags |= SHAPE_HAS_SPECIAL;
    /* No value has changed, so the Protector bits hold; but caches that store through this prototype do not. */
    if (shape_is(shape, SHAPE_WATCHED)) watch_slots_moved(cx, object);
}

/* ---- Finding */

Property object_find(Context *cx, Object *object, Key key) {
    Shape *shape = object_shape(object);
    if (UNLIKELY(shape_is(shape, SHAPE_FRESH)) && is_fresh_key(key)) shape = settled_shape(cx, object);
    Property property = shape_find(cx, shape, key);
    return UNLIKELY(property.attributes & LAZY) ? object_make_lazy(cx, object, key, property) : property;
}

Value object_peek(Context *cx, Object *object, Key key) {
    for (; object && !shape_intercepts(object_shape(object), key); object = object_shape(object)->prototype) {
        Property property = object_find(cx, object, key);
        if (property.slot == -1) continue;
        return property.slot < 0 || (property.attributes & ACCESSOR) ? VALUE_HOLE : *object_slot(object, property.slot);
    }
    return VALUE_HOLE;
}

Value enumerated_value(Context *cx, Object *object, uint32_t slot, Key key) {
    if (is_int(key) && has_dense_items(&object->cell)) return dense_item(object, as_int(key));
    Shape *shape = object_shape(object);
    if (object->cell.kind != KIND_OBJECT || !shape_is(shape, SHAPE_DICTIONARY) || slot >= shape->count)
        return VALUE_HOLE;
    ShapeKeys keys = shape_keys(cx, shape);
    bool is_there = keys.keys[slot] == key && (keys.attributes[slot] & (ENUMERABLE | ACCESSOR | LAZY)) == ENUMERABLE;
    return is_there ? *shape_slot(shape, object, slot) : VALUE_HOLE;
}

Value object_get_private(Context *cx, Object *object, Key key) {
    Property property = shape_find(cx, object_shape(object), key);
    return property.slot < 0 ? VALUE_HOLE : *object_slot(object, property.slot);
}

bool object_set_private(Context *cx, Object *object, Key key, Value value) {
    Property property = shape_find(cx, object_shape(object), key);
    if (property.slot < 0) return object_add(cx, object, key, value, WRITABLE);
    object_overwrite(cx, object, key, property, value);
    return true;
}
