/* host/loader/program.c: starting a program from a file, the command line or standard input. */
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "runtime/interpreter/compile.h"

#include <stdlib.h>

Value program_run_script(Context *cx, String *text, Value name) {
    Function *script = TRY(compile_script(cx, TRY(source_new(cx, text, name))));
    return call(cx, cell_value(script), VALUE_UNDEFINED, NULL, 0);
}

/* A forked child opens its channel before its own code runs. */
static bool prepare(Context *cx) {
    host_reach(host_of(cx), MILESTONE_PROGRAM);
    if (!getenv("NODE_CHANNEL_FD") || host_of(cx)->worker || host_of(cx)->kind != HOST_NODE) return true;
    return script_call(cx, "modules/child_process/ipc", ATOM(connectToParent), NULL, 0);
}

bool program_run_file(Context *cx, const char *name, ProgramKind kind) {
    const char *path = TRY(path_absolute(cx, name));
    host_set_slot(cx, SLOT_MAIN_URL, VALUE_TRUE);
    TRY(prepare(cx));
    const char *extension = strrchr(path, '.');
    if (kind == PROGRAM_DETECT && extension && strcmp(extension, ".wasm") == 0)
        return script_call(cx, "modules/wasi/command", ATOM(runCommand), VALUES(TRY(text_value(cx, path))));
    if (kind == PROGRAM_DETECT && script_is_loaded(cx, "modules/module/module")) {
        return script_call(cx, "modules/module/module", ATOM(runMain), VALUES(TRY(text_value(cx, path))));
    }
    if (kind == PROGRAM_DETECT) return commonjs_load(cx, TRY(text_value(cx, path)), VALUE_NULL, true);
    host_set_slot(cx, SLOT_ALL_FILES_ARE_MODULES, VALUE_TRUE);
    if (kind == PROGRAM_SCRIPT) return program_run_script(cx, TRY(read_text_file(cx, path)), TRY(text_value(cx, path)));
    char real[PATH_MAX];
    return es_module_run_main(cx, realpath(path, real) ? real : path, NULL, true);
}

static Value builtin_get(Context *cx, const Args *args) {
    return builtin_module_load(cx, TRY(require_text(cx, args->callee->captured[0], "name")));
}

static Value builtin_set(Context *cx, const Args *args) {
    TRY(object_define_value(cx, cx->realm->global, TRY(to_key(cx, args->callee->captured[0])), arg(args, 0), PLAIN));
    return VALUE_UNDEFINED;
}

bool program_expose_modules(Context *cx, const char *name) {
    Object *global = cx->realm->global;
    Object *module = TRY(commonjs_stand_in(cx, name, TRY(path_absolute(cx, name))));
    TRY(object_set(cx, global, ATOM(module), cell_value(module)));
    TRY(object_set(cx, global, ATOM(exports), TRY(object_get(cx, module, ATOM(exports)))));
    TRY(object_set(cx, global, ATOM(require), TRY(commonjs_require_function(cx, module))));
    TRY(object_set(cx, global, ATOM(__filename), TRY(text_value(cx, name))));
    TRY(object_set(cx, global, ATOM(__dirname), TRY(text_value(cx, "."))));
    Array *names = as_array(TRY(script_builtin_names(cx, NULL)));
    for (uint32_t i = 0; i < names->length; i++) {
        Key key = TRY(to_key(cx, names->items[i]));
        if (strpbrk(TRY(require_text(cx, key, "name")), "/:")) continue;
        if (TRY(object_has_own(cx, global, key)) == VALUE_TRUE) continue;
        Descriptor lazy = accessor_descriptor(cell_value(closure_new(cx, builtin_get, 0, &key, 1)),
                                              cell_value(closure_new(cx, builtin_set, 1, &key, 1)), CONFIGURABLE);
        TRY(object_define(cx, global, key, &lazy));
    }
    return true;
}

Value program_run_text(Context *cx, String *text, const char *name, ProgramKind kind) {
    Value label = TRY(text_value(cx, name));
    TRY(prepare(cx));
    if (kind != PROGRAM_MODULE) {
        Function *script = compile_script(cx, TRY(source_new(cx, text, label)));
        if (script && kind == PROGRAM_DETECT) TRY(program_expose_modules(cx, name));
        if (script) return call(cx, cell_value(script), VALUE_UNDEFINED, NULL, 0);
        Value error = TRY(catch_exception(cx));
        bool is_module = false;
        if (kind == PROGRAM_DETECT && !commonjs_compile(cx, text, label, &is_module) && !is_module) {
            TRY(catch_exception(cx));
        }
        if (!is_module) return throw_value(cx, error);
    }
    return es_module_run_main(cx, TRY(path_absolute(cx, name)), text, false) ? VALUE_UNDEFINED : EXCEPTION;
}

bool program_preload(Context *cx, const char *specifier, bool is_import) {
    Value request = TRY(text_value(cx, specifier));
    if (!is_import) {
        Object *parent = TRY(commonjs_stand_in(cx, "internal/preload", TRY(path_absolute(cx, "[preload]"))));
        return commonjs_load(cx, request, cell_value(parent), false);
    }
    host_of(cx)->has_preloaded_import = true;
    return host_wait(host_of(cx), as_promise(TRY(module_import(cx, NULL, request, VALUE_UNDEFINED))));
}
