/* loop/stdio.h: writes to standard output and error that do not block on a full pipe or socket.
 *
 * What the descriptor does not accept is queued, in order, and a thread writes it. The queues belong to the process,
 * and the two descriptors share one if they refer to the same file. O_NONBLOCK is never set, because other processes
 * share the file description. Any thread may call these functions; those that take a descriptor accept any. */
#pragma once

#include "future/executor.h"

/* Blocks while more than `max_backlog` bytes are queued, and with 0 until `bytes` are written. Returns an error number,
 * which may be that of an earlier, queued write. */
int stdio_write(int descriptor, const void *bytes, size_t size, size_t max_backlog);
/* The number of bytes that are queued. */
size_t stdio_get_backlog(int descriptor);
/* Blocks until what is queued has been written. */
void stdio_flush(int descriptor);
/* The same for both descriptors, but returns after `stall_timeout` milliseconds without progress unless that is
 * negative. Async-signal-safe. */
void stdio_flush_all(int stall_timeout);

typedef struct StdioFlushFuture {
    bide_future future;
    struct OutputQueue *queue;
    uint64_t position;
    bide_waker *waker; /* NULL until `link` is in the queue's list of waiters */
    Link link;
} StdioFlushFuture;

/* Completes when what is queued now has been written, or fails with the error of that write. */
StdioFlushFuture stdio_flush_later(int descriptor);
