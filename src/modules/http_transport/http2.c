/* modules/http_transport/http2.c: an HTTP/2 session on nghttp2, with no I/O of its own. A script passes input to
 * `receive` and writes what `send` returns. nghttp2's callbacks run no script: they append to an array of events. */
#include "base/library.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"

#include <nghttp2/nghttp2.h>

/* clang-format off */
#define NGHTTP2_FUNCTIONS(X) \
    X(nghttp2_session_callbacks_new) X(nghttp2_session_callbacks_del) \
    X(nghttp2_session_callbacks_set_on_begin_headers_callback) X(nghttp2_session_callbacks_set_on_header_callback) \
    X(nghttp2_session_callbacks_set_on_frame_recv_callback) \
    X(nghttp2_session_callbacks_set_on_data_chunk_recv_callback) \
    X(nghttp2_session_callbacks_set_on_stream_close_callback) X(nghttp2_option_new) X(nghttp2_option_del) \
    X(nghttp2_option_set_no_auto_window_update) X(nghttp2_session_client_new3) X(nghttp2_session_del) \
    X(nghttp2_session_mem_recv) X(nghttp2_session_mem_send) X(nghttp2_submit_settings) X(nghttp2_submit_request) \
    X(nghttp2_submit_rst_stream) X(nghttp2_session_resume_data) X(nghttp2_session_consume_stream) \
    X(nghttp2_session_consume_connection) X(nghttp2_session_set_local_window_size) \
    X(nghttp2_session_get_remote_settings) X(nghttp2_session_check_request_allowed) X(nghttp2_session_want_read) \
    X(nghttp2_strerror) X(nghttp2_http2_strerror)
/* clang-format on */

LIBRARY_DECLARE(nghttp2, NGHTTP2_FUNCTIONS);
LIBRARY_DEFINE(nghttp2, NGHTTP2_FUNCTIONS, "libnghttp2.so.14", "libnghttp2-14");

/* modules/http_transport/http2.js has the same numbers. An event is its number, a stream id and the value below. */
typedef enum : uint8_t {
    EVENT_HEADERS, /* "name\nvalue\n" for each field, pseudo-headers first */
    EVENT_DATA,    /* a Buffer */
    EVENT_END,     /* undefined; the peer has ended its side of the stream */
    EVENT_CLOSE,   /* the name of the error code */
    EVENT_DRAIN,   /* undefined; the chunk from `write` has been framed */
} Event;

constexpr int32_t STREAM_WINDOW_SIZE = 1 << 20;
constexpr int32_t CONNECTION_WINDOW_SIZE = 1 << 24;
/* `send` returns once it has this many bytes. */
constexpr size_t OUTPUT_BATCH_SIZE = 1 << 16;

/* The body data that a stream has yet to send. */
typedef struct Upload {
    int32_t stream_id;
    Text chunk;
    size_t offset;
    bool is_last;
} Upload;

typedef struct Session {
    Object object;
    Context *cx;
    nghttp2_session *nghttp2; /* null once closed */
    Array *events;            /* during `receive` and `send`; a C local keeps it alive */
    Text fields;
    size_t max_fields_size;
    VECTOR(Upload) uploads;
} Session;

static void finalize_session(Context *cx, Object *object) {
    Session *session = (Session *)object;
    if (session->nghttp2) nghttp2.nghttp2_session_del(session->nghttp2);
    session->nghttp2 = nullptr;
    text_free(&session->fields);
    while (session->uploads.count) text_free(&session->uploads.items[--session->uploads.count].chunk);
    VECTOR_FREE(&cx->memory, &session->uploads);
}

static const ObjectClass session_class = {
    .name = "Http2Session", .size = sizeof(Session), .finalize = finalize_session};

static Upload *find_upload(Session *session, int32_t stream_id) {
    for (uint32_t i = 0; i < session->uploads.count; i++) {
        if (session->uploads.items[i].stream_id == stream_id) return &session->uploads.items[i];
    }
    return nullptr;
}

static void remove_upload(Session *session, Upload *upload) {
    if (!upload) return;
    text_free(&upload->chunk);
    *upload = session->uploads.items[--session->uploads.count];
}

/* ---- nghttp2's callbacks */

static void *allocate_block(size_t size, void *memory) {
    return memory_alloc(memory, size);
}

static void *allocate_zeroed_block(size_t count, size_t size, void *memory) {
    return ckd_mul(&size, count, size) ? nullptr : memory_alloc_zeroed(memory, size);
}

static void *resize_block(void *block, size_t size, void *memory) {
    return memory_resize(memory, block, size);
}

static void free_block(void *block, void *memory) {
    memory_free(memory, block);
}

static int add_event(Session *session, Event event, int32_t stream_id, Value value) {
    bool is_added = value && array_push(session->cx, session->events, int_value(event)) &&
                    array_push(session->cx, session->events, int_value(stream_id)) &&
                    array_push(session->cx, session->events, value);
    return is_added ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int on_begin_headers(nghttp2_session *, const nghttp2_frame *, void *session) {
    ((Session *)session)->fields.length = 0;
    return 0;
}

/* nghttp2 has rejected any field that contains a line feed. */
static int on_header(nghttp2_session *, const nghttp2_frame *, const uint8_t *name, size_t name_size,
                     const uint8_t *value, size_t value_size, uint8_t, void *data) {
    Session *session = data;
    if (session->fields.length + name_size + value_size > session->max_fields_size)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    text_append(&session->fields, name, name_size);
    text_append(&session->fields, "\n", 1);
    text_append(&session->fields, value, value_size);
    text_append(&session->fields, "\n", 1);
    return session->fields.failed ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static int on_frame(nghttp2_session *, const nghttp2_frame *frame, void *data) {
    Session *session = data;
    if (frame->hd.type == NGHTTP2_HEADERS) {
        String *fields = string_from_latin1(session->cx, text_string(&session->fields), session->fields.length);
        int error = add_event(session, EVENT_HEADERS, frame->hd.stream_id, cell_value(fields));
        if (error) return error;
    } else if (frame->hd.type != NGHTTP2_DATA) {
        return 0;
    }
    return frame->hd.flags & NGHTTP2_FLAG_END_STREAM
               ? add_event(session, EVENT_END, frame->hd.stream_id, VALUE_UNDEFINED)
               : 0;
}

/* Only a stream's own window applies backpressure, so that one unread body does not block the other streams. */
static int on_data(nghttp2_session *, uint8_t, int32_t stream_id, const uint8_t *bytes, size_t size, void *data) {
    Session *session = data;
    if (nghttp2.nghttp2_session_consume_connection(session->nghttp2, size)) return NGHTTP2_ERR_CALLBACK_FAILURE;
    return add_event(session, EVENT_DATA, stream_id, cell_value(buffer_new(session->cx, bytes, size)));
}

static int on_stream_close(nghttp2_session *, int32_t stream_id, uint32_t code, void *data) {
    Session *session = data;
    remove_upload(session, find_upload(session, stream_id));
    return add_event(session, EVENT_CLOSE, stream_id, text_value(session->cx, nghttp2.nghttp2_http2_strerror(code)));
}

static ssize_t read_upload(nghttp2_session *, int32_t stream_id, uint8_t *out, size_t capacity, uint32_t *flags,
                           nghttp2_data_source *, void *data) {
    Session *session = data;
    Upload *upload = find_upload(session, stream_id);
    if (!upload) return NGHTTP2_ERR_DEFERRED;
    size_t size = MIN(capacity, upload->chunk.length - upload->offset);
    memcpy(out, text_string(&upload->chunk) + upload->offset, size);
    upload->offset += size;
    if (upload->offset < upload->chunk.length) return (ssize_t)size;
    if (upload->is_last) *flags |= NGHTTP2_DATA_FLAG_EOF;
    remove_upload(session, upload);
    return add_event(session, EVENT_DRAIN, stream_id, VALUE_UNDEFINED) ? NGHTTP2_ERR_CALLBACK_FAILURE : (ssize_t)size;
}

/* ---- The binding */

static Value throw_session_error(Context *cx, ssize_t error) {
    if (cx->exception || cx->termination) return EXCEPTION;
    return throw_coded(cx, INTRINSIC_Error, "ERR_HTTP2_ERROR", "%s", nghttp2.nghttp2_strerror((int)error));
}

static Session *require_session(Context *cx, const Args *args) {
    Session *session = as_instance(arg(args, 0), &session_class);
    if (!session || !session->nghttp2) FAIL(throw_type_error(cx, "%V is not an open HTTP/2 session", arg(args, 0)));
    return session;
}

static int open_client(Session *session) {
    nghttp2_session_callbacks *callbacks = nullptr;
    nghttp2_option *option = nullptr;
    int error = nghttp2.nghttp2_session_callbacks_new(&callbacks);
    if (!error) error = nghttp2.nghttp2_option_new(&option);
    if (!error) {
        nghttp2.nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
        nghttp2.nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2.nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2.nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2.nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
        nghttp2.nghttp2_option_set_no_auto_window_update(option, true);
        nghttp2_mem allocator = {&session->cx->memory, allocate_block, free_block, allocate_zeroed_block, resize_block};
        nghttp2_session *created;
        error = nghttp2.nghttp2_session_client_new3(&created, callbacks, session, option, &allocator);
        if (!error) session->nghttp2 = created;
    }
    nghttp2.nghttp2_option_del(option);
    nghttp2.nghttp2_session_callbacks_del(callbacks);
    return error;
}

/* (maximum size of a header block) */
static Value create_client(Context *cx, const Args *args) {
    static const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                                                      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW_SIZE}};
    if (!LIBRARY_LOAD(nghttp2)) return throw_error(cx, INTRINSIC_Error, "%s", nghttp2.library.error);
    Session *session = object_create(cx, &session_class, nullptr);
    session->cx = cx;
    session->fields.memory = &cx->memory;
    session->max_fields_size = (size_t)MAX(int_arg(args, 0), 0);
    int error = open_client(session);
    if (!error)
        error = nghttp2.nghttp2_submit_settings(session->nghttp2, 0, settings, sizeof settings / sizeof *settings);
    if (!error) error = nghttp2.nghttp2_session_set_local_window_size(session->nghttp2, 0, 0, CONNECTION_WINDOW_SIZE);
    return error ? throw_session_error(cx, error) : cell_value(session);
}

/* (session, bytes of "name\nvalue\n" for each field, whether `write` will supply a body): the stream id. */
static Value submit_request(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    Bytes lines;
    TRY(bytes_of(cx, arg(args, 1), &lines));
    VECTOR(nghttp2_nv) fields = {};
    bool is_complete = true;
    for (uint8_t *name = lines.data, *end = name + lines.size; is_complete && name < end;) {
        uint8_t *name_end = memchr(name, '\n', (size_t)(end - name));
        uint8_t *value_end = name_end ? memchr(name_end + 1, '\n', (size_t)(end - name_end - 1)) : nullptr;
        if (!value_end) break;
        nghttp2_nv field = {name, name_end + 1, (size_t)(name_end - name), (size_t)(value_end - name_end - 1), 0};
        is_complete = VECTOR_PUSH(&cx->memory, &fields, field);
        name = value_end + 1;
    }
    const nghttp2_data_provider *body =
        to_boolean(arg(args, 2)) ? &(nghttp2_data_provider){.read_callback = read_upload} : nullptr;
    int32_t id = is_complete ? nghttp2.nghttp2_submit_request(session->nghttp2, nullptr, fields.items, fields.count,
                                                              body, nullptr)
                             : NGHTTP2_ERR_NOMEM;
    VECTOR_FREE(&cx->memory, &fields);
    return id < 0 ? throw_session_error(cx, id) : int_value(id);
}

/* (session, stream id, bytes, whether they are the last). Call it again only after EVENT_DRAIN. */
static Value write_body(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 2), &bytes));
    Upload upload = {int_arg(args, 1), {.memory = &cx->memory}, 0, to_boolean(arg(args, 3))};
    if (bytes.size) text_append(&upload.chunk, bytes.data, bytes.size);
    if (upload.chunk.failed || !VECTOR_PUSH(&cx->memory, &session->uploads, upload)) {
        text_free(&upload.chunk);
        return throw_out_of_memory(cx);
    }
    /* This fails harmlessly if the stream has not been deferred. */
    nghttp2.nghttp2_session_resume_data(session->nghttp2, upload.stream_id);
    return VALUE_UNDEFINED;
}

/* (session, bytes): an array of events. */
static Value receive_input(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    Array *events = session->events = array_new(cx, 0);
    Bytes bytes;
    TRY(bytes_of(cx, arg(args, 1), &bytes));
    ssize_t result = nghttp2.nghttp2_session_mem_recv(session->nghttp2, bytes.data, bytes.size);
    return result < 0 ? throw_session_error(cx, result) : cell_value(events);
}

/* (session): an array of events, followed by a Buffer to write, which is empty if there is no output. */
static Value take_output(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    Array *events = session->events = array_new(cx, 0);
    Text output = {.memory = &cx->memory};
    ssize_t size = 0;
    for (const uint8_t *bytes; output.length < OUTPUT_BATCH_SIZE && !output.failed &&
                               (size = nghttp2.nghttp2_session_mem_send(session->nghttp2, &bytes)) > 0;) {
        text_append(&output, bytes, (size_t)size);
    }
    Value buffer = size < 0        ? throw_session_error(cx, size)
                   : output.failed ? throw_out_of_memory(cx)
                                   : cell_value(buffer_new(cx, output.bytes, output.length));
    text_free(&output);
    TRY(buffer && array_push(cx, events, buffer));
    return cell_value(events);
}

/* (session, stream id, byte count): reopens the stream's window by that much. */
static Value consume_data(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    int error = nghttp2.nghttp2_session_consume_stream(session->nghttp2, int_arg(args, 1), (uint32_t)int_arg(args, 2));
    return error ? throw_session_error(cx, error) : VALUE_UNDEFINED;
}

/* (session, stream id) */
static Value cancel_stream(Context *cx, const Args *args) {
    Session *session = TRY(require_session(cx, args));
    remove_upload(session, find_upload(session, int_arg(args, 1)));
    int error = nghttp2.nghttp2_submit_rst_stream(session->nghttp2, 0, int_arg(args, 1), NGHTTP2_CANCEL);
    return error ? throw_session_error(cx, error) : VALUE_UNDEFINED;
}

/* (session): how many streams may be open at once, which is 0 after GOAWAY, or -1 if the session has ended. */
static Value get_stream_limit(Context *cx, const Args *args) {
    nghttp2_session *session = TRY(require_session(cx, args))->nghttp2;
    if (!nghttp2.nghttp2_session_want_read(session)) return int_value(-1);
    if (!nghttp2.nghttp2_session_check_request_allowed(session)) return int_value(0);
    return int64_value(nghttp2.nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS));
}

static Value close_session(Context *cx, const Args *args) {
    finalize_session(cx, &TRY(require_session(cx, args))->object);
    return VALUE_UNDEFINED;
}

const PropertySpec http2_binding[] = {
    METHOD("createClient", create_client, 1), METHOD("submitRequest", submit_request, 3),
    METHOD("write", write_body, 4),           METHOD("receive", receive_input, 2),
    METHOD("send", take_output, 1),           METHOD("consume", consume_data, 3),
    METHOD("cancel", cancel_stream, 2),       METHOD("getStreamLimit", get_stream_limit, 1),
    METHOD("close", close_session, 1),        {},
};
