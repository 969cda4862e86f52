/* heap/incremental.c: marking a large old generation a little at a time.
 *
 * A cycle has mark bits and gray cells of its own, which are swapped in for each step. So minor collections go on as
 * before, and the usual bits still tell a conservative scan what is live. Each minor collection hands the cycle the
 * cells that it traced: the ones it promoted, and the old ones that were stored into. The last step marks from the
 * roots again. */
#include "heap/mark.h"

enum { RANGE_STEP = 4096 };

#define SWAP(a, b)           \
    do {                     \
        auto swapped_ = (a); \
        (a) = (b);           \
        (b) = swapped_;      \
    } while (0)

static void swap_state(Heap *heap) {
    SWAP(heap->marks, heap->cycle.marks);
    SWAP(heap->gray, heap->cycle.gray);
    SWAP(heap->weak, heap->cycle.weak);
    heap->is_major = heap->cycle.is_stepping = !heap->cycle.is_stepping;
}

static bool find_old_pinned(Heap *heap) {
    heap->is_major = true;
    bool is_whole = mark_find_pinned(heap);
    heap->is_major = false;
    return is_whole;
}

void cycle_start(Heap *heap) {
    if (!find_old_pinned(heap)) return;
    memset(heap->cycle.marks, 0, (size_t)heap->block_count * MARK_WORDS * sizeof(uint64_t));
    heap->cycle.is_on = true;
    heap->cycle.deadline = heap->major_threshold * 2;
    swap_state(heap);
    mark_roots(heap);
    swap_state(heap);
}

void cycle_abandon(Heap *heap) {
    heap->cycle.is_on = heap->cycle.has_lost_cells = false;
    heap->cycle.gray.count = heap->cycle.weak.count = heap->cycle.ranges.count = 0;
}

void cycle_visit(Heap *heap, Cell *cell) {
    set_bit(heap, heap->cycle.marks, cell);
    if (!APPEND(heap, &heap->cycle.gray, cell)) heap->cycle.has_lost_cells = true;
}

void cycle_note(Heap *heap, uint64_t word) {
    if (!has_bit(heap, heap->cycle.marks, word)) cycle_visit(heap, (Cell *)word);
}

void heap_mark_many(Heap *heap, const uint64_t *values, size_t count) {
    if (heap->cycle.is_stepping && APPEND(heap, &heap->cycle.ranges, (Range){values, count})) return;
    for (size_t i = 0; i < count; i++) heap_mark(heap, values[i]);
}

/* Its owner may have let the range go since, so a word counts only if the usual bits say that it is live. */
static size_t mark_from_range(Heap *heap) {
    Range *range = &heap->cycle.ranges.items[heap->cycle.ranges.count - 1];
    size_t count = MIN(range->count, RANGE_STEP);
    range->count -= count;
    const uint64_t *words = range->start + range->count;
    heap->cycle.ranges.count -= range->count == 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new = !heap_is_marked(heap, words[i]) && has_bit(heap, heap->cycle.marks, words[i]);
        if (is_new) heap_mark_storage(heap, (const void *)words[i]);
    }
    return count;
}

static bool advance(Heap *heap, size_t work) {
    for (size_t done = 0; done < work;) {
        done += mark_drain(heap, work - done);
        if (heap->gray.count) continue;
        if (!heap->cycle.ranges.count) return true;
        done += mark_from_range(heap) / 4 + 1;
    }
    return false;
}

bool cycle_step(Heap *heap, size_t work) {
    swap_state(heap);
    bool is_done = advance(heap, work);
    swap_state(heap);
    return is_done;
}

bool cycle_finish(Heap *heap) {
    if (heap->cycle.has_lost_cells || !find_old_pinned(heap)) return false;
    swap_state(heap);
    mark_roots(heap);
    advance(heap, SIZE_MAX);
    heap->cycle.is_stepping = false;
    mark_to_end(heap);
    cycle_abandon(heap);
    return true;
}
