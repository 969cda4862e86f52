/* frontend/bytecode/opcodes.h: the instruction set, defined once for the emitter, the interpreter and the compiler.
 *
 * An instruction is a run of 32-bit words: a head, then one word for each operand. What the tiers rely on:
 *  - No register is read, or live, before it is written. Frames are not cleared, and a coroutine saves what is live.
 *  - An instruction reads all its sources before it writes, and writes nothing if it throws.
 *  - The only backward jump is LOOP_BACK, to a LOOP. Loops nest, and are entered only through their LOOP.
 *  - A handler starts after the range it covers. */
#pragma once

#include "base/base.h"

/* The registers that a call fills. Parameters follow them, padded with undefined. */
enum {
    REG_CALLEE,
    REG_THIS,       /* a base constructor finds its new object here; a derived one must not read it */
    REG_NEW_TARGET, /* in code that suspends, this is the coroutine instead, which only the VM touches */
    REG_SCOPE,      /* the scope that the callee closed over */
    REG_PARAMETERS,
    REG_COROUTINE = REG_NEW_TARGET,
};

typedef enum {
    OPERAND_NONE,
    OPERAND_DST,   /* a register that is written */
    OPERAND_SRC,   /* a register that is read */
    OPERAND_DST2,  /* the first of two adjacent registers, both written */
    OPERAND_SRC2,  /* the same, both read */
    OPERAND_BOTH2, /* the same, both read and written */
    OPERAND_INT,   /* a signed number */
    OPERAND_CONST, /* an index into BytecodeFunction.constants */
    OPERAND_CACHE, /* an index into BytecodeFunction.cache_keys; each instruction has its own */
    OPERAND_CALL,  /* an index below BytecodeFunction.call_count; each instruction has its own */
    OPERAND_CHILD, /* an index into BytecodeFunction.children */
    OPERAND_POINT, /* an index into BytecodeFunction.points */
    OPERAND_JUMP,  /* last: a distance in words from the instruction's head */
    OPERAND_SRCS,  /* last: a count, followed by that many SRC */
    OPERAND_JUMPS, /* last: a count, followed by that many JUMP */
} OperandKind;

enum {
    PURE = 0,
    THROWS = 1 << 0,
    RUNS_SCRIPT = 1 << 1 | THROWS,
    SUSPENDS = 1 << 2 | RUNS_SCRIPT, /* may be resumed with an exception; DST is written on resuming, on either edge */
    ENDS_BLOCK = 1 << 3,             /* never reaches the next instruction */
};

/* An operator, then its form with a literal int32 on the right. */
#define BINARY_OPCODE(X, name) \
    X(name, DST, SRC, SRC, NONE, NONE, RUNS_SCRIPT) X(name##_INT, DST, SRC, INT, NONE, NONE, RUNS_SCRIPT)
#define COMPARING_JUMP(X, name) \
    X(name, SRC, SRC, JUMP, NONE, NONE, RUNS_SCRIPT) X(name##_INT, SRC, INT, JUMP, NONE, NONE, RUNS_SCRIPT)

/* clang-format off */
#define OPCODES(X) /* name, operands a to e, effects */ \
    X(MOVE,             DST,   SRC,   NONE,  NONE,  NONE,  PURE) \
    X(LOAD_UNDEFINED,   DST,   NONE,  NONE,  NONE,  NONE,  PURE) \
    X(LOAD_NULL,        DST,   NONE,  NONE,  NONE,  NONE,  PURE) \
    X(LOAD_TRUE,        DST,   NONE,  NONE,  NONE,  NONE,  PURE) \
    X(LOAD_FALSE,       DST,   NONE,  NONE,  NONE,  NONE,  PURE) \
    X(LOAD_HOLE,        DST,   NONE,  NONE,  NONE,  NONE,  PURE)        /* an uninitialized binding, or an elision */ \
    X(LOAD_INT,         DST,   INT,   NONE,  NONE,  NONE,  PURE) \
    X(LOAD_CONST,       DST,   CONST, NONE,  NONE,  NONE,  PURE) \
    /* Bindings */ \
    X(NEW_SCOPE,        DST,   SRC,   INT,   NONE,  NONE,  PURE)        /* a = scope of c holes, with parent b */ \
    X(COPY_SCOPE,       DST,   SRC,   INT,   NONE,  NONE,  PURE)        /* a = b, of c slots, for the next iteration */ \
    X(GET_SCOPED,       DST,   SRC,   INT,   INT,   NONE,  PURE)        /* a = slot d of the scope c parents above b */ \
    X(GET_SCOPED_FIXED, DST,   SRC,   INT,   INT,   NONE,  PURE)        /* the same; final unless a hole or undefined */ \
    X(SET_SCOPED,       SRC,   INT,   INT,   SRC,   NONE,  PURE)        /* slot c of the scope b parents above a = d */ \
    X(CHECK_BOUND,      SRC,   CONST, NONE,  NONE,  NONE,  THROWS)      /* ReferenceError for name b if a is a hole */ \
    X(GET_GLOBAL,       DST,   CACHE, NONE,  NONE,  NONE,  RUNS_SCRIPT) /* FLAG_QUIET: undefined when missing */ \
    X(SET_GLOBAL,       SRC,   CACHE, NONE,  NONE,  NONE,  RUNS_SCRIPT) /* FLAG_STRICT */ \
    /* Operators */ \
    BINARY_OPCODE(X, ADD) BINARY_OPCODE(X, SUB) BINARY_OPCODE(X, MUL) BINARY_OPCODE(X, DIV) \
    BINARY_OPCODE(X, MOD) BINARY_OPCODE(X, POW) BINARY_OPCODE(X, BIT_AND) BINARY_OPCODE(X, BIT_OR) \
    BINARY_OPCODE(X, BIT_XOR) BINARY_OPCODE(X, SHL) BINARY_OPCODE(X, SHR) BINARY_OPCODE(X, USHR) \
    X(LT,               DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) \
    X(LE,               DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) \
    X(GT,               DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) \
    X(GE,               DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) \
    X(EQ,               DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) /* FLAG_NEGATE */ \
    X(STRICT_EQ,        DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) /* FLAG_NEGATE */ \
    X(INSTANCE_OF,      DST,   SRC,   SRC,   CALL,  NONE,  RUNS_SCRIPT) \
    X(IN,               DST,   SRC,   SRC,   CACHE, NONE,  RUNS_SCRIPT) /* a = b in c; b may be a private name */ \
    X(INC,              DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* a = ToNumeric(b) + 1 */ \
    X(DEC,              DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(NEGATE,           DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(BIT_NOT,          DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(TO_NUMBER,        DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(TO_NUMERIC,       DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(TO_TEXT,          DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* ToString, unless b is an int32 */ \
    X(TO_KEY,           DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* a Key, which is also a value */ \
    X(NOT,              DST,   SRC,   NONE,  NONE,  NONE,  PURE) \
    X(TYPEOF,           DST,   SRC,   NONE,  NONE,  NONE,  PURE) \
    X(CONCAT,           DST,   SRCS,  NONE,  NONE,  NONE,  THROWS)      /* joins the results of those */ \
    /* Control. Every conditional jump takes FLAG_NEGATE, to jump when its test is false. */ \
    X(JUMP,             JUMP,  NONE,  NONE,  NONE,  NONE,  ENDS_BLOCK) \
    X(LOOP,             NONE,  NONE,  NONE,  NONE,  NONE,  PURE) \
    X(LOOP_BACK,        JUMP,  NONE,  NONE,  NONE,  NONE,  ENDS_BLOCK)  /* exactly one for each LOOP, at its end */ \
    X(JUMP_TRUE,        SRC,   JUMP,  NONE,  NONE,  NONE,  PURE)        /* ToBoolean */ \
    X(JUMP_UNDEFINED,   SRC,   JUMP,  NONE,  NONE,  NONE,  PURE) \
    X(JUMP_NULL,        SRC,   JUMP,  NONE,  NONE,  NONE,  PURE) \
    X(JUMP_HOLE,        SRC,   JUMP,  NONE,  NONE,  NONE,  PURE) \
    X(JUMP_NULLISH,     SRC,   JUMP,  NONE,  NONE,  NONE,  PURE)        /* for ?? and ?. */ \
    X(JUMP_EQ_NULL,     SRC,   JUMP,  NONE,  NONE,  NONE,  PURE)        /* a == null */ \
    X(JUMP_TYPEOF,      SRC,   INT,   JUMP,  NONE,  NONE,  PURE)        /* typeof a is the TypeName b */ \
    COMPARING_JUMP(X, JUMP_LT) COMPARING_JUMP(X, JUMP_LE) COMPARING_JUMP(X, JUMP_GT) \
    COMPARING_JUMP(X, JUMP_GE) COMPARING_JUMP(X, JUMP_EQ) COMPARING_JUMP(X, JUMP_STRICT_EQ) \
    X(SWITCH,           SRC,   INT,   JUMPS, NONE,  NONE,  PURE)        /* to c[a - b] if there is one, else onward */ \
    X(RETURN,           SRC,   NONE,  NONE,  NONE,  NONE,  ENDS_BLOCK) \
    X(THROW,            SRC,   NONE,  NONE,  NONE,  NONE,  THROWS | ENDS_BLOCK) \
    /* Objects. The key of a named cache is never an array index. */ \
    X(NEW_OBJECT,       DST,   INT,   NONE,  NONE,  NONE,  PURE)        /* empty, expecting b properties */ \
    X(NEW_RECORD,       DST,   CONST, SRCS,  NONE,  NONE,  PURE)        /* the CONSTANT_KEYS b with the values c */ \
    X(CLONE_OBJECT,     DST,   SRC,   CACHE, NONE,  NONE,  RUNS_SCRIPT) /* a = {...b} */ \
    X(NEW_ARRAY,        DST,   SRCS,  NONE,  NONE,  NONE,  PURE)        /* at most LITERAL_LIMIT; holes allowed */ \
    X(ARRAY_APPEND,     SRC,   SRC,   NONE,  NONE,  NONE,  THROWS)      /* to a literal being built; hole allowed */ \
    X(ARRAY_SPREAD,     SRC,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* appends all that b iterates */ \
    X(NEW_CLOSURE,      DST,   CHILD, SRC,   NONE,  NONE,  PURE)        /* closes over the scope c */ \
    X(GET_PROP,         DST,   SRC,   CACHE, NONE,  NONE,  RUNS_SCRIPT) \
    X(SET_PROP,         SRC,   SRC,   CACHE, NONE,  NONE,  RUNS_SCRIPT) /* a.key = b; FLAG_STRICT */ \
    X(DEFINE_PROP,      SRC,   SRC,   CACHE, NONE,  NONE,  RUNS_SCRIPT) /* CreateDataPropertyOrThrow */ \
    X(GET_ELEM,         DST,   SRC,   SRC,   CACHE, NONE,  RUNS_SCRIPT) /* a = b[c] */ \
    X(SET_ELEM,         SRC,   SRC,   SRC,   CACHE, NONE,  RUNS_SCRIPT) /* a[b] = c; FLAG_STRICT */ \
    X(DEFINE_ELEM,      SRC,   SRC,   SRC,   CACHE, NONE,  RUNS_SCRIPT) \
    X(GET_PRIVATE,      DST,   SRC,   SRC,   CACHE, NONE,  THROWS)      /* a = b.#c; also checks a brand */ \
    X(SET_PRIVATE,      SRC,   SRC,   SRC,   CACHE, NONE,  THROWS)      /* a.#b = c */ \
    X(DEFINE_PRIVATE,   SRC,   SRC,   SRC,   CACHE, NONE,  THROWS)      /* adds a field or a brand */ \
    X(GET_PROTOTYPE,    DST,   SRC,   NONE,  NONE,  NONE,  PURE)        /* of a home object or a class */ \
    X(GET_SUPER,        DST,   SRC,   SRC,   CACHE, NONE,  RUNS_SCRIPT) /* a = b.key with the receiver c */ \
    X(DELETE,           DST,   SRC,   SRC,   NONE,  NONE,  RUNS_SCRIPT) /* a = delete b[c]; FLAG_STRICT */ \
    /* Calls */ \
    X(CALL,             DST,   SRC,   CALL,  SRCS,  NONE,  RUNS_SCRIPT) /* a = b(...d) */ \
    X(CALL_METHOD,      DST,   SRC,   SRC,   CALL,  SRCS,  RUNS_SCRIPT) /* with the receiver c */ \
    X(CONSTRUCT,        DST,   SRC,   SRC,   CALL,  SRCS,  RUNS_SCRIPT) /* with the new.target c */ \
    X(CALL_SPREAD,      DST,   SRC,   SRC,   SRC,   NONE,  RUNS_SCRIPT) /* d is an array that the code built */ \
    X(CONSTRUCT_SPREAD, DST,   SRC,   SRC,   SRC,   NONE,  RUNS_SCRIPT) \
    X(RUNTIME,          DST,   INT,   SRCS,  NONE,  NONE,  RUNS_SCRIPT) /* a = runtime_operations[b](c) */ \
    X(COERCE_THIS,      DST,   SRC,   NONE,  NONE,  NONE,  PURE)        /* for sloppy code */ \
    X(CHECK_CONSTRUCT,  SRC,   NONE,  NONE,  NONE,  NONE,  THROWS)      /* a class needs the new.target a */ \
    X(DERIVED_RESULT,   DST,   SRC,   SRC,   NONE,  NONE,  THROWS)      /* for `return b`, with `this` (or a hole) c */ \
    /* These two need FunctionInfo.reads_arguments, and come before the first suspension, outside any loop. */ \
    X(NEW_ARGUMENTS,    DST,   NONE,  NONE,  NONE,  NONE,  THROWS)      /* unmapped; FLAG_STRICT: `callee` throws */ \
    X(NEW_REST,         DST,   INT,   NONE,  NONE,  NONE,  THROWS)      /* the arguments from index b on */ \
    /* Iteration. The pair of ITER_OPEN is opaque. The pair of ASYNC_ITER_OPEN is (iterator, next method). */ \
    X(FOR_IN_OPEN,      DST,   SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* b may be nullish */ \
    X(FOR_IN_STEP,      DST,   SRC,   JUMP,  NONE,  NONE,  RUNS_SCRIPT) /* when done, a = undefined and jumps */ \
    X(ITER_OPEN,        DST2,  SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) \
    X(ITER_STEP,        DST,   BOTH2, CALL,  JUMP,  NONE,  RUNS_SCRIPT) /* the same; FLAG_QUIET: leaves `value` unread */ \
    X(ITER_CLOSE,       SRC2,  NONE,  NONE,  NONE,  NONE,  RUNS_SCRIPT) /* FLAG_QUIET: drops any error, as for a throw */ \
    X(ASYNC_ITER_OPEN,  DST2,  SRC,   NONE,  NONE,  NONE,  RUNS_SCRIPT) /* wraps a synchronous iterator */ \
    /* Coroutines. A JUMP is taken when the generator is resumed by `return`, with its argument in DST. */ \
    X(GENERATOR_START,  POINT, NONE,  NONE,  NONE,  NONE,  SUSPENDS)    /* after the parameters; sync or async */ \
    X(YIELD,            DST,   SRC,   POINT, JUMP,  NONE,  SUSPENDS) \
    X(DELEGATE,         DST,   SRC,   POINT, JUMP,  NONE,  SUSPENDS)    /* all of a synchronous `yield* b` */ \
    X(GENERATOR_RETURN, SRC,   NONE,  NONE,  NONE,  NONE,  ENDS_BLOCK) \
    X(AWAIT,            DST,   SRC,   POINT, NONE,  NONE,  SUSPENDS) \
    X(AWAIT_STEP,       DST,   SRC2,  POINT, JUMP,  NONE,  SUSPENDS)    /* a step of `for await`; jumps when done */ \
    X(ASYNC_YIELD,      DST,   SRC,   POINT, JUMP,  NONE,  SUSPENDS)    /* awaits neither b nor what `return` sends */ \
    /* Async code ends by one of these, outside every handler. One handler that runs ASYNC_THROW covers all of an \
     * async function, and all of an async generator after its GENERATOR_START. */ \
    X(ASYNC_RETURN,     SRC,   NONE,  NONE,  NONE,  NONE,  RUNS_SCRIPT | ENDS_BLOCK) \
    X(ASYNC_THROW,      SRC,   NONE,  NONE,  NONE,  NONE,  RUNS_SCRIPT | ENDS_BLOCK)
/* clang-format on */

#define AS_OPCODE(name, a, b, c, d, e, effects) OP_##name,
typedef enum { OPCODES(AS_OPCODE) OP_COUNT } Opcode;

/* Words in an instruction, not counting the items of a trailing list. */
#define AS_SIZE(name, a, b, c, d, e, effects) \
    SIZE_##name = 1 + !!OPERAND_##a + !!OPERAND_##b + !!OPERAND_##c + !!OPERAND_##d + !!OPERAND_##e,
enum { OPCODES(AS_SIZE) };

/* The most values in one NEW_RECORD, NEW_ARRAY or CONCAT. */
enum { LITERAL_LIMIT = 64 };

/* An instruction has at most one flag, so they share a value. */
enum { FLAG_STRICT = 1, FLAG_NEGATE = 1, FLAG_QUIET = 1 };

typedef enum {
    TYPE_UNDEFINED,
    TYPE_OBJECT,
    TYPE_BOOLEAN,
    TYPE_NUMBER,
    TYPE_STRING,
    TYPE_SYMBOL,
    TYPE_BIGINT,
    TYPE_FUNCTION
} TypeName;

typedef union Word {
    struct {
        uint8_t opcode;
        uint8_t flag;
        uint8_t feedback; /* the VM's: what it has seen here; starts as 0 */
        uint8_t deopts;   /* the VM's: how many guesses failed here; starts as 0 */
    };
    int32_t operand;
    uint32_t index;
} Word;

typedef struct OpcodeInfo {
    const char *name;
    uint8_t operands[5]; /* OperandKind */
    uint8_t size;
    uint8_t effects;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OP_COUNT];

/* In words, with any trailing list. */
static inline uint32_t instruction_size(const Word *instruction) {
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    bool has_list = info->size > 1 && info->operands[info->size - 2] >= OPERAND_SRCS;
    return info->size + (has_list ? instruction[info->size - 1].index : 0);
}
