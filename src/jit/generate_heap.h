/* jit/generate_heap.h: machine code for allocation and the write barrier, for every front end that uses the heap. */
#pragma once

#include "backend/generate.h"
#include "runtime/object/convert.h"

constexpr Register CONTEXT_REGISTER = FIRST_PINNED_REGISTER;
#define CONTEXT_FIELD(name) address_at(CONTEXT_REGISTER, offsetof(Context, name))

/* Rare calls from the middle of a node. They go through a thunk that keeps every register, and pass values in the
 * scratch ones. */
typedef enum { THUNK_ALLOCATE, THUNK_REMEMBER, THUNK_REMEMBER_SLOT, THUNK_TRUNCATE, THUNK_COUNT } Thunk;

typedef struct HeapGenerator {
    Generator generator;
    Label thunks[THUNK_COUNT];
} HeapGenerator;

/* Removes each barrier on the newest allocation, where nothing since can have collected. */
void graph_remove_barriers(Graph *graph);

/* `g` is the start of a HeapGenerator. `is_cell` is whether the barrier's value is known to be one. */
void write_barrier(Generator *g, Node *node, bool is_cell);
void write_allocate(Generator *g, Node *node);
void call_thunk(Generator *g, Thunk thunk);
/* Writes those that were called. */
void write_thunks(Generator *g);
/* Stores or loads each register of `set` at its own number in an array of `stride`-byte entries on the stack. */
void transfer_registers(Assembler *as, RegisterSet set, int32_t stride, bool stores);
