/* backend/graph.h: the machine-level SSA form that every front end builds. A front end has already turned its language
 * into checks, loads, stores and calls, and can add operations of its own through a Frontend.
 *
 * Blocks are in an order in which each follows all its predecessors but a loop's back edges, and each loop is
 * contiguous. Only nodes that are MOVABLE or speculatable move, so a load stays behind the checks that make it safe. */
#pragma once

#include "asm/assembler.h"
#include "base/arena.h"
#include "base/text.h"

#include <setjmp.h>

/* The low bits of an operation. */
enum {
    NUMBERED = 1 << 0, /* two with the same inputs are the same */
    REQUIRED = 1 << 1, /* stays even if its value is unused */
    ENDS = 1 << 2 | REQUIRED,
    BOXES = 1 << 3,              /* an exit can do this itself, from the first input */
    MOVABLE = 1 << 4 | NUMBERED, /* may be executed wherever its inputs are available */
    OP_INDEX_SHIFT = 5,
};

/* clang-format off */
#define NODE_OPS(X) /* name, traits. One that can fail leaves by Frontend.get_exit. */ \
    X(CONSTANT,    0)                   /* `bits` and `high_bits`; in no block */ \
    X(FIXED,       0)                   /* the register `bits`; in no block */ \
    X(ARGUMENT,    0)                   /* what the register `bits` has on entry; before every other node */ \
    X(PHI,         0) \
    X(LOAD,        NUMBERED)            /* from a + (b << variant) + bits; b is optional */ \
    X(STORE,       REQUIRED)            /* c to the same */ \
    X(SET_FIXED,   REQUIRED)            /* the register `bits` to a */ \
    X(COPY,        0)                   /* of a fixed register */ \
    X(FENCE,       REQUIRED) \
    X(BARRIER,     REQUIRED)            /* for a, given the value b (optional) in element d of c (optional) */ \
    X(ALLOCATE,    0)                   /* a zeroed cell of `size` bytes with the header `bits` */ \
    X(ALU,         MOVABLE)             /* a `variant` b */ \
    X(ALU_CHECKED, NUMBERED | REQUIRED) /* fails on overflow */ \
    X(SCALED_ADD,  MOVABLE)             /* a + (b << variant) */ \
    X(SCALAR,      MOVABLE)             /* the ScalarOp `variant`; a division does not move */ \
    X(VECTOR,      MOVABLE)             /* the VectorOp `variant` on the Lanes `width`, with the immediate `bits` */ \
    X(COMPARE,     NUMBERED)            /* `bits`, plus 1 if a `variant` b */ \
    X(SELECT,      0)                   /* c if a `variant` b, else d */ \
    X(CHECK,       NUMBERED | REQUIRED) /* fails unless a `variant` b */ \
    X(CALL,        REQUIRED)            /* the first input, with the rest in registers; `variant` has CALL_* */ \
    X(JUMP,        ENDS) \
    X(BRANCH,      ENDS)                /* to the first successor if a `variant` b */ \
    X(SWITCH,      ENDS)                /* to successor a, or cases[a], which exists */ \
    X(CATCH,       ENDS)                /* to the second successor if the CALL_CATCHES before it throws */ \
    X(RETURN,      ENDS)                /* a, which is optional */ \
    X(TAIL_CALL,   ENDS)                /* as a CALL_INDIRECT */ \
    X(EXIT,        ENDS)                /* always fails */
/* clang-format on */

#define AS_OP_INDEX(name, traits) IR_INDEX_##name,
#define AS_NODE_OP(name, traits) IR_##name = IR_INDEX_##name << OP_INDEX_SHIFT | (traits),
#define AS_OP_NAME(name, traits) #name,
/* A front end numbers its own from FIRST_FRONTEND_OP_INDEX. */
enum { NODE_OPS(AS_OP_INDEX) FIRST_FRONTEND_OP_INDEX };
enum { NODE_OPS(AS_NODE_OP) };
typedef uint16_t NodeOp;

enum {
    CALL_INDIRECT = 1 << 0, /* the first input points to the address, and arrives in CALL_TARGET_REGISTER */
    CALL_CATCHES = 1 << 1,  /* unwinding restores no register, so none is preserved */
};

/* An INT is 32 bits, and the rest of its register is zero. A WORD is 64 bits. A FLOAT is a single or a double. */
typedef enum { REP_NONE, REP_WORD, REP_INT, REP_FLOAT, REP_VECTOR } Rep;

/* Sets of the parts of memory: what a load reads, or a store or call writes. A front end defines the low eight bits. */
enum {
    ALIAS_IMMUTABLE = 0,
    ALIAS_VOLATILE = 1 << 8, /* each load is executed */
    ALIAS_ALL = (1 << 9) - 1,
};

#define ARENA_LIST(Type)          \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }

typedef struct Node Node;
typedef struct BasicBlock BasicBlock;

typedef struct StateEntry {
    uint32_t reg;
    Node *value;
} StateEntry;

/* What it takes to rebuild one interpreter frame. */
typedef struct State {
    struct State *outer;
    void *code; /* this, `offset` and `kind` are the front end's */
    uint32_t offset, count;
    uint8_t kind;
    uint8_t visit;
    Node *object; /* what the inlined call is constructing; may be NULL */
    StateEntry entries[];
} State;

typedef struct Use {
    struct Use *next;
    uint32_t position;
} Use;

struct Node {
    NodeOp op;
    uint8_t rep, width;
    uint8_t variant;
    uint16_t type; /* what the front end knows of the value: a set of bits, united in a phi */
    uint16_t alias;
    uint32_t id, input_count;
    uint32_t site; /* the front end's number for a point that may throw or look at the stack; else 0 */
    Node **inputs; /* an optional one may be NULL */
    uint64_t bits;
    Node *next;
    Node *replacement;
    BasicBlock *block;
    State *state; /* what an exit from here needs; may be NULL */
    union {
        const char *reason;    /* why it may fail, for the log */
        void *detail;          /* ALLOCATE: the front end's */
        uint32_t capacity;     /* PHI: of `inputs` */
        uint64_t high_bits;    /* a vector CONSTANT */
        const uint32_t *cases; /* SWITCH: `bits` successor numbers; may be NULL */
    };
    union {
        Node *captured; /* ALLOCATE: the front end's, while building */
        Node *stores;   /* a virtual ALLOCATE: those into it, newest first; and in each, the next */
    };
    uint32_t likely_shape; /* ALLOCATE: the front end's, as is `likely_length` */
    uint16_t size, likely_length;
    bool is_speculatable; /* a LOAD that cannot fault */
    bool is_live, escapes;
    bool is_virtual;      /* an ALLOCATE, or a STORE into one, that only a deoptimization performs */
    bool is_initializing; /* a STORE into a cell that nothing else has seen */
    bool is_derived;      /* a LOAD of a pointer into out-of-line storage that its first input owns */
    bool is_folded;       /* a LOAD that the next node makes itself */

    /* The register allocator's. */
    Register reg;
    uint32_t position, end, use_count, last_use;
    int32_t slot;
    Use *uses;
    Node *phi; /* one that it flows into */
};

typedef struct Loop {
    struct Loop *outer;
    BasicBlock *header, *last;
    uint16_t effects;
    bool has_calls;
} Loop;

struct BasicBlock {
    BasicBlock *next;
    uint32_t id;
    bool is_cold;
    bool is_member; /* of `loop`: it may lead to another iteration */
    bool has_calls; /* this and `effects` only in a loop */
    uint16_t effects;
    Node *phis, *first, *last;
    ARENA_LIST(BasicBlock *) predecessors, successors;
    Loop *loop;                            /* the innermost whose range has it */
    void *facts;                           /* for whichever pass is running */
    BasicBlock *dominator, *far_dominator; /* the immediate one, and one for a logarithmic search */
    uint32_t dominator_depth;
    uint32_t edge_cursor; /* where the last search of `predecessors` ended */
    Label label;
    uint32_t start, end;
};

typedef struct Graph Graph;
typedef struct Generator Generator;

/* What a front end tells the back end. The functions up to `describe_constant` may be NULL. */
typedef struct Frontend {
    /* These two return a simpler node that stands for `node`, or `node` itself; NULL if it has no effect. */
    Node *(*fold)(Graph *graph, Node *node);
    Node *(*number)(Graph *graph, Node *node);
    /* As graph_evaluate, from the types of two words, for the even condition of each pair. */
    int (*evaluate)(Condition condition, const Node *a, const Node *b);
    /* The register that always has this constant, or NO_REGISTER. */
    Register (*find_pinned)(const Node *constant);
    /* Appends a typed constant to a dump. */
    void (*describe_constant)(Graph *graph, Text *text, const Node *constant);

    /* Writes the front end's own operations, ALLOCATE and BARRIER. */
    void (*write_node)(Generator *g, Node *node);
    /* Where a node goes when it fails. Its registers have been chosen. */
    Label (*get_exit)(Generator *g, const Node *node);
    /* Called just before and just after the instruction of a node that has a site. */
    void (*write_site)(Generator *g, const Node *node, bool is_after);
    /* Called at a CATCH, where the unwinder must resume. */
    void (*write_handler)(Generator *g);

    const char *const *op_names;
    RegisterSet general_registers;
    uint16_t indexed_aliases; /* those in which accesses at different offsets may overlap */
} Frontend;

/* Starts zeroed, but for the first two members. A front end embeds it in a struct of its own. */
struct Graph {
    const Frontend *frontend;
    Arena arena;
    BasicBlock *first, *last;
    BasicBlock *current; /* where nodes go; NULL when that is unreachable */
    uint32_t node_count, block_count;
    Node **constants; /* a hash table, chained through `next` */
    uint32_t constant_count, constant_capacity;
    Node *context, *stack;       /* FIRST_PINNED_REGISTER and STACK_REGISTER */
    Node *outgoing;              /* the address of the records passed to calls; only a CALL may use it */
    uint32_t header_size;        /* the frame starts with this many bytes of the front end's */
    uint32_t outgoing_size;      /* then come the records passed to calls, and then the slots */
    struct Available *available; /* while numbering values */
    uint8_t visit;
    Assembler assembler;
    jmp_buf *give_up;
};

/* Starts the first block and calls `compile`, which returns whether it succeeded. Frees the graph afterwards. */
[[nodiscard]] bool graph_compile(Graph *graph, bool (*compile)(Graph *graph));

/* Out of memory, these abandon the compilation by way of `give_up`. No script runs
 * during a compilation, and the Graph owns all that it takes. */
void *graph_alloc(Graph *graph, size_t size);
void *graph_grow(Graph *graph, const void *items, size_t size, size_t new_size);

#define LIST_PUSH(graph, list, ...)                                                                 \
    do {                                                                                            \
        if ((list)->count == (list)->capacity) {                                                    \
            (list)->capacity = (list)->capacity * 2 + 2;                                            \
            (list)->items = graph_grow(graph, (list)->items, (list)->count * sizeof *(list)->items, \
                                       (list)->capacity * sizeof *(list)->items);                   \
        }                                                                                           \
        (list)->items[(list)->count++] = (__VA_ARGS__);                                             \
    } while (0)

#define EACH_BLOCK(block, graph) for (BasicBlock *block = (graph)->first; block; block = block->next)
#define EACH_NODE(node, first) for (Node *node = (first); node; node = node->next)

Node *node_new(Graph *graph, NodeOp op, Rep rep, uint32_t input_count);
Node *graph_constant(Graph *graph, Rep rep, uint64_t bits, uint16_t type);
Node *graph_vector(Graph *graph, uint64_t low, uint64_t high);
Node *graph_fixed(Graph *graph, Register reg);
/* Its value in a general register: not every instruction takes STACK_REGISTER as an operand. */
Node *graph_copy_fixed(Graph *graph, Node *fixed);
void graph_set_fixed(Graph *graph, Register reg, Node *value);
Node *graph_float(Graph *graph, double number);

static inline Node *graph_int(Graph *graph, int32_t number) {
    return graph_constant(graph, REP_INT, (uint32_t)number, 0);
}

/* One with no type. */
static inline Node *graph_word(Graph *graph, uint64_t bits) {
    return graph_constant(graph, REP_WORD, bits, 0);
}

/* Adds a node to the current block, or returns a simpler one that stands for it. A node without a value may
 * give NULL. */
Node *graph_append(Graph *graph, Node *node);
Node *graph_alu(Graph *graph, Alu op, Width width, Node *a, Node *b);
/* `b` is NULL for an operation of one operand. */
Node *graph_scalar(Graph *graph, ScalarOp op, Width width, Node *a, Node *b);
/* A LOAD, or with `value` a STORE, that has yet to be appended. `index` is scaled by the width. */
Node *access_new(Graph *graph, Width width, Node *base, Node *index, int32_t offset, Node *value, uint16_t alias);
/* 1 or 0 if that is known of a `condition` b, else -1. */
int graph_evaluate(const Graph *graph, Condition condition, Width width, const Node *a, const Node *b);

BasicBlock *block_new(Graph *graph);
/* Puts it last, and makes it current. */
void block_start(Graph *graph, BasicBlock *block);
/* Takes off the node that ends it, and returns that. */
Node *block_reopen(BasicBlock *block);
void block_connect(Graph *graph, BasicBlock *from, BasicBlock *to);
void block_disconnect(BasicBlock *from, uint32_t successor);
/* Which predecessor the edge is, among those of its target. */
uint32_t block_edge_index(const BasicBlock *from, uint32_t successor);
/* Before a new edge is connected to `block`: merges the `incoming` values into `present`, which are those of the
 * earlier edges, adding phis where they differ. A NULL in `present` is dead. */
void block_merge_values(Graph *graph, BasicBlock *block, Node **present, Node *const *incoming, uint32_t count);
/* One that has `value` on each edge so far. */
Node *phi_new(Graph *graph, BasicBlock *block, Node *value);
void phi_add_input(Graph *graph, Node *phi, Node *input);
void graph_find_loops(Graph *graph);

static inline Node *node_resolve(Node *node) {
    while (node && node->replacement) node = node->replacement;
    return node;
}

static inline bool is_constant(const Node *node) {
    return node->op == IR_CONSTANT;
}

static inline bool has_trait(const Node *node, uint16_t trait) {
    return (node->op & trait) == trait;
}

static inline bool is_box(const Node *node) {
    return has_trait(node, BOXES);
}

static inline bool is_access(const Node *node) {
    return node->op == IR_LOAD || node->op == IR_STORE;
}

static inline Rep rep_of_width(Width width) {
    return width < WIDTH_64 ? REP_INT : width == WIDTH_64 ? REP_WORD : width == WIDTH_V128 ? REP_VECTOR : REP_FLOAT;
}

/* What a deoptimization needs for this value: it does its own boxing. */
static inline Node *node_for_exit(Node *node) {
    node = node_resolve(node);
    return is_box(node) ? node_resolve(node->inputs[0]) : node;
}

/* The allocation that this is an address inside of, as an array's elements may be; or NULL. */
static inline Node *enclosing_allocation(const Node *node) {
    bool is_offset = node->op == IR_ALU && node->variant == ALU_ADD && is_constant(node->inputs[1]);
    return is_offset && node->inputs[0]->op == IR_ALLOCATE ? node->inputs[0] : NULL;
}

/* The cell whose out-of-line storage `pointer` points into, or NULL. The collector frees that storage, or what it
 * holds, with the cell, so each use of the pointer is also a use of its owner. */
static inline Node *derived_pointer_owner(const Node *pointer) {
    while (pointer->op == IR_ALU && pointer->rep == REP_WORD) pointer = node_resolve(pointer->inputs[0]);
    return pointer->is_derived ? node_resolve(pointer->inputs[0]) : nullptr;
}

static inline bool is_loop_header(const BasicBlock *block) {
    return block->loop && block->loop->header == block;
}

/* ---- The passes, in their order */

void graph_remove_trivial_phis(Graph *graph);
void graph_number_values(Graph *graph);
void graph_remove_dead(Graph *graph);
void graph_hoist_invariants(Graph *graph);
/* Uses the loops that the pass before it has found. */
void graph_remove_empty_blocks(Graph *graph);

/* While values are numbered: an earlier node that makes this one needless, or the node itself. */
Node *available_number(Graph *graph, Node *node);
/* For Frontend.number: the two halves of that. The first returns NULL if there is no such node. */
Node *available_find(Graph *graph, const Node *node);
void available_insert(Graph *graph, Node *node);

void graph_print(Graph *graph, Text *text);
bool graph_verify(Graph *graph);
/* After allocator_init: whether each derived pointer's owner is live at all uses of the pointer. */
bool graph_verify_liveness(Graph *graph);
