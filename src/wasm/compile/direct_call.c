/* wasm/compile/direct_call.c: optimized JavaScript calls a known WebAssembly function without an entry stub, with
 * unboxed arguments. The WasmFrame is in the caller's frame, and unwinding ends by returning to the caller. */
#include "jit/builder.h"
#include "wasm/runtime/state.h"

/* This many fit in registers on every CPU. */
constexpr uint32_t MAX_DIRECT_PARAMETERS = 6;

static bool are_unboxed_inline(TypeList types) {
    for (uint32_t i = 0; i < types.count; i++) {
        ValueType type = types.items[i];
        TRY(type == TYPE_I32 || type == TYPE_F32 || type == TYPE_F64 || type == reference_type(HEAP_EXTERN, true));
    }
    return true;
}

static Node *unbox_argument(Builder *b, Node *value, ValueType type) {
    if (is_reference_type(type)) return value;
    value = convert(b, type == TYPE_I32 ? IR_UNBOX_TRUNCATED : IR_UNBOX_FLOAT, value);
    return type == TYPE_F32 ? graph_scalar(b->graph, SCALAR_DEMOTE, WIDTH_F32, value, nullptr) : value;
}

static Node *box_result(Builder *b, Node *value, ValueType type) {
    if (is_reference_type(type)) return value;
    if (type == TYPE_F32) value = graph_scalar(b->graph, SCALAR_PROMOTE, WIDTH_F64, value, nullptr);
    return type == TYPE_I32 ? convert(b, IR_BOX_INT, value) : convert(b, IR_BOX_NUMBER, convert(b, IR_PURIFY, value));
}

static Node *load_volatile(Builder *b, Node *base, size_t offset) {
    return load(b, WIDTH_64, base, (int32_t)offset, ALIAS_VOLATILE);
}

static void store_in_context(Builder *b, size_t offset, Node *value) {
    store_raw(b, WIDTH_64, b->graph->context, (int32_t)offset, value, ALIAS_VOLATILE);
}

Node *wasm_build_call(Builder *b, const Call *call) {
    Graph *graph = b->graph;
    TRY(is_constant(call->callee));
    const WasmFunction *function = (const WasmFunction *)call->callee->bits;
    TypeList parameters = function->type->parameters, results = function->type->members;
    TRY(parameters.count <= MIN(call->count, MAX_DIRECT_PARAMETERS) && results.count <= 1 &&
        are_unboxed_inline(parameters) && are_unboxed_inline(results));
    ValueType result = results.count ? results.items[0] : TYPE_VOID;
    Node *node = node_new(graph, IR_CALL,
                          !result                     ? REP_NONE
                          : result == TYPE_I32        ? REP_INT
                          : is_reference_type(result) ? REP_WORD
                                                      : REP_FLOAT,
                          parameters.count + 1);
    node->variant = CALL_INDIRECT | CALL_CATCHES;
    node->alias = ALIAS_ALL;
    node->type = is_reference_type(result) ? MAY_VALUE : 0;
    node->inputs[0] = pointer(b, function->slot);
    for (uint32_t i = 0; i < parameters.count; i++)
        node->inputs[i + 1] = unbox_argument(b, call->values[i], parameters.items[i]);
    node->site = current_site(b);

    /* The instance that was running follows the WasmFrame. */
    Node *caller = load_volatile(b, graph->context, offsetof(Context, frame));
    outgoing(b, NODES(caller, pointer(b, b->cx->wasm), nullptr, word(b, 0),
                      load_volatile(b, graph->context, offsetof(Context, wasm_instance))));
    store_in_context(b, offsetof(Context, frame),
                     alu(b, ALU_ADD, graph_copy_fixed(graph, graph->stack), word(b, graph->header_size)));
    store_in_context(b, offsetof(Context, wasm_instance), pointer(b, function->instance));
    graph_set_fixed(graph, MEMORY_REGISTER, pointer(b, function->instance->memory_base));
    graph_append(graph, node);
    restore_pinned_registers(b);
    store_in_context(b, offsetof(Context, frame),
                     load_volatile(b, graph->stack, graph->header_size + offsetof(WasmFrame, caller)));
    store_in_context(b, offsetof(Context, wasm_instance),
                     load_volatile(b, graph->stack, graph->header_size + sizeof(WasmFrame)));
    b->may_be_stale = b->compilation->links_frame = true;
    check_exception(b, alu(b, ALU_XOR,
                           load_volatile(b, graph->stack, graph->header_size + offsetof(WasmFrame, exit_address)),
                           word(b, UNWOUND_ADDRESS)));
    return result ? box_result(b, node, result) : undefined(b);
}
