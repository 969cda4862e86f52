/* modules/wasi/descriptors.c: the guest's descriptor table, and the system calls that change or describe it. */
#include "modules/wasi/wasi.h"

#include <fcntl.h>
#include <unistd.h>

FileType wasi_get_file_type(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFBLK: return FILETYPE_BLOCK_DEVICE;
    case S_IFCHR: return FILETYPE_CHARACTER_DEVICE;
    case S_IFDIR: return FILETYPE_DIRECTORY;
    case S_IFREG: return FILETYPE_REGULAR_FILE;
    case S_IFLNK: return FILETYPE_SYMBOLIC_LINK;
    case S_IFIFO: /* WASI has no type for pipes. */
    case S_IFSOCK: return FILETYPE_SOCKET_STREAM;
    default: return FILETYPE_UNKNOWN;
    }
}

static Rights get_applicable_rights(const FileDescriptor *descriptor) {
    switch (descriptor->type) {
    case FILETYPE_DIRECTORY: return RIGHTS_DIRECTORY;
    case FILETYPE_SOCKET_STREAM: return RIGHTS_SOCKET;
    /* To wasi-libc, a terminal is a character device without the right to seek. */
    case FILETYPE_CHARACTER_DEVICE: return isatty(descriptor->host_fd) ? RIGHTS_STREAM : RIGHTS_FILE;
    default: return RIGHTS_FILE;
    }
}

int wasi_find_descriptor(const WasiCall *call, uint32_t fd, Rights rights, FileDescriptor **out) {
    if (fd >= call->wasi->descriptors.count || !call->wasi->descriptors.items[fd].is_open) return EBADF;
    *out = &call->wasi->descriptors.items[fd];
    return rights & ~(*out)->rights ? ENOTCAPABLE : 0;
}

int wasi_add_descriptor(Context *cx, Wasi *wasi, FileDescriptor descriptor, uint32_t *out_fd) {
    descriptor.is_open = true;
    uint32_t fd = 0;
    while (fd < wasi->descriptors.count && wasi->descriptors.items[fd].is_open) fd++;
    struct stat status;
    int error = get_errno(fstat(descriptor.host_fd, &status));
    if (!error && fd == wasi->descriptors.count && !VECTOR_PUSH(&cx->memory, &wasi->descriptors, (FileDescriptor){}))
        error = ENOMEM;
    if (error) {
        wasi_close_descriptor(cx, &descriptor);
        return error;
    }
    descriptor.type = wasi_get_file_type(status.st_mode);
    descriptor.rights &= get_applicable_rights(&descriptor);
    if (descriptor.type != FILETYPE_DIRECTORY) descriptor.inheritable_rights = 0;
    wasi->descriptors.items[fd] = descriptor;
    *out_fd = fd;
    return 0;
}

int wasi_close_descriptor(Context *cx, FileDescriptor *descriptor) {
    if (!descriptor->is_open) return 0;
    if (descriptor->directory_stream) closedir(descriptor->directory_stream);
    memory_free(&cx->memory, descriptor->preopen_name);
    int error = descriptor->is_borrowed ? 0 : get_errno(close(descriptor->host_fd));
    *descriptor = (FileDescriptor){};
    return error;
}

int wasi_fd_close(const WasiCall *call, uint32_t fd) {
    return wasi_close_descriptor(call->cx, GUEST_DESCRIPTOR(call, fd, 0));
}

int wasi_fd_renumber(const WasiCall *call, uint32_t source_fd, uint32_t target_fd) {
    FileDescriptor *source = GUEST_DESCRIPTOR(call, source_fd, 0);
    FileDescriptor *target = GUEST_DESCRIPTOR(call, target_fd, 0);
    if (source == target) return 0;
    wasi_close_descriptor(call->cx, target);
    *target = *source;
    *source = (FileDescriptor){};
    return 0;
}

int wasi_fd_fdstat_get(const WasiCall *call, uint32_t fd, GuestPointer out_status) {
    uint8_t *status = GUEST_BYTES(call, out_status, 24);
    const FileDescriptor *descriptor = GUEST_DESCRIPTOR(call, fd, 0);
    store_u64(status, descriptor->type | (uint64_t)descriptor->flags << 16);
    store_u64(status + 8, descriptor->rights);
    store_u64(status + 16, descriptor->inheritable_rights);
    return 0;
}

int wasi_fd_fdstat_set_flags(const WasiCall *call, uint32_t fd, uint32_t flags) {
    FileDescriptor *descriptor = GUEST_DESCRIPTOR(call, fd, RIGHT_FD_FDSTAT_SET_FLAGS);
    uint32_t changed_flags = flags ^ descriptor->flags;
    /* Linux cannot change how an open file is synchronized. */
    if (changed_flags & ~(uint32_t)(FDFLAG_APPEND | FDFLAG_NONBLOCK)) return ENOTSUP;
    if (changed_flags & FDFLAG_APPEND) {
        int host_flags = fcntl(descriptor->host_fd, F_GETFL);
        TRY_ERRNO(get_errno(host_flags));
        host_flags = flags & FDFLAG_APPEND ? host_flags | O_APPEND : host_flags & ~O_APPEND;
        TRY_ERRNO(get_errno(fcntl(descriptor->host_fd, F_SETFL, host_flags)));
    }
    descriptor->flags = (uint16_t)flags;
    return 0;
}

int wasi_fd_fdstat_set_rights(const WasiCall *call, uint32_t fd, uint64_t rights, uint64_t inheritable_rights) {
    FileDescriptor *descriptor = GUEST_DESCRIPTOR(call, fd, rights);
    if (inheritable_rights & ~descriptor->inheritable_rights) return ENOTCAPABLE;
    descriptor->rights = rights;
    descriptor->inheritable_rights = inheritable_rights;
    return 0;
}

int wasi_fd_prestat_get(const WasiCall *call, uint32_t fd, GuestPointer out_status) {
    uint8_t *status = GUEST_BYTES(call, out_status, 8);
    const char *name = GUEST_DESCRIPTOR(call, fd, 0)->preopen_name;
    if (!name) return EINVAL;
    store_u32(status, 0); /* a directory */
    store_u32(status + 4, (uint32_t)strlen(name));
    return 0;
}

int wasi_fd_prestat_dir_name(const WasiCall *call, uint32_t fd, GuestPointer out_name, uint32_t capacity) {
    uint8_t *buffer = GUEST_BYTES(call, out_name, capacity);
    const char *name = GUEST_DESCRIPTOR(call, fd, 0)->preopen_name;
    if (!name) return EBADF;
    size_t size = strlen(name);
    if (size > capacity) return ENOBUFS;
    memcpy(buffer, name, size);
    return 0;
}
