/* wasm/runtime/objects.h: the cells that WebAssembly code works on.
 *
 * A reference is a Value. Null is VALUE_NULL in every hierarchy, an i31 is an int32, an externref is the JavaScript
 * value itself, and an exnref is what was thrown, with THROWN_NULL for null. */
#pragma once

#include "runtime/interpreter/code.h"
#include "runtime/object/array_buffer.h"
#include "wasm/decode/module.h"

constexpr Value THROWN_NULL = VALUE_DONE;

/* A value of any type. A narrower one is in the low bytes. */
typedef struct WasmValue {
    uint64_t bits, high_bits;
} WasmValue;

typedef struct ModuleObject ModuleObject;

typedef enum : uint8_t { SLOT_FUNCTION, SLOT_IMPORT_STUB, SLOT_ENTRY_STUB } SlotKind;

/* What a call goes through. Until the first one, `entry` is a thunk that compiles the code. */
typedef struct CodeSlot {
    void *entry;
    const WasmType *type;
    ModuleObject *module; /* NULL for a stub, which all functions of its type share */
    struct CompiledFunction *compiled;
    Code *description; /* for stack traces; NULL until it is compiled or inlined */
    uint32_t index;
    SlotKind kind;
} CodeSlot;

/* A module in one context. Its instances share the machine code. */
struct ModuleObject {
    Object object;
    Source *source;
    WasmModule *module;
    CodeSlot *slots; /* by function index */
    size_t charged_size;
};

/* An imported JavaScript function has one too, with no module and no slots. */
typedef struct WasmInstance {
    Custom custom;
    ModuleObject *module;
    Value callable;       /* without a module: the function that the import stub calls */
    uint8_t *memory_base; /* of memory 0 */
    Value slots[]; /* see InstanceLayout. A function's is a hole until it is referenced; a dropped segment's is one. */
} WasmInstance;

/* A funcref is the exported function. The collector ignores the last two captured values. */
typedef struct WasmFunction {
    Object object;
    FunctionTemplate *function_template;
    WasmInstance *instance;
    CodeSlot *slot;
    const WasmType *type;
} WasmFunction;

/* A struct, whose fields follow; or the start of an array. */
typedef struct WasmObject {
    Object object;
    const WasmType *type;
} WasmObject;

typedef struct WasmArray {
    WasmObject header;
    uint32_t length;
    alignas(16) uint8_t elements[];
} WasmArray;

/* The bytes never move, and follow their SharedBlock, whether or not the memory is shared. */
typedef struct MemoryObject {
    Object object;
    ArrayBuffer *buffer; /* NULL until it is asked for */
    SharedBlock *block;
    size_t charged_size;
} MemoryObject;

typedef struct TableObject {
    Object object;
    Value *items;
    uint32_t length, capacity;
    ValueType type;
    Limits limits;
} TableObject;

typedef struct GlobalObject {
    Object object;
    WasmValue value;
    ValueType type;
    bool is_mutable;
} GlobalObject;

typedef struct TagObject {
    Object object;
    const WasmType *type;
    bool is_js_tag;
} TagObject;

typedef struct ExceptionObject {
    Object object;
    TagObject *tag;
    Value stack;
    WasmValue payload[];
} ExceptionObject;

extern const ObjectClass wasm_module_class, wasm_memory_class, wasm_table_class, wasm_global_class, wasm_tag_class,
    wasm_exception_class;

static inline WasmFunction *as_wasm_function(Value value) {
    return is_callable(value) && (as_function(value)->function_template->cell.flags & FUNCTION_WASM)
               ? (WasmFunction *)value
               : nullptr;
}

/* ---- values.c */

/* Spec: ToWebAssemblyValue and ToJSValue. The first may run script. */
[[nodiscard]] bool wasm_from_js(Context *cx, Value value, ValueType type, WasmValue *out);
Value wasm_to_js(Context *cx, WasmValue value, ValueType type);
/* False for a type that no JavaScript value converts to. */
bool is_js_compatible(ValueType type);
/* `any.convert_extern` */
Value wasm_internalize(Value value);
bool wasm_is_instance_of(Value reference, ValueType type);

/* ---- instance.c */

/* Takes the reference to `module`, also on failure. */
ModuleObject *wasm_module_new(Context *cx, WasmModule *module, Object *prototype);
/* Another object for a module that any context has decoded. Retains `module`. */
ModuleObject *wasm_module_share(Context *cx, WasmModule *module);
/* `imports` has a value for each import, which has been checked against its type: a WasmFunction or one of the objects
 * above. Initializes tables and memories, and calls the start function. */
WasmInstance *wasm_instantiate(Context *cx, ModuleObject *module, const Value *imports);
/* These never fail. */
WasmFunction *wasm_get_function(Context *cx, WasmInstance *instance, uint32_t index);
GlobalObject *wasm_global_new(Context *cx, Object *prototype, ValueType type, bool is_mutable, WasmValue value);
WasmValue wasm_get_global(const WasmInstance *instance, uint32_t index);
WasmFunction *wasm_wrap_callable(Context *cx, Value callable, const WasmType *type, uint32_t index);

/* ---- memory.c */

/* Of a memory: `minimum` is its current size in pages. */
Limits wasm_get_memory_limits(const MemoryObject *memory);
MemoryObject *wasm_memory_new(Context *cx, Object *prototype, const Limits *limits);
/* Another context's object for a shared memory. Retains `block`. */
MemoryObject *wasm_memory_share(Context *cx, SharedBlock *block);
/* Returns the old size in pages, or -1. Does not throw. */
int64_t wasm_memory_grow(Context *cx, MemoryObject *memory, uint64_t page_count);
/* The current buffer, which is replaced unless it is as `is_resizable` says. Never fails. */
ArrayBuffer *wasm_get_buffer(Context *cx, MemoryObject *memory, bool is_resizable);
/* Whether memories have guard pages for every 32-bit address and offset. */
bool wasm_has_guard_pages(void);

/* ---- table.c */

TableObject *wasm_table_new(Context *cx, Object *prototype, ValueType type, const Limits *limits, Value initial);
/* Returns the old length, or -1. Does not throw. */
int64_t wasm_table_grow(Context *cx, TableObject *table, uint64_t count, Value initial);

/* ---- gc_objects.c. The fields or elements are zero or null. */

WasmObject *wasm_struct_new(Context *cx, const WasmType *type);
WasmArray *wasm_array_new(Context *cx, const WasmType *type, uint32_t length);
Shape *wasm_create_object_shape(Context *cx);

/* ---- exceptions.c */

/* Never fails. `prototype` may be NULL for the default. */
TagObject *wasm_tag_new(Context *cx, Object *prototype, const WasmType *type);
ExceptionObject *wasm_exception_new(Context *cx, Object *prototype, TagObject *tag);

/* ---- suspend.c: JavaScript Promise Integration */

/* What an import that is a WebAssembly.Suspending calls. Never fails. */
Value wasm_wrap_suspending(Context *cx, Value callable);
/* Calls `function` on a stack of its own, and returns a promise. */
Value wasm_call_promising(Context *cx, Value function, const Args *args);
