/* runtime/interpreter/collection_iterator.h: the iterators of Map and Set. */
#pragma once

#include "runtime/interpreter/iterator.h"
#include "runtime/object/collection.h"

typedef struct CollectionIterator {
    Object object;
    Collection *collection; /* NULL once done */
    CollectionCursor cursor;
    IterationKind kind;
    uint32_t value_offset; /* where in an entry it finds what it gives, or the second half of that */
} CollectionIterator;

extern const ObjectClass map_iterator_class, set_iterator_class;

/* Never fails. */
Object *collection_iterator_new(Context *cx, Collection *collection, IterationKind kind);
/* NULL at the end. */
const CollectionEntry *collection_iterator_advance(CollectionIterator *iterator);
/* Appends all that is left to a dense array. */
bool collection_iterator_drain(Context *cx, CollectionIterator *iterator, Array *list);

Value map_iterator_next(Context *cx, const Args *args);
Value set_iterator_next(Context *cx, const Args *args);

/* Whether the value is a Map or a Set that iterates as it did when it was made. */
static inline bool is_plain_collection(const Context *cx, Value value) {
    Shape *const *shapes = cx->realm->shapes;
    return (has_shape(value, shapes[SHAPE_MAP]) || has_shape(value, shapes[SHAPE_SET])) &&
           protectors_hold(cx, PROTECTOR_COLLECTIONS);
}
