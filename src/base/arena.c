#include "base/arena.h"

enum { FIRST_CHUNK_SIZE = 8 << 10, MAX_CHUNK_SIZE = 96 << 10 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    char bytes[];
};

void *arena_alloc_slow(Arena *arena, size_t size) {
    size_t usual = arena->chunk ? MIN(arena->chunk->size * 2, MAX_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    size_t capacity = MAX(size, usual);
    ArenaChunk *chunk = memory_alloc(arena->memory, sizeof *chunk + capacity);
    if (!chunk) return NULL;
    chunk->previous = arena->chunk;
    chunk->size = capacity;
    arena->chunk = chunk;
    arena->cursor = chunk->bytes + size;
    arena->end = chunk->bytes + capacity;
    return memset(chunk->bytes, 0, size);
}

void arena_rewind(Arena *arena, const Arena *mark) {
    while (arena->chunk != mark->chunk) {
        ArenaChunk *chunk = arena->chunk;
        arena->chunk = chunk->previous;
        memory_free(arena->memory, chunk);
    }
    *arena = *mark;
}

void arena_free(Arena *arena) {
    arena_rewind(arena, &(Arena){.memory = arena->memory});
}
