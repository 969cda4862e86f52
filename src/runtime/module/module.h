/* runtime/module/module.h: ES modules: records, loading, linking and evaluation.
 * The host finds modules and keeps its own map of them; a Module is a cell, which it may keep as a value. */
#pragma once

#include "runtime/async/promise.h"
#include "runtime/interpreter/code.h"

typedef struct Module Module;

typedef struct ModuleHooks {
    /* Spec: HostLoadImportedModule. Gives a Module as a value, or a promise that it later resolves with one, or throws.
     * `referrer` is the text that holds the import, and its `name` says where that is; it is NULL for an import that
     * no script made. `attributes` has a null prototype and string values. The same request must give the
     * same module. */
    Value (*load)(Context *cx, Source *referrer, String *specifier, Object *attributes);
    /* Fills `import.meta` when the module first reads it. May be NULL. */
    bool (*initialize_meta)(Context *cx, Module *module, Object *meta);
} ModuleHooks;

/* Spec: ParseModule. The module's name is the source's. */
Module *module_parse(Context *cx, Source *source);

/* Runs once, when a synthetic module is evaluated, and sets its exports. */
typedef bool (*ModuleSteps)(Context *cx, Module *module, Value data);

/* Spec: Synthetic Module Record. `export_names` is a list of strings, which may repeat; each starts as undefined. */
Module *module_synthesize(Context *cx, Value name, Array *export_names, ModuleSteps steps, Value data);
/* Spec: CreateDefaultExportSyntheticModule, as for JSON. */
Module *module_of_value(Context *cx, Value name, Value default_export);
/* Spec: SetSyntheticModuleExport. Does nothing for a name that the module was not made with. */
void module_set_export(Context *cx, Module *module, Key name, Value value);

/* The value as a module, or NULL. */
Module *as_module(Value value);
Value module_name(const Module *module);

/* Loads what the module imports, links and evaluates it, without waiting for a job unless the host or a top-level
 * `await` does. The promise is for undefined; every error rejects it. NULL only in a termination. */
Promise *module_run(Context *cx, Module *module);
/* Spec: EvaluateImportCall, from its arguments on. `referrer` may be NULL. Gives a promise for the namespace. */
Value module_import(Context *cx, Source *referrer, Value specifier, Value options);

typedef enum { REQUIRE_FAILED, REQUIRE_DONE, REQUIRE_IS_ASYNC, REQUIRE_IS_CYCLE } RequireResult;

/* Loads, links and evaluates at once, for `require`. Only REQUIRE_FAILED leaves an exception pending. REQUIRE_IS_ASYNC
 * means that the graph has a top-level `await` or a load that must wait, and nothing was evaluated; REQUIRE_IS_CYCLE,
 * that the module is being evaluated already. */
RequireResult module_require(Context *cx, Module *module);

/* Spec: GetModuleNamespace. The module is loaded. */
Object *module_namespace(Context *cx, Module *module);

extern const ObjectClass module_namespace_class;
