#include "modules/globals.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "host/timers.h"
#include "modules/console/console.h"
#include "modules/process/process.h"
#include "modules/registry.h"
#include "runtime/interpreter/code.h"

static Value make_process(Context *cx, const PropertySpec *row) {
    return cell_value(process_object(cx));
}

static Value make_global(Context *cx, const PropertySpec *row) {
    return cell_value(cx->realm->global);
}

static Value get_buffer_export(Context *cx, const Args *args) {
    return scripted_property_load(cx, args, "modules/buffer/buffer");
}

static const PropertySpec node_globals[] = {
    LAZY_PROPERTY("global", make_global, PLAIN),
    LAZY_PROPERTY("process", make_process, HIDDEN),
    SCRIPTED_PROPERTY("Buffer", get_buffer_export, 0),
    STRING_PROPERTY("@@toStringTag", "global", CONFIGURABLE),
    {0},
};

/* Installs a table whole, or, if a script has taken some of its names, the rest of it. */
static bool add_globals(Context *cx, const PropertySpec *table) {
    Object *global = cx->realm->global;
    bool is_taken = false;
    for (const PropertySpec *row = table; row->name && !is_taken; row++) {
        is_taken = TRY(object_has_own(cx, global, key_from_c(cx, row->name))) == VALUE_TRUE;
    }
    if (!is_taken) {
        object_install(cx, global, table);
        return true;
    }
    Object *all = object_new(cx);
    object_install(cx, all, table);
    for (const PropertySpec *row = table; row->name; row++) {
        Key key = key_from_c(cx, row->name);
        Descriptor descriptor;
        if (TRY(object_has_own(cx, global, key)) == VALUE_TRUE) continue;
        TRY(object_get_own(cx, all, key, &descriptor));
        TRY(object_define(cx, global, key, &descriptor));
    }
    return true;
}

static Value make_timer_function(Context *cx, const PropertySpec *row) {
    return object_get(cx, timers_object(cx), key_from_c(cx, row->name));
}

bool host_add_timers(Context *cx) {
    static const PropertySpec timers[] = {
        LAZY_PROPERTY("setTimeout", make_timer_function, PLAIN),
        LAZY_PROPERTY("clearTimeout", make_timer_function, PLAIN),
        LAZY_PROPERTY("setInterval", make_timer_function, PLAIN),
        LAZY_PROPERTY("clearInterval", make_timer_function, PLAIN),
        METHOD_WITH("queueMicrotask", host_queue_microtask, 1, PLAIN),
        {0},
    };
    static const PropertySpec immediates[] = {
        LAZY_PROPERTY("setImmediate", make_timer_function, PLAIN),
        LAZY_PROPERTY("clearImmediate", make_timer_function, PLAIN),
        {0},
    };
    return add_globals(cx, timers) && (host_of(cx)->loop->policy == LOOP_BROWSER || add_globals(cx, immediates));
}

static Value make_console(Context *cx, const PropertySpec *row) {
    return cell_value(console_object(cx));
}

bool host_add_console(Context *cx) {
    static const PropertySpec table[] = {LAZY_PROPERTY("console", make_console, HIDDEN), {0}};
    return add_globals(cx, table);
}

/* The caller may be in a realm of node:vm, which has no Response. */
static Value read_wasm_response(Context *cx, Value source) {
    Realm *caller = cx->realm;
    cx->realm = host_of(cx)->realm;
    Value bytes = script_call(cx, "modules/fetch/wasm_response", ATOM(readResponse), VALUES(source));
    cx->realm = caller;
    return bytes;
}

static bool add_common(Context *cx, HostKind kind) {
    host_reach(host_of(cx), MILESTONE_GLOBALS);
    host_of(cx)->kind = kind;
    host_of(cx)->realm = cx->realm;
    cx->vm->module_hooks = &node_module_hooks;
    cx->vm->read_wasm_response = read_wasm_response;
    host_set_slot(cx, SLOT_MAY_IMPORT_FILES, VALUE_TRUE);
    return host_add_timers(cx) && host_add_console(cx) && add_globals(cx, module_globals);
}

bool host_add_node(Context *cx) {
    host_of(cx)->process_hooks = &process_hooks;
    return add_common(cx, HOST_NODE) && add_globals(cx, node_globals);
}

bool host_add_browser(Context *cx) {
    return add_common(cx, HOST_BROWSER) && script_load(cx, "modules/window/window");
}

bool host_add_gc(Context *cx) {
    static const PropertySpec table[] = {METHOD("gc", host_collect_garbage, 0), {0}};
    host_of(cx)->scrubs_stacks = true;
    return add_globals(cx, table);
}

/* Whether any entry point of the function has valid machine code; undefined if there is no compiler. */
static Value is_compiled(Context *cx, const Args *args) {
    const Code *code = function_code(arg(args, 0));
    if (!code) return throw_type_error(cx, "%V is not a script function", arg(args, 0));
    return cx->options.jitless ? VALUE_UNDEFINED : boolean_value(code->compiled);
}

static Value make_engine(Context *cx, const PropertySpec *row) {
    static const PropertySpec methods[] = {METHOD("isCompiled", is_compiled, 1), {}};
    Object *engine = object_new(cx);
    object_install(cx, engine, methods);
    return cell_value(engine);
}

bool host_add_engine(Context *cx) {
    static const PropertySpec table[] = {LAZY_PROPERTY("engine", make_engine, HIDDEN), {}};
    return add_globals(cx, table);
}
