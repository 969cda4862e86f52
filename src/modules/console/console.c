/* modules/console/console.c: the global console. Lines of primitives are written from here; the rest is
 * modules/console/methods.js. */
#include "modules/console/console.h"
#include "host/scripts.h"
#include "runtime/object/bigint.h"

#include <unistd.h>

static bool is_simple_line(Context *cx, const Args *args, int descriptor) {
    if (host_slot(cx, SLOT_CONSOLE_IS_SCRIPTED)) return false;
    bool may_be_coloured = false;
    for (size_t i = 0; i < args->count; i++) {
        if (is_object(args->values[i]) || is_symbol(args->values[i])) return false;
        may_be_coloured |= !is_string(args->values[i]);
    }
    if (args->count > 1 && is_string(args->values[0])) {
        Chars format = string_chars(cx, as_string(args->values[0]));
        for (uint32_t i = 0; i < format.length; i++) {
            if (chars_at(format, i) == '%') return false;
        }
    }
    return !(may_be_coloured && host_of(cx)->kind == HOST_NODE && host_is_terminal(cx, descriptor));
}

static bool append_primitive(Context *cx, Text *line, Value value) {
    if (value == double_value(-0.0)) text_append_string(line, "-");
    text_append_chars(line, string_chars(cx, TRY(to_string(cx, value))));
    if (is_bigint(value)) text_append_string(line, "n");
    return true;
}

static Value console_method(Context *cx, const Args *args) {
    Key name = key_from_string(cx, as_string(args->callee->function_template->name));
    Value methods = TRY(value_get(cx, TRY(script_load(cx, "modules/console/methods")), ATOM(globalMethods)));
    return invoke(cx, methods, name, args->values, args->count);
}

static Value console_log(Context *cx, const Args *args) {
    int descriptor = callee_variant(args);
    if (!is_simple_line(cx, args, descriptor)) return console_method(cx, args);
    Text line = {.memory = &cx->memory};
    bool ok = true;
    for (size_t i = 0; i < args->count && ok; i++) {
        if (i) text_append_string(&line, " ");
        ok = append_primitive(cx, &line, args->values[i]);
    }
    text_append_string(&line, "\n");
    if (ok && line.failed) ok = throw_out_of_memory(cx);
    int error = ok ? host_write_output(cx, descriptor, line.bytes, line.length) : 0;
    text_free(&line);
    if (!error || host_of(cx)->kind != HOST_NODE) return ok ? VALUE_UNDEFINED : EXCEPTION;
    return script_call(cx, "modules/console/methods", ATOM(reportWriteError),
                       VALUES(boolean_value(descriptor == STDERR_FILENO), int_value(error)));
}

#define LOGGER(name, descriptor) {name, SPEC_METHOD, PLAIN, 0, descriptor, .native = console_log}
#define SCRIPTED(name) METHOD_WITH(name, console_method, 0, PLAIN)

static const PropertySpec console_properties[] = {
    LOGGER("log", STDOUT_FILENO),
    LOGGER("info", STDOUT_FILENO),
    LOGGER("debug", STDOUT_FILENO),
    LOGGER("warn", STDERR_FILENO),
    LOGGER("error", STDERR_FILENO),
    SCRIPTED("dir"),
    SCRIPTED("time"),
    SCRIPTED("timeEnd"),
    SCRIPTED("timeLog"),
    SCRIPTED("trace"),
    SCRIPTED("assert"),
    SCRIPTED("clear"),
    SCRIPTED("count"),
    SCRIPTED("countReset"),
    SCRIPTED("group"),
    SCRIPTED("groupCollapsed"),
    SCRIPTED("groupEnd"),
    SCRIPTED("table"),
    SCRIPTED("dirxml"),
    SCRIPTED("profile"),
    SCRIPTED("profileEnd"),
    SCRIPTED("timeStamp"),
    TO_STRING_TAG("console"),
    {0},
};

static Value get_methods_export(Context *cx, const Args *args) {
    return scripted_property_load(cx, args, "modules/console/methods");
}

static Value get_stdio_export(Context *cx, const Args *args) {
    return scripted_property_load(cx, args, "modules/process/stdio");
}

static Value set_stream(Context *cx, const Args *args) {
    host_set_slot(cx, SLOT_CONSOLE_IS_SCRIPTED, VALUE_TRUE);
    TRY(script_load(cx, "modules/process/stdio")); /* the console uses its streams once this is loaded */
    return scripted_property_set(cx, args);
}

static const PropertySpec node_console_properties[] = {
    SCRIPTED_PROPERTY("Console", get_methods_export, ENUMERABLE),
    {"_stdout", SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, .native = get_stdio_export, .setter = set_stream},
    {"_stderr", SPEC_ACCESSOR, ACCESSOR | CONFIGURABLE, .native = get_stdio_export, .setter = set_stream},
    {0},
};

Object *console_object(Context *cx) {
    if (!host_slot(cx, SLOT_CONSOLE)) {
        Object *console = as_object(host_set_slot(cx, SLOT_CONSOLE, cell_value(object_new(cx))));
        object_install(cx, console, console_properties);
        if (host_of(cx)->kind == HOST_NODE) object_install(cx, console, node_console_properties);
    }
    return as_object(host_slot(cx, SLOT_CONSOLE));
}

static Value make_console(Context *cx, const PropertySpec *row) {
    return cell_value(console_object(cx));
}

const PropertySpec console_binding[] = {
    LAZY_PROPERTY("console", make_console, PLAIN),
    {0},
};
