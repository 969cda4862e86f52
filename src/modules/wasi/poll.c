/* modules/wasi/poll.c: clocks, and waiting for them or for descriptors. */
#include "modules/wasi/wasi.h"

#include <sys/ioctl.h>
#include <time.h>

static_assert(CLOCK_REALTIME == 0 && CLOCK_MONOTONIC == 1 && CLOCK_PROCESS_CPUTIME_ID == 2 &&
                  CLOCK_THREAD_CPUTIME_ID == 3,
              "WASI's values");

static uint64_t read_clock(clockid_t clock_id) {
    struct timespec time;
    clock_gettime(clock_id, &time);
    return timespec_to_nanoseconds(time);
}

int wasi_clock_res_get(const WasiCall *call, uint32_t clock_id, GuestPointer out_resolution) {
    uint8_t *address = GUEST_BYTES(call, out_resolution, 8);
    if (clock_id > CLOCK_THREAD_CPUTIME_ID) return EINVAL;
    struct timespec resolution;
    TRY_ERRNO(get_errno(clock_getres((clockid_t)clock_id, &resolution)));
    store_u64(address, timespec_to_nanoseconds(resolution));
    return 0;
}

/* Any `precision`, the permitted error, is met. */
int wasi_clock_time_get(const WasiCall *call, uint32_t clock_id, uint64_t precision, GuestPointer out_time) {
    uint8_t *address = GUEST_BYTES(call, out_time, 8);
    if (clock_id > CLOCK_THREAD_CPUTIME_ID) return EINVAL;
    store_u64(address, read_clock((clockid_t)clock_id));
    return 0;
}

/* Nothing signals an interrupt, so a wait checks for one at this interval, in nanoseconds. */
constexpr uint64_t INTERRUPT_CHECK_INTERVAL = 20'000'000;

int wasi_wait(Context *cx, struct pollfd *requests, size_t count, uint64_t timeout) {
    uint64_t start = read_clock(CLOCK_MONOTONIC), elapsed = 0;
    while (!is_interrupted(cx)) {
        uint64_t remaining = timeout - elapsed;
        struct timespec interval =
            nanoseconds_to_timespec(remaining < INTERRUPT_CHECK_INTERVAL ? remaining : INTERRUPT_CHECK_INTERVAL);
        int ready_count = ppoll(requests, count, &interval, nullptr);
        if (ready_count > 0) return 0;
        if (ready_count < 0 && errno != EINTR) return errno;
        elapsed = read_clock(CLOCK_MONOTONIC) - start;
        if (elapsed >= timeout) return 0;
    }
    return EINTR;
}

int wasi_wait_until_ready(const WasiCall *call, const FileDescriptor *descriptor, short events) {
    struct pollfd request = {descriptor->host_fd, events};
    TRY_ERRNO(wasi_wait(call->cx, &request, 1, descriptor->flags & FDFLAG_NONBLOCK ? 0 : UINT64_MAX));
    return request.revents ? 0 : EAGAIN;
}

/* ---- poll_oneoff. Both structs have WASI's layout. */

enum : uint8_t { EVENT_CLOCK, EVENT_FD_READ, EVENT_FD_WRITE };
constexpr uint16_t SUBSCRIPTION_ABSOLUTE_TIME = 1;
constexpr uint16_t EVENT_HANGUP = 1;

typedef struct Subscription {
    uint64_t user_data;
    uint8_t type;
    alignas(8) uint32_t id; /* of a clock or a descriptor */
    uint64_t timeout, precision;
    uint16_t flags;
} Subscription;

typedef struct Event {
    uint64_t user_data;
    uint16_t error;
    uint8_t type, padding[5];
    uint64_t byte_count;
    uint16_t flags, end_padding[3];
} Event;

static_assert(sizeof(Subscription) == 48 && sizeof(Event) == 32);

/* Fills in `request` for a descriptor, or makes a clock's timeout relative. An error is reported in the event. */
static int prepare_subscription(const WasiCall *call, Subscription *subscription, struct pollfd *request) {
    *request = (struct pollfd){.fd = -1};
    if (subscription->type == EVENT_CLOCK) {
        if (subscription->id > CLOCK_MONOTONIC) return subscription->id > CLOCK_THREAD_CPUTIME_ID ? EINVAL : ENOTSUP;
        uint64_t now = subscription->flags & SUBSCRIPTION_ABSOLUTE_TIME ? read_clock((clockid_t)subscription->id) : 0;
        subscription->timeout = subscription->timeout > now ? subscription->timeout - now : 0;
        return 0;
    }
    if (subscription->type > EVENT_FD_WRITE) return EINVAL;
    int host_fd = GUEST_DESCRIPTOR(call, subscription->id, RIGHT_POLL_FD_READWRITE)->host_fd;
    *request = (struct pollfd){host_fd, subscription->type == EVENT_FD_READ ? POLLIN | POLLRDHUP : POLLOUT};
    return 0;
}

typedef struct PendingSubscription {
    Subscription subscription;
    int error;
} PendingSubscription;

/* Returns whether the subscription has an event after `elapsed` nanoseconds. */
static bool create_event(const PendingSubscription *pending, const struct pollfd *request, uint64_t elapsed,
                         Event *out) {
    const Subscription *subscription = &pending->subscription;
    int error = request->revents & POLLNVAL ? EBADF : request->revents & POLLERR ? EIO : pending->error;
    *out = (Event){subscription->user_data, wasi_translate_errno(error), subscription->type};
    if (error) return true;
    if (subscription->type == EVENT_CLOCK) return subscription->timeout <= elapsed;
    if (!request->revents) return false;
    int byte_count = 0;
    if (subscription->type == EVENT_FD_READ && ioctl(request->fd, FIONREAD, &byte_count) == 0 && byte_count > 0) {
        out->byte_count = (uint64_t)byte_count;
    }
    if (request->revents & (POLLHUP | POLLRDHUP)) out->flags = EVENT_HANGUP;
    return true;
}

int wasi_poll_oneoff(const WasiCall *call, GuestPointer guest_subscriptions, GuestPointer out_events, uint32_t count,
                     GuestPointer out_count) {
    const uint8_t *source = GUEST_BYTES(call, guest_subscriptions, count * sizeof(Subscription));
    uint8_t *events = GUEST_BYTES(call, out_events, count * sizeof(Event));
    uint8_t *count_address = GUEST_BYTES(call, out_count, 4);
    if (count == 0) return EINVAL;
    PendingSubscription *pending = memory_alloc(&call->cx->memory, count * (sizeof *pending + sizeof(struct pollfd)));
    if (!pending) return ENOMEM;
    struct pollfd *requests = (struct pollfd *)(pending + count);

    uint64_t timeout = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        Subscription *subscription =
            memcpy(&pending[i].subscription, source + i * sizeof(Subscription), sizeof(Subscription));
        pending[i].error = prepare_subscription(call, subscription, &requests[i]);
        if (pending[i].error) timeout = 0;
        if (subscription->type == EVENT_CLOCK && subscription->timeout < timeout) timeout = subscription->timeout;
    }
    uint64_t start = read_clock(CLOCK_MONOTONIC);
    int error = wasi_wait(call->cx, requests, count, timeout);
    if (!error) {
        uint64_t elapsed = read_clock(CLOCK_MONOTONIC) - start;
        uint32_t event_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            Event event;
            if (create_event(&pending[i], &requests[i], elapsed, &event))
                memcpy(events + event_count++ * sizeof event, &event, sizeof event);
        }
        store_u32(count_address, event_count);
    }
    memory_free(&call->cx->memory, pending);
    return error;
}
