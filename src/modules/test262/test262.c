/* modules/test262/test262.c: `$262` and `print`, as the conformance suite's INTERPRETING.md describes them. */
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "modules/globals.h"
#include "runtime/object/array_buffer.h"
#include "runtime/object/watch.h"

#include <unistd.h>

static Value print(Context *cx, const Args *args) {
    StringBuilder line = {.cx = cx};
    for (size_t i = 0; i < args->count; i++) {
        if (i) builder_append_unit(&line, ' ');
        builder_append(&line, TRY(to_string(cx, args->values[i])));
    }
    builder_append_unit(&line, '\n');
    size_t size;
    const char *bytes = TRY(string_to_utf8(cx, TRY(builder_finish(&line)), &size));
    (void)host_write_output(cx, STDOUT_FILENO, bytes, size);
    return VALUE_UNDEFINED;
}

static Value create_realm(Context *cx, const Args *args) {
    Realm *caller = cx->realm;
    cx->realm = TRY(realm_new(cx));
    Value result = host_add_test262(cx) ? object_get(cx, cx->realm->global, key_from_c(cx, "$262")) : EXCEPTION;
    cx->realm = caller;
    return result;
}

static Value eval_script(Context *cx, const Args *args) {
    return program_run_script(cx, TRY(to_string(cx, arg(args, 0))), ATOM(evalScript));
}

static Value detach_array_buffer(Context *cx, const Args *args) {
    ArrayBuffer *buffer = as_instance(arg(args, 0), &array_buffer_class);
    if (!buffer) return throw_type_error(cx, "%V is not an ArrayBuffer", arg(args, 0));
    array_buffer_detach(buffer);
    return VALUE_NULL;
}

static Value return_null(Context *cx, const Args *args) {
    return VALUE_NULL;
}

static Value make_html_dda(Context *cx, const PropertySpec *row) {
    Function *function = function_new(cx, return_null, "IsHTMLDDA", 0);
    function->object.cell.kind = KIND_HTML_DDA;
    watch_lose(cx, PROTECTOR_NO_HTML_DDA);
    return cell_value(function);
}

static Value get_agent(Context *cx, const Args *args) {
    return script_load(cx, "modules/test262/agent");
}

bool host_add_test262(Context *cx) {
    static const PropertySpec members[] = {
        METHOD("createRealm", create_realm, 0),
        METHOD("evalScript", eval_script, 1),
        METHOD("detachArrayBuffer", detach_array_buffer, 1),
        METHOD("gc", host_collect_garbage, 0),
        LAZY_PROPERTY("IsHTMLDDA", make_html_dda, HIDDEN),
        GETTER("agent", get_agent),
        {0},
    };
    Object *global = cx->realm->global, *harness = object_new(cx);
    host_set_slot(cx, SLOT_MAY_IMPORT_FILES, VALUE_TRUE);
    host_set_slot(cx, SLOT_ALL_FILES_ARE_MODULES, VALUE_TRUE);
    host_of(cx)->ignores_rejections = true;
    object_install(cx, harness, members);
    TRY(put(cx, harness, ATOM(global), cell_value(cx->realm->global)));
    TRY(object_define_value(cx, global, ATOM(print), cell_value(function_new(cx, print, "print", 1)), HIDDEN));
    return object_define_value(cx, global, key_from_c(cx, "$262"), cell_value(harness), HIDDEN);
}
