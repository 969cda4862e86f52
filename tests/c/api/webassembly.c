/* WebAssembly in an embedder's process: its signal handler, `no_signals`, interrupts, and many runtimes. */
#include "check.h"

#include <bide/bide.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int RUNTIME_COUNT = 1000;
constexpr size_t GUARD_SIZE = 1 << 16;

/* (memory 1) (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))
 *            (func (export "spin") (param i32) (result i32) (loop (br 0)) unreachable) */
static const char setup[] = "var { load, spin } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.fromHex("
                            "'0061736d01000000' + '01060160017f017f' + '0303020000' + '0503010001' +"
                            "'070f02046c6f61640000047370696e0001' + '0a1202070020002802000b080003400c000b000b'"
                            "))).exports; load(0)";

static volatile sig_atomic_t host_fault_count;

static void handle_host_fault(int signal_number, siginfo_t *info, void *context) {
    host_fault_count++;
    mprotect(info->si_addr, GUARD_SIZE, PROT_READ);
}

static bool has_result(bide_runtime *runtime, const char *source, const char *expected) {
    return same_text(bide_to_string(runtime, bide_eval(runtime, source, BIDE_TERMINATED, nullptr), nullptr), expected);
}

static bide_runtime *create_runtime(bool no_signals) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.no_signals = no_signals});
    CHECK(runtime && has_result(runtime, setup, "0"));
    return runtime;
}

static void check_bounds(bide_runtime *runtime) {
    CHECK(has_result(
        runtime, "[65532, 65533, -1].map((address) => { try { return load(address) } catch (e) { return e.name } })",
        "0,RuntimeError,RuntimeError"));
}

static void *interrupt_after_delay(void *runtime) {
    usleep(20000);
    bide_interrupt(runtime);
    return nullptr;
}

static void check_interrupt(bide_runtime *runtime) {
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, interrupt_after_delay, runtime) == 0);
    CHECK(bide_eval(runtime, "spin(0)", BIDE_TERMINATED, nullptr) == BIDE_EXCEPTION);
    CHECK(bide_stop_reason(runtime) == BIDE_INTERRUPTED);
    bide_catch(runtime);
    pthread_join(thread, nullptr);
}

static bool is_host_handler_installed(void) {
    struct sigaction action;
    sigaction(SIGSEGV, nullptr, &action);
    return action.sa_sigaction == handle_host_fault;
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle_host_fault, .sa_flags = SA_SIGINFO}, nullptr);
    for (int no_signals = 1; no_signals >= 0; no_signals--) {
        bide_runtime *runtime = create_runtime(no_signals);
        CHECK(is_host_handler_installed() == no_signals);
        check_interrupt(runtime);
        check_bounds(runtime);
        CHECK(bide_runtime_free(runtime) == 0);
    }

    static bide_runtime *runtimes[RUNTIME_COUNT];
    for (int index = 0; index < RUNTIME_COUNT; index++) runtimes[index] = create_runtime(false);
    for (int index = 0; index < RUNTIME_COUNT; index++) check_bounds(runtimes[index]);
    CHECK(host_fault_count == 0);
    const volatile char *guard = mmap(nullptr, GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(guard != MAP_FAILED && *guard == 0 && host_fault_count == 1);
    for (int index = 0; index < RUNTIME_COUNT; index++) CHECK(bide_runtime_free(runtimes[index]) == 0);
    return 0;
}
