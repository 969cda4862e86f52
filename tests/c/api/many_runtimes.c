/* A runtime takes few enough mappings, and little enough address space, for a process to have thousands. */
#include "check.h"

#include <bide/bide.h>

/* More than 47 bits of address space would have room for at 16 GB each. */
constexpr int RUNTIME_COUNT = 9000;

static int count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    int count = 0;
    for (int character; (character = getc(maps)) != EOF;) count += character == '\n';
    fclose(maps);
    return count;
}

int main(void) {
    static bide_runtime *runtimes[RUNTIME_COUNT];
    for (int index = 0; index < RUNTIME_COUNT; index++) CHECK((runtimes[index] = bide_runtime_new(nullptr)));
    CHECK(count_mappings() < RUNTIME_COUNT * 5 / 2);
    bide_runtime *last = runtimes[RUNTIME_COUNT - 1];
    CHECK(
        same_text(bide_to_string(last, bide_eval(last, "Array(3e7).fill(1).length", BIDE_TERMINATED, "a.js"), nullptr),
                  "30000000"));
    for (int index = 0; index < RUNTIME_COUNT; index++) bide_runtime_free(runtimes[index]);
    return 0;
}
