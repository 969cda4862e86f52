/* A word of the index is 0 (never used), REMOVED, or an entry's number plus one, under the high bits of its
 * key's hash. */
#include "runtime/object/collection.h"

#include "base/hash.h"
#include "runtime/object/bigint.h"

#include <stdlib.h>

enum { MIN_CAPACITY = 4, MAX_CAPACITY = 1 << 26, REMOVED = INT32_MIN };

static uint32_t *index_of(const Collection *collection) {
    return (uint32_t *)(collection->entries + collection->capacity);
}

/* Spec: CanonicalizeKeyedCollectionKey. Afterwards equal numbers have equal bits. */
static Value canonical_key(Value key) {
    return UNLIKELY(is_double(key)) ? number_value(as_double(key) + 0.0) : key;
}

static bool is_compared_by_content(Value key) {
    return is_string(key) || is_bigint(key);
}

ALWAYS_INLINE uint32_t hash_of(Context *cx, Value key) {
    if (is_string(key)) return string_hash(cx, as_string(key));
    if (LIKELY(!is_bigint(key))) return hash_word(key);
    uint64_t state = 0;
    for (int64_t i = 0; i < labs(as_bigint(key)->size); i++) state = hash_combine(state, as_bigint(key)->limbs[i]);
    return hash_word(state);
}

static bool same_content(Context *cx, Value key, Value other) {
    if (!other || !has_kind(other, as_cell(key)->kind)) return false;
    return is_string(key) ? string_equal(cx, as_string(key), as_string(other))
                          : !bigint_compare(as_bigint(key), as_bigint(other));
}

/* The word of the index that leads to `key`, or NULL. */
ALWAYS_INLINE uint32_t *find_word(Context *cx, Collection *collection, Value key, uint32_t hash) {
    if (!collection->size) return NULL;
    uint32_t mask = 2 * collection->capacity - 1, *index = index_of(collection);
    for (uint32_t probe = hash, word; (word = index[probe & mask]); probe++) {
        if (((word ^ hash) & ~mask) || word == (uint32_t)REMOVED) continue;
        Value other = collection->entries[(word & mask) - 1].key;
        if (other == key || (is_compared_by_content(key) && same_content(cx, key, other))) return &index[probe & mask];
    }
    return NULL;
}

static CollectionEntry *entry_at(Collection *collection, const uint32_t *word) {
    return word ? &collection->entries[(*word & (2 * collection->capacity - 1)) - 1] : NULL;
}

static CollectionEntry *append_entry(Collection *collection, uint32_t hash) {
    uint32_t mask = 2 * collection->capacity - 1, *index = index_of(collection), probe = hash;
    while (index[probe & mask] & mask) probe++;
    index[probe & mask] = (hash & ~mask) | ++collection->used;
    collection->size++;
    return &collection->entries[collection->used - 1];
}

/* Gives `target` new storage that holds the live entries of `source`, which may be the same collection. */
static bool rebuild(Context *cx, Collection *target, Collection *source) {
    uint32_t capacity = MIN_CAPACITY;
    while (capacity < source->size + source->size / 2 + 1) capacity *= 2;
    if (capacity > MAX_CAPACITY)
        FAIL(throw_range_error(cx, "%s maximum size exceeded", object_class(&target->object)->name));
    CollectionEntry *storage = TRY(heap_alloc_storage(&cx->heap, capacity * (sizeof *storage + 2 * sizeof(uint32_t))));
    const CollectionEntry *entries = source->entries;
    uint32_t used = source->used;
    target->next_serial = source->next_serial;
    collection_clear(target);
    target->capacity = capacity;
    STORE(cx, target, entries, storage);
    for (uint32_t i = 0; i < used; i++) {
        if (entries[i].key) *append_entry(target, hash_of(cx, entries[i].key)) = entries[i];
    }
    return true;
}

CollectionEntry *collection_find(Context *cx, Collection *collection, Value key) {
    key = canonical_key(key);
    return entry_at(collection, find_word(cx, collection, key, hash_of(cx, key)));
}

bool collection_set(Context *cx, Collection *collection, Value key, Value value) {
    key = canonical_key(key);
    uint32_t hash = hash_of(cx, key);
    CollectionEntry *entry = entry_at(collection, find_word(cx, collection, key, hash));
    if (!entry) {
        if (collection->used == collection->capacity) TRY(rebuild(cx, collection, collection));
        entry = append_entry(collection, hash);
        entry->serial = ++collection->next_serial;
        store(cx, collection, &entry->key, key);
    }
    store(cx, collection, &entry->value, value);
    return true;
}

bool collection_delete(Context *cx, Collection *collection, Value key) {
    key = canonical_key(key);
    uint32_t *word = TRY(find_word(cx, collection, key, hash_of(cx, key)));
    CollectionEntry *entry = entry_at(collection, word);
    entry->key = entry->value = VALUE_HOLE;
    *word = (uint32_t)REMOVED;
    collection->size--;
    while (collection->first < collection->used && !collection->entries[collection->first].key) collection->first++;
    if (collection->capacity > 64 && collection->size < collection->capacity / 16) rebuild(cx, collection, collection);
    return true;
}

void collection_clear(Collection *collection) {
    collection->entries = NULL;
    collection->capacity = collection->used = collection->size = collection->first = 0;
}

bool collection_copy(Context *cx, Collection *target, Collection *source) {
    return rebuild(cx, target, source);
}

uint32_t collection_find_serial(const Collection *collection, uint64_t serial) {
    uint32_t low = collection->first, high = collection->used;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (collection->entries[middle].serial <= serial) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* ---- The collector's view */

static void trace_strongly(Heap *heap, Object *object) {
    Collection *collection = (Collection *)object;
    if (collection->entries) heap_mark_storage(heap, collection->entries);
    for (uint32_t i = collection->first; i < collection->used; i++) {
        heap_mark(heap, collection->entries[i].key);
        heap_mark(heap, collection->entries[i].value);
    }
}

static void trace_weakly(Heap *heap, Object *object) {
    Collection *collection = (Collection *)object;
    if (!collection->entries) return;
    heap_mark_storage(heap, collection->entries);
    heap_defer_weak(heap, &object->cell);
}

static void trace_ephemerons(Heap *heap, Object *object) {
    Collection *collection = (Collection *)object;
    for (uint32_t i = collection->first; i < collection->used; i++)
        heap_mark_ephemeron(heap, collection->entries[i].key, collection->entries[i].value);
}

/* The index still leads to a swept entry, which matches no key. */
static void sweep_ephemerons(Heap *heap, Object *object) {
    Collection *collection = (Collection *)object;
    for (uint32_t i = collection->first; i < collection->used; i++) {
        CollectionEntry *entry = &collection->entries[i];
        if (heap_is_marked(heap, entry->key)) continue;
        entry->key = entry->value = VALUE_HOLE;
        collection->size--;
    }
}

#define WEAK_TRACING .trace = trace_weakly, .trace_weak = trace_ephemerons, .sweep_weak = sweep_ephemerons

const ObjectClass map_class = {"Map", .size = sizeof(Collection), .trace = trace_strongly};
const ObjectClass set_class = {"Set", .size = sizeof(Collection), .trace = trace_strongly};
const ObjectClass weak_map_class = {"WeakMap", .size = sizeof(Collection), WEAK_TRACING};
const ObjectClass weak_set_class = {"WeakSet", .size = sizeof(Collection), WEAK_TRACING};

Collection *map_new(Context *cx) {
    return object_alloc(cx, common_shape(cx, SHAPE_MAP), sizeof(Collection));
}

Collection *set_new(Context *cx) {
    return object_alloc(cx, common_shape(cx, SHAPE_SET), sizeof(Collection));
}
