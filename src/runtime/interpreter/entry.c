/* runtime/interpreter/entry.c: entering a runtime from a thread or a fiber, and finding the bounds of its stack. */
#include "base/library.h"
#include "runtime/interpreter/vm.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

constexpr uintptr_t MAX_C_STACK = 3 << 20;
constexpr uintptr_t C_STACK_MARGIN = 48 << 10; /* for whatever runs after the last check, such as a RangeError */
constexpr uintptr_t UNDECLARED_STACK_SIZE = 256 << 10;

#define UNWINDER_FUNCTIONS(X) X(_Unwind_Backtrace) X(_Unwind_GetCFA)
LIBRARY_DECLARE(unwinder, UNWINDER_FUNCTIONS);
LIBRARY_DEFINE(unwinder, UNWINDER_FUNCTIONS, "libgcc_s.so.1", "libgcc-s1");

/* What a nested entry from another stack restores when it leaves. */
typedef struct StackSwitch {
    SuspendedStack suspended;
    struct StackSwitch *outer;
    uintptr_t stack_limit;
    uint32_t entry_depth;
} StackSwitch;

extern void *__libc_stack_end;

static bool contains(StackBounds stack, uintptr_t address) {
    return address > stack.low && address < stack.high;
}

static StackBounds find_thread_stack(uintptr_t frame) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    /* The arguments and environment above the main thread's frames may take a quarter of the limit. */
    size_t size = MIN(limit.rlim_cur, (rlim_t)1 << 30) / 4 * 3;
    StackBounds main_stack = {(uintptr_t)__libc_stack_end - size, (uintptr_t)__libc_stack_end};
    /* For the main thread pthread_getattr_np reads /proc, which is slow. */
    if (gettid() == getpid() && contains(main_stack, frame)) return main_stack;
    pthread_attr_t attributes;
    void *low;
    if (pthread_getattr_np(pthread_self(), &attributes)) return main_stack;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return (StackBounds){(uintptr_t)low, (uintptr_t)low + size};
}

static _Unwind_Reason_Code extend_to_frame(struct _Unwind_Context *frame, void *data) {
    StackBounds *stack = data;
    uintptr_t address = unwinder._Unwind_GetCFA(frame);
    /* Some fibers link their first frame to the stack that created them. */
    if (address > stack->high + MAX_C_STACK) return _URC_END_OF_STACK;
    stack->high = MAX(stack->high, address);
    return _URC_NO_REASON;
}

/* A fiber that the embedder has not declared. It may be freed at any time, so the result is not cached. */
static StackBounds unwind_fiber_stack(uintptr_t frame) {
    constexpr uintptr_t ENTRY_FRAMES_SIZE = 512; /* the API function's, should unwinding be impossible */
    StackBounds stack = {0, frame};
    if (LIBRARY_LOAD(unwinder)) unwinder._Unwind_Backtrace(extend_to_frame, &stack);
    if (stack.high == frame) stack.high += ENTRY_FRAMES_SIZE;
    stack.low = stack.high - UNDECLARED_STACK_SIZE;
    return stack;
}

static void set_stack(Context *cx, const void *base, uintptr_t limit) {
    cx->heap.stack_base = base;
    cx->stack_limit = cx->entry_limit = limit;
    if (cx->interrupt) cx->entry_limit = UINTPTR_MAX;
}

/* Makes the current stack the one that is scanned and checked. */
NOINLINE static void adopt_stack(Context *cx, uintptr_t frame) {
    Vm *vm = cx->vm;
    if (!vm->thread_stack.high || !pthread_equal(vm->thread, pthread_self())) {
        vm->thread = pthread_self();
        vm->thread_stack = find_thread_stack(frame);
    }
    StackBounds stack = contains(vm->fiber_stack, frame)    ? vm->fiber_stack
                        : contains(vm->thread_stack, frame) ? vm->thread_stack
                                                            : unwind_fiber_stack(frame);
    uintptr_t margin = MIN(C_STACK_MARGIN, (stack.high - stack.low) / 2);
    uintptr_t max_size = cx->options.stack_size ? cx->options.stack_size : MAX_C_STACK;
    set_stack(cx, (void *)stack.high, MAX(stack.low + margin, frame - max_size));
}

/* A callback of the embedder's has switched to another fiber, and entered from there. */
NOINLINE static void begin_stack_switch(Context *cx, uintptr_t frame) {
    Vm *vm = cx->vm;
    StackSwitch *change = malloc(sizeof *change);
    if (!change) {
        throw_out_of_memory(cx);
        return;
    }
    /* Only a native function records where its frames end. After any other callback, all of the stack is scanned. */
    uintptr_t top = (uintptr_t)vm->callout;
    if (!contains((StackBounds){cx->stack_limit, (uintptr_t)cx->heap.stack_base}, top) ||
        *vm->callout != vm->entry_depth - 1)
        top = cx->stack_limit;
    *change = (StackSwitch){{cx->heap.suspended_stacks, (void *)(top & -sizeof top), cx->heap.stack_base},
                            vm->stack_switch,
                            cx->stack_limit,
                            vm->entry_depth};
    cx->heap.suspended_stacks = &change->suspended;
    vm->stack_switch = change;
    adopt_stack(cx, frame);
}

NOINLINE static void end_stack_switch(Context *cx) {
    StackSwitch *change = cx->vm->stack_switch;
    set_stack(cx, change->suspended.base, change->stack_limit);
    cx->heap.suspended_stacks = change->suspended.next;
    cx->vm->stack_switch = change->outer;
    free(change);
}

/* Frames are not initialized, so stale words in new ones would retain the data that has filled the memory limit. */
NOINLINE static void clear_dead_frames(Context *cx) {
    constexpr size_t CLEARED_SIZE = 32 << 10;
    char frames[CLEARED_SIZE];
    explicit_bzero(frames, sizeof frames);
    memset(cx->stack_top, 0, CLEARED_SIZE);
}

void context_enter(Context *cx) {
    Vm *vm = cx->vm;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0), base = (uintptr_t)cx->heap.stack_base;
    if (vm->entry_depth++) {
        if (UNLIKELY(!contains((StackBounds){cx->stack_limit - C_STACK_MARGIN, base}, frame)))
            begin_stack_switch(cx, frame);
        return;
    }
    bool is_known = base == vm->thread_stack.high || base == vm->fiber_stack.high;
    if (!is_known || !contains((StackBounds){cx->stack_limit, base}, frame) ||
        !pthread_equal(vm->thread, pthread_self()))
        adopt_stack(cx, frame);
}

void context_leave(Context *cx) {
    Vm *vm = cx->vm;
    if (UNLIKELY(vm->stack_switch) && vm->stack_switch->entry_depth == vm->entry_depth) end_stack_switch(cx);
    if (--vm->entry_depth) return;
    if (LIKELY(!cx->termination && !vm->is_over_limit)) return;
    (cx->termination ? context_resume : context_reset_limit)(cx);
    if (vm->is_over_limit && !STACK_EXHAUSTED(cx->stack_limit)) clear_dead_frames(cx);
}
