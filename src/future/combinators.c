/* future/combinators.c: futures made of other futures. A wake polls every child that is still pending. */
#include "bide/future.h"

#include <errno.h>

static void drop_all(bide_future *const *children, size_t count) {
    for (size_t i = 0; i < count; i++) bide_future_drop(children[i]);
}

static bide_poll join_poll(bide_future *future, bide_waker *waker) {
    bide_join_future *self = (bide_join_future *)future;
    bide_poll all = BIDE_READY;
    for (size_t i = 0; i < self->count; i++) {
        bide_future *child = self->children[i];
        if (child->ops && bide_future_poll(child, waker) == BIDE_PENDING) {
            all = BIDE_PENDING;
        } else if (child->error) {
            return bide_future_finish(future, child->error);
        }
    }
    return all;
}

static void join_drop(bide_future *future) {
    bide_join_future *self = (bide_join_future *)future;
    drop_all(self->children, self->count);
}

bide_join_future bide_join(bide_future *const *children, size_t count) {
    static const bide_future_ops ops = {join_poll, join_drop};
    return (bide_join_future){BIDE_FUTURE(&ops), children, count};
}

static bide_poll select_poll(bide_future *future, bide_waker *waker) {
    bide_select_future *self = (bide_select_future *)future;
    if (!self->count) return bide_future_finish(future, -EINVAL);
    for (size_t i = 0; i < self->count; i++) {
        if (bide_future_poll(self->children[i], waker) == BIDE_PENDING) continue;
        self->winner = i;
        return bide_future_finish(future, self->children[i]->error);
    }
    return BIDE_PENDING;
}

static void select_drop(bide_future *future) {
    bide_select_future *self = (bide_select_future *)future;
    drop_all(self->children, self->count);
}

bide_select_future bide_select(bide_future *const *children, size_t count) {
    static const bide_future_ops ops = {select_poll, select_drop};
    return (bide_select_future){BIDE_FUTURE(&ops), children, count, 0};
}

static bide_poll map_poll(bide_future *future, bide_waker *waker) {
    bide_map_future *self = (bide_map_future *)future;
    if (bide_future_poll(self->child, waker) == BIDE_PENDING) return BIDE_PENDING;
    int error = self->child->error;
    return bide_future_finish(future, error ? error : self->transform(self->child, self->data));
}

static void map_drop(bide_future *future) {
    bide_future_drop(((bide_map_future *)future)->child);
}

bide_map_future bide_map(bide_future *child, bide_transform *transform, void *data) {
    static const bide_future_ops ops = {map_poll, map_drop};
    return (bide_map_future){BIDE_FUTURE(&ops), child, transform, data};
}
