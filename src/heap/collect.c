/* heap/collect.c: collections, and deciding when to make which kind. */
#include "heap/mark.h"

#include "base/clock.h"

#include <stdio.h>

enum {
    SMALLEST_BUDGET = 1 << 20,
    MAX_BUDGET = 32 << 20,
    SMALLEST_MAJOR_STEP = 4 << 20,
    SMALLEST_INCREMENTAL = 48 << 20, /* less than this is marked in one pause */
    BUDGET_WHILE_MARKING = 2 << 20,
    STEP_CELLS = 100000,  /* besides keeping up with promotion */
    SPARE_ENTRIES = 4096, /* in the lists that cannot be done without */
    MAX_TRIMMED = 512,    /* blocks given back in one pause */
};

/* An allocation of C memory cannot collect, so garbage is freed before half of the remaining memory is used. */
static void plan_for_limit(Heap *heap) {
    size_t limit = heap->memory->find_limit || !heap->memory->limit ? SIZE_MAX : heap->memory->limit;
    size_t used = MIN(heap->memory->used, limit);
    heap->pressure_threshold = used + MAX((limit - used) / 2, limit / 32);
}

bool heap_init(Heap *heap, const HeapHooks *hooks, size_t prefix_size) {
    heap->hooks = hooks;
    plan_for_limit(heap);
    heap->budget = SMALLEST_BUDGET;
    heap->major_threshold = SMALLEST_MAJOR_STEP;
    roots_clear(&heap->young_roots);
    roots_clear(&heap->old_roots);
    return VECTOR_RESERVE(&heap->scratch, &heap->pinned, SPARE_ENTRIES) &&
           VECTOR_RESERVE(&heap->scratch, &heap->finalizers, SPARE_ENTRIES) && blocks_reserve(heap, prefix_size);
}

void heap_destroy(Heap *heap) {
    VECTOR_EACH (cell, &heap->finalizers) heap->hooks->finalize(heap, *cell);
    CellVector *lists[] = {&heap->gray,       &heap->remembered, &heap->weak,
                           &heap->finalizers, &heap->cycle.gray, &heap->cycle.weak};
    for (size_t i = 0; i < COUNT_OF(lists); i++) VECTOR_FREE(&heap->scratch, lists[i]);
    VECTOR_FREE(&heap->scratch, &heap->remembered_slots);
    VECTOR_FREE(&heap->scratch, &heap->pinned);
    VECTOR_FREE(&heap->scratch, &heap->cycle.ranges);
    if (heap->base) blocks_unreserve(heap);
}

void heap_add_finalizer(Heap *heap, Cell *cell) {
    CellVector *list = &heap->finalizers;
    /* The list grows ahead of need, so that it has room for what a script makes while it is being stopped. */
    if (!VECTOR_RESERVE(&heap->scratch, list, (size_t)list->count + SPARE_ENTRIES / 2)) heap->hooks->exhausted(heap);
    if (list->count < list->capacity) list->items[list->count++] = cell;
}

void heap_add_pressure(Heap *heap, size_t size) {
    heap->external += size;
    if (heap->external > heap->budget) heap_collect(heap, false);
}

void heap_charge(Heap *heap, size_t size) {
    heap_add_pressure(heap, size);
    if (memory_charge(heap->memory, size)) return;
    heap_collect(heap, true);
    if (memory_charge(heap->memory, size)) return;
    heap->memory->used += size;
    heap->hooks->exhausted(heap);
}

bool heap_lend(Heap *heap, MemoryReservation *reservation, size_t size) {
    if (reservation_open(reservation, heap->memory, size)) return true;
    heap_collect(heap, true);
    if (reservation_open(reservation, heap->memory, size)) return true;
    heap->hooks->exhausted(heap);
    return false;
}

static void run_finalizers(Heap *heap) {
    CellVector *list = &heap->finalizers;
    uint32_t kept = heap->is_major ? 0 : heap->old_finalizer_count;
    for (uint32_t i = kept; i < list->count; i++) {
        if (heap_is_marked(heap, (uintptr_t)list->items[i])) {
            list->items[kept++] = list->items[i];
        } else {
            heap->hooks->finalize(heap, list->items[i]);
        }
    }
    heap->old_finalizer_count = list->count = kept;
}

/* The old generation, with the C memory that its cells may own. */
static size_t old_size(const Heap *heap) {
    return heap->marked + heap->set_aside + heap->memory->used - ((size_t)heap->used_count << BLOCK_SHIFT);
}

/* A small young generation stays in the cache; a large one gives objects time to die. */
static void plan_next(Heap *heap, size_t survived) {
    heap->last_survived = heap->is_major ? 0 : survived;
    if (heap->is_major) {
        size_t size = old_size(heap), footprint = (size_t)heap->used_count << BLOCK_SHIFT;
        /* A small heap may grow threefold, and a large one by half. */
        heap->major_threshold = size + MAX(MIN(size * 2, size / 2 + SMALLEST_INCREMENTAL), SMALLEST_MAJOR_STEP);
        heap->is_thrifty = footprint > heap->marked + heap->marked / 2 + SMALLEST_INCREMENTAL / 3;
        heap->wants_trim = true;
        plan_for_limit(heap);
    } else if (survived > heap->allocated / 12) {
        /* Touching new memory costs about twice as much as marking old, so the marking must have cost that first. */
        heap->promoted += survived;
        if (heap->promoted > heap->budget * 2) {
            heap->budget = MIN(heap->budget * 2, MAX_BUDGET);
            heap->promoted = 0;
        }
    } else if (survived < heap->allocated / 64) {
        heap->budget = MAX(heap->budget / 4 * 3, SMALLEST_BUDGET);
    }
    /* In a large heap, short pauses matter more than what a larger young generation would save. */
    if (heap->marked > MAX_BUDGET * 4) heap->budget = MIN(heap->budget, MAX_BUDGET / 4);
    if (heap->cycle.is_on) heap->budget = MIN(heap->budget, BUDGET_WHILE_MARKING);
    size_t needed = MAX(heap->major_threshold, old_size(heap)) - old_size(heap) + heap->budget * 2;
    if (heap->wants_trim) heap->wants_trim = blocks_trim(heap, needed >> BLOCK_SHIFT, MAX_TRIMMED);
}

static void sweep(Heap *heap) {
    if (heap->stress && (heap->is_major || heap->collection_count % 4 == 0)) mark_verify(heap);
    mark_each_weak(heap, heap->hooks->sweep_weak);
    heap->has_unlisted_weak &= heap->cycle.is_on;
    heap->weak.count = 0;
    heap->hooks->sweep_tables(heap);
    run_finalizers(heap);
    heap_sweep(heap);
}

static bool collect_at_once(Heap *heap, bool is_major) {
    heap->is_major = is_major;
    if (!mark_find_pinned(heap)) return false;
    if (is_major) {
        cycle_abandon(heap);
        memset(heap->marks, 0, (size_t)heap->block_count * MARK_WORDS * sizeof(uint64_t));
    } else {
        VECTOR_EACH (cell, &heap->remembered) mark_gray(heap, *cell);
        VECTOR_EACH (slot, &heap->remembered_slots) heap_mark(heap, **slot);
    }
    heap->remembered.count = heap->remembered_slots.count = 0;
    mark_roots(heap);
    mark_to_end(heap);
    sweep(heap);
    return true;
}

/* Returns what it did, for the log. */
static const char *collect(Heap *heap, bool is_major) {
    bool is_due = !heap->cycle.is_on &&
                  (old_size(heap) + heap->last_survived > heap->major_threshold ||
                   heap->memory->used > heap->pressure_threshold || (heap->stress && heap->collection_count % 32 == 0));
    bool is_large = heap->marked > SMALLEST_INCREMENTAL || (heap->stress && heap->collection_count % 64 == 0);
    uint32_t backlog = heap->cycle.gray.count;
    if (!collect_at_once(heap, is_major || (is_due && !is_large) || heap->cycle.has_lost_cells)) {
        heap->hooks->exhausted(heap);
        return "none, for lack of memory";
    }
    if (heap->is_major) return "major";
    if (is_due) cycle_start(heap);
    if (!heap->cycle.is_on) return "minor";
    size_t work = (heap->stress ? heap->marked / 512 : STEP_CELLS) + (size_t)(heap->cycle.gray.count - backlog) * 3;
    if (!cycle_step(heap, work) && old_size(heap) < heap->cycle.deadline) return "minor and a marking step";
    if (!cycle_finish(heap)) return "minor";
    sweep(heap);
    return "end of incremental major";
}

NOINLINE void heap_collect(Heap *heap, bool is_major) {
    if (heap->pause_depth) return;
    __builtin_unwind_init(); /* saves every callee-saved register in this frame */
    heap->pause_depth++;
    heap->collection_count++;
    uint64_t start = heap->log ? nanoseconds_now() : 0;
    size_t before = heap->marked;
    if (heap->observe) heap->observe(heap, NULL);
    const char *kind = collect(heap, is_major);
    plan_next(heap, heap->marked - before);
    if (heap->observe) heap->observe(heap, kind);
    if (heap->log) {
        char line[128];
        snprintf(line, sizeof line, "%s: %zu KB allocated, old generation %zu -> %zu KB, %.3f ms", kind,
                 heap->allocated >> 10, before >> 10, heap->marked >> 10, (double)(nanoseconds_now() - start) / 1e6);
        heap->log(heap, line);
    }
    heap->allocated = heap->external = heap->stress_count = 0;
    heap->pause_depth--;
}
