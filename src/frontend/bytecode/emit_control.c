/* frontend/bytecode/emit_control.c: handlers, and what must run when control leaves a construct early. */
#include "frontend/bytecode/emitter.h"

enum { TOKEN_FELL_THROUGH, TOKEN_THREW, TOKEN_FIRST_EXIT };

static void start_covering(Emitter *e, Control *control) {
    if (control->handler == NO_LABEL || control->is_covering) return;
    control->is_covering = true;
    control->start = e->words.count;
    control->throw_count = e->throw_count;
}

static void stop_covering(Emitter *e, Control *control) {
    if (!control->is_covering) return;
    control->is_covering = false;
    if (control->throw_count == e->throw_count || emitter_failed(e)) return;
    e->labels.items[control->handler].is_used = true;
    EMITTER_PUSH(e, handlers, (Handler){control->start, e->words.count, control->handler, control->exception});
}

/* What is emitted next runs outside `last`, and outside everything within it. NULL means outside all. */
static void uncover_through(Emitter *e, const Control *last) {
    for (Control *control = e->control; control; control = control->outer) {
        stop_covering(e, control);
        if (control == last) break;
    }
}

void push_control(Emitter *e, Control *control, ControlKind kind) {
    *control = (Control){.outer = e->control, .kind = kind, .label = new_label(e), .handler = NO_LABEL, .done = NO_REG};
    e->control = control;
}

void push_handler(Emitter *e, Control *control, ControlKind kind, Reg exception) {
    push_control(e, control, kind);
    control->handler = new_label(e);
    control->exception = exception;
    start_covering(e, control);
}

void pop_control(Emitter *e) {
    stop_covering(e, e->control);
    e->control = e->control->outer;
}

/* Calls `return`, if the iterator has it, and awaits the result. */
static void emit_async_return_call(Emitter *e, Reg iterator, Reg result, Label absent) {
    EMIT(e, GET_PROP, result, iterator, text_constant(e, "return"));
    EMIT(e, JUMP_NULLISH, result, absent);
    EMIT(e, CALL_METHOD, result, result, iterator, NO_ITEMS(e));
    EMIT(e, AWAIT, result, result);
}

void emit_iterator_close(Emitter *e, Reg iterator, bool is_async) {
    if (!is_async) {
        EMIT(e, ITER_CLOSE, iterator);
        return;
    }
    Reg result = new_register(e);
    Label done = new_label(e);
    emit_async_return_call(e, iterator, result, done);
    EMIT_RUNTIME(e, result, CHECK_RESULT, result);
    bind_label(e, done);
    e->next_register = result;
}

void emit_iterator_handler(Emitter *e, const Control *control) {
    Label done = new_label(e);
    bind_label(e, control->handler);
    if (control->done != NO_REG) EMIT(e, JUMP_TRUE, control->done, done);
    if (control->is_async) {
        Control quiet;
        push_handler(e, &quiet, CONTROL_HANDLER, new_register(e));
        emit_async_return_call(e, control->iterator, quiet.exception, done);
        pop_control(e);
        EMIT(e, JUMP, done);
        bind_label(e, quiet.handler);
    } else {
        EMIT_FLAGGED(e, ITER_CLOSE, true, control->iterator);
    }
    bind_label(e, done);
    EMIT(e, THROW, control->exception);
}

static void enter_finally(Emitter *e, Control *control, Control *target, Reg value) {
    Exit *exit = control->exits;
    while (exit && exit->target != target) exit = exit->next;
    if (!exit) {
        exit = ARENA_NEW(e->arena, Exit);
        if (!exit) {
            emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
            return;
        }
        *exit = (Exit){control->exits, target, control->exits ? control->exits->token + 1 : TOKEN_FIRST_EXIT};
        control->exits = exit;
    }
    if (target) {
        EMIT(e, LOAD_UNDEFINED, control->exception);
    } else {
        emit_move(e, control->exception, value);
    }
    EMIT(e, LOAD_INT, control->token, exit->token);
    EMIT(e, JUMP, control->label);
}

void emit_exit(Emitter *e, Control *target, Reg value) {
    if (!e->is_reachable) return;
    Control *control = e->control;
    for (; control != target && control->kind != CONTROL_FINALLY; control = control->outer) {
        if (control->kind != CONTROL_ITERATOR) continue;
        uncover_through(e, control);
        Label closed = new_label(e);
        if (control->done != NO_REG) EMIT(e, JUMP_TRUE, control->done, closed);
        emit_iterator_close(e, control->iterator, control->is_async);
        bind_label(e, closed);
    }
    if (control != target) {
        enter_finally(e, control, target, value);
    } else if (target) {
        EMIT(e, JUMP, target->label);
    } else {
        if (e->info.is_async || e->info.is_derived) uncover_through(e, NULL);
        emit_function_exit(e, value);
    }
    for (control = e->control; control; control = control->outer) start_covering(e, control);
}

void begin_try_finally(Emitter *e, Control *control) {
    push_handler(e, control, CONTROL_FINALLY, new_register(e));
    control->token = new_register(e);
}

void begin_finally(Emitter *e, Control *control) {
    pop_control(e);
    control->falls_through = e->is_reachable;
    EMIT(e, LOAD_UNDEFINED, control->exception);
    EMIT(e, LOAD_INT, control->token, TOKEN_FELL_THROUGH);
    EMIT(e, JUMP, control->label);
    bind_label(e, control->handler);
    EMIT(e, LOAD_INT, control->token, TOKEN_THREW);
    bind_label(e, control->label);
}

void end_finally(Emitter *e, Control *control) {
    Label done = new_label(e);
    if (control->falls_through) EMIT(e, JUMP_STRICT_EQ_INT, control->token, TOKEN_FELL_THROUGH, done);
    for (const Exit *exit = control->exits; exit; exit = exit->next) {
        Label next = new_label(e);
        EMIT_FLAGGED(e, JUMP_STRICT_EQ_INT, true, control->token, exit->token, next);
        emit_exit(e, exit->target, control->exception);
        bind_label(e, next);
    }
    EMIT(e, THROW, control->exception);
    bind_label(e, done);
}

void begin_disposal(Emitter *e, Disposal *disposal, const StaticScope *scope) {
    disposal->scope = scope && scope->has_using ? scope : NULL;
    if (!disposal->scope) return;
    disposal->outer = e->disposals;
    e->disposals = new_register(e);
    EMIT(e, RUNTIME, e->disposals, RUNTIME_NEW_DISPOSALS, NO_ITEMS(e));
    begin_try_finally(e, &disposal->control);
}

static void emit_async_disposal(Emitter *e, Reg scratch) {
    Label done = new_label(e), next = new_label(e), head = begin_loop(e);
    EMIT_RUNTIME(e, scratch, DISPOSE, e->disposals);
    EMIT(e, JUMP_STRICT_EQ, scratch, e->disposals, done);
    Control rejection;
    push_handler(e, &rejection, CONTROL_HANDLER, scratch);
    EMIT(e, AWAIT, scratch, scratch);
    pop_control(e);
    EMIT(e, JUMP, next);
    bind_label(e, rejection.handler);
    EMIT_RUNTIME(e, scratch, DISPOSAL_FAILED, e->disposals, scratch);
    bind_label(e, next);
    end_loop(e, head);
    bind_label(e, done);
}

void end_disposal(Emitter *e, Disposal *disposal) {
    if (!disposal->scope) return;
    Control *control = &disposal->control;
    begin_finally(e, control);
    Reg scratch = new_register(e);
    Label dispose = new_label(e);
    EMIT_FLAGGED(e, JUMP_STRICT_EQ_INT, true, control->token, TOKEN_THREW, dispose);
    EMIT_RUNTIME(e, scratch, DISPOSAL_FAILED, e->disposals, control->exception);
    bind_label(e, dispose);
    if (disposal->scope->has_await_using) {
        emit_async_disposal(e, scratch);
    } else {
        EMIT_RUNTIME(e, scratch, DISPOSE, e->disposals);
    }
    end_finally(e, control);
    e->disposals = disposal->outer;
}
