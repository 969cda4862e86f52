/* asm/x64/scalar.c: the scalar operations that take more than one instruction, or have no three-address form. */
#include "asm/assembler.h"

#ifndef __aarch64__
#include "asm/x64/encoding.h"

constexpr Register TEMPORARY = FLOAT_SCRATCH_REGISTER;

static Address float_literal(Assembler *as, Width width, double number) {
    uint64_t bits = 0;
    if (width == WIDTH_F64) memcpy(&bits, &number, sizeof number);
    if (width == WIDTH_F32) memcpy(&bits, &(float){(float)number}, sizeof(float));
    return literal(as, bits, 0);
}

static void divide(Assembler *as, ScalarOp op, Width width, Register to, Register a, Register b) {
    bool is_signed = op == SCALAR_DIVIDE || op == SCALAR_REMAINDER;
    Label divides = asm_label(as), done = asm_label(as);
    if (op == SCALAR_REMAINDER) {
        /* The quotient of the least integer and -1 would fault. */
        asm_branch_immediate(as, COND_NE, width, b, -1, divides);
        asm_move_immediate(as, to, 0);
        asm_jump(as, done);
    }
    asm_bind(as, divides);
    asm_move(as, R10, RAX);
    asm_move(as, R11, RDX);
    asm_move(as, RAX, a);
    if (is_signed) asm_emit(as, width == WIDTH_64 ? "\x48\x99" : "\x40\x99", 2);
    if (!is_signed) asm_move_immediate(as, RDX, 0);
    encode(as, width, 0xF7, is_signed ? 7 : 6, direct(b == RAX ? R10 : b == RDX ? R11 : b));
    asm_move(as, to, op >= SCALAR_REMAINDER ? RDX : RAX);
    if (to != RAX) asm_move(as, RAX, R10);
    if (to != RDX) asm_move(as, RDX, R11);
    asm_bind(as, done);
}

static void move_low_bits(Assembler *as, Width width, Register to, Register from) {
    bool is_wide = width == WIDTH_64 || width == WIDTH_F64;
    if (is_wide || is_float_register(to)) {
        asm_move(as, to, from);
    } else if (is_float_register(from)) {
        vex(as, P_66 | 0x7E, from, 0, direct(to));
    } else {
        asm_move32(as, to, from);
    }
}

static void convert_signed(Assembler *as, Width width, Register to, Width from_width, Register from) {
    /* Clearing it first ends the dependence on what it held. */
    vex(as, 0x57, to, to, direct(to));
    vex(as, scalar_prefix(width) | wide_if(from_width) | 0x2A, to, to, direct(from));
}

/* Past 2^63, halves the integer, retaining the low bit for rounding, and doubles the result. */
static void convert_unsigned(Assembler *as, Width width, Register to, Register from) {
    Label done = asm_label(as);
    convert_signed(as, width, to, WIDTH_64, from);
    asm_branch_immediate(as, COND_GE, WIDTH_64, from, 0, done);
    asm_alu_immediate(as, ALU_SHR, WIDTH_64, R10, from, 1);
    asm_alu_immediate(as, ALU_AND, WIDTH_32, R11, from, 1);
    asm_alu(as, ALU_OR, WIDTH_64, R10, R10, R11);
    convert_signed(as, width, to, WIDTH_64, R10);
    asm_alu(as, ALU_ADD, width, to, to, to);
    asm_bind(as, done);
}

static void truncate_signed(Assembler *as, Width width, Width to_width, Register to, Register from) {
    Label done = asm_label(as);
    /* A failure returns the least integer, the only one that overflows when 1 is subtracted from it. */
    vex(as, scalar_prefix(width) | wide_if(to_width) | 0x2C, to, 0, direct(from));
    encode_immediate(as, to_width, COMPARE_EXTENSION, direct(to), 1);
    jump_if(as, JUMP_NO_OVERFLOW, done);
    asm_move_literal(as, width, TEMPORARY, 0, 0);
    asm_branch(as, COND_LT, width, from, TEMPORARY, done);
    asm_alu_immediate(as, ALU_SUB, to_width, to, to, 1);
    asm_branch(as, COND_GT, width, from, TEMPORARY, done);
    asm_move_immediate(as, to, 0);
    asm_bind(as, done);
}

static void truncate_unsigned(Assembler *as, Width width, Width to_width, Register to, Register from) {
    Label done = asm_label(as);
    asm_move_immediate(as, to, to_width == WIDTH_64 ? UINT64_MAX : UINT32_MAX);
    asm_load(as, width, TEMPORARY, float_literal(as, width, to_width == WIDTH_64 ? 0x1p64 : 0x1p32));
    asm_branch(as, COND_GE, width, from, TEMPORARY, done);
    /* The maximum of NaN and 0 is its second operand. */
    vex(as, scalar_prefix(width) | 0x5F, TEMPORARY, from, float_literal(as, width, 0));
    vex(as, scalar_prefix(width) | VEX_W | 0x2C, to, 0, direct(TEMPORARY));
    if (to_width == WIDTH_64) {
        asm_branch_immediate(as, COND_GE, WIDTH_64, to, 0, done);
        vex(as, scalar_prefix(width) | 0x5C, TEMPORARY, TEMPORARY, float_literal(as, width, 0x1p63));
        vex(as, scalar_prefix(width) | VEX_W | 0x2C, R11, 0, direct(TEMPORARY));
        asm_alu(as, ALU_OR, WIDTH_64, to, to, R11);
    }
    asm_bind(as, done);
}

void asm_scalar(Assembler *as, ScalarOp op, Width width, Register to, Register a, Register b) {
    constexpr uint32_t ROUND_QUIETLY = 8;
    Lanes lanes = width == WIDTH_F32 ? LANES_F32 : LANES_F64;
    switch (op) {
    case SCALAR_LEADING_ZEROS:
    case SCALAR_TRAILING_ZEROS:
    case SCALAR_POPULATION_COUNT:
        byte(as, 0xF3);
        encode(as, width,
               op == SCALAR_LEADING_ZEROS    ? 0xFBD
               : op == SCALAR_TRAILING_ZEROS ? 0xFBC
                                             : 0xFB8,
               to, direct(a));
        break;
    case SCALAR_EXTEND_8: encode(as, width == WIDTH_64 ? width : WIDTH_U8, 0xFBE, to, direct(a)); break;
    case SCALAR_EXTEND_16: encode(as, width, 0xFBF, to, direct(a)); break;
    case SCALAR_EXTEND_32: encode(as, WIDTH_64, 0x63, to, direct(a)); break;
    case SCALAR_LOW_BITS: move_low_bits(as, width, to, a); break;
    case SCALAR_DIVIDE ... SCALAR_REMAINDER_UNSIGNED: divide(as, op, width, to, a, b); break;
    case SCALAR_NEGATE: asm_vector(as, VECTOR_OP_NEGATE, lanes, to, a, b, 0); break;
    case SCALAR_ABS: asm_vector(as, VECTOR_OP_ABS, lanes, to, a, b, 0); break;
    case SCALAR_MIN: asm_vector(as, VECTOR_OP_MIN, lanes, to, a, b, 0); break;
    case SCALAR_MAX: asm_vector(as, VECTOR_OP_MAX, lanes, to, a, b, 0); break;
    case SCALAR_SQRT: vex(as, scalar_prefix(width) | 0x51, to, a, direct(a)); break;
    case SCALAR_NEAREST ... SCALAR_TRUNCATE:
        vex(as, P_66 | MAP_3A | (width == WIDTH_F32 ? 0x0A : 0x0B), to, a, direct(a));
        byte(as, ROUND_QUIETLY | (op - SCALAR_NEAREST));
        break;
    case SCALAR_PROMOTE: vex(as, P_F3 | 0x5A, to, a, direct(a)); break;
    case SCALAR_DEMOTE: vex(as, P_F2 | 0x5A, to, a, direct(a)); break;
    case SCALAR_FROM_I32: convert_signed(as, width, to, WIDTH_32, a); break;
    case SCALAR_FROM_I64: convert_signed(as, width, to, WIDTH_64, a); break;
    case SCALAR_FROM_U64: convert_unsigned(as, width, to, a); break;
    case SCALAR_TO_I32: truncate_signed(as, width, WIDTH_32, to, a); break;
    case SCALAR_TO_I64: truncate_signed(as, width, WIDTH_64, to, a); break;
    case SCALAR_TO_U32: truncate_unsigned(as, width, WIDTH_32, to, a); break;
    case SCALAR_TO_U64: truncate_unsigned(as, width, WIDTH_64, to, a); break;
    }
}

#endif
