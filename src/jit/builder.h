/* jit/builder.h: turns bytecode and its feedback into a graph, in one walk. This is the vocabulary that the build_*.c
 * files share.
 *
 * Every register holds a boxed value; boxing that is undone at once folds away. An instruction makes all its guards
 * before its first effect and before it writes a register, because a failed guard has the interpreter start it again.
 * When the present place cannot be reached, nodes go nowhere, so code need not ask. */
#pragma once

#include "frontend/bytecode/liveness.h"
#include "jit/compilation.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/interpreter.h"

/* A place to jump to, which may take values. Starts zeroed, but for `is_cold`. */
typedef struct Target {
    bool is_cold;
    bool may_be_stale;
    uint32_t count;
    BasicBlock *block;
    Node **values;
} Target;

/* One function being built: the outermost, or one that is inlined. */
typedef struct Inlining {
    struct Inlining *caller;
    Code *code;
    const Liveness *liveness;
    Node **registers;
    Target **targets; /* by offset */
    const Word *pc;
    State *state;       /* for the present instruction, once made */
    State *outer_state; /* of the callers */
    uint32_t outer_site, depth;
    float frequency; /* of its calls, for each entry into the machine code */
    bool is_construct;
    bool caller_catches;
    const struct Call *call; /* how it was called, if inlined */
    Target returned;
} Inlining;

typedef struct KnownLiveness {
    const Code *code;
    Liveness liveness;
} KnownLiveness;

/* The last step of a `for-in` that was built. */
typedef struct ForInStep {
    Node *state, *key, *index;
} ForInStep;

typedef struct Builder {
    Graph *graph;
    Compilation *compilation;
    Context *cx;
    Inlining *at;
    Node *entry; /* the Args, coroutine or Frame that the machine code is given */
    const ResumePoint *resumed;
    Node **restored;   /* what each of a resumed coroutine's slots still holds */
    bool may_be_stale; /* script may have run since the code was last known to be valid */
    ForInStep for_in;
    uint32_t inlined_words;
    ARENA_LIST(KnownLiveness *) livenesses;
} Builder;

typedef struct Test {
    Condition condition;
    Width width;
    Node *a, *b;
} Test;

typedef struct Call {
    Node *callee, *receiver;
    Node *new_target; /* NULL unless constructing */
    Node **values;
    uint32_t count;
    const CallSite *site; /* may be NULL */
    StateKind kind;       /* what becomes of the result if the callee has to be finished by the interpreter */
    Node *object;         /* see State */
} Call;

#define FIELD(Type, name) ((int32_t)offsetof(Type, name))
#define NODES(...) (Node *[]){__VA_ARGS__}, sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *)

/* ---- Operands and constants */

static inline Node *operand(const Builder *b, int n) {
    return b->at->registers[b->at->pc[n].index];
}
static inline void set_result(Builder *b, Node *value) {
    b->at->registers[b->at->pc[1].index] = value;
}
static inline Node *constant(Builder *b, Value value) {
    return graph_value(b->graph, value);
}
static inline Node *undefined(Builder *b) {
    return constant(b, VALUE_UNDEFINED);
}
static inline Node *integer(Builder *b, int32_t number) {
    return graph_int(b->graph, number);
}
static inline Node *word(Builder *b, uint64_t bits) {
    return graph_word(b->graph, bits);
}
static inline Node *pointer(Builder *b, const void *address) {
    return word(b, (uintptr_t)address);
}
static inline bool is_reachable(const Builder *b) {
    return b->graph->current;
}

/* The trailing list of the present instruction. */
Node **operand_list(Builder *b, uint32_t *count);

/* How many failed guesses make an instruction stop guessing. */
static inline bool has_given_up(const Builder *b, uint8_t failures) {
    return b->at->pc->deopts >= failures;
}

/* ---- Tests, guards and jumps */

static inline Test test_words(Node *a, Condition condition, Node *b) {
    return (Test){condition, WIDTH_64, a, b};
}
static inline Test test_ints(Node *a, Condition condition, Node *b) {
    return (Test){condition, WIDTH_32, a, b};
}
static inline Test test_floats(Node *a, Condition condition, Node *b) {
    return (Test){condition, WIDTH_F64, a, b};
}

static inline Test negated(Test test) {
    test.condition = condition_negate(test.condition, test.width);
    return test;
}

static inline Test test_is(Builder *b, Node *value, Value expected) {
    return test_words(value, COND_EQ, constant(b, expected));
}
static inline Test test_cell(Builder *b, Node *value) {
    return test_words(value, COND_NO_BITS, word(b, NOT_CELL_MASK));
}
static inline Test test_number(Builder *b, Node *value) {
    return test_words(value, COND_ANY_BITS, word(b, INT_TAG));
}
static inline Test test_int(Builder *b, Node *value) {
    return test_words(value, COND_ABOVE_EQ, word(b, INT_TAG));
}
static inline Test test_constant(Builder *b, bool outcome) {
    return test_ints(integer(b, outcome), COND_NE, integer(b, 0));
}

/* These take a cell. */
Test test_kind(Builder *b, Node *cell, Condition condition, CellKind kind);
Test test_shape(Builder *b, Node *cell, Ref shape);
Test test_same_realm(Builder *b, Node *function_template);

Node *load_shape(Builder *b, Node *object);
void guard(Builder *b, Test test, const char *reason);
void guard_kind(Builder *b, Node *value, CellKind kind, const char *reason);
void guard_shape(Builder *b, Node *value, Ref shape);
/* Leaves for the interpreter at an instruction that has never run, and says so; unless that has happened too often. */
bool exit_if_unseen(Builder *b, bool is_unseen);
Node *boolean_of(Builder *b, Test test);

void jump(Builder *b, Target *target);
void jump_with(Builder *b, Target *target, Node *const *values, uint32_t count);
void jump_if(Builder *b, Test test, Target *target);
void jump_unless(Builder *b, Test test, Target *target);
/* Goes on at the target, from here too if that is reachable and it takes no values. Returns its first value. */
Node *land(Builder *b, Target *target);
/* To an instruction of the present function, with the registers as they are. */
void jump_to_offset(Builder *b, int32_t distance);
void jump_to_offset_if(Builder *b, Test test, int32_t distance);
void jump_by_table(Builder *b, Node *index, const Word *distances, uint32_t count);
/* The first leaves the present function, inlined or not, and the second the machine code. */
void leave_function(Builder *b, Node *result);
void return_now(Builder *b, Node *result);

/* ---- Assumptions. The code is invalidated when one stops holding. */

/* Exits if the code has been invalidated during a call. Each assumption does this first. */
void check_validity(Builder *b);
bool assume_protectors(Builder *b, uint32_t bits);
void assume_unchanged(Builder *b, const void *object, Key key);
/* A property of a watched object, as a constant if it has never changed. */
Node *load_watched(Builder *b, Object *holder, Key key, Property property);
/* As find_inherited, and assumes that the answer stays. */
bool assume_inherited(Builder *b, Ref shape, Key key, Object **holder, Property *property);
Ref shape_constant(Builder *b, const Shape *shape);

/* ---- Memory and arithmetic */

Node *load(Builder *b, Width width, Node *base, int32_t offset, uint16_t alias);
/* A pointer into the out-of-line storage of `owner`, which stays live for as long as the pointer is used. */
Node *load_storage(Builder *b, Node *owner, int32_t offset, uint16_t alias);
Node *load_value(Builder *b, Node *base, int32_t offset, uint16_t alias, uint16_t type);
Node *load_indexed(Builder *b, Width width, Node *base, Node *index, uint16_t alias, uint16_t type);
void store_raw(Builder *b, Width width, Node *base, int32_t offset, Node *value, uint16_t alias);
void store_indexed(Builder *b, Width width, Node *base, Node *index, Node *value, uint16_t alias);
/* For `owner`, after storing `value` (or anything, if NULL) in element `index` of `items` (or in the owner,
 * if NULL). */
void barrier(Builder *b, Node *owner, Node *value, Node *items, Node *index);
/* At most SMALL_LIMIT bytes. `shape` is the header's first word. */
Node *allocate(Builder *b, size_t size, Ref shape, CellKind kind, uint16_t flags);
/* A store into what `allocate` has just returned. */
void initialize(Builder *b, Width width, Node *cell, int32_t offset, Node *value, uint16_t alias);
Node *alu(Builder *b, Alu op, Node *left, Node *right);
/* Any conversion node; one that can fail exits here. */
Node *convert(Builder *b, NodeOp op, Node *value);
Node *box_unsigned(Builder *b, Node *bits);
/* On an int32 or a double. */
Node *scalar(Builder *b, ScalarOp op, Node *value);

/* ---- Calls to C */

/* One that runs no script and does not throw. `effects` is what it may write. WIDTH_U8 is for a bool. */
Node *call_pure(Builder *b, const void *function, Width result, uint16_t effects, Node *const *values, uint32_t count);
/* One that takes the context first, may run script, and fails by returning zero. */
Node *call_value(Builder *b, const void *function, Node *const *values, uint32_t count);
void call_bool(Builder *b, const void *function, Node *const *values, uint32_t count);
/* The same for one that may throw, but runs no script. */
Node *call_throwing(Builder *b, const void *function, Width result, uint16_t effects, Node *const *values,
                    uint32_t count);
/* Calls machine code, and leaves it to the caller to look at the result. */
Node *call_unchecked(Builder *b, Node *function, Node *const *values, uint32_t count);
/* After a call of code that does not preserve them. */
void restore_pinned_registers(Builder *b);
Node *check_exception(Builder *b, Node *result);
/* Copies values into the frame, for a call to read, and gives their address. */
Node *outgoing(Builder *b, Node *const *values, uint32_t count);
Node *outgoing_value(Builder *b, uint32_t index);

/* ---- The walk, in builder.c */

bool can_build(const Code *code);
/* A copy of the registers, with NULL for those that are dead at `offset`. */
Node **live_registers(Builder *b, uint32_t offset);
const Liveness *liveness_of(Builder *b, const Code *code);
State *current_state(Builder *b);
State *state_for_throw(Builder *b);
uint32_t current_site(Builder *b);
/* Builds the callee's body in place, and gives its result. */
Node *build_inlined(Builder *b, Code *code, const Call *call, Node *scope);

/* ---- The instructions, by file. Each returns false for an opcode that is not its own. */

bool build_operator(Builder *b);
bool build_test(Builder *b);
bool build_object_access(Builder *b);
bool build_element_access(Builder *b);
bool build_allocation(Builder *b);
bool build_call_instruction(Builder *b);
bool build_iteration(Builder *b);
bool build_suspension(Builder *b);

/* build_calls.c */
Node *build_call(Builder *b, Call *call);
void guard_callable(Builder *b, Node *value);
/* That of a function that is known without a guard, or NULL. */
FunctionTemplate *known_template(const Node *callee);
Node *captured_value(Builder *b, Node *function);
float call_frequency(const Builder *b, const Call *call);
bool should_inline(Builder *b, const Code *code, const Call *call);
Node *outgoing_args(Builder *b, const Call *call);
/* `thrower` takes the context and `detail`, and always throws. */
void build_throw(Builder *b, const void *thrower, Node *detail);
void throw_if(Builder *b, Test test, const void *thrower, Node *detail);
/* build_builtins.c: NULL, having added nothing, if the call is not one that it can replace. */
Node *build_builtin(Builder *b, const FunctionTemplate *function_template, const Call *call);
bool is_builtin(const FunctionTemplate *function_template, Intrinsic owner, const char *name);
Node *argument(Builder *b, const Call *call, uint32_t index);
/* build_objects.c */
/* False if the cache is not for one key; otherwise guards that `key` is that one. */
bool guard_cached_key(Builder *b, Node *key, const PropertyCache *cache);
Node *build_named_get(Builder *b, Node *base, Node *receiver, PropertyCache *cache);
/* Jumps with the answer of `in` for the shapes that the cache has. */
void build_named_has(Builder *b, Node *base, const PropertyCache *cache, Target *answered);
void build_named_set(Builder *b, Node *base, Node *value, PropertyCache *cache);
/* An own data property of a constant function or watched object; NULL if it is not a constant too. */
Node *constant_property(Builder *b, Node *owner, Key key);
/* build_elements.c */
/* An element that is in bounds. A hole jumps to `on_hole`, or exits if that is NULL. */
Node *load_present(Builder *b, Node *items, Node *index, Target *on_hole);
void guard_plain_array(Builder *b, Node *value);
void guard_simple_array(Builder *b, Node *array);
void build_push(Builder *b, Node *array, Node *length, Node *value);
/* build_strings.c. These take what is known to be a string. */
Node *string_length(Builder *b, Node *string);
/* The index is checked. */
Node *build_char_code(Builder *b, Node *string, Node *index);
Node *build_character(Builder *b, Node *code);
/* For two of the same length. Does nothing unless `other` is a short constant. */
void build_equals_constant(Builder *b, Node *string, Node *other, Target *yes, Target *no, Target *wide);
/* As string_compare. */
Node *build_string_order(Builder *b, Node *left, Node *right);
/* build_tests.c: ToBoolean, of a value for which there is no feedback. */
Node *build_truth(Builder *b, Node *value);
/* build_allocations.c. `values` may be NULL. */
Node *build_object(Builder *b, Shape *shape, Node *const *values);
Node *build_function(Builder *b, Shape *shape, FunctionTemplate *function_template, Node *captured);
Node *build_array(Builder *b, Node *const *values, uint32_t count);
/* NULL if the literal has yet to be evaluated. */
Node *build_regexp_literal(Builder *b, Node *site);
/* The elements of a list that this code made, behind guards that mostly fold away; or NULL. */
Node **known_elements(Builder *b, Node *list, uint32_t *count);
/* build_callbacks.c: as build_builtin. */
Node *build_array_loop(Builder *b, const FunctionTemplate *function_template, const Call *call);
/* build_iteration.c */
/* For a step of any loop: if it is done, jumps with undefined as its result. */
void leave_loop_if(Builder *b, Test is_done);
Node *build_generator_resume(Builder *b, Node *generator, Node *sent, Target *slowly);
/* build_for_in.c */
void build_for_in_step(Builder *b);
/* If `key` is what a loop over `base` has just given, jumps to `found` with its value, or with true. */
bool build_enumerated(Builder *b, Node *base, Node *key, bool wants_value, Target *found);
/* build_async.c: as build_builtin. */
Node *build_promise_builtin(Builder *b, const FunctionTemplate *function_template, const Call *call);

/* A hook that src/wasm defines: as build_builtin, for a callee with FUNCTION_WASM. */
Node *wasm_build_call(Builder *b, const Call *call);
