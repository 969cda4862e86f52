/* lower/js/machine_scope.c: moving variables out of a state machine, and keeping what their scopes meant. */
#include "lower/js/machine.h"

static Relocation *relocate(Pass *p, Binding *binding) {
    return binding->relocation = lowering_alloc(p->shop, sizeof(Relocation));
}

static const StaticScope *scope_of(const Node *node) {
    bool has_scope = node->kind == NODE_BLOCK || node->kind == NODE_SWITCH || node->kind == NODE_CATCH ||
                     node->kind == NODE_FOR || node->kind == NODE_FOR_IN;
    return has_scope ? node->scope : NULL;
}

/* Each name's `binding` becomes the first binding of that name to move. Any later one gets another name. */
static void claim_names(Pass *p, const StaticScope *scope, uint32_t stamp, bool is_function_level) {
    for (Binding *binding = scope ? scope->bindings : NULL; binding; binding = binding->next) {
        Name *name = binding->name;
        bool is_taken = name->stamp == stamp;
        if (!is_taken) name->binding = binding;
        name->stamp = stamp;
        if (is_function_level && !binding_is_lexical(binding)) continue;
        Relocation *relocation = relocate(p, binding);
        if (relocation) relocation->must_rename = is_taken || name->word == WORD_ARGUMENTS;
    }
}

static void claim_split_scopes(Pass *p, const Node *node, uint32_t stamp) {
    if (!node->suspends || node_is_function(node) || !can_descend(p, node)) return;
    claim_names(p, scope_of(node), stamp, false);
    NODE_EACH_CHILD (child, node) claim_split_scopes(p, child, stamp);
    /* The clauses of a split `try` all start with a state, but only those that suspend are split. */
    if (node->kind == NODE_TRY && node->handler && !node->handler->suspends)
        claim_names(p, node->handler->scope, stamp, false);
}

/* The functions between a generator's body and a use of a name in it. */
typedef struct Nesting {
    const struct Nesting *outer;
    const Node *function;
} Nesting;

static bool may_be_uninitialized(const Node *use, const Nesting *nesting) {
    const Binding *binding = use->binding;
    uint32_t position = use->start;
    for (; nesting && nesting->function->start >= binding->scope->start; nesting = nesting->outer) {
        position = nesting->function->function->scope->created_at;
    }
    return binding->initialized_at && (position < binding->initialized_at || binding->scope->kind == SCOPE_SWITCH);
}

static void examine_use(const Node *use, const Node *body, const Nesting *nesting, uint32_t stamp) {
    const Binding *binding = use->binding, *claimant = use->spelling->stamp == stamp ? use->spelling->binding : NULL;
    bool is_inside = binding && binding->scope->start >= body->start && binding->scope->start < body->end;
    /* The name of something outside must not be hidden by what moves. */
    if (claimant && claimant != binding && claimant->relocation && !is_inside) claimant->relocation->must_rename = true;
    if (binding && binding->relocation && !use->is_declaring && may_be_uninitialized(use, nesting))
        binding->relocation->is_checked = true;
}

static void examine_uses(Pass *p, const Node *node, const Nesting *nesting, uint32_t stamp) {
    if (node->kind == NODE_IDENTIFIER) examine_use(node, p->machine->function->body, nesting, stamp);
    if (node->is_direct_eval) refuse(p, node, "a direct `eval` in a function that becomes a state machine");
    if (node->kind < NODE_FIRST_PARENT || !can_descend(p, node)) return;
    Nesting inner = {nesting, node};
    NODE_EACH_CHILD (child, node) examine_uses(p, child, node_is_function(node) ? &inner : nesting, stamp);
}

void relocate_bindings(Pass *p, Node *node) {
    uint32_t stamp = syntax_store_stamp(p->store);
    claim_names(p, node->function->scope, stamp, true);
    /* The variables of a separate body are the generator function's own already. */
    for (Binding *binding = node->body->scope ? node->body->scope->bindings : NULL; binding; binding = binding->next) {
        binding->name->stamp = 0;
    }
    claim_names(p, node->body->scope, stamp, true);
    NODE_EACH (statement, node->body->list) claim_split_scopes(p, statement, stamp);
    examine_uses(p, node->body, NULL, stamp);
}

const Code *binding_code(Pass *p, const Binding *binding) {
    Relocation *relocation = binding->relocation;
    return relocation && relocation->name ? relocation->name : name_code(p, binding->name);
}

static bool is_own_arguments(const Pass *p, const Binding *binding) {
    const Node *function = p->receiver->function;
    return binding->scope == function->function->scope || binding->scope == function->body->scope;
}

const Code *rewrite_identifier(Pass *p, const Node *node) {
    const Binding *binding = node->binding;
    if (!binding) return NULL;
    const Relocation *relocation = binding->relocation;
    if (!relocation) {
        if (node->spelling->word != WORD_ARGUMENTS || !p->receiver || !is_own_arguments(p, binding)) return NULL;
        p->receiver->uses_arguments = true;
        return from(p, node->start, TEXT(p, "$ownArguments"));
    }
    const Code *variable = relocation->name ? from(p, node->start, relocation->name) : NULL;
    bool is_constant = binding_is_constant(binding);
    if (node->is_declaring || (!relocation->is_checked && !(node->is_assigned && is_constant))) return variable;
    if (!variable) variable = source_of(p, node);
    const Code *value =
        relocation->is_checked ? CODE(p, "$initialized(%, \"%\")", variable, name_code(p, binding->name)) : variable;
    if (!node->is_assigned) return from(p, node->start, CODE(p, "(%)", value));
    const Code *write = is_constant ? TEXT(p, "$assignConstant()") : CODE(p, "% = $value", variable);
    return from(
        p, node->start,
        CODE(p, "$reference(function () { return %; }, function ($value) { %; %; }).value", value, value, write));
}

const Code *named_value(Pass *p, const Node *target, const Node *value, const Code *code) {
    bool names = target->kind == NODE_IDENTIFIER && !target->is_parenthesized && node_is_anonymous_function(value);
    return names && rewrite_identifier(p, target) ? keep_name(p, target->spelling, code) : code;
}

const Code *step_function(Pass *p, const Code *steps) {
    const char *head = p->machine->has_arrow_steps ? "($context) =>" : "function ($context)";
    return CODE(p, "% {" INDENT "\nfor (;;) switch ($context.state) {" INDENT "%" DEDENT DEDENT "\n}" DEDENT "\n}",
                TEXT(p, head), steps);
}

/* Under `with`, a variable that moved out would be hidden by the object. */
static bool needs_closure(const Machine *machine, const StaticScope *scope, bool is_loop_head) {
    if (static_scope_holds_variables(scope)) return false;
    if (machine->with_depth) return true;
    for (const Binding *binding = scope->bindings; binding && (machine->loop_depth || is_loop_head);
         binding = binding->next) {
        if (binding->is_captured) return true;
    }
    return false;
}

static void declare_bindings(Pass *p, const StaticScope *scope, Code *names) {
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        Relocation *relocation = binding->relocation;
        if (relocation && relocation->must_rename) {
            relocation->name = CODE(p, "%_%", numbered(p, "$moved%", &p->rename_count), name_code(p, binding->name));
        }
        if (relocation || (binding->kind == BINDING_VAR && !binding->is_function))
            code_append_item(p->shop, names, ", ", binding_code(p, binding));
    }
}

static void instantiate_functions(Pass *p, const StaticScope *scope) {
    for (Node *node = scope->functions; node; node = node->function->next_hoisted) {
        const Binding *binding = node->id->binding;
        const Code *code = copy_node(p, node);
        if (!binding->relocation) {
            code_append(p->shop, p->machine->functions, CODE(p, "\n%", code));
            continue;
        }
        /* As an expression, the function would see itself by its name even after an assignment. */
        if (binding->is_assigned && !binding->relocation->name && binding->is_captured)
            refuse(p, node, "a reassigned function in a block that suspends");
        STEP(p, "% = %;", binding_code(p, binding), code);
    }
}

void begin_split_scope(Pass *p, Block *block, const StaticScope *scope, const Code *object, bool is_loop_head) {
    Machine *machine = p->machine;
    *block = (Block){.scope = scope, .object = object, .outer_steps = machine->steps};
    if (!scope) return;
    Code *names = machine->variables;
    if (object || needs_closure(machine, scope, is_loop_head)) {
        block->names = names = code_list(p->shop);
        block->closure = numbered(p, "$block%", &machine->block_count);
        block->was_reachable = machine->is_reachable;
        block->entry = new_state(p);
        code_append_item(p->shop, machine->variables, ", ", block->closure);
        block->entry.number->number = ++machine->state_count;
        machine->steps = code_list(p->shop);
        code_append(p->shop, machine->steps, CODE(p, "\ncase %:" INDENT, block->entry.number));
    }
    machine->with_depth += object != NULL;
    declare_bindings(p, scope, names);
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        if (binding->relocation && binding->relocation->is_checked)
            STEP(p, "% = $initialized;", binding_code(p, binding));
    }
    instantiate_functions(p, scope);
}

void copy_split_scope(Pass *p, Block *block) {
    if (!block->closure) return;
    State next = new_state(p);
    STEP(p, "% = $fresh(%);", block->closure, block->names);
    add_final_step(p, exit_code(p, &next));
    begin_state(p, &next);
}

/* The block's states are passed on to its step function, which hands any other back to the driver. */
void end_split_scope(Pass *p, Block *block) {
    if (!block->closure) return;
    Machine *machine = p->machine;
    machine->with_depth -= block->object != NULL;
    State after = new_state(p);
    step_jump(p, &after);
    code_append(p->shop, machine->steps, TEXT(p, DEDENT "\ndefault:" INDENT "\nreturn $context.jump($context.state);"));
    const Code *steps = step_function(p, machine->steps);
    const Code *body =
        block->object ? CODE(p, "with (%) return %;", block->object, steps) : CODE(p, "return %;", steps);
    machine->steps = block->outer_steps;
    machine->is_reachable = block->was_reachable;
    const char *format = machine->has_arrow_steps ? "% = (($fresh) => ($fresh = (%) => {" INDENT "\n%" DEDENT
                                                    "\n})())();"
                                                  : "% = (function $fresh(%) {" INDENT "\n%" DEDENT "\n})();";
    STEP(p, format, block->closure, block->names, body);
    STEP(p, "$context.state = %;", block->entry.number);
    Code *cases = code_list(p->shop);
    for (uint32_t state = block->entry.number->number; state <= machine->state_count && !lowering_failed(p->shop);
         state++) {
        code_append_item(p->shop, cases, " ", CODE(p, "case %:", code_number(p->shop, state)));
    }
    code_append(p->shop, machine->steps,
                CODE(p, DEDENT "\n%" INDENT "\nreturn %.call(this, $context);", cases, block->closure));
    machine->is_reachable = false;
    begin_state(p, &after);
}
