/* wasm/compile/emit.c: appending nodes. */
#include "wasm/compile/builder.h"

/* ---- Values */

Width get_type_width(ValueType type) {
    static const uint8_t widths[] = {WIDTH_64,  WIDTH_32,   WIDTH_64, WIDTH_F32,
                                     WIDTH_F64, WIDTH_V128, WIDTH_U8, WIDTH_U16};
    return is_reference_type(type) ? WIDTH_64 : widths[type];
}

Node *set_value_type(Node *node, ValueType type) {
    if (!is_reference_type(type)) return node;
    HeapType heap = type_heap(type);
    node->type = IS_REFERENCE | (is_nullable_type(type) ? MAY_BE_NULL : 0) |
                 (heap == HEAP_EQ || heap == HEAP_I31 ? MAY_BE_I31 : 0) |
                 (heap == HEAP_ANY || heap == HEAP_EXTERN || heap == HEAP_EXN ? MAY_BE_I31 | MAY_BE_FOREIGN : 0);
    return node;
}

Node *get_default_value(WasmBuilder *b, ValueType type) {
    if (is_reference_type(type)) return graph_constant(&b->graph, REP_WORD, VALUE_NULL, IS_REFERENCE | MAY_BE_NULL);
    return graph_constant(&b->graph, rep_of_width(get_type_width(type)), 0, 0);
}

static Width get_integer_width(const Node *node) {
    return node->rep == REP_INT ? WIDTH_32 : WIDTH_64;
}

static Node *create_constant_like(WasmBuilder *b, const Node *other, uint64_t bits) {
    return other->rep == REP_INT ? int_node(b, (uint32_t)bits) : word_node(b, bits);
}

Node *emit_alu(WasmBuilder *b, Alu op, Node *left, Node *right) {
    return graph_alu(&b->graph, op, get_integer_width(left), left, right);
}

Node *emit_alu_constant(WasmBuilder *b, Alu op, Node *left, uint64_t right) {
    return emit_alu(b, op, left, create_constant_like(b, left, right));
}

Node *emit_scalar(WasmBuilder *b, ScalarOp op, Width width, Node *value) {
    return graph_scalar(&b->graph, op, width, value, nullptr);
}

Node *emit_widen(WasmBuilder *b, Node *value) {
    return value->rep == REP_INT ? emit_scalar(b, SCALAR_LOW_BITS, WIDTH_64, value) : value;
}

Node *emit_narrow(WasmBuilder *b, Node *value) {
    return value->rep == REP_WORD ? emit_scalar(b, SCALAR_LOW_BITS, WIDTH_32, value) : value;
}

/* ---- Loads and stores */

Node *emit_load(WasmBuilder *b, Width width, Node *base, size_t offset, uint16_t alias) {
    return graph_append(&b->graph, access_new(&b->graph, width, base, nullptr, (int32_t)offset, nullptr, alias));
}

Node *emit_safe_load(WasmBuilder *b, Width width, Node *base, size_t offset, uint16_t alias) {
    Node *load = emit_load(b, width, base, offset, alias);
    load->is_speculatable = true;
    return load;
}

Node *emit_store(WasmBuilder *b, Width width, Node *base, size_t offset, Node *value, uint16_t alias) {
    return graph_append(&b->graph, access_new(&b->graph, width, base, nullptr, (int32_t)offset, value, alias));
}

void emit_barrier(WasmBuilder *b, Node *owner, Node *value, Node *items, Node *index) {
    if (value && is_constant(value)) return;
    Node *node = node_new(&b->graph, IR_BARRIER, REP_NONE, 4);
    memcpy(node->inputs, (Node *[]){owner, value, index ? items : nullptr, index}, 4 * sizeof(Node *));
    graph_append(&b->graph, node);
}

Node *emit_instance(WasmBuilder *b) {
    return emit_safe_load(b, WIDTH_64, b->graph.context, offsetof(Context, wasm_instance), ALIAS_INSTANCE);
}

Node *emit_instance_slot(WasmBuilder *b, uint32_t index) {
    return emit_safe_load(b, WIDTH_64, emit_instance(b), offsetof(WasmInstance, slots) + index * sizeof(Value),
                          ALIAS_IMMUTABLE);
}

Node *emit_transfer_load(WasmBuilder *b, uint32_t index, ValueType type) {
    return set_value_type(emit_load(b, get_type_width(type), pointer_node(b, b->cx->wasm->transfer),
                                    index * sizeof(WasmValue), ALIAS_VOLATILE),
                          type);
}

void emit_transfer_store(WasmBuilder *b, uint32_t index, Node *value) {
    Width width = value->rep == REP_VECTOR  ? WIDTH_V128
                  : value->rep == REP_FLOAT ? WIDTH_F64
                                            : get_integer_width(value);
    emit_store(b, width, pointer_node(b, b->cx->wasm->transfer), index * sizeof(WasmValue), value, ALIAS_VOLATILE);
}

/* ---- Comparisons and traps */

Comparison compare_nodes(Condition condition, Node *a, Node *b) {
    return (Comparison){condition, a, b, a->rep == REP_INT && b->rep == REP_INT ? WIDTH_32 : WIDTH_64};
}

Comparison compare_constant(WasmBuilder *b, Condition condition, Node *a, uint64_t constant) {
    return compare_nodes(condition, a, create_constant_like(b, a, constant));
}

Comparison negate_comparison(Comparison comparison) {
    comparison.condition = condition_negate(comparison.condition, comparison.width);
    return comparison;
}

static Node *create_test(WasmBuilder *b, NodeOp op, Rep rep, Comparison comparison) {
    Node *node = node_new(&b->graph, op, rep, op == IR_SELECT ? 4 : 2);
    node->variant = comparison.condition;
    node->width = comparison.width;
    node->inputs[0] = comparison.a;
    node->inputs[1] = comparison.b;
    return node;
}

Node *emit_compare(WasmBuilder *b, Comparison comparison) {
    return graph_append(&b->graph, create_test(b, IR_COMPARE, REP_INT, comparison));
}

Node *emit_select(WasmBuilder *b, Comparison comparison, Node *if_true, Node *if_false) {
    Node *node = create_test(b, IR_SELECT, if_true->rep, comparison);
    node->inputs[2] = if_true;
    node->inputs[3] = if_false;
    node->type = if_true->type | if_false->type;
    return graph_append(&b->graph, node);
}

uint32_t add_code_site(WasmBuilder *b, Trap trap) {
    LIST_PUSH(
        &b->graph, &b->sites,
        (CodeSite){.byte_offset = b->offset, .activation = b->function ? b->function->activation : 0, .trap = trap});
    return b->sites.count;
}

void emit_check(WasmBuilder *b, Comparison comparison, Trap trap) {
    Node *check = create_test(b, IR_CHECK, REP_NONE, comparison);
    check->site = add_code_site(b, trap);
    graph_append(&b->graph, check);
}

void mark_cold(WasmBuilder *b) {
    BasicBlock *block = b->graph.current;
    if (block && block != b->graph.first) block->is_cold = true;
}

void emit_trap(WasmBuilder *b, Trap trap) {
    Node *exit = node_new(&b->graph, IR_EXIT, REP_NONE, 0);
    exit->site = add_code_site(b, trap);
    mark_cold(b);
    graph_append(&b->graph, exit);
}

void emit_range_check(WasmBuilder *b, Node *start, Node *count, Node *length, Trap trap) {
    bool may_overflow =
        start->rep == REP_WORD || (count->rep == REP_WORD && !(is_constant(count) && count->bits < (uint64_t)1 << 62));
    start = emit_widen(b, start);
    count = emit_widen(b, count);
    length = emit_widen(b, length);
    if (may_overflow) {
        emit_check(b, compare_nodes(COND_BELOW_EQ, start, length), trap);
        emit_check(b, compare_nodes(COND_BELOW_EQ, count, emit_alu(b, ALU_SUB, length, start)), trap);
    } else {
        emit_check(b, compare_nodes(COND_BELOW_EQ, emit_alu(b, ALU_ADD, start, count), length), trap);
    }
}

/* ---- Calls to C */

Node *create_call(WasmBuilder *b, Node *target, ValueType result, uint16_t alias, Node *const *arguments,
                  uint32_t count) {
    Node *call = node_new(&b->graph, IR_CALL, result ? rep_of_width(get_type_width(result)) : REP_NONE, count + 1);
    call->width = get_type_width(result);
    call->alias = alias;
    call->inputs[0] = target;
    for (uint32_t i = 0; i < count; i++) call->inputs[i + 1] = arguments[i];
    return set_value_type(call, result);
}

Node *emit_helper(WasmBuilder *b, const void *function, ValueType result, uint16_t alias, Node *const *arguments,
                  uint32_t count) {
    return graph_append(&b->graph, create_call(b, pointer_node(b, function), result, alias, arguments, count));
}

Node *emit_throwing_helper(WasmBuilder *b, const void *function, ValueType result, Node *const *arguments,
                           uint32_t count) {
    Node *call = emit_helper(b, function, result, ALIAS_CALL & ~ALIAS_INSTANCE, arguments, count);
    call->site = add_code_site(b, TRAP_PENDING);
    emit_check(b, compare_constant(b, COND_NE, call, 0), TRAP_PENDING);
    return call;
}

/* ---- Joins */

static Node **copy_nodes(WasmBuilder *b, Node *const *nodes, uint32_t count) {
    return graph_grow(&b->graph, nodes, count * sizeof *nodes, count * sizeof *nodes);
}

void connect_join(WasmBuilder *b, BasicBlock *from, Join *join, const FunctionState *function, Node *const *values,
                  uint32_t count) {
    if (!join->block) {
        *join = (Join){block_new(&b->graph), function ? copy_nodes(b, function->locals, function->ssa_count) : nullptr,
                       copy_nodes(b, values, count)};
    } else {
        if (function) block_merge_values(&b->graph, join->block, join->locals, function->locals, function->ssa_count);
        block_merge_values(&b->graph, join->block, join->values, values, count);
    }
    block_connect(&b->graph, from, join->block);
}

void emit_jump(WasmBuilder *b, Join *join, const FunctionState *function, Node *const *values, uint32_t count) {
    BasicBlock *from = b->graph.current;
    if (!from) return;
    graph_append(&b->graph, node_new(&b->graph, IR_JUMP, REP_NONE, 0));
    connect_join(b, from, join, function, values, count);
}

void start_successor(WasmBuilder *b, BasicBlock *from) {
    BasicBlock *next = block_new(&b->graph);
    block_connect(&b->graph, from, next);
    block_start(&b->graph, next);
}

void emit_jump_if(WasmBuilder *b, Comparison comparison, Join *join, const FunctionState *function, Node *const *values,
                  uint32_t count) {
    BasicBlock *from = b->graph.current;
    int outcome = graph_evaluate(&b->graph, comparison.condition, comparison.width, comparison.a, comparison.b);
    if (outcome == 1) emit_jump(b, join, function, values, count);
    if (!from || outcome >= 0) return;
    graph_append(&b->graph, create_test(b, IR_BRANCH, REP_NONE, comparison));
    connect_join(b, from, join, function, values, count);
    start_successor(b, from);
}

bool start_join(WasmBuilder *b, Join *join, FunctionState *function) {
    if (!join->block) return false;
    block_start(&b->graph, join->block);
    if (function) function->locals = join->locals;
    return true;
}

Node *finish_join(WasmBuilder *b, Join *join, Node *value) {
    if (!join->block) return value;
    emit_jump(b, join, nullptr, &value, 1);
    start_join(b, join, nullptr);
    return join->values[0];
}
