/* wasm/runtime/suspend.c: JavaScript Promise Integration. A promising call runs on a stack of its own, which a
 * suspending import leaves until its promise settles. Only WebAssembly frames are ever suspended. */
#include "runtime/async/promise.h"
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/wasm_hooks.h"
#include "wasm/runtime/state.h"

#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

constexpr size_t STACK_SIZE = 1 << 20;
constexpr size_t STACK_MARGIN = 128 << 10; /* for whatever runs after the last check */
constexpr size_t STACK_CHARGE = 16 << 10;  /* the pages that a typical one touches */
constexpr uint32_t MAX_FREE_STACKS = 16;

typedef struct PromisingCall {
    Custom custom;
    Promise *promise;
    Value function;
    Array *arguments;
    Promise *waiter; /* on the awaited promise, while suspended */
    Value sent;      /* what the awaited promise settled with */
    bool is_rejected, is_finished;
    char *stack;
    const void *stack_pointer;
    SuspendedStack resumer;
    Frame *resumer_frame;
    uint32_t entry_depth;
    WasmFrame *frame; /* while suspended */
    /* The allocations that the suspended stack points into. They are found once, not in each collection. */
    void **references;
    size_t reference_count;
} PromisingCall;

static void trace_call(Heap *heap, void *cell) {
    const PromisingCall *call = cell;
    heap_mark_values(heap, (const Value *)&call->promise, 5);
    heap_mark_storage(heap, call->references);
    for (size_t i = 0; i < call->reference_count; i++) heap_mark_storage(heap, call->references[i]);
}

static void release_stack(Context *cx, void *cell) {
    PromisingCall *call = cell;
    if (!call->stack) return;
    memory_refund(&cx->memory, STACK_CHARGE);
    ASAN_UNPOISON_MEMORY_REGION(call->stack, STACK_SIZE);
    auto free_stacks = &cx->wasm->free_stacks;
    if (free_stacks->count == MAX_FREE_STACKS || !VECTOR_PUSH(&cx->memory, free_stacks, call->stack))
        munmap(call->stack, STACK_SIZE);
    call->stack = nullptr;
}

static const CustomClass call_class = {trace_call, release_stack};

void wasm_free_stacks(Context *cx) {
    VECTOR_EACH (stack, &cx->wasm->free_stacks) munmap(*stack, STACK_SIZE);
    VECTOR_FREE(&cx->memory, &cx->wasm->free_stacks);
}

/* It has no guard page, so that neighbors share a mapping: every function checks the limit. */
static bool acquire_stack(Context *cx, PromisingCall *call) {
    auto free_stacks = &cx->wasm->free_stacks;
    void *stack = free_stacks->count ? free_stacks->items[--free_stacks->count]
                                     : mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return throw_range_error(cx, "Cannot allocate a stack for a promising call");
    call->stack = stack;
    call->stack_pointer = call->stack + STACK_SIZE;
    heap_charge(&cx->heap, STACK_CHARGE);
    return true;
}

static void set_stack_limit(Context *cx, uintptr_t limit) {
    cx->stack_limit = cx->entry_limit = limit;
    if (cx->interrupt) cx->entry_limit = UINTPTR_MAX;
}

static void return_to_resumer(Context *cx, PromisingCall *call) {
    cx->wasm->thunks.switch_stack(&call->stack_pointer, call->resumer.top, nullptr, cx);
}

static void run_call(Context *cx) {
    PromisingCall *call = cx->wasm->promising;
    /* The record is on this stack, since the value stack is not suspended. */
    Value record[sizeof(Args) / sizeof(Value) + call->arguments->length];
    Args *args = (Args *)record;
    *args = (Args){as_function(call->function), VALUE_UNDEFINED, VALUE_UNDEFINED, call->arguments->length};
    values_copy(args->values, call->arguments->items, args->count);
    Value result = call_args(cx, args);
    call->is_finished = true;
    call->is_rejected = !result;
    store(cx, call, &call->sent, result);
    return_to_resumer(cx, call);
}

/* Runs the call until it suspends or finishes. */
static bool resume(Context *cx, PromisingCall *call) {
    TRY(check_stack(cx));
    PromisingCall *outer = cx->wasm->promising;
    WasmInstance *instance = cx->wasm_instance;
    Realm *realm = cx->realm;
    uintptr_t stack_limit = cx->stack_limit;
    call->resumer = (SuspendedStack){cx->heap.suspended_stacks, nullptr, cx->heap.stack_base};
    cx->heap.suspended_stacks = &call->resumer;
    cx->heap.stack_base = call->stack + STACK_SIZE;
    set_stack_limit(cx, (uintptr_t)call->stack + STACK_MARGIN);
    cx->wasm->promising = call;
    call->resumer_frame = cx->frame;
    call->entry_depth = cx->vm->entry_depth;
    cx->wasm->thunks.switch_stack(&call->resumer.top, call->stack_pointer, call->frame ? nullptr : run_call, cx);
    cx->frame = call->resumer_frame;
    cx->wasm->promising = outer;
    cx->wasm_instance = instance;
    cx->realm = realm;
    set_stack_limit(cx, stack_limit);
    cx->heap.stack_base = call->resumer.base;
    cx->heap.suspended_stacks = call->resumer.next;
    return true;
}

__attribute__((no_sanitize_address)) static bool record_references(Context *cx, PromisingCall *call) {
    const uintptr_t *start = call->stack_pointer, *end = (uintptr_t *)(call->stack + STACK_SIZE);
    cx->heap.pause_depth++;
    void **references = heap_alloc_storage(&cx->heap, (size_t)(end - start) * sizeof *references);
    cx->heap.pause_depth--;
    call->references = TRY(references);
    call->reference_count = 0;
    for (const uintptr_t *word = start; word < end; word++) {
        void *allocation = heap_find_allocation(&cx->heap, *word);
        if (allocation) references[call->reference_count++] = allocation;
    }
    heap_barrier_all(&cx->heap, call);
    return true;
}

static bool advance(Context *cx, PromisingCall *call) {
    bool has_run = resume(cx, call);
    if (has_run && !call->is_finished) return record_references(cx, call);
    call->reference_count = 0;
    release_stack(cx, call);
    return !has_run || call->is_rejected ? promise_reject_caught(cx, call->promise)
                                         : promise_resolve(cx, call->promise, call->sent);
}

static Value resume_with_result(Context *cx, Value data, Value result, bool is_rejected) {
    PromisingCall *call = (PromisingCall *)data;
    call->waiter = nullptr;
    store(cx, call, &call->sent, result);
    call->is_rejected = is_rejected;
    return advance(cx, call) ? VALUE_UNDEFINED : EXCEPTION;
}

bool wasm_find_suspension(const Promise *waiter, WasmSuspension *out) {
    const NativeWaiter *native = (const NativeWaiter *)waiter;
    TRY(waiter->object.cell.kind == KIND_PROMISE && waiter_kind(waiter) == WAITER_NATIVE &&
        native->callback == resume_with_result);
    const PromisingCall *call = (const PromisingCall *)native->data;
    FrameWalk walk = {.frame = (const Frame *)call->frame};
    TRY(call->waiter == waiter && wasm_step_frame(&walk));
    *out = (WasmSuspension){walk.at, call->promise};
    return true;
}

Value wasm_call_promising(Context *cx, Value function, const Args *args) {
    Promise *promise = promise_new(cx);
    Array *arguments =
        TRY(array_from(cx, args->values, MIN(args->count, ((WasmFunction *)function)->type->parameters.count)));
    PromisingCall *call = custom_new(cx, &call_class, sizeof *call);
    call->promise = promise;
    call->function = function;
    call->arguments = arguments;
    return acquire_stack(cx, call) && advance(cx, call) ? cell_value(promise) : EXCEPTION;
}

static Value call_suspending(Context *cx, const Args *args) {
    PromisingCall *promising = cx->wasm->promising;
    WasmFrame *frame = (WasmFrame *)cx->frame;
    if (!promising) return throw_error(cx, INTRINSIC_SuspendError, "trying to suspend without WebAssembly.promising");
    Value result = TRY(call_with_list(cx, args->callee->captured[0], VALUE_UNDEFINED, args->values, args->count));
    if (frame->caller != promising->resumer_frame || cx->vm->entry_depth != promising->entry_depth)
        return throw_error(cx, INTRINSIC_SuspendError, "trying to suspend JS frames");
    STORE(cx, promising, waiter, TRY(promise_await_native(cx, result, resume_with_result, cell_value(promising))));
    Realm *realm = cx->realm;
    promising->frame = frame;
    /* An import that is called as an export has no WebAssembly frame to show. */
    if (cx->observe && wasm_find_suspension(promising->waiter, &(WasmSuspension){}))
        OBSERVE(cx, EVENT_YIELD, cell_value(promising->waiter), VALUE_HOLE);
    return_to_resumer(cx, promising);
    frame->caller = promising->resumer_frame;
    cx->frame = (Frame *)frame;
    cx->realm = realm;
    return promising->is_rejected ? throw_value(cx, promising->sent) : promising->sent;
}

Value wasm_wrap_suspending(Context *cx, Value callable) {
    return cell_value(closure_new(cx, call_suspending, 0, VALUES(callable)));
}
