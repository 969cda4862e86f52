#include "frontend/bytecode/opcodes.h"

#define AS_INFO(name, a, b, c, d, e, effects) \
    {#name, {OPERAND_##a, OPERAND_##b, OPERAND_##c, OPERAND_##d, OPERAND_##e}, SIZE_##name, effects},
const OpcodeInfo opcode_info[OP_COUNT] = {OPCODES(AS_INFO)};
