/* asm/x64/encoding.h: instruction formats. Private to this directory. */
#pragma once

#include "asm/assembler.h"

enum { FIXUP_FROM_END, FIXUP_FROM_WORD };
enum { JUMP_OVERFLOW = 0x0, JUMP_NO_OVERFLOW = 0x1, JUMP_PARITY = 0xA };

static inline void byte(Assembler *as, uint32_t value) {
    asm_emit(as, &(uint8_t){(uint8_t)value}, 1);
}

static inline void word(Assembler *as, int32_t value) {
    asm_emit(as, &value, sizeof value);
}

static inline bool fits_byte(int32_t value) {
    return value == (int8_t)value;
}

/* The "r/m" operand is an Address, or a register or a label marked by one of these shifts. */
enum { IS_REGISTER = 0xFF, IS_LABEL = 0xFE };
enum { COMPARE_EXTENSION = 7, NEGATE_EXTENSION = 3 };

static inline Address direct(Register reg) {
    return (Address){reg & 15, NO_REGISTER, IS_REGISTER, 0};
}

/* Only for an instruction that has no immediate after its operands. */
static inline Address literal(Assembler *as, uint64_t low, uint64_t high) {
    return (Address){RAX, NO_REGISTER, IS_LABEL, (int32_t)asm_literal(as, low, high)};
}

static inline uint32_t extension_bits(Register reg, Address operand) {
    return (reg >> 3 & 1) << 2 | (operand.index != NO_REGISTER && operand.index >= R8) << 1 | (operand.base >= R8);
}

static inline void operands(Assembler *as, Register reg, Address operand) {
    uint32_t field = (reg & 7) << 3, base = operand.base & 7;
    if (operand.shift == IS_REGISTER) {
        byte(as, 0xC0 | field | base);
        return;
    }
    if (operand.shift == IS_LABEL) {
        byte(as, field | RBP);
        asm_add_fixup(as, (Label)operand.offset, FIXUP_FROM_END);
        word(as, 0);
        return;
    }
    uint32_t mode = operand.offset == 0 && base != RBP ? 0x00 : fits_byte(operand.offset) ? 0x40 : 0x80;
    bool has_index = operand.index != NO_REGISTER;
    byte(as, mode | field | (has_index ? RSP : base));
    if (has_index || base == RSP)
        byte(as, (uint32_t)operand.shift << 6 | (has_index ? operand.index & 7 : RSP) << 3 | base);
    if (mode == 0x40) byte(as, (uint32_t)operand.offset);
    if (mode == 0x80) word(as, operand.offset);
}

/* An opcode above 0xFF has the 0x0F escape. `reg` may be an opcode extension. */
static inline void encode(Assembler *as, Width width, uint32_t opcode, Register reg, Address operand) {
    if (width == WIDTH_U16 || width == WIDTH_I16) byte(as, 0x66);
    uint32_t rex = (width == WIDTH_64) << 3 | extension_bits(reg, operand);
    /* Without a prefix, the byte registers from 4 on are the old high halves. */
    if (rex || (width <= WIDTH_I8 && (reg >= RSP || (operand.shift == IS_REGISTER && operand.base >= RSP))))
        byte(as, 0x40 | rex);
    if (opcode > 0xFF) byte(as, 0x0F);
    byte(as, opcode);
    operands(as, reg, operand);
}

/* A VEX opcode: the prefix, the map, the W bit and the opcode byte. */
enum { P_66 = 1 << 8, P_F3 = 2 << 8, P_F2 = 3 << 8, MAP_38 = 1 << 10, MAP_3A = 2 << 10, VEX_W = 1 << 12 };

static inline void vex(Assembler *as, uint32_t opcode, Register reg, Register second, Address operand) {
    uint32_t bits = extension_bits(reg, operand), map = (opcode >> 10 & 3) + 1,
             tail = (~second & 15u) << 3 | (opcode >> 8 & 3);
    if (map == 1 && !(opcode & VEX_W) && !(bits & 3)) {
        byte(as, 0xC5);
        byte(as, (~bits & 4) << 5 | tail);
    } else {
        byte(as, 0xC4);
        byte(as, (~bits & 7) << 5 | map);
        byte(as, (opcode & VEX_W ? 0x80 : 0) | tail);
    }
    byte(as, opcode);
    operands(as, reg, operand);
}

static inline uint32_t wide_if(Width width) {
    return width == WIDTH_64 ? VEX_W : 0;
}

/* The group of ADD, OR, AND, SUB, XOR and CMP with an immediate. */
static inline void encode_immediate(Assembler *as, Width width, Register extension, Address operand, int32_t value) {
    bool is_short = width <= WIDTH_I8 || fits_byte(value);
    encode(as, width, width <= WIDTH_I8 ? 0x80 : is_short ? 0x83 : 0x81, extension, operand);
    asm_emit(as, &value, is_short ? 1 : width <= WIDTH_I16 ? 2 : 4);
}

static inline void refer(Assembler *as, Label label, uint8_t kind) {
    asm_add_fixup(as, label, kind);
    word(as, 0);
}

static inline void jump_if(Assembler *as, uint32_t code, Label target) {
    byte(as, 0x0F);
    byte(as, 0x80 | code);
    refer(as, target, FIXUP_FROM_END);
}

/* The prefix of a scalar float instruction. */
static inline uint32_t scalar_prefix(Width width) {
    return width == WIDTH_F32 ? P_F3 : P_F2;
}
