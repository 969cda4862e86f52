/* lower/js/helpers.h: the functions of helpers.js, and the prefix that keeps new names apart from the program's. */
#pragma once

#include "frontend/syntax/scope.h"
#include "lower/js/code.h"

/* The bit of the helper whose name, without its `$`, starts the text; 0 for any other name. */
uint64_t helper_bit(const char *name);
void choose_prefix(LoweringContext *shop, const SyntaxStore *store);

/* A bit for each built-in name that helpers use and `scope` declares. */
uint32_t hidden_builtins(const StaticScope *scope);
/* Appends the helpers that are used, and those that they use. */
void helpers_print(LoweringContext *shop, uint32_t hidden, Text *out);
