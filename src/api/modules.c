/* api/modules.c: the embedder's modules, which come ahead of Node's, and starting Node programs. */
#include "api/api.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "host/work.h"
#include "loop/stdio.h"
#include "runtime/interpreter/compile.h"

static Value load(Context *cx, Source *referrer, String *specifier, Object *attributes) {
    bide_runtime *runtime = runtime_of(cx);
    Value module = object_peek(cx, host_table(cx, SLOT_DEFINED_MODULES), key_from_string(cx, specifier));
    if (!module && runtime->loader) {
        const char *from = referrer ? TRY(string_to_utf8(cx, as_string(referrer->name), NULL)) : "";
        module = runtime->loader(runtime, TRY(string_to_utf8(cx, specifier, NULL)), from);
        if (!module) return api_refuse(cx, module);
    }
    if (module && (is_promise(module) || as_module(module))) return module;
    if (module && !is_undefined(module)) return throw_type_error(cx, "The module loader gave no module");
    if (host_slot(cx, SLOT_MAY_IMPORT_FILES)) return node_module_hooks.load(cx, referrer, specifier, attributes);
    return throw_coded(cx, INTRINSIC_Error, "ERR_MODULE_NOT_FOUND", "Cannot find module '%V'", cell_value(specifier));
}

static bool initialize_meta(Context *cx, Module *module, Object *meta) {
    if (host_slot(cx, SLOT_MAY_IMPORT_FILES)) return node_module_hooks.initialize_meta(cx, module, meta);
    return put(cx, meta, ATOM(url), module_name(module));
}

void api_install_module_hooks(Context *cx) {
    static const ModuleHooks hooks = {load, initialize_meta};
    cx->vm->module_hooks = &hooks;
}

void bide_on_import(bide_runtime *runtime, bide_module_loader *loader) {
    runtime->loader = loader;
}

bide_value bide_module(bide_runtime *runtime, const char *source, size_t size, const char *name) {
    ENTER(runtime);
    String *label = TRY(string_from_c(cx, name));
    Object *known = host_table(cx, SLOT_ES_MODULES);
    Value module = object_peek(cx, known, key_from_string(cx, label));
    if (module) return module;
    module = cell_value(module_parse(cx, TRY(source_new(cx, TRY(api_source(cx, source, size)), cell_value(label)))));
    TRY(put(cx, known, key_from_string(cx, label), module));
    return module;
}

/* `data` is an array of names and values in turn. */
static bool set_exports(Context *cx, Module *module, Value data) {
    Array *pairs = as_array(data);
    for (uint32_t i = 0; i < pairs->length; i += 2) module_set_export(cx, module, pairs->items[i], pairs->items[i + 1]);
    return true;
}

bool bide_module_define(bide_runtime *runtime, const char *name, bide_value exports) {
    ENTER(runtime);
    Object *object = TRY(to_object(cx, TRY(api_check(cx, exports))));
    Array *names = TRY(object_enumerable_keys(cx, object)), *pairs = array_new(cx, 0);
    for (uint32_t i = 0; i < names->length; i++) {
        Key key = TRY(to_key(cx, names->items[i]));
        TRY(array_push(cx, pairs, key) && array_push(cx, pairs, TRY(object_get(cx, object, key))));
    }
    String *label = TRY(string_from_c(cx, name));
    Module *module = TRY(module_synthesize(cx, cell_value(label), names, set_exports, cell_value(pairs)));
    return object_define_value(cx, host_table(cx, SLOT_DEFINED_MODULES), key_from_string(cx, label), cell_value(module),
                               PLAIN);
}

static Value give_namespace(Context *cx, Value module, Value result, bool is_rejected) {
    return is_rejected ? throw_value(cx, result) : cell_value(module_namespace(cx, as_module(module)));
}

bide_value bide_module_run(bide_runtime *runtime, bide_value module) {
    ENTER(runtime);
    if (!as_module(TRY(module))) return throw_type_error(cx, "The value is not a module");
    return cell_value(promise_then_native(cx, TRY(module_run(cx, as_module(module))), give_namespace, module));
}

void bide_set_arguments(bide_runtime *runtime, const char *const *arguments, int count, int script_index) {
    runtime->host.arguments = arguments;
    runtime->host.argument_count = count;
    runtime->host.script_index = MIN(script_index, count);
}

static bool require_grant(Context *cx) {
    return host_slot(cx, SLOT_MAY_IMPORT_FILES) || throw_type_error(cx, "Call bide_add_node first");
}

/* An error that a program throws at its top level is uncaught, as one from a callback is. */
static bool survives(Context *cx, bool returned) {
    return (returned && !cx->termination) || host_report_pending(cx) || api_check_loop(cx);
}

bool bide_load_env_file(bide_runtime *runtime, const char *path) {
    ENTER(runtime);
    return require_grant(cx) &&
           script_call(cx, "modules/process/members", ATOM(loadEnvFile), VALUES(TRY(text_value(cx, path))));
}

bool bide_preload(bide_runtime *runtime, const char *specifier, bool as_import) {
    ENTER(runtime);
    return require_grant(cx) && (runtime->host.has_exited || survives(cx, program_preload(cx, specifier, as_import)));
}

bool bide_start_file(bide_runtime *runtime, const char *path, bide_source_kind kind) {
    ENTER(runtime);
    return require_grant(cx) &&
           (runtime->host.has_exited || survives(cx, program_run_file(cx, path, (ProgramKind)kind)));
}

bide_value bide_start_source(bide_runtime *runtime, const char *source, size_t size, const char *name,
                             bide_source_kind kind) {
    ENTER(runtime);
    TRY(require_grant(cx));
    if (runtime->host.has_exited) return VALUE_UNDEFINED;
    Value result = program_run_text(cx, TRY(api_source(cx, source, size)), name, (ProgramKind)kind);
    return survives(cx, result) ? hole_to_undefined(result) : EXCEPTION;
}

int bide_exit_code(bide_runtime *runtime) {
    Host *host = &runtime->host;
    return !host->has_exited && (host->failure || host->cx->exception) ? 1 : host->exit_code;
}

bool bide_is_incomplete(bide_runtime *runtime, const char *source) {
    ENTER(runtime);
    return source_is_incomplete(cx, TRY(string_from_c(cx, source)));
}

bide_value bide_eval_interactive(bide_runtime *runtime, const char *source, const char *name) {
    ENTER(runtime);
    bool is_async = false;
    Source *text = TRY(source_new(cx, TRY(string_from_c(cx, source)), TRY(text_value(cx, name))));
    Value result = TRY(call(cx, cell_value(TRY(compile_interactive(cx, text, &is_async))), VALUE_UNDEFINED, NULL, 0));
    if (!is_async) return result;
    return object_get_index(cx, as_object(TRY(host_wait(&runtime->host, as_promise(result)))), 0);
}

void bide_restore_terminal(void) {
    uv_tty_reset_mode();
}

void bide_flush_writes(int stall_timeout) {
    stdio_flush_all(stall_timeout);
    work_await_writes(stall_timeout);
}
