/* wasm/decode/types.h: value types, and the process-wide registry of defined types.
 *
 * Equivalent recursive groups are registered once, so two types are equivalent exactly when they have the same id, in
 * any module and on any thread. A registered type is immutable and is never freed. */
#pragma once

#include "base/text.h"

typedef enum : uint8_t {
    TYPE_VOID,
    TYPE_I32,
    TYPE_I64,
    TYPE_F32,
    TYPE_F64,
    TYPE_V128,
    TYPE_I8, /* this and the next only in fields */
    TYPE_I16,
    TYPE_BOTTOM, /* of any operand in unreachable code */
    TYPE_REF,
    TYPE_REF_NULL,
} TypeKind;

/* One of these, or the id of a defined type. */
typedef uint32_t HeapType;
enum {
    HEAP_FUNC,
    HEAP_NO_FUNC,
    HEAP_EXTERN,
    HEAP_NO_EXTERN,
    HEAP_EXN,
    HEAP_NO_EXN,
    HEAP_ANY,
    HEAP_NONE,
    HEAP_EQ,
    HEAP_I31,
    HEAP_STRUCT,
    HEAP_ARRAY,
    HEAP_BOTTOM,
    FIRST_TYPE_ID = 16,
    /* In a group that has yet to be registered, this plus n stands for the group's type n. */
    FIRST_RELATIVE_ID = 1 << 26,
};

/* A TypeKind, with a reference's HeapType above it. */
typedef uint32_t ValueType;
constexpr uint32_t HEAP_TYPE_SHIFT = 4;

static inline TypeKind type_kind(ValueType type) {
    return type % (1 << HEAP_TYPE_SHIFT);
}

static inline HeapType type_heap(ValueType type) {
    return type >> HEAP_TYPE_SHIFT;
}

static inline ValueType reference_type(HeapType heap, bool is_nullable) {
    return heap << HEAP_TYPE_SHIFT | (is_nullable ? TYPE_REF_NULL : TYPE_REF);
}

static inline bool is_reference_type(ValueType type) {
    return type_kind(type) >= TYPE_REF;
}

static inline bool is_nullable_type(ValueType type) {
    return type_kind(type) == TYPE_REF_NULL;
}

/* The type of a field's value on the stack. */
static inline ValueType unpacked_type(ValueType type) {
    return type == TYPE_I8 || type == TYPE_I16 ? TYPE_I32 : type;
}

/* The base-2 logarithm of a value's size in bytes. */
static inline uint32_t type_shift(ValueType type) {
    static const uint8_t shifts[] = {0, 2, 3, 2, 3, 4, 0, 1, 0, 3, 3};
    return shifts[type_kind(type)];
}

typedef struct TypeList {
    const ValueType *items;
    uint32_t count;
} TypeList;

constexpr uint32_t MAX_SUBTYPE_DEPTH = 63;
/* Every type has at least this many entries in `supertypes`, so a shallow cast needs no bounds check. */
constexpr uint32_t MIN_SUPERTYPE_COUNT = 8;
/* A struct's fields follow its header: see WasmObject. */
constexpr uint32_t FIRST_FIELD_OFFSET = 24;

typedef struct WasmType {
    HeapType id;
    uint8_t kind; /* HEAP_FUNC, HEAP_STRUCT or HEAP_ARRAY */
    uint8_t depth;
    bool is_final;
    uint32_t size;           /* of a struct */
    TypeList parameters;     /* of a function */
    TypeList members;        /* a function's results, a struct's fields or an array's element */
    const bool *is_mutable;  /* by member */
    const uint32_t *offsets; /* by field */
    HeapType supertypes[];   /* by depth, with the type itself; 0 past it */
} WasmType;

/* A group is encoded as words. For each type: its kind, whether it is final, its supertype or 0, the parameter count,
 * the member count, the parameters, and each member followed by whether it is mutable. */
enum { GROUP_KIND, GROUP_IS_FINAL, GROUP_SUPERTYPE, GROUP_PARAMETER_COUNT, GROUP_MEMBER_COUNT, GROUP_HEADER_SIZE };

/* Returns the first of the group's consecutive ids, or 0 if out of memory or past MAX_SUBTYPE_DEPTH. Any thread. */
HeapType wasm_register_group(const uint32_t *words, uint32_t word_count, uint32_t type_count);
const WasmType *wasm_get_type(HeapType id);

static inline bool is_defined_subtype(const WasmType *type, const WasmType *super) {
    return type->depth >= super->depth && type->supertypes[super->depth] == super->id;
}

/* HEAP_FUNC, HEAP_EXTERN, HEAP_EXN or HEAP_ANY. The bottom of each hierarchy is the next number. */
HeapType heap_type_top(HeapType heap);
bool is_heap_subtype(HeapType heap, HeapType super);
bool is_proper_subtype(ValueType type, ValueType super);

static inline bool is_subtype(ValueType type, ValueType super) {
    return type == super || is_proper_subtype(type, super);
}

/* Whether `type` may declare `super` as its supertype. */
bool is_valid_extension(const WasmType *type, const WasmType *super);

typedef struct TypeText {
    char text[32];
} TypeText;

TypeText describe_type(ValueType type);
