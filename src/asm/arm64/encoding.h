/* asm/arm64/encoding.h: instruction formats. Private to this directory. */
#pragma once

#include "asm/assembler.h"

enum { TEMPORARY = 15, FRAME_POINTER = 29, LINK = 30, ZERO = 31, SP = STACK_REGISTER };
enum { FIXUP_JUMP, FIXUP_CONDITIONAL, FIXUP_ADDRESS };
enum { CC_EQ, CC_NE, CC_HS, CC_LO, CC_MI, CC_PL, CC_VS, CC_VC, CC_HI, CC_LS, CC_GE, CC_LT, CC_GT, CC_LE };

/* Bits of the add and subtract instructions. */
enum { SETS_FLAGS = 1 << 29, SUBTRACTS = 1 << 30 };

static inline void emit(Assembler *as, uint32_t instruction) {
    asm_emit(as, &instruction, sizeof instruction);
}

static inline void emit3(Assembler *as, uint32_t opcode, Register d, Register n, Register m) {
    emit(as, opcode | (m & 31u) << 16 | (n & 31u) << 5 | (d & 31u));
}

static inline void emit_referring(Assembler *as, uint32_t instruction, Label label, uint8_t kind) {
    asm_add_fixup(as, label, kind);
    emit(as, instruction);
}

static inline uint32_t wide_if(Width width) {
    return width == WIDTH_64 ? 1u << 31 : 0;
}

/* The type field of a scalar float instruction. */
static inline uint32_t double_if(Width width) {
    return width == WIDTH_F64 ? 1 << 22 : 0;
}
