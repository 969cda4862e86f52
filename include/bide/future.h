/* bide/future.h: lazy futures, an executor and async functions for C. Needs no JavaScript.
 *
 * A future is a struct whose first member is a `bide_future` named `future`. Making one runs nothing. It may be
 * copied until its first poll and must stay in place afterwards. Its results are its other members.
 *
 * Everything here belongs to the thread that runs the loop, unless it says "any thread". Error numbers are negative
 * `errno` values, and 0 is success. */
#ifndef BIDE_FUTURE_H
#define BIDE_FUTURE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BIDE_API __attribute__((visibility("default")))

typedef struct bide_loop bide_loop;
typedef struct bide_waker bide_waker;
typedef struct bide_future bide_future;

/* ---- Futures and wakers ---- */

typedef enum { BIDE_PENDING, BIDE_READY, BIDE_FAILED } bide_poll;

typedef struct bide_future_ops {
    /* Must not block. Before returning BIDE_PENDING, arrange for `waker` to be woken; before BIDE_FAILED, set
     * `self->error`. A poll may come with no wake before it; none comes after completion. `waker` stays valid until
     * this future is dropped: clone it to keep it longer, or to give it to another thread. */
    bide_poll (*poll)(bide_future *self, bide_waker *waker);
    /* Runs exactly once: on completion, or earlier to cancel, even if there was no poll. Releases what the work
     * needed and leaves the results. May be NULL. */
    void (*drop)(bide_future *self);
} bide_future_ops;

struct bide_future {
    const bide_future_ops *ops; /* NULL once completed or dropped */
    int32_t error;              /* why it failed; -ECANCELED if it was dropped first */
    uint16_t state;             /* 0 at first; the future's own to use */
    uint16_t child;             /* used by BIDE_AWAIT */
};

/* The initializer of a future's first member. */
#define BIDE_FUTURE(ops) {(ops), 0, 0, 0}

/* Cancels `future`. Does nothing if it has completed or was dropped before. */
BIDE_API void bide_future_drop(bide_future *future);

/* Advances `future`, from inside another future's `poll`. */
static inline bide_poll bide_future_poll(bide_future *future, bide_waker *waker) {
    const bide_future_ops *ops = future->ops;
    assert(ops && "a future was polled after it completed or was dropped");
    bide_poll poll = ops->poll(future, waker);
    if (poll != BIDE_PENDING) {
        future->ops = NULL;
        if (ops->drop) ops->drop(future);
    }
    return poll;
}

/* Sets `future->error`, and returns what `poll` should: BIDE_READY for 0, otherwise BIDE_FAILED. */
static inline bide_poll bide_future_finish(bide_future *future, int error) {
    future->error = error;
    return error ? BIDE_FAILED : BIDE_READY;
}

/* Any thread. A clone stays valid until it is freed, even after its task or its loop is gone. */
BIDE_API bide_waker *bide_waker_clone(bide_waker *waker);
BIDE_API void bide_waker_free(bide_waker *clone);
/* Any thread. Queues a poll, never runs one; several wakes may share a poll. */
BIDE_API void bide_waker_wake(bide_waker *waker);
/* The loop that is polling, for use inside `poll`. */
BIDE_API bide_loop *bide_waker_loop(bide_waker *waker);

/* A static description of an error number. Any thread. */
BIDE_API const char *bide_strerror(int error);

/* ---- The loop ---- */

struct uv_loop_s;

/* NULL when out of memory. */
BIDE_API bide_loop *bide_loop_new(void);
/* Cancels the remaining tasks and waits for blocking work that has started. Close sockets first. */
BIDE_API void bide_loop_free(bide_loop *loop);
/* Lets `uv_run` on the host's own libuv loop drive a loop that has not been used yet. After freeing `loop`, run `uv`
 * once more so that its handles close. */
BIDE_API int bide_loop_attach(bide_loop *loop, struct uv_loop_s *uv);
/* Runs until no task, timer or I/O is left. */
BIDE_API void bide_loop_run(bide_loop *loop);
/* Does what is ready without waiting. Returns whether work remains. */
BIDE_API bool bide_loop_step(bide_loop *loop);
/* Milliseconds until the next step is due, or -1 if only the descriptor can make it due. */
BIDE_API int bide_loop_timeout(bide_loop *loop);
/* A descriptor that turns readable when a step has work to do, or an error number. */
BIDE_API int bide_loop_descriptor(bide_loop *loop);

/* ---- Tasks ---- */

typedef struct bide_task bide_task;

/* Moves the `size` bytes of an unpolled future into a new task, in one allocation. If `handle` is not NULL, it
 * receives a handle to free with bide_task_free. On failure the future is dropped. */
BIDE_API int bide_spawn(bide_loop *loop, bide_future *future, size_t size, bide_task **handle);
/* Runs the loop until `future` completes, and returns its error number. Not for use inside a poll or a callback. */
BIDE_API int bide_block_on(bide_loop *loop, bide_future *future);
/* The task's own copy of the future, where its results are. */
BIDE_API void *bide_task_future(bide_task *task);
/* Drops the task's future. A task that cancels itself is dropped when its poll returns. */
BIDE_API void bide_task_cancel(bide_task *task);
/* Gives up the handle. The task goes on. */
BIDE_API void bide_task_free(bide_task *task);

/* Completes as `task` does. One at a time may wait for a task. */
typedef struct {
    bide_future future;
    bide_task *task;
} bide_task_join_future;
BIDE_API bide_task_join_future bide_task_join(bide_task *task);

/* Lets the other ready tasks run first. */
typedef struct {
    bide_future future;
} bide_yield_future;

static inline bide_poll bide_yield_poll_(bide_future *future, bide_waker *waker) {
    if (future->state) return BIDE_READY;
    future->state = 1;
    bide_waker_wake(waker);
    return BIDE_PENDING;
}

static inline bide_yield_future bide_yield(void) {
    static const bide_future_ops ops = {bide_yield_poll_, NULL};
    bide_yield_future yield = {BIDE_FUTURE(&ops)};
    return yield;
}

/* ---- Combinators ----
 * The children live beside the combinator, usually in the same struct, and are dropped when it is. */

/* Ready when all are. The first failure cancels the rest and becomes its own. */
typedef struct {
    bide_future future;
    bide_future *const *children;
    size_t count;
} bide_join_future;
BIDE_API bide_join_future bide_join(bide_future *const *children, size_t count);

/* Completes as the first child does, and cancels the rest. */
typedef struct {
    bide_future future;
    bide_future *const *children;
    size_t count;
    size_t winner; /* result */
} bide_select_future;
BIDE_API bide_select_future bide_select(bide_future *const *children, size_t count);

/* When `child` is ready, calls `transform`, which returns an error number. A failure passes through. */
typedef int bide_transform(bide_future *child, void *data);
typedef struct {
    bide_future future;
    bide_future *child;
    bide_transform *transform;
    void *data;
} bide_map_future;
BIDE_API bide_map_future bide_map(bide_future *child, bide_transform *transform, void *data);

/* ---- Time ---- */

/* The time counts from the first poll. */
typedef struct {
    bide_future future;
    uint32_t milliseconds;
    uint64_t opaque[6];
} bide_sleep_future;
BIDE_API bide_sleep_future bide_sleep(uint32_t milliseconds);

/* Completes as `child` does, or cancels it and fails with -ETIMEDOUT. */
typedef struct {
    bide_future future;
    bide_future *child;
    bide_sleep_future deadline;
} bide_timeout_future;
BIDE_API bide_timeout_future bide_timeout(bide_future *child, uint32_t milliseconds);

/* ---- Bounded channels, between tasks of one loop ---- */

typedef struct bide_channel bide_channel;

/* Holds up to `capacity` items, at least one. NULL when out of memory. */
BIDE_API bide_channel *bide_channel_new(size_t item_size, size_t capacity);
/* Makes sends fail with -EPIPE, and receives too once the channel is empty. */
BIDE_API void bide_channel_close(bide_channel *channel);
/* No future may still be using the channel. */
BIDE_API void bide_channel_free(bide_channel *channel);

/* `item` must stay valid until completion, which is when it is copied. Cancelling loses nothing. */
typedef struct {
    bide_future future;
    bide_channel *channel;
    void *item;
    void *opaque[3];
} bide_channel_future;
BIDE_API bide_channel_future bide_send(bide_channel *channel, const void *item);
BIDE_API bide_channel_future bide_receive(bide_channel *channel, void *item);

/* ---- Blocking work and files ---- */

/* Runs `work(data)` on the thread pool; it returns an error number. Running work cannot be stopped, so if the future
 * is cancelled, `discard(data)` is called instead of completing, once no thread uses `data`. It may be NULL. */
typedef struct {
    bide_future future;
    int (*work)(void *data);
    void (*discard)(void *data);
    void *data;
    void *opaque;
} bide_blocking_future;
BIDE_API bide_blocking_future bide_blocking(int (*work)(void *data), void (*discard)(void *data), void *data);

/* `path` and the bytes to write are copied at the first poll. */
typedef struct {
    bide_future future;
    const char *path;
    char *bytes; /* result of a read: terminated, and the caller's to `free` */
    size_t size;
    bide_blocking_future opaque;
} bide_file_future;
BIDE_API bide_file_future bide_read_file(const char *path);
BIDE_API bide_file_future bide_write_file(const char *path, const void *bytes, size_t size);

/* ---- TCP ----
 * A socket has at most one reader and one writer at a time. Ignore SIGPIPE in a program that writes to sockets. */

typedef struct bide_socket bide_socket;

/* `address` is numeric, IPv4 or IPv6. Port 0 picks a free one. */
BIDE_API int bide_listen(bide_loop *loop, const char *address, int port, bide_socket **listener);
/* The local port, or an error number. */
BIDE_API int bide_socket_port(bide_socket *socket);
/* Closes and frees `socket`, which may be NULL. No future may still be using it. */
BIDE_API void bide_socket_close(bide_socket *socket);

typedef struct {
    bide_future future;
    bide_socket *socket; /* result: the caller's to close */
    bide_socket *listener;
    const char *address;
    int port;
} bide_socket_future;
BIDE_API bide_socket_future bide_accept(bide_socket *listener);
BIDE_API bide_socket_future bide_connect(const char *address, int port);

typedef struct {
    bide_future future;
    bide_socket *socket;
    void *bytes;
    size_t size; /* result of a read: how many bytes came, 0 at the end */
} bide_transfer_future;
BIDE_API bide_transfer_future bide_read(bide_socket *socket, void *bytes, size_t capacity);
/* Writes everything. A cancelled write sends all its bytes or none: all if it had started, and it starts once the
 * write before it has drained. */
BIDE_API bide_transfer_future bide_write(bide_socket *socket, const void *bytes, size_t size);

/* ---- Async functions ----
 *
 *     typedef struct {
 *         bide_future future;
 *         int left;                // arguments, results, and whatever lives across an await
 *         bide_sleep_future sleep; // children; a union can hold those that never overlap
 *     } countdown;
 *
 *     BIDE_ASYNC(countdown) {
 *         BIDE_BEGIN;
 *         for (; self->left > 0; self->left--) BIDE_AWAIT(self->sleep, bide_sleep(1000));
 *         BIDE_END;
 *     }
 *
 *     countdown task = BIDE_CALL(countdown, .left = 3);
 *
 * C locals do not survive an await, and the compiler rejects an initialized one whose scope holds an await or
 * BIDE_BEGIN. A line holds at most one await, and a `switch` of your own holds none. */

/* C++ rejects a jump past an initialization by itself, and Clang has the warning from version 21. */
#if defined(__cplusplus) || (defined(__clang__) && __clang_major__ < 21)
#define BIDE_CHECK_LOCALS_
#else
#define BIDE_CHECK_LOCALS_ _Pragma("GCC diagnostic error \"-Wjump-misses-init\"")
#endif

#define BIDE_ASYNC(Type) BIDE_ASYNC_WITH_CLEANUP(Type, (void))

/* `cleanup(self)` runs once however the function ends, after the child it was awaiting has been dropped. */
#define BIDE_ASYNC_WITH_CLEANUP(Type, cleanup)                                                                      \
    static_assert(offsetof(Type, future) == 0, "`future` must be the first member of " #Type);                      \
    static_assert(sizeof(Type) / sizeof(void *) <= UINT16_MAX, #Type " is too large for a future");                 \
    static inline bide_poll Type##_body(Type *self, bide_waker *waker);                                             \
    static bide_poll Type##_poll(bide_future *future, bide_waker *waker) {                                          \
        return Type##_body((Type *)future, waker);                                                                  \
    }                                                                                                               \
    static void Type##_drop(bide_future *future) {                                                                  \
        if (future->child) bide_future_drop((bide_future *)((void **)future + future->child));                      \
        cleanup((Type *)future);                                                                                    \
    }                                                                                                               \
    static const bide_future_ops Type##_ops = {Type##_poll, Type##_drop};                                           \
    static inline bide_poll Type##_body(Type *self, __attribute__((unused)) bide_waker *waker) {                    \
        /* This jump is never taken. It makes the compiler reject a local that each poll would initialize again. */ \
        _Pragma("GCC diagnostic push") BIDE_CHECK_LOCALS_ if (0) goto bide_begin_;

/* An unpolled call of an async function; the rest are designated initializers. */
#define BIDE_CALL(Type, ...) ((Type){.future = BIDE_FUTURE(&Type##_ops), __VA_ARGS__})

#define BIDE_BEGIN                                                                   \
    bide_begin_:                                                                     \
    switch (self->future.state) {                                                    \
    default: assert(!"BIDE_AWAIT cannot be used inside a switch"); __builtin_trap(); \
    case 0:

#define BIDE_END \
    }            \
    }            \
    _Pragma("GCC diagnostic pop") return BIDE_READY

/* Stores the future `call` in `slot`, a member of `self`, and waits. Afterwards `slot.future.error` tells how
 * it went. */
#define BIDE_AWAIT(slot, call)                                                                      \
    do {                                                                                            \
        (slot) = (call);                                                                            \
        assert((size_t)((char *)&(slot) - (char *)self) < sizeof *self && "await into `self`");     \
        self->future.child = (uint16_t)((size_t)((char *)&(slot) - (char *)self) / sizeof(void *)); \
        self->future.state = __LINE__;                                                              \
        /* The first poll is apart, so that a compiler that sees `call` can inline it. */           \
        if (bide_future_poll(&(slot).future, waker) == BIDE_PENDING) return BIDE_PENDING;           \
        if (0) {                                                                                    \
        case __LINE__:                                                                              \
            if (bide_future_poll(&(slot).future, waker) == BIDE_PENDING) return BIDE_PENDING;       \
        }                                                                                           \
        self->future.child = 0;                                                                     \
    } while (0)

/* As BIDE_AWAIT, but a failure of the child ends this function with the same error. */
#define BIDE_TRY_AWAIT(slot, call)                                 \
    do {                                                           \
        BIDE_AWAIT(slot, call);                                    \
        if ((slot).future.error) BIDE_RETURN((slot).future.error); \
    } while (0)

/* Lets the other ready tasks run first, as awaiting bide_yield() does, but needs no member of `self`.
 * A waker's first byte asks for another poll, from inside a poll. */
#define BIDE_YIELD                     \
    do {                               \
        self->future.state = __LINE__; \
        *(bool *)waker = true;         \
        return BIDE_PENDING;           \
    case __LINE__:;                    \
    } while (0)

/* Ends an async function early, with 0 or an error number. */
#define BIDE_RETURN(error) return bide_future_finish(&self->future, (error))

#ifdef __cplusplus
}
#endif

#endif
