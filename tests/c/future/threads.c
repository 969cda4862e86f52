/* No wake from another thread is lost, and a waker may outlive its loop. */
#include "check.h"

#include <bide/future.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 2000 };

/* Each thread waits for the task to see its last step before it takes the next, so one lost wake would hang. */
typedef struct {
    bide_future future;
    bide_waker *waker;
    pthread_t thread;
    atomic_int sent, seen;
} Relay;

static void *send_steps(void *data) {
    Relay *relay = data;
    for (int step = 1; step <= ROUNDS; step++) {
        relay->sent = step;
        bide_waker_wake(relay->waker);
        while (relay->seen != step) sched_yield();
    }
    return NULL;
}

static bide_poll relay_poll(bide_future *future, bide_waker *waker) {
    Relay *relay = (Relay *)future;
    if (!relay->waker) {
        relay->waker = bide_waker_clone(waker);
        CHECK(pthread_create(&relay->thread, NULL, send_steps, relay) == 0);
    }
    int step = relay->sent;
    relay->seen = step;
    return step == ROUNDS ? BIDE_READY : BIDE_PENDING;
}

int main(void) {
    static const bide_future_ops ops = {relay_poll, NULL};
    bide_loop *loop = bide_loop_new();
    bide_task *tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        Relay relay = {BIDE_FUTURE(&ops)};
        CHECK(bide_spawn(loop, &relay.future, sizeof relay, &tasks[i]) == 0);
    }
    bide_loop_run(loop);
    bide_loop_free(loop);
    for (int i = 0; i < THREADS; i++) {
        Relay *relay = bide_task_future(tasks[i]);
        pthread_join(relay->thread, NULL);
        CHECK(relay->seen == ROUNDS && relay->future.error == 0);
        bide_waker_wake(relay->waker);
        bide_waker_free(relay->waker);
        bide_task_free(tasks[i]);
    }
    return 0;
}
