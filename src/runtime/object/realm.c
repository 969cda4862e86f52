/* runtime/object/realm.c: realms, and making their intrinsics from const tables as they are first needed. */
#include "runtime/async/promise.h"
#include "runtime/interpreter/collection_iterator.h"
#include "runtime/object/function.h"
#include "runtime/object/layout.h"
#include "runtime/object/watch.h"

static_assert(INTRINSIC_COUNT <= UINT8_MAX, "Shape.intrinsic is one byte");

static Value make_function(Context *cx, const PropertySpec *row, Native entry, Key key, const char *prefix,
                           uint32_t length) {
    if (!entry) return VALUE_UNDEFINED;
    FunctionTemplate *function_template =
        function_template_new(cx, entry, cell_value(function_name_for_key(cx, key, prefix)), length, 0);
    function_template->variant = row->variant;
    return cell_value(function_from_template(cx, function_template, 0));
}

static Value make_value(Context *cx, const PropertySpec *row, Key key) {
    switch ((PropertySpecKind)row->kind) {
    case SPEC_METHOD: return make_function(cx, row, row->native, key, NULL, row->length);
    case SPEC_ACCESSOR:
        return cell_value(accessor_new(cx, make_function(cx, row, row->native, key, "get", 0),
                                       make_function(cx, row, row->setter, key, "set", 1)));
    case SPEC_NUMBER: return number_value(row->number);
    case SPEC_STRING: return cell_value(string_from_c(cx, row->text));
    case SPEC_INTRINSIC: return cell_value(realm_intrinsic(cx, cx->realm, row->intrinsic));
    case SPEC_LAZY: return row->make(cx, row);
    default: UNREACHABLE();
    }
}

/* Looks the key up afresh, since making the value may have changed the object, or even this property. */
static Property settle_lazy(Context *cx, Object *object, Key key, Value value) {
    Property property = shape_find(cx, object_shape(object), key);
    if (property.attributes & LAZY) {
        shape_keys(cx, object_shape(object)).attributes[property.slot] = property.attributes &= ~LAZY;
        store(cx, object, object_slot(object, property.slot), value);
    }
    return property;
}

Property object_make_lazy(Context *cx, Object *object, Key key, Property property) {
    Realm *caller = cx->realm;
    cx->realm = (Realm *)object_shape(object)->key;
    Value value = make_value(cx, (const PropertySpec *)*object_slot(object, property.slot), key);
    cx->realm = caller;
    return value ? settle_lazy(cx, object, key, value) : (Property){-2, 0};
}

static void add_lazy(Context *cx, Object *object, Key key, const PropertySpec *row, uint8_t attributes) {
    object_add(cx, object, key, (Value)row, attributes | LAZY);
    Shape *shape = object_shape(object);
    store(cx, shape, &shape->key, cell_value(cx->realm));
}

void object_install(Context *cx, Object *object, const PropertySpec *table) {
    uint32_t count = 0;
    while (table[count].name) count++;
    if (!dictionary_reserve(cx, layout_own_dictionary(cx, object, SHAPE_CACHED_ABSENT), count)) return;
    for (const PropertySpec *row = table; row->name; row++) {
        Key key = key_from_c(cx, row->name);
        add_lazy(cx, object, key, row, row->attributes);
    }
    /* An alias cannot wait, as its original may be overwritten. */
    for (const PropertySpec *row = table; row->name; row++) {
        if (row->kind != SPEC_ALIAS) continue;
        Value original = object_peek(cx, object, key_from_c(cx, row->text));
        settle_lazy(cx, object, key_from_c(cx, row->name), original);
    }
}

#define AS_LINK(id) INTRINSIC_PROPERTY(NULL, id, 0),
/* Rows that stand for each intrinsic, so that a constructor and its prototype need not be made together. */
static const PropertySpec links[INTRINSIC_COUNT] = {{0}, INTRINSICS(AS_LINK)};

static Object *allocate_from_spec(Context *cx, const IntrinsicSpec *spec) {
    Intrinsic parent_id = spec->parent   ? spec->parent
                          : spec->native ? INTRINSIC_FunctionPrototype
                                         : INTRINSIC_ObjectPrototype;
    Object *parent = spec->has_null_parent ? NULL : realm_intrinsic(cx, cx->realm, parent_id);
    if (spec->create) return spec->create(cx, parent);
    if (!spec->native) return object_from_shape(cx, shape_root(cx, &plain_class, parent, 0), NULL);
    uint16_t flags = spec->is_constructor || spec->prototype ? FUNCTION_CONSTRUCTOR : 0;
    FunctionTemplate *function_template =
        function_template_new(cx, spec->native, cell_value(string_from_c(cx, spec->name)), spec->length, flags);
    function_template->variant = spec->variant;
    return &function_alloc(cx, fresh_function_shape(cx, parent), function_template, 0)->object;
}

static void fill_from_spec(Context *cx, Object *object, const IntrinsicSpec *spec) {
    if (spec->prototype) add_lazy(cx, object, ATOM(prototype), &links[spec->prototype], 0);
    if (spec->constructor) add_lazy(cx, object, ATOM(constructor), &links[spec->constructor], HIDDEN);
    if (spec->properties) object_install(cx, object, spec->properties);
}

Object *object_from_spec(Context *cx, const IntrinsicSpec *spec) {
    Object *object = allocate_from_spec(cx, spec);
    fill_from_spec(cx, object, spec);
    return object;
}

Object *realm_create_intrinsic(Context *cx, Realm *realm, Intrinsic id) {
    Realm *caller = cx->realm;
    cx->realm = realm;
    Object *object = allocate_from_spec(cx, intrinsic_specs[id]);
    STORE(cx, realm, intrinsics[id], object);
    fill_from_spec(cx, object, intrinsic_specs[id]);
    if (object_watch(cx, object)) {
        Shape *shape = object_shape(object);
        shape->intrinsic = (uint8_t)id;
        store(cx, shape, &shape->key, cell_value(realm));
    }
    cx->realm = caller;
    return object;
}

Realm *realm_new(Context *cx) {
    if (cx->has_realm) watch_lose(cx, PROTECTOR_ONE_REALM);
    cx->has_realm = true;
    Realm *realm = heap_alloc(&cx->heap, sizeof(Realm), KIND_REALM);
    realm->protectors = REALM_PROTECTORS;
    STORE(cx, realm, global, realm_intrinsic(cx, realm, INTRINSIC_Global));
    STORE(cx, realm, lexicals, (Object *)object_from_shape(cx, shape_root(cx, &plain_class, NULL, 0), NULL));
    TRY(object_add(cx, realm->global, ATOM(globalThis), cell_value(realm->global), HIDDEN));
    if (cx->options.lacks_webassembly) TRY(object_delete(cx, realm->global, key_from_c(cx, "WebAssembly")));
    TRY(object_watch(cx, realm->lexicals));
    return realm;
}

Shape *fresh_function_shape(Context *cx, Object *prototype) {
    return shape_with_flag(cx, shape_root(cx, &function_class, prototype, 0), SHAPE_FRESH);
}

Value realm_callee_trap(Context *cx) {
    Value *slot = &cx->realm->slots[REALM_CALLEE_TRAP];
    Value thrower = cell_value(INTRINSIC(cx, ThrowTypeError));
    if (!*slot) store(cx, cx->realm, slot, cell_value(accessor_new(cx, thrower, thrower)));
    return *slot;
}

static Shape *arguments_shape(Context *cx, uint8_t callee_attributes) {
    Shape *shape = shape_root(cx, &arguments_class, INTRINSIC(cx, ObjectPrototype), 4);
    shape = shape_add(cx, shape, ATOM(length), HIDDEN);
    return shape_add(cx, shape_add(cx, shape, ATOM(callee), callee_attributes), SYMBOL(iterator), HIDDEN);
}

static Shape *make_common_shape(Context *cx, CommonShape id) {
    switch (id) {
    case SHAPE_OBJECT: return shape_for_keys(cx, NULL, 0);
    case SHAPE_ARRAY: return shape_root(cx, &array_class, INTRINSIC(cx, ArrayPrototype), 0);
    case SHAPE_SLOPPY_ARGUMENTS: return arguments_shape(cx, HIDDEN);
    case SHAPE_STRICT_ARGUMENTS: return arguments_shape(cx, ACCESSOR);
    case SHAPE_FUNCTION: return fresh_function_shape(cx, INTRINSIC(cx, FunctionPrototype));
    case SHAPE_ITERATOR_RESULT: return shape_for_keys(cx, VALUES(ATOM(value), ATOM(done)));
    case SHAPE_FULFILLED_ENTRY: return shape_for_keys(cx, VALUES(ATOM(status), ATOM(value)));
    case SHAPE_REJECTED_ENTRY: return shape_for_keys(cx, VALUES(ATOM(status), ATOM(reason)));
    case SHAPE_CAPABILITY: return shape_for_keys(cx, VALUES(ATOM(promise), ATOM(resolve), ATOM(reject)));
    case SHAPE_PROMISE: return shape_root(cx, &promise_class, INTRINSIC(cx, PromisePrototype), 0);
    case SHAPE_MAP: return shape_root(cx, &map_class, INTRINSIC(cx, MapPrototype), 0);
    case SHAPE_SET: return shape_root(cx, &set_class, INTRINSIC(cx, SetPrototype), 0);
    case SHAPE_MAP_ITERATOR: return shape_root(cx, &map_iterator_class, INTRINSIC(cx, MapIteratorPrototype), 0);
    case SHAPE_SET_ITERATOR: return shape_root(cx, &set_iterator_class, INTRINSIC(cx, SetIteratorPrototype), 0);
    case SHAPE_ARRAY_ITERATOR: return shape_root(cx, &array_iterator_class, INTRINSIC(cx, ArrayIteratorPrototype), 0);
    default: UNREACHABLE();
    }
}

Shape *realm_create_shape(Context *cx, CommonShape id) {
    STORE(cx, cx->realm, shapes[id], make_common_shape(cx, id));
    return cx->realm->shapes[id];
}
