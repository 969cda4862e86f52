/* runtime/interpreter/interpreter.h: the ways into the interpreter, and the feedback that it leaves in each
 * instruction's head. */
#pragma once

#include "runtime/interpreter/frame.h"

/* For operators. Arithmetic that has seen only int32 leaves nothing. */
enum {
    SEEN_INT = 1 << 0,
    SEEN_DOUBLE = 1 << 1,    /* as an operand or as the result */
    SEEN_STRING = 1 << 2,    /* two of them */
    SEEN_REFERENCE = 1 << 3, /* for equality: a value that is equal only to itself */
    SEEN_OTHER = 1 << 4,
    SEEN_BOOLEAN = 1 << 5, /* for arithmetic: one that counted as a number */
};

/* For elements and `for-in`. */
enum {
    SEEN_DENSE = 1 << 0,
    SEEN_TYPED = 1 << 1, /* PropertyCache.element_kind says which */
    SEEN_CHARACTER = 1 << 2,
    SEEN_MISSING = 1 << 3, /* a hole, or an index past the end */
    SEEN_NAMED = 1 << 5,
    SEEN_ARGUMENTS = 1 << 6,
    SEEN_INDEXED = 1 << 7,
};

/* For what is awaited or returned from an async function. */
enum { SEEN_PRIMITIVE = 1 << 0, SEEN_PROMISE = 1 << 1, SEEN_PLAIN_OBJECT = 1 << 2 };

typedef enum { RESUME_NEXT, RESUME_THROW, RESUME_RETURN } ResumeMode;

/* FunctionTemplate.entry of code that is not compiled yet. */
Value interpreter_entry_lazy(Context *cx, const Args *args);
/* FunctionTemplate.entry of code that is to be compiled at its next call. */
Value interpreter_entry_hot(Context *cx, const Args *args);
/* FunctionTemplate.entry while the code is interpreted. */
Native interpreter_entry_for(const Code *code);
/* ResumePoint.entry while the point is interpreted. */
Value interpreter_resume(Context *cx, Coroutine *coroutine, Value sent);
Value interpreter_resume_abruptly(Context *cx, Coroutine *coroutine, Value sent, ResumeMode mode);

/* Pushes a frame that is entered from C, with its registers unset. Throws when the value stack is full. */
Frame *frame_push(Context *cx, Code *code);
/* Runs from cx->frame->pc until a frame that was entered from C returns. `args` are that frame's. */
Value interpret(Context *cx, const Args *args, bool is_throwing);
