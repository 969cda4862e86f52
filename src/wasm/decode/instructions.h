/* wasm/decode/instructions.h: the instruction set, defined once for the validator and the compiler. */
#pragma once

#include "wasm/decode/reader.h"

/* A prefixed instruction's opcode is its number plus one of these. */
enum { PREFIX_GC = 0x100, PREFIX_MISC = 0x140, PREFIX_ATOMIC = 0x180, PREFIX_SIMD = 0x200, WASM_OPCODE_COUNT = 0x320 };

typedef enum : uint8_t {
    IMMEDIATE_INVALID, /* there is no such instruction */
    IMMEDIATE_NONE,
    IMMEDIATE_INDEX,
    IMMEDIATE_TWO_INDEXES,
    IMMEDIATE_BLOCK,
    IMMEDIATE_TRY_TABLE,
    IMMEDIATE_LABELS,
    IMMEDIATE_TYPES,
    IMMEDIATE_HEAP_TYPE,
    IMMEDIATE_CAST_BRANCH,
    IMMEDIATE_MEMORY,
    IMMEDIATE_MEMORY_LANE,
    IMMEDIATE_LANE,
    IMMEDIATE_INTEGER,
    IMMEDIATE_BYTES,
} ImmediateKind;

/* clang-format off */
/* The instructions that need code of their own in the validator or the compiler. */
#define NAMED_INSTRUCTIONS(X) /* opcode, name, immediate */ \
    X(0x00, UNREACHABLE, NONE) X(0x01, NOP, NONE) X(0x02, BLOCK, BLOCK) X(0x03, LOOP, BLOCK) X(0x04, IF, BLOCK) \
    X(0x05, ELSE, NONE) X(0x06, TRY, BLOCK) X(0x07, CATCH, INDEX) X(0x08, THROW, INDEX) X(0x09, RETHROW, INDEX) \
    X(0x0A, THROW_REF, NONE) X(0x0B, END, NONE) X(0x0C, BR, INDEX) X(0x0D, BR_IF, INDEX) X(0x0E, BR_TABLE, LABELS) \
    X(0x0F, RETURN, NONE) X(0x10, CALL, INDEX) X(0x11, CALL_INDIRECT, TWO_INDEXES) X(0x12, RETURN_CALL, INDEX) \
    X(0x13, RETURN_CALL_INDIRECT, TWO_INDEXES) X(0x14, CALL_REF, INDEX) X(0x15, RETURN_CALL_REF, INDEX) \
    X(0x18, DELEGATE, INDEX) X(0x19, CATCH_ALL, NONE) X(0x1A, DROP, NONE) X(0x1B, SELECT, NONE) \
    X(0x1C, SELECT_TYPED, TYPES) X(0x1F, TRY_TABLE, TRY_TABLE) X(0x20, LOCAL_GET, INDEX) X(0x21, LOCAL_SET, INDEX) \
    X(0x22, LOCAL_TEE, INDEX) X(0x23, GLOBAL_GET, INDEX) X(0x24, GLOBAL_SET, INDEX) X(0x25, TABLE_GET, INDEX) \
    X(0x26, TABLE_SET, INDEX) X(0x3F, MEMORY_SIZE, INDEX) X(0x40, MEMORY_GROW, INDEX) \
    X(0xD0, REF_NULL, HEAP_TYPE) X(0xD1, REF_IS_NULL, NONE) X(0xD2, REF_FUNC, INDEX) X(0xD3, REF_EQ, NONE) \
    X(0xD4, REF_AS_NON_NULL, NONE) X(0xD5, BR_ON_NULL, INDEX) X(0xD6, BR_ON_NON_NULL, INDEX) \
    X(0x100, STRUCT_NEW, INDEX) X(0x101, STRUCT_NEW_DEFAULT, INDEX) X(0x102, STRUCT_GET, TWO_INDEXES) \
    X(0x103, STRUCT_GET_S, TWO_INDEXES) X(0x104, STRUCT_GET_U, TWO_INDEXES) X(0x105, STRUCT_SET, TWO_INDEXES) \
    X(0x106, ARRAY_NEW, INDEX) X(0x107, ARRAY_NEW_DEFAULT, INDEX) X(0x108, ARRAY_NEW_FIXED, TWO_INDEXES) \
    X(0x109, ARRAY_NEW_DATA, TWO_INDEXES) X(0x10A, ARRAY_NEW_ELEM, TWO_INDEXES) X(0x10B, ARRAY_GET, INDEX) \
    X(0x10C, ARRAY_GET_S, INDEX) X(0x10D, ARRAY_GET_U, INDEX) X(0x10E, ARRAY_SET, INDEX) X(0x10F, ARRAY_LEN, NONE) \
    X(0x110, ARRAY_FILL, INDEX) X(0x111, ARRAY_COPY, TWO_INDEXES) X(0x112, ARRAY_INIT_DATA, TWO_INDEXES) \
    X(0x113, ARRAY_INIT_ELEM, TWO_INDEXES) X(0x114, REF_TEST, HEAP_TYPE) X(0x115, REF_TEST_NULL, HEAP_TYPE) \
    X(0x116, REF_CAST, HEAP_TYPE) X(0x117, REF_CAST_NULL, HEAP_TYPE) X(0x118, BR_ON_CAST, CAST_BRANCH) \
    X(0x119, BR_ON_CAST_FAIL, CAST_BRANCH) X(0x11A, ANY_CONVERT_EXTERN, NONE) X(0x11B, EXTERN_CONVERT_ANY, NONE) \
    X(0x11C, REF_I31, NONE) X(0x11D, I31_GET_S, NONE) X(0x11E, I31_GET_U, NONE) \
    X(0x148, MEMORY_INIT, TWO_INDEXES) X(0x149, DATA_DROP, INDEX) X(0x14A, MEMORY_COPY, TWO_INDEXES) \
    X(0x14B, MEMORY_FILL, INDEX) X(0x14C, TABLE_INIT, TWO_INDEXES) X(0x14D, ELEM_DROP, INDEX) \
    X(0x14E, TABLE_COPY, TWO_INDEXES) X(0x14F, TABLE_GROW, INDEX) X(0x150, TABLE_SIZE, INDEX) \
    X(0x151, TABLE_FILL, INDEX)
/* clang-format on */

#define AS_WASM_OPCODE(opcode, name, immediate) WASM_##name = opcode,
enum { NAMED_INSTRUCTIONS(AS_WASM_OPCODE) };

/* What any other instruction computes, and the meaning of its `first` and `second`. */
typedef enum : uint8_t {
    FORM_NAMED,
    FORM_CONSTANT,
    FORM_ALU, /* an Alu */
    FORM_ROTATE_LEFT,
    FORM_COMPARE,  /* a Condition; with zero if there is one operand */
    FORM_SCALAR,   /* a ScalarOp */
    FORM_DIVIDE,   /* the same, after checks */
    FORM_TRUNCATE, /* the same, after a range check */
    FORM_FROM_U32,
    FORM_COPY_SIGN,
    FORM_LOAD,   /* a Width, and whether a narrower one is extended to 64 bits with its sign */
    FORM_STORE,  /* a Width */
    FORM_ATOMIC, /* an AtomicOperation */
    FORM_NOTIFY,
    FORM_WAIT,
    FORM_FENCE,
    /* In the rest, `second` is the Lanes. */
    FORM_LOAD_EXTEND, /* a VectorOp, as in the next six */
    FORM_VECTOR,
    FORM_VECTOR_SWAPPED,
    FORM_VECTOR_INVERTED,
    FORM_SHIFT,
    FORM_EXTEND_MUL,
    FORM_MUL_ADD,
    FORM_PAIRWISE, /* whether it is signed, as in the next */
    FORM_EXTRACT,
    FORM_PSEUDO_MIN_MAX, /* whether it is the maximum */
    FORM_LOAD_SPLAT,
    FORM_LOAD_ZERO,
    FORM_LOAD_LANE,
    FORM_STORE_LANE,
    FORM_BIT_SELECT,
    FORM_SHUFFLE,
    FORM_DOT_I8,
} InstructionForm;

typedef struct InstructionInfo {
    ImmediateKind immediate;
    InstructionForm form;
    /* The result, or `-`, and then the operands: i32, (l) i64, f32, (d) f64, v128, or the memory's (a) address. */
    char signature[5];
    uint8_t first, second;
    uint8_t shift; /* the base-2 logarithm of the bytes in a memory access, or a lane or a constant */
} InstructionInfo;

extern const InstructionInfo wasm_instructions[WASM_OPCODE_COUNT];

static inline ValueType signature_type(char letter) {
    return letter == 'i'   ? TYPE_I32
           : letter == 'l' ? TYPE_I64
           : letter == 'f' ? TYPE_F32
           : letter == 'd' ? TYPE_F64
                           : TYPE_V128;
}

/* A signature, or one result, or neither. */
typedef struct BlockType {
    const WasmType *signature;
    ValueType result;
} BlockType;

static inline TypeList block_parameters(const BlockType *type) {
    return type->signature ? type->signature->parameters : (TypeList){};
}

static inline TypeList block_results(const BlockType *type) {
    return type->signature ? type->signature->members : (TypeList){&type->result, type->result != TYPE_VOID};
}

/* Only the members that its kind of immediate has are set. */
typedef struct Instruction {
    uint32_t opcode, offset;
    const InstructionInfo *info;
    uint32_t index, second_index; /* a memory access has the memory, and the alignment */
    uint64_t bits, high_bits;     /* a constant, or a memory access's offset */
    uint8_t lane;
    ValueType type, source_type;
    BlockType block;
    Reader list; /* at the labels, without the default one, or the catch clauses; `second_index` counts them */
} Instruction;

typedef struct CatchClause {
    bool has_tag, has_reference;
    uint32_t tag, label;
} CatchClause;

CatchClause read_catch_clause(Reader *reader);
void read_rare_immediates(Reader *reader, Instruction *instruction);

/* An invalid instruction is read as a `nop`, with the error recorded. */
static inline void read_instruction(Reader *reader, Instruction *instruction) {
    instruction->offset = reader_offset(reader);
    instruction->opcode = read_byte(reader);
    instruction->info = &wasm_instructions[instruction->opcode];
    ImmediateKind kind = instruction->info->immediate;
    if (kind == IMMEDIATE_INDEX) {
        instruction->index = read_u32(reader);
    } else if (kind != IMMEDIATE_NONE) {
        read_rare_immediates(reader, instruction);
    }
}

/* ---- validate.c */

typedef struct Validator Validator;

/* NULL when out of memory. `module` is the reader's. */
Validator *validator_new(Reader *reader, WasmModule *module);
void validator_free(Validator *validator);
/* These read up to the final `end`. */
void validate_function(Validator *validator, FunctionEntry *function);
void validate_constant_expression(Validator *validator, ValueType type);
