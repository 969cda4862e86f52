/* runtime/async/generator.h: synchronous generators, and `yield*`. */
#pragma once

#include "runtime/async/coroutine.h"

/* The low bits of cell.flags, in both kinds of generator. */
typedef enum {
    GENERATOR_SUSPENDED,
    GENERATOR_RUNNING, /* an async one may be awaiting */
    GENERATOR_DONE,
    GENERATOR_DELEGATING, /* suspended in `yield*` */
    GENERATOR_STATE_MASK = 3,
} GeneratorState;

extern const ObjectClass generator_class;
extern const ExoticOps generator_ops; /* for both kinds */

static inline GeneratorState generator_state(const Coroutine *generator) {
    return generator->promise.object.cell.flags & GENERATOR_STATE_MASK;
}

static inline void generator_set_state(Coroutine *generator, GeneratorState state) {
    Cell *cell = &generator->promise.object.cell;
    cell->flags = (cell->flags & ~GENERATOR_STATE_MASK) | state;
}

static inline void generator_finish(Coroutine *generator) {
    generator_set_state(generator, GENERATOR_DONE);
    generator->point = NULL;
}

static inline bool generator_is_at_start(const Coroutine *generator) {
    return generator->point->code->words[generator->point->offset].opcode == OP_GENERATOR_START;
}

/* Of either kind, for a call of `callee`. */
Coroutine *generator_new(Context *cx, Function *callee);
/* Starts `yield* iterable`. The generator then suspends with VALUE_AGAIN, and whoever resumed it takes the
 * first step. */
[[nodiscard]] bool generator_delegate(Context *cx, Coroutine *generator, Value iterable);

/* Does what `return` would, if that has no `finally` or loop to leave. */
bool generator_finish_at_once(Coroutine *generator);
/* The next value, or VALUE_DONE. */
Value generator_step(Context *cx, Coroutine *generator);
/* Spec: GeneratorResume and GeneratorResumeAbrupt. Gives a result object. */
Value generator_resume(Context *cx, Coroutine *generator, Value sent, ResumeMode mode);
/* The rest of those two, for a caller that has entered the generator itself, got `outcome`, and found it
 * not suspended. */
Value generator_step_onward(Context *cx, Coroutine *generator, Value outcome);
Value generator_resume_onward(Context *cx, Coroutine *generator, Value outcome);

/* The methods of the prototype. */
Value generator_next(Context *cx, const Args *args);
Value generator_throw(Context *cx, const Args *args);
Value generator_return(Context *cx, const Args *args);
