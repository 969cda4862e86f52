/* modules/net/sockets.c: the binding for TCP, pipes and terminals. Most functions return an error number. */
#include "modules/net/sockets.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <unistd.h>

/* modules/net/net.js has the same numbers. */
typedef enum { EVENT_DATA, EVENT_END, EVENT_FLUSHED, EVENT_CONNECTION, EVENT_PARSED } Event;

static const ObjectClass handle_class = {.name = "Handle", .value_count = 4, .size = sizeof(Handle)};

typedef struct Driver {
    bide_future future;
    Context *cx;
    Root handle;
} Driver;

/* Returns whether the handle is still worth polling. */
static bool notify(Context *cx, Handle *handle, Event event, Value value) {
    if (!value) {
        host_report_pending(cx);
    } else {
        OBSERVE(cx, EVENT_TASK, cell_value(handle), 0);
        host_callback(cx, handle->context, handle->listener, handle->owner, VALUES(int_value(event), value));
        host_checkpoint(host_of(cx));
    }
    return handle->socket && !host_of(cx)->loop->stopped;
}

static bool deliver_connection(Context *cx, Handle *listener) {
    Socket *accepted;
    int error = socket_accept(listener->socket, &accepted);
    async_context_set(cx, listener->context);
    return notify(cx, listener, EVENT_CONNECTION, error ? int_value(error) : cell_value(handle_new(cx, accepted)));
}

static bool deliver_input(Context *cx, Handle *handle) {
    Socket *socket = handle->socket;
    size_t size = socket_input_size(socket);
    const char *bytes = socket->input + socket->input_start;
    Value value =
        handle->parser ? http_parser_execute(cx, handle->parser, bytes, size) : cell_value(buffer_new(cx, bytes, size));
    handle->bytes_read += (double)size;
    socket_consume(socket, size);
    socket_set_reading(socket, true);
    return notify(cx, handle, handle->parser ? EVENT_PARSED : EVENT_DATA, value);
}

static bide_poll driver_poll(bide_future *future, bide_waker *waker) {
    Context *cx = ((Driver *)future)->cx;
    Handle *handle = (Handle *)((Driver *)future)->handle.value;
    Socket *socket = handle->socket;
    if (socket->has_connection) {
        deliver_connection(cx, handle);
        return BIDE_PENDING;
    }
    if (handle->awaits_flush && !socket->pending_writes) {
        handle->awaits_flush = false;
        if (!notify(cx, handle, EVENT_FLUSHED, int_value(socket->write_error))) return BIDE_PENDING;
    }
    if (handle->wants_input && socket_input_size(socket) && !deliver_input(cx, handle)) return BIDE_PENDING;
    if (handle->wants_input && socket->read_error && !handle->has_reported_end) {
        handle->has_reported_end = true;
        notify(cx, handle, EVENT_END, int_value(socket->read_error == UV_EOF ? 0 : socket->read_error));
    }
    return BIDE_PENDING;
}

static void close_socket(Handle *handle) {
    bide_socket_close(handle->socket);
    handle->socket = NULL;
}

static void driver_drop(bide_future *future) {
    Root *root = &((Driver *)future)->handle;
    close_socket((Handle *)root->value);
    heap_remove_root(root);
}

Handle *handle_new(Context *cx, Socket *socket) {
    static const bide_future_ops ops = {driver_poll, driver_drop};
    Task *task = loop_new_task(socket->loop, sizeof(Driver), 0);
    if (!task) {
        bide_socket_close(socket);
        FAIL(throw_out_of_memory(cx));
    }
    Handle *handle = object_create(cx, &handle_class, NULL);
    handle->owner = handle->listener = VALUE_UNDEFINED;
    handle->context = async_context_get(cx);
    handle->socket = socket;
    handle->task = socket->reader = socket->writer = task;
    Driver *driver = task_future(task);
    *driver = (Driver){BIDE_FUTURE(&ops), cx};
    heap_add_root(&cx->heap, &driver->handle, cell_value(handle));
    OBSERVE(cx, EVENT_SOCKET_MADE, cell_value(handle), 0);
    return handle;
}

/* Declares `handle` and `socket` from the first argument, or returns that it is closed. */
#define OPEN_HANDLE()                                           \
    Handle *handle = as_instance(arg(args, 0), &handle_class);  \
    if (!handle || !handle->socket) return int_value(UV_EBADF); \
    Socket *socket = handle->socket

/* (kind, descriptor or -1): a handle or an error number. */
static Value create(Context *cx, const Args *args) {
    Socket *socket;
    int error = socket_new(host_of(cx)->loop, (SocketKind)int_arg(args, 0), int_arg(args, 1), &socket);
    return error ? int_value(error) : cell_value(handle_new(cx, socket));
}

/* (handle, owner, listener). Its events run in the present async context. */
static Value adopt(Context *cx, const Args *args) {
    Handle *handle = as_instance(arg(args, 0), &handle_class);
    if (!handle) return throw_type_error(cx, "%V is not a socket handle", arg(args, 0));
    store(cx, handle, &handle->owner, arg(args, 1));
    store(cx, handle, &handle->listener, arg(args, 2));
    store(cx, handle, &handle->context, async_context_get(cx));
    return VALUE_UNDEFINED;
}

/* (handle, parser or undefined) */
static Value set_parser(Context *cx, const Args *args) {
    Handle *handle = as_instance(arg(args, 0), &handle_class);
    if (handle) store(cx, handle, &handle->parser, is_object(arg(args, 1)) ? args->values[1] : VALUE_HOLE);
    return VALUE_UNDEFINED;
}

/* A leading zero byte selects Linux's abstract namespace, in which a name may have more of them. */
static bool is_abstract_name(Bytes path) {
    return path.size && !path.data[0];
}

static bool is_valid_pipe_path(Bytes path) {
    constexpr size_t CAPACITY = sizeof((struct sockaddr_un){}.sun_path);
    return is_abstract_name(path) ? path.size <= CAPACITY : path.size < CAPACITY && !memchr(path.data, 0, path.size);
}

/* libuv 1.44 takes a path as a C string, so the descriptor is created here. A Unix socket connects immediately. */
static int open_abstract_socket(uv_pipe_t *pipe, Bytes name, bool is_server) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, name.data, name.size);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + name.size);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0) return -errno;
    int status = (is_server ? bind : connect)(descriptor, (struct sockaddr *)&address, size);
    int error = status ? -errno : uv_pipe_open(pipe, descriptor);
    if (error) close(descriptor);
    return error;
}

/* libuv 1.44 has no flag for this, so the descriptor is made here. */
static int share_port(uv_tcp_t *tcp, int family) {
    int descriptor = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return -errno;
    int error = setsockopt(descriptor, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) ? -errno : 0;
    if (!error) error = uv_tcp_open(tcp, descriptor);
    if (error) close(descriptor);
    return error;
}

/* (handle, address or path, port, IPv6 only, reuse port) */
static Value bind_to(Context *cx, const Args *args) {
    const char *address = TRY(require_text(cx, arg(args, 1), "address"));
    OPEN_HANDLE();
    if (socket->handle.type != UV_TCP) {
        Bytes path;
        TRY(bytes_of(cx, args->values[1], &path));
        return int_value(!is_valid_pipe_path(path) ? UV_EINVAL
                         : is_abstract_name(path)  ? open_abstract_socket(&socket->pipe, path, true)
                                                   : uv_pipe_bind(&socket->pipe, address));
    }
    struct sockaddr_storage local;
    int error = socket_parse_address(address, int_arg(args, 2), &local);
    if (!error && to_boolean(arg(args, 4))) error = share_port(&socket->tcp, local.ss_family);
    unsigned flags = !error && local.ss_family == AF_INET6 && to_boolean(arg(args, 3)) ? UV_TCP_IPV6ONLY : 0;
    return int_value(error ? error : uv_tcp_bind(&socket->tcp, (struct sockaddr *)&local, flags));
}

static Value start_listening(Context *cx, const Args *args) {
    OPEN_HANDLE();
    return int_value(socket_listen(socket, int_arg(args, 1)));
}

/* (handle, address or path, port). The outcome comes as a flush. */
static Value connect_to(Context *cx, const Args *args) {
    const char *address = TRY(require_text(cx, arg(args, 1), "address"));
    OPEN_HANDLE();
    Bytes path = {};
    if (socket->handle.type != UV_TCP) {
        TRY(bytes_of(cx, args->values[1], &path));
        if (!is_valid_pipe_path(path)) return int_value(UV_EINVAL);
    }
    int error = is_abstract_name(path) ? open_abstract_socket(&socket->pipe, path, false)
                                       : socket_connect(socket, address, int_arg(args, 2));
    handle->awaits_flush = !error;
    if (!error && !socket->pending_writes) task_wake(handle->task);
    return int_value(error);
}

static Value set_reading(Context *cx, const Args *args) {
    OPEN_HANDLE();
    handle->wants_input = to_boolean(arg(args, 1));
    if (handle->wants_input && (socket_input_size(socket) || socket->read_error)) task_wake(handle->task);
    return int_value(socket_set_reading(socket, handle->wants_input));
}

static bool part_of(Context *cx, Value value, bool is_latin1, uv_buf_t *out) {
    Chars chars = is_string(value) ? string_chars(cx, as_string(value)) : (Chars){.wide = true};
    Bytes bytes = {(uint8_t *)chars.data, chars.length};
    if (is_string(value) && is_latin1 && chars.wide) {
        bytes.data = TRY(heap_alloc_storage(&cx->heap, bytes.size + 1));
        bytes_encode(chars, ENCODING_LATIN1, bytes, &(uint32_t){0});
    } else if (chars.wide || (!is_latin1 && ascii_prefix_length(bytes.data, bytes.size) != bytes.size)) {
        TRY(bytes_of(cx, value, &bytes));
    }
    *out = (uv_buf_t){.base = (char *)bytes.data, .len = bytes.size};
    return true;
}

/* (handle, Latin-1 text, UTF-8 text or a view, Latin-1 text), in one system call. Gives an error number, or twice the
 * number of bytes, plus one if a flush will follow. */
static Value write_parts(Context *cx, const Args *args) {
    enum { SMALL = 2048 };
    uv_buf_t parts[3];
    size_t total = 0;
    unsigned count = 0;
    for (size_t i = 1; i < MIN(args->count, 4); i++) {
        TRY(part_of(cx, args->values[i], i != 2, &parts[count]));
        total += parts[count].len;
        count += parts[count].len != 0;
    }
    OPEN_HANDLE();
    /* The kernel takes one small buffer faster than several. */
    char joined[SMALL];
    if (count > 1 && total <= SMALL) {
        char *end = joined;
        for (unsigned i = 0; i < count; i++) end = mempcpy(end, parts[i].base, parts[i].len);
        parts[0] = (uv_buf_t){.base = joined, .len = total};
        count = 1;
    }
    int error = count ? socket_write(socket, parts, count) : 0;
    handle->awaits_flush = socket->pending_writes;
    return error ? int_value(error) : int64_value((int64_t)total * 2 + handle->awaits_flush);
}

/* Nothing may be left to flush. */
static Value shut_down(Context *cx, const Args *args) {
    OPEN_HANDLE();
    int descriptor, error = uv_fileno(&socket->handle, &descriptor);
    return int_value(error                                                                     ? error
                     : shutdown(descriptor, SHUT_WR) && errno != ENOTSOCK && errno != ENOTCONN ? -errno
                                                                                               : 0);
}

/* (handle, with a reset) */
static Value close_handle(Context *cx, const Args *args) {
    OPEN_HANDLE();
    int descriptor;
    if (to_boolean(arg(args, 1)) && uv_fileno(&socket->handle, &descriptor) == 0) {
        setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true}, sizeof(struct linger));
    }
    close_socket(handle);
    task_cancel(handle->task);
    return int_value(0);
}

enum { SET_REFERENCED, SET_NO_DELAY, SET_RAW_MODE };

/* (handle, on) */
static Value set_option(Context *cx, const Args *args) {
    OPEN_HANDLE();
    bool on = to_boolean(arg(args, 1)), is_tcp = socket->handle.type == UV_TCP;
    switch (callee_variant(args)) {
    case SET_REFERENCED: (on ? uv_ref : uv_unref)(&socket->handle); return int_value(0);
    case SET_NO_DELAY: return int_value(is_tcp ? uv_tcp_nodelay(&socket->tcp, on) : 0);
    default:
        if (socket->handle.type != UV_TTY) return int_value(UV_ENOTTY);
        return int_value(uv_tty_set_mode(&socket->tty, on ? UV_TTY_MODE_RAW : UV_TTY_MODE_NORMAL));
    }
}

static int set_socket_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value) ? -errno : 0;
}

/* (handle, on, idle seconds, seconds between probes, probe count). A zero leaves that setting unchanged. */
static Value set_keep_alive(Context *cx, const Args *args) {
    static const int settings[] = {TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT};
    OPEN_HANDLE();
    int descriptor;
    if (socket->handle.type != UV_TCP || uv_fileno(&socket->handle, &descriptor)) return int_value(0);
    int error = set_socket_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, to_boolean(arg(args, 1)));
    for (size_t i = 0; !error && i < COUNT_OF(settings); i++) {
        int value = int_arg(args, 2 + i);
        if (value > 0) error = set_socket_option(descriptor, IPPROTO_TCP, settings[i], value);
    }
    return int_value(error);
}

/* (handle, value). An IPv6 socket needs both options, since it can carry IPv4 traffic. */
static Value set_type_of_service(Context *cx, const Args *args) {
    OPEN_HANDLE();
    int descriptor;
    if (socket->handle.type != UV_TCP || uv_fileno(&socket->handle, &descriptor)) return int_value(0);
    bool is_ipv6 = set_socket_option(descriptor, IPPROTO_IPV6, IPV6_TCLASS, int_arg(args, 1)) == 0;
    int error = set_socket_option(descriptor, IPPROTO_IP, IP_TOS, int_arg(args, 1));
    return int_value(is_ipv6 ? 0 : error);
}

/* (handle) returns the number of written bytes that the kernel has not accepted yet. */
static Value get_write_queue_size(Context *cx, const Args *args) {
    OPEN_HANDLE();
    return int64_value((int64_t)uv_stream_get_write_queue_size(&socket->stream));
}

/* (handle, of the peer): { address, family, port }, or an error number. */
static Value address_of(Context *cx, const Args *args) {
    OPEN_HANDLE();
    if (socket->handle.type != UV_TCP) return int_value(UV_ENOTSOCK);
    struct sockaddr_in6 address;
    int size = sizeof address;
    int error =
        (to_boolean(arg(args, 1)) ? uv_tcp_getpeername : uv_tcp_getsockname)(&socket->tcp, (void *)&address, &size);
    char text[INET6_ADDRSTRLEN];
    if (error || (error = uv_ip_name((struct sockaddr *)&address, text, sizeof text))) return int_value(error);
    Object *result = object_new(cx);
    TRY(put(cx, result, ATOM(address), text_value(cx, text)));
    TRY(put(cx, result, ATOM(family), address.sin6_family == AF_INET6 ? ATOM(IPv6) : ATOM(IPv4)));
    TRY(put(cx, result, ATOM(port), int_value(ntohs(address.sin6_port))));
    return cell_value(result);
}

static Value descriptor_of(Context *cx, const Args *args) {
    OPEN_HANDLE();
    int descriptor, error = uv_fileno(&socket->handle, &descriptor);
    return int_value(error ? error : descriptor);
}

static Value bytes_read(Context *cx, const Args *args) {
    Handle *handle = as_instance(arg(args, 0), &handle_class);
    return number_value(handle ? handle->bytes_read : 0);
}

/* (descriptor): "tty", "pipe", "tcp", "file" or another of libuv's names. */
static Value guess_type(Context *cx, const Args *args) {
    const char *name = uv_handle_type_name(uv_guess_handle(int_arg(args, 0)));
    return text_value(cx, name ? name : "unknown");
}

/* (descriptor): [columns, rows], or undefined. */
static Value window_size(Context *cx, const Args *args) {
    struct winsize size;
    if (ioctl(int_arg(args, 0), TIOCGWINSZ, &size)) return VALUE_UNDEFINED;
    return cell_value(array_from(cx, VALUES(int_value(size.ws_col), int_value(size.ws_row))));
}

/* 4, 6 or 0. */
static Value ip_version(Context *cx, const Args *args) {
    size_t size;
    const char *text = TRY(string_to_utf8(cx, TRY(to_string(cx, arg(args, 0))), &size));
    struct in6_addr parsed;
    if (strlen(text) != size) return int_value(0);
    return int_value(!uv_inet_pton(AF_INET, text, &parsed) ? 4 : !uv_inet_pton(AF_INET6, text, &parsed) ? 6 : 0);
}

/* (text, whether it is IPv6) returns 4 or 16 bytes, or undefined. A zone identifier is ignored. */
static Value parse_address(Context *cx, const Args *args) {
    size_t size;
    const char *text = TRY(string_to_utf8(cx, TRY(to_string(cx, arg(args, 0))), &size));
    bool is_ipv6 = to_boolean(arg(args, 1));
    struct in6_addr parsed;
    if (strlen(text) != size || uv_inet_pton(is_ipv6 ? AF_INET6 : AF_INET, text, &parsed)) return VALUE_UNDEFINED;
    return cell_value(buffer_new(cx, &parsed, is_ipv6 ? sizeof parsed : sizeof(struct in_addr)));
}

/* (4 or 16 bytes) returns the canonical text. */
static Value format_address(Context *cx, const Args *args) {
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 0), &bytes));
    struct in6_addr address = {};
    memcpy(&address, bytes.data, MIN(bytes.size, sizeof address));
    char text[INET6_ADDRSTRLEN];
    uv_inet_ntop(bytes.size == sizeof address ? AF_INET6 : AF_INET, &address, text, sizeof text);
    return text_value(cx, text);
}

const PropertySpec sockets_binding[] = {
    METHOD("create", create, 2),
    METHOD("adopt", adopt, 3),
    METHOD("setParser", set_parser, 2),
    METHOD("bind", bind_to, 5),
    METHOD("listen", start_listening, 2),
    METHOD("connect", connect_to, 3),
    METHOD("setReading", set_reading, 2),
    METHOD("write", write_parts, 4),
    METHOD("shutdown", shut_down, 1),
    METHOD("close", close_handle, 2),
    METHOD_VARIANT("setReferenced", set_option, 2, SET_REFERENCED),
    METHOD_VARIANT("setNoDelay", set_option, 2, SET_NO_DELAY),
    METHOD("setKeepAlive", set_keep_alive, 5),
    METHOD("setTypeOfService", set_type_of_service, 2),
    METHOD("getWriteQueueSize", get_write_queue_size, 1),
    METHOD("parseAddress", parse_address, 2),
    METHOD("formatAddress", format_address, 1),
    METHOD_VARIANT("setRawMode", set_option, 2, SET_RAW_MODE),
    METHOD("addressOf", address_of, 2),
    METHOD("descriptorOf", descriptor_of, 1),
    METHOD("bytesRead", bytes_read, 1),
    METHOD("guessType", guess_type, 1),
    METHOD("windowSize", window_size, 1),
    METHOD("ipVersion", ip_version, 1),
    {0},
};
