/* wasm/runtime/signals.c: turns an access to a guard page into a trap. Any other fault goes to the handler that the
 * process had before. */
#include "runtime/interpreter/wasm_hooks.h"
#include "wasm/runtime/state.h"

#include <signal.h>
#include <ucontext.h>

#ifdef __aarch64__
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.pc)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#define CONTEXT_POINTER(context) ((context)->uc_mcontext.regs[FIRST_PINNED_REGISTER])
#else
#define PROGRAM_COUNTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define CONTEXT_POINTER(context) ((context)->uc_mcontext.gregs[REG_R13])
static_assert((int)FIRST_PINNED_REGISTER == R13);
#endif

/* A process has too few mappings for more. */
constexpr uint32_t MAX_CODE_SPACES = 16384;

/* The start of each registered space, or 0. The handler cannot take a lock. */
static _Atomic uintptr_t code_spaces[MAX_CODE_SPACES];
static struct sigaction previous_action;

static bool is_registered(uintptr_t address) {
    for (uint32_t i = 0; i < MAX_CODE_SPACES; i++) {
        uintptr_t start = code_spaces[i];
        if (start && address - start < CODE_SPACE_SIZE) return true;
    }
    return false;
}

static bool replace_code_space(uintptr_t old_start, uintptr_t new_start) {
    for (uint32_t i = 0; i < MAX_CODE_SPACES; i++) {
        uintptr_t expected = old_start;
        if (atomic_compare_exchange_strong(&code_spaces[i], &expected, new_start)) return true;
    }
    return false;
}

static void handle_fault(int signal_number, siginfo_t *info, void *data) {
    ucontext_t *context = data;
    bool was_sent = info->si_code <= 0;
    if (!was_sent && is_registered((uintptr_t)PROGRAM_COUNTER(context))) {
        const Context *cx = (const Context *)CONTEXT_POINTER(context);
        WasmFrame *frame = (WasmFrame *)cx->frame;
        frame->exit_stack = (uintptr_t)STACK_POINTER(context);
        frame->exit_address = (uintptr_t)PROGRAM_COUNTER(context) + 1;
        PROGRAM_COUNTER(context) = (typeof(PROGRAM_COUNTER(context)))cx->wasm->thunks.exit_trap;
    } else if (previous_action.sa_handler == SIG_DFL || previous_action.sa_handler == SIG_IGN) {
        /* The instruction faults again. */
        sigaction(signal_number, &previous_action, nullptr);
        if (was_sent) raise(signal_number);
    } else if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(signal_number, info, data);
    } else {
        previous_action.sa_handler(signal_number);
    }
}

static void install_handler(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &previous_action);
}

bool wasm_register_code_space(const CodeSpace *space) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    return replace_code_space(0, (uintptr_t)space->start);
}

void wasm_unregister_code_space(const CodeSpace *space) {
    replace_code_space((uintptr_t)space->start, 0);
}

void wasm_start_walk(FrameWalk *walk, const void *signal_context) {
    const ucontext_t *context = signal_context;
    uintptr_t address = (uintptr_t)PROGRAM_COUNTER(context);
    if (!walk->frame || !is_wasm_frame(walk->frame) ||
        !wasm_find_code(((const WasmFrame *)walk->frame)->state, address))
        return;
    walk->wasm_stack = (uintptr_t)STACK_POINTER(context);
    walk->wasm_return_address = address + 1;
}
