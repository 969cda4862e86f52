/* The services of toLocaleString and similar methods. Creating one costs a hundred times as much as using it, so each
 * realm retains the most recent ones, keyed on the arguments. Arguments are cacheable if reading them runs no script.
 */
#include "builtins/intl/intl.h"

#include <stdlib.h>

constexpr size_t ENTRY_COUNT = 16;
constexpr size_t MAX_KEY_LENGTH = 48;

typedef struct CacheKey {
    size_t length;
    Value items[MAX_KEY_LENGTH];
} CacheKey;

static bool append_primitive(CacheKey *key, Value value) {
    if (is_object(value) || key->length == MAX_KEY_LENGTH) return false;
    key->items[key->length++] = value;
    return true;
}

/* Whether Object.prototype has no property that could be inherited as an option. */
static bool has_only_standard_keys(Context *cx, const Array *keys) {
    const Key standard[] = {ATOM(constructor),      ATOM(hasOwnProperty),   ATOM(isPrototypeOf),
                            ATOM(toLocaleString),   ATOM(toString),         ATOM(propertyIsEnumerable),
                            ATOM(valueOf),          ATOM(__proto__),        ATOM(__defineGetter__),
                            ATOM(__defineSetter__), ATOM(__lookupGetter__), ATOM(__lookupSetter__)};
    for (uint32_t i = 0; i < keys->length; i++) {
        size_t index = 0;
        while (index < COUNT_OF(standard) && standard[index] != keys->items[i]) index++;
        if (index == COUNT_OF(standard)) return false;
    }
    return true;
}

/* Appends the number of own properties, and then each key and value. Returns a boolean: whether all are primitive. */
static Value append_properties(Context *cx, CacheKey *key, Object *object, const Array *names) {
    if (!append_primitive(key, int_value((int32_t)names->length))) return VALUE_FALSE;
    for (uint32_t i = 0; i < names->length; i++) {
        Descriptor property;
        if (!is_true(TRY(object_get_own(cx, object, names->items[i], &property))) || !(property.has & HAS_VALUE) ||
            !append_primitive(key, names->items[i]) || !append_primitive(key, property.value))
            return VALUE_FALSE;
    }
    return VALUE_TRUE;
}

/* These two return a boolean: whether the argument is cacheable. Null items delimit a list of locales. */
static Value append_locales(Context *cx, CacheKey *key, Value locales) {
    if (is_undefined(locales) || is_string(locales)) return boolean_value(append_primitive(key, locales));
    Array *list = as_instance(locales, &array_class);
    if (!list || list->length > MAX_KEY_LENGTH || !append_primitive(key, VALUE_NULL)) return VALUE_FALSE;
    for (uint32_t i = 0; i < list->length; i++) {
        Descriptor element;
        if (!is_true(TRY(object_get_own(cx, as_object(locales), int_value((int32_t)i), &element))) ||
            !(element.has & HAS_VALUE) || !is_string(element.value) || !append_primitive(key, element.value))
            return VALUE_FALSE;
    }
    return boolean_value(append_primitive(key, VALUE_NULL));
}

static Value append_options(Context *cx, CacheKey *key, Value options) {
    if (is_undefined(options)) return VALUE_TRUE;
    Object *object = as_instance(options, &plain_class), *object_prototype = INTRINSIC(cx, ObjectPrototype);
    if (!object || TRY(object_get_prototype(cx, object)) != cell_value(object_prototype) ||
        !has_only_standard_keys(cx, TRY(object_own_keys(cx, object_prototype))))
        return VALUE_FALSE;
    return append_properties(cx, key, object, TRY(object_own_keys(cx, object)));
}

/* An entry is an array of a key's items and then the service. */
static bool matches_key(Context *cx, const Array *entry, const CacheKey *key) {
    if (!entry || entry->length != key->length + 1) return false;
    for (size_t i = 0; i < key->length; i++) {
        if (entry->items[i] != key->items[i] && !strict_equal(cx, entry->items[i], key->items[i])) return false;
    }
    return true;
}

/* Moves the entries before `index` back by one, overwriting the one at `index`, and stores `entry` first. */
static void store_first(Context *cx, Tuple *cache, size_t index, Value entry) {
    for (; index > 0; index--) store(cx, cache, &cache->items[index], cache->items[index - 1]);
    store(cx, cache, &cache->items[0], entry);
}

Service *service_cached(Context *cx, CachedService kind, ServiceMaker make, Value locales, Value options,
                        unsigned detail) {
    CacheKey key;
    const char *zone = kind >= CACHED_DATE ? getenv("TZ") : nullptr;
    key.items[0] = int_value((int32_t)kind);
    key.items[1] = zone ? TRY(ascii_value(cx, zone)) : VALUE_UNDEFINED;
    key.length = 2;
    if (!is_true(TRY(append_locales(cx, &key, locales))) || !is_true(TRY(append_options(cx, &key, options))) ||
        key.length == MAX_KEY_LENGTH)
        return make(cx, VALUE_UNDEFINED, locales, options, detail);

    Value *state = &cx->realm->slots[REALM_INTL];
    if (!*state) store(cx, cx->realm, state, cell_value(tuple_new(cx, ENTRY_COUNT)));
    Tuple *cache = (Tuple *)*state;
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        Array *entry = (Array *)cache->items[i];
        if (!matches_key(cx, entry, &key)) continue;
        if (i > 0) store_first(cx, cache, i, cell_value(entry));
        return (Service *)entry->items[key.length];
    }
    Service *service = TRY(make(cx, VALUE_UNDEFINED, locales, options, detail));
    key.items[key.length] = cell_value(service);
    store_first(cx, cache, ENTRY_COUNT - 1, cell_value(TRY(array_from(cx, key.items, key.length + 1))));
    return service;
}
