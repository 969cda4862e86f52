/* The host owns the loop: it waits by itself, steps the engine, and settles a promise once a frame. */
#include <bide/bide.h>
#include <poll.h>
#include <stdio.h>

enum { FRAME_MS = 16 };

static bide_value next_frame(bide_runtime *runtime, const bide_args *args) {
    bide_root **waiting = args->data;
    if (!*waiting) *waiting = bide_root_new(runtime, bide_promise(runtime), "next frame");
    return bide_root_value(*waiting);
}

static const char script[] = "(async () => {"
                             "  for (let x = 0; x < 3; x++) console.log('frame', await nextFrame(), 'x', x);"
                             "  await new Promise((resolve) => setTimeout(resolve, 20));"
                             "  console.log('timer');"
                             "})()";

int main(void) {
    bide_runtime *runtime = bide_runtime_new(NULL);
    if (!runtime) return 1;
    bide_loop *loop = bide_runtime_loop(runtime);
    bide_root *waiting = NULL;
    bool ok = bide_add_console(runtime) && bide_add_timers(runtime) &&
              bide_set(runtime, bide_global(runtime), "nextFrame",
                       bide_function(runtime, "nextFrame", next_frame, &waiting)) &&
              bide_eval(runtime, script, BIDE_TERMINATED, "game.js");

    bool has_work = true;
    for (int frame = 1; ok && (has_work || waiting); frame++) {
        int timeout = bide_loop_timeout(loop);
        struct pollfd ready = {.fd = bide_loop_descriptor(loop), .events = POLLIN};
        poll(&ready, 1, timeout < 0 || timeout > FRAME_MS ? FRAME_MS : timeout);
        if (waiting) ok = bide_resolve(runtime, bide_root_value(waiting), bide_number(frame));
        bide_root_free(waiting);
        waiting = NULL;
        ok = ok && bide_step(runtime, &has_work);
    }

    if (!ok) puts(bide_describe_error(runtime, bide_catch(runtime)));
    bide_runtime_free(runtime);
    return ok ? 0 : 1;
}
