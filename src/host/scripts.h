/* host/scripts.h: the parts of the host and the modules that are written in JavaScript. Each is compiled on first use,
 * as a function of `exports`, `require`, `module` and `native`; `native(name)` gives a binding, a table of C functions.
 */
#pragma once

#include "host/host.h"

typedef struct EmbeddedScript {
    const char *name; /* its path under src/, without the extension */
    const uint8_t *bytes;
    uint32_t size;
    bool is_packed; /* by gzip */
} EmbeddedScript;

/* Made by the build. Ends with a null name. */
extern const EmbeddedScript embedded_scripts[];

typedef struct BuiltinModule {
    const char *specifier, *script;
} BuiltinModule;

/* A hook, defined by modules/registry.c. Ends with a null specifier. */
extern const BuiltinModule builtin_modules[];

/* The exports of "host/errors", "modules/fs/fs" and so on. */
Value script_load(Context *cx, const char *name);
bool script_is_loaded(Context *cx, const char *name);
/* Calls one of its exports. */
Value script_call(Context *cx, const char *name, Key function, const Value *values, size_t count);

/* Whether a program's `require(specifier)` names one of Node's modules, and that module's exports. */
bool is_builtin_module(const char *specifier);
Value builtin_module_load(Context *cx, const char *specifier);
/* An array of their names. Takes no arguments. */
Value script_builtin_names(Context *cx, const Args *args);

/* The script that turns uncaught errors and rejections into events. */
static inline const char *script_for_events(const Host *host) {
    return host->kind == HOST_BROWSER ? "modules/window/window" : "modules/process/members";
}

/* A property that becomes a script's export of the same name when it is first read. `getter` returns what
 * scripted_property_load does for that script. */
#define SCRIPTED_PROPERTY(name, getter, attributes)                           \
    {name,       SPEC_ACCESSOR,    ACCESSOR | CONFIGURABLE | (attributes), 0, \
     attributes, .native = getter, .setter = scripted_property_set}

Key scripted_property_key(Context *cx, const Args *args);
Value scripted_property_load(Context *cx, const Args *args, const char *script);
Value scripted_property_set(Context *cx, const Args *args);
