/* backend/numbering.c: global value numbering, which removes repeated arithmetic, checks and loads, forwards stores to
 * loads, and removes the branches that a dominating test decides.
 *
 * An expression is available in the blocks that its own dominates. A load is available until a write that may overlap
 * it, so each point has a chain of the writes that lead to it, which shares its tail with the dominator's. */
#include "backend/graph.h"

/* Bounds on the searches, which make the pass linear. */
constexpr uint32_t MAX_SEARCHED_WRITES = 256;
constexpr uint32_t MAX_MERGED_STORES = 24;
constexpr uint32_t MAX_SKIPPED_EXPRESSIONS = 8;

typedef struct Write {
    const struct Write *previous;
    const Node *store; /* NULL where any part of `alias` may change */
    uint16_t alias;
} Write;

typedef struct Expression {
    struct Expression *next;
    Node *node;
    const BasicBlock *block;
    const Write *write; /* the last before it */
} Expression;

typedef struct Available {
    Expression **buckets;
    uint32_t mask;
    const BasicBlock *block;
    const Write *write; /* the last so far; in a finished block it is BasicBlock.facts */
} Available;

/* ---- Dominators. Each block also points to a far one, as in a skew-binary list. */

static const BasicBlock *find_dominator_at(const BasicBlock *block, uint32_t depth) {
    while (block->dominator_depth > depth)
        block = block->far_dominator->dominator_depth >= depth ? block->far_dominator : block->dominator;
    return block;
}

static bool dominates(const BasicBlock *dominator, const BasicBlock *block) {
    return find_dominator_at(block, dominator->dominator_depth) == dominator;
}

static BasicBlock *find_common_dominator(BasicBlock *a, const BasicBlock *b) {
    while (!dominates(a, b)) a = dominates(a->far_dominator, b) ? a->dominator : a->far_dominator;
    return a;
}

/* False if no block that has been visited leads to it. */
static bool set_dominator(BasicBlock *block) {
    BasicBlock *dominator = nullptr;
    VECTOR_EACH (from, &block->predecessors) {
        if ((*from)->id < block->id) dominator = dominator ? find_common_dominator(dominator, *from) : *from;
    }
    if (!dominator) return false;
    BasicBlock *far = dominator->far_dominator;
    bool skips =
        dominator->dominator_depth - far->dominator_depth == far->dominator_depth - far->far_dominator->dominator_depth;
    block->dominator = dominator;
    block->far_dominator = skips ? far->far_dominator : dominator;
    block->dominator_depth = dominator->dominator_depth + 1;
    return true;
}

/* ---- Writes */

static void add_write(Graph *graph, uint16_t alias, const Node *store) {
    Write *write = graph_alloc(graph, sizeof *write);
    *write = (Write){graph->available->write, store, alias};
    graph->available->write = write;
}

/* Starts a block's chain with its dominator's, and the writes on any path from there. */
static void merge_writes(Graph *graph, const BasicBlock *block) {
    const Write *base = graph->available->write = block->dominator->facts;
    uint16_t unknown = is_loop_header(block) ? block->loop->effects : 0;
    uint32_t store_count = 0;
    VECTOR_EACH (from, &block->predecessors) {
        uint32_t step_count = 0;
        for (const Write *write = (*from)->id < block->id ? (*from)->facts : base;
             write != base && unknown != ALIAS_ALL; write = write->previous) {
            if (++step_count > MAX_SEARCHED_WRITES) unknown = ALIAS_ALL;
            if (write->store && store_count++ < MAX_MERGED_STORES) {
                add_write(graph, write->alias, write->store);
            } else {
                unknown |= write->alias;
            }
        }
    }
    if (unknown) add_write(graph, unknown, nullptr);
}

static bool may_overlap(const Graph *graph, const Node *store, const Node *access) {
    const Node *a = store->inputs[0], *b = access->inputs[0];
    if (a != b && a->op == IR_ALLOCATE && b->op == IR_ALLOCATE) return false;
    /* A constant with no type may be the address of a field. */
    bool is_field = !(store->alias & graph->frontend->indexed_aliases) && (!is_constant(a) || a->type) &&
                    (!is_constant(b) || b->type);
    return !is_field || store->bits == access->bits;
}

static bool is_overwritten(const Graph *graph, const Expression *expression) {
    const Node *access = expression->node;
    if (!is_access(access) || !access->alias) return false;
    uint32_t step_count = 0;
    for (const Write *write = graph->available->write; write != expression->write; write = write->previous) {
        if (++step_count > MAX_SEARCHED_WRITES) return true;
        if ((write->alias & access->alias) && (!write->store || may_overlap(graph, write->store, access))) return true;
    }
    return false;
}

/* ---- Expressions */

static const Node *second_input(const Node *node) {
    return node->input_count > 1 ? node->inputs[1] : nullptr;
}

static Expression **get_bucket(const Available *available, const Node *node) {
    const Node *second = second_input(node);
    uint64_t hash = (is_access(node) ? IR_LOAD : node->op) + node->variant * 1031u + node->bits * 65599 +
                    ((uint64_t)node->inputs[0]->id << 20) + (second ? (uint64_t)second->id << 38 : 0);
    return &available->buckets[hash * 0x9E3779B97F4A7C15u >> 40 & available->mask];
}

static bool matches(const Node *known, const Node *node) {
    bool is_same_op = is_access(node) ? is_access(known) : known->op == node->op;
    /* A field may be immutable only to a reader that cannot tell some of its values apart. */
    if (is_access(node) && node->alias && !known->alias) return false;
    return is_same_op && known->variant == node->variant && known->width == node->width && known->bits == node->bits &&
           known->inputs[0] == node->inputs[0] && second_input(known) == second_input(node);
}

void available_insert(Graph *graph, Node *node) {
    Available *available = graph->available;
    Expression *expression = graph_alloc(graph, sizeof *expression), **bucket = get_bucket(available, node);
    *expression = (Expression){*bucket, node, available->block, available->write};
    *bucket = expression;
}

Node *available_find(Graph *graph, const Node *node) {
    uint32_t skipped_count = 0;
    for (Expression **link = get_bucket(graph->available, node), *expression; (expression = *link);) {
        bool is_match = matches(expression->node, node);
        if (is_match && dominates(expression->block, graph->available->block))
            return is_overwritten(graph, expression) ? nullptr : expression->node;
        /* These come from the earlier arms of a large switch. */
        if (is_match && ++skipped_count > MAX_SKIPPED_EXPRESSIONS) {
            *link = expression->next;
        } else {
            link = &expression->next;
        }
    }
    return nullptr;
}

Node *available_number(Graph *graph, Node *node) {
    if (is_access(node) && (node->alias & ALIAS_VOLATILE)) return node;
    if (node->op == IR_CALL && node->alias) add_write(graph, node->alias, nullptr);
    if (node->op == IR_STORE) {
        if (!node->is_initializing) add_write(graph, node->alias, node);
        /* A narrow store does not retain all of its value. */
        if (node->width >= WIDTH_32) available_insert(graph, node);
    }
    Node *known = has_trait(node, NUMBERED) ? available_find(graph, node) : nullptr;
    if (known) return known->op == IR_STORE ? node_resolve(known->inputs[2]) : known;
    known = graph->frontend->number ? graph->frontend->number(graph, node) : node;
    if (known == node && has_trait(node, NUMBERED)) available_insert(graph, node);
    return known;
}

/* ---- Blocks */

/* Makes `check` the CHECK that going to a successor of `branch` is as good as. */
static Node *as_check(Node *check, const Node *branch, bool is_taken) {
    check->op = IR_CHECK;
    check->inputs = branch->inputs;
    check->input_count = 2;
    check->bits = 0;
    check->width = branch->width;
    check->variant = is_taken ? branch->variant : condition_negate(branch->variant, branch->width);
    return check;
}

static void settle_branch(Graph *graph, BasicBlock *block) {
    Node *last = block->last;
    while (last->op == IR_EXIT && block->successors.count) block_disconnect(block, 0);
    if (last->op != IR_BRANCH) return;
    int outcome = graph_evaluate(graph, last->variant, last->width, last->inputs[0], last->inputs[1]);
    for (int way = 0; way < 2 && outcome < 0; way++) {
        Node probe;
        if (available_find(graph, as_check(&probe, last, way))) outcome = way;
    }
    if (outcome < 0) return;
    block_disconnect(block, (uint32_t)outcome);
    last->op = IR_JUMP;
    last->input_count = 0;
}

/* Makes `previous` go on where it jumped, and hands it the successors of `block`. */
static void join(BasicBlock *previous, BasicBlock *block) {
    previous->last = previous->before_last;
    *(previous->last ? &previous->last->next : &previous->first) = nullptr;
    previous->successors = block->successors;
    VECTOR_EACH (next, &block->successors) {
        VECTOR_EACH (from, &(*next)->predecessors) *from = *from == block ? previous : *from;
    }
    previous->next = block->next;
}

/* Starts from what holds at the end of the block's dominator, and on the edge from a branch. */
static void enter_block(Graph *graph, BasicBlock *block) {
    graph->available->block = block;
    if (block->predecessors.count != 1) {
        if (block->dominator) merge_writes(graph, block);
        return;
    }
    const BasicBlock *from = block->predecessors.items[0];
    graph->available->write = from->facts;
    if (from->last->op == IR_BRANCH)
        available_insert(
            graph, as_check(node_new(graph, IR_CHECK, REP_NONE, 0), from->last, from->successors.items[0] == block));
    EACH_NODE(phi, block->phis) phi->replacement = phi->inputs[0];
    block->phis = nullptr;
}

/* Returns the block that the nodes are now in. */
static BasicBlock *renumber(Graph *graph, BasicBlock *block, BasicBlock *previous) {
    enter_block(graph, block);
    Node *node = block->first;
    block->first = block->last = NULL;
    bool follows =
        block->predecessors.count == 1 && block->predecessors.items[0] == previous && previous->last->op == IR_JUMP;
    if (follows && block->is_cold == previous->is_cold) {
        join(previous, block);
        block = previous;
    }
    graph->available->block = graph->current = block;
    for (Node *next; node && graph->current; node = next) {
        next = node->next;
        if (node->replacement) continue;
        for (uint32_t i = 0; i < node->input_count; i++) node->inputs[i] = node_resolve(node->inputs[i]);
        Node *result = graph_append(graph, node);
        if (result != node) node->replacement = result;
    }
    settle_branch(graph, block);
    block->facts = (void *)graph->available->write;
    return block;
}

void graph_number_values(Graph *graph) {
    graph_find_loops(graph);
    Available available = {.mask = UINT32_MAX >> __builtin_clz(graph->node_count)};
    available.buckets = graph_alloc(graph, (available.mask + 1) * sizeof *available.buckets);
    graph->available = &available;
    graph->first->far_dominator = graph->first;
    for (BasicBlock *previous = nullptr, *block = graph->first; block; block = previous->next) {
        if (!previous || set_dominator(block)) {
            previous = renumber(graph, block, previous);
            continue;
        }
        while (block->successors.count) block_disconnect(block, 0);
        previous->next = block->next;
    }
    graph->available = nullptr;
}
