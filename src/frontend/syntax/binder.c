/* frontend/syntax/binder.c: declares and resolves names while the parser runs, with no walk over the tree.
 * Each name points at its innermost open declaration. References wait on a stack, and a closing scope takes those
 * above its mark that it declares; the rest stay for its parent. */
#include "frontend/syntax/parser.h"

static void link_child(StaticScope *parent, StaticScope *child) {
    child->parent = parent;
    if (!parent) return;
    child->previous_sibling = parent->last_child;
    parent->last_child = child;
}

/* Unlinks the children that start at or after `position`, and returns the last of them. */
static StaticScope *take_children(StaticScope *scope, uint32_t position) {
    StaticScope *last = scope ? scope->last_child : NULL, *first = NULL;
    for (StaticScope *child = last; child && child->start >= position; child = child->previous_sibling) first = child;
    if (!first) return NULL;
    scope->last_child = first->previous_sibling;
    first->previous_sibling = NULL;
    return last;
}

static void adopt_children(StaticScope *scope, StaticScope *last) {
    if (!last) return;
    StaticScope *first = last;
    for (StaticScope *child = last; child; child = child->previous_sibling) {
        child->parent = scope;
        first = child;
    }
    first->previous_sibling = scope->last_child;
    scope->last_child = last;
}

static void enter(Parser *p, StaticScope *scope, ScopeMark mark) {
    scope->parent = p->scope;
    scope->depth = p->scope ? p->scope->depth + 1 : 0;
    scope->start = mark.position;
    scope->first_reference = mark.reference_count;
    if (static_scope_holds_variables(scope)) p->context.variables = scope;
    p->scope = scope;
}

StaticScope *binder_open(Parser *p, ScopeKind kind, ScopeMark mark) {
    StaticScope *scope = parser_failed(p) ? NULL : parser_alloc(p, p->arena, sizeof *scope);
    if (!scope) return NULL;
    scope->kind = kind;
    if (kind == SCOPE_FUNCTION) scope->function_kind = p->context.function->summary.kind;
    adopt_children(scope, take_children(p->scope, mark.position));
    enter(p, scope, mark);
    return scope;
}

void binder_resume(Parser *p, StaticScope *scope) {
    if (!parser_failed(p)) enter(p, scope, binder_mark(p));
}

void binder_discard(Parser *p, ScopeMark mark) {
    take_children(p->scope, mark.position);
    p->references.count = mark.reference_count;
}

void binder_capture(Binding *binding) {
    if (binding->is_captured || binding->is_external) return;
    binding->is_captured = true;
    binding->slot = binding->scope->slot_count;
    binding->scope->slot_count += binding->kind == BINDING_PRIVATE_ACCESSOR ? 2 : 1;
}

/* The caller links it to its name, if references are to find it that way. */
static Binding *add_binding(Parser *p, StaticScope *scope, Name *name, BindingKind kind) {
    Binding *binding = parser_alloc(p, p->arena, sizeof *binding);
    if (!binding) return NULL;
    binding->name = name;
    binding->scope = scope;
    binding->kind = kind;
    binding->first_use = UINT32_MAX;
    binding->is_external = (scope->kind == SCOPE_SCRIPT && !p->request->allows_return) ||
                           (scope->kind == SCOPE_EVAL && !scope->is_strict && kind == BINDING_VAR);
    *(scope->last_binding ? &scope->last_binding->next : &scope->bindings) = binding;
    scope->last_binding = binding;
    scope->binding_count++;
    return binding;
}

static Binding *add_linked(Parser *p, StaticScope *scope, Name *name, BindingKind kind, Binding **link) {
    Binding *binding = add_binding(p, scope, name, kind);
    if (!binding) return NULL;
    binding->shadowed = *link;
    return *link = binding;
}

Binding *binder_add_hidden(Parser *p, WordId word) {
    if (parser_failed(p)) return NULL;
    StaticScope *scope = p->scope;
    Implicit implicit = word - WORD_THIS;
    if (implicit < IMPLICIT_COUNT && scope->implicit[implicit]) return scope->implicit[implicit];
    Binding *binding = add_binding(p, scope, p->store->words[word], BINDING_HIDDEN);
    if (!binding) return NULL;
    /* Nothing refers to those of a class or a `with` by name, so nothing would show that they are captured. */
    if (!static_scope_holds_variables(scope) || implicit == IMPLICIT_OBJECT) binder_capture(binding);
    if (implicit < IMPLICIT_COUNT) scope->implicit[implicit] = binding;
    return binding;
}

static Binding *fail_redeclared(Parser *p, const Name *name, const Node *place) {
    /* As CommonJS, a module's `const require` collides with a parameter that the text does not hold. */
    if (name->binding && name->binding->kind == BINDING_PARAMETER && !name->binding->scope->depth) {
        p->saw_module_syntax = true;
    }
    parser_fail_at(p, place, "Identifier '%s' has already been declared", parser_quote(p, name));
    return NULL;
}

/* Whether a sloppy eval's `var` would be hoisted past a lexical declaration around the eval. */
static bool conflicts_outside_eval(const Parser *p, const Name *name) {
    const StaticScope *variables = static_scope_variables(p->request->outer);
    for (const StaticScope *scope = p->request->outer; scope; scope = scope->parent) {
        const Binding *binding = static_scope_find(scope, name);
        if (binding && binding_is_lexical(binding)) return true;
        if (scope == variables) return binding && binding->kind != BINDING_OWN_NAME && scope->has_separate_body;
    }
    return false;
}

static Binding *declare_variable(Parser *p, Name *name, const Node *place) {
    StaticScope *scope = p->context.variables;
    Binding **link = &name->binding;
    for (; *link && (*link)->scope->depth > scope->depth; link = &(*link)->shadowed) {
        if ((*link)->kind != BINDING_CATCH) return fail_redeclared(p, name, place);
    }
    Binding *binding = *link;
    if (!binding || binding->scope != scope) {
        binding = add_linked(p, scope, name, BINDING_VAR, link);
        if (!binding) return NULL;
        if (binding->is_external && conflicts_outside_eval(p, name)) return fail_redeclared(p, name, place);
    } else if (binding_is_lexical(binding)) {
        return fail_redeclared(p, name, place);
    }
    binding->declared_at = place->start;
    return binding;
}

Binding *binder_declare_name(Parser *p, Name *name, BindingKind kind, const Node *place) {
    if (parser_failed(p)) return NULL;
    if (kind == BINDING_VAR) return declare_variable(p, name, place);
    StaticScope *scope = p->scope;
    Binding *other = name->binding;
    if (other && other->scope == scope) {
        bool may_repeat = kind == other->kind && (kind == BINDING_BLOCK_FUNCTION || kind == BINDING_PARAMETER);
        if (!may_repeat) return fail_redeclared(p, name, place);
        other->is_assigned = true;
        return other;
    }
    if (other && scope->extends_parent && other->scope == scope->parent) return fail_redeclared(p, name, place);
    while (other && other->kind == BINDING_CATCH) other = other->shadowed;
    if (other && other->scope == p->context.variables && other->declared_at > scope->start) {
        return fail_redeclared(p, name, place);
    }
    return add_linked(p, scope, name, kind, &name->binding);
}

Binding *binder_declare(Parser *p, Node *identifier, BindingKind kind) {
    if (parser_failed(p)) return NULL;
    identifier->is_declaring = true;
    return identifier->binding = binder_declare_name(p, identifier->spelling, kind, identifier);
}

void binder_declare_function(Parser *p, Node *declaration) {
    if (parser_failed(p)) return;
    StaticScope *scope = p->scope;
    FunctionNode *function = declaration->function;
    const FunctionSummary *summary = &function->summary;
    BindingKind kind = BINDING_FUNCTION;
    if (static_scope_holds_variables(scope) && scope->kind != SCOPE_MODULE) {
        kind = BINDING_VAR;
    } else if (!p->context.is_strict && !summary->is_async && !summary->is_generator) {
        kind = BINDING_BLOCK_FUNCTION;
    }
    Binding *binding = binder_declare(p, declaration->id, kind);
    if (!binding) return;
    binding->is_function = true;
    if (binding->kind == BINDING_PARAMETER) binding->is_assigned = true;
    *(scope->last_function ? &scope->last_function->function->next_hoisted : &scope->functions) = declaration;
    scope->last_function = declaration;
}

void binder_declare_private(Parser *p, Node *member) {
    if (parser_failed(p)) return;
    Node *key = member->key;
    bool is_getter = member->op == PROPERTY_GETTER, is_setter = member->op == PROPERTY_SETTER;
    BindingKind kind = member->op == PROPERTY_FIELD ? BINDING_PRIVATE_FIELD
                       : is_getter || is_setter     ? BINDING_PRIVATE_ACCESSOR
                                                    : BINDING_PRIVATE_METHOD;
    Binding *binding = key->spelling->binding;
    bool completes_pair = binding && binding->scope == p->scope && binding->is_static == member->is_static &&
                          binding->has_getter == is_setter && binding->has_setter == is_getter &&
                          is_getter != is_setter;
    if (!completes_pair) binding = binder_declare(p, key, kind);
    if (!binding) return;
    key->binding = binding;
    binding->is_static = member->is_static;
    binding->has_getter |= is_getter;
    binding->has_setter |= is_setter;
    binder_capture(binding);
    if (kind != BINDING_PRIVATE_FIELD) binder_add_hidden(p, member->is_static ? WORD_STATIC_BRAND : WORD_BRAND);
}

void binder_initialize(Parser *p, const Binding *last, uint32_t position) {
    if (parser_failed(p)) return;
    for (Binding *binding = last ? last->next : p->scope->bindings; binding; binding = binding->next) {
        if (binding->kind != BINDING_VAR) binding->initialized_at = position;
    }
}

void binder_note_eval(Parser *p) {
    p->last_eval = here(p) + 1;
    Implicit last = p->context.is_strict ? IMPLICIT_HOME : IMPLICIT_OBJECT;
    for (Implicit implicit = IMPLICIT_THIS; implicit <= last; implicit++) binder_refer_implicit(p, implicit);
}

/* Spec: the web-compatibility steps that give a function in a block a `var` as well. */
static void hoist_block_function(Parser *p, StaticScope *scope, Node *declaration) {
    Name *name = declaration->id->spelling;
    Binding *binding = name->binding;
    if (binding && binding->scope != scope && !(scope->extends_parent && binding->scope == scope->parent))
        binding = NULL;
    if (binding && binding->kind != BINDING_VAR) return;
    if (scope->kind == SCOPE_EVAL ? conflicts_outside_eval(p, name)
                                  : name->word == WORD_ARGUMENTS && scope->kind != SCOPE_SCRIPT && !binding) {
        return;
    }
    if (!binding) {
        binding = add_linked(p, scope, name, BINDING_VAR, &name->binding);
        if (!binding) return;
        binding->is_only_hoisted = true;
    }
    binding->is_assigned = true;
    binding->first_use = 0;
    declaration->function->variable = binding;
}

static void request_hoisting(Parser *p, const StaticScope *scope) {
    for (Node *node = scope->functions; node; node = node->function->next_hoisted) {
        if (node->id->binding->kind != BINDING_BLOCK_FUNCTION) continue;
        binder_refer(p, (Reference){.name = node->id->spelling, .node = node, .is_hoisting = true});
        p->hoisting_count++;
    }
}

static void use_binding(Binding *binding, const Reference *reference) {
    Node *node = reference->node;
    if (reference->is_inner) binder_capture(binding);
    if (node) node->binding = binding;
    if (node && node->is_declaring) {
        if (!node->is_assigned) return;
        if (binding->kind != BINDING_VAR || binding->is_initialized || binding->is_function)
            binding->is_assigned = true;
        binding->is_initialized = true;
        return;
    }
    binding->is_used = true;
    binding->first_use = MIN(binding->first_use, reference->position);
    if (node ? node->is_assigned : reference->is_assigned) binding->is_assigned |= !binding_is_constant(binding);
    if (reference->position < binding->initialized_at) binding->is_used_early = true;
    if (binding->name->word != WORD_ARGUMENTS) return;
    binding->scope->argument_uses |= 1u << (node && !reference->is_inner ? node->op : USE_ANY);
}

/* Whether a function's scope makes this binding for whoever asks. */
static bool provides(const StaticScope *scope, Implicit implicit) {
    if (implicit == IMPLICIT_OBJECT) return scope->kind == SCOPE_FUNCTION || scope->kind == SCOPE_BODY;
    if (scope->kind != SCOPE_FUNCTION || scope->function_kind == SYNTAX_ARROW) return false;
    return implicit != IMPLICIT_ARGUMENTS || scope->function_kind != SYNTAX_INITIALIZER;
}

/* Takes the references that `scope` answers off the stack. */
static void resolve(Parser *p, StaticScope *scope) {
    FunctionSummary *summary = &p->context.function->summary;
    bool is_function = scope->kind == SCOPE_FUNCTION;
    Name *own_name = is_function && summary->binds_own_name ? summary->name : NULL;
    uint32_t kept = scope->first_reference;
    for (uint32_t i = kept; i < p->references.count; i++) {
        Reference reference = p->references.items[i];
        Name *name = reference.name;
        Binding *binding = name->binding && name->binding->scope == scope ? name->binding : NULL;
        Implicit implicit = name->word - WORD_THIS;
        if (UNLIKELY(reference.is_hoisting)) {
            if (static_scope_holds_variables(scope) || (binding && binding_is_lexical(binding))) {
                p->hoisting_count--;
                continue;
            }
            binding = NULL;
        } else if (!binding && implicit < IMPLICIT_COUNT && provides(scope, implicit)) {
            if (implicit == IMPLICIT_HOME) {
                summary->uses_home = summary->kind >= SYNTAX_METHOD;
                continue;
            }
            binding = binder_add_hidden(p, name->word);
        } else if (!binding && name == own_name) {
            binding = add_linked(p, scope, name, BINDING_OWN_NAME, &name->binding);
        }
        if (binding && !binding->is_external) {
            use_binding(binding, &reference);
        } else {
            reference.is_inner |= is_function;
            p->references.items[kept++] = reference;
        }
    }
    p->references.count = kept;
}

static void capture_for_eval(Parser *p, StaticScope *scope) {
    const FunctionSummary *summary = &p->context.function->summary;
    Name *own_name = scope->kind == SCOPE_FUNCTION && summary->binds_own_name ? summary->name : NULL;
    if (own_name && !static_scope_find(scope, own_name)) add_binding(p, scope, own_name, BINDING_OWN_NAME);
    scope->contains_eval = true;
    scope->argument_uses |= 1u << USE_ANY;
    for (Binding *binding = scope->bindings; binding; binding = binding->next) {
        binder_capture(binding);
        binding->is_used = true;
        bool is_writable = binding->kind != BINDING_HIDDEN || binding->name->word == WORD_ARGUMENTS;
        binding->is_assigned |= is_writable && !binding_is_constant(binding);
    }
}

/* Elements of `arguments` alias the parameters, but only code that writes either can tell. */
static void map_arguments(Parser *p, StaticScope *scope) {
    if (p->context.is_strict || !p->context.function->has_simple_parameters) return;
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->kind != BINDING_PARAMETER) continue;
        unsigned telling = 1u << USE_ANY | (binding->is_captured || binding->is_assigned) << USE_LAST |
                           binding->is_assigned << USE_ELEMENT;
        scope->maps_arguments |= (scope->argument_uses & telling) != 0;
    }
    for (Binding *binding = scope->bindings; binding && scope->maps_arguments; binding = binding->next) {
        if (binding->kind != BINDING_PARAMETER) continue;
        binder_capture(binding);
        binding->is_assigned = true;
    }
}

void binder_suspend(Parser *p) {
    if (parser_failed(p)) return;
    StaticScope *scope = p->scope;
    bool holds_variables = static_scope_holds_variables(scope);
    if (holds_variables && p->hoisting_count) {
        for (uint32_t i = scope->first_reference; i < p->references.count; i++) {
            if (p->references.items[i].is_hoisting) hoist_block_function(p, scope, p->references.items[i].node);
        }
    }
    Binding *arguments = p->store->words[WORD_ARGUMENTS]->binding;
    bool declares_arguments = arguments && arguments->scope == scope && arguments->kind == BINDING_VAR;
    if (declares_arguments) arguments->is_assigned = true;
    if (declares_arguments && provides(scope, IMPLICIT_ARGUMENTS)) scope->implicit[IMPLICIT_ARGUMENTS] = arguments;
    if (scope->binding_count || holds_variables) resolve(p, scope);
    if (p->last_eval > scope->start) capture_for_eval(p, scope);
    if (scope->implicit[IMPLICIT_ARGUMENTS]) map_arguments(p, scope);

    for (Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->name->binding == binding) binding->name->binding = binding->shadowed;
        /* A `var` starts with the value of the parameter that it hides. */
        bool hides_parameter =
            scope->kind == SCOPE_BODY && scope->extends_parent && binding->kind == BINDING_VAR &&
            (binding == arguments || (binding->shadowed && binding->shadowed->scope == scope->parent));
        binding->shadowed = NULL;
        if (!hides_parameter) continue;
        binding->is_assigned = true;
        binder_refer(p, (Reference){.name = binding->name, .position = scope->start});
    }
    if (!holds_variables) request_hoisting(p, scope);
    p->scope = scope->parent;
}

void binder_attach(Parser *p, StaticScope *scope) {
    if (!parser_failed(p)) link_child(p->scope, scope);
}

StaticScope *binder_close(Parser *p) {
    StaticScope *scope = p->scope;
    binder_suspend(p);
    if (parser_failed(p)) return NULL;
    if (!scope->binding_count && (scope->kind == SCOPE_BLOCK || scope->kind == SCOPE_SWITCH)) {
        adopt_children(scope->parent, scope->last_child);
        return NULL;
    }
    link_child(scope->parent, scope);
    return scope;
}

void binder_finish(Parser *p) {
    /* Each name is looked up once. Until the end its `binding` holds the answer. */
    uint32_t stamp = syntax_store_stamp(p->store);
    VECTOR_EACH (reference, &p->references) {
        Name *name = reference->name;
        if (name->stamp != stamp) name->binding = static_scope_find_outward(p->request->outer, name);
        name->stamp = stamp;
        if (reference->node) reference->node->binding = name->binding;
        if (name->binding || chars_at(name->text, 0) != '#') continue;
        parser_fail(p, reference->position, reference->position + name->text.length,
                    "Private field '%s' must be declared in an enclosing class", parser_quote(p, name));
    }
    VECTOR_EACH (reference, &p->references) reference->name->binding = NULL;
}
