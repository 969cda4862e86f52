#include "runtime/object/indexed.h"

#include "runtime/object/layout.h"

enum {
    FREE_INDEXES = 64, /* these are worth their room however few are used */
    MAX_SPREAD = 8,    /* beyond them, one index in this many must be used */
    FIRST_REVIEW = 16, /* a dictionary is looked at when it has this many keys, and each time they double */
    MAX_NAMES = 16,
};

static bool is_worth_room(size_t length, size_t used, size_t spread) {
    return length <= MIN(used * spread + FREE_INDEXES, DENSE_MAX_LENGTH);
}

static uint32_t count_used(const Array *table) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < table->length; i++) used += table->items[i] != VALUE_HOLE;
    return used;
}

static bool make_room(Context *cx, Array *table, size_t length) {
    TRY(array_reserve(cx, table, length));
    table->length = table->capacity;
    return true;
}

/* ---- Changing class. The new form is built aside and then copied in, so a failure changes nothing. */

static size_t known_size(const Shape *shape) {
    return shape->class->size + shape->root->inline_capacity * sizeof(Value);
}

static Object *new_twin(Context *cx, const Object *object, const ObjectClass *class) {
    const Shape *shape = object_shape(object);
    uint32_t capacity = (uint32_t)((known_size(shape) - class->size) / sizeof(Value));
    return object_from_shape(cx, shape_root(cx, class, shape->prototype, capacity), NULL);
}

static bool copy_properties(Context *cx, Object *twin, Object *object) {
    Shape *shape = object_shape(object);
    ShapeKeys keys = shape_keys(cx, shape);
    for (uint32_t i = 0; i < keys.count; i++) {
        Key key = keys.keys[i];
        Value value = *shape_slot(shape, object, i);
        if (is_int(key)) {
            store(cx, twin, &((Array *)twin)->items[as_int(key)], value);
        } else if (key) {
            TRY(object_add(cx, twin, key, value, keys.attributes[i] & ATTRIBUTE_MASK));
        }
    }
    return true;
}

static void become(Context *cx, Object *object, Object *twin) {
    Shape *shape = object_shape(twin);
    memcpy(&object->slots, &twin->slots, known_size(shape) - sizeof(Cell));
    object->cell = (Cell){twin->cell.shape, twin->cell.kind, object->cell.age};
    if (shape->class == &indexed_class) array_note_prototype((Array *)object, shape->prototype);
    heap_barrier_all(&cx->heap, object);
    /* The collector may still find the twin, which must not share what the object goes on to change. */
    memset(&twin->slots, 0, known_size(shape) - sizeof(Cell));
    layout_set_shape(cx, twin, shape->root);
}

bool indexed_make_plain(Context *cx, Object *object) {
    const Array *table = (Array *)object;
    Object *twin = new_twin(cx, object, &plain_class);
    TRY(copy_properties(cx, twin, object));
    for (uint32_t i = 0; i < table->length; i++) {
        if (table->items[i]) TRY(object_add(cx, twin, int_value((int32_t)i), table->items[i], PLAIN));
    }
    become(cx, object, twin);
    return true;
}

/* The room that the object's indexes and `index` need, or 0 if it should stay plain. */
static size_t room_needed(Context *cx, Shape *shape, uint32_t index) {
    size_t length = (size_t)index + 1, used = 1, names = 0;
    ShapeKeys keys = shape_keys(cx, shape);
    for (uint32_t i = 0; i < keys.count; i++) {
        if (!keys.keys[i]) continue;
        if (!key_to_index(keys.keys[i], &index)) {
            if (++names > MAX_NAMES || (keys.attributes[i] & LAZY)) return 0;
            continue;
        }
        if (keys.attributes[i] != PLAIN) return 0;
        length = MAX(length, (size_t)index + 1);
        used++;
    }
    /* Stricter than the rule for going back, so that no object keeps changing. */
    return is_worth_room(length, used, MAX_SPREAD / 2) ? length : 0;
}

bool indexed_consider(Context *cx, Object *object, uint32_t index) {
    Shape *shape = object_shape(object);
    bool is_due = shape_is(shape, SHAPE_DICTIONARY)
                      ? shape->count >= FIRST_REVIEW && (shape->count & (shape->count - 1)) == 0
                      : index < FREE_INDEXES;
    if (LIKELY(!is_due) || shape->class != &plain_class || shape_is(shape, SHAPE_WATCHED | SHAPE_NOT_EXTENSIBLE))
        return true;
    if (known_size(shape) < sizeof(Array) || shape_find(cx, shape, int_value((int32_t)index)).slot >= 0) return true;
    size_t length = room_needed(cx, shape, index);
    if (!length) return true;
    Object *twin = new_twin(cx, object, &indexed_class);
    TRY(make_room(cx, (Array *)twin, length));
    TRY(copy_properties(cx, twin, object));
    become(cx, object, twin);
    return true;
}

/* ---- The exotic methods */

static Value indexed_define_own(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    Array *table = (Array *)object;
    size_t length = (size_t)as_int(key) + 1;
    bool fits = is_int(key) && (length <= table->length || is_worth_room(length, count_used(table) + 1, MAX_SPREAD));
    if (!fits || !dense_accepts(table, key, descriptor)) {
        TRY(indexed_make_plain(cx, object));
        return ordinary_define(cx, object, key, descriptor);
    }
    TRY(make_room(cx, table, length));
    dense_define(cx, table, key, descriptor);
    return VALUE_TRUE;
}

/* A table that deletes have emptied is walked only once. */
static Array *indexed_own_keys(Context *cx, Object *object) {
    const Array *table = (Array *)object;
    if (is_worth_room(table->length, count_used(table), MAX_SPREAD * 4)) return array_own_keys(cx, object);
    TRY(indexed_make_plain(cx, object));
    return ordinary_own_keys(cx, object);
}

static const ExoticOps indexed_ops = DENSE_OPS(is_index_key, indexed_define_own, indexed_own_keys);

const ObjectClass indexed_class = {
    .name = "Object", .kind = KIND_INDEXED, .size = sizeof(Array), .trace = array_trace, .exotic = &indexed_ops};
