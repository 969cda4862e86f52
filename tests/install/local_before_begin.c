/* This must not compile: each poll would initialize `count` again. */
#include <bide/future.h>

typedef struct {
    bide_future future;
} counter;

BIDE_ASYNC(counter) {
    int count = 0;
    BIDE_BEGIN;
    while (++count < 3) BIDE_YIELD;
    BIDE_END;
}
