/* Calls between C and script, and switches between C tasks. */
#include "measure.h"

#include <bide/bide.h>

static bide_value host_increment(bide_runtime *runtime, const bide_args *args) {
    double n;
    return bide_to_number(runtime, bide_arg(args, 0), &n) ? bide_number(n + 1) : BIDE_EXCEPTION;
}

typedef struct {
    bide_future future;
    double n;
    bide_yield_future yield;
} later;

/* Suspends once, so that its promise is settled from the loop. */
BIDE_ASYNC(later) {
    BIDE_BEGIN;
    BIDE_AWAIT(self->yield, bide_yield());
    BIDE_END;
}

static bide_value later_result(bide_runtime *runtime, bide_future *future) {
    return bide_number(((later *)future)->n + 1);
}

static bide_value host_later(bide_runtime *runtime, const bide_args *args) {
    later call = BIDE_CALL(later);
    if (!bide_to_number(runtime, bide_arg(args, 0), &call.n)) return BIDE_EXCEPTION;
    return bide_promise_from_future(runtime, &call.future, sizeof call, later_result, BIDE_UNDEFINED);
}

static void measure_script(bide_runtime *runtime, const char *label, const char *function) {
    double start = seconds(), result = 0;
    bide_value count = bide_number(COUNT), callee = bide_get(runtime, bide_global(runtime), function);
    bide_to_number(runtime, bide_wait(runtime, bide_call(runtime, callee, BIDE_UNDEFINED, &count, 1)), &result);
    report(label, start, result);
}

static int switches;

typedef struct {
    bide_future future;
} player;

BIDE_ASYNC(player) {
    BIDE_BEGIN;
    while (switches < COUNT) {
        switches++;
        BIDE_YIELD;
    }
    BIDE_END;
}

/* The same two tasks by hand: state machines in a ready queue. */
typedef struct Machine {
    struct Machine *next;
    void (*resume)(struct Machine *machine);
    int state;
} Machine;

static Machine *first_ready, **ready_end = &first_ready;

static void make_ready(Machine *machine) {
    machine->next = NULL;
    *ready_end = machine;
    ready_end = &machine->next;
}

static void play(Machine *machine) {
    machine->state = switches < COUNT;
    if (!machine->state) return;
    switches++;
    make_ready(machine);
}

static void measure_switches(void) {
    bide_loop *loop = bide_loop_new();
    for (int i = 0; i < 2; i++) {
        player task = BIDE_CALL(player);
        bide_spawn(loop, &task.future, sizeof task, NULL);
    }
    double start = seconds();
    bide_loop_run(loop);
    report("task switch", start, switches);
    bide_loop_free(loop);

    Machine machines[] = {{.resume = play}, {.resume = play}};
    make_ready(&machines[0]);
    make_ready(&machines[1]);
    switches = 0;
    start = seconds();
    for (Machine *machine; (machine = first_ready); machine->resume(machine)) {
        if (!(first_ready = machine->next)) ready_end = &first_ready;
    }
    report("task switch, by hand", start, switches);
}

int main(void) {
    bide_runtime *runtime = bide_runtime_new(NULL);
    bide_value global = bide_global(runtime);
    bide_set(runtime, global, "hostIncrement", bide_function(runtime, "hostIncrement", host_increment, NULL));
    bide_set(runtime, global, "hostLater", bide_function(runtime, "hostLater", host_later, NULL));
    bide_eval(runtime, program, BIDE_TERMINATED, "calls.js");
    puts("bide");

    bide_value increment = bide_get(runtime, global, "increment"), n = bide_number(0);
    double start = seconds(), result = 0;
    for (int i = 0; i < COUNT; i++) n = bide_call(runtime, increment, BIDE_UNDEFINED, &n, 1);
    bide_to_number(runtime, n, &result);
    report("C calls script", start, result);

    measure_script(runtime, "script calls C", "callHost");
    measure_script(runtime, "async host call", "awaitHost");
    bide_runtime_free(runtime);
    measure_switches();
    return 0;
}
