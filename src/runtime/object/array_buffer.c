#include "runtime/object/typed_array.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Up to this size the bytes are in the collected heap, where they need no finalizer. */
enum { IN_HEAP_LIMIT = 8192 };
/* A multiple of any page size, and large enough to keep the number of reservations within what the system maps. */
enum { RESERVATION_STEP = 512 << 10 };

/* What `data` points at when there are no bytes. */
static const uint64_t no_bytes;

typedef struct BufferOwner {
    Custom custom;
    void (*release)(Context *cx, void *opaque);
    void *opaque;
} BufferOwner;

static void trace_owner(Heap *heap, void *cell) {}

static void finalize_owner(Context *cx, void *cell) {
    BufferOwner *owner = cell;
    if (owner->release) owner->release(cx, owner->opaque);
}

static const CustomClass owner_class = {trace_owner, finalize_owner};

static void trace_buffer(Heap *heap, Object *object) {
    ArrayBuffer *buffer = (ArrayBuffer *)object;
    if (!buffer->owner && heap_contains(heap, (uintptr_t)buffer->data)) heap_mark_storage(heap, buffer->data);
    if (buffer->views) heap_defer_weak(heap, &object->cell);
}

static void trace_views(Heap *heap, Object *object) {}

static void sweep_views(Heap *heap, Object *object) {
    ArrayBuffer *buffer = (ArrayBuffer *)object;
    TypedArray *end = heap->is_major ? NULL : buffer->old_views;
    for (TypedArray **link = &buffer->views; *link != end;) {
        if (heap_is_marked(heap, cell_value(*link))) {
            link = &(*link)->next_view;
        } else {
            *link = (*link)->next_view;
        }
    }
    buffer->old_views = buffer->views;
}

const ObjectClass array_buffer_class = {.name = "ArrayBuffer",
                                        .value_count = 1,
                                        .size = sizeof(ArrayBuffer),
                                        .trace = trace_buffer,
                                        .trace_weak = trace_views,
                                        .sweep_weak = sweep_views};
const ObjectClass shared_buffer_class = {.name = "SharedArrayBuffer", .value_count = 1, .size = sizeof(ArrayBuffer)};

SharedBlock *shared_block_retain(SharedBlock *block) {
    block->references++;
    return block;
}

void shared_block_release(SharedBlock *block) {
    if (--block->references) return;
    if (block->release) {
        block->release(block);
    } else {
        free(block);
    }
}

static size_t reserved_length(size_t length, size_t max_length) {
    return max_length == LENGTH_NONE ? length : max_length;
}

static void release_memory(Context *cx, void *data) {
    memory_free(&cx->memory, data);
}

static void release_block(Context *cx, void *block) {
    shared_block_release(block);
}

/* The runtime that makes a shared block is the one that pays for it. */
static void release_charged_block(Context *cx, void *opaque) {
    SharedBlock *block = opaque;
    memory_refund(&cx->memory, reserved_length(block->length, block->max_length));
    shared_block_release(block);
}

static void set_owner(Context *cx, ArrayBuffer *buffer, void (*release)(Context *, void *), void *opaque) {
    BufferOwner *owner = custom_new(cx, &owner_class, sizeof *owner);
    owner->release = release;
    owner->opaque = opaque;
    STORE(cx, buffer, owner, owner);
    heap_add_pressure(&cx->heap, buffer->length);
}

static ArrayBuffer *buffer_new(Context *cx, Object *prototype, size_t length, size_t max_length, bool is_shared) {
    ArrayBuffer *buffer = object_create(cx, is_shared ? &shared_buffer_class : &array_buffer_class, prototype);
    buffer->data = (uint8_t *)&no_bytes;
    buffer->length = length;
    buffer->max_length = max_length;
    return buffer;
}

static bool allocate_shared(Context *cx, ArrayBuffer *buffer, size_t size) {
    if (!memory_charge(&cx->memory, size)) return false;
    SharedBlock *block = calloc(1, sizeof *block + size);
    if (!block) {
        memory_refund(&cx->memory, size);
        return false;
    }
    block->references = 1;
    block->length = buffer->length;
    block->max_length = buffer->max_length;
    buffer->shared = block;
    buffer->data = block->data;
    set_owner(cx, buffer, release_charged_block, block);
    return true;
}

/* The start of the address space of a large resizable buffer, which pays only for its greatest length so far. */
typedef struct Reservation {
    size_t size, usable; /* with this header */
    uint8_t data[];
} Reservation;

static size_t usable_size(size_t length) {
    return align_up(sizeof(Reservation) + length, RESERVATION_STEP);
}

static bool make_usable(Context *cx, Reservation *reservation, size_t from, size_t to) {
    TRY(memory_charge(&cx->memory, to - from));
    if (mprotect((char *)reservation + from, to - from, PROT_READ | PROT_WRITE)) {
        memory_refund(&cx->memory, to - from);
        return false;
    }
    reservation->usable = to;
    heap_add_pressure(&cx->heap, to - from);
    return true;
}

static void release_reservation(Context *cx, void *opaque) {
    Reservation *reservation = opaque;
    memory_refund(&cx->memory, reservation->usable);
    munmap(reservation, reservation->size);
}

static bool allocate_reserved(Context *cx, ArrayBuffer *buffer) {
    size_t size = usable_size(buffer->max_length);
    Reservation *reservation = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    TRY(reservation != MAP_FAILED);
    if (!make_usable(cx, reservation, 0, usable_size(buffer->length))) {
        munmap(reservation, size);
        return false;
    }
    reservation->size = size;
    buffer->data = reservation->data;
    set_owner(cx, buffer, release_reservation, reservation);
    return true;
}

static bool allocate_private(Context *cx, ArrayBuffer *buffer, size_t size) {
    if (size <= IN_HEAP_LIMIT) {
        if (size) STORE(cx, buffer, data, heap_alloc_storage(&cx->heap, size));
        return true;
    }
    if (size > usable_size(buffer->length)) return allocate_reserved(cx, buffer);
    uint8_t *data = TRY(memory_alloc_zeroed(&cx->memory, size));
    buffer->data = data;
    set_owner(cx, buffer, release_memory, data);
    return true;
}

ArrayBuffer *array_buffer_create(Context *cx, Value constructor, size_t length, size_t max_length, bool is_shared) {
    if (length > max_length) FAIL(throw_range_error(cx, "Invalid array buffer max length"));
    Intrinsic fallback = is_shared ? INTRINSIC_SharedArrayBufferPrototype : INTRINSIC_ArrayBufferPrototype;
    ArrayBuffer *buffer =
        buffer_new(cx, TRY(prototype_from_constructor(cx, constructor, fallback)), length, max_length, is_shared);
    size_t size = reserved_length(length, max_length);
    if (size <= BUFFER_MAX_LENGTH) {
        bool (*allocate)(Context *, ArrayBuffer *, size_t) = is_shared ? allocate_shared : allocate_private;
        if (allocate(cx, buffer, size)) return buffer;
        heap_collect(&cx->heap, true);
        if (allocate(cx, buffer, size)) return buffer;
        /* One that could never fit is refused. Otherwise it is the program that has outgrown its limit. */
        if (size < cx->memory.limit) FAIL(throw_out_of_memory(cx));
    }
    FAIL(throw_range_error(cx, "Array buffer allocation failed"));
}

ArrayBuffer *array_buffer_new(Context *cx, size_t length) {
    return array_buffer_create(cx, VALUE_UNDEFINED, length, LENGTH_NONE, false);
}

ArrayBuffer *array_buffer_wrap(Context *cx, void *data, size_t length, void (*release)(Context *, void *),
                               void *opaque) {
    ArrayBuffer *buffer = buffer_new(cx, INTRINSIC(cx, ArrayBufferPrototype), length, LENGTH_NONE, false);
    if (data) buffer->data = data;
    set_owner(cx, buffer, release, opaque);
    return buffer;
}

ArrayBuffer *array_buffer_share(Context *cx, SharedBlock *block) {
    ArrayBuffer *buffer =
        buffer_new(cx, INTRINSIC(cx, SharedArrayBufferPrototype), block->length, block->max_length, true);
    buffer->shared = shared_block_retain(block);
    buffer->data = block->data;
    set_owner(cx, buffer, release_block, block);
    return buffer;
}

ArrayBuffer *array_buffer_move(Context *cx, ArrayBuffer *buffer) {
    ArrayBuffer *moved = buffer_new(cx, INTRINSIC(cx, ArrayBufferPrototype), buffer->length, buffer->max_length, false);
    moved->owner = buffer->owner;
    moved->data = buffer->data;
    array_buffer_detach(buffer);
    return moved;
}

static void update_views(ArrayBuffer *buffer) {
    for (TypedArray *view = buffer->views; view; view = view->next_view) view_update(view);
}

void array_buffer_detach(ArrayBuffer *buffer) {
    buffer->is_detached = true;
    buffer->owner = NULL;
    buffer->data = (uint8_t *)&no_bytes;
    buffer->length = 0;
    update_views(buffer);
}

void array_buffer_set_length(ArrayBuffer *buffer, size_t length) {
    buffer->length = length;
    update_views(buffer);
}

bool array_buffer_resize(Context *cx, ArrayBuffer *buffer, size_t length) {
    const BufferOwner *owner = buffer->owner;
    Reservation *reservation = owner && owner->release == release_reservation ? owner->opaque : NULL;
    size_t needed = usable_size(length);
    if (reservation && needed > reservation->usable && !make_usable(cx, reservation, reservation->usable, needed)) {
        heap_collect(&cx->heap, true);
        if (!make_usable(cx, reservation, reservation->usable, needed)) FAIL(throw_out_of_memory(cx));
    }
    if (length < buffer->length) memset(buffer->data + length, 0, buffer->length - length);
    array_buffer_set_length(buffer, length);
    return true;
}
