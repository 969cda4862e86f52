/* jit/diagnostics.h: the dump options, for every compiler. */
#pragma once

#include "runtime/interpreter/code.h"

/* Whether Options.dump has `what`, and its filter admits the function. */
bool wants_dump(const Context *cx, const Code *code, uint32_t what);
