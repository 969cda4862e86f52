/* frontend/bytecode/compiler.h: source text to units. */
#pragma once

#include "frontend/bytecode/function.h"
#include "frontend/syntax/parse.h"

/* The unit borrows `source`. A module's takes one argument: when true it only makes the functions that the module
 * hoists, and its scope is a record of ModuleSyntax.slot_count slots that the caller makes. NULL on failure. */
BytecodeFunction *bytecode_compile(Memory *memory, Chars source, const ParseRequest *request, SyntaxFailure *failure);
/* For one of a unit's children. The unit that bytecode_compile gave must outlive the result. */
BytecodeFunction *bytecode_compile_child(const FunctionInfo *info, uintptr_t stack_limit, SyntaxFailure *failure);
const ModuleSyntax *bytecode_module(const BytecodeFunction *bytecode);

void bytecode_print(Text *out, const BytecodeFunction *bytecode);
