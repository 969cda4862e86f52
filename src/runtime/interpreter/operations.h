/* runtime/interpreter/operations.h: the functions behind RUNTIME instructions. frontend/bytecode/runtime.h lists their
 * operands. */
#pragma once

#include "frontend/bytecode/runtime.h"
#include "runtime/interpreter/code.h"

#define AS_DECLARATION(name, function) Value runtime_##function(Context *cx, const Value *operands, uint32_t count);
RUNTIME_OPERATIONS(AS_DECLARATION)
#undef AS_DECLARATION

/* What the emitter left at the site that the first two operands name. */
static inline const void *site_data(const Value *operands) {
    return function_code(operands[0])->bytecode->constants[as_int(operands[1])].opaque;
}

struct ParseRequest;

/* Compiles a whole source, and prints the dumps that are asked for. `parent` is the caller of a direct eval. */
Code *compile_source(Context *cx, Source *source, Code *parent, struct ParseRequest *request, bool *suggests_module);
/* Throws a SyntaxError that points into `source`. */
COLD Value throw_syntax_error_at(Context *cx, Source *source, uint32_t offset, String *message);
