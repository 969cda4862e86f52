/* heap/mark.h: the steps of marking, for the files that decide when to take them. Private to src/heap. */
#pragma once

#include "heap/block.h"

/* False if the list cannot grow. Each list has a slower way to do without. */
#define APPEND(heap, vector, ...) LIKELY(VECTOR_PUSH(&(heap)->scratch, vector, __VA_ARGS__))

static inline void roots_clear(Root *list) {
    list->next = list->previous = list;
}

/* Lists what the stacks point to. The marks must say what is live. False if the list is not whole. */
[[nodiscard]] bool mark_find_pinned(Heap *heap);
/* Has a marked cell traced. */
void mark_gray(Heap *heap, Cell *cell);
/* Calls the hook for each cell that was given to heap_defer_weak, and perhaps for others. */
void mark_each_weak(Heap *heap, void (*hook)(Heap *heap, Cell *cell));
/* Marks those, and the other roots. */
void mark_roots(Heap *heap);
/* Traces up to `limit` gray cells, and returns how many that was. */
size_t mark_drain(Heap *heap, size_t limit);
/* Traces all that is reachable from the gray cells, through ephemerons too. */
void mark_to_end(Heap *heap);
/* One round of that, which follows chains of ephemerons to their ends. */
void mark_ephemerons(Heap *heap);
/* Tracing any marked cell again must find nothing new, or a write barrier is missing. */
void mark_verify(Heap *heap);

/* ---- incremental.c. Each of these follows a minor collection, so that every live cell is old. */

void cycle_start(Heap *heap);
/* True when nothing is left but what the roots may lead to. */
bool cycle_step(Heap *heap, size_t work);
/* Leaves the heap as the marking of a major collection does, or as it was if that gives false. */
[[nodiscard]] bool cycle_finish(Heap *heap);
/* At any time. */
void cycle_abandon(Heap *heap);
/* Has the cycle trace an old cell, for the first time or again. */
void cycle_visit(Heap *heap, Cell *cell);
/* The same for a value that has been stored, unless it is known already. */
void cycle_note(Heap *heap, uint64_t word);
