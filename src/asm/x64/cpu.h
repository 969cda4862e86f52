/* asm/x64/cpu.h: the registers of x86-64, and their roles under the System V calling convention. */
#pragma once

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, XMM0 };

enum {
    REGISTER_COUNT = 32,
    FIRST_FLOAT_REGISTER = XMM0,
    STACK_REGISTER = RSP,
    RESULT_REGISTER = RAX,
    FLOAT_ARGUMENT_COUNT = 8, /* from FLOAT_RESULT_REGISTER on */
    FLOAT_RESULT_REGISTER = XMM0,
    SCRATCH_REGISTER = R11,
    SECOND_SCRATCH_REGISTER = R10,
    FLOAT_SCRATCH_REGISTER = XMM0 + 15,
    SECOND_FLOAT_SCRATCH_REGISTER = XMM0 + 14,
    CALL_TARGET_REGISTER = RAX, /* no call preserves it or passes an argument in it */
    FIRST_PINNED_REGISTER = R13,
};

#define ARGUMENT_REGISTERS {RDI, RSI, RDX, RCX, R8, R9}
#define PRESERVED_REGISTERS (1u << RBX | 1u << RBP | 0xFu << R12)
#define GENERAL_REGISTERS ((0x3FFu & ~(1u << RSP)) | 1u << R12)
#define FLOAT_REGISTERS (0x3FFFu << XMM0)
