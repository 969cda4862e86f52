/* lower/js/machine.c: states and steps, and the walk of the second pass. */
#include "lower/js/machine.h"

void add_step(Pass *p, const Code *statement) {
    if (p->machine->is_reachable) code_append(p->shop, p->machine->steps, CODE(p, "\n%", statement));
}

void add_final_step(Pass *p, const Code *statement) {
    add_step(p, statement);
    p->machine->is_reachable = false;
}

State new_state(Pass *p) {
    return (State){code_number(p->shop, 0)};
}

const Code *state_number(State *state) {
    state->is_used = true;
    return state->number;
}

void begin_state(Pass *p, State *state) {
    if (!state->is_used) return;
    state->number->number = ++p->machine->state_count;
    p->machine->is_reachable = true;
    code_append(p->shop, p->machine->steps, CODE(p, DEDENT "\ncase %:" INDENT, state->number));
}

void begin_marked_state(Pass *p, State *state) {
    STEP(p, "$context.state = %;", state_number(state));
    begin_state(p, state);
}

void step_jump(Pass *p, State *state) {
    if (p->machine->is_reachable) add_final_step(p, CODE(p, "$context.state = %; continue;", state_number(state)));
}

void step_jump_if(Pass *p, const Code *condition, State *state) {
    if (p->machine->is_reachable) STEP(p, "if (%) { $context.state = %; continue; }", condition, state_number(state));
}

const Code *exit_code(Pass *p, State *state) {
    return CODE(p, "return $context.jump(%);", state_number(state));
}

const Code *new_temporary(Pass *p) {
    Machine *machine = p->machine;
    const Code *name = numbered(p, "$t%", &machine->temporary_count);
    if (machine->temporary_count > machine->most_temporaries) {
        machine->most_temporaries++;
        code_append_item(p->shop, machine->variables, ", ", name);
    }
    return name;
}

const Code *save_value(Pass *p, const Code *value) {
    const Code *temporary = new_temporary(p);
    STEP(p, "% = %;", temporary, value);
    return temporary;
}

void begin_try_steps(Pass *p, Try *try, bool has_handler, bool has_finalizer) {
    Machine *machine = p->machine;
    *try = (Try){new_state(p), new_state(p), new_state(p), new_state(p), code_number(p->shop, machine->try_count++),
                 has_handler,  has_finalizer};
    const Code *entry =
        CODE(p, "[%, %, %, %]", try->start.number, try->handler.number, try->finalizer.number, try->end.number);
    code_append_item(p->shop, machine->tries, ", ", entry);
    begin_marked_state(p, &try->start);
}

/* Ends the protected steps or the catch, and starts a state that only the driver leads to. */
static void begin_clause(Pass *p, Try *try, State *state) {
    if (try->has_finalizer) {
        add_final_step(p, exit_code(p, &try->end));
    } else {
        step_jump(p, &try->end);
    }
    state_number(state);
    begin_state(p, state);
}

void begin_catch_steps(Pass *p, Try *try) {
    begin_clause(p, try, &try->handler);
}

void begin_finally_steps(Pass *p, Try *try) {
    begin_clause(p, try, &try->finalizer);
}

void end_try_steps(Pass *p, Try *try) {
    if (try->has_finalizer) add_final_step(p, CODE(p, "return $context.endFinally(%);", try->index));
    begin_marked_state(p, &try->end);
}

static const Code *machine_body(Pass *p, Node *node) {
    Machine *machine = p->machine;
    Node *body = node->body, *first;
    uint32_t start = skip_directives(body, &first);
    relocate_bindings(p, node);
    Block block;
    begin_split_scope(p, &block, body->scope ? body->scope : node->function->scope, NULL, false);
    split_statements(p, first, start, body->end - 1);
    add_final_step(p, from(p, body->end - 1, TEXT(p, "return;")));

    const Code *directives = first == body->list ? NULL
                                                 : CODE(p, chars_at(p->source, start - 1) == ';' ? "\n%" : "\n%;",
                                                        code_source(p->shop, body->list->start, start));
    if (machine->uses_arguments)
        code_append_item(p->shop, machine->variables, ", ", TEXT(p, "$ownArguments = arguments"));
    const Code *variables = machine->variables->first ? CODE(p, "\nvar %;", machine->variables) : NULL;
    const Code *call = CODE(p, "$generator(%, this, %%)", self_reference(p, node), step_function(p, machine->steps),
                            machine->try_count ? CODE(p, ", [%]", machine->tries) : NULL);
    return CODE(p, "{" INDENT "%%%\nreturn %;" DEDENT "\n}", directives, variables, machine->functions,
                from(p, node->start, call));
}

/* From the parameters on. */
static void splice_function(Pass *p, Splice *splice, Node *node) {
    const FunctionNode *function = node->function;
    if (function->lazy) return;
    Machine *outer = p->machine, *outer_receiver = p->receiver;
    p->machine = NULL;
    if (function->summary.kind != SYNTAX_ARROW) p->receiver = NULL;
    NODE_EACH (parameter, node->parameters) splice_child(p, splice, parameter);
    if (function->summary.is_generator) {
        Machine machine = {code_list(p->shop),
                           code_list(p->shop),
                           code_list(p->shop),
                           code_list(p->shop),
                           .function = node,
                           .is_reachable = true,
                           .has_arrow_steps = function->home};
        p->machine = p->receiver = &machine;
        code_append(p->shop, machine.steps, TEXT(p, "\ncase 0:" INDENT));
        const Code *body = code_at(p->shop, CODE_ALIGNED, node->start, machine_body(p, node));
        splice_range(p, splice, node->body->start, node->body->end, body);
    } else {
        splice_child(p, splice, node->body);
    }
    p->machine = outer;
    p->receiver = outer_receiver;
}

void splice_member(Pass *p, Splice *splice, Node *member, const Node *previous, const Code *key) {
    bool is_method = member->kind == NODE_PROPERTY && member->op >= PROPERTY_METHOD && member->op != PROPERTY_FIELD;
    if (is_method && member->value->function->summary.is_generator)
        drop_modifiers(p, splice, member->value, member_separator(p, previous, member));
    if (member->kind == NODE_PROPERTY && member->is_computed) {
        splice_range(p, splice, member->key->start, member->key->end, key ? key : p->rewrite(p, member->key));
    }
    if (is_method) {
        splice_function(p, splice, member->value);
        return;
    }
    Machine *outer = p->machine, *outer_receiver = p->receiver;
    p->machine = p->receiver = NULL;
    if (member->kind == NODE_STATIC_BLOCK || member->value)
        splice_child(p, splice, member->kind == NODE_STATIC_BLOCK ? member : member->value);
    p->machine = outer;
    p->receiver = outer_receiver;
}

static const Code *rewrite_members(Pass *p, Node *node) {
    Splice splice = {.cursor = node->start};
    if (node->kind != NODE_OBJECT && node->heritage) splice_child(p, &splice, node->heritage);
    const Node *previous = NULL;
    NODE_EACH (member, node->kind == NODE_OBJECT ? node->list : node->members) {
        if (node->kind == NODE_OBJECT && (member->kind == NODE_SPREAD || member->op < PROPERTY_METHOD)) {
            splice_child(p, &splice, member);
        } else {
            splice_member(p, &splice, member, previous, NULL);
        }
        previous = member;
    }
    return splice_changes(p, &splice, node->end);
}

static const Code *rewrite_assignment(Pass *p, Node *node) {
    bool names =
        node->kind != NODE_ASSIGN || node->op == TOKEN_ASSIGN || token_is_logical(token_without_assignment(node->op));
    if (!names || node->left->kind != NODE_IDENTIFIER || !node_is_anonymous_function(node->right))
        return rewrite_children(p, node);
    Splice splice = {.cursor = node->start};
    splice_child(p, &splice, node->left);
    if (!splice.list) return rewrite_children(p, node);
    splice_range(p, &splice, node->right->start, node->right->end,
                 named_value(p, node->left, node->right, copy_node(p, node->right)));
    return splice_finish(p, &splice, node->end);
}

/* A loop or a `switch` that is copied is still what its own jumps go to. */
static const Code *rewrite_breakable(Pass *p, Node *node) {
    Machine *machine = p->machine;
    uint32_t *depth = node->kind == NODE_SWITCH ? &machine->kept_switches : &machine->kept_loops;
    machine->loop_head = node;
    (*depth)++;
    const Code *code = rewrite_children(p, node);
    (*depth)--;
    return code;
}

static const Code *rewrite(Pass *p, Node *node) {
    switch (node->kind) {
    case NODE_IDENTIFIER: return rewrite_identifier(p, node);
    case NODE_FUNCTION:
    case NODE_FUNCTION_DECLARATION: {
        Splice splice = {.cursor = node->start};
        if (node->function->summary.is_generator) drop_modifiers(p, &splice, node, "");
        splice_function(p, &splice, node);
        return splice_changes(p, &splice, node->end);
    }
    case NODE_OBJECT:
    case NODE_CLASS:
    case NODE_CLASS_DECLARATION: return rewrite_members(p, node);
    case NODE_ASSIGN:
    case NODE_DEFAULT: return rewrite_assignment(p, node);
    case NODE_UNARY: {
        const Node *operand = node->operand;
        bool is_moved = operand->kind == NODE_IDENTIFIER && operand->binding && operand->binding->relocation;
        return node->op == TOKEN_DELETE && is_moved ? TEXT(p, "false") : rewrite_children(p, node);
    }
    default: break;
    }
    if (!p->machine) return rewrite_children(p, node);
    if (node->kind == NODE_BREAK || node->kind == NODE_CONTINUE) return rewrite_jump(p, node);
    if (node->kind == NODE_DECLARATION && node->op == BINDING_VAR) return rewrite_variables(p, node);
    return node_is_loop(node) || node->kind == NODE_SWITCH ? rewrite_breakable(p, node) : rewrite_children(p, node);
}

const Code *lower_generators(Pass *p, Node *root) {
    p->rewrite = rewrite;
    mark_suspensions(p, root);
    return rewrite_children(p, root->body);
}
