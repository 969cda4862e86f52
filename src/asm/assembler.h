/* asm/assembler.h: a macro assembler that is the same for every CPU. Each folder below this one implements it.
 *
 * Operations take three addresses, and any of them may be the same register. Code goes into a hot and a cold section,
 * which are joined at the end. A CPU's `cpu.h` names these registers:
 *  - GENERAL_REGISTERS and FLOAT_REGISTERS, free for any use, of which calls keep PRESERVED_REGISTERS;
 *  - three preserved ones from FIRST_PINNED_REGISTER on, which are in neither set;
 *  - the scratch registers, which are the user's too, except across the operations that say they clobber them. */
#pragma once

#include "base/vector.h"

#ifdef __aarch64__
#include "asm/arm64/cpu.h"
#else
#include "asm/x64/cpu.h"
#endif

typedef uint8_t Register;
typedef uint64_t RegisterSet;
typedef uint32_t Label; /* never 0 */

enum { NO_REGISTER = 0xFF };

static inline RegisterSet register_bit(Register reg) {
    return (RegisterSet)1 << reg;
}

static inline bool is_float_register(Register reg) {
    return reg >= FIRST_FLOAT_REGISTER;
}

/* base + (index << shift) + offset */
typedef struct Address {
    Register base, index;
    uint8_t shift;
    int32_t offset;
} Address;

static inline Address address_at(Register base, int32_t offset) {
    return (Address){base, NO_REGISTER, 0, offset};
}

/* A 32-bit result, and a narrower load, clears the upper half of its register. The signed loads extend to 32 bits. */
typedef enum { WIDTH_U8, WIDTH_I8, WIDTH_U16, WIDTH_I16, WIDTH_32, WIDTH_64, WIDTH_F32, WIDTH_F64, WIDTH_V128 } Width;

/* Each is next to its negation. On floats only the first six apply; all but COND_NE are false for NaN, and the
 * negations of the orderings are the four after them. */
typedef enum {
    COND_EQ,
    COND_NE,
    COND_LT,
    COND_GE,
    COND_GT,
    COND_LE,
    COND_BELOW,
    COND_ABOVE_EQ,
    COND_ABOVE,
    COND_BELOW_EQ, /* unsigned; on floats, "or unordered" */
    COND_NO_BITS,
    COND_ANY_BITS, /* of a & b */
} Condition;

static inline Condition condition_negate(Condition condition, Width width) {
    bool is_ordering = condition >= COND_LT && condition <= COND_BELOW_EQ;
    if (width < WIDTH_F32 || !is_ordering) return condition ^ 1;
    return (condition < COND_BELOW ? condition + 4 : condition - 4) ^ 1;
}

/* Shifts take their count modulo the width. DIV is for floats only. */
typedef enum {
    ALU_ADD,
    ALU_SUB,
    ALU_MUL,
    ALU_DIV,
    ALU_AND,
    ALU_OR,
    ALU_XOR,
    ALU_SHL,
    ALU_SHR,
    ALU_SAR,
    ALU_ROTATE_RIGHT
} Alu;

/* clang-format off */
#define SCALAR_OPS(X) /* The width is the result's, but for the conversions to integers. */ \
    X(LEADING_ZEROS) X(TRAILING_ZEROS) X(POPULATION_COUNT) \
    X(EXTEND_8) X(EXTEND_16) X(EXTEND_32) /* signed */ \
    X(LOW_BITS)                           /* 32 or 64 of any register, into any other */ \
    X(DIVIDE) X(DIVIDE_UNSIGNED) X(REMAINDER) X(REMAINDER_UNSIGNED) /* b is not 0, and DIVIDE does not overflow */ \
    X(NEGATE) X(ABS) X(SQRT) X(NEAREST) X(FLOOR) X(CEIL) X(TRUNCATE) \
    X(MIN) X(MAX)                         /* NaN if either is; -0 is below 0 */ \
    X(PROMOTE) X(DEMOTE) X(FROM_I32) X(FROM_I64) X(FROM_U64) \
    X(TO_I32) X(TO_U32) X(TO_I64) X(TO_U64) /* toward zero, saturating, with 0 for NaN */

/* The lanes are the result's, but for those that return a scalar. An operation exists for the lanes that WebAssembly has
 * it for. */
#define VECTOR_OPS(X) \
    X(ADD) X(SUB) X(MUL) X(DIV) X(AND) X(OR) X(XOR) X(AND_NOT) \
    X(EQUAL) X(GREATER) X(GREATER_EQUAL) X(ABOVE) X(ABOVE_EQUAL) \
    X(MIN) X(MAX) X(MIN_UNSIGNED) X(MAX_UNSIGNED) X(AVERAGE) X(Q15_MUL) X(DOT) \
    X(MUL_LOW_HALVES) X(MUL_LOW_HALVES_UNSIGNED) /* of 64-bit lanes */ \
    X(ADD_SATURATE) X(ADD_SATURATE_UNSIGNED) X(SUB_SATURATE) X(SUB_SATURATE_UNSIGNED) X(NARROW) X(NARROW_UNSIGNED) \
    X(SWIZZLE) X(LOOKUP)  /* the bytes of a that b selects, or 0; LOOKUP has no index from 16 to 127 */ \
    X(SHL) X(SHR) X(SAR)  /* by the general register b, or by the immediate; less than a lane's width */ \
    X(NOT) X(NEGATE) X(ABS) X(SQRT) X(NEAREST) X(FLOOR) X(CEIL) X(TRUNCATE) X(POPULATION_COUNT) \
    X(EXTEND_LOW) X(EXTEND_LOW_UNSIGNED) X(EXTEND_HIGH) X(EXTEND_HIGH_UNSIGNED) \
    X(FROM_I32) X(FROM_U32) X(PROMOTE) X(DEMOTE) \
    X(TO_I32) X(TO_U32)   /* from these lanes, saturating */ \
    X(SPLAT) X(REPLACE)   /* the lane that the immediate names, by the scalar b */ \
    X(EXTRACT) X(ANY_TRUE) X(ALL_TRUE) X(BITMASK)
/* clang-format on */

#define AS_SCALAR_OP(name) SCALAR_##name,
typedef enum : uint8_t { SCALAR_OPS(AS_SCALAR_OP) } ScalarOp;
#define AS_VECTOR_OP(name) VECTOR_OP_##name,
typedef enum : uint8_t { VECTOR_OPS(AS_VECTOR_OP) } VectorOp;

typedef enum : uint8_t { LANES_I8, LANES_I16, LANES_I32, LANES_I64, LANES_F32, LANES_F64 } Lanes;

/* The base-2 logarithm of a lane's size in bytes. */
static inline uint32_t lane_shift(Lanes lanes) {
    return lanes >= LANES_F32 ? lanes - 2u : lanes;
}

typedef struct Literal {
    uint64_t low, high;
    Label label;
} Literal;

typedef struct Fixup {
    uint32_t place; /* as in Assembler.labels */
    Label label;
    uint8_t kind; /* the CPU's own */
} Fixup;

/* Starts with asm_init. Running out of memory sets `failed`, which asm_finish reports. */
typedef struct Assembler {
    Memory *memory;
    VECTOR(uint8_t) sections[2];
    bool is_cold; /* which one is being written */
    bool failed;
    VECTOR(uint32_t) labels; /* an offset, with the section in the top bit */
    VECTOR(Fixup) fixups;
    VECTOR(Literal) literals; /* constants, which follow the code */
    uint32_t entry;
    bool has_long_branches; /* for code that asm_finish rejected as too large for the short ones */
} Assembler;

typedef struct CodeSpace CodeSpace;

typedef struct MachineCode {
    uint8_t *start;
    uint32_t size, instruction_size; /* with and without the literals */
    void *entry;
} MachineCode;

/* Whether this machine can run what the assembler writes. */
bool asm_is_supported(void);
void asm_init(Assembler *as, Memory *memory);
void asm_free(Assembler *as);
/* Copies the code to executable memory. */
[[nodiscard]] bool asm_finish(Assembler *as, CodeSpace *space, MachineCode *out);

/* The offset in the finished code of the position at which `label` is bound. */
uint32_t asm_label_offset(const Assembler *as, Label label);

Label asm_label(Assembler *as);
void asm_bind(Assembler *as, Label label);
void asm_align_loop(Assembler *as);

/* ---- Frames. The prologue is written last, when the size and the registers are known, and goes before everything
 * else. Between the two, `size` bytes are free at STACK_REGISTER, which is aligned for calls. */

void asm_prologue(Assembler *as, RegisterSet saved, uint32_t size);
/* The same, in place: for a routine that asm_call_label reaches. */
void asm_enter(Assembler *as, RegisterSet saved, uint32_t size);
void asm_epilogue(Assembler *as, RegisterSet saved, uint32_t size);
/* The epilogue without its return, for a tail call. */
void asm_leave(Assembler *as, RegisterSet saved, uint32_t size);
/* The distance from STACK_REGISTER to the caller's. The last word of it is the return address. */
uint32_t asm_frame_size(RegisterSet saved, uint32_t size);

/* ---- Moves. Between a general and a float register, the bits are kept. */

void asm_move(Assembler *as, Register to, Register from);
/* Keeps the low 32 bits. */
void asm_move32(Assembler *as, Register to, Register from);
void asm_move_immediate(Assembler *as, Register to, uint64_t bits); /* to a general register */
/* To a float register. Clobbers SCRATCH_REGISTER. `high` is 0 but at WIDTH_V128. */
void asm_move_literal(Assembler *as, Width width, Register to, uint64_t low, uint64_t high);
void asm_load(Assembler *as, Width width, Register to, Address from);
void asm_store(Assembler *as, Width width, Address to, Register from);
void asm_store_immediate(Assembler *as, Width width, Address to, int32_t value);
void asm_load_address(Assembler *as, Register to, Address address);

/* ---- Arithmetic, at WIDTH_32 or wider */

void asm_alu(Assembler *as, Alu op, Width width, Register to, Register a, Register b);
void asm_alu_immediate(Assembler *as, Alu op, Width width, Register to, Register a, int32_t b);
/* Not for the shifts. `to` is `a`, or else not a register of `b`. Clobbers the first scratch registers. */
void asm_alu_memory(Assembler *as, Alu op, Width width, Register to, Register a, Address b);
/* Signed 32-bit ADD, SUB or MUL. With NO_REGISTER for `b`, `immediate` is used. `to` is written even on overflow. */
void asm_alu_checked(Assembler *as, Alu op, Register to, Register a, Register b, int32_t immediate, Label overflow);
/* to = a + (b << shift) + offset, with `shift` at most 3. `a` may be NO_REGISTER. */
void asm_scaled_add(Assembler *as, Width width, Register to, Address sum);
/* These two clobber every scratch register, and take none as an operand unless they have one operand. */
void asm_scalar(Assembler *as, ScalarOp op, Width width, Register to, Register a, Register b);
void asm_vector(Assembler *as, VectorOp op, Lanes lanes, Register to, Register a, Register b, uint32_t immediate);
/* Toward zero, to 64 bits. May jump to `out_of_range` for a magnitude of 2^63 or NaN, and must if the low 32 bits of
 * the result would not be the exact ones (0 for NaN). */
void asm_float_to_int(Assembler *as, Register to, Register from, Label out_of_range);

/* ---- Control */

void asm_jump(Assembler *as, Label target);
void asm_branch(Assembler *as, Condition condition, Width width, Register a, Register b, Label target);
void asm_branch_immediate(Assembler *as, Condition condition, Width width, Register a, int32_t b, Label target);
/* At the unsigned widths and the full ones. */
void asm_branch_memory(Assembler *as, Condition condition, Width width, Address a, int32_t b, Label target);
/* Sets `to` to 1 or 0. With NO_REGISTER for `b`, `immediate` is used. Clobbers SCRATCH_REGISTER. */
void asm_compare(Assembler *as, Condition condition, Width width, Register to, Register a, Register b,
                 int32_t immediate);
/* to = a `condition` b ? if_true : if_false, in general registers. `b` and `immediate` are as for asm_compare. */
void asm_select(Assembler *as, Condition condition, Width width, Register to, Register a, Register b, int32_t immediate,
                Register if_true, Register if_false);
/* Jumps to targets[index], which must exist. Clobbers both scratch registers. */
void asm_jump_table(Assembler *as, Register index, const Label *targets, uint32_t count);
void asm_jump_register(Assembler *as, Register target);
void asm_label_address(Assembler *as, Register to, Label label);
void asm_call_label(Assembler *as, Label target);
void asm_call_register(Assembler *as, Register target);
/* To the address that is stored at `target`. These clobber SCRATCH_REGISTER. */
void asm_call_memory(Assembler *as, Address target);
void asm_jump_memory(Assembler *as, Address target);
/* Orders all earlier memory accesses before all later ones. */
void asm_fence(Assembler *as);

/* ---- For the folder of each CPU */

enum { PROLOGUE_ROOM = 64, COLD_BIT = 1 << 30 };

bool asm_grow(Assembler *as);
/* The label of 16 aligned bytes with this value. */
Label asm_literal(Assembler *as, uint64_t low, uint64_t high);
/* Notes that the instruction or word at the present position refers to `label`. */
void asm_add_fixup(Assembler *as, Label label, uint8_t kind);
/* `distance` is from `place` to the label. False if that is too far. */
bool asm_patch(uint8_t *place, uint8_t kind, int32_t distance);

static inline uint32_t asm_position(const Assembler *as) {
    return as->sections[as->is_cold].count;
}

static inline void asm_emit(Assembler *as, const void *bytes, uint32_t size) {
    auto section = &as->sections[as->is_cold];
    if (UNLIKELY(section->count + size > section->capacity) && !asm_grow(as)) return;
    memcpy(section->items + section->count, bytes, size);
    section->count += size;
}
