/* lower/js/machine.h: the state of the second pass, which turns a generator's body into a `switch` over numbered
 * states.
 *
 * A statement or expression that holds a `yield` is *split* into steps; all others are copied. The variables of the
 * body and of split blocks move out to the generator function, where they last from one call of the step function to
 * the next. A block whose variables closures may capture once for each iteration gets a step function of its own. */
#pragma once

#include "lower/js/pass.h"

/* A state's number, which is given when the state starts. */
typedef struct State {
    Code *number;
    bool is_used;
} State;

/* A split statement that `break` or `continue` can name. */
typedef struct Target {
    struct Target *outer;
    const Name *label;  /* NULL for a loop or a `switch` */
    State *exit, *next; /* only a loop has `next` */
} Target;

/* What becomes of a binding that leaves its block. */
typedef struct Relocation {
    const Code *name; /* NULL if it keeps its own */
    bool is_checked;  /* it may be used in its dead zone */
    bool must_rename;
} Relocation;

typedef struct Machine {
    Code *steps;     /* the cases of the innermost step function */
    Code *variables; /* to declare in the generator function */
    Code *functions; /* declarations that move there as they are */
    Code *tries;
    const Node *function;
    Target *targets;
    uint32_t state_count, try_count, block_count;
    uint32_t temporary_count, most_temporaries;
    uint32_t loop_depth, with_depth;    /* of split statements */
    uint32_t kept_loops, kept_switches; /* around what is being copied */
    const Node *loop_head;              /* the latest loop to be copied, whose head comes first */
    bool is_reachable, uses_arguments, has_arrow_steps;
} Machine;

/* ---- machine.c */

/* Adds a statement, on a line of its own. */
void add_step(Pass *p, const Code *statement);
#define STEP(p, format, ...) add_step(p, CODE(p, format, __VA_ARGS__))
/* The same, for one that control does not come back from. */
void add_final_step(Pass *p, const Code *statement);

State new_state(Pass *p);
/* The number, for a step that leads there. */
const Code *state_number(State *state);
/* Starts a state if some step leads to it. */
void begin_state(Pass *p, State *state);
/* Starts a state whatever leads to it, and records that it has been entered. */
void begin_marked_state(Pass *p, State *state);
void step_jump(Pass *p, State *state);
void step_jump_if(Pass *p, const Code *condition, State *state);
/* A jump that runs any `finally` on the way. */
const Code *exit_code(Pass *p, State *state);

/* Rewrites a method, field or static block. `key` replaces a computed key, unless it is NULL. */
void splice_member(Pass *p, Splice *splice, Node *member, const Node *previous, const Code *key);

/* A new variable, until `temporary_count` is reset. */
const Code *new_temporary(Pass *p);
const Code *save_value(Pass *p, const Code *value);

/* The protected steps come between the first two calls, the catch between the next two, and then the finally. */
typedef struct Try {
    State start, handler, finalizer, end;
    const Code *index;
    bool has_handler, has_finalizer;
} Try;

void begin_try_steps(Pass *p, Try *try, bool has_handler, bool has_finalizer);
/* The exception is `$context.sent`. */
void begin_catch_steps(Pass *p, Try *try);
void begin_finally_steps(Pass *p, Try *try);
void end_try_steps(Pass *p, Try *try);

/* ---- machine_scope.c */

/* Decides which bindings of the function move, and what they are called. */
void relocate_bindings(Pass *p, Node *function);
const Code *binding_code(Pass *p, const Binding *binding);
/* NULL if the identifier can stay. */
const Code *rewrite_identifier(Pass *p, const Node *node);
/* Rewrites `value` for assignment to `target`, keeping the name that it would give a function. */
const Code *named_value(Pass *p, const Node *target, const Node *value, const Code *code);

/* A split scope, between begin_scope and end_scope. */
typedef struct Block {
    const StaticScope *scope;
    const Code *object;  /* of a `with` */
    const Code *closure; /* the variable that holds its own step function, if it has one */
    const Code *names;
    Code *outer_steps;
    State entry;
    bool was_reachable;
} Block;

/* `scope` may be NULL. */
void begin_split_scope(Pass *p, Block *block, const StaticScope *scope, const Code *object, bool is_loop_head);
/* Gives the next iteration its own copy of the variables. */
void copy_split_scope(Pass *p, Block *block);
void end_split_scope(Pass *p, Block *block);
const Code *step_function(Pass *p, const Code *steps);

/* ---- machine_expression.c and machine_pattern.c */

/* Adds the steps up to the last `yield` in the expression, and returns the rest, which must be used before the next. */
const Code *split_expression(Pass *p, Node *node);
/* The same, with any parentheses. */
const Code *split_operand(Pass *p, Node *node);
/* The whole value, in a form that lasts across a `yield`. */
const Code *split_and_save(Pass *p, Node *node);
void split_effect(Pass *p, Node *node);
/* Jumps if the node's truth is `when`. */
void split_branch(Pass *p, Node *node, bool when, State *state);
/* A property key that has been converted already. */
const Code *split_key(Pass *p, Node *key);
/* Evaluates the parts of an assignment's target, and returns what stands for it from then on. */
const Code *split_place(Pass *p, Node *node, bool is_also_read);
/* Assigns to a pattern, or to anything else. */
void split_binding(Pass *p, Node *target, const Code *value);

/* ---- machine_statement.c */

/* `start` is where the text before the first statement begins. */
void split_statements(Pass *p, Node *first, uint32_t start, uint32_t end);
/* For `break` and `continue`, and for `var`, in statements that are copied. NULL if they can stay. */
const Code *rewrite_jump(Pass *p, const Node *node);
const Code *rewrite_variables(Pass *p, Node *declaration);
