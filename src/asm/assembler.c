/* asm/assembler.c: sections, labels and linking, which no CPU does differently. */
#include "asm/assembler.h"

#include "asm/code_space.h"

enum { FIRST_SECTION_SIZE = 2048, SECTION_ALIGNMENT = 16 };

void asm_init(Assembler *as, Memory *memory) {
    static const uint8_t room[PROLOGUE_ROOM];
    *as = (Assembler){.memory = memory, .entry = PROLOGUE_ROOM};
    asm_emit(as, room, sizeof room);
    asm_label(as);
}

void asm_free(Assembler *as) {
    VECTOR_FREE(as->memory, &as->sections[0]);
    VECTOR_FREE(as->memory, &as->sections[1]);
    VECTOR_FREE(as->memory, &as->labels);
    VECTOR_FREE(as->memory, &as->fixups);
    VECTOR_FREE(as->memory, &as->literals);
}

bool asm_grow(Assembler *as) {
    auto section = &as->sections[as->is_cold];
    as->failed |= section->capacity >= COLD_BIT / 4 ||
                  !VECTOR_RESERVE(as->memory, section, section->capacity + FIRST_SECTION_SIZE);
    return !as->failed;
}

static uint32_t current_place(const Assembler *as) {
    return asm_position(as) | (as->is_cold ? COLD_BIT : 0);
}

Label asm_label(Assembler *as) {
    as->failed |= !VECTOR_PUSH(as->memory, &as->labels, 0);
    return as->failed ? 1 : as->labels.count - 1;
}

void asm_bind(Assembler *as, Label label) {
    if (!as->failed) as->labels.items[label] = current_place(as);
}

void asm_add_fixup(Assembler *as, Label label, uint8_t kind) {
    as->failed |= !VECTOR_PUSH(as->memory, &as->fixups, (Fixup){current_place(as), label, kind});
}

Label asm_literal(Assembler *as, uint64_t low, uint64_t high) {
    constexpr uint32_t SEARCHED_COUNT = 32;
    for (uint32_t i = as->literals.count; i-- > 0 && i + SEARCHED_COUNT >= as->literals.count;) {
        if (as->literals.items[i].low == low && as->literals.items[i].high == high) return as->literals.items[i].label;
    }
    Label label = asm_label(as);
    as->failed |= !VECTOR_PUSH(as->memory, &as->literals, (Literal){low, high, label});
    return label;
}

void asm_prologue(Assembler *as, RegisterSet saved, uint32_t frame_size) {
    uint32_t from = asm_position(as);
    asm_enter(as, saved, frame_size);
    if (as->failed) return;
    uint32_t size = asm_position(as) - from;
    assert(size <= PROLOGUE_ROOM);
    as->entry = PROLOGUE_ROOM - size;
    memcpy(as->sections[0].items + as->entry, as->sections[as->is_cold].items + from, size);
    as->sections[as->is_cold].count = from;
}

static uint32_t final_offset(uint32_t place, uint32_t cold_start) {
    return place & COLD_BIT ? place - COLD_BIT + cold_start : place;
}

uint32_t asm_label_offset(const Assembler *as, Label label) {
    return final_offset(as->labels.items[label], (uint32_t)align_up(as->sections[0].count, SECTION_ALIGNMENT));
}

static void emit_literals(Assembler *as) {
    static const uint8_t padding[SECTION_ALIGNMENT];
    as->is_cold = true;
    asm_emit(as, padding, -asm_position(as) % SECTION_ALIGNMENT);
    VECTOR_EACH (literal, &as->literals) {
        asm_bind(as, literal->label);
        asm_emit(as, literal, 2 * sizeof(uint64_t));
    }
}

bool asm_finish(Assembler *as, CodeSpace *space, MachineCode *out) {
    uint32_t cold_size = as->sections[1].count;
    if (as->literals.count) emit_literals(as);
    uint32_t hot_size = as->sections[0].count, cold_start = (uint32_t)align_up(hot_size, SECTION_ALIGNMENT);
    uint32_t size = cold_start + as->sections[1].count;
    if (as->failed || !VECTOR_RESERVE(as->memory, &as->sections[0], size)) return false;
    uint8_t *bytes = as->sections[0].items;
    memset(bytes + hot_size, 0, cold_start - hot_size);
    if (size > cold_start) memcpy(bytes + cold_start, as->sections[1].items, size - cold_start);
    VECTOR_EACH (fixup, &as->fixups) {
        assert(as->labels.items[fixup->label]);
        uint32_t place = final_offset(fixup->place, cold_start),
                 target = final_offset(as->labels.items[fixup->label], cold_start);
        if (!asm_patch(bytes + place, fixup->kind, (int32_t)(target - place))) return false;
    }
    uint8_t *start = code_space_add(space, bytes, size);
    if (start) *out = (MachineCode){start, size, cold_start + cold_size, start + as->entry};
    return start;
}
