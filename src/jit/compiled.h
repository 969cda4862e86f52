/* jit/compiled.h: machine code as the runtime keeps it, and the way back from it to the interpreter. */
#pragma once

#include "asm/code_space.h"
#include "jit/compilation.h"

/* An exit is described by a run of words:
 *   the reason (an index into `constants`), the number of frames, and for each from the outermost:
 *     its Code (an index too), offset, StateKind, the failures there so far, the place of `object`, a count, and
 *     that many registers with places.
 *
 * A place is one word, of a PlaceKind, a Rep and a number. A new virtual cell's number is its size. Its header (an
 * index), a count, and that many offsets and widths with places follow. One of those may be an offset into the same
 * cell. */
typedef enum {
    IN_NOWHERE,
    IN_REGISTER,
    IN_SLOT,
    IN_CONSTANT,
    IN_NEW_VIRTUAL,
    IN_SEEN_VIRTUAL,
    IN_SAME_VIRTUAL
} PlaceKind;

enum { PLACE_REP_SHIFT = 3, PLACE_NUMBER_SHIFT = 5, MAX_VIRTUALS = 256 };

/* A cell, so that the frames which run it keep it: its memory goes when the last of them has. */
typedef struct Compiled {
    Custom custom;
    Code *code;
    struct Compiled *next; /* of the same Code, while it is installed */
    MachineCode machine;
    uint8_t entry_kind;
    bool is_installed;
    uint8_t generation; /* Code.compile_count when it was compiled */
    uint32_t entry_offset;
    uint32_t protectors;
    uint32_t unseen_exits;
    uint32_t reference_count;
    const void **references;
    Activation *sites;
    VECTOR(uint32_t) exits;
    VECTOR(uint64_t) constants;
} Compiled;

typedef struct Dependent {
    Assumption assumption;
    Compiled *compiled;
} Dependent;

enum { DEPENDENT_BUCKETS = 512 };

typedef struct Jit {
    CodeSpace space;
    /* By the hash of the object. These do not keep the code alive. For Protector bits the object is the context or a
     * realm. */
    VECTOR(Dependent) dependents[DEPENDENT_BUCKETS];
} Jit;

/* Writes the machine code and the exits. */
[[nodiscard]] bool graph_generate(Graph *graph, Compiled *compiled);
/* No call enters it again. Frames that are running it go on. */
void compiled_uninstall(Context *cx, Compiled *compiled);
void compiled_log(Context *cx, const char *tag, Code *code, uint32_t offset, const char *detail);

/* Where every failed guard leads. `registers` has all of them, and the result is the function's. */
Value deoptimize(Context *cx, CompiledFrame *frame, const uint64_t *registers, uint32_t exit);
