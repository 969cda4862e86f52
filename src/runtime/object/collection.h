/* runtime/object/collection.h: the insertion-ordered hash table behind Map, Set, WeakMap and WeakSet. Nothing here
 * runs script. */
#pragma once

#include "runtime/object/object.h"

typedef struct CollectionEntry {
    Value key; /* a hole once deleted */
    Value value;
    uint64_t serial; /* rises with each insertion, so a cursor can find its place after the entries have moved */
} CollectionEntry;

typedef struct Collection {
    Object object;
    CollectionEntry *entries; /* storage: `capacity` entries, then an open-addressed index of twice as many words */
    uint64_t next_serial;
    uint32_t capacity, used, size;
    uint32_t first; /* every entry before this is deleted */
} Collection;

extern const ObjectClass map_class, set_class, weak_map_class, weak_set_class;

/* An empty one, from this realm. Never fails. */
Collection *map_new(Context *cx);
Collection *set_new(Context *cx);

/* The entry is valid until the collection next changes. */
CollectionEntry *collection_find(Context *cx, Collection *collection, Value key);
/* Adds or overwrites. A set's values are undefined. */
bool collection_set(Context *cx, Collection *collection, Value key, Value value);
/* Whether the key was there. */
bool collection_delete(Context *cx, Collection *collection, Value key);
void collection_clear(Collection *collection);
/* `target` is empty. */
bool collection_copy(Context *cx, Collection *target, Collection *source);

/* Starts zeroed. The collection may change between steps. */
typedef struct CollectionCursor {
    uint64_t serial; /* of the last entry given */
    uint32_t index;  /* just past where that entry was */
} CollectionCursor;

/* The index of the first entry that is newer than `serial`. */
uint32_t collection_find_serial(const Collection *collection, uint64_t serial);

/* NULL at the end. */
static inline CollectionEntry *collection_next(Collection *collection, CollectionCursor *cursor) {
    uint32_t index = cursor->index;
    if (index && UNLIKELY(index > collection->used || collection->entries[index - 1].serial != cursor->serial))
        index = collection_find_serial(collection, cursor->serial);
    for (index = MAX(index, collection->first); index < collection->used; index++) {
        CollectionEntry *entry = &collection->entries[index];
        if (UNLIKELY(!entry->key)) continue;
        *cursor = (CollectionCursor){entry->serial, index + 1};
        return entry;
    }
    return NULL;
}
