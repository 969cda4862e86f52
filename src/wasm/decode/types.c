#include "wasm/decode/types.h"

#include "base/arena.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdio.h>

constexpr uint32_t CHUNK_SIZE = 1 << 12;
constexpr uint32_t MAX_TYPE_ID = CHUNK_SIZE * CHUNK_SIZE;

typedef struct Group {
    struct Group *next;
    uint32_t hash, word_count;
    HeapType first_id;
    uint32_t words[];
} Group;

/* A reader needs no lock: it has its id from a module, which was decoded after the entry was written. */
static struct {
    pthread_mutex_t lock;
    Memory memory;
    Arena arena;
    Group **buckets;
    uint32_t bucket_count, group_count, type_count;
    const WasmType **chunks[MAX_TYPE_ID / CHUNK_SIZE];
} registry;

const WasmType *wasm_get_type(HeapType id) {
    return registry.chunks[id / CHUNK_SIZE][id % CHUNK_SIZE];
}

static HeapType resolve_heap_type(HeapType heap, HeapType first_id) {
    return heap >= FIRST_RELATIVE_ID ? heap - FIRST_RELATIVE_ID + first_id : heap;
}

static ValueType resolve_type(ValueType type, HeapType first_id) {
    return resolve_heap_type(type_heap(type), first_id) << HEAP_TYPE_SHIFT | type_kind(type);
}

/* Reads one type at `*words`, and advances past it. */
static WasmType *create_type(const uint32_t **words, HeapType id, HeapType first_id) {
    const uint32_t *header = *words, *next = header + GROUP_HEADER_SIZE;
    const WasmType *super =
        header[GROUP_SUPERTYPE] ? wasm_get_type(resolve_heap_type(header[GROUP_SUPERTYPE], first_id)) : nullptr;
    uint32_t depth = super ? super->depth + 1u : 0;
    uint32_t parameter_count = header[GROUP_PARAMETER_COUNT], member_count = header[GROUP_MEMBER_COUNT];
    uint32_t supertype_count = MAX(depth + 1, MIN_SUPERTYPE_COUNT);
    if (depth > MAX_SUBTYPE_DEPTH) return nullptr;
    WasmType *type = arena_alloc(
        &registry.arena,
        sizeof *type + (supertype_count + parameter_count + 2 * member_count) * sizeof(uint32_t) + member_count);
    if (!type) return nullptr;
    ValueType *parameters = type->supertypes + supertype_count, *members = parameters + parameter_count;
    uint32_t *offsets = members + member_count;
    bool *is_mutable = (bool *)(offsets + member_count);
    *type = (WasmType){id,
                       (uint8_t)header[GROUP_KIND],
                       (uint8_t)depth,
                       header[GROUP_IS_FINAL],
                       FIRST_FIELD_OFFSET,
                       {parameters, parameter_count},
                       {members, member_count},
                       is_mutable,
                       offsets};
    for (uint32_t i = 0; i < depth; i++) type->supertypes[i] = super->supertypes[i];
    type->supertypes[depth] = id;
    for (uint32_t i = 0; i < parameter_count; i++) parameters[i] = resolve_type(*next++, first_id);
    for (uint32_t i = 0; i < member_count; i++) {
        members[i] = resolve_type(*next++, first_id);
        is_mutable[i] = *next++;
        uint32_t size = 1u << type_shift(members[i]);
        offsets[i] = (uint32_t)align_up(type->size, MIN(size, sizeof(uint64_t)));
        type->size = offsets[i] + size;
    }
    *words = next;
    return type;
}

static void link_group(Group *group) {
    Group **bucket = &registry.buckets[group->hash & (registry.bucket_count - 1)];
    group->next = *bucket;
    *bucket = group;
}

static bool grow_buckets(void) {
    Group **buckets = registry.buckets;
    uint32_t count = registry.bucket_count, new_count = MAX(count * 2, 256);
    Group **new_buckets = memory_alloc_zeroed(&registry.memory, new_count * sizeof *buckets);
    if (!new_buckets) return false;
    registry.buckets = new_buckets;
    registry.bucket_count = new_count;
    for (uint32_t i = 0; i < count; i++) {
        for (Group *group = buckets[i], *next; group; group = next) {
            next = group->next;
            link_group(group);
        }
    }
    memory_free(&registry.memory, buckets);
    return true;
}

static HeapType find_or_add_group(const uint32_t *words, uint32_t word_count, uint32_t type_count, uint32_t hash) {
    registry.arena.memory = &registry.memory;
    if (registry.group_count == registry.bucket_count && !grow_buckets()) return 0;
    size_t size = word_count * sizeof *words;
    for (const Group *group = registry.buckets[hash & (registry.bucket_count - 1)]; group; group = group->next) {
        if (group->word_count == word_count && memcmp(group->words, words, size) == 0) return group->first_id;
    }
    HeapType first_id = FIRST_TYPE_ID + registry.type_count;
    Group *group = first_id + type_count < MAX_TYPE_ID ? arena_alloc(&registry.arena, sizeof *group + size) : nullptr;
    if (!group) return 0;
    *group = (Group){nullptr, hash, word_count, first_id};
    memcpy(group->words, words, size);
    for (HeapType id = first_id; id < first_id + type_count; id++) {
        const WasmType ***chunk = &registry.chunks[id / CHUNK_SIZE];
        if (!*chunk) *chunk = memory_alloc(&registry.memory, CHUNK_SIZE * sizeof **chunk);
        if (!*chunk || !((*chunk)[id % CHUNK_SIZE] = create_type(&words, id, first_id))) return 0;
    }
    registry.type_count += type_count;
    registry.group_count++;
    link_group(group);
    return first_id;
}

HeapType wasm_register_group(const uint32_t *words, uint32_t word_count, uint32_t type_count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < word_count; i++) hash = hash_combine(hash, words[i]);
    pthread_mutex_lock(&registry.lock);
    HeapType first_id = find_or_add_group(words, word_count, type_count, (uint32_t)hash);
    pthread_mutex_unlock(&registry.lock);
    return first_id;
}

/* ---- Subtyping */

HeapType heap_type_top(HeapType heap) {
    if (heap >= FIRST_TYPE_ID) heap = wasm_get_type(heap)->kind;
    return heap >= HEAP_ANY ? HEAP_ANY : heap & ~1u;
}

bool is_heap_subtype(HeapType heap, HeapType super) {
    if (heap == super || heap == HEAP_BOTTOM) return true;
    HeapType top = heap_type_top(heap);
    if (super == HEAP_BOTTOM || top != heap_type_top(super)) return false;
    if (super == top || heap == top + 1) return true;
    if (super >= FIRST_TYPE_ID)
        return heap >= FIRST_TYPE_ID && is_defined_subtype(wasm_get_type(heap), wasm_get_type(super));
    return super == HEAP_EQ ? heap != HEAP_ANY : heap >= FIRST_TYPE_ID && wasm_get_type(heap)->kind == super;
}

bool is_proper_subtype(ValueType type, ValueType super) {
    return type == TYPE_BOTTOM || (is_reference_type(type) && type_kind(type) <= type_kind(super) &&
                                   is_heap_subtype(type_heap(type), type_heap(super)));
}

bool is_valid_extension(const WasmType *type, const WasmType *super) {
    if (super->is_final || type->kind != super->kind || type->parameters.count != super->parameters.count) return false;
    if (type->kind == HEAP_STRUCT ? type->members.count < super->members.count
                                  : type->members.count != super->members.count)
        return false;
    for (uint32_t i = 0; i < type->parameters.count; i++) {
        if (!is_subtype(super->parameters.items[i], type->parameters.items[i])) return false;
    }
    for (uint32_t i = 0; i < super->members.count; i++) {
        ValueType member = type->members.items[i], inherited = super->members.items[i];
        if (type->is_mutable[i] != super->is_mutable[i] ||
            (type->is_mutable[i] ? member != inherited : !is_subtype(member, inherited)))
            return false;
    }
    return true;
}

TypeText describe_type(ValueType type) {
    static const char kinds[][8] = {"nothing", "i32", "i64", "f32", "f64", "v128", "i8", "i16", "<bot>"};
    static const char heaps[][9] = {"func", "nofunc", "extern", "noextern", "exn",   "noexn", "any",
                                    "none", "eq",     "i31",    "struct",   "array", "<bot>"};
    TypeText name;
    HeapType heap = type_heap(type);
    if (!is_reference_type(type)) {
        snprintf(name.text, sizeof name.text, "%s", kinds[type]);
    } else {
        snprintf(name.text, sizeof name.text, "(ref %s%s%s)", is_nullable_type(type) ? "null " : "",
                 heap >= FIRST_TYPE_ID ? "defined " : "",
                 heaps[heap >= FIRST_TYPE_ID ? wasm_get_type(heap)->kind : heap]);
    }
    return name;
}
