#include "wasm/decode/reader.h"

#include <stdio.h>

bool reader_fail(Reader *reader, const char *format, ...) {
    assert(reader->error);
    if (!reader->has_failed) {
        char reason[128], prefix[48] = "";
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        if (reader->function_index)
            snprintf(prefix, sizeof prefix, "Compiling function #%u failed: ", reader->function_index - 1);
        snprintf(reader->error->message, sizeof reader->error->message, "%s%s @+%u", prefix, reason,
                 reader->instruction ? (uint32_t)(reader->instruction - reader->module->bytes) : reader_offset(reader));
    }
    reader->has_failed = true;
    reader->cursor = reader->end;
    return false;
}

uint64_t read_leb128(Reader *reader, uint32_t bit_count, bool is_signed) {
    uint64_t result = 0;
    for (uint32_t shift = 0;; shift += 7) {
        uint8_t byte = read_byte(reader);
        result |= (uint64_t)(byte & 0x7F) << shift;
        if (shift + 7 >= bit_count) {
            /* The bits beyond the last must be zero, or copies of the sign. */
            uint32_t excess = byte >> (bit_count - shift - is_signed);
            if (excess && !(is_signed && excess == 0x7Fu >> (bit_count - shift - 1)))
                return reader_fail(reader, "an integer has more than %u bits", bit_count);
        }
        if (byte & 0x80) continue;
        return is_signed && (byte & 0x40) && shift + 7 < 64 ? result | UINT64_MAX << (shift + 7) : result;
    }
}

Span read_span(Reader *reader, uint32_t size) {
    if (size > (size_t)(reader->end - reader->cursor)) size = reader_fail(reader, "%u bytes extend past the end", size);
    Span span = {reader_offset(reader), size};
    reader->cursor += size;
    return span;
}

Span read_name(Reader *reader) {
    Span span = read_span(reader, read_u32(reader));
    for (const uint8_t *next = reader->module->bytes + span.offset, *end = next + span.size; next < end;) {
        const uint8_t *start = next;
        if (*next < 0x80) {
            next++;
        } else if (utf8_decode(&next, end) == REPLACEMENT_CHARACTER &&
                   (next - start != 3 || memcmp(start, "\uFFFD", 3) != 0)) {
            reader_fail(reader, "a name is not valid UTF-8");
            break;
        }
    }
    return span;
}

uint32_t read_count(Reader *reader, uint32_t maximum, const char *items) {
    uint32_t count = read_u32(reader);
    if (count > maximum) return reader_fail(reader, "%u %s exceed the limit of %u", count, items, maximum);
    return count <= (size_t)(reader->end - reader->cursor)
               ? count
               : reader_fail(reader, "%u %s extend past the end", count, items);
}

static bool is_abstract_heap_type(uint8_t code) {
    return code >= 0x69 && code <= 0x74;
}

HeapType read_heap_type(Reader *reader) {
    static const uint8_t abstract[] = {HEAP_EXN,    HEAP_ARRAY, HEAP_STRUCT, HEAP_I31,       HEAP_EQ,      HEAP_ANY,
                                       HEAP_EXTERN, HEAP_FUNC,  HEAP_NONE,   HEAP_NO_EXTERN, HEAP_NO_FUNC, HEAP_NO_EXN};
    if (reader->cursor < reader->end && is_abstract_heap_type(*reader->cursor)) {
        HeapType heap = abstract[*reader->cursor++ - 0x69];
        reader->has_standard_exceptions |= reader->function_index && (heap == HEAP_EXN || heap == HEAP_NO_EXN);
        return heap;
    }
    uint64_t index = read_leb128(reader, 33, true);
    uint32_t count = reader->module->types.count;
    if (index < count) return reader->module->types.items[index];
    if (index - count < reader->group_size) return FIRST_RELATIVE_ID + (uint32_t)index - count;
    return reader_fail(reader, "invalid heap type %lld", (long long)index);
}

ValueType read_value_type(Reader *reader) {
    if (reader->cursor < reader->end && is_abstract_heap_type(*reader->cursor))
        return reference_type(read_heap_type(reader), true);
    uint8_t code = read_byte(reader);
    if (code >= 0x7B && code <= 0x7F) return TYPE_I32 + 0x7Fu - code;
    if (code == 0x63 || code == 0x64) return reference_type(read_heap_type(reader), code == 0x63);
    reader_fail(reader, "invalid value type 0x%x", code);
    return TYPE_I32;
}

const WasmType *find_defined_type(Reader *reader, uint32_t index, HeapType kind) {
    const HeapType *id = FIND_ENTRY(reader, types, index);
    if (id && wasm_get_type(*id)->kind == kind) return wasm_get_type(*id);
    reader_fail(reader, "type %u is not %s type", index,
                kind == HEAP_FUNC     ? "a function"
                : kind == HEAP_STRUCT ? "a struct"
                                      : "an array");
    return nullptr;
}
