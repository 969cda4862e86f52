/* regexp/program.h: the bytecode of a pattern.
 *
 * The machine has a position, registers and a stack. An instruction that can be undone or retried pushes its data and
 * then itself; failing pops the top instruction and runs its backtrack action. Registers hold the groups' bounds, then
 * counters and marks. Backtracking restores them, so they need no reset between starting positions. */
#pragma once

#include "base/vector.h"
#include "regexp/tree.h"

typedef enum {
    STEP_CHAR,          /* consume a code unit that equals `value` once `mask` is or-ed in */
    STEP_CLASS,         /* consume a member of `class` */
    STEP_RUN,           /* consume `min` to `max` members of `class`; backtracking gives them back one by one */
    STEP_FORK,          /* go on, and try `target` on backtracking */
    STEP_JUMP,          /* to `target` */
    STEP_SAVE,          /* reg = position */
    STEP_SET,           /* reg = value */
    STEP_KEEP,          /* only records reg, for backtracking to restore */
    STEP_INCREMENT,     /* reg += 1 */
    STEP_JUMP_IF_BELOW, /* to `target` if reg < value */
    STEP_PROGRESS,      /* fail if reg == position */
    STEP_LOOK,          /* reg = stack depth, reg + 1 = position; `target` is past the whole lookaround */
    STEP_LOOK_END,      /* cut the stack and move back to what STEP_LOOK saved */
    STEP_REFERENCE,     /* consume the text between reg and reg + 1, if both are set */
    STEP_ASSERT,        /* `value` is an Assertion */
    STEP_FAIL,
    STEP_MATCH,
} StepKind;

typedef struct CharClass {
    uint8_t latin1[256]; /* 1 for a member */
    uint32_t hash, range_count;
    Range ranges[]; /* the members past Latin-1 */
} CharClass;

typedef struct Step {
    uint8_t kind; /* StepKind */
    bool backward : 1;
    bool by_code_point : 1; /* the class has surrogates or astral members, and the pattern is unicode */
    bool ignore_case : 1;
    bool final : 1; /* push nothing: backtracking here could not lead to a match */
    bool guard_allows_end : 1;
    union {
        int32_t reg, mask, min;
    };
    union {
        int32_t value, max;
    };
    int32_t target;
    const CharClass *class;
    /* For FORK and RUN: the code units that the next step's path can begin with, or NULL for any. */
    const CharClass *guard;
} Step;

/* One run of machine code. */
typedef struct Attempt {
    Chars input;
    int32_t last;     /* the last position to start from */
    int32_t shortest; /* see attempt_step */
    int32_t *registers;
    void *stack, *stack_limit;
    const _Atomic uint32_t *interrupt;
    const RegExpProgram *program;
} Attempt;

typedef struct RegExpCode {
    /* After REGEXP_OVERFLOW it can be run again, with a larger stack. */
    RegExpResult (*entry)(Attempt *attempt, int32_t start);
    uint8_t *start;
    uint32_t size;
} RegExpCode;

struct RegExpProgram {
    Memory *memory;
    VECTOR(Step) steps;
    VECTOR(CharClass *) classes;
    uint32_t group_count, register_count;
    Chars *names;
    bool unicode;
    bool anchored;          /* can match only at 0 */
    int32_t min_length;     /* of a match, in code units */
    const CharClass *first; /* the code units that a match can begin with, or NULL */
    int32_t only_first;     /* the one Latin-1 member of `first`, or -1 */
    /* These two are by width of input. */
    RegExpCode code[2];
    uint64_t work[2]; /* done by the interpreter */
    RegExpCodeSpace *code_space;
};

static inline bool class_contains(const CharClass *class, uint32_t c) {
    return LIKELY(c < 256) ? class->latin1[c] : ranges_contain(class->ranges, class->range_count, c);
}

/* The program's shared copy of a class. NULL when out of memory. */
const CharClass *program_intern_class(RegExpProgram *program, const uint8_t latin1[256], const Range *ranges,
                                      uint32_t count);
/* Adds the guards, the `final` marks that follow from them, and `first`. False when out of memory. */
bool program_add_guards(RegExpProgram *program);

/* Leaves the program as it is if there is no memory, or no machine code on this system. */
void program_generate_code(RegExpMatcher *matcher, RegExpProgram *program, bool wide);
void program_free_code(RegExpProgram *program);
void regexp_code_space_release(RegExpCodeSpace *space);

/* What machine code leaves to the interpreter. Each returns the new position. */
/* A step that pushes nothing, or the forward half of a run, which also sets `shortest`. Gives -1 if it fails. */
int32_t attempt_step(Attempt *attempt, const Step *step, int32_t at);
int32_t attempt_give_back(Attempt *attempt, const Step *run, int32_t at);
int32_t attempt_find_start(Attempt *attempt, const Step *unused, int32_t at);
