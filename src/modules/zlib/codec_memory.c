#include "modules/zlib/codec_memory.h"

#include <stdlib.h>

typedef struct CodecBlock {
    struct CodecBlock *next, **link; /* `*link` points to this block */
    size_t size;
    alignas(max_align_t) char data[];
} CodecBlock;

static CodecBlock *allocate_block(CodecMemory *memory, size_t size) {
    size_t block_size, live_size;
    if (memory->has_failed || ckd_add(&block_size, size, sizeof(CodecBlock)) ||
        ckd_add(&live_size, memory->live_size, block_size))
        return nullptr;
    MemoryReservation *reservation = &memory->reservation;
    if (live_size > reservation->size && !reservation_extend(reservation, live_size - reservation->size))
        return nullptr;
    CodecBlock *block = malloc(block_size);
    if (!block) return nullptr;
    *block = (CodecBlock){memory->blocks, &memory->blocks, block_size};
    if (block->next) block->next->link = &block->next;
    memory->blocks = block;
    memory->live_size = live_size;
    return block;
}

void *codec_memory_allocate(void *opaque, size_t size) {
    CodecMemory *memory = opaque;
    pthread_mutex_lock(&memory->lock);
    CodecBlock *block = allocate_block(memory, size);
    if (!block) memory->has_failed = true;
    pthread_mutex_unlock(&memory->lock);
    if (!block && memory->on_failure) longjmp(*memory->on_failure, 1);
    return block ? block->data : nullptr;
}

void codec_memory_free(void *opaque, void *address) {
    if (!address) return;
    CodecMemory *memory = opaque;
    CodecBlock *block = CONTAINER_OF(address, CodecBlock, data);
    pthread_mutex_lock(&memory->lock);
    *block->link = block->next;
    if (block->next) block->next->link = block->link;
    memory->live_size -= block->size;
    pthread_mutex_unlock(&memory->lock);
    free(block);
}

void codec_memory_close(CodecMemory *memory) {
    while (memory->blocks) {
        CodecBlock *block = memory->blocks;
        memory->blocks = block->next;
        free(block);
    }
    reservation_close(&memory->reservation);
}
