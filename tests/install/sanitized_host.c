/* Values in C locals survive a collection when only the host is built with -fsanitize=address. */
#include <bide/bide.h>
#include <stdio.h>
#include <string.h>

const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=1";
}

int main(void) {
    bide_runtime *runtime = bide_runtime_new(NULL);
    bide_value values[64];
    for (int index = 0; index < 64; index++)
        values[index] = bide_eval(runtime, "({ name: 'kept' })", BIDE_TERMINATED, "a.js");
    bide_collect(runtime);
    bide_eval(runtime, "for (var i = 0, last; i < 1e6; i++) last = { name: 'other' };", BIDE_TERMINATED, "b.js");
    const char *text = bide_to_string(
        runtime, bide_get(runtime, bide_get_key(runtime, bide_array(runtime, values, 64), bide_number(7)), "name"),
        NULL);
    bool passed = text && !strcmp(text, "kept");
    printf("%s\n", text ? text : "failed");
    bide_runtime_free(runtime);
    return !passed;
}
