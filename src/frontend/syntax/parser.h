/* frontend/syntax/parser.h: the state that the parts of the parser share. Only src/syntax includes this.
 *
 * It is recursive descent with one token of lookahead, and reads no text twice: what may turn out to be a pattern or
 * an arrow's parameters is parsed as an expression, and converted in place.
 * After a failure the lexer gives only TOKEN_END, and everything unwinds by itself. No function returns NULL then, but
 * the tree is meaningless, so whatever walks it asks `parser_failed` first. */
#pragma once

#include "base/vector.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/parse.h"

typedef struct Label {
    struct Label *outer;
    Name *name;
    uint32_t body_start; /* past any further labels */
    bool is_loop;
} Label;

typedef enum AwaitMode { AWAIT_IS_NAME, AWAIT_IS_OPERATOR, AWAIT_IS_RESERVED } AwaitMode;

/* What depends on the function being parsed. */
typedef struct FunctionContext {
    FunctionNode *function;
    StaticScope *variables; /* where `var` goes */
    Label *labels;
    uint32_t loop_depth, switch_depth, try_depth;
    /* One past the start of the latest `yield` or `await` expression, and of the latest `await` used as a name. */
    uint32_t last_suspension, last_await_name;
    AwaitMode await_mode;
    bool is_strict, is_generator;
    bool allows_return, allows_new_target, allows_super_property, allows_super_call, allows_arguments;
} FunctionContext;

/* A use of a name, waiting for the scope that declares it to close. */
typedef struct Reference {
    Name *name;
    Node *node; /* may be NULL */
    uint32_t position;
    bool is_inner;    /* it comes from an inner function */
    bool is_assigned; /* for one without a node */
    bool is_hoisting; /* no use, but the function `node` asking for a `var` (Annex B) */
} Reference;

/* A point from which a scope can be opened after the fact. */
typedef struct ScopeMark {
    uint32_t position, reference_count;
} ScopeMark;

typedef struct Parser {
    Lexer lexer;
    SyntaxStore *store;
    Arena *arena;
    const ParseRequest *request;
    uintptr_t stack_limit;
    FunctionContext context;
    StaticScope *scope;
    VECTOR(Reference) references;
    uint32_t hoisting_count; /* of references that are hoisting */
    uint32_t last_eval;      /* one past the position of the latest direct eval */
    uint32_t eager_position; /* a function that starts here is likely to be called at once */
    uint32_t lazy_depth;
    uint32_t suspending_count, suspending_depth; /* of async functions and generators: so far, and around here */
    bool excludes_in;
    bool saw_module_syntax;
    /* What is wrong with an object literal, unless it turns out to be a pattern. */
    const char *cover_error;
    uint32_t cover_position;
    ModuleSyntax *module;
    ModuleRequest **next_request;
    ModuleEntry **next_import, **next_export;
    /* Stand-ins for what could not be allocated. */
    Node spare_node;
    FunctionNode spare_function;
} Parser;

/* Builds a list in order. Starts as `NodeList list = {.tail = &first}`. */
typedef struct NodeList {
    Node **tail;
} NodeList;

static inline void node_list_add(NodeList *list, Node *node) {
    *list->tail = node;
    list->tail = &node->next;
}

/* ---- parser.c */

#define parser_fail(p, start, end, ...) lexer_fail(&(p)->lexer, start, end, __VA_ARGS__)
#define parser_fail_at(p, place, ...) parser_fail(p, (place)->start, (place)->end, __VA_ARGS__)
#define parser_fail_here(p, ...) parser_fail_at(p, &(p)->lexer.token, __VA_ARGS__)
#define parser_quote(p, name) lexer_quote(&(p)->lexer, (name)->text)

/* These fail, and return a node for the caller to go on with. */
COLD Node *parser_unexpected(Parser *p);
COLD Node *parser_give_up(Parser *p, SyntaxFailureKind kind);

static inline bool parser_failed(const Parser *p) {
    return UNLIKELY(p->lexer.failed);
}

/* Zeroed. NULL only with a failure recorded. */
static inline void *parser_alloc(Parser *p, Arena *arena, size_t size) {
    void *memory = arena_alloc(arena, size);
    if (UNLIKELY(!memory)) parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
    return memory;
}

static inline Node *node_new(Parser *p, NodeKind kind, uint32_t start) {
    Node *node = ARENA_NEW(p->arena, Node);
    if (UNLIKELY(!node)) return parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
    node->kind = kind;
    node->start = node->position = start;
    return node;
}

static inline Node *node_finish(Parser *p, Node *node) {
    node->end = p->lexer.previous_end;
    return node;
}

static inline bool at(const Parser *p, TokenKind kind) {
    return p->lexer.token.kind == kind;
}

static inline bool at_word(const Parser *p, WordId word) {
    return p->lexer.token.word == word;
}

static inline uint32_t here(const Parser *p) {
    return p->lexer.token.start;
}

static inline void advance(Parser *p) {
    lexer_next(&p->lexer);
}

static inline bool eat(Parser *p, TokenKind kind) {
    if (!at(p, kind)) return false;
    advance(p);
    return true;
}

static inline bool eat_word(Parser *p, WordId word) {
    if (!at_word(p, word)) return false;
    advance(p);
    return true;
}

static inline void expect(Parser *p, TokenKind kind) {
    if (UNLIKELY(!eat(p, kind))) parser_unexpected(p);
}

/* For a loop over the items before `closer`. */
static inline bool before(const Parser *p, TokenKind closer) {
    return !at(p, closer) && !at(p, TOKEN_END);
}

/* A node that starts with the current token, which is consumed. */
static inline Node *node_begin(Parser *p, NodeKind kind) {
    Node *node = node_new(p, kind, here(p));
    node->end = p->lexer.token.end;
    advance(p);
    return node;
}

static inline Node *elision_new(Parser *p) {
    Node *node = node_new(p, NODE_ELISION, here(p));
    node->end = node->start;
    return node;
}

/* Whether a semicolon is here, or could be inserted. */
static inline bool at_statement_end(const Parser *p) {
    return at(p, TOKEN_SEMICOLON) || at(p, TOKEN_RIGHT_BRACE) || at(p, TOKEN_END) || p->lexer.token.newline_before;
}

static inline void expect_semicolon(Parser *p) {
    if (!eat(p, TOKEN_SEMICOLON) && UNLIKELY(!at_statement_end(p))) parser_unexpected(p);
}

/* ---- binder.c: declarations, and resolving names */

static inline ScopeMark binder_mark(const Parser *p) {
    return (ScopeMark){here(p), p->references.count};
}

static inline void binder_refer(Parser *p, Reference reference) {
    if (!VECTOR_PUSH(p->store->memory, &p->references, reference)) parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
}

static inline void binder_refer_implicit(Parser *p, Implicit implicit) {
    binder_refer(p, (Reference){.name = p->store->words[WORD_THIS + implicit], .position = here(p)});
}

/* The new scope takes in whatever was parsed since `mark`. NULL after a failure. */
StaticScope *binder_open(Parser *p, ScopeKind kind, ScopeMark mark);
/* Closes the innermost scope and returns it; NULL for a block that declares nothing, and after a failure. */
StaticScope *binder_close(Parser *p);
/* The scope of a class's initializer is entered once for each member, and joins the tree at the end. */
void binder_resume(Parser *p, StaticScope *scope);
void binder_suspend(Parser *p);
void binder_attach(Parser *p, StaticScope *scope);
/* Forgets the references and scopes since `mark`. */
void binder_discard(Parser *p, ScopeMark mark);
/* Resolves what is left when the outermost scope has closed. */
void binder_finish(Parser *p);

void binder_capture(Binding *binding);
/* These return NULL after a failure. */
Binding *binder_declare(Parser *p, Node *identifier, BindingKind kind);
Binding *binder_declare_name(Parser *p, Name *name, BindingKind kind, const Node *place);
Binding *binder_add_hidden(Parser *p, WordId word);
void binder_declare_function(Parser *p, Node *declaration);
void binder_declare_private(Parser *p, Node *member);
/* Ends the dead zone of the current scope's bindings that come after `last`, which may be NULL. */
void binder_initialize(Parser *p, const Binding *last, uint32_t position);
void binder_note_eval(Parser *p);

/* ---- parse_pattern.c */

/* Fails unless `identifier` may be referred to here, or declared. */
void check_identifier(Parser *p, const Node *identifier);
void check_binding_identifier(Parser *p, const Node *identifier);
Node *parse_binding_identifier(Parser *p);
Node *parse_binding_target(Parser *p);
/* The elements of an array pattern, or parameters, up to `closer`, which is left. */
Node *parse_binding_elements(Parser *p, TokenKind closer);
/* Converts the left side of `=`, or of `in` or `of` in a `for`. */
void convert_to_target(Parser *p, Node *node, const char *message);
void check_simple_target(Parser *p, Node *node, bool allows_call, const char *message);
void convert_to_parameters(Parser *p, Node *list);

typedef void (*IdentifierVisitor)(Parser *p, Node *identifier, void *data);
/* Visits what a pattern declares. Returns whether it holds an expression. */
bool visit_bound_names(Parser *p, Node *pattern, IdentifierVisitor visit, void *data);

/* ---- parse_expression.c and parse_primary.c */

Node *parse_expression(Parser *p);
/* The same, with `in` allowed whatever surrounds it. */
Node *parse_enclosed(Parser *p, Node *(*parse)(Parser *p));
Node *parse_assignment(Parser *p);
/* Leaves Parser.cover_error for the caller, if what it returns may still become a pattern. */
Node *parse_cover_assignment(Parser *p);
void report_cover_error(Parser *p);
Node *parse_sequence_rest(Parser *p, Node *first, uint32_t start);
Node *parse_left_hand_side(Parser *p);
/* Comma-separated elements, spreads among them, up to and including `closer`. They may still become patterns. */
void parse_cover_list(Parser *p, Node *parent, Node **first, TokenKind closer);
Node *parse_primary(Parser *p);
Node *parse_template(Parser *p, bool is_tagged);
Node *parse_private_name(Parser *p);
/* An identifier, string or number as it names a property, or a computed name; sets `property->key`. */
void parse_property_key(Parser *p, Node *property, bool allows_private);
bool token_starts_key(TokenKind kind);
bool property_is_named(Parser *p, const Node *property, WordId word);
/* Any `get`, `set`, `async` or `*`, the key, and the method if it is one. Returns false if only a key was there. */
bool parse_method_or_key(Parser *p, Node *property, const Node *class);

/* ---- parse_function.c and parse_class.c */

Node *function_node_new(Parser *p, NodeKind node_kind, SyntaxKind kind, uint32_t start);
/* Sets up Parser.context for the inside of `function`. */
void function_enter(Parser *p, FunctionNode *function);
/* At `function` or `async function`. Only a default export may be a declaration without a name. */
Node *parse_function(Parser *p, NodeKind kind, bool needs_name);
/* From the parameters on. */
void parse_function_rest(Parser *p, Node *node);
/* At `=>`. `parameters` were parsed as expressions. */
Node *parse_arrow(Parser *p, ScopeMark mark, uint32_t parameters_start, Node *parameters, bool is_async);
/* Declares the parameters, and parses statements up to `closer`, which is left. The function's scope is open. */
void parse_function_body(Parser *p, Node *node, TokenKind closer);
void function_add_home(Parser *p, FunctionNode *function, ScopeMark mark);
Node *parse_class(Parser *p, NodeKind kind, bool needs_name);

/* ---- parse_statement.c and parse_module.c */

/* Returns the position of a "use strict", plus one, or 0. */
uint32_t parse_directives(Parser *p, NodeList *list);
void parse_statements(Parser *p, NodeList *list, TokenKind closer);
Node *parse_list_item(Parser *p);
bool at_async_function(Parser *p);
Node *parse_module_item(Parser *p);
void module_begin(Parser *p);
/* These two come just before and after the module's scope closes. */
void module_resolve_exports(Parser *p);
void module_finish(Parser *p, StaticScope *scope);
