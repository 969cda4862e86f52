/* Map, Set, WeakMap and WeakSet. The low bits of a method's variant say whose it is. */
#include "builtins/collections.h"

#include "runtime/interpreter/cache.h"

enum { MAP = 0, SET = 1, WEAK = 2, WEAK_MAP = WEAK | MAP, WEAK_SET = WEAK | SET, FAMILY_MASK = 3, EXTRA_SHIFT = 2 };

static const ObjectClass *const classes[] = {&map_class, &set_class, &weak_map_class, &weak_set_class};

static Collection *this_collection(Context *cx, const Args *args) {
    return this_instance(cx, args, classes[callee_variant(args) & FAMILY_MASK]);
}

static bool require_key(Context *cx, int family, Value key) {
    if (!(family & WEAK) || can_be_held_weakly(key)) return true;
    return throw_type_error(cx, family & SET ? "Invalid value used in weak set" : "Invalid value used as weak map key");
}

/* Both `set` and `add`. */
static Value collection_insert(Context *cx, const Args *args) {
    Collection *collection = TRY(this_collection(cx, args));
    TRY(require_key(cx, callee_variant(args), arg(args, 0)));
    TRY(collection_set(cx, collection, arg(args, 0), callee_variant(args) & SET ? VALUE_UNDEFINED : arg(args, 1)));
    return args->receiver;
}

static Value collection_get(Context *cx, const Args *args) {
    CollectionEntry *entry = collection_find(cx, TRY(this_collection(cx, args)), arg(args, 0));
    return entry ? entry->value : VALUE_UNDEFINED;
}

static Value collection_has(Context *cx, const Args *args) {
    return boolean_value(collection_find(cx, TRY(this_collection(cx, args)), arg(args, 0)));
}

static Value collection_remove(Context *cx, const Args *args) {
    return boolean_value(collection_delete(cx, TRY(this_collection(cx, args)), arg(args, 0)));
}

static Value collection_empty(Context *cx, const Args *args) {
    collection_clear(TRY(this_collection(cx, args)));
    return VALUE_UNDEFINED;
}

static Value collection_size(Context *cx, const Args *args) {
    return int_value((int32_t)TRY(this_collection(cx, args))->size);
}

/* The extra bit asks for the value to be computed. */
static Value collection_get_or_insert(Context *cx, const Args *args) {
    Collection *collection = TRY(this_collection(cx, args));
    Value key = arg(args, 0), value = arg(args, 1);
    bool is_computed = callee_variant(args) >> EXTRA_SHIFT;
    TRY(require_key(cx, callee_variant(args), key));
    if (is_computed) TRY(require_callable(cx, value));
    CollectionEntry *entry = collection_find(cx, collection, key);
    if (entry) return entry->value;
    if (is_computed)
        value = TRY(call(cx, value, VALUE_UNDEFINED, VALUES(key == double_value(-0.0) ? int_value(0) : key)));
    TRY(collection_set(cx, collection, key, value));
    return value;
}

static Value collection_for_each(Context *cx, const Args *args) {
    Collection *collection = TRY(this_collection(cx, args));
    Value callback = TRY(require_callable(cx, arg(args, 0)));
    CollectionCursor cursor = {0};
    for (CollectionEntry *entry; (entry = collection_next(collection, &cursor));) {
        Value value = callee_variant(args) & SET ? entry->key : entry->value;
        TRY(call(cx, callback, arg(args, 1), VALUES(value, entry->key, args->receiver)) && check_interrupt(cx));
    }
    return VALUE_UNDEFINED;
}

/* ---- Construction */

typedef struct Filling {
    Collection *collection;
    int family;
    Value adder;
    bool is_builtin;
} Filling;

static bool add_item(Context *cx, void *data, Value item) {
    Filling *filling = data;
    Value entry[] = {item, VALUE_UNDEFINED};
    bool is_set = filling->family & SET;
    if (!is_set) TRY(unpack_entry(cx, item, &entry[0], &entry[1]));
    if (!filling->is_builtin) return call(cx, filling->adder, cell_value(filling->collection), entry, is_set ? 1 : 2);
    return require_key(cx, filling->family, entry[0]) && collection_set(cx, filling->collection, entry[0], entry[1]);
}

static Value construct_collection(Context *cx, const Args *args, int family, Intrinsic prototype) {
    bool is_usual = !(family & WEAK) && args->new_target == cell_value(args->callee);
    Filling filling = {.family = family};
    filling.collection = is_usual ? (family & SET ? set_new : map_new)(cx)
                                  : TRY(construct_instance(cx, args, classes[family], prototype));
    Value result = cell_value(filling.collection), items = arg(args, 0);
    if (is_nullish(items)) return result;
    Key name = family & SET ? ATOM(add) : ATOM(set);
    filling.adder = TRY(shared_get(cx, result, name));
    if (!is_callable(filling.adder))
        return throw_type_error(cx, "'%V' returned for property '%V' of object '%V' is not a function", filling.adder,
                                name, result);
    filling.is_builtin =
        is_native(filling.adder, collection_insert) && as_function(filling.adder)->function_template->variant == family;
    bool is_clone = filling.is_builtin && is_plain_collection(cx, items) && as_instance(items, classes[family]);
    TRY(is_clone ? collection_copy(cx, filling.collection, (Collection *)items)
                 : iterate_each(cx, items, add_item, &filling));
    return result;
}

static Value map_constructor(Context *cx, const Args *args) {
    return construct_collection(cx, args, MAP, INTRINSIC_MapPrototype);
}

static Value set_constructor(Context *cx, const Args *args) {
    return construct_collection(cx, args, SET, INTRINSIC_SetPrototype);
}

static Value weak_map_constructor(Context *cx, const Args *args) {
    return construct_collection(cx, args, WEAK_MAP, INTRINSIC_WeakMapPrototype);
}

static Value weak_set_constructor(Context *cx, const Args *args) {
    return construct_collection(cx, args, WEAK_SET, INTRINSIC_WeakSetPrototype);
}

static Value map_group_by(Context *cx, const Args *args) {
    return cell_value(group_by(cx, args, false));
}

/* The extra bits are an IterationKind. */
static Value collection_iterate(Context *cx, const Args *args) {
    return cell_value(collection_iterator_new(cx, TRY(this_collection(cx, args)), callee_variant(args) >> EXTRA_SHIFT));
}

/* clang-format off */
#define MEMBERSHIP_METHODS(family) \
    METHOD_VARIANT("has", collection_has, 1, family), \
    METHOD_VARIANT("delete", collection_remove, 1, family)
#define MAP_METHODS(family) \
    METHOD_VARIANT("get", collection_get, 1, family), \
    METHOD_VARIANT("set", collection_insert, 2, family), \
    METHOD_VARIANT("getOrInsert", collection_get_or_insert, 2, family), \
    METHOD_VARIANT("getOrInsertComputed", collection_get_or_insert, 2, (family) | 1 << EXTRA_SHIFT)
#define ITERABLE_METHODS(family) \
    METHOD_VARIANT("clear", collection_empty, 0, family), \
    METHOD_VARIANT("entries", collection_iterate, 0, (family) | ITERATE_ENTRIES << EXTRA_SHIFT), \
    METHOD_VARIANT("forEach", collection_for_each, 1, family), \
    GETTER_VARIANT("size", collection_size, family), \
    METHOD_VARIANT("values", collection_iterate, 0, (family) | ITERATE_VALUES << EXTRA_SHIFT)
/* clang-format on */

static const PropertySpec map_statics[] = {METHOD("groupBy", map_group_by, 2), SPECIES_GETTER, {0}};
static const PropertySpec set_statics[] = {SPECIES_GETTER, {0}};

static const PropertySpec map_methods[] = {
    MAP_METHODS(MAP),
    MEMBERSHIP_METHODS(MAP),
    ITERABLE_METHODS(MAP),
    METHOD_VARIANT("keys", collection_iterate, 0, MAP | ITERATE_KEYS << EXTRA_SHIFT),
    TO_STRING_TAG("Map"),
    ALIAS("@@iterator", "entries"),
    {0},
};

static const PropertySpec set_methods[] = {
    METHOD_VARIANT("add", collection_insert, 1, SET),
    MEMBERSHIP_METHODS(SET),
    ITERABLE_METHODS(SET),
    ALIAS("keys", "values"),
    METHOD_VARIANT("union", set_operation, 1, SET_UNION),
    METHOD_VARIANT("intersection", set_operation, 1, SET_INTERSECTION),
    METHOD_VARIANT("difference", set_operation, 1, SET_DIFFERENCE),
    METHOD_VARIANT("symmetricDifference", set_operation, 1, SET_SYMMETRIC_DIFFERENCE),
    METHOD_VARIANT("isSubsetOf", set_operation, 1, SET_IS_SUBSET),
    METHOD_VARIANT("isSupersetOf", set_operation, 1, SET_IS_SUPERSET),
    METHOD_VARIANT("isDisjointFrom", set_operation, 1, SET_IS_DISJOINT),
    TO_STRING_TAG("Set"),
    ALIAS("@@iterator", "values"),
    {0},
};

static const PropertySpec weak_map_methods[] = {
    MAP_METHODS(WEAK_MAP), MEMBERSHIP_METHODS(WEAK_MAP), TO_STRING_TAG("WeakMap"), {0}};
static const PropertySpec weak_set_methods[] = {
    METHOD_VARIANT("add", collection_insert, 1, WEAK_SET), MEMBERSHIP_METHODS(WEAK_SET), TO_STRING_TAG("WeakSet"), {0}};

DEFINE_CLASS(Map, map_constructor, 0, map_statics, map_methods);
DEFINE_CLASS(Set, set_constructor, 0, set_statics, set_methods);
DEFINE_CLASS(WeakMap, weak_map_constructor, 0, NULL, weak_map_methods);
DEFINE_CLASS(WeakSet, weak_set_constructor, 0, NULL, weak_set_methods);
DEFINE_ITERATOR_PROTOTYPE(MapIterator, "Map Iterator", map_iterator_next);
DEFINE_ITERATOR_PROTOTYPE(SetIterator, "Set Iterator", set_iterator_next);
