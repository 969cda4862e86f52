/* wasm/compile/vectors.c: SIMD. An instruction that no CPU has is composed here, once for all of them. */
#include "wasm/compile/builder.h"

static Node *create_vector(WasmBuilder *b, VectorOp op, Lanes lanes, Node *left, Node *right, uint32_t immediate) {
    Rep lane_rep = lanes >= LANES_F32 ? REP_FLOAT : lanes == LANES_I64 ? REP_WORD : REP_INT;
    Node *node = node_new(&b->graph, IR_VECTOR,
                          op == VECTOR_OP_EXTRACT  ? lane_rep
                          : op > VECTOR_OP_EXTRACT ? REP_INT
                                                   : REP_VECTOR,
                          right ? 2 : 1);
    node->variant = op;
    node->width = lanes;
    node->bits = immediate;
    node->inputs[0] = left;
    if (right) node->inputs[1] = right;
    return graph_append(&b->graph, node);
}

#define VECTOR_NODE(op, lanes, left, right) create_vector(b, VECTOR_OP_##op, lanes, left, right, 0)

static Node *emit_bit_select(WasmBuilder *b, Node *if_set, Node *if_clear, Node *mask) {
    Node *set_bits = VECTOR_NODE(AND, LANES_I8, if_set, mask);
    return VECTOR_NODE(OR, LANES_I8, set_bits, VECTOR_NODE(AND_NOT, LANES_I8, if_clear, mask));
}

/* The low or the high half of each lane, extended to all of it. */
static Node *emit_lane_half(WasmBuilder *b, Lanes lanes, Node *value, bool is_high, bool is_signed) {
    uint32_t half = 4u << lane_shift(lanes);
    if (!is_high) value = create_vector(b, VECTOR_OP_SHL, lanes, value, nullptr, half);
    return create_vector(b, is_signed ? VECTOR_OP_SAR : VECTOR_OP_SHR, lanes, value, nullptr, half);
}

static Node *emit_pairwise_add(WasmBuilder *b, Lanes lanes, Node *value, bool is_signed) {
    Node *low = emit_lane_half(b, lanes, value, false, is_signed);
    return VECTOR_NODE(ADD, lanes, low, emit_lane_half(b, lanes, value, true, is_signed));
}

static Node *emit_byte_dot(WasmBuilder *b, Node *left, Node *right) {
    Node *products[2];
    for (int i = 0; i < 2; i++) {
        Node *half = emit_lane_half(b, LANES_I16, left, i, true);
        products[i] = VECTOR_NODE(MUL, LANES_I16, half, emit_lane_half(b, LANES_I16, right, i, true));
    }
    return VECTOR_NODE(ADD, LANES_I16, products[0], products[1]);
}

static Node *emit_shuffle(WasmBuilder *b, const Instruction *instruction, Node *const *sources) {
    constexpr uint8_t NO_LANE = 0x80;
    uint8_t lanes[16];
    memcpy(lanes, (uint64_t[]){instruction->bits, instruction->high_bits}, sizeof lanes);
    Node *result = nullptr;
    for (int side = 0; side < (sources[0] == sources[1] ? 1 : 2); side++) {
        uint64_t mask[2];
        bool is_used = false;
        for (int i = 0; i < 16; i++) {
            bool is_selected = sources[lanes[i] / 16] == sources[side];
            ((uint8_t *)mask)[i] = is_selected ? lanes[i] % 16 : NO_LANE;
            is_used |= is_selected;
        }
        Node *part =
            is_used ? VECTOR_NODE(LOOKUP, LANES_I8, sources[side], graph_vector(&b->graph, mask[0], mask[1])) : nullptr;
        result = result && part ? VECTOR_NODE(OR, LANES_I8, result, part) : part ? part : result;
    }
    return result;
}

/* Moves two 32-bit lanes, from `first_lane` on, to the low halves of the 64-bit lanes. Toolchains express a product of
 * low halves as the opposite shuffle followed by a widening multiplication, and then the two cancel. */
static Node *emit_spread(WasmBuilder *b, Node *value, int first_lane) {
    bool is_shuffle = value->op == IR_VECTOR && value->variant == VECTOR_OP_LOOKUP, is_identity = true;
    uint64_t inner[2] = {0x0706050403020100, 0x0F0E0D0C0B0A0908}, mask[2];
    if (is_shuffle) {
        inner[0] = value->inputs[1]->bits;
        inner[1] = value->inputs[1]->high_bits;
        value = value->inputs[0];
    }
    for (int i = 0; i < 2; i++) {
        mask[i] = (uint32_t)(inner[first_lane / 2] >> 32 * i);
        is_identity &= mask[i] == (i ? 0x0B0A0908 : 0x03020100);
    }
    return is_identity ? value : VECTOR_NODE(LOOKUP, LANES_I8, value, graph_vector(&b->graph, mask[0], mask[1]));
}

static Node *emit_extended_product(WasmBuilder *b, VectorOp extend, Lanes lanes, Node *left, Node *right) {
    if (lanes != LANES_I64) {
        left = create_vector(b, extend, lanes, left, nullptr, 0);
        return VECTOR_NODE(MUL, lanes, left, create_vector(b, extend, lanes, right, nullptr, 0));
    }
    int first_lane = extend >= VECTOR_OP_EXTEND_HIGH ? 2 : 0;
    bool is_signed = extend == VECTOR_OP_EXTEND_LOW || extend == VECTOR_OP_EXTEND_HIGH;
    left = emit_spread(b, left, first_lane);
    return create_vector(b, is_signed ? VECTOR_OP_MUL_LOW_HALVES : VECTOR_OP_MUL_LOW_HALVES_UNSIGNED, lanes, left,
                         emit_spread(b, right, first_lane), 0);
}

/* `x << n | x >> (width - n)` by whole bytes is a shuffle. NULL for any other operands. */
static Node *match_byte_rotation(WasmBuilder *b, const Node *left, const Node *right) {
    if (left->op != IR_VECTOR || right->op != IR_VECTOR || left->input_count != 1 || right->input_count != 1)
        return nullptr;
    if (left->variant == VECTOR_OP_SHR && right->variant == VECTOR_OP_SHL) return match_byte_rotation(b, right, left);
    uint32_t size = 1u << lane_shift(left->width);
    if (left->variant != VECTOR_OP_SHL || right->variant != VECTOR_OP_SHR || left->inputs[0] != right->inputs[0] ||
        left->width != right->width || left->bits + right->bits != size * 8 || left->bits % 8)
        return nullptr;
    uint64_t mask[2];
    for (uint32_t i = 0; i < 16; i++) ((uint8_t *)mask)[i] = (uint8_t)(i - i % size + (i + right->bits / 8) % size);
    return VECTOR_NODE(LOOKUP, LANES_I8, left->inputs[0], graph_vector(&b->graph, mask[0], mask[1]));
}

static Node *emit_shift(WasmBuilder *b, VectorOp op, Lanes lanes, Node *value, Node *count) {
    count = emit_alu_constant(b, ALU_AND, count, (8u << lane_shift(lanes)) - 1);
    if (!is_constant(count)) return create_vector(b, op, lanes, value, count, 0);
    return count->bits ? create_vector(b, op, lanes, value, nullptr, (uint32_t)count->bits) : value;
}

static Node *build_lane_access(WasmBuilder *b, const Instruction *instruction, Node *const *operands) {
    /* The wider lanes stay in float registers. */
    static const uint8_t widths[] = {WIDTH_U8, WIDTH_U16, WIDTH_F32, WIDTH_F64},
                         lanes_of[] = {LANES_I8, LANES_I16, LANES_F32, LANES_F64};
    const InstructionInfo *info = instruction->info;
    Lanes lanes = lanes_of[info->shift];
    Node *stored = info->form == FORM_STORE_LANE
                       ? create_vector(b, VECTOR_OP_EXTRACT, lanes, operands[1], nullptr, instruction->lane)
                       : nullptr;
    Node *loaded = emit_memory_access(b, instruction, widths[info->shift], operands[0], stored);
    switch (info->form) {
    case FORM_LOAD_EXTEND: return create_vector(b, info->first, info->second, loaded, nullptr, 0);
    case FORM_LOAD_SPLAT: return VECTOR_NODE(SPLAT, lanes, loaded, nullptr);
    case FORM_LOAD_ZERO: return VECTOR_NODE(REPLACE, lanes, graph_vector(&b->graph, 0, 0), loaded);
    case FORM_LOAD_LANE: return create_vector(b, VECTOR_OP_REPLACE, lanes, operands[1], loaded, instruction->lane);
    default: return nullptr;
    }
}

static Node *build_operation(WasmBuilder *b, const Instruction *instruction, Node *const *operands) {
    const InstructionInfo *info = instruction->info;
    Node *left = operands[0], *right = operands[1];
    Lanes lanes = info->second;
    bool is_union = info->form == FORM_VECTOR && (info->first == VECTOR_OP_OR || info->first == VECTOR_OP_XOR);
    Node *rotation = is_union ? match_byte_rotation(b, left, right) : nullptr;
    if (rotation) return rotation;
    switch (info->form) {
    case FORM_VECTOR:
        return create_vector(b, info->first, lanes, left, right,
                             info->immediate == IMMEDIATE_LANE ? instruction->lane : 0);
    case FORM_VECTOR_SWAPPED: return create_vector(b, info->first, lanes, right, left, 0);
    case FORM_VECTOR_INVERTED:
        return VECTOR_NODE(NOT, LANES_I8, create_vector(b, info->first, lanes, left, right, 0), nullptr);
    case FORM_SHIFT: return emit_shift(b, info->first, lanes, left, right);
    case FORM_EXTEND_MUL: return emit_extended_product(b, info->first, lanes, left, right);
    case FORM_MUL_ADD:
        return create_vector(b, info->first, lanes, operands[2], VECTOR_NODE(MUL, lanes, left, right), 0);
    case FORM_PAIRWISE: return emit_pairwise_add(b, lanes, left, info->first);
    case FORM_EXTRACT: {
        Node *lane = create_vector(b, VECTOR_OP_EXTRACT, lanes, left, nullptr, instruction->lane);
        return info->first ? emit_scalar(b, lanes == LANES_I8 ? SCALAR_EXTEND_8 : SCALAR_EXTEND_16, WIDTH_32, lane)
                           : lane;
    }
    case FORM_PSEUDO_MIN_MAX:
        return emit_bit_select(b, right, left,
                               VECTOR_NODE(GREATER, lanes, operands[info->first], operands[!info->first]));
    case FORM_BIT_SELECT: return emit_bit_select(b, left, right, operands[2]);
    case FORM_SHUFFLE: return emit_shuffle(b, instruction, operands);
    case FORM_DOT_I8: {
        Node *dot = emit_byte_dot(b, left, right);
        return lanes == LANES_I16 ? dot : VECTOR_NODE(ADD, lanes, emit_pairwise_add(b, lanes, dot, true), operands[2]);
    }
    default: return build_lane_access(b, instruction, operands);
    }
}

void build_vector(WasmBuilder *b, const Instruction *instruction) {
    Node *operands[3] = {};
    for (size_t i = strlen(instruction->info->signature) - 1; i-- > 0;) operands[i] = pop_operand(b);
    Node *result = build_operation(b, instruction, operands);
    if (result) push_operand(b, result);
}
