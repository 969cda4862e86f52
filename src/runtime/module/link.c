/* runtime/module/link.c: finding the binding behind each import. */
#include "runtime/interpreter/operations.h"
#include "runtime/module/record.h"

/* Spec: the resolveSet of ResolveExport. A module holds the first name that it is asked for, and `others` the rest. */
typedef struct ResolveSet {
    uint32_t serial;
    Array *others;
} ResolveSet;

static Value is_repeated(Context *cx, ResolveSet *set, Module *module, Key name) {
    if (module->resolved_in != set->serial) {
        module->resolved_in = set->serial;
        STORE(cx, module, resolving_name, name);
        return VALUE_FALSE;
    }
    if (module->resolving_name == name) return VALUE_TRUE;
    if (!set->others) set->others = array_new(cx, 2);
    for (uint32_t i = 0; i < set->others->length; i += 2) {
        if (set->others->items[i] == cell_value(module) && set->others->items[i + 1] == name) return VALUE_TRUE;
    }
    TRY(array_push(cx, set->others, cell_value(module)) && array_push(cx, set->others, name));
    return VALUE_FALSE;
}

static Value namespace_cell(Context *cx, Module *module) {
    TRY(module_namespace(cx, module));
    return cell_value(module->namespace);
}

static Value resolve_export(Context *cx, ResolveSet *set, Module *module, Key name) {
    Value own = object_peek(cx, module->exports, name);
    if (own && has_kind(own, KIND_SCOPE)) return own;
    TRY(check_stack(cx));
    if (TRY(is_repeated(cx, set, module, name)) == VALUE_TRUE) return VALUE_NULL;
    if (own) {
        const Value *origin = ((Tuple *)own)->items;
        Module *imported = module_requested(module, as_int(origin[0]));
        return origin[1] ? resolve_export(cx, set, imported, origin[1]) : namespace_cell(cx, imported);
    }
    Value found = VALUE_NULL;
    for (const ModuleEntry *entry = module->syntax->exports; entry && name != ATOM(default); entry = entry->next) {
        if (entry->exported) continue;
        Value cell = TRY(resolve_export(cx, set, module_requested(module, entry->request->index), name));
        if (is_null(cell)) continue;
        if (cell == VALUE_FALSE || (!is_null(found) && found != cell)) return VALUE_FALSE;
        found = cell;
    }
    return found;
}

Value module_resolve_export(Context *cx, Module *module, Key name) {
    return resolve_export(cx, &(ResolveSet){module_next_serial(cx)}, module, name);
}

/* The cell that an import or a re-export names. */
static Scope *resolve_entry(Context *cx, const Module *module, const ModuleEntry *entry) {
    Module *imported = module_requested(module, entry->request->index);
    if (!entry->imported) return (Scope *)namespace_cell(cx, imported);
    Key name = TRY(key_from_chars(cx, entry->imported->text));
    Value cell = TRY(module_resolve_export(cx, imported, name));
    if (is_cell(cell)) return (Scope *)cell;
    Value specifier = cell_value(TRY(string_new(cx, entry->request->specifier->text)));
    const char *format = is_null(cell) ? "The requested module '%V' does not provide an export named '%V'"
                                       : "The requested module '%V' contains conflicting star exports for name '%V'";
    FAIL(throw_syntax_error_at(cx, module_code(module)->source, entry->position,
                               string_format(cx, format, specifier, name)));
}

/* Spec: InitializeEnvironment */
static bool initialize_environment(Context *cx, Module *module) {
    for (const ModuleEntry *entry = module->syntax->exports; entry; entry = entry->next) {
        if (entry->imported) TRY(resolve_entry(cx, module, entry));
    }
    Scope *scope = (Scope *)module->body->captured[0];
    for (const ModuleEntry *entry = module->syntax->imports; entry; entry = entry->next) {
        Scope *cell = TRY(resolve_entry(cx, module, entry));
        Binding *binding = entry->binding;
        store(cx, scope, &scope->slots[binding->slot], cell_value(cell));
        /* Functions that are compiled from here on can make use of what the exporter knows. */
        binding->is_assigned = as_int(cell->parent) & CELL_IS_ASSIGNED;
        if (!(as_int(cell->parent) & CELL_HAS_DEAD_ZONE)) binding->initialized_at = 0;
    }
    return call(cx, cell_value(module->body), VALUE_UNDEFINED, VALUES(VALUE_TRUE));
}

/* Spec: InnerModuleLinking. Linking runs no script, so all of a walk succeeds or fails together. */
static bool link_graph(Context *cx, Module *module, Array *visited) {
    if (module->status != MODULE_UNLINKED) return true;
    TRY(check_stack(cx));
    TRY(array_push(cx, visited, cell_value(module)));
    module->status = MODULE_LINKING;
    for (size_t i = 0; i < module->requested->count; i++) TRY(link_graph(cx, module_requested(module, i), visited));
    return !module->body || initialize_environment(cx, module);
}

bool module_link(Context *cx, Module *module) {
    Array *visited = array_new(cx, 4);
    bool is_linked = link_graph(cx, module, visited);
    for (uint32_t i = 0; i < visited->length; i++) {
        ((Module *)visited->items[i])->status = is_linked ? MODULE_LINKED : MODULE_UNLINKED;
    }
    return is_linked;
}
