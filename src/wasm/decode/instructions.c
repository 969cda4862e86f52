#include "wasm/decode/instructions.h"

#include "asm/assembler.h"
#include "builtins/atomics.h"

/* clang-format off */
#define NAMED(opcode, name, immediate) [opcode] = {IMMEDIATE_##immediate},
#define ROW(immediate, form, signature, ...) {IMMEDIATE_##immediate, FORM_##form, signature, __VA_ARGS__}
#define PURE(form, signature, first) ROW(NONE, form, signature, first)
#define LOAD_ROW(type, width, shift, is_signed) ROW(MEMORY, LOAD, type "a", WIDTH_##width, is_signed, shift)
#define STORE_ROW(type, width, shift) ROW(MEMORY, STORE, "-a" type, WIDTH_##width, 0, shift)

#define COMPARE(type, condition) PURE(COMPARE, "i" type type, COND_##condition)
#define INTEGER_COMPARISONS(t) PURE(COMPARE, "i" t, COND_EQ), COMPARE(t, EQ), COMPARE(t, NE), COMPARE(t, LT), \
    COMPARE(t, BELOW), COMPARE(t, GT), COMPARE(t, ABOVE), COMPARE(t, LE), COMPARE(t, BELOW_EQ), COMPARE(t, GE), \
    COMPARE(t, ABOVE_EQ)
#define FLOAT_COMPARISONS(t) COMPARE(t, EQ), COMPARE(t, NE), COMPARE(t, LT), COMPARE(t, GT), COMPARE(t, LE), COMPARE(t, GE)

#define ALU(t, op) PURE(ALU, t t t, ALU_##op)
#define SCALAR(signature, op) PURE(SCALAR, signature, SCALAR_##op)
#define DIVIDE(t, op) PURE(DIVIDE, t t t, SCALAR_##op)
#define TRUNCATE(signature, op) PURE(TRUNCATE, signature, SCALAR_##op)
#define INTEGER_ARITHMETIC(t) SCALAR(t t, LEADING_ZEROS), SCALAR(t t, TRAILING_ZEROS), SCALAR(t t, POPULATION_COUNT), \
    ALU(t, ADD), ALU(t, SUB), ALU(t, MUL), DIVIDE(t, DIVIDE), DIVIDE(t, DIVIDE_UNSIGNED), DIVIDE(t, REMAINDER), \
    DIVIDE(t, REMAINDER_UNSIGNED), ALU(t, AND), ALU(t, OR), ALU(t, XOR), ALU(t, SHL), ALU(t, SAR), ALU(t, SHR), \
    PURE(ROTATE_LEFT, t t t, 0), ALU(t, ROTATE_RIGHT)
#define FLOAT_ARITHMETIC(t) SCALAR(t t, ABS), SCALAR(t t, NEGATE), SCALAR(t t, CEIL), SCALAR(t t, FLOOR), \
    SCALAR(t t, TRUNCATE), SCALAR(t t, NEAREST), SCALAR(t t, SQRT), ALU(t, ADD), ALU(t, SUB), ALU(t, MUL), ALU(t, DIV), \
    SCALAR(t t t, MIN), SCALAR(t t t, MAX), PURE(COPY_SIGN, t t t, 0)
#define TO_INTEGER(ROW, t, signed, unsigned) ROW(t "f", signed), ROW(t "f", unsigned), ROW(t "d", signed), ROW(t "d", unsigned)
#define FROM_INTEGER(t) SCALAR(t "i", FROM_I32), PURE(FROM_U32, t "i", 0), SCALAR(t "l", FROM_I64), SCALAR(t "l", FROM_U64)

/* i32, i64, then the narrow ones of each. */
#define ATOMIC(signature, op, shift) ROW(MEMORY, ATOMIC, signature, ATOMIC_##op, 0, shift)
#define ATOMICS(i, l, op) ATOMIC(i, op, 2), ATOMIC(l, op, 3), ATOMIC(i, op, 0), ATOMIC(i, op, 1), ATOMIC(l, op, 0), \
    ATOMIC(l, op, 1), ATOMIC(l, op, 2)

#define VECTOR_ROW(form, signature, op, lanes) ROW(NONE, form, signature, VECTOR_OP_##op, LANES_##lanes)
#define UNARY(op, lanes) VECTOR_ROW(VECTOR, "vv", op, lanes)
#define BINARY(op, lanes) VECTOR_ROW(VECTOR, "vvv", op, lanes)
#define SWAPPED(op, lanes) VECTOR_ROW(VECTOR_SWAPPED, "vvv", op, lanes)
#define SPECIAL(form, signature, first, lanes) ROW(NONE, form, signature, first, LANES_##lanes)
#define EQUALITIES(l) BINARY(EQUAL, l), VECTOR_ROW(VECTOR_INVERTED, "vvv", EQUAL, l)
#define LANE_COMPARISONS(l) EQUALITIES(l), SWAPPED(GREATER, l), SWAPPED(ABOVE, l), BINARY(GREATER, l), BINARY(ABOVE, l), \
    SWAPPED(GREATER_EQUAL, l), SWAPPED(ABOVE_EQUAL, l), BINARY(GREATER_EQUAL, l), BINARY(ABOVE_EQUAL, l)
#define SIGNED_COMPARISONS(l) EQUALITIES(l), SWAPPED(GREATER, l), BINARY(GREATER, l), SWAPPED(GREATER_EQUAL, l), \
    BINARY(GREATER_EQUAL, l)
#define LOAD_EXTENDED(l) ROW(MEMORY, LOAD_EXTEND, "va", VECTOR_OP_EXTEND_LOW, LANES_##l, 3), \
    ROW(MEMORY, LOAD_EXTEND, "va", VECTOR_OP_EXTEND_LOW_UNSIGNED, LANES_##l, 3)
#define EACH_SIZE(immediate, form, signature) ROW(immediate, form, signature, 0, LANES_I8, 0), \
    ROW(immediate, form, signature, 0, LANES_I16, 1), ROW(immediate, form, signature, 0, LANES_I32, 2), \
    ROW(immediate, form, signature, 0, LANES_I64, 3)
#define LANE(t, l, shift) ROW(LANE, EXTRACT, t "v", false, LANES_##l, shift), \
    ROW(LANE, VECTOR, "vv" t, VECTOR_OP_REPLACE, LANES_##l, shift)
#define NARROW_LANE(l, shift) ROW(LANE, EXTRACT, "iv", true, LANES_##l, shift), LANE("i", l, shift)
#define EXTENSIONS(form, signature, l) VECTOR_ROW(form, signature, EXTEND_LOW, l), VECTOR_ROW(form, signature, EXTEND_HIGH, l), \
    VECTOR_ROW(form, signature, EXTEND_LOW_UNSIGNED, l), VECTOR_ROW(form, signature, EXTEND_HIGH_UNSIGNED, l)
#define SIMD(number) [PREFIX_SIMD + (number)]
/* The instructions that every integer shape has, at the same distance from its first. */
#define INTEGER_LANES(first, l) SIMD(first) = UNARY(ABS, l), UNARY(NEGATE, l), \
    SIMD(first + 3) = VECTOR_ROW(VECTOR, "iv", ALL_TRUE, l), VECTOR_ROW(VECTOR, "iv", BITMASK, l), \
    SIMD(first + 11) = VECTOR_ROW(SHIFT, "vvi", SHL, l), VECTOR_ROW(SHIFT, "vvi", SAR, l), VECTOR_ROW(SHIFT, "vvi", SHR, l), \
    BINARY(ADD, l), SIMD(first + 17) = BINARY(SUB, l)
#define NARROW_LANES(first, l) SIMD(first + 5) = BINARY(NARROW, l), BINARY(NARROW_UNSIGNED, l), \
    SIMD(first + 15) = BINARY(ADD_SATURATE, l), BINARY(ADD_SATURATE_UNSIGNED, l), \
    SIMD(first + 18) = BINARY(SUB_SATURATE, l), BINARY(SUB_SATURATE_UNSIGNED, l), SIMD(first + 27) = BINARY(AVERAGE, l)
#define WIDE_LANES(first, l) SIMD(first + 7) = EXTENSIONS(VECTOR, "vv", l), SIMD(first + 21) = BINARY(MUL, l), \
    SIMD(first + 28) = EXTENSIONS(EXTEND_MUL, "vvv", l)
#define MIN_MAX(l) BINARY(MIN, l), BINARY(MIN_UNSIGNED, l), BINARY(MAX, l), BINARY(MAX_UNSIGNED, l)
#define FLOAT_LANES(first, l) SIMD(first) = UNARY(ABS, l), UNARY(NEGATE, l), SIMD(first + 3) = UNARY(SQRT, l), \
    BINARY(ADD, l), BINARY(SUB, l), BINARY(MUL, l), BINARY(DIV, l), BINARY(MIN, l), BINARY(MAX, l), \
    SPECIAL(PSEUDO_MIN_MAX, "vvv", false, l), SPECIAL(PSEUDO_MIN_MAX, "vvv", true, l)
#define MUL_ADD(l) VECTOR_ROW(MUL_ADD, "vvvv", ADD, l), VECTOR_ROW(MUL_ADD, "vvvv", SUB, l)
#define BIT_SELECT SPECIAL(BIT_SELECT, "vvvv", 0, I8)

const InstructionInfo wasm_instructions[WASM_OPCODE_COUNT] = {
    NAMED_INSTRUCTIONS(NAMED)
    [0x28] = LOAD_ROW("i", 32, 2, false), LOAD_ROW("l", 64, 3, false), LOAD_ROW("f", F32, 2, false), LOAD_ROW("d", F64, 3, false),
    LOAD_ROW("i", I8, 0, false), LOAD_ROW("i", U8, 0, false), LOAD_ROW("i", I16, 1, false), LOAD_ROW("i", U16, 1, false),
    LOAD_ROW("l", I8, 0, true), LOAD_ROW("l", U8, 0, false), LOAD_ROW("l", I16, 1, true), LOAD_ROW("l", U16, 1, false),
    LOAD_ROW("l", 32, 2, true), LOAD_ROW("l", 32, 2, false),
    STORE_ROW("i", 32, 2), STORE_ROW("l", 64, 3), STORE_ROW("f", F32, 2), STORE_ROW("d", F64, 3),
    STORE_ROW("i", U8, 0), STORE_ROW("i", U16, 1),
    STORE_ROW("l", U8, 0), STORE_ROW("l", U16, 1), STORE_ROW("l", 32, 2),
    [0x41] = ROW(INTEGER, CONSTANT, "i", 0, 0, 2), ROW(INTEGER, CONSTANT, "l", 0, 0, 3), ROW(BYTES, CONSTANT, "f", 0, 0, 2),
    ROW(BYTES, CONSTANT, "d", 0, 0, 3),
    INTEGER_COMPARISONS("i"), INTEGER_COMPARISONS("l"), FLOAT_COMPARISONS("f"), FLOAT_COMPARISONS("d"),
    [0x67] = INTEGER_ARITHMETIC("i"), INTEGER_ARITHMETIC("l"), FLOAT_ARITHMETIC("f"), FLOAT_ARITHMETIC("d"),
    [0xA7] = SCALAR("il", LOW_BITS), TO_INTEGER(TRUNCATE, "i", TO_I32, TO_U32), SCALAR("li", EXTEND_32),
    SCALAR("li", LOW_BITS), TO_INTEGER(TRUNCATE, "l", TO_I64, TO_U64), FROM_INTEGER("f"), SCALAR("fd", DEMOTE),
    FROM_INTEGER("d"), SCALAR("df", PROMOTE),
    [0xBC] = SCALAR("if", LOW_BITS), SCALAR("ld", LOW_BITS), SCALAR("fi", LOW_BITS), SCALAR("dl", LOW_BITS),
    SCALAR("ii", EXTEND_8), SCALAR("ii", EXTEND_16), SCALAR("ll", EXTEND_8), SCALAR("ll", EXTEND_16), SCALAR("ll", EXTEND_32),
    [PREFIX_MISC] = TO_INTEGER(SCALAR, "i", TO_I32, TO_U32), TO_INTEGER(SCALAR, "l", TO_I64, TO_U64),

    [PREFIX_ATOMIC] = ROW(MEMORY, NOTIFY, "iai", 0, 0, 2), ROW(MEMORY, WAIT, "iail", 0, 0, 2), ROW(MEMORY, WAIT, "iall", 0, 0, 3),
    ROW(BYTES, FENCE, "-", 0, 0, 0),
    [PREFIX_ATOMIC + 0x10] = ATOMICS("ia", "la", LOAD), ATOMICS("-ai", "-al", STORE), ATOMICS("iai", "lal", ADD),
    ATOMICS("iai", "lal", SUB), ATOMICS("iai", "lal", AND), ATOMICS("iai", "lal", OR), ATOMICS("iai", "lal", XOR),
    ATOMICS("iai", "lal", EXCHANGE), ATOMICS("iaii", "lall", COMPARE_EXCHANGE),

    SIMD(0x00) = LOAD_ROW("v", V128, 4, false), LOAD_EXTENDED(I16), LOAD_EXTENDED(I32), LOAD_EXTENDED(I64),
    EACH_SIZE(MEMORY, LOAD_SPLAT, "va"), STORE_ROW("v", V128, 4), ROW(BYTES, CONSTANT, "v", 0, 0, 4),
    ROW(BYTES, SHUFFLE, "vvv", 0, 0, 4), BINARY(SWIZZLE, I8),
    SIMD(0x0F) = VECTOR_ROW(VECTOR, "vi", SPLAT, I8), VECTOR_ROW(VECTOR, "vi", SPLAT, I16), VECTOR_ROW(VECTOR, "vi", SPLAT, I32),
    VECTOR_ROW(VECTOR, "vl", SPLAT, I64), VECTOR_ROW(VECTOR, "vf", SPLAT, F32), VECTOR_ROW(VECTOR, "vd", SPLAT, F64),
    NARROW_LANE(I8, 0), NARROW_LANE(I16, 1), LANE("i", I32, 2), LANE("l", I64, 3), LANE("f", F32, 2), LANE("d", F64, 3),
    SIMD(0x23) = LANE_COMPARISONS(I8), LANE_COMPARISONS(I16), LANE_COMPARISONS(I32), SIGNED_COMPARISONS(F32),
    SIGNED_COMPARISONS(F64),
    SIMD(0x4D) = UNARY(NOT, I8), BINARY(AND, I8), BINARY(AND_NOT, I8), BINARY(OR, I8), BINARY(XOR, I8), BIT_SELECT,
    VECTOR_ROW(VECTOR, "iv", ANY_TRUE, I8), EACH_SIZE(MEMORY_LANE, LOAD_LANE, "vav"), EACH_SIZE(MEMORY_LANE, STORE_LANE, "-av"),
    ROW(MEMORY, LOAD_ZERO, "va", 0, 0, 2), ROW(MEMORY, LOAD_ZERO, "va", 0, 0, 3),
    UNARY(DEMOTE, F32), UNARY(PROMOTE, F64),
    INTEGER_LANES(0x60, I8), NARROW_LANES(0x60, I8), SIMD(0x62) = UNARY(POPULATION_COUNT, I8), SIMD(0x76) = MIN_MAX(I8),
    SIMD(0x67) = UNARY(CEIL, F32), UNARY(FLOOR, F32), UNARY(TRUNCATE, F32), UNARY(NEAREST, F32),
    SIMD(0x74) = UNARY(CEIL, F64), UNARY(FLOOR, F64), SIMD(0x7A) = UNARY(TRUNCATE, F64), SIMD(0x94) = UNARY(NEAREST, F64),
    SIMD(0x7C) = SPECIAL(PAIRWISE, "vv", true, I16), SPECIAL(PAIRWISE, "vv", false, I16), SPECIAL(PAIRWISE, "vv", true, I32),
    SPECIAL(PAIRWISE, "vv", false, I32),
    INTEGER_LANES(0x80, I16), NARROW_LANES(0x80, I16), WIDE_LANES(0x80, I16), SIMD(0x82) = BINARY(Q15_MUL, I16),
    SIMD(0x96) = MIN_MAX(I16),
    INTEGER_LANES(0xA0, I32), WIDE_LANES(0xA0, I32), SIMD(0xB6) = MIN_MAX(I32), BINARY(DOT, I32),
    INTEGER_LANES(0xC0, I64), WIDE_LANES(0xC0, I64), SIMD(0xD6) = SIGNED_COMPARISONS(I64),
    FLOAT_LANES(0xE0, F32), FLOAT_LANES(0xEC, F64),
    SIMD(0xF8) = UNARY(TO_I32, F32), UNARY(TO_U32, F32), UNARY(FROM_I32, F32), UNARY(FROM_U32, F32), UNARY(TO_I32, F64),
    UNARY(TO_U32, F64), UNARY(FROM_I32, F64), UNARY(FROM_U32, F64),
    /* Relaxed SIMD has the same results on every CPU. */
    SIMD(0x100) = BINARY(SWIZZLE, I8), UNARY(TO_I32, F32), UNARY(TO_U32, F32), UNARY(TO_I32, F64), UNARY(TO_U32, F64),
    MUL_ADD(F32), MUL_ADD(F64), BIT_SELECT, BIT_SELECT, BIT_SELECT, BIT_SELECT, BINARY(MIN, F32), BINARY(MAX, F32),
    BINARY(MIN, F64), BINARY(MAX, F64), BINARY(Q15_MUL, I16), SPECIAL(DOT_I8, "vvv", 0, I16), SPECIAL(DOT_I8, "vvvv", 0, I32),
};
/* clang-format on */

static BlockType read_block_type(Reader *reader) {
    uint8_t code = reader->cursor < reader->end ? *reader->cursor : 0;
    reader->cursor += code == 0x40;
    if (code >= 0x40 && code < 0x80) return (BlockType){.result = code == 0x40 ? TYPE_VOID : read_value_type(reader)};
    uint64_t index = read_leb128(reader, 33, true);
    return (BlockType){find_defined_type(reader, (uint32_t)MIN(index, UINT32_MAX), HEAP_FUNC)};
}

CatchClause read_catch_clause(Reader *reader) {
    uint8_t kind = read_byte(reader);
    if (kind > 3) reader_fail(reader, "invalid catch kind %u", kind);
    CatchClause clause = {kind < 2, kind & 1};
    if (clause.has_tag) clause.tag = read_u32(reader);
    clause.label = read_u32(reader);
    return clause;
}

static void read_memory_argument(Reader *reader, Instruction *instruction) {
    constexpr uint32_t HAS_MEMORY_INDEX = 0x40;
    uint32_t flags = read_u32(reader);
    instruction->second_index = flags & ~HAS_MEMORY_INDEX;
    instruction->index = flags & HAS_MEMORY_INDEX ? read_u32(reader) : 0;
    instruction->bits = read_leb128(reader, 64, false);
}

static void read_prefixed_opcode(Reader *reader, Instruction *instruction) {
    static const uint16_t ranges[][2] = {{PREFIX_GC, PREFIX_MISC},
                                         {PREFIX_MISC, PREFIX_ATOMIC},
                                         {PREFIX_SIMD, WASM_OPCODE_COUNT},
                                         {PREFIX_ATOMIC, PREFIX_SIMD}};
    uint32_t byte = instruction->opcode, number = 0;
    if (byte >= 0xFB && byte <= 0xFE) {
        const uint16_t *range = ranges[byte - 0xFB];
        number = read_u32(reader);
        if (number < (uint32_t)(range[1] - range[0])) instruction->opcode = range[0] + number;
    }
    if (!wasm_instructions[instruction->opcode].immediate) {
        reader_fail(reader, byte >= 0xFB ? "invalid opcode 0x%x 0x%x" : "invalid opcode 0x%x", byte, number);
        instruction->opcode = WASM_NOP;
    }
    instruction->info = &wasm_instructions[instruction->opcode];
}

void read_rare_immediates(Reader *reader, Instruction *instruction) {
    if (!instruction->info->immediate) read_prefixed_opcode(reader, instruction);
    const InstructionInfo *info = instruction->info;
    switch (info->immediate) {
    case IMMEDIATE_INVALID:
    case IMMEDIATE_NONE: break;
    case IMMEDIATE_INDEX:
    case IMMEDIATE_TWO_INDEXES:
        instruction->index = read_u32(reader);
        if (info->immediate == IMMEDIATE_TWO_INDEXES) instruction->second_index = read_u32(reader);
        break;
    case IMMEDIATE_BLOCK: instruction->block = read_block_type(reader); break;
    case IMMEDIATE_TRY_TABLE:
        instruction->block = read_block_type(reader);
        instruction->second_index = read_count(reader, UINT32_MAX, "catch clauses");
        instruction->list = *reader;
        for (uint32_t i = 0; i < instruction->second_index; i++) read_catch_clause(reader);
        break;
    case IMMEDIATE_LABELS:
        instruction->second_index = read_count(reader, UINT32_MAX, "labels");
        instruction->list = *reader;
        for (uint32_t i = 0; i <= instruction->second_index; i++) instruction->index = read_u32(reader);
        break;
    case IMMEDIATE_TYPES:
        if (read_u32(reader) != 1) reader_fail(reader, "select must have one type");
        instruction->type = read_value_type(reader);
        break;
    case IMMEDIATE_HEAP_TYPE:
        instruction->type = reference_type(read_heap_type(reader), instruction->opcode != WASM_REF_TEST &&
                                                                       instruction->opcode != WASM_REF_CAST);
        break;
    case IMMEDIATE_CAST_BRANCH: {
        uint8_t flags = read_byte(reader);
        if (flags > 3) reader_fail(reader, "invalid cast flags %u", flags);
        instruction->index = read_u32(reader);
        instruction->source_type = reference_type(read_heap_type(reader), flags & 1);
        instruction->type = reference_type(read_heap_type(reader), flags & 2);
        break;
    }
    case IMMEDIATE_MEMORY: read_memory_argument(reader, instruction); break;
    case IMMEDIATE_MEMORY_LANE: read_memory_argument(reader, instruction); [[fallthrough]];
    case IMMEDIATE_LANE: instruction->lane = read_byte(reader); break;
    case IMMEDIATE_INTEGER:
        instruction->bits = read_leb128(reader, 8u << info->shift, true) & (info->shift == 2 ? UINT32_MAX : UINT64_MAX);
        break;
    case IMMEDIATE_BYTES: {
        uint64_t words[2] = {};
        Span span = read_span(reader, 1u << info->shift);
        memcpy(words, reader->module->bytes + span.offset, span.size);
        instruction->bits = words[0];
        instruction->high_bits = words[1];
    }
    }
}
