/* frontend/syntax/parse.h: source text to a syntax tree whose names are resolved. */
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/syntax/failure.h"
#include "frontend/syntax/module_syntax.h"

typedef enum ParseGoal {
    GOAL_SCRIPT,
    GOAL_INTERACTIVE, /* a script that may `await` */
    GOAL_MODULE,
    GOAL_EVAL,
    GOAL_FUNCTION_BODY,
    GOAL_DYNAMIC_FUNCTION, /* the text that the Function constructors put together */
    GOAL_LAZY_FUNCTION,    /* a function that an earlier parse with this store only checked */
} ParseGoal;

typedef struct ParseRequest {
    ParseGoal goal;
    bool keeps_everything; /* no inner function is lazy */
    bool keeps_suspending; /* only arrows, and functions that are in, around or themselves async or generators */
    bool reports_lines;    /* for the emitter: each statement starts with RUNTIME_LINE */
    bool names_saved;      /* for the emitter: fill SuspendPoint.variables */
    uintptr_t stack_limit;
    StaticScope *outer;             /* the lasting scope around a lazy function or a direct eval; may be NULL */
    bool is_direct, is_strict;      /* for GOAL_EVAL */
    bool allows_return;             /* for GOAL_SCRIPT: tools accept a CommonJS module too */
    const FunctionSummary *summary; /* for GOAL_LAZY_FUNCTION */
    uint32_t parameters_end;        /* for GOAL_DYNAMIC_FUNCTION: where the closing parenthesis must be */
    const Chars *parameter_names;   /* for GOAL_FUNCTION_BODY */
    size_t parameter_count;
} ParseRequest;

typedef struct SyntaxTree {
    Node *root;           /* a NODE_FUNCTION, whatever the goal */
    bool suspends;        /* it awaits, or some function is async or a generator */
    ModuleSyntax *module; /* for GOAL_MODULE */
} SyntaxTree;

/* The tree is allocated in `arena`. */
[[nodiscard]] bool syntax_parse(SyntaxStore *store, Arena *arena, const ParseRequest *request, SyntaxTree *tree,
                                SyntaxFailure *failure);
