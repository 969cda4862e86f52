#include "asm/code_space.h"

#include <sys/mman.h>
#include <unistd.h>

enum { CODE_ALIGNMENT = 64 };

/* There are four classes for each power of two. Rounds `*size` up to its class. */
static uint32_t size_class(size_t *size) {
    size_t units = MAX((*size + CODE_ALIGNMENT - 1) / CODE_ALIGNMENT, 5) - 1;
    uint32_t shift = 61 - (uint32_t)__builtin_clzll(units);
    *size = (((units >> shift) + 1) << shift) * CODE_ALIGNMENT;
    return shift * 4 + (units >> shift) % 4;
}

static bool protect(uint8_t *code, size_t size, int protection) {
    size_t lead = (uintptr_t)code % (size_t)getpagesize();
    return mprotect(code - lead, lead + size, protection) == 0;
}

/* The first page holds no code. It is for may_execute. */
static bool reserve(CodeSpace *space) {
    void *start =
        mmap(NULL, CODE_SPACE_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return false;
    space->start = start;
    space->cursor = space->start + getpagesize();
    return true;
}

/* Asked before each write, while no code depends on the answer: a process may lock itself down at any time. */
static bool may_execute(CodeSpace *space) {
    return protect(space->start, 1, PROT_READ | PROT_WRITE) && protect(space->start, 1, PROT_READ | PROT_EXEC);
}

uint8_t *code_space_add(CodeSpace *space, const uint8_t *bytes, size_t size) {
    if (!space->is_denied) space->is_denied = !(space->start || reserve(space)) || !may_execute(space);
    if (space->is_denied || size > CODE_SPACE_SIZE / 8) return NULL;
    size_t rounded = size;
    auto spare = &space->spare[size_class(&rounded)];
    uint8_t *code = spare->count ? spare->items[spare->count - 1] : space->cursor;
    if (code + rounded > space->start + CODE_SPACE_SIZE || !memory_charge(space->memory, rounded)) return NULL;
    if (!protect(code, size, PROT_READ | PROT_WRITE)) {
        memory_refund(space->memory, rounded);
        return NULL;
    }
    memcpy(code, bytes, size);
    /* This is allowed, and only joins mappings again, so it needs nothing that the kernel could lack. */
    protect(code, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache((char *)code, (char *)code + size);
    if (spare->count) {
        spare->count--;
    } else {
        space->cursor += rounded;
    }
    return code;
}

void code_space_remove(CodeSpace *space, uint8_t *code, size_t size) {
    auto spare = &space->spare[size_class(&size)];
    memory_refund(space->memory, size);
    /* Without memory to note it, the piece is just not used again. */
    if (!VECTOR_PUSH(space->memory, spare, code)) return;
}

void code_space_free(CodeSpace *space) {
    for (size_t i = 0; i < CODE_SIZE_CLASSES; i++) VECTOR_FREE(space->memory, &space->spare[i]);
    if (space->start) munmap(space->start, CODE_SPACE_SIZE);
}
