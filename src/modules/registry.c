/* modules/registry.c: expands the table of modules into the lookup tables of the host. */
#include "modules/registry.h"
#include "host/bindings.h"
#include "host/scripts.h"

#define AS_ENTRIES(directory, entries) entries

#define SPECIFIER(name, script) {name, "modules/" script},
#define BINDING(name)
#define GLOBALS(script, ...)
const BuiltinModule builtin_modules[] = {MODULES(AS_ENTRIES){}};
#undef SPECIFIER
#undef BINDING

#define SPECIFIER(name, script)
#define BINDING(name) extern const PropertySpec name##_binding[];
MODULES(AS_ENTRIES)
#undef BINDING

#define BINDING(name) {#name, name##_binding},
const Binding module_bindings[] = {MODULES(AS_ENTRIES){}};
#undef BINDING
#undef GLOBALS

#define BINDING(name)
#define ENUMERABLE_GLOBAL(name) GLOBAL(name)
#define GLOBAL(name) #name,
#define GLOBALS(script, ...) {"modules/" script, (const char *const[]){__VA_ARGS__ nullptr}},
static const struct {
    const char *script;
    const char *const *names;
} global_scripts[] = {MODULES(AS_ENTRIES)};
#undef GLOBALS
#undef GLOBAL
#undef ENUMERABLE_GLOBAL

static Value get_module_global(Context *cx, const Args *args) {
    const char *expected = TRY(string_to_utf8(cx, as_string(scripted_property_key(cx, args)), nullptr));
    for (size_t i = 0; i < COUNT_OF(global_scripts); i++) {
        for (const char *const *name = global_scripts[i].names; *name; name++) {
            if (strcmp(*name, expected) == 0) return scripted_property_load(cx, args, global_scripts[i].script);
        }
    }
    UNREACHABLE();
}

#define GLOBALS(script, ...) __VA_ARGS__
#define GLOBAL(name) SCRIPTED_PROPERTY(#name, get_module_global, 0),
#define ENUMERABLE_GLOBAL(name) SCRIPTED_PROPERTY(#name, get_module_global, ENUMERABLE),
const PropertySpec module_globals[] = {MODULES(AS_ENTRIES){}};
