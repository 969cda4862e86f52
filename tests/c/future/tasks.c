/* Channels keep order under back pressure; join, map and join handles carry results; a host's libuv loop can drive. */
#include "check.h"

#include <bide/future.h>
#include <errno.h>
#include <uv.h>

enum { ITEMS = 5000 };

typedef struct {
    bide_future future;
    bide_channel *channel;
    int item;
    bide_channel_future wait;
} peer;
typedef peer producer, consumer;

BIDE_ASYNC(producer) {
    BIDE_BEGIN;
    for (; self->item < ITEMS; self->item++) BIDE_TRY_AWAIT(self->wait, bide_send(self->channel, &self->item));
    bide_channel_close(self->channel);
    BIDE_END;
}

static int received;

BIDE_ASYNC(consumer) {
    BIDE_BEGIN;
    for (;;) {
        BIDE_TRY_AWAIT(self->wait, bide_receive(self->channel, &self->item));
        CHECK(self->item == received++);
    }
    BIDE_END;
}

static int refuse(bide_future *child, void *data) {
    return -EDOM;
}

static void test_channel(bide_loop *loop) {
    bide_channel *channel = bide_channel_new(sizeof(int), 3);
    producer source = BIDE_CALL(producer, .channel = channel);
    consumer sink = BIDE_CALL(consumer, .channel = channel);
    bide_task *task;
    CHECK(bide_spawn(loop, &sink.future, sizeof sink, &task) == 0);
    CHECK(bide_spawn(loop, &source.future, sizeof source, NULL) == 0);
    bide_task_join_future joined = bide_task_join(task);
    CHECK(bide_block_on(loop, &joined.future) == -EPIPE && received == ITEMS);
    bide_task_free(task);
    bide_channel_free(channel);
}

static void test_join(bide_loop *loop) {
    bide_sleep_future brief = bide_sleep(1), endless = bide_sleep(100000);
    bide_map_future failing = bide_map(&brief.future, refuse, NULL);
    bide_future *both[] = {&endless.future, &failing.future};
    bide_join_future join = bide_join(both, 2);
    CHECK(bide_block_on(loop, &join.future) == -EDOM && endless.future.error == -ECANCELED);
    bide_file_future missing = bide_read_file("/no/such/file");
    CHECK(bide_block_on(loop, &missing.future) == -ENOENT);
}

static void test_attach(void) {
    uv_loop_t uv;
    bide_loop *loop = bide_loop_new();
    CHECK(uv_loop_init(&uv) == 0 && bide_loop_attach(loop, &uv) == 0);
    bide_sleep_future sleep = bide_sleep(5);
    bide_task *task;
    uint64_t start = uv_hrtime();
    CHECK(bide_spawn(loop, &sleep.future, sizeof sleep, &task) == 0);
    uv_run(&uv, UV_RUN_DEFAULT);
    CHECK(!((bide_future *)bide_task_future(task))->ops && uv_hrtime() - start >= 5000000);
    bide_task_free(task);
    bide_loop_free(loop);
    uv_run(&uv, UV_RUN_DEFAULT);
    CHECK(uv_loop_close(&uv) == 0);
}

int main(void) {
    bide_loop *loop = bide_loop_new();
    test_channel(loop);
    test_join(loop);
    bide_loop_free(loop);
    test_attach();
    return 0;
}
