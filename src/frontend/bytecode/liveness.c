#include "frontend/bytecode/liveness.h"

static void set_add(uint64_t *set, uint32_t reg) {
    set[reg / 64] |= (uint64_t)1 << (reg % 64);
}

static void set_remove(uint64_t *set, uint32_t reg) {
    set[reg / 64] &= ~((uint64_t)1 << (reg % 64));
}

static void set_join(uint64_t *set, const uint64_t *other, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) set[i] |= other[i];
}

/* Fills `live` from what is known so far of the instruction's successors. */
static void transfer(const BytecodeFunction *bytecode, const Liveness *liveness, uint32_t at, const Handler *handler,
                     uint64_t *live) {
    const Word *instruction = bytecode->words + at;
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    uint32_t size = instruction_size(instruction), set_size = liveness->set_size;
    memset(live, 0, set_size * sizeof *live);
    if (!(info->effects & ENDS_BLOCK)) set_join(live, liveness->before[at + size], set_size);
    OperandKind last = info->size > 1 ? info->operands[info->size - 2] : OPERAND_NONE;
    if (last == OPERAND_JUMP || last == OPERAND_JUMPS) {
        for (uint32_t i = info->size - (last == OPERAND_JUMP); i < size; i++) {
            set_join(live, liveness->before[at + instruction[i].operand], set_size);
        }
    }
    if (info->operands[0] == OPERAND_DST || info->operands[0] == OPERAND_DST2) set_remove(live, instruction[1].index);
    if (info->operands[0] == OPERAND_DST2) set_remove(live, instruction[1].index + 1);
    if (handler && (info->effects & THROWS)) {
        bool was_live = register_in(live, handler->exception_register);
        set_join(live, liveness->before[handler->target], set_size);
        if (!was_live) set_remove(live, handler->exception_register);
    }
    for (uint32_t i = 1; i < size; i++) {
        OperandKind kind = i < info->size ? info->operands[i - 1] : last == OPERAND_SRCS ? OPERAND_SRC : OPERAND_NONE;
        bool is_pair = kind == OPERAND_SRC2 || kind == OPERAND_BOTH2;
        if (kind == OPERAND_SRC || is_pair) set_add(live, instruction[i].index);
        if (is_pair) set_add(live, instruction[i].index + 1);
    }
    /* It takes the generator's prototype from the callee. */
    if (instruction->opcode == OP_GENERATOR_START) set_add(live, REG_CALLEE);
}

bool liveness_compute(Arena *arena, const BytecodeFunction *bytecode, Liveness *out) {
    uint32_t set_size = out->set_size = (bytecode->register_count + 63) / 64;
    size_t count = 0;
    for (uint32_t at = 0; at < bytecode->word_count; at += instruction_size(bytecode->words + at)) count++;
    out->before = arena_alloc(arena, bytecode->word_count * sizeof *out->before);
    const Handler **handlers = arena_alloc(arena, bytecode->word_count * sizeof(Handler *));
    uint64_t *sets = arena_alloc(arena, (count + 1) * set_size * sizeof *sets);
    if (!out->before || !handlers || !sets) return false;
    for (uint32_t at = 0; at < bytecode->word_count; at += instruction_size(bytecode->words + at), sets += set_size) {
        out->before[at] = sets;
    }
    for (uint32_t i = bytecode->handler_count; i-- > 0;) {
        for (uint32_t at = bytecode->handlers[i].start; at < bytecode->handlers[i].end; at++)
            handlers[at] = &bytecode->handlers[i];
    }
    /* Every edge but a loop's goes forward, so a backward pass is final unless it changed the head of a loop. */
    uint64_t *live = sets;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = bytecode->word_count; at-- > 0;) {
            if (!out->before[at]) continue;
            transfer(bytecode, out, at, handlers[at], live);
            if (bytecode->words[at].opcode == OP_LOOP)
                changed |= memcmp(out->before[at], live, set_size * sizeof *live) != 0;
            memcpy(out->before[at], live, set_size * sizeof *live);
        }
    }
    return true;
}
