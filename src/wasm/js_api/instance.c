/* wasm/js_api/instance.c: WebAssembly.Instance: checking imports, and creating exports. */
#include "wasm/js_api/js_api.h"

typedef struct InstanceObject {
    Object object;
    Object *exports;
    WasmInstance *instance;
} InstanceObject;

static const ObjectClass instance_class = {"WebAssembly.Instance", .value_count = 2, .size = sizeof(InstanceObject)};

/* ---- Imports */

typedef struct Linker {
    Context *cx;
    const char *caller;
    const WasmModule *module;
    const ImportEntry *import;
} Linker;

static Value throw_import_error(const Linker *linker, Intrinsic type, const char *reason) {
    const ImportEntry *import = linker->import;
    const uint8_t *bytes = linker->module->bytes;
    return throw_error(linker->cx, type, "%s(): Import #%u \"%.*s\" \"%.*s\": %s", linker->caller,
                       (uint32_t)(import - linker->module->imports.items), (int)import->module.size,
                       bytes + import->module.offset, (int)import->name.size, bytes + import->name.offset, reason);
}

#define REQUIRE(condition, reason) \
    if (!(condition)) return throw_import_error(linker, INTRINSIC_LinkError, reason)

static bool are_limits_compatible(const Limits *actual, const Limits *declared) {
    return actual->is_64 == declared->is_64 && actual->is_shared == declared->is_shared &&
           actual->minimum >= declared->minimum &&
           (!declared->has_maximum || (actual->has_maximum && actual->maximum <= declared->maximum));
}

static Value link_function(const Linker *linker, Value value) {
    const WasmType *type = linker->module->functions.items[linker->import->index].type;
    const WasmFunction *function = as_wasm_function(value);
    const SuspendingObject *suspending = as_instance(value, &wasm_suspending_class);
    REQUIRE(suspending || is_callable(value), "function import requires a callable");
    REQUIRE(!function || is_defined_subtype(function->type, type),
            "imported function does not match the expected type");
    if (suspending) value = wasm_wrap_suspending(linker->cx, suspending->callable);
    return function ? value : cell_value(wasm_wrap_callable(linker->cx, value, type, linker->import->index));
}

static Value link_global(const Linker *linker, Value value) {
    const GlobalEntry *entry = &linker->module->globals.items[linker->import->index];
    const GlobalObject *global = as_instance(value, &wasm_global_class);
    ValueType type = entry->type;
    if (global) {
        REQUIRE(global->is_mutable == entry->is_mutable, "imported global does not match the expected mutability");
        REQUIRE(entry->is_mutable ? global->type == type : is_subtype(global->type, type),
                "imported global does not match the expected type");
        return value;
    }
    REQUIRE(!entry->is_mutable, "imported mutable global must be a WebAssembly.Global object");
    REQUIRE(is_js_compatible(type) &&
                (is_reference_type(type) || (type == TYPE_I64 ? is_bigint(value) : is_number(value))),
            "global import must be a number, valid Wasm reference, or WebAssembly.Global object");
    WasmValue converted;
    REQUIRE(wasm_from_js(linker->cx, value, type, &converted), "imported value does not match the type of the global");
    return cell_value(wasm_global_new(linker->cx, nullptr, type, false, converted));
}

static Value link_import(const Linker *linker, Value value) {
    const WasmModule *module = linker->module;
    uint32_t index = linker->import->index;
    Limits limits;
    switch (linker->import->kind) {
    case EXTERN_FUNCTION: return link_function(linker, value);
    case EXTERN_GLOBAL: return link_global(linker, value);
    case EXTERN_TABLE: {
        const TableObject *table = as_instance(value, &wasm_table_class);
        REQUIRE(table, "table import requires a WebAssembly.Table");
        limits = table->limits;
        limits.minimum = table->length;
        REQUIRE(table->type == module->tables.items[index].type, "imported table does not match the expected type");
        REQUIRE(are_limits_compatible(&limits, &module->tables.items[index].limits),
                "imported table does not match the expected limits");
        return value;
    }
    case EXTERN_MEMORY:
        REQUIRE(as_instance(value, &wasm_memory_class), "memory import must be a WebAssembly.Memory object");
        limits = wasm_get_memory_limits((MemoryObject *)value);
        REQUIRE(are_limits_compatible(&limits, &module->memories.items[index]),
                "imported memory does not match the expected limits or sharing");
        return value;
    default:
        REQUIRE(as_instance(value, &wasm_tag_class), "tag import requires a WebAssembly.Tag");
        REQUIRE(((TagObject *)value)->type == module->tags.items[index],
                "imported tag does not match the expected type");
        return value;
    }
}

static Value get_member(Context *cx, const WasmModule *module, Value object, Span name) {
    return value_get(cx, object, key_from_string(cx, TRY(get_module_string(cx, module, name))));
}

static Value look_up_import(const Linker *linker, Value import_object) {
    Context *cx = linker->cx;
    const ImportEntry *import = linker->import;
    if (is_builtin_import(linker->module, import)) return get_builtin_import(cx, linker->module, import);
    if (!is_object(import_object))
        return throw_type_error(cx, "%s(): Imports argument must be present and must be an object", linker->caller);
    Value namespace = TRY(get_member(cx, linker->module, import_object, import->module));
    if (!is_object(namespace))
        return throw_import_error(linker, INTRINSIC_TypeError, "module is not an object or function");
    return get_member(cx, linker->module, namespace, import->name);
}

Tuple *read_imports(Context *cx, const char *caller, const ModuleObject *object, Value import_object) {
    const WasmModule *module = object->module;
    if (!is_undefined(import_object) && !is_object(import_object))
        FAIL(throw_type_error(cx, "%s(): Argument 1 must be an object", caller));
    Tuple *imports = TRY(tuple_new(cx, module->imports.count));
    /* Every import is looked up before any is checked. */
    for (int is_checking = 0; is_checking < 2; is_checking++) {
        for (uint32_t i = 0; i < imports->count; i++) {
            Linker linker = {cx, caller, module, &module->imports.items[i]};
            store(cx, imports, &imports->items[i],
                  TRY(is_checking ? link_import(&linker, imports->items[i]) : look_up_import(&linker, import_object)));
        }
    }
    KEEP_ALIVE(object);
    return imports;
}

/* ---- Exports */

/* `globals` has the objects that are known for immutable globals. */
static Value get_export(Context *cx, WasmInstance *instance, const ExportEntry *entry, Tuple *globals) {
    const WasmModule *module = instance->module->module;
    switch (entry->kind) {
    case EXTERN_FUNCTION: return cell_value(wasm_get_function(cx, instance, entry->index));
    case EXTERN_TABLE: return instance->slots[module->layout.tables + entry->index];
    case EXTERN_MEMORY: return instance->slots[module->layout.memories + 2 * entry->index];
    case EXTERN_TAG: return instance->slots[module->layout.tags + entry->index];
    default: break;
    }
    const GlobalEntry *global = &module->globals.items[entry->index];
    if (global->is_shared) return instance->slots[global->slot];
    Value *known = &globals->items[entry->index];
    if (!*known)
        store(cx, globals, known,
              cell_value(wasm_global_new(cx, nullptr, global->type, false, wasm_get_global(instance, entry->index))));
    return *known;
}

Value create_instance(Context *cx, ModuleObject *module_object, const Tuple *imports, Object *prototype) {
    const WasmModule *module = module_object->module;
    WasmInstance *instance = TRY(wasm_instantiate(cx, module_object, imports->items));
    Tuple *globals = TRY(tuple_new(cx, module->globals.count));
    for (uint32_t i = 0; i < module->imports.count; i++) {
        if (module->imports.items[i].kind == EXTERN_GLOBAL)
            store(cx, globals, &globals->items[module->imports.items[i].index], imports->items[i]);
    }
    Object *exports = object_create(cx, &plain_class, nullptr);
    VECTOR_EACH (entry, &module->exports) {
        Key key = key_from_string(cx, TRY(get_module_string(cx, module, entry->name)));
        TRY(object_define_value(cx, exports, key, get_export(cx, instance, entry, globals), ENUMERABLE));
    }
    TRY(object_prevent_extensions(cx, exports));
    InstanceObject *object = object_create(cx, &instance_class, prototype);
    object->exports = exports;
    object->instance = instance;
    return cell_value(object);
}

static Value construct_instance_object(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmInstancePrototype));
    ModuleObject *module = TRY(require_argument(cx, args, 0, &wasm_module_class));
    return create_instance(cx, module, TRY(read_imports(cx, "WebAssembly.Instance", module, arg(args, 1))), prototype);
}

static Value get_exports(Context *cx, const Args *args) {
    return cell_value(((InstanceObject *)TRY(this_instance(cx, args, &instance_class)))->exports);
}

DEFINE_INTERFACE(Instance, construct_instance_object, 1, nullptr, ATTRIBUTE("exports", get_exports, nullptr));
