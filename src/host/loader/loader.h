/* host/loader/loader.h: finding and loading CommonJS and ES modules as Node does.
 * Paths are terminated UTF-8 in the collected heap, which last while a C local points at them. */
#pragma once

#include "host/scripts.h"
#include "runtime/module/module.h"

/* ---- paths.c. Only those that need the current folder can fail. */

/* A result too long to name a file is cut short, and still too long. */
PRINTF_LIKE(2, 3) char *path_format(Context *cx, const char *format, ...);
/* `path` as seen from the absolute `folder`, without `.`, `..` or a final slash. */
const char *path_resolve(Context *cx, const char *folder, const char *path);
const char *path_current(Context *cx);
const char *path_absolute(Context *cx, const char *path);
const char *path_folder(Context *cx, const char *path);
const char *path_to_url(Context *cx, const char *path);
/* Undoes percent-encoding, and leaves out a `file://` before and a query or fragment after. */
const char *path_from_url(Context *cx, const char *url);
/* Only undoes the percent-encoding, in place. */
char *path_decode(char *path);
bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);
/* The text of a file, without a byte order mark. */
String *read_text_file(Context *cx, const char *path);
/* Parses a file's text; an error names the file. */
Value parse_json_file(Context *cx, const char *path, String *text);

/* ---- resolve.c */

typedef enum { FORMAT_UNKNOWN, FORMAT_COMMONJS, FORMAT_MODULE, FORMAT_JSON, FORMAT_WASM } Format;

/* As scripts name it; undefined for FORMAT_UNKNOWN. */
static inline Value format_name(Format format) {
    return (Value[]){VALUE_UNDEFINED, ATOM(commonjs), ATOM(module), ATOM(json), ATOM(wasm)}[format];
}

/* By extension and package.json. FORMAT_UNKNOWN leaves it to the syntax. */
[[nodiscard]] bool resolve_format(Context *cx, const char *path, Format *out);
/* The node_modules folders above `folder`, nearest first. */
Array *resolve_search_folders(Context *cx, const char *folder);
/* The real path for `require(request)` in a file in `folder`, or undefined. `search` and `extensions` are lists. */
Value resolve_require(Context *cx, const char *request, const char *folder, Array *search, Array *extensions);
/* The URL for `import specifier` in the file at `parent`. With `must_exist`, a missing file is an error. */
const char *resolve_import(Context *cx, const char *specifier, const char *parent, bool must_exist);

/* ---- The script behind module.registerHooks, which both loaders consult once it has loaded. */

#define MODULE_HOOKS "host/loader/hooks"

static inline bool has_module_hooks(Context *cx) {
    return script_is_loaded(cx, MODULE_HOOKS);
}

/* ---- commonjs.c */

/* The Module constructor. */
Object *commonjs_constructor(Context *cx);
/* `parent` is a module or undefined. */
Value commonjs_load(Context *cx, Value request, Value parent, bool is_main);
/* Whether the body of the module in `path` is running. */
bool commonjs_is_loading(Context *cx, const char *path);
/* A module that stands for code in `path` without loading it, and the `require` of a module. */
Object *commonjs_stand_in(Context *cx, const char *id, const char *path);
Value commonjs_require_function(Context *cx, Object *module);
/* Compiles a file as CommonJS. `*is_module` is set, with nothing thrown, if it has the syntax of an ES module. */
Function *commonjs_compile(Context *cx, String *text, Value name, bool *is_module);

/* ---- es_modules.c */

extern const ModuleHooks node_module_hooks;

/* Evaluates the ES module in `path` at once, and gives what `require` returns for it. */
Value es_module_require(Context *cx, const char *path, String *text);
/* Runs a module as the program. `text` may be NULL, to read it from `path`. As in Node, it runs from a microtask unless
 * it is a file that `is_declared` a module, no module in its graph awaits, and there was no --import. */
bool es_module_run_main(Context *cx, const char *path, String *text, bool is_declared);

/* For the binding: (specifier, the parent's URL) gives a URL; and module.syncBuiltinESMExports. */
Value es_module_resolve(Context *cx, const Args *args);
Value es_module_sync_builtins(Context *cx, const Args *args);

/* ---- program.c */

typedef enum { PROGRAM_DETECT, PROGRAM_SCRIPT, PROGRAM_MODULE } ProgramKind;

bool program_run_file(Context *cx, const char *path, ProgramKind kind);
/* Code from the command line or standard input. Gives its completion value. */
Value program_run_text(Context *cx, String *text, const char *name, ProgramKind kind);
/* Gives global code `require`, `module` and the built-in modules. */
bool program_expose_modules(Context *cx, const char *name);
Value program_run_script(Context *cx, String *text, Value name);
/* -r and --import */
bool program_preload(Context *cx, const char *specifier, bool is_import);
