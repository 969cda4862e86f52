/* Holds untrusted scripts to limits of time and memory. The runtime is still usable afterwards. */
#include <bide/bide.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *watchdog(void *runtime) {
    usleep(50 * 1000);
    bide_interrupt(runtime);
    return NULL;
}

static void run(bide_runtime *runtime, const char *source) {
    bide_value result = bide_eval(runtime, source, BIDE_TERMINATED, "untrusted.js");
    puts(bide_to_string(runtime, result ? result : bide_catch(runtime), NULL));
}

int main(void) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.memory_limit = 32 << 20});
    pthread_t thread;
    if (!runtime || pthread_create(&thread, NULL, watchdog, runtime)) return 1;
    run(runtime, "for (;;) try { for (;;); } catch {}");
    pthread_join(thread, NULL);

    run(runtime, "(() => { for (let list = null; ; ) list = { list }; })()");
    run(runtime, "[typeof require, typeof process, typeof fetch, typeof setTimeout].join()");
    bide_runtime_free(runtime);
    return 0;
}
