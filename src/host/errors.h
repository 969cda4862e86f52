/* host/errors.h: errors with Node's `code`, checks of arguments, and text for an uncaught error. */
#pragma once

#include "runtime/interpreter/vm.h"

/* As throw_error, with a `code` property. */
COLD Value throw_coded(Context *cx, Intrinsic type, const char *code, const char *format, ...);
COLD Value throw_not_function(Context *cx, Value value, const char *name);

static inline bool require_function(Context *cx, Value value, const char *name) {
    return LIKELY(is_callable(value)) || throw_not_function(cx, value, name);
}

/* The UTF-8 of a string argument, or NULL with ERR_INVALID_ARG_TYPE thrown. */
const char *require_text(Context *cx, Value value, const char *name);

/* "ENOENT: no such file or directory, open 'path'" for a libuv error number. The paths may be NULL. */
Value system_error_new(Context *cx, int error, const char *syscall, const char *path, const char *destination);
COLD Value throw_system_error(Context *cx, int error, const char *syscall, const char *path);

/* The source line with a caret, then the error as `console.error` shows it. */
String *describe_uncaught(Context *cx, Value error);

/* ---- Shorthands for bindings, whose callers are our own scripts */

static inline Value text_value(Context *cx, const char *text) {
    return text ? cell_value(string_from_c(cx, text)) : VALUE_UNDEFINED;
}

static inline double number_arg(const Args *args, size_t index) {
    return is_number(arg(args, index)) ? as_number(args->values[index]) : 0;
}

static inline int32_t int_arg(const Args *args, size_t index) {
    return double_to_int32(number_arg(args, index));
}

/* Adds a plain property to a new object. A failed `value` passes through. */
static inline bool put(Context *cx, Object *object, Key key, Value value) {
    return value && object_add(cx, object, key, value, PLAIN);
}
