#include "runtime/async/generator.h"

#include "runtime/async/async_generator.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/iterator.h"

/* In cell.flags: the delegate was asked to return, so this generator returns when it ends. */
enum { PASSING_RETURN = 1 << 2 };

/* A chain takes no stack, so endless recursion through `yield*` needs a limit of its own. */
enum { DEEPEST_CHAIN = 30000 };

static void generator_trace(Heap *heap, Object *object) {
    heap_mark(heap, ((Coroutine *)object)->promise.result);
    heap_mark_ref(heap, ((Coroutine *)object)->promise.context);
    coroutine_trace(heap, (Coroutine *)object);
}

/* ---- Early generators. Compilers and libraries like `co` make a new generator function for each call, and a prototype
 * and a shape for each would cost more than the call. So the first generator of a SHAPE_FRESH function inherits
 * straight from the shared prototype. The two point at each other, the generator by maker_of and the function by
 * `slots`, and the missing link goes in as soon as anything asks for it. */

static Ref *maker_of(Coroutine *generator, const Code *code) {
    return code->info->is_async ? &async_generator_tail(generator, code)->maker : &generator->promise.context;
}

static void settle_prototype(Context *cx, Object *object) {
    Coroutine *generator = (Coroutine *)object;
    Ref maker =
        object->cell.kind == KIND_GENERATOR ? generator->promise.context : *maker_of(generator, generator->point->code);
    Function *function = maker ? ref_cell(generator, maker) : NULL;
    if (function && shape_is(object_shape(&function->object), SHAPE_FRESH)) function_materialize(cx, function);
}

static Value generator_get_prototype(Context *cx, Object *generator) {
    settle_prototype(cx, generator);
    return object_shape(generator)->prototype ? cell_value(object_shape(generator)->prototype) : VALUE_NULL;
}

static Value generator_set_prototype(Context *cx, Object *generator, Object *prototype) {
    settle_prototype(cx, generator);
    return ordinary_set_prototype(cx, generator, prototype);
}

static bool intercepts_nothing(Key key) {
    return false;
}

const ExoticOps generator_ops = {.intercepts = intercepts_nothing,
                                 .get_prototype = generator_get_prototype,
                                 .set_prototype = generator_set_prototype};

const ObjectClass generator_class = {
    .name = "Generator",
    .kind = KIND_GENERATOR,
    .size = sizeof(Coroutine),
    .trace = generator_trace,
    .exotic = &generator_ops,
    .next = generator_next,
    .step = (Value (*)(Context *, Object *))generator_step,
};

Coroutine *generator_new(Context *cx, Function *callee) {
    Code *code = (Code *)callee->function_template;
    bool is_async = code->info->is_async;
    bool is_early =
        code->has_many_closures && shape_is(object_shape(&callee->object), SHAPE_FRESH) && !callee->object.slots;
    Value shared = cell_value(is_async ? INTRINSIC(cx, AsyncGeneratorPrototype) : INTRINSIC(cx, GeneratorPrototype));
    Value prototype = is_early ? shared : TRY(shared_get(cx, cell_value(callee), ATOM(prototype)));
    Shape *shape = code->instance_shape;
    if (UNLIKELY(!shape || cell_value(shape->prototype) != prototype)) {
        if (!is_object(prototype)) prototype = shared;
        shape = shape_root(cx, is_async ? &async_generator_class : &generator_class, as_object(prototype), 0);
        STORE(cx, code, instance_shape, shape);
    }
    Coroutine *generator = TRY(heap_alloc(&cx->heap, coroutine_size(code), shape->class->kind));
    generator->promise.object.cell.shape = ref_of(shape);
    if (is_early) {
        *maker_of(generator, code) = ref_of(callee);
        STORE(cx, &callee->object, slots, (Value *)generator);
    }
    return generator;
}

/* What a generator delegates to is another generator, or a Tuple that holds an Iterator. */
bool generator_delegate(Context *cx, Coroutine *generator, Value iterable) {
    Iterator iterator;
    TRY(iterator_open_object(cx, iterable, &iterator));
    Value delegate = iterator.object;
    if (iterator.next != DIRECT_GENERATOR) {
        delegate = cell_value(tuple_new(cx, 2));
        *(Iterator *)((Tuple *)delegate)->items = iterator;
    }
    store(cx, generator, &generator->promise.result, delegate);
    return true;
}

/* ---- Driving a chain of delegating generators, in a loop rather than by recursion. While it runs, each generator in
 * the chain counts as running and `next` leads to the one outside it. The frames in the middle are never restored. */

typedef enum {
    SEND,           /* `value` is for `at`, in `mode` */
    YIELDED,        /* the whole chain suspends, with `value` */
    YIELDED_RESULT, /* the same, with a foreign iterator's result object */
    ENDED,          /* `at` has returned `value`, or thrown if that is EXCEPTION */
} Motion;

typedef struct Chain {
    Coroutine *root, *at;
    Value value;
    ResumeMode mode;
    uint32_t depth;
} Chain;

static Iterator delegate_iterator(Value delegate) {
    return has_kind(delegate, KIND_TUPLE) ? *(Iterator *)((Tuple *)delegate)->items
                                          : (Iterator){delegate, DIRECT_GENERATOR};
}

/* The `yield*` in `at` is over, with this value or exception. */
static Motion end_delegation(Context *cx, Chain *chain, Value value) {
    Promise *state = &chain->at->promise;
    bool returns = state->object.cell.flags & PASSING_RETURN;
    state->object.cell.flags &= ~PASSING_RETURN;
    state->result = VALUE_HOLE;
    chain->mode = is_exception(value) ? RESUME_THROW : returns ? RESUME_RETURN : RESUME_NEXT;
    chain->value = is_exception(value) ? catch_exception(cx) : value;
    if (chain->value) return SEND;
    generator_finish(chain->at);
    return ENDED;
}

static Value throw_running(Context *cx) {
    return throw_type_error(cx, "Generator is already running");
}

/* What resuming a generator that has ended gives. */
static Value end_again(Context *cx, Value sent, ResumeMode mode) {
    return mode == RESUME_NEXT ? VALUE_UNDEFINED : mode == RESUME_RETURN ? sent : throw_value(cx, sent);
}

ALWAYS_INLINE Motion descend(Context *cx, Chain *chain, Coroutine *inner) {
    if (UNLIKELY(generator_state(inner) == GENERATOR_RUNNING)) return end_delegation(cx, chain, throw_running(cx));
    if (UNLIKELY(generator_state(inner) == GENERATOR_DONE))
        return end_delegation(cx, chain, end_again(cx, chain->value, chain->mode));
    if (UNLIKELY(chain->depth == DEEPEST_CHAIN)) return end_delegation(cx, chain, throw_stack_overflow(cx));
    chain->depth++;
    generator_set_state(inner, GENERATOR_RUNNING);
    inner->promise.next = ref_of(chain->at);
    chain->at = inner;
    return SEND;
}

NOINLINE static Motion send_by_method(Context *cx, Chain *chain) {
    Iterator iterator = delegate_iterator(chain->at->promise.result);
    Value method = iterator.next;
    if (chain->mode == RESUME_NEXT && step_way(method) >= STEP_BUILTIN) {
        Value value = iterator_step(cx, &iterator);
        if (is_exception(value) || value == VALUE_DONE)
            return end_delegation(cx, chain, value ? VALUE_UNDEFINED : EXCEPTION);
        chain->value = value;
        return YIELDED;
    }
    if (chain->mode != RESUME_NEXT) {
        bool returns = chain->mode == RESUME_RETURN;
        if (returns) chain->at->promise.object.cell.flags |= PASSING_RETURN;
        method = get_method(cx, iterator.object, returns ? ATOM(return) : ATOM(throw));
        if (is_exception(method)) return end_delegation(cx, chain, EXCEPTION);
        if (is_undefined(method) && returns) return end_delegation(cx, chain, chain->value);
        if (is_undefined(method)) {
            if (iterator_close(cx, &iterator)) throw_type_error(cx, "The iterator does not provide a 'throw' method");
            return end_delegation(cx, chain, EXCEPTION);
        }
        if (iterator.next == DIRECT_GENERATOR && is_native(method, returns ? generator_return : generator_throw)) {
            return descend(cx, chain, (Coroutine *)iterator.object);
        }
    }
    Value result = call(cx, method, iterator.object, &chain->value, 1);
    Value is_done = result ? iterator_is_done(cx, result) : EXCEPTION;
    if (is_done != VALUE_FALSE)
        return end_delegation(cx, chain, is_done ? shared_get(cx, result, ATOM(value)) : EXCEPTION);
    chain->value = result;
    return YIELDED_RESULT;
}

/* What it means that entering `at` gave `outcome`. */
ALWAYS_INLINE Motion after_entering(Chain *chain, Value outcome) {
    chain->value = outcome;
    if (generator_state(chain->at) == GENERATOR_SUSPENDED) return YIELDED;
    if (outcome != VALUE_AGAIN) {
        generator_finish(chain->at);
        return ENDED;
    }
    chain->value = VALUE_UNDEFINED;
    chain->mode = RESUME_NEXT;
    return SEND;
}

static Motion drive(Context *cx, Chain *chain, Motion motion) {
    while (motion == SEND || (motion == ENDED && chain->at != chain->root)) {
        Coroutine *at = chain->at;
        Value delegate = at->promise.result;
        if (motion == ENDED) {
            chain->at = ref_cell(at, at->promise.next);
            chain->depth--;
            motion = end_delegation(cx, chain, chain->value);
        } else if (!delegate) {
            motion = after_entering(chain, coroutine_enter(cx, at, chain->value, chain->mode));
        } else if (LIKELY(chain->mode == RESUME_NEXT && as_cell(delegate)->kind == KIND_GENERATOR)) {
            motion = descend(cx, chain, (Coroutine *)delegate);
        } else {
            motion = send_by_method(cx, chain);
        }
    }
    if (motion == ENDED) return motion;
    for (Coroutine *link = chain->root;; link = (Coroutine *)link->promise.result) {
        Cell *cell = &link->promise.object.cell;
        if (link->promise.result) cell->flags = (cell->flags & ~PASSING_RETURN) | GENERATOR_DELEGATING;
        if (link == chain->at) return motion;
    }
}

static Motion begin(Context *cx, Chain *chain) {
    GeneratorState state = generator_state(chain->root);
    if (state == GENERATOR_RUNNING || state == GENERATOR_DONE) {
        chain->value = state == GENERATOR_DONE ? end_again(cx, chain->value, chain->mode) : throw_running(cx);
        return ENDED;
    }
    generator_set_state(chain->root, GENERATOR_RUNNING);
    return SEND;
}

static Value as_step(Context *cx, Chain *chain, Motion motion) {
    motion = drive(cx, chain, motion);
    TRY(chain->value);
    return motion == YIELDED ? chain->value : motion == ENDED ? VALUE_DONE : iterator_unpack(cx, chain->value);
}

static Value as_result(Context *cx, Chain *chain, Motion motion) {
    motion = drive(cx, chain, motion);
    TRY(chain->value);
    return motion == YIELDED_RESULT ? chain->value : iterator_result(cx, chain->value, motion == ENDED);
}

Value generator_step(Context *cx, Coroutine *generator) {
    Chain chain = {generator, generator, VALUE_UNDEFINED, RESUME_NEXT};
    return as_step(cx, &chain, begin(cx, &chain));
}

bool generator_finish_at_once(Coroutine *generator) {
    if (generator_state(generator) != GENERATOR_SUSPENDED) return generator_state(generator) == GENERATOR_DONE;
    const Word *pc = generator->point->code->words + generator->point->offset;
    if (pc->opcode == OP_YIELD && pc[pc[4].operand].opcode != OP_GENERATOR_RETURN) return false;
    generator_finish(generator);
    return true;
}

Value generator_resume(Context *cx, Coroutine *generator, Value sent, ResumeMode mode) {
    if (mode != RESUME_NEXT && generator_state(generator) == GENERATOR_SUSPENDED && generator_is_at_start(generator))
        generator_finish(generator);
    Chain chain = {generator, generator, sent, mode};
    return as_result(cx, &chain, begin(cx, &chain));
}

Value generator_step_onward(Context *cx, Coroutine *generator, Value outcome) {
    Chain chain = {generator, generator};
    return as_step(cx, &chain, after_entering(&chain, outcome));
}

Value generator_resume_onward(Context *cx, Coroutine *generator, Value outcome) {
    Chain chain = {generator, generator};
    return as_result(cx, &chain, after_entering(&chain, outcome));
}

static Value resume_receiver(Context *cx, const Args *args, ResumeMode mode) {
    if (UNLIKELY(!has_kind(args->receiver, KIND_GENERATOR))) {
        return throw_type_error(cx, "%V method called on incompatible receiver %V",
                                args->callee->function_template->name, args->receiver);
    }
    return generator_resume(cx, (Coroutine *)args->receiver, arg(args, 0), mode);
}

Value generator_next(Context *cx, const Args *args) {
    return resume_receiver(cx, args, RESUME_NEXT);
}

Value generator_throw(Context *cx, const Args *args) {
    return resume_receiver(cx, args, RESUME_THROW);
}

Value generator_return(Context *cx, const Args *args) {
    return resume_receiver(cx, args, RESUME_RETURN);
}
