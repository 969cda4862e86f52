/* frontend/bytecode/emit_statement.c: statements and declarations. */
#include "frontend/bytecode/emitter.h"

static void emit_statement(Emitter *e, Node *node);

/* A statement that runs no expression of its own still has the completion value undefined. */
static void reset_completion(Emitter *e) {
    if (e->completion != NO_REG) EMIT(e, LOAD_UNDEFINED, e->completion);
}

static bool is_super_call(const Node *statement) {
    return statement->kind == NODE_EXPRESSION && statement->operand->kind == NODE_CALL &&
           statement->operand->callee->kind == NODE_SUPER;
}

void emit_statements(Emitter *e, Node *list, const StaticScope *scope) {
    Disposal disposal;
    begin_disposal(e, &disposal, scope);
    bool had_bound_this = e->has_bound_this;
    NODE_EACH (statement, list) {
        emit_statement(e, statement);
        if (is_super_call(statement)) e->has_bound_this = true;
    }
    e->has_bound_this = had_bound_this;
    end_disposal(e, &disposal);
}

void emit_block(Emitter *e, Node *block) {
    ScopeState outer = open_scope(e, block->scope);
    instantiate_scope(e, block->scope, block->list);
    emit_statements(e, block->list, block->scope);
    leave_scope(e, outer);
}

static void emit_disposal_record(Emitter *e, const Node *declaration, Reg value) {
    if (declaration->op != BINDING_USING && declaration->op != BINDING_AWAIT_USING) return;
    Reg is_async = load_int(e, declaration->op == BINDING_AWAIT_USING);
    set_position(e, declaration->start);
    EMIT_RUNTIME(e, is_async, ADD_DISPOSAL, e->disposals, value, is_async);
}

static void emit_variable_declarator(Emitter *e, Node *target, Node *initializer) {
    Reg variable = plain_register(e, target, true);
    if (variable != NO_REG) {
        emit_into_variable(e, initializer, variable, target->spelling);
        return;
    }
    Reg holder = emit_holder(e, target), value = new_register(e);
    emit_named(e, initializer, value, target->spelling);
    set_position(e, target->start);
    write_identifier(e, target, holder, value);
}

static void emit_declarator(Emitter *e, const Node *declaration, Node *target, Node *initializer) {
    bool is_variable = declaration->op == BINDING_VAR;
    if (node_is_pattern(target)) {
        emit_binding(e, target, emit_stable(e, initializer, target), !is_variable, initializer);
    } else if (is_variable) {
        if (initializer) emit_variable_declarator(e, target, initializer);
    } else {
        Reg value = register_for(e, target, true);
        if (initializer) {
            emit_named(e, initializer, value, target->spelling);
        } else {
            EMIT(e, LOAD_UNDEFINED, value);
        }
        emit_disposal_record(e, declaration, value);
        initialize_identifier(e, target, value);
    }
}

static void emit_declaration(Emitter *e, Node *node) {
    NODE_EACH (declarator, node->list) {
        Reg top = e->next_register;
        emit_declarator(e, node, declarator->left, declarator->right);
        e->next_register = top;
    }
}

static void emit_if(Emitter *e, Node *node) {
    Label done = new_label(e);
    reset_completion(e);
    for (; node && node->kind == NODE_IF; node = node->otherwise) {
        Label otherwise = new_label(e);
        emit_branch(e, node->test, false, otherwise);
        emit_statement(e, node->then);
        if (node->otherwise) EMIT(e, JUMP, done);
        bind_label(e, otherwise);
    }
    if (node) emit_statement(e, node);
    bind_label(e, done);
}

static void emit_loop_body(Emitter *e, Node *body) {
    Control next;
    push_control(e, &next, CONTROL_CONTINUE);
    emit_statement(e, body);
    pop_control(e);
    bind_label(e, next.label);
}

static void end_breakable(Emitter *e, const Control *control) {
    pop_control(e);
    bind_label(e, control->label);
}

static void emit_do_while(Emitter *e, Node *node) {
    Control exit;
    push_control(e, &exit, CONTROL_BREAK);
    reset_completion(e);
    Label head = begin_loop(e);
    emit_loop_body(e, node->left);
    emit_branch(e, node->right, false, exit.label);
    end_loop(e, head);
    end_breakable(e, &exit);
}

/* Also a `while`, which has only a condition and a body. */
static void emit_for(Emitter *e, Node *node) {
    StaticScope *scope = node->scope;
    ScopeState outer = open_scope(e, scope);
    Disposal disposal;
    begin_disposal(e, &disposal, scope);
    if (node->init && node->init->kind == NODE_DECLARATION) {
        emit_declaration(e, node->init);
    } else if (node->init) {
        emit_effect(e, node->init);
    }
    /* Closures must see each iteration's own copy of a `let`. */
    bool copies = scope && scope->slot_count && node->init->op == BINDING_LET;
    if (copies) EMIT(e, COPY_SCOPE, e->scope_register, e->scope_register, scope->slot_count);
    Control exit;
    push_control(e, &exit, CONTROL_BREAK);
    reset_completion(e);
    Label head = begin_loop(e);
    if (node->condition) emit_branch(e, node->condition, false, exit.label);
    emit_loop_body(e, node->body);
    if (copies) EMIT(e, COPY_SCOPE, e->scope_register, e->scope_register, scope->slot_count);
    if (node->update) emit_effect(e, node->update);
    end_loop(e, head);
    end_breakable(e, &exit);
    end_disposal(e, &disposal);
    leave_scope(e, outer);
}

/* The subject sees the loop's own bindings, in their dead zone. */
static void open_iteration(Emitter *e, Node *node, Reg iterator) {
    Node *target = node->target;
    if (target->kind == NODE_DECLARATION && target->list->right) emit_declaration(e, target);
    ScopeState outer = open_scope(e, node->scope);
    Reg subject = emit_value(e, node->subject);
    set_subject(e, node->subject->start, node->subject);
    EMIT_OP(e,
            node->kind == NODE_FOR_IN ? OP_FOR_IN_OPEN
            : node->is_await          ? OP_ASYNC_ITER_OPEN
                                      : OP_ITER_OPEN,
            false, iterator, subject);
    leave_scope(e, outer);
}

static void emit_iteration(Emitter *e, Node *node) {
    Reg iterator = new_registers(e, 2), exception = new_register(e);
    open_iteration(e, node, iterator);
    const Node *declaration = node->target->kind == NODE_DECLARATION ? node->target : NULL;
    Node *target = declaration ? declaration->list->left : node->target;
    bool declares = declaration && declaration->op != BINDING_VAR;
    Control exit, closing = {0};
    push_control(e, &exit, CONTROL_BREAK);
    reset_completion(e);
    Label head = begin_loop(e);

    /* The last step writes undefined, so it may go straight only to a variable that ends with the loop. */
    bool steps_in_scope = declares && !(node->scope && node->scope->slot_count);
    ScopeState outer = open_scope(e, steps_in_scope ? node->scope : NULL);
    Reg value = steps_in_scope ? register_for(e, target, true) : new_register(e);
    set_position(e, target->start);
    EMIT_OP(e,
            node->kind == NODE_FOR_IN ? OP_FOR_IN_STEP
            : node->is_await          ? OP_AWAIT_STEP
                                      : OP_ITER_STEP,
            false, value, iterator, exit.label);
    if (!steps_in_scope) open_scope(e, node->scope);
    if (node->kind == NODE_FOR_OF) {
        push_handler(e, &closing, CONTROL_ITERATOR, exception);
        closing.iterator = iterator;
        closing.is_async = node->is_await;
    }
    Disposal disposal;
    begin_disposal(e, &disposal, node->scope);
    if (declaration) emit_disposal_record(e, declaration, value);
    emit_binding(e, target, value, declares, NULL);
    emit_loop_body(e, node->body);
    end_disposal(e, &disposal);
    if (node->kind == NODE_FOR_OF) pop_control(e);
    leave_scope(e, outer);
    end_loop(e, head);
    if (node->kind == NODE_FOR_OF) emit_iterator_handler(e, &closing);
    end_breakable(e, &exit);
}

/* Each clause's label is `first` plus its index. Returns false if the cases are not small integers, close together. */
static bool emit_jump_table(Emitter *e, const Node *cases, Reg value, Label first, Label otherwise) {
    int64_t low = INT32_MAX, high = INT32_MIN, count = 0;
    int32_t number;
    for (const Node *clause = cases; clause; clause = clause->next) {
        if (!clause->left) continue;
        if (!int_literal(clause->left, &number)) return false;
        low = MIN(low, number);
        high = MAX(high, number);
        count++;
    }
    if (count < 4 || high - low >= count * 8 + 64) return false;
    int32_t table = NO_ITEMS(e);
    for (int64_t i = low; i <= high; i++) ITEMS(e, otherwise);
    for (const Node *clause = cases; clause && !emitter_failed(e); clause = clause->next, first++) {
        if (!clause->left || !int_literal(clause->left, &number)) continue;
        Label *entry = &e->items.items[table + (number - low)];
        if (*entry == otherwise) *entry = first;
    }
    EMIT(e, SWITCH, value, (int32_t)low, table);
    return true;
}

static void emit_switch(Emitter *e, Node *node) {
    Reg value = emit_value(e, node->left);
    NODE_EACH (clause, node->right) value = keep_stable(e, node->left, value, clause->left);
    ScopeState outer = open_scope(e, node->scope);
    instantiate_scope(e, node->scope, NULL);
    Control exit;
    push_control(e, &exit, CONTROL_BREAK);
    reset_completion(e);
    Label otherwise = exit.label, first = exit.label + 1, label = first;
    NODE_EACH (clause, node->right) {
        Label own = new_label(e);
        if (!clause->left) otherwise = own;
    }
    if (!emit_jump_table(e, node->right, value, first, otherwise)) {
        for (Node *clause = node->right; clause; clause = clause->next, label++) {
            if (clause->left) emit_equality_jump(e, true, value, clause->left, true, label);
        }
    }
    EMIT(e, JUMP, otherwise);
    NODE_EACH (clause, node->right) {
        bind_label(e, first++);
        emit_statements(e, clause->right, NULL);
    }
    end_breakable(e, &exit);
    leave_scope(e, outer);
}

static void emit_try_catch(Emitter *e, Node *node) {
    if (!node->handler) {
        emit_block(e, node->block);
        return;
    }
    Control control;
    Label done = new_label(e);
    push_handler(e, &control, CONTROL_HANDLER, new_register(e));
    emit_block(e, node->block);
    pop_control(e);
    EMIT(e, JUMP, done);
    bind_label(e, control.handler);
    Node *clause = node->handler;
    ScopeState outer = open_scope(e, clause->scope);
    if (clause->target) emit_binding(e, clause->target, control.exception, true, NULL);
    reset_completion(e);
    emit_block(e, clause->body);
    leave_scope(e, outer);
    bind_label(e, done);
}

static void emit_try(Emitter *e, Node *node) {
    reset_completion(e);
    if (!node->finalizer) {
        emit_try_catch(e, node);
        return;
    }
    Control control;
    begin_try_finally(e, &control);
    emit_try_catch(e, node);
    begin_finally(e, &control);
    /* The block's own value counts only if it jumps out. */
    Reg saved = e->completion == NO_REG ? NO_REG : new_register(e);
    emit_move(e, saved, e->completion);
    reset_completion(e);
    emit_block(e, node->finalizer);
    emit_move(e, e->completion, saved);
    end_finally(e, &control);
}

static void emit_with(Emitter *e, Node *node) {
    Reg object = new_register(e), subject = emit_value(e, node->subject);
    set_position(e, node->start);
    EMIT_RUNTIME(e, object, TO_OBJECT, subject);
    ScopeState outer = open_scope(e, node->scope);
    write_binding(e, node->scope->implicit[IMPLICIT_OBJECT], object);
    reset_completion(e);
    emit_statement(e, node->body);
    leave_scope(e, outer);
}

/* A labeled `continue` goes to the outermost loop inside its label. */
static Control *jump_target(const Emitter *e, const Node *node) {
    ControlKind kind = node->kind == NODE_BREAK ? CONTROL_BREAK : CONTROL_CONTINUE;
    Control *control = e->control, *loop = NULL;
    for (; node->name ? control->name != node->name : control->kind != kind; control = control->outer) {
        if (control->kind == CONTROL_CONTINUE) loop = control;
    }
    return node->name && kind == CONTROL_CONTINUE ? loop : control;
}

static void emit_return(Emitter *e, Node *node) {
    Reg value = node->operand ? emit_value(e, node->operand) : load_simple(e, OP_LOAD_UNDEFINED);
    set_position(e, node->start);
    if (node->operand && e->info.is_async && e->info.is_generator) {
        Reg awaited = new_register(e);
        EMIT(e, AWAIT, awaited, value);
        value = awaited;
    }
    emit_exit(e, NULL, value);
}

static void emit_by_kind(Emitter *e, Node *node) {
    switch (node->kind) {
    case NODE_BLOCK: emit_block(e, node); break;
    case NODE_DECLARATION: emit_declaration(e, node); break;
    case NODE_FUNCTION_DECLARATION: emit_hoisted_assignment(e, node); break;
    case NODE_IF: emit_if(e, node); break;
    case NODE_FOR:
    case NODE_WHILE: emit_for(e, node); break;
    case NODE_DO_WHILE: emit_do_while(e, node); break;
    case NODE_FOR_IN:
    case NODE_FOR_OF: emit_iteration(e, node); break;
    case NODE_SWITCH: emit_switch(e, node); break;
    case NODE_TRY: emit_try(e, node); break;
    case NODE_WITH: emit_with(e, node); break;
    case NODE_BREAK:
    case NODE_CONTINUE: emit_exit(e, jump_target(e, node), NO_REG); break;
    case NODE_RETURN: emit_return(e, node); break;
    case NODE_EXPRESSION:
        if (e->completion == NO_REG) {
            emit_effect(e, node->operand);
        } else {
            emit_into_variable(e, node->operand, e->completion, NULL);
        }
        break;
    case NODE_THROW: {
        Reg value = emit_value(e, node->operand);
        set_position(e, node->start);
        EMIT(e, THROW, value);
        break;
    }
    case NODE_LABELED: {
        Control control;
        push_control(e, &control, CONTROL_LABEL);
        control.name = node->name;
        emit_statement(e, node->body);
        end_breakable(e, &control);
        break;
    }
    case NODE_CLASS_DECLARATION: {
        Reg value = register_for(e, node->id, true);
        emit_class(e, node, value, NULL, NO_REG);
        initialize_identifier(e, node->id, value);
        break;
    }
    case NODE_EXPORT:
        if (node->operand) emit_statement(e, node->operand);
        break;
    case NODE_EXPORT_DEFAULT: {
        Reg value = new_register(e);
        emit_named(e, node->operand, value, e->store->words[WORD_DEFAULT]);
        write_binding(e, node->binding, value);
        break;
    }
    default: break;
    }
}

static void emit_statement(Emitter *e, Node *node) {
    if (!emitter_can_recurse(e) || !e->is_reachable) return;
    Reg top = e->next_register;
    bool does_nothing = node->kind == NODE_BLOCK || node->kind == NODE_EMPTY || node->kind == NODE_IMPORT ||
                        node->kind == NODE_EXPORT || node->kind == NODE_FUNCTION_DECLARATION || node->is_directive;
    if (e->store->reports_lines && !does_nothing) {
        set_position(e, node->start);
        EMIT(e, RUNTIME, new_register(e), RUNTIME_LINE, NO_ITEMS(e));
    }
    emit_by_kind(e, node);
    e->next_register = top;
}
