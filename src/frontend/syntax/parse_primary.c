/* frontend/syntax/parse_primary.c: names, literals and parentheses. */
#include "frontend/syntax/parser.h"
#include "regexp/regexp.h"

static Node *parse_name(Parser *p, NodeKind kind) {
    Name *name = p->lexer.token.name;
    Node *node = node_begin(p, kind);
    node->spelling = name;
    return node;
}

static Node *refer_to(Parser *p, Node *node) {
    binder_refer(p, (Reference){.name = node->spelling, .node = node, .position = node->start});
    return node;
}

Node *parse_private_name(Parser *p) {
    return refer_to(p, parse_name(p, NODE_PRIVATE_NAME));
}

static Node *parse_literal(Parser *p) {
    Token token = p->lexer.token;
    if (UNLIKELY(token.is_legacy_octal && p->context.is_strict)) {
        parser_fail_here(p, "Octal %s are not allowed in strict mode.",
                         token.kind == TOKEN_STRING ? "escape sequences" : "literals");
    }
    Node *node = node_begin(p, token.kind == TOKEN_STRING   ? NODE_STRING
                               : token.kind == TOKEN_NUMBER ? NODE_NUMBER
                                                            : NODE_BIGINT);
    if (token.kind == TOKEN_NUMBER) node->number = token.number;
    return node;
}

static Node *parse_regexp(Parser *p) {
    lexer_rescan_regexp(&p->lexer);
    Token token = p->lexer.token;
    if (!parser_failed(p) && p->request->goal != GOAL_LAZY_FUNCTION) {
        Chars source = p->store->source;
        Chars pattern = chars_slice(source, token.start + 1, token.flags_start - 1);
        unsigned flags;
        if (!regexp_parse_flags(chars_slice(source, token.flags_start, token.end), &flags)) {
            parser_fail(p, token.flags_start, token.end, "Invalid regular expression flags");
            return parser_give_up(p, SYNTAX_INVALID);
        }
        const char *error = regexp_check(p->store->memory, p->stack_limit, pattern, flags);
        if (error == REGEXP_ERROR_MEMORY) return parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
        if (error == REGEXP_ERROR_STACK) return parser_give_up(p, SYNTAX_TOO_DEEP);
        if (error) {
            parser_fail_here(p, "Invalid regular expression: %s: %s",
                             lexer_quote(&p->lexer, chars_slice(source, token.start, token.end)), error);
        }
    }
    Node *node = node_begin(p, NODE_REGEXP);
    node->position = token.flags_start;
    return node;
}

Node *parse_template(Parser *p, bool is_tagged) {
    Node *node = node_new(p, NODE_TEMPLATE, here(p));
    NodeList list = {&node->list};
    while (at(p, TOKEN_TEMPLATE)) {
        Token token = p->lexer.token;
        if (token.has_invalid_escape && !is_tagged) parser_fail_here(p, "Invalid escape sequence in template string");
        Node *chunk = node_begin(p, NODE_TEMPLATE_CHUNK);
        chunk->start = token.start + 1;
        chunk->end = token.end - (token.is_template_tail ? 1 : 2);
        chunk->has_invalid_escape = token.has_invalid_escape;
        node_list_add(&list, chunk);
        if (token.is_template_tail) break;
        node_list_add(&list, parse_enclosed(p, parse_expression));
        if (!at(p, TOKEN_RIGHT_BRACE)) return parser_unexpected(p);
        lexer_rescan_template(&p->lexer);
    }
    return node_finish(p, node);
}

void parse_property_key(Parser *p, Node *property, bool allows_private) {
    TokenKind kind = p->lexer.token.kind;
    if (token_is_name(kind)) {
        property->key = parse_name(p, NODE_KEY);
    } else if (kind == TOKEN_STRING || kind == TOKEN_NUMBER || kind == TOKEN_BIGINT) {
        property->key = parse_literal(p);
    } else if (kind == TOKEN_PRIVATE_NAME && allows_private) {
        property->key = parse_name(p, NODE_PRIVATE_NAME);
    } else {
        expect(p, TOKEN_LEFT_BRACKET);
        property->is_computed = true;
        property->key = parse_enclosed(p, parse_assignment);
        expect(p, TOKEN_RIGHT_BRACKET);
    }
}

bool property_is_named(Parser *p, const Node *property, WordId word) {
    if (parser_failed(p) || property->is_computed) return false;
    const Node *key = property->key;
    if (key->kind == NODE_NUMBER || key->kind == NODE_BIGINT) return false;
    Name *name = ast_key_name(p->store, key);
    if (!name) parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
    return name && name->word == word;
}

bool token_starts_key(TokenKind kind) {
    return token_is_name(kind) || kind == TOKEN_STRING || kind == TOKEN_NUMBER || kind == TOKEN_BIGINT ||
           kind == TOKEN_PRIVATE_NAME || kind == TOKEN_LEFT_BRACKET;
}

bool parse_method_or_key(Parser *p, Node *property, const Node *class) {
    uint32_t start = here(p);
    SyntaxKind kind = SYNTAX_METHOD;
    bool is_async = false;
    if (at_word(p, WORD_ASYNC)) {
        Token next = lexer_peek(&p->lexer);
        is_async = !next.newline_before && (token_starts_key(next.kind) || next.kind == TOKEN_MUL);
    } else if ((at_word(p, WORD_GET) || at_word(p, WORD_SET)) && token_starts_key(lexer_peek(&p->lexer).kind)) {
        kind = at_word(p, WORD_GET) ? SYNTAX_GETTER : SYNTAX_SETTER;
    }
    if (is_async || kind != SYNTAX_METHOD) advance(p);
    bool is_generator = kind == SYNTAX_METHOD && eat(p, TOKEN_MUL);
    parse_property_key(p, property, class != NULL);
    bool is_special = is_async || is_generator || kind != SYNTAX_METHOD;
    if (!is_special && !at(p, TOKEN_LEFT_PAREN)) return false;

    property->op = kind == SYNTAX_GETTER ? PROPERTY_GETTER : kind == SYNTAX_SETTER ? PROPERTY_SETTER : PROPERTY_METHOD;
    if (class && !property->is_static && property_is_named(p, property, WORD_CONSTRUCTOR)) {
        if (is_special) {
            parser_fail_at(p, property->key, "Class constructor may not be %s",
                           is_async       ? "an async method"
                           : is_generator ? "a generator"
                                          : "an accessor");
        }
        property->op = PROPERTY_CONSTRUCTOR;
        kind = class->heritage ? SYNTAX_DERIVED_CONSTRUCTOR : SYNTAX_BASE_CONSTRUCTOR;
    }
    Node *method = property->value = function_node_new(p, NODE_FUNCTION, kind, start);
    method->function->summary.is_async = is_async;
    method->function->summary.is_generator = is_generator;
    method->start = here(p);
    parse_function_rest(p, method);
    return true;
}

static void note_cover_error(Parser *p, uint32_t position, const char *message) {
    if (p->cover_error) return;
    p->cover_error = message;
    p->cover_position = position;
}

static Node *parse_shorthand_value(Parser *p, const Token *token) {
    if (token->kind != TOKEN_IDENTIFIER) return parser_unexpected(p);
    Node *identifier = node_finish(p, node_new(p, NODE_IDENTIFIER, token->start));
    identifier->spelling = token->name;
    check_identifier(p, identifier);
    refer_to(p, identifier);
    if (!at(p, TOKEN_ASSIGN)) return identifier;
    note_cover_error(p, here(p), "Invalid shorthand property initializer");
    Node *node = node_new(p, NODE_DEFAULT, token->start);
    advance(p);
    node->left = identifier;
    node->right = parse_assignment(p);
    return node_finish(p, node);
}

static Node *parse_property(Parser *p) {
    if (at(p, TOKEN_ELLIPSIS)) {
        Node *spread = node_begin(p, NODE_SPREAD);
        spread->operand = parse_cover_assignment(p);
        return node_finish(p, spread);
    }
    Token first = p->lexer.token;
    Node *property = node_new(p, NODE_PROPERTY, first.start);
    if (parse_method_or_key(p, property, NULL)) return node_finish(p, property);
    if (eat(p, TOKEN_COLON)) {
        if (property_is_named(p, property, WORD_PROTO)) property->op = PROPERTY_PROTO;
        property->value = parse_cover_assignment(p);
    } else {
        property->op = PROPERTY_SHORTHAND;
        property->value = parse_shorthand_value(p, &first);
    }
    return node_finish(p, property);
}

static Node *parse_object(Parser *p) {
    Node *node = node_begin(p, NODE_OBJECT);
    NodeList list = {&node->list};
    for (bool has_proto = false; before(p, TOKEN_RIGHT_BRACE);) {
        Node *property = parse_property(p);
        node_list_add(&list, property);
        node->has_spread |= property->kind == NODE_SPREAD;
        if (property->op == PROPERTY_PROTO) {
            if (has_proto)
                note_cover_error(p, property->start, "Duplicate __proto__ fields are not allowed in object literals");
            has_proto = true;
        }
        node->has_trailing_comma = eat(p, TOKEN_COMMA);
        if (!node->has_trailing_comma) break;
    }
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, node);
}

static Node *parse_parenthesized_or_arrow(Parser *p) {
    ScopeMark mark = binder_mark(p);
    uint32_t outer_eager_position = p->eager_position;
    Node *group = node_begin(p, NODE_SEQUENCE);
    group->start = p->eager_position = here(p);
    parse_cover_list(p, group, &group->list, TOKEN_RIGHT_PAREN);
    if (at(p, TOKEN_ARROW)) {
        if (group->has_spread && group->has_trailing_comma) parser_unexpected(p);
        p->eager_position = outer_eager_position;
        return parse_arrow(p, mark, mark.position, group->list, false);
    }
    uint32_t end = p->lexer.previous_end;
    if (!group->list || group->has_spread || group->has_trailing_comma) {
        parser_fail(p, end - 1, end, "Unexpected token '%s'", group->has_spread ? "..." : ")");
    }
    report_cover_error(p);
    if (parser_failed(p)) return group;
    /* A last item in parentheses of its own ends before they do, so take in all but this one. */
    group->end = end - 1;
    Node *node = group->list->next ? group : group->list;
    node->is_parenthesized = true;
    return node;
}

static Node *parse_identifier_or_arrow(Parser *p) {
    ScopeMark mark = binder_mark(p);
    bool is_async = false;
    if (UNLIKELY(at_word(p, WORD_ASYNC))) {
        if (at_async_function(p)) return parse_function(p, NODE_FUNCTION, false);
        Lexer saved = p->lexer;
        advance(p);
        is_async =
            at(p, TOKEN_IDENTIFIER) && !p->lexer.token.newline_before && lexer_peek(&p->lexer).kind == TOKEN_ARROW;
        if (parser_failed(p)) return parser_unexpected(p);
        if (!is_async) p->lexer = saved;
    }
    Node *node = parse_name(p, NODE_IDENTIFIER);
    check_identifier(p, node);
    return at(p, TOKEN_ARROW) ? parse_arrow(p, mark, node->start, node, is_async) : refer_to(p, node);
}

Node *parse_primary(Parser *p) {
    switch (p->lexer.token.kind) {
    case TOKEN_IDENTIFIER: return parse_identifier_or_arrow(p);
    case TOKEN_NUMBER:
    case TOKEN_BIGINT:
    case TOKEN_STRING: return parse_literal(p);
    case TOKEN_NULL: return node_begin(p, NODE_NULL);
    case TOKEN_TRUE: return node_begin(p, NODE_TRUE);
    case TOKEN_FALSE: return node_begin(p, NODE_FALSE);
    case TOKEN_THIS: binder_refer_implicit(p, IMPLICIT_THIS); return node_begin(p, NODE_THIS);
    case TOKEN_DIV:
    case TOKEN_DIV_ASSIGN: return parse_regexp(p);
    case TOKEN_TEMPLATE: return parse_template(p, false);
    case TOKEN_LEFT_PAREN: return parse_parenthesized_or_arrow(p);
    case TOKEN_LEFT_BRACE: return parse_enclosed(p, parse_object);
    case TOKEN_FUNCTION: return parse_function(p, NODE_FUNCTION, false);
    case TOKEN_CLASS: return parse_class(p, NODE_CLASS, false);
    case TOKEN_LEFT_BRACKET: {
        Node *node = node_begin(p, NODE_ARRAY);
        parse_cover_list(p, node, &node->list, TOKEN_RIGHT_BRACKET);
        return node_finish(p, node);
    }
    case TOKEN_EXPORT: p->saw_module_syntax = true; [[fallthrough]];
    default: return parser_unexpected(p);
    }
}
