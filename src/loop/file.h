/* loop/file.h: whole-file reads and writes. They block, run on any thread, and return an error number. */
#pragma once

#include "base/memory.h"

/* Reads to the end. `*bytes` is terminated, and the caller's to `free`. Fails with UV_EFBIG from 2 GiB on. Extends
 * `reservation`, which may be NULL. */
int file_read_all(int descriptor, MemoryReservation *reservation, char **bytes, size_t *size);
int file_read_path(const char *path, MemoryReservation *reservation, char **bytes, size_t *size);
/* Waits for a slow reader even if the descriptor does not block. */
int file_write_all(int descriptor, const void *bytes, size_t size);
