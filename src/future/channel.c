/* future/channel.c: a bounded ring of items, with queues of waiting senders and receivers.
 * A waiter that leaves, served or cancelled, passes the turn on, so no wake is lost. */
#include "future/executor.h"

#include <errno.h>
#include <stdlib.h>

struct bide_channel {
    Link senders, receivers;
    size_t item_size, capacity, first, count;
    bool closed;
    char items[];
};

typedef struct Waiter {
    Link link;
    Task *task;
} Waiter;

static_assert(sizeof(Waiter) <= sizeof((bide_channel_future *)0)->opaque, "the waiter lives in the future");

bide_channel *bide_channel_new(size_t item_size, size_t capacity) {
    size_t size;
    capacity = MAX(capacity, 1);
    if (ckd_mul(&size, item_size, capacity) || size > SIZE_MAX / 2) return NULL;
    bide_channel *channel = malloc(sizeof *channel + size);
    if (!channel) return NULL;
    *channel = (bide_channel){.item_size = item_size, .capacity = capacity};
    list_init(&channel->senders);
    list_init(&channel->receivers);
    return channel;
}

static void wake_first(Link *queue) {
    if (!list_is_empty(queue)) task_wake(((Waiter *)queue->next)->task);
}

static void pass_turn(bide_channel *channel) {
    if (channel->closed || channel->count) wake_first(&channel->receivers);
    if (channel->closed || channel->count < channel->capacity) wake_first(&channel->senders);
}

void bide_channel_close(bide_channel *channel) {
    channel->closed = true;
    pass_turn(channel);
}

void bide_channel_free(bide_channel *channel) {
    assert(!channel || (list_is_empty(&channel->senders) && list_is_empty(&channel->receivers)));
    free(channel);
}

static bide_poll wait_in(Link *queue, bide_channel_future *self, Task *task) {
    Waiter *waiter = (Waiter *)self->opaque;
    waiter->task = task;
    if (!waiter->link.next) list_append(queue, &waiter->link);
    return BIDE_PENDING;
}

static char *item_at(bide_channel *channel, size_t offset) {
    size_t index = channel->first + offset;
    return channel->items + (index < channel->capacity ? index : index - channel->capacity) * channel->item_size;
}

static bide_poll send_poll(bide_future *future, bide_waker *waker) {
    bide_channel_future *self = (bide_channel_future *)future;
    bide_channel *channel = self->channel;
    if (channel->closed) return bide_future_finish(future, -EPIPE);
    if (channel->count == channel->capacity) return wait_in(&channel->senders, self, waker);
    memcpy(item_at(channel, channel->count++), self->item, channel->item_size);
    return BIDE_READY;
}

static bide_poll receive_poll(bide_future *future, bide_waker *waker) {
    bide_channel_future *self = (bide_channel_future *)future;
    bide_channel *channel = self->channel;
    if (!channel->count) {
        return channel->closed ? bide_future_finish(future, -EPIPE) : wait_in(&channel->receivers, self, waker);
    }
    memcpy(self->item, item_at(channel, 0), channel->item_size);
    channel->count--;
    if (++channel->first == channel->capacity) channel->first = 0;
    return BIDE_READY;
}

static void channel_future_drop(bide_future *future) {
    bide_channel_future *self = (bide_channel_future *)future;
    Waiter *waiter = (Waiter *)self->opaque;
    if (waiter->link.next) list_remove(&waiter->link);
    pass_turn(self->channel);
}

bide_channel_future bide_send(bide_channel *channel, const void *item) {
    static const bide_future_ops ops = {send_poll, channel_future_drop};
    return (bide_channel_future){.future = BIDE_FUTURE(&ops), .channel = channel, .item = (void *)item};
}

bide_channel_future bide_receive(bide_channel *channel, void *item) {
    static const bide_future_ops ops = {receive_poll, channel_future_drop};
    return (bide_channel_future){.future = BIDE_FUTURE(&ops), .channel = channel, .item = item};
}
