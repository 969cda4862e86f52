/* wasm/js_api/module.c: WebAssembly.Module. */
#include "runtime/object/typed_array.h"
#include "wasm/js_api/js_api.h"

String *get_module_string(Context *cx, const WasmModule *module, Span span) {
    return string_from_utf8(cx, module->bytes + span.offset, span.size);
}

bool is_module_string(const WasmModule *module, Span span, const char *text) {
    return strlen(text) == span.size && memcmp(module->bytes + span.offset, text, span.size) == 0;
}

typedef struct CompileOptions {
    bool has_string_builtins;
    const char *string_constants;
} CompileOptions;

static bool add_builtin_set(Context *cx, void *data, Value name) {
    ((CompileOptions *)data)->has_string_builtins |= string_is(cx, cell_value(TRY(to_string(cx, name))), "js-string");
    return true;
}

static bool read_options(Context *cx, Value value, CompileOptions *options) {
    if (!is_object(value)) return true;
    Value builtins = TRY(value_get(cx, value, ATOM(builtins)));
    if (is_object(builtins)) TRY(iterate_each(cx, builtins, add_builtin_set, options));
    Value constants = TRY(value_get(cx, value, ATOM(importedStringConstants)));
    if (!is_nullish(constants))
        options->string_constants = TRY(string_to_utf8(cx, TRY(to_string(cx, constants)), nullptr));
    return true;
}

static bool apply_options(Context *cx, const char *caller, WasmModule *module, const CompileOptions *options) {
    module->has_string_builtins = options->has_string_builtins;
    if (options->string_constants) {
        char *copy = arena_alloc(&module->arena, strlen(options->string_constants) + 1);
        if (!copy) return throw_out_of_memory(cx);
        module->string_constants = strcpy(copy, options->string_constants);
    }
    VECTOR_EACH (import, &module->imports) {
        if (is_builtin_import(module, import)) TRY(check_builtin_import(cx, caller, module, import));
    }
    return true;
}

WasmModule *decode_module(Context *cx, const char *caller, Value source, Value options_value) {
    CompileOptions options = {};
    uint8_t *bytes;
    size_t size;
    TRY(read_options(cx, options_value, &options));
    if (!buffer_source_bytes(source, &bytes, &size))
        FAIL(throw_type_error(cx, "%s(): Argument 0 must be a buffer source", caller));
    if (!size) FAIL(throw_error(cx, INTRINSIC_CompileError, "%s(): BufferSource argument is empty", caller));
    DecodeError error;
    WasmModule *module = wasm_decode(bytes, size, cx->memory.find_limit ? 0 : cx->memory.limit, &error);
    if (!module)
        FAIL(error.is_out_of_memory ? throw_out_of_memory(cx)
                                    : throw_error(cx, INTRINSIC_CompileError, "%s(): %s", caller, error.message));
    if (apply_options(cx, caller, module, &options)) return module;
    wasm_module_release(module);
    return nullptr;
}

static bool check_code_generation(Context *cx, const char *caller) {
    return cx->realm->slots[REALM_REJECTS_WASM] != VALUE_TRUE ||
           throw_error(cx, INTRINSIC_CompileError, "%s(): Wasm code generation disallowed by embedder", caller);
}

ModuleObject *compile_module(Context *cx, const char *caller, Value source, Value options) {
    TRY(check_code_generation(cx, caller));
    Object *prototype = INTRINSIC(cx, WasmModulePrototype);
    return wasm_module_new(cx, TRY(decode_module(cx, caller, source, options)), prototype);
}

static Value construct_module(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmModulePrototype));
    TRY(check_code_generation(cx, "WebAssembly.Module"));
    return cell_value(
        wasm_module_new(cx, TRY(decode_module(cx, "WebAssembly.Module", arg(args, 0), arg(args, 1))), prototype));
}

/* `module_name` is NULL for an export. */
static bool append_descriptor(Context *cx, Array *list, const WasmModule *module, const Span *module_name, Span name,
                              ExternKind kind) {
    const Value kinds[] = {ATOM(function), ATOM(table), ATOM(memory), ATOM(global), ATOM(tag)};
    Object *descriptor = object_new(cx);
    if (module_name)
        object_add(cx, descriptor, ATOM(module), cell_value(TRY(get_module_string(cx, module, *module_name))), PLAIN);
    object_add(cx, descriptor, ATOM(name), cell_value(TRY(get_module_string(cx, module, name))), PLAIN);
    object_add(cx, descriptor, ATOM(kind), kinds[kind], PLAIN);
    return array_push(cx, list, cell_value(descriptor));
}

static Value list_imports(Context *cx, const Args *args) {
    const ModuleObject *object = TRY(require_argument(cx, args, 0, &wasm_module_class));
    Array *list = array_new(cx, 0);
    VECTOR_EACH (import, &object->module->imports) {
        if (!is_builtin_import(object->module, import))
            TRY(append_descriptor(cx, list, object->module, &import->module, import->name, import->kind));
    }
    return cell_value(list);
}

static Value list_exports(Context *cx, const Args *args) {
    const ModuleObject *object = TRY(require_argument(cx, args, 0, &wasm_module_class));
    Array *list = array_new(cx, 0);
    VECTOR_EACH (entry, &object->module->exports)
        TRY(append_descriptor(cx, list, object->module, nullptr, entry->name, entry->kind));
    return cell_value(list);
}

static Value list_custom_sections(Context *cx, const Args *args) {
    const WasmModule *module = ((ModuleObject *)TRY(require_argument(cx, args, 0, &wasm_module_class)))->module;
    if (is_undefined(arg(args, 1)))
        return throw_type_error(cx, "WebAssembly.Module.customSections(): Argument 1 is required");
    String *name = TRY(to_string(cx, args->values[1]));
    Array *list = array_new(cx, 0);
    for (const CustomSection *section = module->custom_sections; section; section = section->next) {
        if (!string_equal(cx, name, TRY(get_module_string(cx, module, section->name)))) continue;
        ArrayBuffer *buffer = TRY(array_buffer_new(cx, section->contents.size));
        memcpy(buffer->data, module->bytes + section->contents.offset, section->contents.size);
        TRY(array_push(cx, list, cell_value(buffer)));
    }
    return cell_value(list);
}

static const PropertySpec statics[] = {OPERATION("imports", list_imports, 1),
                                       OPERATION("exports", list_exports, 1),
                                       OPERATION("customSections", list_custom_sections, 2),
                                       {0}};

DEFINE_INTERFACE(Module, construct_module, 1, statics);
