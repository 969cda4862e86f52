/* modules/dgram/udp.c: datagram sockets, as watchers. A call that fails gives an error number. */
#include "host/bindings.h"
#include "host/errors.h"
#include "host/watchers.h"
#include "loop/socket.h"

#include <stdlib.h>

/* The first argument of a listener. A port or an error number follows. modules/dgram/dgram.js has the same numbers. */
enum { RECEIVED, RECEIVE_FAILED, SENT };

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static uv_udp_t *socket_of(Context *cx, const Args *args) {
    Watch *watch = watch_of(arg(args, 0));
    if (!watch) FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_SOCKET_DGRAM_NOT_RUNNING", "Not running"));
    return &watch->udp;
}

/* Reads the address and the port that are the second and third arguments. */
static int read_address(Context *cx, const Args *args, Address *out) {
    const char *text = is_string(arg(args, 1)) ? require_text(cx, args->values[1], "address") : NULL;
    if (!text) return UV_EINVAL;
    return strchr(text, ':') ? uv_ip6_addr(text, int_arg(args, 2), &out->v6)
                             : uv_ip4_addr(text, int_arg(args, 2), &out->v4);
}

/* Writes an address's text, with its zone if it has one, and returns its port. */
static int write_address(const Address *address, char text[static INET6_ADDRSTRLEN + UV_IF_NAMESIZE]) {
    uv_ip_name(&address->any, text, INET6_ADDRSTRLEN);
    if (address->any.sa_family != AF_INET6) return ntohs(address->v4.sin_port);
    char *end = text + strlen(text);
    if (address->v6.sin6_scope_id && !uv_if_indextoiid(address->v6.sin6_scope_id, end + 1, &(size_t){UV_IF_NAMESIZE}))
        *end = '%';
    return ntohs(address->v6.sin6_port);
}

/* (whether it is for IPv6, listener) */
static Value create(Context *cx, const Args *args) {
    Watch *watch = TRY(watch_new(cx));
    int error = uv_udp_init_ex(host_of(cx)->loop->uv, &watch->udp, to_boolean(arg(args, 0)) ? AF_INET6 : AF_INET);
    if (!error) return watcher_new(cx, watch, 0, arg(args, 1));
    free(watch);
    return int_value(error);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *out) {
    *out = socket_read_buffer(handle->data);
}

static void on_received(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *from,
                        unsigned flags) {
    if (size < 0) watch_post((Watch *)socket, RECEIVE_FAILED, (int)size, NULL);
    if (size < 0 || !from) return;
    char text[INET6_ADDRSTRLEN + UV_IF_NAMESIZE];
    int port = write_address((const Address *)from, text);
    watch_post_bytes((Watch *)socket, RECEIVED, port, text, (Bytes){(uint8_t *)buffer->base, (size_t)size});
}

/* (socket, address, port, whether only for IPv6, to reuse the address, to share the port), and starts to receive. */
static Value bind_socket(Context *cx, const Args *args) {
    uv_udp_t *socket = TRY(socket_of(cx, args));
    Address address;
    int fd, error = read_address(cx, args, &address);
    if (!error && to_boolean(arg(args, 5)) && !uv_fileno((uv_handle_t *)socket, &fd) &&
        setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)))
        error = -errno;
    unsigned flags =
        (to_boolean(arg(args, 3)) ? UV_UDP_IPV6ONLY : 0) | (to_boolean(arg(args, 4)) ? UV_UDP_REUSEADDR : 0);
    if (!error) error = uv_udp_bind(socket, &address.any, flags);
    socket->data = host_of(cx)->loop;
    return int_value(error ? error : uv_udp_recv_start(socket, lend_buffer, on_received));
}

/* (socket, address or undefined to disconnect, port) */
static Value connect_socket(Context *cx, const Args *args) {
    uv_udp_t *socket = TRY(socket_of(cx, args));
    if (is_undefined(arg(args, 1))) return int_value(uv_udp_connect(socket, NULL));
    Address address;
    int error = read_address(cx, args, &address);
    return int_value(error ? error : uv_udp_connect(socket, &address.any));
}

static void on_sent(uv_udp_send_t *request, int status) {
    if (!uv_is_closing((uv_handle_t *)request->handle)) watch_post((Watch *)request->handle, SENT, status, NULL);
    free(request);
}

/* (socket, address or undefined for its peer, port, bytes) gives 0 if they went, or 1 if a SENT will follow. */
static Value send_bytes(Context *cx, const Args *args) {
    uv_udp_t *socket = TRY(socket_of(cx, args));
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 3), &bytes));
    Address address;
    const struct sockaddr *to = is_undefined(arg(args, 1)) ? NULL : &address.any;
    int status = bytes.size > UINT16_MAX ? UV_EMSGSIZE : to ? read_address(cx, args, &address) : 0;
    uv_buf_t buffer = uv_buf_init((char *)bytes.data, (unsigned)bytes.size);
    if (!status) status = uv_udp_try_send(socket, &buffer, 1, to);
    if (status != UV_EAGAIN) return int_value(MIN(status, 0));
    uv_udp_send_t *request = malloc(sizeof *request + bytes.size);
    if (!request) return int_value(UV_ENOMEM);
    buffer.base = memcpy(request + 1, bytes.data, bytes.size);
    status = uv_udp_send(request, socket, &buffer, 1, to, on_sent);
    if (status) free(request);
    return int_value(status ? status : 1);
}

/* (socket, whether the peer's) gives [address, port]. */
static Value address_of(Context *cx, const Args *args) {
    Address address;
    int error = (to_boolean(arg(args, 1)) ? uv_udp_getpeername : uv_udp_getsockname)(
        TRY(socket_of(cx, args)), &address.any, &(int){sizeof address});
    if (error) return int_value(error);
    char text[INET6_ADDRSTRLEN + UV_IF_NAMESIZE];
    int port = write_address(&address, text);
    return cell_value(array_from(cx, VALUES(text_value(cx, text), int_value(port))));
}

/* (socket, number). The variant is a place in `setters`. */
static Value set_option(Context *cx, const Args *args) {
    static int (*const setters[])(uv_udp_t *, int) = {uv_udp_set_broadcast, uv_udp_set_ttl, uv_udp_set_multicast_ttl,
                                                      uv_udp_set_multicast_loop};
    return int_value(setters[callee_variant(args)](TRY(socket_of(cx, args)), int_arg(args, 1)));
}

/* (socket, address) */
static Value set_interface(Context *cx, const Args *args) {
    return int_value(uv_udp_set_multicast_interface(TRY(socket_of(cx, args)),
                                                    TRY(require_text(cx, arg(args, 1), "multicastInterface"))));
}

/* (socket, group, interface or undefined, source or undefined). The variant is a uv_membership. */
static Value set_membership(Context *cx, const Args *args) {
    uv_udp_t *socket = TRY(socket_of(cx, args));
    const char *group = TRY(require_text(cx, arg(args, 1), "multicastAddress"));
    const char *interface = is_string(arg(args, 2)) ? TRY(require_text(cx, args->values[2], "interfaceAddress")) : NULL;
    if (is_undefined(arg(args, 3)))
        return int_value(uv_udp_set_membership(socket, group, interface, callee_variant(args)));
    const char *source = TRY(require_text(cx, args->values[3], "sourceAddress"));
    return int_value(uv_udp_set_source_membership(socket, group, interface, source, callee_variant(args)));
}

/* (socket, whether for receiving, size or 0 to ask) gives the size. */
static Value buffer_size(Context *cx, const Args *args) {
    int size = int_arg(args, 2);
    int error = (to_boolean(arg(args, 1)) ? uv_recv_buffer_size
                                          : uv_send_buffer_size)((uv_handle_t *)TRY(socket_of(cx, args)), &size);
    return int_value(error ? error : size);
}

const PropertySpec udp_binding[] = {
    METHOD("create", create, 2),
    METHOD("bind", bind_socket, 6),
    METHOD("connect", connect_socket, 3),
    METHOD("send", send_bytes, 4),
    METHOD("addressOf", address_of, 2),
    METHOD_VARIANT("setBroadcast", set_option, 2, 0),
    METHOD_VARIANT("setTTL", set_option, 2, 1),
    METHOD_VARIANT("setMulticastTTL", set_option, 2, 2),
    METHOD_VARIANT("setMulticastLoopback", set_option, 2, 3),
    METHOD("setMulticastInterface", set_interface, 2),
    METHOD_VARIANT("join", set_membership, 4, UV_JOIN_GROUP),
    METHOD_VARIANT("leave", set_membership, 4, UV_LEAVE_GROUP),
    METHOD("bufferSize", buffer_size, 3),
    {0},
};
