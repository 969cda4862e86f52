#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef struct DeferredCall {
    void (*function)(void *data);
    void *data;
    bool has_run;
} DeferredCall;

static bool has_free_descriptor(void) {
    int descriptor = open("/", O_PATH | O_CLOEXEC);
    if (descriptor < 0) return errno != EMFILE && errno != ENFILE;
    close(descriptor);
    return true;
}

/* CLOSE_RANGE_UNSHARE copies the table first, so the descriptors stay open in every other thread. */
static void *run_with_private_table(void *argument) {
    DeferredCall *call = argument;
    call->has_run = close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0 && has_free_descriptor();
    if (call->has_run) call->function(call->data);
    return nullptr;
}

bool call_with_free_descriptors(void (*function)(void *data), void *data) {
    if (has_free_descriptor()) {
        function(data);
        return true;
    }
    DeferredCall call = {function, data, false};
    /* libuv's signal handler writes to a pipe that the private table lacks, so the thread starts with signals blocked.
     */
    sigset_t all_signals, previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
    pthread_t thread;
    int error = pthread_create(&thread, nullptr, run_with_private_table, &call);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    if (!error) pthread_join(thread, nullptr);
    return call.has_run;
}
