/* Writes that time out on a stalled peer retain one buffer in all, and the peer receives only complete writes. */
#include "check.h"

#include <bide/future.h>

constexpr size_t WRITE_SIZE = 16 << 20;
constexpr int WRITE_COUNT = 20;

int main(void) {
    bide_loop *loop = bide_loop_new();
    bide_socket *listener;
    CHECK(bide_listen(loop, "127.0.0.1", 0, &listener) == 0);
    bide_socket_future client = bide_connect("127.0.0.1", bide_socket_port(listener)), server = bide_accept(listener);
    CHECK(bide_block_on(loop, &client.future) == 0 && bide_block_on(loop, &server.future) == 0);
    char *bytes = calloc(1, WRITE_SIZE);
    for (int i = 0; i < WRITE_COUNT; i++) {
        bide_transfer_future write = bide_write(client.socket, bytes, WRITE_SIZE);
        bide_timeout_future limited = bide_timeout(&write.future, 1);
        CHECK(bide_block_on(loop, &limited.future) < 0);
    }
    /* The next write follows directly on the first. */
    bide_transfer_future marker = bide_write(client.socket, "!", 1);
    CHECK(bide_spawn(loop, &marker.future, sizeof marker, nullptr) == 0);
    size_t received = 0;
    for (bool has_marker = false; !has_marker;) {
        bide_transfer_future read = bide_read(server.socket, bytes, WRITE_SIZE);
        CHECK(bide_block_on(loop, &read.future) == 0 && read.size);
        received += read.size;
        has_marker = bytes[read.size - 1] == '!';
    }
    CHECK(received == WRITE_SIZE + 1);
    free(bytes);
    bide_socket_close(client.socket);
    bide_socket_close(server.socket);
    bide_socket_close(listener);
    bide_loop_free(loop);
    return 0;
}
