/* frontend/bytecode/emit_operator.c: operators, for their values and as branches. */
#include "frontend/bytecode/emitter.h"

#include <math.h>

/* The form with a literal is the next opcode, for arithmetic and for jumps. */
static const struct {
    uint8_t value, jump;
} operator_opcodes[TOKEN_COUNT] = {
    [TOKEN_ADD] = {OP_ADD},
    [TOKEN_SUB] = {OP_SUB},
    [TOKEN_MUL] = {OP_MUL},
    [TOKEN_DIV] = {OP_DIV},
    [TOKEN_MOD] = {OP_MOD},
    [TOKEN_POW] = {OP_POW},
    [TOKEN_BIT_AND] = {OP_BIT_AND},
    [TOKEN_BIT_OR] = {OP_BIT_OR},
    [TOKEN_BIT_XOR] = {OP_BIT_XOR},
    [TOKEN_SHL] = {OP_SHL},
    [TOKEN_SAR] = {OP_SHR},
    [TOKEN_SHR] = {OP_USHR},
    [TOKEN_LT] = {OP_LT, OP_JUMP_LT},
    [TOKEN_LE] = {OP_LE, OP_JUMP_LE},
    [TOKEN_GT] = {OP_GT, OP_JUMP_GT},
    [TOKEN_GE] = {OP_GE, OP_JUMP_GE},
    [TOKEN_EQ] = {OP_EQ, OP_JUMP_EQ},
    [TOKEN_NE] = {OP_EQ, OP_JUMP_EQ},
    [TOKEN_STRICT_EQ] = {OP_STRICT_EQ, OP_JUMP_STRICT_EQ},
    [TOKEN_STRICT_NE] = {OP_STRICT_EQ, OP_JUMP_STRICT_EQ},
    [TOKEN_IN] = {OP_IN},
    [TOKEN_INSTANCEOF] = {OP_INSTANCE_OF},
};

static bool is_negated(TokenKind op) {
    return op == TOKEN_NE || op == TOKEN_STRICT_NE;
}

static bool is_equality(TokenKind op) {
    return op >= TOKEN_EQ && op <= TOKEN_STRICT_NE;
}

bool int_literal(const Node *node, int32_t *out) {
    bool is_negative = node->kind == NODE_UNARY && node->op == TOKEN_SUB;
    if (is_negative) node = node->operand;
    if (node->kind != NODE_NUMBER || node->number > INT32_MAX || node->number != trunc(node->number)) return false;
    *out = (int32_t)(is_negative ? -node->number : node->number);
    return *out != 0 || !is_negative;
}

void emit_operation(Emitter *e, TokenKind op, uint32_t position, Reg dst, Reg left, Node *right) {
    Reg top = e->next_register;
    int32_t operand;
    bool has_literal = op >= TOKEN_BIT_OR && op <= TOKEN_POW && int_literal(right, &operand);
    if (!has_literal) operand = emit_value(e, right);
    set_position(e, position);
    /* Only `in` takes the last operand. */
    EMIT_OP(e, operator_opcodes[op].value + has_literal, is_negated(op), dst, left, operand, NO_KEY);
    e->next_register = top;
}

/* Pushes the chain of operators down the left side, and returns the leftmost operand. */
static Node *push_spine(Emitter *e, Node *node) {
    const Node *top = node;
    for (; node->kind == top->kind && (top->kind == NODE_BINARY || node->op == top->op); node = node->left) {
        EMITTER_PUSH(e, spine, node);
    }
    return node;
}

static Node *pop_spine(Emitter *e, uint32_t base) {
    return e->spine.count > base ? e->spine.items[--e->spine.count] : NULL;
}

void emit_binary(Emitter *e, Node *node, Reg dst) {
    uint32_t base = e->spine.count;
    Node *first = push_spine(e, node);
    if (emitter_failed(e)) return;
    Reg partial = e->spine.count > base + 1 ? new_register(e) : dst;
    const Node *second = e->spine.items[e->spine.count - 1]->right;
    Reg left = first->kind == NODE_PRIVATE_NAME ? emit_private_symbol(e, first) : emit_stable(e, first, second);
    for (Node *step; (step = pop_spine(e, base)); left = partial) {
        emit_operation(e, step->op, step->position, step == node ? dst : partial, left, step->right);
    }
}

void emit_short_circuit(Emitter *e, TokenKind op, Reg value, Label target) {
    EMIT_OP(e, op == TOKEN_NULLISH ? OP_JUMP_NULLISH : OP_JUMP_TRUE, op != TOKEN_OR, value, target);
}

void emit_logical(Emitter *e, Node *node, Reg dst) {
    uint32_t base = e->spine.count;
    Label done = new_label(e);
    emit_into(e, push_spine(e, node), dst);
    for (Node *step; (step = pop_spine(e, base));) {
        emit_short_circuit(e, step->op, dst, done);
        emit_into(e, step->right, dst);
    }
    bind_label(e, done);
}

static Reg emit_typeof_operand(Emitter *e, Node *node) {
    return node->kind == NODE_IDENTIFIER ? read_identifier(e, node, emit_holder(e, node), NO_REG, true)
                                         : emit_value(e, node);
}

static void emit_delete(Emitter *e, Node *node, Reg dst) {
    if (node->kind == NODE_IDENTIFIER) {
        emit_delete_identifier(e, node, dst);
    } else if (node->kind == NODE_CHAIN) {
        emit_chain(e, node, dst, emit_delete, OP_LOAD_TRUE);
    } else if (node_is_access(node)) {
        Place place = prepare_place(e, node, NULL);
        set_position(e, node->position);
        if (node->left->kind == NODE_SUPER) emit_error(e, RUNTIME_ERROR_DELETE_SUPER, NULL);
        EMIT_FLAGGED(e, DELETE, e->is_strict, dst, place.object, place.name ? load_name(e, place.name) : place.key);
    } else {
        emit_effect(e, node);
        EMIT(e, LOAD_TRUE, dst);
    }
}

void emit_unary(Emitter *e, Node *node, Reg dst) {
    Node *operand = node->operand;
    if (node->op == TOKEN_DELETE) {
        emit_delete(e, operand, dst);
    } else if (node->op == TOKEN_VOID) {
        emit_effect(e, operand);
        EMIT(e, LOAD_UNDEFINED, dst);
    } else if (node->op == TOKEN_TYPEOF) {
        EMIT(e, TYPEOF, dst, emit_typeof_operand(e, operand));
    } else if (operand->kind == NODE_NUMBER && node->op == TOKEN_NOT) {
        EMIT_OP(e, operand->number != 0 ? OP_LOAD_FALSE : OP_LOAD_TRUE, false, dst);
    } else if (operand->kind == NODE_NUMBER && node->op == TOKEN_SUB) {
        emit_number(e, -operand->number, dst);
    } else {
        Reg value = emit_value(e, operand);
        set_position(e, node->start);
        Opcode opcode = node->op == TOKEN_NOT   ? OP_NOT
                        : node->op == TOKEN_SUB ? OP_NEGATE
                        : node->op == TOKEN_ADD ? OP_TO_NUMBER
                                                : OP_BIT_NOT;
        EMIT_OP(e, opcode, false, dst, value);
    }
}

static void emit_comparing_jump(Emitter *e, Opcode opcode, Reg left, Node *right, bool when, Label target) {
    Position position = e->position;
    int32_t operand;
    bool has_literal = int_literal(right, &operand);
    if (!has_literal) operand = emit_value(e, right);
    e->position = position;
    EMIT_OP(e, opcode + has_literal, !when, left, operand, target);
}

void emit_equality_jump(Emitter *e, bool is_strict, Reg left, Node *right, bool when, Label target) {
    Reg top = e->next_register;
    if (right->kind == NODE_NULL || is_undefined_literal(e, right)) {
        EMIT_OP(e,
                !is_strict                 ? OP_JUMP_EQ_NULL
                : right->kind == NODE_NULL ? OP_JUMP_NULL
                                           : OP_JUMP_UNDEFINED,
                !when, left, target);
    } else {
        emit_comparing_jump(e, is_strict ? OP_JUMP_STRICT_EQ : OP_JUMP_EQ, left, right, when, target);
    }
    e->next_register = top;
}

static bool branch_on_typeof(Emitter *e, Node *left, const Node *right, bool when, Label target) {
    static const char *const names[] = {"undefined", "object", "boolean", "number",
                                        "string",    "symbol", "bigint",  "function"};
    if (left->kind != NODE_UNARY || left->op != TOKEN_TYPEOF || right->kind != NODE_STRING) return false;
    Chars text = chars_slice(e->store->source, right->start + 1, right->end - 1);
    for (TypeName type = 0; type < COUNT_OF(names); type++) {
        if (!chars_equal(text, chars_from_ascii(names[type]))) continue;
        EMIT_FLAGGED(e, JUMP_TYPEOF, !when, emit_typeof_operand(e, left->operand), type, target);
        return true;
    }
    return false;
}

static void branch_on_comparison(Emitter *e, Node *node, bool when, Label target) {
    Node *left = node->left, *right = node->right;
    if (is_equality(node->op) && (left->kind <= NODE_FALSE || is_undefined_literal(e, left))) {
        left = node->right;
        right = node->left;
    }
    when ^= is_negated(node->op);
    if (is_equality(node->op) && branch_on_typeof(e, left, right, when, target)) return;
    Reg value = emit_stable(e, left, right);
    set_position(e, node->position);
    if (is_equality(node->op)) {
        emit_equality_jump(e, node->op >= TOKEN_STRICT_EQ, value, right, when, target);
    } else {
        emit_comparing_jump(e, operator_opcodes[node->op].jump, value, right, when, target);
    }
}

static void branch_on_logical(Emitter *e, Node *node, bool when, Label target) {
    bool deciding = node->op == TOKEN_OR;
    Label done = new_label(e);
    uint32_t base = e->spine.count;
    Node *operand = push_spine(e, node);
    for (Node *step; (step = pop_spine(e, base)); operand = step->right) {
        emit_branch(e, operand, deciding, deciding == when ? target : done);
    }
    emit_branch(e, operand, when, target);
    bind_label(e, done);
}

void emit_branch(Emitter *e, Node *node, bool when, Label target) {
    if (!emitter_can_recurse(e)) return;
    Reg top = e->next_register;
    if (node->kind == NODE_TRUE || node->kind == NODE_FALSE || node->kind == NODE_NUMBER) {
        if (when == (node->kind == NODE_NUMBER ? node->number != 0 : node->kind == NODE_TRUE)) EMIT(e, JUMP, target);
    } else if (node->kind == NODE_UNARY && node->op == TOKEN_NOT) {
        emit_branch(e, node->operand, !when, target);
    } else if (node->kind == NODE_LOGICAL && node->op != TOKEN_NULLISH) {
        branch_on_logical(e, node, when, target);
    } else if (node->kind == NODE_BINARY && operator_opcodes[node->op].jump) {
        branch_on_comparison(e, node, when, target);
    } else if (node->kind == NODE_SEQUENCE) {
        for (node = node->list; node->next; node = node->next) emit_effect(e, node);
        emit_branch(e, node, when, target);
    } else {
        EMIT_FLAGGED(e, JUMP_TRUE, !when, emit_value(e, node), target);
    }
    e->next_register = top;
}
