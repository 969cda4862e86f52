/* heap/ephemerons.c: marking through weak maps in linear time.
 *
 * Iterating to a fixed point is fastest for the usual few rounds, but a chain of entries needs a round for each link.
 * So this indexes the pending entries by key, and looks up each cell as it is traced. It may miss an entry when memory
 * is short, which the caller's next round finds. */
#include "heap/mark.h"

#include "base/hash.h"

typedef struct Ephemeron {
    uint64_t key, value;
    uint32_t next; /* 1 + the index of the next one in its bucket, or 0 */
} Ephemeron;

typedef struct EphemeronTable {
    VECTOR(Ephemeron) entries;
    uint32_t *buckets, bucket_count;
} EphemeronTable;

static uint32_t *get_bucket(const EphemeronTable *table, uint64_t key) {
    return &table->buckets[hash_word(key) & (table->bucket_count - 1)];
}

static void link_entry(EphemeronTable *table, uint32_t index) {
    uint32_t *bucket = get_bucket(table, table->entries.items[index].key);
    table->entries.items[index].next = *bucket;
    *bucket = index + 1;
}

static bool grow_buckets(Heap *heap, EphemeronTable *table) {
    uint32_t count = MAX(table->bucket_count * 2, 1024);
    uint32_t *buckets = memory_alloc_zeroed(&heap->scratch, count * sizeof *buckets);
    if (!buckets) return false;
    memory_free(&heap->scratch, table->buckets);
    table->buckets = buckets;
    table->bucket_count = count;
    for (uint32_t i = 0; i < table->entries.count; i++) link_entry(table, i);
    return true;
}

void heap_defer_ephemeron(Heap *heap, uint64_t key, uint64_t value) {
    EphemeronTable *table = heap->ephemerons;
    if (table->entries.count == table->bucket_count && !grow_buckets(heap, table)) return;
    if (APPEND(heap, &table->entries, (Ephemeron){key, value})) link_entry(table, table->entries.count - 1);
}

static void mark_values_of(Heap *heap, const EphemeronTable *table, uint64_t key) {
    for (uint32_t link = table->buckets ? *get_bucket(table, key) : 0; link;) {
        const Ephemeron *entry = &table->entries.items[link - 1];
        if (entry->key == key) heap_mark(heap, entry->value);
        link = entry->next;
    }
}

void mark_ephemerons(Heap *heap) {
    EphemeronTable table = {};
    heap->ephemerons = &table;
    for (uint32_t visited_count = 0; visited_count < heap->weak.count;) {
        heap->hooks->trace_weak(heap, heap->weak.items[visited_count++]);
        while (heap->gray.count) {
            uint64_t cell = (uintptr_t)heap->gray.items[heap->gray.count - 1];
            mark_drain(heap, 1);
            mark_values_of(heap, &table, cell);
        }
    }
    heap->ephemerons = nullptr;
    VECTOR_FREE(&heap->scratch, &table.entries);
    memory_free(&heap->scratch, table.buckets);
}
