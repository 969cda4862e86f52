/* base/hash.h: hashes that are seeded per process, so that input cannot be built from colliding keys. */
#pragma once

#include "base/text.h"

/* Constant once hash_init has returned. */
extern uint64_t hash_seeds[2];

/* Call it once, before any other function here. */
void hash_init(void);

/* The two halves of the 128-bit product, folded together. */
static inline uint64_t hash_mix(uint64_t a, uint64_t b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hash_word(uint64_t word) {
    return (uint32_t)(hash_mix(word ^ hash_seeds[0], 0x9E3779B97F4A7C15u) * 0x9E3779B97F4A7C15u >> 32);
}

/* Adds `word` to the running hash `state`. */
static inline uint64_t hash_combine(uint64_t state, uint64_t word) {
    return hash_mix(word ^ hash_seeds[0], state ^ hash_seeds[1]);
}

/* Never 0, and the same for either width. */
uint32_t hash_chars(Chars chars);
