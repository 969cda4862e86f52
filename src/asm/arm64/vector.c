/* asm/arm64/vector.c: operations on 128-bit vectors, in NEON. `to` may be any operand, so it is written last. */
#include "asm/assembler.h"

#ifdef __aarch64__
#include "asm/arm64/encoding.h"

constexpr Register T0 = FLOAT_SCRATCH_REGISTER;
constexpr Register T1 = SECOND_FLOAT_SCRATCH_REGISTER;

/* Bits of an instruction: it uses the upper half or the whole of a register, and it is unsigned. */
enum { UPPER = 1 << 30, UNSIGNED = 1 << 29, SIZE_SHIFT = 22 };
/* clang-format off */
enum {
    SATURATING_NARROW = 0x0E214800, SATURATING_NARROW_TO_UNSIGNED = 0x2E212800, EXTEND = 0x0F00A400,
    DUPLICATE_GENERAL = 0x4E000C00, DUPLICATE_LANE = 0x4E000400, INSERT_GENERAL = 0x4E001C00, INSERT_LANE = 0x6E000400,
    MOVE_TO_GENERAL = 0x0E003C00, ADD_ACROSS = 0x4E31B800, MAX_ACROSS = 0x6E30A800,
};

/* The operations that are one instruction with a size field: for integer lanes, and for float lanes. */
static const uint32_t opcodes[VECTOR_OP_POPULATION_COUNT + 1][2] = {
    [VECTOR_OP_ADD] = {0x4E208400, 0x4E20D400},           [VECTOR_OP_SUB] = {0x6E208400, 0x4EA0D400},
    [VECTOR_OP_MUL] = {0x4E209C00, 0x6E20DC00},           [VECTOR_OP_DIV] = {0, 0x6E20FC00},
    [VECTOR_OP_EQUAL] = {0x6E208C00, 0x4E20E400},         [VECTOR_OP_GREATER] = {0x4E203400, 0x6EA0E400},
    [VECTOR_OP_GREATER_EQUAL] = {0x4E203C00, 0x6E20E400}, [VECTOR_OP_ABOVE] = {0x6E203400},
    [VECTOR_OP_ABOVE_EQUAL] = {0x6E203C00},               [VECTOR_OP_MIN] = {0x4E206C00, 0x4EA0F400},
    [VECTOR_OP_MAX] = {0x4E206400, 0x4E20F400},           [VECTOR_OP_MIN_UNSIGNED] = {0x6E206C00},
    [VECTOR_OP_MAX_UNSIGNED] = {0x6E206400},              [VECTOR_OP_AVERAGE] = {0x6E201400},
    [VECTOR_OP_Q15_MUL] = {0x6E20B400},                   [VECTOR_OP_ADD_SATURATE] = {0x4E200C00},
    [VECTOR_OP_ADD_SATURATE_UNSIGNED] = {0x6E200C00},     [VECTOR_OP_SUB_SATURATE] = {0x4E202C00},
    [VECTOR_OP_SUB_SATURATE_UNSIGNED] = {0x6E202C00},     [VECTOR_OP_SWIZZLE] = {0x4E000000},
    [VECTOR_OP_LOOKUP] = {0x4E000000},                    [VECTOR_OP_NEGATE] = {0x6E20B800, 0x6EA0F800},
    [VECTOR_OP_ABS] = {0x4E20B800, 0x4EA0F800},           [VECTOR_OP_SQRT] = {0, 0x6EA1F800},
    [VECTOR_OP_NEAREST] = {0, 0x4E218800},                [VECTOR_OP_FLOOR] = {0, 0x4E219800},
    [VECTOR_OP_CEIL] = {0, 0x4EA18800},                   [VECTOR_OP_TRUNCATE] = {0, 0x4EA19800},
    [VECTOR_OP_POPULATION_COUNT] = {0x4E205800},
};
/* clang-format on */

static uint32_t size_field(Lanes lanes) {
    return (uint32_t)(lanes >= LANES_F32 ? lanes - LANES_F32 : lanes) << SIZE_SHIFT;
}

/* The field that names one lane. */
static uint32_t lane_field(Lanes lanes, uint32_t lane) {
    return (lane << 1 | 1) << lane_shift(lanes) << 16;
}

static void extract(Assembler *as, Lanes lanes, Register to, Register a, uint32_t lane) {
    uint32_t opcode = is_float_register(to) ? DUPLICATE_LANE : MOVE_TO_GENERAL | (lanes == LANES_I64 ? UPPER : 0);
    emit3(as, opcode | lane_field(lanes, lane), to, a, 0);
}

static void insert(Assembler *as, Lanes lanes, Register to, Register scalar, uint32_t lane) {
    emit3(as, (is_float_register(scalar) ? INSERT_LANE : INSERT_GENERAL) | lane_field(lanes, lane), to, scalar, 0);
}

static void multiply_64(Assembler *as, Register to, Register a, Register b) {
    for (uint32_t lane = 0; lane < 2; lane++) {
        extract(as, LANES_I64, SCRATCH_REGISTER, a, lane);
        extract(as, LANES_I64, SECOND_SCRATCH_REGISTER, b, lane);
        asm_alu(as, ALU_MUL, WIDTH_64, SCRATCH_REGISTER, SCRATCH_REGISTER, SECOND_SCRATCH_REGISTER);
        insert(as, LANES_I64, T0, SCRATCH_REGISTER, lane);
    }
    asm_move(as, to, T0);
}

/* A negative count shifts to the right. */
static void shift(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b, uint32_t immediate) {
    if (b == NO_REGISTER) asm_move_immediate(as, b = SCRATCH_REGISTER, immediate);
    emit3(as, DUPLICATE_GENERAL | lane_field(lanes, 0), T0, b, 0);
    if (op != VECTOR_OP_SHL) asm_vector(as, VECTOR_OP_NEGATE, lanes, T0, T0, NO_REGISTER, 0);
    emit3(as, 0x4E204400 | (op == VECTOR_OP_SAR ? 0 : UNSIGNED) | size_field(lanes), to, a, T0);
}

static void extend(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a) {
    bool is_unsigned = op == VECTOR_OP_EXTEND_LOW_UNSIGNED || op == VECTOR_OP_EXTEND_HIGH_UNSIGNED;
    emit3(as, EXTEND | (op >= VECTOR_OP_EXTEND_HIGH ? UPPER : 0) | (is_unsigned ? UNSIGNED : 0) | 4u << lanes << 16, to,
          a, 0);
}

static void test_lanes(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a) {
    if (op == VECTOR_OP_ALL_TRUE) emit3(as, 0x4E209800 | size_field(lanes), T0, a, 0); /* equal to zero */
    emit3(as, MAX_ACROSS, T0, op == VECTOR_OP_ALL_TRUE ? T0 : a, 0);
    asm_move(as, to, T0);
    asm_compare(as, op == VECTOR_OP_ALL_TRUE ? COND_EQ : COND_NE, WIDTH_32, to, to, NO_REGISTER, 0);
}

/* Gives each negative lane the weight of its bit, and sums the lanes. */
static void gather_sign_bits(Assembler *as, Lanes lanes, Register to, Register a) {
    static const uint64_t weights[][2] = {{0x8040201008040201, 0x8040201008040201},
                                          {0x0008000400020001, 0x0080004000200010},
                                          {0x0000000200000001, 0x0000000800000004},
                                          {1, 2}};
    emit3(as, 0x4E20A800 | size_field(lanes), T0, a, 0); /* less than zero */
    asm_move_literal(as, WIDTH_V128, T1, weights[lanes][0], weights[lanes][1]);
    asm_vector(as, VECTOR_OP_AND, lanes, T0, T0, T1, 0);
    if (lanes == LANES_I8) {
        emit3(as, 0x6E004000, T1, T0, T0); /* the halves swapped */
        emit3(as, 0x4E003800, T0, T0, T1); /* and interleaved */
    }
    emit3(as, ADD_ACROSS | size_field(lanes <= LANES_I16 ? LANES_I16 : LANES_I32), T0, T0, 0);
    asm_move(as, to, T0);
}

void asm_vector(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b, uint32_t immediate) {
    uint32_t opcode = op <= VECTOR_OP_POPULATION_COUNT ? opcodes[op][lanes >= LANES_F32] : 0;
    if (opcode && !(op == VECTOR_OP_MUL && lanes == LANES_I64)) {
        emit3(as, opcode | size_field(lanes), to, a, op < VECTOR_OP_NOT ? b : 0);
        return;
    }
    uint32_t signedness = op == VECTOR_OP_FROM_U32 || op == VECTOR_OP_TO_U32 ? UNSIGNED : 0;
    switch (op) {
    case VECTOR_OP_MUL: multiply_64(as, to, a, b); break;
    case VECTOR_OP_AND: emit3(as, 0x4E201C00, to, a, b); break;
    case VECTOR_OP_OR: emit3(as, 0x4EA01C00, to, a, b); break;
    case VECTOR_OP_XOR: emit3(as, 0x6E201C00, to, a, b); break;
    case VECTOR_OP_AND_NOT: emit3(as, 0x4E601C00, to, a, b); break;
    case VECTOR_OP_NOT: emit3(as, 0x6E205800, to, a, 0); break;
    case VECTOR_OP_MUL_LOW_HALVES:
    case VECTOR_OP_MUL_LOW_HALVES_UNSIGNED:
        emit3(as, 0x0EA12800, T0, a, 0); /* truncates each lane */
        emit3(as, 0x0EA12800, T1, b, 0);
        emit3(as, op == VECTOR_OP_MUL_LOW_HALVES ? 0x0EA0C000 : 0x2EA0C000, to, T0, T1);
        break;
    case VECTOR_OP_DOT:
        emit3(as, 0x0E60C000, T0, a, b);
        emit3(as, 0x0E60C000 | UPPER, T1, a, b);
        emit3(as, 0x4EA0BC00, to, T0, T1); /* adds pairs */
        break;
    case VECTOR_OP_NARROW:
    case VECTOR_OP_NARROW_UNSIGNED:
        opcode = (op == VECTOR_OP_NARROW ? SATURATING_NARROW : SATURATING_NARROW_TO_UNSIGNED) | size_field(lanes);
        emit3(as, opcode, T0, a, 0);
        emit3(as, opcode | UPPER, T0, b, 0);
        asm_move(as, to, T0);
        break;
    case VECTOR_OP_SHL ... VECTOR_OP_SAR: shift(as, op, lanes, to, a, b, immediate); break;
    case VECTOR_OP_EXTEND_LOW ... VECTOR_OP_EXTEND_HIGH_UNSIGNED: extend(as, op, lanes, to, a); break;
    case VECTOR_OP_FROM_I32:
    case VECTOR_OP_FROM_U32:
        if (lanes == LANES_F64)
            extend(as, signedness ? VECTOR_OP_EXTEND_LOW_UNSIGNED : VECTOR_OP_EXTEND_LOW, LANES_I64, to, a);
        emit3(as, 0x4E21D800 | signedness | size_field(lanes), to, lanes == LANES_F64 ? to : a, 0);
        break;
    case VECTOR_OP_TO_I32:
    case VECTOR_OP_TO_U32:
        emit3(as, 0x4EA1B800 | signedness | size_field(lanes), to, a, 0);
        if (lanes == LANES_F64) emit3(as, SATURATING_NARROW | signedness | size_field(LANES_I32), to, to, 0);
        break;
    case VECTOR_OP_PROMOTE: emit3(as, 0x0E617800, to, a, 0); break;
    case VECTOR_OP_DEMOTE: emit3(as, 0x0E616800, to, a, 0); break;
    case VECTOR_OP_SPLAT:
        emit3(as, (is_float_register(a) ? DUPLICATE_LANE : DUPLICATE_GENERAL) | lane_field(lanes, 0), to, a, 0);
        break;
    case VECTOR_OP_REPLACE:
        if (to == b) asm_move(as, b = T0, to);
        asm_move(as, to, a);
        insert(as, lanes, to, b, immediate);
        break;
    case VECTOR_OP_EXTRACT: extract(as, lanes, to, a, immediate); break;
    case VECTOR_OP_ANY_TRUE:
    case VECTOR_OP_ALL_TRUE: test_lanes(as, op, lanes, to, a); break;
    case VECTOR_OP_BITMASK: gather_sign_bits(as, lanes, to, a); break;
    default: UNREACHABLE();
    }
}

#endif
