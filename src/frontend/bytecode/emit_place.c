/* frontend/bytecode/emit_place.c: properties and names as things to read and assign. */
#include "base/unicode.h"
#include "frontend/bytecode/emitter.h"

Name *cacheable_key(Emitter *e, const Node *key, bool is_computed) {
    if (key->kind != NODE_STRING) return !is_computed && key->kind == NODE_KEY ? key->spelling : NULL;
    Name *name = emitter_check_name(e, ast_key_name(e->store, key));
    return name->text.length && is_ascii_digit(chars_at(name->text, 0)) ? NULL : name;
}

void emit_optional_check(Emitter *e, const Node *node, Reg value) {
    if (node->is_optional) EMIT(e, JUMP_NULLISH, value, e->chain_end);
}

Reg emit_private_symbol(Emitter *e, const Node *name) {
    const Binding *binding = name->binding;
    if (binding->kind != BINDING_PRIVATE_FIELD) {
        binding = binding->scope->implicit[binding->is_static ? IMPLICIT_STATIC_BRAND : IMPLICIT_BRAND];
    }
    return read_binding(e, binding, NO_REG);
}

Place prepare_place(Emitter *e, Node *node, const Node *later) {
    Place place = {.node = node, .object = NO_REG, .key = NO_REG, .receiver = NO_REG};
    if (node->kind == NODE_IDENTIFIER) {
        place.object = emit_holder(e, node);
        return place;
    }
    if (node->kind == NODE_CALL) {
        emit_effect(e, node);
        emit_error(e, RUNTIME_ERROR_INVALID_TARGET, NULL);
        return place;
    }
    if (node->left->kind == NODE_SUPER) {
        set_position(e, node->start);
        place.receiver = emit_this(e);
    } else {
        place.object = keep_stable(e, node->left, emit_stable(e, node->left, node->right), later);
        emit_optional_check(e, node, place.object);
    }
    if (node->kind == NODE_PRIVATE_MEMBER) {
        place.key = emit_private_symbol(e, node->right);
    } else {
        place.name = node->kind == NODE_MEMBER ? node->name : cacheable_key(e, node->right, true);
        if (!place.name) place.key = emit_stable(e, node->right, later);
    }
    if (place.receiver != NO_REG) {
        place.object = read_binding(e, find_implicit(e, IMPLICIT_HOME), NO_REG);
        EMIT(e, GET_PROTOTYPE, place.object, place.object);
    }
    return place;
}

/* The getter or setter of a private accessor. */
static Reg read_accessor(Emitter *e, const Binding *binding, bool is_setter) {
    Binding half = *binding;
    half.slot += is_setter;
    return read_binding(e, &half, NO_REG);
}

static void read_private(Emitter *e, const Place *place, Reg dst) {
    const Binding *binding = place->node->right->binding;
    EMIT(e, GET_PRIVATE, binding->kind == BINDING_PRIVATE_FIELD ? dst : new_register(e), place->object, place->key,
         NO_KEY);
    if (binding->kind == BINDING_PRIVATE_METHOD) {
        read_binding(e, binding, dst);
    } else if (binding->kind == BINDING_PRIVATE_ACCESSOR) {
        if (!binding->has_getter) emit_error(e, RUNTIME_ERROR_NO_GETTER, place->node->right->spelling);
        Reg getter = read_accessor(e, binding, false);
        EMIT(e, CALL_METHOD, dst, getter, place->object, NO_ITEMS(e));
    }
}

static void write_private(Emitter *e, const Place *place, Reg value) {
    const Binding *binding = place->node->right->binding;
    if (binding->kind == BINDING_PRIVATE_FIELD) {
        EMIT(e, SET_PRIVATE, place->object, place->key, value, NO_KEY);
        return;
    }
    EMIT(e, GET_PRIVATE, new_register(e), place->object, place->key, NO_KEY);
    if (binding->has_setter) {
        Reg setter = read_accessor(e, binding, true);
        EMIT(e, CALL_METHOD, setter, setter, place->object, ITEMS(e, value));
    } else {
        emit_error(e, binding->has_getter ? RUNTIME_ERROR_NO_SETTER : RUNTIME_ERROR_PRIVATE_METHOD,
                   place->node->right->spelling);
    }
}

void read_place(Emitter *e, const Place *place, Reg dst) {
    const Node *node = place->node;
    Reg top = e->next_register;
    set_position(e, node->position);
    if (node->kind == NODE_IDENTIFIER) {
        read_identifier(e, node, place->object, dst, false);
    } else if (node->kind == NODE_CALL) {
        EMIT(e, LOAD_UNDEFINED, dst);
    } else if (node->kind == NODE_PRIVATE_MEMBER) {
        read_private(e, place, dst);
    } else if (place->receiver != NO_REG && place->name) {
        EMIT(e, GET_SUPER, dst, place->object, place->receiver, name_constant(e, place->name));
    } else if (place->receiver != NO_REG) {
        EMIT_RUNTIME(e, dst, GET_SUPER, place->object, place->key, place->receiver);
    } else if (place->name) {
        EMIT(e, GET_PROP, dst, place->object, name_constant(e, place->name));
    } else {
        EMIT(e, GET_ELEM, dst, place->object, place->key, NO_KEY);
    }
    e->next_register = top;
}

void write_place(Emitter *e, const Place *place, Reg value) {
    const Node *node = place->node;
    Reg top = e->next_register;
    if (node->kind == NODE_CALL) return;
    if (node->kind == NODE_IDENTIFIER) {
        write_identifier(e, node, place->object, value);
    } else if (node->kind == NODE_PRIVATE_MEMBER) {
        write_private(e, place, value);
    } else if (place->receiver != NO_REG) {
        Reg key = place->name ? load_name(e, place->name) : place->key, is_strict = load_int(e, e->is_strict);
        EMIT_RUNTIME(e, is_strict, SET_SUPER, place->object, key, place->receiver, value, is_strict);
    } else if (place->name) {
        EMIT_FLAGGED(e, SET_PROP, e->is_strict, place->object, value, name_constant(e, place->name));
    } else {
        EMIT_FLAGGED(e, SET_ELEM, e->is_strict, place->object, place->key, value, NO_KEY);
    }
    e->next_register = top;
}

static bool is_surely_primitive(const Node *node) {
    return node->kind <= NODE_FALSE || node->kind == NODE_TEMPLATE ||
           (node->kind >= NODE_UNARY && node->kind <= NODE_BINARY);
}

/* For a place that is read and then written, whose key must be converted only once, after the base is checked. */
static Place prepare_modified_place(Emitter *e, Node *node, const Node *later) {
    Place place = prepare_place(e, node, later);
    if (node->kind != NODE_INDEX || place.name || is_surely_primitive(node->right)) return place;
    Reg key = new_register(e);
    Label is_present = new_label(e);
    EMIT_FLAGGED(e, JUMP_NULLISH, true, place.object, is_present);
    read_place(e, &place, key);
    bind_label(e, is_present);
    EMIT(e, TO_KEY, key, place.key);
    place.key = key;
    return place;
}

static Name *name_given_by(const Node *target) {
    return target->kind == NODE_IDENTIFIER && !target->is_parenthesized ? target->spelling : NULL;
}

void emit_into_variable(Emitter *e, Node *node, Reg variable, Name *name) {
    Reg top = e->next_register, source = plain_register(e, node, false);
    if (source == NO_REG) {
        source = writes_last(node) ? variable : new_register(e);
        emit_named(e, node, source, name);
    }
    emit_move(e, variable, source);
    e->next_register = top;
}

static Reg assign_to_register(Emitter *e, Node *node, Reg variable) {
    TokenKind op = node->op == TOKEN_ASSIGN ? TOKEN_ASSIGN : token_without_assignment(node->op);
    if (op == TOKEN_ASSIGN || token_is_logical(op)) {
        Label done = new_label(e);
        if (op != TOKEN_ASSIGN) emit_short_circuit(e, op, variable, done);
        emit_into_variable(e, node->right, variable, name_given_by(node->left));
        bind_label(e, done);
    } else {
        emit_operation(e, op, node->position, variable, keep_stable(e, node->left, variable, node->right), node->right);
    }
    return variable;
}

/* Stack traces call `a.b.c = function () {}` by the text on its left. */
static void infer_name(Emitter *e, const Node *target) {
    const Node *base = target;
    while (base->kind == NODE_MEMBER && !base->is_parenthesized) base = base->left;
    if (target->kind != NODE_MEMBER) return;
    const Node *holder = target->left;
    if (holder->kind == NODE_MEMBER && holder->name->word == WORD_PROTOTYPE && holder->left->kind == NODE_IDENTIFIER) {
        e->inferred_name = join_names(e, holder->left->spelling, ".", target->name)->text;
    } else {
        e->inferred_name = base->kind == NODE_IDENTIFIER ? chars_slice(e->store->source, target->start, target->end)
                                                         : target->name->text;
    }
}

static Reg assign_to_place(Emitter *e, Node *node, Reg dst) {
    bool is_plain = node->op == TOKEN_ASSIGN;
    TokenKind op = is_plain ? TOKEN_ASSIGN : token_without_assignment(node->op);
    Place place =
        is_plain ? prepare_place(e, node->left, node->right) : prepare_modified_place(e, node->left, node->right);
    Label done = new_label(e);
    if (is_plain && dst == NO_REG && !node_is_anonymous_function(node->right)) {
        dst = emit_value(e, node->right);
    } else {
        if (dst == NO_REG) dst = new_register(e);
        if (!is_plain) read_place(e, &place, dst);
        if (token_is_logical(op)) emit_short_circuit(e, op, dst, done);
        if (is_plain || token_is_logical(op)) {
            if (node->right->kind == NODE_FUNCTION && !node->right->id) infer_name(e, node->left);
            emit_named(e, node->right, dst, name_given_by(node->left));
        } else {
            emit_operation(e, op, node->position, dst, dst, node->right);
        }
    }
    set_position(e, node->position);
    write_place(e, &place, dst);
    bind_label(e, done);
    return dst;
}

Reg emit_assignment(Emitter *e, Node *node, Reg dst) {
    Reg value = plain_register(e, node->left, true);
    if (value != NO_REG) {
        assign_to_register(e, node, value);
    } else if (node_is_pattern(node->left)) {
        value = emit_stable(e, node->right, node->left);
        emit_binding(e, node->left, value, false, node->right);
    } else {
        value = assign_to_place(e, node, dst);
    }
    if (dst == NO_REG) return value;
    emit_move(e, dst, value);
    return dst;
}

void emit_update(Emitter *e, Node *node, Reg dst) {
    Opcode opcode = node->op == TOKEN_INCREMENT ? OP_INC : OP_DEC;
    Reg value = plain_register(e, node->operand, true);
    bool is_variable = value != NO_REG;
    Place place;
    if (!is_variable) {
        place = prepare_modified_place(e, node->operand, NULL);
        value = new_register(e);
        read_place(e, &place, value);
    }
    set_position(e, node->start);
    bool keeps_old = dst != NO_REG && !node->is_prefix;
    if (keeps_old) EMIT(e, TO_NUMERIC, dst, value);
    EMIT_OP(e, opcode, false, value, keeps_old ? dst : value);
    if (!is_variable) write_place(e, &place, value);
    if (dst != NO_REG && !keeps_old) emit_move(e, dst, value);
}
