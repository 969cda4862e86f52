/* heap/mark.c: barriers, roots, and marking from them. */
#include "heap/mark.h"

#include <stdio.h>
#include <stdlib.h>

/* AddressSanitizer moves locals to fake frames. These are not NULL whenever the host was built with it. */
[[gnu::weak]] void *__asan_get_current_fake_stack(void);
[[gnu::weak]] void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end);

enum { MAX_REMEMBERED_SLOTS = 1 << 20, PREFETCH_DISTANCE = 8, MAX_SCANNED_STORAGE = 1 << 20 };

/* ---- Barriers and roots */

void heap_remember(Heap *heap, Cell *owner) {
    owner->age = AGE_REMEMBERED;
    if (!APPEND(heap, &heap->remembered, owner)) heap->has_unlisted_gray = true;
}

void heap_remember_slot(Heap *heap, Cell *owner, const uint64_t *slot) {
    if (heap_is_marked(heap, *slot)) {
        if (heap->cycle.is_on && heap_contains(heap, *slot)) cycle_note(heap, *slot);
        return;
    }
    bool is_large = heap->blocks[block_index(heap, (uintptr_t)slot)].state != BLOCK_SMALL;
    bool fits = is_large && heap->remembered_slots.count < MAX_REMEMBERED_SLOTS;
    if (!fits || !APPEND(heap, &heap->remembered_slots, slot)) heap_remember(heap, owner);
}

void heap_tenure(Heap *heap, void *cell) {
    if (heap_is_marked(heap, (uintptr_t)cell)) return;
    set_mark(heap, cell);
    heap_remember(heap, cell);
}

void heap_add_root(Heap *heap, Root *root, uint64_t value) {
    Root *list = &heap->young_roots;
    *root = (Root){list->next, list, value};
    list->next->previous = root;
    list->next = root;
}

void heap_remove_root(Root *root) {
    if (!root->next) return;
    root->next->previous = root->previous;
    root->previous->next = root->next;
    *root = (Root){0};
}

void heap_add_source(Heap *heap, RootSource *source) {
    source->next = heap->sources;
    heap->sources = source;
}

void heap_remove_source(Heap *heap, RootSource *source) {
    RootSource **link = &heap->sources;
    while (*link && *link != source) link = &(*link)->next;
    if (*link) *link = source->next;
}

/* ---- Marking */

void mark_gray(Heap *heap, Cell *cell) {
    if (APPEND(heap, &heap->gray, cell)) return;
    cell->age = AGE_REMEMBERED;
    heap->has_unlisted_gray = true;
}

void heap_mark_new(Heap *heap, Cell *cell) {
    set_mark(heap, cell);
    mark_gray(heap, cell);
}

void heap_defer_weak(Heap *heap, Cell *cell) {
    if (!APPEND(heap, &heap->weak, cell)) heap->has_unlisted_weak = true;
}

/* The start of the allocation around `address`, and its block. */
static char *allocation_at(const Heap *heap, uintptr_t address, const Block **out) {
    uint32_t index = block_index(heap, address);
    if (heap->blocks[index].state == BLOCK_LARGE_TAIL) index -= heap->blocks[index].span;
    const Block *block = *out = &heap->blocks[index];
    size_t number = (address % BLOCK_SIZE * block->reciprocal) >> 32;
    return block_start(heap, index) + number * block->cell_size;
}

void *heap_allocation_start(const Heap *heap, const void *address) {
    const Block *block;
    return allocation_at(heap, (uintptr_t)address, &block);
}

void heap_mark_storage(Heap *heap, const void *address) {
    if (!heap_contains(heap, (uintptr_t)address)) return;
    const Block *block;
    char *start = allocation_at(heap, (uintptr_t)address, &block);
    if (block->is_storage) {
        set_mark(heap, start);
    } else {
        heap_mark_cell(heap, start);
    }
}

void *heap_find_allocation(const Heap *heap, uintptr_t word) {
    if (!heap_contains(heap, word)) return nullptr;
    const Block *block;
    char *start = allocation_at(heap, word, &block);
    if (block->state == BLOCK_FREE) return nullptr;
    if (heap_is_marked(heap, (uintptr_t)start)) return start;
    return (uintptr_t)start % BLOCK_SIZE < block->swept && (block->is_storage || ((Cell *)start)->kind) ? start
                                                                                                        : nullptr;
}

/* Notes the live allocation that `word` points into, if there is one. Marks are not touched yet, since a major
 * collection needs the old ones to tell what is live. */
static void pin(Heap *heap, uintptr_t word, bool is_end) {
    if (!heap_contains(heap, word)) return;
    const Block *block;
    char *start = allocation_at(heap, word, &block);
    if (block->state == BLOCK_FREE) return;
    if (heap_is_marked(heap, (uintptr_t)start)) {
        if (!heap->is_major) return;
    } else {
        if ((uintptr_t)start % BLOCK_SIZE >= block->swept) return;
        if (!block->is_storage && !((Cell *)start)->kind) return;
    }
    if (is_end && !block->is_storage && ((Cell *)start)->kind == heap->hooks->record_kind) return;
    if (!APPEND(heap, &heap->pinned, (uintptr_t)start)) heap->has_unlisted_pinned = true;
}

__attribute__((no_sanitize_address, no_sanitize_thread)) void heap_scan_range(Heap *heap, const void *from,
                                                                              const void *to) {
    for (const uintptr_t *word = from; word < (const uintptr_t *)to; word++) {
        if (*word - heap->base > heap->size) continue;
        pin(heap, *word, false);
        /* It may be the end of the allocation before. */
        if (*word % GRANULE == 0) pin(heap, *word - 1, true);
    }
}

__attribute__((no_sanitize_address)) static void scan_stack(Heap *heap, void *const *top, const void *base) {
    heap_scan_range(heap, top, base);
    void *fake_stack = __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : nullptr;
    for (void *from, *to; fake_stack && top < (void *const *)base; top++) {
        if (__asan_addr_is_in_fake_stack(fake_stack, *top, &from, &to)) heap_scan_range(heap, from, to);
    }
}

/* Not inlined, so that its frame lies below the registers that its caller has saved. */
NOINLINE static void scan_c_stacks(Heap *heap) {
    scan_stack(heap, __builtin_frame_address(0), heap->stack_base);
    for (const SuspendedStack *stack = heap->suspended_stacks; stack; stack = stack->next)
        scan_stack(heap, stack->top, stack->base);
}

bool mark_find_pinned(Heap *heap) {
    heap->has_unlisted_pinned = false;
    heap->pinned.count = 0;
    scan_c_stacks(heap);
    heap->hooks->scan_stacks(heap);
    /* C may hold storage whose owner it has finished with, so what pinned storage holds is pinned too.
     * For a huge one that would be a long pause, and only KEEP_ALIVE will do. */
    for (uint32_t i = 0, direct_count = heap->pinned.count; i < direct_count; i++) {
        const uintptr_t *words = (const uintptr_t *)heap->pinned.items[i];
        const Block *block = &heap->blocks[block_index(heap, (uintptr_t)words)];
        bool is_repeat = false;
        for (uint32_t j = i; block->state == BLOCK_LARGE && j-- > 0 && !is_repeat;) {
            is_repeat = heap->pinned.items[j] == (uintptr_t)words;
        }
        if (!block->is_storage || is_repeat || block_cell_bytes(block) > MAX_SCANNED_STORAGE) continue;
        for (size_t j = 0, count = block_cell_bytes(block) / sizeof *words; j < count; j++) pin(heap, words[j], false);
    }
    return !heap->has_unlisted_pinned;
}

ALWAYS_INLINE void trace(Heap *heap, Cell *cell) {
    cell->age = AGE_OLD;
    heap->hooks->trace(heap, cell);
    if (UNLIKELY(heap->cycle.is_on) && !heap->is_major) cycle_visit(heap, cell);
}

/* Cells wait in a short queue between their prefetch and their turn. */
size_t mark_drain(Heap *heap, size_t limit) {
    Cell *queue[PREFETCH_DISTANCE];
    for (size_t head = 0, tail = 0;;) {
        while (tail - head < PREFETCH_DISTANCE && tail < limit && heap->gray.count) {
            __builtin_prefetch(queue[tail++ % PREFETCH_DISTANCE] = heap->gray.items[--heap->gray.count], 1);
        }
        if (head == tail) return head;
        trace(heap, queue[head++ % PREFETCH_DISTANCE]);
    }
}

void mark_roots(Heap *heap) {
    VECTOR_EACH (start, &heap->pinned) heap_mark_storage(heap, (void *)*start);
    Root *young = &heap->young_roots, *old = &heap->old_roots;
    for (Root *root = young->next; root != young; root = root->next) heap_mark(heap, root->value);
    for (Root *root = old->next; heap->is_major && root != old; root = root->next) heap_mark(heap, root->value);
    if (young->next != young) {
        young->previous->next = old->next;
        old->next->previous = young->previous;
        old->next = young->next;
        young->next->previous = old;
        roots_clear(young);
    }
    for (RootSource *source = heap->sources; source; source = source->next) source->trace(heap, source);
    heap->hooks->trace_roots(heap);
}

static void each_marked(Heap *heap, void (*visit)(Heap *heap, Cell *cell)) {
    for (uint32_t index = 1; index < heap->block_count; index++) {
        for (uint32_t word = 0; word < MARK_WORDS && !heap->blocks[index].is_storage; word++) {
            for (uint64_t bits = block_marks(heap, index)[word]; bits; bits &= bits - 1)
                visit(heap, (Cell *)(block_start(heap, index) + (word * 64 + (size_t)__builtin_ctzll(bits)) * GRANULE));
        }
    }
}

void mark_each_weak(Heap *heap, void (*hook)(Heap *heap, Cell *cell)) {
    if (heap->has_unlisted_weak) {
        each_marked(heap, hook);
        return;
    }
    for (uint32_t i = 0; i < heap->weak.count; i++) hook(heap, heap->weak.items[i]);
}

static void trace_if_unlisted(Heap *heap, Cell *cell) {
    if (cell->age == AGE_OLD) return;
    trace(heap, cell);
    mark_drain(heap, SIZE_MAX);
}

void mark_to_end(Heap *heap) {
    constexpr uint32_t MAX_FIXED_POINT_ROUNDS = 4;
    uint32_t round = 0;
    do {
        if (++round > MAX_FIXED_POINT_ROUNDS) mark_ephemerons(heap);
        mark_drain(heap, SIZE_MAX);
        if (heap->has_unlisted_gray) {
            heap->has_unlisted_gray = false;
            each_marked(heap, trace_if_unlisted);
        }
        mark_each_weak(heap, heap->hooks->trace_weak);
    } while (heap->gray.count || heap->has_unlisted_gray);
}

static void verify(Heap *heap, Cell *cell) {
    heap->hooks->trace(heap, cell);
    if (!heap->gray.count) return;
    fprintf(stderr, "bide: no write barrier from a cell of kind %d to one of kind %d\n", cell->kind,
            heap->gray.items[0]->kind);
    abort();
}

void mark_verify(Heap *heap) {
    uint32_t weak_count = heap->weak.count;
    each_marked(heap, verify);
    heap->weak.count = weak_count;
}
