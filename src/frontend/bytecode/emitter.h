/* frontend/bytecode/emitter.h: the state that the parts of the emitter share. Only src/bytecode includes this.
 *
 * Registers are handed out as a stack: variables for the length of their scope, and temporaries until the caller
 * resets `next_register`. Code that cannot be reached is dropped as it is emitted, and so is everything after a
 * failure, so only the end asks whether all went well. */
#pragma once

#include "base/vector.h"
#include "frontend/bytecode/compiler.h"
#include "frontend/bytecode/runtime.h"

typedef int32_t Reg;
typedef int32_t Label;
enum { NO_REG = -1, NO_LABEL = -1 };

/* What FunctionInfo.summary points at. */
typedef struct ChildFunction {
    SyntaxStore *store;
    const FunctionSummary *summary;
    StaticScope *outer;
    BytecodeFunction *ready; /* if it was compiled along with its parent, until it is asked for */
} ChildFunction;

/* One allocation, with the arrays after it. */
typedef struct OwnedBytecode {
    BytecodeFunction bytecode;
    SyntaxStore *own_store; /* only in the unit of a whole source */
    const ModuleSyntax *module;
    ChildFunction *children;
} OwnedBytecode;

typedef enum ControlKind {
    CONTROL_HANDLER, /* only that */
    CONTROL_LABEL,
    CONTROL_BREAK,
    CONTROL_CONTINUE,
    CONTROL_ITERATOR, /* leaving it closes an iterator */
    CONTROL_FINALLY,
} ControlKind;

/* A jump that waits for a `finally`. Without a target it is a `return`. */
typedef struct Exit {
    struct Exit *next;
    struct Control *target;
    int32_t token;
} Exit;

/* A construct that a jump or an exception may leave. These live on the C stack. */
typedef struct Control {
    struct Control *outer;
    ControlKind kind;
    Label label; /* where a jump to it goes, or the start of the `finally` */
    Name *name;
    /* Exceptions go to `handler` from `start` on. The range is cut in pieces around code that runs outside it. */
    Label handler;
    Reg exception;
    uint32_t start, throw_count;
    bool is_covering;
    bool is_async;      /* of an iterator */
    Reg iterator, done; /* `done` may be NO_REG */
    Reg token;          /* why the `finally` runs; `exception` also holds the value to return */
    Exit *exits;
    bool falls_through; /* the protected code can reach its end */
} Control;

typedef struct LabelState {
    uint32_t offset;
    bool is_used;
} LabelState;

/* Where a generator goes on when `return` resumes it, emitted at the function's end. */
typedef struct ReturnStub {
    Label label;
    Reg value;
} ReturnStub;

typedef struct Emitter {
    Memory *memory;
    SyntaxStore *store;
    Arena *arena; /* of the tree */
    SyntaxFailure *failure;
    uintptr_t stack_limit;
    const Node *node; /* the function */
    FunctionInfo info;
    StaticScope *scope;
    Reg scope_register;     /* the innermost record */
    uint32_t dynamic_count; /* of the scopes in reach that have an object */
    Reg next_register, register_count;
    Reg completion;  /* the value of a script so far, or NO_REG */
    Reg disposals;   /* of the innermost scope with `using` */
    Label chain_end; /* where a `?.` skips to */
    Control *control;
    Chars inferred_name; /* for the next function */
    bool is_reachable, is_strict;
    bool has_bound_this; /* a derived constructor is surely past `super()` */
    uint32_t parameter_count, call_count, throw_count;
    uint32_t stamp;    /* on the names that are constants already */
    Position position; /* of the next instruction that can throw */
    VECTOR(Word) words;
    VECTOR(LabelState) labels;
    VECTOR(Constant) constants;
    VECTOR(uint32_t) cache_keys;
    VECTOR(FunctionInfo) child_infos;
    VECTOR(ChildFunction) children;
    VECTOR(Handler) handlers; /* each `target` is a label until the end */
    VECTOR(SuspendPoint) points;
    VECTOR(Position) positions;
    VECTOR(ReturnStub) return_stubs;
    VECTOR(int32_t) items; /* a stack of the lists that instructions are about to take */
    VECTOR(Node *) spine;  /* a stack of the operator chains being emitted */
} Emitter;

/* ---- emitter.c */

COLD void emitter_fail(Emitter *e, SyntaxFailureKind kind);

static inline bool emitter_failed(const Emitter *e) {
    return UNLIKELY(e->failure->kind != SYNTAX_OK);
}

/* Before recursing. */
#define emitter_can_recurse(e) \
    (STACK_EXHAUSTED((e)->stack_limit) ? (emitter_fail(e, SYNTAX_TOO_DEEP), false) : !emitter_failed(e))
#define EMITTER_PUSH(e, vector, ...) \
    (VECTOR_PUSH((e)->memory, &(e)->vector, __VA_ARGS__) || (emitter_fail(e, SYNTAX_OUT_OF_MEMORY), false))

/* Zeroed memory that lasts as long as the store. NULL with a failure recorded. */
void *emitter_keep(Emitter *e, size_t size);
/* For a name that could not be allocated, records the failure and gives another. */
Name *emitter_check_name(Emitter *e, Name *name);
/* Gives the unit, or NULL, and frees the rest. */
BytecodeFunction *emitter_finish(Emitter *e);

/* Operands are as in the table, except that a JUMP is a label, a CACHE is its key, a CALL or POINT is left out, and a
 * list is the index in Emitter.items where it starts. */
void emit_instruction(Emitter *e, Opcode opcode, bool flag, const int32_t *operands);
#define EMIT_OP(e, opcode, flag, ...) emit_instruction(e, opcode, flag, (const int32_t[]){__VA_ARGS__})
#define EMIT_FLAGGED(e, name, flag, ...) EMIT_OP(e, OP_##name, flag, __VA_ARGS__)
#define EMIT(e, name, ...) EMIT_OP(e, OP_##name, false, __VA_ARGS__)

/* Pushes the items, and returns where their list starts. */
int32_t push_items(Emitter *e, const int32_t *items, size_t count);
#define ITEMS(e, ...) \
    push_items(e, (const int32_t[]){__VA_ARGS__}, sizeof((const int32_t[]){__VA_ARGS__}) / sizeof(int32_t))
#define NO_ITEMS(e) ((int32_t)(e)->items.count)
#define EMIT_RUNTIME(e, dst, name, ...) EMIT(e, RUNTIME, dst, RUNTIME_##name, ITEMS(e, __VA_ARGS__))

static inline Reg new_registers(Emitter *e, int count) {
    e->next_register += count;
    e->register_count = MAX(e->register_count, e->next_register);
    return e->next_register - count;
}

static inline Reg new_register(Emitter *e) {
    return new_registers(e, 1);
}

static inline void emit_move(Emitter *e, Reg dst, Reg src) {
    if (dst != src) EMIT(e, MOVE, dst, src);
}

static inline void set_position(Emitter *e, uint32_t source) {
    e->position = (Position){.source = source};
}

static inline void set_subject(Emitter *e, uint32_t source, const Node *subject) {
    e->position = (Position){.source = source, .subject_start = subject->start, .subject_end = subject->end};
}

Label new_label(Emitter *e);
void bind_label(Emitter *e, Label label);
/* The LOOP and the LOOP_BACK of a loop. */
Label begin_loop(Emitter *e);
void end_loop(Emitter *e, Label head);

int32_t add_constant(Emitter *e, Constant constant);
/* `name` is of this store: a binding outside an eval has a name from another. */
int32_t name_constant(Emitter *e, Name *name);
/* `first`, then `ascii`, then `last`. Either name may be NULL. */
Name *join_names(Emitter *e, const Name *first, const char *ascii, const Name *last);
int32_t text_constant(Emitter *e, const char *ascii);
/* Each of these loads a new register. */
Reg load_simple(Emitter *e, Opcode load);
Reg load_int(Emitter *e, int32_t number);
Reg load_name(Emitter *e, Name *name);
Reg load_site(Emitter *e, const void *opaque);
void emit_error(Emitter *e, RuntimeError error, Name *detail);

/* ---- emit_binding.c */

/* What leave_scope puts back. */
typedef struct ScopeState {
    StaticScope *scope;
    Reg scope_register, next_register;
    uint32_t dynamic_count;
} ScopeState;

/* Makes the record and the registers of `scope`, which may be NULL. */
ScopeState open_scope(Emitter *e, StaticScope *scope);
/* Gives its `var`s and functions their first values. `statements` are those that run next. */
void instantiate_scope(Emitter *e, StaticScope *scope, const Node *statements);
/* The part of that which a module does when it is linked. */
void instantiate_captured(Emitter *e, StaticScope *scope);
void leave_scope(Emitter *e, ScopeState state);

/* These two do not check for the dead zone. Reading may give the variable's own register, if `dst` is NO_REG. */
Reg read_binding(Emitter *e, const Binding *binding, Reg dst);
void write_binding(Emitter *e, const Binding *binding, Reg value);
/* The register of a variable that needs no test to be read or written, or NO_REG. */
Reg plain_register(Emitter *e, const Node *identifier, bool for_writing);
/* `undefined` or `void 0`. */
bool is_undefined_literal(const Emitter *e, const Node *node);
const Binding *find_implicit(const Emitter *e, Implicit implicit);
Reg emit_this(Emitter *e);
/* Finds the object of a `with` or an eval that has the name, or undefined. NO_REG if there can be none. */
Reg emit_holder(Emitter *e, const Node *identifier);
Reg read_identifier(Emitter *e, const Node *identifier, Reg holder, Reg dst, bool is_typeof);
void write_identifier(Emitter *e, const Node *identifier, Reg holder, Reg value);
void initialize_identifier(Emitter *e, const Node *identifier, Reg value);
void emit_delete_identifier(Emitter *e, const Node *identifier, Reg dst);
/* What a function declaration does where it stands. */
void emit_hoisted_assignment(Emitter *e, const Node *declaration);

/* ---- emit_expression.c */

/* The result may be a variable's own register, so it must not be written. */
Reg emit_value(Emitter *e, Node *node);
/* The same, but copied if evaluating `later` or its siblings could change it. `later` may be NULL. */
Reg emit_stable(Emitter *e, Node *node, const Node *later);
Reg keep_stable(Emitter *e, const Node *node, Reg value, const Node *later);
/* `dst` may serve as a temporary along the way, unless `writes_last(node)`. */
void emit_into(Emitter *e, Node *node, Reg dst);
bool writes_last(const Node *node);
/* The same, naming an anonymous function or class. */
void emit_named(Emitter *e, Node *node, Reg dst, Name *name);
void emit_effect(Emitter *e, Node *node);
/* `emit` takes the operand, and the load `if_skipped` gives the result when a `?.` cuts it short. */
void emit_chain(Emitter *e, Node *node, Reg dst, void (*emit)(Emitter *e, Node *node, Reg dst), Opcode if_skipped);

/* ---- emit_operator.c */

/* Jumps if the node's truth is `when`. */
void emit_branch(Emitter *e, Node *node, bool when, Label target);
void emit_unary(Emitter *e, Node *node, Reg dst);
void emit_binary(Emitter *e, Node *node, Reg dst);
void emit_logical(Emitter *e, Node *node, Reg dst);
/* `dst = left op right`, with `right` still to be evaluated. */
void emit_operation(Emitter *e, TokenKind op, uint32_t position, Reg dst, Reg left, Node *right);
/* Jumps where a logical operator would not go on to its right side. */
void emit_short_circuit(Emitter *e, TokenKind op, Reg value, Label target);
void emit_equality_jump(Emitter *e, bool is_strict, Reg left, Node *right, bool when, Label target);
bool int_literal(const Node *node, int32_t *out);

/* ---- emit_place.c */

/* Spec: Reference Record: something to read or assign, whose parts have been evaluated. */
typedef struct Place {
    Node *node;
    Name *name; /* of a property that is known */
    Reg object, key;
    Reg receiver; /* for `super` */
} Place;

/* A property name that an inline cache can hold, or NULL. */
Name *cacheable_key(Emitter *e, const Node *key, bool is_computed);
/* `later` is what will be evaluated before the place is used, or NULL. */
Place prepare_place(Emitter *e, Node *node, const Node *later);
void read_place(Emitter *e, const Place *place, Reg dst);
void write_place(Emitter *e, const Place *place, Reg value);
/* The symbol whose presence shows that an object has the private member. */
Reg emit_private_symbol(Emitter *e, const Node *name);
void emit_optional_check(Emitter *e, const Node *node, Reg value);
/* Writes `variable` only once the value is whole. */
void emit_into_variable(Emitter *e, Node *node, Reg variable, Name *name);
/* `dst` may be NO_REG for these two. The first returns where the result is. */
Reg emit_assignment(Emitter *e, Node *node, Reg dst);
void emit_update(Emitter *e, Node *node, Reg dst);

/* ---- emit_pattern.c */

/* `declares` is for every binding but a `var`. `source` describes the value in errors, and may be NULL. */
void emit_binding(Emitter *e, Node *target, Reg value, bool declares, const Node *source);
/* A register that the value for `target` can be put in directly: its own, or else a new one. */
Reg register_for(Emitter *e, const Node *target, bool declares);

/* ---- emit_call.c and emit_literal.c */

void emit_call(Emitter *e, Node *node, Reg dst);
void emit_new(Emitter *e, Node *node, Reg dst);
/* Runs the field initializers of the class whose constructor this code is in. */
void emit_fields(Emitter *e, Reg object);
void emit_array(Emitter *e, Node *elements, Reg dst);
void emit_object(Emitter *e, Node *node, Reg dst);
void emit_template(Emitter *e, Node *node, Reg dst);
Reg emit_template_object(Emitter *e, Node *node);
void emit_constant(Emitter *e, const Node *node, Reg dst);
void emit_number(Emitter *e, double number, Reg dst);
/* The name of a property, unless only running the code can tell. */
Name *written_name(Emitter *e, const Node *property);
/* The key of a property as a value, converted already. */
Reg emit_key(Emitter *e, const Node *property);
/* Names an anonymous function or class after `name`, or after the key in `key` when that is NULL. */
void emit_keyed(Emitter *e, Node *node, Reg dst, Name *name, Reg key);
/* Makes the function of a method or accessor. `key` is needed only if the name is not known. */
void emit_method(Emitter *e, Node *property, Reg home, Reg key, Reg dst);
void emit_method_definition(Emitter *e, Node *property, Reg object, bool is_enumerable);

/* ---- emit_class.c and emit_function.c */

void emit_class(Emitter *e, Node *node, Reg dst, Name *name, Reg key);
void emit_initializer_body(Emitter *e, const Node *class, bool is_static);
/* `name` may be NULL. `home` is for a method, and `class` for a function that is part of one's definition. */
void emit_closure(Emitter *e, const Node *node, Reg dst, Name *name, Reg home, const Node *class);
/* Leaves the function, with nothing left to unwind. */
void emit_function_exit(Emitter *e, Reg value);

/* ---- emit_control.c */

void push_control(Emitter *e, Control *control, ControlKind kind);
/* The same, and its exceptions go to `control->handler` in `exception`. */
void push_handler(Emitter *e, Control *control, ControlKind kind, Reg exception);
void pop_control(Emitter *e);
/* Jumps to `target`, or returns `value` if that is NULL, through every `finally` and iterator on the way. */
void emit_exit(Emitter *e, Control *target, Reg value);
void emit_iterator_close(Emitter *e, Reg iterator, bool is_async);
/* The handler of a CONTROL_ITERATOR that has been popped. It closes the iterator and throws again. */
void emit_iterator_handler(Emitter *e, const Control *control);
/* The protected code comes between the first two, and what always runs between the last two. */
void begin_try_finally(Emitter *e, Control *control);
void begin_finally(Emitter *e, Control *control);
void end_finally(Emitter *e, Control *control);

/* Around the statements of a scope, which may be NULL, for any `using` among them. */
typedef struct Disposal {
    Control control;
    const StaticScope *scope;
    Reg outer;
} Disposal;

void begin_disposal(Emitter *e, Disposal *disposal, const StaticScope *scope);
void end_disposal(Emitter *e, Disposal *disposal);

/* ---- emit_coroutine.c */

void emit_yield(Emitter *e, Node *node, Reg dst);
void emit_return_stubs(Emitter *e);

/* ---- emit_statement.c */

/* In `scope`, which is open and may be NULL. */
void emit_statements(Emitter *e, Node *list, const StaticScope *scope);
void emit_block(Emitter *e, Node *block);
