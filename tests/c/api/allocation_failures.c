/* Each of bide's own allocations fails in turn, through start-up, parsing, compiling, an async run and I/O. The run
 * then either gives the right answer or an error, and leaks nothing. */
#include "check.h"

#include <bide/bide.h>
#include <stdatomic.h>

typedef enum { BY_OPTION, ONCE, FROM_THEN_ON } Manner;

static atomic_size_t request_count, first_refused, last_refused;

static bool is_refused(void) {
    size_t number = ++request_count;
    return number >= first_refused && number <= last_refused;
}

/* The linker sends bide's calls here, but not those of shared libraries. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
    return is_refused() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_refused() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return is_refused() ? NULL : __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const char script[] =
    "class Counter { #n = 0; static from(...steps) { return steps.reduce((c, s) => c.add(s), new Counter) }"
    "  add(step = 1) { this.#n += step; return this } get total() { return this.#n } }"
    "async function* lines(text) { for (const [, word] of text.matchAll(/(?<word>\\w+)/gu)) yield await `${word}!` }"
    "const named = function own({ a, b: [c] }) { with (Math) return eval('max(a, c)') };"
    "(async () => {"
    "  const fs = process.getBuiltinModule('fs');"
    "  let words = [], sum = 0;"
    "  for await (const word of lines('one two')) words.push(word);"
    "  for (let i = 0; i < 4000; i++) sum += Counter.from(i & 1, 1).total;"
    "  const weak = new WeakMap(), kept = Array.from({ length: 8000 }, (_, i) => ({ i }));"
    "  for (const key of kept) weak.set(key, [key.i, new Array(8)]);"
    "  if (!kept.every((key) => weak.get(key)[0] === key.i)) return 'lost';"
    "  await new Promise((resolve) => setTimeout(resolve));"
    "  const { length } = await new Promise((resolve, reject) =>"
    "    fs.readFile('/dev/null', (error, bytes) => (error ? reject(error) : resolve(bytes))));"
    "  return JSON.stringify([words, sum, length, named({ a: 1, b: [2] }), `${7n ** 30n % 10n}`]);"
    "})()";

static bool run(Manner manner, size_t number) {
    request_count = 0;
    first_refused = number;
    last_refused = manner == BY_OPTION ? 0 : manner == ONCE ? number : SIZE_MAX;
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.fail_allocation = manner == BY_OPTION ? number : 0});
    if (!runtime) return false;
    bide_value promise = bide_add_timers(runtime) && bide_add_node(runtime)
                             ? bide_eval(runtime, script, BIDE_TERMINATED, NULL)
                             : BIDE_EXCEPTION;
    const char *text = bide_to_string(runtime, bide_wait(runtime, promise), NULL);
    bool worked = text != NULL;
    CHECK(!worked || same_text(text, "[[\"one!\",\"two!\"],6000,0,2,\"9\"]"));
    CHECK(bide_runtime_free(runtime) == 0);
    return worked;
}

int main(void) {
    CHECK(run(BY_OPTION, 0));
    size_t usual_count = request_count;
    for (Manner manner = BY_OPTION; manner <= FROM_THEN_ON; manner++) {
        size_t failures = 0;
        for (size_t number = 1; number <= usual_count; number++) failures += !run(manner, number);
        CHECK(failures > usual_count / 8);
    }
    return 0;
}
