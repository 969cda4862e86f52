/* loop/timers.h: what the loop needs of its timer lists. */
#pragma once

#include "loop/loop.h"

/* Timers of one duration, in the order they were armed, which is also the order they fall due. */
struct TimerList {
    Link timers;
    int64_t expiry;
    uint64_t id;
    TimerList *next_in_bucket;
    uint32_t milliseconds, heap_index;
};

static inline int64_t timers_next_expiry(const Timers *timers) {
    return timers->heap.count ? timers->heap.items[0]->expiry : INT64_MAX;
}

void timers_remove(Loop *loop, LoopNode *node);
/* Runs the timers that are due at `now`, a list at a time. */
void timers_run(Loop *loop, int64_t now);
void timers_free(Loop *loop);
