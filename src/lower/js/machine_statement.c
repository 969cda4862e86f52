/* lower/js/machine_statement.c: splitting statements into the steps of a state machine. */
#include "base/unicode.h"
#include "lower/js/machine.h"

static void split_statement(Pass *p, Node *node);

const Code *rewrite_jump(Pass *p, const Node *node) {
    const Machine *machine = p->machine;
    bool is_break = node->kind == NODE_BREAK;
    if (!node->name && (machine->kept_loops || (is_break && machine->kept_switches))) return NULL;
    Target *loop = NULL;
    for (Target *target = machine->targets; target; target = target->outer) {
        if (target->next) loop = target;
        if (target->label != node->name || (!is_break && !loop)) continue;
        return from(p, node->start, exit_code(p, is_break ? target->exit : loop->next));
    }
    return NULL;
}

static const Code *assignment_code(Pass *p, Node *declarator, const Code *value) {
    const Code *target = copy_node(p, declarator->left);
    return CODE(p, declarator->left->kind == NODE_OBJECT_PATTERN ? "(% = %)" : "% = %", target,
                named_value(p, declarator->left, declarator->right, value));
}

const Code *rewrite_variables(Pass *p, Node *declaration) {
    const Node *loop = p->machine->loop_head;
    bool is_head = loop && loop->init == declaration && loop->kind >= NODE_FOR && loop->kind <= NODE_FOR_OF;
    if (is_head && loop->kind != NODE_FOR) {
        Node *target = declaration->list->left;
        if (declaration->list->right) refuse(p, declaration, "an initializer in a `for`-`in`");
        return CODE(p, target->kind == NODE_IDENTIFIER && target->spelling->word != WORD_NONE ? "(%)" : "%",
                    copy_node(p, target));
    }
    Code *assignments = code_list(p->shop);
    NODE_EACH (declarator, declaration->list) {
        if (declarator->right)
            code_append_item(p->shop, assignments, ", ",
                             assignment_code(p, declarator, copy_operand(p, declarator->right)));
    }
    return is_head ? assignments : guard_statement(p, declaration, CODE(p, "%;", assignments));
}

static void split_declaration(Pass *p, Node *declaration) {
    NODE_EACH (declarator, declaration->list) {
        Node *target = declarator->left, *value = declarator->right;
        if (target->suspends) {
            split_binding(p, target, split_operand(p, value));
        } else if (value) {
            STEP(p, "%;", assignment_code(p, declarator, split_operand(p, value)));
        } else if (declaration->op != BINDING_VAR) {
            STEP(p, "% = void 0;", copy_node(p, target));
        }
    }
}

/* Keeps the comments that stand between two statements. */
static void copy_comments(Pass *p, uint32_t start, uint32_t end) {
    while (start < end && unicode_is_space(chars_at(p->source, start))) start++;
    while (start < end && unicode_is_space(chars_at(p->source, end - 1))) end--;
    if (start < end && chars_at(p->source, start) == '/')
        code_append(p->shop, p->machine->steps, CODE(p, "\n%", code_source(p->shop, start, end)));
}

void split_statements(Pass *p, Node *first, uint32_t start, uint32_t end) {
    NODE_EACH (statement, first) {
        copy_comments(p, start, statement->start);
        split_statement(p, statement);
        start = statement->end;
    }
    copy_comments(p, start, end);
}

static void split_block(Pass *p, Node *node) {
    Block block;
    begin_split_scope(p, &block, node->scope, NULL, false);
    split_statements(p, node->list, node->start + 1, node->end - 1);
    end_split_scope(p, &block);
}

static void split_if(Pass *p, Node *node) {
    State otherwise = new_state(p), done = new_state(p);
    split_branch(p, node->test, false, &otherwise);
    split_statement(p, node->then);
    if (node->otherwise) step_jump(p, &done);
    begin_state(p, &otherwise);
    if (node->otherwise) split_statement(p, node->otherwise);
    begin_state(p, &done);
}

/* The states of a loop. */
typedef struct Loop {
    State head, next, exit;
    Target target;
} Loop;

static void begin_loop(Pass *p, Loop *loop) {
    *loop = (Loop){new_state(p), new_state(p), new_state(p), {p->machine->targets, NULL, &loop->exit, &loop->next}};
    p->machine->targets = &loop->target;
    p->machine->loop_depth++;
    state_number(&loop->head);
    begin_state(p, &loop->head);
}

static void end_loop(Pass *p, Loop *loop) {
    step_jump(p, &loop->head);
    begin_state(p, &loop->exit);
    p->machine->targets = loop->target.outer;
    p->machine->loop_depth--;
}

static void split_do_while(Pass *p, Node *node) {
    Loop loop;
    begin_loop(p, &loop);
    split_statement(p, node->left);
    begin_state(p, &loop.next);
    split_branch(p, node->right, false, &loop.exit);
    end_loop(p, &loop);
}

/* Also a `while`. */
static void split_for(Pass *p, Node *node) {
    Block block;
    begin_split_scope(p, &block, node->scope, NULL, true);
    bool is_declaration = node->init && node->init->kind == NODE_DECLARATION;
    if (node->init) (is_declaration ? split_declaration : split_effect)(p, node->init);
    bool copies = is_declaration && node->init->op == BINDING_LET;
    if (copies) copy_split_scope(p, &block);
    Loop loop;
    begin_loop(p, &loop);
    if (node->condition) split_branch(p, node->condition, false, &loop.exit);
    split_statement(p, node->body);
    begin_state(p, &loop.next);
    if (copies) copy_split_scope(p, &block);
    if (node->update) split_effect(p, node->update);
    end_loop(p, &loop);
    end_split_scope(p, &block);
}

static void split_for_in(Pass *p, Node *node) {
    Node *target = node->target;
    if (target->kind == NODE_DECLARATION && target->list->right) split_declaration(p, target);
    for (const Binding *binding = node->scope ? node->scope->bindings : NULL; binding; binding = binding->next) {
        if (binding->first_use < node->subject->end && binding->first_use >= node->subject->start)
            refuse(p, node->subject, "a loop over its own variable");
    }
    const Code *keys = save_value(p, CODE(p, "$keys(%)", split_operand(p, node->subject)));
    Loop loop;
    begin_loop(p, &loop);
    step_jump_if(p, CODE(p, "!%.step()", keys), &loop.exit);
    Block block;
    begin_split_scope(p, &block, node->scope, NULL, false);
    split_binding(p, target->kind == NODE_DECLARATION ? target->list->left : target, CODE(p, "%.value", keys));
    split_statement(p, node->body);
    end_split_scope(p, &block);
    begin_state(p, &loop.next);
    end_loop(p, &loop);
}

static void split_switch(Pass *p, Node *node) {
    const Code *value = split_and_save(p, node->left);
    size_t count = 0, index = 0;
    NODE_EACH (clause, node->right) count++;
    State *states = lowering_alloc(p->shop, (count + 1) * sizeof *states);
    if (!states) return;
    for (size_t i = 0; i <= count; i++) states[i] = new_state(p);
    State *exit = &states[count], *otherwise = exit;
    Block block;
    begin_split_scope(p, &block, node->scope, NULL, false);
    NODE_EACH (clause, node->right) {
        if (clause->left)
            step_jump_if(p,
                         CODE(p, clause->left->kind < NODE_FIRST_PARENT ? "% === %" : "% === (%)", value,
                              split_expression(p, clause->left)),
                         &states[index]);
        if (!clause->left) otherwise = &states[index];
        index++;
    }
    step_jump(p, otherwise);
    Target target = {p->machine->targets, NULL, exit};
    p->machine->targets = &target;
    NODE_EACH (clause, node->right) {
        begin_state(p, states++);
        if (clause->right) split_statements(p, clause->right, clause->right->start, clause->end);
    }
    p->machine->targets = target.outer;
    begin_state(p, exit);
    end_split_scope(p, &block);
}

static void split_try(Pass *p, Node *node) {
    Try try;
    begin_try_steps(p, &try, node->handler, node->finalizer);
    split_statement(p, node->block);
    if (node->handler) {
        Node *clause = node->handler;
        Block block;
        begin_catch_steps(p, &try);
        begin_split_scope(p, &block, clause->scope->bindings ? clause->scope : NULL, NULL, false);
        if (clause->target) split_binding(p, clause->target, TEXT(p, "$context.sent"));
        split_statement(p, clause->body);
        end_split_scope(p, &block);
    }
    if (node->finalizer) {
        begin_finally_steps(p, &try);
        split_statement(p, node->finalizer);
    }
    end_try_steps(p, &try);
}

static void split_with(Pass *p, Node *node) {
    Block block;
    begin_split_scope(p, &block, node->scope, save_value(p, split_operand(p, node->subject)), false);
    split_statement(p, node->body);
    end_split_scope(p, &block);
}

static void split_labeled(Pass *p, Node *node) {
    State exit = new_state(p);
    Target target = {p->machine->targets, node->name, &exit};
    p->machine->targets = &target;
    split_statement(p, node->body);
    p->machine->targets = target.outer;
    begin_state(p, &exit);
}

static bool ends_with_block(const Node *node) {
    for (;;) {
        if (node->kind == NODE_IF) {
            node = node->otherwise ? node->otherwise : node->then;
        } else if ((node->kind >= NODE_FOR && node->kind <= NODE_WHILE) || node->kind == NODE_LABELED ||
                   node->kind == NODE_WITH) {
            node = node->body;
        } else {
            return node->kind == NODE_BLOCK || node->kind == NODE_SWITCH || node->kind == NODE_TRY;
        }
    }
}

/* Indenting would change a template, or a string that goes on to another line. */
static bool can_be_indented(const Pass *p, const Node *node) {
    for (uint32_t at = node->start; at < node->end; at++) {
        uint16_t unit = chars_at(p->source, at);
        if (unit == '`' ||
            (unit == '\\' && at + 1 < node->end && unicode_is_line_terminator(chars_at(p->source, at + 1))))
            return false;
    }
    return true;
}

static void keep_statement(Pass *p, Node *node) {
    bool is_jump = node->kind == NODE_BREAK || node->kind == NODE_CONTINUE;
    bool is_closed = is_jump || chars_at(p->source, node->end - 1) == ';' || ends_with_block(node);
    const Code *code = CODE(p, is_closed ? "%" : "%;", copy_node(p, node));
    if (can_be_indented(p, node)) code = code_at(p->shop, CODE_SHIFTED, node->start, code);
    (is_jump || node->kind == NODE_RETURN || node->kind == NODE_THROW ? add_final_step : add_step)(p, code);
}

static void split_by_kind(Pass *p, Node *node) {
    switch (node->kind) {
    case NODE_EXPRESSION: split_effect(p, node->operand); break;
    case NODE_BLOCK: split_block(p, node); break;
    case NODE_IF: split_if(p, node); break;
    case NODE_FOR:
    case NODE_WHILE: split_for(p, node); break;
    case NODE_DO_WHILE: split_do_while(p, node); break;
    case NODE_FOR_IN: split_for_in(p, node); break;
    case NODE_SWITCH: split_switch(p, node); break;
    case NODE_TRY: split_try(p, node); break;
    case NODE_WITH: split_with(p, node); break;
    case NODE_LABELED: split_labeled(p, node); break;
    case NODE_RETURN:
    case NODE_THROW: {
        const Code *value = split_operand(p, node->operand);
        add_final_step(p, from(p, node->start, CODE(p, node->kind == NODE_RETURN ? "return %;" : "throw %;", value)));
        break;
    }
    default: refuse(p, node, "this statement");
    }
}

static bool declares_function(const Node *node) {
    while (node->kind == NODE_LABELED) node = node->body;
    return node->kind == NODE_FUNCTION_DECLARATION;
}

static void split_statement(Pass *p, Node *node) {
    if (!can_descend(p, node)) return;
    uint32_t temporaries = p->machine->temporary_count;
    if (declares_function(node)) {
        const Binding *variable = node->kind == NODE_LABELED ? NULL : node->function->variable;
        if (variable) STEP(p, "% = %;", name_code(p, variable->name), binding_code(p, node->id->binding));
    } else if (node->kind == NODE_DECLARATION) {
        split_declaration(p, node);
    } else if (node->kind == NODE_CLASS_DECLARATION) {
        STEP(p, "% = %;", binding_code(p, node->id->binding), split_expression(p, node));
    } else if (node->suspends) {
        split_by_kind(p, node);
    } else if (node->kind != NODE_EMPTY) {
        keep_statement(p, node);
    }
    /* The temporaries would retain their operands across later suspensions. */
    for (uint32_t index = temporaries; index < p->machine->temporary_count;)
        STEP(p, "% = void 0;", numbered(p, "$t%", &index));
    p->machine->temporary_count = temporaries;
}
