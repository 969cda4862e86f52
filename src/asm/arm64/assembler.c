/* asm/arm64/assembler.c: the macro assembler for AArch64. */
#include "asm/assembler.h"

#ifdef __aarch64__
#include "asm/arm64/encoding.h"

bool asm_is_supported(void) {
    return true;
}

bool asm_patch(uint8_t *place, uint8_t kind, int32_t distance) {
    uint32_t instruction, words = (uint32_t)distance >> 2;
    memcpy(&instruction, place, sizeof instruction);
    instruction |= kind == FIXUP_JUMP ? words & 0x3FFFFFF : (words & 0x7FFFF) << 5;
    memcpy(place, &instruction, sizeof instruction);
    int32_t reach = kind == FIXUP_JUMP ? 1 << 27 : 1 << 20;
    return distance >= -reach && distance < reach;
}

static void jump_if(Assembler *as, uint32_t code, Label target) {
    if (!as->has_long_branches) {
        emit_referring(as, 0x54000000 | code, target, FIXUP_CONDITIONAL);
        return;
    }
    emit(as, 0x54000000 | 2 << 5 | (code ^ 1));
    asm_jump(as, target);
}

/* `form` has SUBTRACTS and SETS_FLAGS. Only the extended-register form can name the stack pointer. */
static void add_registers(Assembler *as, uint32_t form, Width width, Register to, Register a, Register b,
                          uint32_t shift) {
    bool names_stack = a == SP || (to == SP && !(form & SETS_FLAGS));
    emit3(as, (names_stack ? 0x0B206000 : 0x0B000000) | form | wide_if(width) | shift << 10, to, a, b);
}

static void add_immediate(Assembler *as, uint32_t form, Width width, Register to, Register a, int32_t b) {
    if (b > -4096 && b < 4096) {
        emit3(as, 0x11000000 | (b < 0 ? form ^ SUBTRACTS : form) | wide_if(width) | (uint32_t)(b < 0 ? -b : b) << 10,
              to, a, 0);
        return;
    }
    asm_move_immediate(as, TEMPORARY, width == WIDTH_64 ? (uint64_t)(int64_t)b : (uint32_t)b);
    add_registers(as, form, width, to, a, TEMPORARY, 0);
}

/* `form` picks AND, ORR, EOR or ANDS. One run of ones can be an immediate. */
static void logical_immediate(Assembler *as, uint32_t form, Width width, Register to, Register a, int32_t b) {
    uint64_t bits = width == WIDTH_64 ? (uint64_t)(int64_t)b : (uint32_t)b;
    uint32_t size = width == WIDTH_64 ? 64 : 32, ones = (uint32_t)__builtin_popcountll(bits),
             low = bits ? (uint32_t)__builtin_ctzll(bits) : 0;
    if (ones && ones < size && bits >> low == ((uint64_t)1 << ones) - 1) {
        emit3(as,
              0x12000000 | form | wide_if(width) | (uint32_t)(size == 64) << 22 | (size - low) % size << 16 |
                  (ones - 1) << 10,
              to, a, 0);
        return;
    }
    asm_move_immediate(as, TEMPORARY, bits);
    emit3(as, 0x0A000000 | form | wide_if(width), to, a, TEMPORARY);
}

/* `opcode` has the size, the register file and the direction. */
static void access_memory(Assembler *as, uint32_t opcode, Register reg, Address address) {
    bool is_vector = (opcode & 0x04800000) == 0x04800000;
    uint32_t scale = is_vector ? 4 : opcode >> 30;
    bool has_index = address.index != NO_REGISTER;
    if (has_index && address.offset == 0 && (address.shift == 0 || address.shift == scale)) {
        emit3(as, opcode | 0x38206800 | (address.shift ? 1 << 12 : 0), reg, address.base, address.index);
        return;
    }
    bool is_scaled = address.offset >= 0 && address.offset % (1 << scale) == 0 && address.offset >> scale < 4096;
    if (!is_scaled && (address.offset < -256 || address.offset > 255)) {
        asm_load_address(as, TEMPORARY, address);
        address = address_at(TEMPORARY, 0);
    } else if (has_index) {
        add_registers(as, 0, WIDTH_64, TEMPORARY, address.base, address.index, address.shift);
        address.base = TEMPORARY;
    }
    uint32_t offset = (uint32_t)address.offset;
    emit3(as, opcode | (is_scaled ? 0x39000000 | offset >> scale << 10 : 0x38000000 | (offset & 0x1FF) << 12), reg,
          address.base, 0);
}

static uint32_t access_opcode(Width width, Register reg, bool loads) {
    static const uint8_t scales[] = {0, 0, 1, 1, 2, 3, 2, 3};
    if (width == WIDTH_V128) return loads ? 0x04C00000 : 0x04800000;
    bool is_signed = width == WIDTH_I8 || width == WIDTH_I16;
    return (uint32_t)scales[width] << 30 | (uint32_t)is_float_register(reg) << 26 |
           (!loads      ? 0u
            : is_signed ? 3u
                        : 1u)
               << 22;
}

void asm_align_loop(Assembler *as) {
    while (asm_position(as) % 16 && !as->failed) emit(as, 0xD503201F);
}

/* ---- Frames. Registers are saved in pairs, the frame record first. */

static uint32_t list_pairs(RegisterSet saved, Register *list) {
    uint32_t count = 0;
    list[count++] = FRAME_POINTER;
    list[count++] = LINK;
    for (; saved; saved &= saved - 1) list[count++] = (Register)__builtin_ctzll(saved);
    if (count % 2) list[count++] = ZERO;
    return count;
}

void asm_enter(Assembler *as, RegisterSet saved, uint32_t size) {
    Register list[34];
    for (uint32_t i = 0, count = list_pairs(saved, list); i < count; i += 2) {
        emit3(as, 0xA9BF0000 | (uint32_t)list[i + 1] << 10, list[i], SP, 0);
        if (i == 0) asm_move(as, FRAME_POINTER, SP);
    }
    add_immediate(as, SUBTRACTS, WIDTH_64, SP, SP, (int32_t)align_up(size, 16));
}

uint32_t asm_frame_size(RegisterSet saved, uint32_t size) {
    Register list[34];
    return (uint32_t)align_up(size, 16) + list_pairs(saved, list) * 8;
}

void asm_leave(Assembler *as, RegisterSet saved, uint32_t size) {
    Register list[34];
    add_immediate(as, 0, WIDTH_64, SP, SP, (int32_t)align_up(size, 16));
    for (uint32_t i = list_pairs(saved, list); i > 0; i -= 2)
        emit3(as, 0xA8C10000 | (uint32_t)list[i - 1] << 10, list[i - 2], SP, 0);
}

void asm_epilogue(Assembler *as, RegisterSet saved, uint32_t size) {
    asm_leave(as, saved, size);
    emit(as, 0xD65F03C0);
}

/* ---- Moves */

void asm_move(Assembler *as, Register to, Register from) {
    if (to == from) return;
    if (is_float_register(to)) {
        emit3(as, is_float_register(from) ? 0x4EA01C00 : 0x9E670000, to, from, is_float_register(from) ? from : 0);
    } else if (is_float_register(from)) {
        emit3(as, 0x9E660000, to, from, 0);
    } else if (to == SP || from == SP) {
        add_immediate(as, 0, WIDTH_64, to, from, 0);
    } else {
        emit3(as, 0xAA000000, to, ZERO, from);
    }
}

void asm_move32(Assembler *as, Register to, Register from) {
    emit3(as, 0x2A000000, to, ZERO, from);
}

void asm_move_immediate(Assembler *as, Register to, uint64_t bits) {
    const uint32_t inverted = 0x92800000, zeroing = 0xD2800000, keeping = 0xF2800000;
    uint16_t background = bits >> 32 == UINT32_MAX ? UINT16_MAX : 0;
    bool is_first = true;
    for (uint32_t part = 0; part < 4; part++) {
        uint16_t half = (uint16_t)(bits >> part * 16);
        if (half == background && (part < 3 || !is_first)) continue;
        uint32_t opcode = !is_first ? keeping : background ? inverted : zeroing;
        emit(as, opcode | part << 21 | (uint32_t)(is_first ? half ^ background : half) << 5 | to);
        is_first = false;
    }
}

void asm_move_literal(Assembler *as, Width width, Register to, uint64_t low, uint64_t high) {
    asm_move_immediate(as, SCRATCH_REGISTER, low);
    asm_move(as, to, SCRATCH_REGISTER);
    if (!high) return;
    if (high != low) asm_move_immediate(as, SCRATCH_REGISTER, high);
    emit3(as, 0x4E181C00, to, SCRATCH_REGISTER, 0);
}

void asm_load(Assembler *as, Width width, Register to, Address from) {
    access_memory(as, access_opcode(width, to, true), to, from);
}

void asm_store(Assembler *as, Width width, Address to, Register from) {
    if (from == SP) asm_move(as, from = LINK, SP);
    access_memory(as, access_opcode(width, from, false), from, to);
}

void asm_store_immediate(Assembler *as, Width width, Address to, int32_t value) {
    if (value) asm_move_immediate(as, LINK, (uint64_t)(int64_t)value);
    access_memory(as, access_opcode(width, LINK, false), value ? LINK : ZERO, to);
}

void asm_load_address(Assembler *as, Register to, Address address) {
    if (address.index == NO_REGISTER) {
        add_immediate(as, 0, WIDTH_64, to, address.base, address.offset);
        return;
    }
    if (address.offset) add_immediate(as, 0, WIDTH_64, TEMPORARY, address.base, address.offset);
    add_registers(as, 0, WIDTH_64, to, address.offset ? TEMPORARY : address.base, address.index, address.shift);
}

/* ---- Arithmetic */

void asm_alu(Assembler *as, Alu op, Width width, Register to, Register a, Register b) {
    static const uint32_t float_opcodes[] = {
        [ALU_ADD] = 0x1E202800, [ALU_SUB] = 0x1E203800, [ALU_MUL] = 0x1E200800, [ALU_DIV] = 0x1E201800};
    static const uint32_t opcodes[] = {[ALU_MUL] = 0x1B007C00, [ALU_AND] = 0x0A000000,         [ALU_OR] = 0x2A000000,
                                       [ALU_XOR] = 0x4A000000, [ALU_SHL] = 0x1AC02000,         [ALU_SHR] = 0x1AC02400,
                                       [ALU_SAR] = 0x1AC02800, [ALU_ROTATE_RIGHT] = 0x1AC02C00};
    if (width >= WIDTH_F32) {
        emit3(as, float_opcodes[op] | double_if(width), to, a, b);
    } else if (op <= ALU_SUB) {
        add_registers(as, op == ALU_SUB ? SUBTRACTS : 0, width, to, a, b, 0);
    } else {
        emit3(as, opcodes[op] | wide_if(width), to, a, b);
    }
}

void asm_alu_immediate(Assembler *as, Alu op, Width width, Register to, Register a, int32_t b) {
    uint32_t size = width == WIDTH_64 ? 64 : 32, count = (uint32_t)b % size;
    uint32_t bitfield = (op == ALU_SAR ? 0x13000000 : 0x53000000) | wide_if(width) | (uint32_t)(size == 64) << 22;
    if (op <= ALU_SUB) {
        add_immediate(as, op == ALU_SUB ? SUBTRACTS : 0, width, to, a, b);
    } else if (op == ALU_MUL) {
        asm_move_immediate(as, TEMPORARY, (uint64_t)(int64_t)b);
        asm_alu(as, op, width, to, a, TEMPORARY);
    } else if (op < ALU_SHL) {
        logical_immediate(as, (uint32_t)(op - ALU_AND) << 29, width, to, a, b);
    } else if (op == ALU_ROTATE_RIGHT) {
        emit3(as, (size == 64 ? 0x93C00000 : 0x13800000) | count << 10, to, a, a);
    } else if (op == ALU_SHL) {
        emit3(as, bitfield | (size - count) % size << 16 | (size - 1 - count) << 10, to, a, 0);
    } else {
        emit3(as, bitfield | count << 16 | (size - 1) << 10, to, a, 0);
    }
}

void asm_alu_checked(Assembler *as, Alu op, Register to, Register a, Register b, int32_t immediate, Label overflow) {
    if (op != ALU_MUL) {
        uint32_t form = SETS_FLAGS | (op == ALU_SUB ? SUBTRACTS : 0);
        if (b == NO_REGISTER) add_immediate(as, form, WIDTH_32, to, a, immediate);
        if (b != NO_REGISTER) add_registers(as, form, WIDTH_32, to, a, b, 0);
        jump_if(as, CC_VS, overflow);
        return;
    }
    if (b == NO_REGISTER) asm_move_immediate(as, b = TEMPORARY, (uint32_t)immediate);
    emit3(as, 0x9B207C00, to, a, b);     /* the signed 64-bit product */
    emit3(as, 0xEB20C000, ZERO, to, to); /* compared with its own low half, extended */
    asm_move32(as, to, to);
    jump_if(as, CC_NE, overflow);
}

void asm_scaled_add(Assembler *as, Width width, Register to, Address sum) {
    if (sum.base == NO_REGISTER) {
        asm_alu_immediate(as, ALU_SHL, width, to, sum.index, sum.shift);
    } else {
        add_registers(as, 0, width, to, sum.base, sum.index, sum.shift);
    }
    if (sum.offset) add_immediate(as, 0, width, to, to, sum.offset);
}

void asm_alu_memory(Assembler *as, Alu op, Width width, Register to, Register a, Address b) {
    Register operand = width >= WIDTH_F32 ? FLOAT_SCRATCH_REGISTER : SCRATCH_REGISTER;
    asm_load(as, width, operand, b);
    asm_alu(as, op, width, to, a, operand);
}

void asm_float_to_int(Assembler *as, Register to, Register from, Label out_of_range) {
    emit3(as, 0x9E780000, to, from, 0);
    /* It saturates, at one of the two integers that a step of 1 makes overflow. */
    for (int32_t step = -1; step <= 1; step += 2) {
        add_immediate(as, SETS_FLAGS, WIDTH_64, ZERO, to, step);
        jump_if(as, CC_VS, out_of_range);
    }
}

/* ---- Control */

/* Sets the flags, and returns the condition code to test. */
static uint32_t compare(Assembler *as, Condition condition, Width width, Register a, Register b, int32_t immediate) {
    static const uint8_t codes[] = {CC_EQ, CC_NE, CC_LT, CC_GE, CC_GT, CC_LE, CC_LO, CC_HS, CC_HI, CC_LS, CC_EQ, CC_NE};
    static const uint8_t float_codes[] = {CC_EQ, CC_NE, CC_MI, CC_GE, CC_GT, CC_LS, CC_LT, CC_PL, CC_HI, CC_LE};
    enum { ANDS = 3 << 29 };
    if (width >= WIDTH_F32) {
        emit3(as, 0x1E202000 | double_if(width), 0, a, b);
        return float_codes[condition];
    }
    if (condition >= COND_NO_BITS) {
        if (b == NO_REGISTER) logical_immediate(as, ANDS, width, ZERO, a, immediate);
        if (b != NO_REGISTER) emit3(as, 0x0A000000 | ANDS | wide_if(width), ZERO, a, b);
    } else {
        if (b == NO_REGISTER) add_immediate(as, SUBTRACTS | SETS_FLAGS, width, ZERO, a, immediate);
        if (b != NO_REGISTER) add_registers(as, SUBTRACTS | SETS_FLAGS, width, ZERO, a, b, 0);
    }
    return codes[condition];
}

void asm_jump(Assembler *as, Label target) {
    emit_referring(as, 0x14000000, target, FIXUP_JUMP);
}

void asm_branch(Assembler *as, Condition condition, Width width, Register a, Register b, Label target) {
    jump_if(as, compare(as, condition, width, a, b, 0), target);
}

void asm_branch_immediate(Assembler *as, Condition condition, Width width, Register a, int32_t b, Label target) {
    if (b == 0 && condition <= COND_NE && !as->has_long_branches) {
        emit_referring(as, 0x34000000 | wide_if(width) | (uint32_t)condition << 24 | a, target, FIXUP_CONDITIONAL);
    } else {
        jump_if(as, compare(as, condition, width, a, NO_REGISTER, b), target);
    }
}

void asm_branch_memory(Assembler *as, Condition condition, Width width, Address a, int32_t b, Label target) {
    asm_load(as, width, LINK, a);
    asm_branch_immediate(as, condition, MAX(width, WIDTH_32), LINK, b, target);
}

void asm_compare(Assembler *as, Condition condition, Width width, Register to, Register a, Register b,
                 int32_t immediate) {
    emit3(as, 0x1A800400 | (compare(as, condition, width, a, b, immediate) ^ 1) << 12, to, ZERO, ZERO);
}

void asm_select(Assembler *as, Condition condition, Width width, Register to, Register a, Register b, int32_t immediate,
                Register if_true, Register if_false) {
    emit3(as, 0x9A800000 | compare(as, condition, width, a, b, immediate) << 12, to, if_true, if_false);
}

void asm_label_address(Assembler *as, Register to, Label label) {
    emit_referring(as, 0x10000000u | to, label, FIXUP_ADDRESS);
}

void asm_jump_table(Assembler *as, Register index, const Label *targets, uint32_t count) {
    Label table = asm_label(as);
    asm_label_address(as, TEMPORARY, table);
    add_registers(as, 0, WIDTH_64, TEMPORARY, TEMPORARY, index, 2);
    asm_jump_register(as, TEMPORARY);
    asm_bind(as, table);
    for (uint32_t i = 0; i < count; i++) asm_jump(as, targets[i]);
}

void asm_jump_register(Assembler *as, Register target) {
    emit3(as, 0xD61F0000, 0, target, 0);
}

void asm_call_label(Assembler *as, Label target) {
    emit_referring(as, 0x94000000, target, FIXUP_JUMP);
}

void asm_call_register(Assembler *as, Register target) {
    emit3(as, 0xD63F0000, 0, target, 0);
}

void asm_call_memory(Assembler *as, Address target) {
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, target);
    asm_call_register(as, SCRATCH_REGISTER);
}

void asm_jump_memory(Assembler *as, Address target) {
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, target);
    asm_jump_register(as, SCRATCH_REGISTER);
}

void asm_fence(Assembler *as) {
    emit(as, 0xD5033BBF);
}

#endif
