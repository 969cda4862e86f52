/* loop/socket.h: TCP connections, listeners, pipes and terminals. libuv's callbacks fill in the state below and wake
 * `reader` or `writer`; futures and the script host both poll that state. Functions return an error number. */
#pragma once

#include "loop/loop.h"

typedef enum { SOCKET_TCP, SOCKET_PIPE, SOCKET_TTY } SocketKind;

typedef struct bide_socket {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
        uv_tty_t tty;
    };
    Loop *loop;
    Task *reader, *writer;
    char *input; /* bytes `input_start` to `input_end` have arrived and are not yet consumed */
    size_t input_start, input_end, input_capacity;
    int read_error; /* follows the input; UV_EOF at the end */
    int write_error;
    unsigned pending_writes; /* a connection attempt counts as one */
    bool reading;
    bool has_connection; /* a listener has one to accept */
    uv_connect_t connection;
} Socket;

/* `descriptor` is one to take over, or -1. */
int socket_new(Loop *loop, SocketKind kind, int descriptor, Socket **out);
int socket_parse_address(const char *address, int port, struct sockaddr_storage *out);
int socket_listen(Socket *socket, int backlog);
/* Needs `has_connection`. */
int socket_accept(Socket *listener, Socket **out);
/* `address` is numeric, or the path of a pipe. Wakes `writer` when `pending_writes` is back at 0. */
int socket_connect(Socket *socket, const char *address, int port);
int socket_set_reading(Socket *socket, bool reading);
void socket_consume(Socket *socket, size_t size);
/* Sends what it can at once and queues a copy of the rest, counted in `pending_writes`. Changes `parts`. */
int socket_write(Socket *socket, uv_buf_t *parts, unsigned count);

static inline size_t socket_input_size(const Socket *socket) {
    return socket->input_end - socket->input_start;
}

/* The one buffer that all of a loop's sockets read into. It is empty when out of memory. */
uv_buf_t socket_read_buffer(Loop *loop);
