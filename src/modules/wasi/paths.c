/* modules/wasi/paths.c: the system calls that take a path. Each resolves it beneath a directory descriptor. */
#include "modules/wasi/beneath.h"
#include "modules/wasi/wasi.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

constexpr uint32_t LOOKUPFLAG_SYMLINK_FOLLOW = 1;

static int copy_path(const WasiCall *call, GuestPointer path, uint32_t size, char out[static PATH_MAX]) {
    const uint8_t *bytes = GUEST_BYTES(call, path, size);
    if (size >= PATH_MAX) return ENAMETOOLONG;
    memcpy(out, bytes, size);
    out[size] = '\0';
    return strlen(out) == size ? 0 : EINVAL;
}

static LookupMode get_lookup_mode(uint32_t lookup_flags) {
    return lookup_flags & LOOKUPFLAG_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : LOOKUP_NOFOLLOW;
}

static int resolve_guest_path(const WasiCall *call, uint32_t fd, Rights rights, GuestPointer path, uint32_t path_size,
                              LookupMode mode, ResolvedPath *out) {
    char text[PATH_MAX];
    TRY_ERRNO(copy_path(call, path, path_size, text));
    return resolve_beneath(GUEST_DESCRIPTOR(call, fd, rights)->host_fd, text, mode, out);
}

int wasi_path_open(const WasiCall *call, uint32_t fd, uint32_t lookup_flags, GuestPointer path, uint32_t path_size,
                   uint32_t open_flags, uint64_t rights, uint64_t inheritable_rights, uint32_t fd_flags,
                   GuestPointer out_fd) {
    enum : uint32_t { OFLAG_CREAT = 1 << 0, OFLAG_DIRECTORY = 1 << 1, OFLAG_EXCL = 1 << 2, OFLAG_TRUNC = 1 << 3 };
    uint8_t *fd_address = GUEST_BYTES(call, out_fd, 4);
    char text[PATH_MAX];
    TRY_ERRNO(copy_path(call, path, path_size, text));
    if (open_flags >= OFLAG_TRUNC << 1 || fd_flags >= FDFLAG_SYNC << 1) return EINVAL;
    Rights required_rights = RIGHT_PATH_OPEN;
    if (open_flags & OFLAG_CREAT) required_rights |= RIGHT_PATH_CREATE_FILE;
    if (open_flags & OFLAG_TRUNC) required_rights |= RIGHT_PATH_FILESTAT_SET_SIZE;
    const FileDescriptor *directory = GUEST_DESCRIPTOR(call, fd, required_rights);
    if ((rights | inheritable_rights) & ~directory->inheritable_rights) return ENOTCAPABLE;

    /* With O_NONBLOCK, opening a FIFO cannot block. */
    int flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    if (rights & RIGHTS_WRITING) flags |= rights & (RIGHT_FD_READ | RIGHT_FD_READDIR) ? O_RDWR : O_WRONLY;
    if (!(lookup_flags & LOOKUPFLAG_SYMLINK_FOLLOW)) flags |= O_NOFOLLOW;
    if (open_flags & OFLAG_CREAT) flags |= O_CREAT;
    if (open_flags & OFLAG_DIRECTORY) flags |= O_DIRECTORY;
    if (open_flags & OFLAG_EXCL) flags |= O_EXCL;
    if (open_flags & OFLAG_TRUNC) flags |= O_TRUNC;
    if (fd_flags & FDFLAG_APPEND) flags |= O_APPEND;
    if (fd_flags & FDFLAG_DSYNC) flags |= O_DSYNC;
    if (fd_flags & (FDFLAG_RSYNC | FDFLAG_SYNC)) flags |= O_SYNC;

    FileDescriptor file = {.flags = (uint16_t)fd_flags, .rights = rights, .inheritable_rights = inheritable_rights};
    TRY_ERRNO(open_beneath(directory->host_fd, text, flags, &file.host_fd));
    uint32_t file_fd;
    TRY_ERRNO(wasi_add_descriptor(call->cx, call->wasi, file, &file_fd));
    store_u32(fd_address, file_fd);
    return 0;
}

int wasi_path_filestat_get(const WasiCall *call, uint32_t fd, uint32_t lookup_flags, GuestPointer path,
                           uint32_t path_size, GuestPointer out_status) {
    uint8_t *address = GUEST_BYTES(call, out_status, FILESTAT_SIZE);
    RESOLVED_PATH(file);
    TRY_ERRNO(
        resolve_guest_path(call, fd, RIGHT_PATH_FILESTAT_GET, path, path_size, get_lookup_mode(lookup_flags), &file));
    struct stat status;
    TRY_ERRNO(get_errno(fstatat(file.directory_fd, file.name, &status, AT_SYMLINK_NOFOLLOW)));
    wasi_store_filestat(address, &status);
    return 0;
}

int wasi_path_filestat_set_times(const WasiCall *call, uint32_t fd, uint32_t lookup_flags, GuestPointer path,
                                 uint32_t path_size, uint64_t access_time, uint64_t modification_time, uint32_t flags) {
    struct timespec times[2];
    TRY_ERRNO(wasi_convert_times(access_time, modification_time, flags, times));
    RESOLVED_PATH(file);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_FILESTAT_SET_TIMES, path, path_size,
                                 get_lookup_mode(lookup_flags), &file));
    return get_errno(utimensat(file.directory_fd, file.name, times, AT_SYMLINK_NOFOLLOW));
}

int wasi_path_create_directory(const WasiCall *call, uint32_t fd, GuestPointer path, uint32_t path_size) {
    RESOLVED_PATH(entry);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_CREATE_DIRECTORY, path, path_size, LOOKUP_ENTRY, &entry));
    return get_errno(mkdirat(entry.directory_fd, entry.name, 0777));
}

int wasi_path_remove_directory(const WasiCall *call, uint32_t fd, GuestPointer path, uint32_t path_size) {
    RESOLVED_PATH(entry);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_REMOVE_DIRECTORY, path, path_size, LOOKUP_ENTRY, &entry));
    return get_errno(unlinkat(entry.directory_fd, entry.name, AT_REMOVEDIR));
}

int wasi_path_unlink_file(const WasiCall *call, uint32_t fd, GuestPointer path, uint32_t path_size) {
    RESOLVED_PATH(entry);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_UNLINK_FILE, path, path_size, LOOKUP_ENTRY, &entry));
    return get_errno(unlinkat(entry.directory_fd, entry.name, 0));
}

int wasi_path_rename(const WasiCall *call, uint32_t source_fd, GuestPointer source_path, uint32_t source_size,
                     uint32_t target_fd, GuestPointer target_path, uint32_t target_size) {
    RESOLVED_PATH(source);
    RESOLVED_PATH(target);
    TRY_ERRNO(
        resolve_guest_path(call, source_fd, RIGHT_PATH_RENAME_SOURCE, source_path, source_size, LOOKUP_ENTRY, &source));
    TRY_ERRNO(
        resolve_guest_path(call, target_fd, RIGHT_PATH_RENAME_TARGET, target_path, target_size, LOOKUP_ENTRY, &target));
    return get_errno(renameat(source.directory_fd, source.name, target.directory_fd, target.name));
}

int wasi_path_link(const WasiCall *call, uint32_t source_fd, uint32_t lookup_flags, GuestPointer source_path,
                   uint32_t source_size, uint32_t target_fd, GuestPointer target_path, uint32_t target_size) {
    RESOLVED_PATH(source);
    RESOLVED_PATH(target);
    TRY_ERRNO(resolve_guest_path(call, source_fd, RIGHT_PATH_LINK_SOURCE, source_path, source_size,
                                 get_lookup_mode(lookup_flags), &source));
    TRY_ERRNO(
        resolve_guest_path(call, target_fd, RIGHT_PATH_LINK_TARGET, target_path, target_size, LOOKUP_ENTRY, &target));
    return get_errno(linkat(source.directory_fd, source.name, target.directory_fd, target.name, 0));
}

/* A relative target is not checked, since renaming the link changes what it refers to. Resolution confines it. */
int wasi_path_symlink(const WasiCall *call, GuestPointer target_path, uint32_t target_size, uint32_t fd,
                      GuestPointer path, uint32_t path_size) {
    char target[PATH_MAX];
    TRY_ERRNO(copy_path(call, target_path, target_size, target));
    RESOLVED_PATH(entry);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_SYMLINK, path, path_size, LOOKUP_ENTRY, &entry));
    if (target[0] == '/') return EPERM;
    return get_errno(symlinkat(target, entry.directory_fd, entry.name));
}

int wasi_path_readlink(const WasiCall *call, uint32_t fd, GuestPointer path, uint32_t path_size,
                       GuestPointer out_target, uint32_t capacity, GuestPointer out_size) {
    uint8_t *target = GUEST_BYTES(call, out_target, capacity);
    uint8_t *size_address = GUEST_BYTES(call, out_size, 4);
    RESOLVED_PATH(entry);
    TRY_ERRNO(resolve_guest_path(call, fd, RIGHT_PATH_READLINK, path, path_size, LOOKUP_NOFOLLOW, &entry));
    ssize_t size = readlinkat(entry.directory_fd, entry.name, (char *)target, capacity);
    TRY_ERRNO(get_errno(size));
    store_u32(size_address, (uint32_t)size);
    return 0;
}
