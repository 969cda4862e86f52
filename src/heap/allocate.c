/* heap/allocate.c: size classes, runs of free cells, and the sweep that finds them. */
#include "heap/block.h"

#include <stdlib.h>

enum { SMALL_CLASS_COUNT = SMALL_LIMIT / GRANULE, POISON = 0xDB, SHORTEST_USUAL_RUN = 1024, LARGE_TRIMMED = 16 << 20 };

/* Above SMALL_LIMIT. Each wastes little of a block. */
static const uint16_t medium_sizes[] = {288,  320,  384,  448,  528,  640,  768,  896,  1040, 1296, 1552,  1808,
                                        2176, 2512, 2976, 3264, 3632, 4096, 4672, 5456, 6544, 8192, 10912, 16384};
static_assert(SMALL_CLASS_COUNT + COUNT_OF(medium_sizes) == SIZE_CLASS_COUNT, "a run for each size class");

static uint32_t size_class_of(size_t size) {
    if (size <= SMALL_LIMIT) return (uint32_t)(size - 1) / GRANULE;
    uint32_t index = 0;
    while (medium_sizes[index] < size) index++;
    return SMALL_CLASS_COUNT + index;
}

static uint32_t class_size(uint32_t size_class) {
    return size_class < SMALL_CLASS_COUNT ? (size_class + 1) * GRANULE : medium_sizes[size_class - SMALL_CLASS_COUNT];
}

size_t heap_rounded_size(size_t size) {
    return size > MEDIUM_LIMIT ? align_up(size, BLOCK_SIZE) : class_size(size_class_of(size));
}

static void make_young(Heap *heap, uint32_t index) {
    heap->blocks[index].is_young = true;
    heap->blocks[index].next = heap->young_blocks;
    heap->young_blocks = index;
}

/* The offset of the first marked cell at or after `offset`, or the size of a block. */
static uint32_t next_marked(const uint64_t *marks, uint32_t offset) {
    uint32_t word = offset / GRANULE / 64;
    uint64_t bits = marks[word] & (~(uint64_t)0 << (offset / GRANULE % 64));
    while (!bits) {
        if (++word == MARK_WORDS) return BLOCK_SIZE;
        bits = marks[word];
    }
    return (word * 64 + (uint32_t)__builtin_ctzll(bits)) * GRANULE;
}

static bool take_run(Heap *heap, uint32_t index, Run *run) {
    Block *block = &heap->blocks[index];
    const uint64_t *marks = block_marks(heap, index);
    uint32_t size = block->cell_size, last = (uint32_t)((uint64_t)BLOCK_SIZE * block->reciprocal >> 32) * size;
    for (uint32_t from = block->swept; from < last; from += size) {
        if (marks[from / GRANULE / 64] >> (from / GRANULE % 64) & 1) continue;
        uint32_t to = block->live ? MIN(next_marked(marks, from), last) : last;
        /* One cell at a time brings each allocation here, where it can be counted. */
        if (heap->stress) to = from + size;
        *run = (Run){block_start(heap, index) + from, block_start(heap, index) + to};
        if (block->is_dirty) memset(run->cursor, 0, to - from);
        block->swept = to;
        heap->allocated += to - from;
        return true;
    }
    return false;
}

static void collect_if_due(Heap *heap, size_t coming) {
    bool is_due =
        heap->allocated + heap->external + coming > heap->budget || heap->memory->used > heap->pressure_threshold;
    /* The interval grows with the heap, or a stressed run would be quadratic. */
    if (heap->stress) is_due |= ++heap->stress_count > heap->marked / (16 << 10);
    if (is_due) heap_collect(heap, false);
}

static uint32_t take_block(Heap *heap, uint32_t size_class, bool is_storage) {
    uint32_t *partial = &heap->partial[is_storage][size_class];
    uint32_t index = *partial ? NO_BLOCK : blocks_take(heap, 1, false);
    if (!index && !*partial) {
        heap->is_thrifty = true;
        heap_collect(heap, true);
        index = *partial ? NO_BLOCK : blocks_take(heap, 1, false);
    }
    if (*partial) {
        index = *partial;
        *partial = heap->blocks[index].next;
        return index;
    }
    if (!index) {
        heap->hooks->exhausted(heap);
        /* No more collections until the reserve is gone: they would find nothing, slowly. */
        heap->memory->limit += heap->memory->limit ? BLOCK_SIZE * 16 + heap->memory->limit / 16 : 0;
        index = blocks_take(heap, 1, true);
        if (!index) abort(); /* a loop that allocates has ignored the termination for megabytes: our bug */
    }
    Block *block = &heap->blocks[index];
    block->state = BLOCK_SMALL;
    block->cell_size = class_size(size_class);
    block->reciprocal = UINT32_MAX / block->cell_size + 1;
    block->size_class = (uint8_t)size_class;
    block->is_storage = is_storage;
    return index;
}

static void *allocate_large(Heap *heap, size_t size, bool is_storage) {
    uint32_t count = (uint32_t)MIN((size >> BLOCK_SHIFT) + (size % BLOCK_SIZE != 0), heap->block_capacity);
    collect_if_due(heap, MIN(size, heap->budget / 2));
    uint32_t first = blocks_take(heap, count, false);
    if (!first) {
        heap_collect(heap, true);
        first = blocks_take(heap, count, false);
    }
    if (!first) {
        heap->hooks->exhausted(heap);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        Block *block = &heap->blocks[first + i];
        if (block->is_dirty) memset(block_start(heap, first + i), 0, BLOCK_SIZE);
        *block = (Block){.state = i ? BLOCK_LARGE_TAIL : BLOCK_LARGE, .span = i ? i : count, .is_storage = is_storage};
    }
    /* What a large table has outgrown is too small to be used by it again, and counts toward no limit. */
    if (size > LARGE_TRIMMED && heap->memory->used > heap->memory->limit / 2) blocks_trim(heap, 0, SIZE_MAX);
    heap->blocks[first].swept = BLOCK_SIZE;
    make_young(heap, first);
    heap->allocated += (size_t)count << BLOCK_SHIFT;
    return block_start(heap, first);
}

void *heap_alloc_slow(Heap *heap, size_t size, bool is_storage) {
    if (size > MEDIUM_LIMIT) return allocate_large(heap, size, is_storage);
    uint32_t size_class = size_class_of(size);
    Run *run = &heap->runs[is_storage][size_class];
    uint32_t *current = &heap->current[is_storage][size_class];
    if (run->cursor == run->limit) {
        collect_if_due(heap, 0);
        while (!*current || !take_run(heap, *current, run)) {
            uint32_t index = take_block(heap, size_class, is_storage);
            make_young(heap, *current = index);
        }
    }
    run->cursor += class_size(size_class);
    return run->cursor - class_size(size_class);
}

static void poison_dead_cells(Heap *heap, uint32_t index, uint32_t end) {
    uint32_t size = heap->blocks[index].cell_size;
    char *start = block_start(heap, index);
    for (char *cell = start; cell + size <= start + end; cell += size) {
        if (!heap_is_marked(heap, (uintptr_t)cell)) memset(cell, POISON, size);
    }
}

/* Whether the free cells of a block come in runs that are long enough to be worth finding. */
static bool has_long_runs(const Block *block, const uint64_t *marks) {
    uint32_t step = block->cell_size / GRANULE, runs = 1;
    for (uint32_t i = 0; i < MARK_WORDS && block->cell_size < SMALL_LIMIT; i++) {
        runs += marks[i] ? (uint32_t)__builtin_popcountll(marks[i] & ~(marks[i] << step)) : 0;
    }
    return (BLOCK_SIZE - block->live * block->cell_size) / runs >= SHORTEST_USUAL_RUN;
}

static void sweep_block(Heap *heap, uint32_t index) {
    Block *block = &heap->blocks[index];
    uint32_t live = 0;
    const uint64_t *marks = block_marks(heap, index);
    for (uint32_t i = 0; i < MARK_WORDS; i++) live += marks[i] ? (uint32_t)__builtin_popcountll(marks[i]) : 0;
    heap->marked += ((size_t)live - block->live) * block_cell_bytes(block);
    bool is_small = block->state == BLOCK_SMALL;
    if (heap->stress && is_small) poison_dead_cells(heap, index, heap->is_major ? BLOCK_SIZE : block->swept);
    if (!live) {
        blocks_release(heap, index, is_small ? 1 : block->span);
        return;
    }
    block->live = live;
    block->swept = 0;
    block->is_young = false;
    block->is_dirty = true;
    if (!is_small || live * block->cell_size > BLOCK_SIZE / 4 * 3) return;
    /* Scattered survivors mostly die soon, so their block is left alone until a major collection, while
     * memory allows. */
    if (heap->is_thrifty || has_long_runs(block, marks)) {
        block->next = heap->partial[block->is_storage][block->size_class];
        heap->partial[block->is_storage][block->size_class] = index;
    } else {
        heap->set_aside += BLOCK_SIZE - live * block->cell_size;
    }
}

void heap_sweep(Heap *heap) {
    if (heap->is_major) {
        memset(heap->partial, 0, sizeof heap->partial);
        heap->set_aside = 0;
        for (uint32_t i = heap->block_count - 1; i > 0; i--) {
            if (heap->blocks[i].state == BLOCK_SMALL || heap->blocks[i].state == BLOCK_LARGE) sweep_block(heap, i);
        }
    } else {
        for (uint32_t i = heap->young_blocks, next; i; i = next) {
            next = heap->blocks[i].next;
            sweep_block(heap, i);
        }
    }
    heap->young_blocks = NO_BLOCK;
    memset(heap->runs, 0, sizeof heap->runs);
    memset(heap->current, 0, sizeof heap->current);
}
