/* What both sides of the embedding benchmark share, so that they do the same work. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 2000000 };

static const char program[] =
    "function increment(n) { return n + 1; }"
    "function callHost(count) { let n = 0; while (n < count) n = hostIncrement(n); return n; }"
    "async function awaitHost(count) { let n = 0; while (n < count) n = await hostLater(n); return n; }";

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void report(const char *name, double start, double result) {
    if (result != COUNT) exit(EXIT_FAILURE);
    printf("  %-24s %6.1f ns\n", name, (seconds() - start) * 1e9 / COUNT);
}
