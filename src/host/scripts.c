#include "host/scripts.h"
#include "host/bindings.h"
#include "host/errors.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/compile.h"

#include <zlib.h>

/* Node's other modules load, since packages import more than they call, and throw when used. */
static const char *const unsupported_modules[] = {
    "cluster", "domain",       "http2",    "inspector",   "inspector/promises",
    "repl",    "trace_events", "node:sea", "node:sqlite", "node:test/reporters",
    NULL};

static const EmbeddedScript *find_script(const char *name) {
    for (const EmbeddedScript *script = embedded_scripts; script->name; script++) {
        if (strcmp(script->name, name) == 0) return script;
    }
    return NULL;
}

static const char *without_scheme(const char *specifier) {
    return strncmp(specifier, "node:", 5) == 0 ? specifier + 5 : specifier;
}

/* Returns the name of the script that `specifier` loads, or NULL. */
static const char *find_module_script(const char *specifier) {
    const char *bare = without_scheme(specifier);
    for (const BuiltinModule *module = builtin_modules; module->specifier; module++) {
        if (strcmp(module->specifier, bare) == 0 || strcmp(module->specifier, specifier) == 0) return module->script;
    }
    return nullptr;
}

static const PropertySpec *find_binding(const char *name) {
    static const Binding host_bindings[] = {
        {"bytes", bytes_binding}, {"engine", engine_binding}, {"modules", modules_binding},
        {"paths", paths_binding}, {"timers", timers_binding}, {"watchers", watchers_binding},
    };
    for (size_t i = 0; i < COUNT_OF(host_bindings); i++) {
        if (strcmp(host_bindings[i].name, name) == 0) return host_bindings[i].functions;
    }
    const Binding *binding = module_bindings;
    while (binding->name && strcmp(binding->name, name) != 0) binding++;
    return binding->functions;
}

/* The name that stack traces show. As in Node, tools recognize frames to hide by `node:internal/`. */
static String *format_script_url(Context *cx, const char *name) {
    for (const BuiltinModule *module = builtin_modules; module->specifier; module++) {
        if (strcmp(module->script, name) == 0) return string_format(cx, "node:%s", without_scheme(module->specifier));
    }
    return string_format(cx, "node:internal/%s", strchr(name, '/') + 1);
}

bool is_builtin_module(const char *specifier) {
    if (specifier[0] == '.' || specifier[0] == '/') return false;
    for (const char *const *name = unsupported_modules; *name; name++) {
        if (strcmp(*name, specifier) == 0 || strcmp(*name, without_scheme(specifier)) == 0) return true;
    }
    return find_module_script(specifier) != NULL;
}

Value builtin_module_load(Context *cx, const char *specifier) {
    const char *script = find_module_script(specifier);
    if (script) return script_load(cx, script);
    return script_call(cx, "host/unsupported", ATOM(load), VALUES(text_value(cx, without_scheme(specifier))));
}

static Value load_module(Context *cx, const char *name);

/* The scripts call this where they need another, so that it loads late. That may be on every call of a function. */
static Value script_require(Context *cx, const Args *args) {
    Key id = TRY(to_key(cx, arg(args, 0)));
    Value module = object_peek(cx, host_table(cx, SLOT_REQUIRED), id);
    if (!module) {
        const char *name = TRY(require_text(cx, arg(args, 0), "id"));
        const char *script = find_module_script(name);
        if (!script && is_builtin_module(name)) return builtin_module_load(cx, name);
        module = TRY(load_module(cx, script ? script : name));
        TRY(object_define_value(cx, host_table(cx, SLOT_REQUIRED), id, module, PLAIN));
    }
    return shared_get(cx, module, ATOM(exports));
}

static Value script_native(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 0), "name"));
    Object *loaded = host_table(cx, SLOT_SCRIPTS);
    Key key = key_from_c(cx, name);
    Value known = object_peek(cx, loaded, key);
    if (known) return known;
    const PropertySpec *table = find_binding(name);
    if (!table) return throw_type_error(cx, "There is no binding named %s", name);
    Object *binding = object_new(cx);
    object_install(cx, binding, table);
    TRY(put(cx, loaded, key, cell_value(binding)));
    return cell_value(binding);
}

static String *script_text(Context *cx, const EmbeddedScript *script) {
    enum { GZIP_BITS = 16 + MAX_WBITS };
    uint32_t size = script->size, length;
    if (!script->is_packed) return string_from_utf8(cx, script->bytes, size);
    memcpy(&length, script->bytes + size - sizeof length, sizeof length); /* a gzip file ends with it */
    uint8_t *bytes = TRY(heap_alloc_storage(&cx->heap, length));
    z_stream stream = {.next_in = (Bytef *)script->bytes, .avail_in = size, .next_out = bytes, .avail_out = length};
    bool is_whole = inflateInit2(&stream, GZIP_BITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!is_whole) FAIL(throw_out_of_memory(cx));
    String *text = string_from_utf8(cx, bytes, length);
    KEEP_ALIVE(bytes);
    return text;
}

static bool run_script(Context *cx, const EmbeddedScript *script, Object *module) {
    String *text = TRY(script_text(cx, script));
    Source *source = TRY(source_new(cx, text, cell_value(TRY(format_script_url(cx, script->name)))));
    source->is_internal = true;
    Function *body =
        TRY(compile_function_body(cx, source, VALUES(ATOM(exports), ATOM(require), ATOM(module), ATOM(native)), NULL));
    Value exports = cell_value(object_new(cx));
    TRY(put(cx, module, ATOM(exports), exports));
    Value require = cell_value(function_new(cx, script_require, "require", 1));
    Value native = cell_value(function_new(cx, script_native, "native", 1));
    return call(cx, cell_value(body), VALUE_UNDEFINED, VALUES(exports, require, cell_value(module), native));
}

static Value load_module(Context *cx, const char *name) {
    Object *loaded = host_table(cx, SLOT_SCRIPTS);
    Key key = key_from_c(cx, name);
    Value module = object_peek(cx, loaded, key);
    if (!module || is_undefined(module)) {
        const EmbeddedScript *script = find_script(name);
        if (!script) return throw_coded(cx, INTRINSIC_Error, "ERR_NOT_SUPPORTED", "%s is not supported", name);
        module = cell_value(object_new(cx));
        TRY(object_define_value(cx, loaded, key, module, PLAIN));
        if (!run_script(cx, script, as_object(module))) {
            /* It may only have met the end of the stack, so a later use tries again. */
            object_overwrite(cx, loaded, key, object_find(cx, loaded, key), VALUE_UNDEFINED);
            host_set_slot(cx, SLOT_REQUIRED, VALUE_HOLE);
            return EXCEPTION;
        }
    }
    return module;
}

Value script_load(Context *cx, const char *name) {
    return shared_get(cx, TRY(load_module(cx, name)), ATOM(exports));
}

bool script_is_loaded(Context *cx, const char *name) {
    if (!host_slot(cx, SLOT_SCRIPTS)) return false;
    Value module = object_peek(cx, host_table(cx, SLOT_SCRIPTS), key_from_c(cx, name));
    return module && !is_undefined(module);
}

Value script_call(Context *cx, const char *name, Key function, const Value *values, size_t count) {
    return invoke(cx, TRY(script_load(cx, name)), function, values, count);
}

/* The accessor's name, after "get " or "set ". */
Key scripted_property_key(Context *cx, const Args *args) {
    Chars name = string_chars(cx, as_string(args->callee->function_template->name));
    return key_from_chars(cx, chars_slice(name, 4, name.length));
}

static Value replace_accessor(Context *cx, const Args *args, Value value) {
    Object *owner = is_object(args->receiver) ? as_object(args->receiver) : cx->realm->global;
    Descriptor descriptor = data_descriptor(value, (uint8_t)(HIDDEN | callee_variant(args)));
    TRY(object_try_define(cx, owner, scripted_property_key(cx, args), &descriptor));
    return value;
}

Value scripted_property_load(Context *cx, const Args *args, const char *script) {
    Value exports = TRY(script_load(cx, script));
    return replace_accessor(cx, args, TRY(value_get(cx, exports, scripted_property_key(cx, args))));
}

Value scripted_property_set(Context *cx, const Args *args) {
    return replace_accessor(cx, args, arg(args, 0));
}

Value script_builtin_names(Context *cx, const Args *args) {
    Array *names = array_new(cx, 0);
    for (const BuiltinModule *module = builtin_modules; module->specifier; module++) {
        TRY(array_push(cx, names, TRY(text_value(cx, module->specifier))));
    }
    for (const char *const *name = unsupported_modules; *name; name++) {
        TRY(array_push(cx, names, TRY(text_value(cx, *name))));
    }
    return cell_value(names);
}
