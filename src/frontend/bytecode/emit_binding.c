/* frontend/bytecode/emit_binding.c: scopes, and reading and writing names. */
#include "frontend/bytecode/emitter.h"

/* A slot of the record that is `depth` parents above the one in `record`. */
typedef struct Slot {
    Reg record;
    int32_t depth, index;
} Slot;

static bool is_static(const Binding *binding) {
    return binding && !binding->is_external;
}

static bool is_shared(const Binding *binding) {
    return binding->is_exported || binding->kind == BINDING_IMPORT;
}

/* Each record of this function has a register, so only those outside it are reached through parents. */
static Slot find_slot(Emitter *e, const Binding *binding) {
    const StaticScope *scope = e->scope, *outside = e->node->function->scope->parent;
    while (scope != binding->scope && scope != outside) scope = scope->parent;
    Slot slot = {.record = scope == outside ? REG_SCOPE : (Reg)scope->record_register, .index = (int32_t)binding->slot};
    for (; scope != binding->scope; scope = scope->parent) slot.depth += scope->slot_count != 0;
    if (!is_shared(binding)) return slot;
    Reg cell = new_register(e);
    EMIT(e, GET_SCOPED_FIXED, cell, slot.record, slot.depth, slot.index);
    return (Slot){.record = cell};
}

Reg read_binding(Emitter *e, const Binding *binding, Reg dst) {
    if (!binding->is_captured) {
        if (dst == NO_REG) return (Reg)binding->slot;
        emit_move(e, dst, (Reg)binding->slot);
        return dst;
    }
    if (dst == NO_REG) dst = new_register(e);
    Reg top = e->next_register;
    Slot slot = find_slot(e, binding);
    EMIT_OP(e, binding->is_assigned ? OP_GET_SCOPED : OP_GET_SCOPED_FIXED, false, dst, slot.record, slot.depth,
            slot.index);
    e->next_register = top;
    return dst;
}

void write_binding(Emitter *e, const Binding *binding, Reg value) {
    if (!binding->is_captured) {
        emit_move(e, (Reg)binding->slot, value);
        return;
    }
    Reg top = e->next_register;
    Slot slot = find_slot(e, binding);
    EMIT(e, SET_SCOPED, slot.record, slot.depth, slot.index, value);
    e->next_register = top;
}

/* Code cannot run before the scope around it is entered, nor a function before it is made. */
static bool may_be_uninitialized(const Emitter *e, const Binding *binding, uint32_t position) {
    if (!binding->initialized_at) return false;
    if (binding->kind == BINDING_PARAMETER && !binding->scope->has_separate_body) return false;
    for (const StaticScope *scope = e->scope; scope != binding->scope; scope = scope->parent) {
        position = scope->kind == SCOPE_FUNCTION ? scope->created_at
                   : scope->kind == SCOPE_EVAL   ? 0
                                                 : MAX(position, scope->start);
    }
    return position < binding->initialized_at || binding->scope->kind == SCOPE_SWITCH;
}

/* The next object, from `*scope` outward, that could have a name before `binding` does. */
static const Binding *next_holder(const StaticScope **scope, const Binding *binding) {
    for (const StaticScope *current; (current = *scope);) {
        bool declares = is_static(binding) && binding->scope == current;
        *scope = declares ? NULL : current->parent;
        if (declares && binding->kind != BINDING_OWN_NAME) break;
        if (current->implicit[IMPLICIT_OBJECT]) return current->implicit[IMPLICIT_OBJECT];
    }
    return NULL;
}

static bool is_dynamic(const Emitter *e, const Node *identifier) {
    const StaticScope *scope = e->scope;
    return e->dynamic_count && next_holder(&scope, identifier->binding);
}

Reg plain_register(Emitter *e, const Node *identifier, bool for_writing) {
    if (identifier->kind != NODE_IDENTIFIER) return NO_REG;
    const Binding *binding = identifier->binding;
    if (!is_static(binding) || binding->is_captured || is_dynamic(e, identifier)) return NO_REG;
    if (for_writing && (binding_is_constant(binding) || binding->kind == BINDING_OWN_NAME)) return NO_REG;
    return may_be_uninitialized(e, binding, identifier->start) ? NO_REG : (Reg)binding->slot;
}

bool is_undefined_literal(const Emitter *e, const Node *node) {
    if (node->kind == NODE_UNARY) return node->op == TOKEN_VOID && node->operand->kind == NODE_NUMBER;
    return node->kind == NODE_IDENTIFIER && node->spelling->word == WORD_UNDEFINED && !is_static(node->binding) &&
           !is_dynamic(e, node);
}

const Binding *find_implicit(const Emitter *e, Implicit implicit) {
    const StaticScope *scope = e->scope;
    while (scope && !scope->implicit[implicit]) scope = scope->parent;
    return scope ? scope->implicit[implicit] : NULL;
}

Reg emit_this(Emitter *e) {
    const StaticScope *receiver = static_scope_receiver(e->scope);
    if (receiver->kind != SCOPE_FUNCTION) {
        Reg value = load_simple(e, OP_LOAD_UNDEFINED);
        if (receiver->kind != SCOPE_MODULE) EMIT(e, COERCE_THIS, value, value);
        return value;
    }
    Reg value = read_binding(e, receiver->implicit[IMPLICIT_THIS], NO_REG);
    if (receiver->function_kind == SYNTAX_DERIVED_CONSTRUCTOR && !e->has_bound_this) {
        EMIT(e, CHECK_BOUND, value, text_constant(e, "this"));
    }
    return value;
}

Reg emit_holder(Emitter *e, const Node *identifier) {
    if (!is_dynamic(e, identifier)) return NO_REG;
    Reg holder = new_register(e), name = load_name(e, identifier->spelling), has = new_register(e);
    Label found = new_label(e);
    set_position(e, identifier->start);
    const StaticScope *scope = e->scope;
    for (const Binding *object; (object = next_holder(&scope, identifier->binding));) {
        read_binding(e, object, holder);
        EMIT_RUNTIME(e, has, WITH_HAS, holder, name);
        EMIT(e, JUMP_TRUE, has, found);
    }
    EMIT(e, LOAD_UNDEFINED, holder);
    bind_label(e, found);
    e->next_register = name;
    return holder;
}

/* Between these two goes the code for when `holder` is an object, and after them the code for when it is not. */
static Label begin_holder_case(Emitter *e, Reg holder) {
    Label absent = new_label(e);
    EMIT(e, JUMP_UNDEFINED, holder, absent);
    return absent;
}

static Label end_holder_case(Emitter *e, Label absent) {
    Label done = new_label(e);
    EMIT(e, JUMP, done);
    bind_label(e, absent);
    return done;
}

static Reg read_static(Emitter *e, const Node *identifier, Reg dst, bool is_typeof) {
    const Binding *binding = identifier->binding;
    set_position(e, identifier->start);
    if (is_static(binding)) {
        Reg value = read_binding(e, binding, dst);
        if (may_be_uninitialized(e, binding, identifier->start))
            EMIT(e, CHECK_BOUND, value, name_constant(e, identifier->spelling));
        return value;
    }
    if (dst == NO_REG) dst = new_register(e);
    if (identifier->spelling->word == WORD_UNDEFINED) {
        EMIT(e, LOAD_UNDEFINED, dst);
    } else {
        EMIT_FLAGGED(e, GET_GLOBAL, is_typeof, dst, name_constant(e, identifier->spelling));
    }
    return dst;
}

Reg read_identifier(Emitter *e, const Node *identifier, Reg holder, Reg dst, bool is_typeof) {
    if (holder == NO_REG) return read_static(e, identifier, dst, is_typeof);
    if (dst == NO_REG) dst = new_register(e);
    Label absent = begin_holder_case(e, holder);
    Reg name = load_name(e, identifier->spelling), is_strict = load_int(e, e->is_strict);
    EMIT_RUNTIME(e, dst, WITH_GET, holder, name, is_strict);
    Label done = end_holder_case(e, absent);
    read_static(e, identifier, dst, is_typeof);
    bind_label(e, done);
    return dst;
}

static void write_static(Emitter *e, const Node *identifier, Reg value) {
    const Binding *binding = identifier->binding;
    if (!is_static(binding)) {
        EMIT_FLAGGED(e, SET_GLOBAL, e->is_strict, value, name_constant(e, identifier->spelling));
        return;
    }
    if (binding->kind != BINDING_IMPORT && may_be_uninitialized(e, binding, identifier->start)) {
        read_static(e, identifier, NO_REG, false);
    }
    if (binding_is_constant(binding) || (binding->kind == BINDING_OWN_NAME && e->is_strict)) {
        emit_error(e, RUNTIME_ERROR_CONSTANT, NULL);
    } else if (binding->kind != BINDING_OWN_NAME) {
        write_binding(e, binding, value);
    }
}

void write_identifier(Emitter *e, const Node *identifier, Reg holder, Reg value) {
    if (holder == NO_REG) {
        write_static(e, identifier, value);
        return;
    }
    Label absent = begin_holder_case(e, holder);
    Reg name = load_name(e, identifier->spelling), is_strict = load_int(e, e->is_strict);
    EMIT_RUNTIME(e, name, WITH_SET, holder, name, is_strict, value);
    Label done = end_holder_case(e, absent);
    write_static(e, identifier, value);
    bind_label(e, done);
}

void initialize_identifier(Emitter *e, const Node *identifier, Reg value) {
    if (is_static(identifier->binding)) {
        write_binding(e, identifier->binding, value);
    } else {
        Reg name = load_name(e, identifier->spelling);
        EMIT_RUNTIME(e, name, INITIALIZE_GLOBAL, name, value);
    }
}

void emit_delete_identifier(Emitter *e, const Node *identifier, Reg dst) {
    Reg holder = emit_holder(e, identifier), name = load_name(e, identifier->spelling);
    Label done = NO_LABEL;
    if (holder != NO_REG) {
        Label absent = begin_holder_case(e, holder);
        EMIT(e, DELETE, dst, holder, name);
        done = end_holder_case(e, absent);
    }
    if (is_static(identifier->binding)) {
        EMIT(e, LOAD_FALSE, dst);
    } else {
        EMIT_RUNTIME(e, dst, DELETE_GLOBAL, name);
    }
    if (done != NO_LABEL) bind_label(e, done);
}

/* The `var` that a sloppy eval finds already in the function that it declares in, or NULL. */
static const Binding *existing_variable(const StaticScope *variables, const Name *name) {
    const Binding *binding = static_scope_find(variables, name);
    return binding && binding->kind != BINDING_OWN_NAME ? binding : NULL;
}

/* Writes a `var` of this function, script or eval, past whatever may hide it here. */
static void write_variable(Emitter *e, const Binding *binding, Reg value, bool is_hoisted) {
    const StaticScope *variables = binding->is_external ? static_scope_variables(binding->scope) : NULL;
    const Binding *target = variables ? existing_variable(variables, binding->name) : binding;
    if (is_static(target)) {
        write_binding(e, target, value);
    } else if (variables) {
        Reg object = read_binding(e, variables->implicit[IMPLICIT_OBJECT], NO_REG);
        EMIT(e, SET_PROP, object, value, name_constant(e, binding->name));
    } else if (is_hoisted) {
        Reg name = load_name(e, binding->name);
        EMIT_RUNTIME(e, name, HOIST_GLOBAL, name, value);
    } else {
        EMIT(e, SET_GLOBAL, value, name_constant(e, binding->name));
    }
}

void emit_hoisted_assignment(Emitter *e, const Node *declaration) {
    const Binding *variable = declaration->function->variable;
    if (variable) write_variable(e, variable, read_binding(e, declaration->id->binding, NO_REG), true);
}

static GlobalKind global_kind(const Binding *binding) {
    if (binding_is_lexical(binding)) return binding_is_constant(binding) ? GLOBAL_CONST : GLOBAL_LET;
    return binding->is_function ? GLOBAL_FUNCTION : binding->is_only_hoisted ? GLOBAL_HOISTED : GLOBAL_VAR;
}

static void declare_globals(Emitter *e, const StaticScope *scope) {
    GlobalDeclarations *globals = emitter_keep(e, sizeof *globals + scope->binding_count * sizeof *globals->items);
    if (!globals) return;
    globals->are_deletable = scope->kind == SCOPE_EVAL;
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->is_external)
            globals->items[globals->count++] = (GlobalDeclaration){binding->name->text, global_kind(binding)};
    }
    if (!globals->count) return;
    Reg site = load_site(e, globals);
    EMIT_RUNTIME(e, site, DECLARE_GLOBALS, REG_CALLEE, site);
}

/* Spec: GlobalDeclarationInstantiation and EvalDeclarationInstantiation, but for the functions' values. */
static void declare_external(Emitter *e, const StaticScope *scope) {
    const StaticScope *variables = static_scope_variables(scope);
    if (!variables) declare_globals(e, scope);
    for (const Binding *binding = scope->bindings; variables && binding; binding = binding->next) {
        if (!binding->is_external || existing_variable(variables, binding->name)) continue;
        Reg object = read_binding(e, variables->implicit[IMPLICIT_OBJECT], NO_REG), name = load_name(e, binding->name);
        EMIT_RUNTIME(e, name, DECLARE_VARIABLE, object, name);
        e->next_register = object;
    }
}

ScopeState open_scope(Emitter *e, StaticScope *scope) {
    ScopeState state = {e->scope, e->scope_register, e->next_register, e->dynamic_count};
    if (!scope) return state;
    e->scope = scope;
    if (scope->slot_count && scope->kind != SCOPE_MODULE) {
        e->scope_register = new_register(e);
        EMIT(e, NEW_SCOPE, e->scope_register, state.scope_register, scope->slot_count);
    }
    scope->record_register = e->scope_register;
    for (Binding *binding = scope->bindings; binding; binding = binding->next) {
        /* A function's prologue has placed some of its own already. */
        if (binding->is_captured || binding->is_external || (scope->kind == SCOPE_FUNCTION && binding->slot)) continue;
        binding->slot = new_register(e);
        if (binding->is_used_early || scope->kind == SCOPE_SWITCH) EMIT(e, LOAD_HOLE, binding->slot);
    }
    const Binding *object = scope->implicit[IMPLICIT_OBJECT];
    e->dynamic_count += object != NULL;
    if (object && scope->kind != SCOPE_WITH) {
        Reg variables = new_register(e);
        EMIT(e, RUNTIME, variables, RUNTIME_NEW_VARIABLES, NO_ITEMS(e));
        write_binding(e, object, variables);
    }
    return state;
}

void leave_scope(Emitter *e, ScopeState state) {
    e->scope = state.scope;
    e->scope_register = state.scope_register;
    e->next_register = state.next_register;
    e->dynamic_count = state.dynamic_count;
}

/* A `var` in a register needs no `undefined` if an initializer that always runs comes before all its uses. */
static void find_dominating_initializers(const Node *statements) {
    for (const Node *statement = statements; statement; statement = statement->next) {
        const Node *declaration = statement->kind == NODE_FOR ? statement->init : statement;
        if (!declaration || declaration->kind != NODE_DECLARATION || declaration->op != BINDING_VAR) continue;
        NODE_EACH (declarator, declaration->list) {
            const Node *target = declarator->left;
            Binding *binding = target->kind == NODE_IDENTIFIER && declarator->right ? target->binding : NULL;
            if (!binding || binding->is_captured) continue;
            if (binding->first_use >= declarator->end) binding->is_dominated = true;
        }
    }
}

static void initialize_variables(Emitter *e, const StaticScope *scope, bool captured) {
    Reg top = e->next_register, undefined = NO_REG;
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->kind != BINDING_VAR || binding->is_captured != captured || binding->is_external ||
            binding->is_function || binding == scope->implicit[IMPLICIT_ARGUMENTS]) {
            continue;
        }
        const Binding *parameter = scope->extends_parent ? static_scope_find(scope->parent, binding->name) : NULL;
        if (parameter && parameter->kind != BINDING_OWN_NAME) {
            write_binding(e, binding, read_binding(e, parameter, NO_REG));
        } else if (captured) {
            if (undefined == NO_REG) undefined = load_simple(e, OP_LOAD_UNDEFINED);
            write_binding(e, binding, undefined);
        } else if (!binding->is_dominated) {
            EMIT(e, LOAD_UNDEFINED, binding->slot);
        }
    }
    e->next_register = top;
}

static void instantiate_functions(Emitter *e, const StaticScope *scope, bool captured) {
    for (const Node *node = scope->functions; node; node = node->function->next_hoisted) {
        const Binding *binding = node->id->binding;
        if (binding->is_captured != captured) continue;
        Reg top = e->next_register;
        Reg value = captured || binding->is_external ? new_register(e) : (Reg)binding->slot;
        bool is_default = binding->name->word == WORD_DEFAULT_EXPORT;
        emit_closure(e, node, value, is_default ? e->store->words[WORD_DEFAULT] : binding->name, NO_REG, NULL);
        write_variable(e, binding, value, false);
        e->next_register = top;
    }
}

void instantiate_captured(Emitter *e, StaticScope *scope) {
    initialize_variables(e, scope, true);
    instantiate_functions(e, scope, true);
}

void instantiate_scope(Emitter *e, StaticScope *scope, const Node *statements) {
    if (!scope) return;
    if (scope->kind == SCOPE_SCRIPT || (scope->kind == SCOPE_EVAL && !scope->is_strict)) declare_external(e, scope);
    if (static_scope_holds_variables(scope)) find_dominating_initializers(statements);
    if (scope->kind != SCOPE_MODULE) instantiate_captured(e, scope);
    initialize_variables(e, scope, false);
    instantiate_functions(e, scope, false);
}
