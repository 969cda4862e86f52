/* jit/simplify.c: folding and numbering the operations on values, for the back end's passes. */
#include "jit/compilation.h"

enum { DEEPEST_SUM = 4 }; /* of int32 terms, which stays exact as a double */

static int32_t int_of(const Node *node) {
    return (int32_t)node->bits;
}

static double float_of(const Node *node) {
    return as_double(node->bits + DOUBLE_OFFSET);
}

static uint16_t type_of_value(Value value) {
    if (value == VALUE_HOLE) return MAY_HOLE;
    if (is_number(value)) return is_int(value) ? MAY_INT : MAY_DOUBLE;
    if (!is_cell(value)) return is_boolean(value) ? MAY_BOOLEAN : is_nullish(value) ? MAY_NULLISH : MAY_INTERNAL;
    if (is_object(value)) return MAY_OBJECT;
    return is_string(value) ? MAY_STRING : is_symbol(value) ? MAY_SYMBOL : is_bigint(value) ? MAY_BIGINT : MAY_INTERNAL;
}

Node *graph_value(Graph *graph, Value value) {
    return graph_constant(graph, REP_WORD, value, type_of_value(value));
}

Node *graph_convert(Graph *graph, NodeOp op, Node *input, State *state) {
    bool is_float = op == IR_UNBOX_FLOAT || op == IR_INT_TO_FLOAT || op == IR_PURIFY;
    Node *node = node_new(graph, op, is_float ? REP_FLOAT : REP_INT, 1);
    if (is_box(node)) node->rep = REP_WORD;
    node->type = op == IR_BOX_INT ? MAY_INT : is_box(node) ? MAY_NUMBER : 0;
    node->width = WIDTH_32;
    node->inputs[0] = input;
    node->state = state;
    node->reason = op == IR_UNBOX_INT || op == IR_FLOAT_TO_INT ? "not an int32" : "not a number";
    return graph_append(graph, node);
}

/* 1 if the value is all among `yes`, 0 if it is none of it. */
static int evaluate_type(const Node *node, uint16_t yes) {
    return !node->type || (node->type & MAY_INTERNAL) ? -1 : node_is(node, yes) ? 1 : node->type & yes ? -1 : 0;
}

int value_evaluate(Condition condition, const Node *a, const Node *b) {
    if (condition == COND_EQ && a->type && b->type && !(a->type & b->type)) return 0;
    if (condition == COND_EQ && is_constant(b) && is_box(a) && b->bits == VALUE_HOLE) return 0;
    if (!is_constant(b)) return -1;
    if (condition == COND_NO_BITS && b->bits == NOT_CELL_MASK)
        return a->op == IR_ALLOCATE ? 1 : evaluate_type(a, MAY_CELL | MAY_HOLE);
    if (condition == COND_NO_BITS && b->bits == INT_TAG) return evaluate_type(a, MAY_ANYTHING & ~MAY_NUMBER);
    if (condition == COND_BELOW && b->bits == INT_TAG) return evaluate_type(a, MAY_ANYTHING & ~MAY_INT);
    return -1;
}

static bool is_integer_sum(const Node *node, uint32_t depth) {
    if (is_constant(node)) return fabs(float_of(node)) < 0x1p40 && float_of(node) == trunc(float_of(node));
    if (node->op != IR_ALU) return node->op == IR_INT_TO_FLOAT;
    return depth && node->variant <= ALU_SUB && is_integer_sum(node->inputs[0], depth - 1) &&
           is_integer_sum(node->inputs[1], depth - 1);
}

/* A conversion of what was just converted the other way, or of a constant. */
static Node *fold_conversion(Graph *graph, Node *node) {
    Node *input = node->inputs[0], *source = input->input_count ? node_resolve(input->inputs[0]) : NULL;
    bool is_known = is_constant(input) && (input->rep != REP_WORD || is_number(input->bits));
    double number = !is_known                 ? 0
                    : input->rep == REP_WORD  ? as_number(input->bits)
                    : input->rep == REP_FLOAT ? float_of(input)
                                              : int_of(input);
    bool is_signed_int = input->op == IR_INT_TO_FLOAT && input->width == WIDTH_32;
    switch (node->op) {
    case IR_BOX_INT:
    case IR_BOX_FLOAT:
    case IR_BOX_NUMBER:
        if (is_known) return graph_value(graph, number_value(number));
        return is_signed_int ? graph_convert(graph, IR_BOX_INT, source, NULL) : node;
    case IR_INT_TO_FLOAT:
        return !is_known ? node : graph_float(graph, node->width == WIDTH_64 ? (double)input->bits : number);
    case IR_UNBOX_FLOAT:
        if (is_known) return graph_float(graph, number);
        return input->op == IR_BOX_INT ? graph_convert(graph, IR_INT_TO_FLOAT, source, NULL)
               : is_box(input)         ? source
                                       : node;
    case IR_UNBOX_INT:
    case IR_FLOAT_TO_INT:
        if (is_known && is_int(number_value(number))) return graph_int(graph, (int32_t)number);
        if (input->op == IR_BOX_INT || is_signed_int) return source;
        return is_box(input) ? graph_convert(graph, IR_FLOAT_TO_INT, source, node->state) : node;
    default:
        if (is_known) return graph_int(graph, double_to_int32(number));
        if (input->op == IR_BOX_INT || input->op == IR_INT_TO_FLOAT) return source;
        if (is_box(input)) return graph_convert(graph, IR_TRUNCATE, source, NULL);
        if (node->op != IR_TRUNCATE || !is_integer_sum(input, DEEPEST_SUM)) return node;
        Node *left = graph_convert(graph, IR_TRUNCATE, source, NULL);
        return graph_alu(graph, input->variant, WIDTH_32, left,
                         graph_convert(graph, IR_TRUNCATE, input->inputs[1], NULL));
    }
}

Node *initial_field(Graph *graph, const Node *allocation, const Node *load) {
    if (load->bits >= sizeof(Cell))
        return load->type ? graph_value(graph, VALUE_HOLE) : graph_constant(graph, load->rep, 0, 0);
    uint64_t mask = load->width == WIDTH_U8 ? UINT8_MAX : load->width == WIDTH_U16 ? UINT16_MAX : UINT32_MAX;
    return graph_int(graph, (int32_t)(allocation->bits >> load->bits * 8 & mask));
}

static Node *fold_load(Graph *graph, Node *node) {
    Node *base = node->inputs[0];
    if (node->inputs[1]) return node;
    bool is_kind = node->bits == offsetof(Cell, kind) && node->width == WIDTH_U8;
    if (is_kind && base->type == MAY_STRING) return graph_int(graph, KIND_STRING);
    if (node->alias != ALIAS_IMMUTABLE) return node;
    if (base->op == IR_ALLOCATE && node->bits < sizeof(Cell)) return initial_field(graph, base, node);
    if (!is_constant(base) || !is_cell(base->bits) || base->bits == VALUE_HOLE) return node;
    uint64_t bits = 0;
    memcpy(&bits, (char *)base->bits + node->bits,
           node->width == WIDTH_U8    ? 1
           : node->width == WIDTH_U16 ? 2
           : node->width == WIDTH_32  ? 4
                                      : 8);
    return node->type ? graph_value(graph, bits) : graph_constant(graph, node->rep, bits, 0);
}

static Node *fold_test(Graph *graph, Node *node) {
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (node->width == WIDTH_F64 && a->op == IR_INT_TO_FLOAT && b->op == IR_INT_TO_FLOAT && a->width == WIDTH_32 &&
        b->width == WIDTH_32) {
        node->variant -= node->variant >= COND_BELOW ? COND_BELOW - COND_LT : 0;
        node->width = WIDTH_32;
        node->inputs[0] = a->inputs[0];
        node->inputs[1] = b->inputs[0];
    }
    /* The quotient or remainder of natural numbers is not negative. */
    bool tests_sign = (node->variant == COND_LT || node->variant == COND_GE) && is_constant(b) && b->bits == 0;
    if (a->op == IR_DIVIDE && tests_sign) node->inputs[0] = b;
    return node;
}

static bool needs_barrier(Graph *graph, const Node *value) {
    return !value || (is_constant(value) ? heap_contains(&compilation_of(graph)->cx->heap, value->bits)
                                         : !node_is(value, MAY_NUMBER | MAY_BOOLEAN | MAY_NULLISH));
}

Node *value_fold(Graph *graph, Node *node) {
    switch (node->op) {
    case IR_LOAD: return fold_load(graph, node);
    case IR_COMPARE:
    case IR_CHECK:
    case IR_BRANCH: return fold_test(graph, node);
    case IR_BARRIER: return needs_barrier(graph, node->inputs[1]) ? node : nullptr;
    default: return node->op >= IR_INT_TO_FLOAT && node->op <= IR_UNBOX_TRUNCATED ? fold_conversion(graph, node) : node;
    }
}

static void insert_header(Graph *graph, Node *allocation, uint32_t offset, Width width) {
    Node *store = node_new(graph, IR_STORE, REP_NONE, 3);
    store->width = width;
    store->bits = offset;
    store->alias = ALIAS_HEADER;
    store->inputs[0] = allocation;
    store->inputs[2] = initial_field(graph, allocation, store);
    available_insert(graph, store);
}

/* An int32 that has been unboxed need not be checked again as any other number. */
static Node *find_unboxed(Graph *graph, Node *node) {
    Node as_int = *node;
    as_int.op = IR_UNBOX_INT;
    Node *unboxed = available_find(graph, &as_int);
    return !unboxed || node->op == IR_UNBOX_TRUNCATED ? unboxed : graph_convert(graph, IR_INT_TO_FLOAT, unboxed, NULL);
}

Node *value_number(Graph *graph, Node *node) {
    if (node->op == IR_ALLOCATE) {
        insert_header(graph, node, offsetof(Cell, shape), WIDTH_32);
        insert_header(graph, node, offsetof(Cell, kind), WIDTH_U8);
        if (node->likely_length) insert_header(graph, node, offsetof(Cell, flags), WIDTH_U16);
    }
    Node *unboxed = node->op == IR_UNBOX_FLOAT || node->op == IR_UNBOX_TRUNCATED ? find_unboxed(graph, node) : nullptr;
    return unboxed ? unboxed : node;
}
