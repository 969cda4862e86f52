#include "host/errors.h"
#include "host/scripts.h"
#include "runtime/interpreter/error.h"

/* A longer line is shown only around the caret. */
enum { SHOWN_LINE_LENGTH = 200 };

Value throw_coded(Context *cx, Intrinsic type, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    String *message = string_vformat(cx, format, arguments);
    va_end(arguments);
    Object *error = error_new(cx, type, cell_value(TRY(message)));
    TRY(put(cx, error, ATOM(code), text_value(cx, code)));
    return throw_value(cx, cell_value(error));
}

Value throw_not_function(Context *cx, Value value, const char *name) {
    TRY(script_call(cx, "host/errors", ATOM(validateFunction), VALUES(value, text_value(cx, name))));
    return throw_type_error(cx, "%s is not a function", name);
}

const char *require_text(Context *cx, Value value, const char *name) {
    if (LIKELY(is_string(value))) return string_to_utf8(cx, as_string(value), NULL);
    TRY(script_call(cx, "host/errors", ATOM(validateString), VALUES(value, text_value(cx, name))));
    FAIL(throw_type_error(cx, "%s is not a string", name));
}

Value system_error_new(Context *cx, int error, const char *syscall, const char *path, const char *destination) {
    char code[64];
    uv_err_name_r(error, code, sizeof code);
    const char *format = destination ? "%s: %s, %s '%s' -> '%s'" : path ? "%s: %s, %s '%s'" : "%s: %s, %s";
    String *message = TRY(string_format(cx, format, code, bide_strerror(error), syscall, path, destination));
    Object *object = error_new(cx, INTRINSIC_Error, cell_value(message));
    TRY(put(cx, object, ATOM(errno), int_value(error)));
    TRY(put(cx, object, ATOM(code), text_value(cx, code)));
    TRY(put(cx, object, ATOM(syscall), text_value(cx, syscall)));
    if (path) TRY(put(cx, object, ATOM(path), text_value(cx, path)));
    if (destination) TRY(put(cx, object, ATOM(dest), text_value(cx, destination)));
    return cell_value(object);
}

Value throw_system_error(Context *cx, int error, const char *syscall, const char *path) {
    return throw_value(cx, TRY(system_error_new(cx, error, syscall, path, NULL)));
}

static bool append_origin(StringBuilder *builder, Source *source, uint32_t offset) {
    Context *cx = builder->cx;
    Location location = source_locate(cx, source, offset);
    builder_append(builder, TRY(string_format(cx, "%V:%u:%u\n", source->name, location.line, location.column)));
    Chars line = source_line(cx, source, offset);
    uint32_t column = MIN(location.column - 1, line.length);
    uint32_t from = column > SHOWN_LINE_LENGTH ? column - SHOWN_LINE_LENGTH / 2 : 0;
    for (uint32_t i = from; i < MIN(line.length, from + SHOWN_LINE_LENGTH + 1); i++) {
        uint16_t unit = chars_at(line, i);
        builder_append_unit(builder, unit < ' ' && unit != '\t' ? ' ' : unit);
    }
    builder_append_unit(builder, '\n');
    for (uint32_t i = from; i < column; i++) builder_append_unit(builder, chars_at(line, i) == '\t' ? '\t' : ' ');
    builder_append_ascii(builder, "^\n\n");
    return true;
}

String *describe_uncaught(Context *cx, Value error) {
    StringBuilder builder = {.cx = cx};
    Source *source;
    uint32_t offset;
    if (exception_origin(cx, error, &source, &offset) && !source->is_internal) {
        TRY(append_origin(&builder, source, offset));
    }
    if (!as_instance(error, &error_class)) builder_append_ascii(&builder, "Uncaught ");
    Value text = script_call(cx, "modules/util/inspect", ATOM(inspect), VALUES(error));
    if (!text) TRY(catch_exception(cx));
    if (!text && is_object(error) && !(text = object_get(cx, as_object(error), ATOM(stack)))) TRY(catch_exception(cx));
    if (text && is_string(text)) {
        /* An error without frames, such as a syntax error, needs no brackets when it stands alone. */
        Chars chars = string_chars(cx, as_string(text));
        bool is_bracketed = as_instance(error, &error_class) && chars.length > 1 && chars_at(chars, 0) == '[' &&
                            chars_at(chars, chars.length - 1) == ']';
        builder_append_chars(&builder, chars_slice(chars, is_bracketed, chars.length - is_bracketed));
    } else {
        describe_value(&builder, error);
    }
    return builder_finish(&builder);
}
