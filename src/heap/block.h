/* heap/block.h: the address space of a heap, cut into blocks. Private to src/heap.
 *
 * A cell is live if it is marked, or if it lies in the part of a young block that runs have been taken from and has a
 * kind. Everything else in a block is stale, and a conservative hit on it does not count. */
#pragma once

#include "heap/heap.h"

typedef enum { BLOCK_FREE, BLOCK_SMALL, BLOCK_LARGE, BLOCK_LARGE_TAIL } BlockState;

enum {
    NO_BLOCK = 0, /* the first block is never used, so no Ref is 0 */
    MARK_WORDS = BLOCK_SIZE / GRANULE / 64,
};

struct Block {
    uint32_t cell_size;
    uint32_t reciprocal; /* 2^32 / cell_size, rounded up */
    uint32_t next;       /* in a list of young or partial blocks */
    uint32_t span;       /* LARGE: how many blocks. LARGE_TAIL: how far back the first is. */
    uint32_t swept;      /* runs have been taken up to this offset */
    uint32_t live;       /* marked cells, as of the last collection */
    uint8_t state, size_class;
    bool is_storage, is_young;
    bool is_dirty; /* not known to be all zero */
    uint8_t padding[3];
};

static inline char *block_start(const Heap *heap, uint32_t index) {
    return (char *)heap->base + ((size_t)index << BLOCK_SHIFT);
}

static inline uint32_t block_index(const Heap *heap, uintptr_t address) {
    return (uint32_t)((address - heap->base) >> BLOCK_SHIFT);
}

static inline uint64_t *block_marks(const Heap *heap, uint32_t index) {
    return heap->marks + (size_t)index * MARK_WORDS;
}

static inline void set_bit(const Heap *heap, uint64_t *bits, const void *cell) {
    size_t granule = ((uintptr_t)cell - heap->base) / GRANULE;
    bits[granule / 64] |= (uint64_t)1 << (granule % 64);
}

static inline bool has_bit(const Heap *heap, const uint64_t *bits, uintptr_t address) {
    size_t granule = (address - heap->base) / GRANULE;
    return bits[granule / 64] >> (granule % 64) & 1;
}

static inline void set_mark(Heap *heap, const void *cell) {
    set_bit(heap, heap->marks, cell);
}

static inline size_t block_cell_bytes(const Block *block) {
    return block->state == BLOCK_LARGE ? (size_t)block->span << BLOCK_SHIFT : block->cell_size;
}

[[nodiscard]] bool blocks_reserve(Heap *heap, size_t prefix_size);
void blocks_unreserve(Heap *heap);
/* Returns the first of `count` adjacent blocks, or NO_BLOCK. An emergency may pass the limit and use the reserve. */
uint32_t blocks_take(Heap *heap, uint32_t count, bool is_emergency);
void blocks_release(Heap *heap, uint32_t first, uint32_t count);
/* Gives up to `most` free blocks back to the system, but not the lowest `keep`. True if there may be more. */
bool blocks_trim(Heap *heap, size_t keep, size_t most);

/* After marking: frees empty blocks, lists the partly filled ones, and recounts Heap.marked. */
void heap_sweep(Heap *heap);
