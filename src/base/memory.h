/* base/memory.h: the counting allocator. Each runtime has one, and takes all its C memory from it. */
#pragma once

#include "base/base.h"

typedef struct MemoryQuota MemoryQuota;

typedef struct Memory {
    size_t used;  /* bytes handed out or charged */
    size_t limit; /* 0 for none */
    /* If set, `limit` is only a first guess, which this replaces when it is reached. Finding the real one may
     * be slow. */
    size_t (*find_limit)(void);
    /* For tests: when not 0, the request that counts it down to 0 fails. */
    size_t fail_countdown;
    MemoryQuota *quota; /* of its loans; NULL before the first */
} Memory;

/* These return NULL on failure, and belong to the thread that runs the runtime. */
[[nodiscard]] void *memory_alloc(Memory *memory, size_t size);
[[nodiscard]] void *memory_alloc_zeroed(Memory *memory, size_t size);
[[nodiscard]] void *memory_resize(Memory *memory, void *block, size_t size);
[[nodiscard]] char *memory_copy_text(Memory *memory, const char *text);
void memory_free(Memory *memory, void *block);

/* Accounts for memory that comes from elsewhere, such as mapped pages. */
[[nodiscard]] bool memory_charge(Memory *memory, size_t size);
void memory_refund(Memory *memory, size_t size);
/* Needed only after a loan, which may outlive it. */
void memory_destroy(Memory *memory);

/* Bytes that count toward a runtime's limit while another thread holds them, as in a message or on the thread pool. */
typedef struct MemoryReservation {
    MemoryQuota *quota; /* NULL unless open */
    size_t size;
    bool was_refused;
} MemoryReservation;

/* On the runtime's thread. */
[[nodiscard]] bool reservation_open(MemoryReservation *reservation, Memory *memory, size_t size);
/* On any thread, which cannot know how much of the rest is garbage: it fails if the loans alone would pass the limit.
 * A NULL `reservation` allows anything. */
[[nodiscard]] bool reservation_extend(MemoryReservation *reservation, size_t size);
/* On any thread. Does nothing unless the loan is open. */
void reservation_close(MemoryReservation *reservation);
