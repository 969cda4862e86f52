/* wasm/compile/control.c: blocks, branches and exception handlers. */
#include "wasm/compile/builder.h"

static Control *get_control(const WasmBuilder *b, uint32_t label) {
    return b->controls.items[b->controls.count - 1 - label];
}

static Node **get_top_operands(const WasmBuilder *b, uint32_t count) {
    return b->stack.items + b->stack.count - count;
}

static uint32_t get_branch_arity(const Control *control) {
    return (control->opcode == WASM_LOOP ? block_parameters(&control->type) : block_results(&control->type)).count;
}

static Control *push_control(WasmBuilder *b, uint32_t opcode, BlockType type, uint32_t parameter_count) {
    Control *control = graph_alloc(&b->graph, sizeof *control);
    *control = (Control){opcode, type, b->function, b->stack.count - parameter_count};
    control->handler = opcode == WASM_TRY || opcode == WASM_TRY_TABLE ? control
                       : b->controls.count                            ? get_control(b, 0)->handler
                                                                      : nullptr;
    LIST_PUSH(&b->graph, &b->controls, control);
    return control;
}

void begin_body(WasmBuilder *b, const WasmType *type) {
    push_control(b, WASM_NOP, (BlockType){type}, 0);
}

/* The end of a body needs no locals. */
static FunctionState *get_target_locals(const Control *control) {
    return control->opcode == WASM_NOP ? nullptr : control->function;
}

/* Continues at one of a control's joins, with its values on the stack. */
static bool enter_join(WasmBuilder *b, const Control *control, Join *join, uint32_t value_count) {
    b->stack.count = control->stack_size;
    TRY(start_join(b, join, get_target_locals(control)));
    for (uint32_t i = 0; i < value_count; i++) push_operand(b, join->values[i]);
    return true;
}

/* ---- Branches */

void branch_to_label_if(WasmBuilder *b, Comparison comparison, uint32_t label) {
    Control *control = get_control(b, label);
    uint32_t count = get_branch_arity(control);
    emit_jump_if(b, comparison, &control->target, get_target_locals(control), get_top_operands(b, count), count);
}

static void branch_to(WasmBuilder *b, Control *control) {
    uint32_t count = get_branch_arity(control);
    if (b->graph.current) emit_jump(b, &control->target, get_target_locals(control), get_top_operands(b, count), count);
}

static void build_branch_table(WasmBuilder *b, Instruction *instruction) {
    Node *index = pop_operand(b);
    uint32_t count = instruction->second_index;
    branch_to_label_if(b, compare_constant(b, COND_ABOVE_EQ, index, count), instruction->index);
    if (!count) branch_to(b, get_control(b, instruction->index));
    BasicBlock *from = b->graph.current;
    if (!from) return;
    uint32_t *cases = graph_alloc(&b->graph, count * sizeof *cases);
    Node *node = node_new(&b->graph, IR_SWITCH, REP_NONE, 1);
    node->inputs[0] = index;
    node->bits = count;
    node->cases = cases;
    graph_append(&b->graph, node);
    for (uint32_t i = 0; i < count; i++) {
        Control *control = get_control(b, read_u32(&instruction->list));
        if (control->last_switch != node) {
            uint32_t arity = get_branch_arity(control);
            control->last_switch = node;
            control->successor = from->successors.count;
            connect_join(b, from, &control->target, get_target_locals(control), get_top_operands(b, arity), arity);
        }
        cases[i] = control->successor;
    }
}

static void begin_loop(WasmBuilder *b, BlockType type) {
    TypeList parameters = block_parameters(&type);
    Control *control = push_control(b, WASM_LOOP, type, parameters.count);
    BasicBlock *from = b->graph.current;
    graph_append(&b->graph, node_new(&b->graph, IR_JUMP, REP_NONE, 0));
    start_successor(b, from);
    BasicBlock *header = b->graph.current;
    add_loop_phis(b, header);
    Node **values = get_top_operands(b, parameters.count);
    for (uint32_t i = 0; i < parameters.count; i++)
        values[i] = set_value_type(phi_new(&b->graph, header, values[i]), parameters.items[i]);
    size_t locals_size = b->function->ssa_count * sizeof *values, values_size = parameters.count * sizeof *values;
    control->target = (Join){header, graph_grow(&b->graph, b->function->locals, locals_size, locals_size),
                             graph_grow(&b->graph, values, values_size, values_size)};
    b->loop_depth++;
    Node *interrupt = emit_load(b, WIDTH_32, b->graph.context, offsetof(Context, interrupt), ALIAS_VOLATILE);
    emit_check(b, compare_constant(b, COND_EQ, interrupt, 0), TRAP_STACK_OR_INTERRUPT);
}

/* ---- Exceptions */

Node *append_call_with_handler(WasmBuilder *b, Node *call, Join *handler, const FunctionState *function, Node *value) {
    BasicBlock *from = b->graph.current;
    call->site = add_code_site(b, TRAP_STACK_OR_INTERRUPT);
    graph_append(&b->graph, call);
    if (!handler || !from) return call;
    call->variant |= CALL_CATCHES;
    graph_append(&b->graph, node_new(&b->graph, IR_CATCH, REP_NONE, 0));
    start_successor(b, from);
    connect_join(b, from, handler, function, &value, value != nullptr);
    handler->block->is_cold = true;
    return call;
}

Node *append_catchable_call(WasmBuilder *b, Node *call, Node *instance) {
    Control *handler = b->controls.count ? get_control(b, 0)->handler : nullptr;
    if (!handler) return append_call_with_handler(b, call, nullptr, nullptr, nullptr);
    return append_call_with_handler(b, call, &handler->alternative, handler->function,
                                    instance ? instance : emit_instance(b));
}

/* `function` leaves an exception pending. */
static void emit_throw(WasmBuilder *b, const void *function, Node *argument) {
    mark_cold(b);
    append_catchable_call(b,
                          create_call(b, pointer_node(b, function), TYPE_VOID, ALIAS_CALL & ~ALIAS_INSTANCE,
                                      NODES(b->graph.context, argument)),
                          nullptr);
    emit_trap(b, TRAP_PENDING);
}

static Node *emit_tag(WasmBuilder *b, uint32_t index) {
    return emit_instance_slot(b, b->module->layout.tags + index);
}

static void build_throw(WasmBuilder *b, uint32_t tag) {
    uint32_t count = b->module->tags.items[tag]->parameters.count;
    Node **payload = pop_operands(b, count);
    for (uint32_t i = 0; i < count; i++) emit_transfer_store(b, i, payload[i]);
    emit_throw(b, wasm_throw, emit_tag(b, tag));
}

/* Ends the body of a `try`, and continues where it has caught an exception, if it can. */
static void begin_handler(WasmBuilder *b, Control *control) {
    branch_to(b, control);
    control->handler = get_control(b, 1)->handler;
    if (!enter_join(b, control, &control->alternative, 0)) return;
    emit_instance_switch(b, control->alternative.values[0]);
    control->exception = emit_helper(b, wasm_catch, reference_type(HEAP_EXN, false), 0, NODES(b->graph.context));
}

/* Pushes the payload if the exception has the tag, and otherwise goes to `next_catch`. */
static void match_tag(WasmBuilder *b, Control *control, uint32_t tag) {
    Node *is_match =
        emit_helper(b, wasm_match_tag, TYPE_I8, 0, NODES(b->graph.context, control->exception, emit_tag(b, tag)));
    emit_jump_if(b, compare_constant(b, COND_EQ, is_match, 0), &control->next_catch, control->function, nullptr, 0);
    TypeList types = b->module->tags.items[tag]->parameters;
    for (uint32_t i = 0; i < types.count; i++) push_operand(b, emit_transfer_load(b, i, types.items[i]));
}

static void continue_matching(WasmBuilder *b, Control *control) {
    enter_join(b, control, &control->next_catch, 0);
    control->next_catch = (Join){};
}

static void build_legacy_catch(WasmBuilder *b, const Instruction *instruction) {
    Control *control = get_control(b, 0);
    if (control->opcode == WASM_TRY) {
        begin_handler(b, control);
    } else {
        branch_to(b, control);
        continue_matching(b, control);
    }
    control->opcode = WASM_CATCH;
    if (b->graph.current && instruction->opcode == WASM_CATCH) match_tag(b, control, instruction->index);
}

/* Leaves the code unreachable. An exception that no clause matches goes to the handler of `outer_label`. */
static void end_try(WasmBuilder *b, Control *control, uint32_t outer_label) {
    if (control->opcode == WASM_CATCH) {
        branch_to(b, control);
        continue_matching(b, control);
    } else {
        begin_handler(b, control);
    }
    for (uint32_t i = 0; i < control->clause_count && b->graph.current; i++) {
        CatchClause clause = read_catch_clause(&control->clauses);
        if (clause.has_tag) match_tag(b, control, clause.tag);
        if (clause.has_reference) push_operand(b, control->exception);
        branch_to(b, get_control(b, clause.label + 1));
        continue_matching(b, control);
    }
    control->handler = get_control(b, outer_label)->handler;
    if (b->graph.current) emit_throw(b, wasm_rethrow, control->exception);
}

/* ---- Blocks */

static void build_else(WasmBuilder *b, Control *control) {
    branch_to(b, control);
    enter_join(b, control, &control->alternative, block_parameters(&control->type).count);
    control->opcode = WASM_ELSE;
}

static void build_end(WasmBuilder *b, uint32_t outer_label) {
    Control *control = get_control(b, 0);
    if (control->opcode == WASM_IF) build_else(b, control);
    if (control->opcode == WASM_TRY || control->opcode == WASM_CATCH || control->opcode == WASM_TRY_TABLE)
        end_try(b, control, outer_label);
    if (control->opcode == WASM_LOOP) {
        b->loop_depth--;
    } else if (control->target.block) {
        branch_to(b, control);
        enter_join(b, control, &control->target, get_branch_arity(control));
    }
    b->controls.count--;
}

bool build_control(WasmBuilder *b, Instruction *instruction) {
    switch (instruction->opcode) {
    case WASM_UNREACHABLE: emit_trap(b, TRAP_UNREACHABLE); break;
    case WASM_BLOCK:
    case WASM_TRY:
    case WASM_TRY_TABLE: {
        Control *control =
            push_control(b, instruction->opcode, instruction->block, block_parameters(&instruction->block).count);
        if (instruction->opcode != WASM_TRY_TABLE) break;
        control->clauses = instruction->list;
        control->clause_count = instruction->second_index;
        break;
    }
    case WASM_LOOP: begin_loop(b, instruction->block); break;
    case WASM_IF: {
        Comparison is_false = compare_constant(b, COND_EQ, pop_operand(b), 0);
        uint32_t count = block_parameters(&instruction->block).count;
        emit_jump_if(b, is_false, &push_control(b, WASM_IF, instruction->block, count)->alternative, b->function,
                     get_top_operands(b, count), count);
        break;
    }
    case WASM_ELSE: build_else(b, get_control(b, 0)); break;
    case WASM_END: build_end(b, 1); break;
    case WASM_DELEGATE: build_end(b, instruction->index + 1); break;
    case WASM_CATCH:
    case WASM_CATCH_ALL: build_legacy_catch(b, instruction); break;
    case WASM_BR: branch_to(b, get_control(b, instruction->index)); break;
    case WASM_BR_IF: branch_to_label_if(b, compare_constant(b, COND_NE, pop_operand(b), 0), instruction->index); break;
    case WASM_BR_TABLE: build_branch_table(b, instruction); break;
    case WASM_RETURN: branch_to(b, b->controls.items[b->function->first_control]); break;
    case WASM_THROW: build_throw(b, instruction->index); break;
    case WASM_RETHROW: emit_throw(b, wasm_rethrow, get_control(b, instruction->index)->exception); break;
    case WASM_THROW_REF: {
        Node *exception = pop_operand(b);
        emit_null_check(b, exception, TRAP_NULL);
        emit_throw(b, wasm_rethrow, exception);
        break;
    }
    default: return false;
    }
    return true;
}
