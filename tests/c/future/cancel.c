/* An unpolled future runs nothing, and cancelling at each await point in turn runs cleanup once. Leaks show under
 * AddressSanitizer. */
#include "check.h"

#include <bide/future.h>
#include <errno.h>
#include <unistd.h>

enum { LAST_STEP = 7 };

typedef struct {
    int step, cleanups;
    char path[32];
    bide_socket *listener;
    bide_channel *channel;
} World;

typedef struct {
    bide_future future;
    World *world;
    int item;
    bide_socket_future connect, accept;
    bide_file_future file;
    union {
        bide_sleep_future sleep;
        bide_transfer_future transfer;
        bide_channel_future channel;
        bide_yield_future yield;
    };
} tour;

static void tour_cleanup(tour *self) {
    self->world->cleanups++;
    bide_socket_close(self->connect.socket);
    bide_socket_close(self->accept.socket);
    if (self->world->step > 2) free(self->file.bytes);
}

#define STEP(slot, call)            \
    do {                            \
        self->world->step++;        \
        BIDE_TRY_AWAIT(slot, call); \
    } while (0)

BIDE_ASYNC_WITH_CLEANUP(tour, tour_cleanup) {
    BIDE_BEGIN;
    STEP(self->sleep, bide_sleep(1));
    STEP(self->file, bide_write_file(self->world->path, "abc", 3));
    STEP(self->file, bide_read_file(self->world->path));
    CHECK(same_text(self->file.bytes, "abc"));
    STEP(self->connect, bide_connect("127.0.0.1", bide_socket_port(self->world->listener)));
    BIDE_TRY_AWAIT(self->accept, bide_accept(self->world->listener));
    BIDE_TRY_AWAIT(self->transfer, bide_write(self->connect.socket, "x", 1));
    STEP(self->transfer, bide_read(self->accept.socket, &self->item, 1));
    STEP(self->yield, bide_yield());
    STEP(self->channel, bide_receive(self->world->channel, &self->item));
    BIDE_END;
}

/* Polls its child until that has reached a step, and then gives up on it. */
typedef struct {
    bide_future future;
    tour child;
    int step;
} Until;

static bide_poll until_poll(bide_future *future, bide_waker *waker) {
    Until *self = (Until *)future;
    CHECK(self->step == 0 || bide_future_poll(&self->child.future, waker) == BIDE_PENDING);
    return self->child.world->step >= self->step ? BIDE_READY : BIDE_PENDING;
}

static void until_drop(bide_future *future) {
    bide_future_drop(&((Until *)future)->child.future);
}

int main(void) {
    static const bide_future_ops ops = {until_poll, until_drop};
    for (int step = 0; step <= LAST_STEP; step++) {
        World world = {.path = "/tmp/bide-cancel-XXXXXX", .channel = bide_channel_new(sizeof(int), 1)};
        close(mkstemp(world.path));
        bide_loop *loop = bide_loop_new();
        CHECK(bide_listen(loop, "127.0.0.1", 0, &world.listener) == 0);
        Until until = {BIDE_FUTURE(&ops), BIDE_CALL(tour, .world = &world), step};
        CHECK(bide_block_on(loop, &until.future) == 0);
        CHECK(world.step == step && world.cleanups == 1 && until.child.future.error == -ECANCELED);
        bide_socket_close(world.listener);
        bide_loop_run(loop);
        bide_loop_free(loop);
        bide_channel_free(world.channel);
        unlink(world.path);
    }
    return 0;
}
