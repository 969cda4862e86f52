/* Evaluates a script that calls C, and reads its result. */
#include <bide/bide.h>
#include <stdio.h>

static bide_value add(bide_runtime *runtime, const bide_args *args) {
    double a, b;
    if (!bide_to_number(runtime, bide_arg(args, 0), &a) || !bide_to_number(runtime, bide_arg(args, 1), &b)) {
        return BIDE_EXCEPTION;
    }
    return bide_number(a + b);
}

int main(void) {
    bide_runtime *runtime = bide_runtime_new(NULL);
    if (!runtime) return 1;
    bide_set(runtime, bide_global(runtime), "add", bide_function(runtime, "add", add, NULL));

    bide_value result = bide_eval(runtime, "`Hello: ${add(40, 2)}`", BIDE_TERMINATED, "hello.js");
    const char *text = bide_to_string(runtime, result, NULL);
    puts(text ? text : bide_describe_error(runtime, bide_catch(runtime)));

    int status = text ? 0 : 1;
    bide_runtime_free(runtime);
    return status;
}
