/* ArrayBuffer and SharedArrayBuffer. A method's variant tells whose it is. */
#include "builtins/typed_array.h"
#include "runtime/interpreter/wasm_hooks.h"

enum { SHARED = 1, KEEPS_MAXIMUM = 2 };

static ArrayBuffer *this_buffer(Context *cx, const Args *args) {
    return this_instance(cx, args, callee_variant(args) & SHARED ? &shared_buffer_class : &array_buffer_class);
}

static bool require_attached(Context *cx, ArrayBuffer *buffer) {
    return !buffer->is_detached || throw_detached(cx);
}

static Value construct_buffer(Context *cx, const Args *args, bool is_shared) {
    int64_t length, max_length = -1;
    TRY(require_new(cx, args) && to_index(cx, arg(args, 0), "array buffer length", &length));
    Value maximum =
        is_object(arg(args, 1)) ? TRY(get_option(cx, args->values[1], ATOM(maxByteLength))) : VALUE_UNDEFINED;
    if (!is_undefined(maximum)) TRY(to_index(cx, maximum, "array buffer max length", &max_length));
    return cell_value(array_buffer_create(cx, args->new_target, (size_t)length,
                                          max_length < 0 ? LENGTH_NONE : (size_t)max_length, is_shared));
}

static Value array_buffer_constructor(Context *cx, const Args *args) {
    return construct_buffer(cx, args, false);
}

static Value shared_buffer_constructor(Context *cx, const Args *args) {
    return construct_buffer(cx, args, true);
}

static Value buffer_is_view(Context *cx, const Args *args) {
    return boolean_value(as_any_view(arg(args, 0)));
}

static Value buffer_byte_length(Context *cx, const Args *args) {
    return int64_value((int64_t)array_buffer_length(TRY(this_buffer(cx, args))));
}

static Value buffer_max_byte_length(Context *cx, const Args *args) {
    ArrayBuffer *buffer = TRY(this_buffer(cx, args));
    return int64_value(
        (int64_t)(buffer->is_detached || buffer->max_length == LENGTH_NONE ? buffer->length : buffer->max_length));
}

static Value buffer_is_resizable(Context *cx, const Args *args) {
    return boolean_value(TRY(this_buffer(cx, args))->max_length != LENGTH_NONE);
}

static Value buffer_is_detached(Context *cx, const Args *args) {
    return boolean_value(TRY(this_buffer(cx, args))->is_detached);
}

static bool grow_shared(SharedBlock *block, size_t length) {
    size_t current = block->length;
    while (current <= length && !atomic_compare_exchange_weak(&block->length, &current, length)) continue;
    return current <= length;
}

static Value buffer_resize(Context *cx, const Args *args) {
    ArrayBuffer *buffer = TRY(this_buffer(cx, args));
    if (buffer->max_length == LENGTH_NONE)
        return throw_incompatible_receiver(cx, args, object_class(&buffer->object)->name);
    int64_t length;
    TRY(to_index(cx, arg(args, 0), "array buffer length", &length) && require_attached(cx, buffer));
    if (buffer->is_linear_memory) return undefined_unless_failed(wasm_resize_buffer(cx, buffer, (size_t)length));
    if ((size_t)length > buffer->max_length || (buffer->shared && !grow_shared(buffer->shared, (size_t)length)))
        return throw_range_error(cx, "%s.prototype.%V: Invalid length parameter", object_class(&buffer->object)->name,
                                 callee_name(args));
    if (!buffer->shared) TRY(array_buffer_resize(cx, buffer, (size_t)length));
    return VALUE_UNDEFINED;
}

static Value buffer_slice(Context *cx, const Args *args) {
    ArrayBuffer *buffer = TRY(this_buffer(cx, args));
    int64_t length = (int64_t)array_buffer_length(buffer), from, to;
    TRY(require_attached(cx, buffer));
    TRY(to_relative_index(cx, arg(args, 0), length, 0, &from) &&
        to_relative_index(cx, arg(args, 1), length, length, &to));
    int64_t count = MAX(to - from, 0);
    Value constructor = TRY(
        species_constructor(cx, &buffer->object, buffer->shared ? INTRINSIC_SharedArrayBuffer : INTRINSIC_ArrayBuffer));
    ArrayBuffer *result = as_instance(TRY(construct(cx, constructor, constructor, VALUES(int64_value(count)))),
                                      object_class(&buffer->object));
    if (!result || result == buffer || (result->shared && result->shared == buffer->shared))
        return throw_type_error(cx, "The species constructor did not make a new buffer");
    TRY(require_attached(cx, result) && require_attached(cx, buffer));
    if (array_buffer_length(result) < (size_t)count)
        return throw_type_error(cx, "The species constructor made too short a buffer");
    count = MIN(count, (int64_t)array_buffer_length(buffer) - from);
    if (count > 0) memmove(result->data, buffer->data + from, (size_t)count);
    return cell_value(result);
}

/* Spec: ArrayBufferCopyAndDetach */
static Value buffer_transfer(Context *cx, const Args *args) {
    ArrayBuffer *buffer = TRY(this_buffer(cx, args));
    int64_t length = (int64_t)buffer->length;
    if (!is_undefined(arg(args, 0))) TRY(to_index(cx, args->values[0], "array buffer length", &length));
    TRY(require_attached(cx, buffer));
    if (buffer->is_pinned) return throw_type_error(cx, "This ArrayBuffer cannot be detached");
    size_t max_length = callee_variant(args) & KEEPS_MAXIMUM ? buffer->max_length : LENGTH_NONE;
    if ((size_t)length == buffer->length && max_length == buffer->max_length)
        return cell_value(array_buffer_move(cx, buffer));
    ArrayBuffer *result = TRY(array_buffer_create(cx, VALUE_UNDEFINED, (size_t)length, max_length, false));
    memcpy(result->data, buffer->data, MIN(result->length, buffer->length));
    array_buffer_detach(buffer);
    return cell_value(result);
}

#define BUFFER_METHODS(whose, can_resize, resize)                                                             \
    GETTER_VARIANT("byteLength", buffer_byte_length, whose), METHOD_VARIANT("slice", buffer_slice, 2, whose), \
        GETTER_VARIANT("maxByteLength", buffer_max_byte_length, whose),                                       \
        GETTER_VARIANT(can_resize, buffer_is_resizable, whose), METHOD_VARIANT(resize, buffer_resize, 1, whose)

static const PropertySpec statics[] = {METHOD("isView", buffer_is_view, 1), SPECIES_GETTER, {0}};

static const PropertySpec methods[] = {
    BUFFER_METHODS(0, "resizable", "resize"),
    METHOD_VARIANT("transfer", buffer_transfer, 0, KEEPS_MAXIMUM),
    METHOD("transferToFixedLength", buffer_transfer, 0),
    GETTER("detached", buffer_is_detached),
    TO_STRING_TAG("ArrayBuffer"),
    {0},
};

static const PropertySpec shared_statics[] = {SPECIES_GETTER, {0}};
static const PropertySpec shared_methods[] = {
    BUFFER_METHODS(SHARED, "growable", "grow"), TO_STRING_TAG("SharedArrayBuffer"), {0}};

DEFINE_CLASS(ArrayBuffer, array_buffer_constructor, 1, statics, methods);
DEFINE_CLASS(SharedArrayBuffer, shared_buffer_constructor, 1, shared_statics, shared_methods);
