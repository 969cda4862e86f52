/* host/loader/resolve.c: the resolution algorithms of Node's documentation, under their names there.
 * A step gives a path as a string, undefined for "nothing here", or null for a target that is excluded. */
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct Resolver {
    Context *cx;
    bool is_import;
    const char *parent; /* for messages */
    Array *extensions;
} Resolver;

typedef struct Package {
    const char *folder;
    Object *json; /* NULL if there is no package.json */
} Package;

static Value package_resolve(Resolver *resolver, const char *specifier, const char *folder);

static mode_t file_type(const char *path) {
    struct stat status;
    return stat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

static bool is_file(const char *path) {
    mode_t type = file_type(path);
    return type && type != S_IFDIR;
}

static const char *text_of(Context *cx, Value string) {
    return string_to_utf8(cx, as_string(string), NULL);
}

static const char *real_path(Context *cx, const char *path) {
    if (host_slot(cx, SLOT_PRESERVES_SYMLINKS)) return path;
    const Host *host = host_of(cx);
    for (int i = 1; i < host->script_index; i++) {
        if (strcmp(host->arguments[i], "--preserve-symlinks") == 0) return path;
    }
    char buffer[PATH_MAX];
    return realpath(path, buffer) ? path_format(cx, "%s", buffer) : path;
}

static Value field(Context *cx, const Package *package, Key key) {
    return package->json ? hole_to_undefined(object_peek(cx, package->json, key)) : VALUE_UNDEFINED;
}

static bool read_package(Context *cx, const char *folder, Package *out) {
    Object *cache = host_table(cx, SLOT_PACKAGES);
    Key key = key_from_string(cx, TRY(string_from_c(cx, folder)));
    Value json = object_peek(cx, cache, key);
    if (!json) {
        const char *path = path_resolve(cx, folder, "package.json");
        json = is_file(path) ? parse_json_file(cx, path, TRY(read_text_file(cx, path))) : VALUE_NULL;
        if (!json) {
            Value error = TRY(catch_exception(cx));
            FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %V",
                             TRY(value_get(cx, error, ATOM(message)))));
        }
        TRY(put(cx, cache, key, json));
    }
    *out = (Package){folder, is_object(json) ? as_object(json) : NULL};
    return true;
}

/* LOOKUP_PACKAGE_SCOPE */
static bool find_scope(Context *cx, const char *folder, Package *out) {
    for (*out = (Package){0}; !has_suffix(folder, "/node_modules"); folder = path_folder(cx, folder)) {
        TRY(read_package(cx, folder, out));
        if (out->json || !folder[0] || !folder[1]) break;
    }
    return true;
}

bool resolve_format(Context *cx, const char *path, Format *out) {
    *out = has_suffix(path, ".mjs")    ? FORMAT_MODULE
           : has_suffix(path, ".cjs")  ? FORMAT_COMMONJS
           : has_suffix(path, ".json") ? FORMAT_JSON
                                       : FORMAT_UNKNOWN;
    if (*out != FORMAT_UNKNOWN) return true;
    Package package;
    TRY(find_scope(cx, path_folder(cx, path), &package));
    Value type = field(cx, &package, ATOM(type));
    if (strict_equal(cx, type, ATOM(module))) *out = FORMAT_MODULE;
    if (strict_equal(cx, type, ATOM(commonjs))) *out = FORMAT_COMMONJS;
    return true;
}

Array *resolve_search_folders(Context *cx, const char *folder) {
    Array *list = array_new(cx, 8);
    for (;; folder = path_folder(cx, folder)) {
        if (!has_suffix(folder, "/node_modules")) {
            TRY(array_push(cx, list, TRY(text_value(cx, path_resolve(cx, folder, "node_modules")))));
        }
        if (!folder[0] || !folder[1]) return list;
    }
}

static Value load_as_file(Resolver *resolver, const char *path, bool needs_extension) {
    Context *cx = resolver->cx;
    if (!needs_extension && is_file(path)) return text_value(cx, path);
    for (uint32_t i = 0; i < resolver->extensions->length; i++) {
        const char *candidate = path_format(cx, "%s%s", path, TRY(text_of(cx, resolver->extensions->items[i])));
        if (is_file(candidate)) return text_value(cx, candidate);
    }
    return VALUE_UNDEFINED;
}

static Value load_index(Resolver *resolver, const char *folder) {
    return load_as_file(resolver, path_resolve(resolver->cx, folder, "index"), true);
}

static Value load_as_directory(Resolver *resolver, const char *folder) {
    Context *cx = resolver->cx;
    if (file_type(folder) != S_IFDIR) return VALUE_UNDEFINED;
    Package package;
    TRY(read_package(cx, folder, &package));
    Value main = field(cx, &package, ATOM(main));
    if (is_string(main) && as_string(main)->length) {
        const char *path = path_resolve(cx, folder, TRY(text_of(cx, main)));
        Value found = TRY(load_as_file(resolver, path, false));
        if (!is_string(found)) found = TRY(load_index(resolver, path));
        if (is_string(found)) return found;
    }
    return load_index(resolver, folder);
}

/* Whether a part of a URL has a `.`, `..` or `node_modules` segment, percent-encoded or not. */
static bool has_invalid_segment(Context *cx, const char *url) {
    for (size_t length; *url; url += length + (url[length] != '\0')) {
        length = strcspn(url, "/\\");
        const char *segment = path_decode(path_format(cx, "%.*s", (int)length, url));
        if (!strcmp(segment, ".") || !strcmp(segment, "..") || !strcasecmp(segment, "node_modules")) return true;
    }
    return false;
}

static Value throw_invalid_specifier(const Resolver *resolver, const char *specifier, const char *reason) {
    return throw_coded(resolver->cx, INTRINSIC_TypeError, "ERR_INVALID_MODULE_SPECIFIER",
                       "Invalid module \"%s\" %s imported from %s", specifier, reason, resolver->parent);
}

/* The path of a relative or `file:` URL, as the URL parser reads it against `directory`. */
static const char *resolve_url(const Resolver *resolver, const char *directory, const char *url) {
    Context *cx = resolver->cx;
    char *text = path_format(cx, "%.*s", (int)strcspn(url, "?#"), url), *out = text;
    for (const char *in = text; *in; in++) {
        if (!strchr("\t\n\r", *in)) *out++ = *in == '\\' ? '/' : *in;
    }
    while (out > text && out[-1] == ' ' && !strpbrk(url, "?#")) out--;
    *out = '\0';
    if (strcasestr(text, "%2f") || strcasestr(text, "%5c"))
        FAIL(throw_invalid_specifier(resolver, url, "must not include encoded \"/\" or \"\\\" characters"));
    if (has_prefix(text, "file://") && !has_prefix(text, "file:///") && !has_prefix(text, "file://localhost/")) {
        FAIL(throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_FILE_URL_HOST",
                         "File URL host must be \"localhost\" or empty: %s", url));
    }
    return path_resolve(cx, directory, path_from_url(cx, text));
}

static bool has_scheme(const char *specifier) {
    size_t length = 0;
    while (isalnum((uint8_t)specifier[length]) || (specifier[length] && strchr("+-.", specifier[length]))) length++;
    return isalpha((uint8_t)specifier[0]) && specifier[length] == ':';
}

static const char *fill_pattern(Context *cx, const char *target, const char *match) {
    const char *result = "";
    for (const char *star; match && (star = strchr(target, '*')); target = star + 1) {
        result = path_format(cx, "%s%.*s%s", result, (int)(star - target), target, match);
    }
    return path_format(cx, "%s%s", result, target);
}

static Value throw_invalid_target(Context *cx, const Package *package, Value target, bool is_imports) {
    return throw_coded(cx, INTRINSIC_Error, "ERR_INVALID_PACKAGE_TARGET",
                       "Invalid \"%s\" target \"%V\" defined in the package config %s/package.json",
                       is_imports ? "imports" : "exports", target, package->folder);
}

static bool is_active_condition(const Resolver *resolver, Key key) {
    return key == ATOM(default) || key == ATOM(node) || key == (resolver->is_import ? ATOM(import) : ATOM(require)) ||
           key == key_from_c(resolver->cx, "module-sync") ||
           object_peek(resolver->cx, host_table(resolver->cx, SLOT_CONDITIONS), key);
}

static Value throw_invalid_config(Context *cx, const Package *package, const char *reason) {
    return throw_coded(cx, INTRINSIC_Error, "ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %s/package.json. %s",
                       package->folder, reason);
}

static Value resolve_string_target(Resolver *resolver, const Package *package, Value target, const char *match,
                                   bool is_imports) {
    Context *cx = resolver->cx;
    const char *text = TRY(text_of(cx, target));
    bool is_relative = has_prefix(text, "./");
    if (is_imports && !is_relative && !has_prefix(text, "../") && text[0] != '/' &&
        (!has_scheme(text) || has_prefix(text, "node:"))) {
        return package_resolve(resolver, fill_pattern(cx, text, match), package->folder);
    }
    if (!is_relative || has_invalid_segment(cx, text + 2)) return throw_invalid_target(cx, package, target, is_imports);
    if (match && has_invalid_segment(cx, match))
        return throw_invalid_specifier(resolver, match, path_format(cx, "is not a valid match for \"%s\"", text));
    const char *path = TRY(resolve_url(resolver, package->folder, fill_pattern(cx, text, match)));
    /* Segments that are valid as text can still combine, or be normalized, into `..`. */
    if (package->folder[1] && !has_prefix(path_format(cx, "%s/", path), path_format(cx, "%s/", package->folder)))
        return throw_invalid_target(cx, package, target, is_imports);
    return text_value(cx, path);
}

static Value resolve_target(Resolver *resolver, const Package *package, Value target, const char *match,
                            bool is_imports);

/* The first target that resolves. Only an invalid target is an error that a later one can replace. */
static Value resolve_fallbacks(Resolver *resolver, const Package *package, const Array *targets, const char *match,
                               bool is_imports) {
    Context *cx = resolver->cx;
    Value failure = targets->length ? VALUE_UNDEFINED : VALUE_NULL;
    for (uint32_t i = 0; i < targets->length; i++) {
        Value found = resolve_target(resolver, package, targets->items[i], match, is_imports);
        if (found && is_string(found)) return found;
        if (found && is_null(found)) failure = found;
        if (found) continue;
        failure = TRY(catch_exception(cx));
        if (!strict_equal(cx, TRY(value_get(cx, failure, ATOM(code))), ATOM(ERR_INVALID_PACKAGE_TARGET))) break;
    }
    return is_nullish(failure) ? failure : throw_value(cx, failure);
}

/* PACKAGE_TARGET_RESOLVE. `match` is what a `*` stood for, or NULL. */
static Value resolve_target(Resolver *resolver, const Package *package, Value target, const char *match,
                            bool is_imports) {
    Context *cx = resolver->cx;
    TRY(check_stack(cx));
    if (is_string(target)) return resolve_string_target(resolver, package, target, match, is_imports);
    if (!is_object(target)) return is_null(target) ? target : throw_invalid_target(cx, package, target, is_imports);
    if (has_kind(target, KIND_ARRAY)) return resolve_fallbacks(resolver, package, as_array(target), match, is_imports);
    Array *keys = TRY(object_own_keys(cx, as_object(target)));
    uint32_t index;
    if (keys->length && key_to_index(keys->items[0], &index))
        return throw_invalid_config(cx, package, "\"exports\" cannot contain numeric property keys.");
    for (uint32_t i = 0; i < keys->length; i++) {
        if (!is_active_condition(resolver, keys->items[i])) continue;
        Value choice = TRY(object_get(cx, as_object(target), keys->items[i]));
        Value found = resolve_target(resolver, package, choice, match, is_imports);
        if (!is_undefined(found)) return found;
    }
    return VALUE_UNDEFINED;
}

/* PACKAGE_IMPORTS_EXPORTS_RESOLVE */
static Value resolve_in_map(Resolver *resolver, const Package *package, const char *name, Object *map,
                            bool is_imports) {
    Context *cx = resolver->cx;
    Value exact = object_peek(cx, map, key_from_string(cx, TRY(string_from_c(cx, name))));
    if (exact && !strchr(name, '*') && !has_suffix(name, "/"))
        return resolve_target(resolver, package, exact, NULL, is_imports);
    Array *keys = TRY(object_own_keys(cx, map));
    Key best = 0;
    size_t best_prefix = 0, best_length = 0;
    for (uint32_t i = 0; i < keys->length; i++) {
        if (!is_string(keys->items[i])) continue;
        const char *pattern = TRY(text_of(cx, keys->items[i]));
        size_t prefix = strcspn(pattern, "*"), length = strlen(pattern);
        if (prefix == length || strlen(name) < length || strncmp(name, pattern, prefix) != 0) continue;
        if (!has_suffix(name, pattern + prefix + 1) || strchr(pattern + prefix + 1, '*')) continue;
        if (best && (prefix != best_prefix ? prefix < best_prefix : length <= best_length)) continue;
        best = keys->items[i];
        best_prefix = prefix;
        best_length = length;
    }
    if (!best) return VALUE_NULL;
    const char *match = path_format(cx, "%.*s", (int)(strlen(name) - best_length + 1), name + best_prefix);
    return resolve_target(resolver, package, TRY(object_get(cx, map, best)), match, is_imports);
}

static bool has_exports(Context *cx, const Package *package) {
    Value exports = field(cx, package, ATOM(exports));
    return is_object(exports) || is_string(exports);
}

/* PACKAGE_EXPORTS_RESOLVE */
static Value resolve_exports(Resolver *resolver, const Package *package, const char *subpath) {
    Context *cx = resolver->cx;
    Value exports = field(cx, package, ATOM(exports));
    Array *keys = has_kind(exports, KIND_OBJECT) ? TRY(object_own_keys(cx, as_object(exports))) : NULL;
    uint32_t subpath_count = 0;
    for (uint32_t i = 0; keys && i < keys->length; i++) {
        Chars key = is_string(keys->items[i]) ? string_chars(cx, as_string(keys->items[i])) : (Chars){};
        subpath_count += key.length && chars_at(key, 0) == '.';
    }
    bool is_map = subpath_count;
    if (is_map && subpath_count < keys->length)
        return throw_invalid_config(cx, package, "Either all keys of \"exports\" must start with '.', or none.");
    bool is_main = strcmp(subpath, ".") == 0;
    Value found = is_map    ? resolve_in_map(resolver, package, subpath, as_object(exports), false)
                  : is_main ? resolve_target(resolver, package, exports, NULL, false)
                            : VALUE_NULL;
    if (!found || is_string(found)) return found;
    const char *problem = is_main ? "No \"exports\" main defined"
                                  : path_format(cx, "Package subpath '%s' is not defined by \"exports\"", subpath);
    return throw_coded(cx, INTRINSIC_Error, "ERR_PACKAGE_PATH_NOT_EXPORTED", "%s in %s/package.json", problem,
                       package->folder);
}

/* PACKAGE_IMPORTS_RESOLVE. For `require`, a package without "imports" gives undefined. */
static Value resolve_imports(Resolver *resolver, const char *specifier, const char *folder) {
    Context *cx = resolver->cx;
    Package package;
    TRY(find_scope(cx, folder, &package));
    Value imports = field(cx, &package, ATOM(imports));
    if (!is_object(imports) && !resolver->is_import) return VALUE_UNDEFINED;
    if (!specifier[1] || has_suffix(specifier, "/"))
        return throw_invalid_specifier(resolver, specifier, "is not a valid internal imports specifier name");
    Value found =
        is_object(imports) ? resolve_in_map(resolver, &package, specifier, as_object(imports), true) : VALUE_NULL;
    if (!found || is_string(found)) return found;
    return throw_coded(cx, INTRINSIC_TypeError, "ERR_PACKAGE_IMPORT_NOT_DEFINED",
                       "Package import specifier \"%s\" is not defined, imported from %s", specifier, resolver->parent);
}

static size_t package_name_length(const char *specifier) {
    size_t length = strcspn(specifier, "/");
    return specifier[0] == '@' && specifier[length] ? length + 1 + strcspn(specifier + length + 1, "/") : length;
}

/* PACKAGE_SELF_RESOLVE, then each folder of `search`. */
static Value search_packages(Resolver *resolver, const char *specifier, const char *folder, Array *search) {
    Context *cx = resolver->cx;
    size_t name_length = package_name_length(specifier);
    const char *name = path_format(cx, "%.*s", (int)name_length, specifier);
    const char *subpath = path_format(cx, ".%s", specifier + name_length);
    Package package;
    TRY(find_scope(cx, folder, &package));
    if (has_exports(cx, &package) && strict_equal(cx, field(cx, &package, ATOM(name)), TRY(text_value(cx, name)))) {
        return resolve_exports(resolver, &package, subpath);
    }
    for (uint32_t i = 0; i < search->length; i++) {
        if (!is_string(search->items[i])) continue;
        const char *base = TRY(path_absolute(cx, TRY(text_of(cx, search->items[i]))));
        if (file_type(base) != S_IFDIR) continue;
        const char *root = path_resolve(cx, base, name);
        if (file_type(root) == S_IFDIR) {
            TRY(read_package(cx, root, &package));
            if (has_exports(cx, &package)) return resolve_exports(resolver, &package, subpath);
            if (resolver->is_import && subpath[1]) return text_value(cx, TRY(resolve_url(resolver, root, subpath)));
        }
        const char *path = path_resolve(cx, base, specifier);
        Value found = resolver->is_import || has_suffix(specifier, "/") ? VALUE_UNDEFINED
                                                                        : TRY(load_as_file(resolver, path, false));
        if (!is_string(found)) found = TRY(load_as_directory(resolver, path));
        if (is_string(found)) return found;
    }
    return VALUE_UNDEFINED;
}

/* PACKAGE_RESOLVE. A built-in module comes back as "node:name". */
static Value package_resolve(Resolver *resolver, const char *specifier, const char *folder) {
    Context *cx = resolver->cx;
    if (is_builtin_module(specifier)) {
        return text_value(cx, has_prefix(specifier, "node:") ? specifier : path_format(cx, "node:%s", specifier));
    }
    size_t name_length = package_name_length(specifier);
    if (specifier[0] == '.' || strcspn(specifier, "%\\") < name_length ||
        (specifier[0] == '@' && !strchr(specifier, '/')))
        return throw_invalid_specifier(resolver, specifier, "is not a valid package name");
    Value found = search_packages(resolver, specifier, folder, TRY(resolve_search_folders(cx, folder)));
    if (!is_undefined(found)) return found;
    return throw_coded(cx, INTRINSIC_Error, resolver->is_import ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND",
                       "Cannot find package '%.*s' imported from %s", (int)package_name_length(specifier), specifier,
                       resolver->parent);
}

static bool is_path(const char *specifier) {
    size_t dots = strspn(specifier, ".");
    return dots <= 2 && (specifier[dots] == '/' || (dots && !specifier[dots]));
}

Value resolve_require(Context *cx, const char *request, const char *folder, Array *search, Array *extensions) {
    Resolver resolver = {cx, false, folder, extensions};
    Value found = VALUE_UNDEFINED;
    if (is_path(request)) {
        const char *path = path_resolve(cx, folder, request);
        const char *last = strrchr(request, '/') ? strrchr(request, '/') + 1 : request;
        if (*last && !is_path(last)) found = TRY(load_as_file(&resolver, path, false));
        if (!is_string(found)) found = TRY(load_as_directory(&resolver, path));
    } else {
        if (request[0] == '#') found = TRY(resolve_imports(&resolver, request, folder));
        if (!is_string(found)) found = TRY(search_packages(&resolver, request, folder, search));
    }
    if (!is_string(found)) return VALUE_UNDEFINED;
    const char *path = TRY(text_of(cx, found));
    return path[0] != '/' ? found : is_file(path) ? text_value(cx, real_path(cx, path)) : VALUE_UNDEFINED;
}

const char *resolve_import(Context *cx, const char *specifier, const char *parent, bool must_exist) {
    Array *extensions = TRY(array_from(cx, VALUES(text_value(cx, ".js"), text_value(cx, ".json"))));
    Resolver resolver = {cx, true, parent, extensions};
    const char *folder = path_folder(cx, parent), *suffix = "", *path;
    if (is_path(specifier) || has_prefix(specifier, "file:")) {
        suffix = specifier + strcspn(specifier, "?#");
        path = TRY(resolve_url(&resolver, folder, specifier));
        if (!must_exist && has_suffix(specifier, "/") && path[1]) suffix = "/";
    } else if (has_scheme(specifier)) {
        return specifier;
    } else {
        Value found = specifier[0] == '#' ? resolve_imports(&resolver, specifier, folder)
                                          : package_resolve(&resolver, specifier, folder);
        path = TRY(text_of(cx, TRY(found)));
        if (*specifier) suffix = specifier + 1 + strcspn(specifier + 1, "?#");
        if (path[0] != '/') return path;
    }
    mode_t type = file_type(path);
    if (must_exist && type == S_IFDIR) {
        FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_UNSUPPORTED_DIR_IMPORT",
                         "Directory import '%s' is not supported resolving ES modules imported from %s", path, parent));
    }
    if (must_exist && !type) {
        FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_MODULE_NOT_FOUND", "Cannot find module '%s' imported from %s", path,
                         parent));
    }
    return path_format(cx, "%s%s", path_to_url(cx, real_path(cx, path)), suffix);
}
