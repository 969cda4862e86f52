/* base/arena.h: bump allocation for data that is freed all at once. */
#pragma once

#include "base/memory.h"

typedef struct ArenaChunk ArenaChunk;

/* Starts as `(Arena){.memory = memory}`. */
typedef struct Arena {
    Memory *memory;
    ArenaChunk *chunk;
    char *cursor, *end;
} Arena;

void *arena_alloc_slow(Arena *arena, size_t size);

/* Returns zeroed memory aligned to 8 bytes, or NULL. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    size = align_up(size, 8);
    if (UNLIKELY(size >= (size_t)(arena->end - arena->cursor))) return arena_alloc_slow(arena, size);
    arena->cursor += size;
    return memset(arena->cursor - size, 0, size);
}

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))

/* Frees what was allocated since `mark`, an earlier copy of the arena. */
void arena_rewind(Arena *arena, const Arena *mark);
void arena_free(Arena *arena);
