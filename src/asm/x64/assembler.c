/* asm/x64/assembler.c: the macro assembler for x86-64 with AVX and BMI2, which every such CPU has had since 2015. */
#include "asm/assembler.h"

#include "base/cpu.h"

#ifndef __aarch64__
#include "asm/x64/encoding.h"

bool asm_is_supported(void) {
    return CPU_HAS(AVX, "avx") && CPU_HAS(BMI2, "bmi2");
}

bool asm_patch(uint8_t *place, uint8_t kind, int32_t distance) {
    distance -= kind == FIXUP_FROM_END ? 4 : 0;
    memcpy(place, &distance, sizeof distance);
    return true;
}

void asm_align_loop(Assembler *as) {
    static const char nops[][8] = {"",
                                   "\x90",
                                   "\x66\x90",
                                   "\x0F\x1F",
                                   "\x0F\x1F\x40",
                                   "\x0F\x1F\x44",
                                   "\x66\x0F\x1F\x44",
                                   "\x0F\x1F\x80",
                                   "\x0F\x1F\x84"};
    for (uint32_t gap = -asm_position(as) % 16, size; gap; gap -= size)
        asm_emit(as, nops[size = MIN(gap, 8)], MIN(gap, 8));
}

/* ---- Frames */

static void push_or_pop(Assembler *as, uint32_t opcode, Register reg) {
    if (reg >= R8) byte(as, 0x41);
    byte(as, opcode | (reg & 7));
}

static int32_t frame_adjustment(RegisterSet saved, uint32_t size) {
    return (int32_t)align_up(size, 16) + (__builtin_popcountll(saved) % 2 ? 0 : 8);
}

void asm_enter(Assembler *as, RegisterSet saved, uint32_t size) {
    for (Register reg = 0; reg <= R15; reg++) {
        if (saved & register_bit(reg)) push_or_pop(as, 0x50, reg);
    }
    if (frame_adjustment(saved, size))
        asm_alu_immediate(as, ALU_SUB, WIDTH_64, RSP, RSP, frame_adjustment(saved, size));
}

uint32_t asm_frame_size(RegisterSet saved, uint32_t size) {
    return (uint32_t)(frame_adjustment(saved, size) + (__builtin_popcountll(saved) + 1) * 8);
}

void asm_leave(Assembler *as, RegisterSet saved, uint32_t size) {
    if (frame_adjustment(saved, size))
        asm_alu_immediate(as, ALU_ADD, WIDTH_64, RSP, RSP, frame_adjustment(saved, size));
    for (Register reg = R15 + 1; reg-- > 0;) {
        if (saved & register_bit(reg)) push_or_pop(as, 0x58, reg);
    }
}

void asm_epilogue(Assembler *as, RegisterSet saved, uint32_t size) {
    asm_leave(as, saved, size);
    byte(as, 0xC3);
}

/* ---- Moves */

void asm_move(Assembler *as, Register to, Register from) {
    if (to == from) return;
    if (is_float_register(to)) {
        vex(as, is_float_register(from) ? 0x28 : P_66 | VEX_W | 0x6E, to, 0, direct(from));
    } else if (is_float_register(from)) {
        vex(as, P_66 | VEX_W | 0x7E, from, 0, direct(to));
    } else {
        encode(as, WIDTH_64, 0x8B, to, direct(from));
    }
}

void asm_move32(Assembler *as, Register to, Register from) {
    encode(as, WIDTH_32, 0x8B, to, direct(from));
}

void asm_move_immediate(Assembler *as, Register to, uint64_t bits) {
    bool is_wide = bits > UINT32_MAX;
    if (is_wide || to >= R8) byte(as, 0x40 | (uint32_t)is_wide << 3 | (to >= R8));
    byte(as, 0xB8 | (to & 7));
    asm_emit(as, &bits, is_wide ? 8 : 4);
}

void asm_move_literal(Assembler *as, Width width, Register to, uint64_t low, uint64_t high) {
    if (low || high) {
        asm_load(as, WIDTH_V128, to, literal(as, low, high));
    } else {
        vex(as, 0x57, to, to, direct(to));
    }
}

void asm_load(Assembler *as, Width width, Register to, Address from) {
    static const uint16_t opcodes[] = {0xFB6, 0xFBE, 0xFB7, 0xFBF, 0x8B, 0x8B};
    if (is_float_register(to)) {
        vex(as, (width == WIDTH_V128 ? 0 : scalar_prefix(width)) | 0x10, to, 0, from);
    } else {
        encode(as, MAX(width, WIDTH_32), opcodes[width], to, from);
    }
}

void asm_store(Assembler *as, Width width, Address to, Register from) {
    if (is_float_register(from)) {
        vex(as, (width == WIDTH_V128 ? 0 : scalar_prefix(width)) | 0x11, from, 0, to);
    } else {
        encode(as, width, width <= WIDTH_I8 ? 0x88 : 0x89, from, to);
    }
}

void asm_store_immediate(Assembler *as, Width width, Address to, int32_t value) {
    encode(as, width, width <= WIDTH_I8 ? 0xC6 : 0xC7, 0, to);
    asm_emit(as, &value, width <= WIDTH_I8 ? 1 : width <= WIDTH_I16 ? 2 : 4);
}

void asm_load_address(Assembler *as, Register to, Address address) {
    encode(as, WIDTH_64, 0x8D, to, address);
}

/* ---- Arithmetic */

static const uint8_t alu_extensions[] = {[ALU_ADD] = 0, [ALU_OR] = 1,  [ALU_AND] = 4, [ALU_SUB] = 5,
                                         [ALU_XOR] = 6, [ALU_SHL] = 4, [ALU_SHR] = 5, [ALU_SAR] = 7};

/* Leaves the flags as the operation sets them, unless it subtracts `to` itself. */
static void two_address(Assembler *as, Alu op, Width width, Register to, Register a, Address b) {
    if (b.shift == IS_REGISTER && to == b.base && to != a) {
        if (op == ALU_SUB) encode(as, width, 0xF7, NEGATE_EXTENSION, direct(to));
        op = op == ALU_SUB ? ALU_ADD : op;
        b = direct(a);
    } else {
        asm_move(as, to, a);
    }
    encode(as, width, op == ALU_MUL ? 0xFAF : (uint32_t)alu_extensions[op] << 3 | 3, to, b);
}

static void two_address_immediate(Assembler *as, Alu op, Width width, Register to, Register a, int32_t b) {
    if (op == ALU_ROTATE_RIGHT) {
        vex(as, P_F2 | MAP_3A | wide_if(width) | 0xF0, to, 0, direct(a));
        byte(as, (uint32_t)b);
        return;
    }
    if (op == ALU_MUL) {
        encode(as, width, 0x69, to, direct(a));
        word(as, b);
        return;
    }
    asm_move(as, to, a);
    if (op < ALU_SHL) {
        encode_immediate(as, width, alu_extensions[op], direct(to), b);
        return;
    }
    encode(as, width, 0xC1, alu_extensions[op], direct(to));
    byte(as, (uint32_t)b);
}

static const uint8_t float_opcodes[] = {[ALU_ADD] = 0x58, [ALU_SUB] = 0x5C, [ALU_MUL] = 0x59, [ALU_DIV] = 0x5E};

void asm_alu_memory(Assembler *as, Alu op, Width width, Register to, Register a, Address b) {
    if (width >= WIDTH_F32) {
        vex(as, scalar_prefix(width) | float_opcodes[op], to, a, b);
    } else {
        two_address(as, op, width, to, a, b);
    }
}

void asm_alu(Assembler *as, Alu op, Width width, Register to, Register a, Register b) {
    if (width >= WIDTH_F32) {
        vex(as, scalar_prefix(width) | float_opcodes[op], to, a, direct(b));
    } else if (op == ALU_ROTATE_RIGHT) {
        /* The count must be in CL. */
        asm_move(as, R10, a);
        asm_move(as, R11, RCX);
        asm_move(as, RCX, b);
        encode(as, width, 0xD3, 1, direct(R10));
        asm_move(as, RCX, R11);
        asm_move(as, to, R10);
    } else if (op >= ALU_SHL) {
        vex(as,
            (op == ALU_SHL   ? P_66
             : op == ALU_SHR ? P_F2
                             : P_F3) |
                MAP_38 | wide_if(width) | 0xF7,
            to, b, direct(a));
    } else if (op == ALU_ADD && to != a && to != b && b != RSP) {
        encode(as, width, 0x8D, to, (Address){a, b, 0, 0});
    } else {
        two_address(as, op, width, to, a, direct(b));
    }
}

void asm_alu_immediate(Assembler *as, Alu op, Width width, Register to, Register a, int32_t b) {
    if (op == ALU_AND && (b == UINT8_MAX || b == UINT16_MAX)) {
        encode(as, b == UINT8_MAX ? WIDTH_U8 : WIDTH_32, b == UINT8_MAX ? 0xFB6 : 0xFB7, to, direct(a));
    } else if (op == ALU_SHL && to != a && b == 1) {
        encode(as, width, 0x8D, to, (Address){a, a, 0, 0});
    } else if (op == ALU_ADD && to != a) {
        encode(as, width, 0x8D, to, address_at(a, b));
    } else {
        two_address_immediate(as, op, width, to, a, b);
    }
}

void asm_alu_checked(Assembler *as, Alu op, Register to, Register a, Register b, int32_t immediate, Label overflow) {
    if (b == NO_REGISTER) {
        two_address_immediate(as, op, WIDTH_32, to, a, immediate);
    } else if (op == ALU_SUB && to == b && to != a) {
        encode(as, WIDTH_32, 0x3B, a, direct(b));
        jump_if(as, JUMP_OVERFLOW, overflow);
        two_address(as, op, WIDTH_32, to, a, direct(b));
        return;
    } else {
        two_address(as, op, WIDTH_32, to, a, direct(b));
    }
    jump_if(as, JUMP_OVERFLOW, overflow);
}

void asm_scaled_add(Assembler *as, Width width, Register to, Address sum) {
    if (sum.base != NO_REGISTER) {
        encode(as, width, 0x8D, to, sum);
        return;
    }
    /* Without a displacement in the ModRM byte, RBP stands for no base and a 32-bit offset. */
    sum.base = RBP;
    byte(as, 0x40 | (width == WIDTH_64) << 3 | extension_bits(to, sum));
    byte(as, 0x8D);
    byte(as, (to & 7u) << 3 | RSP);
    byte(as, (uint32_t)sum.shift << 6 | (sum.index & 7u) << 3 | RBP);
    word(as, sum.offset);
}

void asm_float_to_int(Assembler *as, Register to, Register from, Label out_of_range) {
    vex(as, P_F2 | VEX_W | 0x2C, to, 0, direct(from));
    /* A failure gives the least integer, the only one that overflows when 1 is taken from it. */
    encode_immediate(as, WIDTH_64, COMPARE_EXTENSION, direct(to), 1);
    jump_if(as, JUMP_OVERFLOW, out_of_range);
}

/* ---- Control */

static const uint8_t condition_codes[] = {0x4, 0x5, 0xC, 0xD, 0xF, 0xE, 0x2, 0x3, 0x7, 0x6, 0x4, 0x5};

/* Each of these sets the flags, and returns the condition code to test. */
static uint32_t compare_floats(Assembler *as, Condition condition, Width width, Register a, Register b) {
    /* NaN reads as "below", so an ordering that it must fail is asked as "above", and one that it must pass
     * as "below". */
    bool swaps = condition == COND_LT || condition == COND_LE || condition == COND_ABOVE || condition == COND_ABOVE_EQ;
    vex(as, (width == WIDTH_F64 ? P_66 : 0) | 0x2E, swaps ? b : a, 0, direct(swaps ? a : b));
    static const uint8_t codes[] = {0x4, 0x5, 0x7, 0x3, 0x7, 0x3, 0x2, 0x6, 0x2, 0x6};
    return codes[condition];
}

static uint32_t compare_registers(Assembler *as, Condition condition, Width width, Register a, Register b) {
    if (width >= WIDTH_F32) return compare_floats(as, condition, width, a, b);
    encode(as, width, condition >= COND_NO_BITS ? 0x85 : 0x3B, a, direct(b));
    return condition_codes[condition];
}

static uint32_t compare_immediate(Assembler *as, Condition condition, Width width, Address a, int32_t b) {
    if (condition >= COND_NO_BITS) {
        bool is_byte = (uint32_t)b <= UINT8_MAX;
        encode(as, is_byte ? WIDTH_U8 : width, is_byte ? 0xF6 : 0xF7, 0, a);
        asm_emit(as, &b, is_byte ? 1 : width <= WIDTH_I16 ? 2 : 4);
    } else if (b == 0 && a.shift == IS_REGISTER) {
        encode(as, width, 0x85, a.base, a);
    } else {
        encode_immediate(as, width, COMPARE_EXTENSION, a, b);
    }
    return condition_codes[condition];
}

void asm_jump(Assembler *as, Label target) {
    byte(as, 0xE9);
    refer(as, target, FIXUP_FROM_END);
}

void asm_branch(Assembler *as, Condition condition, Width width, Register a, Register b, Label target) {
    uint32_t code = compare_registers(as, condition, width, a, b);
    if (width >= WIDTH_F32 && condition == COND_NE) jump_if(as, JUMP_PARITY, target);
    if (width >= WIDTH_F32 && condition == COND_EQ) asm_emit(as, "\x7A\x06", 2); /* over the jump, if unordered */
    jump_if(as, code, target);
}

void asm_branch_immediate(Assembler *as, Condition condition, Width width, Register a, int32_t b, Label target) {
    jump_if(as, compare_immediate(as, condition, width, direct(a), b), target);
}

void asm_branch_memory(Assembler *as, Condition condition, Width width, Address a, int32_t b, Label target) {
    jump_if(as, compare_immediate(as, condition, width, a, b), target);
}

void asm_compare(Assembler *as, Condition condition, Width width, Register to, Register a, Register b,
                 int32_t immediate) {
    uint32_t code = b == NO_REGISTER ? compare_immediate(as, condition, width, direct(a), immediate)
                                     : compare_registers(as, condition, width, a, b);
    encode(as, WIDTH_U8, 0xF90 | code, 0, direct(to));
    if (width >= WIDTH_F32 && condition <= COND_NE) {
        encode(as, WIDTH_U8, 0xF90 | JUMP_PARITY | (condition == COND_EQ), 0, direct(SCRATCH_REGISTER));
        two_address(as, condition == COND_EQ ? ALU_AND : ALU_OR, WIDTH_32, to, to, direct(SCRATCH_REGISTER));
    }
    encode(as, WIDTH_U8, 0xFB6, to, direct(to));
}

void asm_select(Assembler *as, Condition condition, Width width, Register to, Register a, Register b, int32_t immediate,
                Register if_true, Register if_false) {
    uint32_t code = b == NO_REGISTER ? compare_immediate(as, condition, width, direct(a), immediate)
                                     : compare_registers(as, condition, width, a, b);
    if (to != if_true) asm_move(as, to, if_false);
    encode(as, WIDTH_64, 0xF40 | (code ^ (to == if_true)), to, direct(to == if_true ? if_false : if_true));
}

void asm_label_address(Assembler *as, Register to, Label label) {
    byte(as, 0x48 | (to >= R8) << 2);
    byte(as, 0x8D);
    byte(as, (to & 7) << 3 | RBP);
    refer(as, label, FIXUP_FROM_END);
}

void asm_jump_table(Assembler *as, Register index, const Label *targets, uint32_t count) {
    Label table = asm_label(as);
    asm_label_address(as, R11, table);
    asm_load_address(as, R11, (Address){R11, index, 2, 0});
    encode(as, WIDTH_64, 0x63, R10, address_at(R11, 0));
    asm_alu(as, ALU_ADD, WIDTH_64, R11, R11, R10);
    asm_jump_register(as, R11);
    asm_bind(as, table);
    for (uint32_t i = 0; i < count; i++) refer(as, targets[i], FIXUP_FROM_WORD);
}

void asm_jump_register(Assembler *as, Register target) {
    encode(as, WIDTH_32, 0xFF, 4, direct(target));
}

void asm_call_label(Assembler *as, Label target) {
    byte(as, 0xE8);
    refer(as, target, FIXUP_FROM_END);
}

void asm_call_register(Assembler *as, Register target) {
    encode(as, WIDTH_32, 0xFF, 2, direct(target));
}

void asm_call_memory(Assembler *as, Address target) {
    encode(as, WIDTH_32, 0xFF, 2, target);
}

void asm_jump_memory(Assembler *as, Address target) {
    encode(as, WIDTH_32, 0xFF, 4, target);
}

void asm_fence(Assembler *as) {
    asm_emit(as, "\x0F\xAE\xF0", 3);
}

#endif
