/* loop/schedule.h: the loop's clock, and the two ways of bending it that make tests quick and races repeatable.
 *
 * Virtual time skips ahead whenever the loop would only wait for a timer.
 * A shuffled loop keeps time for its timers by a clock of its own, which moves only by seeded amounts, by waits and by
 * what a script sees pass. So a seed gives the same order on any machine, and no timer is ever early. */
#pragma once

#include "loop/loop.h"

void schedule_shuffle(Loop *loop, uint64_t seed);
/* Monotonic nanoseconds, for scripts to see. */
int64_t schedule_read_clock(Loop *loop);
/* How many milliseconds an operation on the thread pool should seem to take; 0 unless shuffled. */
uint32_t schedule_latency(Loop *loop);

/* ---- For the loop itself, when its schedule is not the usual one */

void schedule_pass_time(Loop *loop, int64_t microseconds);
void schedule_note_timer(Loop *loop);
/* Stands for `poll(loop, timeout)`, which waits up to that many milliseconds for I/O. */
void schedule_poll(Loop *loop, int timeout, void (*poll)(Loop *loop, int timeout));
