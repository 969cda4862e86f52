#include "lower/js/helpers.h"

#include "base/unicode.h"

#include <stdio.h>

static const char lower_helpers_text[] = {
#embed "helpers.js" suffix(, 0)
};

/* In the order of helpers.js. */
static const char *const helper_names[] = {
    "global",
    "natives",
    "when",
    "async",
    "checkResult",
    "Cursor",
    "cursorMethods",
    "openCursor",
    "iterate",
    "asyncIteratorKey",
    "iterateAsync",
    "keys",
    "define",
    "generatorClass",
    "iterableBy",
    "Request",
    "await",
    "delegate",
    "asyncIteratorPrototype",
    "asyncGenerator",
    "Context",
    "contextMethods",
    "iteratorPrototype",
    "generator",
    "resources",
    "reference",
    "bind",
    "key",
    "destructurable",
    "rest",
    "initialized",
    "assignConstant",
};

/* What the passes call their variables. Any of these may be followed by digits, or by `_` and more. */
static const char *const variable_names[] = {
    "arguments", "args",           "block",      "context",      "cursor", "error", "fresh", "moved",
    "newTarget", "outerArguments", "outerYield", "ownArguments", "p",      "stack", "super", "superCall",
    "t",         "this",           "value",      "yield",
};

static const char *const builtin_names[] = {
    "Error", "Function", "Object", "Promise", "ReferenceError", "String", "SuppressedError", "Symbol", "TypeError",
};

/* The index of the name that `text` starts with, as far as its letters go; -1 if there is none. */
static int find_word(const char *const *names, size_t count, const char *text) {
    size_t length = 0;
    while (is_ascii_letter((uint8_t)text[length])) length++;
    for (size_t i = 0; i < count; i++) {
        if (names[i][0] == text[0] && strncmp(names[i], text, length) == 0 && !names[i][length]) return (int)i;
    }
    return -1;
}

uint64_t helper_bit(const char *name) {
    int index = find_word(helper_names, COUNT_OF(helper_names), name);
    return index < 0 ? 0 : (uint64_t)1 << index;
}

static bool collides(const char *prefix, Chars name) {
    if (!name.length || chars_at(name, 0) != '_') return false;
    char text[64] = {0};
    for (uint32_t i = 0; i < name.length && i + 1 < sizeof text; i++) text[i] = (char)MIN(chars_at(name, i), 127);
    size_t length = strlen(prefix);
    if (strncmp(text, prefix, length) != 0) return false;
    return helper_bit(text + length) || find_word(variable_names, COUNT_OF(variable_names), text + length) >= 0;
}

void choose_prefix(LoweringContext *shop, const SyntaxStore *store) {
    for (uint32_t attempt = 0, i = 0; i <= store->name_mask; attempt++) {
        snprintf(shop->prefix, sizeof shop->prefix, attempt == 0 ? "_" : attempt == 1 ? "_$" : "_%u", attempt);
        for (i = 0; i <= store->name_mask; i++) {
            const Name *name = store->names[i];
            if (name && collides(shop->prefix, name->text)) break;
        }
    }
}

uint32_t hidden_builtins(const StaticScope *scope) {
    uint32_t hidden = 0;
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        for (size_t i = 0; i < COUNT_OF(builtin_names); i++) {
            if (chars_equal(binding->name->text, chars_from_ascii(builtin_names[i]))) hidden |= 1u << i;
        }
    }
    return hidden;
}

/* Each helper runs from its comment to the first brace that starts a line. */
static void find_helpers(const char *starts[], const char *ends[]) {
    const char *at = lower_helpers_text;
    for (size_t i = 0; i < COUNT_OF(helper_names); i++) {
        starts[i] = strstr(at, "\n\n") + 1;
        at = ends[i] = strstr(starts[i], "\n}\n") + 3;
        assert(helper_bit(strstr(starts[i], "function $") + strlen("function $")) == (uint64_t)1 << i);
        at--;
    }
}

static bool names_hidden_builtin(const char *at, uint32_t hidden) {
    if (!hidden || is_ascii_letter((uint8_t)at[-1]) || at[-1] == '.' || at[-1] == '"' || at[-1] == '$') return false;
    int index = find_word(builtin_names, COUNT_OF(builtin_names), at);
    return index >= 0 && (hidden >> index & 1) && at[strlen(builtin_names[index])] != ':';
}

static void print_helper(const LoweringContext *shop, const char *at, const char *end, uint32_t hidden, Text *out) {
    for (; at < end; at++) {
        if (*at == '$' || *at == '\n') {
            text_append_string(out, *at == '$' ? shop->prefix : shop->newline);
            continue;
        }
        if (names_hidden_builtin(at, hidden)) text_printf(out, "(%sglobal()).", shop->prefix);
        text_append(out, at, 1);
    }
}

void helpers_print(LoweringContext *shop, uint32_t hidden, Text *out) {
    const char *starts[COUNT_OF(helper_names)], *ends[COUNT_OF(helper_names)];
    find_helpers(starts, ends);
    uint64_t used = shop->used_helpers | (hidden && shop->used_helpers ? helper_bit("global") : 0);
    /* A helper names only earlier ones. */
    for (size_t i = COUNT_OF(helper_names); i-- > 0;) {
        for (const char *at = starts[i]; (used >> i & 1) && at < ends[i]; at++)
            used |= *at == '$' ? helper_bit(at + 1) : 0;
    }
    if (used) text_append_string(out, shop->newline);
    for (size_t i = 0; i < COUNT_OF(helper_names); i++) {
        if (used >> i & 1) print_helper(shop, starts[i], ends[i], hidden, out);
    }
}
