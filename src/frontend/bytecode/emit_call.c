/* frontend/bytecode/emit_call.c: calls, `new` and `super()`. */
#include "frontend/bytecode/emitter.h"

typedef struct Callee {
    Reg function;
    Reg receiver; /* NO_REG for undefined */
} Callee;

/* Past this, arguments go through an array, so that a frame stays small. */
enum { MAX_ARGUMENTS_IN_REGISTERS = 255 };

static bool needs_array(const Node *call) {
    int count = 0;
    NODE_EACH (argument, call->arguments) count++;
    return call->has_spread || count > MAX_ARGUMENTS_IN_REGISTERS;
}

static int32_t push_arguments(Emitter *e, Node *list) {
    int32_t first = NO_ITEMS(e);
    NODE_EACH (argument, list) ITEMS(e, emit_stable(e, argument, argument->next));
    return first;
}

static Reg emit_argument_array(Emitter *e, const Node *call) {
    Reg array = new_register(e);
    emit_array(e, call->arguments, array);
    return array;
}

static Callee emit_method_callee(Emitter *e, Node *node, const Node *arguments, Reg function) {
    Place place = prepare_place(e, node, arguments);
    read_place(e, &place, function);
    return (Callee){function, place.receiver != NO_REG ? place.receiver : place.object};
}

static Callee emit_callee(Emitter *e, Node *node, const Node *arguments) {
    if (node_is_access(node)) return emit_method_callee(e, node, arguments, new_register(e));
    if (node->kind == NODE_CHAIN && node_is_access(node->operand)) {
        Callee callee = {load_simple(e, OP_LOAD_UNDEFINED), load_simple(e, OP_LOAD_UNDEFINED)};
        Label outer = e->chain_end, skipped = e->chain_end = new_label(e);
        emit_move(e, callee.receiver, emit_method_callee(e, node->operand, arguments, callee.function).receiver);
        bind_label(e, skipped);
        e->chain_end = outer;
        return callee;
    }
    Reg holder = node->kind == NODE_IDENTIFIER ? emit_holder(e, node) : NO_REG;
    if (holder == NO_REG) return (Callee){emit_stable(e, node, arguments), NO_REG};
    Reg function = read_identifier(e, node, holder, NO_REG, false);
    EMIT_RUNTIME(e, holder, WITH_RECEIVER, holder);
    return (Callee){function, holder};
}

static void emit_construct(Emitter *e, Node *node, Reg dst, Reg constructor, Reg new_target) {
    bool is_spread = needs_array(node);
    int32_t arguments = is_spread ? emit_argument_array(e, node) : push_arguments(e, node->arguments);
    set_subject(e, node->position, node->callee);
    EMIT_OP(e, is_spread ? OP_CONSTRUCT_SPREAD : OP_CONSTRUCT, false, dst, constructor, new_target, arguments);
}

void emit_new(Emitter *e, Node *node, Reg dst) {
    Reg constructor = emit_stable(e, node->callee, node->arguments);
    emit_construct(e, node, dst, constructor, constructor);
}

void emit_fields(Emitter *e, Reg object) {
    const StaticScope *scope = static_scope_receiver(e->scope);
    while (scope->kind != SCOPE_CLASS) scope = scope->parent;
    if (!scope->implicit[IMPLICIT_FIELDS]) return;
    Reg initializer = read_binding(e, scope->implicit[IMPLICIT_FIELDS], NO_REG);
    EMIT(e, CALL_METHOD, initializer, initializer, object, NO_ITEMS(e));
    e->next_register = initializer;
}

static void emit_super_call(Emitter *e, Node *node, Reg dst) {
    Reg parent = new_register(e);
    EMIT(e, GET_PROTOTYPE, parent, read_binding(e, find_implicit(e, IMPLICIT_CALLEE), NO_REG));
    emit_construct(e, node, dst, parent, read_binding(e, find_implicit(e, IMPLICIT_NEW_TARGET), NO_REG));
    const Binding *this = find_implicit(e, IMPLICIT_THIS);
    Label is_first = new_label(e);
    EMIT(e, JUMP_HOLE, read_binding(e, this, NO_REG), is_first);
    emit_error(e, RUNTIME_ERROR_SUPER_TWICE, NULL);
    bind_label(e, is_first);
    write_binding(e, this, dst);
    emit_fields(e, dst);
}

static void emit_direct_eval(Emitter *e, Node *node, Reg dst, Callee callee, Reg arguments) {
    EvalSite *site = emitter_keep(e, sizeof *site);
    if (!site) return;
    *site = (EvalSite){static_scope_keep(e->store, e->scope), e->is_strict};
    if (!site->scope) emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    Reg index = load_site(e, site);
    EMIT_RUNTIME(e, dst, EVAL, REG_CALLEE, index, e->scope_register, callee.function, callee.receiver, arguments);
}

void emit_call(Emitter *e, Node *node, Reg dst) {
    if (node->callee->kind == NODE_SUPER) {
        emit_super_call(e, node, dst);
        return;
    }
    Callee callee = emit_callee(e, node->callee, node->arguments);
    emit_optional_check(e, node, callee.function);
    if (node->is_direct_eval || needs_array(node)) {
        Reg arguments = emit_argument_array(e, node);
        if (callee.receiver == NO_REG) callee.receiver = load_simple(e, OP_LOAD_UNDEFINED);
        set_subject(e, node->position, node->callee);
        if (node->is_direct_eval) {
            emit_direct_eval(e, node, dst, callee, arguments);
        } else {
            EMIT(e, CALL_SPREAD, dst, callee.function, callee.receiver, arguments);
        }
        return;
    }
    int32_t arguments = NO_ITEMS(e);
    if (node->kind == NODE_TAGGED_TEMPLATE) {
        ITEMS(e, emit_template_object(e, node->arguments));
        for (Node *item = node->arguments->list->next; item; item = item->next->next)
            ITEMS(e, emit_stable(e, item, item->next));
    } else {
        push_arguments(e, node->arguments);
    }
    set_subject(e, node->position, node->callee);
    if (callee.receiver == NO_REG) {
        EMIT(e, CALL, dst, callee.function, arguments);
    } else {
        EMIT(e, CALL_METHOD, dst, callee.function, callee.receiver, arguments);
    }
}
