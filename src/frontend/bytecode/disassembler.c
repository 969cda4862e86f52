/* frontend/bytecode/disassembler.c: units as text. */
#include "base/number.h"
#include "frontend/bytecode/compiler.h"
#include "frontend/bytecode/runtime.h"

#define AS_RUNTIME_NAME(name, function) #function,
static const char *const runtime_names[] = {RUNTIME_OPERATIONS(AS_RUNTIME_NAME)};

enum { LONGEST_STRING_SHOWN = 60 };

static void print_register(Text *out, uint32_t reg) {
    static const char *const fixed[] = {"callee", "this", "new.target", "scope"};
    if (reg < REG_PARAMETERS) {
        text_append_string(out, fixed[reg]);
    } else {
        text_printf(out, "r%u", reg - REG_PARAMETERS);
    }
}

static void print_string(Text *out, Chars chars) {
    text_append_string(out, "\"");
    for (uint32_t i = 0; i < MIN(chars.length, (uint32_t)LONGEST_STRING_SHOWN); i++) {
        uint16_t unit = chars_at(chars, i);
        text_printf(out, unit >= ' ' && unit < 127 && unit != '"' && unit != '\\' ? "%c" : "\\u%04x", unit);
    }
    text_append_string(out, chars.length > LONGEST_STRING_SHOWN ? "\"..." : "\"");
}

static void print_constant(Text *out, const BytecodeFunction *bytecode, uint32_t index) {
    const Constant *constant = &bytecode->constants[index];
    char digits[32];
    switch (constant->kind) {
    case CONSTANT_NUMBER: text_append(out, digits, number_format(constant->number, digits)); break;
    case CONSTANT_STRING: print_string(out, constant->chars); break;
    case CONSTANT_OPAQUE: text_printf(out, "site %u", index); break;
    case CONSTANT_BIGINT:
        text_append_chars(out, constant->chars);
        text_append_string(out, "n");
        break;
    case CONSTANT_KEYS:
        for (uint32_t i = 0; i < constant->keys.count; i++) {
            text_append_string(out, i ? " " : "{");
            print_string(out, bytecode->constants[constant->keys.strings[i]].chars);
        }
        text_append_string(out, "}");
        break;
    }
}

static void print_point(Text *out, const BytecodeFunction *bytecode, uint32_t index) {
    const SuspendPoint *point = &bytecode->points[index];
    text_printf(out, "state %u saving (", index + 1);
    for (uint32_t i = 0; i < point->saved_count; i++) {
        if (i) text_append_string(out, " ");
        print_register(out, point->saved[i]);
        for (const Variable *variable = point->variables; variable && variable->name.length; variable++) {
            if (variable->reg != point->saved[i]) continue;
            text_append_string(out, ":");
            text_append_chars(out, variable->name);
        }
    }
    text_append_string(out, ")");
}

static void print_operand(Text *out, const BytecodeFunction *bytecode, uint32_t at, OperandKind kind,
                          const Word *word) {
    switch (kind) {
    case OPERAND_DST ... OPERAND_BOTH2: print_register(out, word->index); break;
    case OPERAND_CONST: print_constant(out, bytecode, word->index); break;
    case OPERAND_CACHE: print_constant(out, bytecode, bytecode->cache_keys[word->index]); break;
    case OPERAND_JUMP: text_printf(out, "@%u", at + word->operand); break;
    case OPERAND_CHILD:
        text_append_string(out, "function ");
        print_string(out, bytecode->children[word->index].name);
        break;
    case OPERAND_POINT: print_point(out, bytecode, word->index); break;
    case OPERAND_SRCS:
    case OPERAND_JUMPS:
        text_append_string(out, "(");
        for (uint32_t i = 1; i <= word->index; i++) {
            if (i > 1) text_append_string(out, " ");
            print_operand(out, bytecode, at, kind == OPERAND_SRCS ? OPERAND_SRC : OPERAND_JUMP, word + i);
        }
        text_append_string(out, ")");
        break;
    default:
        if (bytecode->words[at].opcode == OP_RUNTIME) {
            text_append_string(out, runtime_names[word->index]);
        } else {
            text_printf(out, "%d", word->operand);
        }
    }
}

void bytecode_print(Text *out, const BytecodeFunction *bytecode) {
    text_append_string(out, "bytecode of ");
    print_string(out, bytecode->info.name.length ? bytecode->info.name : bytecode->info.inferred_name);
    text_printf(out, ": %u parameters, %u registers\n", bytecode->parameter_count,
                bytecode->register_count - REG_PARAMETERS);
    for (uint32_t at = 0; at < bytecode->word_count; at += instruction_size(bytecode->words + at)) {
        const Word *instruction = bytecode->words + at;
        const OpcodeInfo *info = &opcode_info[instruction->opcode];
        text_printf(out, "%5u  %s%s", at, info->name, instruction->flag ? "!" : "");
        for (int i = 1; i < info->size; i++) {
            OperandKind kind = info->operands[i - 1];
            if (kind == OPERAND_CALL || (kind == OPERAND_CACHE && bytecode->cache_keys[instruction[i].index] == NO_KEY))
                continue;
            text_append_string(out, i == 1 ? " " : ", ");
            print_operand(out, bytecode, at, kind, instruction + i);
        }
        text_append_string(out, "\n");
    }
    for (uint32_t i = 0; i < bytecode->handler_count; i++) {
        const Handler *handler = &bytecode->handlers[i];
        text_printf(out, "  from @%u to @%u, catch at @%u in ", handler->start, handler->end, handler->target);
        print_register(out, handler->exception_register);
        text_append_string(out, "\n");
    }
}
