/* backend/registers.h: register allocation, done in the same pass that writes the code.
 *
 * Each value lives from its definition to its last use in block order, and through any loop that it is used in but made
 * outside of. A live value is in a register, in its own stack slot, or both. When registers run out, the value whose
 * next use is furthest gives up its own. The first edge to reach a block decides where things are at its start, and the
 * others move them there. Constants and the fixed registers are outside all this. */
#pragma once

#include "backend/graph.h"

typedef struct Assignment {
    Node *values[REGISTER_COUNT];
    RegisterSet occupied; /* those that have a value, which may be dead by now */
    RegisterSet unsaved;  /* those whose value is not in its slot */
} Assignment;

typedef struct Slot {
    int32_t number;
    uint32_t end; /* of the last value that has had it */
} Slot;

typedef struct Allocator {
    Graph *graph;
    Assembler *as;
    BasicBlock *block;
    uint32_t position;
    Assignment now;
    RegisterSet locked;   /* in use by the present node */
    RegisterSet reserved; /* the same, and not available for its result */
    RegisterSet touched;  /* by the whole function */
    uint32_t moves;       /* counts the times that a value has left its place */
    uint32_t first_slot;  /* in words from the stack pointer */
    RegisterSet general;
    uint32_t slot_count;
    ARENA_LIST(Slot) slots[2]; /* of one word, and of two */
    uint32_t slot_cursors[2];
    ARENA_LIST(uint32_t) calls; /* the positions of those that are not cold */
    uint32_t next_call;
} Allocator;

/* Numbers the nodes and finds how long each value lives. */
void allocator_init(Allocator *allocator, Graph *graph, Assembler *as);
void allocator_start_block(Allocator *allocator, BasicBlock *block);
void allocator_start_node(Allocator *allocator, const Node *node);

/* A register that holds `value` for as long as the present node is being written. */
Register allocator_use(Allocator *allocator, Node *value);
/* The register for the node's result. It may be that of an input which dies here, unless `is_separate`. */
Register allocator_define(Allocator *allocator, Node *node, bool is_separate);
void allocator_define_in(Allocator *allocator, Node *node, Register reg);

/* Saves what a call would lose, and puts each of `values` in the register given for it. */
void allocator_prepare_call(Allocator *allocator, RegisterSet preserved, Node *const *values, const Register *targets,
                            uint32_t count);
/* Whether the edge to a successor needs any moves. */
bool allocator_edge_has_moves(Allocator *allocator, uint32_t successor);
/* Writes those moves. The present assignment stays as it is, for the other edges. */
void allocator_take_edge(Allocator *allocator, uint32_t successor);

void load_constant(Assembler *as, Register to, const Node *constant);
