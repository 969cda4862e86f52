/* wasm/compile/stubs.c: calls between JavaScript and WebAssembly. There is one stub in each direction for each type. */
#include "runtime/interpreter/call.h"
#include "runtime/object/bigint.h"
#include "wasm/compile/builder.h"

static bool is_callable_from_js(const WasmType *type) {
    for (uint32_t i = 0; i < type->parameters.count; i++) TRY(is_js_compatible(type->parameters.items[i]));
    for (uint32_t i = 0; i < type->members.count; i++) TRY(is_js_compatible(type->members.items[i]));
    return true;
}

/* ---- Conversions */

static Node *emit_int_value(WasmBuilder *b, Node *integer) {
    return emit_alu_constant(b, ALU_OR, emit_widen(b, integer), INT_TAG);
}

/* As number_value. */
static Node *emit_number_value(WasmBuilder *b, Node *number) {
    Node *bits = emit_scalar(b, SCALAR_LOW_BITS, WIDTH_64, number),
         *integer = emit_scalar(b, SCALAR_TO_I32, WIDTH_F64, number);
    Node *rounded = emit_scalar(b, SCALAR_LOW_BITS, WIDTH_64, emit_scalar(b, SCALAR_FROM_I32, WIDTH_F64, integer));
    Join result = {};
    emit_jump_if(b, compare_nodes(COND_EQ, bits, rounded), &result, nullptr, NODES(emit_int_value(b, integer)));
    emit_jump_if(b, (Comparison){COND_NE, number, number, WIDTH_F64}, &result, nullptr, NODES(word_node(b, VALUE_NAN)));
    return finish_join(b, &result, emit_alu_constant(b, ALU_ADD, bits, DOUBLE_OFFSET));
}

static Node *emit_to_js(WasmBuilder *b, Node *value, ValueType type) {
    switch (type) {
    case TYPE_I32: return emit_int_value(b, value);
    case TYPE_I64: return emit_helper(b, bigint_from_int64, TYPE_I64, 0, NODES(b->graph.context, value));
    case TYPE_F32: return emit_number_value(b, emit_scalar(b, SCALAR_PROMOTE, WIDTH_F64, value));
    case TYPE_F64: return emit_number_value(b, value);
    default: return value;
    }
}

/* An entry stub has no frame to unwind while it converts its arguments, so it passes the join to go to on failure. */
static Node *emit_from_js(WasmBuilder *b, Node *value, ValueType type, Join *failure) {
    if (type == reference_type(HEAP_EXTERN, true)) return value;
    Join result = {};
    Width width = get_type_width(type);
    if (type == TYPE_I32) {
        emit_jump_if(b, compare_constant(b, COND_ABOVE_EQ, value, INT_TAG), &result, nullptr,
                     NODES(emit_narrow(b, value)));
        mark_cold(b);
    } else if (width >= WIDTH_F32) {
        Join not_int = {}, not_number = {};
        emit_jump_if(b, compare_constant(b, COND_BELOW, value, INT_TAG), &not_int, nullptr, nullptr, 0);
        emit_jump(b, &result, nullptr, NODES(emit_scalar(b, SCALAR_FROM_I32, width, emit_narrow(b, value))));
        start_join(b, &not_int, nullptr);
        emit_jump_if(b, compare_constant(b, COND_NO_BITS, value, INT_TAG), &not_number, nullptr, nullptr, 0);
        Node *number = emit_scalar(b, SCALAR_LOW_BITS, WIDTH_F64, emit_alu_constant(b, ALU_SUB, value, DOUBLE_OFFSET));
        emit_jump(b, &result, nullptr,
                  NODES(width == WIDTH_F32 ? emit_scalar(b, SCALAR_DEMOTE, width, number) : number));
        start_join(b, &not_number, nullptr);
        mark_cold(b);
    }
    Node *arguments[] = {b->graph.context, value, int_node(b, type), pointer_node(b, b->cx->wasm->transfer)};
    if (failure) {
        Node *is_converted = emit_helper(b, wasm_from_js, TYPE_I8, ALIAS_CALL, arguments, COUNT_OF(arguments));
        emit_jump_if(b, compare_constant(b, COND_EQ, is_converted, 0), failure, nullptr, nullptr, 0);
    } else {
        emit_throwing_helper(b, wasm_from_js, TYPE_I8, arguments, COUNT_OF(arguments));
    }
    return finish_join(b, &result, emit_transfer_load(b, 0, type));
}

/* ---- From WebAssembly to JavaScript */

static void store_in_frame(WasmBuilder *b, size_t offset, Node *value) {
    emit_store(b, WIDTH_64, b->graph.stack, offset, value, ALIAS_VOLATILE);
}

void build_import_stub(WasmBuilder *b) {
    const WasmType *type = b->slot->type;
    Node *cx = b->graph.context;
    uint32_t count = type->parameters.count;
    receive_arguments(b, type);
    if (!is_callable_from_js(type)) {
        emit_throwing_helper(b, wasm_throw_incompatible, TYPE_I64, NODES(cx));
        emit_trap(b, TRAP_PENDING);
        return;
    }
    b->graph.outgoing_size = (uint32_t)(sizeof(Args) + count * sizeof(Value));
    for (uint32_t i = 0; i < count; i++)
        store_in_frame(b, sizeof(Args) + i * sizeof(Value),
                       emit_to_js(b, b->stack.items[i], type->parameters.items[i]));
    Node *callee = emit_load(b, WIDTH_64, emit_instance(b), offsetof(WasmInstance, callable), ALIAS_IMMUTABLE);
    store_in_frame(b, offsetof(Args, callee), callee);
    store_in_frame(b, offsetof(Args, receiver), word_node(b, VALUE_UNDEFINED));
    store_in_frame(b, offsetof(Args, new_target), word_node(b, VALUE_UNDEFINED));
    store_in_frame(b, offsetof(Args, count), word_node(b, count));
    /* As call_args. */
    Node *function_template = emit_load(b, WIDTH_64, callee, offsetof(Function, function_template), ALIAS_IMMUTABLE);
    Node *realm = emit_load(b, WIDTH_64, function_template, offsetof(FunctionTemplate, realm), ALIAS_IMMUTABLE);
    Comparison is_same_realm =
        compare_nodes(COND_EQ, realm, emit_load(b, WIDTH_64, cx, offsetof(Context, realm), ALIAS_VOLATILE));
    Node *entry = emit_select(
        b, is_same_realm, emit_load(b, WIDTH_64, function_template, offsetof(FunctionTemplate, entry), ALIAS_VOLATILE),
        pointer_node(b, call_in_other_realm));
    Node *result =
        append_catchable_call(b, create_call(b, entry, TYPE_I64, ALIAS_CALL, NODES(cx, b->graph.outgoing)), nullptr);
    emit_check(b, compare_constant(b, COND_NE, result, EXCEPTION), TRAP_PENDING);
    if (type->members.count == 1) push_operand(b, emit_from_js(b, result, type->members.items[0], nullptr));
    if (type->members.count > 1) {
        emit_throwing_helper(b, wasm_unpack_results, TYPE_I8, NODES(cx, result, pointer_node(b, type)));
        graph_append(&b->graph, node_new(&b->graph, IR_RETURN, REP_NONE, 0));
    }
    emit_return(b, type);
}

/* ---- From JavaScript to WebAssembly */

static void return_value(WasmBuilder *b, Node *value) {
    Node *node = node_new(&b->graph, IR_RETURN, REP_NONE, 1);
    node->inputs[0] = value;
    graph_append(&b->graph, node);
}

static Node *receive_word(WasmBuilder *b, uint32_t index) {
    Node *argument = node_new(&b->graph, IR_ARGUMENT, REP_WORD, 0);
    argument->bits = ((Register[])ARGUMENT_REGISTERS)[index];
    return graph_append(&b->graph, argument);
}

static Node *emit_argument(WasmBuilder *b, Node *args, uint32_t index) {
    Join result = {};
    Node *count = emit_load(b, WIDTH_64, args, offsetof(Args, count), ALIAS_IMMUTABLE);
    emit_jump_if(b, compare_constant(b, COND_BELOW_EQ, count, index), &result, nullptr,
                 NODES(word_node(b, VALUE_UNDEFINED)));
    return finish_join(b, &result, emit_load(b, WIDTH_64, args, sizeof(Args) + index * sizeof(Value), ALIAS_IMMUTABLE));
}

/* The frame's header is a WasmFrame, and then the instance that was running. */
static void link_frame(WasmBuilder *b) {
    Node *cx = b->graph.context;
    b->graph.header_size = sizeof(WasmFrame) + sizeof(WasmInstance *);
    store_in_frame(b, offsetof(WasmFrame, caller),
                   emit_load(b, WIDTH_64, cx, offsetof(Context, frame), ALIAS_VOLATILE));
    store_in_frame(b, offsetof(WasmFrame, state), pointer_node(b, b->cx->wasm));
    store_in_frame(b, offsetof(WasmFrame, exit_address), word_node(b, 0));
    store_in_frame(b, sizeof(WasmFrame), emit_instance(b));
    emit_store(b, WIDTH_64, cx, offsetof(Context, frame), graph_copy_fixed(&b->graph, b->graph.stack), ALIAS_VOLATILE);
}

static void unlink_frame(WasmBuilder *b) {
    Node *cx = b->graph.context, *frame = b->graph.stack;
    emit_store(b, WIDTH_64, cx, offsetof(Context, frame),
               emit_load(b, WIDTH_64, frame, offsetof(WasmFrame, caller), ALIAS_VOLATILE), ALIAS_VOLATILE);
    emit_store(b, WIDTH_64, cx, offsetof(Context, wasm_instance),
               emit_load(b, WIDTH_64, frame, sizeof(WasmFrame), ALIAS_VOLATILE), ALIAS_INSTANCE);
}

void build_entry_stub(WasmBuilder *b) {
    const WasmType *type = b->slot->type;
    Node *context = receive_word(b, 0), *args = receive_word(b, 1), *cx = b->graph.context;
    graph_set_fixed(&b->graph, CONTEXT_REGISTER, context);
    if (!is_callable_from_js(type)) {
        return_value(b, emit_helper(b, wasm_throw_incompatible, TYPE_I64, ALIAS_CALL, NODES(cx)));
        return;
    }
    Join failure = {}, thrown = {};
    for (uint32_t i = 0; i < type->parameters.count; i++)
        push_operand(b, emit_from_js(b, emit_argument(b, args, i), type->parameters.items[i], &failure));
    Node *function = emit_load(b, WIDTH_64, args, offsetof(Args, callee), ALIAS_IMMUTABLE);
    link_frame(b);
    emit_instance_switch(b, emit_load(b, WIDTH_64, function, offsetof(WasmFunction, instance), ALIAS_IMMUTABLE));
    Node *call = create_slot_call(
        b, IR_CALL, emit_load(b, WIDTH_64, function, offsetof(WasmFunction, slot), ALIAS_IMMUTABLE), type);
    append_call_with_handler(b, call, &thrown, nullptr, nullptr);
    unlink_frame(b);
    uint32_t count = type->members.count;
    return_value(b, count > 1
                        ? emit_helper(b, wasm_pack_results, TYPE_I64, ALIAS_CALL, NODES(cx, pointer_node(b, type)))
                    : count ? emit_to_js(b, call, type->members.items[0])
                            : word_node(b, VALUE_UNDEFINED));
    start_join(b, &thrown, nullptr);
    unlink_frame(b);
    emit_jump(b, &failure, nullptr, nullptr, 0);
    start_join(b, &failure, nullptr);
    return_value(b, word_node(b, EXCEPTION));
}
