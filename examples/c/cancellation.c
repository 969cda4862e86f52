/* Dropping a future cancels it. `select` and `timeout` drop the ones that lose. */
#include <bide/future.h>
#include <errno.h>
#include <stdio.h>

typedef struct {
    bide_future future;
    const char *name;
    uint32_t milliseconds;
    bide_sleep_future sleep;
} download;

static void download_cleanup(download *self) {
    printf("%s: %s\n", self->name, self->future.error == -ECANCELED ? "cancelled" : "done");
}

BIDE_ASYNC_WITH_CLEANUP(download, download_cleanup) {
    BIDE_BEGIN;
    BIDE_TRY_AWAIT(self->sleep, bide_sleep(self->milliseconds));
    BIDE_END;
}

int main(void) {
    bide_loop *loop = bide_loop_new();
    if (!loop) return 1;

    download far = BIDE_CALL(download, .name = "far mirror", .milliseconds = 60000);
    download near = BIDE_CALL(download, .name = "near mirror", .milliseconds = 5);
    bide_future *mirrors[] = {&far.future, &near.future};
    bide_select_future first = bide_select(mirrors, 2);
    bide_block_on(loop, &first.future);
    printf("winner: %zu\n", first.winner);

    download stalled = BIDE_CALL(download, .name = "stalled mirror", .milliseconds = 60000);
    bide_timeout_future limited = bide_timeout(&stalled.future, 5);
    int error = bide_block_on(loop, &limited.future);
    printf("timed out: %s\n", error == -ETIMEDOUT ? "yes" : "no");

    bide_loop_free(loop);
    return 0;
}
