/* modules/vm/sandbox.c: the global object of a node:vm context. It has no properties of its own: it shows those of the
 * program's sandbox in front of the realm's builtins, and every change goes to the sandbox at once. */
#include "modules/vm/sandbox.h"

typedef struct SandboxGlobal {
    Object object;
    Object *sandbox;
    Object *builtins; /* the realm's first global object, which also records what `var` and `function` declare */
} SandboxGlobal;

static Object *sandbox_of(Object *global) {
    return ((SandboxGlobal *)global)->sandbox;
}

static Object *builtins_of(Object *global) {
    return ((SandboxGlobal *)global)->builtins;
}

static Value global_get_own(Context *cx, Object *global, Key key, Descriptor *out) {
    if (TRY(object_get_own(cx, sandbox_of(global), key, out)) == VALUE_TRUE) return VALUE_TRUE;
    return object_get_own(cx, builtins_of(global), key, out);
}

static Value global_has(Context *cx, Object *global, Key key) {
    if (TRY(object_has(cx, sandbox_of(global), key)) == VALUE_TRUE) return VALUE_TRUE;
    return object_has(cx, builtins_of(global), key);
}

static Value global_get(Context *cx, Object *global, Key key, Value receiver) {
    Object *sandbox = sandbox_of(global);
    if (TRY(object_has(cx, sandbox, key)) == VALUE_FALSE) return object_get_for(cx, builtins_of(global), key, receiver);
    Value value = object_get(cx, sandbox, key);
    return value == cell_value(sandbox) ? cell_value(global) : value;
}

static Value global_set(Context *cx, Object *global, Key key, Value value, Value receiver) {
    Object *sandbox = sandbox_of(global), *builtins = builtins_of(global);
    if (receiver != cell_value(global)) return object_try_set(cx, builtins, key, value, receiver);
    Descriptor declared;
    bool is_declared = TRY(object_get_own(cx, builtins, key, &declared)) == VALUE_TRUE;
    if (is_declared && !(declared.attributes & WRITABLE)) return VALUE_FALSE;
    if (TRY(object_try_set(cx, sandbox, key, value, cell_value(sandbox))) == VALUE_TRUE) return VALUE_TRUE;
    /* A sandbox that takes no new properties does not stop a script from having variables. */
    if (TRY(object_has(cx, sandbox, key)) == VALUE_TRUE) return VALUE_FALSE;
    return object_try_set(cx, builtins, key, value, cell_value(builtins));
}

static Value global_define(Context *cx, Object *global, Key key, const Descriptor *descriptor) {
    Object *builtins = builtins_of(global);
    /* This is how a script declares a name, which the sandbox gets only once it is assigned. */
    bool is_declaration = descriptor->has == (HAS_VALUE | PLAIN) && is_undefined(descriptor->value) &&
                          descriptor->attributes == (WRITABLE | ENUMERABLE);
    Descriptor current;
    bool is_constant = TRY(object_get_own(cx, builtins, key, &current)) == VALUE_TRUE &&
                       !(current.attributes & (WRITABLE | CONFIGURABLE));
    return object_try_define(cx, is_declaration || is_constant ? builtins : sandbox_of(global), key, descriptor);
}

static Value global_remove(Context *cx, Object *global, Key key) {
    if (TRY(object_try_delete(cx, builtins_of(global), key)) == VALUE_FALSE) return VALUE_FALSE;
    return object_try_delete(cx, sandbox_of(global), key);
}

static Array *global_own_keys(Context *cx, Object *global) {
    Array *keys = TRY(object_own_keys(cx, builtins_of(global))), *more = TRY(object_own_keys(cx, sandbox_of(global)));
    for (uint32_t i = 0; i < more->length; i++) {
        Value is_listed = TRY(object_has_own(cx, builtins_of(global), TRY(to_key(cx, more->items[i]))));
        if (is_listed == VALUE_FALSE) TRY(array_push(cx, keys, more->items[i]));
    }
    return keys;
}

static Value global_set_prototype(Context *cx, Object *global, Object *prototype) {
    if (TRY(ordinary_set_prototype(cx, global, prototype)) == VALUE_FALSE) return VALUE_FALSE;
    return object_set_prototype(cx, builtins_of(global), prototype);
}

/* The sandbox can always gain a property from outside. */
static Value global_prevent_extensions(Context *cx, Object *global) {
    return VALUE_FALSE;
}

bool sandbox_install(Context *cx, Realm *realm, Object *sandbox) {
    static const ExoticOps ops = {.get_own = global_get_own,
                                  .define_own = global_define,
                                  .has = global_has,
                                  .get = global_get,
                                  .set = global_set,
                                  .remove = global_remove,
                                  .own_keys = global_own_keys,
                                  .set_prototype = global_set_prototype,
                                  .prevent_extensions = global_prevent_extensions};
    static const ObjectClass class = {
        .name = "Object", .value_count = 2, .size = sizeof(SandboxGlobal), .exotic = &ops};
    SandboxGlobal *global = object_create(cx, &class, object_shape(realm->global)->prototype);
    global->sandbox = sandbox;
    global->builtins = realm->global;
    STORE(cx, realm, global, &global->object);
    return object_set(cx, global->builtins, ATOM(globalThis), cell_value(global));
}
