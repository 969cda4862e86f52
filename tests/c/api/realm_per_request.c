/* Realms and modules that nothing references are collected before memory_limit is reported. */
#include <bide/bide.h>
#include <stdio.h>

static const char source[] = "export const rows = Array.from({ length: 200 }, (_, id) => ({ id }));";

int main(void) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.memory_limit = 16 << 20});
    for (int request = 0; request < 4000; request++) {
        bide_value previous = bide_realm_enter(runtime, bide_realm_new(runtime));
        bide_value module = bide_module(runtime, source, BIDE_TERMINATED, "request.js");
        if (!previous || !bide_wait(runtime, bide_module_run(runtime, module))) {
            printf("request %d failed\n", request);
            return 1;
        }
        bide_realm_enter(runtime, previous);
    }
    bide_runtime_free(runtime);
    return 0;
}
