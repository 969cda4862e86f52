/* wasm/decode/sections.c: decodes a module, section by section. */
#include "base/vector.h"
#include "wasm/decode/instructions.h"

#include <stdio.h>
#include <stdlib.h>

/* The limits of the JavaScript interface. */
constexpr uint32_t MAX_ENTRIES = 1000000; /* of types, functions, imports, exports, globals and tags */
constexpr uint32_t MAX_TABLES = 100000;
constexpr uint32_t MAX_MEMORIES = 100;
constexpr uint32_t MAX_DATA_SEGMENTS = 100000;
constexpr uint32_t MAX_ELEMENTS = 10000000;
constexpr uint32_t MAX_FIELDS = 10000;
constexpr uint32_t MAX_BODY_SIZE = 7654321;

typedef struct Decoder {
    Reader reader;
    WasmModule *module;
    Validator *validator;
    VECTOR(uint32_t) group; /* the encoding of a recursive group */
    uint32_t type_capacity;
    bool has_code, has_data;
} Decoder;

#define REJECT(...) (void)reader_fail(&d->reader, __VA_ARGS__)
/* Repeats a statement `count` times, or until an error. */
#define REPEAT(count) for (uint32_t left_ = (count); left_ && !d->reader.has_failed; left_--)

static void fail_allocation(Decoder *d) {
    d->reader.error->is_out_of_memory = true;
    REJECT("out of memory");
}

/* Returns a copy of the `count` items with capacity for `extra` more, or NULL. */
static void *extend_list(Decoder *d, const void *items, uint32_t count, uint32_t extra, size_t item_size) {
    void *extended = arena_alloc(&d->module->arena, ((size_t)count + extra) * item_size + 1);
    if (!extended) fail_allocation(d);
    return extended && count ? memcpy(extended, items, count * item_size) : extended;
}

#define RESERVE(list, extra) \
    (d->module->list.items = \
         extend_list(d, d->module->list.items, d->module->list.count, extra, sizeof *d->module->list.items))
#define APPEND(list, ...) (d->module->list.items[d->module->list.count] = (__VA_ARGS__), d->module->list.count++)

/* Reads the length of a section's vector, and reserves that many entries in the module's `list`. */
#define READ_COUNT(list, maximum)                                 \
    __extension__({                                               \
        uint32_t count_ = read_count(&d->reader, maximum, #list); \
        RESERVE(list, count_);                                    \
        count_;                                                   \
    })

static bool skip_byte(Decoder *d, uint8_t expected) {
    bool is_next = d->reader.cursor < d->reader.end && *d->reader.cursor == expected;
    d->reader.cursor += is_next;
    return is_next;
}

static bool read_mutability(Decoder *d) {
    uint8_t flag = read_byte(&d->reader);
    if (flag > 1) REJECT("invalid mutability %u", flag);
    return flag;
}

/* ---- Types */

static void append_word(Decoder *d, uint32_t word) {
    if (!VECTOR_PUSH(&d->module->memory, &d->group, word)) fail_allocation(d);
}

/* `position` is the type's index in its group. */
static void read_defined_type(Decoder *d, uint32_t position) {
    Reader *reader = &d->reader;
    uint32_t header[GROUP_HEADER_SIZE] = {[GROUP_IS_FINAL] = !skip_byte(d, 0x50)}, start = d->group.count;
    if ((!header[GROUP_IS_FINAL] || skip_byte(d, 0x4F)) && read_count(reader, 1, "supertypes")) {
        uint32_t index = read_u32(reader), count = d->module->types.count;
        if (index >= count + position) REJECT("the supertype %u is not an earlier type", index);
        header[GROUP_SUPERTYPE] = index < count ? d->module->types.items[index] : FIRST_RELATIVE_ID + index - count;
    }
    uint8_t form = read_byte(reader);
    if (form < 0x5E || form > 0x60) REJECT("invalid type form 0x%x", form);
    header[GROUP_KIND] = form == 0x60 ? HEAP_FUNC : form == 0x5F ? HEAP_STRUCT : HEAP_ARRAY;
    REPEAT(GROUP_HEADER_SIZE) append_word(d, 0);
    if (form == 0x60) header[GROUP_PARAMETER_COUNT] = read_count(reader, MAX_PARAMETERS, "parameters");
    REPEAT(header[GROUP_PARAMETER_COUNT]) append_word(d, read_value_type(reader));
    header[GROUP_MEMBER_COUNT] = form == 0x5E ? 1
                                              : read_count(reader, form == 0x60 ? MAX_PARAMETERS : MAX_FIELDS,
                                                           form == 0x60 ? "results" : "fields");
    REPEAT(header[GROUP_MEMBER_COUNT]) {
        bool is_field = form != 0x60;
        append_word(d, is_field && skip_byte(d, 0x78)   ? TYPE_I8
                       : is_field && skip_byte(d, 0x77) ? TYPE_I16
                                                        : read_value_type(reader));
        append_word(d, is_field && read_mutability(d));
    }
    if (!reader->has_failed) memcpy(d->group.items + start, header, sizeof header);
}

static void read_group(Decoder *d) {
    WasmModule *module = d->module;
    uint32_t count = skip_byte(d, 0x4E) ? read_count(&d->reader, MAX_ENTRIES, "types") : 1;
    if (module->types.count + count > MAX_ENTRIES) REJECT("the types exceed the limit of %u", MAX_ENTRIES);
    d->reader.group_size = count;
    d->group.count = 0;
    for (uint32_t i = 0; i < count && !d->reader.has_failed; i++) read_defined_type(d, i);
    d->reader.group_size = 0;
    if (!count || d->reader.has_failed) return;
    if (module->types.count + count > d->type_capacity) {
        d->type_capacity = 2 * (module->types.count + count);
        RESERVE(types, d->type_capacity - module->types.count);
    }
    HeapType id = wasm_register_group(d->group.items, d->group.count, count);
    if (!id) REJECT("the subtyping depth exceeds %u, or the process has too many types", MAX_SUBTYPE_DEPTH);
    REPEAT(count) {
        const WasmType *type = wasm_get_type(id);
        if (type->depth && !is_valid_extension(type, wasm_get_type(type->supertypes[type->depth - 1])))
            REJECT("type %u does not match its supertype", module->types.count);
        APPEND(types, id++);
    }
}

/* ---- Imports and definitions */

static Limits read_limits(Decoder *d, bool is_memory) {
    uint8_t flags = read_byte(&d->reader);
    Limits limits = {.has_maximum = flags & 1, .is_shared = flags & 2, .is_64 = flags & 4};
    if (flags > 7 || (limits.is_shared && !is_memory)) REJECT("invalid limits flags 0x%x", flags);
    limits.minimum = read_leb128(&d->reader, 64, false);
    limits.maximum = limits.has_maximum ? read_leb128(&d->reader, 64, false) : UINT64_MAX;
    uint64_t bound = is_memory      ? (limits.is_64 ? (uint64_t)1 << 48 : MAX_PAGES_32)
                     : limits.is_64 ? UINT64_MAX
                                    : UINT32_MAX;
    if ((limits.has_maximum ? limits.maximum : limits.minimum) > bound)
        REJECT("the size exceeds the limit of %llu", (unsigned long long)bound);
    if (limits.minimum > limits.maximum) REJECT("the maximum size is less than the initial size");
    if (limits.is_shared && !limits.has_maximum) REJECT("a shared memory must have a maximum size");
    return limits;
}

static ValueType read_reference_type(Decoder *d) {
    ValueType type = read_value_type(&d->reader);
    if (!is_reference_type(type)) REJECT("expected a reference type, found %s", describe_type(type).text);
    return type;
}

static uint32_t read_expression(Decoder *d, ValueType type) {
    uint32_t offset = reader_offset(&d->reader);
    validate_constant_expression(d->validator, type);
    return offset;
}

static TableEntry read_table(Decoder *d, bool is_imported) {
    bool has_initializer = !is_imported && skip_byte(d, 0x40);
    if (has_initializer && read_byte(&d->reader)) REJECT("invalid table flags");
    TableEntry table = {read_reference_type(d)};
    table.limits = read_limits(d, false);
    if (has_initializer) table.initializer = read_expression(d, table.type);
    if (!has_initializer && !is_imported && !is_nullable_type(table.type))
        REJECT("a table of a non-nullable type needs an initializer");
    return table;
}

static GlobalEntry read_global(Decoder *d, bool is_imported) {
    GlobalEntry global = {read_value_type(&d->reader)};
    global.is_mutable = read_mutability(d);
    global.is_shared = global.is_mutable && is_imported;
    if (!is_imported) global.initializer = read_expression(d, global.type);
    return global;
}

static const WasmType *read_tag(Decoder *d) {
    if (read_byte(&d->reader)) REJECT("invalid tag attribute");
    const WasmType *type = find_defined_type(&d->reader, read_u32(&d->reader), HEAP_FUNC);
    if (type && type->members.count) REJECT("a tag's type must have no results");
    return type;
}

/* Appends an entry to the index space of `kind`, and returns its index. */
static uint32_t read_entry(Decoder *d, uint8_t kind, bool is_imported) {
    switch (kind) {
    case EXTERN_FUNCTION:
        return APPEND(functions, (FunctionEntry){find_defined_type(&d->reader, read_u32(&d->reader), HEAP_FUNC)});
    case EXTERN_TABLE: return APPEND(tables, read_table(d, is_imported));
    case EXTERN_MEMORY: return APPEND(memories, read_limits(d, true));
    case EXTERN_GLOBAL: return APPEND(globals, read_global(d, is_imported));
    case EXTERN_TAG: return APPEND(tags, read_tag(d));
    default: return reader_fail(&d->reader, "invalid import kind %u", kind);
    }
}

static void read_imports(Decoder *d) {
    uint32_t count = READ_COUNT(imports, MAX_ENTRIES);
    RESERVE(functions, count);
    RESERVE(tables, count);
    RESERVE(memories, count);
    RESERVE(globals, count);
    RESERVE(tags, count);
    REPEAT(count) {
        ImportEntry import = {read_name(&d->reader)};
        import.name = read_name(&d->reader);
        import.kind = read_byte(&d->reader);
        import.index = read_entry(d, import.kind, true);
        if (!d->reader.has_failed) d->module->import_counts[import.kind]++;
        APPEND(imports, import);
    }
}

static int compare_names(const void *left, const void *right, void *bytes) {
    const Span *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1)
                              : memcmp((uint8_t *)bytes + a->offset, (uint8_t *)bytes + b->offset, a->size);
}

static void check_unique_exports(Decoder *d) {
    uint32_t count = d->module->exports.count;
    Span *names = extend_list(d, nullptr, 0, count, sizeof *names);
    if (d->reader.has_failed) return;
    for (uint32_t i = 0; i < count; i++) names[i] = d->module->exports.items[i].name;
    qsort_r(names, count, sizeof *names, compare_names, (void *)d->module->bytes);
    for (uint32_t i = 1; i < count; i++) {
        if (!compare_names(&names[i - 1], &names[i], (void *)d->module->bytes))
            REJECT("duplicate export name '%.*s'", (int)MIN(names[i].size, 60), d->module->bytes + names[i].offset);
    }
}

static void read_exports(Decoder *d) {
    WasmModule *module = d->module;
    const uint32_t counts[] = {module->functions.count, module->tables.count, module->memories.count,
                               module->globals.count, module->tags.count};
    REPEAT(READ_COUNT(exports, MAX_ENTRIES)) {
        ExportEntry export = {read_name(&d->reader)};
        export.kind = read_byte(&d->reader);
        export.index = read_u32(&d->reader);
        if (export.kind > EXTERN_TAG || export.index >= counts[export.kind]) {
            REJECT("invalid export of kind %u and index %u", export.kind, export.index);
            return;
        }
        if (export.kind == EXTERN_FUNCTION) module->functions.items[export.index].is_declared = true;
        if (export.kind == EXTERN_GLOBAL)
            module->globals.items[export.index].is_shared = module->globals.items[export.index].is_mutable;
        APPEND(exports, export);
    }
    check_unique_exports(d);
}

static void read_start(Decoder *d) {
    d->module->has_start = true;
    d->module->start = read_u32(&d->reader);
    const FunctionEntry *function = FIND_ENTRY(&d->reader, functions, d->module->start);
    if (function && (function->type->parameters.count || function->type->members.count))
        REJECT("the start function must have no parameters or results");
}

/* ---- Segments and code */

static Segment read_element_segment(Decoder *d) {
    Reader *reader = &d->reader;
    uint32_t flags = read_u32(reader);
    if (flags > 7) REJECT("invalid element segment flags %u", flags);
    Segment segment = {
        .is_passive = flags % 4 == 1, .has_expressions = flags & 4, .type = reference_type(HEAP_FUNC, flags & 4)};
    const TableEntry *table = nullptr;
    if (!(flags & 1)) {
        segment.target = flags & 2 ? read_u32(reader) : 0;
        table = FIND_ENTRY(reader, tables, segment.target);
        if (table) segment.destination = read_expression(d, address_type(&table->limits));
    }
    if (flags % 4 && segment.has_expressions) segment.type = read_reference_type(d);
    if (flags % 4 && !segment.has_expressions && read_byte(reader)) REJECT("invalid element kind");
    if (table && !is_subtype(segment.type, table->type))
        REJECT("the segment's type does not match table %u", segment.target);
    uint32_t count = read_count(reader, MAX_ELEMENTS, "elements");
    segment.contents = (Span){reader_offset(reader), count};
    REPEAT(count) {
        if (segment.has_expressions) {
            read_expression(d, segment.type);
            continue;
        }
        uint32_t index = read_u32(reader);
        FunctionEntry *function = FIND_ENTRY(reader, functions, index);
        if (function) function->is_declared = true;
    }
    return segment;
}

static Segment read_data_segment(Decoder *d) {
    uint32_t flags = read_u32(&d->reader);
    if (flags > 2) REJECT("invalid data segment flags %u", flags);
    Segment segment = {.is_passive = flags == 1, .target = flags == 2 ? read_u32(&d->reader) : 0};
    const Limits *memory = segment.is_passive ? nullptr : FIND_ENTRY(&d->reader, memories, segment.target);
    if (memory) segment.destination = read_expression(d, address_type(memory));
    segment.contents = read_span(&d->reader, read_u32(&d->reader));
    return segment;
}

static void read_data(Decoder *d) {
    uint32_t expected = d->module->data.count;
    d->has_data = true;
    d->module->data.count = 0;
    REPEAT(READ_COUNT(data, MAX_DATA_SEGMENTS)) APPEND(data, read_data_segment(d));
    if (d->module->has_data_count && d->module->data.count != expected) REJECT("expected %u data segments", expected);
}

static void read_data_count(Decoder *d) {
    uint32_t count = read_u32(&d->reader);
    if (count > MAX_DATA_SEGMENTS)
        count = reader_fail(&d->reader, "%u data segments exceed the limit of %u", count, MAX_DATA_SEGMENTS);
    RESERVE(data, count);
    d->module->data.count = count;
    d->module->has_data_count = true;
}

static void read_code(Decoder *d) {
    Reader *reader = &d->reader;
    const uint8_t *section_end = reader->end;
    uint32_t index = d->module->import_counts[EXTERN_FUNCTION], count = read_u32(reader);
    if (count != d->module->functions.count - index)
        REJECT("expected %u function bodies, found %u", d->module->functions.count - index, count);
    d->has_code = true;
    REPEAT(count) {
        FunctionEntry *function = &d->module->functions.items[index++];
        function->body = read_span(reader, read_count(reader, MAX_BODY_SIZE, "bytes of a function"));
        reader->function_index = index;
        reader->end = reader->cursor;
        reader->cursor -= function->body.size;
        validate_function(d->validator, function);
        if (reader->cursor != reader->end) REJECT("operators remain after the end of the function");
        if (reader->has_legacy_exceptions && reader->has_standard_exceptions)
            REJECT("the module uses both legacy exception handling and try_table or exnref");
        reader->function_index = 0;
        reader->end = section_end;
    }
}

/* An error in the name section is not an error in the module. */
static void read_names(WasmModule *module, Span contents) {
    enum { MODULE_NAME, FUNCTION_NAMES };
    Reader reader = reader_at(module, contents.offset);
    reader.end = reader.cursor + contents.size;
    reader.error = &(DecodeError){};
    while (reader.cursor < reader.end) {
        uint8_t id = read_byte(&reader);
        uint32_t size = read_u32(&reader);
        Reader subsection = reader;
        read_span(&reader, size);
        subsection.end = reader.cursor;
        if (id == MODULE_NAME) module->name = read_name(&subsection);
        for (uint32_t count = id == FUNCTION_NAMES ? read_count(&subsection, UINT32_MAX, "names") : 0; count; count--) {
            uint32_t index = read_u32(&subsection);
            Span name = read_name(&subsection);
            if (!subsection.has_failed && index < module->functions.count) module->functions.items[index].name = name;
        }
    }
}

/* ---- The module */

static void read_section(Decoder *d, uint8_t id) {
    switch (id) {
    case 1: REPEAT(read_count(&d->reader, MAX_ENTRIES, "recursive groups")) read_group(d); break;
    case 2: read_imports(d); break;
    case 3: REPEAT(READ_COUNT(functions, MAX_ENTRIES)) read_entry(d, EXTERN_FUNCTION, false); break;
    case 4: REPEAT(READ_COUNT(tables, MAX_TABLES)) read_entry(d, EXTERN_TABLE, false); break;
    case 5: REPEAT(READ_COUNT(memories, MAX_MEMORIES)) read_entry(d, EXTERN_MEMORY, false); break;
    case 6: REPEAT(READ_COUNT(globals, MAX_ENTRIES)) read_entry(d, EXTERN_GLOBAL, false); break;
    case 7: read_exports(d); break;
    case 8: read_start(d); break;
    case 9: REPEAT(READ_COUNT(elements, MAX_ELEMENTS)) APPEND(elements, read_element_segment(d)); break;
    case 10: read_code(d); break;
    case 11: read_data(d); break;
    case 12: read_data_count(d); break;
    default: REPEAT(READ_COUNT(tags, MAX_ENTRIES)) read_entry(d, EXTERN_TAG, false);
    }
}

static void read_sections(Decoder *d) {
    /* The position of each section in the required order, by id. */
    static const uint8_t ranks[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 10, 12, 13, 11, 6};
    Reader *reader = &d->reader;
    const uint8_t *end = reader->end;
    CustomSection **last_custom = &d->module->custom_sections;
    for (uint8_t rank = 0; reader->cursor < end && !reader->has_failed; reader->end = end) {
        uint8_t id = read_byte(reader);
        if (id >= COUNT_OF(ranks) || (id && ranks[id] <= rank)) REJECT("unexpected section %u", id);
        uint32_t size = read_count(reader, UINT32_MAX, "bytes of a section");
        if (reader->has_failed) return;
        reader->end = reader->cursor + size;
        if (id) {
            rank = ranks[id];
            read_section(d, id);
        } else if ((*last_custom = extend_list(d, nullptr, 0, 1, sizeof(CustomSection)))) {
            (*last_custom)->name = read_name(reader);
            (*last_custom)->contents = read_span(reader, (uint32_t)(reader->end - reader->cursor));
            last_custom = &(*last_custom)->next;
        }
        if (reader->cursor != reader->end) REJECT("section %u is longer than its contents", id);
    }
}

static void lay_out_instance(WasmModule *module) {
    InstanceLayout *layout = &module->layout;
    layout->tables = layout->memories + 2 * module->memories.count;
    layout->tags = layout->tables + module->tables.count;
    layout->functions = layout->tags + module->tags.count;
    layout->elements = layout->functions + module->functions.count;
    layout->data = layout->elements + module->elements.count;
    layout->count = layout->data + module->data.count;
    for (int is_numeric = 0; is_numeric < 2; is_numeric++) {
        layout->traced_count = layout->count;
        for (uint32_t i = 0; i < module->globals.count; i++) {
            GlobalEntry *global = &module->globals.items[i];
            if ((global->is_shared || is_reference_type(global->type)) == is_numeric) continue;
            global->slot = layout->count;
            layout->count += is_numeric && global->type == TYPE_V128 ? 2 : 1;
        }
    }
}

static void read_module(Decoder *d) {
    WasmModule *module = d->module;
    if (module->size < 8 || memcmp(module->bytes, "\0asm", 4) != 0)
        REJECT("expected the magic word 00 61 73 6d and a version");
    read_span(&d->reader, 8);
    if (!d->reader.has_failed && memcmp(module->bytes + 4, "\1\0\0\0", 4) != 0) REJECT("expected version 1");
    read_sections(d);
    if (!d->has_code && module->functions.count > module->import_counts[EXTERN_FUNCTION])
        REJECT("the code section is missing");
    if (!d->has_data && module->data.count) REJECT("the data section is missing");
    if (module->memories.count > MAX_MEMORIES || module->tables.count > MAX_TABLES)
        REJECT("too many memories or tables");
    if (d->reader.has_failed) return;
    lay_out_instance(module);
    for (const CustomSection *section = module->custom_sections; section; section = section->next) {
        if (section->name.size == 4 && memcmp(module->bytes + section->name.offset, "name", 4) == 0)
            read_names(module, section->contents);
    }
}

WasmModule *wasm_decode(const uint8_t *bytes, size_t size, size_t memory_limit, DecodeError *error) {
    *error = (DecodeError){.is_out_of_memory = size <= MAX_MODULE_SIZE};
    if (size > MAX_MODULE_SIZE)
        snprintf(error->message, sizeof error->message, "%zu bytes exceed the limit of %zu", size, MAX_MODULE_SIZE);
    WasmModule *module = size <= MAX_MODULE_SIZE ? malloc(sizeof *module) : nullptr;
    if (!module) return nullptr;
    *module = (WasmModule){1, {.limit = memory_limit}, {.memory = &module->memory}, .size = (uint32_t)size};
    uint8_t *copy = memory_alloc(&module->memory, size);
    module->bytes = copy;
    Decoder d = {.module = module};
    if (copy && (d.validator = validator_new(&d.reader, module))) {
        if (size) memcpy(copy, bytes, size);
        error->is_out_of_memory = false;
        d.reader = reader_at(module, 0);
        d.reader.error = error;
        read_module(&d);
        validator_free(d.validator);
        VECTOR_FREE(&module->memory, &d.group);
        if (!d.reader.has_failed) return module;
    }
    wasm_module_release(module);
    return nullptr;
}

WasmModule *wasm_module_retain(WasmModule *module) {
    module->reference_count++;
    return module;
}

void wasm_module_release(WasmModule *module) {
    if (--module->reference_count) return;
    arena_free(&module->arena);
    memory_free(&module->memory, (void *)module->bytes);
    free(module);
}
