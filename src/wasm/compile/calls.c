/* wasm/compile/calls.c: the calling convention, calls and inlining. */
#include "wasm/compile/builder.h"

/* In bytes of the callee's body. */
constexpr uint32_t ALWAYS_INLINED_SIZE = 64;
constexpr uint32_t MAX_INLINED_SIZE_IN_LOOP = 320;
constexpr uint32_t MAX_INLINED_TOTAL = 4000;
constexpr uint32_t MAX_INLINING_DEPTH = 4;
constexpr uint32_t MAX_INLINED_LOCALS = 64;

static const Register word_registers[] = ARGUMENT_REGISTERS;

typedef struct ArgumentCursor {
    uint32_t word_count, float_count;
} ArgumentCursor;

/* NO_REGISTER if it is passed in WasmState.transfer. */
static Register next_argument_register(ArgumentCursor *cursor, ValueType type) {
    if (get_type_width(type) >= WIDTH_F32)
        return cursor->float_count < FLOAT_ARGUMENT_COUNT ? (Register)(FLOAT_RESULT_REGISTER + cursor->float_count++)
                                                          : NO_REGISTER;
    return cursor->word_count < COUNT_OF(word_registers) ? word_registers[cursor->word_count++] : NO_REGISTER;
}

void receive_arguments(WasmBuilder *b, const WasmType *type) {
    ArgumentCursor cursor = {};
    for (uint32_t i = 0; i < type->parameters.count; i++) {
        ValueType parameter = type->parameters.items[i];
        Register reg = next_argument_register(&cursor, parameter);
        Node *argument =
            reg == NO_REGISTER ? nullptr : node_new(&b->graph, IR_ARGUMENT, rep_of_width(get_type_width(parameter)), 0);
        if (argument) argument->bits = reg;
        push_operand(b, argument ? graph_append(&b->graph, set_value_type(argument, parameter)) : nullptr);
    }
    for (uint32_t i = 0; i < type->parameters.count; i++) {
        if (!b->stack.items[i]) b->stack.items[i] = emit_transfer_load(b, i, type->parameters.items[i]);
    }
}

void emit_return(WasmBuilder *b, const WasmType *type) {
    if (!b->graph.current) return;
    uint32_t count = type->members.count;
    Node **results = pop_operands(b, count), *node = node_new(&b->graph, IR_RETURN, REP_NONE, count == 1);
    if (count == 1) node->inputs[0] = results[0];
    for (uint32_t i = 0; i < count && count > 1; i++) emit_transfer_store(b, i, results[i]);
    graph_append(&b->graph, node);
}

Node *create_slot_call(WasmBuilder *b, NodeOp op, Node *slot, const WasmType *type) {
    Node **arguments = pop_operands(b, type->parameters.count);
    ArgumentCursor cursor = {};
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->parameters.count; i++) {
        if (next_argument_register(&cursor, type->parameters.items[i]) == NO_REGISTER) {
            emit_transfer_store(b, i, arguments[i]);
        } else {
            arguments[count++] = arguments[i];
        }
    }
    Node *call = create_call(b, slot, op == IR_CALL && type->members.count == 1 ? type->members.items[0] : TYPE_VOID,
                             ALIAS_CALL, arguments, count);
    call->op = op;
    call->variant = CALL_INDIRECT;
    b->has_calls = true;
    return call;
}

void push_results(WasmBuilder *b, Node *call, const WasmType *type) {
    for (uint32_t i = 0; i < type->members.count; i++)
        push_operand(b, type->members.count == 1 ? call : emit_transfer_load(b, i, type->members.items[i]));
}

void emit_instance_switch(WasmBuilder *b, Node *instance) {
    emit_store(b, WIDTH_64, b->graph.context, offsetof(Context, wasm_instance), instance, ALIAS_INSTANCE);
    graph_set_fixed(&b->graph, MEMORY_REGISTER,
                    emit_load(b, WIDTH_64, instance, offsetof(WasmInstance, memory_base), ALIAS_VOLATILE));
}

/* `callee_instance` is NULL if it is the caller's. */
static void emit_call(WasmBuilder *b, Node *slot, Node *callee_instance, const WasmType *type, bool is_tail) {
    Node *instance = !is_tail && (callee_instance || b->module->has_foreign_tail_calls) ? emit_instance(b) : nullptr;
    if (callee_instance) emit_instance_switch(b, callee_instance);
    if (is_tail) {
        graph_append(&b->graph, create_slot_call(b, IR_TAIL_CALL, slot, type));
        return;
    }
    Node *call = append_catchable_call(b, create_slot_call(b, IR_CALL, slot, type), instance);
    if (instance) emit_instance_switch(b, instance);
    push_results(b, call, type);
}

static void emit_reference_call(WasmBuilder *b, Node *function, const WasmType *type, bool is_tail) {
    Node *instance = emit_load(b, WIDTH_64, function, offsetof(WasmFunction, instance), ALIAS_IMMUTABLE);
    emit_call(b, emit_load(b, WIDTH_64, function, offsetof(WasmFunction, slot), ALIAS_IMMUTABLE), instance, type,
              is_tail);
}

/* A table or a reference usually has a function of the same instance, which needs no switch. */
static void emit_dynamic_call(WasmBuilder *b, Node *function, const WasmType *type) {
    uint32_t count = type->parameters.count, result_count = type->members.count;
    Node **arguments =
        graph_grow(&b->graph, b->stack.items + b->stack.count - count, count * sizeof(Node *), count * sizeof(Node *));
    Node *instance = emit_load(b, WIDTH_64, function, offsetof(WasmFunction, instance), ALIAS_IMMUTABLE);
    Join foreign = {}, returned = {};
    emit_jump_if(b, compare_nodes(COND_NE, instance, emit_instance(b)), &foreign, nullptr, nullptr, 0);
    emit_call(b, emit_load(b, WIDTH_64, function, offsetof(WasmFunction, slot), ALIAS_IMMUTABLE), nullptr, type, false);
    emit_jump(b, &returned, nullptr, pop_operands(b, result_count), result_count);
    if (!start_join(b, &foreign, nullptr)) return;
    mark_cold(b);
    for (uint32_t i = 0; i < count; i++) push_operand(b, arguments[i]);
    emit_reference_call(b, function, type, false);
    emit_jump(b, &returned, nullptr, pop_operands(b, result_count), result_count);
    start_join(b, &returned, nullptr);
    for (uint32_t i = 0; i < result_count; i++) push_operand(b, returned.values[i]);
}

static bool should_inline(const WasmBuilder *b, uint32_t index) {
    const FunctionEntry *callee = &b->module->functions.items[index];
    uint32_t max_size = b->loop_depth ? MAX_INLINED_SIZE_IN_LOOP : ALWAYS_INLINED_SIZE;
    if (callee->body.size > max_size || callee->has_tail_call || callee->local_count > MAX_INLINED_LOCALS) return false;
    return b->function->depth < MAX_INLINING_DEPTH && b->inlined_size + callee->body.size <= MAX_INLINED_TOTAL &&
           !b->graph.current->is_cold && !b->cx->options.is_profiled;
}

static void build_direct_call(WasmBuilder *b, uint32_t index, bool is_tail) {
    const FunctionEntry *callee = &b->module->functions.items[index];
    if (index < b->module->import_counts[EXTERN_FUNCTION]) {
        emit_reference_call(b, emit_instance_slot(b, b->module->layout.functions + index), callee->type, is_tail);
    } else if (!is_tail && should_inline(b, index)) {
        b->inlined_size += callee->body.size;
        build_body(b, index);
    } else {
        emit_call(b, pointer_node(b, &b->slot->module->slots[index]), nullptr, callee->type, is_tail);
    }
}

bool build_wasm_call(WasmBuilder *b, const Instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    bool is_tail = opcode == WASM_RETURN_CALL || opcode == WASM_RETURN_CALL_INDIRECT || opcode == WASM_RETURN_CALL_REF;
    if (opcode == WASM_CALL || opcode == WASM_RETURN_CALL) {
        build_direct_call(b, instruction->index, is_tail);
        return true;
    }
    bool is_indirect = opcode == WASM_CALL_INDIRECT || opcode == WASM_RETURN_CALL_INDIRECT;
    TRY(is_tail || is_indirect || opcode == WASM_CALL_REF);
    const WasmType *type = get_module_type(b, instruction->index);
    Node *function = is_indirect ? emit_table_get(b, instruction->second_index, pop_operand(b)) : pop_operand(b);
    emit_null_check(b, function, is_indirect ? TRAP_NULL_FUNCTION : TRAP_NULL);
    if (is_indirect) emit_signature_check(b, function, type);
    if (is_tail) {
        emit_reference_call(b, function, type, true);
    } else {
        emit_dynamic_call(b, function, type);
    }
    return true;
}

void build_wasm_function(WasmBuilder *b) {
    /* The stack limit's margin has room for the frame of any smaller graph. */
    constexpr uint32_t MAX_UNCHECKED_NODES = 500;
    receive_arguments(b, b->slot->type);
    Join overflow = {};
    Node *limit = emit_load(b, WIDTH_64, b->graph.context, offsetof(Context, entry_limit), ALIAS_VOLATILE);
    emit_jump_if(b, compare_nodes(COND_BELOW, graph_copy_fixed(&b->graph, b->graph.stack), limit), &overflow, nullptr,
                 nullptr, 0);
    Node *branch = b->graph.first->last;
    build_body(b, b->slot->index);
    emit_return(b, b->slot->type);
    if (!b->has_calls && b->graph.node_count < MAX_UNCHECKED_NODES) branch->inputs[1] = branch->inputs[0];
    /* The frame may be far past the limit, so it is the caller that traps. */
    overflow.block->is_cold = true;
    start_join(b, &overflow, nullptr);
    Node *jump = create_call(b, pointer_node(b, &b->cx->wasm->thunks.trap), TYPE_VOID, 0, nullptr, 0);
    jump->op = IR_TAIL_CALL;
    graph_append(&b->graph, jump);
}
