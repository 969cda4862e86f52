/* frontend/bytecode/liveness.h: which registers may still be read, at each instruction. */
#pragma once

#include "base/arena.h"
#include "frontend/bytecode/function.h"

typedef struct Liveness {
    uint32_t set_size; /* 64-bit words in each set */
    uint64_t **before; /* by word offset, for each head: the registers live on entering the instruction */
} Liveness;

/* What a handler needs is live before each instruction that it covers and that THROWS. REG_COROUTINE gets no special
 * treatment, so it is never live in code that suspends. False when out of memory. */
[[nodiscard]] bool liveness_compute(Arena *arena, const BytecodeFunction *bytecode, Liveness *out);

static inline bool register_in(const uint64_t *set, uint32_t reg) {
    return set[reg / 64] >> (reg % 64) & 1;
}
