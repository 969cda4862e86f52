/* wasm/compile/memories.c: the instructions on linear memory. */
#include "builtins/atomics.h"
#include "wasm/compile/builder.h"

constexpr uint32_t MAX_INLINE_COPY_SIZE = 64;

static Node *emit_memory_object(WasmBuilder *b, uint32_t index) {
    return emit_instance_slot(b, b->module->layout.memories + 2 * index);
}

static Node *emit_memory_base(WasmBuilder *b, uint32_t index) {
    return index ? emit_instance_slot(b, b->module->layout.memories + 2 * index + 1) : b->memory_base;
}

/* In bytes. */
static Node *emit_memory_size(WasmBuilder *b, uint32_t index) {
    return emit_safe_load(b, WIDTH_64, emit_memory_base(b, index), offsetof(SharedBlock, length) - sizeof(SharedBlock),
                          b->module->memories.items[index].is_shared ? ALIAS_VOLATILE : ALIAS_INSTANCE);
}

static void emit_bounds_check(WasmBuilder *b, uint32_t index, Node *address, Node *size) {
    emit_range_check(b, address, size, emit_memory_size(b, index), TRAP_MEMORY_BOUNDS);
}

static void check_access(WasmBuilder *b, uint32_t index, Node *address, uint64_t offset, uint32_t size) {
    uint64_t extent = MIN(offset, UINT64_MAX - size) + size;
    bool is_always_valid =
        is_constant(address) &&
        is_in_bounds(address->bits, extent, b->module->memories.items[index].minimum << WASM_PAGE_SHIFT);
    if (!is_always_valid) emit_bounds_check(b, index, address, word_node(b, extent));
}

static Node *emit_unchecked_access(WasmBuilder *b, uint32_t index, Width width, Node *address, uint64_t offset,
                                   Node *value) {
    if (offset >= 1 << 30) {
        address = emit_alu_constant(b, ALU_ADD, emit_widen(b, address), offset);
        offset = 0;
    }
    Node *access =
        access_new(&b->graph, width, emit_memory_base(b, index), address, (int32_t)offset, value, ALIAS_MEMORY);
    access->variant = 0;
    access->site = add_code_site(b, TRAP_MEMORY_BOUNDS);
    return graph_append(&b->graph, access);
}

Node *emit_memory_access(WasmBuilder *b, const Instruction *instruction, Width width, Node *address, Node *value) {
    uint32_t index = instruction->index;
    if (!b->cx->wasm->uses_guard_pages || b->module->memories.items[index].is_64)
        check_access(b, index, address, instruction->bits, 1u << instruction->info->shift);
#ifdef __aarch64__
    /* A store that faults may have written its first bytes, unless its last has been touched. */
    if (value && instruction->info->shift)
        emit_unchecked_access(b, index, WIDTH_U8, address, instruction->bits + (1u << instruction->info->shift) - 1,
                              nullptr);
#endif
    return emit_unchecked_access(b, index, width, address, instruction->bits, value);
}

static Node *emit_host_address(WasmBuilder *b, uint32_t index, Node *address) {
    return emit_alu(b, ALU_ADD, emit_memory_base(b, index), emit_widen(b, address));
}

/* ---- Atomics */

static void build_atomic(WasmBuilder *b, const Instruction *instruction) {
    const InstructionInfo *info = instruction->info;
    Node *operands[3] = {nullptr, word_node(b, 0), word_node(b, 0)};
    for (size_t i = strlen(info->signature) - 1; i-- > 0;) operands[i] = pop_operand(b);
    Node *offset = emit_alu_constant(b, ALU_ADD, emit_widen(b, operands[0]), instruction->bits), *result;
    check_access(b, instruction->index, operands[0], instruction->bits, 1u << info->shift);
    emit_check(b, compare_constant(b, COND_NO_BITS, offset, (1u << info->shift) - 1), TRAP_UNALIGNED);
    Node *address = emit_host_address(b, instruction->index, offset);
    if (info->form == FORM_NOTIFY) {
        result = emit_helper(b, wasm_memory_notify, TYPE_I32, ALIAS_MEMORY, NODES(address, operands[1]));
    } else if (info->form == FORM_WAIT) {
        result = emit_throwing_helper(b, wasm_memory_wait, TYPE_I32,
                                      NODES(b->graph.context, emit_memory_object(b, instruction->index), address,
                                            operands[1], operands[2], int_node(b, info->shift == 3)));
        result = emit_alu_constant(b, ALU_SUB, result, WAIT_OK);
    } else {
        ValueType type = info->signature[0] == '-' ? TYPE_VOID : signature_type(info->signature[0]);
        result =
            emit_helper(b, atomic_apply, type, ALIAS_MEMORY,
                        NODES(address, int_node(b, info->first), int_node(b, info->shift), operands[1], operands[2]));
    }
    if (result->rep) push_operand(b, result);
}

/* ---- Bulk operations */

/* The widest access that fits, with the last one overlapping the one before it. All the loads precede the stores. */
static void emit_small_copy(WasmBuilder *b, const Instruction *instruction, Node *to, Node *from, uint32_t size) {
    static const uint8_t widths[] = {WIDTH_U8, WIDTH_U16, WIDTH_32, WIDTH_64, WIDTH_V128};
    uint32_t shift = MIN(31 - (uint32_t)__builtin_clz(size), 4), step = 1u << shift, count = (size + step - 1) / step;
    Node *parts[MAX_INLINE_COPY_SIZE / 16];
    for (uint32_t i = 0; i < count; i++)
        parts[i] = emit_unchecked_access(b, instruction->second_index, widths[shift], from, MIN(i * step, size - step),
                                         nullptr);
    for (uint32_t i = 0; i < count; i++)
        emit_unchecked_access(b, instruction->index, widths[shift], to, MIN(i * step, size - step), parts[i]);
}

static void build_bulk(WasmBuilder *b, const Instruction *instruction) {
    Node *size = pop_operand(b), *source = pop_operand(b), *to = pop_operand(b);
    if (instruction->opcode == WASM_MEMORY_INIT) {
        emit_throwing_helper(b, wasm_memory_init, TYPE_I8,
                             NODES(b->graph.context, int_node(b, instruction->index),
                                   emit_memory_object(b, instruction->second_index), to, source, size));
        return;
    }
    bool is_copy = instruction->opcode == WASM_MEMORY_COPY;
    emit_bounds_check(b, instruction->index, to, size);
    if (is_copy) emit_bounds_check(b, instruction->second_index, source, size);
    if (is_copy && is_constant(size) && size->bits - 1 < MAX_INLINE_COPY_SIZE) {
        emit_small_copy(b, instruction, to, source, (uint32_t)size->bits);
        return;
    }
    if (is_copy) source = emit_host_address(b, instruction->second_index, source);
    emit_helper(b, is_copy ? (void *)memmove : (void *)memset, TYPE_VOID, ALIAS_MEMORY,
                NODES(emit_host_address(b, instruction->index, to), source, size));
}

static void push_page_count(WasmBuilder *b, uint32_t index, Node *count) {
    push_operand(b, b->module->memories.items[index].is_64 ? count : emit_narrow(b, count));
}

static bool build_named(WasmBuilder *b, const Instruction *instruction) {
    uint32_t index = instruction->index;
    switch (instruction->opcode) {
    case WASM_MEMORY_SIZE:
        push_page_count(b, index, emit_alu_constant(b, ALU_SHR, emit_memory_size(b, index), WASM_PAGE_SHIFT));
        break;
    case WASM_MEMORY_GROW:
        push_page_count(b, index,
                        emit_helper(b, wasm_memory_grow, TYPE_I64, ALIAS_INSTANCE,
                                    NODES(b->graph.context, emit_memory_object(b, index), pop_operand(b))));
        break;
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY:
    case WASM_MEMORY_FILL: build_bulk(b, instruction); break;
    case WASM_DATA_DROP:
    case WASM_ELEM_DROP:
        index += instruction->opcode == WASM_DATA_DROP ? b->module->layout.data : b->module->layout.elements;
        emit_store(b, WIDTH_64, emit_instance(b), offsetof(WasmInstance, slots) + index * sizeof(Value),
                   word_node(b, VALUE_HOLE), ALIAS_VOLATILE);
        break;
    default: return false;
    }
    return true;
}

bool build_memory(WasmBuilder *b, const Instruction *instruction) {
    const InstructionInfo *info = instruction->info;
    Node *value;
    switch (info->form) {
    case FORM_NAMED: return build_named(b, instruction);
    case FORM_LOAD:
        value = emit_memory_access(b, instruction, info->first, pop_operand(b), nullptr);
        push_operand(b, info->second                ? emit_scalar(b, SCALAR_EXTEND_32, WIDTH_64, value)
                        : info->signature[0] == 'l' ? emit_widen(b, value)
                                                    : value);
        break;
    case FORM_STORE:
        value = pop_operand(b);
        emit_memory_access(b, instruction, info->first, pop_operand(b),
                           info->first <= WIDTH_32 ? emit_narrow(b, value) : value);
        break;
    case FORM_FENCE: graph_append(&b->graph, node_new(&b->graph, IR_FENCE, REP_NONE, 0)); break;
    default: build_atomic(b, instruction);
    }
    return true;
}
