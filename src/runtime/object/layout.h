/* runtime/object/layout.h: changing which properties an object has and where they are, with no checks of what the
 * language allows. Each change keeps caches and watchpoints right. Nothing here runs script. */
#pragma once

#include "runtime/object/object.h"

static inline void layout_set_shape(Context *cx, Object *object, Shape *shape) {
    object->cell.shape = ref_of(shape);
    heap_barrier(&cx->heap, object, cell_value(shape));
}

/* Makes the object a dictionary whose shape has none of the SHAPE_CACHED flags in `spoiled`. */
Shape *layout_own_dictionary(Context *cx, Object *object, uint16_t spoiled);
/* For --log=ic, before an object that a script uses becomes one. */
void layout_log_dictionary(Context *cx, const Object *object, const char *reason);
/* Settles the size of the objects that a root with LEARN_INLINE_SLOTS makes. */
void shape_end_trial(Shape *root);
/* Makes room in Object.slots for one more than the `count` that it holds. */
[[nodiscard]] bool layout_grow_slots(Context *cx, Object *object, uint32_t count);
void layout_reconfigure(Context *cx, Object *object, Key key, uint32_t slot, uint8_t attributes);
void layout_remove(Context *cx, Object *object, Key key, uint32_t slot);
void layout_set_prototype(Context *cx, Object *object, Object *prototype);
void layout_prevent_extensions(Context *cx, Object *object);
/* Makes every property but the private ones non-configurable, and read-only too if `frozen`. */
void layout_restrict(Context *cx, Object *object, bool frozen);

/* Whether a SHAPE_FRESH function has yet to make this key. */
static inline bool is_fresh_key(Key key) {
    return key == ATOM(prototype) || key == ATOM(name) || key == ATOM(length) || key == ATOM(caller) ||
           key == ATOM(arguments);
}

enum { MAX_EARLY_KEYS = 4 };

/* Whether a SHAPE_FRESH function can gain this key without making those. A generator function has another use for its
 * slots. */
static inline bool stays_fresh(const Shape *shape, Key key) {
    Intrinsic parent = shape->prototype ? object_shape(shape->prototype)->intrinsic : INTRINSIC_None;
    return (parent == INTRINSIC_FunctionPrototype || parent == INTRINSIC_AsyncFunctionPrototype) &&
           shape->count < MAX_EARLY_KEYS && !is_int(key) && !is_fresh_key(key);
}

/* Makes the value of a LAZY property, and answers as object_find does. */
Property object_make_lazy(Context *cx, Object *object, Key key, Property property);
void object_trace(Heap *heap, Object *object);
