/* frontend/bytecode/emit_expression.c: the ways to ask for an expression, and the choice among its kinds. */
#include "frontend/bytecode/emitter.h"

/* How many nodes to look at before assuming the worst. */
enum { SEARCH_BUDGET = 200 };

static bool may_assign(const Node *list, const Binding *binding, int *budget) {
    for (const Node *node = list; node; node = node->next) {
        if (--*budget < 0) return true;
        if (node->kind == NODE_IDENTIFIER && node->is_assigned && node->binding == binding) return true;
        if (node->kind < NODE_FIRST_PARENT || node->kind == NODE_FUNCTION) continue;
        for (size_t i = 0; i < COUNT_OF(node->children); i++) {
            if (may_assign(node->children[i], binding, budget)) return true;
        }
    }
    return false;
}

Reg keep_stable(Emitter *e, const Node *node, Reg value, const Node *later) {
    if (node->kind == NODE_ASSIGN) node = node->left;
    const Binding *binding = node->kind == NODE_IDENTIFIER ? node->binding : NULL;
    if (!binding || !binding->is_assigned || binding->is_captured || (Reg)binding->slot != value) return value;
    if (!may_assign(later, binding, &(int){SEARCH_BUDGET})) return value;
    Reg copy = new_register(e);
    emit_move(e, copy, value);
    return copy;
}

Reg emit_stable(Emitter *e, Node *node, const Node *later) {
    return keep_stable(e, node, emit_value(e, node), later);
}

Reg emit_value(Emitter *e, Node *node) {
    if (node->kind == NODE_IDENTIFIER) return read_identifier(e, node, emit_holder(e, node), NO_REG, false);
    if (node->kind == NODE_THIS) {
        set_position(e, node->start);
        return emit_this(e);
    }
    if (node->kind == NODE_ASSIGN && plain_register(e, node->left, true) != NO_REG && emitter_can_recurse(e)) {
        return emit_assignment(e, node, NO_REG);
    }
    Reg dst = new_register(e);
    emit_into(e, node, dst);
    return dst;
}

bool writes_last(const Node *node) {
    for (; node->kind == NODE_CONDITIONAL; node = node->otherwise) {
        if (node->then->kind == NODE_CONDITIONAL || !writes_last(node->then)) return false;
    }
    switch (node->kind) {
    case NODE_IDENTIFIER: return !node->binding || !node->binding->initialized_at;
    case NODE_ARRAY:
    case NODE_OBJECT: return !node->list;
    case NODE_CALL: return node->callee->kind != NODE_SUPER;
    case NODE_NUMBER ... NODE_REGEXP:
    case NODE_THIS:
    case NODE_TEMPLATE:
    case NODE_FUNCTION:
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_NEW:
    case NODE_MEMBER:
    case NODE_INDEX:
    case NODE_PRIVATE_MEMBER:
    case NODE_AWAIT: return true;
    default: return false;
    }
}

/* NO_REG for `dst` drops the result. A chain of alternatives is a loop. */
static void emit_conditional(Emitter *e, Node *node, Reg dst) {
    Label done = new_label(e);
    for (;; node = node->otherwise) {
        bool is_last = node->kind != NODE_CONDITIONAL;
        Label otherwise = new_label(e);
        if (!is_last) emit_branch(e, node->test, false, otherwise);
        if (dst == NO_REG) {
            emit_effect(e, is_last ? node : node->then);
        } else {
            emit_into(e, is_last ? node : node->then, dst);
        }
        if (is_last) break;
        EMIT(e, JUMP, done);
        bind_label(e, otherwise);
    }
    bind_label(e, done);
}

void emit_chain(Emitter *e, Node *node, Reg dst, void (*emit)(Emitter *e, Node *node, Reg dst), Opcode if_skipped) {
    Label outer = e->chain_end, skipped = e->chain_end = new_label(e), done = new_label(e);
    emit(e, node->operand, dst);
    e->chain_end = outer;
    EMIT(e, JUMP, done);
    bind_label(e, skipped);
    EMIT_OP(e, if_skipped, false, dst);
    bind_label(e, done);
}

static void emit_import(Emitter *e, Node *node, Reg dst) {
    Reg specifier = emit_stable(e, node->left, node->right);
    Reg options = node->right ? emit_value(e, node->right) : load_simple(e, OP_LOAD_UNDEFINED);
    set_position(e, node->start);
    EMIT_RUNTIME(e, dst, IMPORT, REG_CALLEE, specifier, options);
}

static void emit_by_kind(Emitter *e, Node *node, Reg dst) {
    switch ((NodeKind)node->kind) {
    case NODE_IDENTIFIER: read_identifier(e, node, emit_holder(e, node), dst, false); break;
    case NODE_THIS: emit_move(e, dst, emit_value(e, node)); break;
    case NODE_NEW_TARGET: read_binding(e, find_implicit(e, IMPLICIT_NEW_TARGET), dst); break;
    case NODE_IMPORT_META: EMIT_RUNTIME(e, dst, IMPORT_META, REG_CALLEE); break;
    case NODE_IMPORT_CALL: emit_import(e, node, dst); break;
    case NODE_TEMPLATE: emit_template(e, node, dst); break;
    case NODE_ARRAY: emit_array(e, node->list, dst); break;
    case NODE_OBJECT: emit_object(e, node, dst); break;
    case NODE_FUNCTION: emit_closure(e, node, dst, NULL, NO_REG, NULL); break;
    case NODE_CLASS: emit_class(e, node, dst, NULL, NO_REG); break;
    case NODE_UNARY: emit_unary(e, node, dst); break;
    case NODE_UPDATE: emit_update(e, node, dst); break;
    case NODE_BINARY: emit_binary(e, node, dst); break;
    case NODE_LOGICAL: emit_logical(e, node, dst); break;
    case NODE_ASSIGN: emit_assignment(e, node, dst); break;
    case NODE_CONDITIONAL: emit_conditional(e, node, dst); break;
    case NODE_CALL:
    case NODE_TAGGED_TEMPLATE: emit_call(e, node, dst); break;
    case NODE_NEW: emit_new(e, node, dst); break;
    case NODE_CHAIN: emit_chain(e, node, dst, emit_into, OP_LOAD_UNDEFINED); break;
    case NODE_YIELD: emit_yield(e, node, dst); break;
    case NODE_MEMBER:
    case NODE_INDEX:
    case NODE_PRIVATE_MEMBER: {
        Place place = prepare_place(e, node, NULL);
        read_place(e, &place, dst);
        break;
    }
    case NODE_SEQUENCE:
        for (node = node->list; node->next; node = node->next) emit_effect(e, node);
        emit_into(e, node, dst);
        break;
    case NODE_AWAIT: {
        Reg value = emit_value(e, node->operand);
        set_position(e, node->start);
        EMIT(e, AWAIT, dst, value);
        break;
    }
    default: emit_constant(e, node, dst);
    }
}

void emit_into(Emitter *e, Node *node, Reg dst) {
    if (!emitter_can_recurse(e)) return;
    Reg top = e->next_register;
    emit_by_kind(e, node, dst);
    e->next_register = top;
}

void emit_named(Emitter *e, Node *node, Reg dst, Name *name) {
    if (!node_is_anonymous_function(node)) {
        emit_into(e, node, dst);
    } else if (node->kind == NODE_CLASS) {
        emit_class(e, node, dst, name, NO_REG);
    } else {
        emit_closure(e, node, dst, name, NO_REG, NULL);
    }
}

void emit_effect(Emitter *e, Node *node) {
    if (!emitter_can_recurse(e)) return;
    Reg top = e->next_register;
    switch (node->kind) {
    case NODE_NUMBER ... NODE_FALSE: break;
    case NODE_ASSIGN: emit_assignment(e, node, NO_REG); break;
    case NODE_UPDATE: emit_update(e, node, NO_REG); break;
    case NODE_CONDITIONAL: emit_conditional(e, node, NO_REG); break;
    case NODE_SEQUENCE:
        NODE_EACH (item, node->list) emit_effect(e, item);
        break;
    case NODE_LOGICAL: {
        Label done = new_label(e);
        if (node->op == TOKEN_NULLISH) {
            emit_short_circuit(e, node->op, emit_value(e, node->left), done);
        } else {
            emit_branch(e, node->left, node->op == TOKEN_OR, done);
        }
        emit_effect(e, node->right);
        bind_label(e, done);
        break;
    }
    default: emit_value(e, node);
    }
    e->next_register = top;
}
