/* Tasks that yield take turns, and one that is cancelled meanwhile is not polled again. */
#include "check.h"

#include <bide/future.h>

typedef struct {
    bide_future future;
    char name, **end;
    bide_task *victim;
    int turn;
} speaker;

BIDE_ASYNC(speaker) {
    BIDE_BEGIN;
    for (; self->turn < 3; self->turn++) {
        *(*self->end)++ = self->name;
        if (self->victim && self->turn == 1) bide_task_cancel(self->victim);
        BIDE_YIELD;
    }
    BIDE_END;
}

int main(void) {
    char said[16] = "", *end = said;
    bide_loop *loop = bide_loop_new();
    bide_task *victim;
    speaker first = BIDE_CALL(speaker, .name = 'a', .end = &end);
    CHECK(bide_spawn(loop, &first.future, sizeof first, &victim) == 0);
    speaker second = BIDE_CALL(speaker, .name = 'b', .end = &end, .victim = victim);
    CHECK(bide_spawn(loop, &second.future, sizeof second, NULL) == 0);
    bide_loop_run(loop);
    CHECK(same_text(said, "ababb"));
    bide_task_free(victim);
    bide_loop_free(loop);
    return 0;
}
