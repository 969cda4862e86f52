/* modules/wasi/binding.c: the system calls as script functions, and the state that they share. */
#include "host/errors.h"
#include "modules/wasi/wasi.h"
#include "runtime/object/bigint.h"
#include "runtime/object/intrinsics.h"
#include "runtime/object/typed_array.h"

#include <fcntl.h>

/* clang-format off */
/* In the order of WASI's numbers, which start at 1. */
#define WASI_ERRORS(X) \
    X(E2BIG) X(EACCES) X(EADDRINUSE) X(EADDRNOTAVAIL) X(EAFNOSUPPORT) X(EAGAIN) X(EALREADY) X(EBADF) X(EBADMSG) \
    X(EBUSY) X(ECANCELED) X(ECHILD) X(ECONNABORTED) X(ECONNREFUSED) X(ECONNRESET) X(EDEADLK) X(EDESTADDRREQ) X(EDOM) \
    X(EDQUOT) X(EEXIST) X(EFAULT) X(EFBIG) X(EHOSTUNREACH) X(EIDRM) X(EILSEQ) X(EINPROGRESS) X(EINTR) X(EINVAL) \
    X(EIO) X(EISCONN) X(EISDIR) X(ELOOP) X(EMFILE) X(EMLINK) X(EMSGSIZE) X(EMULTIHOP) X(ENAMETOOLONG) X(ENETDOWN) \
    X(ENETRESET) X(ENETUNREACH) X(ENFILE) X(ENOBUFS) X(ENODEV) X(ENOENT) X(ENOEXEC) X(ENOLCK) X(ENOLINK) X(ENOMEM) \
    X(ENOMSG) X(ENOPROTOOPT) X(ENOSPC) X(ENOSYS) X(ENOTCONN) X(ENOTDIR) X(ENOTEMPTY) X(ENOTRECOVERABLE) X(ENOTSOCK) \
    X(ENOTSUP) X(ENOTTY) X(ENXIO) X(EOVERFLOW) X(EOWNERDEAD) X(EPERM) X(EPIPE) X(EPROTO) X(EPROTONOSUPPORT) \
    X(EPROTOTYPE) X(ERANGE) X(EROFS) X(ESPIPE) X(ESRCH) X(ESTALE) X(ETIMEDOUT) X(ETXTBSY) X(EXDEV) X(ENOTCAPABLE)
/* clang-format on */

#define AS_ENUM(name) WASI_##name,
typedef enum { WASI_SUCCESS, WASI_ERRORS(AS_ENUM) } WasiError;
static_assert(WASI_ENOTCAPABLE == 76);

uint16_t wasi_translate_errno(int error) {
#define AS_CASE(name) \
    case name: return WASI_##name;
    switch (error) {
    case 0: return WASI_SUCCESS; WASI_ERRORS(AS_CASE)
    default: return WASI_EIO;
    }
}

static void finalize_wasi(Context *cx, Object *object) {
    Wasi *wasi = (Wasi *)object;
    VECTOR_EACH (descriptor, &wasi->descriptors) wasi_close_descriptor(cx, descriptor);
    VECTOR_FREE(&cx->memory, &wasi->descriptors);
}

/* The weight makes the collector run, and close preopened directories, well before descriptors are exhausted. */
static const ObjectClass wasi_class = {"Object", .value_count = 3, .size = sizeof(Wasi), .weight = 16384,
                                       .finalize = finalize_wasi};

/* ---- System calls */

/* Reads `memory.buffer` on every call, because growth replaces it. That may run script. */
static bool begin_call(Context *cx, const Args *args, WasiCall *call) {
    Wasi *wasi = as_instance(args->callee->captured[0], &wasi_class);
    *call = (WasiCall){cx, wasi};
    if (!is_object(wasi->memory)) {
        return throw_coded(cx, INTRINSIC_Error, "ERR_WASI_NOT_STARTED", "wasi.start() has not been called");
    }
    Value buffer = TRY(object_get(cx, as_object(wasi->memory), ATOM(buffer)));
    if (!buffer_source_bytes(buffer, &call->memory, &call->memory_size)) {
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_TYPE", "memory.buffer is not an ArrayBuffer");
    }
    call->buffer = buffer;
    return true;
}

static Value end_call(const WasiCall *call, int error) {
    KEEP_ALIVE(call->buffer);
    TRY(check_interrupt(call->cx));
    return int_value(wasi_translate_errno(error));
}

/* As in Node, arguments of the wrong number or type are EINVAL. */
#define IS_VALID_u(index) is_number(args->values[index])
#define IS_VALID_U(index) is_bigint(args->values[index])
#define CONVERT_u(index) (uint32_t)int_arg(args, index)
#define CONVERT_U(index) bigint_to_uint64(as_bigint(args->values[index]))
#define AS_CHECK(type, index) &&IS_VALID_##type(index)
#define AS_ARGUMENT(type, index) , CONVERT_##type(index)
#define AS_LETTER(type, index) #type
#define PARAMETER_COUNT(...) (sizeof("" EACH_PARAMETER(AS_LETTER, __VA_ARGS__)) - 1)
#define AS_FUNCTION(name, ...)                                                                             \
    static Value call_##name(Context *cx, const Args *args) {                                              \
        bool is_valid = args->count == PARAMETER_COUNT(__VA_ARGS__) EACH_PARAMETER(AS_CHECK, __VA_ARGS__); \
        if (!is_valid) return int_value(WASI_EINVAL);                                                      \
        WasiCall call;                                                                                     \
        TRY(begin_call(cx, args, &call));                                                                  \
        return end_call(&call, wasi_##name(&call EACH_PARAMETER(AS_ARGUMENT, __VA_ARGS__)));               \
    }
WASI_CALLS(AS_FUNCTION)

/* ---- Setup */

static Value throw_setup_error(Context *cx, int error, Value subject) {
#define AS_CODE(name) "UVWASI_" #name,
    static const char *const codes[] = {nullptr, WASI_ERRORS(AS_CODE)};
    const char *code = codes[wasi_translate_errno(error)];
    return throw_coded(cx, INTRINSIC_Error, code, "%s, uvwasi_init %V", code, subject);
}

/* (arguments, environment, stdin, stdout, stderr) returns the state. */
static Value create_state(Context *cx, const Args *args) {
    Wasi *wasi = object_create(cx, &wasi_class, nullptr);
    wasi->memory = VALUE_UNDEFINED;
    wasi->arguments = arg(args, 0);
    wasi->environment = arg(args, 1);
    for (size_t i = 2; i < 5; i++) {
        /* A stream gets no rights on paths, even if it is a directory. */
        FileDescriptor stream = {
            .is_borrowed = true, .host_fd = int_arg(args, i), .rights = RIGHTS_FILE | RIGHTS_SOCKET};
        int host_flags = fcntl(stream.host_fd, F_GETFL);
        stream.flags = host_flags & O_APPEND ? FDFLAG_APPEND : 0;
        uint32_t fd;
        int error = host_flags < 0 ? errno : wasi_add_descriptor(cx, wasi, stream, &fd);
        if (error) return throw_setup_error(cx, error, arg(args, i));
    }
    return cell_value(wasi);
}

/* (state, guest path, host path) */
static Value add_preopen(Context *cx, const Args *args) {
    Wasi *wasi = as_instance(arg(args, 0), &wasi_class);
    const char *name = TRY(require_text(cx, arg(args, 1), "name"));
    int host_fd = open(TRY(require_text(cx, arg(args, 2), "path")), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    FileDescriptor directory = {.host_fd = host_fd, .rights = RIGHTS_ALL, .inheritable_rights = RIGHTS_ALL};
    uint32_t fd = 0;
    int error = host_fd < 0 ? errno : wasi_add_descriptor(cx, wasi, directory, &fd);
    if (error) return throw_setup_error(cx, error, arg(args, 2));
    char *copy = wasi->descriptors.items[fd].preopen_name = memory_copy_text(&cx->memory, name);
    return copy ? VALUE_UNDEFINED : throw_out_of_memory(cx);
}

/* (state, memory) */
static Value set_memory(Context *cx, const Args *args) {
    Wasi *wasi = as_instance(arg(args, 0), &wasi_class);
    store(cx, wasi, &wasi->memory, arg(args, 1));
    return VALUE_UNDEFINED;
}

/* (state) returns an object with a function for each system call. */
static Value create_imports(Context *cx, const Args *args) {
#define AS_ROW(name, ...) {#name, call_##name},
    static const struct {
        const char *name;
        Native entry;
    } rows[] = {WASI_CALLS(AS_ROW)};
    Object *imports = object_new(cx);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        Key key = TRY(to_key(cx, TRY(text_value(cx, rows[i].name))));
        TRY(put(cx, imports, key, cell_value(closure_new(cx, rows[i].entry, 0, VALUES(arg(args, 0))))));
    }
    return cell_value(imports);
}

const PropertySpec wasi_binding[] = {
    METHOD("createState", create_state, 5),
    METHOD("addPreopen", add_preopen, 3),
    METHOD("setMemory", set_memory, 2),
    METHOD("createImports", create_imports, 1),
    {0},
};
