/* wasm/decode/module.h: a decoded and validated module. It is immutable, touches no heap, and any thread may use it. */
#pragma once

#include "base/arena.h"
#include "wasm/decode/types.h"

#include <stdatomic.h>

/* The limits of the JavaScript interface. */
constexpr size_t MAX_MODULE_SIZE = 1 << 30;
constexpr uint32_t MAX_PARAMETERS = 1000; /* and results */
constexpr uint32_t MAX_LOCALS = 50000;
constexpr uint32_t MAX_TABLE_SIZE = 10000000;
constexpr uint64_t MAX_PAGES_32 = 1 << 16;
constexpr uint64_t MAX_PAGES_64 = 1 << 18; /* at run time */
constexpr uint64_t MAX_DECLARED_PAGES_64 = ((uint64_t)1 << 37) - 1;
constexpr uint32_t WASM_PAGE_SHIFT = 16;

typedef enum : uint8_t { EXTERN_FUNCTION, EXTERN_TABLE, EXTERN_MEMORY, EXTERN_GLOBAL, EXTERN_TAG } ExternKind;

/* A range of the module's bytes. */
typedef struct Span {
    uint32_t offset, size;
} Span;

typedef struct Limits {
    uint64_t minimum, maximum; /* the latter is UINT64_MAX if there is none */
    bool has_maximum, is_64, is_shared;
} Limits;

static inline ValueType address_type(const Limits *limits) {
    return limits->is_64 ? TYPE_I64 : TYPE_I32;
}

typedef struct FunctionEntry {
    const WasmType *type;
    Span body, name;
    uint32_t local_count;
    bool is_declared; /* `ref.func` may name it */
    bool has_tail_call;
} FunctionEntry;

/* Constant expressions are the offsets at which they start, or 0 for none. */
typedef struct TableEntry {
    ValueType type;
    uint32_t initializer;
    Limits limits;
} TableEntry;

typedef struct GlobalEntry {
    ValueType type;
    uint32_t initializer;
    uint32_t slot; /* in an instance */
    bool is_mutable;
    bool is_shared; /* it is mutable, and imported or exported, so its slot has a Global object */
} GlobalEntry;

typedef struct ImportEntry {
    Span module, name;
    ExternKind kind;
    uint32_t index;
} ImportEntry;

typedef struct ExportEntry {
    Span name;
    ExternKind kind;
    uint32_t index;
} ExportEntry;

typedef struct Segment {
    Span contents;                /* a data segment's bytes; or where the elements start, and how many there are */
    uint32_t target, destination; /* if active: the table or memory, and the expression for the offset */
    ValueType type;
    bool is_passive, has_expressions;
} Segment;

typedef struct CustomSection {
    struct CustomSection *next;
    Span name, contents;
} CustomSection;

#define ENTRIES(Type)   \
    struct {            \
        Type *items;    \
        uint32_t count; \
    }

/* Where each kind of entry starts among the 8-byte slots of an instance. A memory has two: its object and its base. */
typedef struct InstanceLayout {
    uint32_t memories, tables, tags, functions, elements, data;
    uint32_t traced_count, count; /* numeric globals come after the traced slots */
} InstanceLayout;

typedef struct WasmModule {
    atomic_size_t reference_count;
    Memory memory;
    Arena arena;
    const uint8_t *bytes;
    uint32_t size;
    ENTRIES(HeapType) types;
    ENTRIES(FunctionEntry) functions;
    ENTRIES(TableEntry) tables;
    ENTRIES(Limits) memories;
    ENTRIES(GlobalEntry) globals;
    ENTRIES(const WasmType *) tags;
    ENTRIES(ImportEntry) imports;
    ENTRIES(ExportEntry) exports;
    ENTRIES(Segment) elements;
    ENTRIES(Segment) data;
    uint32_t import_counts[EXTERN_TAG + 1]; /* by kind; these come first in each index space */
    CustomSection *custom_sections;
    Span name;
    uint32_t start;
    bool has_start, has_data_count;
    bool has_foreign_tail_calls; /* a call may return from another instance's code */
    InstanceLayout layout;

    /* The compile options, which the JavaScript interface sets before it shares the module. */
    bool has_string_builtins;
    const char *string_constants; /* the name of the import module, or NULL */
} WasmModule;

typedef struct DecodeError {
    char message[200]; /* with the function's index and the byte offset */
    bool is_out_of_memory;
} DecodeError;

/* Copies the bytes, then decodes and validates them in one pass. Returns a module with one reference, or NULL. */
WasmModule *wasm_decode(const uint8_t *bytes, size_t size, size_t memory_limit, DecodeError *error);
WasmModule *wasm_module_retain(WasmModule *module);
void wasm_module_release(WasmModule *module);
