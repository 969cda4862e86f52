#include "frontend/syntax/scope.h"

enum { MAX_UNHASHED_SCOPE = 8 };

static inline bool same_name(const Name *a, const Name *b) {
    return a == b || (a->hash == b->hash && chars_equal(a->text, b->text));
}

Binding *static_scope_find(const StaticScope *scope, const Name *name) {
    if (scope->table) {
        for (uint32_t index = hash_spread(name->hash);; index++) {
            Binding *binding = scope->table[index & scope->table_mask];
            if (!binding || same_name(binding->name, name)) return binding;
        }
    }
    for (Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (same_name(binding->name, name)) return binding;
    }
    return NULL;
}

Binding *static_scope_find_outward(const StaticScope *scope, const Name *name) {
    for (; scope; scope = scope->parent) {
        Binding *binding = static_scope_find(scope, name);
        if (binding && !binding->is_external) return binding;
    }
    return NULL;
}

const StaticScope *static_scope_receiver(const StaticScope *scope) {
    while (scope->parent && (scope->kind != SCOPE_FUNCTION || scope->function_kind == SYNTAX_ARROW)) {
        scope = scope->parent;
    }
    return scope;
}

const StaticScope *static_scope_variables(const StaticScope *scope) {
    while (scope && (!static_scope_holds_variables(scope) || (scope->kind == SCOPE_EVAL && !scope->is_strict))) {
        scope = scope->parent;
    }
    return scope && scope->kind != SCOPE_SCRIPT ? scope : NULL;
}

static bool hash_bindings(Arena *arena, StaticScope *scope) {
    uint32_t capacity = 4u << (31 - __builtin_clz(scope->binding_count));
    scope->table = arena_alloc(arena, capacity * sizeof(Binding *));
    if (!scope->table) return false;
    scope->table_mask = capacity - 1;
    for (Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->name->word == WORD_KEY) continue; /* there are many, and none is found by name */
        uint32_t index = hash_spread(binding->name->hash);
        while (scope->table[index & scope->table_mask]) index++;
        scope->table[index & scope->table_mask] = binding;
    }
    return true;
}

static StaticScope *copy_scope(Arena *arena, const StaticScope *scope) {
    StaticScope *copy = ARENA_NEW(arena, StaticScope);
    if (!copy) return NULL;
    *copy = *scope;
    copy->kept = copy;
    copy->last_child = copy->previous_sibling = NULL;
    copy->functions = copy->last_function = NULL;
    copy->bindings = copy->last_binding = NULL;
    copy->binding_count = 0;
    memset(copy->implicit, 0, sizeof copy->implicit);
    Binding **link = &copy->bindings;
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (!binding->is_captured) continue;
        Binding *kept = *link = ARENA_NEW(arena, Binding);
        if (!kept) return NULL;
        *kept = *binding;
        kept->scope = copy;
        kept->next = kept->shadowed = NULL;
        link = &kept->next;
        copy->binding_count++;
        Implicit implicit = binding->name->word - WORD_THIS;
        if (implicit < IMPLICIT_COUNT && scope->implicit[implicit] == binding) copy->implicit[implicit] = kept;
    }
    return copy->binding_count <= MAX_UNHASHED_SCOPE || hash_bindings(arena, copy) ? copy : NULL;
}

StaticScope *static_scope_keep(SyntaxStore *store, StaticScope *scope) {
    StaticScope *first = NULL, **link = &first;
    for (; scope && !scope->kept; scope = scope->parent) {
        *link = scope->kept = copy_scope(&store->arena, scope);
        if (!*link) return NULL;
        link = &(*link)->parent;
    }
    *link = scope ? scope->kept : NULL;
    return first;
}
