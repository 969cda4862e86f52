#include "builtins/json.h"
#include "host/bindings.h"
#include "host/errors.h"
#include "host/loader/loader.h"
#include "loop/file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_PATH = 3 * PATH_MAX + 16 }; /* room for any real path as a URL */

static_assert((int)LONGEST_PATH < (int)MEDIUM_LIMIT, "allocating a path cannot fail");

char *path_format(Context *cx, const char *format, ...) {
    char buffer[LONGEST_PATH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    size_t size = strlen(buffer) + 1;
    return memcpy(heap_alloc_storage(&cx->heap, size), buffer, size);
}

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *path_resolve(Context *cx, const char *folder, const char *path) {
    char *result = path_format(cx, "%s/%s", path[0] == '/' ? "" : folder, path);
    char *out = result;
    for (const char *part = result; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && has_prefix(part, "..")) {
            while (out > result && *--out != '/') continue;
        } else if (length != 1 || part[0] != '.') {
            *out++ = '/';
            memmove(out, part, length);
            out += length;
        }
        part += length;
    }
    if (out == result) *out++ = '/';
    *out = '\0';
    return result;
}

const char *path_current(Context *cx) {
    char buffer[PATH_MAX];
    if (!getcwd(buffer, sizeof buffer)) FAIL(throw_system_error(cx, -errno, "uv_cwd", NULL));
    return path_format(cx, "%s", buffer);
}

const char *path_absolute(Context *cx, const char *path) {
    return path_resolve(cx, path[0] == '/' ? "" : TRY(path_current(cx)), path);
}

const char *path_folder(Context *cx, const char *path) {
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : path_format(cx, "%.*s", (int)(slash - path), path);
}

const char *path_to_url(Context *cx, const char *path) {
    char buffer[LONGEST_PATH];
    size_t length = 0;
    for (const uint8_t *byte = (const uint8_t *)path; *byte && length + 4 < sizeof buffer; byte++) {
        bool is_escaped = *byte <= ' ' || *byte > '~' || strchr("\"#%<>?[\\]^`{|}~", *byte);
        length += (size_t)snprintf(buffer + length, 4, is_escaped ? "%%%02X" : "%c", *byte);
    }
    return path_format(cx, "file://%.*s", (int)length, buffer);
}

const char *path_from_url(Context *cx, const char *url) {
    if (has_prefix(url, "file://localhost/")) url += strlen("file://localhost");
    if (has_prefix(url, "file:")) url += has_prefix(url, "file:///") ? strlen("file://") : strlen("file:");
    return path_decode(path_format(cx, "%.*s", (int)strcspn(url, "?#"), url));
}

char *path_decode(char *path) {
    char *out = path;
    for (const char *in = path; *in; in++) {
        bool is_escape = in[0] == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        long byte = is_escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        /* An encoded slash or zero stays as it is, and so names no file. */
        if (byte && byte != '/') in += 2;
        *out++ = (char)(byte && byte != '/' ? byte : *in);
    }
    *out = '\0';
    return path;
}

String *read_text_file(Context *cx, const char *path) {
    char *bytes;
    size_t size;
    MemoryReservation reservation;
    if (host_of(cx)->observe_source) host_of(cx)->observe_source(host_of(cx), path);
    TRY(heap_lend(&cx->heap, &reservation, 0));
    int error = file_read_path(path, &reservation, &bytes, &size);
    reservation_close(&reservation);
    if (reservation.was_refused) FAIL(throw_out_of_memory(cx));
    if (error) FAIL(throw_system_error(cx, error, "open", path));
    String *text = string_from_file(cx, bytes, size);
    free(bytes);
    return text;
}

Value parse_json_file(Context *cx, const char *path, String *text) {
    Value value = json_parse(cx, text, VALUE_UNDEFINED);
    if (value) return value;
    Value message = TRY(value_get(cx, TRY(catch_exception(cx)), ATOM(message)));
    return throw_syntax_error(cx, "%s: %s%s", path, TRY(string_to_utf8(cx, TRY(to_string(cx, message)), NULL)),
                              text->cell.flags & STRING_REPAIRED ? " (the file is not UTF-8)" : "");
}

/* ---- The binding, for node:path */

/* Copies the parts between slashes to `out` with `.` and `..` worked out, and returns the length of the result. */
static uint32_t collapse_parts(Chars path, bool is_absolute, void *out) {
    Chars result = {.data = out, .wide = path.wide};
    uint32_t floor = 0; /* the end of the leading `..` parts, which stay */
    for (uint32_t start = 0, end; start < path.length; start = end + 1) {
        for (end = start; end < path.length && chars_at(path, end) != '/';) end++;
        uint32_t length = end - start;
        bool is_dots = length && length <= 2 && chars_at(path, start) == '.' && chars_at(path, end - 1) == '.';
        if (is_dots && length == 2 && result.length > floor) {
            while (result.length > floor && chars_at(result, --result.length) != '/') continue;
        } else if (is_dots ? length == 2 && !is_absolute : length) {
            /* Any part but the first takes the slash before it along. */
            for (uint32_t i = start - (result.length > 0); i < end; i++) {
                if (path.wide) ((uint16_t *)out)[result.length++] = path.utf16[i];
                if (!path.wide) ((uint8_t *)out)[result.length++] = path.latin1[i];
            }
            if (is_dots) floor = result.length;
        }
    }
    return result.length;
}

/* (path, whether it is absolute): the normal form, with no slash at either end. */
static Value collapse(Context *cx, const Args *args) {
    String *text = TRY(to_string(cx, arg(args, 0)));
    Chars path = string_chars(cx, text);
    uint16_t few[256];
    void *out = path.length <= COUNT_OF(few) ? few : TRY(heap_alloc_storage(&cx->heap, 2 * (size_t)path.length));
    uint32_t length = collapse_parts(path, to_boolean(arg(args, 1)), out);
    KEEP_ALIVE(text);
    return cell_value(string_new(cx, (Chars){.data = out, .length = length, .wide = path.wide}));
}

const PropertySpec paths_binding[] = {
    METHOD("collapse", collapse, 2),
    {0},
};
