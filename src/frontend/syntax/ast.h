/* frontend/syntax/ast.h: the syntax tree. A node has up to four children, in source order, and each is a list linked by
 * `next`, so one loop visits any tree. A node's range leaves out the parentheses around it. */
#pragma once

#include "frontend/syntax/scope.h"

/* clang-format off */
#define NODE_KINDS(X) \
    /* Leaves. */ \
    X(NUMBER)         /* number */ \
    X(BIGINT) X(STRING) X(NULL) X(TRUE) X(FALSE) \
    X(REGEXP)         /* its flags start at `position` */ \
    X(TEMPLATE_CHUNK) /* the text between the delimiters */ \
    X(IDENTIFIER)     /* spelling, binding (NULL for a global) */ \
    X(PRIVATE_NAME)   /* spelling, binding */ \
    X(KEY)            /* spelling: a property name written as an identifier */ \
    X(THIS) X(SUPER) X(NEW_TARGET) X(IMPORT_META) X(ELISION) \
    X(BREAK) X(CONTINUE) /* name, or NULL */ \
    X(EMPTY) X(DEBUGGER) X(IMPORT) \
    /* Expressions. */ \
    X(TEMPLATE)        /* list: chunks, with an expression between each two */ \
    X(TAGGED_TEMPLATE) /* callee, arguments (the template) */ \
    X(ARRAY) X(OBJECT) X(ARRAY_PATTERN) X(OBJECT_PATTERN) X(SEQUENCE) /* list */ \
    X(PROPERTY)        /* key, value; `op` is a PropertyKind; a computed field has a binding for its key */ \
    X(SPREAD)          /* operand; also a rest element */ \
    X(DEFAULT)         /* left = right, in a pattern */ \
    X(FUNCTION)        /* id, parameters, body (a block); function */ \
    X(CLASS)           /* id, heritage, members; definition */ \
    X(UNARY) X(UPDATE) /* op, operand */ \
    X(BINARY) X(LOGICAL) X(ASSIGN) /* left, op, right */ \
    X(CONDITIONAL)     /* test, then, otherwise */ \
    X(CALL) X(NEW)     /* callee, arguments */ \
    X(MEMBER)          /* left.name */ \
    X(INDEX)           /* left[right] */ \
    X(PRIVATE_MEMBER)  /* left.right */ \
    X(CHAIN)           /* operand: as far as a `?.` short-circuits */ \
    X(IMPORT_CALL)     /* left, right */ \
    X(YIELD) X(AWAIT)  /* operand */ \
    /* Statements. */ \
    X(DECLARATION)     /* list of declarators; `op` is a BindingKind */ \
    X(DECLARATOR)      /* left = right */ \
    X(FUNCTION_DECLARATION) X(CLASS_DECLARATION) /* as their expressions */ \
    X(EXPRESSION) X(RETURN) X(THROW) /* operand */ \
    X(BLOCK) X(STATIC_BLOCK) /* list; scope, or NULL */ \
    X(IF)              /* test, then, otherwise */ \
    X(FOR)             /* init, condition, update, body; scope, or NULL */ \
    X(FOR_IN) X(FOR_OF) /* target, subject, body; scope, or NULL */ \
    X(WHILE)           /* condition, body */ \
    X(DO_WHILE)        /* do left while (right) */ \
    X(LABELED)         /* name, body */ \
    X(SWITCH)          /* left, right (the cases); scope */ \
    X(CASE)            /* left (NULL for the default), right (the statements) */ \
    X(TRY)             /* block, handler, finalizer */ \
    X(CATCH)           /* target, body; scope */ \
    X(WITH)            /* subject, body; scope */ \
    X(EXPORT)          /* operand: a declaration, or NULL */ \
    X(EXPORT_DEFAULT)  /* operand: an expression; binding */
/* clang-format on */

#define AS_NODE_KIND(name) NODE_##name,
typedef enum NodeKind : uint8_t { NODE_KINDS(AS_NODE_KIND) NODE_FIRST_PARENT = NODE_TEMPLATE } NodeKind;
#undef AS_NODE_KIND

typedef enum PropertyKind {
    PROPERTY_VALUE,
    PROPERTY_SHORTHAND,
    PROPERTY_PROTO, /* `__proto__: value` */
    PROPERTY_METHOD,
    PROPERTY_GETTER,
    PROPERTY_SETTER,
    PROPERTY_CONSTRUCTOR,
    PROPERTY_FIELD,
} PropertyKind;

/* What is done with an identifier's value, as its `op`. It decides whether `arguments` must alias the parameters. */
typedef enum IdentifierUse {
    USE_ANY,
    USE_LENGTH,  /* `x.length` is read */
    USE_ELEMENT, /* `x[i]` is read */
    USE_LAST,    /* `return f(..., x)`, after which none of the function's own code runs */
} IdentifierUse;

typedef struct Node Node;

struct Node {
    NodeKind kind;
    uint8_t op; /* a TokenKind, unless the table says otherwise */
    bool is_parenthesized : 1;
    bool is_optional : 1;                /* written with `?.` */
    bool is_computed : 1, is_static : 1; /* a property */
    bool is_prefix : 1;                  /* an update */
    bool is_delegating : 1;              /* yield* */
    bool is_await : 1;                   /* for await */
    bool is_assigned : 1;                /* an identifier that is written */
    bool is_declaring : 1;               /* an identifier that is being declared */
    bool has_spread : 1;                 /* a call, array or object */
    bool has_trailing_comma : 1;
    bool is_direct_eval : 1;
    bool is_directive : 1;
    bool suspends : 1;           /* the lowerer's */
    bool has_invalid_escape : 1; /* a template chunk without a cooked value */
    uint32_t start, end;
    uint32_t position; /* what an error in it points at */
    Node *next;
    union {
        Node *children[4];
        Node *operand, *list;
        struct {
            Node *left, *right;
        };
        struct {
            Node *key, *value;
        };
        struct {
            Node *callee, *arguments;
        };
        struct {
            Node *test, *then, *otherwise;
        };
        struct {
            Node *init, *condition, *update, *body;
        };
        struct {
            Node *target, *subject;
        };
        struct {
            Node *block, *handler, *finalizer;
        };
        struct {
            Node *id, *parameters;
        };
        struct {
            Node *class_id, *heritage, *members;
        };
        Name *spelling;
    };
    union {
        Binding *binding;
        Name *name;
        StaticScope *scope;
        struct FunctionNode *function;
        struct ClassDefinition *definition;
        double number;
    };
};

/* Functions, and also whole scripts, modules and evals. */
typedef struct FunctionNode {
    FunctionSummary summary;
    /* Set when the function was only checked: it has no scope, and its node no parameters or body. */
    const FunctionSummary *lazy;
    StaticScope *scope;
    StaticScope *home; /* the scope around a method that uses `super` */
    bool has_simple_parameters;
    bool has_await;
    bool has_expression_body; /* its body is a block that returns that expression */
    bool is_implied;          /* a constructor that the class does not spell out */
    const Node *declared_as;  /* the lowerer's: the variable that an expression initializes */
    /* For a declaration. */
    Node *next_hoisted;
    Binding *variable; /* for one in a block: the `var` that it also assigns to (Annex B), or NULL */
} FunctionNode;

typedef struct ClassDefinition {
    StaticScope *name_scope, *scope;
    Binding *inner_name;
    Node *constructor;
    /* Functions without a body, which stands scattered among the members. NULL where there would be nothing to do. */
    Node *instance_initializer, *static_initializer;
} ClassDefinition;

/* Visits each child of `parent` in source order. `break` does not leave it. */
#define NODE_EACH_CHILD(child, parent)                                                                    \
    for (int child##_list = (parent)->kind < NODE_FIRST_PARENT ? 4 : 0; child##_list < 4; child##_list++) \
        for (Node *child = (parent)->children[child##_list]; child; child = child->next)

#define NODE_EACH(item, list) for (Node *item = (list); item; item = item->next)

static inline void node_note_use(Node *node, IdentifierUse use) {
    if (node->kind == NODE_IDENTIFIER) node->op = use;
}

static inline bool node_is_pattern(const Node *node) {
    return node->kind == NODE_ARRAY_PATTERN || node->kind == NODE_OBJECT_PATTERN;
}

static inline bool node_is_access(const Node *node) {
    return node->kind == NODE_MEMBER || node->kind == NODE_INDEX || node->kind == NODE_PRIVATE_MEMBER;
}

static inline bool node_is_function(const Node *node) {
    return node->kind == NODE_FUNCTION || node->kind == NODE_FUNCTION_DECLARATION;
}

static inline bool node_is_loop(const Node *node) {
    return node->kind >= NODE_FOR && node->kind <= NODE_DO_WHILE;
}

/* Spec: IsAnonymousFunctionDefinition */
static inline bool node_is_anonymous_function(const Node *node) {
    return (node->kind == NODE_FUNCTION || node->kind == NODE_CLASS) && !node->id;
}

/* The text of a key that is an identifier, a private name, a string or a number. NULL when out of memory. */
Name *ast_key_name(SyntaxStore *store, const Node *key);

void ast_print(Text *out, SyntaxStore *store, const Node *root, uintptr_t stack_limit);
void ast_print_scopes(Text *out, const StaticScope *scope, uintptr_t stack_limit);
