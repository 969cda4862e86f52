/* runtime/interpreter/code.h: script functions as the VM runs them: source text, linked bytecode and scope records. */
#pragma once

#include "frontend/bytecode/function.h"
#include "runtime/interpreter/vm.h"

typedef struct Source {
    Custom custom;
    String *text;
    const void *units; /* those that `text` had at first, which bytecode points into; interning may give it others */
    Value name;        /* a string: the path or URL that stack traces show */
    Value referrer;    /* what `import()` in it resolves against; a script's is the host's. A hole at first. */
    Value map;         /* what the host has made of its source map; a hole at first */
    Value eval_origin; /* if `is_eval`, a Trace of the call that compiled it; otherwise a hole */
    int32_t first_line, first_column; /* added to positions: 0 unless the text is part of something larger */
    bool is_eval;
    bool is_wasm;     /* it has no text, and its functions have no bytecode: an offset is one into the module */
    bool is_internal; /* the host's own JavaScript */
    uint32_t *line_starts, line_count;
} Source;

/* Both count from 1. */
typedef struct Location {
    uint32_t line, column;
} Location;

Source *source_new(Context *cx, String *text, Value name);
Location source_locate(Context *cx, Source *source, uint32_t offset);
/* The line that holds `offset`, without its terminator. */
Chars source_line(Context *cx, Source *source, uint32_t offset);

typedef struct Scope {
    Cell cell; /* `shape` is the number of slots */
    Value parent;
    Value slots[];
} Scope;

/* Can fail only past 2,000 slots. `parent` may be any value. */
static inline Scope *scope_new(Context *cx, Value parent, uint32_t count) {
    Scope *scope = TRY(heap_alloc(&cx->heap, sizeof(Scope) + count * sizeof(Value), KIND_SCOPE));
    scope->cell.shape = count;
    scope->parent = parent;
    return scope;
}

static inline Scope *scope_copy(Context *cx, const Scope *from) {
    Scope *scope = TRY(scope_new(cx, from->parent, from->cell.shape));
    for (uint32_t i = 0; i < from->cell.shape; i++) scope->slots[i] = from->slots[i];
    return scope;
}

typedef struct Code Code;
typedef struct Coroutine Coroutine;
typedef struct PropertyCache PropertyCache;

/* What one call instruction has called. */
typedef struct CallSite {
    Function *function;                  /* while it is the only one */
    FunctionTemplate *function_template; /* while it is the only one */
    uint32_t count;
    bool is_polymorphic;
} CallSite;

/* Continues a suspended coroutine with a value. */
typedef Value (*Resume)(Context *cx, Coroutine *coroutine, Value sent);

typedef struct ResumePoint {
    Resume entry;
    Code *code;
    const uint32_t *saved;
    uint32_t saved_count;
    uint32_t offset;
    int32_t budget;
    struct Compiled *compiled;
} ResumePoint;

struct Code {
    FunctionTemplate function_template;
    /* Set when it is linked. */
    Word *words;
    uint32_t register_count;
    uint32_t frame_size; /* in values: the registers, and the record of its longest call */
    uint32_t parameter_count;
    Value *constants;
    PropertyCache *caches;
    CallSite *calls;
    Code **children; /* each made with its first closure */
    ResumePoint *points;
    BytecodeFunction *bytecode;
    uint32_t saved_capacity; /* the most registers that a suspension saves */
    int32_t budget;          /* work left before it is compiled */

    const FunctionInfo *info;
    Source *source;
    Code *parent;
    Shape *closure_shape;
    Shape *instance_shape;  /* of the last object or generator that it made */
    Function *only_closure; /* while there has been just one */
    bool has_many_closures;
    uint8_t compile_count;
    bool is_uncompilable;
    uint32_t entry_count;      /* how often the interpreter has been entered for it */
    bool is_hidden;            /* from stack traces */
    bool is_hot;               /* a loop has used up its budget once */
    struct Compiled *compiled; /* list of its machine code */
};

/* For a script, module or eval. It takes `bytecode`, also on failure. `parent` is the code that called a direct eval.
 */
Code *code_from_bytecode(Context *cx, Source *source, Code *parent, BytecodeFunction *bytecode);
/* Gives a lazy function its bytecode. It takes `bytecode`, also on failure. */
[[nodiscard]] bool code_link(Context *cx, Code *code, BytecodeFunction *bytecode);
/* Compiles a lazy function from code->info, and links it. Defined in vm/language. */
[[nodiscard]] bool code_compile(Context *cx, Code *code);
Code *code_child(Context *cx, Code *code, uint32_t index);
/* Top-level code runs as a function too: make its closure and call it. Never fails. */
Function *code_closure(Context *cx, Code *code, Value scope);
/* Gives up on `only_closure`. */
void code_expect_closures(Context *cx, Code *code);
/* The shape for a CONSTANT_KEYS. */
Shape *code_record_shape(Context *cx, Code *code, uint32_t index);
Position code_position(const Code *code, uint32_t offset);
/* For traces and logs; may be empty. */
Chars code_display_name(const Code *code);

/* NULL unless the value is a script function. */
static inline Code *function_code(Value value) {
    bool is_script = has_kind(value, KIND_FUNCTION) && as_function(value)->function_template->cell.kind == KIND_CODE;
    return is_script ? (Code *)as_function(value)->function_template : NULL;
}

/* What RUNTIME instructions call. Defined in vm/language. */
typedef Value (*RuntimeOperation)(Context *cx, const Value *operands, uint32_t count);
extern const RuntimeOperation runtime_operations[];

void code_trace(Heap *heap, Code *code);
void code_finalize(Context *cx, Code *code);
