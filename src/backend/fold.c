/* backend/fold.c: folding each node as it is appended, by a front end or by a pass that goes over a block again. */
#include "backend/graph.h"

static int32_t int_of(const Node *node) {
    return (int32_t)node->bits;
}

static double float_of(const Node *node) {
    double number;
    memcpy(&number, &node->bits, sizeof number);
    return number;
}

static bool evaluate_floats(Condition condition, double a, double b) {
    if (condition >= COND_BELOW) return !evaluate_floats(condition_negate(condition, WIDTH_F64), a, b);
    bool outcomes[] = {a == b, a != b, a<b, a >= b, a> b, a <= b};
    return outcomes[condition];
}

static bool evaluate_constants(Condition condition, Width width, const Node *a, const Node *b) {
    if (width == WIDTH_F64) return evaluate_floats(condition, float_of(a), float_of(b));
    int64_t x = width == WIDTH_64 ? (int64_t)a->bits : int_of(a), y = width == WIDTH_64 ? (int64_t)b->bits : int_of(b);
    bool outcomes[] = {x == y, (x < y), (x > y), ((uint64_t)x < (uint64_t)y), ((uint64_t)x > (uint64_t)y), !(x & y)};
    return outcomes[condition / 2] ^ (condition & 1);
}

static bool is_natural(const Node *node) {
    if (is_constant(node)) return int_of(node) >= 0;
    if (node->op == IR_LOAD) return node->width == WIDTH_U8 || node->width == WIDTH_U16;
    if (node->op == IR_ALU && node->variant == ALU_AND) return is_natural(node->inputs[1]);
    if (node->op == IR_ALU && node->variant == ALU_SHR)
        return is_constant(node->inputs[1]) && node->inputs[1]->bits % 32;
    return node->op == IR_SCALAR && node->variant == SCALAR_REMAINDER_UNSIGNED && is_natural(node->inputs[1]);
}

/* For the even condition of each pair. */
static int evaluate_integers(const Graph *graph, Condition condition, Width width, const Node *a, const Node *b) {
    if (a == b && condition != COND_NO_BITS) return condition == COND_EQ;
    if (width != WIDTH_64) return condition == COND_LT && is_constant(b) && b->bits == 0 && is_natural(a) ? 0 : -1;
    if (condition == COND_EQ && is_constant(b) && a->op == IR_ALLOCATE) return 0;
    return graph->frontend->evaluate ? graph->frontend->evaluate(condition, a, b) : -1;
}

int graph_evaluate(const Graph *graph, Condition condition, Width width, const Node *a, const Node *b) {
    if (is_constant(a) && is_constant(b) && width != WIDTH_F32) return evaluate_constants(condition, width, a, b);
    int outcome = width >= WIDTH_F32 ? -1 : evaluate_integers(graph, condition & ~1, width, a, b);
    return outcome < 0 ? outcome : outcome ^ (int)(condition & 1);
}

static void swap_inputs(Node *node) {
    Node *first = node->inputs[0];
    node->inputs[0] = node->inputs[1];
    node->inputs[1] = first;
}

static Node *fold_floats(Graph *graph, Alu op, double x, double y) {
    return graph_float(graph, op == ALU_ADD ? x + y : op == ALU_SUB ? x - y : op == ALU_MUL ? x * y : x / y);
}

static Node *fold_integers(Graph *graph, Node *node) {
    const Node *a = node->inputs[0], *b = node->inputs[1];
    bool is_int = node->rep == REP_INT;
    uint64_t x = is_int ? (uint64_t)int_of(a) : a->bits, y = is_int ? (uint64_t)int_of(b) : b->bits;
    uint32_t size = is_int ? 32 : 64, count = y % size;
    uint64_t results[] = {x + y,
                          x - y,
                          x * y,
                          0,
                          x & y,
                          x | y,
                          x ^ y,
                          x << count,
                          a->bits >> count,
                          (uint64_t)((int64_t)x >> count),
                          a->bits >> count | a->bits << -count % size};
    uint64_t result = results[node->variant];
    if (node->op == IR_ALU_CHECKED && (int64_t)result != (int32_t)result) return node;
    return is_int ? graph_int(graph, (int32_t)result) : graph_word(graph, result);
}

static bool is_small_shift(const Node *node) {
    return node->op == IR_ALU && node->variant == ALU_SHL && node->rep == REP_INT && is_constant(node->inputs[1]) &&
           node->inputs[1]->bits <= 3;
}

/* For integer arithmetic with a constant on the right. */
static void reduce_strength(Graph *graph, Node *node) {
    uint64_t bits = node->inputs[1]->bits;
    Node **right = &node->inputs[1];
    if (node->variant == ALU_ADD && is_small_shift(node->inputs[0]) && node->rep == REP_INT) {
        const Node *shift = node->inputs[0];
        node->op = IR_SCALED_ADD;
        node->variant = (uint8_t)shift->inputs[1]->bits;
        node->inputs[0] = *right;
        *right = node_resolve(shift->inputs[0]);
    } else if (node->variant == ALU_SUB) {
        node->variant = ALU_ADD;
        *right = node->rep == REP_INT ? graph_int(graph, (int32_t)-bits) : graph_word(graph, -bits);
    } else if (node->variant == ALU_MUL && __builtin_popcountll(bits) == 1) {
        node->variant = ALU_SHL;
        *right = graph_constant(graph, node->rep, (uint64_t)__builtin_ctzll(bits), 0);
    } else if (node->variant == ALU_MUL && (bits == 3 || bits == 5 || bits == 9)) {
        node->op = IR_SCALED_ADD;
        node->variant = (uint8_t)__builtin_ctzll(bits - 1);
        *right = node->inputs[0];
    }
}

static Node *fold_alu(Graph *graph, Node *node) {
    Alu op = node->variant;
    bool commutes = op != ALU_SUB && op != ALU_DIV && op < ALU_SHL, may_scale = op == ALU_ADD && node->op == IR_ALU;
    if (commutes && !is_constant(node->inputs[1]) &&
        (is_constant(node->inputs[0]) || (may_scale && is_small_shift(node->inputs[0]))))
        swap_inputs(node);
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (may_scale && node->rep == REP_INT && is_small_shift(b)) {
        node->op = IR_SCALED_ADD;
        node->variant = (uint8_t)b->inputs[1]->bits;
        node->inputs[1] = node_resolve(b->inputs[0]);
    }
    if (!is_constant(b)) return node;
    if (node->rep == REP_FLOAT)
        return is_constant(a) && node->width == WIDTH_F64 ? fold_floats(graph, op, float_of(a), float_of(b)) : node;
    if (b->bits == 0 && op != ALU_MUL && op != ALU_AND && a->rep == node->rep) return a;
    if (a->type || b->type) return node;
    if (is_constant(a)) return fold_integers(graph, node);
    if (node->op == IR_ALU) reduce_strength(graph, node);
    return node;
}

static Node *fold_scalar(Graph *graph, Node *node) {
    Node *a = node->inputs[0];
    bool is_narrow = node->width == WIDTH_32 || node->width == WIDTH_F32;
    if (node->variant == SCALAR_EXTEND_32 && is_constant(a)) return graph_word(graph, (uint64_t)int_of(a));
    if (node->variant != SCALAR_LOW_BITS) return node;
    if (is_constant(a)) return graph_constant(graph, node->rep, is_narrow ? (uint32_t)a->bits : a->bits, 0);
    bool is_extension = a->op == IR_SCALAR && (a->variant == SCALAR_LOW_BITS || a->variant == SCALAR_EXTEND_32);
    return is_extension && node->rep == REP_INT && a->inputs[0]->rep == REP_INT ? node_resolve(a->inputs[0]) : node;
}

static void fold_address(Node *node) {
    Node *base = node->inputs[0], *index = node->inputs[1];
    if (index && is_constant(index) && index->bits < 1 << 24 && node->bits < 1 << 30) {
        node->bits += index->bits << node->variant;
        node->inputs[1] = nullptr;
        node->variant = 0;
    }
    if (enclosing_allocation(base)) {
        node->bits += base->inputs[1]->bits;
        node->inputs[0] = base->inputs[0];
    }
}

/* Makes a test of a comparison's result, or of masked bits, test their operands. */
static void fold_test_operands(Node *node) {
    static const uint8_t mirrored[] = {COND_EQ,    COND_NE,       COND_GT,      COND_LE,
                                       COND_LT,    COND_GE,       COND_ABOVE,   COND_BELOW_EQ,
                                       COND_BELOW, COND_ABOVE_EQ, COND_NO_BITS, COND_ANY_BITS};
    if (node->width < WIDTH_F32 && is_constant(node->inputs[0]) && !is_constant(node->inputs[1])) {
        swap_inputs(node);
        node->variant = mirrored[node->variant];
    }
    const Node *a = node->inputs[0], *b = node->inputs[1];
    if (!is_constant(b) || node->variant > COND_NE || node->width >= WIDTH_F32) return;
    if (a->op == IR_COMPARE && (b->bits & ~(uint64_t)1) == a->bits &&
        (node->op != IR_SELECT || node->rep >= REP_FLOAT || a->width < WIDTH_F32)) {
        bool keeps = (node->variant == COND_EQ) == (b->bits & 1);
        node->variant = keeps ? a->variant : condition_negate(a->variant, a->width);
    } else if (a->op == IR_ALU && a->variant == ALU_AND && b->bits == 0 && is_constant(a->inputs[1]) &&
               a->width == node->width) {
        node->variant += COND_NO_BITS;
    } else {
        return;
    }
    node->width = a->width;
    for (int i = 0; i < 2; i++) node->inputs[i] = node_resolve(a->inputs[i]);
}

static Node *fold_test(Graph *graph, Node *node) {
    fold_test_operands(node);
    int outcome = graph_evaluate(graph, node->variant, node->width, node->inputs[0], node->inputs[1]);
    if (outcome < 0 || node->op == IR_BRANCH) return node;
    if (node->op == IR_SELECT) return node->inputs[outcome ? 2 : 3];
    if (node->op == IR_COMPARE) return graph_constant(graph, node->rep, node->bits | (uint64_t)outcome, node->type);
    node->op = IR_EXIT;
    node->input_count = 0;
    return outcome ? nullptr : node;
}

static Node *fold(Graph *graph, Node *node) {
    if (is_access(node)) fold_address(node);
    Node *result = graph->frontend->fold ? graph->frontend->fold(graph, node) : node;
    if (result != node) return result;
    switch (node->op) {
    case IR_ALU:
    case IR_ALU_CHECKED: return fold_alu(graph, node);
    case IR_SCALAR: return fold_scalar(graph, node);
    case IR_COMPARE:
    case IR_SELECT:
    case IR_CHECK:
    case IR_BRANCH: return fold_test(graph, node);
    default: return node;
    }
}

Node *graph_append(Graph *graph, Node *node) {
    BasicBlock *block = graph->current;
    if (!block) return node;
    Node *result = fold(graph, node);
    if (result == node && graph->available) result = available_number(graph, node);
    if (result != node) return result;
    node->block = block;
    node->next = NULL;
    *(block->last ? &block->last->next : &block->first) = node;
    block->last = node;
    if (has_trait(node, ENDS)) graph->current = NULL;
    return node;
}
