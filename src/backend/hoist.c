/* backend/hoist.c: loop-invariant code motion. */
#include "backend/graph.h"

/* Each hoisted value occupies a register throughout the loop. */
constexpr uint32_t MAX_HOISTED_PER_LOOP = 6;

static bool is_invariant(const Node *node, const Loop *loop) {
    bool is_division =
        node->op == IR_SCALAR && node->variant >= SCALAR_DIVIDE && node->variant <= SCALAR_REMAINDER_UNSIGNED;
    if (node->is_speculatable ? node->alias & (loop->effects | ALIAS_VOLATILE)
                              : !has_trait(node, MOVABLE) || is_division)
        return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Node *input = node->inputs[i];
        if (input && input->block && input->block->id >= loop->header->id) return false;
    }
    return true;
}

/* Only from the loop's own blocks: an inner loop has had its turn, and what it gave up is among them. */
static void hoist_from_loop(const Loop *loop) {
    BasicBlock *preheader = loop->header->predecessors.items[0];
    if (loop->has_calls || preheader->last->op != IR_JUMP || loop->header->predecessors.items[1]->id < loop->header->id)
        return;
    Node *jump = block_reopen(preheader), **tail = preheader->last ? &preheader->last->next : &preheader->first;
    uint32_t hoisted_count = 0;
    for (BasicBlock *block = loop->header; block != loop->last->next; block = block->next) {
        /* The loop's effects do not include those of a block on the way out of it. */
        if (block->is_cold || block->loop != loop || !block->is_member) continue;
        for (Node **link = &block->first, *node; (node = *link) && hoisted_count < MAX_HOISTED_PER_LOOP;) {
            if (!is_invariant(node, loop)) {
                link = &node->next;
                continue;
            }
            *link = node->next;
            *tail = node;
            tail = &node->next;
            node->block = preheader;
            hoisted_count++;
        }
    }
    *tail = preheader->last = jump;
}

void graph_hoist_invariants(Graph *graph) {
    graph_find_loops(graph);
    EACH_BLOCK(block, graph) {
        for (const Loop *loop = block->loop; loop && loop->last == block; loop = loop->outer) hoist_from_loop(loop);
    }
}
