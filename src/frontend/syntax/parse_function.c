/* frontend/syntax/parse_function.c: functions of every kind, and how all but a few are checked, summarized and dropped.
 */
#include "frontend/syntax/parser.h"

Node *function_node_new(Parser *p, NodeKind node_kind, SyntaxKind kind, uint32_t start) {
    Node *node = node_new(p, node_kind, start);
    FunctionNode *function = parser_alloc(p, p->arena, sizeof *function);
    if (!function || node == &p->spare_node) function = &p->spare_function;
    function->summary.kind = kind;
    function->summary.start = start;
    node->function = function;
    return node;
}

void function_enter(Parser *p, FunctionNode *function) {
    const FunctionSummary *summary = &function->summary;
    FunctionContext outer = p->context;
    bool is_arrow = summary->kind == SYNTAX_ARROW;
    p->context = (FunctionContext){
        .function = function,
        .await_mode = summary->is_async     ? AWAIT_IS_OPERATOR
                      : p->store->is_module ? AWAIT_IS_RESERVED
                                            : AWAIT_IS_NAME,
        .is_strict = outer.is_strict,
        .is_generator = summary->is_generator,
        .allows_return = summary->kind != SYNTAX_INITIALIZER,
        .allows_new_target = !is_arrow || outer.allows_new_target,
        .allows_super_property = is_arrow ? outer.allows_super_property : summary->kind >= SYNTAX_METHOD,
        .allows_super_call = is_arrow ? outer.allows_super_call : summary->kind == SYNTAX_DERIVED_CONSTRUCTOR,
        .allows_arguments = is_arrow ? outer.allows_arguments : summary->kind != SYNTAX_INITIALIZER,
    };
}

/* `data` receives the first repeated name. */
static void declare_parameter(Parser *p, Node *identifier, void *data) {
    Node **repeated = data;
    const Binding *other = identifier->spelling->binding;
    if (other && other->scope == p->scope && !*repeated) *repeated = identifier;
    binder_declare(p, identifier, BINDING_PARAMETER);
}

/* Returns the first repeated name, or NULL. */
static Node *declare_parameters(Parser *p, Node *node) {
    FunctionNode *function = node->function;
    StaticScope *scope = function->scope;
    Node *repeated = NULL;
    bool counts = true;
    function->has_simple_parameters = true;
    function->summary.length = 0;
    for (Node *parameter = node->parameters; parameter && !parser_failed(p); parameter = parameter->next) {
        const Binding *last = scope->last_binding;
        scope->has_separate_body |= visit_bound_names(p, parameter, declare_parameter, &repeated);
        binder_initialize(p, last, parameter->end);
        function->has_simple_parameters &= parameter->kind == NODE_IDENTIFIER;
        counts &= parameter->kind != NODE_DEFAULT && parameter->kind != NODE_SPREAD;
        function->summary.length += counts;
    }
    return repeated;
}

static void check_accessor_parameters(Parser *p, const Node *node) {
    const Node *first = node->parameters;
    if (node->function->summary.kind == SYNTAX_GETTER && first) {
        parser_fail_at(p, first, "Getter must not have any formal parameters.");
    } else if (node->function->summary.kind == SYNTAX_SETTER && (!first || first->next || first->kind == NODE_SPREAD)) {
        parser_fail(p, node->start, node->start + 1, "Setter must have exactly one formal parameter.");
    }
}

/* A "use strict" reaches back to the name and the parameters. */
static void check_strict_head(Parser *p, const Node *node, uint32_t directive) {
    if (parser_failed(p)) return;
    if (!node->function->has_simple_parameters) {
        parser_fail(p, directive, directive + 12,
                    "Illegal 'use strict' directive in function with non-simple parameter list");
        return;
    }
    if (node->id && node->id->spelling->word != WORD_AWAIT) check_binding_identifier(p, node->id);
    NODE_EACH (parameter, node->parameters) check_binding_identifier(p, parameter);
}

void parse_function_body(Parser *p, Node *node, TokenKind closer) {
    if (parser_failed(p)) return;
    FunctionNode *function = node->function;
    check_accessor_parameters(p, node);
    Node *repeated = declare_parameters(p, node);
    if (parser_failed(p)) return;
    StaticScope *body_scope = function->scope->has_separate_body ? binder_open(p, SCOPE_BODY, binder_mark(p)) : NULL;
    if (body_scope) body_scope->extends_parent = true;
    if (function->summary.kind == SYNTAX_ARROW && !at(p, TOKEN_LEFT_BRACE)) {
        /* The expression becomes a block that returns it, with the same range. */
        Node *body = node->body = node_new(p, NODE_BLOCK, here(p));
        Node *result = body->list = node_new(p, NODE_RETURN, here(p));
        function->has_expression_body = true;
        result->operand = parse_assignment(p);
        body->end = node_finish(p, result)->end;
    } else {
        Node *body = node->body = node_new(p, NODE_BLOCK, here(p));
        NodeList statements = {&body->list};
        if (closer != TOKEN_END) expect(p, TOKEN_LEFT_BRACE);
        p->excludes_in = false;
        uint32_t directive = parse_directives(p, &statements);
        if (directive) check_strict_head(p, node, directive - 1);
        parse_statements(p, &statements, closer);
        body->end = p->lexer.token.end;
    }
    if (repeated &&
        (p->context.is_strict || !function->has_simple_parameters || function->summary.kind != SYNTAX_FUNCTION)) {
        parser_fail_at(p, repeated, "Duplicate parameter name not allowed in this context");
    }
    function->summary.is_strict = p->context.is_strict;
    if (body_scope) node->body->scope = binder_close(p);
}

/* Replaces the references since `mark` by one for each name, and keeps that list with the summary. */
static void summarize(Parser *p, FunctionNode *function, ScopeMark mark) {
    uint32_t stamp = syntax_store_stamp(p->store), first = mark.reference_count, end = first;
    Reference *references = p->references.items;
    for (uint32_t i = first; i < p->references.count; i++) {
        Reference reference = references[i];
        Name *name = reference.name;
        if (name->stamp != stamp) {
            name->stamp = stamp;
            name->note = end;
            references[end++] = (Reference){.name = name, .position = reference.position, .is_inner = true};
        }
        references[name->note].is_assigned |= reference.node ? reference.node->is_assigned : reference.is_assigned;
    }
    binder_discard(p, mark);
    p->references.count = end;
    FunctionSummary *summary = &function->summary;
    summary->free_count = end - first;
    summary->free_names = parser_alloc(p, &p->store->arena, summary->free_count * sizeof(uintptr_t));
    if (!summary->free_names) return;
    for (uint32_t i = first; i < end; i++) {
        summary->free_names[i - first] = (uintptr_t)references[i].name | references[i].is_assigned;
    }
    function->lazy = syntax_store_add_summary(p->store, summary);
    if (!function->lazy) parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
}

/* Steps over a function that an earlier parse has checked. */
static void skip_function(Parser *p, FunctionNode *function, const FunctionSummary *summary, ScopeMark mark) {
    binder_discard(p, mark);
    for (uint32_t i = 0; i < summary->free_count; i++) {
        uintptr_t entry = summary->free_names[i];
        Name *name = summary_free_name(summary, i);
        binder_refer(p,
                     (Reference){.name = name, .position = summary->start, .is_inner = true, .is_assigned = entry & 1});
    }
    if (summary->contains_eval) p->last_eval = summary->end;
    function->summary = *summary;
    function->lazy = summary;
    lexer_seek(&p->lexer, summary->end);
}

void function_add_home(Parser *p, FunctionNode *function, ScopeMark mark) {
    if (!function->summary.uses_home) return;
    mark.reference_count = p->references.count;
    binder_open(p, SCOPE_HOME, mark);
    binder_add_hidden(p, WORD_HOME);
    function->home = binder_close(p);
}

static void parse_parameters(Parser *p, Node *node) {
    bool is_arrow = node->function->summary.kind == SYNTAX_ARROW;
    if (is_arrow && at(p, TOKEN_IDENTIFIER)) {
        node->parameters = parse_binding_identifier(p);
    } else {
        expect(p, TOKEN_LEFT_PAREN);
        node->parameters = parse_binding_elements(p, TOKEN_RIGHT_PAREN);
        bool is_dynamic = p->request->goal == GOAL_DYNAMIC_FUNCTION && !parser_failed(p) && !p->scope->parent;
        if (is_dynamic && here(p) != p->request->parameters_end)
            parser_fail_here(p, "Arg string terminates parameters early");
        expect(p, TOKEN_RIGHT_PAREN);
    }
    if (is_arrow) expect(p, TOKEN_ARROW);
}

static void check_no_suspension_since(Parser *p, uint32_t position) {
    uint32_t last = p->context.last_suspension;
    if (last <= position) return;
    bool is_yield = chars_at(p->store->source, last - 1) == 'y';
    parser_fail(p, last - 1, last + 4, "%s",
                is_yield ? "Yield expression not allowed in formal parameter"
                         : "Illegal await-expression in formal parameters of async function");
}

static void parse_whole_function(Parser *p, Node *node, ScopeMark mark, bool has_parameters) {
    FunctionNode *function = node->function;
    FunctionSummary *summary = &function->summary;
    FunctionContext outer = p->context;
    bool excluded_in = summary->excludes_in = p->excludes_in;
    const char *cover_error = p->cover_error;
    p->cover_error = NULL;
    function_enter(p, function);
    function->scope = binder_open(p, SCOPE_FUNCTION, mark);
    if (function->scope) function->scope->created_at = summary->is_declaration ? 0 : summary->start;
    if (summary->kind == SYNTAX_DERIVED_CONSTRUCTOR) binder_refer_implicit(p, IMPLICIT_THIS);
    if (!has_parameters) {
        parse_parameters(p, node);
        check_no_suspension_since(p, 0);
    }
    parse_function_body(p, node, TOKEN_RIGHT_BRACE);
    summary->contains_eval = p->last_eval > mark.position;
    binder_close(p);
    p->context = outer;
    p->excludes_in = excluded_in;
    p->cover_error = cover_error;
    if (!function->has_expression_body) expect(p, TOKEN_RIGHT_BRACE);
    summary->end = p->lexer.previous_end;
}

static void finish_function(Parser *p, Node *node, ScopeMark mark, bool has_parameters) {
    if (STACK_EXHAUSTED(p->stack_limit)) parser_give_up(p, SYNTAX_TOO_DEEP);
    if (parser_failed(p)) return;
    FunctionNode *function = node->function;
    bool is_root = !p->scope;
    bool is_eager = p->request->keeps_everything || (!p->lazy_depth && p->eager_position == function->summary.start);
    const FunctionSummary *known = NULL;
    if (!is_eager && p->request->goal == GOAL_LAZY_FUNCTION) {
        known = syntax_store_find_summary(p->store, function->summary.parameters_start);
    }
    if (known) {
        skip_function(p, function, known, mark);
    } else {
        Arena before = *p->arena;
        uint32_t earlier = p->suspending_count;
        bool suspends = function->summary.is_async || function->summary.is_generator;
        p->suspending_count += suspends;
        p->suspending_depth += suspends;
        p->lazy_depth += !is_eager;
        parse_whole_function(p, node, mark, has_parameters);
        p->lazy_depth -= !is_eager;
        p->suspending_depth -= suspends;
        if (p->request->keeps_suspending) {
            is_eager = function->summary.kind == SYNTAX_ARROW || p->suspending_depth || p->suspending_count > earlier;
        }
        if (!is_eager && !parser_failed(p)) summarize(p, function, mark);
        if (!is_eager && !parser_failed(p)) arena_rewind(p->arena, &before);
    }
    if (function->lazy) {
        node->parameters = node->body = NULL;
        function->scope = NULL;
    }
    if (!is_root) function_add_home(p, function, mark);
    node_finish(p, node);
}

void parse_function_rest(Parser *p, Node *node) {
    if (parser_failed(p)) return;
    node->function->summary.parameters_start = here(p);
    finish_function(p, node, binder_mark(p), false);
}

Node *parse_arrow(Parser *p, ScopeMark mark, uint32_t parameters_start, Node *parameters, bool is_async) {
    if (p->lexer.token.newline_before) return parser_unexpected(p);
    check_no_suspension_since(p, mark.position);
    uint32_t await_name = p->context.last_await_name;
    if (is_async && await_name > mark.position) {
        parser_fail(p, await_name - 1, await_name + 4, "'await' is not a valid identifier name in an async function");
    }
    convert_to_parameters(p, parameters);
    advance(p);
    Node *node = function_node_new(p, NODE_FUNCTION, SYNTAX_ARROW, mark.position);
    node->function->summary.is_async = is_async;
    node->function->summary.parameters_start = parameters_start;
    node->parameters = parameters;
    finish_function(p, node, mark, true);
    return node;
}

/* The name of an expression follows its own rules for `yield` and `await`, not those around it. */
static Node *parse_own_name(Parser *p, FunctionNode *function) {
    FunctionContext outer = p->context;
    function_enter(p, function);
    Node *name = parse_binding_identifier(p);
    p->context = outer;
    return name;
}

Node *parse_function(Parser *p, NodeKind kind, bool needs_name) {
    Node *node = function_node_new(p, kind, SYNTAX_FUNCTION, here(p));
    FunctionSummary *summary = &node->function->summary;
    summary->is_declaration = kind == NODE_FUNCTION_DECLARATION;
    summary->is_async = eat_word(p, WORD_ASYNC);
    expect(p, TOKEN_FUNCTION);
    summary->is_generator = eat(p, TOKEN_MUL);
    if (at(p, TOKEN_LEFT_PAREN) && needs_name)
        parser_fail_at(p, &p->lexer.token, "Function statements require a function name");
    if (!at(p, TOKEN_LEFT_PAREN)) {
        Node *id = summary->is_declaration ? parse_binding_identifier(p) : parse_own_name(p, node->function);
        if (parser_failed(p)) return node;
        node->id = id;
        summary->name = id->spelling;
        summary->binds_own_name = !summary->is_declaration && !needs_name;
        if (summary->is_declaration) binder_declare_function(p, node);
    }
    parse_function_rest(p, node);
    return node;
}
