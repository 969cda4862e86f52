#include "runtime/object/weak_table.h"

static void insert(WeakTable *table, const HashedCell *cell) {
    uint32_t probe = weak_table_start(cell->hash);
    while (table->entries[probe & table->mask]) probe++;
    table->entries[probe & table->mask] = (uintptr_t)cell | (uint64_t)cell->hash << 48;
    table->count++;
}

bool weak_table_init(Heap *heap, WeakTable *table, uint32_t capacity) {
    *table = (WeakTable){memory_alloc_zeroed(heap->memory, capacity * sizeof(uint64_t)), capacity - 1};
    return table->entries;
}

void weak_table_free(Heap *heap, WeakTable *table) {
    memory_free(heap->memory, table->entries);
}

static void grow(Heap *heap, WeakTable *table) {
    WeakTable grown;
    if (!weak_table_init(heap, &grown, (table->mask + 1) * 2)) {
        /* The other half of the table lasts until the script has stopped. */
        heap->hooks->exhausted(heap);
        return;
    }
    for (uint32_t i = 0; i <= table->mask; i++) {
        if (table->entries[i]) insert(&grown, weak_table_entry_cell(table->entries[i]));
    }
    weak_table_free(heap, table);
    *table = grown;
}

void weak_table_add(Heap *heap, WeakTable *table, const void *cell) {
    if (table->count > table->mask / 2) grow(heap, table);
    insert(table, cell);
    heap_tenure(heap, (void *)cell);
}

void weak_table_sweep(Heap *heap, WeakTable *table, void (*forget)(const void *dead)) {
    /* Starting after a gap, each survivor that follows a removal in its cluster moves back to where a probe
     * finds it. */
    uint32_t gap = 0;
    while (table->entries[gap]) gap++;
    bool has_removed = false;
    for (uint32_t step = 1; step <= table->mask; step++) {
        uint64_t *entry = &table->entries[(gap + step) & table->mask];
        const HashedCell *cell = weak_table_entry_cell(*entry);
        bool is_live = heap_is_marked(heap, (uintptr_t)cell);
        has_removed = cell && (has_removed || !is_live);
        if (!has_removed) continue;
        *entry = 0;
        table->count--;
        if (is_live) insert(table, cell);
        if (!is_live && forget) forget(cell);
    }
}
