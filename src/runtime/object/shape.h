/* runtime/object/shape.h: layouts shared by objects that gained the same keys in the same order.
 *
 * A shared shape never changes, so an inline cache only has to compare one word. An object with deleted keys or very
 * many has a *dictionary* shape of its own, which changes in place, and is replaced when a cache may have seen it.
 * Property number n is in slot n: inline while n < inline_count, and in Object.slots after that. */
#pragma once

#include "runtime/object/string.h"

typedef struct ObjectClass ObjectClass;
typedef struct KeyTable KeyTable;

enum {
    SHAPE_DICTIONARY = 1 << 0,
    SHAPE_NOT_EXTENSIBLE = 1 << 1,
    SHAPE_FRESH = 1 << 2,          /* a function whose `length`, `name` and `prototype` are not made yet */
    SHAPE_HAS_INDEXES = 1 << 3,    /* some key may be an array index */
    SHAPE_HAS_SPECIAL = 1 << 4,    /* some key may be a symbol or an index, or some property is not PLAIN */
    SHAPE_HAS_ENUMERABLE = 1 << 8, /* some property may be enumerable */
    SHAPE_UNUSUAL = SHAPE_DICTIONARY | SHAPE_NOT_EXTENSIBLE | SHAPE_FRESH | SHAPE_HAS_SPECIAL,
    /* Dictionaries only */
    SHAPE_WATCHED = 1 << 5,       /* see runtime/object/watch.h */
    SHAPE_CACHED = 1 << 6,        /* a cache relies on where its keys are */
    SHAPE_CACHED_ABSENT = 1 << 7, /* a cache relies on a key being absent */
    SHAPE_NO_THEN = 1 << 9,       /* some Shape.lacks_then relies on this prototype */
};

/* Attribute bits beyond those that scripts see; dictionaries only. */
enum {
    LAZY = 1 << 4,    /* the slot holds a PropertySpec pointer */
    MUTATED = 1 << 5, /* overwritten while watched, so not a constant */
};

struct Shape {
    Cell cell;      /* flags: SHAPE_* */
    uint32_t count; /* slots in use, counting a dictionary's deleted ones */
    uint32_t hash;
    const ObjectClass *class;
    Object *prototype;
    Shape *parent; /* this shape without its last key; NULL for a root or a dictionary */
    Shape *root;
    Shape *last_child;  /* weak: the transition that was last taken */
    Key key;            /* the last one; a dictionary has the realm of its lazy properties or its intrinsic */
    KeyTable *table;    /* made on demand, unless a dictionary */
    Array *enumeration; /* the enumerable string keys, once asked for; not in a dictionary */
    uint8_t attributes;
    uint8_t inline_count;
    uint8_t reshapes;        /* how often this dictionary has spoiled a cache */
    bool lacks_then;         /* neither it nor its prototypes have a `then` */
    bool has_lost_key;       /* an object of this shape has had a key other than the last deleted */
    uint8_t skipped_lookups; /* since `reshapes` last went down */
    uint8_t intrinsic;       /* which one this dictionary belongs to, if any */
    uint8_t inline_capacity; /* roots only, from here on */
    uint8_t trial_left;      /* allocations before inline_capacity shrinks to `most_used` */
    uint8_t most_used;
};

typedef struct Property {
    int32_t slot; /* -1 when absent */
    uint8_t attributes;
} Property;

enum { MAX_INLINE_SLOTS = 30, LEARN_INLINE_SLOTS = 255, MAX_SHARED_KEYS = 1000 };

/* With LEARN_INLINE_SLOTS, the first few objects are roomy, and the rest get what those turned out to need. */
Shape *shape_root(Context *cx, const ObjectClass *class, Object *prototype, uint32_t inline_capacity);
/* The shared shape that has one more key. */
Shape *shape_add(Context *cx, Shape *shape, Key key, uint8_t attributes);
/* The shape of a plain object with these distinct keys, none an index, and at most MAX_SHARED_KEYS. */
Shape *shape_for_keys(Context *cx, const Key *keys, uint32_t count);
Property shape_find(Context *cx, Shape *shape, Key key);

/* The keys (a hole where deleted) and attributes of each slot. Valid until the next change to any object. */
typedef struct ShapeKeys {
    const Key *keys;
    uint8_t *attributes;
    uint32_t count;
} ShapeKeys;

ShapeKeys shape_keys(Context *cx, Shape *shape);

static inline bool shape_is(const Shape *shape, uint16_t flags) {
    return shape->cell.flags & flags;
}

/* ---- For object.c */

/* The shared shape that also has SHAPE_NOT_EXTENSIBLE or SHAPE_FRESH. */
Shape *shape_with_flag(Context *cx, Shape *shape, uint8_t flag);
/* A new dictionary with the same keys. If `shape` is a dictionary it must not be used again. */
Shape *shape_new_dictionary(Context *cx, Shape *shape);
[[nodiscard]] bool dictionary_reserve(Context *cx, Shape *shape, uint32_t extra);
/* There must be room. Does not allocate. */
void dictionary_add(Context *cx, Shape *shape, Key key, uint8_t attributes);
void dictionary_remove(Shape *shape, uint32_t slot);
bool dictionary_wants_compaction(const Shape *shape);
/* Closes the gaps that deleted properties left, moving the values of `object` down. */
void dictionary_compact(Context *cx, Object *object);
void shape_trace(Heap *heap, Shape *shape);
/* For a shared shape that has died, before any cell is reused. */
void shape_forget(const void *dead);

/* Each of these visits every shape, so after this many only the intrinsic prototypes are relied on. */
constexpr uint8_t MAX_THEN_INVALIDATIONS = 64;
/* Clears `lacks_then` in the shapes that inherit from `prototype`. Compiled code that read the flag depends on
 * Context.transitions. */
void shapes_invalidate_lacks_then(Context *cx, const Object *prototype);
