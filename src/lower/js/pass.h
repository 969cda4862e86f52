/* lower/js/pass.h: what the two passes share: copying the source, with the parts that a pass rewrites put in. */
#pragma once

#include "frontend/syntax/ast.h"
#include "lower/js/code.h"
#include "lower/js/lower.h"

typedef struct Pass Pass;

struct Pass {
    LoweringContext *shop;
    const LowerOptions *options;
    SyntaxStore *store;
    Chars source;
    /* The node's new text, or NULL if nothing in it changes. */
    const Code *(*rewrite)(Pass *p, Node *node);
    struct Frame *frame;      /* the first pass's */
    struct Machine *machine;  /* the second's; NULL in a function that is no generator */
    struct Machine *receiver; /* the same, but seen through arrow functions */
    uint32_t rename_count;
};

#define CODE(p, format, ...)                                           \
    code_format((p)->shop, format, (const Code *const[]){__VA_ARGS__}, \
                sizeof((const Code *const[]){__VA_ARGS__}) / sizeof(Code *))
#define TEXT(p, format) code_format((p)->shop, format, NULL, 0)

static inline const Code *source_of(Pass *p, const Node *node) {
    return code_source(p->shop, node->start, node->end);
}

static inline const Code *name_code(Pass *p, const Name *name) {
    return code_name(p->shop, name->text);
}

static inline const Code *from(Pass *p, uint32_t position, const Code *code) {
    return code_at(p->shop, CODE_ORIGIN, position, code);
}

/* `format` with the next number of a series. */
static inline const Code *numbered(Pass *p, const char *format, uint32_t *count) {
    ++*count;
    return CODE(p, format, code_number(p->shop, *count));
}

static inline void refuse(Pass *p, const Node *node, const char *what) {
    lowering_fail(p->shop, SYNTAX_REFUSED, node->start, what);
}

/* Before recursing. */
static inline bool can_descend(Pass *p, const Node *node) {
    if (STACK_EXHAUSTED(p->shop->stack_limit)) lowering_fail(p->shop, SYNTAX_TOO_DEEP, node->start, NULL);
    return !lowering_failed(p->shop);
}

/* Replaces ranges of the source, in order. Starts as `(Splice){.cursor = start}`. */
typedef struct Splice {
    uint32_t cursor;
    Code *list; /* NULL until something is replaced */
} Splice;

/* Does nothing if `code` is NULL. */
void splice_range(Pass *p, Splice *splice, uint32_t start, uint32_t end, const Code *code);
/* Replaces a child by its rewritten text. */
void splice_child(Pass *p, Splice *splice, Node *child);
/* The text up to `end`; NULL if nothing was replaced. */
const Code *splice_changes(Pass *p, Splice *splice, uint32_t end);
const Code *splice_finish(Pass *p, Splice *splice, uint32_t end);

/* For `rewrite` to fall back on. NULL if nothing changes. */
const Code *rewrite_children(Pass *p, Node *node);
/* The node's text, rewritten or not. */
const Code *copy_node(Pass *p, Node *node);
/* The same, with any parentheses that it had. */
const Code *copy_operand(Pass *p, Node *node);
const Code *with_parentheses(Pass *p, const Node *node, const Code *code);
/* Keeps a statement that now starts with a bracket from continuing the line before it. */
const Code *guard_statement(Pass *p, const Node *statement, const Code *code);
/* `value` is an anonymous function that is no longer assigned to `name` directly, and must still be called that. */
const Code *keep_name(Pass *p, const Name *name, const Code *value);

/* Past white space and comments. */
uint32_t skip_trivia(Chars source, uint32_t position);
/* Takes the `async` and `*` out of the head of a function or method. */
void drop_modifiers(Pass *p, Splice *splice, const Node *function, const char *replacement);
/* What to put in place of a method's modifiers, so that the member before it still ends. */
const char *member_separator(const Pass *p, const Node *previous, const Node *member);
/* The end of a body's opening brace and directives, and the first statement after them. */
uint32_t skip_directives(const Node *body, Node **first);
/* How a generator function can name itself, for its `prototype`; `null` if it cannot. */
const Code *self_reference(Pass *p, const Node *function);
/* Sets Node.suspends on each node that holds a suspension of its own function, and FunctionNode.declared_as. */
void mark_suspensions(Pass *p, Node *root);

/* Each gives the new text of the program, or NULL if there is nothing to change. */
const Code *lower_async(Pass *p, Node *root);
const Code *lower_generators(Pass *p, Node *root);
