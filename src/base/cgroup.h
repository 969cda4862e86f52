/* base/cgroup.h: the memory that the process's control groups allow. libuv 1.44 sees only the root of version 1. */
#pragma once

#include "base/base.h"

/* The least limit on the groups that `membership` lists or on their ancestors, or UINT64_MAX. The system's own
 * paths are "/proc/self/cgroup" and "/sys/fs/cgroup". */
uint64_t cgroup_memory_limit(const char *membership, const char *mount);
