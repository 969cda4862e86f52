/* runtime/async/async_generator.h: async generators, and `for await`.
 *
 * The request being served is just its *consumer*: the promise that `next` returned or, for a `for await` over an
 * unmodified generator, the looping coroutine itself, which is then woken with a bare value. Only requests that arrive
 * while another is being served are queued. */
#pragma once

#include "runtime/async/generator.h"

extern const ObjectClass async_generator_class;

/* The registers have been saved. These two give a value that means nothing, or EXCEPTION in a termination. */
Value async_generator_yield(Context *cx, Coroutine *generator, Value value);
Value async_generator_finish(Context *cx, Coroutine *generator, Value value, bool is_thrown);

/* Calls `next` and awaits its result, to be resumed with the value or VALUE_DONE. As for coroutine_await. */
[[nodiscard]] bool coroutine_await_step(Context *cx, Coroutine *coroutine, Value iterator, Value next);

/* `next`, `throw` and `return`: the callee's variant is the ResumeMode. */
Value async_generator_method(Context *cx, const Args *args);
