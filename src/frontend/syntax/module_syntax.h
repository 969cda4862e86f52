/* frontend/syntax/module_syntax.h: what a module imports and exports. It lives in the module's store. */
#pragma once

#include "frontend/syntax/scope.h"

typedef struct ImportAttribute {
    struct ImportAttribute *next;
    Name *key, *value;
} ImportAttribute;

typedef struct ModuleRequest {
    struct ModuleRequest *next;
    Name *specifier;
    ImportAttribute *attributes;
    uint32_t index;
} ModuleRequest;

/* Spec: ImportEntry and ExportEntry Records */
typedef struct ModuleEntry {
    struct ModuleEntry *next;
    Name *exported;               /* NULL for an import, and for `export *` */
    Name *local;                  /* NULL for a re-export */
    Name *imported;               /* NULL for a whole module, and for a local export */
    const ModuleRequest *request; /* NULL for a local export */
    Binding *binding;             /* of `local`, in the lasting scope */
    uint32_t position;
} ModuleEntry;

typedef struct ModuleSyntax {
    ModuleRequest *requests;
    ModuleEntry *imports, *exports;
    uint32_t request_count;
    /* The slot of each imported or exported binding holds a record of one slot, which modules share. */
    uint32_t slot_count;
} ModuleSyntax;
