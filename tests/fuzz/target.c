/* The libFuzzer targets. FUZZ_TARGET in the environment picks one. Each input goes, as a string, to a function of its
 * own in one long-lived runtime that has been granted no files, network or processes. */
#include <bide/bide.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { INPUTS_PER_RUNTIME = 200, MEMORY_LIMIT = 96 << 20, TIME_LIMIT_NS = 100 * 1000 * 1000 };

static const struct {
    const char *name, *function;
} targets[] = {
    {"script", "(0, eval)"},
    {"regexp", "(text) => { const [pattern, flags, input = text] = text.split('\\n');"
               "  const regexp = new RegExp(pattern, flags); regexp.exec(input); input.replace(regexp, '$1$&'); }"},
    {"json", "(text) => { const once = JSON.stringify(JSON.parse(text, (key, value) => value));"
             "  return once === JSON.stringify(JSON.parse(once)); }"},
    /* URL comes with the Node modules, but here the input is only ever data. */
    {"url", "(text) => { const [input, base] = text.split('\\n'), url = new URL(input, base);"
            "  url.searchParams.size; return new URL(url.href).protocol === url.protocol; }"},
};

static bide_runtime *runtime;
static bide_root *function;
static timer_t watchdog;
static size_t target, inputs_left;

static void interrupt(int signal_number) {
    bide_interrupt(runtime);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    const char *name = getenv("FUZZ_TARGET");
    while (!name || strcmp(targets[target].name, name) != 0) {
        if (++target == sizeof targets / sizeof *targets) exit(EXIT_FAILURE);
    }
    signal(SIGVTALRM, interrupt);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watchdog);
}

/* LeakSanitizer cannot see into the collected heap, so it looks only after this. */
static void free_runtime(void) {
    bide_root_free(function);
    bide_runtime_free(runtime);
}

static void start_runtime(void) {
    static unsigned started;
    if (runtime) free_runtime();
    if (!started) atexit(free_runtime);
    runtime = bide_runtime_new(&(bide_options){.memory_limit = MEMORY_LIMIT, .jit_eager = started++ % 2});
    if (!runtime || (strcmp(targets[target].name, "url") == 0 && !bide_add_node(runtime))) abort();
    function = bide_root_new(runtime, bide_eval(runtime, targets[target].function, BIDE_TERMINATED, NULL), "target");
    inputs_left = INPUTS_PER_RUNTIME;
}

int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t size) {
    if (!inputs_left--) start_runtime();
    bide_value text = bide_string(runtime, (const char *)bytes, size);
    timer_settime(watchdog, 0, &(struct itimerspec){.it_value.tv_nsec = TIME_LIMIT_NS}, NULL);
    bide_value result = text ? bide_call(runtime, bide_root_value(function), BIDE_UNDEFINED, &text, 1) : text;
    timer_settime(watchdog, 0, &(struct itimerspec){0}, NULL);
    if (result == BIDE_FALSE && target > 1) abort(); /* it did not come back the same */
    if (!result) bide_catch(runtime);
    if (bide_stop_reason(runtime) != BIDE_NOT_STOPPED) inputs_left = 0;
    return 0;
}
