/* backend/dead.c: removes the phis that choose nothing, the nodes that nothing uses, and the blocks that only jump. */
#include "backend/graph.h"

static Node *only_input(Node *phi) {
    Node *only = NULL;
    for (uint32_t i = 0; i < phi->input_count; i++) {
        Node *input = phi->inputs[i] = node_resolve(phi->inputs[i]);
        if (input != phi && only && input != only) return NULL;
        if (input != phi) only = input;
    }
    return only;
}

static bool remove_trivial(Graph *graph) {
    bool has_changed = false;
    EACH_BLOCK(block, graph) {
        for (Node **link = &block->phis, *phi; (phi = *link);) {
            phi->replacement = only_input(phi);
            has_changed |= phi->replacement != NULL;
            if (phi->replacement) *link = phi->next;
            if (!phi->replacement) link = &phi->next;
        }
    }
    return has_changed;
}

void graph_remove_trivial_phis(Graph *graph) {
    while (remove_trivial(graph)) continue;
}

typedef ARENA_LIST(Node *) NodeList;

static void keep(Graph *graph, NodeList *work, Node *node) {
    if (!node || node->is_live || !node->block) return;
    node->is_live = true;
    LIST_PUSH(graph, work, node);
}

static void keep_inputs(Graph *graph, NodeList *work, Node *node) {
    if (node->is_virtual) {
        keep(graph, work, node->stores);
        if (node->op == IR_STORE && !enclosing_allocation(node->inputs[2]))
            keep(graph, work, node_for_exit(node->inputs[2]));
        return;
    }
    for (uint32_t i = 0; i < node->input_count; i++) keep(graph, work, node->inputs[i] = node_resolve(node->inputs[i]));
    for (State *state = node->state; state && state->visit != graph->visit; state = state->outer) {
        state->visit = graph->visit;
        for (uint32_t i = 0; i < state->count; i++) keep(graph, work, node_for_exit(state->entries[i].value));
        keep(graph, work, node_resolve(state->object));
    }
}

static bool is_required(const Node *node) {
    if (node->is_virtual || node->replacement || !(has_trait(node, REQUIRED) || node->site)) return false;
    return node->op != IR_BARRIER || !node_resolve(node->inputs[0])->is_virtual;
}

static void drop_dead(Node **link) {
    for (Node *node; (node = *link);) {
        if (node->is_live) {
            link = &node->next;
        } else {
            *link = node->next;
        }
        node->is_live = false;
    }
}

void graph_remove_dead(Graph *graph) {
    NodeList work = {0};
    graph->visit++;
    EACH_BLOCK(block, graph) {
        EACH_NODE(node, block->first) keep(graph, &work, is_required(node) ? node : NULL);
        while (work.count) keep_inputs(graph, &work, work.items[--work.count]);
    }
    EACH_BLOCK(block, graph) {
        drop_dead(&block->phis);
        drop_dead(&block->first);
    }
}

/* Whether the block's only predecessor can jump where it does. */
static bool is_forwarder(const BasicBlock *block) {
    constexpr uint32_t MAX_SEARCHED_SUCCESSORS = 2;
    if (block->first->op != IR_JUMP || block->phis || block->predecessors.count != 1) return false;
    const BasicBlock *from = block->predecessors.items[0], *to = block->successors.items[0];
    if (is_loop_header(to) || block->is_cold != from->is_cold || from->successors.count > MAX_SEARCHED_SUCCESSORS)
        return false;
    /* Parallel edges must bring the same values. */
    VECTOR_EACH (successor, &from->successors) {
        if (*successor == to) return false;
    }
    return true;
}

void graph_remove_empty_blocks(Graph *graph) {
    for (BasicBlock *previous = graph->first, *block; (block = previous->next);) {
        if (!is_forwarder(block)) {
            previous = block;
            continue;
        }
        BasicBlock *from = block->predecessors.items[0], *to = block->successors.items[0];
        to->predecessors.items[block_edge_index(block, 0)] = from;
        from->successors.items[from->successors.items[0] != block] = to;
        previous->next = block->next;
    }
}
