#include "loop/socket.h"

#include <stdlib.h>

/* An idle socket keeps an input buffer up to this size. */
enum { KEPT_INPUT_CAPACITY = 2048 };

static void on_closed(uv_handle_t *handle) {
    free(((Socket *)handle)->input);
    free(handle);
}

void bide_socket_close(bide_socket *socket) {
    if (!socket) return;
    socket->reader = socket->writer = NULL;
    uv_close(&socket->handle, on_closed);
}

int socket_new(Loop *loop, SocketKind kind, int descriptor, Socket **out) {
    int error = loop_open(loop);
    if (error) return error;
    Socket *socket = calloc(1, sizeof *socket);
    if (!socket) return UV_ENOMEM;
    socket->loop = loop;
    error = kind == SOCKET_TCP    ? uv_tcp_init(loop->uv, &socket->tcp)
            : kind == SOCKET_PIPE ? uv_pipe_init(loop->uv, &socket->pipe, false)
                                  : uv_tty_init(loop->uv, &socket->tty, descriptor, 0);
    if (error) {
        free(socket);
        return error;
    }
    if (descriptor >= 0 && kind == SOCKET_TCP) error = uv_tcp_open(&socket->tcp, descriptor);
    if (descriptor >= 0 && kind == SOCKET_PIPE) error = uv_pipe_open(&socket->pipe, descriptor);
    if (error) bide_socket_close(socket);
    *out = error ? NULL : socket;
    return error;
}

int socket_parse_address(const char *address, int port, struct sockaddr_storage *out) {
    if (port < 0 || port > UINT16_MAX) return UV_EINVAL;
    return strchr(address, ':') ? uv_ip6_addr(address, port, (struct sockaddr_in6 *)out)
                                : uv_ip4_addr(address, port, (struct sockaddr_in *)out);
}

/* libuv accepts no further connection until this one is taken. */
static void on_connection(uv_stream_t *stream, int status) {
    Socket *socket = (Socket *)stream;
    socket->read_error = status;
    socket->has_connection = true;
    task_wake(socket->reader);
}

int socket_listen(Socket *socket, int backlog) {
    return uv_listen(&socket->stream, backlog, on_connection);
}

int socket_accept(Socket *listener, Socket **out) {
    listener->has_connection = false;
    if (listener->read_error) return listener->read_error;
    int error = socket_new(listener->loop, listener->handle.type == UV_TCP ? SOCKET_TCP : SOCKET_PIPE, -1, out);
    if (error || !(error = uv_accept(&listener->stream, &(*out)->stream))) return error;
    bide_socket_close(*out);
    *out = NULL;
    return error;
}

static void finish_write(Socket *socket, int status) {
    if (!socket->write_error) socket->write_error = status;
    if (--socket->pending_writes == 0) task_wake(socket->writer);
}

static void on_connected(uv_connect_t *request, int status) {
    finish_write(CONTAINER_OF(request, Socket, connection), status);
}

int socket_connect(Socket *socket, const char *address, int port) {
    int error = 0;
    if (socket->handle.type == UV_TCP) {
        struct sockaddr_storage target;
        error = socket_parse_address(address, port, &target);
        if (!error) error = uv_tcp_connect(&socket->connection, &socket->tcp, (struct sockaddr *)&target, on_connected);
    } else {
        uv_pipe_connect(&socket->connection, &socket->pipe, address, on_connected);
    }
    socket->pending_writes += !error;
    return error;
}

uv_buf_t socket_read_buffer(Loop *loop) {
    if (!loop->read_buffer) loop->read_buffer = memory_alloc(loop->memory, LOOP_READ_BUFFER_SIZE);
    return uv_buf_init(loop->read_buffer, loop->read_buffer ? LOOP_READ_BUFFER_SIZE : 0);
}

static void lend_read_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    *buffer = socket_read_buffer(((Socket *)handle)->loop);
}

static bool append_input(Socket *socket, const char *bytes, size_t size) {
    if (socket->input_end + size > socket->input_capacity) {
        char *larger = realloc(socket->input, socket->input_end + size);
        if (!larger) return false;
        socket->input = larger;
        socket->input_capacity = socket->input_end + size;
    }
    memcpy(socket->input + socket->input_end, bytes, size);
    socket->input_end += size;
    return true;
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    Socket *socket = (Socket *)stream;
    if (count == 0) return;
    if (count > 0 && !append_input(socket, buffer->base, (size_t)count)) count = UV_ENOMEM;
    if (count < 0) socket->read_error = (int)count;
    /* The reader starts it again once it has consumed this much. */
    if (count < 0 || socket->input_end >= LOOP_READ_BUFFER_SIZE) socket_set_reading(socket, false);
    task_wake(socket->reader);
}

int socket_set_reading(Socket *socket, bool reading) {
    if (socket->reading == reading || (reading && socket->read_error)) return 0;
    int error = reading ? uv_read_start(&socket->stream, lend_read_buffer, on_read) : uv_read_stop(&socket->stream);
    if (!error) socket->reading = reading;
    return error;
}

void socket_consume(Socket *socket, size_t size) {
    socket->input_start += size;
    if (socket_input_size(socket)) return;
    socket->input_start = socket->input_end = 0;
    if (socket->input_capacity <= KEPT_INPUT_CAPACITY) return;
    free(socket->input);
    socket->input = NULL;
    socket->input_capacity = 0;
}

static void on_written(uv_write_t *request, int status) {
    finish_write((Socket *)request->handle, status);
    free(request);
}

int socket_write(Socket *socket, uv_buf_t *parts, unsigned count) {
    int sent = uv_try_write(&socket->stream, parts, count);
    if (sent < 0 && sent != UV_EAGAIN) return sent;
    size_t skip = sent < 0 ? 0 : (size_t)sent, left = 0;
    for (unsigned i = 0; i < count; i++) {
        size_t done = MIN(skip, parts[i].len);
        if (done) parts[i].base += done;
        parts[i].len -= done;
        skip -= done;
        left += parts[i].len;
    }
    if (!left) return 0;
    uv_write_t *request = malloc(sizeof *request + left);
    if (!request) return UV_ENOMEM;
    uv_buf_t rest = {.base = (char *)(request + 1)};
    for (unsigned i = 0; i < count; i++) {
        if (parts[i].len) memcpy(rest.base + rest.len, parts[i].base, parts[i].len);
        rest.len += parts[i].len;
    }
    int error = uv_write(request, &socket->stream, &rest, 1, on_written);
    if (error) free(request);
    socket->pending_writes += !error;
    return error;
}

int bide_listen(bide_loop *loop, const char *address, int port, bide_socket **listener) {
    struct sockaddr_storage local;
    Socket *socket = NULL;
    int error = socket_parse_address(address, port, &local);
    if (!error) error = socket_new(loop, SOCKET_TCP, -1, &socket);
    if (!error) error = uv_tcp_bind(&socket->tcp, (struct sockaddr *)&local, 0);
    if (!error) error = socket_listen(socket, SOMAXCONN);
    if (error) bide_socket_close(socket);
    *listener = error ? NULL : socket;
    return error;
}

int bide_socket_port(bide_socket *socket) {
    struct sockaddr_in6 local; /* the port has the same place in both families */
    int size = sizeof local;
    int error = uv_tcp_getsockname(&socket->tcp, (struct sockaddr *)&local, &size);
    return error ? error : ntohs(local.sin6_port);
}

static bide_poll accept_poll(bide_future *future, bide_waker *waker) {
    bide_socket_future *self = (bide_socket_future *)future;
    future->state = 1;
    self->listener->reader = waker;
    if (!self->listener->has_connection) return BIDE_PENDING;
    return bide_future_finish(future, socket_accept(self->listener, &self->socket));
}

static void accept_drop(bide_future *future) {
    if (future->state) ((bide_socket_future *)future)->listener->reader = NULL;
}

bide_socket_future bide_accept(bide_socket *listener) {
    static const bide_future_ops ops = {accept_poll, accept_drop};
    return (bide_socket_future){.future = BIDE_FUTURE(&ops), .listener = listener};
}

static bide_poll poll_flushed(bide_future *future, Socket *socket, bide_waker *waker) {
    socket->writer = socket->pending_writes ? waker : NULL;
    return socket->pending_writes ? BIDE_PENDING : bide_future_finish(future, socket->write_error);
}

static bide_poll connect_poll(bide_future *future, bide_waker *waker) {
    bide_socket_future *self = (bide_socket_future *)future;
    if (!self->socket) {
        int error = socket_new(bide_waker_loop(waker), SOCKET_TCP, -1, &self->socket);
        if (!error) error = socket_connect(self->socket, self->address, self->port);
        if (error) return bide_future_finish(future, error);
    }
    return poll_flushed(future, self->socket, waker);
}

static void connect_drop(bide_future *future) {
    bide_socket_future *self = (bide_socket_future *)future;
    if (!future->error) return;
    bide_socket_close(self->socket);
    self->socket = NULL;
}

bide_socket_future bide_connect(const char *address, int port) {
    static const bide_future_ops ops = {connect_poll, connect_drop};
    return (bide_socket_future){.future = BIDE_FUTURE(&ops), .address = address, .port = port};
}

static bide_poll read_poll(bide_future *future, bide_waker *waker) {
    bide_transfer_future *self = (bide_transfer_future *)future;
    Socket *socket = self->socket;
    size_t available = socket_input_size(socket);
    if (!available && !socket->read_error) {
        future->state = 1;
        socket->reader = waker;
        int error = socket_set_reading(socket, true);
        return error ? bide_future_finish(future, error) : BIDE_PENDING;
    }
    self->size = MIN(self->size, available);
    if (!available) return bide_future_finish(future, socket->read_error == UV_EOF ? 0 : socket->read_error);
    memcpy(self->bytes, socket->input + socket->input_start, self->size);
    socket_consume(socket, self->size);
    return BIDE_READY;
}

static void read_drop(bide_future *future) {
    if (future->state) ((bide_transfer_future *)future)->socket->reader = NULL;
}

bide_transfer_future bide_read(bide_socket *socket, void *bytes, size_t capacity) {
    static const bide_future_ops ops = {read_poll, read_drop};
    return (bide_transfer_future){BIDE_FUTURE(&ops), socket, bytes, capacity};
}

enum { WRITE_WAITING = 1, WRITE_STARTED };

static bide_poll write_poll(bide_future *future, bide_waker *waker) {
    bide_transfer_future *self = (bide_transfer_future *)future;
    if (future->state != WRITE_STARTED) {
        /* Waiting for a cancelled write to drain bounds the memory that cancelled writes retain. */
        future->state = WRITE_WAITING;
        if (self->socket->pending_writes) return poll_flushed(future, self->socket, waker);
        future->state = WRITE_STARTED;
        int error = socket_write(self->socket, &(uv_buf_t){.base = self->bytes, .len = self->size}, 1);
        if (error) return bide_future_finish(future, error);
    }
    return poll_flushed(future, self->socket, waker);
}

static void write_drop(bide_future *future) {
    if (future->state) ((bide_transfer_future *)future)->socket->writer = NULL;
}

bide_transfer_future bide_write(bide_socket *socket, const void *bytes, size_t size) {
    static const bide_future_ops ops = {write_poll, write_drop};
    return (bide_transfer_future){BIDE_FUTURE(&ops), socket, (void *)bytes, size};
}
