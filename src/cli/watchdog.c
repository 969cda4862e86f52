#include "watchdog.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_MILLISECONDS = 1000, BILLION = 1000000000 };

static bool is_stopped_within(Watchdog *watchdog, long milliseconds) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long nanoseconds = now.tv_nsec + milliseconds % 1000 * 1000000;
    struct timespec end = {now.tv_sec + milliseconds / 1000 + nanoseconds / BILLION, nanoseconds % BILLION};
    while (sem_clockwait(&watchdog->stopped, CLOCK_MONOTONIC, &end)) {
        if (errno != EINTR) return false;
    }
    return true;
}

static void *watch(void *data) {
    Watchdog *watchdog = data;
    if (is_stopped_within(watchdog, watchdog->milliseconds)) return NULL;
    bide_interrupt(watchdog->runtime);
    if (is_stopped_within(watchdog, GRACE_MILLISECONDS)) return NULL;
    shutdown_finish(STALL_TIMEOUT);
    /* The other thread may hold the lock on `stderr`. */
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0)
        (void)!write(STDERR_FILENO, TIME_LIMIT_MESSAGE, strlen(TIME_LIMIT_MESSAGE));
    _exit(EXIT_FAILURE);
}

bool watchdog_start(Watchdog *watchdog) {
    sem_init(&watchdog->stopped, 0, 0);
    int error = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    if (error) fprintf(stderr, "bide: cannot start the thread for --timeout: %s\n", strerror(error));
    return watchdog->is_running = !error;
}

void watchdog_stop(Watchdog *watchdog) {
    if (!watchdog->is_running) return;
    sem_post(&watchdog->stopped);
    pthread_join(watchdog->thread, NULL);
    watchdog->is_running = false;
}
