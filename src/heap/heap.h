/* heap/heap.h: a non-moving generational collector with sticky mark bits.
 *
 * The C stack, the registers and the value stack are scanned conservatively, interior pointers included, so values in
 * C locals need nothing. A value kept in C heap memory needs a Root. Every store of a reference into a cell is followed
 * by a write barrier; only the newest allocation may skip it, until the next allocation or call.
 *
 * There are two sorts of allocation. A *cell* starts with a header and is traced by its kind. *Storage* has no header:
 * its owner marks it, traces what it holds, and takes the barrier for it. Both come zeroed. */
#pragma once

#include "base/vector.h"

enum {
    GRANULE = 16,
    BLOCK_SHIFT = 15,
    BLOCK_SIZE = 1 << BLOCK_SHIFT,
    SMALL_LIMIT = 256,             /* up to here, each multiple of GRANULE is a size class */
    MEDIUM_LIMIT = BLOCK_SIZE / 2, /* past this, an allocation has blocks of its own */
    SIZE_CLASS_COUNT = 40,
};

typedef enum { AGE_YOUNG, AGE_OLD, AGE_REMEMBERED } Age;

/* A cell's address in 32 bits; 0 is NULL. The heap lies within one 64 GB window, so any other cell decodes it. */
typedef uint32_t Ref;

typedef struct Cell {
    Ref shape;      /* an object's; no other value has a Ref here */
    uint8_t kind;   /* CellKind; 0 while the memory is free */
    uint8_t age;    /* Age */
    uint16_t flags; /* for the kind to use */
} Cell;

constexpr uintptr_t REF_WINDOW = (uintptr_t)1 << 36;

static inline Ref ref_of(const void *cell) {
    return (Ref)((uintptr_t)cell >> 4);
}

/* `ref` is not 0, and `neighbor` is any address in the same heap. */
static inline void *ref_cell(const void *neighbor, Ref ref) {
    return (void *)(((uintptr_t)neighbor & ~(REF_WINDOW - 1)) | (uintptr_t)ref << 4);
}

/* Keeps a value alive from C memory, or from inside the very cell it names. Must not move while added. */
typedef struct Root {
    struct Root *next, *previous;
    uint64_t value;
} Root;

typedef struct Heap Heap;

/* For many values held in C memory, such as a queue. `trace` runs in every collection, and marks them. */
typedef struct RootSource {
    struct RootSource *next;
    void (*trace)(Heap *heap, struct RootSource *source);
} RootSource;

/* How the heap reaches the layers above it. None of these may allocate in the heap. */
typedef struct HeapHooks {
    void (*scan_stacks)(Heap *heap); /* calls heap_scan_range for each stack but the C stack */
    void (*trace_roots)(Heap *heap);
    void (*trace)(Heap *heap, Cell *cell);
    void (*trace_weak)(Heap *heap, Cell *cell);
    void (*sweep_weak)(Heap *heap, Cell *cell);
    void (*sweep_tables)(Heap *heap); /* after marking, before any finalizer */
    void (*finalize)(Heap *heap, Cell *cell);
    void (*exhausted)(Heap *heap); /* the memory limit is passed: terminates the script */
    /* No loop that can collect walks a pointer to the end of a cell of this kind. */
    uint8_t record_kind;
} HeapHooks;

/* The frames of a C stack that is waiting for another to return. Its callee-saved registers are among them. */
typedef struct SuspendedStack {
    struct SuspendedStack *next;
    const void *top, *base;
} SuspendedStack;

typedef struct Block Block;

/* The run of free memory that one size class is bumping through. */
typedef struct Run {
    char *cursor, *limit;
} Run;

typedef VECTOR(Cell *) CellVector;

typedef struct Range {
    const uint64_t *start;
    size_t count;
} Range;

/* A major collection that is marking in steps: see heap/incremental.c. */
typedef struct Cycle {
    bool is_on, is_stepping;
    bool has_lost_cells; /* `gray` could not grow, so this cycle must be abandoned */
    size_t deadline;     /* the size of the old generation at which it must end */
    uint64_t *marks;
    CellVector gray, weak;
    VECTOR(Range) ranges; /* values that are yet to be marked */
} Cycle;

struct Heap {
    Run runs[2][SIZE_CLASS_COUNT]; /* cells, then storage */
    uintptr_t base, size;          /* the part of the reservation that is in use */
    uint64_t *marks;               /* a bit for each granule */
    bool is_major;                 /* the collection under way covers the old generation */
    bool stress;
    uint32_t pause_depth;   /* no collection while this is not 0 */
    const void *stack_base; /* the oldest C frame that may hold a value */
    SuspendedStack *suspended_stacks;
    void *prefix; /* see heap_init */
    Memory *memory;
    const HeapHooks *hooks;
    void (*log)(Heap *heap, const char *line); /* may be NULL */
    /* Hears NULL before each collection, and afterwards what kind it was. May be NULL. */
    void (*observe)(Heap *heap, const char *kind);

    /* The rest is private to src/heap. */
    Cycle cycle;
    bool wants_trim;
    Block *blocks;
    uint64_t *free_bits;   /* a bit for each free block */
    size_t next_huge_page; /* the offset of the first that has not been touched */
    size_t reserved;       /* bytes of address space */
    uint32_t block_count, block_capacity, writable_count, used_count, first_free;
    uint32_t current[2][SIZE_CLASS_COUNT]; /* the block that each run is in */
    uint32_t partial[2][SIZE_CLASS_COUNT]; /* lists of blocks with free cells */
    uint32_t young_blocks;                 /* list of blocks allocated in since the last collection */
    size_t allocated, budget;              /* bytes since the last collection, and how many start the next */
    size_t marked, major_threshold;        /* bytes in the old generation, and how many start a major collection */
    size_t pressure_threshold; /* the Memory.used that starts a major collection, to stay clear of the limit */
    size_t promoted;           /* bytes that have survived in bulk since the budget grew */
    size_t last_survived;      /* what the next minor collection will probably promote too */
    size_t set_aside;          /* free bytes in blocks that are not being allocated in */
    bool is_thrifty;           /* no more may be set aside */
    size_t external, stress_count, collection_count;
    Memory scratch; /* for the collector's own lists, which no limit may refuse */
    CellVector gray, remembered, weak, finalizers;
    uint32_t old_finalizer_count;
    /* These lists could not take a cell. A gray or remembered one is then known only by its age. */
    bool has_unlisted_gray, has_unlisted_weak, has_unlisted_pinned;
    VECTOR(const uint64_t *) remembered_slots;
    VECTOR(uintptr_t) pinned;
    struct EphemeronTable *ephemerons; /* only while heap/ephemerons.c is marking */
    Root young_roots, old_roots;
    RootSource *sources;
};

/* The heap is zeroed, but for `memory`, `stress` and `log`. Its reservation starts with `prefix_size` zeroed bytes at
 * `prefix`, for the caller: a process has only about 65,000 mappings, so a runtime should use few. */
[[nodiscard]] bool heap_init(Heap *heap, const HeapHooks *hooks, size_t prefix_size);
/* Runs every finalizer. */
void heap_destroy(Heap *heap);

/* ---- Allocation */

void *heap_alloc_slow(Heap *heap, size_t size, bool is_storage);

ALWAYS_INLINE void *heap_alloc_in(Heap *heap, size_t size, bool is_storage) {
    if (LIKELY(size <= SMALL_LIMIT)) {
        size = align_up(size, GRANULE);
        Run *run = &heap->runs[is_storage][size / GRANULE - 1];
        char *cell = run->cursor;
        if (LIKELY(cell != run->limit)) {
            run->cursor = cell + size;
            return cell;
        }
    }
    return heap_alloc_slow(heap, size, is_storage);
}

/* `size` is not 0. Up to MEDIUM_LIMIT these never fail: past the memory limit they draw on a reserve while the script
 * is being stopped. Above it they return NULL, with that termination pending. */
ALWAYS_INLINE void *heap_alloc(Heap *heap, size_t size, uint8_t kind) {
    Cell *cell = heap_alloc_in(heap, size, false);
    if (size <= MEDIUM_LIMIT || cell) cell->kind = kind;
    return cell;
}

ALWAYS_INLINE void *heap_alloc_storage(Heap *heap, size_t size) {
    return heap_alloc_in(heap, size, true);
}

/* How many bytes a request for `size` really gets. */
size_t heap_rounded_size(size_t size);
/* The start of the cell or storage that `address` points into. */
void *heap_allocation_start(const Heap *heap, const void *address);
/* The same for any word: NULL unless it points into something that is allocated. */
void *heap_find_allocation(const Heap *heap, uintptr_t word);
/* Has the `finalize` hook called once `cell` is dead. */
void heap_add_finalizer(Heap *heap, Cell *cell);
/* Counts C memory that a new cell owns toward the next collection. */
void heap_add_pressure(Heap *heap, size_t size);
/* The same for memory that a library or another thread took, which also counts toward the limit until memory_refund.
 * Past the limit it terminates the script. */
void heap_charge(Heap *heap, size_t size);
/* Starts a loan of `size` bytes. Past the limit it terminates the script, and fails with nothing lent. */
[[nodiscard]] bool heap_lend(Heap *heap, MemoryReservation *reservation, size_t size);

/* Keeps `pointer` visible to the collector up to here. */
#define KEEP_ALIVE(pointer) __asm__ volatile("" : : "g"(pointer) : "memory")

/* ---- Barriers. `word` is what was stored: a value or any pointer. */

static inline bool heap_contains(const Heap *heap, uint64_t word) {
    return word - heap->base < heap->size;
}

void heap_remember(Heap *heap, Cell *owner);
void heap_remember_slot(Heap *heap, Cell *owner, const uint64_t *slot);

/* After many stores, or a move of values within the owner's storage. */
static inline void heap_barrier_all(Heap *heap, void *owner) {
    if (UNLIKELY(((Cell *)owner)->age == AGE_OLD)) heap_remember(heap, owner);
}

static inline void heap_barrier(Heap *heap, void *owner, uint64_t word) {
    if (UNLIKELY(((Cell *)owner)->age == AGE_OLD) && heap_contains(heap, word)) heap_remember(heap, owner);
}

/* Stores a value in a cell or in its storage. In a large allocation only that slot is remembered, not the whole. */
static inline void heap_store(Heap *heap, void *owner, uint64_t *slot, uint64_t word) {
    *slot = word;
    if (UNLIKELY(((Cell *)owner)->age == AGE_OLD) && heap_contains(heap, word)) heap_remember_slot(heap, owner, slot);
}

/* ---- Roots */

void heap_add_root(Heap *heap, Root *root, uint64_t value);
/* Does nothing to a zeroed or removed root. To change a root's value, remove it and add it again. */
void heap_remove_root(Root *root);
void heap_add_source(Heap *heap, RootSource *source);
void heap_remove_source(Heap *heap, RootSource *source);
/* Keeps a cell through the next collection, so that only a major one can free it. For entries of weak tables. */
void heap_tenure(Heap *heap, void *cell);

/* ---- Collection */

void heap_collect(Heap *heap, bool is_major);

/* The rest is for hooks and tracers. Anything that is not a heap address is ignored, and counts as marked. */
static inline bool heap_is_marked(const Heap *heap, uint64_t word) {
    size_t granule = (word - heap->base) / GRANULE;
    return !heap_contains(heap, word) || (heap->marks[granule / 64] >> (granule % 64) & 1);
}

void heap_mark_new(Heap *heap, Cell *cell);

/* Marks a value, or a pointer to the start of a cell. */
static inline void heap_mark(Heap *heap, uint64_t word) {
    if (!heap_is_marked(heap, word)) heap_mark_new(heap, (Cell *)word);
}

static inline void heap_mark_cell(Heap *heap, const void *cell) {
    heap_mark(heap, (uintptr_t)cell);
}

static inline void heap_mark_ref(Heap *heap, Ref ref) {
    if (ref) heap_mark_cell(heap, ref_cell((void *)heap->base, ref));
}

void heap_mark_many(Heap *heap, const uint64_t *values, size_t count);

/* `values` is in a cell, in its storage, or in C memory that is traced as a root. */
static inline void heap_mark_values(Heap *heap, const uint64_t *values, size_t count) {
    enum { MANY = BLOCK_SIZE };
    if (UNLIKELY(count > MANY) && heap_contains(heap, (uintptr_t)values)) {
        heap_mark_many(heap, values, count);
        return;
    }
    for (size_t i = 0; i < count; i++) heap_mark(heap, values[i]);
}

/* Marks the storage or cell that `address` points into. */
void heap_mark_storage(Heap *heap, const void *address);
/* From a tracer: has `trace_weak` called until it marks nothing new, and then `sweep_weak`. */
void heap_defer_weak(Heap *heap, Cell *cell);
void heap_defer_ephemeron(Heap *heap, uint64_t key, uint64_t value);

/* From `trace_weak`: marks `value` if `key` is marked, now or later. */
static inline void heap_mark_ephemeron(Heap *heap, uint64_t key, uint64_t value) {
    if (heap_is_marked(heap, key)) {
        heap_mark(heap, value);
    } else if (heap->ephemerons && !heap_is_marked(heap, value)) {
        heap_defer_ephemeron(heap, key, value);
    }
}

void heap_scan_range(Heap *heap, const void *from, const void *to);
