/* wasm/runtime/memory.c: linear memories. Each reserves all the address space that it may grow into. */
#include "builtins/atomics.h"
#include "runtime/interpreter/wasm_hooks.h"
#include "runtime/object/typed_array.h"
#include "wasm/runtime/state.h"

#include <sys/mman.h>
#include <sys/resource.h>

constexpr size_t WASM_PAGE_SIZE = (size_t)1 << WASM_PAGE_SHIFT;
/* For any 32-bit address plus any 32-bit offset. */
constexpr size_t GUARDED_SIZE = ((size_t)8 << 30) + WASM_PAGE_SIZE;

/* Past this, transparent huge pages save most TLB misses and page faults. */
constexpr size_t SMALL_PAGES_SIZE = 2 << 20;

/* The start of the mapping's first page, which ends with the SharedBlock. */
typedef struct MemoryHeader {
    size_t reserved_size; /* after that page */
    Limits limits;
    pthread_mutex_t growth_lock;
} MemoryHeader;

static MemoryHeader *get_header(const SharedBlock *block) {
    return (MemoryHeader *)(block->data - WASM_PAGE_SIZE);
}

static void unmap_block(SharedBlock *block) {
    munmap(get_header(block), WASM_PAGE_SIZE + get_header(block)->reserved_size);
}

static void finalize_memory(Context *cx, Object *object) {
    const MemoryObject *memory = (MemoryObject *)object;
    memory_refund(&cx->memory, memory->charged_size);
    if (memory->block) shared_block_release(memory->block);
}

const ObjectClass wasm_memory_class = {"WebAssembly.Memory", .value_count = 1, .size = sizeof(MemoryObject),
                                       .finalize = finalize_memory};

static size_t get_address_space_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
}

bool wasm_has_guard_pages(void) {
    return get_address_space_limit() == RLIM_INFINITY;
}

static uint64_t get_max_pages(const Limits *limits) {
    return MIN(limits->maximum, limits->is_64 ? MAX_PAGES_64 : MAX_PAGES_32);
}

static SharedBlock *map_block(const Limits *limits) {
    size_t initial_size = limits->minimum << WASM_PAGE_SHIFT, size = get_max_pages(limits) << WASM_PAGE_SHIFT;
    /* The code that uses it may have been compiled before a limit was set. */
    bool is_guarded = !limits->is_64 && wasm_has_guard_pages();
    size = is_guarded ? GUARDED_SIZE
                      : MAX(initial_size, MIN(size, align_up(get_address_space_limit() / 8, WASM_PAGE_SIZE)));
    uint8_t *start =
        mmap(nullptr, WASM_PAGE_SIZE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    if (mprotect(start, WASM_PAGE_SIZE + initial_size, PROT_READ | PROT_WRITE)) {
        munmap(start, WASM_PAGE_SIZE + size);
        return nullptr;
    }
    /* A small memory does not reach these pages. */
    if (size > SMALL_PAGES_SIZE) madvise(start + SMALL_PAGES_SIZE, size - SMALL_PAGES_SIZE, MADV_HUGEPAGE);
    *(MemoryHeader *)start = (MemoryHeader){size, *limits, PTHREAD_MUTEX_INITIALIZER};
    SharedBlock *block = (SharedBlock *)(start + WASM_PAGE_SIZE) - 1;
    *block = (SharedBlock){1, initial_size, LENGTH_NONE, unmap_block};
    return block;
}

static bool charge(Context *cx, MemoryObject *memory, size_t size) {
    if (!memory_charge(&cx->memory, size)) {
        heap_collect(&cx->heap, true);
        TRY(memory_charge(&cx->memory, size));
    }
    memory->charged_size += size;
    return true;
}

MemoryObject *wasm_memory_new(Context *cx, Object *prototype, const Limits *limits) {
    /* Each also takes address space and two mappings, which only a collection returns. */
    constexpr size_t MAPPING_PRESSURE = 1 << 20;
    MemoryObject *memory = object_create(cx, &wasm_memory_class, prototype);
    if (limits->minimum <= get_max_pages(limits) && charge(cx, memory, limits->minimum << WASM_PAGE_SHIFT) &&
        !(memory->block = map_block(limits))) {
        heap_collect(&cx->heap, true);
        memory->block = map_block(limits);
    }
    if (!memory->block || (cx->wasm->uses_guard_pages && !limits->is_64 && !wasm_has_guard_pages()))
        FAIL(throw_range_error(cx, "WebAssembly.Memory(): could not allocate memory"));
    heap_add_pressure(&cx->heap, MAPPING_PRESSURE + memory->charged_size / 8);
    return memory;
}

MemoryObject *wasm_memory_share(Context *cx, SharedBlock *block) {
    TRY(wasm_start(cx));
    MemoryObject *memory = object_create(cx, &wasm_memory_class, INTRINSIC(cx, WasmMemoryPrototype));
    memory->block = shared_block_retain(block);
    return memory;
}

Limits wasm_get_memory_limits(const MemoryObject *memory) {
    Limits limits = get_header(memory->block)->limits;
    limits.minimum = memory->block->length >> WASM_PAGE_SHIFT;
    return limits;
}

static void drop_buffer(MemoryObject *memory) {
    if (memory->buffer && !memory->buffer->shared) array_buffer_detach(memory->buffer);
    memory->buffer = nullptr;
}

int64_t wasm_memory_grow(Context *cx, MemoryObject *memory, uint64_t page_count) {
    SharedBlock *block = memory->block;
    MemoryHeader *header = get_header(block);
    uint64_t max_pages = MIN(get_max_pages(&header->limits), header->reserved_size >> WASM_PAGE_SHIFT);
    size_t added_size = page_count << WASM_PAGE_SHIFT;
    if (!is_in_bounds(block->length >> WASM_PAGE_SHIFT, page_count, max_pages) || !charge(cx, memory, added_size))
        return -1;
    pthread_mutex_lock(&header->growth_lock);
    size_t old_size = block->length;
    bool has_grown = is_in_bounds(old_size >> WASM_PAGE_SHIFT, page_count, max_pages) &&
                     (!added_size || !mprotect(block->data + old_size, added_size, PROT_READ | PROT_WRITE));
    if (has_grown) block->length = old_size + added_size;
    pthread_mutex_unlock(&header->growth_lock);
    if (!has_grown) {
        memory_refund(&cx->memory, added_size);
        memory->charged_size -= added_size;
        return -1;
    }
    ArrayBuffer *buffer = memory->buffer;
    if (buffer && buffer->max_length == LENGTH_NONE) {
        drop_buffer(memory);
    } else if (buffer && !buffer->shared) {
        array_buffer_set_length(buffer, block->length);
    }
    return (int64_t)(old_size >> WASM_PAGE_SHIFT);
}

ArrayBuffer *wasm_get_buffer(Context *cx, MemoryObject *memory, bool is_resizable) {
    SharedBlock *block = memory->block;
    ArrayBuffer *buffer = memory->buffer;
    /* Another thread may have grown it. */
    if (buffer && (buffer->max_length != LENGTH_NONE) == is_resizable && array_buffer_length(buffer) == block->length)
        return buffer;
    drop_buffer(memory);
    const Limits *limits = &get_header(block)->limits;
    buffer = limits->is_shared ? object_create(cx, &shared_buffer_class, INTRINSIC(cx, SharedArrayBufferPrototype))
                               : object_create(cx, &array_buffer_class, INTRINSIC(cx, ArrayBufferPrototype));
    buffer->owner = memory;
    buffer->data = block->data;
    buffer->length = block->length;
    buffer->max_length = is_resizable ? get_max_pages(limits) << WASM_PAGE_SHIFT : LENGTH_NONE;
    buffer->shared = limits->is_shared ? block : nullptr;
    buffer->is_pinned = buffer->is_linear_memory = true;
    STORE(cx, memory, buffer, buffer);
    if (limits->is_shared) object_set_integrity(cx, &buffer->object, true);
    return buffer;
}

bool wasm_resize_buffer(Context *cx, ArrayBuffer *buffer, size_t length) {
    MemoryObject *memory = buffer->owner;
    size_t old_length = memory->block->length;
    if (length >= old_length && length % WASM_PAGE_SIZE == 0 &&
        wasm_memory_grow(cx, memory, (length - old_length) >> WASM_PAGE_SHIFT) >= 0)
        return true;
    return throw_range_error(
        cx, "A WebAssembly memory of %zu bytes cannot be resized to %zu: it grows by pages, up to its maximum",
        old_length, length);
}

bool wasm_memory_init(Context *cx, uint32_t segment, const MemoryObject *memory, uint64_t to, uint64_t from,
                      uint64_t size) {
    Span data = get_data_segment(cx, segment);
    if (!is_in_bounds(to, size, memory->block->length) || !is_in_bounds(from, size, data.size))
        return wasm_trap(cx, TRAP_MEMORY_BOUNDS);
    memcpy(memory->block->data + to, cx->wasm_instance->module->module->bytes + data.offset + from, size);
    return true;
}

uint32_t wasm_memory_wait(Context *cx, const MemoryObject *memory, void *address, int64_t expected, int64_t timeout,
                          bool is_wide) {
    if (!get_header(memory->block)->limits.is_shared) FAIL(wasm_trap(cx, TRAP_UNSHARED_WAIT));
    Sleeper sleeper = {.address = address, .expected = is_wide ? expected : (int32_t)expected, .is_wide = is_wide};
    return block_thread(cx, &sleeper, timeout < 0 ? INFINITY : (double)timeout / 1e6);
}

uint32_t wasm_memory_notify(void *address, uint32_t count) {
    return (uint32_t)wake_sleepers(address, count);
}
