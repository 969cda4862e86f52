#include "wasm/runtime/state.h"

#include "runtime/interpreter/wasm_hooks.h"

bool wasm_start(Context *cx) {
    if (cx->wasm) return true;
    if (!asm_is_supported())
        return throw_error(cx, INTRINSIC_CompileError, "WebAssembly needs a CPU with AVX and BMI2");
    WasmState *state = cx->wasm = memory_alloc_zeroed(&cx->memory, sizeof *state);
    if (!state) return throw_out_of_memory(cx);
    state->space.memory = &cx->memory;
    if (!wasm_write_thunks(cx)) {
        bool is_denied = state->space.is_denied;
        wasm_free(cx);
        return is_denied ? throw_error(cx, INTRINSIC_CompileError,
                                       "WebAssembly needs executable memory, which the system denies")
                         : throw_out_of_memory(cx);
    }
    state->uses_guard_pages =
        !cx->options.avoids_signals && wasm_has_guard_pages() && wasm_register_code_space(&state->space);
    heap_add_root(&cx->heap, &state->object_shape, cell_value(wasm_create_object_shape(cx)));
    return true;
}

void wasm_free(Context *cx) {
    WasmState *state = cx->wasm;
    if (!state) return;
    wasm_remove_code(cx, nullptr);
    wasm_free_stacks(cx);
    if (state->uses_guard_pages) wasm_unregister_code_space(&state->space);
    VECTOR_EACH (stubs, &state->stubs) memory_free(&cx->memory, *stubs);
    VECTOR_FREE(&cx->memory, &state->stubs);
    VECTOR_FREE(&cx->memory, &state->functions);
    code_space_free(&state->space);
    memory_free(&cx->memory, state);
    cx->wasm = nullptr;
}

CodeSlot *wasm_get_stub(Context *cx, const WasmType *type, SlotKind kind) {
    WasmState *state = cx->wasm;
    while (state->stubs.count <= type->id) {
        if (!VECTOR_PUSH(&cx->memory, &state->stubs, nullptr)) FAIL(throw_out_of_memory(cx));
    }
    CodeSlot **stubs = &state->stubs.items[type->id];
    if (!*stubs && !(*stubs = memory_alloc_zeroed(&cx->memory, 2 * sizeof(CodeSlot)))) FAIL(throw_out_of_memory(cx));
    CodeSlot *slot = &(*stubs)[kind == SLOT_ENTRY_STUB];
    if (!slot->entry) *slot = (CodeSlot){state->thunks.compile, type, .kind = kind};
    return slot;
}

/* How many functions start at or before the address. */
static uint32_t count_functions_before(const WasmState *state, uintptr_t address) {
    uint32_t low = 0, high = state->functions.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)state->functions.items[middle]->code.start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const CompiledFunction *wasm_find_code(const WasmState *state, uintptr_t address) {
    uint32_t count = state->is_updating ? 0 : count_functions_before(state, address);
    const CompiledFunction *function = count ? state->functions.items[count - 1] : nullptr;
    return function && address < (uintptr_t)function->code.start + function->code.size ? function : nullptr;
}

static void set_updating(WasmState *state, bool is_updating) {
    atomic_signal_fence(memory_order_seq_cst);
    state->is_updating = is_updating;
    atomic_signal_fence(memory_order_seq_cst);
}

bool wasm_add_code(Context *cx, CompiledFunction *function) {
    WasmState *state = cx->wasm;
    uint32_t index = count_functions_before(state, (uintptr_t)function->code.start);
    set_updating(state, true);
    bool is_added = VECTOR_PUSH(&cx->memory, &state->functions, function);
    if (is_added) {
        CompiledFunction **items = state->functions.items;
        memmove(items + index + 1, items + index, (state->functions.count - 1 - index) * sizeof *items);
        items[index] = function;
    }
    set_updating(state, false);
    return is_added;
}

void wasm_remove_code(Context *cx, const ModuleObject *module) {
    WasmState *state = cx->wasm;
    uint32_t retained_count = 0;
    set_updating(state, true);
    VECTOR_EACH (item, &state->functions) {
        CompiledFunction *function = *item;
        if (function->slot->module != module) {
            state->functions.items[retained_count++] = function;
            continue;
        }
        code_space_remove(&state->space, function->code.start, function->code.size);
        memory_free(&cx->memory, function);
    }
    state->functions.count = retained_count;
    set_updating(state, false);
}
