/* host/loader/commonjs.c: `require` and the Module class. Each step calls the next through its property, because tools
 * patch Module._load, _resolveFilename, _extensions and _compile. */
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "runtime/interpreter/call_site.h"
#include "runtime/interpreter/compile.h"
#include "runtime/interpreter/error.h"

#include <stdlib.h>

static Value module_static(Context *cx, Key key) {
    return object_get(cx, commonjs_constructor(cx), key);
}

static Object *module_table(Context *cx, Key key) {
    return to_object(cx, TRY(module_static(cx, key)));
}

static Value call_static(Context *cx, Key key, const Value *values, size_t count) {
    return invoke(cx, cell_value(commonjs_constructor(cx)), key, values, count);
}

static Value member(Context *cx, Value module, Key key) {
    return is_object(module) ? object_get(cx, as_object(module), key) : VALUE_UNDEFINED;
}

static bool adopt(Context *cx, Value parent, Value child, bool is_new) {
    Value children = TRY(member(cx, parent, ATOM(children)));
    if (!has_kind(children, KIND_ARRAY)) return true;
    for (uint32_t i = 0; !is_new && i < as_array(children)->length; i++) {
        if (as_array(children)->items[i] == child) return true;
    }
    return array_push(cx, as_array(children), child);
}

static Value module_constructor(Context *cx, const Args *args) {
    Object *module = is_undefined(args->new_target)
                         ? TRY(to_object(cx, args->receiver))
                         : TRY(object_create_from(cx, &plain_class, args->new_target, INTRINSIC_ObjectPrototype));
    Value id = is_undefined(arg(args, 0)) ? cell_value(EMPTY_STRING) : args->values[0];
    Value folder = TRY(text_value(cx, path_folder(cx, TRY(require_text(cx, id, "id")))));
    TRY(object_define_value(cx, module, ATOM(id), id, PLAIN));
    TRY(object_define_value(cx, module, ATOM(path), folder, PLAIN));
    TRY(object_define_value(cx, module, ATOM(exports), cell_value(object_new(cx)), PLAIN));
    TRY(object_define_value(cx, module, ATOM(filename), VALUE_NULL, PLAIN));
    TRY(object_define_value(cx, module, ATOM(loaded), VALUE_FALSE, PLAIN));
    TRY(object_define_value(cx, module, ATOM(children), cell_value(array_new(cx, 0)), PLAIN));
    TRY(object_define_value(cx, module, ATOM(parent), arg(args, 1), HIDDEN));
    TRY(adopt(cx, arg(args, 1), cell_value(module), true));
    return cell_value(module);
}

static Object *module_new(Context *cx, Value id, Value parent) {
    Value constructor = cell_value(commonjs_constructor(cx));
    return as_object(construct(cx, constructor, constructor, VALUES(id, parent)));
}

static bool set_filename(Context *cx, Object *module, const char *path) {
    TRY(object_set(cx, module, ATOM(filename), TRY(text_value(cx, path))));
    return object_set(cx, module, ATOM(paths), cell_value(TRY(resolve_search_folders(cx, path_folder(cx, path)))));
}

Object *commonjs_stand_in(Context *cx, const char *id, const char *path) {
    Object *module = TRY(module_new(cx, TRY(text_value(cx, id)), VALUE_UNDEFINED));
    TRY(set_filename(cx, module, path));
    return module;
}

static Value module_node_module_paths(Context *cx, const Args *args) {
    return cell_value(resolve_search_folders(cx, TRY(path_absolute(cx, TRY(require_text(cx, arg(args, 0), "from"))))));
}

static Value throw_not_found(Context *cx, const char *request, Value parent) {
    Array *stack = array_new(cx, 0);
    StringBuilder message = {.cx = cx};
    for (; is_object(parent) && stack->length < 100; parent = TRY(member(cx, parent, ATOM(parent)))) {
        Value name = TRY(member(cx, parent, ATOM(filename)));
        builder_append_ascii(&message, stack->length ? "\n- " : "\nRequire stack:\n- ");
        builder_append(&message, TRY(to_string(cx, name)));
        TRY(array_push(cx, stack, name));
    }
    const char *trail = TRY(string_to_utf8(cx, TRY(builder_finish(&message)), NULL));
    throw_coded(cx, INTRINSIC_Error, "MODULE_NOT_FOUND", "Cannot find module '%s'%s", request, trail);
    Value error = TRY(catch_exception(cx));
    TRY(value_set(cx, error, ATOM(requireStack), cell_value(stack), true));
    return throw_value(cx, error);
}

static Value resolve_from(Context *cx, const char *request, const char *folder, Array *search) {
    Array *more = TRY(list_from_array_like(cx, TRY(module_static(cx, ATOM(globalPaths)))));
    for (uint32_t i = 0; i < more->length; i++) TRY(array_push(cx, search, more->items[i]));
    Array *keys = TRY(object_enumerable_keys(cx, TRY(module_table(cx, ATOM(_extensions)))));
    return resolve_require(cx, request, folder, search, keys);
}

static const char *folder_of(Context *cx, Value module) {
    Value filename = TRY(member(cx, module, ATOM(filename)));
    if (!is_string(filename)) return path_current(cx);
    return path_folder(cx, TRY(path_absolute(cx, TRY(string_to_utf8(cx, as_string(filename), NULL)))));
}

/* An absolute request does not ask for the current folder, which may have been deleted. */
static const char *base_of(Context *cx, const char *request, Value parent) {
    return request[0] == '/' ? "/" : folder_of(cx, parent);
}

/* (request, parent, isMain, options) */
static Value module_resolve_filename(Context *cx, const Args *args) {
    const char *request = TRY(require_text(cx, arg(args, 0), "request"));
    if (is_builtin_module(request)) return args->values[0];
    Value parent = arg(args, 1), found = VALUE_UNDEFINED;
    Value roots = TRY(member(cx, arg(args, 3), ATOM(paths)));
    if (!is_undefined(roots) && !is_object(roots))
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_VALUE",
                           "The property 'options.paths' must be an array");
    if (is_object(roots)) {
        Array *list = TRY(list_from_array_like(cx, roots));
        for (uint32_t i = 0; i < list->length && !is_string(found); i++) {
            const char *folder = TRY(path_absolute(cx, TRY(require_text(cx, list->items[i], "paths"))));
            found = TRY(resolve_from(cx, request, folder, TRY(resolve_search_folders(cx, folder))));
        }
    } else {
        Value paths = TRY(member(cx, parent, ATOM(paths)));
        Array *search = is_object(paths) ? TRY(list_from_array_like(cx, paths)) : array_new(cx, 0);
        found = TRY(resolve_from(cx, request, TRY(base_of(cx, request, parent)), search));
    }
    return is_string(found) ? found : throw_not_found(cx, request, parent);
}

static PRIVATE_SYMBOL(is_loading);

bool commonjs_is_loading(Context *cx, const char *path) {
    Value cache = object_peek(cx, commonjs_constructor(cx), ATOM(_cache));
    Value module = cache && is_object(cache) ? object_peek(cx, as_object(cache), key_from_c(cx, path)) : VALUE_HOLE;
    return module && is_object(module) &&
           object_get_private(cx, as_object(module), cell_value(&is_loading)) == VALUE_TRUE;
}

static Value load_new(Context *cx, Object *cache, Value filename, Value parent, bool is_main) {
    Key key = TRY(to_key(cx, filename));
    Object *module = TRY(module_new(cx, filename, parent));
    if (is_main) {
        host_set_slot(cx, SLOT_MAIN_MODULE, cell_value(module));
        TRY(object_set(cx, module, ATOM(id), text_value(cx, ".")));
    }
    TRY(object_set(cx, cache, key, cell_value(module)));
    TRY(object_set_private(cx, module, cell_value(&is_loading), VALUE_TRUE));
    Value error = invoke(cx, cell_value(module), ATOM(load), VALUES(filename)) ? VALUE_HOLE : TRY(catch_exception(cx));
    TRY(object_set_private(cx, module, cell_value(&is_loading), VALUE_FALSE));
    if (!error) return object_get(cx, module, ATOM(exports));
    TRY(object_try_delete(cx, cache, key));
    Value children = TRY(member(cx, parent, ATOM(children)));
    if (has_kind(children, KIND_ARRAY)) {
        Value index = TRY(invoke(cx, children, ATOM(lastIndexOf), VALUES(cell_value(module))));
        if (is_int(index) && as_int(index) >= 0) TRY(invoke(cx, children, ATOM(splice), VALUES(index, int_value(1))));
    }
    return throw_value(cx, error);
}

/* The exports for a request that has been resolved to `filename`, which may be a built-in module's name. */
static Value load_resolved(Context *cx, Object *cache, Value filename, Value parent, bool is_main) {
    Value module = TRY(object_get(cx, cache, TRY(to_key(cx, filename))));
    if (is_object(module)) {
        TRY(adopt(cx, parent, module, false));
        return object_get(cx, as_object(module), ATOM(exports));
    }
    const char *path = TRY(require_text(cx, filename, "filename"));
    return is_builtin_module(path) ? builtin_module_load(cx, path) : load_new(cx, cache, filename, parent, is_main);
}

/* (request, parent, isMain) */
static Value module_load_request(Context *cx, const Args *args) {
    const char *request = TRY(require_text(cx, arg(args, 0), "request"));
    Value parent = arg(args, 1);
    Object *cache = TRY(module_table(cx, ATOM(_cache)));
    bool is_main = to_boolean(arg(args, 2));
    if (has_module_hooks(cx)) {
        Value filename = TRY(script_call(cx, MODULE_HOOKS, ATOM(resolveRequire), VALUES(args->values[0], parent)));
        if (is_string(filename)) return load_resolved(cx, cache, filename, parent, is_main);
    }
    if (has_prefix(request, "node:")) {
        if (is_builtin_module(request)) return builtin_module_load(cx, request);
        return throw_coded(cx, INTRINSIC_Error, "ERR_UNKNOWN_BUILTIN_MODULE", "No such built-in module: %s", request);
    }
    /* A request from the same folder has the same answer for as long as that module stays in the cache. */
    Object *resolutions = host_table(cx, SLOT_RESOLUTIONS);
    Key memo = key_from_string(cx, TRY(string_format(cx, "%s\n%s", TRY(base_of(cx, request, parent)), request)));
    Value filename = object_peek(cx, resolutions, memo);
    if (!filename || !is_object(TRY(object_get(cx, cache, TRY(to_key(cx, filename)))))) {
        filename = TRY(call_static(cx, ATOM(_resolveFilename), VALUES(args->values[0], parent, arg(args, 2))));
        TRY(object_define_value(cx, resolutions, memo, filename, PLAIN));
    }
    return load_resolved(cx, cache, filename, parent, is_main);
}

Value commonjs_load(Context *cx, Value request, Value parent, bool is_main) {
    return call_static(cx, ATOM(_load), VALUES(request, parent, boolean_value(is_main)));
}

static Value module_require_method(Context *cx, const Args *args) {
    const char *request = TRY(require_text(cx, arg(args, 0), "id"));
    Chars chars = string_chars(cx, as_string(args->values[0]));
    if (strlen(request) < bytes_encoded_size(chars, ENCODING_UTF8)) {
        return throw_coded(cx, INTRINSIC_Error, "MODULE_NOT_FOUND", "Cannot find module '%V'", args->values[0]);
    }
    if (!*request) {
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_VALUE",
                           "The argument 'id' must be a non-empty string. Received ''");
    }
    return commonjs_load(cx, args->values[0], args->receiver, false);
}

/* That of the longest extension that has one. */
static Value find_loader(Context *cx, Object *extensions, const char *path) {
    const char *dot = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    while (*dot && (dot = strchr(dot + 1, '.'))) {
        Value loader = TRY(object_get(cx, extensions, key_from_c(cx, dot)));
        if (is_callable(loader)) return loader;
    }
    return object_get(cx, extensions, key_from_c(cx, ".js"));
}

static Value module_load_method(Context *cx, const Args *args) {
    Object *module = TRY(to_object(cx, args->receiver)), *extensions = TRY(module_table(cx, ATOM(_extensions)));
    const char *path = TRY(require_text(cx, arg(args, 0), "filename"));
    TRY(set_filename(cx, module, path));
    bool is_loaded =
        has_module_hooks(cx) && TRY(script_call(cx, MODULE_HOOKS, ATOM(loadRequired),
                                                VALUES(cell_value(module), args->values[0]))) == VALUE_TRUE;
    if (!is_loaded) {
        Value loader = TRY(find_loader(cx, extensions, path));
        TRY(call(cx, loader, cell_value(extensions), VALUES(cell_value(module), args->values[0])));
    }
    TRY(object_set(cx, module, ATOM(loaded), VALUE_TRUE));
    return VALUE_UNDEFINED;
}

static Value require_call(Context *cx, const Args *args) {
    return invoke(cx, args->callee->captured[0], ATOM(require), VALUES(arg(args, 0)));
}

static Value require_resolve(Context *cx, const Args *args) {
    return call_static(cx, ATOM(_resolveFilename),
                       VALUES(arg(args, 0), args->callee->captured[0], VALUE_FALSE, arg(args, 1)));
}

static Value require_resolve_paths(Context *cx, const Args *args) {
    const char *request = TRY(require_text(cx, arg(args, 0), "request"));
    Value module = args->callee->captured[0];
    if (is_builtin_module(request)) return VALUE_NULL;
    if (request[0] != '.') return member(cx, module, ATOM(paths));
    return cell_value(array_from(cx, VALUES(TRY(text_value(cx, TRY(folder_of(cx, module)))))));
}

static Object *module_closure(Context *cx, Native entry, Value name, Object *module) {
    Function *function = function_from_template(cx, function_template_new(cx, entry, name, 1, 0), 1);
    function->captured[0] = cell_value(module);
    return &function->object;
}

Value commonjs_require_function(Context *cx, Object *module) {
    Object *require = module_closure(cx, require_call, ATOM(require), module);
    Object *resolve = module_closure(cx, require_resolve, ATOM(resolve), module);
    Object *paths = module_closure(cx, require_resolve_paths, ATOM(paths), module);
    TRY(object_define_value(cx, resolve, ATOM(paths), cell_value(paths), PLAIN));
    TRY(object_define_value(cx, require, ATOM(resolve), cell_value(resolve), PLAIN));
    TRY(object_define_value(cx, require, ATOM(main), hole_to_undefined(host_slot(cx, SLOT_MAIN_MODULE)), PLAIN));
    TRY(object_define_value(cx, require, ATOM(extensions), TRY(module_static(cx, ATOM(_extensions))), PLAIN));
    TRY(object_define_value(cx, require, ATOM(cache), TRY(module_static(cx, ATOM(_cache))), PLAIN));
    return cell_value(require);
}

Function *commonjs_compile(Context *cx, String *text, Value name, bool *is_module) {
    const Value names[] = {ATOM(exports), ATOM(require), ATOM(module), ATOM(__filename), ATOM(__dirname)};
    if (is_module) *is_module = false;
    Function *body = compile_function_body(cx, TRY(source_new(cx, text, name)), names, COUNT_OF(names), is_module);
    if (!body && is_module && *is_module) *is_module = catch_exception(cx) != EXCEPTION;
    return body;
}

static Value load_as_es_module(Context *cx, Object *module, const char *path, String *text, bool is_declared) {
    if (cell_value(module) == host_slot(cx, SLOT_MAIN_MODULE)) {
        host_set_slot(cx, SLOT_MAIN_MODULE, VALUE_HOLE);
        return es_module_run_main(cx, path, text, is_declared) ? VALUE_UNDEFINED : EXCEPTION;
    }
    return object_set(cx, module, ATOM(exports), TRY(es_module_require(cx, path, text))) ? VALUE_UNDEFINED : EXCEPTION;
}

/* (content, filename, format) */
static Value module_compile(Context *cx, const Args *args) {
    Object *module = TRY(to_object(cx, args->receiver));
    String *text = TRY(to_string(cx, arg(args, 0)));
    const char *path = TRY(require_text(cx, arg(args, 1), "filename"));
    bool is_declared = strict_equal(cx, arg(args, 2), ATOM(module)), is_module = is_declared;
    bool *detected = strict_equal(cx, arg(args, 2), ATOM(commonjs)) ? NULL : &is_module;
    Value body = VALUE_UNDEFINED;
    if (!is_module && script_is_loaded(cx, "modules/module/module")) {
        body = TRY(
            script_call(cx, "modules/module/module", ATOM(_compileWrapped), VALUES(cell_value(text), args->values[1])));
    }
    if (is_undefined(body))
        body = is_module ? EXCEPTION : cell_value(commonjs_compile(cx, text, args->values[1], detected));
    if (!body) return is_module ? load_as_es_module(cx, module, path, text, is_declared) : EXCEPTION;
    Value exports = TRY(object_get(cx, module, ATOM(exports))), require = TRY(commonjs_require_function(cx, module));
    Value folder = TRY(text_value(cx, path_folder(cx, path)));
    return call(cx, body, exports, VALUES(exports, require, cell_value(module), args->values[1], folder));
}

static Value load_javascript(Context *cx, const Args *args) {
    const char *path = TRY(require_text(cx, arg(args, 1), "filename"));
    Format format;
    TRY(resolve_format(cx, path, &format));
    Value text = cell_value(TRY(read_text_file(cx, path)));
    return invoke(cx, args->values[0], ATOM(_compile), VALUES(text, args->values[1], format_name(format)));
}

static Value load_json(Context *cx, const Args *args) {
    const char *path = TRY(require_text(cx, arg(args, 1), "filename"));
    TRY(value_set(cx, args->values[0], ATOM(exports), TRY(parse_json_file(cx, path, TRY(read_text_file(cx, path)))),
                  true));
    return VALUE_UNDEFINED;
}

static Value load_addon(Context *cx, const Args *args) {
    return throw_coded(cx, INTRINSIC_Error, "ERR_DLOPEN_FAILED", "Native addons are not supported: %V", arg(args, 1));
}

static Value module_create_require(Context *cx, const Args *args) {
    const char *name = TRY(string_to_utf8(cx, TRY(to_string(cx, arg(args, 0))), NULL));
    const char *path = has_prefix(name, "file:") ? path_from_url(cx, name) : name;
    if (path[0] != '/') {
        Value reason = TRY(text_value(cx, "must be a file URL object, file URL string, or absolute path string"));
        return throw_value(cx, TRY(script_call(cx, "host/errors", ATOM(ERR_INVALID_ARG_VALUE),
                                               VALUES(ATOM(filename), arg(args, 0), reason))));
    }
    if (has_suffix(path, "/")) path = path_format(cx, "%snoop.js", path);
    return commonjs_require_function(cx, TRY(commonjs_stand_in(cx, path, path)));
}

static Value module_is_builtin(Context *cx, const Args *args) {
    return boolean_value(is_string(arg(args, 0)) && is_builtin_module(TRY(require_text(cx, args->values[0], "name"))));
}

static Value make_table(Context *cx, const PropertySpec *row) {
    return cell_value(object_create(cx, &plain_class, NULL));
}

static Value make_global_paths(Context *cx, const PropertySpec *row) {
    Array *list = array_new(cx, 0);
    const char *rest = getenv("NODE_PATH");
    for (size_t length; rest && *rest; rest += length + (rest[length] != '\0')) {
        length = strcspn(rest, ":");
        if (length) TRY(array_push(cx, list, cell_value(TRY(string_from_utf8(cx, rest, length)))));
    }
    return cell_value(list);
}

static Value make_extensions(Context *cx, const PropertySpec *row) {
    static const PropertySpec loaders[] = {
        METHOD_WITH(".js", load_javascript, 2, PLAIN),
        METHOD_WITH(".json", load_json, 2, PLAIN),
        METHOD_WITH(".node", load_addon, 2, PLAIN),
        {0},
    };
    Value table = make_table(cx, row);
    object_install(cx, as_object(table), loaders);
    return table;
}

static Value make_prototype(Context *cx, const PropertySpec *row) {
    static const PropertySpec methods[] = {
        METHOD_WITH("require", module_require_method, 1, PLAIN),
        METHOD_WITH("load", module_load_method, 1, PLAIN),
        METHOD_WITH("_compile", module_compile, 2, PLAIN),
        {0},
    };
    Object *prototype = object_new(cx);
    object_install(cx, prototype, methods);
    TRY(object_add(cx, prototype, ATOM(constructor), host_slot(cx, SLOT_MODULE), HIDDEN));
    return cell_value(prototype);
}

Object *commonjs_constructor(Context *cx) {
    static const PropertySpec statics[] = {
        LAZY_PROPERTY("prototype", make_prototype, WRITABLE),
        LAZY_PROPERTY("_cache", make_table, PLAIN),
        LAZY_PROPERTY("_pathCache", make_table, PLAIN),
        LAZY_PROPERTY("globalPaths", make_global_paths, PLAIN),
        LAZY_PROPERTY("_extensions", make_extensions, PLAIN),
        METHOD_WITH("_load", module_load_request, 3, PLAIN),
        METHOD_WITH("_resolveFilename", module_resolve_filename, 4, PLAIN),
        METHOD_WITH("_nodeModulePaths", module_node_module_paths, 1, PLAIN),
        METHOD_WITH("createRequire", module_create_require, 1, PLAIN),
        METHOD_WITH("isBuiltin", module_is_builtin, 1, PLAIN),
        {0},
    };
    static const IntrinsicSpec spec = {
        .name = "Module", .native = module_constructor, .is_constructor = true, .properties = statics};
    Value known = host_slot(cx, SLOT_MODULE);
    return as_object(known ? known : host_set_slot(cx, SLOT_MODULE, cell_value(object_from_spec(cx, &spec))));
}

static Value make_constructor(Context *cx, const PropertySpec *row) {
    return cell_value(commonjs_constructor(cx));
}

static Value read_text(Context *cx, const Args *args) {
    return cell_value(read_text_file(cx, TRY(require_text(cx, arg(args, 0), "path"))));
}

static Value format_of(Context *cx, const Args *args) {
    Format format;
    TRY(resolve_format(cx, TRY(require_text(cx, arg(args, 0), "path")), &format));
    return format_name(format);
}

static Value follow_source_maps(Context *cx, const Args *args) {
    cx->vm->map_location = to_boolean(arg(args, 0)) ? host_map_location : NULL;
    return VALUE_UNDEFINED;
}

/* (call site): [file, line, column] after applying the source map of its script. */
static Value locate_original(Context *cx, const Args *args) {
    const CallSiteObject *site = as_instance(arg(args, 0), &call_site_class);
    if (!site) return throw_type_error(cx, "The value is not a call site");
    Source *source = site->entry.code->source;
    Value name = source->name;
    Location at = source_locate(cx, source, trace_source_offset(&site->entry));
    host_map_location(cx, source, &name, &at);
    return cell_value(array_from(cx, VALUES(name, int64_value(at.line), int64_value(at.column))));
}

/* (additional export conditions, whether to preserve symbolic links) */
static Value configure_resolver(Context *cx, const Args *args) {
    Array *conditions = TRY(list_from_array_like(cx, arg(args, 0)));
    for (uint32_t i = 0; i < conditions->length; i++)
        TRY(put(cx, host_table(cx, SLOT_CONDITIONS), TRY(to_key(cx, conditions->items[i])), VALUE_TRUE));
    if (to_boolean(arg(args, 1))) host_set_slot(cx, SLOT_PRESERVES_SYMLINKS, VALUE_TRUE);
    return VALUE_UNDEFINED;
}

const PropertySpec modules_binding[] = {
    METHOD("locateOriginal", locate_original, 1),
    METHOD("configureResolver", configure_resolver, 2),
    LAZY_PROPERTY("Module", make_constructor, PLAIN),
    METHOD("builtinNames", script_builtin_names, 0),
    METHOD("readText", read_text, 1),
    METHOD("formatOf", format_of, 1),
    METHOD("resolveImport", es_module_resolve, 2),
    METHOD("syncBuiltinESMExports", es_module_sync_builtins, 0),
    METHOD("followSourceMaps", follow_source_maps, 1),
    {0},
};
