#include "loop/schedule.h"

#include "loop/timers.h"

#include <errno.h>
#include <time.h>

enum {
    SOCKET_GRACE_MS = 10,    /* how long virtual time waits for an open socket before it skips */
    LONGEST_STALL_MS = 1000, /* how long a shuffled clock stands still for the thread pool */
    MAX_LATENCY_MS = 4,
    MAX_TICKS_PER_TURN = 2,
    BUSY_TURN_US = 20,
};

static uint32_t random_below(Schedule *schedule, uint32_t limit) {
    uint64_t bits = schedule->random += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return (uint32_t)(bits >> 32) % limit;
}

void schedule_shuffle(Loop *loop, uint64_t seed) {
    loop->schedule.own_time = loop_now(loop) / 1000 * 1000;
    loop->schedule.random = seed;
    loop->schedule.is_shuffled = true;
}

int64_t schedule_read_clock(Loop *loop) {
    Schedule *schedule = &loop->schedule;
    int64_t now = (int64_t)uv_hrtime() + schedule->skipped;
    if (LIKELY(!schedule->is_shuffled)) return now;
    /* A callback that watches the clock move must find its timers due afterwards. */
    int64_t tick = now / 1000000;
    if (schedule->last_seen_tick && ++schedule->read_count > 2) {
        schedule->own_time += (tick - schedule->last_seen_tick) * 1000;
        schedule->last_seen_tick = tick;
    }
    if (!schedule->last_seen_tick) {
        schedule->last_seen_tick = tick;
        schedule->read_count = 1;
    }
    return now;
}

uint32_t schedule_latency(Loop *loop) {
    return loop->schedule.is_shuffled ? 1 + random_below(&loop->schedule, MAX_LATENCY_MS) : 0;
}

void schedule_pass_time(Loop *loop, int64_t microseconds) {
    Schedule *schedule = &loop->schedule;
    schedule->own_time += microseconds;
    if (schedule->is_virtual) {
        schedule->skipped += microseconds * 1000;
        return;
    }
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&left, &left) && errno == EINTR) continue;
}

/* On a real machine the clock may tick between any two timers being set. */
void schedule_note_timer(Loop *loop) {
    Schedule *schedule = &loop->schedule;
    if (schedule->tick_count == MAX_TICKS_PER_TURN || random_below(schedule, 3)) return;
    schedule->tick_count++;
    schedule_pass_time(loop, 1000);
}

static bool has_requests(const Loop *loop) {
    return loop->uv && loop->uv->active_reqs.count;
}

static void find_child(uv_handle_t *handle, void *found) {
    if (handle->type == UV_PROCESS && uv_is_active(handle)) *(bool *)found = true;
}

/* Whether something is under way that will end by itself, and that timers must not overtake. */
static bool is_working(Loop *loop) {
    bool has_child = false;
    if (loop->uv) uv_walk(loop->uv, find_child, &has_child);
    return has_child || has_requests(loop);
}

static int64_t microseconds_since(uint64_t start) {
    return (int64_t)(uv_hrtime() - start) / 1000;
}

void schedule_poll(Loop *loop, int timeout, void (*poll)(Loop *loop, int timeout)) {
    Schedule *schedule = &loop->schedule;
    schedule->tick_count = 0;
    uint64_t start = uv_hrtime();
    bool has_stalled = false;
    while (schedule->is_shuffled && !schedule->has_given_up && has_requests(loop) && !loop->stopped) {
        poll(loop, 1);
        has_stalled = true;
        schedule->has_given_up = microseconds_since(start) > LONGEST_STALL_MS * 1000;
    }
    schedule->has_given_up &= has_requests(loop);
    if (has_stalled && executor_has_work(loop->executor)) timeout = 0;

    bool skips = schedule->is_virtual && timeout > 0 && !is_working(loop);
    int wait = !skips ? timeout : loop->uv && uv_loop_alive(loop->uv) ? MIN(timeout, SOCKET_GRACE_MS) : 0;
    start = uv_hrtime();
    poll(loop, wait);
    int64_t waited = microseconds_since(start);
    bool was_quiet = timeout > 0 && !executor_has_work(loop->executor) && waited + 1000 >= (int64_t)wait * 1000;
    if (schedule->is_shuffled && timeout) {
        schedule->own_time += was_quiet ? (int64_t)MAX(wait - 1, 0) * 1000 : waited / 1000 * 1000;
    }
    if (was_quiet) schedule_pass_time(loop, MAX(timers_next_expiry(&loop->timers) - loop_now(loop), 0));
    if (!schedule->is_shuffled) return;
    if (!timeout && loop->timers.heap.count) schedule_pass_time(loop, BUSY_TURN_US);
    if (random_below(schedule, 2)) executor_reverse_ready(loop->executor);
}
