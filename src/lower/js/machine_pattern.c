/* lower/js/machine_pattern.c: destructuring with a `yield` in the pattern, taken apart one element at a time. */
#include "lower/js/machine.h"

/* An element whose target has been evaluated, and which waits for its value. */
typedef struct Element {
    Node *target, *initializer;
    const Code *place; /* NULL for a pattern */
} Element;

static Element prepare_element(Pass *p, Node *node) {
    Element element = node->kind == NODE_DEFAULT ? (Element){node->left, node->right} : (Element){node};
    if (!node_is_pattern(element.target)) element.place = split_place(p, element.target, false);
    return element;
}

static void finish_element(Pass *p, const Element *element, const Code *value) {
    const Node *target = element->target;
    if (element->initializer) {
        State is_given = new_state(p);
        value = save_value(p, value);
        step_jump_if(p, CODE(p, "% !== void 0", value), &is_given);
        const Code *fallback = split_operand(p, element->initializer);
        if (node_is_anonymous_function(element->initializer)) {
            bool names = target->kind == NODE_IDENTIFIER && !target->is_parenthesized;
            fallback = names ? keep_name(p, target->spelling, fallback) : CODE(p, "(0, %)", fallback);
        }
        STEP(p, "% = %;", value, fallback);
        begin_state(p, &is_given);
    }
    if (element->place) {
        STEP(p, "% = %;", element->place, value);
    } else {
        split_binding(p, element->target, value);
    }
}

static void split_object_pattern(Pass *p, Node *pattern, const Code *value) {
    const Code *object = save_value(p, from(p, pattern->start, CODE(p, "$destructurable(%)", value)));
    Code *keys = code_list(p->shop);
    NODE_EACH (property, pattern->list) {
        if (property->kind == NODE_SPREAD) {
            Element element = prepare_element(p, property->operand);
            finish_element(p, &element, CODE(p, "$rest(%, [%])", object, keys));
            break;
        }
        Node *name = property->key;
        const Code *key = name->kind == NODE_KEY ? CODE(p, "\"%\"", name_code(p, name->spelling)) : split_key(p, name);
        code_append_item(p->shop, keys, ", ", key);
        Element element = prepare_element(p, property->value);
        finish_element(p, &element, from(p, property->start, CODE(p, "%[%]", object, key)));
    }
}

static void split_array_pattern(Pass *p, Node *pattern, const Code *value) {
    const Code *cursor = save_value(p, from(p, pattern->start, CODE(p, "$iterate(%)", value)));
    STEP(p, "%.isOpen = true;", cursor);
    Try try;
    begin_try_steps(p, &try, true, true);
    NODE_EACH (item, pattern->list) {
        if (item->kind == NODE_ELISION) {
            STEP(p, "%.step(true);", cursor);
            continue;
        }
        Element element = prepare_element(p, item->kind == NODE_SPREAD ? item->operand : item);
        finish_element(p, &element,
                       item->kind == NODE_SPREAD ? CODE(p, "%.rest()", cursor)
                                                 : CODE(p, "(%.step(), %.value)", cursor, cursor));
    }
    begin_catch_steps(p, &try);
    add_final_step(p, CODE(p, "throw %.abort($context.sent);", cursor));
    begin_finally_steps(p, &try);
    STEP(p, "%.close();", cursor);
    end_try_steps(p, &try);
}

void split_binding(Pass *p, Node *target, const Code *value) {
    if (!can_descend(p, target)) return;
    if (!target->suspends) {
        STEP(p, target->kind == NODE_OBJECT_PATTERN || target->is_parenthesized ? "(% = %);" : "% = %;",
             copy_node(p, target), value);
    } else if (target->kind == NODE_OBJECT_PATTERN) {
        split_object_pattern(p, target, value);
    } else if (target->kind == NODE_ARRAY_PATTERN) {
        split_array_pattern(p, target, value);
    } else {
        value = save_value(p, value);
        STEP(p, "% = %;", split_place(p, target, false), value);
    }
}
