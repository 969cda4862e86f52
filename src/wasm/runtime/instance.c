/* wasm/runtime/instance.c: modules in a context, their functions and globals, and instantiation. */
#include "wasm/runtime/constants.h"
#include "wasm/runtime/state.h"

/* ---- Modules */

static void trace_module(Heap *heap, Object *object) {
    const ModuleObject *module = (ModuleObject *)object;
    for (uint32_t i = 0; module->slots && i < module->module->functions.count; i++)
        heap_mark_cell(heap, module->slots[i].description);
}

static void finalize_module(Context *cx, Object *object) {
    ModuleObject *module = (ModuleObject *)object;
    if (module->source) wasm_remove_code(cx, module);
    memory_free(&cx->memory, module->slots);
    memory_refund(&cx->memory, module->charged_size);
    wasm_module_release(module->module);
}

const ObjectClass wasm_module_class = {"WebAssembly.Module", .value_count = 1, .size = sizeof(ModuleObject),
                                       .trace = trace_module, .finalize = finalize_module};

ModuleObject *wasm_module_new(Context *cx, WasmModule *module, Object *prototype) {
    ModuleObject *object = object_create(cx, &wasm_module_class, prototype);
    object->module = module;
    object->charged_size = module->memory.used;
    heap_charge(&cx->heap, object->charged_size);
    TRY(wasm_start(cx));
    CodeSlot *slots = memory_alloc(&cx->memory, (module->functions.count + 1) * sizeof *slots);
    if (!slots) FAIL(throw_out_of_memory(cx));
    for (uint32_t i = 0; i < module->functions.count; i++)
        slots[i] = (CodeSlot){cx->wasm->thunks.compile, module->functions.items[i].type, object, .index = i};
    object->slots = slots;
    return object;
}

ModuleObject *wasm_module_share(Context *cx, WasmModule *module) {
    return wasm_module_new(cx, wasm_module_retain(module), INTRINSIC(cx, WasmModulePrototype));
}

/* ---- Functions */

static Value compile_and_call(Context *cx, const Args *args) {
    CodeSlot *stub = TRY(wasm_get_stub(cx, ((WasmFunction *)args->callee)->type, SLOT_ENTRY_STUB));
    if (!stub->compiled) TRY(wasm_compile(cx, stub));
    args->callee->function_template->entry = (Native)stub->entry;
    return ((Native)stub->entry)(cx, args);
}

static WasmFunction *create_function(Context *cx, WasmInstance *instance, CodeSlot *slot, uint32_t index) {
    constexpr uint32_t CAPTURED_COUNT = (sizeof(WasmFunction) - sizeof(Function)) / sizeof(Value);
    FunctionTemplate *function_template =
        function_template_new(cx, compile_and_call, cell_value(int_to_string(cx, (int32_t)index)),
                              slot->type->parameters.count, FUNCTION_WASM);
    WasmFunction *function = (WasmFunction *)function_from_template(cx, function_template, CAPTURED_COUNT);
    function->instance = instance;
    function->slot = slot;
    function->type = slot->type;
    return function;
}

WasmFunction *wasm_get_function(Context *cx, WasmInstance *instance, uint32_t index) {
    Value *slot = &instance->slots[instance->module->module->layout.functions + index];
    if (!*slot)
        store(cx, instance, slot, cell_value(create_function(cx, instance, &instance->module->slots[index], index)));
    return (WasmFunction *)*slot;
}

static void trace_instance(Heap *heap, void *cell) {
    const WasmInstance *instance = cell;
    heap_mark_cell(heap, instance->module);
    heap_mark(heap, instance->callable);
    if (instance->module) heap_mark_values(heap, instance->slots, instance->module->module->layout.traced_count);
}

static const CustomClass instance_class = {trace_instance};

WasmFunction *wasm_wrap_callable(Context *cx, Value callable, const WasmType *type, uint32_t index) {
    CodeSlot *stub = TRY(wasm_get_stub(cx, type, SLOT_IMPORT_STUB));
    WasmInstance *instance = custom_new(cx, &instance_class, sizeof *instance);
    instance->callable = callable;
    return create_function(cx, instance, stub, index);
}

/* ---- Globals */

static void trace_global(Heap *heap, Object *object) {
    const GlobalObject *global = (GlobalObject *)object;
    if (is_reference_type(global->type)) heap_mark(heap, global->value.bits);
}

const ObjectClass wasm_global_class = {"WebAssembly.Global", .size = sizeof(GlobalObject), .trace = trace_global};

GlobalObject *wasm_global_new(Context *cx, Object *prototype, ValueType type, bool is_mutable, WasmValue value) {
    GlobalObject *global =
        object_create(cx, &wasm_global_class, prototype ? prototype : INTRINSIC(cx, WasmGlobalPrototype));
    global->value = value;
    global->type = type;
    global->is_mutable = is_mutable;
    return global;
}

WasmValue wasm_get_global(const WasmInstance *instance, uint32_t index) {
    const GlobalEntry *global = &instance->module->module->globals.items[index];
    const Value *slot = &instance->slots[global->slot];
    return global->is_shared ? ((const GlobalObject *)*slot)->value
                             : (WasmValue){slot[0], global->type == TYPE_V128 ? slot[1] : 0};
}

static void set_slot(Context *cx, WasmInstance *instance, uint32_t index, const void *cell) {
    store(cx, instance, &instance->slots[index], cell_value(cell));
}

static void initialize_global(Context *cx, WasmInstance *instance, const GlobalEntry *global, WasmValue value) {
    if (global->is_shared) {
        set_slot(cx, instance, global->slot, wasm_global_new(cx, nullptr, global->type, true, value));
    } else if (is_reference_type(global->type)) {
        store(cx, instance, &instance->slots[global->slot], value.bits);
    } else {
        memcpy(&instance->slots[global->slot], &value, global->type == TYPE_V128 ? sizeof value : sizeof value.bits);
    }
}

/* ---- Instantiation */

static void set_memory(Context *cx, WasmInstance *instance, uint32_t index, const MemoryObject *memory) {
    uint32_t slot = instance->module->module->layout.memories + 2 * index;
    set_slot(cx, instance, slot, memory);
    instance->slots[slot + 1] = (uintptr_t)memory->block->data;
    if (index == 0) instance->memory_base = memory->block->data;
}

static void bind_import(Context *cx, WasmInstance *instance, const ImportEntry *import, void *cell) {
    const WasmModule *module = instance->module->module;
    switch (import->kind) {
    case EXTERN_FUNCTION: set_slot(cx, instance, module->layout.functions + import->index, cell); break;
    case EXTERN_TABLE: set_slot(cx, instance, module->layout.tables + import->index, cell); break;
    case EXTERN_TAG: set_slot(cx, instance, module->layout.tags + import->index, cell); break;
    case EXTERN_MEMORY: set_memory(cx, instance, import->index, cell); break;
    case EXTERN_GLOBAL: {
        const GlobalEntry *global = &module->globals.items[import->index];
        if (global->is_shared) {
            set_slot(cx, instance, global->slot, cell);
        } else {
            initialize_global(cx, instance, global, ((GlobalObject *)cell)->value);
        }
    }
    }
}

static bool evaluate_at(Context *cx, WasmInstance *instance, uint32_t offset, WasmValue *out) {
    Reader reader = reader_at(instance->module->module, offset);
    return wasm_evaluate(cx, instance, &reader, out);
}

static bool allocate_definitions(Context *cx, WasmInstance *instance) {
    const WasmModule *module = instance->module->module;
    WasmValue value;
    for (uint32_t i = module->import_counts[EXTERN_MEMORY]; i < module->memories.count; i++)
        set_memory(cx, instance, i,
                   TRY(wasm_memory_new(cx, INTRINSIC(cx, WasmMemoryPrototype), &module->memories.items[i])));
    for (uint32_t i = module->import_counts[EXTERN_TAG]; i < module->tags.count; i++)
        set_slot(cx, instance, module->layout.tags + i, wasm_tag_new(cx, nullptr, module->tags.items[i]));
    for (uint32_t i = module->import_counts[EXTERN_GLOBAL]; i < module->globals.count; i++) {
        TRY(evaluate_at(cx, instance, module->globals.items[i].initializer, &value));
        initialize_global(cx, instance, &module->globals.items[i], value);
    }
    for (uint32_t i = module->import_counts[EXTERN_TABLE]; i < module->tables.count; i++) {
        const TableEntry *table = &module->tables.items[i];
        value.bits = VALUE_NULL;
        if (table->initializer) TRY(evaluate_at(cx, instance, table->initializer, &value));
        set_slot(cx, instance, module->layout.tables + i,
                 TRY(wasm_table_new(cx, INTRINSIC(cx, WasmTablePrototype), table->type, &table->limits, value.bits)));
    }
    return true;
}

static Tuple *evaluate_elements(Context *cx, WasmInstance *instance, const Segment *segment) {
    Tuple *elements = TRY(tuple_new(cx, segment->contents.size));
    Reader reader = reader_at(instance->module->module, segment->contents.offset);
    for (uint32_t i = 0; i < elements->count; i++) {
        WasmValue value = {segment->has_expressions ? 0
                                                    : cell_value(wasm_get_function(cx, instance, read_u32(&reader)))};
        if (segment->has_expressions) TRY(wasm_evaluate(cx, instance, &reader, &value));
        store(cx, elements, &elements->items[i], value.bits);
    }
    return elements;
}

/* `instance` is Context.wasm_instance. */
static bool initialize_segments(Context *cx, WasmInstance *instance) {
    const WasmModule *module = instance->module->module;
    const InstanceLayout *layout = &module->layout;
    Value *slots = instance->slots;
    WasmValue to;
    for (uint32_t i = 0; i < module->elements.count; i++) {
        const Segment *segment = &module->elements.items[i];
        if (segment->is_passive || segment->destination)
            set_slot(cx, instance, layout->elements + i, TRY(evaluate_elements(cx, instance, segment)));
    }
    for (uint32_t i = 0; i < module->data.count; i++) slots[layout->data + i] = VALUE_TRUE;
    for (uint32_t i = 0; i < module->elements.count; i++) {
        const Segment *segment = &module->elements.items[i];
        if (!segment->destination) continue;
        TRY(evaluate_at(cx, instance, segment->destination, &to));
        TRY(wasm_table_init(cx, i, (TableObject *)slots[layout->tables + segment->target], to.bits, 0,
                            segment->contents.size));
        slots[layout->elements + i] = VALUE_HOLE;
    }
    for (uint32_t i = 0; i < module->data.count; i++) {
        const Segment *segment = &module->data.items[i];
        if (!segment->destination) continue;
        TRY(evaluate_at(cx, instance, segment->destination, &to));
        TRY(wasm_memory_init(cx, i, (MemoryObject *)slots[layout->memories + 2 * segment->target], to.bits, 0,
                             segment->contents.size));
        slots[layout->data + i] = VALUE_HOLE;
    }
    return true;
}

WasmInstance *wasm_instantiate(Context *cx, ModuleObject *object, const Value *imports) {
    const WasmModule *module = object->module;
    WasmInstance *instance =
        TRY(custom_new(cx, &instance_class, sizeof *instance + module->layout.count * sizeof(Value)));
    instance->module = object;
    for (uint32_t i = 0; i < module->imports.count; i++)
        bind_import(cx, instance, &module->imports.items[i], as_object(imports[i]));
    TRY(allocate_definitions(cx, instance));
    WasmInstance *outer = cx->wasm_instance;
    cx->wasm_instance = instance;
    bool is_initialized = initialize_segments(cx, instance);
    cx->wasm_instance = outer;
    TRY(is_initialized);
    if (module->has_start)
        TRY(call(cx, cell_value(wasm_get_function(cx, instance, module->start)), VALUE_UNDEFINED, nullptr, 0));
    return instance;
}
