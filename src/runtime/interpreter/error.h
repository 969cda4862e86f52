/* runtime/interpreter/error.h: error objects and their stack traces. Throwing is in runtime/object/context.h. */
#pragma once

#include "runtime/interpreter/code.h"

extern const ObjectClass error_class;

/* `message` is a string or undefined. The trace leaves out the constructors up to `new_target`, which may be
 * undefined. Never fails. */
Object *error_create(Context *cx, Object *prototype, Value message, Value new_target);
/* `type` is a constructor. Never fails. */
Object *error_new(Context *cx, Intrinsic type, Value message);
/* As V8's Error.captureStackTrace: the frames above the newest call of `boundary`, if that is a function. */
[[nodiscard]] bool error_capture_stack(Context *cx, Object *object, Value boundary);

typedef struct TraceEntry {
    Code *code;
    uint32_t offset; /* in its bytecode */
    bool is_async;   /* it awaits what is above it */
    bool is_construct;
    uint8_t combinator; /* 1 + the Combinator that it awaits, if the frame above is an element of one; otherwise 0 */
    uint32_t element_index;
    /* Holes if the frame does not retain them: optimized code, and a resumed coroutine that does not use them. */
    Value callee, receiver;
} TraceEntry;

/* Captured frames, innermost first. A cell, which may be kept as a value. */
typedef struct Trace {
    Custom custom;
    Value formatted; /* the value of `stack`, once read or written */
    Source *origin;  /* of a syntax error */
    uint32_t origin_offset;
    uint32_t count;
    TraceEntry entries[];
} Trace;

/* The running frames, and the async functions that wait for them, up to Error.stackTraceLimit. Never fails. */
Trace *trace_capture(Context *cx, Value boundary);
/* A trace of the innermost frame's location, whatever Error.stackTraceLimit is. Never fails. */
Trace *trace_capture_caller(Context *cx);
/* The trace behind an object's `stack`, or NULL. */
Trace *error_trace(Context *cx, Object *error);
/* Gives a new error the frames of `trace` instead of its own. */
void error_set_trace(Context *cx, Object *error, const Trace *trace);
uint32_t trace_source_offset(const TraceEntry *entry);

/* Where an uncaught `exception` came from: a syntax error's place, else the last `throw` of that value, else the top of
 * its trace. False if unknown. */
bool exception_origin(Context *cx, Value exception, Source **source, uint32_t *offset);
/* Records a syntax error's place. */
void error_set_origin(Context *cx, Object *error, Source *source, uint32_t offset);

/* What Error.prototype.toString makes of a name and a message. */
String *error_header(Context *cx, Value name, Value message);
/* A `throw` statement: notes its place for exception_origin. */
Value throw_from(Context *cx, Value value);

/* The innermost running script function, or NULL. */
Code *current_code(Context *cx);
