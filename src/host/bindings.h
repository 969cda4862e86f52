/* host/bindings.h: the tables of C functions that embedded scripts get from `native(name)`. */
#pragma once

#include "runtime/object/intrinsics.h"

typedef struct Binding {
    const char *name;
    const PropertySpec *functions;
} Binding;

/* The host's own, which any module may use. */
extern const PropertySpec bytes_binding[], engine_binding[], modules_binding[], paths_binding[], timers_binding[],
    watchers_binding[];

/* A hook, defined by modules/registry.c. Ends with a null name. */
extern const Binding module_bindings[];
