/* An async host function: a C future that a script awaits, and that awaits the script in turn. */
#include <bide/bide.h>
#include <stdio.h>

typedef struct {
    bide_future future;
    bide_runtime *runtime;
    bide_root *probe; /* a value kept across an await needs a root */
    int attempts;
    union {
        bide_await_future answer;
        bide_sleep_future pause;
    };
} retry;

static void retry_cleanup(retry *self) {
    bide_root_free(self->probe);
}

/* Calls an async function until it gives true. */
BIDE_ASYNC_WITH_CLEANUP(retry, retry_cleanup) {
    BIDE_BEGIN;
    for (self->attempts = 1;; self->attempts++) {
        bide_value promise;
        promise = bide_call(self->runtime, bide_root_value(self->probe), BIDE_UNDEFINED, NULL, 0);
        BIDE_AWAIT(self->answer, bide_await(self->runtime, promise));
        if (self->answer.future.error) bide_throw(self->runtime, self->answer.value);
        if (self->answer.future.error || bide_to_boolean(self->answer.value)) BIDE_RETURN(self->answer.future.error);
        BIDE_TRY_AWAIT(self->pause, bide_sleep(2));
    }
    BIDE_END;
}

static bide_value retry_result(bide_runtime *runtime, bide_future *future) {
    return bide_number(((retry *)future)->attempts);
}

/* retry(probe, signal) */
static bide_value start_retry(bide_runtime *runtime, const bide_args *args) {
    retry call = BIDE_CALL(retry, .runtime = runtime, .probe = bide_root_new(runtime, bide_arg(args, 0), "probe"));
    return bide_promise_from_future(runtime, &call.future, sizeof call, retry_result, bide_arg(args, 1));
}

static const char script[] = "(async () => {"
                             "  let calls = 0;"
                             "  console.log('attempts:', await retry(async () => ++calls === 3));"
                             "  await retry(async () => { throw 'broken'; }).catch(console.log);"
                             "  await retry(() => false, AbortSignal.timeout(10)).catch((e) => console.log(e.name));"
                             "})()";

int main(void) {
    bide_runtime *runtime = bide_runtime_new(NULL);
    if (!runtime) return 1;
    bool ok = bide_add_node(runtime) &&
              bide_set(runtime, bide_global(runtime), "retry", bide_function(runtime, "retry", start_retry, NULL)) &&
              bide_eval(runtime, script, BIDE_TERMINATED, "main.js") && bide_run(runtime);
    if (!ok) puts(bide_describe_error(runtime, bide_catch(runtime)));
    return bide_runtime_free(runtime) == 0 && ok ? 0 : 1;
}
