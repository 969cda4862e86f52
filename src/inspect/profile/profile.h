/* inspect/profile/profile.h: `--cpu-prof`: a sampling profiler that writes V8's .cpuprofile format.
 * A timer signal walks the frames of both tiers. Compiled code inlines nothing meanwhile, so each call has one. */
#pragma once

#include "inspect/inspector.h"

typedef struct Profile Profile;

/* It owns the descriptor, and takes over SIGPROF. These two return an error number. */
int profile_start(Inspector *inspector, int descriptor);
int profile_finish(Profile *profile);
void profile_free(Profile *profile);
void profile_trace(Heap *heap, const Profile *profile);
void profile_collecting(Profile *profile, bool is_over);
