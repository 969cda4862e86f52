/* inspect/profile/timeline.h: `--trace`: the Chrome trace format, as Perfetto reads it. */
#pragma once

#include "inspect/inspector.h"

enum { MAX_TIMELINE_STEPS = 500000 };

typedef struct Timeline Timeline;

/* It owns the descriptor. These two return an error number. */
int timeline_start(Inspector *inspector, int descriptor);
int timeline_finish(Timeline *timeline);
void timeline_free(Timeline *timeline);

/* False once the limit is reached. The rest do nothing then. */
bool timeline_is_recording(const Timeline *timeline);
/* Either may be NULL. */
void timeline_phase(Timeline *timeline, const char *ending, const char *starting);
void timeline_queued(Timeline *timeline, const QueuedTask *task);
void timeline_begin_step(Timeline *timeline, const QueuedTask *task);
void timeline_end(Timeline *timeline);
/* `kind` is NULL as a collection starts. */
void timeline_collecting(Timeline *timeline, const char *kind);
void timeline_compiling(Timeline *timeline, const Code *code, bool is_over);
