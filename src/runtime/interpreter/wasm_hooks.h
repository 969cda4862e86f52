/* runtime/interpreter/wasm_hooks.h: the VM's hooks into src/wasm, which defines these. */
#pragma once

#include "runtime/interpreter/frame.h"
#include "runtime/object/array_buffer.h"

typedef struct Promise Promise;

/* Sets `walk->at` to the next function that `walk->frame`, a WasmFrame, has called. False after the last one. Allocates
 * nothing, and stops at a frame that is being built, so a signal handler may call it. */
bool wasm_step_frame(FrameWalk *walk);
/* For a signal handler: starts `walk` at the interrupted instruction, if that is in WebAssembly code. */
void wasm_start_walk(FrameWalk *walk, const void *signal_context);
/* ArrayBuffer.prototype.resize and SharedArrayBuffer.prototype.grow, for a buffer with `is_linear_memory`. */
[[nodiscard]] bool wasm_resize_buffer(Context *cx, ArrayBuffer *buffer, size_t length);

/* A call of Promise Integration that is suspended. */
typedef struct WasmSuspension {
    Activation at;    /* of its innermost function */
    Promise *promise; /* for its result */
} WasmSuspension;

/* False unless `waiter` is what such a call has added to the promise that it awaits. */
bool wasm_find_suspension(const Promise *waiter, WasmSuspension *out);
void wasm_free(Context *cx);
