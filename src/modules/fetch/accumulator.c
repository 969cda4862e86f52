/* modules/fetch/accumulator.c: joins the chunks of a body of unknown size as they arrive. The C library grows a large
 * block by remapping it, and the block becomes the ArrayBuffer, so each byte is copied once. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "runtime/object/array_buffer.h"

typedef struct Accumulator {
    Object object;
    uint8_t *bytes;
    size_t size, capacity;
} Accumulator;

static void release_bytes(Context *cx, void *bytes) {
    memory_free(&cx->memory, bytes);
}

static void finalize_accumulator(Context *cx, Object *object) {
    release_bytes(cx, ((Accumulator *)object)->bytes);
}

static const ObjectClass accumulator_class = {
    .name = "Accumulator", .size = sizeof(Accumulator), .finalize = finalize_accumulator};

static Accumulator *require_accumulator(Context *cx, Value value) {
    Accumulator *accumulator = as_instance(value, &accumulator_class);
    if (!accumulator) FAIL(throw_type_error(cx, "%V is not an accumulator", value));
    return accumulator;
}

static bool resize_accumulator(Context *cx, Accumulator *accumulator, size_t capacity) {
    accumulator->bytes = TRY(memory_resize(&cx->memory, accumulator->bytes, capacity));
    accumulator->capacity = capacity;
    return true;
}

static Value create_accumulator(Context *cx, const Args *args) {
    return cell_value(object_create(cx, &accumulator_class, nullptr));
}

/* (accumulator, bytes) */
static Value append_chunk(Context *cx, const Args *args) {
    Accumulator *accumulator = TRY(require_accumulator(cx, arg(args, 0)));
    Bytes chunk;
    TRY(bytes_of(cx, arg(args, 1), &chunk));
    size_t size = accumulator->size + chunk.size;
    if (size > BUFFER_MAX_LENGTH) return throw_range_error(cx, "A body of %zu bytes does not fit in a buffer", size);
    if (size > accumulator->capacity && !resize_accumulator(cx, accumulator, size + size / 4)) {
        heap_collect(&cx->heap, true);
        if (!resize_accumulator(cx, accumulator, size + size / 16)) return throw_out_of_memory(cx);
    }
    if (chunk.size) memcpy(accumulator->bytes + accumulator->size, chunk.data, chunk.size);
    accumulator->size = size;
    heap_add_pressure(&cx->heap, chunk.size);
    return VALUE_UNDEFINED;
}

/* (accumulator): moves its content into an ArrayBuffer. */
static Value take_buffer(Context *cx, const Args *args) {
    Accumulator *accumulator = TRY(require_accumulator(cx, arg(args, 0)));
    if (!resize_accumulator(cx, accumulator, accumulator->size)) return throw_out_of_memory(cx);
    uint8_t *bytes = accumulator->bytes;
    size_t size = accumulator->size;
    accumulator->bytes = nullptr;
    accumulator->size = accumulator->capacity = 0;
    return cell_value(array_buffer_wrap(cx, bytes, size, release_bytes, bytes));
}

const PropertySpec accumulator_binding[] = {
    METHOD("create", create_accumulator, 0),
    METHOD("append", append_chunk, 2),
    METHOD("takeBuffer", take_buffer, 1),
    {},
};
