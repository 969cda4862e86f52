/* runtime/interpreter/compile.h: source text to functions, in the current realm.
 * A syntax error is thrown as a SyntaxError whose place exception_origin knows. */
#pragma once

#include "runtime/interpreter/code.h"

/* Calling the result, with any receiver and no arguments, runs the script and gives its completion value. */
Function *compile_script(Context *cx, Source *source);
/* The source is the body of a sloppy function with these parameters, as for CommonJS. `names` are strings.
 * `suggests_module` may be NULL; on a syntax error it tells whether the text has the syntax of an ES module. */
Function *compile_function_body(Context *cx, Source *source, const Value *names, size_t count, bool *suggests_module);
/* Whether the text of a script fails to parse only because it ends too soon, as a REPL asks. `await` is allowed. */
bool source_is_incomplete(Context *cx, String *text);
/* A script for a REPL: it may `await` at its top level. If it does, `*is_async` is set, and calling the result gives a
 * promise for an array that holds the completion value. */
Function *compile_interactive(Context *cx, Source *source, bool *is_async);

/* Spec: CreateDynamicFunction, for the four Function constructors. `kind` is a mask of FUNCTION_GENERATOR and
 * FUNCTION_ASYNC. */
Value create_dynamic_function(Context *cx, const Args *args, uint32_t kind);
/* Spec: PerformEval, not direct. Anything but a string comes back as it is. */
Value indirect_eval(Context *cx, Value text);
