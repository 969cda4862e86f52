/* wasm/js_api/js_api.h: what the files of the JavaScript interface share, and what a host needs of it. */
#pragma once

#include "builtins/builtins.h"
#include "wasm/runtime/objects.h"

/* Web IDL makes operations and attributes enumerable. */
#define OPERATION(name, function, length, ...) \
    {name, SPEC_METHOD, PLAIN, length, __VA_OPT__(__VA_ARGS__, ).native = function}
#define ATTRIBUTE(name, get, set) \
    {name, SPEC_ACCESSOR, ACCESSOR | ENUMERABLE | CONFIGURABLE, .native = get, .setter = set}
#define DEFINE_INTERFACE(name, function, arity, statics, ...)                                                     \
    static const PropertySpec name##_members[] = {__VA_ARGS__ __VA_OPT__(, ) TO_STRING_TAG("WebAssembly." #name), \
                                                  {0}};                                                           \
    const IntrinsicSpec Wasm##name##_intrinsic = {#name, .native = function, .length = arity,                     \
                                                  .prototype = INTRINSIC_Wasm##name##Prototype,                   \
                                                  .properties = statics};                                         \
    const IntrinsicSpec Wasm##name##Prototype_intrinsic = {#name, .constructor = INTRINSIC_Wasm##name,            \
                                                           .properties = name##_members}

typedef struct SuspendingObject {
    Object object;
    Value callable;
} SuspendingObject;

extern const ObjectClass wasm_suspending_class;

/* ---- arguments.c */

/* An argument that must be an instance of `class`. */
void *require_argument(Context *cx, const Args *args, size_t index, const ObjectClass *class);
/* Requires `new`. Returns the new object's prototype. */
Object *get_instance_prototype(Context *cx, const Args *args, Intrinsic fallback);
/* Spec: AddressValueToU64, and U64ToAddressValue. */
[[nodiscard]] bool to_address(Context *cx, Value value, bool is_64, const char *name, uint64_t *out);
Value from_address(Context *cx, uint64_t address, bool is_64);
/* Spec: ToValueType. Returns TYPE_VOID on failure. */
ValueType to_value_type(Context *cx, Value name);
/* Converts the argument; without one, it is the type's default. */
[[nodiscard]] bool to_initial_value(Context *cx, const Args *args, size_t index, ValueType type, WasmValue *out);
/* Returns the type of a function in a group of its own. */
const WasmType *register_function_type(Context *cx, TypeList parameters, TypeList results);

/* ---- module.c */

/* Decodes a BufferSource with compile options. `caller` is for error messages. */
WasmModule *decode_module(Context *cx, const char *caller, Value source, Value options);
ModuleObject *compile_module(Context *cx, const char *caller, Value source, Value options);
String *get_module_string(Context *cx, const WasmModule *module, Span span);
bool is_module_string(const WasmModule *module, Span span, const char *text);

/* ---- instance.c */

/* Spec: read the imports. Returns a Tuple for create_instance. */
Tuple *read_imports(Context *cx, const char *caller, const ModuleObject *module, Value import_object);
Value create_instance(Context *cx, ModuleObject *module, const Tuple *imports, Object *prototype);

/* ---- string_builtins.c */

/* Whether the compile options provide the import. */
bool is_builtin_import(const WasmModule *module, const ImportEntry *import);
/* For such an import: whether it has the right type, and its value. */
[[nodiscard]] bool check_builtin_import(Context *cx, const char *caller, const WasmModule *module,
                                        const ImportEntry *import);
Value get_builtin_import(Context *cx, const WasmModule *module, const ImportEntry *import);
