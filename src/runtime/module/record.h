/* runtime/module/record.h: the inside of a module, for the files that load, link and evaluate it.
 * Each exported binding lives in a record of one slot, its *cell*, which importers share. */
#pragma once

#include "frontend/syntax/module_syntax.h"
#include "runtime/module/module.h"

typedef enum ModuleStatus {
    MODULE_NEW,
    MODULE_UNLINKED,
    MODULE_LINKING,
    MODULE_LINKED,
    MODULE_EVALUATING,
    MODULE_EVALUATING_ASYNC,
    MODULE_EVALUATED,
} ModuleStatus;

/* What a cell holds in place of a parent, as an int32. */
enum { CELL_IS_ASSIGNED = 1, CELL_HAS_DEAD_ZONE = 2 };

struct Module {
    Custom custom;
    /* Everything from `name` to `resolving_name` is traced. */
    Value name;
    Function *body;   /* NULL for a synthetic module */
    Tuple *requested; /* the Module for each request, once loaded */
    Object *exports;  /* by name: a cell, or for a re-export a Tuple of the request's index and the name or a hole */
    Scope *namespace; /* a cell */
    Object *meta;
    Value data;  /* of a synthetic module */
    Value error; /* from evaluating it, or a hole */
    Module *cycle_root;
    Array *async_parents;
    Promise *evaluation;
    Key resolving_name; /* the first name that the walk `resolved_in` asked it for */

    const ModuleSyntax *syntax;
    ModuleSteps steps;
    ModuleStatus status;
    uint32_t ancestor_index, pending_dependencies;
    uint32_t async_order; /* not 0 while it waits or is awaited */
    uint32_t visited_in, resolved_in;
};

/* A number that no earlier walk over modules, in this runtime, was given. */
static inline uint32_t module_next_serial(Context *cx) {
    return ++cx->vm->module_serial;
}

static inline Module *module_requested(const Module *module, size_t index) {
    return (Module *)module->requested->items[index];
}

static inline Code *module_code(const Module *module) {
    return function_code(cell_value(module->body));
}

static inline bool module_has_await(const Module *module) {
    return module->body && module_code(module)->info->is_async;
}

/* Never fails. */
Scope *module_cell_new(Context *cx, Value value, int32_t flags);

/* Spec: ResolveExport. Gives the cell; null if there is none, and false if it is ambiguous. */
Value module_resolve_export(Context *cx, Module *module, Key name);
/* Spec: LoadRequestedModules. The promise is settled already unless the host has made it wait. */
Promise *module_load(Context *cx, Module *module);
[[nodiscard]] bool module_link(Context *cx, Module *module);
/* Spec: Evaluate. NULL only in a termination. */
Promise *module_evaluate(Context *cx, Module *module);
