/* backend/generate.h: writes machine code for each node, through the macro assembler. A front end wraps the blocks in
 * its own prologue and exits. */
#pragma once

#include "backend/registers.h"

/* A front end embeds it in a struct of its own. */
struct Generator {
    Graph *graph;
    Assembler *as;
    Allocator allocator;
    Label epilogue;   /* the front end binds it, right after the blocks */
    Label tail_call;  /* 0 unless there is a TAIL_CALL; generator_write_frame binds it */
    Address folded;   /* of the last LOAD */
    bool has_vectors; /* float registers have more than 64 bits that matter */
};

void generator_init(Generator *g, Graph *graph);
void generator_write_blocks(Generator *g);
/* Writes the epilogue at the current position, and the prologue, which saves `also_saved` too. Returns the frame's
 * size, as asm_frame_size does. Continues in the cold section. */
uint32_t generator_write_frame(Generator *g, RegisterSet also_saved);

static inline Register use(Generator *g, Node *value) {
    return allocator_use(&g->allocator, value);
}

static inline Register define(Generator *g, Node *node) {
    return allocator_define(&g->allocator, node, false);
}

static inline bool is_immediate(const Node *node) {
    return is_constant(node) &&
           (node->rep == REP_INT || (node->rep == REP_WORD && (int64_t)node->bits == (int32_t)node->bits));
}

/* ---- Slow paths. One is written right after the fast path that jumps to it, but in the cold section. */

typedef struct SlowPath {
    Label start, back;
    bool was_cold;
} SlowPath;

static inline SlowPath slow_path(Generator *g) {
    return (SlowPath){asm_label(g->as), asm_label(g->as), g->as->is_cold};
}

static inline void begin_slow(Generator *g, const SlowPath *path) {
    if (path->was_cold) asm_jump(g->as, path->back);
    g->as->is_cold = true;
    asm_bind(g->as, path->start);
}

static inline void end_slow(Generator *g, const SlowPath *path) {
    if (!path->was_cold) asm_jump(g->as, path->back);
    g->as->is_cold = path->was_cold;
    asm_bind(g->as, path->back);
}

/* Appends a listing of finished code, by Capstone. */
void machine_code_print(const MachineCode *code, Text *text);
/* Adds it to the file in which Linux perf looks for the names of code that no binary has. */
void machine_code_name(const MachineCode *code, const char *name);
