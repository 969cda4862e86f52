/* frontend/bytecode/emit_coroutine.c: `yield` and `yield*`. */
#include "frontend/bytecode/emitter.h"

static void emit_resumed_return(Emitter *e, Reg value) {
    if (e->info.is_async) EMIT(e, AWAIT, value, value);
    emit_exit(e, NULL, value);
}

/* Whether a `return` here would have more to do than one at the end of the function. */
static bool is_protected(const Emitter *e) {
    for (const Control *control = e->control; control; control = control->outer) {
        bool is_function_handler = e->info.is_async && !control->outer;
        if (control->kind >= CONTROL_ITERATOR ||
            (e->info.is_async && control->handler != NO_LABEL && !is_function_handler))
            return true;
    }
    return false;
}

static void emit_suspension(Emitter *e, Opcode opcode, Reg dst, Reg value) {
    Label on_return = new_label(e);
    EMIT_OP(e, opcode, false, dst, value, on_return);
    if (!is_protected(e)) {
        EMITTER_PUSH(e, return_stubs, (ReturnStub){on_return, dst});
        return;
    }
    Label resumed = new_label(e);
    EMIT(e, JUMP, resumed);
    bind_label(e, on_return);
    emit_resumed_return(e, dst);
    bind_label(e, resumed);
}

void emit_return_stubs(Emitter *e) {
    VECTOR_EACH (stub, &e->return_stubs) {
        bind_label(e, stub->label);
        emit_resumed_return(e, stub->value);
    }
}

enum { RESUMED_BY_NEXT, RESUMED_BY_THROW, RESUMED_BY_RETURN };

/* Passes the way that this generator was resumed on to the iterator, and leaves what its method gave in `result`. */
static void forward_resumption(Emitter *e, Reg iterator, Reg mode, Reg received, Reg result) {
    Label not_next = new_label(e), not_throw = new_label(e), call = new_label(e), done = new_label(e);
    EMIT_FLAGGED(e, JUMP_STRICT_EQ_INT, true, mode, RESUMED_BY_NEXT, not_next);
    EMIT(e, CALL_METHOD, result, iterator + 1, iterator, ITEMS(e, received));
    EMIT(e, JUMP, done);

    bind_label(e, not_next);
    EMIT_FLAGGED(e, JUMP_STRICT_EQ_INT, true, mode, RESUMED_BY_THROW, not_throw);
    EMIT(e, GET_PROP, result, iterator, text_constant(e, "throw"));
    EMIT_FLAGGED(e, JUMP_NULLISH, true, result, call);
    emit_iterator_close(e, iterator, true);
    emit_error(e, RUNTIME_ERROR_NO_THROW_METHOD, NULL);

    bind_label(e, not_throw);
    EMIT(e, GET_PROP, result, iterator, text_constant(e, "return"));
    EMIT_FLAGGED(e, JUMP_NULLISH, true, result, call);
    emit_resumed_return(e, received);

    bind_label(e, call);
    EMIT(e, CALL_METHOD, result, result, iterator, ITEMS(e, received));
    bind_label(e, done);
}

/* Spec: the evaluation of `yield*` in an async generator. */
static void emit_async_delegation(Emitter *e, Reg dst, Reg iterable) {
    Reg iterator = new_registers(e, 2), result = new_register(e), is_done = new_register(e);
    EMIT(e, ASYNC_ITER_OPEN, iterator, iterable);
    Reg mode = load_int(e, RESUMED_BY_NEXT), received = load_simple(e, OP_LOAD_UNDEFINED);
    Label finished = new_label(e), on_return = new_label(e), again = new_label(e), head = begin_loop(e);
    forward_resumption(e, iterator, mode, received, result);
    EMIT(e, AWAIT, result, result);
    Label is_object = new_label(e), is_suspect = new_label(e);
    EMIT(e, JUMP_NULL, result, is_suspect);
    EMIT(e, JUMP_TYPEOF, result, TYPE_OBJECT, is_object);
    bind_label(e, is_suspect);
    EMIT_RUNTIME(e, is_done, CHECK_RESULT, result);
    bind_label(e, is_object);
    EMIT(e, GET_PROP, is_done, result, text_constant(e, "done"));
    EMIT(e, GET_PROP, dst, result, text_constant(e, "value"));
    EMIT(e, JUMP_TRUE, is_done, finished);

    Control thrown;
    push_handler(e, &thrown, CONTROL_HANDLER, received);
    EMIT(e, ASYNC_YIELD, received, dst, on_return);
    EMIT(e, LOAD_INT, mode, RESUMED_BY_NEXT);
    EMIT(e, JUMP, again);
    bind_label(e, on_return);
    EMIT(e, AWAIT, received, received);
    pop_control(e);
    EMIT(e, LOAD_INT, mode, RESUMED_BY_RETURN);
    EMIT(e, JUMP, again);
    bind_label(e, thrown.handler);
    EMIT(e, LOAD_INT, mode, RESUMED_BY_THROW);
    bind_label(e, again);
    end_loop(e, head);

    Label goes_on = new_label(e);
    bind_label(e, finished);
    EMIT_FLAGGED(e, JUMP_STRICT_EQ_INT, true, mode, RESUMED_BY_RETURN, goes_on);
    emit_exit(e, NULL, dst);
    bind_label(e, goes_on);
}

void emit_yield(Emitter *e, Node *node, Reg dst) {
    Reg value = node->operand ? emit_value(e, node->operand) : load_simple(e, OP_LOAD_UNDEFINED);
    set_position(e, node->start);
    if (node->is_delegating) set_subject(e, node->start, node->operand);
    if (!e->info.is_async) {
        emit_suspension(e, node->is_delegating ? OP_DELEGATE : OP_YIELD, dst, value);
    } else if (node->is_delegating) {
        emit_async_delegation(e, dst, value);
    } else {
        EMIT(e, AWAIT, dst, value);
        emit_suspension(e, OP_ASYNC_YIELD, dst, dst);
    }
}
