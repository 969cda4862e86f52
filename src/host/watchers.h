/* host/watchers.h: libuv handles that only report: signals, changes to files, the exit of a child,
 * and datagrams. */
#pragma once

#include "host/bytes.h"
#include "host/host.h"

typedef struct Notice Notice;

/* Lives until libuv has closed it. */
typedef struct Watch {
    union {
        uv_handle_t handle;
        uv_signal_t signal;
        uv_fs_event_t files;
        uv_process_t process;
        uv_udp_t udp;
    };
    Task *task;
    Notice *first, **end;
} Watch;

/* The caller initializes the handle and then calls watcher_new, or else frees it. */
Watch *watch_new(Context *cx);
/* From a libuv callback: has the listener called with these. `name` may be NULL. */
void watch_post(Watch *watch, int first, int second, const char *name);
/* The same, and a Buffer with a copy of `bytes` after them. */
void watch_post_bytes(Watch *watch, int first, int second, const char *name, Bytes bytes);
/* The object that scripts hold. Takes `watch`. With an `error`, it closes that and gives the number. */
Value watcher_new(Context *cx, Watch *watch, int error, Value listener);
/* NULL once it is closed, and for any other value. */
Watch *watch_of(Value watcher);
