/* runtime/object/watch.h: watchpoints, which let caches and machine code assume that prototypes and globals stay as
 * they are.
 *
 * A *watched* object is a dictionary that reports when a key is added, removed, reconfigured, moved or first
 * overwritten. An inline cache notes the epoch of its key and compares it on each use. Machine code checks nothing,
 * and is invalidated through Context.invalidate. */
#pragma once

#include "runtime/object/object.h"

static inline uint32_t key_bucket(Key key) {
    return key_hash(key) % KEY_EPOCH_COUNT;
}

/* The epoch that holds until `key` changes on some watched object. An odd epoch is one that somebody has noted. */
static inline uint32_t watch_key(Context *cx, Key key) {
    return cx->key_epochs[key_bucket(key)] |= 1;
}

[[nodiscard]] bool object_watch(Context *cx, Object *object);

typedef enum { CHANGE_ADD, CHANGE_EXISTING } Change;

void watch_key_changed(Context *cx, Object *object, Key key, Change change);
void watch_slots_moved(Context *cx, Object *object);
void watch_prototype_changed(Context *cx, Object *object);
/* Turns off the fast paths that rely on these CONTEXT_PROTECTORS, for good. */
void watch_lose(Context *cx, uint32_t bits);
