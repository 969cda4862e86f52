#include "base/hash.h"

#include "base/clock.h"

#include <sys/random.h>

constexpr uint32_t UNITS_PER_WORD = 8;

uint64_t hash_seeds[2];

void hash_init(void) {
    /* A sandbox may deny the system call. */
    if (getrandom(hash_seeds, sizeof hash_seeds, GRND_NONBLOCK) == sizeof hash_seeds) return;
    hash_seeds[0] = hash_mix(nanoseconds_now(), 0x9E3779B97F4A7C15u);
    hash_seeds[1] = hash_mix((uintptr_t)__builtin_frame_address(0), hash_seeds[0]);
}

/* Reads 1 to 8 bytes as a little-endian word. */
static inline uint64_t read_partial_word(const uint8_t *bytes, uint32_t count) {
    if (count < 4) return bytes[0] | bytes[count / 2] << count / 2 * 8 | bytes[count - 1] << (count - 1) * 8;
    uint32_t first, last;
    memcpy(&first, bytes, 4);
    memcpy(&last, bytes + count - 4, 4);
    return first | (uint64_t)last << (count - 4) * 8;
}

uint32_t hash_chars(Chars chars) {
    uint64_t state = chars.length;
    for (uint32_t start = 0; start < chars.length; start += UNITS_PER_WORD) {
        uint32_t count = MIN(chars.length - start, UNITS_PER_WORD);
        if (!chars.wide) {
            state = hash_combine(state, read_partial_word(chars.latin1 + start, count));
            continue;
        }
        uint64_t low_bytes = 0, high_bytes = 0;
        for (uint32_t i = 0; i < count; i++) {
            low_bytes |= (uint64_t)(chars.utf16[start + i] & 0xFF) << i * 8;
            high_bytes |= (uint64_t)(chars.utf16[start + i] >> 8) << i * 8;
        }
        state = hash_combine(state, low_bytes);
        if (high_bytes) state = hash_combine(~state, high_bytes);
    }
    uint32_t hash = (uint32_t)(state ^ state >> 32);
    return hash ? hash : 1;
}
