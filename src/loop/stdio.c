#include "loop/stdio.h"
#include "loop/file.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The writer thread must make progress while a signal handler waits for it, whatever the interrupted thread has
 * locked. So it reads the chunks without a lock, and they come from mmap and not from malloc. */
typedef struct Chunk {
    _Atomic(struct Chunk *) next; /* once set, `size` is final */
    atomic_size_t size;
    int descriptor;
    char bytes[];
} Chunk;

constexpr size_t CHUNK_SIZE = 256 << 10;
constexpr size_t CHUNK_CAPACITY = CHUNK_SIZE - sizeof(Chunk);
/* A blocking write shows no progress until it is complete. */
constexpr size_t MAX_WRITE_SIZE = 64 << 10;

typedef enum : uint8_t { WRITE_BLOCKING, WRITE_SOCKET, WRITE_PIPE, WRITE_POLLED_PIPE } WriteMethod;

typedef struct OutputQueue {
    pthread_mutex_t lock; /* of the producers */
    _Atomic WriteMethod method;
    atomic_size_t pipe_capacity;                /* how many more bytes the pipe is known to accept */
    Chunk *head, *tail;                         /* `head` is the writer thread's; both NULL until it starts */
    _Atomic uint64_t queued_size, written_size; /* totals */
    _Atomic uint32_t append_count, write_count; /* futexes */
    atomic_int error;                           /* of the last queued write that failed, until it is reported */
    pthread_mutex_t waiter_lock;
    Link waiters;
} OutputQueue;

static OutputQueue queues[2];
static _Atomic(OutputQueue *) queue_by_descriptor[STDERR_FILENO + 1];

static void wait_for_change(_Atomic uint32_t *word, uint32_t value, const struct timespec *timeout) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout);
}

static void announce_change(_Atomic uint32_t *word) {
    ++*word;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void initialize_queues(void) {
    struct stat files[2] = {};
    for (int i = 0; i < 2; i++) {
        fstat(STDOUT_FILENO + i, &files[i]);
        mode_t mode = files[i].st_mode;
        queues[i].method = S_ISSOCK(mode) ? WRITE_SOCKET : S_ISFIFO(mode) ? WRITE_PIPE : WRITE_BLOCKING;
        pthread_mutex_init(&queues[i].lock, nullptr);
        pthread_mutex_init(&queues[i].waiter_lock, nullptr);
        list_init(&queues[i].waiters);
    }
    bool is_same_file = files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    queue_by_descriptor[STDOUT_FILENO] = &queues[0];
    queue_by_descriptor[STDERR_FILENO] = &queues[!is_same_file];
}

/* NULL for other descriptors, and before the first write. */
static OutputQueue *find_queue(int descriptor) {
    return descriptor >= 0 && descriptor <= STDERR_FILENO ? queue_by_descriptor[descriptor] : nullptr;
}

/* Returns early if `stall_timeout` milliseconds pass without progress. */
static void wait_until_written(OutputQueue *queue, uint64_t position, int stall_timeout) {
    struct timespec timeout = {stall_timeout / 1000, stall_timeout % 1000 * 1'000'000L};
    for (;;) {
        uint32_t write_count = queue->write_count;
        if (queue->written_size >= position) return;
        errno = 0;
        wait_for_change(&queue->write_count, write_count, stall_timeout < 0 ? nullptr : &timeout);
        if (errno == ETIMEDOUT) return;
    }
}

static void wake_waiters(OutputQueue *queue) {
    pthread_mutex_lock(&queue->waiter_lock);
    for (Link *link = queue->waiters.next; link != &queue->waiters; link = link->next) {
        StdioFlushFuture *waiter = CONTAINER_OF(link, StdioFlushFuture, link);
        if (waiter->position <= queue->written_size) bide_waker_wake(waiter->waker);
    }
    pthread_mutex_unlock(&queue->waiter_lock);
}

static void *run_writer(void *data) {
    OutputQueue *queue = data;
    for (size_t offset = 0;;) {
        uint32_t append_count = queue->append_count;
        Chunk *chunk = queue->head, *next = chunk->next;
        size_t size = MIN(chunk->size - offset, MAX_WRITE_SIZE);
        if (size) {
            int error = file_write_all(chunk->descriptor, chunk->bytes + offset, size);
            if (error) queue->error = error;
            offset += size;
            queue->written_size += size;
            announce_change(&queue->write_count);
            wake_waiters(queue);
        } else if (next) {
            queue->head = next;
            offset = 0;
            munmap(chunk, CHUNK_SIZE);
        } else {
            wait_for_change(&queue->append_count, append_count, nullptr);
        }
    }
    return nullptr;
}

static void flush_at_exit(void) {
    stdio_flush_all(-1);
}

static bool start_writer(OutputQueue *queue) {
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &signals);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool is_started = !atexit(flush_at_exit) && !pthread_create(&thread, &attributes, run_writer, queue);
    pthread_attr_destroy(&attributes);
    return is_started;
}

static bool add_chunk(OutputQueue *queue, int descriptor) {
    Chunk *chunk = mmap(nullptr, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) return false;
    chunk->descriptor = descriptor;
    if (queue->tail) {
        queue->tail->next = chunk;
    } else {
        queue->head = chunk;
        if (!start_writer(queue)) {
            munmap(chunk, CHUNK_SIZE);
            return false;
        }
    }
    queue->tail = chunk;
    return true;
}

/* Returns how many bytes were queued: fewer than `size` if memory or a thread is not available. */
static size_t enqueue_bytes(OutputQueue *queue, int descriptor, const char *bytes, size_t size) {
    size_t offset = 0;
    while (offset < size) {
        if ((!queue->tail || queue->tail->size == CHUNK_CAPACITY) && !add_chunk(queue, descriptor)) break;
        Chunk *chunk = queue->tail;
        size_t count = MIN(size - offset, CHUNK_CAPACITY - chunk->size);
        memcpy(chunk->bytes + chunk->size, bytes + offset, count);
        offset += count;
        queue->queued_size += count;
        chunk->size += count;
        /* With an earlier backlog the writer is awake, and reads `size` again after its write. */
        if (queue->queued_size - queue->written_size <= count) announce_change(&queue->append_count);
    }
    return offset;
}

/* As write(2) on a non-blocking descriptor. A pipe that polls as writable accepts PIPE_BUF bytes, so short writes share
 * one poll, which costs less than RWF_NOWAIT on each. */
static ssize_t write_without_blocking(OutputQueue *queue, int descriptor, const char *bytes, size_t size) {
    bool is_socket = queue->method == WRITE_SOCKET;
    if (is_socket || (queue->method == WRITE_PIPE && size > PIPE_BUF)) {
        queue->pipe_capacity = 0;
        ssize_t count = is_socket ? send(descriptor, bytes, size, MSG_DONTWAIT)
                                  : pwritev2(descriptor, &(struct iovec){(char *)bytes, size}, 1, -1, RWF_NOWAIT);
        if (count >= 0 || (errno != EOPNOTSUPP && errno != ENOTSOCK && errno != ENOSYS)) return count;
        queue->method = WRITE_POLLED_PIPE; /* a named pipe, or Linux before 6.4 */
    }
    size = MIN(size, PIPE_BUF);
    size_t capacity = atomic_load_explicit(&queue->pipe_capacity, memory_order_relaxed);
    if (capacity < size) capacity = poll(&(struct pollfd){descriptor, POLLOUT}, 1, 0) > 0 ? PIPE_BUF : 0;
    atomic_store_explicit(&queue->pipe_capacity, capacity ? capacity - size : 0, memory_order_relaxed);
    if (capacity) return write(descriptor, bytes, size);
    errno = EAGAIN;
    return -1;
}

static int write_or_enqueue(OutputQueue *queue, int descriptor, const char *bytes, size_t size) {
    size_t offset = 0;
    while (offset < size && queue->written_size == queue->queued_size) {
        ssize_t count = write_without_blocking(queue, descriptor, bytes + offset, size - offset);
        if (count < 0 && errno == EAGAIN) break;
        if (count < 0 && errno != EINTR) return -errno;
        if (count > 0) offset += (size_t)count;
    }
    offset += enqueue_bytes(queue, descriptor, bytes + offset, size - offset);
    if (offset == size) return 0;
    wait_until_written(queue, queue->queued_size, -1);
    return file_write_all(descriptor, bytes + offset, size - offset);
}

int stdio_write(int descriptor, const void *bytes, size_t size, size_t max_backlog) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_queues);
    OutputQueue *queue = find_queue(descriptor);
    if (!queue || queue->method == WRITE_BLOCKING) return file_write_all(descriptor, bytes, size);
    uint64_t position = queue->queued_size;
    if (position > max_backlog) wait_until_written(queue, position - max_backlog, -1);
    pthread_mutex_lock(&queue->lock);
    bool must_block = !max_backlog && queue->written_size == queue->queued_size;
    int error = queue->error ? atomic_exchange(&queue->error, 0) : 0;
    if (!error && !must_block) error = write_or_enqueue(queue, descriptor, bytes, size);
    pthread_mutex_unlock(&queue->lock);
    return !error && must_block ? file_write_all(descriptor, bytes, size) : error;
}

size_t stdio_get_backlog(int descriptor) {
    OutputQueue *queue = find_queue(descriptor);
    if (!queue) return 0;
    uint64_t written_size = queue->written_size;
    return queue->queued_size - written_size;
}

void stdio_flush(int descriptor) {
    OutputQueue *queue = find_queue(descriptor);
    if (!queue) return;
    wait_until_written(queue, queue->queued_size, -1);
    queue->pipe_capacity = 0; /* the caller is about to use it */
}

void stdio_flush_all(int stall_timeout) {
    for (size_t i = 0; i < COUNT_OF(queues); i++) wait_until_written(&queues[i], queues[i].queued_size, stall_timeout);
}

static void drop_flush(bide_future *future) {
    StdioFlushFuture *self = (StdioFlushFuture *)future;
    if (!self->waker) return;
    pthread_mutex_lock(&self->queue->waiter_lock);
    list_remove(&self->link);
    pthread_mutex_unlock(&self->queue->waiter_lock);
    bide_waker_free(self->waker);
}

static bide_poll poll_flush(bide_future *future, bide_waker *waker) {
    StdioFlushFuture *self = (StdioFlushFuture *)future;
    OutputQueue *queue = self->queue;
    if (!queue) return BIDE_READY;
    if (!self->waker) {
        self->waker = bide_waker_clone(waker);
        pthread_mutex_lock(&queue->waiter_lock);
        list_append(&queue->waiters, &self->link);
        pthread_mutex_unlock(&queue->waiter_lock);
    }
    if (queue->written_size < self->position) return BIDE_PENDING;
    return bide_future_finish(future, atomic_exchange(&queue->error, 0));
}

StdioFlushFuture stdio_flush_later(int descriptor) {
    static const bide_future_ops ops = {poll_flush, drop_flush};
    OutputQueue *queue = find_queue(descriptor);
    return (StdioFlushFuture){BIDE_FUTURE(&ops), queue, queue ? queue->queued_size : 0};
}
