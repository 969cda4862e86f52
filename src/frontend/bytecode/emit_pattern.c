/* frontend/bytecode/emit_pattern.c: destructuring, and giving a value to any target. */
#include "frontend/bytecode/emitter.h"

/* One element of a pattern, whose target is evaluated before its value is fetched. */
typedef struct Element {
    Node *target, *initializer;
    Place place;
    Reg value;
    bool declares;
} Element;

/* Where a value may be put early without anything seeing it, or NO_REG. */
static Reg own_register(Emitter *e, const Node *target, bool declares) {
    if (target->kind != NODE_IDENTIFIER) return NO_REG;
    if (!declares) return plain_register(e, target, true);
    const Binding *binding = target->binding;
    return binding->is_captured || binding->is_external ? NO_REG : (Reg)binding->slot;
}

Reg register_for(Emitter *e, const Node *target, bool declares) {
    Reg own = own_register(e, target, declares);
    bool is_watched = own != NO_REG && declares && target->binding->is_used_early;
    return own == NO_REG || is_watched ? new_register(e) : own;
}

static Element prepare_element(Emitter *e, Node *node, bool declares) {
    Element element = {.target = node, .declares = declares};
    if (node->kind == NODE_DEFAULT) element = (Element){node->left, node->right, .declares = declares};
    if (!declares && !node_is_pattern(element.target))
        element.place = prepare_place(e, element.target, element.initializer);
    element.value = element.initializer && !declares ? new_register(e) : register_for(e, element.target, declares);
    return element;
}

static void finish_element(Emitter *e, const Element *element) {
    Node *target = element->target;
    if (element->initializer) {
        Label is_given = new_label(e);
        EMIT_FLAGGED(e, JUMP_UNDEFINED, true, element->value, is_given);
        bool names = target->kind == NODE_IDENTIFIER && !target->is_parenthesized;
        emit_named(e, element->initializer, element->value, names ? target->spelling : NULL);
        bind_label(e, is_given);
    }
    if (node_is_pattern(target)) {
        emit_binding(e, target, element->value, element->declares, NULL);
    } else if (element->declares) {
        initialize_identifier(e, target, element->value);
    } else {
        set_position(e, target->position);
        write_place(e, &element->place, element->value);
    }
}

/* The middle of "Cannot destructure property 'a' of 'b' as it is undefined.", which the value completes. */
static Name *describe_destructuring(Emitter *e, const Node *pattern, const Node *source, const char *value) {
    const Node *first = pattern->list;
    Text text = {.memory = e->memory};
    if (first && first->kind == NODE_PROPERTY && first->key->kind == NODE_KEY) {
        text_append_string(&text, "property '");
        text_append_chars(&text, first->key->spelling->text);
        text_append_string(&text, "' of ");
    }
    text_append_string(&text, "'");
    if (source && source->end - source->start <= 60) {
        text_append_chars(&text, chars_slice(e->store->source, source->start, source->end));
    } else {
        text_append_string(&text, value);
    }
    text_printf(&text, "' as it is %s", value);
    Name *name =
        text.failed ? NULL : syntax_store_intern_copy(e->store, (Chars){.data = text.bytes, .length = text.length});
    text_free(&text);
    return emitter_check_name(e, name);
}

static void check_destructurable(Emitter *e, const Node *pattern, Reg value, const Node *source) {
    Label is_present = new_label(e), is_null = new_label(e);
    set_position(e, pattern->list ? pattern->list->start : pattern->start);
    EMIT_FLAGGED(e, JUMP_NULLISH, true, value, is_present);
    EMIT(e, JUMP_NULL, value, is_null);
    emit_error(e, RUNTIME_ERROR_DESTRUCTURE, describe_destructuring(e, pattern, source, "undefined"));
    bind_label(e, is_null);
    emit_error(e, RUNTIME_ERROR_DESTRUCTURE, describe_destructuring(e, pattern, source, "null"));
    bind_label(e, is_present);
}

static void destructure_object(Emitter *e, Node *pattern, Reg value, bool declares, const Node *source) {
    check_destructurable(e, pattern, value, source);
    int32_t taken = NO_ITEMS(e);
    Reg rest = pattern->has_spread ? new_register(e) : NO_REG;
    if (pattern->has_spread) ITEMS(e, rest, value);
    NODE_EACH (property, pattern->list) {
        if (property->kind == NODE_SPREAD) {
            Element element = prepare_element(e, property->operand, declares);
            EMIT(e, NEW_OBJECT, rest, 0);
            EMIT(e, RUNTIME, element.value, RUNTIME_COPY_PROPERTIES, taken);
            finish_element(e, &element);
            break;
        }
        Name *name = cacheable_key(e, property->key, property->is_computed);
        Reg key = !name || pattern->has_spread ? emit_key(e, property) : NO_REG, top = e->next_register;
        if (pattern->has_spread) ITEMS(e, key);
        Element element = prepare_element(e, property->value, declares);
        set_position(e, property->start);
        if (name) {
            EMIT(e, GET_PROP, element.value, value, name_constant(e, name));
        } else {
            EMIT(e, GET_ELEM, element.value, value, key, NO_KEY);
        }
        finish_element(e, &element);
        e->next_register = top;
    }
}

static bool takes_only_registers(Emitter *e, const Node *pattern, bool declares) {
    NODE_EACH (item, pattern->list) {
        if (item->kind != NODE_ELISION && own_register(e, item, declares) == NO_REG) return false;
    }
    return true;
}

/* Nothing can throw between the steps, so this needs no handler and no flag. */
static void destructure_into_registers(Emitter *e, const Node *pattern, Reg iterator, bool declares) {
    Reg skipped = new_register(e);
    Label done = new_label(e), exhausted = done + 1;
    NODE_EACH (item, pattern->list) {
        bool is_elision = item->kind == NODE_ELISION;
        EMIT_FLAGGED(e, ITER_STEP, is_elision, is_elision ? skipped : own_register(e, item, declares), iterator,
                     new_label(e));
    }
    EMIT(e, ITER_CLOSE, iterator);
    if (pattern->list && pattern->list->next) EMIT(e, JUMP, done);
    NODE_EACH (item, pattern->list) {
        bind_label(e, exhausted++);
        if (item->next && item->next->kind != NODE_ELISION)
            EMIT(e, LOAD_UNDEFINED, own_register(e, item->next, declares));
    }
    bind_label(e, done);
}

/* `done` is true during each step, since an iterator that throws is not closed. */
static void step_element(Emitter *e, const Control *control, Reg dst, bool is_first, bool is_elision) {
    Label end = new_label(e), step = new_label(e);
    if (!is_first) {
        EMIT_FLAGGED(e, JUMP_TRUE, true, control->done, step);
        EMIT(e, LOAD_UNDEFINED, dst);
        EMIT(e, JUMP, end);
    }
    bind_label(e, step);
    EMIT(e, LOAD_TRUE, control->done);
    EMIT_FLAGGED(e, ITER_STEP, is_elision, dst, control->iterator, end);
    EMIT(e, LOAD_FALSE, control->done);
    bind_label(e, end);
}

static void step_rest(Emitter *e, const Control *control, Reg dst) {
    Reg array = new_register(e), item = new_register(e);
    Label end = new_label(e);
    EMIT(e, NEW_ARRAY, array, NO_ITEMS(e));
    EMIT(e, JUMP_TRUE, control->done, end);
    EMIT(e, LOAD_TRUE, control->done);
    Label head = begin_loop(e);
    EMIT(e, ITER_STEP, item, control->iterator, end);
    EMIT(e, ARRAY_APPEND, array, item);
    end_loop(e, head);
    bind_label(e, end);
    emit_move(e, dst, array);
}

static void destructure_array(Emitter *e, Node *pattern, Reg value, bool declares, const Node *source) {
    Reg iterator = new_registers(e, 2);
    set_position(e, pattern->start);
    if (source) set_subject(e, source->start, source);
    EMIT(e, ITER_OPEN, iterator, value);
    if (takes_only_registers(e, pattern, declares)) {
        destructure_into_registers(e, pattern, iterator, declares);
        return;
    }
    Reg done = load_simple(e, OP_LOAD_FALSE);
    Control control;
    push_handler(e, &control, CONTROL_ITERATOR, new_register(e));
    control.iterator = iterator;
    control.done = done;
    NODE_EACH (item, pattern->list) {
        Reg top = e->next_register;
        if (item->kind == NODE_ELISION) {
            step_element(e, &control, new_register(e), item == pattern->list, true);
        } else {
            Element element = prepare_element(e, item->kind == NODE_SPREAD ? item->operand : item, declares);
            set_position(e, item->start);
            if (item->kind == NODE_SPREAD) {
                step_rest(e, &control, element.value);
            } else {
                step_element(e, &control, element.value, item == pattern->list, false);
            }
            finish_element(e, &element);
        }
        e->next_register = top;
    }
    pop_control(e);
    Label end = new_label(e);
    EMIT(e, JUMP_TRUE, done, end);
    EMIT(e, ITER_CLOSE, iterator);
    EMIT(e, JUMP, end);
    emit_iterator_handler(e, &control);
    bind_label(e, end);
}

void emit_binding(Emitter *e, Node *target, Reg value, bool declares, const Node *source) {
    if (!emitter_can_recurse(e)) return;
    Reg top = e->next_register;
    if (target->kind == NODE_OBJECT_PATTERN) {
        destructure_object(e, target, value, declares, source);
    } else if (target->kind == NODE_ARRAY_PATTERN) {
        destructure_array(e, target, value, declares, source);
    } else {
        Element element = prepare_element(e, target, declares);
        if (!element.initializer) element.value = value;
        emit_move(e, element.value, value);
        finish_element(e, &element);
    }
    e->next_register = top;
}
