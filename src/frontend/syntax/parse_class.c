/* frontend/syntax/parse_class.c: classes. Fields and static blocks become two functions that are never lazy. */
#include "frontend/syntax/parser.h"

/* A function that the source does not spell out. Its scope is left closed and unattached. */
static Node *implied_function(Parser *p, SyntaxKind kind, const Node *class) {
    Node *node = function_node_new(p, NODE_FUNCTION, kind, class->start);
    FunctionNode *function = node->function;
    FunctionContext outer = p->context;
    function_enter(p, function);
    function->is_implied = function->has_simple_parameters = function->summary.is_strict = true;
    function->scope = binder_open(p, SCOPE_FUNCTION, binder_mark(p));

    binder_suspend(p);
    p->context = outer;
    if (function->scope) function->scope->created_at = class->start;
    return node;
}

static FunctionNode *initializer_for(Parser *p, const Node *class, bool is_static) {
    Node **slot = is_static ? &class->definition->static_initializer : &class->definition->instance_initializer;
    if (!*slot) *slot = implied_function(p, SYNTAX_INITIALIZER, class);
    if (!is_static) binder_add_hidden(p, WORD_FIELDS);
    return parser_failed(p) ? &p->spare_function : (*slot)->function;
}

static Node *parse_static_block(Parser *p) {
    p->context.await_mode = AWAIT_IS_RESERVED;
    binder_open(p, SCOPE_BODY, binder_mark(p));
    Node *block = node_begin(p, NODE_STATIC_BLOCK);
    parse_statements(p, &(NodeList){&block->list}, TOKEN_RIGHT_BRACE);
    block->scope = binder_close(p);
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, block);
}

static Node *parse_in_initializer(Parser *p, FunctionNode *initializer, Node *(*parse)(Parser *p)) {
    FunctionContext outer = p->context;
    function_enter(p, initializer);
    binder_resume(p, initializer->scope);
    Node *node = parse_enclosed(p, parse);
    binder_suspend(p);
    p->context = outer;
    return node;
}

static void parse_field_rest(Parser *p, const Node *class, Node *field) {
    field->op = PROPERTY_FIELD;
    if (property_is_named(p, field, WORD_CONSTRUCTOR)) {
        parser_fail_at(p, field->key, "Classes may not have a field named 'constructor'");
    }
    if (field->is_computed) field->binding = binder_add_hidden(p, WORD_KEY);
    FunctionNode *initializer = initializer_for(p, class, field->is_static);
    if (eat(p, TOKEN_ASSIGN)) field->value = parse_in_initializer(p, initializer, parse_assignment);
    expect_semicolon(p);
}

static Node *parse_class_member(Parser *p, Node *class) {
    uint32_t start = here(p);
    bool is_static = false;
    if (at_word(p, WORD_STATIC)) {
        TokenKind next = lexer_peek(&p->lexer).kind;
        is_static = token_starts_key(next) || next == TOKEN_MUL || next == TOKEN_LEFT_BRACE;
        if (is_static) advance(p);
        if (next == TOKEN_LEFT_BRACE) {
            Node *block = parse_in_initializer(p, initializer_for(p, class, true), parse_static_block);
            block->is_static = true;
            return block;
        }
    }
    Node *member = node_new(p, NODE_PROPERTY, start);
    member->is_static = is_static;
    if (!parse_method_or_key(p, member, class)) parse_field_rest(p, class, member);
    if (parser_failed(p)) return member;
    if (is_static && property_is_named(p, member, WORD_PROTOTYPE)) {
        parser_fail_at(p, member->key, "Classes may not have a static property named 'prototype'");
    }
    if (member->op == PROPERTY_CONSTRUCTOR) {
        if (class->definition->constructor) parser_fail_at(p, member->key, "A class may only have one constructor");
        class->definition->constructor = member->value;
    }
    if (member->key->kind == NODE_PRIVATE_NAME) {
        if (member->key->spelling->word == WORD_PRIVATE_CONSTRUCTOR) {
            parser_fail_at(p, member->key, "Classes may not have a field named '#constructor'");
        }
        binder_declare_private(p, member);
        if (member->op != PROPERTY_FIELD) initializer_for(p, class, is_static);
    }
    return node_finish(p, member);
}

static void attach_implied_function(Parser *p, Node *node) {
    if (!node || parser_failed(p)) return;
    FunctionNode *function = node->function;
    function->summary.end = node->end = p->lexer.token.end;
    function->scope->start = here(p);
    binder_attach(p, function->scope);
    function_add_home(p, function, binder_mark(p));
    /* So that the home of the next one does not take this one in. */
    (function->home ? function->home : function->scope)->start = here(p) - 1;
}

static void parse_class_body(Parser *p, Node *node) {
    ClassDefinition *definition = node->definition;
    binder_open(p, SCOPE_CLASS, binder_mark(p));
    expect(p, TOKEN_LEFT_BRACE);
    NodeList members = {&node->members};
    while (before(p, TOKEN_RIGHT_BRACE)) {
        if (!eat(p, TOKEN_SEMICOLON)) node_list_add(&members, parse_class_member(p, node));
    }
    if (!definition->constructor) {
        SyntaxKind kind = node->heritage ? SYNTAX_DERIVED_CONSTRUCTOR : SYNTAX_BASE_CONSTRUCTOR;
        attach_implied_function(p, definition->constructor = implied_function(p, kind, node));
    }
    attach_implied_function(p, definition->instance_initializer);
    attach_implied_function(p, definition->static_initializer);
    definition->scope = binder_close(p);
}

Node *parse_class(Parser *p, NodeKind kind, bool needs_name) {
    if (STACK_EXHAUSTED(p->stack_limit)) return parser_give_up(p, SYNTAX_TOO_DEEP);
    Node *node = node_begin(p, kind);
    ClassDefinition *definition = node->definition = parser_alloc(p, p->arena, sizeof *definition);
    if (parser_failed(p)) return node;
    bool was_strict = p->context.is_strict;
    p->context.is_strict = true;
    Binding *outer_name = NULL;
    if (needs_name || at(p, TOKEN_IDENTIFIER)) {
        Node *id = node->id = parse_binding_identifier(p);
        if (kind == NODE_CLASS_DECLARATION) outer_name = binder_declare(p, id, BINDING_LET);
        binder_open(p, SCOPE_CLASS_NAME, binder_mark(p));
        definition->inner_name = binder_declare_name(p, id->spelling, BINDING_CONST, id);
    }
    if (eat(p, TOKEN_EXTENDS)) node->heritage = parse_left_hand_side(p);
    parse_class_body(p, node);
    if (outer_name) outer_name->initialized_at = p->lexer.token.end;
    if (definition->inner_name) {
        definition->inner_name->initialized_at = p->lexer.token.end;
        definition->name_scope = binder_close(p);
    }
    p->context.is_strict = was_strict;
    expect(p, TOKEN_RIGHT_BRACE);
    return node_finish(p, node);
}
