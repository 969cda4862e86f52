/* Runtimes come and go with no growth, with work still waiting, and when any one allocation fails. */
#include "check.h"

#include <bide/bide.h>

#ifdef __SANITIZE_ADDRESS__
enum { RUNTIMES = 200, ALLOWED_PAGES = 1 << 30 }; /* the sanitizer holds on to freed memory, and finds leaks itself */
#else
enum { RUNTIMES = 10000, ALLOWED_PAGES = 256 };
#endif

static const char script[] = "setTimeout(() => {}, 1e6); (async () => [1, 2].map(String).join(await 0))()";

static long resident_pages(void) {
    long size, resident;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld %ld", &size, &resident) == 2);
    fclose(file);
    return resident;
}

static bool use_runtime(size_t failing_allocation) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.fail_allocation = failing_allocation});
    if (!runtime) return false;
    bide_value promise = bide_add_timers(runtime) ? bide_eval(runtime, script, BIDE_TERMINATED, NULL) : BIDE_EXCEPTION;
    const char *text = bide_to_string(runtime, bide_wait(runtime, promise), NULL);
    bool worked = text != NULL;
    CHECK(worked ? same_text(text, "102") : bide_stop_reason(runtime) == BIDE_OUT_OF_MEMORY);
    CHECK(bide_runtime_free(runtime) == 0);
    return worked;
}

int main(void) {
    for (int i = 0; i < 100; i++) CHECK(use_runtime(0));
    long before = resident_pages();
    for (int i = 0; i < RUNTIMES; i++) CHECK(use_runtime(0));
    CHECK(resident_pages() - before < ALLOWED_PAGES);

    int failures = 0;
    for (size_t n = 1; n <= 300; n++) failures += !use_runtime(n);
    CHECK(failures > 0 && use_runtime(300));
    return 0;
}
