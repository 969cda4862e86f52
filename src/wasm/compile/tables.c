/* wasm/compile/tables.c: the instructions on tables. */
#include "wasm/compile/builder.h"

static Node *emit_table(WasmBuilder *b, uint32_t index) {
    return emit_instance_slot(b, b->module->layout.tables + index);
}

static Node *emit_table_length(WasmBuilder *b, uint32_t index) {
    const Limits *limits = &b->module->tables.items[index].limits;
    Node *length = limits->minimum == limits->maximum ? int_node(b, (uint32_t)limits->minimum)
                                                      : emit_safe_load(b, WIDTH_32, emit_table(b, index),
                                                                       offsetof(TableObject, length), ALIAS_INSTANCE);
    return limits->is_64 ? emit_widen(b, length) : length;
}

/* Returns a load or a store that has been appended. */
static Node *emit_item_access(WasmBuilder *b, uint32_t table_index, Node *index, Node *value) {
    emit_check(b, compare_nodes(COND_BELOW, index, emit_table_length(b, table_index)), TRAP_TABLE_BOUNDS);
    Node *table = emit_table(b, table_index),
         *items = emit_load(b, WIDTH_64, table, offsetof(TableObject, items), ALIAS_INSTANCE);
    items->is_derived = true;
    Node *access = graph_append(&b->graph, access_new(&b->graph, WIDTH_64, items, index, 0, value, ALIAS_TABLE));
    if (value) emit_barrier(b, table, value, items, index);
    return access;
}

Node *emit_table_get(WasmBuilder *b, uint32_t table_index, Node *index) {
    return set_value_type(emit_item_access(b, table_index, index, nullptr), b->module->tables.items[table_index].type);
}

bool build_table(WasmBuilder *b, const Instruction *instruction) {
    uint32_t index = instruction->index;
    Node *cx = b->graph.context, **operands;
    switch (instruction->opcode) {
    case WASM_TABLE_GET: push_operand(b, emit_table_get(b, index, pop_operand(b))); break;
    case WASM_TABLE_SIZE: push_operand(b, emit_table_length(b, index)); break;
    case WASM_TABLE_SET:
        operands = pop_operands(b, 2);
        emit_item_access(b, index, operands[0], operands[1]);
        break;
    case WASM_TABLE_GROW:
        operands = pop_operands(b, 2);
        push_operand(b, emit_helper(b, wasm_table_grow, address_type(&b->module->tables.items[index].limits),
                                    ALIAS_INSTANCE | ALIAS_TABLE,
                                    NODES(cx, emit_table(b, index), operands[1], operands[0])));
        break;
    case WASM_TABLE_FILL:
        operands = pop_operands(b, 3);
        emit_throwing_helper(b, wasm_table_fill, TYPE_I8,
                             NODES(cx, emit_table(b, index), operands[0], operands[1], operands[2]));
        break;
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY: {
        bool is_copy = instruction->opcode == WASM_TABLE_COPY;
        operands = pop_operands(b, 3);
        emit_throwing_helper(b, is_copy ? (void *)wasm_table_copy : (void *)wasm_table_init, TYPE_I8,
                             NODES(cx, is_copy ? emit_table(b, index) : int_node(b, index),
                                   emit_table(b, instruction->second_index), operands[0], operands[1], operands[2]));
        break;
    }
    default: return false;
    }
    return true;
}
