/* Object and Object.prototype. */
#include "builtins/builtins.h"
#include "builtins/date.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/error.h"
#include "runtime/object/collection.h"
#include "runtime/object/regexp_object.h"

static Value object_constructor(Context *cx, const Args *args) {
    if (!is_undefined(args->new_target) && args->new_target != cell_value(args->callee))
        return cell_value(object_create_from(cx, &plain_class, args->new_target, INTRINSIC_ObjectPrototype));
    return cell_value(is_nullish(arg(args, 0)) ? object_new(cx) : to_object(cx, arg(args, 0)));
}

/* The value of an own enumerable property, or VALUE_ABSENT. */
static Value get_if_enumerable(Context *cx, Object *object, Key key) {
    Descriptor own;
    if (!is_true(TRY(object_get_own(cx, object, key, &own))) || !(own.attributes & ENUMERABLE)) return VALUE_ABSENT;
    return (own.attributes & ACCESSOR) || object_class(object)->exotic ? object_get(cx, object, key) : own.value;
}

typedef bool (*PropertyVisitor)(Context *cx, Object *target, Key key, Value value);

/* Visits each own enumerable property, in order. */
ALWAYS_INLINE bool each_enumerable(Context *cx, Object *source, bool with_symbols, PropertyVisitor visit,
                                   Object *target) {
    Shape *shape = object_shape(source);
    bool is_simple = source->cell.kind == KIND_OBJECT && !shape_is(shape, SHAPE_DICTIONARY | SHAPE_HAS_SPECIAL);
    Array *keys = TRY(is_simple ? object_enumerable_keys(cx, source) : object_own_keys(cx, source));
    for (uint32_t i = 0; i < keys->length; i++) {
        Key key = keys->items[i];
        if (!with_symbols && is_symbol(key)) continue;
        Value value = is_simple && object_shape(source) == shape ? *shape_slot(shape, source, i)
                                                                 : enumerated_value(cx, source, i, key);
        if (!value) value = TRY(get_if_enumerable(cx, source, key));
        if (value != VALUE_ABSENT) TRY(visit(cx, target, key, value));
    }
    return true;
}

static bool assign_property(Context *cx, Object *target, Key key, Value value) {
    return shared_set_computed(cx, cell_value(target), key, value, STORE_STRICT);
}

static Value object_assign(Context *cx, const Args *args) {
    Object *target = TRY(to_object(cx, arg(args, 0)));
    for (size_t i = 1; i < args->count; i++) {
        if (!is_nullish(args->values[i]))
            TRY(each_enumerable(cx, TRY(to_object(cx, args->values[i])), true, assign_property, target));
    }
    return cell_value(target);
}

static bool push_value(Context *cx, Object *list, Key key, Value value) {
    return array_push(cx, (Array *)list, value);
}

static bool push_entry(Context *cx, Object *list, Key key, Value value) {
    return array_push(cx, (Array *)list, array_pair(cx, key_to_value(cx, key), value));
}

static Value object_values_or_entries(Context *cx, const Args *args) {
    Object *source = TRY(to_object(cx, arg(args, 0)));
    Array *list = TRY(array_new(cx, object_shape(source)->count));
    TRY(each_enumerable(cx, source, false, callee_variant(args) == ITERATE_VALUES ? push_value : push_entry,
                        &list->object));
    return cell_value(list);
}

static Value object_keys(Context *cx, const Args *args) {
    Array *keys = TRY(object_enumerable_keys(cx, TRY(to_object(cx, arg(args, 0)))));
    return cell_value(array_from(cx, keys->items, keys->length));
}

/* Spec: GetOwnPropertyKeys. The variant is true for symbols. */
static Value object_own_names(Context *cx, const Args *args) {
    Array *keys = TRY(object_own_keys(cx, TRY(to_object(cx, arg(args, 0))))), *result = array_new(cx, 0);
    for (uint32_t i = 0; i < keys->length; i++) {
        if (is_symbol(keys->items[i]) == callee_variant(args))
            TRY(array_push(cx, result, key_to_value(cx, keys->items[i])));
    }
    return cell_value(result);
}

/* Adds the key, the descriptor's three values and its two masks to a list. */
static bool push_descriptor(Context *cx, Object *list, Key key, Value value) {
    Descriptor parsed;
    TRY(to_descriptor(cx, value, &parsed));
    const Value fields[] = {
        key, parsed.value, parsed.getter, parsed.setter, int_value(parsed.attributes), int_value(parsed.has)};
    for (size_t i = 0; i < COUNT_OF(fields); i++) TRY(array_push(cx, (Array *)list, fields[i]));
    return true;
}

/* Spec: ObjectDefineProperties */
static Value define_properties(Context *cx, Object *object, Value properties) {
    Array *list = array_new(cx, 0);
    TRY(each_enumerable(cx, TRY(to_object(cx, properties)), true, push_descriptor, &list->object));
    for (uint32_t i = 0; i < list->length; i += 6) {
        const Value *row = list->items + i;
        TRY(object_define(cx, object, row[0], &(Descriptor){row[1], row[2], row[3], (uint8_t)row[4], (uint8_t)row[5]}));
    }
    return cell_value(object);
}

static bool require_prototype(Context *cx, Value value) {
    return is_object(value) || is_null(value) ||
           throw_type_error(cx, "Object prototype may only be an Object or null: %V", value);
}

static Object *prototype_pointer(Value value) {
    return is_null(value) ? NULL : as_object(value);
}

static Value object_create_method(Context *cx, const Args *args) {
    TRY(require_prototype(cx, arg(args, 0)));
    Object *object = object_create(cx, &plain_class, prototype_pointer(arg(args, 0)));
    return is_undefined(arg(args, 1)) ? cell_value(object) : define_properties(cx, object, arg(args, 1));
}

static Object *require_target(Context *cx, const Args *args) {
    if (!is_object(arg(args, 0))) FAIL(throw_type_error(cx, "Object.%V called on non-object", callee_name(args)));
    return as_object(args->values[0]);
}

static Value object_define_properties(Context *cx, const Args *args) {
    return define_properties(cx, TRY(require_target(cx, args)), arg(args, 1));
}

static Value object_define_property(Context *cx, const Args *args) {
    Object *object = TRY(require_target(cx, args));
    Key key = TRY(to_key(cx, arg(args, 1)));
    Descriptor descriptor;
    TRY(to_descriptor(cx, arg(args, 2), &descriptor));
    TRY(object_define(cx, object, key, &descriptor));
    return cell_value(object);
}

/* The variant is true for frozen, and false for sealed. */
static Value object_restrict(Context *cx, const Args *args) {
    if (is_object(arg(args, 0))) TRY(object_set_integrity(cx, as_object(args->values[0]), callee_variant(args)));
    return arg(args, 0);
}

/* Spec: TestIntegrityLevel */
static Value object_is_restricted(Context *cx, const Args *args) {
    if (!is_object(arg(args, 0))) return VALUE_TRUE;
    Object *object = as_object(args->values[0]);
    if (is_true(TRY(object_is_extensible(cx, object)))) return VALUE_FALSE;
    Array *keys = TRY(object_own_keys(cx, object));
    uint8_t forbidden = callee_variant(args) ? CONFIGURABLE | WRITABLE : CONFIGURABLE;
    for (uint32_t i = 0; i < keys->length; i++) {
        Descriptor own;
        if (is_true(TRY(object_get_own(cx, object, keys->items[i], &own))) && (own.attributes & forbidden))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

static bool define_entry(Context *cx, void *object, Value entry) {
    Value key, value;
    TRY(unpack_entry(cx, entry, &key, &value));
    return shared_set_computed(cx, cell_value(object), TRY(to_key(cx, key)), value, STORE_DEFINE);
}

static Value object_from_entries(Context *cx, const Args *args) {
    Object *object = object_new(cx);
    TRY(iterate_each(cx, arg(args, 0), define_entry, object));
    return cell_value(object);
}

static Value object_get_descriptor(Context *cx, const Args *args) {
    Object *object = TRY(to_object(cx, arg(args, 0)));
    return describe_own_property(cx, object, TRY(to_key(cx, arg(args, 1))));
}

static Value object_get_descriptors(Context *cx, const Args *args) {
    Object *object = TRY(to_object(cx, arg(args, 0))), *result = object_new(cx);
    Array *keys = TRY(object_own_keys(cx, object));
    for (uint32_t i = 0; i < keys->length; i++) {
        Value descriptor = TRY(describe_own_property(cx, object, keys->items[i]));
        if (!is_undefined(descriptor)) TRY(object_define_value(cx, result, keys->items[i], descriptor, PLAIN));
    }
    return cell_value(result);
}

static Value object_get_prototype_of(Context *cx, const Args *args) {
    return object_get_prototype(cx, TRY(to_object(cx, arg(args, 0))));
}

static Value object_group_by(Context *cx, const Args *args) {
    Collection *groups = TRY(group_by(cx, args, true));
    Object *result = object_create(cx, &plain_class, NULL);
    CollectionCursor cursor = {0};
    for (CollectionEntry *entry; (entry = collection_next(groups, &cursor));)
        TRY(object_define_value(cx, result, entry->key, entry->value, PLAIN));
    return cell_value(result);
}

static Value object_has_own_method(Context *cx, const Args *args) {
    Object *object = TRY(to_object(cx, arg(args, 0)));
    return shared_has(cx, object, TRY(to_key(cx, arg(args, 1))), true);
}

static Value object_is(Context *cx, const Args *args) {
    return boolean_value(same_value(cx, arg(args, 0), arg(args, 1)));
}

static Value object_is_extensible_method(Context *cx, const Args *args) {
    return is_object(arg(args, 0)) ? object_is_extensible(cx, as_object(args->values[0])) : VALUE_FALSE;
}

static Value object_prevent_extensions_method(Context *cx, const Args *args) {
    Value value = arg(args, 0);
    if (!is_object(value) || is_true(TRY(object_prevent_extensions(cx, as_object(value))))) return value;
    return throw_type_error(cx, "Cannot prevent extensions");
}

static bool set_prototype(Context *cx, Value value, Value prototype) {
    if (!is_object(value) || is_true(TRY(object_set_prototype(cx, as_object(value), prototype_pointer(prototype)))))
        return true;
    if (is_proxy(value))
        return throw_type_error(cx, "'setPrototypeOf' on proxy: trap returned falsish for property 'undefined'");
    if (shape_is(object_shape(as_object(value)), SHAPE_NOT_EXTENSIBLE))
        return throw_type_error(cx, "%V is not extensible", value);
    if (as_object(value) == INTRINSIC(cx, ObjectPrototype))
        return throw_type_error(cx, "Immutable prototype object 'Object.prototype' cannot have their prototype set");
    return throw_type_error(cx, "Cyclic __proto__ value");
}

static Value object_set_prototype_of(Context *cx, const Args *args) {
    if (is_nullish(arg(args, 0))) return throw_type_error(cx, "Object.setPrototypeOf called on null or undefined");
    TRY(require_prototype(cx, arg(args, 1)));
    TRY(set_prototype(cx, args->values[0], args->values[1]));
    return args->values[0];
}

/* ---- Object.prototype */

static Value object_has_own_property(Context *cx, const Args *args) {
    Key key = TRY(to_key(cx, arg(args, 0)));
    return shared_has(cx, TRY(to_object(cx, args->receiver)), key, true);
}

static Value object_is_prototype_of(Context *cx, const Args *args) {
    Value value = arg(args, 0);
    if (!is_object(value)) return VALUE_FALSE;
    Value wanted = cell_value(TRY(to_object(cx, args->receiver)));
    do {
        TRY(check_interrupt(cx));
        value = TRY(object_get_prototype(cx, as_object(value)));
    } while (!is_null(value) && value != wanted);
    return boolean_value(value == wanted);
}

static Value object_property_is_enumerable(Context *cx, const Args *args) {
    Key key = TRY(to_key(cx, arg(args, 0)));
    Descriptor own;
    Value found = TRY(object_get_own(cx, TRY(to_object(cx, args->receiver)), key, &own));
    return boolean_value(is_true(found) && (own.attributes & ENUMERABLE));
}

static Value object_to_locale_string(Context *cx, const Args *args) {
    return invoke(cx, args->receiver, ATOM(toString), NULL, 0);
}

#define TAG(name)                                                         \
    __extension__({                                                       \
        static const String text = CONSTANT_STRING("[object " #name "]"); \
        cell_value(&text);                                                \
    })

static Value primitive_tag(Value value) {
    return is_string(value)    ? TAG(String)
           : is_number(value)  ? TAG(Number)
           : is_boolean(value) ? TAG(Boolean)
                               : TAG(Object);
}

static Value builtin_tag(Context *cx, Object *object) {
    Value value = cell_value(object);
    if (object->cell.kind == KIND_OBJECT) return TAG(Object);
    if (is_true(TRY(is_array(cx, value)))) return TAG(Array);
    if (is_callable(value)) return TAG(Function);
    const ObjectClass *class = object_class(object);
    if (class == &error_class) return TAG(Error);
    if (class == &date_class) return TAG(Date);
    if (class == &regexp_class) return TAG(RegExp);
    value = unwrap_primitive(value);
    if (!is_object(value)) return primitive_tag(value);
    return strcmp(class->name, arguments_class.name) ? TAG(Object) : TAG(Arguments);
}

Value object_to_string(Context *cx, const Args *args) {
    Value value = args->receiver;
    if (is_nullish(value)) return is_null(value) ? TAG(Null) : TAG(Undefined);
    Value text = is_object(value) ? TRY(builtin_tag(cx, as_object(value))) : primitive_tag(value);
    Value tag = TRY(shared_get(cx, cell_value(to_object(cx, value)), SYMBOL(toStringTag)));
    if (!is_string(tag)) return text;
    return cell_value(string_concat_all(cx, VALUES(ascii_value(cx, "[object "), tag, ascii_value(cx, "]"))));
}

static Value object_value_of(Context *cx, const Args *args) {
    return cell_value(to_object(cx, args->receiver));
}

static Value object_get_proto(Context *cx, const Args *args) {
    return object_get_prototype(cx, TRY(to_object(cx, args->receiver)));
}

static Value object_set_proto(Context *cx, const Args *args) {
    if (is_nullish(args->receiver))
        return throw_type_error(cx, "set Object.prototype.__proto__ called on null or undefined");
    Value prototype = arg(args, 0);
    if (is_object(prototype) || is_null(prototype)) TRY(set_prototype(cx, args->receiver, prototype));
    return VALUE_UNDEFINED;
}

/* The variant of these two is HAS_GETTER or HAS_SETTER. */
static Value object_define_accessor(Context *cx, const Args *args) {
    Object *object = TRY(to_object(cx, args->receiver));
    Value function = arg(args, 1);
    if (!is_callable(function))
        return throw_type_error(cx, "Object.prototype.%V: Expecting function", callee_name(args));
    bool is_getter = callee_variant(args) == HAS_GETTER;
    Descriptor descriptor = accessor_descriptor(is_getter ? function : VALUE_UNDEFINED,
                                                is_getter ? VALUE_UNDEFINED : function, ENUMERABLE | CONFIGURABLE);
    descriptor.has &= is_getter ? ~HAS_SETTER : ~HAS_GETTER;
    return undefined_unless_failed(object_define(cx, object, TRY(to_key(cx, arg(args, 0))), &descriptor));
}

static Value object_lookup_accessor(Context *cx, const Args *args) {
    Value holder = cell_value(TRY(to_object(cx, args->receiver)));
    Key key = TRY(to_key(cx, arg(args, 0)));
    for (; !is_null(holder); holder = TRY(object_get_prototype(cx, as_object(holder)))) {
        TRY(check_interrupt(cx));
        Descriptor own;
        if (!is_true(TRY(object_get_own(cx, as_object(holder), key, &own)))) continue;
        if (!(own.attributes & ACCESSOR)) break;
        return callee_variant(args) == HAS_GETTER ? own.getter : own.setter;
    }
    return VALUE_UNDEFINED;
}

static const PropertySpec statics[] = {
    METHOD("assign", object_assign, 2),
    METHOD("getOwnPropertyDescriptor", object_get_descriptor, 2),
    METHOD("getOwnPropertyDescriptors", object_get_descriptors, 1),
    METHOD_VARIANT("getOwnPropertyNames", object_own_names, 1, false),
    METHOD_VARIANT("getOwnPropertySymbols", object_own_names, 1, true),
    METHOD("hasOwn", object_has_own_method, 2),
    METHOD("is", object_is, 2),
    METHOD("preventExtensions", object_prevent_extensions_method, 1),
    METHOD_VARIANT("seal", object_restrict, 1, false),
    METHOD("create", object_create_method, 2),
    METHOD("defineProperties", object_define_properties, 2),
    METHOD("defineProperty", object_define_property, 3),
    METHOD_VARIANT("freeze", object_restrict, 1, true),
    METHOD("getPrototypeOf", object_get_prototype_of, 1),
    METHOD("setPrototypeOf", object_set_prototype_of, 2),
    METHOD("isExtensible", object_is_extensible_method, 1),
    METHOD_VARIANT("isFrozen", object_is_restricted, 1, true),
    METHOD_VARIANT("isSealed", object_is_restricted, 1, false),
    METHOD("keys", object_keys, 1),
    METHOD_VARIANT("entries", object_values_or_entries, 1, ITERATE_ENTRIES),
    METHOD("fromEntries", object_from_entries, 1),
    METHOD_VARIANT("values", object_values_or_entries, 1, ITERATE_VALUES),
    METHOD("groupBy", object_group_by, 2),
    {0},
};

static const PropertySpec methods[] = {
    METHOD_VARIANT("__defineGetter__", object_define_accessor, 2, HAS_GETTER),
    METHOD_VARIANT("__defineSetter__", object_define_accessor, 2, HAS_SETTER),
    METHOD("hasOwnProperty", object_has_own_property, 1),
    METHOD_VARIANT("__lookupGetter__", object_lookup_accessor, 1, HAS_GETTER),
    METHOD_VARIANT("__lookupSetter__", object_lookup_accessor, 1, HAS_SETTER),
    METHOD("isPrototypeOf", object_is_prototype_of, 1),
    METHOD("propertyIsEnumerable", object_property_is_enumerable, 1),
    METHOD("toString", object_to_string, 0),
    METHOD("valueOf", object_value_of, 0),
    GETTER_SETTER("__proto__", object_get_proto, object_set_proto),
    METHOD("toLocaleString", object_to_locale_string, 0),
    {0},
};

const IntrinsicSpec Object_intrinsic = {"Object", .native = object_constructor, .length = 1,
                                        .prototype = INTRINSIC_ObjectPrototype, .properties = statics};
const IntrinsicSpec ObjectPrototype_intrinsic = {"Object", .has_null_parent = true, .constructor = INTRINSIC_Object,
                                                 .properties = methods};
