#include "runtime/object/watch.h"

#include "runtime/object/array.h"
#include "runtime/object/layout.h"

/* A change to `key` of `object` loses `bits`. A NULL key is any that the object starts with, and "" is any index. */
static const struct {
    Intrinsic object;
    const char *key;
    uint32_t bits;
} guards[] = {
#define NO_RETURN (PROTECTOR_ARRAY_ITERATOR | PROTECTOR_COLLECTIONS)
    {INTRINSIC_Promise, "resolve", PROTECTOR_PROMISE},
    {INTRINSIC_Promise, "@@species", PROTECTOR_PROMISE},
    {INTRINSIC_PromisePrototype, "then", PROTECTOR_PROMISE},
    {INTRINSIC_PromisePrototype, "constructor", PROTECTOR_PROMISE},
    {INTRINSIC_ObjectPrototype, "then", PROTECTOR_NO_THEN},
    {INTRINSIC_ObjectPrototype, "return", NO_RETURN},
    {INTRINSIC_ObjectPrototype, "", PROTECTOR_NO_INDEXES},
    {INTRINSIC_ObjectPrototype, "@@isConcatSpreadable", PROTECTOR_ARRAY_SPECIES},
    {INTRINSIC_Array, "@@species", PROTECTOR_ARRAY_SPECIES},
    {INTRINSIC_ArrayPrototype, "then", PROTECTOR_NO_THEN},
    {INTRINSIC_ArrayPrototype, "", PROTECTOR_NO_INDEXES},
    {INTRINSIC_ArrayPrototype, "@@iterator", PROTECTOR_ARRAY_ITERATOR},
    {INTRINSIC_ArrayPrototype, "constructor", PROTECTOR_ARRAY_SPECIES},
    {INTRINSIC_ArrayPrototype, "@@isConcatSpreadable", PROTECTOR_ARRAY_SPECIES},
    {INTRINSIC_ArrayIteratorPrototype, "next", PROTECTOR_ARRAY_ITERATOR},
    {INTRINSIC_ArrayIteratorPrototype, "return", PROTECTOR_ARRAY_ITERATOR},
    {INTRINSIC_ArrayIteratorPrototype, "@@iterator", PROTECTOR_ARRAY_ITERATOR},
    {INTRINSIC_IteratorPrototype, "return", NO_RETURN},
    {INTRINSIC_IteratorPrototype, "@@iterator", PROTECTOR_GENERATOR | PROTECTOR_ARRAY_ITERATOR | PROTECTOR_COLLECTIONS},
    {INTRINSIC_RegExp, "@@species", PROTECTOR_REGEXP},
    {INTRINSIC_RegExpPrototype, NULL, PROTECTOR_REGEXP},
    {INTRINSIC_MapPrototype, NULL, PROTECTOR_COLLECTIONS},
    {INTRINSIC_SetPrototype, NULL, PROTECTOR_COLLECTIONS},
    {INTRINSIC_MapIteratorPrototype, NULL, PROTECTOR_COLLECTIONS},
    {INTRINSIC_MapIteratorPrototype, "return", PROTECTOR_COLLECTIONS},
    {INTRINSIC_MapIteratorPrototype, "@@iterator", PROTECTOR_COLLECTIONS},
    {INTRINSIC_SetIteratorPrototype, NULL, PROTECTOR_COLLECTIONS},
    {INTRINSIC_SetIteratorPrototype, "return", PROTECTOR_COLLECTIONS},
    {INTRINSIC_SetIteratorPrototype, "@@iterator", PROTECTOR_COLLECTIONS},
    {INTRINSIC_GeneratorPrototype, NULL, PROTECTOR_GENERATOR},
    {INTRINSIC_GeneratorPrototype, "@@iterator", PROTECTOR_GENERATOR},
    {INTRINSIC_AsyncGeneratorPrototype, NULL, PROTECTOR_GENERATOR},
    {INTRINSIC_AsyncGeneratorPrototype, "@@asyncIterator", PROTECTOR_GENERATOR},
    {INTRINSIC_AsyncIteratorPrototype, "@@asyncIterator", PROTECTOR_GENERATOR},
};

bool object_watch(Context *cx, Object *object) {
    if (LIKELY(shape_is(object_shape(object), SHAPE_WATCHED))) return true;
    /* A store to a dense element tells nobody. */
    if (has_dense_items(&object->cell)) TRY(array_make_sparse(cx, (Array *)object));
    layout_own_dictionary(cx, object, SHAPE_CACHED)->cell.flags |= SHAPE_WATCHED;
    return true;
}

void watch_lose(Context *cx, uint32_t bits) {
    bits &= cx->protectors;
    cx->protectors &= ~bits;
    if (bits && cx->invalidate) cx->invalidate(cx, cx, 0, bits);
}

static void invalidate_realm_protectors(Context *cx, const Object *intrinsic, uint32_t bits) {
    Realm *realm = intrinsic_realm(intrinsic);
    bits &= realm->protectors;
    realm->protectors &= ~bits;
    if (bits && cx->invalidate) cx->invalidate(cx, realm, 0, bits);
    if (bits & PROTECTOR_NO_INDEXES) watch_lose(cx, PROTECTOR_NO_INDEXES_ANYWHERE);
    if (bits & PROTECTOR_NO_THEN) shapes_invalidate_lacks_then(cx, intrinsic);
}

static void end_epoch(Context *cx, uint32_t bucket) {
    cx->key_epochs[bucket] += cx->key_epochs[bucket] & 1;
}

static bool guard_covers(const char *name, Key key, Change change) {
    uint32_t index;
    if (!name) return change == CHANGE_EXISTING;
    if (!name[0]) return key_to_index(key, &index);
    if (is_int(key)) return false;
    if (is_string(key)) return chars_equal(string_chars(NULL, as_string(key)), chars_from_ascii(name));
    return key == well_known_symbol(name);
}

void watch_key_changed(Context *cx, Object *object, Key key, Change change) {
    end_epoch(cx, key_bucket(key));
    if (cx->invalidate) cx->invalidate(cx, object, key, 0);
    if (key == ATOM(then) && shape_is(object_shape(object), SHAPE_NO_THEN)) shapes_invalidate_lacks_then(cx, object);
    Intrinsic id = object_shape(object)->intrinsic;
    for (size_t i = 0; id && i < COUNT_OF(guards); i++) {
        if (guards[i].object == id && guard_covers(guards[i].key, key, change))
            invalidate_realm_protectors(cx, object, guards[i].bits);
    }
}

void watch_slots_moved(Context *cx, Object *object) {
    ShapeKeys keys = shape_keys(cx, object_shape(object));
    for (uint32_t i = 0; i < keys.count; i++) end_epoch(cx, key_bucket(keys.keys[i]));
    if (cx->invalidate) cx->invalidate(cx, object, 0, 0);
}

void watch_prototype_changed(Context *cx, Object *object) {
    for (uint32_t i = 0; i < KEY_EPOCH_COUNT; i++) end_epoch(cx, i);
    if (cx->invalidate) cx->invalidate(cx, object, 0, 0);
    if (shape_is(object_shape(object), SHAPE_NO_THEN)) shapes_invalidate_lacks_then(cx, object);
    for (size_t i = 0; i < COUNT_OF(guards); i++) {
        if (guards[i].object == object_shape(object)->intrinsic)
            invalidate_realm_protectors(cx, object, guards[i].bits);
    }
}
