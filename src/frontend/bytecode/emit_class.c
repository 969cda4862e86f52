/* frontend/bytecode/emit_class.c: class definitions.
 * A private field is a private symbol. Private methods stay in the class's scope, and one more symbol, the brand,
 * marks the objects that have them. */
#include "frontend/bytecode/emitter.h"

static void create_private_symbols(Emitter *e, const StaticScope *scope, Name *class_name) {
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        bool is_brand = binding->name->word == WORD_BRAND || binding->name->word == WORD_STATIC_BRAND;
        if (!is_brand && binding->kind != BINDING_PRIVATE_FIELD) continue;
        Reg symbol = load_name(e, is_brand ? class_name : binding->name);
        EMIT_RUNTIME(e, symbol, NEW_PRIVATE, symbol);
        write_binding(e, binding, symbol);
        e->next_register = symbol;
    }
}

/* Stack traces put the name of its class before a method's. */
static void infer_method_name(Emitter *e, const Node *member, const Name *class_name) {
    const Name *name = member->op == PROPERTY_METHOD && class_name ? written_name(e, member) : NULL;
    if (name) e->inferred_name = join_names(e, class_name, ".", name)->text;
}

static void emit_member(Emitter *e, Node *member, Reg home) {
    if (member->kind == NODE_STATIC_BLOCK || member->op == PROPERTY_CONSTRUCTOR) return;
    if (member->op == PROPERTY_FIELD) {
        if (member->is_computed) write_binding(e, member->binding, emit_key(e, member));
    } else if (member->key->kind == NODE_PRIVATE_NAME) {
        Reg function = new_register(e);
        emit_method(e, member, home, NO_REG, function);
        Binding slot = *member->key->binding;
        slot.slot += member->op == PROPERTY_SETTER;
        write_binding(e, &slot, function);
    } else {
        emit_method_definition(e, member, home, false);
    }
}

void emit_class(Emitter *e, Node *node, Reg dst, Name *name, Reg key) {
    if (!emitter_can_recurse(e)) return;
    const ClassDefinition *definition = node->definition;
    if (node->id) name = node->id->spelling;
    bool was_strict = e->is_strict;
    e->is_strict = true;
    ScopeState outer = open_scope(e, definition->name_scope);
    Reg prototype = new_register(e), scratch = new_register(e);
    Reg heritage = node->heritage ? emit_value(e, node->heritage) : NO_REG;
    set_position(e, node->heritage ? node->heritage->start : node->start);
    EMIT(e, RUNTIME, prototype, RUNTIME_CLASS_PROTOTYPE, node->heritage ? ITEMS(e, heritage) : NO_ITEMS(e));

    open_scope(e, definition->scope);
    create_private_symbols(e, definition->scope, name ? name : e->store->words[WORD_EMPTY]);
    emit_closure(e, definition->constructor, dst, name, prototype, node);
    if (key != NO_REG) EMIT_RUNTIME(e, scratch, NAME_FUNCTION, dst, key, load_int(e, 0));
    EMIT(e, RUNTIME, scratch, RUNTIME_CLASS_LINK,
         node->heritage ? ITEMS(e, dst, prototype, heritage) : ITEMS(e, dst, prototype));
    NODE_EACH (member, node->members) {
        Reg top = e->next_register;
        infer_method_name(e, member, name);
        emit_member(e, member, member->is_static ? dst : prototype);
        e->next_register = top;
    }
    if (definition->instance_initializer) {
        e->inferred_name = chars_from_ascii("<instance_members_initializer>");
        emit_closure(e, definition->instance_initializer, scratch, NULL, prototype, node);
        write_binding(e, definition->scope->implicit[IMPLICIT_FIELDS], scratch);
    }
    if (definition->inner_name) write_binding(e, definition->inner_name, dst);
    if (definition->static_initializer) {
        e->inferred_name = chars_from_ascii("<static_initializer>");
        emit_closure(e, definition->static_initializer, scratch, NULL, dst, node);
        set_position(e, node->start);
        EMIT(e, CALL_METHOD, scratch, scratch, dst, NO_ITEMS(e));
    }
    leave_scope(e, outer);
    e->is_strict = was_strict;
}

static void emit_field(Emitter *e, Node *field, Reg object) {
    bool is_private = field->key->kind == NODE_PRIVATE_NAME;
    Name *name = field->is_computed ? NULL : cacheable_key(e, field->key, false);
    Reg key = name                 ? NO_REG
              : is_private         ? emit_private_symbol(e, field->key)
              : field->is_computed ? read_binding(e, field->binding, NO_REG)
                                   : emit_key(e, field);
    Reg value = new_register(e);
    if (field->value) {
        emit_keyed(e, field->value, value, written_name(e, field), key);
    } else {
        EMIT(e, LOAD_UNDEFINED, value);
    }
    set_position(e, field->key->start);
    if (name) {
        EMIT(e, DEFINE_PROP, object, value, name_constant(e, name));
    } else {
        EMIT_OP(e, is_private ? OP_DEFINE_PRIVATE : OP_DEFINE_ELEM, false, object, key, value, NO_KEY);
    }
}

void emit_initializer_body(Emitter *e, const Node *class, bool is_static) {
    const Binding *brand = class->definition->scope->implicit[is_static ? IMPLICIT_STATIC_BRAND : IMPLICIT_BRAND];
    if (brand) {
        Reg symbol = read_binding(e, brand, NO_REG);
        EMIT(e, DEFINE_PRIVATE, REG_THIS, symbol, load_simple(e, OP_LOAD_TRUE), NO_KEY);
    }
    NODE_EACH (member, class->members) {
        if (member->is_static != is_static) continue;
        Reg top = e->next_register;
        if (member->kind == NODE_STATIC_BLOCK) {
            emit_block(e, member);
        } else if (member->op == PROPERTY_FIELD) {
            emit_field(e, member, REG_THIS);
        }
        e->next_register = top;
    }
}
