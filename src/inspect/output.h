/* inspect/output.h: taking over standard output and standard error, to see which step writes what. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/* One of the two, which is a file in memory while it is taken. */
typedef struct Capture {
    int descriptor;
    int original, file; /* both -1 while it is not taken */
    off_t taken;
} Capture;

/* Returns an error number. */
int capture_start(Capture *capture, int descriptor);
/* Appends what was written since the last call. */
void capture_take(Capture *capture, Text *out);
void capture_stop(Capture *capture);
