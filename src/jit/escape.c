/* jit/escape.c: removes the allocations that nothing outside the function sees.
 *
 * An allocation can go if it is only loaded from, and stored to within its own block. It becomes *virtual*: its loads
 * take the stored values, and a deoptimization that needs it makes it from the stores before that point. */
#include "jit/compilation.h"

enum { MAX_ROUNDS = 3 }; /* each frees what the cells of the last one held */

static bool is_harmless_use(const Node *user, uint32_t index) {
    if (user->op == IR_BARRIER || enclosing_allocation(user)) return true;
    if (user->op == IR_STORE && user->is_virtual) return true;
    if ((user->op != IR_LOAD && user->op != IR_STORE) || index != 0 || user->inputs[1]) return false;
    /* What is read through a pointer to the elements would be missed. */
    if (user->op == IR_LOAD) return user->alias != ALIAS_BOUNDS || user->width != WIDTH_64;
    return user->block == user->inputs[0]->block;
}

static void note_uses(Node *user) {
    for (uint32_t i = 0; i < user->input_count && !user->replacement; i++) {
        Node *input = user->inputs[i] = node_resolve(user->inputs[i]);
        if (input && input->op == IR_ALLOCATE && !is_harmless_use(user, i)) input->escapes = true;
        Node *owner = input ? enclosing_allocation(input) : NULL;
        if (owner && user->op != IR_BARRIER && (user->op != IR_STORE || user->inputs[0] != owner))
            owner->escapes = true;
    }
}

static bool find_virtual(Graph *graph) {
    EACH_BLOCK(block, graph) EACH_NODE(node, block->first) node->escapes = false;
    EACH_BLOCK(block, graph) {
        EACH_NODE(phi, block->phis) note_uses(phi);
        EACH_NODE(node, block->first) note_uses(node);
    }
    bool has_found = false;
    EACH_BLOCK(block, graph) {
        EACH_NODE(node, block->first) {
            if (node->op != IR_ALLOCATE || node->escapes || node->is_virtual) continue;
            node->is_virtual = has_found = true;
            node->stores = NULL;
        }
    }
    return has_found;
}

static Node *stored_value(Graph *graph, const Node *load) {
    const Node *allocation = load->inputs[0];
    for (const Node *store = allocation->stores; store; store = store->stores) {
        if (store->bits == load->bits) return node_resolve(store->inputs[2]);
    }
    return initial_field(graph, allocation, load);
}

static void dissolve(Graph *graph, Node *node) {
    Node *base = is_access(node) ? node->inputs[0] : NULL;
    if (!base || base->op != IR_ALLOCATE || !base->is_virtual || node->is_virtual || node->replacement) return;
    if (node->op == IR_LOAD) {
        node->replacement = stored_value(graph, node);
        return;
    }
    node->is_virtual = true;
    node->stores = base->stores;
    base->stores = node;
}

bool graph_remove_allocations(Graph *graph) {
    graph_remove_dead(graph);
    int rounds = 0;
    for (; rounds < MAX_ROUNDS && find_virtual(graph); rounds++) {
        EACH_BLOCK(block, graph) EACH_NODE(node, block->first) dissolve(graph, node);
    }
    return rounds > 0;
}
