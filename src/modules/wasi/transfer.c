/* modules/wasi/transfer.c: reading and writing files, pipes and sockets, directly in the guest's memory. */
#include "modules/wasi/wasi.h"

#include <sys/socket.h>
#include <sys/uio.h>

typedef enum { TRANSFER_SEQUENTIAL, TRANSFER_POSITIONED, TRANSFER_SOCKET } TransferKind;

typedef struct Transfer {
    TransferKind kind;
    bool is_write;
    off_t offset;     /* TRANSFER_POSITIONED */
    int socket_flags; /* TRANSFER_SOCKET: MSG_*, replaced with those of a received message */
} Transfer;

static ssize_t attempt_transfer(Transfer *transfer, int host_fd, struct iovec *vectors, int count) {
    switch (transfer->kind) {
    case TRANSFER_SEQUENTIAL: return (transfer->is_write ? writev : readv)(host_fd, vectors, count);
    case TRANSFER_POSITIONED: return (transfer->is_write ? pwritev : preadv)(host_fd, vectors, count, transfer->offset);
    case TRANSFER_SOCKET: break;
    }
    struct msghdr message = {.msg_iov = vectors, .msg_iovlen = (size_t)count};
    if (transfer->is_write) return sendmsg(host_fd, &message, MSG_NOSIGNAL);
    ssize_t size = recvmsg(host_fd, &message, transfer->socket_flags);
    if (size >= 0) transfer->socket_flags = message.msg_flags;
    return size;
}

static int run_transfer(const WasiCall *call, Transfer *transfer, uint32_t fd, GuestPointer guest_vectors,
                        uint32_t count, GuestPointer out_size) {
    struct {
        GuestPointer data;
        uint32_t size;
    } guest_vector;
    const uint8_t *source = GUEST_BYTES(call, guest_vectors, count * sizeof guest_vector);
    uint8_t *size_address = GUEST_BYTES(call, out_size, 4);
    /* Further vectors are left to the guest's next call, as after any partial transfer. */
    struct iovec vectors[IOV_MAX];
    if (count > IOV_MAX) count = IOV_MAX;
    size_t total_size = 0;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(&guest_vector, source + i * sizeof guest_vector, sizeof guest_vector);
        vectors[i] = (struct iovec){GUEST_BYTES(call, guest_vector.data, guest_vector.size), guest_vector.size};
        total_size += guest_vector.size;
    }
    Rights rights = transfer->is_write ? RIGHT_FD_WRITE : RIGHT_FD_READ;
    const FileDescriptor *descriptor =
        GUEST_DESCRIPTOR(call, fd, transfer->kind == TRANSFER_POSITIONED ? rights | RIGHT_FD_SEEK : rights);

    /* Waiting in `poll` instead of in `read` lets an interrupt end the wait. */
    bool must_wait = descriptor->type != FILETYPE_REGULAR_FILE && total_size > 0 &&
                     (!transfer->is_write || (descriptor->flags & FDFLAG_NONBLOCK));
    for (;; must_wait = true) {
        if (must_wait) TRY_ERRNO(wasi_wait_until_ready(call, descriptor, transfer->is_write ? POLLOUT : POLLIN));
        ssize_t size = attempt_transfer(transfer, descriptor->host_fd, vectors, (int)count);
        if (size >= 0) {
            store_u32(size_address, (uint32_t)size);
            return 0;
        }
        if (errno != EAGAIN && errno != EINTR) return errno;
    }
}

int wasi_fd_read(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, GuestPointer out_size) {
    return run_transfer(call, &(Transfer){TRANSFER_SEQUENTIAL}, fd, vectors, count, out_size);
}

int wasi_fd_write(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, GuestPointer out_size) {
    return run_transfer(call, &(Transfer){TRANSFER_SEQUENTIAL, .is_write = true}, fd, vectors, count, out_size);
}

int wasi_fd_pread(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, uint64_t offset,
                  GuestPointer out_size) {
    return run_transfer(call, &(Transfer){TRANSFER_POSITIONED, .offset = (off_t)offset}, fd, vectors, count, out_size);
}

int wasi_fd_pwrite(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, uint64_t offset,
                   GuestPointer out_size) {
    Transfer transfer = {TRANSFER_POSITIONED, .is_write = true, .offset = (off_t)offset};
    return run_transfer(call, &transfer, fd, vectors, count, out_size);
}

/* ---- Sockets. A guest cannot create one, but a standard stream may be one. */

int wasi_sock_recv(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, uint32_t flags,
                   GuestPointer out_size, GuestPointer out_flags) {
    enum : uint32_t { RECV_PEEK = 1, RECV_WAITALL = 2 };
    uint8_t *flags_address = GUEST_BYTES(call, out_flags, 2);
    if (flags & ~(RECV_PEEK | RECV_WAITALL)) return EINVAL;
    Transfer transfer = {TRANSFER_SOCKET,
                         .socket_flags = (flags & RECV_PEEK ? MSG_PEEK : 0) | (flags & RECV_WAITALL ? MSG_WAITALL : 0)};
    TRY_ERRNO(run_transfer(call, &transfer, fd, vectors, count, out_size));
    uint16_t is_truncated = (transfer.socket_flags & MSG_TRUNC) != 0;
    memcpy(flags_address, &is_truncated, sizeof is_truncated);
    return 0;
}

int wasi_sock_send(const WasiCall *call, uint32_t fd, GuestPointer vectors, uint32_t count, uint32_t flags,
                   GuestPointer out_size) {
    if (flags != 0) return EINVAL;
    return run_transfer(call, &(Transfer){TRANSFER_SOCKET, .is_write = true}, fd, vectors, count, out_size);
}

int wasi_sock_shutdown(const WasiCall *call, uint32_t fd, uint32_t directions) {
    static const int host_directions[] = {[1] = SHUT_RD, [2] = SHUT_WR, [3] = SHUT_RDWR};
    int host_fd = GUEST_DESCRIPTOR(call, fd, RIGHT_SOCK_SHUTDOWN)->host_fd;
    if (directions < 1 || directions > 3) return EINVAL;
    return get_errno(shutdown(host_fd, host_directions[directions]));
}

int wasi_sock_accept(const WasiCall *call, uint32_t fd, uint32_t flags, GuestPointer out_fd) {
    uint8_t *fd_address = GUEST_BYTES(call, out_fd, 4);
    const FileDescriptor *listener = GUEST_DESCRIPTOR(call, fd, RIGHT_SOCK_ACCEPT);
    if (flags & ~(uint32_t)FDFLAG_NONBLOCK) return EINVAL;
    int is_listening;
    TRY_ERRNO(get_errno(
        getsockopt(listener->host_fd, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &(socklen_t){sizeof is_listening})));
    if (!is_listening) return EINVAL;
    FileDescriptor connection = {.flags = (uint16_t)flags, .rights = RIGHTS_SOCKET};
    do {
        TRY_ERRNO(wasi_wait_until_ready(call, listener, POLLIN));
        connection.host_fd = accept4(listener->host_fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    } while (connection.host_fd < 0 && (errno == EAGAIN || errno == EINTR));
    TRY_ERRNO(get_errno(connection.host_fd));
    uint32_t connection_fd;
    TRY_ERRNO(wasi_add_descriptor(call->cx, call->wasi, connection, &connection_fd));
    store_u32(fd_address, connection_fd);
    return 0;
}
