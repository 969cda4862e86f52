/* modules/wasi/beneath.h: path resolution that cannot leave a directory, even while other threads or processes rename
 * its contents. Both functions return 0 or an errno, which is ENOTCAPABLE for a path that would leave it. */
#pragma once

#include <limits.h>

/* How the last component of a path is treated. */
typedef enum {
    LOOKUP_FOLLOW,   /* a symbolic link is followed */
    LOOKUP_NOFOLLOW, /* a symbolic link is followed only if a slash comes after it */
    LOOKUP_ENTRY,    /* for calls that create, remove or rename an entry, in which the kernel never follows it */
} LookupMode;

/* A name in a directory. Pass it only to a system call that does not follow a symbolic link. */
typedef struct ResolvedPath {
    int directory_fd;
    bool owns_directory;
    char name[NAME_MAX + 2]; /* never `..`; with LOOKUP_ENTRY it may end with a slash */
} ResolvedPath;

void resolved_path_close(ResolvedPath *path);

/* Declares a ResolvedPath that is closed at the end of its scope. */
#define RESOLVED_PATH(name) [[gnu::cleanup(resolved_path_close)]] ResolvedPath name = {}

[[nodiscard]] int resolve_beneath(int base_fd, const char *path, LookupMode mode, ResolvedPath *out);
/* Like `openat`. */
[[nodiscard]] int open_beneath(int base_fd, const char *path, int flags, int *out_fd);
