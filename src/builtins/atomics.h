/* builtins/atomics.h: the process-wide list of those who wait on shared memory, and the host's part in waitAsync. */
#pragma once

#include "runtime/object/array_buffer.h"

typedef struct Sleeper {
    struct Sleeper *previous, *next;
    const void *address;
    int64_t expected;
    bool is_wide; /* the word has 64 bits, not 32 */
    /* Runs on the notifying thread, with the list locked, once the sleeper is off it. */
    void (*wake)(struct Sleeper *sleeper);
} Sleeper;

/* Joins the list, unless the word no longer holds the expected value. */
bool sleeper_enlist(Sleeper *sleeper);
bool sleeper_is_waiting(Sleeper *sleeper);
/* Whether it was still on the list. Afterwards `wake` is not running, and never will. */
bool sleeper_withdraw(Sleeper *sleeper);

/* Returns how many it woke, at most `limit`. */
int32_t wake_sleepers(const void *address, double limit);

typedef enum { WAIT_TERMINATED, WAIT_OK, WAIT_NOT_EQUAL, WAIT_TIMED_OUT } WaitResult;

/* `timeout` is in milliseconds, and may be infinite. */
WaitResult block_thread(Context *cx, const Sleeper *sleeper, double timeout);

typedef enum {
    ATOMIC_LOAD,
    ATOMIC_STORE,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_EXCHANGE
} AtomicOperation;

/* On a word of 1 << `shift` bytes. Returns its old value. */
uint64_t atomic_apply(void *word, AtomicOperation operation, uint32_t shift, uint64_t operand, uint64_t replacement);

typedef struct AsyncWaitHooks {
    /* Enlists a copy of `sleeper`, and gives a promise for "ok" or "timed-out"; undefined if it could not enlist.
     * `timeout` is in milliseconds, and may be infinite. */
    Value (*wait)(Context *cx, SharedBlock *block, const Sleeper *sleeper, double timeout);
} AsyncWaitHooks;
