/* builtins/builtins.h: what most builtins need. */
#pragma once

#include "runtime/interpreter/iterator.h"

/* From a look-up that found nothing, as distinct from finding undefined. */
#define VALUE_ABSENT VALUE_DONE

static inline Value callee_name(const Args *args) {
    return args->callee->function_template->name;
}

COLD Value throw_incompatible_receiver(Context *cx, const Args *args, const char *type);

/* Spec: RequireInternalSlot, of the receiver. */
static inline void *this_instance(Context *cx, const Args *args, const ObjectClass *class) {
    void *instance = as_instance(args->receiver, class);
    if (UNLIKELY(!instance)) throw_incompatible_receiver(cx, args, class->name);
    return instance;
}

/* The receiver, if it is an object. */
Object *this_object(Context *cx, const Args *args, const char *type);
/* Spec: ThisNumberValue and its kin. */
Value this_primitive(Context *cx, const Args *args, bool (*is_wanted)(Value), const char *type);

/* As V8 words it: `number 1 is not a function`. */
COLD Value throw_not_a(Context *cx, Value value, const char *what);
COLD Value throw_not_iterable(Context *cx, Value value);

/* Gives the value back. */
static inline Value require_callable(Context *cx, Value value) {
    return LIKELY(is_callable(value)) ? value : throw_not_a(cx, value, "a function");
}

[[nodiscard]] bool require_new(Context *cx, const Args *args);
/* Throws unless called with `new`, and then does OrdinaryCreateFromConstructor. */
void *construct_instance(Context *cx, const Args *args, const ObjectClass *class, Intrinsic fallback);
/* What String, Number and Boolean return: the primitive, or its wrapper when constructing. */
Value wrap_if_constructing(Context *cx, const Args *args, Value primitive, Intrinsic fallback);
/* Reads one option of an options bag, which may be undefined. Spec: GetOptionsObject, then Get. */
Value get_option(Context *cx, Value options, Key key);
void append_number(StringBuilder *builder, Value number);
bool string_is(Context *cx, Value value, const char *ascii);

static inline Value ascii_value(Context *cx, const char *text) {
    return cell_value(string_from_latin1(cx, text, strlen(text)));
}

/* For a step that reports success alone. */
static inline Value undefined_unless_failed(bool ok) {
    return ok ? VALUE_UNDEFINED : EXCEPTION;
}

static inline bool is_true(Value value) {
    return value == VALUE_TRUE;
}

Value return_receiver(Context *cx, const Args *args);
#define SPECIES_GETTER GETTER("@@species", return_receiver)

/* Calls `visit` with each value, and closes the iterator if that fails. */
bool iterate_each(Context *cx, Value iterable, bool (*visit)(Context *cx, void *data, Value value), void *data);
/* The key and value of an entry, for AddEntriesFromIterable. */
[[nodiscard]] bool unpack_entry(Context *cx, Value entry, Value *key, Value *value);
/* Spec: GroupBy. Gives a Map of arrays. */
struct Collection *group_by(Context *cx, const Args *args, bool keys_are_properties);

/* Spec: ToPropertyDescriptor and FromPropertyDescriptor */
[[nodiscard]] bool to_descriptor(Context *cx, Value value, Descriptor *out);
Value from_descriptor(Context *cx, const Descriptor *descriptor);
/* [[GetOwnProperty]], as an object or undefined. */
Value describe_own_property(Context *cx, Object *object, Key key);
/* Spec: Object.prototype.toString */
Value object_to_string(Context *cx, const Args *args);

/* Defines `name_intrinsic` and `namePrototype_intrinsic`. What follows are more members of the prototype's spec. */
#define DEFINE_CLASS(name, function, count, statics, methods, ...)                                                  \
    const IntrinsicSpec name##_intrinsic = {#name, .native = function, .length = count,                             \
                                            .prototype = INTRINSIC_##name##Prototype, .properties = statics};       \
    const IntrinsicSpec name##Prototype_intrinsic = {#name, .constructor = INTRINSIC_##name, .properties = methods, \
                                                     __VA_ARGS__}

/* Defines the prototype of a built-in iterator. */
#define DEFINE_ITERATOR_PROTOTYPE(name, tag, next)                                                   \
    static const PropertySpec name##_methods[] = {METHOD("next", next, 0), TO_STRING_TAG(tag), {0}}; \
    const IntrinsicSpec name##Prototype_intrinsic = {tag, INTRINSIC_IteratorPrototype, .properties = name##_methods}
