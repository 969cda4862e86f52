/* jit/build_operators.c: arithmetic and conversions. */
#include "jit/builder.h"

#include "runtime/interpreter/operators.h"

typedef enum { AS_INT, AS_FLOAT, AS_ANYTHING } Speculation;

static Speculation choose(const Builder *b, const Node *left, const Node *right) {
    uint8_t seen = b->at->pc->feedback;
    bool are_numbers = node_is(left, MAY_NUMBER) && node_is(right, MAY_NUMBER);
    bool cannot_be = !(left->type & MAY_NUMBER) || !(right->type & MAY_NUMBER);
    if (!are_numbers && (cannot_be || (seen & (SEEN_STRING | SEEN_OTHER)) || has_given_up(b, 4))) return AS_ANYTHING;
    return (seen & ~(SEEN_INT | SEEN_BOOLEAN)) || has_given_up(b, 2) ? AS_FLOAT : AS_INT;
}

/* Where booleans have counted as numbers, turns one into its number. Programs do this to avoid a branch. */
static Node *count_boolean(Builder *b, Node *value) {
    if (!(b->at->pc->feedback & SEEN_BOOLEAN) || !(value->type & MAY_BOOLEAN)) return value;
    Target other = {0}, done = {0};
    if (value->type != MAY_BOOLEAN)
        jump_unless(b, test_words(alu(b, ALU_OR, value, word(b, 1)), COND_EQ, constant(b, VALUE_TRUE)), &other);
    jump_with(b, &done, NODES(convert(b, IR_BOX_INT, graph_alu(b->graph, ALU_AND, WIDTH_32, value, integer(b, 1)))));
    land(b, &other);
    jump_with(b, &done, &value, 1);
    return land(b, &done);
}

static Node *alu_checked(Builder *b, Alu op, Node *left, Node *right) {
    Node *node = node_new(b->graph, IR_ALU_CHECKED, REP_INT, 2);
    node->variant = op;
    node->inputs[0] = left;
    node->inputs[1] = right;
    node->state = current_state(b);
    node->reason = "overflow";
    return graph_append(b->graph, node);
}

static Node *multiply_ints(Builder *b, Node *x, Node *y) {
    Node *product = alu_checked(b, ALU_MUL, x, y);
    if ((is_constant(x) && (int32_t)x->bits > 0) || (is_constant(y) && (int32_t)y->bits > 0) || x == y) return product;
    Target zero = {.is_cold = true}, done = {0};
    jump_if(b, test_ints(product, COND_EQ, integer(b, 0)), &zero);
    jump(b, &done);
    land(b, &zero);
    guard(b, test_ints(alu(b, ALU_OR, x, y), COND_GE, integer(b, 0)), "minus zero");
    land(b, &done);
    return product;
}

static Node *divide_ints(Builder *b, Node *x, Node *y, bool wants_remainder) {
    guard(b, test_ints(x, COND_GE, integer(b, 0)), "a negative dividend");
    guard(b, test_ints(y, COND_GT, integer(b, 0)), "a divisor below 1");
    bool is_power_of_two = is_constant(y) && !(y->bits & (y->bits - 1));
    if (wants_remainder && is_power_of_two) return alu(b, ALU_AND, x, integer(b, (int32_t)y->bits - 1));
    Node *node = node_new(b->graph, IR_DIVIDE, REP_INT, 2);
    node->variant = wants_remainder;
    node->inputs[0] = x;
    node->inputs[1] = y;
    node = graph_append(b->graph, node);
    if (!wants_remainder) guard(b, test_ints(alu(b, ALU_MUL, node, y), COND_EQ, x), "a fraction");
    return node;
}

static Node *build_int_arithmetic(Builder *b, Arithmetic operation, Node *left, Node *right) {
    Node *x = convert(b, IR_UNBOX_INT, left), *y = convert(b, IR_UNBOX_INT, right);
    if (operation == ARITHMETIC_MUL) return multiply_ints(b, x, y);
    if (operation >= ARITHMETIC_DIV) return divide_ints(b, x, y, operation == ARITHMETIC_MOD);
    return alu_checked(b, operation == ARITHMETIC_ADD ? ALU_ADD : ALU_SUB, x, y);
}

/* For whole numbers below 2^52, the quotient and the product are exact. */
static Node *float_remainder(Builder *b, Node *x, Node *y) {
    Target general = {0}, done = {0};
    for (int i = 0; i < 2; i++) {
        Node *operand = i ? y : x;
        jump_unless(b, test_floats(operand, COND_GT, graph_float(b->graph, 0)), &general);
        jump_unless(b, test_floats(operand, COND_LT, graph_float(b->graph, 0x1p52)), &general);
        if (!is_constant(operand) || fmod(as_double(operand->bits + DOUBLE_OFFSET), 1) != 0) {
            jump_unless(b, test_floats(operand, COND_EQ, scalar(b, SCALAR_TRUNCATE, operand)), &general);
        }
    }
    Node *quotient = scalar(b, SCALAR_TRUNCATE, alu(b, ALU_DIV, x, y));
    jump_with(b, &done, NODES(convert(b, IR_BOX_NUMBER, alu(b, ALU_SUB, x, alu(b, ALU_MUL, quotient, y)))));
    land(b, &general);
    jump_with(b, &done, NODES(convert(b, IR_BOX_NUMBER, call_pure(b, number_remainder, WIDTH_F64, 0, NODES(x, y)))));
    return land(b, &done);
}

static Node *build_float_arithmetic(Builder *b, Arithmetic operation, Node *left, Node *right) {
    Node *x = convert(b, IR_UNBOX_FLOAT, left), *y = convert(b, IR_UNBOX_FLOAT, right);
    if (operation == ARITHMETIC_POW && right == constant(b, int_value(2)))
        return convert(b, IR_BOX_NUMBER, alu(b, ALU_MUL, x, x));
    if (operation <= ARITHMETIC_DIV) return convert(b, IR_BOX_FLOAT, alu(b, (Alu)operation, x, y));
    if (operation == ARITHMETIC_MOD) return float_remainder(b, x, y);
    return convert(b, IR_BOX_NUMBER, call_pure(b, number_power, WIDTH_F64, 0, NODES(x, y)));
}

static Node *build_bitwise(Builder *b, Arithmetic operation, Node *left, Node *right, Speculation speculation) {
    static const Alu ops[] = {ALU_AND, ALU_OR, ALU_XOR, ALU_SHL, ALU_SAR, ALU_SHR};
    Node *x = convert(b, IR_UNBOX_TRUNCATED, left), *y = convert(b, IR_UNBOX_TRUNCATED, right);
    if (operation >= ARITHMETIC_SHL && is_constant(y)) y = integer(b, (int32_t)(y->bits & 31));
    Node *result = alu(b, ops[operation - ARITHMETIC_BIT_AND], x, y);
    if (operation == ARITHMETIC_USHR && speculation != AS_INT) return box_unsigned(b, result);
    if (operation == ARITHMETIC_USHR) guard(b, test_ints(result, COND_GE, integer(b, 0)), "not an int32");
    return convert(b, IR_BOX_INT, result);
}

static Node *typed(Node *node, uint16_t type) {
    node->type = type;
    return node;
}

static Node *build_to_text(Builder *b, Node *value) {
    if (node_is(value, MAY_STRING | MAY_INT)) return value;
    Target other = {0}, ready = {0}, converted = {0};
    jump_if(b, test_int(b, value), &ready);
    jump_unless(b, test_cell(b, value), &other);
    jump_unless(b, test_kind(b, value, COND_EQ, KIND_STRING), &other);
    land(b, &ready);
    jump_with(b, &converted, &value, 1);
    land(b, &other);
    jump_with(b, &converted, NODES(typed(call_value(b, to_string_slow, &value, 1), MAY_STRING)));
    return land(b, &converted);
}

static Node *build_add_anything(Builder *b, Node *left, Node *right) {
    if (left->type == MAY_STRING && right->type == MAY_STRING)
        return typed(call_throwing(b, string_concat, WIDTH_64, 0, NODES(left, right)), MAY_STRING);
    if ((left->type == MAY_STRING && right->type == MAY_INT) || (left->type == MAY_INT && right->type == MAY_STRING))
        return typed(call_throwing(b, string_with_int, WIDTH_64, 0, NODES(left, right)), MAY_STRING);
    if (b->at->pc->feedback == SEEN_STRING && !has_given_up(b, 2)) {
        guard_kind(b, left, KIND_STRING, "not a string");
        guard_kind(b, right, KIND_STRING, "not a string");
        return typed(call_throwing(b, string_concat, WIDTH_64, 0, NODES(left, right)), MAY_STRING);
    }
    bool is_string = left->type == MAY_STRING || right->type == MAY_STRING;
    return typed(call_value(b, operator_add, NODES(left, right)),
                 is_string ? MAY_STRING : MAY_STRING | MAY_NUMBER | MAY_BIGINT);
}

/* Where other types have been seen, numbers are still the likeliest, and are done here without a guess that
 * can fail. */
static Node *build_mixed(Builder *b, Arithmetic operation, Node *left, Node *right) {
    Target other = {0}, done = {0};
    if (b->at->pc->feedback != SEEN_STRING && operation != ARITHMETIC_POW && operation != ARITHMETIC_MOD) {
        jump_unless(b, test_number(b, left), &other);
        jump_unless(b, test_number(b, right), &other);
        Node *result =
            operation >= ARITHMETIC_BIT_AND
                ? build_bitwise(b, operation, left, right, AS_FLOAT)
                : convert(b, IR_BOX_NUMBER,
                          alu(b, (Alu)operation, convert(b, IR_UNBOX_FLOAT, left), convert(b, IR_UNBOX_FLOAT, right)));
        jump_with(b, &done, &result, 1);
    }
    land(b, &other);
    if (operation == ARITHMETIC_ADD) jump_with(b, &done, NODES(build_add_anything(b, left, right)));
    jump_with(b, &done,
              NODES(typed(call_value(b, operator_binary, NODES(left, right, integer(b, operation))),
                          MAY_NUMBER | MAY_BIGINT)));
    return land(b, &done);
}

static Node *build_binary(Builder *b, Arithmetic operation, Node *given_left, Node *given_right) {
    Node *left = count_boolean(b, given_left), *right = count_boolean(b, given_right);
    Speculation speculation = choose(b, left, right);
    if (speculation == AS_ANYTHING) return build_mixed(b, operation, given_left, given_right);
    if (operation >= ARITHMETIC_BIT_AND) return build_bitwise(b, operation, left, right, speculation);
    /* Ints that the interpreter left feedback for were outside its fast case, which is also ours. */
    bool is_quick = operation < ARITHMETIC_DIV || (operation != ARITHMETIC_POW && !b->at->pc->feedback);
    if (speculation == AS_INT && is_quick)
        return convert(b, IR_BOX_INT, build_int_arithmetic(b, operation, left, right));
    return build_float_arithmetic(b, operation, left, right);
}

static Node *build_unary(Builder *b, Opcode opcode, Node *given) {
    Node *value = count_boolean(b, given);
    Speculation speculation = choose(b, value, value);
    if (speculation == AS_ANYTHING)
        return typed(call_value(b, operator_unary, NODES(value, integer(b, opcode))), MAY_NUMBER | MAY_BIGINT);
    switch (opcode) {
    case OP_INC: return build_binary(b, ARITHMETIC_ADD, value, constant(b, int_value(1)));
    case OP_DEC: return build_binary(b, ARITHMETIC_SUB, value, constant(b, int_value(1)));
    case OP_BIT_NOT: return build_binary(b, ARITHMETIC_BIT_XOR, value, constant(b, int_value(-1)));
    case OP_NEGATE: return build_binary(b, ARITHMETIC_MUL, value, constant(b, int_value(-1)));
    default:
        if (node_is(value, MAY_NUMBER)) return value;
        if (speculation == AS_INT) return convert(b, IR_BOX_INT, convert(b, IR_UNBOX_INT, value));
        guard(b, test_number(b, value), "not a number");
        return value;
    }
}

static Value key_value(Context *cx, Value value) {
    return to_key(cx, value);
}

static Node *build_to_key(Builder *b, Node *value) {
    if (has_given_up(b, 1) || !(value->type & MAY_INT)) return call_value(b, key_value, NODES(value));
    Node *index = convert(b, IR_UNBOX_INT, value);
    guard(b, test_ints(index, COND_GE, integer(b, 0)), "a negative index");
    return convert(b, IR_BOX_INT, index);
}

static Node *build_concat(Builder *b) {
    uint32_t count;
    Node **values = operand_list(b, &count);
    return typed(call_throwing(b, string_concat_all, WIDTH_64, 0, NODES(outgoing(b, values, count), word(b, count))),
                 MAY_STRING);
}

bool build_operator(Builder *b) {
    const Word *pc = b->at->pc;
    Node *result;
    switch (pc->opcode) {
    case OP_ADD ... OP_USHR_INT: {
        bool has_immediate = (pc->opcode - OP_ADD) % 2;
        result = build_binary(b, arithmetic_of(pc->opcode), operand(b, 2),
                              has_immediate ? constant(b, int_value(pc[3].operand)) : operand(b, 3));
        break;
    }
    case OP_INC ... OP_TO_NUMERIC: result = build_unary(b, pc->opcode, operand(b, 2)); break;
    case OP_TO_TEXT: result = build_to_text(b, operand(b, 2)); break;
    case OP_TO_KEY: result = build_to_key(b, operand(b, 2)); break;
    case OP_TYPEOF: result = typed(call_pure(b, type_of, WIDTH_64, 0, NODES(operand(b, 2))), MAY_STRING); break;
    case OP_CONCAT: result = build_concat(b); break;
    case OP_DELETE:
        result = typed(call_value(b, operator_delete, NODES(operand(b, 2), operand(b, 3), integer(b, pc->flag))),
                       MAY_BOOLEAN);
        break;
    default: return false;
    }
    set_result(b, result);
    return true;
}
