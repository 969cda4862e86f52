/* frontend/syntax/parse_expression.c: operators, calls and property accesses. */
#include "frontend/syntax/parser.h"

static Node *parse_unary(Parser *p);

/* An arrow function is parsed where a primary expression is, but no operator may take it as an operand. */
static bool is_bare_arrow(const Parser *p, const Node *node) {
    return node->kind == NODE_FUNCTION && !node->is_parenthesized && !parser_failed(p) &&
           node->function->summary.kind == SYNTAX_ARROW;
}

static Node *as_operand(Parser *p, Node *node) {
    if (is_bare_arrow(p, node)) parser_fail_at(p, node, "Malformed arrow function parameter list");
    return node;
}

void report_cover_error(Parser *p) {
    if (UNLIKELY(p->cover_error)) parser_fail(p, p->cover_position, p->cover_position + 1, "%s", p->cover_error);
}

Node *parse_enclosed(Parser *p, Node *(*parse)(Parser *p)) {
    bool excluded_in = p->excludes_in;
    p->excludes_in = false;
    Node *node = parse(p);
    p->excludes_in = excluded_in;
    return node;
}

void parse_cover_list(Parser *p, Node *parent, Node **first, TokenKind closer) {
    bool excluded_in = p->excludes_in;
    p->excludes_in = false;
    NodeList list = {first};
    while (before(p, closer)) {
        if (at(p, TOKEN_COMMA) && closer == TOKEN_RIGHT_BRACKET) {
            node_list_add(&list, elision_new(p));
        } else if (at(p, TOKEN_ELLIPSIS)) {
            Node *spread = node_begin(p, NODE_SPREAD);
            spread->operand = parse_cover_assignment(p);
            node_list_add(&list, node_finish(p, spread));
            parent->has_spread = true;
        } else {
            node_list_add(&list, parse_cover_assignment(p));
        }
        parent->has_trailing_comma = eat(p, TOKEN_COMMA);
        if (!parent->has_trailing_comma) break;
    }
    if (!at(p, closer) && !at(p, TOKEN_END) && (parent->kind == NODE_CALL || parent->kind == NODE_NEW)) {
        parser_fail_here(p, "missing ) after argument list");
    }
    p->excludes_in = excluded_in;
    expect(p, closer);
}

static void parse_arguments(Parser *p, Node *call) {
    const char *outer_error = p->cover_error;
    p->cover_error = NULL;
    expect(p, TOKEN_LEFT_PAREN);
    parse_cover_list(p, call, &call->arguments, TOKEN_RIGHT_PAREN);
    report_cover_error(p);
    p->cover_error = outer_error;
}

static Node *parse_member_name(Parser *p, Node *object, uint32_t start) {
    Node *node = node_new(p, at(p, TOKEN_PRIVATE_NAME) ? NODE_PRIVATE_MEMBER : NODE_MEMBER, start);
    node->left = object;
    node->position = here(p);
    if (at(p, TOKEN_PRIVATE_NAME) && object->kind != NODE_SUPER) {
        node->right = parse_private_name(p);
    } else if (token_is_name(p->lexer.token.kind)) {
        node->name = p->lexer.token.name;
        if (node->name->word == WORD_LENGTH) node_note_use(object, USE_LENGTH);
        advance(p);
    } else {
        return parser_unexpected(p);
    }
    return node_finish(p, node);
}

static Node *parse_index(Parser *p, Node *object, uint32_t start) {
    Node *node = node_new(p, NODE_INDEX, start);
    node->left = object;
    node->position = here(p);
    node_note_use(object, USE_ELEMENT);
    advance(p);
    node->right = parse_enclosed(p, parse_expression);
    expect(p, TOKEN_RIGHT_BRACKET);
    return node_finish(p, node);
}

static Node *call_new(Parser *p, NodeKind kind, Node *callee, uint32_t start) {
    Node *node = node_new(p, kind, start);
    if (parser_failed(p)) return node;
    node->callee = callee;
    bool is_named = callee->kind == NODE_IDENTIFIER || callee->kind == NODE_MEMBER || callee->kind == NODE_SUPER;
    node->position = is_named ? callee->position : here(p);
    Node *access = callee->kind == NODE_CHAIN ? callee->operand : callee;
    if (node_is_access(access)) node_note_use(access->left, USE_ANY);
    return node;
}

static Node *parse_call(Parser *p, Node *callee, uint32_t start, bool is_optional) {
    Node *node = call_new(p, NODE_CALL, callee, start);
    if (!parser_failed(p) && callee->kind == NODE_IDENTIFIER && callee->spelling->word == WORD_EVAL && !is_optional) {
        node->is_direct_eval = true;
        binder_note_eval(p);
    }
    parse_arguments(p, node);
    return node_finish(p, node);
}

/* Without `allows_calls`, this is the operand of `new`. */
static Node *parse_suffixes(Parser *p, Node *node, uint32_t start, bool allows_calls) {
    for (bool is_chain = false;;) {
        switch (p->lexer.token.kind) {
        case TOKEN_DOT:
            advance(p);
            node = parse_member_name(p, node, start);
            continue;
        case TOKEN_LEFT_BRACKET: node = parse_index(p, node, start); continue;
        case TOKEN_LEFT_PAREN:
            if (!allows_calls) break;
            node = parse_call(p, node, start, false);
            continue;
        case TOKEN_QUESTION_DOT:
            if (!allows_calls) parser_fail_here(p, "Invalid optional chain from new expression");
            advance(p);
            is_chain = true;
            if (at(p, TOKEN_TEMPLATE)) continue;
            node = at(p, TOKEN_LEFT_PAREN)     ? parse_call(p, node, start, true)
                   : at(p, TOKEN_LEFT_BRACKET) ? parse_index(p, node, start)
                                               : parse_member_name(p, node, start);
            node->is_optional = true;
            continue;
        case TOKEN_TEMPLATE:
            if (is_chain) parser_fail_here(p, "Invalid tagged template on optional chain");
            node = call_new(p, NODE_TAGGED_TEMPLATE, node, start);
            node->arguments = parse_template(p, true);
            node_finish(p, node);
            continue;
        default: break;
        }
        if (!is_chain) return node;
        Node *chain = node_new(p, NODE_CHAIN, start);
        chain->operand = node;
        return node_finish(p, chain);
    }
}

static Node *parse_super(Parser *p, bool allows_calls) {
    Node *node = node_begin(p, NODE_SUPER);
    bool is_call = at(p, TOKEN_LEFT_PAREN);
    bool is_property = at(p, TOKEN_DOT) || at(p, TOKEN_LEFT_BRACKET);
    if (is_call ? !allows_calls || !p->context.allows_super_call : !is_property || !p->context.allows_super_property) {
        parser_fail_at(p, node, "'super' keyword unexpected here");
    }
    binder_refer_implicit(p, IMPLICIT_THIS);
    binder_refer_implicit(p, is_call ? IMPLICIT_NEW_TARGET : IMPLICIT_HOME);
    if (is_call) binder_refer_implicit(p, IMPLICIT_CALLEE);
    return node;
}

static Node *parse_import(Parser *p, bool allows_calls) {
    Node *node = node_begin(p, NODE_IMPORT_CALL);
    if (eat(p, TOKEN_DOT)) {
        if (!eat_word(p, WORD_META)) return parser_unexpected(p);
        node->kind = NODE_IMPORT_META;
        node_finish(p, node);
        p->saw_module_syntax = true;
        if (!p->store->is_module) parser_fail_at(p, node, "Cannot use 'import.meta' outside a module");
        return node;
    }
    if (!at(p, TOKEN_LEFT_PAREN) && !p->store->is_module) {
        p->saw_module_syntax = true;
        parser_fail_at(p, node, "Cannot use import statement outside a module");
    }
    if (!allows_calls) parser_fail_at(p, node, "Cannot use new with import");
    expect(p, TOKEN_LEFT_PAREN);
    node->left = parse_enclosed(p, parse_assignment);
    if (eat(p, TOKEN_COMMA) && !at(p, TOKEN_RIGHT_PAREN)) {
        node->right = parse_enclosed(p, parse_assignment);
        eat(p, TOKEN_COMMA);
    }
    expect(p, TOKEN_RIGHT_PAREN);
    return node_finish(p, node);
}

static Node *parse_member(Parser *p, bool allows_calls);

static Node *parse_new(Parser *p) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    Node *node = node_begin(p, NODE_NEW);
    if (eat(p, TOKEN_DOT)) {
        if (!eat_word(p, WORD_TARGET)) return parser_unexpected(p);
        node->kind = NODE_NEW_TARGET;
        if (!p->context.allows_new_target) parser_fail_at(p, node, "new.target expression is not allowed here");
        binder_refer_implicit(p, IMPLICIT_NEW_TARGET);
    } else {
        node->callee = as_operand(p, parse_member(p, false));
        if (at(p, TOKEN_LEFT_PAREN)) parse_arguments(p, node);
    }
    return node_finish(p, node);
}

/* `async` is followed by a parenthesis: a call, unless an arrow comes after it. */
static NOINLINE Node *parse_async_call_or_arrow(Parser *p) {
    ScopeMark mark = binder_mark(p);
    Node *callee = parse_primary(p);
    Node *call = call_new(p, NODE_CALL, callee, mark.position);
    ScopeMark inside = {mark.position, p->references.count};
    uint32_t parameters_start = here(p);
    advance(p);
    parse_cover_list(p, call, &call->arguments, TOKEN_RIGHT_PAREN);
    if (!at(p, TOKEN_ARROW)) return node_finish(p, call);
    if (call->has_spread && call->has_trailing_comma) parser_unexpected(p);
    return parse_arrow(p, inside, parameters_start, call->arguments, true);
}

static bool at_async_parenthesis(Parser *p) {
    Token next = lexer_peek(&p->lexer);
    return next.kind == TOKEN_LEFT_PAREN && !next.newline_before;
}

static Node *parse_member(Parser *p, bool allows_calls) {
    uint32_t start = here(p);
    Node *node;
    switch (p->lexer.token.kind) {
    case TOKEN_NEW: node = parse_new(p); break;
    case TOKEN_SUPER: node = parse_super(p, allows_calls); break;
    case TOKEN_IMPORT: node = parse_import(p, allows_calls); break;
    default:
        node = at_word(p, WORD_ASYNC) && allows_calls && at_async_parenthesis(p) ? parse_async_call_or_arrow(p)
                                                                                 : parse_primary(p);
        if (is_bare_arrow(p, node)) return node;
    }
    return parse_suffixes(p, node, start, allows_calls);
}

Node *parse_left_hand_side(Parser *p) {
    const char *outer_error = p->cover_error;
    p->cover_error = NULL;
    Node *node = as_operand(p, parse_member(p, true));
    report_cover_error(p);
    p->cover_error = outer_error;
    return node;
}

static void check_delete(Parser *p, const Node *node) {
    if (parser_failed(p)) return;
    Node *operand = node->operand->kind == NODE_CHAIN ? node->operand->operand : node->operand;
    if (operand->kind == NODE_IDENTIFIER && p->context.is_strict) {
        parser_fail_at(p, node, "Delete of an unqualified identifier in strict mode.");
    }
    if (operand->kind == NODE_PRIVATE_MEMBER) parser_fail_at(p, node, "Private fields can not be deleted");
    if (node_is_access(operand)) node_note_use(operand->left, USE_ANY);
}

static NOINLINE Node *parse_prefixed(Parser *p, NodeKind kind) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    TokenKind op = p->lexer.token.kind;
    Node *node = node_begin(p, kind);
    node->op = op;
    if (op == TOKEN_NOT) p->eager_position = here(p);
    node->operand = as_operand(p, parse_unary(p));
    node_finish(p, node);
    if (kind == NODE_UPDATE) {
        node->is_prefix = true;
        check_simple_target(p, node->operand, true, "Invalid left-hand side expression in prefix operation");
    } else if (at(p, TOKEN_POW)) {
        parser_fail_at(p, node,
                       "Unary operator used immediately before exponentiation expression. "
                       "Parenthesis must be used to disambiguate operator precedence");
    }
    if (op == TOKEN_DELETE) check_delete(p, node);
    return node;
}

/* What follows a stray `await` is almost always what it was meant to wait for. */
static NOINLINE void check_misplaced_await(Parser *p) {
    Token next = lexer_peek(&p->lexer);
    bool starts_operand = (next.kind >= TOKEN_NUMBER && next.kind <= TOKEN_STRING) ||
                          (token_is_name(next.kind) && !token_precedences[next.kind] && next.word != WORD_OF);
    if (!p->context.variables || !p->context.variables->depth) p->saw_module_syntax = true;
    if (!starts_operand || next.newline_before) return;
    parser_fail_here(p, "await is only valid in async functions and the top level bodies of modules");
}

static Node *parse_unary(Parser *p) {
    switch (p->lexer.token.kind) {
    case TOKEN_NOT:
    case TOKEN_BIT_NOT:
    case TOKEN_ADD:
    case TOKEN_SUB:
    case TOKEN_TYPEOF:
    case TOKEN_VOID:
    case TOKEN_DELETE: return parse_prefixed(p, NODE_UNARY);
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT: return parse_prefixed(p, NODE_UPDATE);
    default: break;
    }
    if (UNLIKELY(at_word(p, WORD_AWAIT))) {
        if (p->context.await_mode == AWAIT_IS_OPERATOR) {
            p->context.last_suspension = here(p) + 1;
            p->context.function->has_await = true;
            return parse_prefixed(p, NODE_AWAIT);
        }
        check_misplaced_await(p);
    }
    uint32_t start = here(p);
    Node *operand = parse_member(p, true);
    if ((!at(p, TOKEN_INCREMENT) && !at(p, TOKEN_DECREMENT)) || p->lexer.token.newline_before) return operand;
    check_simple_target(p, operand, true, "Invalid left-hand side expression in postfix operation");
    Node *node = node_new(p, NODE_UPDATE, start);
    node->op = p->lexer.token.kind;
    node->operand = operand;
    advance(p);
    return node_finish(p, node);
}

/* `??` does not mix with `||` or `&&` without parentheses. */
static bool mixes_with_nullish(const Node *node, const Node *operand) {
    return operand->kind == NODE_LOGICAL && !operand->is_parenthesized &&
           (node->op == TOKEN_NULLISH) != (operand->op == TOKEN_NULLISH);
}

static int operator_precedence(const Parser *p) {
    return at(p, TOKEN_IN) && p->excludes_in ? 0 : token_precedences[p->lexer.token.kind];
}

/* Takes operators that bind tighter than `floor`. A chain of equals is a loop. */
static Node *parse_binary(Parser *p, int floor) {
    uint32_t start = here(p);
    Node *left;
    if (UNLIKELY(at(p, TOKEN_PRIVATE_NAME))) {
        left = parse_private_name(p);
        if (!at(p, TOKEN_IN) || operator_precedence(p) <= floor) return parser_unexpected(p);
    } else {
        left = parse_unary(p);
    }
    for (int precedence; (precedence = operator_precedence(p)) > floor && !is_bare_arrow(p, left);) {
        if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
        Token op = p->lexer.token;
        Node *node = node_new(p, token_is_logical(op.kind) ? NODE_LOGICAL : NODE_BINARY, start);
        node->op = op.kind;
        node->position = op.start;
        node->left = left;
        advance(p);
        Node *right = node->right = as_operand(p, parse_binary(p, precedence - (op.kind == TOKEN_POW)));
        if (node->kind == NODE_LOGICAL && (mixes_with_nullish(node, left) || mixes_with_nullish(node, right))) {
            const Node *later = mixes_with_nullish(node, left) ? node : right;
            parser_fail(p, later->position, later->position + 2, "Unexpected token '%s'", token_texts[later->op]);
        }
        left = node_finish(p, node);
    }
    return left;
}

static NOINLINE Node *parse_yield(Parser *p) {
    p->context.last_suspension = here(p) + 1;
    Node *node = node_begin(p, NODE_YIELD);
    if (p->lexer.token.newline_before) return node;
    switch (p->lexer.token.kind) {
    case TOKEN_END:
    case TOKEN_RIGHT_PAREN:
    case TOKEN_RIGHT_BRACKET:
    case TOKEN_RIGHT_BRACE:
    case TOKEN_COMMA:
    case TOKEN_COLON:
    case TOKEN_SEMICOLON:
    case TOKEN_IN: return node;
    default:
        node->is_delegating = eat(p, TOKEN_MUL);
        node->operand = parse_assignment(p);
        return node_finish(p, node);
    }
}

static Node *parse_conditional_rest(Parser *p, Node *test, uint32_t start) {
    Node *node = node_new(p, NODE_CONDITIONAL, start);
    advance(p);
    node->test = test;
    node->then = parse_enclosed(p, parse_assignment);
    expect(p, TOKEN_COLON);
    node->otherwise = parse_assignment(p);
    return node_finish(p, node);
}

static Node *parse_assignment_rest(Parser *p, Node *target, uint32_t start) {
    static const char INVALID_TARGET[] = "Invalid left-hand side in assignment";
    TokenKind op = p->lexer.token.kind;
    if (op == TOKEN_ASSIGN) {
        convert_to_target(p, target, INVALID_TARGET);
    } else {
        check_simple_target(p, target, !token_is_logical(token_without_assignment(op)), INVALID_TARGET);
    }
    Node *node = node_new(p, NODE_ASSIGN, start);
    node->op = op;
    node->position = here(p);
    advance(p);
    node->left = target;
    node->right = parse_assignment(p);
    return node_finish(p, node);
}

ALWAYS_INLINE Node *parse_assignment_or_cover(Parser *p, bool may_be_pattern) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    if (at_word(p, WORD_YIELD) && p->context.is_generator) return parse_yield(p);
    const char *outer_error = p->cover_error;
    uint32_t outer_position = p->cover_position, start = here(p);
    p->cover_error = NULL;
    Node *node = parse_binary(p, 0);
    if (at(p, TOKEN_QUESTION) && !is_bare_arrow(p, node)) {
        node = parse_conditional_rest(p, node, start);
    } else if (token_is_assignment(p->lexer.token.kind)) {
        node = parse_assignment_rest(p, node, start);
    }
    if (!may_be_pattern || (node->kind != NODE_OBJECT && node->kind != NODE_ARRAY)) report_cover_error(p);
    if (outer_error) {
        p->cover_error = outer_error;
        p->cover_position = outer_position;
    }
    return node;
}

Node *parse_cover_assignment(Parser *p) {
    return parse_assignment_or_cover(p, true);
}

Node *parse_assignment(Parser *p) {
    return parse_assignment_or_cover(p, false);
}

Node *parse_sequence_rest(Parser *p, Node *first, uint32_t start) {
    if (!at(p, TOKEN_COMMA)) return first;
    Node *node = node_new(p, NODE_SEQUENCE, start);
    NodeList list = {&node->list};
    node_list_add(&list, first);
    while (eat(p, TOKEN_COMMA)) node_list_add(&list, parse_assignment(p));
    return node_finish(p, node);
}

Node *parse_expression(Parser *p) {
    uint32_t start = here(p);
    return parse_sequence_rest(p, parse_assignment(p), start);
}
