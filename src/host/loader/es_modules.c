/* host/loader/es_modules.c: Node's ES module loader, and its bridges to CommonJS. Loading is synchronous. */
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "runtime/module/record.h"

/* The file that a module's or a script's name stands for. Code with no file is in the current folder. */
static const char *path_of_name(Context *cx, Value name) {
    const char *text = name && is_string(name) ? TRY(string_to_utf8(cx, as_string(name), NULL)) : "[eval]";
    return has_prefix(text, "file:") ? path_from_url(cx, text) : path_absolute(cx, text);
}

static Key url_key(Context *cx, const char *url) {
    return key_from_string(cx, TRY(string_from_c(cx, url)));
}

static Module *known_module(Context *cx, Key url) {
    Value known = object_peek(cx, host_table(cx, SLOT_ES_MODULES), url);
    return known ? as_module(known) : NULL;
}

static Module *remember(Context *cx, Key url, Module *module) {
    TRY(object_define_value(cx, host_table(cx, SLOT_ES_MODULES), url, cell_value(TRY(module)), PLAIN));
    return module;
}

static Module *parse(Context *cx, Key url, String *text) {
    return module_parse(cx, TRY(source_new(cx, text, url)));
}

static bool export_members(Context *cx, Module *module, Array *names, Value exports) {
    for (uint32_t i = 0; i < names->length; i++) {
        Key key = TRY(to_key(cx, names->items[i]));
        if (!is_object(exports) || TRY(object_has_own(cx, as_object(exports), key)) == VALUE_FALSE) continue;
        Value value = object_get(cx, as_object(exports), key);
        if (!value) TRY(catch_exception(cx));
        module_set_export(cx, module, key, hole_to_undefined(value));
    }
    module_set_export(cx, module, ATOM(default), exports);
    module_set_export(cx, module, key_from_c(cx, "module.exports"), exports);
    return true;
}

/* `data` is a Tuple of the request and the export names. */
static bool evaluate_commonjs(Context *cx, Module *module, Value data) {
    const Value *items = ((Tuple *)data)->items;
    return export_members(cx, module, as_array(items[1]), TRY(commonjs_load(cx, items[0], VALUE_UNDEFINED, false)));
}

static Module *wrap_commonjs(Context *cx, Key url, Value request, Array *found_names) {
    Array *names = TRY(array_from(cx, found_names->items, found_names->length));
    TRY(array_push(cx, names, ATOM(default)));
    Tuple *data = tuple_new(cx, 2);
    data->items[0] = request;
    data->items[1] = cell_value(names);
    return module_synthesize(cx, url, names, evaluate_commonjs, cell_value(data));
}

static Module *load_builtin(Context *cx, Key url) {
    Value exports = TRY(commonjs_load(cx, url, VALUE_UNDEFINED, false));
    return wrap_commonjs(cx, url, url, TRY(object_enumerable_keys(cx, TRY(to_object(cx, exports)))));
}

static Module *load_text(Context *cx, Key url, Value filename, String *text, Format format) {
    bool is_module = format == FORMAT_MODULE;
    if (format == FORMAT_UNKNOWN && !commonjs_compile(cx, text, filename, &is_module) && !is_module) return NULL;
    if (is_module) return parse(cx, url, text);
    Value names =
        TRY(script_call(cx, "host/loader/export_names", ATOM(exportNames), VALUES(filename, cell_value(text))));
    return wrap_commonjs(cx, url, filename, TRY(list_from_array_like(cx, names)));
}

/* `bytes` is undefined to read them from the URL. The module's `data` is the function that instantiates it. */
static Module *load_wasm(Context *cx, Key url, Value bytes) {
    Value pair = TRY(script_call(cx, "host/loader/wasm_module", ATOM(translateModule), VALUES(url, bytes)));
    const Value *items = as_array(pair)->items;
    Module *module = TRY(parse(cx, url, as_string(items[0])));
    store(cx, module, &module->data, items[1]);
    return module;
}

static Module *load_file(Context *cx, Key url, const char *path, Format format) {
    Value filename = TRY(text_value(cx, path));
    if (format == FORMAT_JSON)
        return module_of_value(cx, url, TRY(commonjs_load(cx, filename, VALUE_UNDEFINED, false)));
    return load_text(cx, url, filename, TRY(read_text_file(cx, path)), format);
}

/* `loaded` is what a program's hooks made of the URL: [a filename, the text or bytes, its format]. */
static Module *load_hooked(Context *cx, Key url, Value loaded) {
    const Value *items = TRY(list_from_array_like(cx, loaded))->items;
    if (strict_equal(cx, items[2], format_name(FORMAT_WASM))) return load_wasm(cx, url, items[1]);
    String *text = TRY(to_string(cx, items[1]));
    Format format = FORMAT_UNKNOWN;
    for (Format each = FORMAT_COMMONJS; each <= FORMAT_JSON; each++) {
        if (strict_equal(cx, items[2], format_name(each))) format = each;
    }
    if (format != FORMAT_JSON) return load_text(cx, url, items[0], text, format);
    return module_of_value(cx, url, TRY(parse_json_file(cx, TRY(require_text(cx, url, "url")), text)));
}

static Module *load_data_url(Context *cx, Key url, bool wants_json) {
    Value text = TRY(script_call(cx, "host/loader/data_url", ATOM(moduleText), VALUES(url)));
    if (!wants_json) return parse(cx, url, TRY(to_string(cx, text)));
    return module_of_value(cx, url, TRY(parse_json_file(cx, "data:", TRY(to_string(cx, text)))));
}

static bool check_attributes(Context *cx, const char *url, Value type, bool is_json) {
    bool wants_json = strict_equal(cx, type, ATOM(json));
    if (!wants_json && !is_undefined(type)) {
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED",
                           "Import attribute \"type\" with value \"%V\" is not supported", type);
    }
    if (wants_json == is_json) return true;
    return is_json ? throw_coded(cx, INTRINSIC_TypeError, "ERR_IMPORT_ATTRIBUTE_MISSING",
                                 "Module \"%s\" needs an import attribute of \"type: json\"", url)
                   : throw_coded(cx, INTRINSIC_TypeError, "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE",
                                 "Module \"%s\" is not of type \"json\"", url);
}

/* Whether `import` knows the format of a file by its name. */
static bool has_importable_extension(const char *path) {
    const char *name = strrchr(path, '/') + 1, *dot = strrchr(name, '.');
    return !dot || dot == name || !strcmp(dot, ".js") || !strcmp(dot, ".mjs") || !strcmp(dot, ".cjs") ||
           !strcmp(dot, ".json");
}

static Value load_requested(Context *cx, Value parent, String *specifier, Object *attributes) {
    Value hooked_url = VALUE_UNDEFINED;
    if (has_module_hooks(cx)) {
        hooked_url = TRY(script_call(cx, MODULE_HOOKS, ATOM(resolveImport),
                                     VALUES(cell_value(specifier), hole_to_undefined(parent), cell_value(attributes))));
    }
    const char *url = TRY(is_string(hooked_url) ? string_to_utf8(cx, as_string(hooked_url), NULL)
                                                : resolve_import(cx, TRY(string_to_utf8(cx, specifier, NULL)),
                                                                 TRY(path_of_name(cx, parent)), true));
    Key key = TRY(url_key(cx, url));
    if (is_string(hooked_url) && !known_module(cx, key)) {
        Value loaded = TRY(script_call(cx, MODULE_HOOKS, ATOM(loadImport), VALUES(key, cell_value(attributes))));
        if (is_object(loaded)) return cell_value(remember(cx, key, load_hooked(cx, key, loaded)));
    }
    const char *path = has_prefix(url, "file:") ? path_from_url(cx, url) : NULL;
    Format format = has_prefix(url, "data:application/json") ? FORMAT_JSON : FORMAT_UNKNOWN;
    if (path) TRY(resolve_format(cx, path, &format));
    if (path ? has_suffix(path, ".wasm") : has_prefix(url, "data:application/wasm")) format = FORMAT_WASM;
    TRY(check_attributes(cx, url, TRY(object_get(cx, attributes, ATOM(type))), format == FORMAT_JSON));
    Module *module = known_module(cx, key);
    if (module) return cell_value(module);
    /* A program that was declared a script or a module has no CommonJS to tell a module from. */
    if (format == FORMAT_UNKNOWN && host_slot(cx, SLOT_ALL_FILES_ARE_MODULES)) format = FORMAT_MODULE;
    if (path && format == FORMAT_UNKNOWN && !is_string(hooked_url) && !has_importable_extension(path)) {
        throw_coded(cx, INTRINSIC_TypeError, "ERR_UNKNOWN_FILE_EXTENSION", "Unknown file extension \"%s\" for %s",
                    strrchr(path, '.'), path);
    } else if (format == FORMAT_WASM) {
        module = load_wasm(cx, key, VALUE_UNDEFINED);
    } else if (path) {
        module = load_file(cx, key, path, format);
    } else if (has_prefix(url, "node:")) {
        module = load_builtin(cx, key);
    } else if (has_prefix(url, "data:")) {
        module = load_data_url(cx, key, format == FORMAT_JSON);
    } else {
        throw_coded(cx, INTRINSIC_Error, "ERR_UNSUPPORTED_ESM_URL_SCHEME",
                    "Only file, data and node URLs can be imported. Received '%s'", url);
    }
    return cell_value(remember(cx, key, module));
}

/* A script from node:vm has, as its `referrer`, the code of an error or true: see vm.c. */
static Value load_imported(Context *cx, Source *referrer, String *specifier, Object *attributes) {
    Value importer = referrer ? referrer->referrer : VALUE_HOLE;
    if (importer && is_string(importer)) {
        return throw_coded(cx, INTRINSIC_TypeError, TRY(string_to_utf8(cx, as_string(importer), NULL)),
                           "import() in a vm script needs vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER");
    }
    Realm *caller = cx->realm;
    if (importer == VALUE_TRUE) cx->realm = host_of(cx)->realm;
    Value module = load_requested(cx, referrer ? referrer->name : VALUE_HOLE, specifier, attributes);
    cx->realm = caller;
    return module;
}

Value es_module_resolve(Context *cx, const Args *args) {
    const char *specifier = TRY(require_text(cx, arg(args, 0), "specifier"));
    return text_value(cx, TRY(resolve_import(cx, specifier, TRY(path_of_name(cx, arg(args, 1))), true)));
}

Value es_module_sync_builtins(Context *cx, const Args *args) {
    Array *urls = TRY(object_enumerable_keys(cx, host_table(cx, SLOT_ES_MODULES)));
    for (uint32_t i = 0; i < urls->length; i++) {
        Key url = TRY(to_key(cx, urls->items[i]));
        const char *name = TRY(require_text(cx, url, "url"));
        if (!has_prefix(name, "node:")) continue;
        Object *exports = TRY(to_object(cx, TRY(builtin_module_load(cx, name))));
        TRY(export_members(cx, known_module(cx, url), TRY(object_enumerable_keys(cx, exports)), cell_value(exports)));
    }
    return VALUE_UNDEFINED;
}

static Value meta_resolve(Context *cx, const Args *args) {
    const char *specifier = TRY(string_to_utf8(cx, TRY(to_string(cx, arg(args, 0))), NULL));
    return text_value(cx, TRY(resolve_import(cx, specifier, TRY(path_of_name(cx, args->callee->captured[0])), false)));
}

static bool initialize_meta(Context *cx, Module *module, Object *meta) {
    if (module->data && is_callable(module->data)) {
        return put(cx, meta, ATOM(instantiate), module->data) &&
               put(cx, meta, ATOM(namespace), cell_value(module_namespace(cx, module)));
    }
    Value url = module_name(module);
    if (has_prefix(TRY(require_text(cx, url, "url")), "file:")) {
        const char *path = TRY(path_of_name(cx, url));
        TRY(put(cx, meta, ATOM(dirname), text_value(cx, path_folder(cx, path))));
        TRY(put(cx, meta, ATOM(filename), text_value(cx, path)));
    }
    TRY(put(cx, meta, ATOM(main), boolean_value(url == host_slot(cx, SLOT_MAIN_URL))));
    TRY(put(cx, meta, ATOM(resolve), cell_value(closure_new(cx, meta_resolve, 1, &url, 1))));
    return put(cx, meta, ATOM(url), url);
}

const ModuleHooks node_module_hooks = {load_imported, initialize_meta};

static Module *module_at(Context *cx, const char *path, String *text) {
    Key url = TRY(url_key(cx, path_to_url(cx, path)));
    Module *module = known_module(cx, url);
    return module ? module : remember(cx, url, parse(cx, url, text ? text : TRY(read_text_file(cx, path))));
}

/* Code that was compiled from ES modules to CommonJS finds a default export only where `__esModule` is true. */
static Value flagged_namespace(Context *cx, Module *module) {
    const char *url = TRY(require_text(cx, module_name(module), "url"));
    Key key = TRY(url_key(cx, path_format(cx, "%s#require", url)));
    Module *facade = known_module(cx, key);
    if (!facade) {
        String *text = TRY(string_format(
            cx, "export * from \"%s\"; export { default } from \"%s\"; export const __esModule = true;", url, url));
        facade = TRY(remember(cx, key, parse(cx, key, text)));
    }
    return module_require(cx, facade) == REQUIRE_FAILED ? EXCEPTION : cell_value(module_namespace(cx, facade));
}

/* Fails if the graph imports a CommonJS module whose body is running, and so has incomplete exports. */
static bool check_commonjs_cycle(Context *cx, Module *module, uint32_t serial) {
    if (module->visited_in == serial || module->status >= MODULE_EVALUATING) return true;
    module->visited_in = serial;
    TRY(check_stack(cx));
    if (module->steps == evaluate_commonjs) {
        const char *path = TRY(require_text(cx, ((Tuple *)module->data)->items[0], "filename"));
        return !commonjs_is_loading(cx, path) || throw_coded(cx, INTRINSIC_Error, "ERR_REQUIRE_CYCLE_MODULE",
                                                             "Cannot import CommonJS Module %s in a cycle", path);
    }
    for (size_t i = 0; i < module->requested->count; i++)
        TRY(check_commonjs_cycle(cx, module_requested(module, i), serial));
    return true;
}

Value es_module_require(Context *cx, const char *path, String *text) {
    Module *module = TRY(module_at(cx, path, text));
    const Promise *loading = TRY(module_load(cx, module));
    if (promise_state(loading) == PROMISE_REJECTED) return throw_value(cx, loading->result);
    if (promise_state(loading) == PROMISE_FULFILLED) TRY(check_commonjs_cycle(cx, module, module_next_serial(cx)));
    switch (module_require(cx, module)) {
    case REQUIRE_FAILED: return EXCEPTION;
    case REQUIRE_IS_ASYNC:
        return throw_coded(cx, INTRINSIC_Error, "ERR_REQUIRE_ASYNC_MODULE",
                           "require() cannot be used on an ESM graph with top-level await. Use import() for %s", path);
    case REQUIRE_IS_CYCLE:
        return throw_coded(cx, INTRINSIC_Error, "ERR_REQUIRE_CYCLE_MODULE", "Cannot require() ES Module %s in a cycle",
                           path);
    case REQUIRE_DONE: break;
    }
    Object *namespace = TRY(module_namespace(cx, module));
    Key override = key_from_c(cx, "module.exports");
    if (TRY(object_has(cx, namespace, override)) == VALUE_TRUE) return object_get(cx, namespace, override);
    bool needs_flag = TRY(object_has(cx, namespace, ATOM(default))) == VALUE_TRUE &&
                      TRY(object_has(cx, namespace, ATOM(__esModule))) == VALUE_FALSE;
    return needs_flag ? flagged_namespace(cx, module) : cell_value(namespace);
}

static Value on_main_settled(Context *cx, Value promise, Value result, bool is_rejected) {
    return !is_rejected || host_report(cx, result, promise) ? VALUE_UNDEFINED : EXCEPTION;
}

static Value start_main(Context *cx, const Args *args) {
    Promise *promise = host_of(cx)->main_promise = TRY(module_run(cx, as_module(args->callee->captured[0])));
    promise_then_native(cx, promise, on_main_settled, cell_value(promise));
    return VALUE_UNDEFINED;
}

bool es_module_run_main(Context *cx, const char *path, String *text, bool is_declared) {
    Value module = cell_value(TRY(module_at(cx, path, text)));
    if (host_slot(cx, SLOT_MAIN_URL)) host_set_slot(cx, SLOT_MAIN_URL, module_name(as_module(module)));
    if (is_declared && host_of(cx)->kind == HOST_NODE && !host_of(cx)->has_preloaded_import) {
        RequireResult result = module_require(cx, as_module(module));
        if (result != REQUIRE_IS_ASYNC) return result != REQUIRE_FAILED;
    }
    jobs_push_call(cx, cell_value(closure_new(cx, start_main, 0, &module, 1)), VALUE_HOLE);
    return true;
}
