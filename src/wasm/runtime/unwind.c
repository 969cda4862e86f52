/* wasm/runtime/unwind.c: traps, and walking WebAssembly frames to find a handler or to capture a stack trace. */
#include "runtime/interpreter/wasm_hooks.h"
#include "wasm/runtime/state.h"

static PRIVATE_SYMBOL(uncatchable_key);

/* The site that `address` is just inside of, as a return address is; or NULL. */
static const CodeSite *find_site(const CompiledFunction *function, uintptr_t address) {
    uint32_t offset = (uint32_t)(address - (uintptr_t)function->code.start), low = 0, high = function->site_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (function->sites[middle].code_offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &function->sites[low - 1] : nullptr;
}

/* `stack` is a function's stack pointer. */
__attribute__((no_sanitize_address)) static uintptr_t get_return_address(uintptr_t stack) {
    return ((const uintptr_t *)stack)[-1];
}

static Value make_uncatchable(Context *cx) {
    if (!cx->termination) object_set_private(cx, as_object(cx->exception), cell_value(&uncatchable_key), VALUE_TRUE);
    return EXCEPTION;
}

#define AS_TRAP_MESSAGE(name, message) message,

Value wasm_trap(Context *cx, Trap trap) {
    static const char *const messages[] = {TRAPS(AS_TRAP_MESSAGE)};
    if (trap != TRAP_STACK_OR_INTERRUPT) {
        throw_error(cx, INTRINSIC_RuntimeError, "%s", messages[trap]);
    } else if (check_interrupt(cx)) {
        throw_stack_overflow(cx);
    }
    return make_uncatchable(cx);
}

void wasm_throw_site_trap(Context *cx) {
    uintptr_t address = ((const WasmFrame *)cx->frame)->exit_address;
    const CompiledFunction *function = wasm_find_code(cx->wasm, address - 1);
    wasm_trap(cx, function ? find_site(function, address)->trap : TRAP_STACK_OR_INTERRUPT);
}

void *wasm_find_handler(Context *cx) {
    WasmFrame *frame = (WasmFrame *)cx->frame;
    bool is_catchable =
        !cx->termination &&
        !(is_object(cx->exception) && object_get_private(cx, as_object(cx->exception), cell_value(&uncatchable_key)));
    for (uintptr_t address = frame->exit_address;; address = get_return_address(frame->exit_stack)) {
        const CompiledFunction *function = wasm_find_code(cx->wasm, address - 1);
        if (!function) {
            frame->exit_address = UNWOUND_ADDRESS;
            return (void *)address;
        }
        if (is_catchable || function->slot->kind == SLOT_ENTRY_STUB) {
            uint32_t handler_offset = find_site(function, address)->handler_offset;
            if (handler_offset) return function->code.start + handler_offset;
        }
        frame->exit_stack += function->frame_size;
    }
}

bool wasm_step_frame(FrameWalk *walk) {
    const WasmFrame *frame = (const WasmFrame *)walk->frame;
    if (!walk->wasm_stack) {
        walk->wasm_stack = frame->exit_stack;
        walk->wasm_return_address = frame->exit_address;
    }
    while (walk->wasm_stack) {
        uintptr_t address = walk->wasm_return_address;
        const CompiledFunction *function = wasm_find_code(frame->state, address - 1);
        if (!function || walk->wasm_stack + function->frame_size > (uintptr_t)frame) break;
        walk->wasm_stack += function->frame_size;
        walk->wasm_return_address = get_return_address(walk->wasm_stack);
        if (function->slot->kind != SLOT_FUNCTION) continue;
        const CodeSite *site = find_site(function, address);
        walk->at = function->activations[site ? site->activation : 0];
        if (site) walk->at.offset = site->byte_offset;
        walk->registers = nullptr;
        return true;
    }
    walk->wasm_stack = 0;
    return false;
}
