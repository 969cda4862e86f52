/* frontend/syntax/parse_statement.c: statements and declarations. */
#include "frontend/syntax/parser.h"

/* Where a statement stands, which decides what a function declaration there means. */
typedef enum Place { PLACE_LIST, PLACE_IF, PLACE_OTHER } Place;

static Node *parse_statement(Parser *p, Place place);

bool at_async_function(Parser *p) {
    if (!at_word(p, WORD_ASYNC)) return false;
    Token next = lexer_peek(&p->lexer);
    return next.kind == TOKEN_FUNCTION && !next.newline_before;
}

static bool at_using(Parser *p, bool in_for) {
    if (!at_word(p, WORD_USING)) return false;
    Token next = lexer_peek(&p->lexer);
    if (next.kind != TOKEN_IDENTIFIER || next.newline_before) return false;
    if (!in_for || next.word != WORD_OF) return true;
    Lexer saved = p->lexer;
    advance(p);
    bool is_declaration = lexer_peek(&p->lexer).kind == TOKEN_ASSIGN;
    if (!parser_failed(p)) p->lexer = saved;
    return is_declaration;
}

static bool at_await_using(Parser *p) {
    if (!at_word(p, WORD_AWAIT) || p->context.await_mode != AWAIT_IS_OPERATOR) return false;
    Lexer saved = p->lexer;
    advance(p);
    bool is_declaration = !p->lexer.token.newline_before && at_using(p, false);
    if (!parser_failed(p)) p->lexer = saved;
    return is_declaration;
}

static bool at_let(Parser *p) {
    if (!at_word(p, WORD_LET)) return false;
    TokenKind next = lexer_peek(&p->lexer).kind;
    return next == TOKEN_IDENTIFIER || next == TOKEN_LEFT_BRACKET || next == TOKEN_LEFT_BRACE;
}

/* The kind of the declaration that starts here, or BINDING_HIDDEN if none does. */
static BindingKind declaration_kind(Parser *p, bool in_for) {
    if (at(p, TOKEN_VAR)) return BINDING_VAR;
    if (at(p, TOKEN_CONST)) return BINDING_CONST;
    if (at_word(p, WORD_NONE)) return BINDING_HIDDEN;
    if (at_let(p)) return BINDING_LET;
    return at_using(p, in_for) ? BINDING_USING : at_await_using(p) ? BINDING_AWAIT_USING : BINDING_HIDDEN;
}

typedef struct Declaring {
    BindingKind kind;
    bool is_written, is_repeated; /* for `var`: it has a value, and may get one many times */
} Declaring;

static void declare_identifier(Parser *p, Node *identifier, void *data) {
    const Declaring *declaring = data;
    if (declaring->kind != BINDING_VAR && identifier->spelling->word == WORD_LET) {
        parser_fail_at(p, identifier, "let is disallowed as a lexically bound name");
    }
    binder_declare(p, identifier, declaring->kind);
    if (declaring->kind != BINDING_VAR) return;
    /* A `var` is written wherever its name resolves to from here, which may be a catch parameter. */
    identifier->binding = NULL;
    identifier->is_assigned = declaring->is_written;
    identifier->is_declaring = !declaring->is_written || !declaring->is_repeated;
    binder_refer(p, (Reference){.name = identifier->spelling, .node = identifier, .position = identifier->start});
}

static bool at_in_or_of(const Parser *p) {
    return at(p, TOKEN_IN) || at_word(p, WORD_OF);
}

static Node *parse_declarator(Parser *p, BindingKind kind, bool in_for) {
    Node *node = node_new(p, NODE_DECLARATOR, here(p));
    Node *target = node->left = kind >= BINDING_USING ? parse_binding_identifier(p) : parse_binding_target(p);
    if (parser_failed(p)) return node;
    bool is_iterated = in_for && at_in_or_of(p);
    const Binding *last = p->scope->last_binding;
    Declaring declaring = {kind, is_iterated || at(p, TOKEN_ASSIGN), is_iterated || p->context.loop_depth > 0};
    visit_bound_names(p, target, declare_identifier, &declaring);
    if (eat(p, TOKEN_ASSIGN)) {
        node->right = parse_assignment(p);
    } else if (!is_iterated && (kind >= BINDING_CONST || node_is_pattern(target))) {
        parser_fail_at(p, target, "Missing initializer in %s declaration",
                       node_is_pattern(target) ? "destructuring"
                       : kind == BINDING_CONST ? "const"
                                               : "using");
    }
    node_finish(p, node);
    if (kind != BINDING_VAR) binder_initialize(p, last, node->end);
    return node;
}

static void note_using(Parser *p, BindingKind kind) {
    if (parser_failed(p)) return;
    StaticScope *scope = p->scope;
    bool is_global = scope->kind == SCOPE_EVAL || (scope->kind == SCOPE_SCRIPT && !p->request->allows_return);
    if (is_global || scope->kind == SCOPE_SWITCH) {
        parser_fail_here(p, "A 'using' declaration is not allowed %s",
                         is_global ? "at the top level of a script" : "directly in a case clause");
    }
    scope->has_using = true;
    if (kind != BINDING_AWAIT_USING) return;
    scope->has_await_using = p->context.function->has_await = true;
    advance(p);
}

static Node *parse_declarators(Parser *p, BindingKind kind, bool in_for) {
    Node *node = node_new(p, NODE_DECLARATION, here(p));
    node->op = kind;
    if (kind >= BINDING_USING) note_using(p, kind);
    advance(p);
    NodeList list = {&node->list};
    do {
        node_list_add(&list, parse_declarator(p, kind, in_for));
    } while (eat(p, TOKEN_COMMA));
    if (!in_for) expect_semicolon(p);
    return node_finish(p, node);
}

Node *parse_list_item(Parser *p) {
    if (at(p, TOKEN_CLASS)) return parse_class(p, NODE_CLASS_DECLARATION, true);
    if (at_async_function(p)) return parse_function(p, NODE_FUNCTION_DECLARATION, true);
    if (at(p, TOKEN_FUNCTION)) return parse_function(p, NODE_FUNCTION_DECLARATION, true);
    BindingKind kind = declaration_kind(p, false);
    return kind == BINDING_HIDDEN ? parse_statement(p, PLACE_LIST) : parse_declarators(p, kind, false);
}

void parse_statements(Parser *p, NodeList *list, TokenKind closer) {
    while (before(p, closer)) node_list_add(list, parse_list_item(p));
}

uint32_t parse_directives(Parser *p, NodeList *list) {
    uint32_t use_strict = 0;
    Token octal = {0};
    while (at(p, TOKEN_STRING)) {
        Token token = p->lexer.token;
        Node *statement = parse_statement(p, PLACE_LIST);
        node_list_add(list, statement);
        if (parser_failed(p) || statement->operand->kind != NODE_STRING) break;
        statement->is_directive = true;
        if (token.is_legacy_octal) octal = token;
        if (!chars_equal(chars_slice(p->store->source, token.start + 1, token.end - 1), chars_from_ascii("use strict")))
            continue;
        if (octal.is_legacy_octal) parser_fail_at(p, &octal, "Octal escape sequences are not allowed in strict mode.");
        use_strict = token.start + 1;
        p->context.is_strict = true;
        if (p->scope->kind == SCOPE_EVAL) p->scope->is_strict = true;
    }
    return use_strict;
}

static Node *parse_block(Parser *p, bool extends_parent) {
    Node *node = node_new(p, NODE_BLOCK, here(p));
    StaticScope *scope = binder_open(p, SCOPE_BLOCK, binder_mark(p));
    if (scope) scope->extends_parent = extends_parent;
    expect(p, TOKEN_LEFT_BRACE);
    parse_statements(p, &(NodeList){&node->list}, TOKEN_RIGHT_BRACE);
    node->scope = binder_close(p);
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, node);
}

static Node *parse_condition(Parser *p) {
    expect(p, TOKEN_LEFT_PAREN);
    Node *node = parse_expression(p);
    expect(p, TOKEN_RIGHT_PAREN);
    return node;
}

/* A chain of `else if` is a loop. */
static Node *parse_if(Parser *p) {
    Node *first = NULL;
    for (Node **link = &first;;) {
        Node *node = *link = node_begin(p, NODE_IF);
        node->test = parse_condition(p);
        node->then = parse_statement(p, PLACE_IF);
        if (!eat(p, TOKEN_ELSE)) break;
        link = &node->otherwise;
        if (at(p, TOKEN_IF)) continue;
        *link = parse_statement(p, PLACE_IF);
        break;
    }
    for (Node *node = first; !parser_failed(p) && node && node->kind == NODE_IF; node = node->otherwise)
        node_finish(p, node);
    return first;
}

static Node *parse_loop_body(Parser *p) {
    p->context.loop_depth++;
    Node *body = parse_statement(p, PLACE_OTHER);
    p->context.loop_depth--;
    return body;
}

static void check_iterated_declaration(Parser *p, const Node *loop) {
    const Node *declaration = loop->target, *declarator = declaration->list;
    const char *name = loop->kind == NODE_FOR_IN ? "for-in" : "for-of";
    bool may_initialize = loop->kind == NODE_FOR_IN && declaration->op == BINDING_VAR && !p->context.is_strict &&
                          declarator->left->kind == NODE_IDENTIFIER;
    if (declarator->next) {
        parser_fail_at(p, declaration, "Invalid left-hand side in %s loop: Must have a single binding.", name);
    } else if (declarator->right && !may_initialize) {
        parser_fail_at(p, declarator, "%s loop variable declaration may not have an initializer.", name);
    } else if (declaration->op >= BINDING_USING && loop->kind == NODE_FOR_IN) {
        parser_fail_at(p, declaration, "Invalid 'using' in for-in loop");
    } else if (declarator->right) {
        declarator->left->is_declaring = false; /* the loop writes it again */
    }
}

static Node *parse_for_initializer(Parser *p, const Node *loop) {
    BindingKind kind = declaration_kind(p, true);
    if (kind != BINDING_HIDDEN) return parse_declarators(p, kind, true);
    Token first = p->lexer.token;
    Node *node = parse_cover_assignment(p);
    if (!at_in_or_of(p)) {
        report_cover_error(p);
        return parse_sequence_rest(p, node, first.start);
    }
    bool is_async = first.word == WORD_ASYNC && node->kind == NODE_IDENTIFIER && !loop->is_await;
    if (at_word(p, WORD_OF) && (first.word == WORD_LET || is_async)) {
        parser_fail_at(p, &first, "The left-hand side of a for-of loop may not be '%s'.", is_async ? "async" : "let");
    }
    convert_to_target(p, node, "Invalid left-hand side in for-loop");
    return node;
}

static Node *parse_for(Parser *p) {
    Node *node = node_begin(p, NODE_FOR);
    if (p->context.await_mode == AWAIT_IS_OPERATOR && eat_word(p, WORD_AWAIT)) {
        node->is_await = p->context.function->has_await = true;
    } else if (at_word(p, WORD_AWAIT)) {
        p->saw_module_syntax = true;
    }
    binder_open(p, SCOPE_BLOCK, binder_mark(p));
    expect(p, TOKEN_LEFT_PAREN);
    if (!at(p, TOKEN_SEMICOLON)) {
        p->excludes_in = true;
        node->init = parse_for_initializer(p, node);
        p->excludes_in = false;
    }
    if (node->is_await && !at_word(p, WORD_OF)) return parser_unexpected(p);
    if (at_in_or_of(p)) {
        node->kind = at(p, TOKEN_IN) ? NODE_FOR_IN : NODE_FOR_OF;
        if (node->target->kind == NODE_DECLARATION) check_iterated_declaration(p, node);
        advance(p);
        node->subject = node->kind == NODE_FOR_IN ? parse_expression(p) : parse_assignment(p);
        binder_initialize(p, NULL, here(p));
    } else {
        expect(p, TOKEN_SEMICOLON);
        if (!at(p, TOKEN_SEMICOLON)) node->condition = parse_expression(p);
        expect(p, TOKEN_SEMICOLON);
        if (!at(p, TOKEN_RIGHT_PAREN)) node->update = parse_expression(p);
    }
    expect(p, TOKEN_RIGHT_PAREN);
    node->body = parse_loop_body(p);
    node->scope = binder_close(p);
    return node_finish(p, node);
}

static Label *find_label(const Parser *p, const Name *name) {
    Label *label = p->context.labels;
    while (label && label->name != name) label = label->outer;
    return label;
}

static Node *parse_jump(Parser *p, NodeKind kind) {
    Node *node = node_begin(p, kind);
    if (!at_statement_end(p) && at(p, TOKEN_IDENTIFIER)) {
        node->name = p->lexer.token.name;
        const Label *label = find_label(p, node->name);
        if (!label) {
            parser_fail_here(p, "Undefined label '%s'", parser_quote(p, node->name));
        } else if (kind == NODE_CONTINUE && !label->is_loop) {
            parser_fail_here(p, "Illegal continue statement: '%s' does not denote an iteration statement",
                             parser_quote(p, node->name));
        }
        advance(p);
    } else if (kind == NODE_CONTINUE && !p->context.loop_depth) {
        parser_fail_at(p, node, "Illegal continue statement: no surrounding iteration statement");
    } else if (!p->context.loop_depth && !p->context.switch_depth) {
        parser_fail_at(p, node, "Illegal break statement");
    }
    expect_semicolon(p);
    return node_finish(p, node);
}

static Node *parse_switch(Parser *p) {
    Node *node = node_begin(p, NODE_SWITCH);
    node->left = parse_condition(p);
    binder_open(p, SCOPE_SWITCH, binder_mark(p));
    expect(p, TOKEN_LEFT_BRACE);
    p->context.switch_depth++;
    NodeList cases = {&node->right};
    for (bool has_default = false; before(p, TOKEN_RIGHT_BRACE);) {
        Node *clause = node_new(p, NODE_CASE, here(p));
        if (eat(p, TOKEN_CASE)) {
            clause->left = parse_expression(p);
        } else {
            if (has_default && at(p, TOKEN_DEFAULT))
                parser_fail_here(p, "More than one default clause in switch statement");
            has_default = true;
            expect(p, TOKEN_DEFAULT);
        }
        expect(p, TOKEN_COLON);
        NodeList statements = {&clause->right};
        while (before(p, TOKEN_RIGHT_BRACE) && !at(p, TOKEN_CASE) && !at(p, TOKEN_DEFAULT)) {
            node_list_add(&statements, parse_list_item(p));
        }
        node_list_add(&cases, node_finish(p, clause));
    }
    p->context.switch_depth--;
    node->scope = binder_close(p);
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, node);
}

static void declare_catch_parameter(Parser *p, Node *identifier, void *pattern) {
    binder_declare(p, identifier, identifier == pattern ? BINDING_CATCH : BINDING_LET);
}

static Node *parse_catch(Parser *p) {
    Node *node = node_begin(p, NODE_CATCH);
    binder_open(p, SCOPE_CATCH, binder_mark(p));
    if (eat(p, TOKEN_LEFT_PAREN)) {
        node->target = parse_binding_target(p);
        visit_bound_names(p, node->target, declare_catch_parameter, node->target);
        binder_initialize(p, NULL, here(p));
        expect(p, TOKEN_RIGHT_PAREN);
    }
    node->body = parse_block(p, true);
    node->scope = binder_close(p);
    return node_finish(p, node);
}

static Node *parse_try(Parser *p) {
    Node *node = node_begin(p, NODE_TRY);
    p->context.try_depth++;
    node->block = parse_block(p, false);
    if (at(p, TOKEN_CATCH)) node->handler = parse_catch(p);
    if (eat(p, TOKEN_FINALLY)) node->finalizer = parse_block(p, false);
    p->context.try_depth--;
    if (!node->handler && !node->finalizer) parser_fail_here(p, "Missing catch or finally after try");
    return node_finish(p, node);
}

static Node *parse_with(Parser *p) {
    if (p->context.is_strict) parser_fail_here(p, "Strict mode code may not include a with statement");
    Node *node = node_begin(p, NODE_WITH);
    node->subject = parse_condition(p);
    binder_open(p, SCOPE_WITH, binder_mark(p));
    binder_add_hidden(p, WORD_OBJECT);
    node->body = parse_statement(p, PLACE_OTHER);
    node->scope = binder_close(p);
    return node_finish(p, node);
}

/* A function where only Annex B allows one: after `if`, as if in a block, or after a label. */
static Node *parse_misplaced_function(Parser *p, Place place) {
    if (p->context.is_strict) {
        parser_fail_here(p, "In strict mode code, functions can only be declared at top level or inside a block.");
    } else if (place == PLACE_OTHER) {
        parser_fail_here(
            p,
            "In non-strict mode code, functions can only be declared at top level, inside a block, or as the body of an if statement.");
    } else if (lexer_peek(&p->lexer).kind == TOKEN_MUL) {
        parser_fail_here(p, "Generators can only be declared at the top level or inside a block.");
    }
    if (place == PLACE_LIST) return parse_function(p, NODE_FUNCTION_DECLARATION, true);
    Node *block = node_new(p, NODE_BLOCK, here(p));
    binder_open(p, SCOPE_BLOCK, binder_mark(p));
    block->list = parse_function(p, NODE_FUNCTION_DECLARATION, true);
    block->scope = binder_close(p);
    return node_finish(p, block);
}

/* At the colon. The label was parsed as an expression, and is the latest reference. */
static NOINLINE Node *parse_labeled(Parser *p, const Node *identifier, Place place) {
    p->references.count--;
    Node *node = node_new(p, NODE_LABELED, identifier->start);
    node->name = identifier->spelling;
    if (find_label(p, node->name)) {
        parser_fail_at(p, identifier, "Label '%s' has already been declared", parser_quote(p, node->name));
    }
    advance(p);
    Label label = {p->context.labels, node->name, .body_start = identifier->start};
    p->context.labels = &label;
    for (Label *outer = &label; outer && outer->body_start == identifier->start; outer = outer->outer) {
        outer->body_start = here(p);
        outer->is_loop = at(p, TOKEN_FOR) || at(p, TOKEN_WHILE) || at(p, TOKEN_DO);
    }
    node->body = parse_statement(p, place == PLACE_LIST ? PLACE_LIST : PLACE_OTHER);
    p->context.labels = label.outer;
    return node_finish(p, node);
}

static Node *parse_expression_statement(Parser *p, Place place) {
    if (UNLIKELY(at_word(p, WORD_LET))) {
        Token next = lexer_peek(&p->lexer);
        if (next.kind == TOKEN_LEFT_BRACKET || (!next.newline_before && at_let(p))) {
            parser_fail_here(p, "Lexical declaration cannot appear in a single-statement context");
        }
    } else if (at_async_function(p)) {
        parser_fail_here(p, "Async functions can only be declared at the top level or inside a block.");
    }
    uint32_t start = here(p);
    Node *expression = parse_expression(p);
    if (at(p, TOKEN_COLON) && expression->kind == NODE_IDENTIFIER && !expression->is_parenthesized) {
        return parse_labeled(p, expression, place);
    }
    Node *node = node_new(p, NODE_EXPRESSION, start);
    node->operand = expression;
    expect_semicolon(p);
    return node_finish(p, node);
}

static void note_last_use(const Node *result) {
    Node *last = result->kind == NODE_CALL ? result->arguments : NULL;
    while (last && last->next) last = last->next;
    if (last) node_note_use(last, USE_LAST);
}

static Node *parse_statement(Parser *p, Place place) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    Node *node;
    switch (p->lexer.token.kind) {
    case TOKEN_LEFT_BRACE: return parse_block(p, false);
    case TOKEN_SEMICOLON: return node_begin(p, NODE_EMPTY);
    case TOKEN_VAR: return parse_declarators(p, BINDING_VAR, false);
    case TOKEN_IF: return parse_if(p);
    case TOKEN_FOR: return parse_for(p);
    case TOKEN_BREAK: return parse_jump(p, NODE_BREAK);
    case TOKEN_CONTINUE: return parse_jump(p, NODE_CONTINUE);
    case TOKEN_SWITCH: return parse_switch(p);
    case TOKEN_TRY: return parse_try(p);
    case TOKEN_WITH: return parse_with(p);
    case TOKEN_FUNCTION: return parse_misplaced_function(p, place);
    case TOKEN_CLASS: return parser_unexpected(p);
    case TOKEN_WHILE:
        node = node_begin(p, NODE_WHILE);
        node->condition = parse_condition(p);
        node->body = parse_loop_body(p);
        return node_finish(p, node);
    case TOKEN_DO:
        node = node_begin(p, NODE_DO_WHILE);
        node->left = parse_loop_body(p);
        expect(p, TOKEN_WHILE);
        node->right = parse_condition(p);
        eat(p, TOKEN_SEMICOLON);
        return node_finish(p, node);
    case TOKEN_RETURN:
        if (!p->context.allows_return) parser_fail_here(p, "Illegal return statement");
        node = node_begin(p, NODE_RETURN);
        if (!at_statement_end(p)) node->operand = parse_expression(p);
        if (node->operand && !p->context.try_depth && !parser_failed(p)) note_last_use(node->operand);
        break;
    case TOKEN_THROW:
        node = node_begin(p, NODE_THROW);
        if (p->lexer.token.newline_before) parser_fail_at(p, node, "Illegal newline after throw");
        node->operand = parse_expression(p);
        break;
    case TOKEN_DEBUGGER: node = node_begin(p, NODE_DEBUGGER); break;
    default: return parse_expression_statement(p, place);
    }
    expect_semicolon(p);
    return node_finish(p, node);
}
