/* modules/wasi/wasi.h: what the system calls of WASI preview 1 share.
 *
 * A system call returns 0 or a host `errno`, which binding.c translates. It checks every guest pointer before it has
 * any effect. Another thread may write to a shared memory meanwhile, so it copies whatever it validates. */
#pragma once

#include "base/vector.h"
#include "runtime/interpreter/vm.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

/* WASI's one error that the host lacks. */
constexpr int ENOTCAPABLE = 4096;

typedef enum : uint64_t {
    RIGHT_FD_DATASYNC = 1 << 0,
    RIGHT_FD_READ = 1 << 1,
    RIGHT_FD_SEEK = 1 << 2,
    RIGHT_FD_FDSTAT_SET_FLAGS = 1 << 3,
    RIGHT_FD_SYNC = 1 << 4,
    RIGHT_FD_TELL = 1 << 5,
    RIGHT_FD_WRITE = 1 << 6,
    RIGHT_FD_ADVISE = 1 << 7,
    RIGHT_FD_ALLOCATE = 1 << 8,
    RIGHT_PATH_CREATE_DIRECTORY = 1 << 9,
    RIGHT_PATH_CREATE_FILE = 1 << 10,
    RIGHT_PATH_LINK_SOURCE = 1 << 11,
    RIGHT_PATH_LINK_TARGET = 1 << 12,
    RIGHT_PATH_OPEN = 1 << 13,
    RIGHT_FD_READDIR = 1 << 14,
    RIGHT_PATH_READLINK = 1 << 15,
    RIGHT_PATH_RENAME_SOURCE = 1 << 16,
    RIGHT_PATH_RENAME_TARGET = 1 << 17,
    RIGHT_PATH_FILESTAT_GET = 1 << 18,
    RIGHT_PATH_FILESTAT_SET_SIZE = 1 << 19,
    RIGHT_PATH_FILESTAT_SET_TIMES = 1 << 20,
    RIGHT_FD_FILESTAT_GET = 1 << 21,
    RIGHT_FD_FILESTAT_SET_SIZE = 1 << 22,
    RIGHT_FD_FILESTAT_SET_TIMES = 1 << 23,
    RIGHT_PATH_SYMLINK = 1 << 24,
    RIGHT_PATH_REMOVE_DIRECTORY = 1 << 25,
    RIGHT_PATH_UNLINK_FILE = 1 << 26,
    RIGHT_POLL_FD_READWRITE = 1 << 27,
    RIGHT_SOCK_SHUTDOWN = 1 << 28,
    RIGHT_SOCK_ACCEPT = 1 << 29,

    RIGHTS_ALL = (1 << 30) - 1,
    RIGHTS_WRITING = RIGHT_FD_DATASYNC | RIGHT_FD_WRITE | RIGHT_FD_ALLOCATE | RIGHT_FD_FILESTAT_SET_SIZE,
    RIGHTS_STREAM =
        RIGHT_FD_READ | RIGHT_FD_WRITE | RIGHT_FD_FDSTAT_SET_FLAGS | RIGHT_FD_FILESTAT_GET | RIGHT_POLL_FD_READWRITE,
    RIGHTS_SOCKET = RIGHTS_STREAM | RIGHT_SOCK_SHUTDOWN | RIGHT_SOCK_ACCEPT,
    RIGHTS_FILE = RIGHTS_STREAM | RIGHTS_WRITING | RIGHT_FD_SEEK | RIGHT_FD_TELL | RIGHT_FD_SYNC | RIGHT_FD_ADVISE |
                  RIGHT_FD_FILESTAT_SET_TIMES,
    RIGHTS_DIRECTORY = RIGHTS_ALL & ~(RIGHTS_WRITING | RIGHT_FD_READ | RIGHT_FD_SEEK | RIGHT_FD_TELL |
                                      RIGHT_SOCK_SHUTDOWN | RIGHT_SOCK_ACCEPT),
} Rights;

typedef enum : uint8_t {
    FILETYPE_UNKNOWN,
    FILETYPE_BLOCK_DEVICE,
    FILETYPE_CHARACTER_DEVICE,
    FILETYPE_DIRECTORY,
    FILETYPE_REGULAR_FILE,
    FILETYPE_SOCKET_DGRAM,
    FILETYPE_SOCKET_STREAM,
    FILETYPE_SYMBOLIC_LINK,
} FileType;

enum : uint16_t {
    FDFLAG_APPEND = 1 << 0,
    FDFLAG_DSYNC = 1 << 1,
    FDFLAG_NONBLOCK = 1 << 2,
    FDFLAG_RSYNC = 1 << 3,
    FDFLAG_SYNC = 1 << 4,
};

typedef struct FileDescriptor {
    bool is_open;
    bool is_borrowed; /* a standard stream, whose host descriptor the guest cannot close */
    FileType type;
    /* FDFLAG_NONBLOCK is emulated with `poll`, since the host's O_NONBLOCK is shared with other users of the stream. */
    uint16_t flags;
    int host_fd;
    Rights rights, inheritable_rights;
    char *preopen_name;
    /* The state of fd_readdir: the entry with index `entry_index`, if it has been read but not returned completely. */
    DIR *directory_stream;
    struct dirent *pending_entry;
    uint64_t entry_index;
} FileDescriptor;

/* The state of one `WASI` object. */
typedef struct Wasi {
    Object object;
    Value memory;                 /* undefined until the instance is bound */
    Value arguments, environment; /* strings, in which NUL terminates each item */
    VECTOR(FileDescriptor) descriptors;
} Wasi;

/* One system call in progress. No script runs during it, so `memory` stays valid. */
typedef struct WasiCall {
    Context *cx;
    Wasi *wasi;
    Value buffer; /* owns `memory` */
    uint8_t *memory;
    size_t memory_size;
} WasiCall;

typedef uint32_t GuestPointer;

/* Returns from the calling function if `expression`, an errno, is not 0. */
#define TRY_ERRNO(expression)           \
    do {                                \
        int error_ = (expression);      \
        if (error_ != 0) return error_; \
    } while (false)

/* Yields the host address of `size` guest bytes, which may be unaligned, or returns EOVERFLOW as Node does. */
#define GUEST_BYTES(call, pointer, size)                                                    \
    ({                                                                                      \
        if ((uint64_t)(pointer) + (uint64_t)(size) > (call)->memory_size) return EOVERFLOW; \
        (call)->memory + (pointer);                                                         \
    })

/* Yields the descriptor `fd`, or returns an error unless it is open and has `rights`. Adding a descriptor invalidates
 * it. */
#define GUEST_DESCRIPTOR(call, fd, rights)                               \
    ({                                                                   \
        FileDescriptor *descriptor_;                                     \
        TRY_ERRNO(wasi_find_descriptor(call, fd, rights, &descriptor_)); \
        descriptor_;                                                     \
    })

static inline void store_u32(uint8_t *address, uint32_t value) {
    memcpy(address, &value, sizeof value);
}

static inline void store_u64(uint8_t *address, uint64_t value) {
    memcpy(address, &value, sizeof value);
}

/* Converts the result of a host system call that returns -1 on failure. */
static inline int get_errno(int64_t result) {
    return result < 0 ? errno : 0;
}

constexpr uint64_t NANOSECONDS_PER_SECOND = 1'000'000'000;

static inline uint64_t timespec_to_nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec nanoseconds_to_timespec(uint64_t time) {
    return (struct timespec){(time_t)(time / NANOSECONDS_PER_SECOND), (long)(time % NANOSECONDS_PER_SECOND)};
}

/* ---- binding.c */

/* Returns the WASI error number for a host errno. */
uint16_t wasi_translate_errno(int error);

/* ---- descriptors.c */

[[nodiscard]] int wasi_find_descriptor(const WasiCall *call, uint32_t fd, Rights rights, FileDescriptor **out);
/* Adds `descriptor` at the lowest free index, with only the rights that apply to its file. Closes it on failure. */
[[nodiscard]] int wasi_add_descriptor(Context *cx, Wasi *wasi, FileDescriptor descriptor, uint32_t *out_fd);
int wasi_close_descriptor(Context *cx, FileDescriptor *descriptor);
FileType wasi_get_file_type(mode_t mode);

/* ---- files.c */

constexpr size_t FILESTAT_SIZE = 64;
void wasi_store_filestat(uint8_t *address, const struct stat *status);
/* Converts the arguments of `*_filestat_set_times` to those of `utimensat`. */
[[nodiscard]] int wasi_convert_times(uint64_t access_time, uint64_t modification_time, uint32_t flags,
                                     struct timespec out[2]);

/* ---- poll.c */

/* Waits until a descriptor is ready or `timeout` nanoseconds have passed. Returns EINTR if the runtime is interrupted.
 */
[[nodiscard]] int wasi_wait(Context *cx, struct pollfd *requests, size_t count, uint64_t timeout);
/* Waits for `events`, or returns EAGAIN if the guest has set FDFLAG_NONBLOCK and the descriptor is not ready. */
[[nodiscard]] int wasi_wait_until_ready(const WasiCall *call, const FileDescriptor *descriptor, short events);

/* ---- The system calls, apart from `proc_exit`, which is a script function. `u` is a 32-bit parameter, `U` a 64-bit
 * one. */

/* clang-format off */
#define WASI_CALLS(X) \
    X(args_get, u, u) \
    X(args_sizes_get, u, u) \
    X(clock_res_get, u, u) \
    X(clock_time_get, u, U, u) \
    X(environ_get, u, u) \
    X(environ_sizes_get, u, u) \
    X(fd_advise, u, U, U, u) \
    X(fd_allocate, u, U, U) \
    X(fd_close, u) \
    X(fd_datasync, u) \
    X(fd_fdstat_get, u, u) \
    X(fd_fdstat_set_flags, u, u) \
    X(fd_fdstat_set_rights, u, U, U) \
    X(fd_filestat_get, u, u) \
    X(fd_filestat_set_size, u, U) \
    X(fd_filestat_set_times, u, U, U, u) \
    X(fd_pread, u, u, u, U, u) \
    X(fd_prestat_get, u, u) \
    X(fd_prestat_dir_name, u, u, u) \
    X(fd_pwrite, u, u, u, U, u) \
    X(fd_read, u, u, u, u) \
    X(fd_readdir, u, u, u, U, u) \
    X(fd_renumber, u, u) \
    X(fd_seek, u, U, u, u) \
    X(fd_sync, u) \
    X(fd_tell, u, u) \
    X(fd_write, u, u, u, u) \
    X(path_create_directory, u, u, u) \
    X(path_filestat_get, u, u, u, u, u) \
    X(path_filestat_set_times, u, u, u, u, U, U, u) \
    X(path_link, u, u, u, u, u, u, u) \
    X(path_open, u, u, u, u, u, U, U, u, u) \
    X(path_readlink, u, u, u, u, u, u) \
    X(path_remove_directory, u, u, u) \
    X(path_rename, u, u, u, u, u, u) \
    X(path_symlink, u, u, u, u, u) \
    X(path_unlink_file, u, u, u) \
    X(poll_oneoff, u, u, u, u) \
    X(proc_raise, u) \
    X(random_get, u, u) \
    X(sched_yield) \
    X(sock_accept, u, u, u) \
    X(sock_recv, u, u, u, u, u, u) \
    X(sock_send, u, u, u, u, u) \
    X(sock_shutdown, u, u)

/* Expands to `F(type, index)` for each of up to nine parameters. */
#define EACH_PARAMETER(F, ...) __VA_OPT__(PARAMETERS_0(F, __VA_ARGS__))
#define PARAMETERS_0(F, type, ...) F(type, 0) __VA_OPT__(PARAMETERS_1(F, __VA_ARGS__))
#define PARAMETERS_1(F, type, ...) F(type, 1) __VA_OPT__(PARAMETERS_2(F, __VA_ARGS__))
#define PARAMETERS_2(F, type, ...) F(type, 2) __VA_OPT__(PARAMETERS_3(F, __VA_ARGS__))
#define PARAMETERS_3(F, type, ...) F(type, 3) __VA_OPT__(PARAMETERS_4(F, __VA_ARGS__))
#define PARAMETERS_4(F, type, ...) F(type, 4) __VA_OPT__(PARAMETERS_5(F, __VA_ARGS__))
#define PARAMETERS_5(F, type, ...) F(type, 5) __VA_OPT__(PARAMETERS_6(F, __VA_ARGS__))
#define PARAMETERS_6(F, type, ...) F(type, 6) __VA_OPT__(PARAMETERS_7(F, __VA_ARGS__))
#define PARAMETERS_7(F, type, ...) F(type, 7) __VA_OPT__(F(__VA_ARGS__, 8))

#define PARAMETER_TYPE_u uint32_t
#define PARAMETER_TYPE_U uint64_t
#define AS_PARAMETER(type, index) , PARAMETER_TYPE_##type
#define AS_PROTOTYPE(name, ...) int wasi_##name(const WasiCall *call EACH_PARAMETER(AS_PARAMETER, __VA_ARGS__));
WASI_CALLS(AS_PROTOTYPE)
#undef AS_PROTOTYPE
#undef AS_PARAMETER
/* clang-format on */
