/* jit/build_async.c: suspending, awaiting, and the promise builtins. The common cases are inline, with no call at all:
 * they do what vm/async does, and leave anything else to it. */
#include "jit/builder.h"

#include "runtime/async/async_generator.h"

enum { FAST_PROMISES = PROTECTOR_PROMISE | PROTECTOR_FAST_ASYNC, SEEN_READY = SEEN_PRIMITIVE | SEEN_PLAIN_OBJECT };

static Node *load_state(Builder *b, Width width, Node *base, int32_t offset) {
    return load(b, width, base, offset, ALIAS_VOLATILE);
}

static void store_state(Builder *b, Width width, Node *base, int32_t offset, Node *value) {
    store_raw(b, width, base, offset, value, ALIAS_VOLATILE);
}

static Node *flags_of(Builder *b, Node *cell) {
    return load_state(b, WIDTH_U16, cell, FIELD(Cell, flags));
}

static void set_flags(Builder *b, Node *cell, Node *flags) {
    store_state(b, WIDTH_U16, cell, FIELD(Cell, flags), flags);
}

static Ref promise_shape(Builder *b) {
    return shape_constant(b, common_shape(b->cx, SHAPE_PROMISE));
}

static Node *new_promise(Builder *b, size_t size, uint16_t flags) {
    return allocate(b, size, promise_shape(b), KIND_PROMISE, flags);
}

static Node *new_fulfilled(Builder *b, Node *value) {
    Node *promise = new_promise(b, sizeof(Promise), PROMISE_FULFILLED);
    initialize(b, WIDTH_64, promise, FIELD(Promise, result), value, ALIAS_VOLATILE);
    return promise;
}

/* Goes on for a primitive and, if `seen` has them, for an object that is sure to have no `then`. */
static void jump_if_thenable(Builder *b, Node *value, uint8_t seen, Target *target) {
    Target plain = {0};
    jump_unless(b, test_cell(b, value), &plain);
    jump_unless(b, test_kind(b, value, COND_ABOVE_EQ, KIND_OBJECT), &plain);
    if (seen & SEEN_PLAIN_OBJECT)
        jump_if(b,
                test_ints(load(b, WIDTH_U8, load_shape(b, value), FIELD(Shape, lacks_then), ALIAS_IMMUTABLE), COND_NE,
                          integer(b, 0)),
                &plain);
    jump(b, target);
    land(b, &plain);
}

/* Returns `seen`, having made the code depend on any Shape.lacks_then that it will read. */
static uint8_t assume_feedback(Builder *b, uint8_t seen) {
    if (seen & SEEN_PLAIN_OBJECT) assume_unchanged(b, &b->cx->transitions, 0);
    return seen;
}

static void jump_unless_plain_promise(Builder *b, Node *value, Target *target) {
    jump_unless(b, test_cell(b, value), target);
    jump_unless(b, test_shape(b, value, promise_shape(b)), target);
}

/* ---- Jobs and waiters */

static void push_job_slowly(Context *cx, JobKind kind, void *target, Value value) {
    jobs_push(cx, kind, target, value, 0);
}

static void push_job(Builder *b, JobKind kind, Node *target, Node *value) {
    Target full = {.is_cold = true}, done = {0};
    Node *cx = b->graph->context, *job = load_state(b, WIDTH_64, cx, FIELD(Context, jobs.tail));
    jump_if(b, test_words(job, COND_EQ, load_state(b, WIDTH_64, cx, FIELD(Context, jobs.limit))), &full);
    store_state(b, WIDTH_64, job, FIELD(Job, target), target);
    store_state(b, WIDTH_64, job, FIELD(Job, value), value);
    store_state(b, WIDTH_64, job, FIELD(Job, kind), word(b, kind));
    store_state(b, WIDTH_64, cx, FIELD(Context, jobs.tail), alu(b, ALU_ADD, job, word(b, sizeof(Job))));
    jump(b, &done);
    land(b, &full);
    call_pure(b, push_job_slowly, WIDTH_64, 0, NODES(cx, integer(b, kind), target, value));
    land(b, &done);
}

static void carry_context(Builder *b, Node *waiter) {
    store_state(b, WIDTH_32, waiter, FIELD(Promise, context),
                load_state(b, WIDTH_32, b->graph->context, FIELD(Context, async_context)));
}

/* As promise_add_waiter. The waiter has had its barrier. */
static void add_waiter(Builder *b, Node *promise, Node *waiter, JobKind when_fulfilled) {
    Target settled = {0}, rejected = {.is_cold = true}, done = {0};
    Node *flags = flags_of(b, promise);
    jump_if(b, test_ints(flags, COND_ANY_BITS, integer(b, PROMISE_REJECTED)), &rejected);
    set_flags(b, promise, alu(b, ALU_OR, flags, integer(b, PROMISE_HANDLED)));
    jump_if(b, test_ints(flags, COND_ANY_BITS, integer(b, PROMISE_FULFILLED)), &settled);
    store_state(b, WIDTH_32, waiter, FIELD(Promise, next), load_state(b, WIDTH_32, promise, FIELD(Promise, newest)));
    store_state(b, WIDTH_32, promise, FIELD(Promise, newest), alu(b, ALU_SHR, waiter, word(b, 4)));
    barrier(b, promise, NULL, NULL, NULL);
    jump(b, &done);
    land(b, &settled);
    push_job(b, when_fulfilled, waiter, load_state(b, WIDTH_64, promise, FIELD(Promise, result)));
    jump(b, &done);
    land(b, &rejected);
    call_pure(b, promise_add_waiter, WIDTH_64, ALIAS_ALL, NODES(b->graph->context, promise, waiter));
    land(b, &done);
}

/* ---- Suspending */

static Node **coroutine_register(Builder *b) {
    return &b->at->registers[REG_COROUTINE];
}

static void save_registers(Builder *b, Node *coroutine, const ResumePoint *point) {
    /* The coroutine that this code resumed still has what was loaded from it. */
    const ResumePoint *resumed = coroutine == b->entry ? b->resumed : NULL;
    for (uint32_t i = 0; i < point->saved_count; i++) {
        Node *value = b->at->registers[point->saved[i]];
        if (resumed && i < resumed->saved_count && b->restored[i] == value) continue;
        store_state(b, WIDTH_64, coroutine, FIELD(Coroutine, saved) + (int32_t)(i * sizeof(Value)), value);
    }
    if (point != resumed) store_state(b, WIDTH_64, coroutine, FIELD(Coroutine, point), pointer(b, point));
    barrier(b, coroutine, NULL, NULL, NULL);
}

static Node *suspend(Builder *b) {
    save_registers(b, *coroutine_register(b), &b->at->code->points[b->at->pc[3].index]);
    return *coroutine_register(b);
}

/* An async function gets its coroutine when it first suspends. */
static void ensure_coroutine(Builder *b) {
    Node *present = *coroutine_register(b);
    size_t size = coroutine_size(b->at->code);
    Target exists = {0}, done = {0};
    jump_unless(b, test_is(b, present, VALUE_UNDEFINED), &exists);
    Node *made = size <= SMALL_LIMIT
                     ? new_promise(b, size, 0)
                     : call_throwing(b, async_function_new, WIDTH_64, 0, NODES(pointer(b, b->at->code)));
    jump_with(b, &done, &made, 1);
    land(b, &exists);
    jump_with(b, &done, &present, 1);
    *coroutine_register(b) = land(b, &done);
}

static void build_await(Builder *b) {
    const Word *pc = b->at->pc;
    Node *value = operand(b, 2);
    uint8_t seen = assume_protectors(b, FAST_PROMISES) ? assume_feedback(b, pc->feedback) : SEEN_OTHER;
    ensure_coroutine(b);
    Node *coroutine = suspend(b);
    Target general = {.is_cold = !(seen & SEEN_OTHER)}, not_promise = {0}, done = {0};
    if (seen & (SEEN_PROMISE | SEEN_READY)) {
        store_state(b, WIDTH_U8, coroutine, FIELD(Cell, flags) + WAITER_SHIFT / 8, integer(b, WAITER_AWAIT));
        carry_context(b, coroutine);
    }
    if (seen & SEEN_PROMISE) {
        jump_unless_plain_promise(b, value, seen & SEEN_READY ? &not_promise : &general);
        add_waiter(b, value, coroutine, JOB_RESUME);
        jump(b, &done);
        land(b, &not_promise);
    }
    if (seen & SEEN_READY) {
        jump_if_thenable(b, value, seen, &general);
        push_job(b, JOB_RESUME, coroutine, value);
        jump(b, &done);
    }
    land(b, &general);
    call_bool(b, coroutine_await, NODES(coroutine, value));
    land(b, &done);
    leave_function(b, coroutine);
}

static void build_generator_start(Builder *b) {
    Code *code = b->at->code;
    Node *callee = b->at->registers[REG_CALLEE], *prototype = constant_property(b, callee, ATOM(prototype)), *generator;
    const Shape *shape = code->instance_shape;
    if (prototype && shape && prototype->bits == cell_value(shape->prototype) && coroutine_size(code) <= SMALL_LIMIT) {
        generator = allocate(b, coroutine_size(code), shape_constant(b, shape), shape->class->kind, 0);
    } else {
        generator = call_throwing(b, generator_new, WIDTH_64, ALIAS_ALL, &callee, 1);
    }
    save_registers(b, generator, &code->points[b->at->pc[1].index]);
    leave_function(b, generator);
}

/* What this throws is past the function's own handlers, so it is only ever a termination. */
static void leave_through(Builder *b, const void *function, Node *value) {
    Target stopped = {.is_cold = true};
    Node *result = call_unchecked(b, pointer(b, function), NODES(*coroutine_register(b), value));
    result->type = MAY_OBJECT;
    if (b->at->caller) jump_if(b, test_words(result, COND_EQ, word(b, EXCEPTION)), &stopped);
    leave_function(b, result);
    land(b, &stopped);
    return_now(b, result);
}

static Value fulfill(Context *cx, Promise *promise, Value value) {
    set_waiter_kind(promise, WAITER_NONE);
    promise_settle(cx, promise, PROMISE_FULFILLED, value);
    return cell_value(promise);
}

static void build_async_return(Builder *b) {
    Node *coroutine = *coroutine_register(b), *value = operand(b, 1);
    uint8_t seen = assume_feedback(b, b->at->pc->feedback);
    if (!b->at->code->info->is_generator && (seen & SEEN_READY) &&
        (coroutine == undefined(b) || coroutine == b->entry)) {
        Target object = {.is_cold = !(seen & ~SEEN_READY)};
        jump_if_thenable(b, value, seen, &object);
        leave_function(b, coroutine == b->entry
                              ? call_pure(b, fulfill, WIDTH_64, 0, NODES(b->graph->context, coroutine, value))
                              : new_fulfilled(b, value));
        land(b, &object);
    }
    leave_through(b, async_return, value);
}

bool build_suspension(Builder *b) {
    const Word *pc = b->at->pc;
    switch (pc->opcode) {
    case OP_GENERATOR_START: build_generator_start(b); break;
    case OP_YIELD:
        set_flags(b, suspend(b), integer(b, GENERATOR_SUSPENDED));
        leave_function(b, operand(b, 2));
        break;
    case OP_DELEGATE:
        call_bool(b, generator_delegate, NODES(*coroutine_register(b), operand(b, 2)));
        suspend(b);
        leave_function(b, word(b, VALUE_AGAIN));
        break;
    case OP_GENERATOR_RETURN:
        set_flags(b, *coroutine_register(b), integer(b, GENERATOR_DONE));
        store_state(b, WIDTH_64, *coroutine_register(b), FIELD(Coroutine, point), word(b, 0));
        leave_function(b, operand(b, 1));
        break;
    case OP_AWAIT:
        if (!exit_if_unseen(b, !pc->feedback)) build_await(b);
        break;
    case OP_AWAIT_STEP:
        ensure_coroutine(b);
        call_bool(b, coroutine_await_step, NODES(suspend(b), operand(b, 2), b->at->registers[pc[2].index + 1]));
        leave_function(b, *coroutine_register(b));
        break;
    case OP_ASYNC_YIELD:
        suspend(b);
        leave_through(b, async_generator_yield, operand(b, 2));
        break;
    case OP_ASYNC_RETURN: build_async_return(b); break;
    case OP_ASYNC_THROW: leave_through(b, async_throw, operand(b, 1)); break;
    default: return false;
    }
    return true;
}

/* ---- The promise builtins */

static void build_capability(Builder *b, Node *out[3]) {
    out[0] = new_promise(b, sizeof(Promise), 0);
    for (int rejects = 0; rejects < 2; rejects++) {
        out[1 + rejects] =
            build_function(b, common_shape(b->cx, SHAPE_FUNCTION), promise_resolver_template(b->cx, rejects), out[0]);
    }
}

/* With the executor inlined, a resolving function that it does not keep is never made. */
static Node *build_new_promise(Builder *b, const Call *call) {
    Node *executor = argument(b, call, 0);
    FunctionTemplate *function_template = known_template(executor);
    TRY(call->new_target == call->callee && call->kind == STATE_CALL && function_template &&
        function_template->cell.kind == KIND_CODE);
    TRY(should_inline(b, (Code *)function_template, call));
    Node *capability[3];
    build_capability(b, capability);
    Node *promise = capability[0];
    Call inner = {executor, undefined(b), NULL, capability + 1, 2, .kind = STATE_EXECUTOR, .object = promise};
    build_inlined(b, (Code *)function_template, &inner, captured_value(b, executor));
    return promise;
}

static Node *build_promise_resolve(Builder *b, Node *value) {
    Target not_promise = {0}, object = {0}, done = {0};
    uint8_t seen = assume_feedback(b, SEEN_READY);
    jump_unless_plain_promise(b, value, &not_promise);
    jump_with(b, &done, &value, 1);
    land(b, &not_promise);
    jump_if_thenable(b, value, seen, &object);
    jump_with(b, &done, NODES(new_fulfilled(b, value)));
    land(b, &object);
    jump_with(b, &done, NODES(call_value(b, promise_from, &value, 1)));
    return land(b, &done);
}

static Node *build_then(Builder *b, Node *promise, Node *on_fulfilled, Node *on_rejected) {
    guard_shape(b, promise, promise_shape(b));
    Node *reaction = new_promise(b, sizeof(Reaction), WAITER_THEN << WAITER_SHIFT);
    initialize(b, WIDTH_64, reaction, FIELD(Reaction, handlers[0]), on_fulfilled, ALIAS_VOLATILE);
    initialize(b, WIDTH_64, reaction, FIELD(Reaction, handlers[1]), on_rejected, ALIAS_VOLATILE);
    carry_context(b, reaction);
    add_waiter(b, promise, reaction, JOB_FULFILLED);
    return reaction;
}

Node *build_promise_builtin(Builder *b, const FunctionTemplate *function_template, const Call *call) {
    Node *own = constant(b, cell_value(b->cx->realm->intrinsics[INTRINSIC_Promise])), *first = argument(b, call, 0);
    if (call->new_target) return call->callee == own ? build_new_promise(b, call) : NULL;
    if (function_template->entry == promise_resolve_function) {
        call_bool(b, promise_resolve, NODES(captured_value(b, call->callee), first));
        return undefined(b);
    }
    if (function_template->entry == promise_static_resolve && call->receiver == own &&
        assume_protectors(b, FAST_PROMISES))
        return build_promise_resolve(b, first);
    if (function_template->entry == promise_prototype_then && assume_protectors(b, FAST_PROMISES))
        return build_then(b, call->receiver, first, argument(b, call, 1));
    if (call->receiver == own && is_builtin(function_template, INTRINSIC_Promise, "withResolvers")) {
        Node *capability[3];
        build_capability(b, capability);
        return build_object(b, common_shape(b->cx, SHAPE_CAPABILITY), capability);
    }
    bool is_catch = is_builtin(function_template, INTRINSIC_PromisePrototype, "catch");
    return is_catch && assume_protectors(b, FAST_PROMISES) ? build_then(b, call->receiver, undefined(b), first) : NULL;
}
