/* asm/code_space.h: executable memory. No page is ever writable and executable at once. */
#pragma once

#include "base/vector.h"

enum { CODE_SIZE_CLASSES = 80 };
constexpr size_t CODE_SPACE_SIZE = 256 << 20;

/* Starts as `(CodeSpace){.memory = memory}`, and belongs to one thread at a time. */
typedef struct CodeSpace {
    Memory *memory;
    uint8_t *start, *cursor;
    bool is_denied; /* the system does not allow executable memory */
    VECTOR(uint8_t *) spare[CODE_SIZE_CLASSES];
} CodeSpace;

/* Returns an executable copy of `bytes`, or NULL. */
uint8_t *code_space_add(CodeSpace *space, const uint8_t *bytes, size_t size);
void code_space_remove(CodeSpace *space, uint8_t *code, size_t size);
void code_space_free(CodeSpace *space);
