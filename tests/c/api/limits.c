/* An interrupt and the memory limit each stop a script soon, and leave the runtime usable, on a small stack. */
#include "check.h"

#include <bide/bide.h>
#include <pthread.h>
#include <unistd.h>

static const char *const endless[] = {
    "for (;;) try { for (;;); } finally { continue }",
    "(async () => { for (;;) await 0 })()",
    "new Promise(() => setInterval(Object, 1))",
    "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)",
    "/(a+)\\1\\1b/i.test('a'.repeat(1e6))",
    "/^a*(?=a*b)/.test('a'.repeat(1e6))",
    "{ let a = []; for (let i = 0; i < 60; i++) a = [a, a]; a.join('') }",
    "Array(1e5).fill(Array(1e5).fill(0)).forEach(Array.prototype.indexOf, Array(1e6).fill(0))",
    "Buffer.alloc(2e7, 'a').lastIndexOf('a'.repeat(5e5) + 'b')",
};

static const char *const greedy[] = {
    "{ const a = []; for (;;) try { a.push({}) } catch {} }",
    "{ const m = new Map(); for (let i = 0; ; i++) m.set(i, i) }",
    "{ const a = []; for (;;) a.push(new Uint8Array(1e6)) }",
    "process.getBuiltinModule('fs').promises.readFile('/dev/zero')",
};

static void *interrupt_soon(void *runtime) {
    usleep(50000);
    bide_interrupt(runtime);
    return NULL;
}

static bide_value run(bide_runtime *runtime, const char *source) {
    return bide_wait(runtime, bide_eval(runtime, source, BIDE_TERMINATED, NULL));
}

static void expect_stop(bide_runtime *runtime, const char *source, bide_stop reason) {
    CHECK(run(runtime, source) == BIDE_EXCEPTION);
    CHECK(bide_stop_reason(runtime) == reason);
    bide_catch(runtime);
    CHECK(
        same_text(bide_to_string(runtime, run(runtime, "(async () => Array(1e5).fill(await 7).at(-1))()"), NULL), "7"));
}

static void *check_limits(void *unused) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.memory_limit = 48 << 20});
    CHECK(runtime && bide_add_node(runtime));
    for (size_t i = 0; i < sizeof endless / sizeof *endless; i++) {
        pthread_t timer;
        CHECK(pthread_create(&timer, NULL, interrupt_soon, runtime) == 0);
        expect_stop(runtime, endless[i], BIDE_INTERRUPTED);
        pthread_join(timer, NULL);
    }
    for (size_t i = 0; i < sizeof greedy / sizeof *greedy; i++) expect_stop(runtime, greedy[i], BIDE_OUT_OF_MEMORY);
    const char *deep = "try { JSON.parse('['.repeat(1e6)) } catch (error) { error.name }";
    CHECK(same_text(bide_to_string(runtime, run(runtime, deep), NULL), "RangeError"));
    CHECK(bide_runtime_free(runtime) == 0);
    return NULL;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    CHECK(pthread_create(&thread, &attributes, check_limits, NULL) == 0);
    return pthread_join(thread, NULL);
}
