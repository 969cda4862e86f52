#include "heap/block.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

constexpr size_t MAX_RESERVATION = (size_t)16 << 30;
constexpr size_t SMALLEST_RESERVATION = (size_t)64 << 20;

enum {
    HUGE_PAGE = 2 << 20,
    FIRST_HUGE_PAGE = 4 << 20,   /* a short program stays on small pages, which are quicker to start with */
    SLOW_HUGE_PAGE_NS = 1500000, /* more than the same memory costs in small pages */
    GROWTH_STEP = 128,           /* blocks made writable at a time */
    RESERVE_BLOCKS = 64,         /* kept writable for a script that is being stopped */
};

static size_t side_table_size(size_t capacity) {
    return capacity * (2 * MARK_WORDS * sizeof(uint64_t) + sizeof(Block)) + capacity / 8;
}

static bool make_writable(void *start, size_t size) {
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

static bool commit(Heap *heap, uint32_t needed) {
    uint32_t from = heap->writable_count;
    size_t to = MIN(align_up(needed, GROWTH_STEP), heap->block_capacity);
    if (to < needed) return false;
    if (!make_writable(block_start(heap, from), (to - from) << BLOCK_SHIFT)) return false;
    heap->writable_count = (uint32_t)to;
    return true;
}

/* Maps `size` bytes, a multiple of a huge page, at a huge page boundary and within one Ref window. */
static char *map_window(size_t size) {
    /* The second attempt is large enough to lie on one side of any window's boundary. */
    for (size_t mapped = size + HUGE_PAGE;; mapped += size) {
        char *mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED) return nullptr;
        uintptr_t first = (uintptr_t)mapping, end = (first + mapped) & -(uintptr_t)HUGE_PAGE;
        if ((end - size) / REF_WINDOW != (end - 1) / REF_WINDOW) end &= -REF_WINDOW;
        if (end - size < first) {
            munmap(mapping, mapped);
            continue;
        }
        if (end - size > first) munmap(mapping, end - size - first);
        if (end < first + mapped) munmap((void *)end, first + mapped - end);
        return (char *)(end - size);
    }
}

/* The address space of all the heaps in this process. */
static atomic_size_t total_reserved;

static size_t choose_capacity(const Memory *memory) {
    /* Once there are very many heaps, each takes a fixed share of what remains of a 47-bit address space. */
    constexpr size_t PLENTIFUL = (size_t)8 << 40;
    constexpr size_t AVAILABLE = (size_t)100 << 40;
    constexpr size_t SHARES = 16384;
    size_t total = total_reserved;
    size_t size = total < PLENTIFUL ? MAX_RESERVATION : (AVAILABLE - MIN(total, AVAILABLE)) / SHARES;
    /* The side tables count toward RLIMIT_DATA. The factor allows for fragmentation. */
    struct rlimit data;
    getrlimit(RLIMIT_DATA, &data);
    size_t limit = MIN(memory->find_limit ? SIZE_MAX : memory->limit, data.rlim_cur);
    if (limit && limit < size / 4) size = limit * 4;
    return MAX(align_up(size, SMALLEST_RESERVATION), SMALLEST_RESERVATION);
}

/* The prefix, the side tables and the blocks in use are adjacent and writable, so they are one mapping. */
bool blocks_reserve(Heap *heap, size_t prefix_size) {
    for (size_t size = choose_capacity(heap->memory); size >= SMALLEST_RESERVATION;
         size = size / 2 & -SMALLEST_RESERVATION) {
        size_t capacity = size >> BLOCK_SHIFT, lead = align_up(prefix_size + side_table_size(capacity), HUGE_PAGE);
        char *start = map_window(lead + size);
        if (!start) continue;
        madvise(start, lead + size, MADV_NOHUGEPAGE);
        if (!make_writable(start, lead + GROWTH_STEP * BLOCK_SIZE)) {
            munmap(start, lead + size);
            continue;
        }
        total_reserved += heap->reserved = lead + size;
        heap->prefix = start;
        heap->base = (uintptr_t)start + lead;
        heap->free_bits = (uint64_t *)(start + prefix_size);
        heap->blocks = (Block *)(heap->free_bits + capacity / 64);
        heap->marks = (uint64_t *)(heap->blocks + capacity);
        heap->cycle.marks = heap->marks + capacity * MARK_WORDS;
        heap->block_capacity = (uint32_t)capacity;
        heap->block_count = 1;
        heap->writable_count = GROWTH_STEP;
        heap->next_huge_page = FIRST_HUGE_PAGE;
        return true;
    }
    return false;
}

void blocks_unreserve(Heap *heap) {
    memory_refund(heap->memory, (size_t)heap->used_count << BLOCK_SHIFT);
    munmap(heap->prefix, heap->reserved);
    total_reserved -= heap->reserved;
}

/* The lowest place for `count` blocks, which may reach past the end. Low addresses keep reusing the same
 * cache lines. */
static uint32_t find_free(Heap *heap, uint32_t count) {
    uint32_t start = heap->block_count, length = 0;
    bool is_first = true;
    for (uint32_t index = heap->first_free; index < heap->block_count;) {
        uint64_t bits = heap->free_bits[index / 64] >> (index % 64);
        if (!(bits & 1)) {
            index += bits ? (uint32_t)__builtin_ctzll(bits) : 64 - index % 64;
            length = 0;
            continue;
        }
        if (is_first) heap->first_free = index;
        is_first = false;
        if (length++ == 0) start = index;
        if (length == count) return start;
        index++;
    }
    if (is_first) heap->first_free = heap->block_count;
    return length ? start : heap->block_count;
}

/* A huge page is usually ten times cheaper than small ones. It is five times dearer where the kernel must compact
 * memory for it, or a hypervisor has taken free memory back. So each is timed, and after a slow one the heap doubles
 * on small pages. */
static void try_huge_page(Heap *heap) {
    size_t capacity = (size_t)heap->block_capacity << BLOCK_SHIFT;
    if (heap->next_huge_page == FIRST_HUGE_PAGE)
        madvise((char *)heap->base + FIRST_HUGE_PAGE, capacity - FIRST_HUGE_PAGE, MADV_HUGEPAGE);
    uint64_t start = nanoseconds_now();
    *(volatile char *)(heap->base + heap->next_huge_page) = 0;
    size_t from = heap->next_huge_page + HUGE_PAGE, to = align_up(heap->size, HUGE_PAGE);
    if (nanoseconds_now() - start > SLOW_HUGE_PAGE_NS) {
        to = MIN(to * 2 + HUGE_PAGE * 8, capacity);
        madvise((char *)heap->base + from, to - from, MADV_NOHUGEPAGE);
    }
    heap->next_huge_page = to;
}

uint32_t blocks_take(Heap *heap, uint32_t count, bool is_emergency) {
    uint32_t first = find_free(heap, count);
    if (count > heap->block_capacity - first) return NO_BLOCK;
    uint32_t end = first + count;
    bool is_writable = end + RESERVE_BLOCKS <= heap->writable_count || commit(heap, end + RESERVE_BLOCKS);
    if (!is_writable && !(is_emergency && end <= heap->writable_count)) return NO_BLOCK;
    size_t size = (size_t)count << BLOCK_SHIFT;
    if (is_emergency) {
        heap->memory->used += size;
    } else if (!memory_charge(heap->memory, size)) {
        return NO_BLOCK;
    }
    for (uint32_t i = first; i < end; i++) heap->free_bits[i / 64] &= ~((uint64_t)1 << (i % 64));
    heap->used_count += count;
    heap->block_count = MAX(heap->block_count, end);
    heap->size = (size_t)heap->block_count << BLOCK_SHIFT;
    if (heap->size > heap->next_huge_page) try_huge_page(heap);
    return first;
}

void blocks_release(Heap *heap, uint32_t first, uint32_t count) {
    for (uint32_t i = first; i < first + count; i++) {
        heap->blocks[i] = (Block){.is_dirty = true};
        heap->free_bits[i / 64] |= (uint64_t)1 << (i % 64);
    }
    heap->first_free = MIN(heap->first_free, first);
    heap->used_count -= count;
    memory_refund(heap->memory, (size_t)count << BLOCK_SHIFT);
}

bool blocks_trim(Heap *heap, size_t keep, size_t most) {
    uint32_t run = 0;
    for (uint32_t i = 1; i <= heap->block_count; i++) {
        Block *block = &heap->blocks[i];
        bool is_spare = i < heap->block_count && most && block->state == BLOCK_FREE && block->is_dirty;
        if (is_spare && keep == 0) {
            block->is_dirty = false;
            run++;
            most--;
            continue;
        }
        keep -= is_spare;
        if (run) madvise(block_start(heap, i - run), (size_t)run << BLOCK_SHIFT, MADV_DONTNEED);
        run = 0;
    }
    return most == 0;
}
