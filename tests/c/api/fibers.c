/* Scripts run, collect and overflow on stacks that the host allocated, declared or not, and switched to mid-call. */
#include "check.h"

#include <bide/bide.h>
#include <ucontext.h>

constexpr size_t STACK_SIZE = 1 << 20;

static bide_runtime *runtime;

static void check_result(const char *source, const char *expected) {
    CHECK(same_text(bide_to_string(runtime, bide_eval(runtime, source, BIDE_TERMINATED, "a.js"), nullptr), expected));
}

static void run_scripts(void) {
    bide_value retained = bide_eval(runtime, "({ name: 'retained' })", BIDE_TERMINATED, "a.js");
    bide_collect(runtime);
    check_result("for (var i = 0, last; i < 2e5; i++) last = { name: 'other' }; i", "200000");
    check_result("try { ({ get x() { return this.x } }).x } catch (error) { error.name }", "RangeError");
    CHECK(same_text(bide_to_string(runtime, bide_get(runtime, retained, "name"), nullptr), "retained"));
}

static void run_on_fiber(bool is_declared) {
    ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_scripts, 0);
    if (is_declared) bide_set_stack(runtime, fiber.uc_stack.ss_sp, STACK_SIZE);
    swapcontext(&caller, &fiber);
    bide_set_stack(runtime, nullptr, 0);
    free(fiber.uc_stack.ss_sp);
}

static bide_value switch_fiber(bide_runtime *, const bide_args *args) {
    run_on_fiber(bide_arg(args, 0) == BIDE_TRUE);
    return bide_arg(args, 0);
}

int main(void) {
    runtime = bide_runtime_new(nullptr);
    run_on_fiber(false);
    run_on_fiber(true);
    CHECK(bide_set(runtime, bide_global(runtime), "switchFiber",
                   bide_function(runtime, "switchFiber", switch_fiber, nullptr)));
    check_result("[false, true].map((flag) => ({ flag: switchFiber(flag) })).map(({ flag }) => flag).join()",
                 "false,true");
    run_scripts();
    CHECK(bide_runtime_free(runtime) == 0);
    return 0;
}
