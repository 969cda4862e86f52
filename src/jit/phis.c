/* jit/phis.c: unboxes the phis whose inputs are all numbers that were just boxed. */
#include "jit/compilation.h"

/* While this pass runs, a phi's `alias` has the types that reach it, and this bit for one that is not at
 * hand unboxed. */
enum { STAYS_BOXED = 1 << 15 };

static bool is_value_phi(const Node *node) {
    return node->op == IR_PHI && node->rep == REP_WORD && node->type;
}

static uint16_t arriving(const Node *input) {
    if (is_value_phi(input)) return input->alias;
    if (input->op == IR_BOX_FLOAT) return MAY_DOUBLE;
    bool is_at_hand = is_box(input) || (is_constant(input) && is_number(input->bits));
    return (input->type ? input->type : MAY_ANYTHING) | (is_at_hand ? 0 : STAYS_BOXED);
}

static bool spread_types(Graph *graph) {
    bool has_changed = false;
    EACH_BLOCK(block, graph) {
        EACH_NODE(phi, block->phis) {
            uint16_t before = phi->alias;
            for (uint32_t i = 0; is_value_phi(phi) && i < phi->input_count; i++)
                phi->alias |= arriving(phi->inputs[i] = node_resolve(phi->inputs[i]));
            has_changed |= phi->alias != before;
        }
    }
    return has_changed;
}

/* Turns the phi into the boxing of a new one, so that its users need not change. */
static Node *split(Graph *graph, BasicBlock *block, Node *phi) {
    Node *unboxed = node_new(graph, IR_PHI, phi->alias == MAY_INT ? REP_INT : REP_FLOAT, 1);
    Node **own_input = unboxed->inputs;
    unboxed->inputs = phi->inputs;
    unboxed->input_count = unboxed->capacity = phi->input_count;
    unboxed->block = block;
    unboxed->next = phi->next;
    phi->op = phi->alias == MAY_INT ? IR_BOX_INT : phi->alias == MAY_DOUBLE ? IR_BOX_FLOAT : IR_BOX_NUMBER;
    phi->type = phi->op == IR_BOX_INT ? MAY_INT : MAY_NUMBER;
    phi->width = WIDTH_32;
    phi->inputs = own_input;
    phi->inputs[0] = unboxed;
    phi->input_count = 1;
    phi->next = block->first;
    block->first = phi;
    return unboxed;
}

/* Adds the conversion just before the end of `block`. */
static Node *unbox_in(Graph *graph, BasicBlock *block, Node *value, Rep rep) {
    Node *last = block_reopen(block);
    graph->current = block;
    Node *unboxed = graph_convert(graph, rep == REP_INT ? IR_UNBOX_INT : IR_UNBOX_FLOAT, value, NULL);
    *(block->last ? &block->last->next : &block->first) = last;
    block->last = last;
    return unboxed;
}

bool graph_simplify_phis(Graph *graph) {
    bool has_split = false;
    graph_remove_trivial_phis(graph);
    EACH_BLOCK(block, graph) EACH_NODE(phi, block->phis) phi->alias = 0;
    while (spread_types(graph)) continue;
    EACH_BLOCK(block, graph) {
        for (Node **link = &block->phis; *link; link = &(*link)->next) {
            Node *phi = *link;
            if (!is_value_phi(phi) || !phi->alias) continue;
            if (phi->alias & STAYS_BOXED) {
                /* A double that was boxed here may have become an int32 since. */
                phi->type = (phi->alias & ~STAYS_BOXED) | (phi->alias & MAY_DOUBLE ? MAY_INT : 0);
            } else {
                *link = split(graph, block, phi);
                has_split = true;
            }
        }
    }
    EACH_BLOCK(block, graph) {
        EACH_NODE(phi, block->phis) {
            for (uint32_t i = 0; phi->rep != REP_WORD && i < phi->input_count; i++) {
                Node *input = node_resolve(phi->inputs[i]);
                phi->inputs[i] =
                    input->rep == REP_WORD ? unbox_in(graph, block->predecessors.items[i], input, phi->rep) : input;
            }
        }
    }
    return has_split;
}
