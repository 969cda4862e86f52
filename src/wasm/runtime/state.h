/* wasm/runtime/state.h: a context's WebAssembly code, and what that code calls.
 *
 * Code runs with the context in CONTEXT_REGISTER, the base of its instance's first memory in MEMORY_REGISTER, and that
 * instance in Context.wasm_instance. Arguments are in the C registers. Those that do not fit, and multiple results, are
 * in WasmState.transfer, so a frame has a fixed size and a tail call is a jump. Frames are unwound by those sizes. */
#pragma once

#include "asm/code_space.h"
#include "jit/generate_heap.h"
#include "runtime/interpreter/frame.h"
#include "wasm/runtime/objects.h"

constexpr Register MEMORY_REGISTER = FIRST_PINNED_REGISTER + 1;

/* clang-format off */
#define TRAPS(X) /* name, message */ \
    X(PENDING,             "")  /* a helper has thrown */ \
    X(STACK_OR_INTERRUPT,  "") \
    X(UNREACHABLE,         "unreachable") \
    X(MEMORY_BOUNDS,       "memory access out of bounds") \
    X(UNALIGNED,           "operation does not support unaligned accesses") \
    X(DIVIDE_BY_ZERO,      "divide by zero") \
    X(REMAINDER_BY_ZERO,   "remainder by zero") \
    X(DIVIDE_OVERFLOW,     "divide result unrepresentable") \
    X(FLOAT_RANGE,         "float unrepresentable in integer range") \
    X(TABLE_BOUNDS,        "table index is out of bounds") \
    X(SEGMENT_BOUNDS,      "element segment out of bounds") \
    X(DATA_BOUNDS,         "data segment out of bounds") \
    X(NULL_FUNCTION,       "null function") \
    X(SIGNATURE,           "function signature mismatch") \
    X(NULL,                "dereferencing a null pointer") \
    X(CAST,                "illegal cast") \
    X(ARRAY_BOUNDS,        "array element access out of bounds") \
    X(ARRAY_SIZE,          "requested new array is too large") \
    X(STRING_BOUNDS,       "string offset out of bounds") \
    X(CODE_POINT,          "Invalid code point") \
    X(UNSHARED_WAIT,       "Atomics.wait cannot be called in this context")
/* clang-format on */

#define AS_TRAP(name, message) TRAP_##name,
typedef enum : uint8_t { TRAPS(AS_TRAP) } Trap;

/* A point in machine code that may trap, throw or look at the stack. It extends to the next one. */
typedef struct CodeSite {
    uint32_t code_offset, byte_offset;
    uint32_t handler_offset; /* 0 for none */
    uint16_t activation;     /* the function that it is in, which may be inlined */
    Trap trap;
} CodeSite;

typedef struct CompiledFunction {
    MachineCode code;
    const CodeSlot *slot;
    uint32_t frame_size, site_count;
    CodeSite *sites;
    Activation activations[];
} CompiledFunction;

/* In WasmFrame.exit_address: the call from JavaScript has returned with an exception pending. */
constexpr uintptr_t UNWOUND_ADDRESS = 1;

/* In the frame of an entry stub, or of the JavaScript function that calls directly. It is in the list from
 * Context.frame. */
typedef struct WasmFrame {
    Frame *caller;
    struct WasmState *state;
    /* The stack pointer of the last function to call a helper, and an address just inside of that site; 0 at first. */
    uintptr_t exit_stack, exit_address;
} WasmFrame;

/* Machine code that all functions share. */
typedef struct Thunks {
    void *compile;   /* the first entry of a CodeSlot */
    void *trap;      /* throws the trap of the site that its return address is in */
    void *exit_trap; /* the same for the site that the WasmFrame has recorded */
    void *unwind;    /* from that site, with the exception pending */
    /* Saves the callee-saved registers and then the stack pointer in `*from`, and continues on the stack `to`: by
     * calling `start` unless that is NULL, or else by returning from the call that saved it. */
    void (*switch_stack)(const void **from, const void *to, void (*start)(Context *cx), Context *cx);
} Thunks;

typedef struct WasmState {
    Cell marker; /* see is_wasm_frame */
    Thunks thunks;
    CodeSpace space;
    VECTOR(CompiledFunction *) functions; /* by address */
    volatile bool is_updating;            /* `functions` is inconsistent */
    VECTOR(CodeSlot *) stubs;             /* by type id: its import stub and its entry stub */
    Root object_shape;
    bool uses_guard_pages;
    struct PromisingCall *promising; /* the innermost that is running */
    VECTOR(void *) free_stacks;
    WasmValue transfer[MAX_PARAMETERS];
} WasmState;

/* ---- state.c */

/* Creates Context.wasm unless it exists. */
[[nodiscard]] bool wasm_start(Context *cx);
CodeSlot *wasm_get_stub(Context *cx, const WasmType *type, SlotKind kind);
[[nodiscard]] bool wasm_add_code(Context *cx, CompiledFunction *function);
/* Frees the machine code of a module, or with NULL that of the stubs. */
void wasm_remove_code(Context *cx, const ModuleObject *module);
/* NULL if no function has the address. */
const CompiledFunction *wasm_find_code(const WasmState *state, uintptr_t address);

/* ---- compile/ */

/* Sets the slot's `entry`. */
[[nodiscard]] bool wasm_compile(Context *cx, CodeSlot *slot);
[[nodiscard]] bool wasm_write_thunks(Context *cx);

/* ---- unwind.c */

/* Throws a RuntimeError that no WebAssembly handler catches. */
COLD Value wasm_trap(Context *cx, Trap trap);
void wasm_throw_site_trap(Context *cx);
/* Returns the handler for the pending exception, and leaves its stack pointer in WasmFrame.exit_stack. */
void *wasm_find_handler(Context *cx);

/* ---- signals.c: a fault in a context's code, once it is registered, is a trap. */

[[nodiscard]] bool wasm_register_code_space(const CodeSpace *space);
void wasm_unregister_code_space(const CodeSpace *space);

/* ---- What compiled code calls. Those that return false have thrown. They work on Context.wasm_instance. */

bool wasm_memory_init(Context *cx, uint32_t segment, const MemoryObject *memory, uint64_t to, uint64_t from,
                      uint64_t size);
/* Returns a WaitResult. A negative `timeout`, in nanoseconds, is infinite. */
uint32_t wasm_memory_wait(Context *cx, const MemoryObject *memory, void *address, int64_t expected, int64_t timeout,
                          bool is_wide);
uint32_t wasm_memory_notify(void *address, uint32_t count);
bool wasm_table_init(Context *cx, uint32_t segment, TableObject *table, uint64_t to, uint64_t from, uint64_t count);
bool wasm_table_copy(Context *cx, TableObject *target, const TableObject *source, uint64_t to, uint64_t from,
                     uint64_t count);
bool wasm_table_fill(Context *cx, TableObject *table, uint64_t to, Value value, uint64_t count);
/* With the first value of WasmState.transfer. The range has been checked, as in the next. */
void wasm_array_fill(Context *cx, WasmArray *array, uint32_t to, uint32_t count);
/* From a data or an element segment, as the array's type implies. */
bool wasm_array_init(Context *cx, uint32_t segment, WasmArray *array, uint32_t to, uint32_t from, uint32_t count);
WasmArray *wasm_array_from_segment(Context *cx, uint32_t segment, const WasmType *type, uint32_t from, uint32_t count);
/* The payload is in WasmState.transfer. */
void wasm_throw(Context *cx, TagObject *tag);
void wasm_rethrow(Context *cx, Value exception);
/* Takes the pending exception, as an exnref. */
Value wasm_catch(Context *cx);
/* If the exnref has the tag, copies its payload to WasmState.transfer. */
bool wasm_match_tag(Context *cx, Value exception, const TagObject *tag);
/* Converts the iterable that an import returned, into WasmState.transfer; and the reverse, to an array. */
bool wasm_unpack_results(Context *cx, Value iterable, const WasmType *type);
Value wasm_pack_results(Context *cx, const WasmType *type);
Value wasm_throw_incompatible(Context *cx);

/* The bytes of a data segment of the running instance; none once it is dropped. */
static inline Span get_data_segment(const Context *cx, uint32_t index) {
    const WasmModule *module = cx->wasm_instance->module->module;
    return cx->wasm_instance->slots[module->layout.data + index] ? module->data.items[index].contents : (Span){};
}

/* The same for an element segment. */
static inline const Tuple *get_element_segment(const Context *cx, uint32_t index) {
    static const Tuple empty;
    Value segment = cx->wasm_instance->slots[cx->wasm_instance->module->module->layout.elements + index];
    return segment ? (const Tuple *)segment : &empty;
}

static inline bool is_in_bounds(uint64_t start, uint64_t count, uint64_t length) {
    return count <= length && start <= length - count;
}

/* ---- suspend.c */

void wasm_free_stacks(Context *cx);
