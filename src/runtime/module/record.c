#include "runtime/module/record.h"

#include "frontend/bytecode/compiler.h"
#include "runtime/interpreter/operations.h"

static void module_trace(Heap *heap, void *cell) {
    Module *module = cell;
    heap_mark_values(heap, &module->name, (offsetof(Module, syntax) - offsetof(Module, name)) / sizeof(Value));
}

static const CustomClass module_class = {module_trace};

Module *as_module(Value value) {
    return has_kind(value, KIND_CUSTOM) && ((Custom *)value)->class == &module_class ? (Module *)value : NULL;
}

Value module_name(const Module *module) {
    return module->name;
}

Scope *module_cell_new(Context *cx, Value value, int32_t flags) {
    Scope *cell = scope_new(cx, int_value(flags), 1);
    cell->slots[0] = value;
    return cell;
}

static Module *module_new(Context *cx, Value name, const ModuleSyntax *syntax) {
    Tuple *requested = TRY(tuple_new(cx, syntax->request_count));
    Object *exports = object_create(cx, &plain_class, NULL);
    Module *module = custom_new(cx, &module_class, sizeof *module);
    module->name = name;
    module->requested = requested;
    module->exports = exports;
    module->syntax = syntax;
    return module;
}

static Value local_export(Context *cx, Scope *scope, const Binding *binding) {
    if (!scope->slots[binding->slot]) {
        int32_t flags =
            (binding->is_assigned ? CELL_IS_ASSIGNED : 0) | (binding->initialized_at ? CELL_HAS_DEAD_ZONE : 0);
        store(cx, scope, &scope->slots[binding->slot], cell_value(module_cell_new(cx, VALUE_HOLE, flags)));
    }
    return scope->slots[binding->slot];
}

static Value indirect_export(Context *cx, const ModuleEntry *entry) {
    Key imported = entry->imported ? TRY(key_from_chars(cx, entry->imported->text)) : VALUE_HOLE;
    Tuple *origin = tuple_new(cx, 2);
    origin->items[0] = int_value((int32_t)entry->request->index);
    origin->items[1] = imported;
    return cell_value(origin);
}

Module *module_parse(Context *cx, Source *source) {
    Code *code = TRY(compile_source(cx, source, NULL, &(ParseRequest){GOAL_MODULE}, NULL));
    const ModuleSyntax *syntax = bytecode_module(code->bytecode);
    Scope *scope = TRY(scope_new(cx, VALUE_UNDEFINED, syntax->slot_count));
    Module *module = TRY(module_new(cx, source->name, syntax));
    STORE(cx, module, body, code_closure(cx, code, cell_value(scope)));
    STORE(cx, source, referrer, cell_value(module));
    for (const ModuleEntry *entry = syntax->exports; entry; entry = entry->next) {
        if (!entry->exported) continue;
        Value target = entry->local ? local_export(cx, scope, entry->binding) : TRY(indirect_export(cx, entry));
        TRY(object_add(cx, module->exports, TRY(key_from_chars(cx, entry->exported->text)), target, PLAIN));
    }
    return module;
}

Module *module_synthesize(Context *cx, Value name, Array *export_names, ModuleSteps steps, Value data) {
    static const ModuleSyntax no_syntax;
    Module *module = TRY(module_new(cx, name, &no_syntax));
    STORE(cx, module, data, data);
    module->steps = steps;
    for (uint32_t i = 0; i < export_names->length; i++) {
        Key key = TRY(to_key(cx, export_names->items[i]));
        if (object_find(cx, module->exports, key).slot >= 0) continue;
        TRY(object_add(cx, module->exports, key, cell_value(module_cell_new(cx, VALUE_UNDEFINED, CELL_IS_ASSIGNED)),
                       PLAIN));
    }
    return module;
}

void module_set_export(Context *cx, Module *module, Key name, Value value) {
    Scope *cell = (Scope *)object_peek(cx, module->exports, name);
    if (cell) store(cx, cell, &cell->slots[0], value);
}

static bool set_default_export(Context *cx, Module *module, Value value) {
    module_set_export(cx, module, ATOM(default), value);
    return true;
}

Module *module_of_value(Context *cx, Value name, Value default_export) {
    return module_synthesize(cx, name, TRY(array_from(cx, VALUES(ATOM(default)))), set_default_export, default_export);
}

Value runtime_import_meta(Context *cx, const Value *operands, uint32_t count) {
    Module *module = as_module(function_code(operands[0])->source->referrer);
    if (!module->meta) {
        const ModuleHooks *hooks = cx->vm->module_hooks;
        Object *meta = object_create(cx, &plain_class, NULL);
        if (hooks && hooks->initialize_meta) TRY(hooks->initialize_meta(cx, module, meta));
        STORE(cx, module, meta, meta);
    }
    return cell_value(module->meta);
}
