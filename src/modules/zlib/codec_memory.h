/* modules/zlib/codec_memory.h: the allocator that a codec gives its library, so that the library's working memory
 * counts toward the runtime's limit. The peak size stays reserved until the allocator is closed. */
#pragma once

#include "base/memory.h"

#include <pthread.h>
#include <setjmp.h>

typedef struct CodecMemory {
    pthread_mutex_t lock; /* Zstandard's worker threads allocate too */
    MemoryReservation reservation;
    struct CodecBlock *blocks;
    size_t live_size;
    bool has_failed;
    /* If set, a failed allocation jumps here and does not return. Brotli's encoder calls exit() on a null result. */
    jmp_buf *on_failure;
} CodecMemory;

/* These have the signatures that Brotli and Zstandard expect. `opaque` is a CodecMemory with an open reservation. */
void *codec_memory_allocate(void *opaque, size_t size);
void codec_memory_free(void *opaque, void *address);

/* Frees the blocks that remain, and releases the reservation. Any thread may call it, and more than once. */
void codec_memory_close(CodecMemory *memory);
