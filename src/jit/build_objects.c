/* jit/build_objects.c: named properties, variables and globals. */
#include "jit/builder.h"

#include "runtime/object/layout.h"
#include "runtime/object/watch.h"

enum { PROPERTY_GUESSES = 4 };

/* What a cache entry means now. Shapes that need the same code share one arm. */
typedef struct Arm {
    Ref shapes[MAX_CACHE_ENTRIES];
    uint32_t shape_count;
    const CacheEntry *entry;
    Object *holder;
    Property property;
} Arm;

typedef struct Arms {
    Arm items[MAX_CACHE_ENTRIES];
    uint32_t count;
    bool is_partial; /* other shapes are to be expected */
} Arms;

/* Whether the prototypes still allow what the entry does. */
static bool revalidate(Builder *b, const PropertyCache *cache, Arm *arm) {
    const CacheEntry *entry = arm->entry;
    Place place = entry->place & ~PLACE_ACCESSOR;
    const Shape *shape = entry->shape > BOOLEAN_SHAPE ? ref_cell(b->cx->realm, entry->shape) : NULL;
    if (shape && shape_is(shape, SHAPE_DICTIONARY) && !shape->table) return false;
    if ((entry->place & PLACE_ACCESSOR) && has_given_up(b, MAX_CACHE_ENTRIES + 1)) return false;
    if (shape) shape_constant(b, shape);
    if (place < PLACE_ADDRESS || place == PLACE_LENGTH) return true;
    if (place >= PLACE_ADD_INLINE && store_kind(b->at->pc) >= STORE_DEFINE) return true;
    TRY(assume_inherited(b, entry->shape, cache->key, &arm->holder, &arm->property));
    if (place >= PLACE_ADD_INLINE) return !arm->holder || (arm->property.attributes & WRITABLE);
    return !arm->holder == (place == PLACE_ABSENT) &&
           !(arm->property.attributes & ACCESSOR) == !(entry->place & PLACE_ACCESSOR);
}

static bool does_the_same(const Arm *a, const Arm *b) {
    bool is_simple = a->entry->place != PLACE_LENGTH && (a->entry->place & ~PLACE_ACCESSOR) < PLACE_ADD_INLINE;
    bool are_cells = a->entry->shape != NUMBER_SHAPE && a->entry->shape != BOOLEAN_SHAPE &&
                     b->entry->shape != NUMBER_SHAPE && b->entry->shape != BOOLEAN_SHAPE;
    return is_simple && are_cells && a->entry->place == b->entry->place && a->entry->offset == b->entry->offset &&
           a->holder == b->holder;
}

static Arms find_arms(Builder *b, const PropertyCache *cache) {
    Arms arms = {.is_partial = cache->has_unsettled || has_given_up(b, PROPERTY_GUESSES)};
    for (uint32_t i = 0; i < cache->count && !cache->is_megamorphic; i++) {
        Arm arm = {.entry = i ? &cache->more[i - 1] : &cache->first};
        if (!revalidate(b, cache, &arm)) continue;
        Arm *same = arms.items;
        while (same < arms.items + arms.count && !does_the_same(same, &arm)) same++;
        if (same == arms.items + arms.count) arms.items[arms.count++] = arm;
        same->shapes[same->shape_count++] = arm.entry->shape;
    }
    return arms;
}

/* Goes on if `base` is for this arm. Otherwise it jumps to `miss`, or exits if that is NULL. */
static void select_arm(Builder *b, Node *base, const Arm *arm, Target *miss) {
    Target hit = {0};
    Test test = arm->shapes[0] == NUMBER_SHAPE ? test_number(b, base)
                : arm->shapes[0] == BOOLEAN_SHAPE
                    ? test_words(alu(b, ALU_OR, base, word(b, 1)), COND_EQ, word(b, VALUE_TRUE))
                    : test_cell(b, base);
    for (uint32_t i = 0;; i++) {
        bool is_last = i == arm->shape_count || arm->shapes[0] == NUMBER_SHAPE || arm->shapes[0] == BOOLEAN_SHAPE;
        if (i && !is_last) {
            jump_if(b, test, &hit);
        } else if (miss) {
            jump_unless(b, test, miss);
        } else {
            guard(b, test, "another shape");
        }
        if (is_last) break;
        test = test_shape(b, base, arm->shapes[i]);
    }
    land(b, &hit);
}

static Node *slot_base(Builder *b, Node *object, Place place) {
    place &= ~PLACE_ACCESSOR;
    return place == PLACE_INLINE || place == PLACE_ADD_INLINE
               ? object
               : load_storage(b, object, FIELD(Object, slots), ALIAS_SLOTS);
}

static Node *load_slot(Builder *b, Node *base, const Arm *arm, Key key) {
    if (arm->holder) return load_watched(b, arm->holder, key, arm->property);
    uint16_t type = arm->entry->place & PLACE_ACCESSOR ? MAY_INTERNAL : MAY_VALUE;
    return load_value(b, slot_base(b, base, arm->entry->place), (int32_t)arm->entry->offset, ALIAS_PROPERTY, type);
}

/* `value` is NULL for the getter. */
static Node *call_accessor(Builder *b, Node *accessor, Node *receiver, Node *value) {
    Node *function = load_value(b, accessor, value ? FIELD(Accessor, setter) : FIELD(Accessor, getter), ALIAS_IMMUTABLE,
                                MAY_OBJECT | MAY_NULLISH);
    guard(b, negated(test_is(b, function, VALUE_UNDEFINED)), "half an accessor");
    return build_call(
        b, &(Call){function, receiver, NULL, &value, value != NULL, .kind = value ? STATE_SETTER : STATE_CALL});
}

static Node *build_get_arm(Builder *b, Node *base, Node *receiver, const Arm *arm, Key key) {
    if (arm->entry->place == PLACE_ABSENT) return undefined(b);
    if (arm->entry->place != PLACE_LENGTH) {
        Node *value = load_slot(b, base, arm, key);
        return arm->entry->place & PLACE_ACCESSOR ? call_accessor(b, value, receiver, NULL) : value;
    }
    if (arm->entry->shape == STRING_SHAPE)
        return convert(b, IR_BOX_INT, load(b, WIDTH_32, base, FIELD(String, length), ALIAS_IMMUTABLE));
    Node *length = load(b, WIDTH_32, base, FIELD(Array, length), ALIAS_BOUNDS);
    if (has_given_up(b, PROPERTY_GUESSES)) return box_unsigned(b, length);
    guard(b, test_ints(length, COND_GE, integer(b, 0)), "a huge length");
    return convert(b, IR_BOX_INT, length);
}

static void build_set_arm(Builder *b, Node *base, Node *value, const Arm *arm, Key key) {
    const CacheEntry *entry = arm->entry;
    if (entry->place & PLACE_ACCESSOR) {
        call_accessor(b, load_slot(b, base, arm, key), base, value);
        return;
    }
    if (entry->place == PLACE_ADD_GROWING) {
        call_throwing(b, layout_grow_slots, WIDTH_U8, ALIAS_SLOTS,
                      NODES(base, integer(b, (int32_t)(entry->offset / sizeof(Value)))));
    }
    store_raw(b, WIDTH_64, slot_base(b, base, entry->place), (int32_t)entry->offset, value, ALIAS_PROPERTY);
    if (entry->place >= PLACE_ADD_INLINE)
        store_raw(b, WIDTH_32, base, FIELD(Cell, shape), integer(b, (int32_t)shape_constant(b, entry->next_shape)),
                  ALIAS_HEADER);
    barrier(b, base, entry->place >= PLACE_ADD_INLINE ? NULL : value, NULL, NULL);
}

static Node *build_uncached(Builder *b, Node *base, Node *receiver, Node *value, PropertyCache *cache) {
    Node *code = pointer(b, b->at->code), *key = constant(b, cache->key);
    if (!value && base != receiver)
        return call_value(b, cache_get_super, NODES(code, pointer(b, cache), base, receiver));
    if (!value && cache->is_megamorphic) return call_value(b, shared_get, NODES(base, key));
    if (!value) return call_value(b, cache_get, NODES(code, pointer(b, cache), base));
    Node *kind = integer(b, store_kind(b->at->pc));
    if (cache->is_megamorphic) call_bool(b, shared_set, NODES(base, key, value, kind));
    if (!cache->is_megamorphic) call_bool(b, cache_set, NODES(code, pointer(b, cache), base, value, kind));
    return value;
}

/* A constructor that several classes share sees all their shapes, but once it is inlined that of its new object is
 * known. */
static bool predict_arm(Builder *b, const Node *base, const PropertyCache *cache, bool stores, CacheEntry *entry,
                        Arm *arm) {
    TRY(base->likely_shape && (cache->is_megamorphic || cache->count > 1) && !has_given_up(b, 1));
    StoreKind kind = store_kind(b->at->pc);
    TRY(cache_predict(b->cx, ref_cell(b->cx->realm, base->likely_shape), cache->key, stores ? &kind : NULL, entry));
    *arm = (Arm){.shapes = {entry->shape}, .shape_count = 1, .entry = entry};
    return revalidate(b, cache, arm);
}

static void follow_store(Node *base, const Arms *arms) {
    const CacheEntry *entry = arms->count == 1 && !arms->is_partial ? arms->items[0].entry : NULL;
    if (!entry || (entry->place & PLACE_ACCESSOR)) {
        base->likely_shape = 0;
    } else if (entry->place >= PLACE_ADD_INLINE) {
        base->likely_shape = ref_of(entry->next_shape);
    }
}

/* A store if `value` is given. */
static Node *build_access(Builder *b, Node *base, Node *receiver, Node *value, PropertyCache *cache) {
    if (exit_if_unseen(b, !cache->count && !cache->is_megamorphic && !cache->has_unsettled)) return undefined(b);
    CacheEntry predicted;
    Arms arms = {.count = 1};
    if (!predict_arm(b, base, cache, value, &predicted, &arms.items[0])) arms = find_arms(b, cache);
    if (value && base->likely_shape) follow_store(base, &arms);
    Target done = {0};
    for (uint32_t i = 0; i < arms.count; i++) {
        bool is_last = i + 1 == arms.count;
        Target miss = {.is_cold = is_last};
        select_arm(b, base, &arms.items[i], is_last && !arms.is_partial ? NULL : &miss);
        if (value) build_set_arm(b, base, value, &arms.items[i], cache->key);
        jump_with(b, &done, NODES(value ? value : build_get_arm(b, base, receiver, &arms.items[i], cache->key)));
        land(b, &miss);
    }
    if (is_reachable(b)) jump_with(b, &done, NODES(build_uncached(b, base, receiver, value, cache)));
    return land(b, &done);
}

Node *constant_property(Builder *b, Node *owner, Key key) {
    TRY(is_constant(owner) && owner->type == MAY_OBJECT);
    Object *object = as_object(owner->bits);
    const Shape *shape = object_shape(object);
    TRY(!shape_intercepts(shape, key) && (shape_is(shape, SHAPE_WATCHED) || object->cell.kind == KIND_FUNCTION));
    Property property = shape_find(b->cx, object_shape(object), key);
    TRY(property.slot >= 0 && !(property.attributes & (ACCESSOR | LAZY | MUTATED)));
    if (!(property.attributes & (WRITABLE | CONFIGURABLE)) && key != ATOM(prototype))
        return constant(b, *object_slot(object, property.slot));
    TRY(object_watch(b->cx, object));
    return load_watched(b, object, key, shape_find(b->cx, object_shape(object), key));
}

Node *build_named_get(Builder *b, Node *base, Node *receiver, PropertyCache *cache) {
    Node *known = is_private_key(cache->key) ? NULL : constant_property(b, base, cache->key);
    return known ? known : build_access(b, base, receiver, NULL, cache);
}

void build_named_set(Builder *b, Node *base, Node *value, PropertyCache *cache) {
    build_access(b, base, base, value, cache);
}

void build_named_has(Builder *b, Node *base, const PropertyCache *cache, Target *answered) {
    Arms arms = find_arms(b, cache);
    for (uint32_t i = 0; i < arms.count; i++) {
        Target miss = {0};
        select_arm(b, base, &arms.items[i], i + 1 == arms.count && !arms.is_partial ? NULL : &miss);
        jump_with(b, answered, NODES(constant(b, boolean_value(arms.items[i].entry->place != PLACE_ABSENT))));
        land(b, &miss);
    }
}

bool guard_cached_key(Builder *b, Node *key, const PropertyCache *cache) {
    if (!cache->key || cache->is_megamorphic || has_given_up(b, PROPERTY_GUESSES)) return false;
    guard(b, test_is(b, key, cache->key), "another key");
    return true;
}

/* ---- Variables */

static Node *scope_at(Builder *b, Node *scope, uint32_t depth) {
    for (; depth; depth--) scope = load_value(b, scope, FIELD(Scope, parent), ALIAS_IMMUTABLE, MAY_ANYTHING);
    return scope;
}

static int32_t scope_offset(uint32_t slot) {
    return FIELD(Scope, slots) + (int32_t)(slot * sizeof(Value));
}

static Node *build_get_scoped(Builder *b) {
    const Word *pc = b->at->pc;
    Node *scope = scope_at(b, operand(b, 2), pc[3].index);
    Value present = is_constant(scope) && is_reachable(b) ? ((Scope *)scope->bits)->slots[pc[4].index] : VALUE_HOLE;
    if (pc->opcode == OP_GET_SCOPED_FIXED && present && !is_undefined(present)) return constant(b, present);
    /* A binding that has been initialized stays so. */
    return load_value(b, scope, scope_offset(pc[4].index), ALIAS_SCOPE,
                      present ? MAY_ANYTHING & ~MAY_HOLE : MAY_ANYTHING);
}

static Object *watch_global(Builder *b, Key key, Property *property) {
    Object *holder = TRY(find_global(b->cx, key, property));
    TRY(*object_slot(holder, property->slot));
    assume_unchanged(b, b->cx->realm->lexicals, key);
    return holder;
}

static Node *build_get_global(Builder *b, PropertyCache *cache) {
    Property property;
    Object *holder = watch_global(b, cache->key, &property);
    if (holder) return load_watched(b, holder, cache->key, property);
    return call_value(b, cache_get_global, NODES(pointer(b, cache), integer(b, b->at->pc->flag)));
}

static void build_set_global(Builder *b, PropertyCache *cache, Node *value) {
    Property property;
    Object *holder = watch_global(b, cache->key, &property);
    if (!holder || (property.attributes & (WRITABLE | MUTATED)) != (WRITABLE | MUTATED)) {
        call_bool(b, cache_set_global, NODES(pointer(b, cache), value, integer(b, b->at->pc->flag)));
        return;
    }
    assume_unchanged(b, holder, cache->key);
    store_raw(b, WIDTH_64, pointer(b, object_slot(holder, property.slot)), 0, value, ALIAS_PROPERTY);
    barrier(b, pointer(b, holder), value, NULL, NULL);
}

static Node *build_get_prototype(Builder *b, Node *object) {
    if (!is_constant(object) || !is_reachable(b) || !object_watch(b->cx, as_object(object->bits))) {
        return call_pure(b, object_get_prototype, WIDTH_64, 0, NODES(b->graph->context, object));
    }
    assume_unchanged(b, as_object(object->bits), 0);
    return constant(b, object_get_prototype(b->cx, as_object(object->bits)));
}

static void build_private(Builder *b, PropertyCache *cache) {
    bool is_get = b->at->pc->opcode == OP_GET_PRIVATE;
    Node *base = operand(b, is_get ? 2 : 1), *key = operand(b, is_get ? 3 : 2);
    if (exit_if_unseen(b, !cache->key)) return;
    bool is_cached = guard_cached_key(b, key, cache);
    if (is_get) {
        set_result(b, is_cached ? build_named_get(b, base, base, cache) : call_value(b, shared_get, NODES(base, key)));
    } else if (is_cached) {
        build_named_set(b, base, operand(b, 3), cache);
    } else {
        call_bool(b, shared_set, NODES(base, key, operand(b, 3), integer(b, store_kind(b->at->pc))));
    }
}

bool build_object_access(Builder *b) {
    const Word *pc = b->at->pc;
    PropertyCache *caches = b->at->code->caches;
    switch (pc->opcode) {
    case OP_GET_SCOPED:
    case OP_GET_SCOPED_FIXED: set_result(b, build_get_scoped(b)); return true;
    case OP_SET_SCOPED: {
        Node *scope = scope_at(b, operand(b, 1), pc[2].index);
        store_raw(b, WIDTH_64, scope, scope_offset(pc[3].index), operand(b, 4), ALIAS_SCOPE);
        barrier(b, scope, operand(b, 4), NULL, NULL);
        return true;
    }
    case OP_CHECK_BOUND:
        throw_if(b, test_is(b, operand(b, 1), VALUE_HOLE), throw_unbound,
                 constant(b, b->at->code->constants[pc[2].index]));
        return true;
    case OP_GET_GLOBAL: set_result(b, build_get_global(b, &caches[pc[2].index])); return true;
    case OP_SET_GLOBAL: build_set_global(b, &caches[pc[2].index], operand(b, 1)); return true;
    case OP_GET_PROP:
        set_result(b, build_named_get(b, operand(b, 2), operand(b, 2), &caches[pc[3].index]));
        return true;
    case OP_GET_SUPER:
        set_result(b, build_named_get(b, operand(b, 2), operand(b, 3), &caches[pc[4].index]));
        return true;
    case OP_SET_PROP:
    case OP_DEFINE_PROP: build_named_set(b, operand(b, 1), operand(b, 2), &caches[pc[3].index]); return true;
    case OP_GET_PRIVATE ... OP_DEFINE_PRIVATE: build_private(b, &caches[pc[4].index]); return true;
    case OP_GET_PROTOTYPE: set_result(b, build_get_prototype(b, operand(b, 2))); return true;
    default: return false;
    }
}
