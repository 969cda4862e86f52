/* backend/print.c: the graph as text. */
#include "backend/graph.h"

static const char *const op_names[] = {NODE_OPS(AS_OP_NAME)};
#define AS_NAME(name) #name,
static const char *const scalar_names[] = {SCALAR_OPS(AS_NAME)};
static const char *const vector_names[] = {VECTOR_OPS(AS_NAME)};
static const char *const lane_names[] = {"i8", "i16", "i32", "i64", "f32", "f64"};
static const char *const alu_names[] = {"add", "sub", "mul", "div", "and", "or", "xor", "shl", "shr", "sar", "ror"};
static const char *const condition_names[] = {"==", "!=", "<", ">=", ">", "<=", "<u", ">=u", ">u", "<=u", "!&", "&"};
static const char *const width_names[] = {"u8", "i8", "u16", "i16", "32", "64", "f32", "f64", "v128"};

static void print_operand(Graph *graph, Text *text, Node *node) {
    node = node_resolve(node);
    if (!node) {
        text_printf(text, " -");
    } else if (node->op == IR_FIXED) {
        text_printf(text, node == graph->context                            ? " cx"
                          : node == graph->stack || node == graph->outgoing ? " frame"
                                                                            : " pinned");
    } else if (!is_constant(node)) {
        text_printf(text, " v%u", node->id);
    } else if (node->rep == REP_INT) {
        text_printf(text, " %d", (int32_t)node->bits);
    } else if (node->rep == REP_FLOAT) {
        double number;
        memcpy(&number, &node->bits, sizeof number);
        text_printf(text, " %.17g", number);
    } else if (node->rep == REP_VECTOR) {
        text_printf(text, " 0x%016llx%016llx", (unsigned long long)node->high_bits, (unsigned long long)node->bits);
    } else if (node->type && graph->frontend->describe_constant) {
        graph->frontend->describe_constant(graph, text, node);
    } else {
        bool is_address = node->bits > UINT16_MAX && node->bits >> 48 == 0;
        text_printf(text, is_address ? " @%llu" : " 0x%llx", (unsigned long long)(is_address ? node->id : node->bits));
    }
}

static void print_node(Graph *graph, Text *text, Node *node) {
    uint32_t index = node->op >> OP_INDEX_SHIFT;
    text_printf(text, node->rep ? "    v%-4u = %s" : "    %.0u        %s", node->rep ? node->id : 0,
                index < FIRST_FRONTEND_OP_INDEX ? op_names[index]
                                                : graph->frontend->op_names[index - FIRST_FRONTEND_OP_INDEX]);
    bool is_test = node->op == IR_COMPARE || node->op == IR_CHECK || node->op == IR_BRANCH || node->op == IR_SELECT;
    bool is_alu = node->op == IR_ALU || node->op == IR_ALU_CHECKED;
    if (is_test || is_access(node) || is_alu || node->op == IR_SCALAR)
        text_printf(text, ".%s", width_names[node->width]);
    if (is_test || is_alu) text_printf(text, " %s", (is_test ? condition_names : alu_names)[node->variant]);
    if (node->op == IR_SCALAR) text_printf(text, " %s", scalar_names[node->variant]);
    if (node->op == IR_VECTOR) text_printf(text, ".%s %s", lane_names[node->width], vector_names[node->variant]);
    for (uint32_t i = 0; i < node->input_count; i++) print_operand(graph, text, node->inputs[i]);
    if (is_access(node) || (node->bits && node->op != IR_ALLOCATE && node->op != IR_COMPARE))
        text_printf(text, " +%d", (int)node->bits);
    if (node->op == IR_ALLOCATE) text_printf(text, " %u bytes", node->size);
    if (node->is_derived) text_printf(text, " (derived)");
    if (node->is_virtual) text_printf(text, " (virtual)");
    if (node->state) text_printf(text, "  ; else %s, at %u", node->reason, node->state->offset);
    if (node == node->block->last)
        VECTOR_EACH (next, &node->block->successors) text_printf(text, " B%u", (*next)->id);
    text_printf(text, "\n");
}

void graph_print(Graph *graph, Text *text) {
    EACH_BLOCK(block, graph) {
        text_printf(text, "  B%u%s:", block->id, block->is_cold ? " (cold)" : "");
        VECTOR_EACH (previous, &block->predecessors) text_printf(text, " B%u", (*previous)->id);
        text_printf(text, "\n");
        EACH_NODE(phi, block->phis) print_node(graph, text, phi);
        EACH_NODE(node, block->first) print_node(graph, text, node);
    }
}
