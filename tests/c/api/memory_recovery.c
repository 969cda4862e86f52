/* After a global has filled memory_limit, the host can clear it, and the limit then holds as before. */
#include "check.h"

#include <bide/bide.h>

constexpr size_t LIMIT = 32 << 20;

static bide_value evaluate(bide_runtime *runtime, const char *source) {
    return bide_eval(runtime, source, BIDE_TERMINATED, "a.js");
}

int main(void) {
    bide_runtime *runtime = bide_runtime_new(&(bide_options){.memory_limit = LIMIT});
    for (int round = 0; round < 5; round++) {
        /* The second time starts with the limit already full. */
        for (int fill = 0; fill <= round % 2; fill++) {
            CHECK(!evaluate(runtime, "var list; for (;;) list = { list };"));
            CHECK(bide_stop_reason(runtime) == BIDE_OUT_OF_MEMORY && bide_catch(runtime));
            CHECK(bide_memory_used(runtime) < LIMIT + LIMIT / 4);
        }
        CHECK(same_text(bide_to_string(runtime, evaluate(runtime, "list = null; Array(1e6).fill(0).length"), nullptr),
                        "1000000"));
    }
    CHECK(bide_runtime_free(runtime) == 0);
    return 0;
}
