/* loop/output_file.c: bide_output, a file that is written without a name and then renamed into position. */
#include "base/base.h"
#include "bide/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_LINK_DEPTH = 40;

struct bide_output {
    int descriptor;
    int directory; /* a descriptor, since the program may change its working directory; -1 if written directly */
    bool has_temporary_name; /* an entry with that name exists */
    char name[NAME_MAX + 1], temporary_name[32];
};

/* Opens the directory of `path`, after following any symbolic links in its last component, even dangling ones. */
static int open_directory(bide_output *output, const char *path) {
    char buffer[PATH_MAX];
    if (snprintf(buffer, sizeof buffer, "%s", path) >= PATH_MAX) return -ENAMETOOLONG;
    for (int depth = 0; depth < MAX_LINK_DEPTH; depth++) {
        const char *slash = strrchr(buffer, '/'), *name = slash ? slash + 1 : buffer;
        if (!*name) return -ENOENT;
        if (strlen(name) > NAME_MAX) return -ENAMETOOLONG;
        memcpy(output->name, name, strlen(name) + 1);
        int parent = output->directory;
        output->directory = openat(parent < 0 ? AT_FDCWD : parent, dirname(buffer), O_PATH | O_DIRECTORY | O_CLOEXEC);
        int error = errno;
        if (parent >= 0) close(parent);
        if (output->directory < 0) return -error;
        ssize_t size = readlinkat(output->directory, output->name, buffer, sizeof buffer - 1);
        if (size < 0) return 0;
        buffer[size] = '\0';
    }
    return -ELOOP;
}

static int open_output(bide_output *output, const char *path, mode_t mode) {
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return (output->descriptor = open(path, O_WRONLY | O_CLOEXEC)) < 0 ? -errno : 0;
    int error = open_directory(output, path);
    if (error) return error;
    unsigned long long suffix;
    if (getrandom(&suffix, sizeof suffix, 0) < 0) return -errno;
    snprintf(output->temporary_name, sizeof output->temporary_name, ".bide-%016llx", suffix);
    /* An unnamed file is linked through /proc. */
    if (access("/proc/self/fd", X_OK) == 0)
        output->descriptor = openat(output->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (output->descriptor < 0) {
        output->descriptor =
            openat(output->directory, output->temporary_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        if (output->descriptor < 0) return -errno;
        output->has_temporary_name = true;
    }
    if (exists) fchmod(output->descriptor, existing.st_mode & 0777);
    return 0;
}

int bide_output_new(const char *path, unsigned mode, bide_output **out) {
    bide_output *output = malloc(sizeof *output);
    if (!output) return -ENOMEM;
    *output = (bide_output){.descriptor = -1, .directory = -1};
    int error = open_output(output, path, mode);
    if (error) bide_output_free(output);
    *out = error ? nullptr : output;
    return error;
}

int bide_output_descriptor(const bide_output *output) {
    return output->descriptor;
}

bool bide_output_replaces(const bide_output *output, const char *path) {
    struct stat target, other;
    return output->directory >= 0 && fstatat(output->directory, output->name, &target, 0) == 0 &&
           stat(path, &other) == 0 && target.st_dev == other.st_dev && target.st_ino == other.st_ino;
}

int bide_output_commit(bide_output *output) {
    if (output->directory < 0) return 0;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", output->descriptor);
    if (!output->has_temporary_name &&
        linkat(AT_FDCWD, link, output->directory, output->temporary_name, AT_SYMLINK_FOLLOW))
        return -errno;
    output->has_temporary_name = renameat(output->directory, output->temporary_name, output->directory, output->name);
    return output->has_temporary_name ? -errno : 0;
}

void bide_output_free(bide_output *output) {
    if (!output) return;
    if (output->has_temporary_name) unlinkat(output->directory, output->temporary_name, 0);
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->directory >= 0) close(output->directory);
    free(output);
}
