/* runtime/interpreter/cache.h: inline caches for properties. They speed up the interpreter, and tell the compiler which
 * shapes to expect. An entry about the receiver's own property holds while the shape matches. One that involves its
 * prototypes also needs the epoch of its key (see runtime/object/watch.h). */
#pragma once

#include "runtime/interpreter/code.h"

typedef enum {
    PLACE_NONE,
    PLACE_INLINE,  /* `offset` bytes into the receiver */
    PLACE_OUTSIDE, /* `offset` bytes into its slots */
    PLACE_ADDRESS, /* at `address`, in a prototype or a global */
    PLACE_ABSENT,
    PLACE_LENGTH, /* of an array or a string */
    PLACE_ADD_INLINE,
    PLACE_ADD_OUTSIDE,
    PLACE_ADD_GROWING,
    PLACE_ACCESSOR = 16, /* added to one of the first three: what is there is an Accessor */
} Place;

enum { NUMBER_SHAPE = STRING_SHAPE + 1, BOOLEAN_SHAPE, MAX_CACHE_ENTRIES = 6 };

typedef struct CacheEntry {
    Ref shape;
    uint16_t place, bucket;
    uint32_t offset, epoch;
    union {
        Value *address;
        Shape *next_shape;
    };
} CacheEntry;

struct PropertyCache {
    CacheEntry first;
    Key key;          /* for an element, the one name that it has seen */
    CacheEntry *more; /* storage for the entries after the first */
    uint8_t count;
    bool is_megamorphic; /* too many shapes or names, or a case that cannot be cached */
    bool has_unsettled;  /* it has seen a case that it could not cache at the time */
    uint8_t element_kind;
};

typedef enum { STORE_SLOPPY, STORE_STRICT, STORE_DEFINE, STORE_PRIVATE, STORE_DEFINE_PRIVATE } StoreKind;

static inline StoreKind store_kind(const Word *pc) {
    switch (pc->opcode) {
    case OP_DEFINE_PROP:
    case OP_DEFINE_ELEM: return STORE_DEFINE;
    case OP_SET_PRIVATE: return STORE_PRIVATE;
    case OP_DEFINE_PRIVATE: return STORE_DEFINE_PRIVATE;
    default: return pc->flag ? STORE_STRICT : STORE_SLOPPY;
    }
}

static inline bool entry_is_current(const Context *cx, const CacheEntry *entry) {
    return cx->key_epochs[entry->bucket] == entry->epoch;
}

static inline Value *inline_slot(Value object, uint32_t offset) {
    return (Value *)(object + offset);
}

static inline Value *outside_slot(Value object, uint32_t offset) {
    return (Value *)((char *)as_object(object)->slots + offset);
}

[[nodiscard]] bool caches_init(Context *cx);
void caches_clear_shared(Context *cx);
void cache_trace(Heap *heap, PropertyCache *cache);

/* The whole operations, which fill `cache` as they go. `code` owns it. */
Value cache_get(Context *cx, Code *code, PropertyCache *cache, Value base);
Value cache_get_super(Context *cx, Code *code, PropertyCache *cache, Value base, Value receiver);
bool cache_set(Context *cx, Code *code, PropertyCache *cache, Value base, Value value, StoreKind kind);
Value cache_get_global(Context *cx, PropertyCache *cache, bool is_quiet);
bool cache_set_global(Context *cx, PropertyCache *cache, Value value, bool is_strict);
/* Fills it as cache_get would, without reading the property. */
void cache_observe(Context *cx, Code *code, PropertyCache *cache, Value base);
/* The entry that a cache would make for an object of this shape, if any. `kind` is NULL for a read. */
bool cache_predict(Context *cx, Shape *shape, Key key, const StoreKind *kind, CacheEntry *entry);
/* For a cache without a key, which only lists shapes. 0 stands for any that is of no use. */
void cache_note_shape(Context *cx, Code *code, PropertyCache *cache, Ref shape);
/* Makes `cache` the one for `key`, if it has seen no other. */
bool cache_adopt_key(Context *cx, Code *code, PropertyCache *cache, Key key);

/* The same for any site, through one table that all share. */
Value shared_get(Context *cx, Value base, Key key);
Value shared_has(Context *cx, Object *object, Key key, bool is_own);
bool shared_set(Context *cx, Value base, Key key, Value value, StoreKind kind);
/* For `base[key]`, where an object that gains many keys is probably a map. */
Value shared_get_computed(Context *cx, Value base, Key key);
bool shared_set_computed(Context *cx, Value base, Key key, Value value, StoreKind kind);

/* Where `key` is for receivers of this shape, which may be a primitive's. Watches the prototypes on the way, and runs
 * no script. `holder` gets the prototype that has it, or NULL. False if that cannot be cached. */
bool find_inherited(Context *cx, Ref shape, Key key, Object **holder, Property *property);
Object *first_prototype(Context *cx, Ref shape);
/* The object that has `key` as a plain global variable, or NULL. */
Object *find_global(Context *cx, Key key, Property *property);
COLD Value throw_unbound(Context *cx, Value name);
