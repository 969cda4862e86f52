/* wasm/runtime/table.c: tables of references. */
#include "wasm/runtime/state.h"

static void trace_table(Heap *heap, Object *object) {
    const TableObject *table = (TableObject *)object;
    heap_mark_storage(heap, table->items);
    heap_mark_values(heap, table->items, table->length);
}

const ObjectClass wasm_table_class = {"WebAssembly.Table", .size = sizeof(TableObject), .trace = trace_table};

TableObject *wasm_table_new(Context *cx, Object *prototype, ValueType type, const Limits *limits, Value initial) {
    TableObject *table = object_create(cx, &wasm_table_class, prototype);
    table->type = type;
    table->limits = *limits;
    if (wasm_table_grow(cx, table, limits->minimum, initial) >= 0) return table;
    if (!cx->termination)
        throw_range_error(cx, "initial table size (%g) is larger than the limit (%u)", (double)limits->minimum,
                          MAX_TABLE_SIZE);
    return nullptr;
}

int64_t wasm_table_grow(Context *cx, TableObject *table, uint64_t count, Value initial) {
    uint32_t old_length = table->length, max_length = (uint32_t)MIN(table->limits.maximum, MAX_TABLE_SIZE);
    if (!is_in_bounds(old_length, count, max_length)) return -1;
    uint32_t length = old_length + (uint32_t)count;
    if (length > table->capacity) {
        uint32_t capacity = MIN(MAX(length, 2 * table->capacity), max_length);
        Value *items = heap_alloc_storage(&cx->heap, capacity * sizeof(Value));
        if (!items) return -1;
        values_copy(items, table->items, old_length);
        table->items = items;
        table->capacity = capacity;
        heap_barrier_all(&cx->heap, table);
    }
    table->length = length;
    wasm_table_fill(cx, table, old_length, initial, count);
    return old_length;
}

static void store_items(Context *cx, TableObject *table, uint64_t to, const Value *values, uint64_t count) {
    if (!count) return;
    memmove(table->items + to, values, count * sizeof(Value));
    for (uint64_t i = to; i < to + count; i++) store(cx, table, &table->items[i], table->items[i]);
}

bool wasm_table_init(Context *cx, uint32_t segment, TableObject *table, uint64_t to, uint64_t from, uint64_t count) {
    const Tuple *elements = get_element_segment(cx, segment);
    if (!is_in_bounds(to, count, table->length)) return wasm_trap(cx, TRAP_TABLE_BOUNDS);
    if (!is_in_bounds(from, count, elements->count)) return wasm_trap(cx, TRAP_SEGMENT_BOUNDS);
    store_items(cx, table, to, elements->items + from, count);
    return true;
}

bool wasm_table_copy(Context *cx, TableObject *target, const TableObject *source, uint64_t to, uint64_t from,
                     uint64_t count) {
    if (!is_in_bounds(to, count, target->length) || !is_in_bounds(from, count, source->length))
        return wasm_trap(cx, TRAP_TABLE_BOUNDS);
    store_items(cx, target, to, source->items + from, count);
    return true;
}

bool wasm_table_fill(Context *cx, TableObject *table, uint64_t to, Value value, uint64_t count) {
    if (!is_in_bounds(to, count, table->length)) return wasm_trap(cx, TRAP_TABLE_BOUNDS);
    for (uint64_t i = to; i < to + count; i++) store(cx, table, &table->items[i], value);
    return true;
}
