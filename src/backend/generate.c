#include "backend/generate.h"

static Label exit_for(Generator *g, const Node *node) {
    return g->graph->frontend->get_exit(g, node);
}

static void write_site(Generator *g, const Node *node, bool is_after) {
    if (node->site) g->graph->frontend->write_site(g, node, is_after);
}

/* ---- Memory and arithmetic */

static Address address_of(Generator *g, Node *node) {
    Register base = use(g, node->inputs[0]);
    return (Address){base, node->inputs[1] ? use(g, node->inputs[1]) : NO_REGISTER, node->variant, (int32_t)node->bits};
}

static void write_store(Generator *g, Node *node) {
    Address address = address_of(g, node);
    Node *value = node->inputs[2];
    Register from = is_immediate(value) ? NO_REGISTER : use(g, value);
    write_site(g, node, false);
    if (from == NO_REGISTER) {
        asm_store_immediate(g->as, node->width, address, (int32_t)value->bits);
    } else {
        asm_store(g->as, node->width, address, from);
    }
}

static void write_alu_with_load(Generator *g, Node *node) {
    Address address = g->folded;
    g->allocator.locked |=
        register_bit(address.base) | (address.index == NO_REGISTER ? 0 : register_bit(address.index));
    Register a = use(g, node->inputs[0]);
    /* The result may take over the first operand's register, but none of the address's. */
    RegisterSet locked = g->allocator.locked;
    g->allocator.locked = register_bit(a);
    g->allocator.reserved = locked & ~register_bit(a);
    Register to = define(g, node);
    g->allocator.reserved = 0;
    asm_alu_memory(g->as, node->variant, node->width, to, a, address);
}

static void write_alu(Generator *g, Node *node) {
    Node *right = node->inputs[1];
    if (right->is_folded) {
        write_alu_with_load(g, node);
        return;
    }
    Register a = use(g, node->inputs[0]), b = is_immediate(right) ? NO_REGISTER : use(g, right), to = define(g, node);
    if (node->op == IR_ALU_CHECKED) {
        asm_alu_checked(g->as, node->variant, to, a, b, (int32_t)right->bits, exit_for(g, node));
    } else if (b == NO_REGISTER) {
        asm_alu_immediate(g->as, node->variant, node->width, to, a, (int32_t)right->bits);
    } else {
        asm_alu(g->as, node->variant, node->width, to, a, b);
    }
}

static void write_scalar(Generator *g, Node *node) {
    Node *right = node->input_count > 1 ? node->inputs[1] : nullptr;
    Register a = use(g, node->inputs[0]), b = right ? use(g, right) : NO_REGISTER;
    if (node->op == IR_SCALAR) {
        asm_scalar(g->as, node->variant, node->width, define(g, node), a, b);
    } else {
        asm_vector(g->as, node->variant, node->width, define(g, node), a, b, (uint32_t)node->bits);
    }
}

static void write_scaled_add(Generator *g, Node *node) {
    Node *base = node->inputs[0];
    Address sum = {is_immediate(base) ? NO_REGISTER : use(g, base), NO_REGISTER, node->variant,
                   is_immediate(base) ? (int32_t)base->bits : 0};
    sum.index = use(g, node->inputs[1]);
    asm_scaled_add(g->as, node->width, define(g, node), sum);
}

/* ---- Tests and control */

typedef struct Operands {
    Register a, b; /* NO_REGISTER for the address, and for the immediate */
    Address address;
} Operands;

/* Makes the load the second operand, if the operation allows that. */
static bool fold_into_alu(const Node *load, Node *alu) {
    Node **inputs = alu->inputs;
    if (alu->width != load->width || alu->variant >= ALU_SHL || is_constant(inputs[0]) || is_constant(inputs[1]))
        return false;
    if (inputs[0] == load && alu->variant != ALU_SUB && alu->variant != ALU_DIV) {
        inputs[0] = inputs[1];
        inputs[1] = (Node *)load;
    }
    return inputs[1] == load;
}

/* A load can be part of the operation that follows it, if nothing else uses its value. */
static bool can_fold(const Node *load) {
    Node *next = load->next;
    if (next->op == IR_ALU && load->use_count == 1 && load->end == next->position && !load->is_derived)
        return fold_into_alu(load, next);
    if (load->use_count != 1 || load->end != next->position || (next->op != IR_CHECK && next->op != IR_BRANCH))
        return false;
    const Node *right = next->inputs[1];
    if (next->inputs[0] != load || !is_immediate(right)) return false;
    /* A test of bits may access only some of the bytes. */
    if (load->site && load->width != WIDTH_U8 && next->variant >= COND_NO_BITS) return false;
    if (load->width == WIDTH_32 || load->width == WIDTH_64) return load->width == next->width;
    bool is_signed = next->variant >= COND_LT && next->variant <= COND_LE;
    return !is_signed && (load->width == WIDTH_U8 || load->width == WIDTH_U16) && right->bits <= INT8_MAX;
}

static Operands test_operands(Generator *g, Node *node) {
    Operands operands = {NO_REGISTER, NO_REGISTER, g->folded};
    if (!node->inputs[0]->is_folded) operands.a = use(g, node->inputs[0]);
    if (!is_immediate(node->inputs[1])) operands.b = use(g, node->inputs[1]);
    return operands;
}

static void write_test(Generator *g, const Node *node, Operands operands, bool expected, Label target) {
    Condition condition = expected ? node->variant : condition_negate(node->variant, node->width);
    int32_t immediate = (int32_t)node->inputs[1]->bits;
    if (operands.a == NO_REGISTER) {
        asm_branch_memory(g->as, condition, node->inputs[0]->width, operands.address, immediate, target);
    } else if (operands.b == NO_REGISTER) {
        asm_branch_immediate(g->as, condition, node->width, operands.a, immediate, target);
    } else {
        asm_branch(g->as, condition, node->width, operands.a, operands.b, target);
    }
}

static void write_compare(Generator *g, Node *node) {
    Operands operands = test_operands(g, node);
    Register to = define(g, node);
    asm_compare(g->as, node->variant, node->width, to, operands.a, operands.b, (int32_t)node->inputs[1]->bits);
    if (node->bits) asm_alu_immediate(g->as, ALU_OR, WIDTH_32, to, to, (int32_t)node->bits);
}

static void write_select(Generator *g, Node *node) {
    Operands operands = test_operands(g, node);
    Register if_true = use(g, node->inputs[2]), if_false = use(g, node->inputs[3]);
    /* A float result is written before the test. */
    Register to = allocator_define(&g->allocator, node, node->width >= WIDTH_F32);
    if (!is_float_register(to)) {
        asm_select(g->as, node->variant, node->width, to, operands.a, operands.b, (int32_t)node->inputs[1]->bits,
                   if_true, if_false);
        return;
    }
    Label done = asm_label(g->as);
    if (to != if_true) asm_move(g->as, to, if_false);
    write_test(g, node, operands, to == if_true, done);
    asm_move(g->as, to, to == if_true ? if_false : if_true);
    asm_bind(g->as, done);
}

static const BasicBlock *falls_into(const BasicBlock *block) {
    const BasicBlock *next = block->next;
    /* A hot block between two cold ones may write its slow paths between them. */
    if (block->is_cold) return next && next->is_cold ? next : NULL;
    while (next && next->is_cold) next = next->next;
    return next;
}

static void write_edge(Generator *g, BasicBlock *block, uint32_t successor, bool may_fall) {
    allocator_take_edge(&g->allocator, successor);
    const BasicBlock *target = block->successors.items[successor];
    if (!may_fall || target != falls_into(block)) asm_jump(g->as, target->label);
}

static void write_branch(Generator *g, Node *node, Operands operands) {
    BasicBlock *block = node->block, **targets = block->successors.items;
    /* The conditional jump goes to the one that does not come next. */
    uint32_t away = targets[0] == falls_into(block) || (targets[1]->is_cold && !targets[0]->is_cold);
    if (!allocator_edge_has_moves(&g->allocator, away)) {
        write_test(g, node, operands, away == 0, targets[away]->label);
    } else if (targets[away]->is_cold) {
        SlowPath path = slow_path(g);
        write_test(g, node, operands, away == 0, path.start);
        begin_slow(g, &path);
        write_edge(g, block, away, false);
        end_slow(g, &path);
    } else {
        Label other = asm_label(g->as);
        write_test(g, node, operands, away != 0, other);
        write_edge(g, block, away, false);
        asm_bind(g->as, other);
    }
    write_edge(g, block, !away, true);
}

static void write_switch(Generator *g, Node *node) {
    BasicBlock *block = node->block;
    Register index = use(g, node->inputs[0]);
    Label *labels = graph_alloc(g->graph, block->successors.count * sizeof *labels);
    for (uint32_t i = 0; i < block->successors.count; i++) {
        labels[i] = allocator_edge_has_moves(&g->allocator, i) ? asm_label(g->as) : block->successors.items[i]->label;
    }
    Label *targets = node->cases ? graph_alloc(g->graph, node->bits * sizeof *targets) : labels;
    for (uint32_t i = 0; node->cases && i < node->bits; i++) targets[i] = labels[node->cases[i]];
    asm_jump_table(g->as, index, targets, node->cases ? (uint32_t)node->bits : block->successors.count);
    for (uint32_t i = 0; i < block->successors.count; i++) {
        if (labels[i] == block->successors.items[i]->label) continue;
        asm_bind(g->as, labels[i]);
        write_edge(g, block, i, false);
    }
}

static void write_catch(Generator *g, Node *node) {
    SlowPath path = slow_path(g);
    begin_slow(g, &path);
    g->graph->frontend->write_handler(g);
    write_edge(g, node->block, 1, false);
    g->as->is_cold = path.was_cold;
    asm_bind(g->as, path.back);
    write_edge(g, node->block, 0, true);
}

/* ---- Calls */

static void write_call(Generator *g, Node *node) {
    static const Register arguments[] = ARGUMENT_REGISTERS;
    Register targets[1 + COUNT_OF(arguments) + FLOAT_ARGUMENT_COUNT] = {CALL_TARGET_REGISTER};
    for (uint32_t i = 1, words = 0, floats = 0; i < node->input_count; i++)
        targets[i] =
            node->inputs[i]->rep >= REP_FLOAT ? (Register)(FLOAT_RESULT_REGISTER + floats++) : arguments[words++];
    allocator_prepare_call(&g->allocator, node->variant & CALL_CATCHES ? 0 : PRESERVED_REGISTERS, node->inputs, targets,
                           node->input_count);
    if (node->op == IR_TAIL_CALL) {
        if (!g->tail_call) g->tail_call = asm_label(g->as);
        asm_jump(g->as, g->tail_call);
        return;
    }
    write_site(g, node, false);
    if (node->variant & CALL_INDIRECT) {
        asm_call_memory(g->as, address_at(CALL_TARGET_REGISTER, 0));
    } else {
        asm_call_register(g->as, CALL_TARGET_REGISTER);
    }
    write_site(g, node, true);
    /* C leaves the upper bits of a narrow result undefined. */
    if (node->rep == REP_INT && !(node->variant & CALL_INDIRECT))
        asm_alu_immediate(g->as, ALU_AND, WIDTH_32, RESULT_REGISTER, RESULT_REGISTER,
                          node->width == WIDTH_U8 ? UINT8_MAX : -1);
    if (node->rep)
        allocator_define_in(&g->allocator, node, node->rep >= REP_FLOAT ? FLOAT_RESULT_REGISTER : RESULT_REGISTER);
}

static void write_return(Generator *g, Node *node) {
    Register target = node->input_count && node->inputs[0]->rep >= REP_FLOAT ? FLOAT_RESULT_REGISTER : RESULT_REGISTER;
    allocator_prepare_call(&g->allocator, ~(RegisterSet)0, node->inputs, &target, node->input_count);
    if (node->block->is_cold || falls_into(node->block)) asm_jump(g->as, g->epilogue);
}

static void write_load(Generator *g, Node *node) {
    g->folded = address_of(g, node);
    node->is_folded = can_fold(node);
    Register to = node->is_folded ? NO_REGISTER : define(g, node);
    write_site(g, node, false);
    if (!node->is_folded) asm_load(g->as, node->width, to, g->folded);
}

static void write_set_fixed(Generator *g, Register reg, Node *value) {
    if (is_constant(value)) {
        load_constant(g->as, reg, value);
    } else {
        asm_move(g->as, reg, use(g, value));
    }
}

static void write_node(Generator *g, Node *node) {
    g->has_vectors |= node->rep == REP_VECTOR;
    switch (node->op) {
    case IR_ARGUMENT: allocator_define_in(&g->allocator, node, (Register)node->bits); break;
    case IR_LOAD: write_load(g, node); break;
    case IR_STORE: write_store(g, node); break;
    case IR_SET_FIXED: write_set_fixed(g, (Register)node->bits, node->inputs[0]); break;
    case IR_COPY: asm_move(g->as, define(g, node), (Register)node->inputs[0]->bits); break;
    case IR_FENCE: asm_fence(g->as); break;
    case IR_ALU:
    case IR_ALU_CHECKED: write_alu(g, node); break;
    case IR_SCALED_ADD: write_scaled_add(g, node); break;
    case IR_SCALAR:
    case IR_VECTOR: write_scalar(g, node); break;
    case IR_COMPARE: write_compare(g, node); break;
    case IR_SELECT: write_select(g, node); break;
    case IR_CHECK: {
        Operands operands = test_operands(g, node);
        write_test(g, node, operands, false, exit_for(g, node));
        break;
    }
    case IR_CALL:
    case IR_TAIL_CALL: write_call(g, node); break;
    case IR_JUMP: write_edge(g, node->block, 0, true); break;
    case IR_BRANCH: write_branch(g, node, test_operands(g, node)); break;
    case IR_SWITCH: write_switch(g, node); break;
    case IR_CATCH: write_catch(g, node); break;
    case IR_EXIT: asm_jump(g->as, exit_for(g, node)); break;
    case IR_RETURN: write_return(g, node); break;
    default: g->graph->frontend->write_node(g, node);
    }
}

void generator_init(Generator *g, Graph *graph) {
    *g = (Generator){graph, &graph->assembler};
    asm_init(g->as, graph->arena.memory);
    allocator_init(&g->allocator, graph, g->as);
    assert(graph_verify_liveness(graph));
    g->epilogue = asm_label(g->as);
}

void generator_write_blocks(Generator *g) {
    EACH_BLOCK(block, g->graph) block->label = asm_label(g->as);
    EACH_BLOCK(block, g->graph) {
        g->as->is_cold = block->is_cold;
        if (is_loop_header(block) && !block->is_cold) asm_align_loop(g->as);
        asm_bind(g->as, block->label);
        allocator_start_block(&g->allocator, block);
        EACH_NODE(phi, block->phis) g->has_vectors |= phi->rep == REP_VECTOR;
        EACH_NODE(node, block->first) {
            allocator_start_node(&g->allocator, node);
            /* A store into a virtual cell changes what the next exit must make. */
            g->allocator.moves += node->is_virtual;
            if (!node->is_virtual) write_node(g, node);
        }
    }
    g->as->is_cold = false;
}

uint32_t generator_write_frame(Generator *g, RegisterSet also_saved) {
    Assembler *as = g->as;
    RegisterSet saved = (g->allocator.touched & PRESERVED_REGISTERS) | also_saved;
    uint32_t size = (g->allocator.first_slot + g->allocator.slot_count) * sizeof(uint64_t);
    asm_epilogue(as, saved, size);
    if (g->tail_call) {
        asm_bind(as, g->tail_call);
        asm_leave(as, saved, size);
        asm_jump_memory(as, address_at(CALL_TARGET_REGISTER, 0));
    }
    as->is_cold = true;
    asm_prologue(as, saved, size);
    return asm_frame_size(saved, size);
}
