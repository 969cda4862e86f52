/* lower/js/async.h: the state of the first pass, which async.c and protocols.c share. */
#pragma once

#include "lower/js/pass.h"

/* What the inside of a generator cannot reach as the async function could. Its wrapper declares a stand-in. */
typedef enum Alias {
    ALIAS_THIS,
    ALIAS_NEW_TARGET,
    ALIAS_ARGUMENTS,
    ALIAS_OUTER_ARGUMENTS,
    ALIAS_OUTER_YIELD,
    ALIAS_SUPER,
    ALIAS_SUPER_CALL,
    ALIAS_COUNT,
} Alias;

/* A function being rewritten, or the program, or a class's initializer. */
typedef struct Frame {
    struct Frame *outer;
    const Node *node; /* NULL for an initializer */
    bool is_arrow, is_async, is_generator;
    bool uses_this;
    uint32_t aliases;            /* a bit for each that it must declare */
    uint32_t depth;              /* of the loops and blocks being spelled out, which numbers their variables */
    const Code *stack;           /* the resources of the innermost such block */
    const Node *statement_value; /* an expression that needs no parentheses if it becomes a `yield` */
} Frame;

/* A `yield` that waits for the value. */
const Code *await_code(Pass *p, const Code *value);

/* `labels` is the text of any that stand before the loop, or NULL. These give NULL if nothing changes. */
const Code *lower_loop(Pass *p, Node *loop, const Code *labels);
const Code *lower_using(Pass *p, Node *declaration);
/* The text from `start` to `end`, which holds the statements of `scope` from `first` on. */
const Code *lower_statements(Pass *p, const StaticScope *scope, bool suspends, Node *first, uint32_t start,
                             uint32_t end);
