#include "jit/generate_heap.h"

void graph_remove_barriers(Graph *graph) {
    graph_find_loops(graph);
    EACH_BLOCK(block, graph) {
        const Node *newest =
            block->predecessors.count && !is_loop_header(block) ? block->predecessors.items[0]->facts : nullptr;
        VECTOR_EACH (from, &block->predecessors) newest = (*from)->facts == newest ? newest : nullptr;
        for (Node **link = &block->first, *node; (node = *link);) {
            if (node->op == IR_CALL) newest = nullptr;
            if (node->op == IR_ALLOCATE && !node->is_virtual) newest = node;
            if (node->op == IR_BARRIER && node_resolve(node->inputs[0]) == newest) {
                *link = node->next;
            } else {
                link = &node->next;
            }
        }
        block->facts = (void *)newest;
    }
}

void call_thunk(Generator *g, Thunk thunk) {
    Label *label = &((HeapGenerator *)g)->thunks[thunk];
    if (!*label) *label = asm_label(g->as);
    asm_call_label(g->as, *label);
}

void write_barrier(Generator *g, Node *node, bool is_cell) {
    Assembler *as = g->as;
    Register regs[4];
    for (uint32_t i = 0; i < 4; i++) regs[i] = node->inputs[i] ? use(g, node->inputs[i]) : NO_REGISTER;
    Node *value = node->inputs[1];
    SlowPath path = slow_path(g);
    asm_branch_memory(as, COND_EQ, WIDTH_U8, address_at(regs[0], offsetof(Cell, age)), AGE_OLD, path.start);
    begin_slow(g, &path);
    if (value && !is_cell) {
        asm_move_immediate(as, SCRATCH_REGISTER, NOT_CELL_MASK);
        asm_branch(as, COND_ANY_BITS, WIDTH_64, regs[1], SCRATCH_REGISTER, path.back);
        asm_branch_immediate(as, COND_EQ, WIDTH_64, regs[1], 0, path.back);
    }
    if (value) {
        /* An old value matters only to incremental marking. */
        Label matters = asm_label(as);
        asm_branch_memory(as, COND_EQ, WIDTH_U8, address_at(regs[1], offsetof(Cell, age)), AGE_YOUNG, matters);
        asm_branch_memory(as, COND_EQ, WIDTH_U8, CONTEXT_FIELD(heap.cycle.is_on), false, path.back);
        asm_bind(as, matters);
    }
    asm_move(as, SCRATCH_REGISTER, regs[0]);
    if (node->inputs[2]) asm_load_address(as, SECOND_SCRATCH_REGISTER, (Address){regs[2], regs[3], 3, 0});
    call_thunk(g, node->inputs[2] ? THUNK_REMEMBER_SLOT : THUNK_REMEMBER);
    end_slow(g, &path);
}

void write_allocate(Generator *g, Node *node) {
    Assembler *as = g->as;
    Register cell = define(g, node);
    int32_t run = (int32_t)(offsetof(Context, heap.runs) + (node->size / GRANULE - 1) * sizeof(Run));
    SlowPath path = slow_path(g);
    asm_load(as, WIDTH_64, cell, address_at(CONTEXT_REGISTER, run));
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, address_at(CONTEXT_REGISTER, run + (int32_t)offsetof(Run, limit)));
    asm_branch(as, COND_EQ, WIDTH_64, cell, SCRATCH_REGISTER, path.start);
    asm_alu_immediate(as, ALU_ADD, WIDTH_64, SCRATCH_REGISTER, cell, node->size);
    asm_store(as, WIDTH_64, address_at(CONTEXT_REGISTER, run), SCRATCH_REGISTER);
    begin_slow(g, &path);
    asm_move_immediate(as, SCRATCH_REGISTER, node->size);
    call_thunk(g, THUNK_ALLOCATE);
    asm_move(as, cell, SCRATCH_REGISTER);
    end_slow(g, &path);
    asm_move_immediate(as, SCRATCH_REGISTER, node->bits);
    asm_store(as, WIDTH_64, address_at(cell, 0), SCRATCH_REGISTER);
}

static void *allocate_slowly(Context *cx, size_t size) {
    return heap_alloc_slow(&cx->heap, size, false);
}

static uint32_t truncate_slowly(Context *cx, uint64_t bits) {
    return (uint32_t)double_to_int32(as_double(bits + DOUBLE_OFFSET));
}

void transfer_registers(Assembler *as, RegisterSet set, int32_t stride, bool stores) {
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Address address = address_at(STACK_REGISTER, reg * stride);
        Width width = stride > 8 && is_float_register(reg) ? WIDTH_V128 : WIDTH_64;
        if ((set & register_bit(reg)) && stores) asm_store(as, width, address, reg);
        if ((set & register_bit(reg)) && !stores) asm_load(as, width, reg, address);
    }
}

static void write_thunk(Generator *g, Thunk thunk) {
    static_assert(offsetof(Context, heap) == 0, "a context serves as its heap");
    static const void *const functions[THUNK_COUNT] = {allocate_slowly, heap_remember, heap_remember_slot,
                                                       truncate_slowly};
    static const Register arguments[] = ARGUMENT_REGISTERS;
    Assembler *as = g->as;
    RegisterSet lost = g->allocator.touched & ~(RegisterSet)PRESERVED_REGISTERS, floats = lost & FLOAT_REGISTERS;
    int32_t stride = g->has_vectors ? 16 : 8;
    uint32_t size = floats ? REGISTER_COUNT * (uint32_t)stride : 0;
    asm_bind(as, ((HeapGenerator *)g)->thunks[thunk]);
    asm_enter(as, lost & ~floats, size);
    transfer_registers(as, floats, stride, true);
    asm_move(as, arguments[0], CONTEXT_REGISTER);
    asm_move(as, arguments[1], SCRATCH_REGISTER);
    asm_move(as, arguments[2], SECOND_SCRATCH_REGISTER);
    asm_move_immediate(as, SCRATCH_REGISTER, (uintptr_t)functions[thunk]);
    asm_call_register(as, SCRATCH_REGISTER);
    asm_move(as, SCRATCH_REGISTER, RESULT_REGISTER);
    transfer_registers(as, floats, stride, false);
    asm_epilogue(as, lost & ~floats, size);
}

void write_thunks(Generator *g) {
    for (Thunk thunk = 0; thunk < THUNK_COUNT; thunk++) {
        if (((HeapGenerator *)g)->thunks[thunk]) write_thunk(g, thunk);
    }
}
