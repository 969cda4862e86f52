/* An echo server and its client, on futures alone: there is no JavaScript here. */
#include <bide/future.h>
#include <signal.h>
#include <stdio.h>

typedef struct {
    bide_future future;
    bide_socket *socket;
    char buffer[1024];
    bide_transfer_future transfer;
} echo;

static void echo_cleanup(echo *self) {
    bide_socket_close(self->socket);
}

BIDE_ASYNC_WITH_CLEANUP(echo, echo_cleanup) {
    BIDE_BEGIN;
    for (;;) {
        BIDE_TRY_AWAIT(self->transfer, bide_read(self->socket, self->buffer, sizeof self->buffer));
        if (self->transfer.size == 0) break;
        BIDE_TRY_AWAIT(self->transfer, bide_write(self->socket, self->buffer, self->transfer.size));
    }
    BIDE_END;
}

typedef struct {
    bide_future future;
    bide_socket *listener;
    bide_socket_future accept;
} serve;

BIDE_ASYNC(serve) {
    BIDE_BEGIN;
    for (;;) {
        BIDE_TRY_AWAIT(self->accept, bide_accept(self->listener));
        echo connection = BIDE_CALL(echo, .socket = self->accept.socket);
        bide_spawn(bide_waker_loop(waker), &connection.future, sizeof connection, NULL);
    }
    BIDE_END;
}

typedef struct {
    bide_future future;
    int port;
    char reply[16];
    bide_socket_future connect;
    bide_transfer_future transfer;
} client;

static void client_cleanup(client *self) {
    bide_socket_close(self->connect.socket);
}

BIDE_ASYNC_WITH_CLEANUP(client, client_cleanup) {
    BIDE_BEGIN;
    BIDE_TRY_AWAIT(self->connect, bide_connect("127.0.0.1", self->port));
    BIDE_TRY_AWAIT(self->transfer, bide_write(self->connect.socket, "ping", 4));
    BIDE_TRY_AWAIT(self->transfer, bide_read(self->connect.socket, self->reply, sizeof self->reply - 1));
    BIDE_END;
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    bide_loop *loop = bide_loop_new();
    bide_socket *listener;
    if (!loop || bide_listen(loop, "127.0.0.1", 0, &listener)) return 1;

    serve server = BIDE_CALL(serve, .listener = listener);
    bide_task *task;
    if (bide_spawn(loop, &server.future, sizeof server, &task)) return 1;

    client call = BIDE_CALL(client, .port = bide_socket_port(listener));
    int error = bide_block_on(loop, &call.future);
    printf("%s: %s\n", bide_strerror(error), call.reply);

    bide_task_cancel(task);
    bide_task_free(task);
    bide_socket_close(listener);
    bide_loop_free(loop);
    return error ? 1 : 0;
}
