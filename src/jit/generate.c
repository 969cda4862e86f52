/* jit/generate.c: machine code for the operations on values, and for a script function's frame and exits.
 * A frame is a CompiledFrame, then the records passed to calls, then the slots. */
#include "jit/compiled.h"
#include "jit/generate_heap.h"

typedef struct ScriptGenerator {
    HeapGenerator base;
    Compiled *compiled;
    Label propagate, deoptimize;
    bool is_linked; /* the frame is on the list from start to end, not just around each call */
    ARENA_LIST(Label) exit_labels;
    ARENA_LIST(uint32_t) exit_starts;
    const State *last_state; /* the last exit serves again while no value has moved */
    uint32_t last_moves;
    ARENA_LIST(Node *) virtuals;
} ScriptGenerator;

static ScriptGenerator *script_of(Generator *g) {
    return (ScriptGenerator *)g;
}

static const Register arguments[] = ARGUMENT_REGISTERS;

#define FRAME_FIELD(name) address_at(STACK_REGISTER, offsetof(CompiledFrame, name))

static Register int_tag(Generator *g) {
    return use(g, graph_word(g->graph, INT_TAG));
}

/* ---- Exits: see jit/compiled.h for the format */

static void put(Generator *g, uint32_t word) {
    g->as->failed |= !VECTOR_PUSH(&compilation_of(g->graph)->cx->memory, &script_of(g)->compiled->exits, word);
}

static uint32_t constant_index(Generator *g, uint64_t bits) {
    enum { RECENT = 10 };
    auto constants = &script_of(g)->compiled->constants;
    for (uint32_t i = constants->count; i-- > 0 && i + RECENT >= constants->count;) {
        if (constants->items[i] == bits) return i;
    }
    g->as->failed |= !VECTOR_PUSH(&compilation_of(g->graph)->cx->memory, constants, bits);
    return constants->count - 1;
}

static void put_place(Generator *g, PlaceKind kind, Rep rep, uint32_t number) {
    put(g, kind | rep << PLACE_REP_SHIFT | number << PLACE_NUMBER_SHIFT);
}

static void put_value(Generator *g, Node *value);

/* Oldest first, so that a later store to the same field wins. */
static void put_stores(Generator *g, Node *store, uint32_t count) {
    /* One without a position was in code that turned out to be unreachable. */
    while (store && (!store->position || store->position > g->allocator.position)) store = store->stores;
    if (!store) {
        put(g, count);
        return;
    }
    put_stores(g, store->stores, count + 1);
    put(g, (uint32_t)store->bits);
    put(g, store->width);
    if (enclosing_allocation(store->inputs[2])) {
        put_place(g, IN_SAME_VIRTUAL, REP_WORD, (uint32_t)store->inputs[2]->inputs[1]->bits);
    } else {
        put_value(g, store->inputs[2]);
    }
}

static void put_virtual(Generator *g, Node *allocation) {
    for (uint32_t i = 0; i < script_of(g)->virtuals.count; i++) {
        if (script_of(g)->virtuals.items[i] != allocation) continue;
        put_place(g, IN_SEEN_VIRTUAL, REP_WORD, i);
        return;
    }
    LIST_PUSH(g->graph, &script_of(g)->virtuals, allocation);
    g->as->failed |= script_of(g)->virtuals.count > MAX_VIRTUALS;
    put_place(g, IN_NEW_VIRTUAL, REP_WORD, allocation->size);
    put(g, constant_index(g, allocation->bits));
    put_stores(g, allocation->stores, 0);
}

static void put_value(Generator *g, Node *value) {
    if (!value) {
        put_place(g, IN_NOWHERE, REP_WORD, 0);
        return;
    }
    value = node_for_exit(value);
    if (value->is_virtual) {
        put_virtual(g, value);
    } else if (is_constant(value)) {
        put_place(g, IN_CONSTANT, value->rep, constant_index(g, value->bits));
    } else if (value->reg != NO_REGISTER) {
        put_place(g, IN_REGISTER, value->rep, value->reg);
    } else {
        assert(value->slot >= 0);
        put_place(g, IN_SLOT, value->rep, (uint32_t)value->slot);
    }
}

static void put_frames(Generator *g, const State *state, uint32_t count) {
    if (!state) {
        put(g, count);
        return;
    }
    put_frames(g, state->outer, count + 1);
    put(g, constant_index(g, cell_value(state->code)));
    put(g, state->offset);
    put(g, state->kind);
    put(g, ((Code *)state->code)->words[state->offset].deopts);
    put_value(g, state->object);
    put(g, state->count);
    for (uint32_t i = 0; i < state->count; i++) {
        put(g, state->entries[i].reg);
        put_value(g, state->entries[i].value);
    }
}

/* Ask after the node's registers have been chosen. */
static Label exit_for(Generator *g, const Node *node) {
    if (!node->state) return script_of(g)->propagate;
    if (node->state != script_of(g)->last_state || g->allocator.moves != script_of(g)->last_moves) {
        script_of(g)->last_state = node->state;
        script_of(g)->last_moves = g->allocator.moves;
        script_of(g)->virtuals.count = 0;
        LIST_PUSH(g->graph, &script_of(g)->exit_labels, asm_label(g->as));
        LIST_PUSH(g->graph, &script_of(g)->exit_starts, script_of(g)->compiled->exits.count);
        put(g, constant_index(g, (uintptr_t)node->reason));
        put_frames(g, node->state, 0);
    }
    return script_of(g)->exit_labels.items[script_of(g)->exit_labels.count - 1];
}

static void write_parameter(Generator *g, Node *node) {
    Register args = use(g, node->inputs[0]), to = define(g, node);
    SlowPath path = slow_path(g);
    asm_branch_memory(g->as, COND_BELOW_EQ, WIDTH_64, address_at(args, offsetof(Args, count)), (int32_t)node->bits,
                      path.start);
    asm_load(g->as, WIDTH_64, to, address_at(args, (int32_t)(offsetof(Args, values) + node->bits * sizeof(Value))));
    begin_slow(g, &path);
    asm_move_immediate(g->as, to, VALUE_UNDEFINED);
    end_slow(g, &path);
}

/* ---- Arithmetic */

/* Leaves the int32 in the second scratch register, or jumps if the double is not exactly one. */
static void float_to_exact_int(Generator *g, Register from, Label inexact) {
    Assembler *as = g->as;
    asm_float_to_int(as, SECOND_SCRATCH_REGISTER, from, inexact);
    asm_move(as, SCRATCH_REGISTER, from);
    asm_scalar(as, SCALAR_FROM_I32, WIDTH_F64, FLOAT_SCRATCH_REGISTER, SECOND_SCRATCH_REGISTER, NO_REGISTER);
    /* Comparing the bits tells -0 from 0 too. */
    asm_move(as, SECOND_SCRATCH_REGISTER, FLOAT_SCRATCH_REGISTER);
    asm_branch(as, COND_NE, WIDTH_64, SCRATCH_REGISTER, SECOND_SCRATCH_REGISTER, inexact);
    asm_float_to_int(as, SECOND_SCRATCH_REGISTER, FLOAT_SCRATCH_REGISTER, inexact);
}

/* From a value that is not an int32; exits if it is not a double either. */
static void unbox_double(Generator *g, Register to, Register from, Label exit) {
    asm_branch(g->as, COND_NO_BITS, WIDTH_64, from, INT_TAG_REGISTER, exit);
    asm_alu(g->as, ALU_ADD, WIDTH_64, SCRATCH_REGISTER, from, INT_TAG_REGISTER);
    asm_move(g->as, to, SCRATCH_REGISTER);
}

static void truncate_float(Generator *g, Register to, Register from) {
    SlowPath path = slow_path(g);
    asm_float_to_int(g->as, SCRATCH_REGISTER, from, path.start);
    begin_slow(g, &path);
    asm_move(g->as, SCRATCH_REGISTER, from);
    call_thunk(g, THUNK_TRUNCATE);
    end_slow(g, &path);
    asm_move32(g->as, to, SCRATCH_REGISTER);
}

static void write_unbox(Generator *g, Node *node) {
    Assembler *as = g->as;
    Register tag = int_tag(g), from = use(g, node->inputs[0]), to = define(g, node);
    bool is_int = node_is(node->inputs[0], MAY_INT), is_float = node->op == IR_UNBOX_FLOAT;
    Label exit = is_int ? 0 : exit_for(g, node);
    SlowPath path = slow_path(g);
    if (!is_int) asm_branch(as, is_float ? COND_ABOVE_EQ : COND_BELOW, WIDTH_64, from, tag, path.start);
    if (is_float && !is_int) {
        unbox_double(g, to, from, exit);
        begin_slow(g, &path);
    }
    if (is_float) asm_scalar(as, SCALAR_FROM_I32, WIDTH_F64, to, from, NO_REGISTER);
    if (!is_float) asm_move32(as, to, from);
    if (is_int) return;
    if (!is_float) {
        begin_slow(g, &path);
        unbox_double(g, FLOAT_SCRATCH_REGISTER, from, exit);
        if (node->op == IR_UNBOX_TRUNCATED) {
            truncate_float(g, to, FLOAT_SCRATCH_REGISTER);
        } else {
            float_to_exact_int(g, FLOAT_SCRATCH_REGISTER, exit);
            asm_move32(as, to, SECOND_SCRATCH_REGISTER);
        }
    }
    end_slow(g, &path);
}

static void write_box_float(Generator *g, Node *node) {
    Assembler *as = g->as;
    Register tag = int_tag(g), from = use(g, node->inputs[0]), to = define(g, node);
    Label inexact = asm_label(as), done = asm_label(as);
    if (node->op == IR_BOX_NUMBER) {
        float_to_exact_int(g, from, inexact);
        asm_move32(as, to, SECOND_SCRATCH_REGISTER);
        asm_alu(as, ALU_OR, WIDTH_64, to, to, tag);
        asm_jump(as, done);
    }
    asm_bind(as, inexact);
    asm_move(as, to, from);
    asm_alu(as, ALU_SUB, WIDTH_64, to, to, tag);
    asm_bind(as, done);
}

static void write_divide(Generator *g, Node *node) {
    Assembler *as = g->as;
    Node *right = node->inputs[1];
    bool is_known = is_constant(right) && (int32_t)right->bits > 0;
    Register a = use(g, node->inputs[0]), b = is_known ? NO_REGISTER : use(g, right), to = define(g, node);
    if (!is_known) {
        asm_scalar(as, node->variant ? SCALAR_REMAINDER_UNSIGNED : SCALAR_DIVIDE_UNSIGNED, WIDTH_32, to, a, b);
        return;
    }
    /* For a dividend below 2^31, multiplying by a rounded-up reciprocal is exact and fits 64 bits. */
    int32_t shift = 31 + (right->bits > 1 ? 64 - __builtin_clzll(right->bits - 1) : 0);
    asm_move_immediate(as, SCRATCH_REGISTER, ((uint64_t)1 << shift) / right->bits + 1);
    asm_alu(as, ALU_MUL, WIDTH_64, SCRATCH_REGISTER, SCRATCH_REGISTER, a);
    asm_alu_immediate(as, ALU_SHR, WIDTH_64, node->variant ? SCRATCH_REGISTER : to, SCRATCH_REGISTER, shift);
    if (!node->variant) return;
    asm_alu_immediate(as, ALU_MUL, WIDTH_32, SCRATCH_REGISTER, SCRATCH_REGISTER, (int32_t)right->bits);
    asm_alu(as, ALU_SUB, WIDTH_32, to, a, SCRATCH_REGISTER);
}

static void write_unary(Generator *g, Node *node) {
    Assembler *as = g->as;
    Register from = use(g, node->inputs[0]), to = define(g, node);
    switch (node->op) {
    case IR_INT_TO_FLOAT:
        asm_scalar(as, node->width == WIDTH_64 ? SCALAR_FROM_I64 : SCALAR_FROM_I32, WIDTH_F64, to, from, NO_REGISTER);
        break;
    case IR_TRUNCATE: truncate_float(g, to, from); break;
    case IR_BOX_INT: asm_alu(as, ALU_ADD, WIDTH_64, to, from, int_tag(g)); break;
    case IR_FLOAT_TO_INT:
        float_to_exact_int(g, from, exit_for(g, node));
        asm_move32(as, to, SECOND_SCRATCH_REGISTER);
        break;
    default: {
        SlowPath path = slow_path(g);
        asm_move(as, to, from);
        asm_branch(as, COND_NE, WIDTH_F64, to, to, path.start);
        begin_slow(g, &path);
        asm_move_literal(as, WIDTH_F64, to, VALUE_NAN - DOUBLE_OFFSET, 0);
        end_slow(g, &path);
    }
    }
}

static void write_node(Generator *g, Node *node) {
    switch (node->op) {
    case IR_PARAMETER: write_parameter(g, node); break;
    case IR_BARRIER: write_barrier(g, node, node->inputs[1] && node_is(node->inputs[1], MAY_CELL)); break;
    case IR_ALLOCATE: write_allocate(g, node); break;
    case IR_DIVIDE: write_divide(g, node); break;
    case IR_BOX_FLOAT:
    case IR_BOX_NUMBER: write_box_float(g, node); break;
    case IR_UNBOX_INT:
    case IR_UNBOX_FLOAT:
    case IR_UNBOX_TRUNCATED: write_unbox(g, node); break;
    default: write_unary(g, node);
    }
}

/* ---- Calls and frames */

static void link_frame(Generator *g) {
    asm_load(g->as, WIDTH_64, SCRATCH_REGISTER, CONTEXT_FIELD(frame));
    asm_store(g->as, WIDTH_64, FRAME_FIELD(caller), SCRATCH_REGISTER);
    asm_store(g->as, WIDTH_64, CONTEXT_FIELD(frame), STACK_REGISTER);
}

static void unlink_frame(Generator *g) {
    asm_load(g->as, WIDTH_64, SCRATCH_REGISTER, FRAME_FIELD(caller));
    asm_store(g->as, WIDTH_64, CONTEXT_FIELD(frame), SCRATCH_REGISTER);
}

static void write_site(Generator *g, const Node *node, bool is_after) {
    if (!is_after) asm_store_immediate(g->as, WIDTH_32, FRAME_FIELD(site), (int32_t)node->site - 1);
    if (!script_of(g)->is_linked) (is_after ? unlink_frame : link_frame)(g);
}

static void write_exits(Generator *g, Label unlinked) {
    enum { DUMP_SIZE = REGISTER_COUNT * sizeof(Value) };
    Assembler *as = g->as;
    asm_bind(as, script_of(g)->propagate);
    asm_move_immediate(as, RESULT_REGISTER, EXCEPTION);
    asm_jump(as, g->epilogue);
    if (!script_of(g)->exit_labels.count) return;
    for (uint32_t i = 0; i < script_of(g)->exit_labels.count; i++) {
        asm_bind(as, script_of(g)->exit_labels.items[i]);
        asm_move_immediate(as, SCRATCH_REGISTER, script_of(g)->exit_starts.items[i]);
        asm_jump(as, script_of(g)->deoptimize);
    }
    asm_bind(as, script_of(g)->deoptimize);
    asm_alu_immediate(as, ALU_SUB, WIDTH_64, STACK_REGISTER, STACK_REGISTER, DUMP_SIZE);
    transfer_registers(as, g->allocator.touched, sizeof(Value), true);
    asm_move(as, arguments[0], CONTEXT_REGISTER);
    asm_alu_immediate(as, ALU_ADD, WIDTH_64, arguments[1], STACK_REGISTER, DUMP_SIZE);
    asm_move(as, arguments[2], STACK_REGISTER);
    asm_move(as, arguments[3], SCRATCH_REGISTER);
    asm_move_immediate(as, SCRATCH_REGISTER, (uintptr_t)deoptimize);
    asm_call_register(as, SCRATCH_REGISTER);
    asm_alu_immediate(as, ALU_ADD, WIDTH_64, STACK_REGISTER, STACK_REGISTER, DUMP_SIZE);
    asm_jump(as, unlinked);
}

/* Returns the size of the frame. */
static uint32_t write_function(Generator *g) {
    Assembler *as = g->as;
    bool has_sites = false;
    script_of(g)->is_linked =
        compilation_of(g->graph)->cx->options.is_profiled || compilation_of(g->graph)->links_frame;
    EACH_BLOCK(block, g->graph) {
        EACH_NODE(node, block->first) {
            has_sites |= node->op == IR_CALL && node->site;
            script_of(g)->is_linked |= node->op == IR_CALL && node->site && !block->is_cold;
        }
    }
    asm_move(as, CONTEXT_REGISTER, arguments[0]);
    asm_move_immediate(as, INT_TAG_REGISTER, INT_TAG);
    asm_alu_immediate(as, ALU_ADD, WIDTH_64, NOT_CELL_REGISTER, INT_TAG_REGISTER, NOT_CELL_MASK - INT_TAG);
    asm_move_immediate(as, SCRATCH_REGISTER, cell_value(script_of(g)->compiled));
    asm_store(as, WIDTH_64, FRAME_FIELD(compiled), SCRATCH_REGISTER);
    if (compilation_of(g->graph)->keeps_entry) asm_store(as, WIDTH_64, FRAME_FIELD(entry), arguments[1]);
    if (has_sites || compilation_of(g->graph)->checks_validity)
        asm_store_immediate(as, WIDTH_32, FRAME_FIELD(is_invalid), false);
    if (script_of(g)->is_linked) link_frame(g);
    generator_write_blocks(g);
    Label unlinked = asm_label(as);
    asm_bind(as, g->epilogue);
    if (script_of(g)->is_linked) unlink_frame(g);
    asm_bind(as, unlinked);
    uint32_t size = generator_write_frame(g, register_bit(CONTEXT_REGISTER) | register_bit(INT_TAG_REGISTER) |
                                                 register_bit(NOT_CELL_REGISTER));
    write_exits(g, unlinked);
    write_thunks(g);
    return size;
}

bool graph_generate(Graph *graph, Compiled *compiled) {
    constexpr uint32_t MAX_FRAME_SIZE = 16 << 10; /* well within the margin of the stack check */
    ScriptGenerator script = {.compiled = compiled};
    Generator *g = &script.base.generator;
    generator_init(g, graph);
    script.propagate = asm_label(g->as);
    script.deoptimize = asm_label(g->as);
    return write_function(g) < MAX_FRAME_SIZE &&
           asm_finish(g->as, &compilation_of(graph)->cx->jit->space, &compiled->machine);
}

static Register find_pinned(const Node *constant) {
    if (constant->rep != REP_WORD) return NO_REGISTER;
    return constant->bits == INT_TAG         ? INT_TAG_REGISTER
           : constant->bits == NOT_CELL_MASK ? NOT_CELL_REGISTER
                                             : NO_REGISTER;
}

static void describe_constant(Graph *graph, Text *text, const Node *constant) {
    Context *cx = compilation_of(graph)->cx;
    if (!node_is(constant, MAY_VALUE)) {
        text_printf(text, constant->type == MAY_HOLE ? " hole" : " @%u", constant->id);
        return;
    }
    text_printf(text, " `");
    text_append_chars(text, string_chars(cx, string_format(cx, "%V", constant->bits)));
    text_printf(text, "`");
}

const Frontend javascript_frontend = {
    .fold = value_fold,
    .number = value_number,
    .evaluate = value_evaluate,
    .find_pinned = find_pinned,
    .describe_constant = describe_constant,
    .write_node = write_node,
    .get_exit = exit_for,
    .write_site = write_site,
    .op_names = (const char *const[]){VALUE_OPS(AS_OP_NAME)},
    .general_registers = GENERAL_REGISTERS,
    .indexed_aliases = ALIAS_ELEMENT | ALIAS_BYTES,
};
