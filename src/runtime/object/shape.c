#include "runtime/object/shape.h"

#include "base/hash.h"
#include "runtime/object/array.h"

enum {
    LONGEST_SEARCH = 8, /* a shape with more keys than this is searched through a table */
    TRIAL_OBJECTS = 8,
};

/* Storage: this header, then `capacity` keys, twice as many buckets, and `capacity` attribute bytes. */
struct KeyTable {
    uint32_t capacity; /* a power of two */
    uint32_t deleted;
    Key keys[];
};

/* Each holds a slot plus one, or 0. */
static uint32_t *table_buckets(KeyTable *table) {
    return (uint32_t *)(table->keys + table->capacity);
}

static uint8_t *table_attributes(KeyTable *table) {
    return (uint8_t *)(table_buckets(table) + (size_t)table->capacity * 2);
}

static KeyTable *table_new(Context *cx, uint32_t count) {
    uint32_t capacity = slots_capacity(MAX(count, 1));
    KeyTable *table =
        TRY(heap_alloc_storage(&cx->heap, sizeof *table + capacity * (sizeof(Key) + 2 * sizeof(uint32_t) + 1)));
    table->capacity = capacity;
    return table;
}

static void table_set(KeyTable *table, uint32_t slot, Key key, uint8_t attributes) {
    uint32_t *buckets = table_buckets(table), mask = table->capacity * 2 - 1, probe = hash_word(key);
    while (buckets[probe & mask]) probe++;
    buckets[probe & mask] = slot + 1;
    table->keys[slot] = key;
    table_attributes(table)[slot] = attributes;
}

/* Compacting closes the gaps that deleted keys left. */
static KeyTable *table_copy(Context *cx, KeyTable *from, uint32_t count, uint32_t room, bool compacts) {
    KeyTable *table = TRY(table_new(cx, room));
    for (uint32_t i = 0, slot = 0; i < count; i++) {
        if (from->keys[i]) table_set(table, compacts ? slot++ : i, from->keys[i], table_attributes(from)[i]);
    }
    table->deleted = compacts ? 0 : from->deleted;
    return table;
}

static KeyTable *shape_table(Context *cx, Shape *shape) {
    if (LIKELY(shape->table)) return shape->table;
    KeyTable *table = table_new(cx, shape->count);
    for (const Shape *link = shape; link->parent; link = link->parent) {
        if (link->key) table_set(table, link->count - 1, link->key, link->attributes);
    }
    STORE(cx, shape, table, table);
    return table;
}

Property shape_find(Context *cx, Shape *shape, Key key) {
    if (!shape->table && shape->count <= LONGEST_SEARCH) {
        for (const Shape *link = shape; link; link = link->parent) {
            if (link->key == key) return (Property){(int32_t)link->count - 1, link->attributes};
        }
        return (Property){-1, 0};
    }
    KeyTable *table = shape_table(cx, shape);
    /* Integer keys that were added in order need no hashing. */
    uint32_t guess = (uint32_t)(key - table->keys[0]);
    if (is_int(key) && guess < shape->count && table->keys[guess] == key)
        return (Property){(int32_t)guess, table_attributes(table)[guess]};
    const uint32_t *buckets = table_buckets(table);
    for (uint32_t mask = table->capacity * 2 - 1, probe = hash_word(key), entry; (entry = buckets[probe & mask]);
         probe++) {
        if (table->keys[entry - 1] == key) return (Property){(int32_t)entry - 1, table_attributes(table)[entry - 1]};
    }
    return (Property){-1, 0};
}

ShapeKeys shape_keys(Context *cx, Shape *shape) {
    KeyTable *table = shape_table(cx, shape);
    return (ShapeKeys){table->keys, table_attributes(table), shape->count};
}

static uint32_t hash_of(const void *a, uint64_t b, uint32_t c) {
    return key_hash((uintptr_t)a * 31 + b) + c;
}

static uint16_t flags_for_key(Key key, uint8_t attributes) {
    uint32_t index;
    if (key_to_index(key, &index)) return SHAPE_HAS_INDEXES | SHAPE_HAS_SPECIAL;
    return is_symbol(key) || (attributes & ATTRIBUTE_MASK) != PLAIN ? SHAPE_HAS_SPECIAL : 0;
}

Shape *shape_root(Context *cx, const ObjectClass *class, Object *prototype, uint32_t inline_capacity) {
    uint32_t hash = hash_of(class, cell_value(prototype), inline_capacity), probe = weak_table_start(hash);
    /* A root keeps the capacity it was asked for in `attributes`. */
    for (Shape *shape; (shape = weak_table_next(&cx->transitions, hash, &probe));) {
        bool is_same = shape->class == class && shape->prototype == prototype && shape->attributes == inline_capacity;
        if (is_same && !shape->parent) return shape;
    }
    bool learns = inline_capacity == LEARN_INLINE_SLOTS;
    Shape *shape = heap_alloc(&cx->heap, sizeof(Shape), KIND_SHAPE);
    shape->hash = hash;
    shape->class = class;
    shape->prototype = prototype;
    shape->root = shape;
    shape->attributes = (uint8_t)inline_capacity;
    shape->inline_capacity = learns ? MAX_INLINE_SLOTS : (uint8_t)inline_capacity;
    Intrinsic parent = prototype ? object_shape(prototype)->intrinsic : INTRINSIC_None;
    shape->lacks_then = (class == &plain_class || class == &array_class) &&
                        (parent == INTRINSIC_ObjectPrototype || parent == INTRINSIC_ArrayPrototype) &&
                        (intrinsic_realm(prototype)->protectors & PROTECTOR_NO_THEN);
    shape->trial_left = learns ? TRIAL_OBJECTS : 0;
    weak_table_add(&cx->heap, &cx->transitions, shape);
    return shape;
}

static Shape *shape_copy(Context *cx, const Shape *from) {
    Shape *shape = heap_alloc(&cx->heap, sizeof(Shape), KIND_SHAPE);
    shape->cell.flags = from->cell.flags;
    shape->count = from->count;
    shape->class = from->class;
    shape->prototype = from->prototype;
    shape->root = from->root;
    shape->inline_count = from->inline_count;
    shape->reshapes = from->reshapes;
    return shape;
}

static void count_slot(Shape *shape, Key key, uint8_t attributes) {
    Shape *root = shape->root;
    if (shape->count == shape->inline_count && shape->count < root->inline_capacity) {
        shape->inline_count++;
        root->most_used = MAX(root->most_used, shape->inline_count);
    }
    shape->count++;
    shape->cell.flags |= flags_for_key(key, attributes) | (attributes & ENUMERABLE ? SHAPE_HAS_ENUMERABLE : 0);
}

/* With no key, the transition adds `flag` instead of a property. */
static Shape *transition(Context *cx, Shape *parent, Key key, uint8_t attributes, uint16_t flag) {
    uint32_t hash = hash_of(parent, key, attributes), probe = weak_table_start(hash);
    for (Shape *shape; (shape = weak_table_next(&cx->transitions, hash, &probe));) {
        if (shape->parent == parent && shape->key == key && shape->attributes == attributes) return shape;
    }
    Shape *shape = shape_copy(cx, parent);
    shape->cell.flags |= flag;
    shape->lacks_then = parent->lacks_then && key != ATOM(then);
    shape->hash = hash;
    shape->parent = parent;
    shape->key = key;
    shape->attributes = attributes;
    weak_table_add(&cx->heap, &cx->transitions, shape);
    if (!key) return shape;
    count_slot(shape, key, attributes);
    /* An object that is being filled moves on, so its table does too. Building one for each step would be quadratic. */
    if (parent->table && parent->count > LONGEST_SEARCH && parent->count < parent->table->capacity) {
        shape->table = parent->table;
        parent->table = NULL;
        table_set(shape->table, parent->count, key, attributes);
    }
    return shape;
}

Shape *shape_add(Context *cx, Shape *shape, Key key, uint8_t attributes) {
    Shape *last = shape->last_child;
    if (last && last->key == key && last->attributes == attributes) return last;
    return shape->last_child = transition(cx, shape, key, attributes, 0);
}

void shape_forget(const void *dead) {
    Shape *parent = ((const Shape *)dead)->parent;
    if (parent && parent->last_child == dead) parent->last_child = NULL;
}

Shape *shape_with_flag(Context *cx, Shape *shape, uint8_t flag) {
    return shape_is(shape, flag) ? shape : transition(cx, shape, 0, flag, flag);
}

Shape *shape_for_keys(Context *cx, const Key *keys, uint32_t count) {
    uint32_t capacity = count ? (uint32_t)MIN(align_up(count, 2), MAX_INLINE_SLOTS) : 4;
    Shape *shape = shape_root(cx, &plain_class, INTRINSIC(cx, ObjectPrototype), capacity);
    for (uint32_t i = 0; i < count; i++) shape = shape_add(cx, shape, keys[i], PLAIN);
    return shape;
}

/* ---- Dictionaries */

Shape *shape_new_dictionary(Context *cx, Shape *shape) {
    KeyTable *table = shape_table(cx, shape);
    if (!shape_is(shape, SHAPE_DICTIONARY)) table = table_copy(cx, table, shape->count, shape->count + 1, false);
    Shape *dictionary = shape_copy(cx, shape);
    dictionary->cell.flags = (shape->cell.flags | SHAPE_DICTIONARY) & ~(SHAPE_CACHED | SHAPE_CACHED_ABSENT);
    dictionary->table = table;
    if (shape_is(shape, SHAPE_DICTIONARY)) {
        dictionary->key = shape->key;
        dictionary->intrinsic = shape->intrinsic;
        /* A cache may keep the old one alive, but nothing looks inside it again. */
        shape->table = NULL;
        shape->count = 0;
    }
    return dictionary;
}

bool dictionary_reserve(Context *cx, Shape *shape, uint32_t extra) {
    uint32_t needed = shape->count + extra;
    if (needed > shape->table->capacity)
        STORE(cx, shape, table, TRY(table_copy(cx, shape->table, shape->count, needed, false)));
    return true;
}

void dictionary_add(Context *cx, Shape *shape, Key key, uint8_t attributes) {
    table_set(shape->table, shape->count, key, attributes);
    store(cx, shape, &shape->table->keys[shape->count], key);
    count_slot(shape, key, attributes);
}

void dictionary_remove(Shape *shape, uint32_t slot) {
    shape->table->keys[slot] = VALUE_HOLE;
    shape->table->deleted++;
}

bool dictionary_wants_compaction(const Shape *shape) {
    return shape->table->deleted > LONGEST_SEARCH && shape->table->deleted > shape->count / 2;
}

void dictionary_compact(Context *cx, Object *object) {
    Shape *shape = object_shape(object);
    KeyTable *old = shape->table;
    uint32_t count = shape->count - old->deleted;
    KeyTable *table = table_copy(cx, old, shape->count, count + 1, true);
    if (!table) return;
    for (uint32_t i = 0, slot = 0; i < shape->count; i++) {
        if (old->keys[i]) *shape_slot(shape, object, slot++) = *shape_slot(shape, object, i);
    }
    shape->count = count;
    shape->inline_count = (uint8_t)MIN(shape->inline_count, count);
    STORE(cx, shape, table, table);
    heap_barrier_all(&cx->heap, object);
}

void shape_trace(Heap *heap, Shape *shape) {
    heap_mark_cell(heap, shape->prototype);
    heap_mark_cell(heap, shape->parent);
    heap_mark_cell(heap, shape->root);
    heap_mark_cell(heap, shape->enumeration);
    heap_mark(heap, shape->key);
    heap_mark_storage(heap, shape->table);
    if (shape_is(shape, SHAPE_DICTIONARY) && shape->table) heap_mark_values(heap, shape->table->keys, shape->count);
}

void shapes_invalidate_lacks_then(Context *cx, const Object *prototype) {
    cx->then_invalidation_count += cx->then_invalidation_count < MAX_THEN_INVALIDATIONS;
    object_shape(prototype)->cell.flags &= ~SHAPE_NO_THEN;
    for (uint32_t i = 0; i <= cx->transitions.mask; i++) {
        Shape *shape = weak_table_entry_cell(cx->transitions.entries[i]);
        const Object *link = shape && shape->lacks_then ? shape->prototype : nullptr;
        while (link && link != prototype) link = object_shape(link)->prototype;
        if (link) shape->lacks_then = false;
    }
    if (cx->invalidate) cx->invalidate(cx, &cx->transitions, 0, 0);
}
