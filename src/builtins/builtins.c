#include "builtins/builtins.h"

#include "base/number.h"
#include "builtins/array.h"
#include "runtime/interpreter/cache.h"
#include "runtime/interpreter/collection_iterator.h"

#define AS_DECLARATION(name) extern const IntrinsicSpec name##_intrinsic;
#define AS_ENTRY(name) [INTRINSIC_##name] = &name##_intrinsic,
INTRINSICS(AS_DECLARATION)
const IntrinsicSpec *const intrinsic_specs[INTRINSIC_COUNT] = {INTRINSICS(AS_ENTRY)};

Value throw_incompatible_receiver(Context *cx, const Args *args, const char *type) {
    const char *name = TRY(string_to_utf8(cx, as_string(callee_name(args)), NULL));
    int prefix = !strncmp(name, "get ", 4) || !strncmp(name, "set ", 4) ? 4 : 0;
    return throw_type_error(cx, "Method %.*s%s.prototype.%s called on incompatible receiver %V", prefix, name, type,
                            name + prefix, args->receiver);
}

Value throw_not_a(Context *cx, Value value, const char *what) {
    if (is_object(value)) return throw_type_error(cx, "%s is not %s", is_callable(value) ? "function" : "object", what);
    if (is_string(value)) return throw_type_error(cx, "string \"%V\" is not %s", value, what);
    const char *type = is_number(value) ? "number " : is_boolean(value) ? "boolean " : is_null(value) ? "object " : "";
    return throw_type_error(cx, "%s%V is not %s", type, value, what);
}

Value throw_not_iterable(Context *cx, Value value) {
    return throw_not_a(cx, value, "iterable (cannot read property Symbol(Symbol.iterator))");
}

Object *this_object(Context *cx, const Args *args, const char *type) {
    return as_object(is_object(args->receiver) ? args->receiver : throw_incompatible_receiver(cx, args, type));
}

Value this_primitive(Context *cx, const Args *args, bool (*is_wanted)(Value), const char *type) {
    Value value = is_object(args->receiver) ? unwrap_primitive(args->receiver) : args->receiver;
    if (is_wanted(value)) return value;
    return throw_type_error(cx, "%s.prototype.%V requires that 'this' be a %s", type, callee_name(args), type);
}

bool require_new(Context *cx, const Args *args) {
    return !is_undefined(args->new_target) || throw_type_error(cx, "Constructor %V requires 'new'", callee_name(args));
}

void *construct_instance(Context *cx, const Args *args, const ObjectClass *class, Intrinsic fallback) {
    TRY(require_new(cx, args));
    return object_create_from(cx, class, args->new_target, fallback);
}

Value wrap_if_constructing(Context *cx, const Args *args, Value primitive, Intrinsic fallback) {
    if (is_undefined(args->new_target)) return primitive;
    return cell_value(wrapper_new(cx, primitive, TRY(prototype_from_constructor(cx, args->new_target, fallback))));
}

Value get_option(Context *cx, Value options, Key key) {
    if (is_undefined(options)) return options;
    if (!is_object(options)) return throw_type_error(cx, "Options must be an object, not %V", options);
    return object_get(cx, as_object(options), key);
}

void append_number(StringBuilder *builder, Value number) {
    char spare[32];
    bool in_place = !builder->wide && builder->capacity - builder->length >= sizeof spare;
    char *text = in_place ? (char *)builder->data + builder->length : spare;
    size_t length = is_int(number) && as_int(number) >= 0 ? number_format_unsigned((uint32_t)number, text)
                                                          : number_format(as_number(number), text);
    if (in_place) {
        builder->length += (uint32_t)length;
    } else {
        builder_append_chars(builder, (Chars){.data = text, .length = (uint32_t)length});
    }
}

bool string_is(Context *cx, Value value, const char *ascii) {
    return is_string(value) && chars_equal(string_chars(cx, as_string(value)), chars_from_ascii(ascii));
}

Value return_receiver(Context *cx, const Args *args) {
    return args->receiver;
}

bool iterate_each(Context *cx, Value iterable, bool (*visit)(Context *, void *, Value), void *data) {
    Iterator iterator;
    if (is_plain_array(cx, iterable) || is_plain_collection(cx, iterable) || has_kind(iterable, KIND_GENERATOR)) {
        TRY(iterator_open(cx, iterable, &iterator));
    } else {
        Value method = is_nullish(iterable) ? iterable : TRY(shared_get(cx, iterable, SYMBOL(iterator)));
        TRY(is_callable(method) ? iterator_from_method(cx, iterable, method, &iterator)
                                : throw_not_iterable(cx, iterable));
        iterator.next = iterator_shortcut(cx, &iterator);
    }
    for (Value value; (value = TRY(iterator_step(cx, &iterator))) != VALUE_DONE;) {
        if (!visit(cx, data, value) || !check_interrupt(cx)) return iterator_close_throwing(cx, &iterator);
    }
    return true;
}

bool unpack_entry(Context *cx, Value entry, Value *key, Value *value) {
    if (!is_object(entry)) return throw_type_error(cx, "Iterator value %V is not an entry object", entry);
    *key = TRY(element_get(cx, as_object(entry), 0));
    *value = TRY(element_get(cx, as_object(entry), 1));
    return true;
}

typedef struct Grouping {
    Collection *groups;
    Value callback;
    int64_t index;
    bool keys_are_properties;
} Grouping;

static bool add_to_group(Context *cx, void *data, Value value) {
    Grouping *grouping = data;
    Value key = TRY(call(cx, grouping->callback, VALUE_UNDEFINED, VALUES(value, int64_value(grouping->index++))));
    if (grouping->keys_are_properties) key = TRY(to_key(cx, key));
    CollectionEntry *entry = collection_find(cx, grouping->groups, key);
    if (entry) return array_push(cx, as_array(entry->value), value);
    return collection_set(cx, grouping->groups, key, cell_value(array_from(cx, VALUES(value))));
}

Collection *group_by(Context *cx, const Args *args, bool keys_are_properties) {
    if (is_nullish(arg(args, 0)))
        FAIL(throw_type_error(cx, "%s.groupBy called on null or undefined", keys_are_properties ? "Object" : "Map"));
    Grouping grouping = {map_new(cx), TRY(require_callable(cx, arg(args, 1))), 0, keys_are_properties};
    TRY(iterate_each(cx, arg(args, 0), add_to_group, &grouping));
    return grouping.groups;
}
