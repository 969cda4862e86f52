/* Proxy, and the internal methods of its instances. */
#include "builtins/builtins.h"
#include "runtime/object/collection.h"

/* A trap can revoke its proxy, so each method works on this copy. */
typedef struct Trap {
    Key name;
    Value function; /* undefined if the handler has none */
    Object *target, *handler;
} Trap;

static bool find_trap(Context *cx, Object *object, Key name, Trap *trap) {
    Proxy *proxy = (Proxy *)object;
    TRY(check_stack(cx));
    if (!proxy->handler) return throw_type_error(cx, "Cannot perform '%V' on a proxy that has been revoked", name);
    *trap = (Trap){.name = name, .target = proxy->target, .handler = proxy->handler};
    trap->function = TRY(get_method(cx, cell_value(trap->handler), name));
    return true;
}

/* The target is always the first argument. */
#define CALL_TRAP(cx, trap, ...) \
    call(cx, (trap).function, cell_value((trap).handler), VALUES(cell_value((trap).target), __VA_ARGS__))

static Value violation(Context *cx, const Trap *trap, const char *format, Key key) {
    return throw_type_error(cx, "'%V' on proxy: %V", trap->name, cell_value(TRY(string_format(cx, format, key))));
}

static Value proxy_get_prototype(Context *cx, Object *proxy) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(getPrototypeOf), &trap));
    if (is_undefined(trap.function)) return object_get_prototype(cx, trap.target);
    Value prototype = TRY(CALL_TRAP(cx, trap));
    if (!is_object(prototype) && !is_null(prototype))
        return violation(cx, &trap, "trap returned neither object nor null", 0);
    if (is_true(TRY(object_is_extensible(cx, trap.target))) || prototype == TRY(object_get_prototype(cx, trap.target)))
        return prototype;
    return violation(cx, &trap, "proxy target is non-extensible but the trap did not return its actual prototype", 0);
}

static Value proxy_set_prototype(Context *cx, Object *proxy, Object *prototype) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(setPrototypeOf), &trap));
    if (is_undefined(trap.function)) return object_set_prototype(cx, trap.target, prototype);
    Value value = prototype ? cell_value(prototype) : VALUE_NULL;
    if (!to_boolean(TRY(CALL_TRAP(cx, trap, value)))) return VALUE_FALSE;
    if (is_true(TRY(object_is_extensible(cx, trap.target))) || value == TRY(object_get_prototype(cx, trap.target)))
        return VALUE_TRUE;
    return violation(cx, &trap, "trap returned truish for setting a new prototype on the non-extensible proxy target",
                     0);
}

static Value proxy_is_extensible(Context *cx, Object *proxy) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(isExtensible), &trap));
    if (is_undefined(trap.function)) return object_is_extensible(cx, trap.target);
    Value answer = boolean_value(to_boolean(TRY(CALL_TRAP(cx, trap)))),
          truth = TRY(object_is_extensible(cx, trap.target));
    if (answer == truth) return answer;
    return violation(cx, &trap, "trap result does not reflect extensibility of proxy target (which is '%V')", truth);
}

static Value proxy_prevent_extensions(Context *cx, Object *proxy) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(preventExtensions), &trap));
    if (is_undefined(trap.function)) return object_prevent_extensions(cx, trap.target);
    if (!to_boolean(TRY(CALL_TRAP(cx, trap)))) return VALUE_FALSE;
    if (!is_true(TRY(object_is_extensible(cx, trap.target)))) return VALUE_TRUE;
    return violation(cx, &trap, "trap returned truish but the proxy target is extensible", 0);
}

/* A trap may deny or delete a property only if the target could really lose it. */
static bool check_removable(Context *cx, const Trap *trap, Key key, const Descriptor *own) {
    if (!(own->attributes & CONFIGURABLE))
        return violation(cx, trap, "trap hid property '%V' which exists in the proxy target as non-configurable", key);
    return is_true(TRY(object_is_extensible(cx, trap->target))) ||
           violation(cx, trap, "trap hid property '%V' but the proxy target is not extensible", key);
}

static bool check_absence(Context *cx, const Trap *trap, Key key) {
    Descriptor own;
    return !is_true(TRY(object_get_own(cx, trap->target, key, &own))) || check_removable(cx, trap, key, &own);
}

/* `own` is NULL if the target lacks the property. */
static bool check_descriptor(Context *cx, const Trap *trap, Key key, const Descriptor *claimed, const Descriptor *own,
                             bool extensible) {
    if (!is_compatible_descriptor(cx, extensible, claimed, own))
        return violation(
            cx, trap, "trap accepted a descriptor for property '%V' that is incompatible with the proxy target", key);
    uint8_t denied = claimed->has & ~claimed->attributes;
    if ((denied & CONFIGURABLE) && (!own || (own->attributes & CONFIGURABLE)))
        return violation(cx, trap,
                         "trap reported non-configurability for property '%V' which is either non-existent or "
                         "configurable in the proxy target",
                         key);
    if ((denied & WRITABLE) && own && (own->attributes & HIDDEN) == WRITABLE)
        return violation(
            cx, trap,
            "trap reported property '%V' as non-writable, but it is non-configurable and writable in the proxy target",
            key);
    return true;
}

static Value proxy_get_own(Context *cx, Object *proxy, Key key, Descriptor *out) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(getOwnPropertyDescriptor), &trap));
    if (is_undefined(trap.function)) return object_get_own(cx, trap.target, key, out);
    Value result = TRY(CALL_TRAP(cx, trap, key_to_value(cx, key)));
    if (is_undefined(result)) return check_absence(cx, &trap, key) ? VALUE_FALSE : EXCEPTION;
    if (!is_object(result))
        return violation(cx, &trap, "trap returned neither object nor undefined for property '%V'", key);
    Descriptor own;
    bool exists = is_true(TRY(object_get_own(cx, trap.target, key, &own)));
    bool extensible = is_true(TRY(object_is_extensible(cx, trap.target)));
    TRY(to_descriptor(cx, result, out));
    *out = out->attributes & ACCESSOR ? accessor_descriptor(out->getter, out->setter, out->attributes)
                                      : data_descriptor(out->value, out->attributes);
    TRY(check_descriptor(cx, &trap, key, out, exists ? &own : NULL, extensible));
    return VALUE_TRUE;
}

static Value proxy_define_own(Context *cx, Object *proxy, Key key, const Descriptor *descriptor) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(defineProperty), &trap));
    if (is_undefined(trap.function)) return object_try_define(cx, trap.target, key, descriptor);
    if (!to_boolean(TRY(CALL_TRAP(cx, trap, key_to_value(cx, key), from_descriptor(cx, descriptor)))))
        return VALUE_FALSE;
    Descriptor own;
    bool exists = is_true(TRY(object_get_own(cx, trap.target, key, &own)));
    bool extensible = is_true(TRY(object_is_extensible(cx, trap.target)));
    TRY(check_descriptor(cx, &trap, key, descriptor, exists ? &own : NULL, extensible));
    return VALUE_TRUE;
}

static Value proxy_has(Context *cx, Object *proxy, Key key) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(has), &trap));
    if (is_undefined(trap.function)) return object_has(cx, trap.target, key);
    if (to_boolean(TRY(CALL_TRAP(cx, trap, key_to_value(cx, key))))) return VALUE_TRUE;
    return check_absence(cx, &trap, key) ? VALUE_FALSE : EXCEPTION;
}

/* Whether `value` may be read from, or written to, a property of the target that can no longer change. */
static bool check_fixed_value(Context *cx, const Trap *trap, Key key, Value value, bool is_write) {
    const Shape *shape = object_shape(trap->target);
    if (!shape->class->exotic && !shape_is(shape, SHAPE_HAS_SPECIAL | SHAPE_FRESH)) return true;
    Descriptor own;
    if (!is_true(TRY(object_get_own(cx, trap->target, key, &own))) || (own.attributes & HIDDEN)) return true;
    if (!(own.attributes & ACCESSOR)) {
        return same_value(cx, value, own.value) ||
               violation(cx, trap,
                         "property '%V' is a read-only and non-configurable data property on the proxy target "
                         "but the proxy did not keep its actual value",
                         key);
    }
    if (is_write ? !is_undefined(own.setter) : !is_undefined(own.getter) || is_undefined(value)) return true;
    return violation(
        cx, trap,
        "property '%V' is a non-configurable accessor property on the proxy target without a function for this access",
        key);
}

static Value proxy_get(Context *cx, Object *proxy, Key key, Value receiver) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(get), &trap));
    if (is_undefined(trap.function)) return object_get_for(cx, trap.target, key, receiver);
    Value value = TRY(CALL_TRAP(cx, trap, key_to_value(cx, key), receiver));
    TRY(check_fixed_value(cx, &trap, key, value, false));
    return value;
}

static Value proxy_set(Context *cx, Object *proxy, Key key, Value value, Value receiver) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(set), &trap));
    if (is_undefined(trap.function)) return object_try_set(cx, trap.target, key, value, receiver);
    if (!to_boolean(TRY(CALL_TRAP(cx, trap, key_to_value(cx, key), value, receiver)))) return VALUE_FALSE;
    TRY(check_fixed_value(cx, &trap, key, value, true));
    return VALUE_TRUE;
}

static Value proxy_remove(Context *cx, Object *proxy, Key key) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(deleteProperty), &trap));
    if (is_undefined(trap.function)) return object_try_delete(cx, trap.target, key);
    if (!to_boolean(TRY(CALL_TRAP(cx, trap, key_to_value(cx, key))))) return VALUE_FALSE;
    TRY(check_absence(cx, &trap, key));
    return VALUE_TRUE;
}

/* Spec: CreateListFromArrayLike, for property keys. */
static Array *list_keys(Context *cx, Value value) {
    if (!is_object(value)) FAIL(throw_type_error(cx, "CreateListFromArrayLike called on non-object"));
    int64_t length;
    TRY(length_of_array_like(cx, as_object(value), &length));
    Array *keys = array_new(cx, 0);
    for (int64_t i = 0; i < length; i++) {
        Value name = TRY(object_get_index(cx, as_object(value), i));
        if (!is_string(name) && !is_symbol(name)) FAIL(throw_type_error(cx, "%V is not a valid property name", name));
        TRY(array_push(cx, keys, TRY(to_key(cx, name))));
    }
    return keys;
}

static Array *proxy_own_keys(Context *cx, Object *proxy) {
    Trap trap;
    TRY(find_trap(cx, proxy, ATOM(ownKeys), &trap));
    if (is_undefined(trap.function)) return object_own_keys(cx, trap.target);
    Array *keys = TRY(list_keys(cx, TRY(CALL_TRAP(cx, trap))));
    Collection *reported = set_new(cx);
    for (uint32_t i = 0; i < keys->length; i++) {
        TRY(collection_set(cx, reported, keys->items[i], VALUE_UNDEFINED));
        if (reported->size == i) FAIL(violation(cx, &trap, "trap returned duplicate entries: '%V'", keys->items[i]));
    }
    bool extensible = is_true(TRY(object_is_extensible(cx, trap.target)));
    Array *actual = TRY(object_own_keys(cx, trap.target));
    Key missing = 0;
    for (uint32_t i = 0; i < actual->length; i++) {
        Descriptor own;
        bool is_fixed =
            is_true(TRY(object_get_own(cx, trap.target, actual->items[i], &own))) && !(own.attributes & CONFIGURABLE);
        if ((is_fixed || !extensible) && !missing && !collection_find(cx, reported, actual->items[i]))
            missing = actual->items[i];
    }
    if (missing) FAIL(violation(cx, &trap, "trap result did not include '%V'", missing));
    if (!extensible && keys->length != actual->length)
        FAIL(violation(cx, &trap, "trap returned extra keys but proxy target is non-extensible", 0));
    return keys;
}

static Value proxy_call(Context *cx, const Args *args) {
    bool constructs = !is_undefined(args->new_target);
    Trap trap;
    TRY(find_trap(cx, &args->callee->object, constructs ? ATOM(construct) : ATOM(apply), &trap));
    if (is_undefined(trap.function)) {
        if (constructs) return construct(cx, cell_value(trap.target), args->new_target, args->values, args->count);
        return call(cx, cell_value(trap.target), args->receiver, args->values, args->count);
    }
    Value list = cell_value(TRY(array_from(cx, args->values, args->count)));
    if (!constructs) return CALL_TRAP(cx, trap, args->receiver, list);
    Value result = TRY(CALL_TRAP(cx, trap, list, args->new_target));
    return is_object(result) ? result : throw_type_error(cx, "proxy [[Construct]] must return an object");
}

static const ExoticOps proxy_ops = {
    .get_own = proxy_get_own,
    .define_own = proxy_define_own,
    .has = proxy_has,
    .get = proxy_get,
    .set = proxy_set,
    .remove = proxy_remove,
    .own_keys = proxy_own_keys,
    .get_prototype = proxy_get_prototype,
    .set_prototype = proxy_set_prototype,
    .is_extensible = proxy_is_extensible,
    .prevent_extensions = proxy_prevent_extensions,
};

static const ObjectClass proxy_class = {"Object", KIND_PROXY, 3, sizeof(Proxy), .exotic = &proxy_ops};
static const ObjectClass callable_proxy_class = {"Function", KIND_CALLABLE_PROXY, 3, sizeof(Proxy),
                                                 .exotic = &proxy_ops};

/* Spec: ProxyCreate */
static Value proxy_create(Context *cx, Value target, Value handler) {
    if (!is_object(target) || !is_object(handler))
        return throw_type_error(cx, "Cannot create proxy with a non-object as target or handler");
    uint16_t flags = is_constructor(target) ? FUNCTION_CONSTRUCTOR : 0;
    FunctionTemplate *function_template =
        is_callable(target) ? function_template_new(cx, proxy_call, cell_value(EMPTY_STRING), 0, flags) : NULL;
    Proxy *proxy = object_create(cx, function_template ? &callable_proxy_class : &proxy_class, NULL);
    proxy->function_template = function_template;
    proxy->target = as_object(target);
    proxy->handler = as_object(handler);
    return cell_value(proxy);
}

static Value proxy_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    return proxy_create(cx, arg(args, 0), arg(args, 1));
}

static Value proxy_revoke(Context *cx, const Args *args) {
    Proxy *proxy = (Proxy *)args->callee->captured[0];
    proxy->target = proxy->handler = NULL;
    return VALUE_UNDEFINED;
}

static Value proxy_revocable(Context *cx, const Args *args) {
    Value proxy = TRY(proxy_create(cx, arg(args, 0), arg(args, 1)));
    Object *result = object_new(cx);
    object_add(cx, result, ATOM(proxy), proxy, PLAIN);
    object_add(cx, result, ATOM(revoke), cell_value(closure_new(cx, proxy_revoke, 0, VALUES(proxy))), PLAIN);
    return cell_value(result);
}

static const PropertySpec statics[] = {METHOD("revocable", proxy_revocable, 2), {0}};

const IntrinsicSpec Proxy_intrinsic = {"Proxy", .native = proxy_constructor, .length = 2, .is_constructor = true,
                                       .properties = statics};
