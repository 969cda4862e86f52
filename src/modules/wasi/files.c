/* modules/wasi/files.c: the system calls on an open file or directory, apart from reading and writing. */
#include "modules/wasi/wasi.h"

#include <fcntl.h>
#include <unistd.h>

void wasi_store_filestat(uint8_t *address, const struct stat *status) {
    const uint64_t fields[] = {
        status->st_dev,
        status->st_ino,
        wasi_get_file_type(status->st_mode),
        status->st_nlink,
        (uint64_t)status->st_size,
        timespec_to_nanoseconds(status->st_atim),
        timespec_to_nanoseconds(status->st_mtim),
        timespec_to_nanoseconds(status->st_ctim),
    };
    static_assert(sizeof fields == FILESTAT_SIZE);
    memcpy(address, fields, sizeof fields);
}

int wasi_convert_times(uint64_t access_time, uint64_t modification_time, uint32_t flags, struct timespec out[2]) {
    enum { SET_GIVEN = 1, SET_NOW = 2 }; /* two bits for each time */
    for (int i = 0; i < 2; i++, flags >>= 2) {
        if ((flags & SET_GIVEN) && (flags & SET_NOW)) return EINVAL;
        out[i] = nanoseconds_to_timespec(i == 0 ? access_time : modification_time);
        if (!(flags & SET_GIVEN)) out[i].tv_nsec = flags & SET_NOW ? UTIME_NOW : UTIME_OMIT;
    }
    return flags ? EINVAL : 0;
}

int wasi_fd_advise(const WasiCall *call, uint32_t fd, uint64_t offset, uint64_t size, uint32_t advice) {
    static const int host_advice[] = {POSIX_FADV_NORMAL,   POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM,
                                      POSIX_FADV_WILLNEED, POSIX_FADV_DONTNEED,   POSIX_FADV_NOREUSE};
    if (advice >= sizeof host_advice / sizeof *host_advice) return EINVAL;
    int host_fd = GUEST_DESCRIPTOR(call, fd, RIGHT_FD_ADVISE)->host_fd;
    return posix_fadvise(host_fd, (off_t)offset, (off_t)size, host_advice[advice]);
}

int wasi_fd_allocate(const WasiCall *call, uint32_t fd, uint64_t offset, uint64_t size) {
    return posix_fallocate(GUEST_DESCRIPTOR(call, fd, RIGHT_FD_ALLOCATE)->host_fd, (off_t)offset, (off_t)size);
}

int wasi_fd_datasync(const WasiCall *call, uint32_t fd) {
    return get_errno(fdatasync(GUEST_DESCRIPTOR(call, fd, RIGHT_FD_DATASYNC)->host_fd));
}

int wasi_fd_sync(const WasiCall *call, uint32_t fd) {
    return get_errno(fsync(GUEST_DESCRIPTOR(call, fd, RIGHT_FD_SYNC)->host_fd));
}

int wasi_fd_filestat_get(const WasiCall *call, uint32_t fd, GuestPointer out_status) {
    uint8_t *address = GUEST_BYTES(call, out_status, FILESTAT_SIZE);
    int host_fd = GUEST_DESCRIPTOR(call, fd, RIGHT_FD_FILESTAT_GET)->host_fd;
    struct stat status;
    TRY_ERRNO(get_errno(fstat(host_fd, &status)));
    wasi_store_filestat(address, &status);
    return 0;
}

int wasi_fd_filestat_set_size(const WasiCall *call, uint32_t fd, uint64_t size) {
    return get_errno(ftruncate(GUEST_DESCRIPTOR(call, fd, RIGHT_FD_FILESTAT_SET_SIZE)->host_fd, (off_t)size));
}

int wasi_fd_filestat_set_times(const WasiCall *call, uint32_t fd, uint64_t access_time, uint64_t modification_time,
                               uint32_t flags) {
    struct timespec times[2];
    TRY_ERRNO(wasi_convert_times(access_time, modification_time, flags, times));
    return get_errno(futimens(GUEST_DESCRIPTOR(call, fd, RIGHT_FD_FILESTAT_SET_TIMES)->host_fd, times));
}

int wasi_fd_seek(const WasiCall *call, uint32_t fd, uint64_t offset, uint32_t whence, GuestPointer out_position) {
    static_assert(SEEK_SET == 0 && SEEK_CUR == 1 && SEEK_END == 2, "WASI's values");
    uint8_t *address = GUEST_BYTES(call, out_position, 8);
    const FileDescriptor *descriptor = GUEST_DESCRIPTOR(call, fd, 0);
    Rights sufficient_rights = offset == 0 && whence == SEEK_CUR ? RIGHT_FD_SEEK | RIGHT_FD_TELL : RIGHT_FD_SEEK;
    if (!(descriptor->rights & sufficient_rights)) return ENOTCAPABLE;
    if (whence > SEEK_END) return EINVAL;
    off_t position = lseek(descriptor->host_fd, (off_t)offset, (int)whence);
    TRY_ERRNO(get_errno(position));
    store_u64(address, (uint64_t)position);
    return 0;
}

int wasi_fd_tell(const WasiCall *call, uint32_t fd, GuestPointer out_position) {
    return wasi_fd_seek(call, fd, 0, SEEK_CUR, out_position);
}

/* ---- Directories. A cookie is an entry's index: wasi-libc's `telldir` would truncate the host's 64-bit offsets. */

static int rewind_directory(FileDescriptor *directory) {
    directory->pending_entry = nullptr;
    directory->entry_index = 0;
    if (directory->directory_stream) {
        rewinddir(directory->directory_stream);
        return 0;
    }
    int host_fd = fcntl(directory->host_fd, F_DUPFD_CLOEXEC, 0);
    TRY_ERRNO(get_errno(host_fd));
    directory->directory_stream = fdopendir(host_fd);
    if (directory->directory_stream) return 0;
    int error = errno;
    close(host_fd);
    return error;
}

/* Sets `pending_entry`, to null at the end. Omits `.` and `..`, as Node does. */
static int peek_entry(FileDescriptor *directory) {
    while (!directory->pending_entry) {
        errno = 0;
        struct dirent *entry = readdir(directory->directory_stream);
        if (!entry) return errno;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) directory->pending_entry = entry;
    }
    return 0;
}

int wasi_fd_readdir(const WasiCall *call, uint32_t fd, GuestPointer out_entries, uint32_t capacity, uint64_t cookie,
                    GuestPointer out_size) {
    uint8_t *buffer = GUEST_BYTES(call, out_entries, capacity);
    uint8_t *size_address = GUEST_BYTES(call, out_size, 4);
    FileDescriptor *directory = GUEST_DESCRIPTOR(call, fd, RIGHT_FD_READDIR);
    if (!directory->directory_stream || cookie == 0 || cookie < directory->entry_index)
        TRY_ERRNO(rewind_directory(directory));
    size_t size = 0;
    for (; size < capacity; directory->entry_index++, directory->pending_entry = nullptr) {
        TRY_ERRNO(peek_entry(directory));
        const struct dirent *entry = directory->pending_entry;
        if (!entry) break;
        if (directory->entry_index < cookie) continue;
        struct {
            uint64_t next_cookie, inode;
            uint32_t name_size, type;
            char name[sizeof entry->d_name];
        } record = {directory->entry_index + 1, entry->d_ino, (uint32_t)strlen(entry->d_name),
                    wasi_get_file_type(DTTOIF(entry->d_type))};
        memcpy(record.name, entry->d_name, record.name_size);
        size_t record_size = offsetof(typeof(record), name) + record.name_size;
        /* A full buffer tells the guest that there is more, so the last entry is truncated rather than omitted. */
        bool is_truncated = record_size > capacity - size;
        memcpy(buffer + size, &record, is_truncated ? capacity - size : record_size);
        size = is_truncated ? capacity : size + record_size;
        if (is_truncated) break;
    }
    store_u32(size_address, (uint32_t)size);
    return 0;
}
