/* Classes, buffers, errors, realms, modules, streams and roots, through the public header. */
#include "check.h"

#include <bide/bide.h>

static bide_runtime *runtime;

/* The script's value as text, once any promise has settled; or its error's. */
static const char *eval(const char *source) {
    bide_value result = bide_wait(runtime, bide_eval(runtime, source, BIDE_TERMINATED, "test.js"));
    return bide_to_string(runtime, result ? result : bide_catch(runtime), NULL);
}

static void define(const char *name, bide_value value) {
    CHECK(bide_set(runtime, bide_global(runtime), name, value));
}

static int releases;

static void release(void *data) {
    releases++;
    free(data);
}

static void *counter_new(bide_runtime *unused, const bide_args *args) {
    return calloc(1, sizeof(int));
}

static bide_value counter_next(bide_runtime *unused, const bide_args *args) {
    return bide_number(++*(int *)args->data);
}

static void test_classes_and_buffers(void) {
    static const bide_method methods[] = {{"next", counter_next}, {"peek", counter_next, true}, {0}};
    static const bide_class counter = {"Counter", counter_new, release, methods};
    define("Counter", bide_class_new(runtime, &counter));
    CHECK(same_text(eval("var c = new (class extends Counter {})(); c.next(); c.peek"), "2"));
    CHECK(same_text(eval("c.next.call({})"), "TypeError: #<Object> is not a Counter"));
    char *bytes = calloc(1, 4);
    define("shared", bide_buffer(runtime, bytes, 4, release, bytes));
    CHECK(same_text(eval("new Uint8Array(shared).fill(65, 0, 3).length"), "4") && same_text(bytes, "AAA"));
}

static void test_errors(void) {
    CHECK(!bide_eval(runtime, "function inner() {\n  null.x;\n}\ninner();", BIDE_TERMINATED, "frames.js"));
    bide_value error = bide_catch(runtime);
    bide_frame frame;
    CHECK(bide_error_frame(runtime, error, 0, &frame) && frame.line == 2);
    CHECK(same_text(frame.function, "inner") && same_text(frame.file, "frames.js"));
    CHECK(!bide_error_frame(runtime, error, 2, &frame));
    CHECK(!bide_get(runtime, bide_get(runtime, BIDE_NULL, "a"), "b") && bide_catch(runtime) != BIDE_UNDEFINED);
    CHECK(bide_eval(runtime, "Promise.reject(7)", BIDE_TERMINATED, NULL));
    CHECK(!bide_run(runtime) && bide_catch(runtime) == bide_number(7) && bide_run(runtime));
}

static void test_realms(void) {
    bide_value first = bide_realm_enter(runtime, bide_realm_new(runtime));
    CHECK(same_text(eval("typeof Counter"), "undefined"));
    CHECK(same_text(eval("import('node:fs')"), "Error: Cannot find module 'node:fs'"));
    CHECK(!bide_set(runtime, bide_global(runtime), "realm", first) && bide_catch(runtime));
    bide_realm_enter(runtime, first);
}

static bide_root *late_module;

static bide_value load(bide_runtime *unused, const char *specifier, const char *referrer) {
    CHECK(same_text(specifier, "late") && same_text(referrer, "main"));
    late_module = bide_root_new(runtime, bide_promise(runtime), "late module");
    return bide_root_value(late_module);
}

static void test_modules(void) {
    CHECK(bide_module_define(runtime, "native", bide_eval(runtime, "({ a: 1 })", BIDE_TERMINATED, NULL)));
    bide_on_import(runtime, load);
    const char *source = "import { a } from 'native'; import b from 'late'; export const sum = a + b;";
    bide_value running = bide_module_run(runtime, bide_module(runtime, source, BIDE_TERMINATED, "main"));
    CHECK(bide_run(runtime) && late_module);
    CHECK(bide_resolve(runtime, bide_root_value(late_module),
                       bide_module(runtime, "export default 2", BIDE_TERMINATED, "late")));
    CHECK(bide_get(runtime, bide_wait(runtime, running), "sum") == bide_number(3));
    bide_root_free(late_module);
}

/* Pending before each of five items. */
static bide_poll count_up(bide_runtime *unused, void *data, bide_waker *waker, bide_value *item) {
    int polls = ++*(int *)data, count = polls / 2;
    if (polls % 2) bide_waker_wake(waker);
    if (polls % 2 == 0 && count <= 5) *item = bide_number(count);
    return polls % 2 ? BIDE_PENDING : BIDE_READY;
}

static void test_streams(void) {
    static const bide_stream_ops ops = {count_up, release};
    define("whole", bide_async_iterable(runtime, &ops, calloc(1, sizeof(int))));
    define("part", bide_async_iterable(runtime, &ops, calloc(1, sizeof(int))));
    CHECK(same_text(eval("Array.fromAsync(whole)"), "1,2,3,4,5") && releases == 1);
    CHECK(same_text(eval("(async () => { for await (const n of part) if (n === 2) return n; })()"), "2") &&
          releases == 2);
}

static void print(void *stream, const char *bytes, size_t size) {
    fwrite(bytes, 1, size, stream);
}

int main(void) {
    char printed[64] = "";
    FILE *stream = fmemopen(printed, sizeof printed, "w");
    runtime = bide_runtime_new(&(bide_options){.gc_stress = true, .print = print, .print_data = stream});
    test_classes_and_buffers();
    test_errors();
    test_realms();
    test_modules();
    test_streams();
    CHECK(bide_root_new(runtime, bide_object(runtime), "forgotten"));
    CHECK(bide_runtime_free(runtime) == 1 && releases == 4);
    fclose(stream);
    CHECK(same_text(printed, "bide: leaked root: forgotten\n"));
    return 0;
}
