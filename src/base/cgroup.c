#include "base/cgroup.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* No limit is written as "max". */
static uint64_t read_limit(const char *path) {
    FILE *file = fopen(path, "re");
    uint64_t limit;
    bool is_limited = file && fscanf(file, "%" SCNu64, &limit) == 1;
    if (file) fclose(file);
    return is_limited ? limit : UINT64_MAX;
}

/* In a container the mount may be the group itself, so a level that is missing is passed over. Shortens `group`. */
static uint64_t least_limit(const char *mount, const char *hierarchy, char *group, const char *name) {
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        if (snprintf(path, sizeof path, "%s%s%s/%s", mount, hierarchy, group, name) >= PATH_MAX) continue;
        uint64_t limit = read_limit(path);
        least = MIN(least, limit);
    }
    return least;
}

uint64_t cgroup_memory_limit(const char *membership, const char *mount) {
    static const char unified[] = "0::", controller[] = ":memory:";
    FILE *file = fopen(membership, "re");
    uint64_t least = UINT64_MAX;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *named = strstr(line, controller);
        uint64_t limit = UINT64_MAX;
        if (strncmp(line, unified, strlen(unified)) == 0) {
            limit = least_limit(mount, "", line + strlen(unified), "memory.max");
        } else if (named) {
            limit = least_limit(mount, "/memory", named + strlen(controller), "memory.limit_in_bytes");
        }
        least = MIN(least, limit);
    }
    if (file) fclose(file);
    return least;
}
