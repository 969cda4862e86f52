/* runtime/object/array_buffer.h: the bytes behind typed arrays. They never move, since a resizable buffer reserves
 * its maximum. */
#pragma once

#include "runtime/object/object.h"

constexpr size_t BUFFER_MAX_LENGTH = (size_t)1 << 34;
/* For `max_length`: the buffer cannot be resized. For a view's length: it follows its buffer's. */
#define LENGTH_NONE SIZE_MAX

/* The memory of a SharedArrayBuffer, which belongs to no runtime. Any thread may retain or release it. */
typedef struct SharedBlock {
    atomic_size_t references, length;
    size_t max_length;
    void (*release)(struct SharedBlock *block); /* NULL for `free` */
    uint8_t data[];
} SharedBlock;

SharedBlock *shared_block_retain(SharedBlock *block);
void shared_block_release(SharedBlock *block);

typedef struct ArrayBuffer {
    Object object;
    void *owner;   /* the cell that frees `data`; NULL when that is in the collected heap */
    uint8_t *data; /* never NULL */
    size_t length; /* use array_buffer_length where another thread may grow it */
    size_t max_length;
    SharedBlock *shared;
    struct TypedArray *views, *old_views; /* a weak list, newest first, and its part that has survived a collection */
    bool is_detached;
    bool is_pinned;        /* a host has made it refuse to be detached */
    bool is_linear_memory; /* `owner` is a WebAssembly.Memory */
} ArrayBuffer;

extern const ObjectClass array_buffer_class, shared_buffer_class;

/* Either kind of buffer, or NULL. */
static inline ArrayBuffer *as_any_buffer(Value value) {
    ArrayBuffer *buffer = as_instance(value, &array_buffer_class);
    return buffer ? buffer : as_instance(value, &shared_buffer_class);
}

static inline size_t array_buffer_length(const ArrayBuffer *buffer) {
    return UNLIKELY(buffer->shared) && buffer->max_length != LENGTH_NONE ? buffer->shared->length : buffer->length;
}

/* Zeroed and of fixed length. Throws a RangeError when there is no memory. */
ArrayBuffer *array_buffer_new(Context *cx, size_t length);
/* Spec: AllocateArrayBuffer and AllocateSharedArrayBuffer. `constructor` may be undefined. */
ArrayBuffer *array_buffer_create(Context *cx, Value constructor, size_t length, size_t max_length, bool is_shared);
/* Adopts C memory. `release` may be NULL; it runs once nothing refers to the bytes, as a finalizer. Never fails. */
ArrayBuffer *array_buffer_wrap(Context *cx, void *data, size_t length, void (*release)(Context *cx, void *opaque),
                               void *opaque);
/* A SharedArrayBuffer on `block`, which it retains. Never fails. */
ArrayBuffer *array_buffer_share(Context *cx, SharedBlock *block);
/* A new buffer with the same bytes, which are not copied; `buffer` is detached. Never fails. */
ArrayBuffer *array_buffer_move(Context *cx, ArrayBuffer *buffer);
/* The bytes last while C keeps `buffer->owner`, or a pointer to them if that is NULL. */
void array_buffer_detach(ArrayBuffer *buffer);
/* `buffer` is not shared, and `length` is within its maximum. */
[[nodiscard]] bool array_buffer_resize(Context *cx, ArrayBuffer *buffer, size_t length);
/* The same, where the caller has made the bytes usable. */
void array_buffer_set_length(ArrayBuffer *buffer, size_t length);
