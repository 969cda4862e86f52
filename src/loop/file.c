#include "loop/file.h"
#include "loop/loop.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* After a failed read or write: whether to try again, having waited if that was the trouble. */
static bool should_retry(int descriptor, short events) {
    if (errno != EAGAIN) return errno == EINTR;
    poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, -1);
    return true;
}

int file_read_all(int descriptor, MemoryReservation *reservation, char **bytes, size_t *size) {
    struct stat status;
    if (fstat(descriptor, &status)) return -errno;
    size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (expected > INT32_MAX) return UV_EFBIG;
    size_t capacity = expected ? expected + 1 : 8192, length = 0;
    char *buffer = reservation_extend(reservation, capacity) ? malloc(capacity + 1) : NULL;
    int error = buffer ? 0 : UV_ENOMEM;
    while (!error) {
        ssize_t count = read(descriptor, buffer + length, capacity - length);
        if (count < 0) {
            if (!should_retry(descriptor, POLLIN)) error = -errno;
            continue;
        }
        length += (size_t)count;
        if (count == 0 || length == expected) break;
        if (length < capacity) continue;
        capacity *= 2;
        char *larger =
            length > INT32_MAX || !reservation_extend(reservation, length) ? NULL : realloc(buffer, capacity + 1);
        if (!larger) error = length > INT32_MAX ? UV_EFBIG : UV_ENOMEM;
        if (larger) buffer = larger;
    }
    if (error) {
        free(buffer);
        return error;
    }
    buffer[length] = '\0';
    *bytes = buffer;
    *size = length;
    return 0;
}

int file_read_path(const char *path, MemoryReservation *reservation, char **bytes, size_t *size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -errno;
    int error = file_read_all(descriptor, reservation, bytes, size);
    close(descriptor);
    return error;
}

int file_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && !should_retry(descriptor, POLLOUT)) return -errno;
        if (count > 0) done += (size_t)count;
    }
    return 0;
}

typedef struct FileWork {
    char *bytes;
    size_t size;
    char path[];
} FileWork;

static int read_work(void *data) {
    FileWork *work = data;
    return file_read_path(work->path, NULL, &work->bytes, &work->size);
}

static int write_work(void *data) {
    FileWork *work = data;
    int descriptor = open(work->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) return -errno;
    int error = file_write_all(descriptor, work->bytes, work->size);
    return close(descriptor) && !error ? -errno : error;
}

static void free_work(void *data) {
    free(((FileWork *)data)->bytes);
    free(data);
}

static bide_poll file_poll(bide_file_future *self, bide_waker *waker, bool writing) {
    FileWork *work = self->opaque.data;
    if (!work) {
        size_t path_size = strlen(self->path) + 1;
        work = calloc(1, sizeof *work + path_size);
        if (!work || (writing && !(work->bytes = malloc(self->size + 1)))) {
            free(work);
            return bide_future_finish(&self->future, UV_ENOMEM);
        }
        memcpy(work->path, self->path, path_size);
        if (writing && self->size) memcpy(work->bytes, self->bytes, work->size = self->size);
        self->opaque = bide_blocking(writing ? write_work : read_work, free_work, work);
    }
    if (bide_future_poll(&self->opaque.future, waker) == BIDE_PENDING) return BIDE_PENDING;
    if (!writing) {
        self->bytes = work->bytes;
        self->size = work->size;
        work->bytes = NULL;
    }
    free_work(work);
    return bide_future_finish(&self->future, self->opaque.future.error);
}

static bide_poll read_file_poll(bide_future *future, bide_waker *waker) {
    return file_poll((bide_file_future *)future, waker, false);
}

static bide_poll write_file_poll(bide_future *future, bide_waker *waker) {
    return file_poll((bide_file_future *)future, waker, true);
}

static void file_drop(bide_future *future) {
    bide_future_drop(&((bide_file_future *)future)->opaque.future);
}

bide_file_future bide_read_file(const char *path) {
    static const bide_future_ops ops = {read_file_poll, file_drop};
    return (bide_file_future){.future = BIDE_FUTURE(&ops), .path = path};
}

bide_file_future bide_write_file(const char *path, const void *bytes, size_t size) {
    static const bide_future_ops ops = {write_file_poll, file_drop};
    return (bide_file_future){.future = BIDE_FUTURE(&ops), .path = path, .bytes = (char *)bytes, .size = size};
}
