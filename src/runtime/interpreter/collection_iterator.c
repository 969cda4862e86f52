#include "runtime/interpreter/collection_iterator.h"

Object *collection_iterator_new(Context *cx, Collection *collection, IterationKind kind) {
    bool is_set = object_class(&collection->object) == &set_class;
    CollectionIterator *iterator =
        object_alloc(cx, common_shape(cx, is_set ? SHAPE_SET_ITERATOR : SHAPE_MAP_ITERATOR), sizeof *iterator);
    iterator->collection = collection;
    iterator->kind = kind;
    iterator->value_offset =
        is_set || kind == ITERATE_KEYS ? offsetof(CollectionEntry, key) : offsetof(CollectionEntry, value);
    return &iterator->object;
}

const CollectionEntry *collection_iterator_advance(CollectionIterator *iterator) {
    const CollectionEntry *entry = collection_next(TRY(iterator->collection), &iterator->cursor);
    if (!entry) iterator->collection = NULL;
    return entry;
}

static inline Value step(Context *cx, Object *object) {
    CollectionIterator *iterator = (CollectionIterator *)object;
    const CollectionEntry *entry = collection_iterator_advance(iterator);
    if (!entry) return VALUE_DONE;
    Value value = *(const Value *)((const char *)entry + iterator->value_offset);
    return iterator->kind == ITERATE_ENTRIES ? array_pair(cx, entry->key, value) : value;
}

bool collection_iterator_drain(Context *cx, CollectionIterator *iterator, Array *list) {
    if (iterator->collection && !iterator->cursor.index)
        TRY(array_reserve(cx, list, (size_t)list->length + iterator->collection->size));
    for (Value value; (value = step(cx, &iterator->object)) != VALUE_DONE;)
        TRY(array_push(cx, list, value) && check_interrupt(cx));
    return true;
}

static Value next(Context *cx, Value receiver, const ObjectClass *class) {
    Object *iterator = as_instance(receiver, class);
    if (iterator) return iterator_result_of_step(cx, step(cx, iterator));
    return throw_type_error(cx, "Method %s.prototype.next called on incompatible receiver %V", class->name, receiver);
}

Value map_iterator_next(Context *cx, const Args *args) {
    return next(cx, args->receiver, &map_iterator_class);
}

Value set_iterator_next(Context *cx, const Args *args) {
    return next(cx, args->receiver, &set_iterator_class);
}

const ObjectClass map_iterator_class = {"Map Iterator", .value_count = 1, .size = sizeof(CollectionIterator),
                                        .next = map_iterator_next, .step = step};
const ObjectClass set_iterator_class = {"Set Iterator", .value_count = 1, .size = sizeof(CollectionIterator),
                                        .next = set_iterator_next, .step = step};
