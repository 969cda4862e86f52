/* runtime/interpreter/tier.h: the VM's one hook into the optimizing compiler, which defines these. */
#pragma once

#include "runtime/interpreter/frame.h"

/* Calls, resumptions and turns of a loop each use up some of a budget. */
enum { FULL_BUDGET = 12000, CALL_COST = 8, LOOP_COST = 4 };

static inline int32_t first_budget(const Context *cx) {
    return cx->options.jit_eager ? 0 : FULL_BUDGET;
}

/* These replace FunctionTemplate.entry and ResumePoint.entry, or leave them be. They never throw. */
void jit_compile_function(Context *cx, Code *code);
void jit_compile_resume(Context *cx, ResumePoint *point);

/* Goes on in machine code from the LOOP at cx->frame->pc. If that finishes the frame, its result is returned and
 * cx->frame is the frame's caller. Otherwise the interpreter continues from cx->frame, by throwing if the result is
 * EXCEPTION. */
Value jit_enter_loop(Context *cx);

const Activation *jit_activation(const CompiledFrame *frame);
/* The function that was compiled. Unlike the activation, this is known between calls too. */
Code *jit_frame_code(const CompiledFrame *frame);
/* A major collection has finished marking. */
void jit_sweep(Context *cx);
void jit_free(Context *cx);
