#include "base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

struct MemoryQuota {
    atomic_size_t lent;  /* one byte more for the Memory and for each loan, so that 0 means unused */
    atomic_size_t limit; /* these two as in the Memory */
    size_t (*_Atomic find_limit)(void);
};

static bool may_take(Memory *memory, size_t size) {
    if (memory->fail_countdown && --memory->fail_countdown == 0) return false;
    size_t used = memory->used + (memory->quota ? memory->quota->lent : 0);
    if (LIKELY(!memory->limit || (size <= memory->limit && used <= memory->limit - size))) return true;
    if (!memory->find_limit) return false;
    memory->limit = memory->find_limit();
    memory->find_limit = NULL;
    return may_take(memory, size);
}

static void *counted(Memory *memory, void *block) {
    memory->used += malloc_usable_size(block);
    return block;
}

void *memory_alloc(Memory *memory, size_t size) {
    return may_take(memory, size) ? counted(memory, malloc(MAX(size, 1))) : NULL;
}

void *memory_alloc_zeroed(Memory *memory, size_t size) {
    return may_take(memory, size) ? counted(memory, calloc(1, MAX(size, 1))) : NULL;
}

void *memory_resize(Memory *memory, void *block, size_t size) {
    size_t old_size = malloc_usable_size(block);
    if (size > old_size && !may_take(memory, size - old_size)) return NULL;
    void *resized = realloc(block, MAX(size, 1));
    if (!resized) return NULL;
    memory->used -= old_size;
    return counted(memory, resized);
}

char *memory_copy_text(Memory *memory, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = memory_alloc(memory, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void memory_free(Memory *memory, void *block) {
    if (!block) return;
    memory->used -= malloc_usable_size(block);
    free(block);
}

bool memory_charge(Memory *memory, size_t size) {
    if (!may_take(memory, size)) return false;
    memory->used += size;
    return true;
}

void memory_refund(Memory *memory, size_t size) {
    memory->used -= size;
}

static void repay(MemoryQuota *quota, size_t size) {
    if (quota && atomic_fetch_sub(&quota->lent, size + 1) == size + 1) free(quota);
}

void memory_destroy(Memory *memory) {
    repay(memory->quota, 0);
    memory->quota = NULL;
}

bool reservation_open(MemoryReservation *reservation, Memory *memory, size_t size) {
    if (!memory->quota) {
        if (!(memory->quota = malloc(sizeof(MemoryQuota)))) return false;
        *memory->quota = (MemoryQuota){1, memory->limit, memory->find_limit};
    }
    if (!may_take(memory, size)) return false;
    memory->quota->lent += size + 1;
    *reservation = (MemoryReservation){memory->quota, size};
    return true;
}

bool reservation_extend(MemoryReservation *reservation, size_t size) {
    if (!reservation) return true;
    MemoryQuota *quota = reservation->quota;
    size_t lent = atomic_fetch_add(&quota->lent, size) + size;
    reservation->size += size;
    size_t (*find_limit)(void) = quota->find_limit;
    if (find_limit && lent > quota->limit) {
        quota->limit = find_limit();
        quota->find_limit = NULL;
    }
    reservation->was_refused = quota->limit && lent > quota->limit;
    return !reservation->was_refused;
}

void reservation_close(MemoryReservation *reservation) {
    repay(reservation->quota, reservation->size);
    reservation->quota = NULL;
}
