/* cli/watchdog.h: --timeout. It is a thread, because a script can take over any signal. */
#pragma once

#include "cli.h"

#include <pthread.h>
#include <semaphore.h>

#define TIME_LIMIT_MESSAGE "bide: the time limit was reached\n"

typedef struct Watchdog {
    bide_runtime *runtime;
    long milliseconds;
    bool is_running;
    pthread_t thread;
    sem_t stopped;
} Watchdog;

/* Interrupts the runtime when its time is up. If that has not stopped it a second later, it is inside a call such as a
 * blocking read, and the process exits. False, having said why, if it cannot start. */
bool watchdog_start(Watchdog *watchdog);
/* Does nothing unless it is running. */
void watchdog_stop(Watchdog *watchdog);
