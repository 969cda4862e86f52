/* frontend/syntax/parser.c: the goals of a parse, and its errors. */
#include "frontend/syntax/parser.h"

Node *parser_give_up(Parser *p, SyntaxFailureKind kind) {
    lexer_fail_with(&p->lexer, kind);
    /* Whoever was last given this node may have made a function of it. */
    p->spare_node = (Node){.kind = NODE_EMPTY,
                           .function = p->spare_node.function == &p->spare_function ? &p->spare_function : NULL};
    return &p->spare_node;
}

Node *parser_unexpected(Parser *p) {
    Token token = p->lexer.token;
    if (token.kind == TOKEN_IDENTIFIER || token.kind == TOKEN_PRIVATE_NAME) {
        if (p->context.is_strict && word_is_reserved_when_strict(token.name->word)) {
            parser_fail_here(p, "Unexpected strict mode reserved word");
        } else {
            parser_fail_here(p, "Unexpected identifier '%s'", parser_quote(p, token.name));
        }
    } else if (token.kind == TOKEN_ESCAPED_KEYWORD) {
        parser_fail_here(p, "Keyword must not contain escaped characters");
    } else if (token.kind == TOKEN_ENUM) {
        parser_fail_here(p, "Unexpected reserved word");
    } else {
        parser_fail_here(p, token.kind <= TOKEN_REGEXP ? "Unexpected %s" : "Unexpected token '%s'",
                         token_texts[token.kind]);
    }
    return parser_give_up(p, SYNTAX_INVALID);
}

/* A direct eval may say what the code around it may. */
static void inherit_eval_context(FunctionContext *context, const StaticScope *outer) {
    const StaticScope *receiver = outer ? static_scope_receiver(outer) : NULL;
    if (!receiver || receiver->kind != SCOPE_FUNCTION) return;
    context->allows_new_target = true;
    context->allows_super_property = receiver->function_kind >= SYNTAX_METHOD;
    context->allows_super_call = receiver->function_kind == SYNTAX_DERIVED_CONSTRUCTOR;
    context->allows_arguments = receiver->function_kind != SYNTAX_INITIALIZER;
}

static Node *parse_program(Parser *p, SyntaxKind kind, ScopeKind scope_kind) {
    const ParseRequest *request = p->request;
    Node *root = function_node_new(p, NODE_FUNCTION, kind, 0);
    FunctionNode *function = root->function;
    p->context = (FunctionContext){
        .function = function,
        .is_strict = kind == SYNTAX_MODULE || request->is_strict,
        .await_mode = kind == SYNTAX_MODULE || request->goal == GOAL_INTERACTIVE ? AWAIT_IS_OPERATOR : AWAIT_IS_NAME,
        .allows_arguments = true,
        .allows_return = request->allows_return,
        .allows_new_target = request->allows_return,
    };
    inherit_eval_context(&p->context, request->outer);
    StaticScope *scope = function->scope = binder_open(p, scope_kind, (ScopeMark){0});
    Node *body = root->body = node_new(p, NODE_BLOCK, 0);
    if (parser_failed(p)) return root;
    NodeList statements = {&body->list};
    if (kind == SYNTAX_MODULE) {
        module_begin(p);
        while (!at(p, TOKEN_END)) node_list_add(&statements, parse_module_item(p));
        module_resolve_exports(p);
    } else {
        parse_directives(p, &statements);
        scope->is_strict = p->context.is_strict;
        scope->is_direct = request->is_direct;
        parse_statements(p, &statements, TOKEN_END);
    }
    binder_close(p);
    if (kind == SYNTAX_MODULE) module_finish(p, scope);
    function->summary.is_strict = p->context.is_strict;
    function->summary.is_async = function->has_await;
    function->summary.end = root->end = body->end = p->store->source.length;
    function->has_simple_parameters = true;
    return root;
}

static Node *parse_bare_function_body(Parser *p) {
    Node *root = function_node_new(p, NODE_FUNCTION, SYNTAX_FUNCTION, 0);
    NodeList parameters = {&root->parameters};
    for (size_t i = 0; i < p->request->parameter_count; i++) {
        Node *parameter = node_new(p, NODE_IDENTIFIER, 0);
        parameter->spelling = syntax_store_intern_copy(p->store, p->request->parameter_names[i]);
        if (!parameter->spelling || parser_failed(p)) return parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
        node_list_add(&parameters, parameter);
    }
    function_enter(p, root->function);
    root->function->scope = binder_open(p, SCOPE_FUNCTION, (ScopeMark){0});
    parse_function_body(p, root, TOKEN_END);
    binder_close(p);
    if (!parser_failed(p)) root->function->summary.end = root->end = p->store->source.length;
    return root;
}

static Node *parse_lazy_function(Parser *p) {
    const FunctionSummary *summary = p->request->summary;
    Node *root = function_node_new(p, NODE_FUNCTION, summary->kind, summary->start);
    root->function->summary = *summary;
    /* The text is known to be valid, so only what changes its meaning matters. */
    p->context = (FunctionContext){
        .is_strict = summary->is_strict,
        .allows_new_target = true,
        .allows_super_property = true,
        .allows_super_call = true,
        .allows_arguments = true,
    };
    p->excludes_in = summary->excludes_in;
    p->eager_position = summary->start;
    parse_function_rest(p, root);
    return root;
}

static Node *parse_goal(Parser *p) {
    switch (p->request->goal) {
    case GOAL_SCRIPT:
    case GOAL_INTERACTIVE: return parse_program(p, SYNTAX_SCRIPT, SCOPE_SCRIPT);
    case GOAL_MODULE: return parse_program(p, SYNTAX_MODULE, SCOPE_MODULE);
    case GOAL_EVAL: return parse_program(p, SYNTAX_EVAL, SCOPE_EVAL);
    case GOAL_FUNCTION_BODY: return parse_bare_function_body(p);
    case GOAL_LAZY_FUNCTION: return parse_lazy_function(p);
    case GOAL_DYNAMIC_FUNCTION: break;
    }
    p->eager_position = 0;
    Node *root = parse_function(p, NODE_FUNCTION, true);
    if (!at(p, TOKEN_END)) parser_unexpected(p);
    return root;
}

/* Scopes that were open at a failure never closed. */
static void forget_bindings(SyntaxStore *store) {
    for (uint32_t i = 0; i <= store->name_mask; i++) {
        Name *name = store->names[i];
        if (name) name->binding = NULL;
    }
}

bool syntax_parse(SyntaxStore *store, Arena *arena, const ParseRequest *request, SyntaxTree *tree,
                  SyntaxFailure *failure) {
    if (request->goal != GOAL_LAZY_FUNCTION) {
        store->is_module = request->goal == GOAL_MODULE;
        store->reports_lines = request->reports_lines;
        store->names_saved = request->names_saved;
    }
    Parser parser = {
        .lexer = {.source = store->source, .store = store, .failure = failure},
        .store = store,
        .arena = arena,
        .request = request,
        .stack_limit = request->stack_limit,
        .eager_position = UINT32_MAX,
    };
    Parser *p = &parser;
    lexer_seek(&p->lexer, request->goal == GOAL_LAZY_FUNCTION ? request->summary->parameters_start : 0);
    Node *root = parse_goal(p);
    if (!parser_failed(p)) {
        root->function->scope->parent = request->outer;
        binder_finish(p);
    }
    VECTOR_FREE(store->memory, &p->references);
    if (parser_failed(p)) {
        failure->suggests_module = p->saw_module_syntax && failure->kind == SYNTAX_INVALID;
        forget_bindings(store);
        return false;
    }
    *tree = (SyntaxTree){root, p->suspending_count || root->function->has_await, p->module};
    return true;
}
