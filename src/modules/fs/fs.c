/* modules/fs/fs.c: file system operations. Each binding function takes a mode (see work_perform) and then its own
 * arguments, which js/internal/fs has checked. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/codecs.h"
#include "host/errors.h"
#include "host/work.h"
#include "loop/file.h"
#include "loop/stdio.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Arguments: p a path, n a number, b bytes to write, f a path or a descriptor, v a view to read into. */
/* clang-format off */
#define OPERATIONS(X) /* name, system call, arguments, result */ \
    X(open,      "open",      "pnn",   NUMBER)  X(close,     "close",     "n",    NONE)    \
    X(read,      "read",      "nnnnv", READ)    X(write,     "write",     "nnb",  NUMBER)  \
    X(readFile,  "open",      "fnn",   CONTENT) X(writeFile, "open",      "fnnnb", NONE)   \
    X(stat,      "stat",      "pn",    STATUS)  X(lstat,     "lstat",     "pn",   STATUS)  \
    X(fstat,     "fstat",     "n",     STATUS)  X(statfs,    "statfs",    "p",    VOLUME)  \
    X(readdir,   "scandir",   "p",     ENTRIES) X(access,    "access",    "pn",   NONE)    \
    X(mkdir,     "mkdir",     "pnn",   TEXT)    X(mkdtemp,   "mkdtemp",   "p",    TEXT)    \
    X(rmdir,     "rmdir",     "p",     NONE)    X(unlink,    "unlink",    "p",    NONE)    \
    X(removeAll, "rm",        "p",     NONE)    X(rename,    "rename",    "pp",   NONE)    \
    X(link,      "link",      "pp",    NONE)    X(symlink,   "symlink",   "pp",   NONE)    \
    X(readlink,  "readlink",  "p",     TEXT)    X(realpath,  "realpath",  "p",    TEXT)    \
    X(copyFile,  "copyfile",  "ppn",   NONE)    X(ftruncate, "ftruncate", "nn",   NONE)    \
    X(chmod,     "chmod",     "pn",    NONE)    X(fchmod,    "fchmod",    "nn",   NONE)    \
    X(chown,     "chown",     "pnn",   NONE)    X(fchown,    "fchown",    "nnn",  NONE)    \
    X(lchown,    "lchown",    "pnn",   NONE)    X(utimes,    "utime",     "pnn",  NONE)    \
    X(futimes,   "futime",    "nnn",   NONE)    X(lutimes,   "lutime",    "pnn",  NONE)    \
    X(fsync,     "fsync",     "n",     NONE)    X(fdatasync, "fdatasync", "n",    NONE)    \
    X(opendir,   "opendir",   "p",     NUMBER)  X(readSome,  "readdir",   "n",    RECORDS)
/* clang-format on */

typedef enum {
    GIVES_NONE,
    GIVES_NUMBER,
    GIVES_READ,
    GIVES_CONTENT,
    GIVES_STATUS,
    GIVES_VOLUME,
    GIVES_ENTRIES,
    GIVES_RECORDS,
    GIVES_TEXT
} Result;

#define AS_ID(name, ...) FS_##name,
typedef enum { OPERATIONS(AS_ID) } OperationId;

#define AS_ROW(name, syscall, arguments, result) {syscall, arguments, GIVES_##result},
static const struct {
    const char *syscall, *arguments;
    Result result;
} operations[] = {OPERATIONS(AS_ROW)};

typedef struct FileWork {
    Work work;
    OperationId id;
    const char *syscall;
    char *paths[2];
    double numbers[5];
    char *bytes; /* to write, or the result */
    size_t size;
    int64_t count;
    uv_fs_t request;
} FileWork;

static int number(const FileWork *work, int index) {
    return double_to_int32(work->numbers[index]);
}

static int64_t position(const FileWork *work, int index) {
    return work->numbers[index] >= 0 && work->numbers[index] < 0x1p63 ? (int64_t)work->numbers[index] : -1;
}

static int64_t or_errno(int64_t result) {
    return result < 0 ? -errno : result;
}

/* (file, flags, ...) */
static int transfer_whole_file(FileWork *work) {
    bool is_write = work->id == FS_writeFile;
    int descriptor = number(work, 0);
    if (work->paths[0])
        descriptor = open(work->paths[0], number(work, 1) | O_CLOEXEC, is_write ? number(work, 2) : 0666);
    if (descriptor < 0 && work->paths[0]) return -errno;
    work->syscall = is_write ? "write" : "read";
    int error = is_write ? file_write_all(descriptor, work->bytes, work->size)
                         : file_read_all(descriptor, &work->work.reservation, &work->bytes, &work->size);
    if (!error && is_write && number(work, 3)) error = (int)or_errno(fsync(descriptor));
    if (work->paths[0] && close(descriptor) && !error) error = -errno;
    return error;
}

/* Leaves the first folder that it made in `bytes`. */
static int make_folders(FileWork *work) {
    char *path = work->paths[0];
    for (char *end = path + strspn(path, "/");; end += strspn(end, "/")) {
        end += strcspn(end, "/");
        char saved = *end;
        *end = '\0';
        int error = (int)or_errno(mkdir(path, (mode_t)number(work, 0)));
        if (!error && !work->bytes) work->bytes = strdup(path);
        struct stat status;
        bool exists = error && stat(path, &status) == 0;
        *end = saved;
        bool is_last = !end[strspn(end, "/")];
        if (exists && !S_ISDIR(status.st_mode)) return is_last ? UV_EEXIST : UV_ENOTDIR;
        if ((error && !exists) || is_last) return exists ? 0 : error;
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path) && errno != ENOENT ? errno : 0;
}

static int keep_text(FileWork *work, int error, const char *text) {
    return error < 0 || (work->bytes = strdup(text)) ? error : UV_ENOMEM;
}

/* How much of a folder one step of an open `Dir` reads. */
enum { RECORDS_SIZE = 16 << 10 };

static int64_t perform(FileWork *work) {
    uv_fs_t *request = &work->request;
    const char *path = work->paths[0], *other = work->paths[1];
    int first = number(work, 0), result;
    uv_buf_t buffer = {.base = work->bytes, .len = work->size};
    switch (work->id) {
    case FS_open: return uv_fs_open(NULL, request, path, first, number(work, 1), NULL);
    case FS_close: return uv_fs_close(NULL, request, first, NULL);
    case FS_read:
        buffer.len = (size_t)MAX(number(work, 2), 0);
        if (!reservation_extend(&work->work.reservation, buffer.len) ||
            !(buffer.base = work->bytes = malloc(buffer.len + 1)))
            return UV_ENOMEM;
        return uv_fs_read(NULL, request, first, &buffer, 1, position(work, 3), NULL);
    case FS_write: return uv_fs_write(NULL, request, first, &buffer, 1, position(work, 1), NULL);
    case FS_readFile:
    case FS_writeFile: return transfer_whole_file(work);
    case FS_stat: return uv_fs_stat(NULL, request, path, NULL);
    case FS_lstat: return uv_fs_lstat(NULL, request, path, NULL);
    case FS_fstat: return uv_fs_fstat(NULL, request, first, NULL);
    case FS_statfs: return uv_fs_statfs(NULL, request, path, NULL);
    case FS_readdir: return uv_fs_scandir(NULL, request, path, 0, NULL);
    case FS_opendir: return or_errno(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    case FS_readSome:
        if (!(work->bytes = malloc(RECORDS_SIZE))) return UV_ENOMEM;
        return or_errno(getdents64(first, work->bytes, RECORDS_SIZE));
    case FS_access: return or_errno(access(path, first));
    case FS_mkdir: return number(work, 1) ? make_folders(work) : or_errno(mkdir(path, (mode_t)first));
    case FS_mkdtemp: result = uv_fs_mkdtemp(NULL, request, path, NULL); return keep_text(work, result, request->path);
    case FS_rmdir: return or_errno(rmdir(path));
    case FS_unlink: return or_errno(unlink(path));
    case FS_removeAll:
        result = nftw(path, remove_entry, 64, FTW_DEPTH | FTW_PHYS);
        return result < 0 ? -errno : -result;
    case FS_rename: return or_errno(rename(path, other));
    case FS_link: return or_errno(link(path, other));
    case FS_symlink: return or_errno(symlink(path, other));
    case FS_readlink: result = uv_fs_readlink(NULL, request, path, NULL); return keep_text(work, result, request->ptr);
    case FS_realpath: result = uv_fs_realpath(NULL, request, path, NULL); return keep_text(work, result, request->ptr);
    case FS_copyFile: return uv_fs_copyfile(NULL, request, path, other, first, NULL);
    case FS_ftruncate: return or_errno(ftruncate(first, MAX(position(work, 1), 0)));
    case FS_chmod: return or_errno(chmod(path, (mode_t)first));
    case FS_fchmod: return or_errno(fchmod(first, (mode_t)number(work, 1)));
    case FS_chown: return or_errno(chown(path, (uid_t)first, (gid_t)number(work, 1)));
    case FS_lchown: return or_errno(lchown(path, (uid_t)first, (gid_t)number(work, 1)));
    case FS_fchown: return or_errno(fchown(first, (uid_t)number(work, 1), (gid_t)number(work, 2)));
    case FS_utimes: return uv_fs_utime(NULL, request, path, work->numbers[0], work->numbers[1], NULL);
    case FS_lutimes: return uv_fs_lutime(NULL, request, path, work->numbers[0], work->numbers[1], NULL);
    case FS_futimes: return uv_fs_futime(NULL, request, first, work->numbers[1], work->numbers[2], NULL);
    case FS_fsync: return or_errno(fsync(first));
    case FS_fdatasync: return or_errno(fdatasync(first));
    }
    UNREACHABLE();
}

static int run(Work *base) {
    FileWork *work = (FileWork *)base;
    bool is_output = work->id == FS_write || work->id == FS_writeFile || work->id == FS_close;
    if (is_output && !work->paths[0]) stdio_flush(number(work, 0));
    if (is_output && work->paths[0] && !strncmp(work->paths[0], "/dev/std", strlen("/dev/std"))) stdio_flush_all(-1);
    work->count = perform(work);
    return (int)MIN(work->count, 0);
}

static Value number_list(Context *cx, const double *numbers, size_t count) {
    Array *list = array_new(cx, count);
    for (size_t i = 0; i < count; i++) TRY(array_push(cx, list, number_value(numbers[i])));
    return cell_value(list);
}

static Value status_list(Context *cx, const uv_stat_t *status) {
#define TIME(name) status->name.tv_sec, status->name.tv_nsec
    const double fields[] = {status->st_dev,  status->st_mode,    status->st_nlink, status->st_uid,   status->st_gid,
                             status->st_rdev, status->st_blksize, status->st_ino,   status->st_size,  status->st_blocks,
                             TIME(st_atim),   TIME(st_mtim),      TIME(st_ctim),    TIME(st_birthtim)};
    return number_list(cx, fields, COUNT_OF(fields));
}

static Value volume_list(Context *cx, const uv_statfs_t *volume) {
    const double fields[] = {volume->f_type,   volume->f_bsize, volume->f_blocks, volume->f_bfree,
                             volume->f_bavail, volume->f_files, volume->f_ffree};
    return number_list(cx, fields, COUNT_OF(fields));
}

/* A name that is not UTF-8 is a Buffer, so that none of its bytes are lost. */
static Value name_value(Context *cx, const char *name) {
    size_t size = strlen(name);
    if (!codec_is_utf8((const uint8_t *)name, size)) return cell_value(buffer_new(cx, name, size));
    return cell_value(string_from_utf8(cx, name, size));
}

/* Names and types in turn, or undefined at the end of the folder. */
static Value record_list(Context *cx, const char *records, int64_t size) {
    static const uint8_t types[16] = {
        [DT_REG] = UV_DIRENT_FILE,    [DT_DIR] = UV_DIRENT_DIR,  [DT_LNK] = UV_DIRENT_LINK, [DT_FIFO] = UV_DIRENT_FIFO,
        [DT_SOCK] = UV_DIRENT_SOCKET, [DT_CHR] = UV_DIRENT_CHAR, [DT_BLK] = UV_DIRENT_BLOCK};
    if (size == 0) return VALUE_UNDEFINED;
    Array *list = array_new(cx, 0);
    for (const char *at = records; at < records + size; at += ((const struct dirent64 *)at)->d_reclen) {
        const struct dirent64 *entry = (const struct dirent64 *)at;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        TRY(array_push(cx, list, TRY(name_value(cx, entry->d_name))));
        TRY(array_push(cx, list, int_value(types[entry->d_type & 15])));
    }
    return cell_value(list);
}

static Value finish(Context *cx, Work *base, int error, Value view) {
    FileWork *work = (FileWork *)base;
    bool may_be_missing = (work->id == FS_stat || work->id == FS_lstat) && number(work, 0);
    if (may_be_missing && (error == UV_ENOENT || error == UV_ENOTDIR)) return VALUE_UNDEFINED;
    if (error == UV_EFBIG && work->id == FS_readFile) {
        return throw_coded(cx, INTRINSIC_RangeError, "ERR_FS_FILE_TOO_LARGE", "File size is greater than 2 GiB");
    }
    if (error) {
        const char *path = work->syscall == operations[work->id].syscall ? work->paths[0] : NULL;
        return throw_value(cx, TRY(system_error_new(cx, error, work->syscall, path, work->paths[1])));
    }
    Bytes bytes = {(uint8_t *)work->bytes, work->size};
    switch (operations[work->id].result) {
    case GIVES_NONE: return VALUE_UNDEFINED;
    case GIVES_NUMBER: return int64_value(work->count);
    case GIVES_READ: {
        TRY(bytes_of(cx, view, &bytes));
        size_t offset = MIN((size_t)MAX(position(work, 1), 0), bytes.size);
        memcpy(bytes.data + offset, work->bytes, MIN((size_t)work->count, bytes.size - offset));
        return int64_value(work->count);
    }
    case GIVES_CONTENT:
        if (number(work, 2) < 0) return cell_value(buffer_new(cx, bytes.data, bytes.size));
        return cell_value(bytes_decode(cx, bytes, (Encoding)number(work, 2)));
    case GIVES_STATUS: return status_list(cx, &work->request.statbuf);
    case GIVES_VOLUME: return volume_list(cx, work->request.ptr);
    case GIVES_TEXT: return work->bytes ? name_value(cx, work->bytes) : VALUE_UNDEFINED;
    case GIVES_RECORDS: return record_list(cx, work->bytes, work->count);
    case GIVES_ENTRIES: break;
    }
    /* Names and types in turn. */
    Array *list = array_new(cx, 0);
    for (uv_dirent_t entry; uv_fs_scandir_next(&work->request, &entry) == 0;) {
        TRY(array_push(cx, list, TRY(name_value(cx, entry.name))) && array_push(cx, list, int_value(entry.type)));
    }
    return cell_value(list);
}

static void free_work(Work *base) {
    FileWork *work = (FileWork *)base;
    uv_fs_req_cleanup(&work->request);
    free(work->paths[0]);
    free(work->paths[1]);
    free(work->bytes);
    free(work);
}

static bool take_arguments(Context *cx, FileWork *work, const Args *args) {
    const char *kinds = operations[work->id].arguments;
    for (size_t i = 0, paths = 0, numbers = 0; kinds[i]; i++) {
        Value value = arg(args, i + 1);
        if (kinds[i] == 'n' || kinds[i] == 'f')
            work->numbers[numbers++] = value == VALUE_TRUE ? 1 : number_arg(args, i + 1);
        if (kinds[i] == 'p' || (kinds[i] == 'f' && !is_number(value)))
            work->paths[paths++] = TRY(work_copy(cx, value, NULL));
        if (kinds[i] == 'b') work->bytes = TRY(work_copy(cx, value, &work->size));
    }
    return true;
}

static size_t weight_of(const FileWork *work) {
    size_t weight = sizeof *work + work->size;
    for (size_t i = 0; i < COUNT_OF(work->paths) && work->paths[i]; i++) weight += strlen(work->paths[i]);
    return weight;
}

/* Of the operations without a result only `access` has no effect, and few others have one. */
static bool modifies_files(OperationId id) {
    return operations[id].result == GIVES_NONE ? id != FS_access : id == FS_write || id == FS_mkdir;
}

static Value file_operation(Context *cx, const Args *args) {
    /* The loop takes its descriptors before a program can use them all up. */
    if (callee_variant(args) == FS_open || callee_variant(args) == FS_opendir) (void)loop_open(host_of(cx)->loop);
    FileWork *work = calloc(1, sizeof *work);
    if (!work) return throw_out_of_memory(cx);
    work->work = (Work){run, finish, free_work};
    work->id = (OperationId)callee_variant(args);
    work->syscall = operations[work->id].syscall;
    work->work.is_write = modifies_files(work->id);
    if (take_arguments(cx, work, args))
        return work_perform(cx, &work->work, weight_of(work), arg(args, 0), arg(args, 5));
    free_work(&work->work);
    return EXCEPTION;
}

static Value exists(Context *cx, const Args *args) {
    Bytes path;
    TRY(bytes_of(cx, arg(args, 0), &path));
    char terminated[PATH_MAX];
    if (path.size >= sizeof terminated) return VALUE_FALSE;
    snprintf(terminated, sizeof terminated, "%.*s", (int)path.size, (const char *)path.data);
    return boolean_value(access(terminated, F_OK) == 0);
}

#define AS_METHOD(name, ...) METHOD_VARIANT(#name, file_operation, 0, FS_##name),
#define CONSTANT(name) NUMBER_PROPERTY(#name, name, ENUMERABLE)

static Value make_constants(Context *cx, const PropertySpec *row) {
    /* clang-format off */
    static const PropertySpec constants[] = {
        CONSTANT(F_OK), CONSTANT(R_OK), CONSTANT(W_OK), CONSTANT(X_OK), CONSTANT(O_RDONLY), CONSTANT(O_WRONLY),
        CONSTANT(O_RDWR), CONSTANT(O_CREAT), CONSTANT(O_EXCL), CONSTANT(O_NOCTTY), CONSTANT(O_TRUNC), CONSTANT(O_APPEND),
        CONSTANT(O_DIRECTORY), CONSTANT(O_NOATIME), CONSTANT(O_NOFOLLOW), CONSTANT(O_SYNC), CONSTANT(O_DSYNC),
        CONSTANT(O_DIRECT), CONSTANT(O_NONBLOCK), CONSTANT(S_IFMT), CONSTANT(S_IFREG), CONSTANT(S_IFDIR),
        CONSTANT(S_IFCHR), CONSTANT(S_IFBLK), CONSTANT(S_IFIFO), CONSTANT(S_IFLNK), CONSTANT(S_IFSOCK), CONSTANT(S_IRWXU),
        CONSTANT(S_IRUSR), CONSTANT(S_IWUSR), CONSTANT(S_IXUSR), CONSTANT(S_IRWXG), CONSTANT(S_IRGRP), CONSTANT(S_IWGRP),
        CONSTANT(S_IXGRP), CONSTANT(S_IRWXO), CONSTANT(S_IROTH), CONSTANT(S_IWOTH), CONSTANT(S_IXOTH),
        CONSTANT(UV_DIRENT_UNKNOWN), CONSTANT(UV_DIRENT_FILE), CONSTANT(UV_DIRENT_DIR), CONSTANT(UV_DIRENT_LINK),
        CONSTANT(UV_DIRENT_FIFO), CONSTANT(UV_DIRENT_SOCKET), CONSTANT(UV_DIRENT_CHAR), CONSTANT(UV_DIRENT_BLOCK),
        NUMBER_PROPERTY("COPYFILE_EXCL", UV_FS_COPYFILE_EXCL, ENUMERABLE),
        NUMBER_PROPERTY("COPYFILE_FICLONE", UV_FS_COPYFILE_FICLONE, ENUMERABLE),
        NUMBER_PROPERTY("COPYFILE_FICLONE_FORCE", UV_FS_COPYFILE_FICLONE_FORCE, ENUMERABLE),
        {0},
    };
    /* clang-format on */
    Object *object = object_create(cx, &plain_class, NULL);
    object_install(cx, object, constants);
    return cell_value(object);
}

const PropertySpec fs_binding[] = {
    METHOD("exists", exists, 1),
    LAZY_PROPERTY("constants", make_constants, PLAIN),
    OPERATIONS(AS_METHOD){0},
};
