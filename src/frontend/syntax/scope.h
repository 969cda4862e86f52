/* frontend/syntax/scope.h: scopes and their bindings, as the compiler sees them.
 * A binding that an inner function or `eval` can reach is captured: it has a slot in its scope's record. A scope
 * without slots has no record at run time. */
#pragma once

#include "frontend/syntax/store.h"

/* clang-format off */
#define BINDING_KINDS(X) \
    X(VAR, "var") X(PARAMETER, "parameter") X(HIDDEN, "hidden") \
    X(OWN_NAME, "own-name")       /* of a function expression */ \
    X(CATCH, "catch")             /* a plain catch parameter, which `var` may redeclare */ \
    X(BLOCK_FUNCTION, "function") /* a plain function in a block of sloppy code, which may be declared twice */ \
    X(FUNCTION, "function")       /* any other that is scoped lexically */ \
    X(LET, "let") X(CONST, "const") X(USING, "using") X(AWAIT_USING, "await-using") X(IMPORT, "import") \
    X(PRIVATE_FIELD, "field")       /* holds the private symbol */ \
    X(PRIVATE_METHOD, "method")     /* holds the function */ \
    X(PRIVATE_ACCESSOR, "accessor") /* holds the getter, and the next slot the setter */
/* clang-format on */

#define AS_BINDING_KIND(name, text) BINDING_##name,
typedef enum BindingKind : uint8_t { BINDING_KINDS(AS_BINDING_KIND) } BindingKind;
#undef AS_BINDING_KIND

typedef struct Binding {
    Name *name;
    struct StaticScope *scope;
    struct Binding *next; /* in its scope, in order of declaration */
    union {
        struct Binding *shadowed;      /* while its scope is open: what `name->binding` was before */
        struct Relocation *relocation; /* afterwards: the lowerer's, and NULL at first */
    };
    BindingKind kind;
    bool is_captured : 1;
    bool is_assigned : 1;    /* written more than once; if not, any value but undefined or the hole is final */
    bool is_initialized : 1; /* a `var` that already has its one write */
    bool is_used : 1;
    bool is_used_early : 1;   /* its own function may reach it in its dead zone */
    bool is_external : 1;     /* declared here but kept elsewhere: a global, or a `var` of a sloppy eval */
    bool is_function : 1;     /* a `var` that a function declaration initializes */
    bool is_only_hoisted : 1; /* a `var` that exists only for a function in a block (Annex B) */
    bool is_exported : 1;
    bool is_dominated : 1; /* the emitter's: a `var` that is surely written before it is read */
    bool is_static : 1, has_getter : 1, has_setter : 1; /* of a private name */
    uint32_t slot;           /* in the record if captured; otherwise the emitter's register */
    uint32_t declared_at;    /* the position of its latest declaration */
    uint32_t initialized_at; /* where its dead zone ends; 0 if it has none */
    uint32_t first_use;      /* the position of the first reference that does not declare it */
} Binding;

/* The bindings that no declaration makes. */
typedef enum Implicit {
    IMPLICIT_THIS,
    IMPLICIT_NEW_TARGET,
    IMPLICIT_CALLEE,
    IMPLICIT_ARGUMENTS,
    IMPLICIT_HOME,   /* the home object of a method that uses `super` */
    IMPLICIT_OBJECT, /* the object of a `with`, or the one that holds the variables of a sloppy eval */
    IMPLICIT_FIELDS, /* the function that initializes a class's instances */
    IMPLICIT_BRAND,  /* the private symbol that stands for a class's private methods */
    IMPLICIT_STATIC_BRAND,
    IMPLICIT_COUNT,
} Implicit;

/* clang-format off */
#define SCOPE_KINDS(X) \
    X(SCRIPT, "script") X(MODULE, "module") X(EVAL, "eval") X(FUNCTION, "function") \
    X(BODY, "body") /* of a function whose parameters hold expressions, or a static block */ \
    X(BLOCK, "block") X(SWITCH, "switch") X(CATCH, "catch") X(WITH, "with") \
    X(CLASS_NAME, "class-name") X(CLASS, "class") X(HOME, "home")
/* clang-format on */

#define AS_SCOPE_KIND(name, text) SCOPE_##name,
typedef enum ScopeKind : uint8_t { SCOPE_KINDS(AS_SCOPE_KIND) } ScopeKind;
#undef AS_SCOPE_KIND

typedef struct StaticScope {
    ScopeKind kind;
    uint8_t function_kind;   /* a SyntaxKind, for SCOPE_FUNCTION */
    bool is_strict : 1;      /* for SCOPE_EVAL */
    bool is_direct : 1;      /* for SCOPE_EVAL */
    bool extends_parent : 1; /* may not redeclare the parameters in its parent */
    bool has_separate_body : 1;
    bool contains_eval : 1;
    bool has_using : 1, has_await_using : 1;
    bool maps_arguments : 1; /* a script could tell whether `arguments` aliases the parameters */
    uint8_t argument_uses;   /* a bit for each IdentifierUse of `arguments` */
    uint32_t start;
    uint32_t created_at; /* for SCOPE_FUNCTION: no closure of it exists before this position is reached */
    uint32_t slot_count, binding_count;
    uint32_t first_reference, depth; /* while parsing */
    uint32_t table_mask;
    uint32_t record_register; /* the emitter's */
    struct StaticScope *parent;
    struct StaticScope *last_child, *previous_sibling;
    struct StaticScope *kept; /* its lasting copy, which for such a copy is itself */
    Binding *bindings, *last_binding;
    Binding **table;                        /* of a large lasting copy */
    struct Node *functions, *last_function; /* declarations to instantiate on entry */
    Binding *implicit[IMPLICIT_COUNT];
} StaticScope;

static inline bool binding_is_lexical(const Binding *binding) {
    return binding->kind >= BINDING_BLOCK_FUNCTION;
}

static inline bool binding_is_constant(const Binding *binding) {
    return binding->kind >= BINDING_CONST;
}

/* Whether `var` declarations stop at this scope. */
static inline bool static_scope_holds_variables(const StaticScope *scope) {
    return scope->kind <= SCOPE_BODY;
}

/* `name` may belong to another store than the scope does. */
Binding *static_scope_find(const StaticScope *scope, const Name *name);
Binding *static_scope_find_outward(const StaticScope *scope, const Name *name);
/* The nearest function that is not an arrow, or else the outermost scope. */
const StaticScope *static_scope_receiver(const StaticScope *scope);
/* Where the `var` declarations of code in `scope` go, looking through sloppy evals. NULL means the global object. */
const StaticScope *static_scope_variables(const StaticScope *scope);

/* A copy of `scope` and its parents, with only their captured bindings, that lasts as long as `store`. */
StaticScope *static_scope_keep(SyntaxStore *store, StaticScope *scope);
