/* loop/blocking.c: work on libuv's thread pool, as a future. */
#include "loop/loop.h"

#include <stdlib.h>

/* Outlives a cancelled future until the pool lets go of it. */
typedef struct Request {
    uv_work_t uv;
    int (*work)(void *data);
    void (*discard)(void *data);
    void *data;
    Task *task; /* NULL once cancelled */
    int error;
    bool done;
} Request;

static void run_work(uv_work_t *uv) {
    Request *request = (Request *)uv;
    request->error = request->work(request->data);
}

static void on_work_done(uv_work_t *uv, int status) {
    Request *request = (Request *)uv;
    request->done = true;
    task_wake(request->task);
    if (request->task) return;
    if (request->discard) request->discard(request->data);
    free(request);
}

static void do_nothing(void *unused) {}

/* libuv starts its pool on first use, and aborts if the system refuses a thread. This finds out whether it would. */
static int check_threads(void) {
    enum { USUAL_POOL_SIZE = 4 };
    static atomic_bool has_passed;
    if (has_passed) return 0;
    uv_thread_t threads[USUAL_POOL_SIZE];
    int count = 0, error = 0;
    while (count < USUAL_POOL_SIZE && !(error = uv_thread_create(&threads[count], do_nothing, NULL))) count++;
    while (count) uv_thread_join(&threads[--count]);
    if (!error) has_passed = true;
    return error;
}

static bide_poll blocking_poll(bide_future *future, bide_waker *waker) {
    bide_blocking_future *self = (bide_blocking_future *)future;
    Request *request = self->opaque;
    if (request) {
        if (!request->done) return BIDE_PENDING;
        self->discard = NULL;
        return bide_future_finish(future, request->error);
    }
    int error = check_threads();
    request = self->opaque = error ? NULL : malloc(sizeof *request);
    if (!request) {
        self->discard = NULL;
        return bide_future_finish(future, error ? error : UV_ENOMEM);
    }
    *request = (Request){.work = self->work, .discard = self->discard, .data = self->data, .task = waker};
    uv_queue_work(bide_waker_loop(waker)->uv, &request->uv, run_work, on_work_done);
    return BIDE_PENDING;
}

static void blocking_drop(bide_future *future) {
    bide_blocking_future *self = (bide_blocking_future *)future;
    Request *request = self->opaque;
    if (request && !request->done) {
        request->task = NULL;
        uv_cancel((uv_req_t *)&request->uv);
        return;
    }
    free(request);
    if (self->discard) self->discard(self->data);
}

bide_blocking_future bide_blocking(int (*work)(void *data), void (*discard)(void *data), void *data) {
    static const bide_future_ops ops = {blocking_poll, blocking_drop};
    return (bide_blocking_future){BIDE_FUTURE(&ops), work, discard, data, NULL};
}
