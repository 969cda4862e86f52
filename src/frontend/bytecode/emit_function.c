/* frontend/bytecode/emit_function.c: whole functions, scripts and modules, and the ways into the compiler. */
#include "frontend/bytecode/emitter.h"

static FunctionInfo describe_function(const FunctionSummary *summary) {
    bool is_class = summary->kind == SYNTAX_BASE_CONSTRUCTOR || summary->kind == SYNTAX_DERIVED_CONSTRUCTOR;
    return (FunctionInfo){
        .name = summary->name ? summary->name->text : chars_from_ascii(""),
        .inferred_name = chars_from_ascii(""),
        .start = summary->start,
        .end = summary->end,
        .length = summary->length,
        .is_strict = summary->is_strict,
        .is_async = summary->is_async,
        .is_generator = summary->is_generator,
        .is_constructor =
            is_class || (summary->kind == SYNTAX_FUNCTION && !summary->is_async && !summary->is_generator),
        .is_class = is_class,
        .is_derived = summary->kind == SYNTAX_DERIVED_CONSTRUCTOR,
        .is_top_level = summary->kind <= SYNTAX_EVAL,
    };
}

void emit_function_exit(Emitter *e, Reg value) {
    if (e->info.is_derived) {
        Reg result = new_register(e);
        EMIT(e, DERIVED_RESULT, result, value, read_binding(e, find_implicit(e, IMPLICIT_THIS), NO_REG));
        value = result;
    }
    EMIT_OP(e,
            e->info.is_async       ? OP_ASYNC_RETURN
            : e->info.is_generator ? OP_GENERATOR_RETURN
                                   : OP_RETURN,
            false, value);
}

/* Lets a binding stay in the register that the call filled. */
static void place_in(Binding *binding, Reg reg) {
    if (binding && !binding->is_captured) binding->slot = reg;
}

static bool coerces_this(const Emitter *e) {
    return !e->info.is_strict && e->node->function->summary.kind != SYNTAX_ARROW;
}

static void place_fixed_bindings(Emitter *e, StaticScope *scope) {
    if (!coerces_this(e) && !e->info.is_derived) place_in(scope->implicit[IMPLICIT_THIS], REG_THIS);
    if (e->info.is_constructor) place_in(scope->implicit[IMPLICIT_NEW_TARGET], REG_NEW_TARGET);
    NODE_EACH (parameter, e->node->parameters) {
        if (parameter->kind == NODE_SPREAD) break;
        const Node *target = parameter->kind == NODE_DEFAULT ? parameter->left : parameter;
        Reg reg = new_register(e);
        e->parameter_count++;
        if (target->kind == NODE_IDENTIFIER && !target->binding->is_used_early) place_in(target->binding, reg);
    }
}

static Reg first_value_register(Emitter *e, const Binding *binding) {
    return binding->is_captured ? new_register(e) : (Reg)binding->slot;
}

static void map_arguments(Emitter *e, Reg arguments) {
    int32_t operands = ITEMS(e, arguments, e->scope_register);
    NODE_EACH (parameter, e->node->parameters) {
        const Node *later = parameter->next;
        while (later && later->binding != parameter->binding) later = later->next;
        ITEMS(e, load_int(e, later ? -1 : (int32_t)parameter->binding->slot));
    }
    EMIT(e, RUNTIME, arguments, RUNTIME_MAP_ARGUMENTS, operands);
}

static void initialize_implicit_bindings(Emitter *e, const StaticScope *scope) {
    const Binding *this = scope->implicit[IMPLICIT_THIS], *arguments = scope->implicit[IMPLICIT_ARGUMENTS];
    if (this && e->info.is_derived) {
        if (!this->is_captured) EMIT(e, LOAD_HOLE, this->slot);
    } else if (this) {
        Reg value = coerces_this(e) ? first_value_register(e, this) : REG_THIS;
        if (coerces_this(e)) EMIT(e, COERCE_THIS, value, REG_THIS);
        write_binding(e, this, value);
    }
    const Binding *new_target = scope->implicit[IMPLICIT_NEW_TARGET];
    if (new_target)
        write_binding(e, new_target, e->info.is_constructor ? REG_NEW_TARGET : load_simple(e, OP_LOAD_UNDEFINED));
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->kind == BINDING_OWN_NAME || binding->name->word == WORD_CALLEE)
            write_binding(e, binding, REG_CALLEE);
    }
    if (!arguments) return;
    Reg value = first_value_register(e, arguments);
    e->info.reads_arguments = true;
    EMIT_FLAGGED(e, NEW_ARGUMENTS, e->info.is_strict || !e->node->function->has_simple_parameters, value);
    if (scope->maps_arguments) map_arguments(e, value);
    write_binding(e, arguments, value);
}

static void initialize_parameters(Emitter *e) {
    Node *last = e->node->parameters;
    while (last && last->next) last = last->next;
    /* The rest is taken before any default can change a register or start a loop. */
    Reg rest = NO_REG, reg = REG_PARAMETERS;
    if (last && last->kind == NODE_SPREAD) {
        rest = register_for(e, last->operand, true);
        e->info.reads_arguments = true;
        EMIT(e, NEW_REST, rest, e->parameter_count);
    }
    NODE_EACH (parameter, e->node->parameters) {
        bool is_rest = parameter->kind == NODE_SPREAD;
        /* Of parameters with one name, the last has the register. */
        bool is_placed = parameter->kind == NODE_IDENTIFIER && !parameter->binding->is_captured &&
                         !parameter->binding->is_used_early;
        if (!is_placed) emit_binding(e, is_rest ? parameter->operand : parameter, is_rest ? rest : reg, true, NULL);
        reg++;
    }
}

static void emit_prologue(Emitter *e) {
    StaticScope *scope = e->node->function->scope;
    place_fixed_bindings(e, scope);
    set_position(e, e->node->start);
    if (e->info.is_class) EMIT(e, CHECK_CONSTRUCT, REG_NEW_TARGET);
    open_scope(e, scope);
    Reg top = e->next_register;
    initialize_implicit_bindings(e, scope);
    if (e->info.is_class && !e->info.is_derived) emit_fields(e, REG_THIS);
    e->next_register = top;
}

/* The constructor of a derived class that has none of its own passes its arguments on, without iterating. */
static void emit_implied_super_call(Emitter *e) {
    Reg arguments = new_register(e), parent = new_register(e);
    e->info.reads_arguments = true;
    EMIT(e, NEW_REST, arguments, 0);
    EMIT(e, GET_PROTOTYPE, parent, REG_CALLEE);
    EMIT(e, CONSTRUCT_SPREAD, parent, parent, REG_NEW_TARGET, arguments);
    emit_fields(e, parent);
    EMIT(e, RETURN, parent);
}

/* Leaves what is to run when the module is evaluated. */
static void emit_module_prologue(Emitter *e, StaticScope *scope) {
    Reg is_linking = new_register(e);
    Label evaluate = new_label(e);
    e->parameter_count = 1;
    open_scope(e, scope);
    EMIT_FLAGGED(e, JUMP_TRUE, true, is_linking, evaluate);
    instantiate_captured(e, scope);
    emit_function_exit(e, is_linking);
    bind_label(e, evaluate);
}

static Reg emit_final_value(Emitter *e) {
    if (e->completion == NO_REG) return load_simple(e, OP_LOAD_UNDEFINED);
    /* A script that awaits boxes its value, which might be a promise. */
    if (e->info.is_async) EMIT(e, NEW_ARRAY, e->completion, ITEMS(e, e->completion));
    return e->completion;
}

static void emit_body(Emitter *e) {
    StaticScope *scope = e->node->function->scope;
    Node *body = e->node->body;
    Control rejection;
    if (e->info.is_async && !e->info.is_generator) push_handler(e, &rejection, CONTROL_HANDLER, new_register(e));
    Reg top = e->next_register;
    initialize_parameters(e);
    e->next_register = top;
    open_scope(e, body->scope);
    if (body->scope) scope = body->scope;
    instantiate_scope(e, scope, body->list);
    if (e->info.is_generator) EMIT(e, GENERATOR_START, 0);
    if (e->info.is_async && e->info.is_generator) push_handler(e, &rejection, CONTROL_HANDLER, new_register(e));
    emit_statements(e, body->list, scope);
    set_position(e, e->info.end ? e->node->end - 1 : 0);
    emit_exit(e, NULL, emit_final_value(e));
    emit_return_stubs(e);
    if (!e->info.is_async) return;
    pop_control(e);
    bind_label(e, rejection.handler);
    EMIT(e, ASYNC_THROW, rejection.exception);
}

/* `base` has what all the functions of one compilation share. */
static BytecodeFunction *emit_function(const Emitter *base, const Node *node, const FunctionInfo *info,
                                       const Node *class) {
    const FunctionNode *function = node->function;
    Emitter emitter = {
        .memory = base->memory,
        .store = base->store,
        .arena = base->arena,
        .failure = base->failure,
        .stack_limit = base->stack_limit,
        .node = node,
        .info = *info,
        .scope = function->scope->parent,
        .scope_register = REG_SCOPE,
        .next_register = REG_PARAMETERS,
        .register_count = REG_PARAMETERS,
        .completion = NO_REG,
        .is_reachable = true,
        .is_strict = info->is_strict,
        .stamp = syntax_store_stamp(base->store),
    };
    Emitter *e = &emitter;
    for (const StaticScope *scope = e->scope; scope; scope = scope->parent) {
        e->dynamic_count += scope->implicit[IMPLICIT_OBJECT] != NULL;
    }
    if (function->summary.kind == SYNTAX_MODULE) {
        emit_module_prologue(e, function->scope);
    } else {
        emit_prologue(e);
        if (info->is_top_level) e->completion = load_simple(e, OP_LOAD_UNDEFINED);
    }
    if (!function->is_implied) {
        emit_body(e);
    } else if (info->is_derived) {
        emit_implied_super_call(e);
    } else {
        if (!info->is_class) emit_initializer_body(e, class, node == class->definition->static_initializer);
        emit_function_exit(e, emit_final_value(e));
    }
    return emitter_finish(e);
}

void emit_closure(Emitter *e, const Node *node, Reg dst, Name *name, Reg home, const Node *class) {
    const FunctionNode *function = node->function;
    FunctionInfo info = describe_function(&function->summary);
    if (name) info.name = name->text;
    if (e->inferred_name.length) info.inferred_name = e->inferred_name;
    e->inferred_name.length = 0;
    if (info.is_class) {
        info.start = class->start;
        info.end = class->end;
    }
    if (!emitter_can_recurse(e) || !e->is_reachable) return;
    ScopeState outer = open_scope(e, function->home);
    if (function->home) write_binding(e, function->home->implicit[IMPLICIT_HOME], home);
    ChildFunction child = {.store = e->store, .summary = function->lazy};
    if (function->lazy) {
        child.outer = static_scope_keep(e->store, e->scope);
    } else {
        child.ready = emit_function(e, node, &info, class);
    }
    if (!child.outer && !child.ready) emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    if (!EMITTER_PUSH(e, child_infos, info) || !EMITTER_PUSH(e, children, child)) bytecode_free(e->memory, child.ready);
    EMIT(e, NEW_CLOSURE, dst, e->children.count - 1, e->scope_register);
    leave_scope(e, outer);
}

/* `info` is NULL for a whole source. */
static BytecodeFunction *parse_and_emit(SyntaxStore *store, const ParseRequest *request, const FunctionInfo *info,
                                        SyntaxFailure *failure) {
    Arena arena = {.memory = store->memory};
    SyntaxTree tree;
    BytecodeFunction *bytecode = NULL;
    failure->kind = SYNTAX_OK;
    if (syntax_parse(store, &arena, request, &tree, failure)) {
        Emitter base = {store->memory, store, &arena, failure, request->stack_limit};
        FunctionInfo own = info ? *info : describe_function(&tree.root->function->summary);
        bytecode = emit_function(&base, tree.root, &own, NULL);
        if (bytecode) ((OwnedBytecode *)bytecode)->module = tree.module;
    }
    arena_free(&arena);
    return bytecode;
}

BytecodeFunction *bytecode_compile(Memory *memory, Chars source, const ParseRequest *request, SyntaxFailure *failure) {
    *failure = (SyntaxFailure){.kind = SYNTAX_OUT_OF_MEMORY};
    SyntaxStore *store = syntax_store_new(memory, source);
    BytecodeFunction *bytecode = store ? parse_and_emit(store, request, NULL, failure) : NULL;
    if (bytecode) {
        ((OwnedBytecode *)bytecode)->own_store = store;
    } else {
        syntax_store_free(store);
    }
    return bytecode;
}

BytecodeFunction *bytecode_compile_child(const FunctionInfo *info, uintptr_t stack_limit, SyntaxFailure *failure) {
    ChildFunction *child = (ChildFunction *)info->summary;
    if (child->summary) {
        ParseRequest request = {GOAL_LAZY_FUNCTION, .stack_limit = stack_limit, .outer = child->outer,
                                .summary = child->summary};
        return parse_and_emit(child->store, &request, info, failure);
    }
    /* It is asked for again only if linking it ran out of memory. */
    failure->kind = SYNTAX_OUT_OF_MEMORY;
    BytecodeFunction *bytecode = child->ready;
    child->ready = NULL;
    return bytecode;
}
