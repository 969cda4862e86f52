/* asm/arm64/scalar.c: the scalar operations that have no counterpart in asm_alu. */
#include "asm/assembler.h"

#ifdef __aarch64__
#include "asm/arm64/encoding.h"

constexpr uint32_t COUNT_LEADING_ZEROS = 0x5AC01000;

/* These take one operand, and have the float's type in bit 22. */
static const uint32_t float_opcodes[] = {
    [SCALAR_NEGATE] = 0x1E214000,   [SCALAR_ABS] = 0x1E20C000,      [SCALAR_SQRT] = 0x1E21C000,
    [SCALAR_NEAREST] = 0x1E244000,  [SCALAR_FLOOR] = 0x1E254000,    [SCALAR_CEIL] = 0x1E24C000,
    [SCALAR_TRUNCATE] = 0x1E25C000, [SCALAR_FROM_I32] = 0x1E220000, [SCALAR_FROM_I64] = 0x9E220000,
    [SCALAR_FROM_U64] = 0x9E230000, [SCALAR_TO_I32] = 0x1E380000,   [SCALAR_TO_U32] = 0x1E390000,
    [SCALAR_TO_I64] = 0x9E380000,   [SCALAR_TO_U64] = 0x9E390000,
};

static void move_low_bits(Assembler *as, Width width, Register to, Register from) {
    if (width == WIDTH_64 || width == WIDTH_F64 || is_float_register(to)) {
        asm_move(as, to, from);
    } else if (is_float_register(from)) {
        emit3(as, 0x1E260000, to, from, 0);
    } else {
        asm_move32(as, to, from);
    }
}

static void divide(Assembler *as, ScalarOp op, Width width, Register to, Register a, Register b) {
    bool is_signed = op == SCALAR_DIVIDE || op == SCALAR_REMAINDER, is_remainder = op >= SCALAR_REMAINDER;
    emit3(as, (is_signed ? 0x1AC00C00 : 0x1AC00800) | wide_if(width), is_remainder ? TEMPORARY : to, a, b);
    if (is_remainder) emit3(as, 0x1B008000 | wide_if(width) | (uint32_t)a << 10, to, TEMPORARY, b);
}

void asm_scalar(Assembler *as, ScalarOp op, Width width, Register to, Register a, Register b) {
    switch (op) {
    case SCALAR_LEADING_ZEROS: emit3(as, COUNT_LEADING_ZEROS | wide_if(width), to, a, 0); break;
    case SCALAR_TRAILING_ZEROS:
        emit3(as, 0x5AC00000 | wide_if(width), to, a, 0); /* reverses the bits */
        emit3(as, COUNT_LEADING_ZEROS | wide_if(width), to, to, 0);
        break;
    case SCALAR_POPULATION_COUNT:
        asm_move(as, FLOAT_SCRATCH_REGISTER, a);
        emit3(as, 0x0E205800, FLOAT_SCRATCH_REGISTER, FLOAT_SCRATCH_REGISTER, 0); /* of each byte */
        emit3(as, 0x0E31B800, FLOAT_SCRATCH_REGISTER, FLOAT_SCRATCH_REGISTER, 0); /* summed */
        asm_move(as, to, FLOAT_SCRATCH_REGISTER);
        break;
    case SCALAR_EXTEND_8 ... SCALAR_EXTEND_32:
        emit3(as, (width == WIDTH_64 ? 0x93400000 : 0x13000000) | ((8u << (op - SCALAR_EXTEND_8)) - 1) << 10, to, a, 0);
        break;
    case SCALAR_LOW_BITS: move_low_bits(as, width, to, a); break;
    case SCALAR_DIVIDE ... SCALAR_REMAINDER_UNSIGNED: divide(as, op, width, to, a, b); break;
    case SCALAR_MIN: emit3(as, 0x1E205800 | double_if(width), to, a, b); break;
    case SCALAR_MAX: emit3(as, 0x1E204800 | double_if(width), to, a, b); break;
    case SCALAR_PROMOTE: emit3(as, 0x1E22C000, to, a, 0); break;
    case SCALAR_DEMOTE: emit3(as, 0x1E624000, to, a, 0); break;
    default: emit3(as, float_opcodes[op] | double_if(width), to, a, 0);
    }
}

#endif
