/* runtime/interpreter/frame.h: the running script functions, as a list from Context.frame. Native functions have no
 * frame. */
#pragma once

#include "runtime/interpreter/code.h"

/* An interpreted frame, on the value stack. Its registers start as an Args does, so a call builds both at once. */
typedef struct Frame {
    struct Frame *caller;
    Code *code;
    const Word *pc; /* the instruction under way, whenever anything might look */
    const Word *return_pc;
    Value *result;     /* where the caller wants it; NULL if the frame was entered from C */
    Value constructed; /* the object that `new` made for it, or a hole */
    Value registers[];
} Frame;

/* A frame of machine code, on the C stack. It starts as a Frame does, but `compiled` is not a Code. */
typedef struct CompiledFrame {
    Frame *caller;
    struct Compiled *compiled;
    uint32_t site;       /* the call under way */
    uint32_t is_invalid; /* something that the code assumes has changed during that call */
    const void *entry;   /* the Args, if the code reads them late; or the Frame that it took over in a loop */
} CompiledFrame;

static inline bool is_interpreted(const Frame *frame) {
    return frame->code->function_template.cell.kind == KIND_CODE;
}

/* A WasmFrame stands for all the WebAssembly frames above it. It has no cell in the position of `code`. */
static inline bool is_wasm_frame(const Frame *frame) {
    return frame->code->function_template.cell.kind == KIND_FREE;
}

/* One function's place in a frame. Machine code has several, where it has inlined calls. */
typedef struct Activation {
    Code *code;
    uint32_t offset;
    bool is_construct;
    const struct Activation *outer;
} Activation;

/* Goes through the activations, innermost first. Starts as `(FrameWalk){.frame = cx->frame}`. */
typedef struct FrameWalk {
    const Frame *frame;
    Activation at;
    const Value *registers;                    /* of `at`, or NULL in machine code */
    uintptr_t wasm_stack, wasm_return_address; /* of the next WebAssembly frame in `frame`; 0 before the first */
} FrameWalk;

bool frame_walk_next(FrameWalk *walk);

/* "user.save is not a function": names `value` by the source of the instruction under way, if that has a subject. */
COLD Value throw_subject_error(Context *cx, Value value, const char *complaint);

/* Logs a line about the instruction under way, unless that is the host's own. Takes nothing from the heap. */
COLD void log_here(Context *cx, const char *tag, const char *message);
