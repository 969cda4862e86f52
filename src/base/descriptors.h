/* base/descriptors.h: loading libraries and system data while the process is at its file descriptor limit. */
#pragma once

/* Calls `function(data)` where it can open files, and waits for it. At the limit that is another thread with a private
 * descriptor table, so `function` must close what it opens and use no thread-local state of the caller. Returns false,
 * without calling `function`, if no descriptor can be made available. */
[[nodiscard]] bool call_with_free_descriptors(void (*function)(void *data), void *data);
