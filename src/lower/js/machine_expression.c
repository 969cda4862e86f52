/* lower/js/machine_expression.c: splitting an expression at each `yield`. Whatever is evaluated before one is saved in
 * a temporary, so the order stays the same. */
#include "base/unicode.h"
#include "lower/js/machine.h"

/* Whether evaluating it later gives the same, and does nothing else. */
static bool can_wait(const Node *node) {
    if (node->kind == NODE_IDENTIFIER) {
        const Binding *binding = node->binding;
        bool is_checked = binding && binding->relocation && binding->relocation->is_checked;
        return binding && !binding->is_assigned && !is_checked &&
               (binding->kind != BINDING_VAR || binding->is_function) && !binding->is_initialized;
    }
    return node->kind <= NODE_TEMPLATE_CHUNK || node->kind == NODE_THIS || node->kind == NODE_SUPER ||
           node->kind == NODE_PRIVATE_NAME || node->kind == NODE_ELISION || node->kind == NODE_FUNCTION;
}

const Code *split_operand(Pass *p, Node *node) {
    const Code *code = split_expression(p, node);
    return node->kind == NODE_YIELD ? code : with_parentheses(p, node, code);
}

/* A temporary must not lend its name to a function. */
static const Code *anonymous(Pass *p, const Node *node, const Code *code) {
    return node_is_anonymous_function(node) ? CODE(p, "(0, %)", code) : code;
}

const Code *split_and_save(Pass *p, Node *node) {
    const Code *code = split_operand(p, node);
    bool is_saved =
        node->suspends && (node->kind == NODE_LOGICAL || node->kind == NODE_CONDITIONAL || node->kind == NODE_CHAIN);
    bool is_stable = can_wait(node) && node->kind != NODE_REGEXP && node->kind != NODE_FUNCTION &&
                     (!p->machine->with_depth || node->kind != NODE_IDENTIFIER);
    return is_saved || is_stable ? code : save_value(p, anonymous(p, node, code));
}

void split_effect(Pass *p, Node *node) {
    if (node->kind == NODE_SEQUENCE && node->suspends) {
        NODE_EACH (item, node->list) split_effect(p, item);
        return;
    }
    const Code *code = split_expression(p, node);
    bool is_done = node->kind == NODE_YIELD || node->kind == NODE_LOGICAL || node->kind == NODE_CONDITIONAL;
    if ((is_done && node->suspends) || lowering_failed(p->shop)) return;
    const Node *first = node;
    while (first->kind >= NODE_FIRST_PARENT && first->children[0] && first->children[0]->start == node->start)
        first = first->children[0];
    bool looks_like_statement = code_first_unit(code, p->source) == '{' || first->kind == NODE_FUNCTION ||
                                first->kind == NODE_CLASS ||
                                (first->kind == NODE_IDENTIFIER && first->spelling->word == WORD_LET);
    STEP(p, looks_like_statement ? "(%);" : "%;", code);
}

void split_branch(Pass *p, Node *node, bool when, State *state) {
    if (node->kind == NODE_TRUE && !when) return;
    const Code *test = split_expression(p, node);
    bool is_simple =
        node->kind < NODE_FIRST_PARENT || node_is_access(node) || node->kind == NODE_CALL || node->kind == NODE_YIELD;
    step_jump_if(p, when ? test : CODE(p, is_simple ? "!%" : "!(%)", test), state);
}

const Code *split_key(Pass *p, Node *key) {
    return key->kind <= NODE_FALSE ? copy_node(p, key) : save_value(p, CODE(p, "$key(%)", split_operand(p, key)));
}

static const Code *split_yield(Pass *p, Node *node) {
    State resumed = new_state(p);
    const Code *value = node->operand ? CODE(p, ", %", split_operand(p, node->operand)) : NULL;
    const Code *call =
        CODE(p, node->is_delegating ? "$context.delegate(%%)" : "$context.suspend(%%)", state_number(&resumed), value);
    add_final_step(p, from(p, node->start, CODE(p, "return %;", call)));
    begin_state(p, &resumed);
    return from(p, node->start, TEXT(p, "$context.sent"));
}

static const Code *is_nullish(Pass *p, const Code *value) {
    return CODE(p, "% === null || % === void 0", value, value);
}

/* Jumps where the operator would not go on to its right side. */
static void short_circuit(Pass *p, TokenKind op, const Code *value, State *state) {
    step_jump_if(p,
                 op == TOKEN_OR    ? value
                 : op == TOKEN_AND ? CODE(p, "!%", value)
                                   : CODE(p, "!(%)", is_nullish(p, value)),
                 state);
}

static void split_into(Pass *p, Node *node, const Code *variable) {
    STEP(p, "% = %;", variable, anonymous(p, node, split_operand(p, node)));
}

static const Code *split_logical(Pass *p, Node *node) {
    const Code *result = new_temporary(p);
    State done = new_state(p);
    split_into(p, node->left, result);
    short_circuit(p, node->op, result, &done);
    split_into(p, node->right, result);
    begin_state(p, &done);
    return result;
}

static const Code *split_conditional(Pass *p, Node *node) {
    const Code *result = new_temporary(p);
    State otherwise = new_state(p), done = new_state(p);
    split_branch(p, node->test, false, &otherwise);
    split_into(p, node->then, result);
    step_jump(p, &done);
    begin_state(p, &otherwise);
    split_into(p, node->otherwise, result);
    begin_state(p, &done);
    return result;
}

/* Evaluates an element of a list now, for a `yield` that comes later. */
static const Code *save_element(Pass *p, Node *node, const Node *parent) {
    if (node->kind == NODE_SPREAD) {
        return CODE(p, "...%",
                    save_value(p, CODE(p, parent->kind == NODE_OBJECT ? "{ ...% }" : "[...%]",
                                       split_operand(p, node->operand))));
    }
    if (node->kind == NODE_TEMPLATE_CHUNK || node->kind == NODE_ELISION || node->kind == NODE_FUNCTION)
        return copy_node(p, node);
    return parent->kind == NODE_TEMPLATE && !parent->is_computed
               ? save_value(p, CODE(p, "`%{%}`", code_name(p->shop, chars_from_ascii("$")), split_operand(p, node)))
               : split_and_save(p, node);
}

static const Node *last_suspending_child(const Node *node) {
    const Node *last = NULL;
    NODE_EACH_CHILD (child, node) last = child->suspends ? child : last;
    return last;
}

/* For a node that evaluates each of its children in order, from `first_list` on. Returns the text from `start`. */
static const Code *split_in_order(Pass *p, Node *node, int first_list, uint32_t start) {
    const Node *last = last_suspending_child(node);
    Splice splice = {.cursor = start};
    for (size_t list = first_list; list < COUNT_OF(node->children); list++) {
        NODE_EACH (child, node->children[list]) {
            bool is_early = last && child->start < last->start;
            /* What stands for a `yield` needs no parentheses. */
            bool sheds = child->kind == NODE_YIELD && child->is_parenthesized &&
                         chars_at(p->source, child->start - 1) == '(' && chars_at(p->source, child->end) == ')' &&
                         !is_ascii_letter(chars_at(p->source, child->start - 2)) &&
                         !is_ascii_letter(chars_at(p->source, child->end + 1));
            splice_range(p, &splice, child->start - sheds, child->end + sheds,
                         is_early ? save_element(p, child, node) : split_expression(p, child));
        }
    }
    return splice_finish(p, &splice, node->end);
}

/* `skipped` is where a `?.` goes, and is NULL outside an optional chain. */
static const Code *split_link(Pass *p, Node *node, State *skipped, const Code **receiver);

static bool has_optional_link(const Node *node) {
    for (; node_is_access(node) || node->kind == NODE_CALL; node = node->left) {
        if (node->is_optional) return true;
        if (node->left->is_parenthesized) break;
    }
    return false;
}

/* The object of an access, or a callee that is none, as a value that lasts. */
static const Code *split_base(Pass *p, Node *node, State *skipped) {
    if (skipped && has_optional_link(node)) return save_value(p, split_link(p, node, skipped, NULL));
    const Code *base = split_and_save(p, node);
    return node->kind == NODE_NUMBER ? CODE(p, "(%)", base) : base;
}

static const Code *access_code(Pass *p, const Node *node, const Code *object, const Code *key) {
    if (node->kind == NODE_INDEX) return CODE(p, "%%", object, from(p, node->position, CODE(p, "[%]", key)));
    return CODE(p, "%.%", object, code_source(p->shop, node->position, node->end));
}

static const Code *split_access(Pass *p, Node *node, State *skipped, const Code **receiver) {
    const Code *object = split_base(p, node->left, skipped);
    if (node->is_optional) step_jump_if(p, is_nullish(p, object), skipped);
    if (receiver) *receiver = node->left->kind == NODE_SUPER ? TEXT(p, "this") : object;
    return access_code(p, node, object, node->kind == NODE_INDEX ? split_operand(p, node->right) : NULL);
}

static const Code *split_chain(Pass *p, Node *node, const char *format, const char *otherwise, bool binds) {
    State skipped = new_state(p);
    const Code *result = save_value(p, TEXT(p, otherwise)), *receiver = NULL;
    const Code *value = split_link(p, node->operand, &skipped, binds ? &receiver : NULL);
    STEP(p, format, result, receiver ? CODE(p, "$bind(%, %)", value, receiver) : value);
    begin_state(p, &skipped);
    return result;
}

/* A function that can be called later with the receiver that it has now. */
static const Code *split_callee(Pass *p, Node *node, State *skipped) {
    if (node->kind == NODE_CHAIN) return split_chain(p, node, "% = %;", "void 0", true);
    if (node->kind == NODE_IDENTIFIER && p->machine->with_depth)
        refuse(p, node, "a call under `with` that suspends in its arguments");
    if (!node_is_access(node)) return split_base(p, node, skipped);
    const Code *receiver, *method = split_access(p, node, skipped, &receiver);
    return save_value(p, CODE(p, "$bind(%, %)", method, receiver));
}

static const Code *split_call(Pass *p, Node *node, State *skipped) {
    const Code *callee = split_callee(p, node->callee, skipped);
    if (node->is_optional) step_jump_if(p, is_nullish(p, callee), skipped);
    if (node->kind == NODE_TAGGED_TEMPLATE) {
        node->arguments->is_computed = true; /* its values are not converted to strings */
        return CODE(p, "%%", from(p, node->position, callee),
                    split_in_order(p, node->arguments, 0, node->arguments->start));
    }
    uint32_t open = skip_trivia(p->source, node->callee->end);
    while (chars_at(p->source, open) != '(') open = skip_trivia(p->source, open + 1);
    return CODE(p, "%%", from(p, node->position, callee), split_in_order(p, node, 1, open));
}

static const Code *split_link(Pass *p, Node *node, State *skipped, const Code **receiver) {
    if (!can_descend(p, node)) return TEXT(p, "");
    return node->kind == NODE_CALL ? split_call(p, node, skipped) : split_access(p, node, skipped, receiver);
}

const Code *split_place(Pass *p, Node *node, bool is_also_read) {
    if (node->kind == NODE_CALL) refuse(p, node, "an assignment to a call that suspends");
    if (!node_is_access(node)) return copy_node(p, node);
    const Code *object = split_base(p, node->left, NULL);
    if (node->kind != NODE_INDEX) return access_code(p, node, object, NULL);
    const Code *key = split_and_save(p, node->right);
    if (is_also_read && node->right->kind > NODE_FALSE) {
        key =
            save_value(p, node->left->kind == NODE_SUPER ? CODE(p, "$key(%)", key)
                                                         : CODE(p, "% ? % : $key(%)", is_nullish(p, object), key, key));
    }
    return access_code(p, node, object, key);
}

static const Code *split_assignment(Pass *p, Node *node) {
    Node *target = node->left;
    if (node_is_pattern(target) && target->suspends) {
        const Code *value = save_value(p, anonymous(p, node->right, split_operand(p, node->right)));
        split_binding(p, target, value);
        return value;
    }
    if (!node->right->suspends) {
        const Code *place = split_operand(p, target);
        return CODE(p, "% % %", place,
                    from(p, node->position, code_name(p->shop, chars_from_ascii(token_texts[node->op]))),
                    copy_operand(p, node->right));
    }
    const Code *place = split_place(p, target, node->op != TOKEN_ASSIGN),
               *equals = from(p, node->position, TEXT(p, "="));
    if (node->op == TOKEN_ASSIGN)
        return CODE(p, "% % %", place, equals, named_value(p, target, node->right, split_operand(p, node->right)));
    TokenKind op = token_without_assignment(node->op);
    const Code *old = save_value(p, place);
    if (!token_is_logical(op)) {
        const Code *sign = from(p, node->position, code_name(p->shop, chars_from_ascii(token_texts[op])));
        return CODE(p, "% = % % (%)", place, old, sign, split_expression(p, node->right));
    }
    State done = new_state(p);
    short_circuit(p, op, old, &done);
    STEP(p, "% = % % %;", old, place, equals, named_value(p, target, node->right, split_operand(p, node->right)));
    begin_state(p, &done);
    return old;
}

/* A class is evaluated now, and must get the name that its place in the literal would give it. */
static const Code *save_property_value(Pass *p, Node *property, const Code *key) {
    Node *value = property->value;
    if (value->kind != NODE_CLASS || value->id || property->op == PROPERTY_PROTO)
        return save_element(p, value, property);
    if (!key)
        key = property->key->kind == NODE_KEY ? CODE(p, "\"%\"", name_code(p, property->key->spelling))
                                              : source_of(p, property->key);
    return save_value(p, CODE(p, "({ [%]: % })[%]", key, split_operand(p, value), key));
}

static void split_property(Pass *p, Splice *splice, Node *property, bool is_early) {
    const Code *key = NULL;
    if (property->is_computed)
        key = is_early || property->value->suspends ? split_key(p, property->key) : split_expression(p, property->key);
    if (property->op >= PROPERTY_METHOD) {
        splice_member(p, splice, property, NULL, key);
    } else if (property->op == PROPERTY_SHORTHAND) {
        const char *format = property->key->spelling->word == WORD_PROTO ? "[\"%\"]: %" : "%: %";
        splice_range(p, splice, property->start, property->end,
                     CODE(p, format, source_of(p, property->key), split_and_save(p, property->value)));
    } else {
        splice_range(p, splice, property->key->start, property->key->end, key);
        const Code *value = is_early ? save_property_value(p, property, key) : split_expression(p, property->value);
        splice_range(p, splice, property->value->start, property->value->end, value);
    }
}

static const Code *split_object(Pass *p, Node *node) {
    const Node *last = last_suspending_child(node);
    Splice splice = {.cursor = node->start};
    NODE_EACH (property, node->list) {
        bool is_early = property->start < last->start;
        if (property->kind == NODE_SPREAD) {
            splice_range(p, &splice, property->start, property->end,
                         is_early ? save_element(p, property, node) : split_expression(p, property));
        } else if (is_early || property == last || property->op >= PROPERTY_METHOD) {
            split_property(p, &splice, property, is_early);
        } else {
            splice_child(p, &splice, property);
        }
    }
    return splice_finish(p, &splice, node->end);
}

/* What is evaluated ahead of a class cannot see the class's own names. */
static void check_independent(Pass *p, const Node *node, const ClassDefinition *class) {
    bool is_name = node->kind == NODE_IDENTIFIER || node->kind == NODE_PRIVATE_NAME;
    if (is_name && node->binding &&
        (node->binding->scope == class->scope || node->binding->scope == class->name_scope)) {
        refuse(p, node, "a class that uses its own names before it suspends");
    }
    if (can_descend(p, node))
        NODE_EACH_CHILD (child, node) check_independent(p, child, class);
}

static const Code *split_class(Pass *p, Node *node) {
    const Node *last = last_suspending_child(node), *previous = NULL;
    Splice splice = {.cursor = node->start};
    if (node->heritage) {
        check_independent(p, node->heritage, node->definition);
        splice_range(p, &splice, node->heritage->start, node->heritage->end, split_and_save(p, node->heritage));
    }
    NODE_EACH (member, node->members) {
        bool is_early = member->is_computed && member->start <= last->start;
        if (is_early) check_independent(p, member->key, node->definition);
        splice_member(p, &splice, member, previous, is_early ? split_key(p, member->key) : NULL);
        previous = member;
    }
    return splice_finish(p, &splice, node->end);
}

const Code *split_expression(Pass *p, Node *node) {
    if (!node->suspends || !can_descend(p, node)) return copy_node(p, node);
    switch (node->kind) {
    case NODE_YIELD: return split_yield(p, node);
    case NODE_LOGICAL: return split_logical(p, node);
    case NODE_CONDITIONAL: return split_conditional(p, node);
    case NODE_ASSIGN: return split_assignment(p, node);
    case NODE_OBJECT: return split_object(p, node);
    case NODE_CLASS:
    case NODE_CLASS_DECLARATION: return split_class(p, node);
    case NODE_CHAIN: return split_chain(p, node, "% = %;", "void 0", false);
    case NODE_CALL:
    case NODE_TAGGED_TEMPLATE:
        if (last_suspending_child(node) != node->callee || node->callee->kind == NODE_CHAIN ||
            !node_is_access(node->callee))
            return split_call(p, node, NULL);
        break;
    case NODE_UNARY:
        if (node->op == TOKEN_DELETE && node->operand->kind == NODE_CHAIN)
            return split_chain(p, node->operand, "% = delete %;", "true", false);
        if (node->op == TOKEN_DELETE && !node_is_access(node->operand))
            return CODE(p, "(%, true)", split_operand(p, node->operand));
        break;
    case NODE_SEQUENCE:
        for (node = node->list; node->next; node = node->next) split_effect(p, node);
        return CODE(p, "(0, %)", split_operand(p, node));
    default: break;
    }
    return split_in_order(p, node, 0, node->start);
}
