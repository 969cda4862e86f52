/* modules/process/environment.c: `process.env`, a copy of the environment whose values are always strings. The real
 * environment is shared between threads, so it changes only for TZ, which base/time_zone.c reads. */
#include "host/errors.h"
#include "modules/process/process.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct Environment {
    Object object;
    Value observer; /* a hole unless other threads share the variables */
    bool is_observing;
} Environment;

/* The observer hears of each change, with a name and any new value, and of each read, with no arguments. It answers
 * by making the changes that have been asked for, in any thread. */
static bool is_observed(Object *object) {
    return ((Environment *)object)->observer && !((Environment *)object)->is_observing;
}

static Value tell_observer(Context *cx, Object *object, const Value *values, size_t count) {
    if (!is_observed(object)) return VALUE_TRUE;
    Environment *environment = (Environment *)object;
    environment->is_observing = true;
    Value result = call(cx, environment->observer, VALUE_UNDEFINED, values, count);
    environment->is_observing = false;
    return result ? VALUE_TRUE : EXCEPTION;
}

static Value environment_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    TRY(tell_observer(cx, object, NULL, 0));
    return ordinary_get_own(cx, object, key, out);
}

static Array *environment_own_keys(Context *cx, Object *object) {
    TRY(tell_observer(cx, object, NULL, 0));
    return ordinary_own_keys(cx, object);
}

static void reload_time_zone(Context *cx) {
    memset(cx->vm->zone_samples, 0, sizeof cx->vm->zone_samples);
}

static Value environment_remove(Context *cx, Object *object, Key key) {
    if (is_observed(object) && !is_symbol(key)) return tell_observer(cx, object, VALUES(key));
    if (key == ATOM(TZ) && !host_of(cx)->worker) {
        unsetenv("TZ");
        reload_time_zone(cx);
    }
    return ordinary_delete(cx, object, key);
}

static Value environment_define(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    if (is_symbol(key)) return throw_type_error(cx, "Cannot convert a Symbol value to a string");
    if (!(descriptor->has & HAS_VALUE)) {
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_OBJECT_DEFINE_PROPERTY",
                           "'process.env' only accepts a configurable, writable, and enumerable data descriptor");
    }
    String *text = TRY(to_string(cx, descriptor->value));
    if (is_observed(object)) return tell_observer(cx, object, VALUES(key, cell_value(text)));
    if (key == ATOM(TZ) && !host_of(cx)->worker) {
        setenv("TZ", TRY(string_to_utf8(cx, text, NULL)), true);
        reload_time_zone(cx);
    }
    Descriptor plain = data_descriptor(cell_value(text), PLAIN);
    return ordinary_define(cx, object, key, &plain);
}

static Value environment_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    if (receiver != cell_value(object)) return ordinary_set(cx, object, key, value, receiver);
    Descriptor descriptor = data_descriptor(value, PLAIN);
    return environment_define(cx, object, key, &descriptor);
}

static const ExoticOps environment_ops = {.get_own = environment_get_own,
                                          .define_own = environment_define,
                                          .set = environment_set,
                                          .remove = environment_remove,
                                          .own_keys = environment_own_keys};
static const ObjectClass environment_class = {
    .name = "Object", .value_count = 1, .size = sizeof(Environment), .exotic = &environment_ops};

Value environment_observe(Context *cx, const Args *args) {
    Environment *environment = as_instance(arg(args, 0), &environment_class);
    if (environment) store(cx, environment, &environment->observer, arg(args, 1));
    return VALUE_UNDEFINED;
}

Value environment_new(Context *cx, const PropertySpec *row) {
    Object *object = object_create(cx, &environment_class, INTRINSIC(cx, ObjectPrototype));
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals) continue;
        Key key = key_from_string(cx, TRY(string_from_utf8(cx, *entry, (size_t)(equals - *entry))));
        Descriptor descriptor = data_descriptor(TRY(text_value(cx, equals + 1)), PLAIN);
        TRY(ordinary_define(cx, object, key, &descriptor));
    }
    return cell_value(object);
}
