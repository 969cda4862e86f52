/* cli/shutdown.c: the cleanup that every kind of exit needs, and the signal handler that performs it. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* How long a deferred signal waits for a runtime that is inside a blocking call. */
constexpr time_t GRACE_SECONDS = 1;

static int original_input_flags = -1; /* until shutdown_install */
static _Atomic(bide_runtime *) deferring_runtime;
static atomic_int deferred_signal;
static timer_t grace_timer;
static atomic_bool has_grace_timer;

void shutdown_finish(int stall_timeout) {
    bide_restore_terminal();
    if (original_input_flags >= 0) fcntl(STDIN_FILENO, F_SETFL, original_input_flags);
    bide_flush_writes(stall_timeout);
}

void shutdown_raise(int signal_number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    shutdown_finish(STALL_TIMEOUT);
    raise(signal_number);
    _exit(128 + signal_number); /* process 1 is immune to default actions */
}

static void on_fatal_signal(int signal_number) {
    bide_runtime *runtime = atomic_exchange(&deferring_runtime, nullptr);
    if (!runtime || signal_number == SIGABRT) shutdown_raise(signal_number);
    int saved_errno = errno;
    deferred_signal = signal_number;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal_number};
    has_grace_timer = timer_create(CLOCK_MONOTONIC, &event, &grace_timer) == 0;
    if (has_grace_timer) timer_settime(grace_timer, 0, &(struct itimerspec){.it_value = {GRACE_SECONDS}}, nullptr);
    bide_interrupt(runtime);
    errno = saved_errno;
}

void shutdown_install(int input_flags) {
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGTERM, SIGUSR2, 0};
    original_input_flags = input_flags;
    for (const int *number = fatal_signals; *number; number++) {
        struct sigaction inherited;
        sigaction(*number, &(struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_RESTART}, &inherited);
        if (inherited.sa_handler == SIG_IGN) sigaction(*number, &inherited, nullptr);
    }
}

void shutdown_defer(bide_runtime *runtime) {
    deferring_runtime = runtime;
}

int shutdown_take_signal(void) {
    if (atomic_exchange(&has_grace_timer, false)) timer_delete(grace_timer);
    return deferred_signal;
}
