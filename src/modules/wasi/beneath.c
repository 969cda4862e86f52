/* modules/wasi/beneath.c: see beneath.h.
 *
 * The walk gives the kernel one component at a time, and never `..` or a symbolic link to follow. It reads links
 * itself, and returns from `..` to a descriptor that it already has. So no concurrent change can redirect it. */
#include "modules/wasi/beneath.h"

#include "modules/wasi/wasi.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int MAX_LINK_COUNT = 40; /* as in Linux */
constexpr int MAX_DIRECTORY_DEPTH = 256;

typedef struct Walk {
    int directories[MAX_DIRECTORY_DEPTH + 1]; /* the first is the caller's */
    int depth, link_count;
    char *remaining; /* the unresolved suffix of the path, which ends at the end of `buffer` */
    char buffer[2 * PATH_MAX];
} Walk;

static int prepend_path(Walk *walk, const char *path, size_t size) {
    if (size == 0) return ENOENT;
    if (path[0] == '/') return ENOTCAPABLE;
    if (size > (size_t)(walk->remaining - walk->buffer)) return ENAMETOOLONG;
    walk->remaining = memcpy(walk->remaining - size, path, size);
    return 0;
}

/* If `name` is a symbolic link, prepends its target to the remaining path and sets `*is_link`. */
static int expand_link(Walk *walk, const char *name, bool *is_link) {
    char target[PATH_MAX];
    ssize_t size = readlinkat(walk->directories[walk->depth], name, target, sizeof target);
    *is_link = size >= 0;
    if (!*is_link) return 0;
    return ++walk->link_count > MAX_LINK_COUNT ? ELOOP : prepend_path(walk, target, (size_t)size);
}

static int enter_directory(Walk *walk, const char *name) {
    if (strcmp(name, ".") == 0) return 0;
    if (strcmp(name, "..") == 0) {
        if (walk->depth == 0) return ENOTCAPABLE;
        close(walk->directories[walk->depth--]);
        return 0;
    }
    if (walk->depth == MAX_DIRECTORY_DEPTH) return ENAMETOOLONG;
    int fd = openat(walk->directories[walk->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0) {
        walk->directories[++walk->depth] = fd;
        return 0;
    }
    int error = errno;
    bool is_link;
    TRY_ERRNO(expand_link(walk, name, &is_link));
    return is_link ? 0 : error;
}

/* Leaves the last component in `name`, and its directory on top of the walk's stack. */
static int walk_path(Walk *walk, LookupMode mode, char name[static NAME_MAX + 2]) {
    for (;;) {
        walk->remaining += strspn(walk->remaining, "/");
        size_t size = strcspn(walk->remaining, "/");
        if (size == 0) {
            memcpy(name, ".", sizeof ".");
            return 0;
        }
        if (size > NAME_MAX) return ENAMETOOLONG;
        memcpy(name, walk->remaining, size);
        name[size] = '\0';
        walk->remaining += size;
        bool has_slash = *walk->remaining == '/';
        bool is_last = walk->remaining[strspn(walk->remaining, "/")] == '\0';
        if (!is_last || strcmp(name, "..") == 0 || (has_slash && mode != LOOKUP_ENTRY)) {
            TRY_ERRNO(enter_directory(walk, name));
            continue;
        }
        if (has_slash) memcpy(name + size, "/", sizeof "/");
        bool is_link = false;
        if (mode == LOOKUP_FOLLOW) TRY_ERRNO(expand_link(walk, name, &is_link));
        if (!is_link) return 0;
    }
}

int resolve_beneath(int base_fd, const char *path, LookupMode mode, ResolvedPath *out) {
    Walk walk; /* not zeroed, because of its size */
    walk.directories[0] = base_fd;
    walk.depth = walk.link_count = 0;
    walk.remaining = walk.buffer + sizeof walk.buffer - 1;
    *walk.remaining = '\0';
    TRY_ERRNO(prepend_path(&walk, path, strlen(path)));
    int error = walk_path(&walk, mode, out->name);
    out->directory_fd = walk.directories[walk.depth];
    out->owns_directory = walk.depth > 0;
    for (int i = 1; i < walk.depth; i++) close(walk.directories[i]);
    return error;
}

void resolved_path_close(ResolvedPath *path) {
    if (path->owns_directory) close(path->directory_fd);
}

int open_beneath(int base_fd, const char *path, int flags, int *out_fd) {
    mode_t mode = flags & O_CREAT ? 0666 : 0;
    struct open_how how = {(unsigned)flags, mode, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    *out_fd = (int)syscall(SYS_openat2, base_fd, path, &how, sizeof how);
    if (*out_fd >= 0) return 0;
    /* Linux before 5.6 and qemu-user before 9.2 lack openat2, older seccomp profiles deny it, and it fails with EAGAIN
     * if any rename on the system coincides with a `..`. */
    if (errno != ENOSYS && errno != EPERM && errno != EAGAIN) return errno == EXDEV ? ENOTCAPABLE : errno;
    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    RESOLVED_PATH(resolved);
    TRY_ERRNO(resolve_beneath(base_fd, path, (flags & O_NOFOLLOW) || is_exclusive ? LOOKUP_NOFOLLOW : LOOKUP_FOLLOW,
                              &resolved));
    *out_fd = openat(resolved.directory_fd, resolved.name, flags | O_NOFOLLOW, mode);
    return get_errno(*out_fd);
}
