/* modules/http/parser.c: HTTP/1 messages, through llhttp. Parsing runs no script: it returns a flat array of events.
 * The header lines come as one string, which a script splits only if it reads them.
 *
 * Debian's llhttp 8 accepts framing on which proxies disagree, and which Node's llhttp 9 rejects. So everything but
 * body data reaches llhttp one line at a time, and this file decides where a line ends. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "modules/net/sockets.h"

#include <ctype.h>
#include <errno.h>
#include <llhttp.h>
#include <strings.h>
#include <sys/socket.h>

/* modules/http/common.js has the same numbers. Each event is followed by the values named here. */
enum {
    EVENT_HEAD,    /* method or status, URL or reason, header lines, flags */
    EVENT_BODY,    /* a Buffer */
    EVENT_END,     /* trailer lines */
    EVENT_UPGRADE, /* the bytes after the message */
    EVENT_ERROR,   /* code, reason, offset in the input, the input */
};
enum {
    FLAG_KEEP_ALIVE = 2,
    FLAG_UPGRADE = 4,
    FLAG_HOST = 8,
    FLAG_EXPECT = 16,
    FLAG_FRAMED_BODY = 32,
    MAJOR_SHIFT = 8,
    MINOR_SHIFT = 12,
};
typedef enum : uint8_t { VALIDATION_STRICT, VALIDATION_RELAXED, VALIDATION_INSECURE } Validation;
/* The values are those that llhttp expects from `on_headers_complete`. */
typedef enum : uint8_t { BODY_NORMAL, BODY_NONE, BODY_TUNNEL } BodyKind;

typedef enum : uint8_t {
    SECTION_IDLE, /* between messages */
    SECTION_START_LINE,
    SECTION_FIELDS, /* headers or trailers */
    SECTION_CHUNK_SIZE,
    SECTION_CHUNK_END,
    SECTION_CHUNK_DATA,
    SECTION_SIZED_BODY,
    SECTION_UNSIZED_BODY,
} Section;

/* Where the parser is in `size;name=value;name="value"`. */
typedef enum : uint8_t {
    EXTENSION_NONE,
    EXTENSION_START,
    EXTENSION_NAME,
    EXTENSION_VALUE,
    EXTENSION_QUOTED,
    EXTENSION_ESCAPED,
    EXTENSION_AFTER_QUOTE,
    EXTENSION_INVALID,
} ExtensionState;

constexpr size_t MAX_EXTENSIONS_SIZE = 16384;
/* llhttp 8 lacks this method, so it parses PATCH instead. The number is the one that llhttp 9 assigns. */
constexpr int METHOD_QUERY = 46;
static const char query_name[] = "QUERY";

typedef struct Parser {
    Object object;
    llhttp_t llhttp;
    Context *cx;
    Array *events; /* while executing; a C local keeps it alive */
    Text text;     /* the URL or reason, then "name\nvalue\n" for each header */
    size_t lines_start, name_start, value_start;
    size_t head_size, max_head_size, field_count, max_field_count, extensions_size;
    size_t column; /* how many bytes of the current line have been parsed */
    const char *error_code, *error_reason;
    int flags;
    Section section;
    Validation validation;
    BodyKind body_kind;
    ExtensionState extension_state;
    bool is_query, is_after_cr, has_length, has_coding;
    bool is_after_size, is_in_value, is_in_coding, is_feeding_tab;
} Parser;

static void finalize_parser(Context *cx, Object *object) {
    text_free(&((Parser *)object)->text);
}

static const ObjectClass parser_class = {.name = "HTTPParser", .size = sizeof(Parser), .finalize = finalize_parser};

/* Records the first error, which is permanent. Returns a failure for llhttp's callbacks. */
static int reject(Parser *parser, const char *code, const char *reason) {
    if (!parser->error_code) {
        parser->error_code = code;
        parser->error_reason = reason;
    }
    return -1;
}

static int add_event(Parser *parser, const Value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!values[i] || !array_push(parser->cx, parser->events, values[i])) return -1;
    }
    return 0;
}

static bool is_token_character(uint16_t unit) {
    return unit > ' ' && unit < 0x7F && !strchr("\"(),/:;<=>?@[\\]{}", unit);
}

static bool is_value_character(uint16_t unit) {
    return unit == '\t' || (unit >= ' ' && unit != 0x7F && unit <= 0xFF);
}

/* ---- llhttp's callbacks */

static int append_text(Parser *parser, const char *bytes, size_t size) {
    text_append(&parser->text, bytes, size);
    return parser->text.failed ? reject(parser, "HPE_INTERNAL", "Out of memory") : 0;
}

static int on_text(llhttp_t *llhttp, const char *bytes, size_t size) {
    Parser *parser = llhttp->data;
    parser->head_size += size;
    if (parser->head_size >= parser->max_head_size) return reject(parser, "HPE_HEADER_OVERFLOW", "Header overflow");
    return append_text(parser, bytes, size);
}

static int on_value_text(llhttp_t *llhttp, const char *bytes, size_t size) {
    Parser *parser = llhttp->data;
    if (parser->validation == VALIDATION_RELAXED && memchr(bytes, 0, size))
        return reject(parser, "HPE_INVALID_HEADER_TOKEN", "Invalid header value char");
    return on_text(llhttp, parser->is_feeding_tab ? "\t" : bytes, size);
}

static void clear_text(Parser *parser) {
    parser->text.length = parser->lines_start = parser->name_start = parser->head_size = parser->field_count = 0;
}

static int on_first_line(llhttp_t *llhttp) {
    Parser *parser = llhttp->data;
    parser->lines_start = parser->name_start = parser->text.length;
    return 0;
}

static bool is_current_name(const Parser *parser, const char *name) {
    size_t length = parser->text.length - parser->name_start;
    return length == strlen(name) && strncasecmp(parser->text.bytes + parser->name_start, name, length) == 0;
}

static int on_name(llhttp_t *llhttp) {
    Parser *parser = llhttp->data;
    if (++parser->field_count > parser->max_field_count)
        return reject(parser, "HPE_HEADER_OVERFLOW", "Header overflow");
    if (is_current_name(parser, "host")) parser->flags |= FLAG_HOST;
    if (is_current_name(parser, "expect")) parser->flags |= FLAG_EXPECT;
    bool is_length = is_current_name(parser, "content-length");
    bool is_coding = is_current_name(parser, "transfer-encoding");
    parser->has_length |= is_length;
    parser->has_coding |= is_coding;
    if (parser->validation != VALIDATION_INSECURE) {
        if (is_length && (llhttp->flags & F_TRANSFER_ENCODING))
            return reject(parser, "HPE_INVALID_CONTENT_LENGTH",
                          "Content-Length can't be present with Transfer-Encoding");
        if (is_coding && parser->has_length)
            return reject(parser, "HPE_INVALID_TRANSFER_ENCODING",
                          "Transfer-Encoding can't be present with Content-Length");
        /* Relaxed validation applies to this value only, and never to framing. */
        llhttp_set_lenient_headers(llhttp, parser->validation == VALIDATION_RELAXED && !is_length && !is_coding);
    }
    parser->is_in_value = true;
    parser->is_in_coding = is_coding;
    parser->value_start = parser->text.length + 1;
    return append_text(parser, "\n", 1);
}

static int on_value(llhttp_t *llhttp) {
    Parser *parser = llhttp->data;
    Text *text = &parser->text;
    while (text->length && (text->bytes[text->length - 1] == ' ' || text->bytes[text->length - 1] == '\t'))
        text->length--;
    parser->name_start = text->length + 1;
    return append_text(parser, "\n", 1);
}

static Value text_between(Parser *parser, size_t from, size_t to) {
    return cell_value(from < to ? string_from_latin1(parser->cx, parser->text.bytes + from, to - from) : EMPTY_STRING);
}

static int on_head(llhttp_t *llhttp) {
    Parser *parser = llhttp->data;
    bool is_request = llhttp->type == HTTP_REQUEST;
    int status = llhttp->status_code;
    BodyKind kind = is_request ? BODY_NORMAL : status < 200 ? BODY_NONE : parser->body_kind;
    if (!is_request && kind == BODY_NORMAL && (status == 204 || status == 304)) kind = BODY_NONE;
    if (kind != BODY_NORMAL) llhttp->flags |= F_SKIPBODY;
    int flags = parser->flags | llhttp->http_minor << MINOR_SHIFT | llhttp->http_major << MAJOR_SHIFT |
                (llhttp->upgrade ? FLAG_UPGRADE : 0) | (llhttp_should_keep_alive(llhttp) ? FLAG_KEEP_ALIVE : 0) |
                (parser->has_length || parser->has_coding ? FLAG_FRAMED_BODY : 0);
    int code = !is_request ? status : parser->is_query ? METHOD_QUERY : llhttp->method;
    int error =
        add_event(parser, VALUES(int_value(EVENT_HEAD), int_value(code), text_between(parser, 0, parser->lines_start),
                                 text_between(parser, parser->lines_start, parser->text.length), int_value(flags)));
    clear_text(parser);
    /* If the message has no body, `on_end` follows at once. */
    bool is_sized = (llhttp->flags & (F_CONTENT_LENGTH | F_TRANSFER_ENCODING)) == F_CONTENT_LENGTH;
    parser->section = llhttp->flags & F_CHUNKED ? SECTION_CHUNK_SIZE
                      : is_sized                ? SECTION_SIZED_BODY
                                                : SECTION_UNSIZED_BODY;
    return error ? error : kind;
}

static int on_chunk_header(llhttp_t *llhttp) {
    ((Parser *)llhttp->data)->section = llhttp->content_length ? SECTION_CHUNK_DATA : SECTION_FIELDS;
    return 0;
}

static int on_chunk_complete(llhttp_t *llhttp) {
    ((Parser *)llhttp->data)->section = SECTION_CHUNK_SIZE;
    return 0;
}

static int on_body(llhttp_t *llhttp, const char *bytes, size_t size) {
    Parser *parser = llhttp->data;
    if (!size) return 0;
    return add_event(parser, VALUES(int_value(EVENT_BODY), cell_value(buffer_new(parser->cx, bytes, size))));
}

static int on_end(llhttp_t *llhttp) {
    Parser *parser = llhttp->data;
    parser->section = SECTION_IDLE;
    /* llhttp 8 retains the length of a body that it skipped, when an upgrade is declined. */
    llhttp->content_length = 0;
    return add_event(parser, VALUES(int_value(EVENT_END), text_between(parser, 0, parser->text.length)));
}

static const llhttp_settings_t settings = {
    .on_url = on_text,
    .on_status = on_text,
    .on_header_field = on_text,
    .on_header_value = on_value_text,
    .on_url_complete = on_first_line,
    .on_status_complete = on_first_line,
    .on_header_field_complete = on_name,
    .on_header_value_complete = on_value,
    .on_headers_complete = on_head,
    .on_chunk_header = on_chunk_header,
    .on_chunk_complete = on_chunk_complete,
    .on_body = on_body,
    .on_message_complete = on_end,
};

/* ---- Splitting the input. Each `parse_` function consumes a prefix of its input, and returns its size. */

static bool is_upgrading(const Parser *parser) {
    return llhttp_get_errno(&parser->llhttp) == HPE_PAUSED_UPGRADE;
}

static void record_error(Parser *parser, llhttp_errno_t error) {
    if (error && error != HPE_PAUSED_UPGRADE)
        reject(parser, llhttp_errno_name(error), llhttp_get_error_reason(&parser->llhttp));
}

/* Returns how many bytes llhttp accepted. */
static size_t feed_llhttp(Parser *parser, const char *bytes, size_t size) {
    if (parser->error_code || !size) return 0;
    llhttp_errno_t error = llhttp_execute(&parser->llhttp, bytes, size);
    record_error(parser, error);
    return error ? MIN(size, (size_t)(llhttp_get_error_pos(&parser->llhttp) - bytes)) : size;
}

static size_t parse_body(Parser *parser, const char *bytes, size_t size) {
    if (parser->section != SECTION_UNSIZED_BODY && parser->llhttp.content_length <= size) {
        size = parser->llhttp.content_length;
        if (parser->section == SECTION_CHUNK_DATA) parser->section = SECTION_CHUNK_END;
    }
    return feed_llhttp(parser, bytes, size);
}

static size_t parse_message_start(Parser *parser, const char *bytes) {
    if (*bytes == '\r' || *bytes == '\n') return 1;
    clear_text(parser);
    parser->flags = 0;
    parser->has_length = parser->has_coding = false;
    parser->is_query = parser->llhttp.type == HTTP_REQUEST && *bytes == *query_name;
    parser->section = SECTION_START_LINE;
    return 0;
}

static size_t parse_query_method(Parser *parser, const char *bytes) {
    if (*bytes != query_name[parser->column]) {
        reject(parser, "HPE_INVALID_METHOD", "Invalid method encountered");
        return 0;
    }
    return feed_llhttp(parser, &"PATCH"[parser->column++], 1);
}

/* A status code has exactly three digits. `size` excludes the line terminator. */
static bool is_valid_status_text(size_t column, const char *bytes, size_t size, bool is_line_end) {
    constexpr size_t START = sizeof "HTTP/1.1 " - 1;
    constexpr size_t END = START + 3;
    for (size_t i = MAX(column, START); i <= END && i < column + size; i++) {
        if (((unsigned)(bytes[i - column] - '0') < 10) != (i < END)) return false;
    }
    return !is_line_end || column + size >= END || column + size < START;
}

static size_t parse_start_line_text(Parser *parser, const char *bytes, size_t size, bool is_line_end) {
    size_t accepted = feed_llhttp(parser, bytes, size);
    if (parser->llhttp.type == HTTP_RESPONSE && !is_valid_status_text(parser->column, bytes, size, is_line_end))
        reject(parser, "HPE_INVALID_STATUS", "Invalid status code");
    return accepted;
}

static void check_field_start(Parser *parser, char first) {
    if (first == ':') reject(parser, "HPE_INVALID_HEADER_TOKEN", "Invalid header token");
    if ((first != ' ' && first != '\t') || parser->validation == VALIDATION_INSECURE) return;
    if (!parser->field_count && first == ' ' && !(parser->llhttp.flags & F_TRAILING))
        reject(parser, "HPE_UNEXPECTED_SPACE", "Unexpected space after start line");
    reject(parser, "HPE_INVALID_HEADER_TOKEN", "Unexpected whitespace after header value");
}

static size_t parse_field_text(Parser *parser, const char *bytes, size_t size, bool is_line_end) {
    if (size && !parser->column) check_field_start(parser, *bytes);
    size_t offset = 0;
    while (offset < size && !parser->error_code) {
        const char *tab = memchr(bytes + offset, '\t', size - offset);
        offset += feed_llhttp(parser, bytes + offset, (tab ? (size_t)(tab - bytes) : size) - offset);
        if (!tab) break;
        /* llhttp 8 does not recognize `chunked`, `close` or a length if a tab follows it. */
        parser->is_feeding_tab = parser->is_in_value;
        offset += feed_llhttp(parser, parser->is_in_value ? " " : "\t", 1);
        parser->is_feeding_tab = false;
    }
    bool is_empty_coding = parser->is_in_coding && parser->text.length == parser->value_start;
    if (is_line_end && is_empty_coding)
        reject(parser, "HPE_INVALID_TRANSFER_ENCODING", "Invalid `Transfer-Encoding` header value");
    return offset;
}

static ExtensionState advance_extension(ExtensionState state, uint8_t byte) {
    if (state == EXTENSION_QUOTED || state == EXTENSION_ESCAPED) {
        if (!is_value_character(byte)) return EXTENSION_INVALID;
        if (state == EXTENSION_ESCAPED) return EXTENSION_QUOTED;
        return byte == '"' ? EXTENSION_AFTER_QUOTE : byte == '\\' ? EXTENSION_ESCAPED : EXTENSION_QUOTED;
    }
    if (byte == ';') return EXTENSION_START;
    if (state == EXTENSION_AFTER_QUOTE) return EXTENSION_INVALID;
    if (is_token_character(byte)) return state == EXTENSION_VALUE ? state : EXTENSION_NAME;
    if (state == EXTENSION_VALUE) return byte == '"' ? EXTENSION_QUOTED : EXTENSION_INVALID;
    return byte == '=' ? EXTENSION_VALUE : EXTENSION_INVALID;
}

/* llhttp receives only the size: version 8 rejects some valid extensions, and accepts some invalid ones. */
static size_t parse_chunk_size_text(Parser *parser, const char *bytes, size_t size, bool is_line_end) {
    size_t offset = 0;
    if (parser->extension_state == EXTENSION_NONE) {
        const char *semicolon = memchr(bytes, ';', size);
        size_t length = semicolon ? (size_t)(semicolon - bytes) : size;
        while (offset < length && !parser->error_code) {
            if (parser->validation == VALIDATION_INSECURE && isblank((uint8_t)bytes[offset]) &&
                parser->column + offset) {
                parser->is_after_size = true;
            } else if (parser->is_after_size || !isxdigit((uint8_t)bytes[offset])) {
                reject(parser, "HPE_INVALID_CHUNK_SIZE", "Invalid character in chunk size");
            } else {
                feed_llhttp(parser, bytes + offset, 1);
            }
            offset++;
        }
        if ((semicolon || is_line_end) && !(parser->column + length))
            reject(parser, "HPE_INVALID_CHUNK_SIZE", "Invalid character in chunk size");
    }
    for (; offset < size && parser->extension_state != EXTENSION_INVALID; offset++) {
        ExtensionState state = parser->extension_state = advance_extension(parser->extension_state, bytes[offset]);
        parser->extensions_size += state != EXTENSION_START || parser->extensions_size;
    }
    ExtensionState state = parser->extension_state;
    bool is_incomplete = state == EXTENSION_START || state == EXTENSION_QUOTED || state == EXTENSION_ESCAPED;
    if (state == EXTENSION_INVALID || (is_line_end && is_incomplete))
        reject(parser, "HPE_STRICT", "Invalid character in chunk extensions");
    if (parser->extensions_size > MAX_EXTENSIONS_SIZE)
        reject(parser, "HPE_CHUNK_EXTENSIONS_OVERFLOW", "Chunk extensions overflow");
    return offset;
}

/* `terminator` is an LF with no CR before it, or a CR with no LF after it. */
static void reject_terminator(Parser *parser, char terminator) {
    bool lacks_cr = terminator == '\n';
    bool is_in_version = parser->lines_start && parser->llhttp.http_major;
    /* If the line is incomplete, llhttp names what is missing. No message can end in a start line. */
    if (parser->section == SECTION_START_LINE) feed_llhttp(parser, &terminator, 1);
    if (parser->section == SECTION_START_LINE && parser->llhttp.type == HTTP_REQUEST && is_in_version)
        reject(parser, lacks_cr ? "HPE_INVALID_VERSION" : "HPE_STRICT", "Expected CRLF after version");
    if (parser->section == SECTION_FIELDS) {
        bool has_value = parser->is_in_value && parser->text.length > parser->value_start;
        if (has_value && !lacks_cr) reject(parser, "HPE_LF_EXPECTED", "Missing expected LF after header value");
        if (has_value) reject(parser, "HPE_CR_EXPECTED", "Missing expected CR after header value");
        if (lacks_cr || (parser->column && !parser->is_in_value))
            reject(parser, "HPE_INVALID_HEADER_TOKEN", "Invalid header field char");
    }
    if (lacks_cr) reject(parser, "HPE_CR_EXPECTED", "Missing expected CR before LF");
    reject(parser, "HPE_STRICT", "Expected LF after CR");
}

static void finish_line(Parser *parser) {
    if (parser->section == SECTION_START_LINE) parser->section = SECTION_FIELDS;
    parser->column = parser->extensions_size = 0;
    parser->extension_state = EXTENSION_NONE;
    parser->is_after_cr = parser->is_after_size = parser->is_in_value = parser->is_in_coding = false;
    feed_llhttp(parser, "\r\n", 2);
    if (parser->validation == VALIDATION_RELAXED) llhttp_set_lenient_headers(&parser->llhttp, false);
}

static size_t parse_line(Parser *parser, const char *bytes, size_t size) {
    if (parser->is_after_cr) {
        bool allows_bare_cr = parser->validation == VALIDATION_INSECURE && !parser->is_in_value;
        if (*bytes != '\n' && !allows_bare_cr) reject_terminator(parser, '\r');
        finish_line(parser);
        return *bytes == '\n';
    }
    const char *lf = memchr(bytes, '\n', size);
    size_t length = lf ? (size_t)(lf - bytes) : size;
    const char *cr = memchr(bytes, '\r', length);
    if (cr) length = (size_t)(cr - bytes);
    size_t accepted = parser->section == SECTION_FIELDS       ? parse_field_text(parser, bytes, length, cr || lf)
                      : parser->section == SECTION_START_LINE ? parse_start_line_text(parser, bytes, length, cr || lf)
                      : parser->section == SECTION_CHUNK_SIZE ? parse_chunk_size_text(parser, bytes, length, cr || lf)
                                                              : feed_llhttp(parser, bytes, length);
    if (parser->error_code) return accepted;
    parser->column += length;
    if (cr) {
        parser->is_after_cr = true;
    } else if (lf && parser->validation == VALIDATION_INSECURE) {
        finish_line(parser);
    } else if (lf) {
        reject_terminator(parser, '\n');
        return length;
    }
    return length + (cr || lf);
}

static size_t parse_input(Parser *parser, const char *bytes, size_t size) {
    size_t offset = 0;
    while (offset < size && !parser->error_code && !is_upgrading(parser)) {
        if (parser->section == SECTION_IDLE) {
            offset += parse_message_start(parser, bytes + offset);
        } else if (parser->section >= SECTION_CHUNK_DATA) {
            offset += parse_body(parser, bytes + offset, size - offset);
        } else if (parser->section == SECTION_START_LINE && parser->is_query && parser->column < strlen(query_name)) {
            offset += parse_query_method(parser, bytes + offset);
        } else {
            offset += parse_line(parser, bytes + offset, size - offset);
        }
    }
    return offset;
}

/* ---- The binding */

static Parser *require_parser(Context *cx, Value value) {
    Parser *parser = as_instance(value, &parser_class);
    if (!parser) FAIL(throw_type_error(cx, "%V is not an HTTP parser", value));
    return parser;
}

/* With null `bytes`, the input has ended. */
Value http_parser_execute(Context *cx, Value value, const char *bytes, size_t size) {
    Parser *parser = TRY(require_parser(cx, value));
    Array *events = parser->events = array_new(cx, 12);
    size_t offset = bytes ? parse_input(parser, bytes, size) : 0;
    if (!bytes && !parser->error_code) record_error(parser, llhttp_finish(&parser->llhttp));
    if (cx->exception || cx->termination) return EXCEPTION;
    if (parser->error_code) {
        TRY(!add_event(parser, VALUES(int_value(EVENT_ERROR), text_value(cx, parser->error_code),
                                      text_value(cx, parser->error_reason), int64_value((int64_t)offset),
                                      cell_value(buffer_new(cx, bytes, size)))));
    } else if (bytes && is_upgrading(parser)) {
        llhttp_resume_after_upgrade(&parser->llhttp);
        Value rest = cell_value(buffer_new(cx, bytes + offset, size - offset));
        TRY(!add_event(parser, VALUES(int_value(EVENT_UPGRADE), rest)));
    }
    return cell_value(events);
}

/* (whether it parses requests, maximum head size, Validation, maximum header count or 0) */
static Value create(Context *cx, const Args *args) {
    Parser *parser = object_create(cx, &parser_class, nullptr);
    llhttp_init(&parser->llhttp, to_boolean(arg(args, 0)) ? HTTP_REQUEST : HTTP_RESPONSE, &settings);
    parser->llhttp.data = parser;
    parser->cx = cx;
    parser->text.memory = &cx->memory;
    parser->max_head_size = (size_t)MIN(MAX(number_arg(args, 1), 0), INT32_MAX);
    parser->validation = (Validation)int_arg(args, 2);
    parser->max_field_count = int_arg(args, 3) > 0 ? (size_t)int_arg(args, 3) : SIZE_MAX;
    if (parser->validation == VALIDATION_INSECURE) {
        parser->llhttp.lenient_flags =
            LENIENT_HEADERS | LENIENT_CHUNKED_LENGTH | LENIENT_KEEP_ALIVE | LENIENT_TRANSFER_ENCODING | LENIENT_VERSION;
    }
    return cell_value(parser);
}

/* (parser, bytes, or nothing at the end) */
static Value execute(Context *cx, const Args *args) {
    Bytes bytes = {};
    if (args->count > 1) TRY(bytes_of(cx, args->values[1], &bytes));
    const char *input = args->count > 1 && !bytes.data ? "" : (const char *)bytes.data;
    return http_parser_execute(cx, arg(args, 0), input, bytes.size);
}

/* (parser, the BodyKind of the next response) */
static Value set_body_kind(Context *cx, const Args *args) {
    TRY(require_parser(cx, arg(args, 0)))->body_kind = (BodyKind)int_arg(args, 1);
    return VALUE_UNDEFINED;
}

static Value is_in_message(Context *cx, const Args *args) {
    return boolean_value(TRY(require_parser(cx, arg(args, 0)))->section != SECTION_IDLE);
}

/* Their names, by number. */
static Value make_methods(Context *cx, const PropertySpec *row) {
    Array *names = array_new(cx, 0);
#define AS_ENTRY(number, id, name) TRY(object_set_index(cx, &names->object, number, key_from_c(cx, #name)));
    HTTP_METHOD_MAP(AS_ENTRY)
    AS_ENTRY(METHOD_QUERY, QUERY, QUERY)
    return cell_value(names);
}

/* (text, whether it is a name): whether a header may hold it. */
static Value is_valid(Context *cx, const Args *args) {
    if (!is_string(arg(args, 0))) return VALUE_FALSE;
    Chars text = string_chars(cx, as_string(args->values[0]));
    bool is_token = to_boolean(arg(args, 1));
    for (uint32_t i = 0; i < text.length; i++) {
        uint16_t unit = chars_at(text, i);
        if ((uint16_t)((unit | 32) - 'a') < 26 || unit == '-') continue;
        if (!(is_token ? is_token_character(unit) : is_value_character(unit))) return VALUE_FALSE;
    }
    return boolean_value(text.length || !is_token);
}

static uint32_t find_line_end(Chars lines, uint32_t index) {
    while (index < lines.length && chars_at(lines, index) != '\n') index++;
    return index;
}

static bool is_same_name(Chars name, Chars lower_name) {
    if (name.length != lower_name.length) return false;
    for (uint32_t i = 0; i < name.length; i++) {
        uint16_t unit = chars_at(name, i);
        if (((uint16_t)(unit - 'A') < 26 ? unit | 32 : unit) != chars_at(lower_name, i)) return false;
    }
    return true;
}

/* (header lines, lower-case name, offset of a name): the offset of the next value with that name, or -1. */
static Value find_field(Context *cx, const Args *args) {
    if (!is_string(arg(args, 0)) || !is_string(arg(args, 1))) return int_value(-1);
    Chars lines = string_chars(cx, as_string(args->values[0])), name = string_chars(cx, as_string(args->values[1]));
    for (uint32_t start = (uint32_t)int_arg(args, 2); start < lines.length;) {
        uint32_t end = find_line_end(lines, start);
        if (is_same_name(chars_slice(lines, start, end), name)) return int_value((int32_t)end + 1);
        start = find_line_end(lines, end + 1) + 1;
    }
    return int_value(-1);
}

/* (socket descriptor): whether the kernel has neither data, end of input nor an error for it. */
static Value is_quiescent(Context *cx, const Args *args) {
    return boolean_value(recv(int_arg(args, 0), &(char){}, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

const PropertySpec http_binding[] = {
    METHOD("create", create, 4),
    METHOD("execute", execute, 2),
    METHOD("setBodyKind", set_body_kind, 2),
    METHOD("isInMessage", is_in_message, 1),
    METHOD("isValid", is_valid, 2),
    METHOD("findField", find_field, 3),
    METHOD("isQuiescent", is_quiescent, 1),
    LAZY_PROPERTY("methods", make_methods, PLAIN),
    {},
};
