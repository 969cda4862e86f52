/* wasm/compile/function.c: a body's instructions, its locals and the globals. */
#include "wasm/compile/builder.h"

/* Each join merges every SSA local, so bounding their product with the body's size makes compilation linear. */
constexpr uint32_t MIN_SSA_LOCALS = 256;
constexpr uint32_t SSA_BUDGET = 16 << 20;
constexpr uint32_t MAX_SEARCHED_ASSIGNMENTS = 4096;

/* ---- Locals */

static size_t get_frame_offset(const FunctionState *function, uint32_t index) {
    return (index - function->ssa_count) * sizeof(WasmValue);
}

Node *get_local(WasmBuilder *b, uint32_t index) {
    const FunctionState *function = b->function;
    if (index < function->ssa_count) return function->locals[index];
    ValueType type = function->local_types[index];
    return set_value_type(
        emit_load(b, get_type_width(type), b->graph.stack, get_frame_offset(function, index), ALIAS_FRAME), type);
}

void set_local(WasmBuilder *b, uint32_t index, Node *value) {
    const FunctionState *function = b->function;
    if (index < function->ssa_count) {
        function->locals[index] = value;
    } else {
        emit_store(b, get_type_width(function->local_types[index]), b->graph.stack, get_frame_offset(function, index),
                   value, ALIAS_FRAME);
    }
}

static void declare_locals(WasmBuilder *b, const FunctionEntry *entry) {
    FunctionState *function = b->function;
    TypeList parameters = entry->type->parameters;
    ARENA_LIST(ValueType) types = {};
    for (uint32_t i = 0; i < parameters.count; i++) LIST_PUSH(&b->graph, &types, parameters.items[i]);
    for (uint32_t group_count = read_u32(&function->reader); group_count; group_count--) {
        uint32_t count = read_u32(&function->reader);
        for (ValueType type = read_value_type(&function->reader); count; count--) LIST_PUSH(&b->graph, &types, type);
    }
    function->local_types = types.items;
    function->local_count = types.count;
    function->ssa_count = MIN(types.count, MAX(MIN_SSA_LOCALS, SSA_BUDGET / entry->body.size));
    /* An inlined function is too small to have any in the frame. */
    b->graph.outgoing_size += (uint32_t)get_frame_offset(function, types.count);
    function->locals = graph_alloc(&b->graph, function->ssa_count * sizeof(Node *));
    Node **arguments = pop_operands(b, parameters.count);
    for (uint32_t i = 0; i < types.count; i++)
        set_local(b, i, i < parameters.count ? arguments[i] : get_default_value(b, types.items[i]));
}

static bool opens_block(uint32_t opcode) {
    return opcode == WASM_BLOCK || opcode == WASM_LOOP || opcode == WASM_IF || opcode == WASM_TRY ||
           opcode == WASM_TRY_TABLE;
}

static bool closes_block(uint32_t opcode) {
    return opcode == WASM_END || opcode == WASM_DELEGATE;
}

/* Lists the assignments in the loop that has just begun, and the range of them in it and in each nested loop. */
static void scan_loop(WasmBuilder *b) {
    FunctionState *function = b->function;
    ARENA_LIST(uint32_t) open = {}; /* for each block, its loop's number plus one, or 0 */
    function->loops.count = function->assignments.count = function->next_loop = 0;
    Reader reader = reader_at(b->module, b->offset);
    do {
        Instruction instruction;
        read_instruction(&reader, &instruction);
        uint32_t opcode = instruction.opcode;
        if (opcode == WASM_LOCAL_SET || opcode == WASM_LOCAL_TEE) {
            LIST_PUSH(&b->graph, &function->assignments, instruction.index);
        } else if (opens_block(opcode)) {
            if (opcode == WASM_LOOP)
                LIST_PUSH(&b->graph, &function->loops, (LoopRange){instruction.offset, function->assignments.count});
            LIST_PUSH(&b->graph, &open, opcode == WASM_LOOP ? function->loops.count : 0);
        } else if (closes_block(opcode) && open.items[--open.count]) {
            function->loops.items[open.items[open.count] - 1].end = function->assignments.count;
        }
    } while (open.count);
}

void add_loop_phis(WasmBuilder *b, BasicBlock *header) {
    FunctionState *function = b->function;
    while (function->next_loop < function->loops.count && function->loops.items[function->next_loop].offset < b->offset)
        function->next_loop++;
    if (function->next_loop == function->loops.count) scan_loop(b);
    LoopRange range = function->loops.items[function->next_loop];
    bool assumes_all = range.end - range.start > MAX_SEARCHED_ASSIGNMENTS;
    for (uint32_t i = 0; i < (assumes_all ? function->ssa_count : range.end - range.start); i++) {
        uint32_t index = assumes_all ? i : function->assignments.items[range.start + i];
        if (index >= function->ssa_count || function->locals[index]->block == header) continue;
        function->locals[index] =
            set_value_type(phi_new(&b->graph, header, function->locals[index]), function->local_types[index]);
    }
}

/* ---- Globals */

static Node *create_constant(WasmBuilder *b, const Instruction *instruction) {
    ValueType type = signature_type(instruction->info->signature[0]);
    if (type == TYPE_V128) return graph_vector(&b->graph, instruction->bits, instruction->high_bits);
    return graph_constant(&b->graph, rep_of_width(get_type_width(type)), instruction->bits, 0);
}

/* The value of a global that is the same in every instance, or NULL. */
static Node *find_constant_global(WasmBuilder *b, const GlobalEntry *global) {
    if (global->is_mutable || !global->initializer) return nullptr;
    Reader reader = reader_at(b->module, global->initializer);
    Instruction instruction;
    read_instruction(&reader, &instruction);
    return instruction.info->form == FORM_CONSTANT && read_byte(&reader) == WASM_END ? create_constant(b, &instruction)
                                                                                     : nullptr;
}

static void build_global_access(WasmBuilder *b, const GlobalEntry *global, bool is_store) {
    Node *owner = global->is_shared ? emit_instance_slot(b, global->slot) : emit_instance(b);
    size_t offset = global->is_shared ? offsetof(GlobalObject, value)
                                      : offsetof(WasmInstance, slots) + global->slot * sizeof(Value);
    Width width = get_type_width(global->type);
    if (!is_store) {
        Node *constant = find_constant_global(b, global);
        push_operand(b, constant ? constant
                                 : set_value_type(emit_safe_load(b, width, owner, offset,
                                                                 global->is_mutable ? ALIAS_GLOBAL : ALIAS_IMMUTABLE),
                                                  global->type));
        return;
    }
    Node *value = pop_operand(b);
    emit_store(b, width, owner, offset, value, ALIAS_GLOBAL);
    if (is_reference_type(global->type))
        emit_barrier(b, owner, value, owner, int_node(b, (uint32_t)(offset / sizeof(Value))));
}

/* ---- Instructions */

static void build_named(WasmBuilder *b, Instruction *instruction) {
    switch (instruction->opcode) {
    case WASM_NOP: break;
    case WASM_DROP: pop_operand(b); break;
    case WASM_LOCAL_GET: push_operand(b, get_local(b, instruction->index)); break;
    case WASM_LOCAL_SET: set_local(b, instruction->index, pop_operand(b)); break;
    case WASM_LOCAL_TEE: set_local(b, instruction->index, b->stack.items[b->stack.count - 1]); break;
    case WASM_GLOBAL_GET:
    case WASM_GLOBAL_SET:
        build_global_access(b, &b->module->globals.items[instruction->index], instruction->opcode == WASM_GLOBAL_SET);
        break;
    case WASM_SELECT:
    case WASM_SELECT_TYPED: {
        Node **operands = pop_operands(b, 3);
        push_operand(b, emit_select(b, compare_constant(b, COND_NE, operands[2], 0), operands[0], operands[1]));
        break;
    }
    default:
        if (!build_control(b, instruction) && !build_wasm_call(b, instruction) && !build_reference(b, instruction) &&
            !build_memory(b, instruction))
            build_table(b, instruction);
    }
}

/* Reads up to the instruction that ends the current arm of the innermost block. */
static void skip_unreachable(Reader *reader, Instruction *instruction) {
    for (uint32_t depth = 0;; read_instruction(reader, instruction)) {
        uint32_t opcode = instruction->opcode;
        if (!depth && (closes_block(opcode) || opcode == WASM_ELSE || opcode == WASM_CATCH || opcode == WASM_CATCH_ALL))
            return;
        depth = depth + opens_block(opcode) - closes_block(opcode);
    }
}

void build_body(WasmBuilder *b, uint32_t index) {
    const FunctionEntry *entry = &b->module->functions.items[index];
    FunctionState *caller = b->function;
    FunctionState function = {caller, index, caller ? caller->depth + 1 : 0, reader_at(b->module, entry->body.offset),
                              .first_control = b->controls.count};
    if (caller) {
        Activation call = b->activations.items[caller->activation];
        call.offset = b->offset;
        LIST_PUSH(&b->graph, &b->activations, call);
    }
    /* Until the list is complete, `outer` is the index of the call's activation, plus one. */
    uintptr_t outer = b->activations.count;
    function.activation = (uint16_t)outer;
    LIST_PUSH(&b->graph, &b->activations,
              (Activation){get_function_description(b->cx, &b->slot->module->slots[index]), entry->body.offset,
                           .outer = (Activation *)outer});
    b->function = &function;
    declare_locals(b, entry);
    begin_body(b, entry->type);
    while (b->controls.count > function.first_control) {
        Instruction instruction;
        read_instruction(&function.reader, &instruction);
        if (!b->graph.current) skip_unreachable(&function.reader, &instruction);
        b->offset = instruction.offset;
        InstructionForm form = instruction.info->form;
        if (form == FORM_NAMED) {
            build_named(b, &instruction);
        } else if (form == FORM_CONSTANT) {
            push_operand(b, create_constant(b, &instruction));
        } else if (form < FORM_LOAD) {
            build_numeric(b, &instruction);
        } else if (form <= FORM_FENCE) {
            build_memory(b, &instruction);
        } else {
            build_vector(b, &instruction);
        }
    }
    b->function = caller;
}
