/* jit/compilation.h: what the JavaScript compiler adds to the back end's graph: operations on NaN-boxed values, their
 * types, and the assumptions that the code depends on. */
#pragma once

#include "backend/graph.h"
#include "runtime/interpreter/frame.h"

/* clang-format off */
#define VALUE_OPS(X) /* name, traits. One that can fail leaves by its `state`. */ \
    X(PARAMETER,       0)                   /* value `bits` of the Args a, or undefined */ \
    X(DIVIDE,          NUMBERED)            /* the remainder if `variant`; a >= 0 and b > 0 */ \
    X(PURIFY,          NUMBERED)            /* makes any NaN the canonical one */ \
    X(INT_TO_FLOAT,    NUMBERED)            /* unsigned at WIDTH_64 */ \
    X(FLOAT_TO_INT,    NUMBERED | REQUIRED) /* fails unless exact */ \
    X(TRUNCATE,        NUMBERED)            /* ToInt32 */ \
    X(BOX_INT,         NUMBERED | BOXES) \
    X(BOX_FLOAT,       NUMBERED | BOXES) \
    X(BOX_NUMBER,      NUMBERED | BOXES)    /* a float, as an int32 if it is one */ \
    X(UNBOX_INT,       NUMBERED | REQUIRED) \
    X(UNBOX_FLOAT,     NUMBERED | REQUIRED) \
    X(UNBOX_TRUNCATED, NUMBERED | REQUIRED)
/* clang-format on */

enum { IR_INDEX_LAST_OF_BACKEND = FIRST_FRONTEND_OP_INDEX - 1, VALUE_OPS(AS_OP_INDEX) };
enum { VALUE_OPS(AS_NODE_OP) };

enum { INT_TAG_REGISTER = FIRST_PINNED_REGISTER + 1, NOT_CELL_REGISTER };

/* What a value may be. A WORD that is not a value has no bits. */
enum {
    MAY_INT = 1 << 0,
    MAY_DOUBLE = 1 << 1,
    MAY_BOOLEAN = 1 << 2,
    MAY_NULLISH = 1 << 3,
    MAY_STRING = 1 << 4,
    MAY_BIGINT = 1 << 5,
    MAY_SYMBOL = 1 << 6,
    MAY_OBJECT = 1 << 7,
    MAY_HOLE = 1 << 8,
    MAY_INTERNAL = 1 << 9, /* a marker, or one of the engine's own cells */
    MAY_NUMBER = MAY_INT | MAY_DOUBLE,
    MAY_CELL = MAY_STRING | MAY_BIGINT | MAY_SYMBOL | MAY_OBJECT,
    MAY_VALUE = MAY_NUMBER | MAY_BOOLEAN | MAY_NULLISH | MAY_CELL,
    MAY_ANYTHING = MAY_VALUE | MAY_HOLE | MAY_INTERNAL,
};

enum {
    ALIAS_HEADER = 1 << 0,
    ALIAS_SLOTS = 1 << 1, /* the pointer */
    ALIAS_PROPERTY = 1 << 2,
    ALIAS_SCOPE = 1 << 3,
    ALIAS_BOUNDS = 1 << 4, /* where an array's elements are, and how many */
    ALIAS_ELEMENT = 1 << 5,
    ALIAS_BYTES = 1 << 6,
    ALIAS_STRING = 1 << 7,
};

/* In an ALLOCATE, `detail` is a function's template and `captured` its scope; `likely_shape` is what the stores so far
 * have left, or 0; and `likely_length` is an array's length plus one. A CHECK with no `state` returns EXCEPTION. A
 * node's `site` is 1 + an index in Compilation.sites. */

typedef enum {
    STATE_RETRY,    /* the interpreter does the instruction again, and the guess made there counts as failed */
    STATE_UNSEEN,   /* the same, for an instruction that had never run */
    STATE_STALE,    /* the same, because the code has been invalidated */
    STATE_THROW,    /* it takes the pending exception */
    STATE_CALL,     /* it is in an inlined call, whose result goes to the instruction's DST */
    STATE_SETTER,   /* the same, with the result dropped */
    STATE_EXECUTOR, /* the same for the executor of the promise `object`, which is the result */
    STATE_STEP,     /* the same for an iterator's `next`, whose result has yet to be unpacked */
} StateKind;

/* A call site. `outer` is 1 + the index of the one that it is inlined into, or 0. */
typedef struct Site {
    Activation activation;
    uint32_t outer;
} Site;

/* The code is valid until `key` changes on `object`. */
typedef struct Assumption {
    const void *object;
    Key key;
} Assumption;

typedef enum { ENTRY_CALL, ENTRY_RESUME, ENTRY_LOOP } EntryKind;

typedef struct Compilation {
    Graph graph;
    Context *cx;
    Code *code;
    EntryKind entry_kind;
    uint32_t entry_offset;
    uint32_t protectors;  /* the Protector bits that it relies on */
    bool keeps_entry;     /* CompiledFrame.entry is needed */
    bool links_frame;     /* throughout, since another frame is linked to it */
    bool checks_validity; /* and so is CompiledFrame.is_invalid */
    ARENA_LIST(Site) sites;
    ARENA_LIST(Assumption) assumptions;
    struct Compiled *compiled;
} Compilation;

extern const Frontend javascript_frontend;

static inline Compilation *compilation_of(const Graph *graph) {
    return (Compilation *)graph;
}

Node *graph_value(Graph *graph, Value value);
/* Appends a conversion of one input, whose representation follows from `op`. */
Node *graph_convert(Graph *graph, NodeOp op, Node *input, State *state);
/* What a load from a new cell returns while nothing has been stored there. */
Node *initial_field(Graph *graph, const Node *allocation, const Node *load);

/* Whether a value is known to be among `type`. */
static inline bool node_is(const Node *node, uint16_t type) {
    return node->type && !(node->type & ~type);
}

/* ---- The front end's functions: see Frontend */

Node *value_fold(Graph *graph, Node *node);
Node *value_number(Graph *graph, Node *node);
int value_evaluate(Condition condition, const Node *a, const Node *b);

/* ---- The passes */

/* False if the code is not worth compiling, or cannot be. */
bool graph_build(Graph *graph);
/* These two return whether they changed anything that numbering could build on. */
bool graph_simplify_phis(Graph *graph);
bool graph_remove_allocations(Graph *graph);
