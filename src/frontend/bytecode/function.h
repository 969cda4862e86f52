/* frontend/bytecode/function.h: one compiled function, as the emitter hands it to the VM. Nothing here points into the
 * heap. The VM keeps a unit, and the units of all enclosing code, for as long as a function made from it lives. */
#pragma once

#include "base/text.h"
#include "frontend/bytecode/opcodes.h"

/* What is known of a function before it is compiled. Scripts, modules and evals are functions too. */
typedef struct FunctionInfo {
    Chars name;          /* the `name` property */
    Chars inferred_name; /* for stack traces, where it says more: "Foo.bar"; may be empty */
    uint32_t start, end; /* what `toString` returns */
    uint32_t length;     /* the `length` property */
    bool is_strict : 1;
    bool is_async : 1;
    bool is_generator : 1;
    bool is_constructor : 1; /* a plain function or a class */
    bool is_class : 1;       /* gets no `prototype` until its definition adds one */
    bool is_derived : 1;
    bool is_top_level : 1;    /* a script, module or eval */
    bool reads_arguments : 1; /* need only be right in BytecodeFunction.info */
    const void *summary;      /* the emitter's: what it needs to compile the function later */
} FunctionInfo;

typedef enum {
    CONSTANT_NUMBER,
    CONSTANT_STRING,
    CONSTANT_BIGINT, /* the literal, without separators or `n` */
    CONSTANT_KEYS,   /* distinct names, none an array index */
    CONSTANT_OPAQUE, /* for a RUNTIME operation; its slot in Code.constants starts as a hole, free for a cache */
} ConstantKind;

typedef struct Constant {
    ConstantKind kind;
    union {
        double number;
        Chars chars;
        struct {
            const uint32_t *strings; /* indices of earlier constants */
            uint32_t count;
        } keys;
        const void *opaque;
    };
} Constant;

/* Offsets are in words. The first handler that covers an instruction takes its exception. */
typedef struct Handler {
    uint32_t start, end, target;
    uint32_t exception_register;
} Handler;

/* A variable that is in a register, or in a slot of the scope record that a register holds. */
typedef struct Variable {
    Chars name;
    uint32_t reg;
    int32_t slot; /* -1 for the register itself */
} Variable;

typedef struct SuspendPoint {
    uint32_t offset; /* of the suspending instruction */
    uint32_t saved_count;
    /* The registers live once it resumes, on any edge or in its handler, without REG_COROUTINE. Its own DST is here
     * only if the handler needs the older value. */
    const uint32_t *saved;
    /* Those in scope, saved or not, if they were asked for. The list ends with one that has no name. */
    const Variable *variables;
} SuspendPoint;

/* Holds from `offset` up to the next position. */
typedef struct Position {
    uint32_t offset;
    uint32_t source;                     /* where V8 points in a stack trace */
    uint32_t subject_start, subject_end; /* the source of what is called, constructed or iterated; else empty */
} Position;

enum { NO_KEY = UINT32_MAX };

typedef struct BytecodeFunction {
    FunctionInfo info;
    uint32_t parameter_count; /* registers that a call fills from its arguments */
    uint32_t register_count;  /* all of them, the fixed ones included */
    uint32_t call_count;
    uint32_t word_count, constant_count, cache_count, child_count, handler_count, point_count, position_count;
    Word *words;
    Constant *constants;
    uint32_t *cache_keys; /* a CONSTANT_STRING, or NO_KEY where the key is an operand */
    FunctionInfo *children;
    Handler *handlers;
    SuspendPoint *points;
    Position *positions;
} BytecodeFunction;

void bytecode_free(Memory *memory, BytecodeFunction *bytecode);

static inline const Handler *bytecode_find_handler(const BytecodeFunction *bytecode, uint32_t offset) {
    for (uint32_t i = 0; i < bytecode->handler_count; i++) {
        if (bytecode->handlers[i].start <= offset && offset < bytecode->handlers[i].end) return &bytecode->handlers[i];
    }
    return NULL;
}
