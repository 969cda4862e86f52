#include "inspect/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int capture_start(Capture *capture, int descriptor) {
    *capture = (Capture){descriptor, fcntl(descriptor, F_DUPFD_CLOEXEC, 3), memfd_create("output", MFD_CLOEXEC)};
    if (capture->original >= 0 && capture->file >= 0 && !fcntl(capture->file, F_SETFL, O_APPEND) &&
        dup2(capture->file, descriptor) >= 0)
        return 0;
    int error = -errno;
    capture_stop(capture);
    return error;
}

void capture_take(Capture *capture, Text *out) {
    char chunk[16384];
    for (ssize_t size; capture->file >= 0 && (size = pread(capture->file, chunk, sizeof chunk, capture->taken)) > 0;) {
        text_append(out, chunk, (size_t)size);
        capture->taken += size;
    }
}

void capture_stop(Capture *capture) {
    if (capture->original >= 0) {
        dup2(capture->original, capture->descriptor);
        close(capture->original);
    }
    if (capture->file >= 0) close(capture->file);
    capture->original = capture->file = -1;
}
