/* wasm/compile/builder.h: turns a validated function into a graph, in one pass. Private to this directory. */
#pragma once

#include "wasm/decode/instructions.h"
#include "wasm/runtime/state.h"

enum {
    ALIAS_MEMORY = 1 << 0,
    ALIAS_ARRAY_ELEMENT = 1 << 1,
    ALIAS_TABLE = 1 << 2,
    ALIAS_STRUCT_FIELD = 1 << 3,
    ALIAS_GLOBAL = 1 << 4,
    ALIAS_INSTANCE = 1 << 5, /* which one is running, its slots, and the sizes of memories and tables */
    ALIAS_FRAME = 1 << 6,    /* the locals that are not SSA values */
    ALIAS_CALL = ALIAS_ALL & ~ALIAS_FRAME,
};

/* Node.type of a reference: what it may be, besides an object of its own hierarchy. */
enum { IS_REFERENCE = 1 << 0, MAY_BE_NULL = 1 << 1, MAY_BE_I31 = 1 << 2, MAY_BE_FOREIGN = 1 << 3 };

/* The loop at `offset` has these of FunctionState.assignments. */
typedef struct LoopRange {
    uint32_t offset, start, end;
} LoopRange;

/* The outermost function, or one that is inlined. */
typedef struct FunctionState {
    struct FunctionState *caller;
    uint32_t index, depth;
    Reader reader;
    ValueType *local_types;
    Node **locals;
    uint32_t local_count, ssa_count; /* the locals past `ssa_count` are in the frame */
    uint32_t first_control;
    uint16_t activation;
    /* For the loops in the current outermost one: which locals they assign. */
    ARENA_LIST(LoopRange) loops;
    ARENA_LIST(uint32_t) assignments;
    uint32_t next_loop;
} FunctionState;

/* A block that jumps lead to. Starts zeroed. */
typedef struct Join {
    BasicBlock *block;
    Node **locals, **values;
} Join;

typedef struct Control {
    uint32_t opcode; /* that began it, or its current arm */
    BlockType type;
    FunctionState *function;
    uint32_t stack_size; /* below its parameters */
    Join target;         /* of a branch to it */
    Join alternative;    /* an `if`'s other arm; or where a `try` goes with the exception pending */
    Join next_catch;
    Node *exception;         /* in a legacy `catch` */
    struct Control *handler; /* the innermost `try` that covers its body; may be itself */
    Reader clauses;
    uint32_t clause_count;
    const Node *last_switch; /* and the successor of that one which leads to `target` */
    uint32_t successor;
} Control;

typedef struct WasmBuilder {
    Graph graph;
    Context *cx;
    CodeSlot *slot;
    const WasmModule *module; /* NULL in a stub */
    FunctionState *function;
    ARENA_LIST(Node *) stack;
    ARENA_LIST(Control *) controls;
    ARENA_LIST(CodeSite) sites;         /* by Node.site - 1 */
    ARENA_LIST(Activation) activations; /* each inlined function's follows that of its call */
    uint32_t offset;                    /* of the current instruction */
    uint32_t inlined_size, loop_depth;
    Node *memory_base; /* MEMORY_REGISTER */
    bool has_calls;    /* to functions that may recurse */
    bool has_allocations, has_long_branches;
} WasmBuilder;

typedef struct Comparison {
    Condition condition;
    Node *a, *b;
    Width width;
} Comparison;

#define NODES(...) (Node *[]){__VA_ARGS__}, sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *)

static inline void push_operand(WasmBuilder *b, Node *value) {
    LIST_PUSH(&b->graph, &b->stack, value);
}

static inline Node *pop_operand(WasmBuilder *b) {
    return b->stack.items[--b->stack.count];
}

/* Returns the first of them, which is valid until the next push. */
static inline Node **pop_operands(WasmBuilder *b, uint32_t count) {
    return b->stack.items + (b->stack.count -= count);
}

static inline const WasmType *get_module_type(const WasmBuilder *b, uint32_t index) {
    return wasm_get_type(b->module->types.items[index]);
}

static inline Node *int_node(WasmBuilder *b, uint32_t number) {
    return graph_int(&b->graph, (int32_t)number);
}

static inline Node *word_node(WasmBuilder *b, uint64_t bits) {
    return graph_word(&b->graph, bits);
}

static inline Node *pointer_node(WasmBuilder *b, const void *pointer) {
    return graph_word(&b->graph, (uintptr_t)pointer);
}

/* ---- emit.c. All of these may be called where the code has become unreachable. */

/* Of a value in a register or a field. */
Width get_type_width(ValueType type);
Node *set_value_type(Node *node, ValueType type);
Node *get_default_value(WasmBuilder *b, ValueType type);
/* On two INTs or two WORDs. */
Node *emit_alu(WasmBuilder *b, Alu op, Node *left, Node *right);
Node *emit_alu_constant(WasmBuilder *b, Alu op, Node *left, uint64_t right);
Node *emit_scalar(WasmBuilder *b, ScalarOp op, Width width, Node *value);
/* Zero-extends an INT. */
Node *emit_widen(WasmBuilder *b, Node *value);
Node *emit_narrow(WasmBuilder *b, Node *value);
Node *emit_load(WasmBuilder *b, Width width, Node *base, size_t offset, uint16_t alias);
/* One that cannot fault, wherever it is executed. */
Node *emit_safe_load(WasmBuilder *b, Width width, Node *base, size_t offset, uint16_t alias);
Node *emit_store(WasmBuilder *b, Width width, Node *base, size_t offset, Node *value, uint16_t alias);
/* `value` may be NULL. With an `index`, the value was stored in that word from `items`. */
void emit_barrier(WasmBuilder *b, Node *owner, Node *value, Node *items, Node *index);
Node *emit_instance(WasmBuilder *b);
Node *emit_instance_slot(WasmBuilder *b, uint32_t index);
Node *emit_transfer_load(WasmBuilder *b, uint32_t index, ValueType type);
void emit_transfer_store(WasmBuilder *b, uint32_t index, Node *value);

Comparison compare_nodes(Condition condition, Node *a, Node *b);
Comparison compare_constant(WasmBuilder *b, Condition condition, Node *a, uint64_t constant);
Comparison negate_comparison(Comparison comparison);
Node *emit_compare(WasmBuilder *b, Comparison comparison);
Node *emit_select(WasmBuilder *b, Comparison comparison, Node *if_true, Node *if_false);
uint32_t add_code_site(WasmBuilder *b, Trap trap);
/* Traps unless the comparison holds. */
void emit_check(WasmBuilder *b, Comparison comparison, Trap trap);
void emit_trap(WasmBuilder *b, Trap trap);
/* Traps unless `start + count <= length`, without overflow. */
void emit_range_check(WasmBuilder *b, Node *start, Node *count, Node *length, Trap trap);

/* A CALL that has yet to be appended. The result is a bool if `result` is TYPE_I8, and there is none for TYPE_VOID. */
Node *create_call(WasmBuilder *b, Node *target, ValueType result, uint16_t alias, Node *const *arguments,
                  uint32_t count);
/* Calls a C function that cannot throw. */
Node *emit_helper(WasmBuilder *b, const void *function, ValueType result, uint16_t alias, Node *const *arguments,
                  uint32_t count);
/* Calls one that returns zero if it throws, and then unwinds past this function's handlers. */
Node *emit_throwing_helper(WasmBuilder *b, const void *function, ValueType result, Node *const *arguments,
                           uint32_t count);

/* Adds an edge from `from`, which has ended. `function` has the locals that the join needs, or is NULL. */
void connect_join(WasmBuilder *b, BasicBlock *from, Join *join, const FunctionState *function, Node *const *values,
                  uint32_t count);
void emit_jump(WasmBuilder *b, Join *join, const FunctionState *function, Node *const *values, uint32_t count);
void emit_jump_if(WasmBuilder *b, Comparison comparison, Join *join, const FunctionState *function, Node *const *values,
                  uint32_t count);
/* Starts a block whose only predecessor is `from`. */
void start_successor(WasmBuilder *b, BasicBlock *from);
/* Continues at the join, from unreachable code. False if nothing leads there. */
bool start_join(WasmBuilder *b, Join *join, FunctionState *function);
/* For a join of one value and no locals: goes there with `value`, and returns the merged one. */
Node *finish_join(WasmBuilder *b, Join *join, Node *value);
void mark_cold(WasmBuilder *b);

/* ---- function.c */

/* Builds a body, with its arguments on the stack, and leaves its results there. */
void build_body(WasmBuilder *b, uint32_t index);
Node *get_local(WasmBuilder *b, uint32_t index);
void set_local(WasmBuilder *b, uint32_t index, Node *value);
/* Makes a phi in `header` for each local that the loop at the current instruction assigns. */
void add_loop_phis(WasmBuilder *b, BasicBlock *header);

/* ---- control.c */

void begin_body(WasmBuilder *b, const WasmType *type);
/* Each of these builds the instruction, or returns false if it is not one of its own. */
bool build_control(WasmBuilder *b, Instruction *instruction);
/* Branches with the top of the stack, which is left as it is. */
void branch_to_label_if(WasmBuilder *b, Comparison comparison, uint32_t label);
/* Appends a CALL that goes to `handler` if it throws. That and `value` may be NULL. */
Node *append_call_with_handler(WasmBuilder *b, Node *call, Join *handler, const FunctionState *function, Node *value);
/* The same for the innermost handler, if there is one. `instance` is the caller's, or NULL if that is still current. */
Node *append_catchable_call(WasmBuilder *b, Node *call, Node *instance);

/* ---- calls.c */

bool build_wasm_call(WasmBuilder *b, const Instruction *instruction);
/* Pushes the parameters of the function that is being compiled. */
void receive_arguments(WasmBuilder *b, const WasmType *type);
/* Returns the results that are on the stack. */
void emit_return(WasmBuilder *b, const WasmType *type);
/* A CALL or TAIL_CALL through a CodeSlot, which pops its arguments. */
Node *create_slot_call(WasmBuilder *b, NodeOp op, Node *slot, const WasmType *type);
void push_results(WasmBuilder *b, Node *call, const WasmType *type);
void emit_instance_switch(WasmBuilder *b, Node *instance);
void build_wasm_function(WasmBuilder *b);

/* ---- numeric.c, vectors.c, memories.c, tables.c and references.c */

void build_numeric(WasmBuilder *b, const Instruction *instruction);
void build_vector(WasmBuilder *b, const Instruction *instruction);
bool build_memory(WasmBuilder *b, const Instruction *instruction);
/* Loads, or stores `value`, at the instruction's offset from `address`. */
Node *emit_memory_access(WasmBuilder *b, const Instruction *instruction, Width width, Node *address, Node *value);
bool build_table(WasmBuilder *b, const Instruction *instruction);
Node *emit_table_get(WasmBuilder *b, uint32_t table_index, Node *index);
bool build_reference(WasmBuilder *b, const Instruction *instruction);
void emit_null_check(WasmBuilder *b, Node *reference, Trap trap);
/* Traps unless a function that is not null has the type. */
void emit_signature_check(WasmBuilder *b, Node *function, const WasmType *type);

/* ---- stubs.c */

void build_import_stub(WasmBuilder *b);
void build_entry_stub(WasmBuilder *b);

/* ---- compile.c */

/* For stack traces. */
Code *get_function_description(Context *cx, CodeSlot *slot);
