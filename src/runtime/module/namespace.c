/* runtime/module/namespace.c: module namespace exotic objects. */
#include "runtime/module/record.h"

#include <stdlib.h>

typedef struct Namespace {
    Object object;
    Object *cells; /* by name */
    Array *names;  /* as strings, sorted */
} Namespace;

static bool is_string_key(Key key) {
    return !is_symbol(key);
}

static Scope *find_cell(Context *cx, Object *object, Key key) {
    return (Scope *)object_peek(cx, ((Namespace *)object)->cells, key);
}

static Value namespace_get(Context *cx, Object *object, Key key, Value receiver) {
    const Scope *cell = find_cell(cx, object, key);
    if (!cell) return VALUE_UNDEFINED;
    return cell->slots[0] ? cell->slots[0] : throw_reference_error(cx, "Cannot access '%V' before initialization", key);
}

static Value namespace_has(Context *cx, Object *object, Key key) {
    return boolean_value(find_cell(cx, object, key));
}

static Value namespace_get_own(Context *cx, Object *object, Key key, Descriptor *out) {
    if (!find_cell(cx, object, key)) return VALUE_FALSE;
    *out = data_descriptor(TRY(namespace_get(cx, object, key, VALUE_UNDEFINED)), WRITABLE | ENUMERABLE);
    return VALUE_TRUE;
}

static Value namespace_define_own(Context *cx, Object *object, Key key, const Descriptor *descriptor) {
    Descriptor current;
    if (TRY(namespace_get_own(cx, object, key, &current)) == VALUE_FALSE) return VALUE_FALSE;
    if ((descriptor->has & (HAS_GETTER | HAS_SETTER)) ||
        ((descriptor->attributes ^ current.attributes) & descriptor->has & PLAIN)) {
        return VALUE_FALSE;
    }
    return boolean_value(!(descriptor->has & HAS_VALUE) || same_value(cx, descriptor->value, current.value));
}

static Value namespace_set(Context *cx, Object *object, Key key, Value value, Value receiver) {
    return VALUE_FALSE;
}

static Value namespace_remove(Context *cx, Object *object, Key key) {
    return boolean_value(!find_cell(cx, object, key));
}

static Array *namespace_own_keys(Context *cx, Object *object) {
    const Array *names = ((Namespace *)object)->names;
    Array *keys = TRY(array_new(cx, (size_t)names->length + 1));
    for (uint32_t i = 0; i < names->length; i++) TRY(array_push(cx, keys, TRY(to_key(cx, names->items[i]))));
    TRY(array_push(cx, keys, SYMBOL(toStringTag)));
    return keys;
}

static const ExoticOps namespace_operations = {
    .intercepts = is_string_key,
    .get_own = namespace_get_own,
    .define_own = namespace_define_own,
    .has = namespace_has,
    .get = namespace_get,
    .set = namespace_set,
    .remove = namespace_remove,
    .own_keys = namespace_own_keys,
};

const ObjectClass module_namespace_class = {
    .name = "Module",
    .size = sizeof(Namespace),
    .value_count = 2,
    .exotic = &namespace_operations,
};

/* Spec: GetExportedNames, into the keys of `names`. */
static bool gather_names(Context *cx, Module *module, Object *names, uint32_t serial, bool is_star) {
    if (module->visited_in == serial) return true;
    module->visited_in = serial;
    TRY(check_stack(cx));
    Array *keys = TRY(object_own_keys(cx, module->exports));
    for (uint32_t i = 0; i < keys->length; i++) {
        if (!is_star || keys->items[i] != ATOM(default))
            TRY(object_define_value(cx, names, keys->items[i], VALUE_TRUE, PLAIN));
    }
    for (const ModuleEntry *entry = module->syntax->exports; entry; entry = entry->next) {
        if (!entry->exported)
            TRY(gather_names(cx, module_requested(module, entry->request->index), names, serial, true));
    }
    return true;
}

/* Keys are flat, so reading them needs no context. */
static int compare_names(const void *a, const void *b) {
    return chars_compare(string_chars(NULL, *(String *const *)a), string_chars(NULL, *(String *const *)b));
}

static bool fill_namespace(Context *cx, Namespace *namespace, Module *module) {
    Object *candidates = object_create(cx, &plain_class, NULL);
    TRY(gather_names(cx, module, candidates, module_next_serial(cx), false));
    Array *keys = TRY(object_own_keys(cx, candidates)), *names = namespace->names;
    for (uint32_t i = 0; i < keys->length; i++) {
        Value cell = TRY(module_resolve_export(cx, module, keys->items[i]));
        if (!is_cell(cell)) continue;
        TRY(object_add(cx, namespace->cells, keys->items[i], cell, PLAIN));
        TRY(array_push(cx, names, key_to_value(cx, keys->items[i])));
    }
    qsort(names->items, names->length, sizeof(Value), compare_names);
    heap_barrier_all(&cx->heap, names);
    TRY(object_add(cx, &namespace->object, SYMBOL(toStringTag), ATOM(Module), 0));
    return object_prevent_extensions(cx, &namespace->object);
}

Object *module_namespace(Context *cx, Module *module) {
    if (module->namespace) return as_object(module->namespace->slots[0]);
    Object *cells = object_create(cx, &plain_class, NULL);
    Array *names = array_new(cx, 4);
    Namespace *namespace = object_create(cx, &module_namespace_class, NULL);
    namespace->cells = cells;
    namespace->names = names;
    /* It is known before it is filled, since it may export itself. */
    STORE(cx, module, namespace, module_cell_new(cx, cell_value(namespace), 0));
    if (fill_namespace(cx, namespace, module)) return &namespace->object;
    module->namespace = NULL;
    return NULL;
}
