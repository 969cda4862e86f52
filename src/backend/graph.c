/* backend/graph.c: making nodes and blocks. */
#include "backend/graph.h"

void *graph_alloc(Graph *graph, size_t size) {
    void *memory = arena_alloc(&graph->arena, size);
    if (!memory) _longjmp(*graph->give_up, 1);
    return memory;
}

void *graph_grow(Graph *graph, const void *items, size_t size, size_t new_size) {
    void *grown = graph_alloc(graph, new_size);
    return size ? memcpy(grown, items, size) : grown;
}

Node *node_new(Graph *graph, NodeOp op, Rep rep, uint32_t input_count) {
    Node *node = graph_alloc(graph, sizeof(Node) + input_count * sizeof(Node *));
    node->op = op;
    node->rep = rep;
    node->width = rep == REP_INT ? WIDTH_32 : rep == REP_FLOAT ? WIDTH_F64 : rep == REP_VECTOR ? WIDTH_V128 : WIDTH_64;
    node->id = ++graph->node_count;
    node->input_count = input_count;
    node->inputs = (Node **)(node + 1);
    node->reg = NO_REGISTER;
    node->slot = -1;
    return node;
}

static Node **get_constant_bucket(const Graph *graph, uint64_t bits, uint64_t high_bits) {
    return &graph->constants[((bits + high_bits * 31) * 0x9E3779B97F4A7C15u >> 40) & (graph->constant_capacity - 1)];
}

static void link_constant(Graph *graph, Node *constant) {
    Node **bucket = get_constant_bucket(graph, constant->bits, constant->high_bits);
    constant->next = *bucket;
    *bucket = constant;
}

static void grow_constants(Graph *graph) {
    Node **buckets = graph->constants;
    uint32_t capacity = graph->constant_capacity;
    graph->constant_capacity = MAX(capacity * 4, 64);
    graph->constants = graph_alloc(graph, graph->constant_capacity * sizeof *buckets);
    for (uint32_t i = 0; i < capacity; i++) {
        for (Node *constant = buckets[i], *next; constant; constant = next) {
            next = constant->next;
            link_constant(graph, constant);
        }
    }
}

static Node *intern_constant(Graph *graph, Rep rep, uint64_t bits, uint64_t high_bits, uint16_t type) {
    EACH_NODE(node, *get_constant_bucket(graph, bits, high_bits)) {
        if (node->bits == bits && node->rep == rep && node->type == type && node->high_bits == high_bits) return node;
    }
    if (graph->constant_count++ == graph->constant_capacity) grow_constants(graph);
    Node *node = node_new(graph, IR_CONSTANT, rep, 0);
    node->bits = bits;
    node->high_bits = high_bits;
    node->type = type;
    link_constant(graph, node);
    return node;
}

Node *graph_constant(Graph *graph, Rep rep, uint64_t bits, uint16_t type) {
    return intern_constant(graph, rep, bits, 0, type);
}

Node *graph_vector(Graph *graph, uint64_t low, uint64_t high) {
    return intern_constant(graph, REP_VECTOR, low, high, 0);
}

Node *graph_float(Graph *graph, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return graph_constant(graph, REP_FLOAT, bits, 0);
}

Node *graph_fixed(Graph *graph, Register reg) {
    Node *node = node_new(graph, IR_FIXED, REP_WORD, 0);
    node->bits = reg;
    return node;
}

Node *graph_copy_fixed(Graph *graph, Node *fixed) {
    Node *node = node_new(graph, IR_COPY, REP_WORD, 1);
    node->inputs[0] = fixed;
    return graph_append(graph, node);
}

void graph_set_fixed(Graph *graph, Register reg, Node *value) {
    Node *node = node_new(graph, IR_SET_FIXED, REP_NONE, 1);
    node->bits = reg;
    node->inputs[0] = value;
    graph_append(graph, node);
}

static bool try_compile(Graph *graph, bool (*compile)(Graph *graph)) {
    jmp_buf give_up;
    if (_setjmp(give_up)) return false;
    graph->give_up = &give_up;
    grow_constants(graph);
    graph->context = graph_fixed(graph, FIRST_PINNED_REGISTER);
    graph->stack = graph_fixed(graph, STACK_REGISTER);
    graph->outgoing = graph_fixed(graph, NO_REGISTER);
    block_start(graph, block_new(graph));
    return compile(graph);
}

bool graph_compile(Graph *graph, bool (*compile)(Graph *graph)) {
    bool is_compiled = try_compile(graph, compile);
    asm_free(&graph->assembler);
    arena_free(&graph->arena);
    return is_compiled;
}

Node *access_new(Graph *graph, Width width, Node *base, Node *index, int32_t offset, Node *value, uint16_t alias) {
    static const uint8_t shifts[] = {0, 0, 1, 1, 2, 3, 2, 3, 0};
    Node *node = node_new(graph, value ? IR_STORE : IR_LOAD, value ? REP_NONE : rep_of_width(width), value ? 3 : 2);
    node->width = width;
    node->variant = index ? shifts[width] : 0;
    node->bits = (uint32_t)offset;
    node->alias = alias;
    node->inputs[0] = base;
    node->inputs[1] = index;
    if (value) node->inputs[2] = value;
    return node;
}

Node *graph_scalar(Graph *graph, ScalarOp op, Width width, Node *a, Node *b) {
    Rep rep = op < SCALAR_TO_I32 ? rep_of_width(width) : op < SCALAR_TO_I64 ? REP_INT : REP_WORD;
    Node *node = node_new(graph, IR_SCALAR, rep, b ? 2 : 1);
    node->variant = op;
    node->width = width;
    node->inputs[0] = a;
    if (b) node->inputs[1] = b;
    return graph_append(graph, node);
}

Node *graph_alu(Graph *graph, Alu op, Width width, Node *a, Node *b) {
    Node *node = node_new(graph, IR_ALU, rep_of_width(width), 2);
    node->width = width;
    node->variant = op;
    node->inputs[0] = a;
    node->inputs[1] = b;
    return graph_append(graph, node);
}

BasicBlock *block_new(Graph *graph) {
    return graph_alloc(graph, sizeof(BasicBlock));
}

void block_start(Graph *graph, BasicBlock *block) {
    bool is_reached_warm = block->predecessors.count == 0;
    VECTOR_EACH (predecessor, &block->predecessors) is_reached_warm |= !(*predecessor)->is_cold;
    block->is_cold |= !is_reached_warm;
    block->id = graph->block_count++;
    *(graph->last ? &graph->last->next : &graph->first) = block;
    graph->current = graph->last = block;
}

Node *block_reopen(BasicBlock *block) {
    Node *end = block->last, **link = &block->first;
    for (block->last = NULL; *link != end; link = &(*link)->next) block->last = *link;
    *link = NULL;
    return end;
}

void block_connect(Graph *graph, BasicBlock *from, BasicBlock *to) {
    LIST_PUSH(graph, &from->successors, to);
    LIST_PUSH(graph, &to->predecessors, from);
}

uint32_t block_edge_index(const BasicBlock *from, uint32_t successor) {
    /* Parallel edges bring the same values, so any stands for all. A pass asks for neighboring edges in turn, so the
     * search goes outward from the last answer. */
    BasicBlock *to = from->successors.items[successor];
    uint32_t count = to->predecessors.count, start = MIN(to->edge_cursor, count - 1);
    for (uint32_t distance = 0;; distance++) {
        if (start + distance < count && to->predecessors.items[start + distance] == from)
            return to->edge_cursor = start + distance;
        if (distance <= start && to->predecessors.items[start - distance] == from)
            return to->edge_cursor = start - distance;
    }
}

static void remove_item(void *items, uint32_t *count, uint32_t index) {
    void **pointers = items;
    memmove(pointers + index, pointers + index + 1, (--*count - index) * sizeof *pointers);
}

void block_disconnect(BasicBlock *from, uint32_t successor) {
    BasicBlock *to = from->successors.items[successor];
    uint32_t index = block_edge_index(from, successor);
    EACH_NODE(phi, to->phis) remove_item(phi->inputs, &phi->input_count, index);
    remove_item(to->predecessors.items, &to->predecessors.count, index);
    remove_item(from->successors.items, &from->successors.count, successor);
}

void phi_add_input(Graph *graph, Node *phi, Node *input) {
    if (phi->input_count == phi->capacity) {
        phi->capacity = phi->capacity * 2 + 2;
        phi->inputs = graph_grow(graph, phi->inputs, phi->input_count * sizeof(Node *), phi->capacity * sizeof(Node *));
    }
    phi->inputs[phi->input_count++] = input;
    phi->type |= input->type;
}

Node *phi_new(Graph *graph, BasicBlock *block, Node *value) {
    Node *phi = node_new(graph, IR_PHI, value->rep, 0);
    phi->block = block;
    phi->next = block->phis;
    block->phis = phi;
    for (uint32_t i = 0; i < block->predecessors.count; i++) phi_add_input(graph, phi, value);
    return phi;
}

void block_merge_values(Graph *graph, BasicBlock *block, Node **present, Node *const *incoming, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!present[i]) continue;
        bool is_own_phi = present[i]->op == IR_PHI && present[i]->block == block;
        if (!is_own_phi && present[i] == incoming[i]) continue;
        if (!is_own_phi) present[i] = phi_new(graph, block, present[i]);
        phi_add_input(graph, present[i], incoming[i]);
    }
}

/* Goes back from the back edge, since a block in the loop's range may be on a way out of it. */
static void summarize(Loop *loop, BasicBlock **order) {
    for (uint32_t id = loop->last->id + 1; id-- > loop->header->id;) {
        BasicBlock *block = order[id];
        block->is_member = false;
        VECTOR_EACH (next, &block->successors)
            block->is_member |= (*next)->id <= id || ((*next)->id <= loop->last->id && (*next)->is_member);
        if (!block->is_member) continue;
        loop->effects |= block->effects;
        loop->has_calls |= block->has_calls;
    }
}

static void summarize_block(BasicBlock *block) {
    block->effects = block->has_calls = 0;
    EACH_NODE(node, block->first) {
        if ((node->op == IR_STORE && !node->is_initializing) || node->op == IR_CALL) block->effects |= node->alias;
        block->has_calls |= node->op == IR_CALL && !block->is_cold;
    }
}

void graph_find_loops(Graph *graph) {
    BasicBlock **order = graph_alloc(graph, graph->block_count * sizeof *order);
    graph->block_count = 0;
    EACH_BLOCK(block, graph) order[block->id = graph->block_count++] = block;
    Loop *loop = NULL;
    EACH_BLOCK(block, graph) {
        while (loop && loop->last->id < block->id) loop = loop->outer;
        BasicBlock *last = block->predecessors.count ? block->predecessors.items[block->predecessors.count - 1] : NULL;
        if (last && last->id >= block->id) {
            Loop *outer = loop;
            loop = graph_alloc(graph, sizeof *loop);
            *loop = (Loop){outer, block, last};
            /* An outer loop's last back edge may come from inside this one. */
            for (; outer && outer->last->id < last->id; outer = outer->outer) outer->last = last;
        }
        block->loop = loop;
        if (loop) summarize_block(block);
    }
    EACH_BLOCK(block, graph) {
        if (is_loop_header(block)) summarize(block->loop, order);
    }
}
