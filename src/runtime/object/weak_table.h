/* runtime/object/weak_table.h: a hash set of cells that does not keep them alive. It holds the interned strings and the
 * shape transitions. */
#pragma once

#include "heap/heap.h"

/* How every cell in such a table starts. */
typedef struct HashedCell {
    Cell cell;
    uint32_t unused, hash;
} HashedCell;

/* An entry is a pointer, with part of the hash in its top 16 bits so that a probe rarely touches the cell. */
typedef struct WeakTable {
    uint64_t *entries;
    uint32_t mask, count;
} WeakTable;

[[nodiscard]] bool weak_table_init(Heap *heap, WeakTable *table, uint32_t capacity);
void weak_table_free(Heap *heap, WeakTable *table);
void weak_table_add(Heap *heap, WeakTable *table, const void *cell);
/* Drops the cells that a major collection left unmarked. */
void weak_table_sweep(Heap *heap, WeakTable *table, void (*forget)(const void *dead));

static inline void *weak_table_entry_cell(uint64_t entry) {
    return (void *)(entry << 16 >> 16);
}

static inline uint32_t weak_table_start(uint32_t hash) {
    return (uint32_t)(hash * 0x9E3779B97F4A7C15u >> 32);
}

/* Returns the next cell that may have `hash`, or NULL. `*probe` begins as weak_table_start(hash). */
static inline void *weak_table_next(const WeakTable *table, uint32_t hash, uint32_t *probe) {
    for (uint64_t entry; (entry = table->entries[(*probe)++ & table->mask]);) {
        if (entry >> 48 == (uint16_t)hash) return weak_table_entry_cell(entry);
    }
    return NULL;
}
