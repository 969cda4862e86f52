/* frontend/syntax/parse_pattern.c: identifiers, binding patterns, and expressions that turn out to be patterns. */
#include "frontend/syntax/parser.h"

static const char INVALID_TARGET[] = "Invalid destructuring assignment target";
static const char REST_NOT_LAST[] = "Rest element must be last element";

void check_identifier(Parser *p, const Node *identifier) {
    if (parser_failed(p)) return;
    WordId word = identifier->spelling->word;
    if (LIKELY(word == WORD_NONE)) return;
    if (word == WORD_AWAIT) {
        if (p->context.await_mode != AWAIT_IS_NAME) parser_fail_at(p, identifier, "Unexpected reserved word");
        p->context.last_await_name = identifier->start + 1;
    } else if (p->context.is_strict && word_is_reserved_when_strict(word)) {
        parser_fail_at(p, identifier, "Unexpected strict mode reserved word");
    } else if (word == WORD_YIELD && p->context.is_generator) {
        parser_fail_at(p, identifier, "Unexpected identifier 'yield'");
    } else if (word == WORD_ARGUMENTS && !p->context.allows_arguments) {
        parser_fail_at(p, identifier,
                       "'arguments' is not allowed in class field initializer or static initialization block");
    }
}

static void check_writable(Parser *p, const Node *identifier) {
    if (parser_failed(p) || !p->context.is_strict) return;
    WordId word = identifier->spelling->word;
    if (word == WORD_EVAL || word == WORD_ARGUMENTS) {
        parser_fail_at(p, identifier, "Unexpected eval or arguments in strict mode");
    }
}

void check_binding_identifier(Parser *p, const Node *identifier) {
    check_writable(p, identifier);
    check_identifier(p, identifier);
}

Node *parse_binding_identifier(Parser *p) {
    if (!at(p, TOKEN_IDENTIFIER)) return parser_unexpected(p);
    Name *name = p->lexer.token.name;
    Node *node = node_begin(p, NODE_IDENTIFIER);
    node->spelling = name;
    check_binding_identifier(p, node);
    return node;
}

static Node *parse_default(Parser *p, Node *target) {
    if (!eat(p, TOKEN_ASSIGN)) return target;
    Node *node = node_new(p, NODE_DEFAULT, target->start);
    node->left = target;
    node->right = parse_enclosed(p, parse_assignment);
    return node_finish(p, node);
}

static Node *parse_rest(Parser *p, Node *(*parse_target)(Parser *p), TokenKind closer) {
    Node *node = node_begin(p, NODE_SPREAD);
    node->operand = parse_target(p);
    node_finish(p, node);
    if (!at(p, closer)) {
        parser_fail_at(p, node,
                       closer == TOKEN_RIGHT_PAREN ? "Rest parameter must be last formal parameter" : REST_NOT_LAST);
    }
    return node;
}

Node *parse_binding_elements(Parser *p, TokenKind closer) {
    Node *first = NULL;
    NodeList list = {&first};
    while (before(p, closer)) {
        if (at(p, TOKEN_COMMA) && closer == TOKEN_RIGHT_BRACKET) {
            node_list_add(&list, elision_new(p));
        } else if (at(p, TOKEN_ELLIPSIS)) {
            node_list_add(&list, parse_rest(p, parse_binding_target, closer));
        } else {
            node_list_add(&list, parse_default(p, parse_binding_target(p)));
        }
        if (!at(p, closer)) expect(p, TOKEN_COMMA);
    }
    return first;
}

static Node *parse_binding_property(Parser *p) {
    if (at(p, TOKEN_ELLIPSIS)) return parse_rest(p, parse_binding_identifier, TOKEN_RIGHT_BRACE);
    Node *property = node_new(p, NODE_PROPERTY, here(p));
    Token first = p->lexer.token;
    parse_property_key(p, property, false);
    if (first.kind != TOKEN_IDENTIFIER || at(p, TOKEN_COLON)) {
        expect(p, TOKEN_COLON);
        property->value = parse_default(p, parse_binding_target(p));
        return node_finish(p, property);
    }
    Node *identifier = node_finish(p, node_new(p, NODE_IDENTIFIER, first.start));
    identifier->spelling = first.name;
    check_binding_identifier(p, identifier);
    property->op = PROPERTY_SHORTHAND;
    property->value = parse_default(p, identifier);
    return node_finish(p, property);
}

Node *parse_binding_target(Parser *p) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    if (at(p, TOKEN_LEFT_BRACKET)) {
        Node *node = node_begin(p, NODE_ARRAY_PATTERN);
        node->list = parse_binding_elements(p, TOKEN_RIGHT_BRACKET);
        expect(p, TOKEN_RIGHT_BRACKET);
        return node_finish(p, node);
    }
    if (!at(p, TOKEN_LEFT_BRACE)) return parse_binding_identifier(p);
    Node *node = node_begin(p, NODE_OBJECT_PATTERN);
    NodeList list = {&node->list};
    while (before(p, TOKEN_RIGHT_BRACE)) {
        node->has_spread = at(p, TOKEN_ELLIPSIS);
        node_list_add(&list, parse_binding_property(p));
        if (!at(p, TOKEN_RIGHT_BRACE)) expect(p, TOKEN_COMMA);
    }
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, node);
}

void check_simple_target(Parser *p, Node *node, bool allows_call, const char *message) {
    if (parser_failed(p)) return;
    if (node->kind == NODE_IDENTIFIER) {
        check_writable(p, node);
        node->is_assigned = true;
    } else if (node_is_access(node)) {
        node_note_use(node->left, USE_ANY);
    } else if (node->kind != NODE_CALL || !allows_call || p->context.is_strict || node->callee->kind == NODE_SUPER) {
        parser_fail_at(p, node, "%s", message);
    }
}

static void convert(Parser *p, Node *node, bool is_binding);

static void convert_element(Parser *p, Node *node, bool is_binding) {
    if (node->kind == NODE_ASSIGN && node->op == TOKEN_ASSIGN && !node->is_parenthesized) node->kind = NODE_DEFAULT;
    if (node->kind != NODE_ELISION) convert(p, node->kind == NODE_DEFAULT ? node->left : node, is_binding);
}

/* `parent` is NULL for parameters. */
static void convert_list(Parser *p, const Node *parent, Node *list, bool is_binding) {
    for (Node *item = list; item && !parser_failed(p); item = item->next) {
        if (item->kind == NODE_SPREAD) {
            bool is_nested = item->operand->kind != NODE_IDENTIFIER && !node_is_access(item->operand);
            if (item->next || (parent && parent->has_trailing_comma)) parser_fail_at(p, item, REST_NOT_LAST);
            if (is_nested && parent && parent->kind == NODE_OBJECT_PATTERN) {
                parser_fail_at(p, item, "`...` must be followed by an assignable reference in assignment contexts");
            }
            convert(p, item->operand, is_binding);
        } else if (item->kind != NODE_PROPERTY) {
            convert_element(p, item, is_binding);
        } else if (item->op <= PROPERTY_PROTO) {
            if (item->op == PROPERTY_PROTO) item->op = PROPERTY_VALUE;
            convert_element(p, item->value, is_binding);
        } else {
            parser_fail_at(p, item, INVALID_TARGET);
        }
    }
}

static void convert(Parser *p, Node *node, bool is_binding) {
    if (STACK_EXHAUSTED(p->stack_limit)) parser_give_up(p, SYNTAX_TOO_DEEP);
    if (parser_failed(p)) return;
    if (node->kind == NODE_ARRAY && !node->is_parenthesized) node->kind = NODE_ARRAY_PATTERN;
    if (node->kind == NODE_OBJECT && !node->is_parenthesized) node->kind = NODE_OBJECT_PATTERN;
    if (node_is_pattern(node)) {
        convert_list(p, node, node->list, is_binding);
    } else if (!is_binding) {
        check_simple_target(p, node, false, INVALID_TARGET);
    } else if (node->kind == NODE_IDENTIFIER && !node->is_parenthesized) {
        check_writable(p, node);
        node->is_assigned = false;
    } else {
        parser_fail_at(p, node, INVALID_TARGET);
    }
}

void convert_to_target(Parser *p, Node *node, const char *message) {
    if ((node->kind == NODE_ARRAY || node->kind == NODE_OBJECT) && !node->is_parenthesized) {
        convert(p, node, false);
        p->cover_error = NULL;
    } else {
        check_simple_target(p, node, true, message);
    }
}

void convert_to_parameters(Parser *p, Node *list) {
    convert_list(p, NULL, list, true);
    p->cover_error = NULL;
}

bool visit_bound_names(Parser *p, Node *pattern, IdentifierVisitor visit, void *data) {
    if (STACK_EXHAUSTED(p->stack_limit)) parser_give_up(p, SYNTAX_TOO_DEEP);
    if (parser_failed(p)) return false;
    switch (pattern->kind) {
    case NODE_IDENTIFIER: visit(p, pattern, data); return false;
    case NODE_DEFAULT: visit_bound_names(p, pattern->left, visit, data); return true;
    case NODE_SPREAD: return visit_bound_names(p, pattern->operand, visit, data);
    case NODE_PROPERTY: return visit_bound_names(p, pattern->value, visit, data) || pattern->is_computed;
    case NODE_ELISION: return false;
    default: {
        bool has_expression = false;
        NODE_EACH (item, pattern->list) has_expression |= visit_bound_names(p, item, visit, data);
        return has_expression;
    }
    }
}
