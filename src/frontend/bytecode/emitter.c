/* frontend/bytecode/emitter.c: instructions, labels and constants, and packing them into a unit. */
#include "frontend/bytecode/emitter.h"

#include "frontend/bytecode/liveness.h"

void emitter_fail(Emitter *e, SyntaxFailureKind kind) {
    e->is_reachable = false;
    if (emitter_failed(e)) return;
    *e->failure = (SyntaxFailure){.kind = kind, .start = e->position.source, .end = e->position.source};
}

void *emitter_keep(Emitter *e, size_t size) {
    void *memory = arena_alloc(&e->store->arena, size);
    if (!memory) emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    return memory;
}

Name *emitter_check_name(Emitter *e, Name *name) {
    if (!name) emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    return name ? name : e->store->words[WORD_EMPTY];
}

int32_t push_items(Emitter *e, const int32_t *items, size_t count) {
    int32_t first = NO_ITEMS(e);
    for (size_t i = 0; i < count; i++) EMITTER_PUSH(e, items, items[i]);
    return first;
}

static void note_position(Emitter *e) {
    e->throw_count++;
    const Position *last = e->positions.count ? &e->positions.items[e->positions.count - 1] : NULL;
    if (last && last->source == e->position.source && last->subject_start == e->position.subject_start &&
        last->subject_end == e->position.subject_end) {
        return;
    }
    e->position.offset = last ? e->words.count : 0;
    EMITTER_PUSH(e, positions, e->position);
}

static const Variable *list_variables(Emitter *e) {
    if (!e->store->names_saved) return NULL;
    const StaticScope *outside = e->node->function->scope->parent;
    size_t left = 0;
    for (const StaticScope *scope = e->scope; scope != outside; scope = scope->parent) left += scope->binding_count;
    Variable *variables = emitter_keep(e, (left + 1) * sizeof *variables), *next = variables;
    for (const StaticScope *scope = e->scope; variables && scope != outside; scope = scope->parent) {
        for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
            bool is_this = binding->name->word == WORD_THIS,
                 is_shared = binding->is_exported || binding->kind == BINDING_IMPORT;
            if ((binding->kind == BINDING_HIDDEN && !is_this) || binding->is_external || is_shared ||
                binding->initialized_at > e->position.source)
                continue;
            *next++ = (Variable){is_this ? chars_from_ascii("this") : binding->name->text,
                                 binding->is_captured ? scope->record_register : binding->slot,
                                 binding->is_captured ? (int32_t)binding->slot : -1};
        }
    }
    return variables;
}

void emit_instruction(Emitter *e, Opcode opcode, bool flag, const int32_t *operands) {
    const OpcodeInfo *info = &opcode_info[opcode];
    Word words[6] = {{.opcode = opcode, .flag = flag}};
    const int32_t *items = NULL;
    bool is_kept = e->is_reachable && !emitter_failed(e);
    uint32_t item_count = 0;
    for (int i = 1; i < info->size; i++) {
        OperandKind kind = info->operands[i - 1];
        int32_t operand = kind == OPERAND_CALL || kind == OPERAND_POINT ? 0 : *operands++;
        if (kind >= OPERAND_SRCS && (uint32_t)operand <= e->items.count) {
            item_count = e->items.count - operand;
            items = item_count ? e->items.items + operand : NULL;
            e->items.count = operand;
            operand = (int32_t)item_count;
        }
        if (!is_kept) continue;
        if (kind == OPERAND_CACHE) {
            EMITTER_PUSH(e, cache_keys, operand);
            operand = (int32_t)e->cache_keys.count - 1;
        } else if (kind == OPERAND_CALL) {
            operand = (int32_t)e->call_count++;
        } else if (kind == OPERAND_POINT) {
            operand = (int32_t)e->points.count;
            EMITTER_PUSH(e, points, (SuspendPoint){.offset = e->words.count, .variables = list_variables(e)});
        } else if (kind == OPERAND_JUMP) {
            e->labels.items[operand].is_used = true;
        }
        for (uint32_t j = 0; kind == OPERAND_JUMPS && j < item_count; j++) e->labels.items[items[j]].is_used = true;
        words[i].operand = operand;
    }
    if (!is_kept) return;
    if (info->effects & THROWS) note_position(e);
    if (!VECTOR_RESERVE(e->memory, &e->words, e->words.count + COUNT_OF(words) + item_count)) {
        emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
        return;
    }
    memcpy(e->words.items + e->words.count, words, sizeof words);
    e->words.count += info->size;
    for (uint32_t i = 0; i < item_count; i++) e->words.items[e->words.count++].operand = items[i];
    if (info->effects & ENDS_BLOCK) e->is_reachable = false;
}

Label new_label(Emitter *e) {
    EMITTER_PUSH(e, labels, (LabelState){0});
    return (Label)e->labels.count - 1;
}

void bind_label(Emitter *e, Label label) {
    if (emitter_failed(e)) return;
    e->labels.items[label].offset = e->words.count;
    e->is_reachable |= e->labels.items[label].is_used;
}

Label begin_loop(Emitter *e) {
    if (!e->is_reachable) return NO_LABEL;
    Label head = new_label(e);
    bind_label(e, head);
    EMIT(e, LOOP, 0);
    return head;
}

void end_loop(Emitter *e, Label head) {
    e->is_reachable = head != NO_LABEL;
    EMIT(e, LOOP_BACK, head);
}

int32_t add_constant(Emitter *e, Constant constant) {
    EMITTER_PUSH(e, constants, constant);
    return (int32_t)e->constants.count - 1;
}

int32_t name_constant(Emitter *e, Name *name) {
    if (name->stamp != e->stamp) {
        name->stamp = e->stamp;
        name->note = add_constant(e, (Constant){CONSTANT_STRING, .chars = name->text});
    }
    return (int32_t)name->note;
}

Name *join_names(Emitter *e, const Name *first, const char *ascii, const Name *last) {
    Chars parts[] = {first ? first->text : chars_from_ascii(""), chars_from_ascii(ascii),
                     last ? last->text : chars_from_ascii("")};
    uint16_t *units =
        arena_alloc(e->arena, ((size_t)parts[0].length + parts[1].length + parts[2].length) * sizeof *units);
    if (!units) return emitter_check_name(e, NULL);
    Chars joined = {.utf16 = units, .wide = true};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (uint32_t at = 0; at < parts[i].length; at++) units[joined.length++] = chars_at(parts[i], at);
    }
    return emitter_check_name(e, syntax_store_intern_copy(e->store, joined));
}

int32_t text_constant(Emitter *e, const char *ascii) {
    return name_constant(e, emitter_check_name(e, syntax_store_intern(e->store, chars_from_ascii(ascii))));
}

Reg load_simple(Emitter *e, Opcode load) {
    Reg reg = new_register(e);
    EMIT_OP(e, load, false, reg);
    return reg;
}

Reg load_int(Emitter *e, int32_t number) {
    Reg reg = new_register(e);
    EMIT(e, LOAD_INT, reg, number);
    return reg;
}

Reg load_name(Emitter *e, Name *name) {
    Reg reg = new_register(e);
    EMIT(e, LOAD_CONST, reg, name_constant(e, name));
    return reg;
}

Reg load_site(Emitter *e, const void *opaque) {
    return load_int(e, add_constant(e, (Constant){CONSTANT_OPAQUE, .opaque = opaque}));
}

void emit_error(Emitter *e, RuntimeError error, Name *detail) {
    Reg code = load_int(e, error), value = detail ? load_name(e, detail) : code;
    EMIT_RUNTIME(e, code, THROW_ERROR, code, value);
    e->next_register = code;
}

/* Turns labels into distances. A jump to a plain jump goes straight to where that one does. */
static void resolve_jumps(Emitter *e) {
    Word *words = e->words.items;
    for (uint32_t at = 0; at < e->words.count; at += instruction_size(words + at)) {
        const OpcodeInfo *info = &opcode_info[words[at].opcode];
        OperandKind last = info->size > 1 ? info->operands[info->size - 2] : OPERAND_NONE;
        if (last != OPERAND_JUMP && last != OPERAND_JUMPS) continue;
        for (uint32_t i = at + info->size - (last == OPERAND_JUMP); i < at + instruction_size(words + at); i++) {
            uint32_t target = e->labels.items[words[i].index].offset;
            for (int hops = 0; hops < 4 && target > at && words[target].opcode == OP_JUMP; hops++) {
                target = e->labels.items[words[target + 1].index].offset;
            }
            words[i].operand = (int32_t)(target - at);
        }
    }
    VECTOR_EACH (handler, &e->handlers) handler->target = e->labels.items[handler->target].offset;
}

static void save_live_registers(Emitter *e, const BytecodeFunction *bytecode, const Liveness *liveness,
                                SuspendPoint *point) {
    const Word *instruction = bytecode->words + point->offset;
    const OpcodeInfo *info = &opcode_info[instruction->opcode];
    const uint64_t *next = liveness->before[point->offset + info->size];
    bool jumps = info->operands[info->size - 2] == OPERAND_JUMP;
    const uint64_t *jumped = jumps ? liveness->before[point->offset + instruction[info->size - 1].operand] : next;
    const Handler *handler = bytecode_find_handler(bytecode, point->offset);
    uint32_t result = info->operands[0] == OPERAND_DST ? instruction[1].index : UINT32_MAX;
    int32_t first = NO_ITEMS(e);
    for (uint32_t reg = 0; reg < bytecode->register_count; reg++) {
        if ((reg != result && (register_in(next, reg) || register_in(jumped, reg))) ||
            (handler && reg != handler->exception_register && register_in(liveness->before[handler->target], reg))) {
            EMITTER_PUSH(e, items, reg);
        }
    }
    point->saved_count = e->items.count - first;
    e->items.count = first;
    uint32_t *saved = emitter_keep(e, point->saved_count * sizeof *saved);
    if (saved && point->saved_count) memcpy(saved, e->items.items + first, point->saved_count * sizeof *saved);
    point->saved = saved;
}

/* Whether nothing is live on entry but what a call fills. */
static inline bool reads_only_what_is_written(const BytecodeFunction *bytecode, const Liveness *liveness) {
    for (uint32_t reg = REG_PARAMETERS + bytecode->parameter_count; reg < bytecode->register_count; reg++) {
        if (register_in(liveness->before[0], reg)) return false;
    }
    return true;
}

static void fill_suspend_points(Emitter *e, BytecodeFunction *bytecode) {
#ifdef NDEBUG
    if (!bytecode->point_count) return;
#else
    if (!bytecode->point_count && bytecode->register_count > 256) return;
#endif
    Arena arena = {.memory = e->memory};
    Liveness liveness;
    if (liveness_compute(&arena, bytecode, &liveness)) {
        assert(reads_only_what_is_written(bytecode, &liveness));
        for (uint32_t i = 0; i < bytecode->point_count; i++)
            save_live_registers(e, bytecode, &liveness, &bytecode->points[i]);
    } else {
        emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    }
    arena_free(&arena);
}

static void *place_array(char **cursor, const void *items, size_t size) {
    char *start = *cursor;
    if (size) memcpy(start, items, size);
    *cursor += align_up(size, 8);
    return start;
}

#define PACKED_VECTORS(X) \
    X(words) X(constants) X(cache_keys) X(child_infos) X(children) X(handlers) X(points) X(positions)
#define BYTES_OF(vector) (e->vector.count * sizeof *e->vector.items)

static BytecodeFunction *pack(Emitter *e) {
#define ADD_SIZE(vector) size += align_up(BYTES_OF(vector), 8);
#define PLACE(vector) place_array(&cursor, e->vector.items, BYTES_OF(vector))
    size_t size = sizeof(OwnedBytecode);
    PACKED_VECTORS(ADD_SIZE)
    OwnedBytecode *whole = memory_alloc(e->memory, size);
    if (!whole) return NULL;
    *whole = (OwnedBytecode){{
        .info = e->info,
        .parameter_count = e->parameter_count,
        .register_count = e->register_count,
        .call_count = e->call_count,
        .word_count = e->words.count,
        .constant_count = e->constants.count,
        .cache_count = e->cache_keys.count,
        .child_count = e->children.count,
        .handler_count = e->handlers.count,
        .point_count = e->points.count,
        .position_count = e->positions.count,
    }};
    BytecodeFunction *bytecode = &whole->bytecode;
    char *cursor = (char *)(whole + 1);
    bytecode->words = PLACE(words);
    bytecode->constants = PLACE(constants);
    bytecode->cache_keys = PLACE(cache_keys);
    bytecode->children = PLACE(child_infos);
    whole->children = PLACE(children);
    bytecode->handlers = PLACE(handlers);
    bytecode->points = PLACE(points);
    bytecode->positions = PLACE(positions);
    for (uint32_t i = 0; i < bytecode->child_count; i++) bytecode->children[i].summary = &whole->children[i];
    e->children.count = 0;
    return bytecode;
}

BytecodeFunction *emitter_finish(Emitter *e) {
    BytecodeFunction *bytecode = NULL;
    if (!emitter_failed(e)) {
        resolve_jumps(e);
        bytecode = pack(e);
        if (bytecode) fill_suspend_points(e, bytecode);
    }
    if (!bytecode || emitter_failed(e)) {
        emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
        bytecode_free(e->memory, bytecode);
        bytecode = NULL;
    }
    VECTOR_EACH (child, &e->children) bytecode_free(e->memory, child->ready);
#define FREE_VECTOR(vector) VECTOR_FREE(e->memory, &e->vector);
    PACKED_VECTORS(FREE_VECTOR)
    VECTOR_FREE(e->memory, &e->labels);
    VECTOR_FREE(e->memory, &e->return_stubs);
    VECTOR_FREE(e->memory, &e->items);
    VECTOR_FREE(e->memory, &e->spine);
    return bytecode;
}

void bytecode_free(Memory *memory, BytecodeFunction *bytecode) {
    if (!bytecode) return;
    OwnedBytecode *whole = (OwnedBytecode *)bytecode;
    for (uint32_t i = 0; i < bytecode->child_count; i++) bytecode_free(memory, whole->children[i].ready);
    syntax_store_free(whole->own_store);
    memory_free(memory, whole);
}

const ModuleSyntax *bytecode_module(const BytecodeFunction *bytecode) {
    return ((const OwnedBytecode *)bytecode)->module;
}
