/* wasm/compile/numeric.c: arithmetic and conversions on scalars. */
#include "wasm/compile/builder.h"

/* The quotient of a division by a positive constant, without a divide instruction; or NULL. */
static Node *divide_by_constant(WasmBuilder *b, Node *dividend, uint64_t divisor, bool is_signed) {
    uint32_t bit_count = dividend->rep == REP_INT ? 32 : 64, shift = 64 - (uint32_t)__builtin_clzll((divisor - 1) | 1);
    if (divisor < 2 || divisor >> (bit_count - 1)) return nullptr;
    if (__builtin_popcountll(divisor) == 1) {
        if (!is_signed) return emit_alu_constant(b, ALU_SHR, dividend, shift);
        Node *bias =
            emit_alu_constant(b, ALU_SHR, emit_alu_constant(b, ALU_SAR, dividend, bit_count - 1), bit_count - shift);
        return emit_alu_constant(b, ALU_SAR, emit_alu(b, ALU_ADD, dividend, bias), shift);
    }
    if (bit_count == 64) return nullptr;
    /* Granlund and Montgomery, "Division by invariant integers using multiplication". */
    if (is_signed) {
        Node *product = emit_alu_constant(b, ALU_MUL, emit_scalar(b, SCALAR_EXTEND_32, WIDTH_64, dividend),
                                          ((uint64_t)1 << (31 + shift)) / divisor + 1);
        return emit_alu(b, ALU_ADD, emit_narrow(b, emit_alu_constant(b, ALU_SAR, product, 31 + shift)),
                        emit_alu_constant(b, ALU_SHR, dividend, 31));
    }
    Node *wide = emit_widen(b, dividend);
    Node *product = emit_alu_constant(b, ALU_MUL, wide, (uint32_t)(((uint64_t)1 << (32 + shift)) / divisor + 1));
    return emit_narrow(
        b,
        emit_alu_constant(b, ALU_SHR, emit_alu(b, ALU_ADD, emit_alu_constant(b, ALU_SHR, product, 32), wide), shift));
}

static Node *build_division(WasmBuilder *b, ScalarOp op, Width width, Node *dividend, Node *divisor) {
    bool is_remainder = op >= SCALAR_REMAINDER, is_signed = op == SCALAR_DIVIDE || op == SCALAR_REMAINDER;
    if (op == SCALAR_REMAINDER_UNSIGNED && is_constant(divisor) && __builtin_popcountll(divisor->bits) == 1)
        return emit_alu_constant(b, ALU_AND, dividend, divisor->bits - 1);
    Node *quotient = is_constant(divisor) ? divide_by_constant(b, dividend, divisor->bits, is_signed) : nullptr;
    if (quotient)
        return is_remainder ? emit_alu(b, ALU_SUB, dividend, emit_alu(b, ALU_MUL, quotient, divisor)) : quotient;
    emit_check(b, compare_constant(b, COND_NE, divisor, 0),
               is_remainder ? TRAP_REMAINDER_BY_ZERO : TRAP_DIVIDE_BY_ZERO);
    if (op == SCALAR_DIVIDE) {
        Node *from_minimum = emit_alu_constant(b, ALU_XOR, dividend, (uint64_t)1 << (width == WIDTH_32 ? 31 : 63));
        emit_check(b,
                   compare_constant(b, COND_NE,
                                    emit_alu(b, ALU_OR, from_minimum, emit_alu_constant(b, ALU_ADD, divisor, 1)), 0),
                   TRAP_DIVIDE_OVERFLOW);
    }
    return graph_scalar(&b->graph, op, width, dividend, divisor);
}

static Node *create_float(WasmBuilder *b, Width width, double number) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)number}, sizeof bits);
    return width == WIDTH_F64 ? graph_float(&b->graph, number) : graph_constant(&b->graph, REP_FLOAT, bits, 0);
}

static Node *build_truncation(WasmBuilder *b, ScalarOp op, Width width, Node *value) {
    static const double bounds[][2] = {{-0x1p31, 0x1p31}, {0, 0x1p32}, {-0x1p63, 0x1p63}, {0, 0x1p64}};
    double minimum = bounds[op - SCALAR_TO_I32][0];
    /* Where the type has values between the minimum and the integer below it, those are in range. */
    bool has_fractions = minimum == 0 || (op == SCALAR_TO_I32 && width == WIDTH_F64);
    emit_check(
        b,
        (Comparison){has_fractions ? COND_GT : COND_GE, value, create_float(b, width, minimum - has_fractions), width},
        TRAP_FLOAT_RANGE);
    emit_check(b, (Comparison){COND_LT, value, create_float(b, width, bounds[op - SCALAR_TO_I32][1]), width},
               TRAP_FLOAT_RANGE);
    return emit_scalar(b, op, width, value);
}

static Node *build_copy_sign(WasmBuilder *b, Width width, Node *magnitude, Node *sign) {
    Width integer_width = width == WIDTH_F32 ? WIDTH_32 : WIDTH_64;
    uint64_t sign_bit = (uint64_t)1 << (width == WIDTH_F32 ? 31 : 63);
    magnitude = emit_alu_constant(b, ALU_AND, emit_scalar(b, SCALAR_LOW_BITS, integer_width, magnitude), sign_bit - 1);
    sign = emit_alu_constant(b, ALU_AND, emit_scalar(b, SCALAR_LOW_BITS, integer_width, sign), sign_bit);
    return emit_scalar(b, SCALAR_LOW_BITS, width, emit_alu(b, ALU_OR, magnitude, sign));
}

static Node *build_operation(WasmBuilder *b, const InstructionInfo *info, Node *left, Node *right) {
    Width width = get_type_width(signature_type(info->signature[0])),
          operand_width = get_type_width(signature_type(info->signature[1]));
    switch (info->form) {
    case FORM_ALU: return graph_alu(&b->graph, info->first, width, left, right);
    case FORM_ROTATE_LEFT:
        return emit_alu(b, ALU_ROTATE_RIGHT, left,
                        emit_alu(b, ALU_SUB, graph_constant(&b->graph, right->rep, 0, 0), right));
    case FORM_COMPARE:
        return emit_compare(b, right ? (Comparison){info->first, left, right, operand_width}
                                     : compare_constant(b, COND_EQ, left, 0));
    case FORM_DIVIDE: return build_division(b, info->first, width, left, right);
    case FORM_TRUNCATE: return build_truncation(b, info->first, operand_width, left);
    case FORM_FROM_U32: return emit_scalar(b, SCALAR_FROM_I64, width, emit_widen(b, left));
    case FORM_COPY_SIGN: return build_copy_sign(b, width, left, right);
    default:
        return graph_scalar(&b->graph, info->first, info->first >= SCALAR_TO_I32 ? operand_width : width, left, right);
    }
}

void build_numeric(WasmBuilder *b, const Instruction *instruction) {
    Node *right = instruction->info->signature[2] ? pop_operand(b) : nullptr, *left = pop_operand(b);
    push_operand(b, build_operation(b, instruction->info, left, right));
}
