/* wasm/decode/reader.h: reading the binary format. The first error is recorded and ends the input, and every later read
 * returns zero, so a caller checks only before it uses an index or loops. */
#pragma once

#include "wasm/decode/module.h"

typedef struct Reader {
    const WasmModule *module;
    const uint8_t *cursor, *end;
    DecodeError *error; /* NULL for bytes that have been validated */
    bool has_failed;
    bool has_legacy_exceptions, has_standard_exceptions; /* as in V8, only function bodies count */
    const uint8_t *instruction;                          /* the start of the one that is being validated, or NULL */
    uint32_t function_index;                             /* plus one, while in a body */
    uint32_t group_size; /* of the recursive group that is being read, which follows the module's types */
} Reader;

/* Returns false. */
COLD PRINTF_LIKE(2, 3) bool reader_fail(Reader *reader, const char *format, ...);

static inline Reader reader_at(const WasmModule *module, uint32_t offset) {
    return (Reader){module, module->bytes + offset, module->bytes + module->size};
}

static inline uint32_t reader_offset(const Reader *reader) {
    return (uint32_t)(reader->cursor - reader->module->bytes);
}

static inline uint8_t read_byte(Reader *reader) {
    return LIKELY(reader->cursor < reader->end) ? *reader->cursor++
                                                : reader_fail(reader, "unexpected end of the section");
}

/* A signed result is extended to 64 bits. */
uint64_t read_leb128(Reader *reader, uint32_t bit_count, bool is_signed);

static inline uint32_t read_u32(Reader *reader) {
    return LIKELY(reader->cursor < reader->end && *reader->cursor < 0x80) ? *reader->cursor++
                                                                          : (uint32_t)read_leb128(reader, 32, false);
}

/* An empty span if the input has fewer bytes. */
Span read_span(Reader *reader, uint32_t size);
Span read_name(Reader *reader);
/* The length of a vector, whose items take at least one byte each. */
uint32_t read_count(Reader *reader, uint32_t maximum, const char *items);
HeapType read_heap_type(Reader *reader);
ValueType read_value_type(Reader *reader);
/* NULL on failure. `kind` is as in WasmType. */
const WasmType *find_defined_type(Reader *reader, uint32_t index, HeapType kind);

/* An entry of one of the module's lists, or NULL after recording an error. */
#define FIND_ENTRY(reader, list, index)             \
    (LIKELY((index) < (reader)->module->list.count) \
         ? &(reader)->module->list.items[index]     \
         : (reader_fail(reader, "index %u is not among the " #list, index), nullptr))
