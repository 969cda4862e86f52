/* backend/verify.c: the check of a graph's invariants. */
#include "backend/graph.h"

#define REQUIRE(condition) \
    if (!(condition)) return false

/* Elements and bytes are out of line, so an access to them must go through a pointer whose owner is known. One with a
 * site is to memory that is not collected. */
static bool has_known_owner(const Graph *graph, const Node *access) {
    const Node *base = node_resolve(access->inputs[0]);
    if (access->site || (!access->inputs[1] && !(access->alias & graph->frontend->indexed_aliases))) return true;
    while (base->op == IR_ALU) base = node_resolve(base->inputs[0]);
    return base->is_derived || base->op <= IR_ARGUMENT || base->op == IR_ALLOCATE || base->type;
}

bool graph_verify(Graph *graph) {
    EACH_BLOCK(block, graph) {
        REQUIRE(block->last && has_trait(block->last, ENDS));
        REQUIRE(block->last->op != IR_BRANCH || block->successors.count == 2);
        REQUIRE(block->last->op != IR_JUMP || block->successors.count == 1);
        EACH_NODE(phi, block->phis) {
            REQUIRE(phi->input_count == block->predecessors.count);
            for (uint32_t i = 0; i < phi->input_count; i++) {
                const Node *input = node_resolve(phi->inputs[i]);
                REQUIRE(input->rep == phi->rep);
                /* A phi would lose the pointer's owner. */
                REQUIRE(!derived_pointer_owner(input));
            }
        }
        EACH_NODE(node, block->first) {
            REQUIRE(!is_access(node) || node->replacement || has_known_owner(graph, node));
            for (uint32_t i = 0; i < node->input_count && !node->replacement; i++) {
                const Node *input = node_resolve(node->inputs[i]);
                REQUIRE(!input ||
                        (input->rep && (input->op <= IR_FIXED || (input->block && input->block->id <= block->id))));
            }
        }
    }
    return true;
}

bool graph_verify_liveness(Graph *graph) {
    EACH_BLOCK(block, graph) {
        EACH_NODE(node, block->first) {
            for (uint32_t i = 0; i < node->input_count && !node->is_virtual; i++) {
                const Node *owner = node->inputs[i] ? derived_pointer_owner(node->inputs[i]) : nullptr;
                REQUIRE(!owner || !owner->block || (!owner->is_virtual && owner->end > node->position));
            }
        }
    }
    return true;
}
