/* asm/x64/vector.c: operations on 128-bit vectors, in AVX. `to` may be any operand, so it is written last. */
#include "asm/assembler.h"

#ifndef __aarch64__
#include "asm/x64/encoding.h"

constexpr Register T0 = FLOAT_SCRATCH_REGISTER;
constexpr Register T1 = SECOND_FLOAT_SCRATCH_REGISTER;

/* clang-format off */
enum {
    PSHUFB = P_66 | MAP_38 | 0x00, PSHUFD = P_66 | 0x70, PTEST = P_66 | MAP_38 | 0x17, PMULUDQ = P_66 | 0xF4,
    PAND = P_66 | 0xDB, PANDN = P_66 | 0xDF, POR = P_66 | 0xEB, PXOR = P_66 | 0xEF, MOVQ = P_66 | VEX_W | 0x6E,
};
enum { PREDICATE_EQUAL = 0, PREDICATE_UNORDERED = 3, PREDICATE_GREATER_EQUAL = 13, PREDICATE_GREATER = 14 };

#define I(opcode) (P_66 | (opcode))
#define I38(opcode) (P_66 | MAP_38 | (opcode))
#define FLOATS(opcode) [LANES_F32] = (opcode), P_66 | (opcode)
#define ANY_LANES(opcode) {opcode, opcode, opcode, opcode, opcode, opcode}

/* The binary operations that are one instruction, by lanes. */
static const uint16_t binary_opcodes[VECTOR_OP_LOOKUP + 1][6] = {
    [VECTOR_OP_ADD] = {I(0xFC), I(0xFD), I(0xFE), I(0xD4), FLOATS(0x58)},
    [VECTOR_OP_SUB] = {I(0xF8), I(0xF9), I(0xFA), I(0xFB), FLOATS(0x5C)},
    [VECTOR_OP_MUL] = {0, I(0xD5), I38(0x40), FLOATS(0x59)},
    [VECTOR_OP_MUL_LOW_HALVES] = {[LANES_I64] = I38(0x28)},
    [VECTOR_OP_MUL_LOW_HALVES_UNSIGNED] = {[LANES_I64] = I(0xF4)},
    [VECTOR_OP_DIV] = {FLOATS(0x5E)},
    [VECTOR_OP_AND] = ANY_LANES(PAND),
    [VECTOR_OP_OR] = ANY_LANES(POR),
    [VECTOR_OP_XOR] = ANY_LANES(PXOR),
    [VECTOR_OP_EQUAL] = {I(0x74), I(0x75), I(0x76), I38(0x29)},
    [VECTOR_OP_GREATER] = {I(0x64), I(0x65), I(0x66), I38(0x37)},
    [VECTOR_OP_MIN] = {I38(0x38), I(0xEA), I38(0x39)},
    [VECTOR_OP_MAX] = {I38(0x3C), I(0xEE), I38(0x3D)},
    [VECTOR_OP_MIN_UNSIGNED] = {I(0xDA), I38(0x3A), I38(0x3B)},
    [VECTOR_OP_MAX_UNSIGNED] = {I(0xDE), I38(0x3E), I38(0x3F)},
    [VECTOR_OP_AVERAGE] = {I(0xE0), I(0xE3)},
    [VECTOR_OP_DOT] = {[LANES_I32] = I(0xF5)},
    [VECTOR_OP_ADD_SATURATE] = {I(0xEC), I(0xED)},
    [VECTOR_OP_ADD_SATURATE_UNSIGNED] = {I(0xDC), I(0xDD)},
    [VECTOR_OP_SUB_SATURATE] = {I(0xE8), I(0xE9)},
    [VECTOR_OP_SUB_SATURATE_UNSIGNED] = {I(0xD8), I(0xD9)},
    [VECTOR_OP_NARROW] = {I(0x63), I(0x6B)},
    [VECTOR_OP_NARROW_UNSIGNED] = {I(0x67), I38(0x2B)},
    [VECTOR_OP_LOOKUP] = {PSHUFB},
};
/* clang-format on */

static void binary(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Address b) {
    vex(as, binary_opcodes[op][lanes], to, a, b);
}

static void with_immediate(Assembler *as, uint32_t opcode, Register reg, Register second, Register operand,
                           uint32_t immediate) {
    vex(as, opcode, reg, second, direct(operand));
    byte(as, immediate);
}

/* A literal with `bits` in each lane. */
static Address repeated(Assembler *as, Lanes lanes, uint64_t bits) {
    for (uint32_t width = 8u << lane_shift(lanes); width < 64; width *= 2) bits |= bits << width;
    return literal(as, bits, bits);
}

static uint64_t sign_bit(Lanes lanes) {
    return (uint64_t)1 << ((8 << lane_shift(lanes)) - 1);
}

static uint32_t packed(Lanes lanes, uint32_t opcode) {
    return (lanes == LANES_F64 ? P_66 : 0) | opcode;
}

static void clear(Assembler *as, Register reg) {
    vex(as, PXOR, reg, reg, direct(reg));
}

static void invert(Assembler *as, Register to, Register from) {
    vex(as, PXOR, to, from, repeated(as, LANES_I64, UINT64_MAX));
}

static void compare_floats(Assembler *as, uint32_t predicate, Lanes lanes, Register to, Register a, Register b) {
    with_immediate(as, packed(lanes, 0xC2), to, a, b, predicate);
}

/* Lanes of 16 bits or more, by `count` if it is a register. SAR has no 64-bit form. */
static void shift_wide(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register count,
                       uint32_t immediate) {
    if (count == NO_REGISTER) {
        with_immediate(as, P_66 | (0x70 + lanes),
                       op == VECTOR_OP_SHL   ? 6
                       : op == VECTOR_OP_SHR ? 2
                                             : 4,
                       to, a, immediate);
    } else {
        vex(as,
            P_66 | ((op == VECTOR_OP_SHL   ? 0xF0
                     : op == VECTOR_OP_SHR ? 0xD0
                                           : 0xE0) +
                    lanes),
            to, a, direct(count));
    }
}

static void shift(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b, uint32_t immediate) {
    Register count = b == NO_REGISTER ? b : T0;
    Lanes wide_lanes = MAX(lanes, LANES_I16);
    if (b != NO_REGISTER) vex(as, MOVQ, T0, 0, direct(b));
    /* An arithmetic shift is a logical one of the value with a bias, less the shifted bias. */
    bool is_biased = op == VECTOR_OP_SAR && (lanes == LANES_I8 || lanes == LANES_I64);
    if (is_biased) {
        vex(as, PXOR, to, a, repeated(as, lanes, sign_bit(lanes)));
        a = to;
        op = VECTOR_OP_SHR;
    }
    shift_wide(as, op, wide_lanes, to, a, count, immediate);
    if (lanes == LANES_I8) {
        /* Clears the bits that crossed from one byte to another. */
        asm_load(as, WIDTH_V128, T1, repeated(as, LANES_I16, UINT8_MAX));
        shift_wide(as, op, wide_lanes, T1, T1, count, immediate);
        vex(as, PSHUFB, T1, T1, literal(as, 0, 0));
        vex(as, PAND, to, to, direct(T1));
    }
    if (!is_biased) return;
    asm_load(as, WIDTH_V128, T1, repeated(as, lanes, sign_bit(lanes)));
    shift_wide(as, op, wide_lanes, T1, T1, count, immediate);
    binary(as, VECTOR_OP_SUB, lanes, to, to, direct(T1));
}

static void multiply_64(Assembler *as, Register to, Register a, Register b) {
    shift_wide(as, VECTOR_OP_SHR, LANES_I64, T0, a, NO_REGISTER, 32);
    vex(as, PMULUDQ, T0, T0, direct(b));
    shift_wide(as, VECTOR_OP_SHR, LANES_I64, T1, b, NO_REGISTER, 32);
    vex(as, PMULUDQ, T1, T1, direct(a));
    binary(as, VECTOR_OP_ADD, LANES_I64, T0, T0, direct(T1));
    shift_wide(as, VECTOR_OP_SHL, LANES_I64, T0, T0, NO_REGISTER, 32);
    vex(as, PMULUDQ, T1, a, direct(b));
    binary(as, VECTOR_OP_ADD, LANES_I64, to, T0, direct(T1));
}

/* The instruction returns its second operand for NaN and for two zeros, so both orders are combined. */
static void choose_float(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b) {
    uint32_t opcode = packed(lanes, op == VECTOR_OP_MIN ? 0x5D : 0x5F);
    vex(as, opcode, T0, a, direct(b));
    vex(as, opcode, T1, b, direct(a));
    vex(as, op == VECTOR_OP_MIN ? POR : PAND, T0, T0, direct(T1));
    compare_floats(as, PREDICATE_UNORDERED, lanes, T1, a, b);
    vex(as, POR, T0, T0, direct(T1));
    /* Clears the payload of each NaN. */
    shift_wide(as, VECTOR_OP_SHR, (Lanes)lane_shift(lanes), T1, T1, NO_REGISTER, lanes == LANES_F32 ? 10 : 13);
    vex(as, PANDN, to, T1, direct(T0));
}

static void compare(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b) {
    if (lanes >= LANES_F32) {
        static const uint8_t predicates[] = {PREDICATE_EQUAL, PREDICATE_GREATER, PREDICATE_GREATER_EQUAL};
        compare_floats(as, predicates[op - VECTOR_OP_EQUAL], lanes, to, a, b);
    } else if (op == VECTOR_OP_GREATER_EQUAL) {
        binary(as, VECTOR_OP_GREATER, lanes, to, b, direct(a));
        invert(as, to, to);
    } else {
        binary(as, VECTOR_OP_MAX_UNSIGNED, lanes, T0, a, direct(b));
        binary(as, VECTOR_OP_EQUAL, lanes, to, T0, direct(op == VECTOR_OP_ABOVE ? b : a));
        if (op == VECTOR_OP_ABOVE) invert(as, to, to);
    }
}

static void absolute(Assembler *as, Lanes lanes, Register to, Register a) {
    if (lanes >= LANES_F32) {
        vex(as, PAND, to, a, repeated(as, lanes, sign_bit(lanes) - 1));
    } else if (lanes == LANES_I64) {
        asm_vector(as, VECTOR_OP_NEGATE, lanes, T0, a, NO_REGISTER, 0);
        with_immediate(as, P_66 | MAP_3A | 0x4B, to, a, T0, (a & 15u) << 4);
    } else {
        vex(as, I38(0x1C + lanes), to, 0, direct(a));
    }
}

static void count_population(Assembler *as, Register to, Register a) {
    asm_load(as, WIDTH_V128, T1, literal(as, 0x0302020102010100, 0x0403030203020201));
    shift_wide(as, VECTOR_OP_SHR, LANES_I16, T0, a, NO_REGISTER, 4);
    vex(as, PAND, T0, T0, repeated(as, LANES_I8, 0x0F));
    vex(as, PAND, to, a, repeated(as, LANES_I8, 0x0F));
    vex(as, PSHUFB, T0, T1, direct(T0));
    vex(as, PSHUFB, to, T1, direct(to));
    binary(as, VECTOR_OP_ADD, LANES_I8, to, to, direct(T0));
}

static void extend(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a) {
    static const uint8_t opcodes[] = {[LANES_I16] = 0x20, 0x23, 0x25};
    bool is_unsigned = op == VECTOR_OP_EXTEND_LOW_UNSIGNED || op == VECTOR_OP_EXTEND_HIGH_UNSIGNED;
    if (op >= VECTOR_OP_EXTEND_HIGH) vex(as, I(0x6D), to, a, direct(a));
    vex(as, I38(opcodes[lanes] + (is_unsigned ? 0x10 : 0)), to, 0, direct(op >= VECTOR_OP_EXTEND_HIGH ? to : a));
}

constexpr uint64_t DOUBLE_2_TO_52 = 0x4330000000000000;
constexpr uint64_t FLOAT_2_TO_31 = 0x4F000000;

static void convert_unsigned(Assembler *as, Lanes lanes, Register to, Register a) {
    if (lanes == LANES_F64) {
        vex(as, 0x14, to, a, repeated(as, LANES_I32, DOUBLE_2_TO_52 >> 32));
        binary(as, VECTOR_OP_SUB, lanes, to, to, repeated(as, lanes, DOUBLE_2_TO_52));
        return;
    }
    /* Each half converts exactly, so only the sum rounds. */
    constexpr uint64_t FLOAT_2_TO_16 = 0x47800000;
    vex(as, PAND, T0, a, repeated(as, lanes, UINT16_MAX));
    shift_wide(as, VECTOR_OP_SHR, LANES_I32, T1, a, NO_REGISTER, 16);
    vex(as, 0x5B, T0, 0, direct(T0));
    vex(as, 0x5B, T1, 0, direct(T1));
    binary(as, VECTOR_OP_MUL, lanes, T1, T1, repeated(as, lanes, FLOAT_2_TO_16));
    binary(as, VECTOR_OP_ADD, lanes, to, T0, direct(T1));
}

/* The instruction returns the least integer on any overflow, which this inverts to the greatest where it should be. */
static void truncate_singles(Assembler *as, Register to, Register from) {
    asm_load(as, WIDTH_V128, T1, repeated(as, LANES_F32, FLOAT_2_TO_31));
    compare_floats(as, PREDICATE_GREATER_EQUAL, LANES_F32, T1, from, T1);
    vex(as, P_F3 | 0x5B, to, 0, direct(from));
    vex(as, PXOR, to, to, direct(T1));
}

static void truncate_signed(Assembler *as, Lanes lanes, Register to, Register a) {
    constexpr uint64_t DOUBLE_INT32_MAX = 0x41DFFFFFFFC00000;
    compare_floats(as, PREDICATE_EQUAL, lanes, T0, a, a);
    vex(as, PAND, T0, T0, direct(a));
    if (lanes == LANES_F32) {
        truncate_singles(as, to, T0);
    } else {
        vex(as, P_66 | 0x5D, T0, T0, repeated(as, lanes, DOUBLE_INT32_MAX));
        vex(as, P_66 | 0xE6, to, 0, direct(T0));
    }
}

static void truncate_unsigned(Assembler *as, Lanes lanes, Register to, Register a) {
    constexpr uint64_t DOUBLE_UINT32_MAX = 0x41EFFFFFFFE00000;
    vex(as, packed(lanes, 0x5F), T0, a, literal(as, 0, 0));
    if (lanes == LANES_F32) {
        /* The part up to 2^31, plus the part above it. */
        vex(as, P_F3 | 0x5B, to, 0, direct(T0));
        binary(as, VECTOR_OP_SUB, lanes, T0, T0, repeated(as, lanes, FLOAT_2_TO_31));
        truncate_singles(as, T0, T0);
        binary(as, VECTOR_OP_MAX, LANES_I32, T0, T0, literal(as, 0, 0));
        binary(as, VECTOR_OP_ADD, LANES_I32, to, to, direct(T0));
        return;
    }
    vex(as, P_66 | 0x5D, T0, T0, repeated(as, lanes, DOUBLE_UINT32_MAX));
    asm_vector(as, VECTOR_OP_TRUNCATE, lanes, T0, T0, NO_REGISTER, 0);
    binary(as, VECTOR_OP_ADD, lanes, T0, T0, repeated(as, lanes, DOUBLE_2_TO_52));
    clear(as, T1);
    with_immediate(as, 0xC6, to, T0, T1, 0x88);
}

static void splat(Assembler *as, Lanes lanes, Register to, Register a) {
    if (!is_float_register(a)) vex(as, MOVQ, to, 0, direct(a));
    Register from = is_float_register(a) ? a : to;
    if (lanes <= LANES_I16) {
        vex(as, PSHUFB, to, from, repeated(as, LANES_I16, lanes == LANES_I8 ? 0 : 0x0100));
    } else {
        with_immediate(as, PSHUFD, to, 0, from, lane_shift(lanes) == 2 ? 0x00 : 0x44);
    }
}

static void replace(Assembler *as, Lanes lanes, Register to, Register a, Register b, uint32_t lane) {
    static const uint16_t opcodes[] = {MAP_3A | 0x20,         0xC4,          MAP_3A | 0x22,
                                       MAP_3A | VEX_W | 0x22, MAP_3A | 0x21, MAP_3A | 0x0D};
    if (lanes == LANES_F64 && lane == 1) {
        vex(as, P_66 | 0x14, to, a, direct(b));
    } else {
        with_immediate(as, P_66 | opcodes[lanes], to, a, b,
                       lanes == LANES_F32   ? lane << 4
                       : lanes == LANES_F64 ? 1
                                            : lane);
    }
}

static void extract(Assembler *as, Lanes lanes, Register to, Register a, uint32_t lane) {
    static const uint16_t opcodes[] = {0x14, 0x15, 0x16, VEX_W | 0x16};
    if (lanes >= LANES_F32) {
        with_immediate(as, PSHUFD, to, 0, a, lanes == LANES_F32 ? lane : lane ? 0xEE : 0x44);
    } else {
        with_immediate(as, P_66 | MAP_3A | opcodes[lanes], a, 0, to, lane);
    }
}

static void test_lanes(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a) {
    if (op == VECTOR_OP_ALL_TRUE) {
        binary(as, VECTOR_OP_EQUAL, lanes, T0, a, literal(as, 0, 0));
        a = T0;
    }
    vex(as, PTEST, a, 0, direct(a));
    encode(as, WIDTH_U8, op == VECTOR_OP_ALL_TRUE ? 0xF94 : 0xF95, 0, direct(to));
    encode(as, WIDTH_U8, 0xFB6, to, direct(to));
}

static void gather_sign_bits(Assembler *as, Lanes lanes, Register to, Register a) {
    if (lanes == LANES_I16) binary(as, VECTOR_OP_NARROW, LANES_I8, T0, a, literal(as, 0, 0));
    vex(as,
        lanes <= LANES_I16   ? I(0xD7)
        : lanes == LANES_I32 ? 0x50
                             : I(0x50),
        to, 0, direct(lanes == LANES_I16 ? T0 : a));
}

void asm_vector(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b, uint32_t immediate) {
    constexpr uint32_t ROUND_QUIETLY = 8;
    if (op <= VECTOR_OP_LOOKUP && binary_opcodes[op][lanes]) {
        binary(as, op, lanes, to, a, direct(b));
        return;
    }
    switch (op) {
    case VECTOR_OP_MUL: multiply_64(as, to, a, b); break;
    case VECTOR_OP_AND_NOT: vex(as, PANDN, to, b, direct(a)); break;
    case VECTOR_OP_EQUAL ... VECTOR_OP_ABOVE_EQUAL: compare(as, op, lanes, to, a, b); break;
    case VECTOR_OP_MIN:
    case VECTOR_OP_MAX: choose_float(as, op, lanes, to, a, b); break;
    case VECTOR_OP_Q15_MUL:
        /* Only the square of the least value overflows. */
        vex(as, I38(0x0B), to, a, direct(b));
        binary(as, VECTOR_OP_EQUAL, lanes, T0, to, repeated(as, lanes, sign_bit(lanes)));
        vex(as, PXOR, to, to, direct(T0));
        break;
    case VECTOR_OP_SWIZZLE:
        binary(as, VECTOR_OP_ADD_SATURATE_UNSIGNED, lanes, T0, b, repeated(as, lanes, 0x70));
        vex(as, PSHUFB, to, a, direct(T0));
        break;
    case VECTOR_OP_SHL ... VECTOR_OP_SAR: shift(as, op, lanes, to, a, b, immediate); break;
    case VECTOR_OP_NOT: invert(as, to, a); break;
    case VECTOR_OP_NEGATE:
        if (lanes >= LANES_F32) {
            vex(as, PXOR, to, a, repeated(as, lanes, sign_bit(lanes)));
        } else {
            clear(as, T0);
            binary(as, VECTOR_OP_SUB, lanes, to, T0, direct(a));
        }
        break;
    case VECTOR_OP_ABS: absolute(as, lanes, to, a); break;
    case VECTOR_OP_SQRT: vex(as, packed(lanes, 0x51), to, 0, direct(a)); break;
    case VECTOR_OP_NEAREST ... VECTOR_OP_TRUNCATE:
        with_immediate(as, P_66 | MAP_3A | (lanes == LANES_F32 ? 0x08 : 0x09), to, 0, a,
                       ROUND_QUIETLY | (op - VECTOR_OP_NEAREST));
        break;
    case VECTOR_OP_POPULATION_COUNT: count_population(as, to, a); break;
    case VECTOR_OP_EXTEND_LOW ... VECTOR_OP_EXTEND_HIGH_UNSIGNED: extend(as, op, lanes, to, a); break;
    case VECTOR_OP_FROM_I32: vex(as, lanes == LANES_F32 ? 0x5B : P_F3 | 0xE6, to, 0, direct(a)); break;
    case VECTOR_OP_FROM_U32: convert_unsigned(as, lanes, to, a); break;
    case VECTOR_OP_PROMOTE: vex(as, 0x5A, to, 0, direct(a)); break;
    case VECTOR_OP_DEMOTE: vex(as, P_66 | 0x5A, to, 0, direct(a)); break;
    case VECTOR_OP_TO_I32: truncate_signed(as, lanes, to, a); break;
    case VECTOR_OP_TO_U32: truncate_unsigned(as, lanes, to, a); break;
    case VECTOR_OP_SPLAT: splat(as, lanes, to, a); break;
    case VECTOR_OP_REPLACE: replace(as, lanes, to, a, b, immediate); break;
    case VECTOR_OP_EXTRACT: extract(as, lanes, to, a, immediate); break;
    case VECTOR_OP_ANY_TRUE:
    case VECTOR_OP_ALL_TRUE: test_lanes(as, op, lanes, to, a); break;
    case VECTOR_OP_BITMASK: gather_sign_bits(as, lanes, to, a); break;
    default: UNREACHABLE();
    }
}

#endif
