/* asm/arm64/cpu.h: the registers of AArch64, and their roles under its procedure call standard. The assembler keeps x15
 * and the link register for itself. The preserved float registers, v8 to v15, are left alone. */
#pragma once

enum {
    REGISTER_COUNT = 64,
    FIRST_FLOAT_REGISTER = 32,
    STACK_REGISTER = 31,
    RESULT_REGISTER = 0,
    FLOAT_ARGUMENT_COUNT = 8, /* from FLOAT_RESULT_REGISTER on */
    FLOAT_RESULT_REGISTER = FIRST_FLOAT_REGISTER,
    SCRATCH_REGISTER = 16,
    SECOND_SCRATCH_REGISTER = 17,
    FLOAT_SCRATCH_REGISTER = FIRST_FLOAT_REGISTER + 31,
    SECOND_FLOAT_SCRATCH_REGISTER = FIRST_FLOAT_REGISTER + 30,
    CALL_TARGET_REGISTER = 8, /* no call preserves it or passes an argument in it */
    FIRST_PINNED_REGISTER = 26,
};

#define ARGUMENT_REGISTERS {0, 1, 2, 3, 4, 5, 6, 7}
#define PRESERVED_REGISTERS (0x3FFull << 19)
#define GENERAL_REGISTERS (0x7FFFull | 0x7Full << 19)
#define FLOAT_REGISTERS (0x3FFF00FFull << FIRST_FLOAT_REGISTER)
