#include "runtime/interpreter/cache.h"

#include "runtime/interpreter/frame.h"
#include "runtime/object/indexed.h"
#include "runtime/object/layout.h"
#include "runtime/object/watch.h"

enum {
    SHARED_SIZE = 4096,
    DISPLACED_SIZE = 512,
    LONGEST_CHAIN = 32,     /* of prototypes that is worth watching */
    MAX_RESHAPES = 12,      /* a dictionary that keeps changing is not worth caching */
    MAX_COMPUTED_KEYS = 24, /* an object that gains more by `object[name] = value` is being used as a map */
};

typedef struct SharedEntry {
    Key key;
    CacheEntry entry;
} SharedEntry;

/* An entry that loses its place gets a second one, so that two which collide do not keep evicting each other. */
typedef struct SharedTable {
    SharedEntry newest[SHARED_SIZE], displaced[DISPLACED_SIZE];
} SharedTable;

typedef struct SharedCache {
    SharedTable gets, sets;
} SharedCache;

bool caches_init(Context *cx) {
    return (cx->shared_cache = memory_alloc_zeroed(&cx->memory, sizeof(SharedCache)));
}

void caches_clear_shared(Context *cx) {
    memset(cx->shared_cache, 0, sizeof(SharedCache));
}

static CacheEntry *entry_at(PropertyCache *cache, uint32_t index) {
    return index ? &cache->more[index - 1] : &cache->first;
}

static bool adds(const CacheEntry *entry) {
    return entry->place >= PLACE_ADD_INLINE && entry->place <= PLACE_ADD_GROWING;
}

void cache_trace(Heap *heap, PropertyCache *cache) {
    heap_mark(heap, cache->key);
    heap_mark_storage(heap, cache->more);
    for (uint32_t i = 0; i < cache->count; i++) {
        const CacheEntry *entry = entry_at(cache, i);
        if (entry->shape > BOOLEAN_SHAPE) heap_mark_ref(heap, entry->shape);
        if (adds(entry)) heap_mark_cell(heap, entry->next_shape);
    }
}

/* 0 for a value that is never cached. */
ALWAYS_INLINE Ref shape_of_value(Value value) {
    if (LIKELY(is_cell(value))) return as_cell(value)->shape;
    return is_number(value) ? NUMBER_SHAPE : is_boolean(value) ? BOOLEAN_SHAPE : 0;
}

/* ---- Making entries */

static bool claim_shape(Shape *shape, uint16_t flag) {
    if (!shape_is(shape, SHAPE_DICTIONARY)) return true;
    if (shape->reshapes > MAX_RESHAPES && !shape_is(shape, flag)) {
        /* It may have settled down by now. */
        if (++shape->skipped_lookups == 0) shape->reshapes = MAX_RESHAPES;
        return false;
    }
    shape->cell.flags |= flag;
    return true;
}

Object *first_prototype(Context *cx, Ref shape) {
    if (shape > BOOLEAN_SHAPE) return ((Shape *)ref_cell(cx->realm, shape))->prototype;
    return shape == STRING_SHAPE   ? INTRINSIC(cx, StringPrototype)
           : shape == NUMBER_SHAPE ? INTRINSIC(cx, NumberPrototype)
                                   : INTRINSIC(cx, BooleanPrototype);
}

bool find_inherited(Context *cx, Ref shape, Key key, Object **holder, Property *property) {
    Object *object = first_prototype(cx, shape);
    *property = (Property){-1, 0};
    for (uint32_t depth = 0; object; object = object_shape(object)->prototype) {
        if (++depth > LONGEST_CHAIN || shape_intercepts(object_shape(object), key) || !object_watch(cx, object))
            return false;
        /* Making a lazy value may run script, so that is left to the uncached access. */
        *property = shape_find(cx, object_shape(object), key);
        if (property->slot >= 0) break;
    }
    *holder = object;
    return !(property->attributes & LAZY);
}

static void watch_entry(Context *cx, CacheEntry *entry, Key key) {
    entry->bucket = (uint16_t)key_bucket(key);
    entry->epoch = watch_key(cx, key);
}

static void place_own(CacheEntry *entry, const Shape *shape, Property property) {
    uint32_t slot = (uint32_t)property.slot;
    bool is_inline = slot < shape->inline_count;
    entry->place = (is_inline ? PLACE_INLINE : PLACE_OUTSIDE) | (property.attributes & ACCESSOR ? PLACE_ACCESSOR : 0);
    entry->offset = (uint32_t)(is_inline ? shape->class->size + slot * sizeof(Value)
                                         : (slot - shape->inline_count) * sizeof(Value));
}

static void place_watched(Context *cx, CacheEntry *entry, Object *holder, Key key, Property property) {
    entry->place = !holder ? PLACE_ABSENT : PLACE_ADDRESS | (property.attributes & ACCESSOR ? PLACE_ACCESSOR : 0);
    entry->address = holder ? object_slot(holder, property.slot) : NULL;
    watch_entry(cx, entry, key);
}

typedef enum { ENTRY_MADE, ENTRY_NOT_YET, ENTRY_NEVER } Attempt;

static bool is_unsettled(const Shape *shape, Key key, Property own) {
    return (own.attributes & LAZY) || (shape_is(shape, SHAPE_FRESH) && is_fresh_key(key));
}

static Attempt make_inherited(Context *cx, Key key, CacheEntry *entry) {
    Object *holder;
    Property property;
    if (!find_inherited(cx, entry->shape, key, &holder, &property))
        return property.attributes & LAZY ? ENTRY_NOT_YET : ENTRY_NEVER;
    place_watched(cx, entry, holder, key, property);
    return ENTRY_MADE;
}

static Attempt make_object_get(Context *cx, Shape *shape, Key key, CacheEntry *entry) {
    *entry = (CacheEntry){.shape = ref_of(shape)};
    if (shape_intercepts(shape, key)) return ENTRY_NEVER;
    Property own = shape_find(cx, shape, key);
    if (is_unsettled(shape, key, own)) return ENTRY_NOT_YET;
    if (own.slot < 0)
        return !is_private_key(key) && claim_shape(shape, SHAPE_CACHED_ABSENT) ? make_inherited(cx, key, entry)
                                                                               : ENTRY_NEVER;
    place_own(entry, shape, own);
    return claim_shape(shape, SHAPE_CACHED) ? ENTRY_MADE : ENTRY_NEVER;
}

static Attempt make_get(Context *cx, Value base, Key key, CacheEntry *entry) {
    *entry = (CacheEntry){.shape = shape_of_value(base)};
    if (!entry->shape) return ENTRY_NEVER;
    if (key == ATOM(length) && (is_string(base) || as_instance(base, &array_class))) {
        entry->place = PLACE_LENGTH;
        return ENTRY_MADE;
    }
    if (is_object(base)) return make_object_get(cx, object_shape(as_object(base)), key, entry);
    return is_int(key) || is_private_key(key) ? ENTRY_NEVER : make_inherited(cx, key, entry);
}

static Attempt make_add(Context *cx, Shape *shape, Key key, uint8_t attributes, CacheEntry *entry) {
    if (shape_is(shape, SHAPE_FRESH) && !stays_fresh(shape, key)) return ENTRY_NOT_YET;
    if (shape_is(shape, SHAPE_DICTIONARY | SHAPE_NOT_EXTENSIBLE) || shape->count >= MAX_SHARED_KEYS) return ENTRY_NEVER;
    Shape *next = shape_add(cx, shape, key, attributes);
    uint32_t outside = shape->count - shape->inline_count;
    place_own(entry, next, (Property){(int32_t)shape->count, 0});
    entry->place = entry->place == PLACE_INLINE         ? PLACE_ADD_INLINE
                   : outside == slots_capacity(outside) ? PLACE_ADD_GROWING
                                                        : PLACE_ADD_OUTSIDE;
    entry->next_shape = next;
    watch_entry(cx, entry, key);
    return ENTRY_MADE;
}

static Attempt make_object_set(Context *cx, Shape *shape, Key key, StoreKind kind, CacheEntry *entry) {
    *entry = (CacheEntry){.shape = ref_of(shape)};
    if (shape_intercepts(shape, key)) return ENTRY_NEVER;
    Property own = shape_find(cx, shape, key);
    if (is_unsettled(shape, key, own)) return ENTRY_NOT_YET;
    if (own.slot >= 0) {
        bool is_allowed = kind == STORE_DEFINE
                              ? (own.attributes & ATTRIBUTE_MASK) == PLAIN
                              : kind != STORE_DEFINE_PRIVATE && (own.attributes & (WRITABLE | ACCESSOR));
        if (!is_allowed) return ENTRY_NEVER;
        if (shape_is(shape, SHAPE_WATCHED) && !(own.attributes & (MUTATED | ACCESSOR))) return ENTRY_NOT_YET;
        place_own(entry, shape, own);
        return claim_shape(shape, SHAPE_CACHED) ? ENTRY_MADE : ENTRY_NEVER;
    }
    if (kind == STORE_PRIVATE) return ENTRY_NEVER;
    if (kind >= STORE_DEFINE) return make_add(cx, shape, key, kind == STORE_DEFINE ? PLAIN : WRITABLE, entry);
    /* An object that is being filled as a dictionary has no use for a cache, nor for watched prototypes. */
    if (shape_is(shape, SHAPE_DICTIONARY)) return ENTRY_NEVER;
    Object *holder;
    Property inherited;
    if (!find_inherited(cx, entry->shape, key, &holder, &inherited) && !(inherited.attributes & LAZY))
        return ENTRY_NEVER;
    if (!holder || (inherited.attributes & WRITABLE)) return make_add(cx, shape, key, PLAIN, entry);
    if (inherited.attributes & LAZY) return ENTRY_NOT_YET;
    place_watched(cx, entry, holder, key, inherited);
    return inherited.attributes & ACCESSOR ? ENTRY_MADE : ENTRY_NEVER;
}

static Attempt make_set(Context *cx, Value base, Key key, StoreKind kind, CacheEntry *entry) {
    entry->shape = 0;
    if (!is_object(base) || is_int(key)) return ENTRY_NEVER;
    return make_object_set(cx, object_shape(as_object(base)), key, kind, entry);
}

bool cache_predict(Context *cx, Shape *shape, Key key, const StoreKind *kind, CacheEntry *entry) {
    return (kind ? make_object_set(cx, shape, key, *kind, entry) : make_object_get(cx, shape, key, entry)) ==
           ENTRY_MADE;
}

static void give_up(Context *cx, Code *code, PropertyCache *cache) {
    if (UNLIKELY(cx->options.log & LOG_IC) && !cache->is_megamorphic && cache->key) {
        const char *reason = cache->count == MAX_CACHE_ENTRIES ? "it has seen too many shapes"
                                                               : "it has seen several names, or what cannot be cached";
        log_here(
            cx, "ic",
            string_to_utf8(cx, string_format(cx, "the access to '%V' is megamorphic: %s", cache->key, reason), NULL));
    }
    cache->is_megamorphic = true;
}

/* A dictionary that has been replaced will never match again. */
static bool is_obsolete(const Context *cx, const CacheEntry *entry) {
    const Shape *shape = entry->shape > BOOLEAN_SHAPE ? ref_cell(cx->realm, entry->shape) : NULL;
    return shape && shape_is(shape, SHAPE_DICTIONARY) && !shape->table;
}

static void record(Context *cx, Code *code, PropertyCache *cache, Attempt attempt, const CacheEntry *entry) {
    if (attempt == ENTRY_NOT_YET) return;
    uint32_t index = 0;
    while (attempt == ENTRY_MADE && index < cache->count && entry_at(cache, index)->shape != entry->shape &&
           !is_obsolete(cx, entry_at(cache, index)))
        index++;
    if (attempt == ENTRY_NEVER || index == MAX_CACHE_ENTRIES) {
        give_up(cx, code, cache);
        return;
    }
    if (index && !cache->more)
        cache->more = heap_alloc_storage(&cx->heap, (MAX_CACHE_ENTRIES - 1) * sizeof(CacheEntry));
    *entry_at(cache, index) = *entry;
    cache->count = (uint8_t)MAX(cache->count, index + 1);
    heap_barrier_all(&cx->heap, code);
}

bool cache_adopt_key(Context *cx, Code *code, PropertyCache *cache, Key key) {
    if (!cache->key) heap_barrier(&cx->heap, code, cache->key = key);
    if (cache->key != key) give_up(cx, code, cache);
    return cache->key == key;
}

/* ---- Using entries */

/* For these two, VALUE_AGAIN says that the entry is out of date. */
ALWAYS_INLINE Value load_entry(Context *cx, const CacheEntry *entry, Value base, Value receiver) {
    Value value;
    switch (entry->place & ~PLACE_ACCESSOR) {
    case PLACE_INLINE: value = *inline_slot(base, entry->offset); break;
    case PLACE_OUTSIDE: value = *outside_slot(base, entry->offset); break;
    case PLACE_LENGTH: return int64_value(is_string(base) ? as_string(base)->length : as_array(base)->length);
    case PLACE_ABSENT: return entry_is_current(cx, entry) ? VALUE_UNDEFINED : VALUE_AGAIN;
    case PLACE_ADDRESS:
        if (!entry_is_current(cx, entry)) return VALUE_AGAIN;
        value = *entry->address;
        break;
    default: return VALUE_AGAIN;
    }
    if (LIKELY(!(entry->place & PLACE_ACCESSOR))) return value;
    Value getter = ((Accessor *)value)->getter;
    return is_undefined(getter) ? getter : call(cx, getter, receiver, NULL, 0);
}

ALWAYS_INLINE Value store_entry(Context *cx, const CacheEntry *entry, Value base, Value value) {
    Place place = entry->place & ~PLACE_ACCESSOR;
    if (place == PLACE_NONE || (place >= PLACE_ADDRESS && !entry_is_current(cx, entry))) return VALUE_AGAIN;
    if (place == PLACE_ADD_GROWING) TRY(layout_grow_slots(cx, as_object(base), entry->offset / sizeof(Value)));
    Value *slot = place == PLACE_ADDRESS                               ? entry->address
                  : place == PLACE_INLINE || place == PLACE_ADD_INLINE ? inline_slot(base, entry->offset)
                                                                       : outside_slot(base, entry->offset);
    if (UNLIKELY(entry->place & PLACE_ACCESSOR)) {
        Value setter = ((Accessor *)*slot)->setter;
        return is_undefined(setter) ? VALUE_AGAIN : call(cx, setter, base, &value, 1);
    }
    if (place >= PLACE_ADD_INLINE) layout_set_shape(cx, as_object(base), entry->next_shape);
    store(cx, as_cell(base), slot, value);
    return VALUE_TRUE;
}

ALWAYS_INLINE const CacheEntry *find_entry(const PropertyCache *cache, Ref shape) {
    for (uint32_t i = 1; i < cache->count; i++) {
        if (cache->more[i - 1].shape == shape) return &cache->more[i - 1];
    }
    return cache->first.shape == shape ? &cache->first : NULL;
}

static Value get_uncached(Context *cx, Value base, Key key) {
    if (LIKELY(!is_private_key(key))) return value_get(cx, base, key);
    Value value = is_object(base) ? object_get_private(cx, as_object(base), key) : VALUE_HOLE;
    return value ? value
                 : throw_type_error(cx, "Cannot read private member %V from an object whose class did not declare it",
                                    key);
}

static bool set_uncached(Context *cx, Value base, Key key, Value value, StoreKind kind) {
    if (kind <= STORE_STRICT) return value_set(cx, base, key, value, kind == STORE_STRICT);
    if (kind == STORE_DEFINE) return object_define_value(cx, as_object(base), key, value, PLAIN);
    bool exists = is_object(base) && shape_find(cx, object_shape(as_object(base)), key).slot >= 0;
    if (kind == STORE_PRIVATE && !exists)
        FAIL(throw_type_error(cx, "Cannot write private member %V to an object whose class did not declare it", key));
    if (kind == STORE_DEFINE_PRIVATE && exists)
        FAIL(throw_type_error(cx, "Cannot initialize %V twice on the same object", key));
    return object_set_private(cx, as_object(base), key, value);
}

/* ---- The shared table. It is emptied by each major collection, and until then what it names is tenured. */

ALWAYS_INLINE SharedEntry *shared_entry(SharedTable *table, Ref shape, Key key) {
    return &table->newest[((shape + (uint32_t)(key >> 3)) * 0x9E3779B1u) >> 20];
}
static_assert(SHARED_SIZE == 1 << (32 - 20), "the hash fills the table");

static SharedEntry *displaced_entry(SharedTable *table, Ref shape, Key key) {
    return &table->displaced[key_hash(key ^ (uint64_t)shape << 8) % DISPLACED_SIZE];
}

ALWAYS_INLINE bool is_entry_for(const SharedEntry *shared, Ref shape, Key key) {
    return shared->key == key && shared->entry.shape == shape;
}

ALWAYS_INLINE const CacheEntry *find_shared(SharedTable *table, Ref shape, Key key) {
    const SharedEntry *shared = shared_entry(table, shape, key);
    if (!is_entry_for(shared, shape, key)) shared = displaced_entry(table, shape, key);
    return is_entry_for(shared, shape, key) ? &shared->entry : NULL;
}

static void share(Context *cx, SharedTable *table, Key key, const CacheEntry *entry) {
    if (entry->shape <= BOOLEAN_SHAPE && !protectors_hold(cx, PROTECTOR_ONE_REALM)) return;
    if (entry->shape > BOOLEAN_SHAPE) heap_tenure(&cx->heap, ref_cell(cx->realm, entry->shape));
    heap_tenure(&cx->heap, as_cell(key & ~(Value)7));
    SharedEntry *place = shared_entry(table, entry->shape, key);
    if (place->key && !is_entry_for(place, entry->shape, key))
        *displaced_entry(table, place->entry.shape, place->key) = *place;
    *place = (SharedEntry){key, *entry};
}

/* A dictionary is a hash table already. */
static bool is_unwatched_dictionary(Value base) {
    return has_kind(base, KIND_OBJECT) &&
           (object_shape(as_object(base))->cell.flags & (SHAPE_DICTIONARY | SHAPE_WATCHED)) == SHAPE_DICTIONARY;
}

NOINLINE static Value shared_get_miss(Context *cx, Value base, Key key) {
    CacheEntry entry;
    if (!is_int(key) && make_get(cx, base, key, &entry) == ENTRY_MADE) {
        share(cx, &cx->shared_cache->gets, key, &entry);
        return load_entry(cx, &entry, base, base);
    }
    return get_uncached(cx, base, key);
}

NOINLINE static Value shared_get_slowly(Context *cx, Value base, Key key) {
    const CacheEntry *entry = find_shared(&cx->shared_cache->gets, shape_of_value(base), key);
    Value value = entry ? load_entry(cx, entry, base, base) : VALUE_AGAIN;
    if (LIKELY(value != VALUE_AGAIN)) return value;
    return is_proxy(base) ? get_uncached(cx, base, key) : shared_get_miss(cx, base, key);
}

/* The usual cases need no frame. */
ALWAYS_INLINE Value shared_get_inline(Context *cx, Value base, Key key) {
    if (UNLIKELY(!is_cell(base))) return shared_get_slowly(cx, base, key);
    const SharedEntry *shared = shared_entry(&cx->shared_cache->gets, as_cell(base)->shape, key);
    const CacheEntry *entry = &shared->entry;
    if (LIKELY(is_entry_for(shared, as_cell(base)->shape, key))) {
        if (entry->place == PLACE_INLINE) return *inline_slot(base, entry->offset);
        if (entry->place == PLACE_OUTSIDE) return *outside_slot(base, entry->offset);
        if (entry->place == PLACE_ADDRESS && entry_is_current(cx, entry)) return *entry->address;
        if (entry->place == PLACE_ABSENT && entry_is_current(cx, entry)) return VALUE_UNDEFINED;
    }
    return shared_get_slowly(cx, base, key);
}

Value shared_get(Context *cx, Value base, Key key) {
    return shared_get_inline(cx, base, key);
}

Value shared_has(Context *cx, Object *object, Key key, bool is_own) {
    if (is_int(key) && has_dense_items(&object->cell)) {
        Value item = dense_item(object, as_int(key));
        if (item || is_own || inherits_no_elements(cx, object)) return boolean_value(item);
    }
    const CacheEntry *entry = find_shared(&cx->shared_cache->gets, object->cell.shape, key);
    Place place = entry ? entry->place & ~PLACE_ACCESSOR : PLACE_NONE;
    bool is_inherited = place == PLACE_ADDRESS || place == PLACE_ABSENT;
    if (!entry || (is_inherited && !entry_is_current(cx, entry))) {
        CacheEntry made;
        if (is_int(key) || shape_is(object_shape(object), SHAPE_DICTIONARY) ||
            make_get(cx, cell_value(object), key, &made) != ENTRY_MADE) {
            return (is_own ? object_has_own : object_has)(cx, object, key);
        }
        share(cx, &cx->shared_cache->gets, key, &made);
        place = made.place & ~PLACE_ACCESSOR;
    }
    return boolean_value(place != PLACE_ABSENT && (!is_own || place != PLACE_ADDRESS));
}

/* The slot of a writable data property in a plain dictionary; else NULL, with `*is_absent` set if there is
 * no property. */
ALWAYS_INLINE Value *dictionary_slot(Context *cx, Object *object, Key key, bool *is_absent) {
    Shape *shape = object_shape(object);
    Property property = shape_find(cx, shape, key);
    *is_absent = property.slot < 0;
    return (property.attributes & (WRITABLE | LAZY)) == WRITABLE ? shape_slot(shape, object, (uint32_t)property.slot)
                                                                 : NULL;
}

NOINLINE static Value dictionary_get(Context *cx, Value base, Key key) {
    bool is_absent;
    const Value *slot = dictionary_slot(cx, as_object(base), key, &is_absent);
    if (slot) return *slot;
    /* Prototypes are few and small, but the keys that miss are many, and would only flood the table. */
    return object_get_for(cx, is_absent ? object_shape(as_object(base))->prototype : as_object(base), key, base);
}

Value shared_get_computed(Context *cx, Value base, Key key) {
    return is_unwatched_dictionary(base) ? dictionary_get(cx, base, key) : shared_get_inline(cx, base, key);
}

/* The kinds of store differ in what they allow, so the low bits of the key keep them apart. */
static Key mark_with_kind(Key key, StoreKind kind) {
    return key | MAX(kind, STORE_STRICT);
}

NOINLINE static bool shared_set_slowly(Context *cx, Value base, Key key, Value value, StoreKind kind) {
    if (UNLIKELY(is_int(key))) return set_uncached(cx, base, key, value, kind);
    if (key == ATOM(length) && has_kind(base, KIND_ARRAY) && kind <= STORE_STRICT && is_int(value) &&
        (uint32_t)as_int(value) <= as_array(base)->capacity)
        return array_resize(cx, as_array(base), (size_t)as_int(value));
    Key marked = mark_with_kind(key, kind);
    const CacheEntry *found = find_shared(&cx->shared_cache->sets, shape_of_value(base), marked);
    if (LIKELY(found)) {
        CacheEntry entry = *found;
        Value outcome = store_entry(cx, &entry, base, value);
        if (LIKELY(outcome != VALUE_AGAIN)) return outcome;
    }
    CacheEntry entry;
    if (make_set(cx, base, key, kind, &entry) == ENTRY_MADE) {
        share(cx, &cx->shared_cache->sets, marked, &entry);
        Value outcome = store_entry(cx, &entry, base, value);
        if (outcome != VALUE_AGAIN) return outcome;
    }
    return set_uncached(cx, base, key, value, kind);
}

bool shared_set(Context *cx, Value base, Key key, Value value, StoreKind kind) {
    if (UNLIKELY(!is_cell(base))) return shared_set_slowly(cx, base, key, value, kind);
    Cell *cell = as_cell(base);
    Key marked = mark_with_kind(key, kind);
    const SharedEntry *shared = shared_entry(&cx->shared_cache->sets, cell->shape, marked);
    const CacheEntry *entry = &shared->entry;
    if (UNLIKELY(!is_entry_for(shared, cell->shape, marked))) return shared_set_slowly(cx, base, key, value, kind);
    /* A young cell needs no barrier, and so this needs no frame. */
    bool adds = entry->place == PLACE_ADD_INLINE && entry_is_current(cx, entry);
    if (!(adds || entry->place == PLACE_INLINE) || (cell->age == AGE_OLD && (adds || is_cell(value))))
        return shared_set_slowly(cx, base, key, value, kind);
    if (adds) cell->shape = ref_of(entry->next_shape);
    *inline_slot(base, entry->offset) = value;
    return true;
}

/* Whether assigning to a key that the object lacks just adds it. False may mean that it is hard to tell. */
static bool assignment_adds(Context *cx, Object *object, Key key) {
    Object *prototype = object_shape(object)->prototype;
    if (shape_is(object_shape(object), SHAPE_NOT_EXTENSIBLE)) return false;
    if (prototype != cx->realm->intrinsics[INTRINSIC_ObjectPrototype]) return !prototype;
    return is_int(key) ? protectors_hold(cx, PROTECTOR_NO_INDEXES)
                       : shape_find(cx, object_shape(prototype), key).slot < 0;
}

static bool set_indexed(Context *cx, Object *object, Key key, Value value, StoreKind kind) {
    Array *table = (Array *)object;
    if (!is_int(key) && object_shape(object)->count >= MAX_COMPUTED_KEYS) TRY(indexed_make_plain(cx, object));
    bool is_direct = is_int(key) && (uint32_t)as_int(key) < table->length &&
                     (table->items[as_int(key)] || kind == STORE_DEFINE || inherits_no_elements(cx, object));
    if (is_direct) store(cx, table, &table->items[as_int(key)], value);
    return is_direct || shared_set(cx, cell_value(object), key, value, kind);
}

bool shared_set_computed(Context *cx, Value base, Key key, Value value, StoreKind kind) {
    if (is_int(key) && has_kind(base, KIND_OBJECT)) TRY(indexed_consider(cx, as_object(base), (uint32_t)as_int(key)));
    if (has_kind(base, KIND_INDEXED)) return set_indexed(cx, as_object(base), key, value, kind);
    if (has_kind(base, KIND_OBJECT)) {
        Shape *shape = object_shape(as_object(base));
        if (shape->count >= MAX_COMPUTED_KEYS && !shape_is(shape, SHAPE_DICTIONARY) &&
            shape_find(cx, shape, key).slot < 0) {
            layout_log_dictionary(cx, as_object(base), "it has many computed keys");
            layout_own_dictionary(cx, as_object(base), 0);
        }
    }
    if (!is_unwatched_dictionary(base)) return shared_set(cx, base, key, value, kind);
    bool is_absent = false;
    Value *slot = kind <= STORE_STRICT ? dictionary_slot(cx, as_object(base), key, &is_absent) : NULL;
    if (is_absent && assignment_adds(cx, as_object(base), key))
        return object_add(cx, as_object(base), key, value, PLAIN);
    if (slot) store(cx, as_cell(base), slot, value);
    return slot || set_uncached(cx, base, key, value, kind);
}

/* ---- The whole operations */

NOINLINE static Value get_miss(Context *cx, Code *code, PropertyCache *cache, Value base, Value receiver) {
    CacheEntry entry;
    Attempt attempt = make_get(cx, base, cache->key, &entry);
    record(cx, code, cache, attempt, &entry);
    if (attempt == ENTRY_MADE) return load_entry(cx, &entry, base, receiver);
    Ref shape = shape_of_value(base);
    Value value = TRY(base == receiver || !is_object(base) ? get_uncached(cx, base, cache->key)
                                                           : object_get_for(cx, as_object(base), cache->key, receiver));
    if (attempt == ENTRY_NOT_YET) {
        /* What was lazy has been made. If that changed the shape, the next receiver may need the same again. */
        cache->has_unsettled |= shape != shape_of_value(base);
        record(cx, code, cache, make_get(cx, base, cache->key, &entry), &entry);
    }
    return value;
}

Value cache_get(Context *cx, Code *code, PropertyCache *cache, Value base) {
    if (cache->is_megamorphic) return shared_get(cx, base, cache->key);
    const CacheEntry *entry = find_entry(cache, shape_of_value(base));
    Value value = entry ? load_entry(cx, entry, base, base) : VALUE_AGAIN;
    return LIKELY(value != VALUE_AGAIN) ? value : get_miss(cx, code, cache, base, base);
}

void cache_observe(Context *cx, Code *code, PropertyCache *cache, Value base) {
    CacheEntry entry;
    if (!find_entry(cache, shape_of_value(base)))
        record(cx, code, cache, make_get(cx, base, cache->key, &entry), &entry);
}

void cache_note_shape(Context *cx, Code *code, PropertyCache *cache, Ref shape) {
    if (!cache->is_megamorphic && (!shape || !find_entry(cache, shape)))
        record(cx, code, cache, shape ? ENTRY_MADE : ENTRY_NEVER, &(CacheEntry){.shape = shape});
}

Value cache_get_super(Context *cx, Code *code, PropertyCache *cache, Value base, Value receiver) {
    const CacheEntry *entry = find_entry(cache, shape_of_value(base));
    Value value = entry ? load_entry(cx, entry, base, receiver) : VALUE_AGAIN;
    return LIKELY(value != VALUE_AGAIN) ? value : get_miss(cx, code, cache, base, receiver);
}

bool cache_set(Context *cx, Code *code, PropertyCache *cache, Value base, Value value, StoreKind kind) {
    if (cache->is_megamorphic) return shared_set(cx, base, cache->key, value, kind);
    const CacheEntry *found = find_entry(cache, shape_of_value(base));
    Value outcome = found ? store_entry(cx, found, base, value) : VALUE_AGAIN;
    if (LIKELY(outcome != VALUE_AGAIN)) return outcome;
    CacheEntry entry;
    Attempt attempt = make_set(cx, base, cache->key, kind, &entry);
    record(cx, code, cache, attempt, &entry);
    cache->has_unsettled |= attempt == ENTRY_NOT_YET;
    outcome = attempt == ENTRY_MADE ? store_entry(cx, &entry, base, value) : VALUE_AGAIN;
    return outcome != VALUE_AGAIN ? outcome : set_uncached(cx, base, cache->key, value, kind);
}

/* ---- Globals */

Object *find_global(Context *cx, Key key, Property *property) {
    Object *holder = cx->realm->lexicals;
    *property = shape_find(cx, object_shape(holder), key);
    if (property->slot >= 0) return holder;
    holder = cx->realm->global;
    if (shape_intercepts(object_shape(holder), key)) return NULL;
    *property = shape_find(cx, object_shape(holder), key);
    return property->slot >= 0 && !(property->attributes & (ACCESSOR | LAZY)) ? holder : NULL;
}

Value throw_unbound(Context *cx, Value name) {
    if (name == ATOM(this)) {
        return throw_reference_error(
            cx,
            "Must call super constructor in derived class before accessing 'this' or returning from derived constructor");
    }
    return throw_reference_error(cx, "Cannot access '%V' before initialization", name);
}

Value cache_get_global(Context *cx, PropertyCache *cache, bool is_quiet) {
    Property property;
    Object *holder = find_global(cx, cache->key, &property);
    if (holder) {
        Value value = *object_slot(holder, property.slot);
        if (!value) return throw_unbound(cx, cache->key);
        place_watched(cx, &cache->first, holder, cache->key, property);
        return value;
    }
    if (TRY(object_has(cx, cx->realm->global, cache->key)) == VALUE_TRUE) {
        return object_get(cx, cx->realm->global, cache->key);
    }
    return is_quiet ? VALUE_UNDEFINED : throw_reference_error(cx, "%V is not defined", cache->key);
}

bool cache_set_global(Context *cx, PropertyCache *cache, Value value, bool is_strict) {
    Property property;
    Object *holder = find_global(cx, cache->key, &property);
    if (holder == cx->realm->lexicals) {
        if (!*object_slot(holder, property.slot)) return throw_unbound(cx, cache->key);
        if (!(property.attributes & WRITABLE)) FAIL(throw_type_error(cx, "Assignment to constant variable."));
    }
    if (holder && (property.attributes & WRITABLE)) {
        object_overwrite(cx, holder, cache->key, property, value);
        if (property.attributes & MUTATED) place_watched(cx, &cache->first, holder, cache->key, property);
        cache->first.offset = holder == cx->realm->lexicals;
        return true;
    }
    if (is_strict && TRY(object_has(cx, cx->realm->global, cache->key)) == VALUE_FALSE) {
        FAIL(throw_reference_error(cx, "%V is not defined", cache->key));
    }
    return value_set(cx, cell_value(cx->realm->global), cache->key, value, is_strict);
}
