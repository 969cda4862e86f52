/* modules/wasi/environment.c: the guest's arguments and environment, random bytes and scheduling. */
#include "host/bytes.h"
#include "modules/wasi/wasi.h"

#include <sched.h>
#include <sys/random.h>

/* Returns the UTF-8 of `list`, a string of NUL-terminated items, and their count. */
static int read_list(Context *cx, Value list, Bytes *out, uint32_t *out_count) {
    if (!bytes_of(cx, list, out)) return ENOMEM;
    *out_count = 0;
    for (size_t i = 0; i < out->size; i++) *out_count += out->data[i] == 0;
    return 0;
}

static int copy_list(const WasiCall *call, Value list, GuestPointer out_pointers, GuestPointer out_text) {
    Bytes text;
    uint32_t count;
    TRY_ERRNO(read_list(call->cx, list, &text, &count));
    uint8_t *pointers = GUEST_BYTES(call, out_pointers, count * sizeof(GuestPointer));
    uint8_t *text_address = GUEST_BYTES(call, out_text, text.size);
    if (count > 0) memcpy(text_address, text.data, text.size);
    for (size_t offset = 0; offset < text.size; offset += strlen((const char *)text.data + offset) + 1) {
        store_u32(pointers, out_text + (uint32_t)offset);
        pointers += sizeof(GuestPointer);
    }
    return 0;
}

static int measure_list(const WasiCall *call, Value list, GuestPointer out_count, GuestPointer out_size) {
    uint8_t *count_address = GUEST_BYTES(call, out_count, 4);
    uint8_t *size_address = GUEST_BYTES(call, out_size, 4);
    Bytes text;
    uint32_t count;
    TRY_ERRNO(read_list(call->cx, list, &text, &count));
    store_u32(count_address, count);
    store_u32(size_address, (uint32_t)text.size);
    return 0;
}

int wasi_args_get(const WasiCall *call, GuestPointer out_pointers, GuestPointer out_text) {
    return copy_list(call, call->wasi->arguments, out_pointers, out_text);
}

int wasi_args_sizes_get(const WasiCall *call, GuestPointer out_count, GuestPointer out_size) {
    return measure_list(call, call->wasi->arguments, out_count, out_size);
}

int wasi_environ_get(const WasiCall *call, GuestPointer out_pointers, GuestPointer out_text) {
    return copy_list(call, call->wasi->environment, out_pointers, out_text);
}

int wasi_environ_sizes_get(const WasiCall *call, GuestPointer out_count, GuestPointer out_size) {
    return measure_list(call, call->wasi->environment, out_count, out_size);
}

int wasi_random_get(const WasiCall *call, GuestPointer out_bytes, uint32_t size) {
    constexpr size_t MAX_CHUNK_SIZE = 1 << 20; /* bounds the delay before an interrupt is noticed */
    uint8_t *bytes = GUEST_BYTES(call, out_bytes, size);
    for (size_t offset = 0; offset < size;) {
        if (is_interrupted(call->cx)) return EINTR;
        ssize_t chunk_size =
            getrandom(bytes + offset, size - offset < MAX_CHUNK_SIZE ? size - offset : MAX_CHUNK_SIZE, 0);
        if (chunk_size < 0 && errno != EINTR) return errno;
        if (chunk_size > 0) offset += (size_t)chunk_size;
    }
    return 0;
}

int wasi_sched_yield(const WasiCall *call) {
    return get_errno(sched_yield());
}

/* A guest must not be able to stop or kill its host. */
int wasi_proc_raise(const WasiCall *call, uint32_t signal_number) {
    return ENOSYS;
}
