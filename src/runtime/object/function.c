#include "runtime/object/function.h"

#include "runtime/object/layout.h"

static void function_trace(Heap *heap, Object *object) {
    heap_mark_values(heap, ((Function *)object)->captured, object->cell.flags);
}

const ObjectClass function_class = {
    .name = "Function", .kind = KIND_FUNCTION, .size = sizeof(Function), .value_count = 1, .trace = function_trace};

FunctionTemplate *function_template_new(Context *cx, Native entry, Value name, uint32_t length, uint16_t flags) {
    FunctionTemplate *function_template = heap_alloc(&cx->heap, sizeof(FunctionTemplate), KIND_FUNCTION_TEMPLATE);
    function_template->cell.flags = flags;
    function_template->entry = entry;
    function_template->realm = cx->realm;
    function_template->name = name;
    function_template->length = length;
    return function_template;
}

Function *function_from_template(Context *cx, FunctionTemplate *function_template, uint32_t captured_count) {
    return function_alloc(cx, common_shape(cx, SHAPE_FUNCTION), function_template, captured_count);
}

Function *function_new(Context *cx, Native entry, const char *name, uint32_t length) {
    return function_from_template(cx, function_template_new(cx, entry, cell_value(string_from_c(cx, name)), length, 0),
                                  0);
}

Function *closure_new(Context *cx, Native entry, uint32_t length, const Value *captured, uint32_t count) {
    Function *function =
        function_from_template(cx, function_template_new(cx, entry, cell_value(EMPTY_STRING), length, 0), count);
    for (uint32_t i = 0; i < count; i++) function->captured[i] = captured[i];
    return function;
}

static Object *new_prototype(Context *cx, Function *function) {
    uint16_t flags = function->function_template->cell.flags;
    Intrinsic parent = !(flags & FUNCTION_GENERATOR) ? INTRINSIC_ObjectPrototype
                       : flags & FUNCTION_ASYNC      ? INTRINSIC_AsyncGeneratorPrototype
                                                     : INTRINSIC_GeneratorPrototype;
    Shape *shape = shape_root(cx, &plain_class, realm_intrinsic(cx, function->function_template->realm, parent), 2);
    if (!(flags & FUNCTION_GENERATOR)) shape = shape_add(cx, shape, ATOM(constructor), HIDDEN);
    return object_from_shape(cx, shape, &(Value){cell_value(function)});
}

static void add_own_properties(Context *cx, Function *function, Object *early_generator) {
    Object *object = &function->object;
    const FunctionTemplate *function_template = function->function_template;
    object_add(cx, object, ATOM(length), int64_value(function_template->length), CONFIGURABLE);
    String *name = function_template->cell.flags & FUNCTION_BOUND
                       ? string_concat(cx, string_from_c(cx, "bound "), as_string(function_template->name))
                       : NULL;
    object_add(cx, object, ATOM(name), name ? cell_value(name) : function_template->name, CONFIGURABLE);
    if (function_template->cell.flags & FUNCTION_SLOPPY) {
        /* Old code reads these, and the ones on Function.prototype throw. */
        object_add(cx, object, ATOM(arguments), VALUE_NULL, 0);
        /* Undefined, unlike null, tells it that the caller is never known. */
        object_add(cx, object, ATOM(caller), VALUE_UNDEFINED, 0);
    }
    if (!(function_template->cell.flags & FUNCTION_HAS_PROTOTYPE)) return;
    Object *prototype = new_prototype(cx, function);
    object_add(cx, object, ATOM(prototype), cell_value(prototype), WRITABLE);
    if (early_generator) layout_set_prototype(cx, early_generator, prototype);
}

void function_materialize(Context *cx, Function *function) {
    Object *object = &function->object;
    const Shape *fresh = object_shape(object), *early[MAX_EARLY_KEYS];
    Value values[MAX_EARLY_KEYS];
    for (const Shape *link = fresh; link->count; link = link->parent) {
        early[link->count - 1] = link;
        values[link->count - 1] = object->slots[link->count - 1];
    }
    Object *early_generator = fresh->count ? NULL : (Object *)object->slots;
    object->slots = NULL;
    layout_set_shape(cx, object, fresh->root);
    add_own_properties(cx, function, early_generator);
    for (uint32_t i = 0; i < fresh->count; i++) object_add(cx, object, early[i]->key, values[i], early[i]->attributes);
}

String *function_name_for_key(Context *cx, Key key, const char *prefix) {
    Value name = key_to_value(cx, key);
    if (is_symbol(key)) {
        name = as_symbol(key)->description;
        if (is_undefined(name)) {
            name = cell_value(EMPTY_STRING);
        } else if (!is_private_key(key)) {
            name = cell_value(TRY(string_concat_all(
                cx, VALUES(cell_value(character_atoms['[']), name, cell_value(character_atoms[']'])))));
        }
    }
    return prefix ? string_concat(cx, string_format(cx, "%s ", prefix), as_string(name)) : as_string(name);
}

Realm *function_realm(Context *cx, Value function) {
    while (is_callable(function)) {
        const FunctionTemplate *function_template = as_function(function)->function_template;
        if (is_proxy(function)) {
            function = cell_value(((Proxy *)function)->target);
            if (!function)
                FAIL(throw_type_error(cx, "Cannot perform 'GetFunctionRealm' on a proxy that has been revoked"));
        } else if (function_template->cell.flags & FUNCTION_BOUND) {
            function = ((Tuple *)as_function(function)->captured[0])->items[0];
        } else {
            return function_template->realm;
        }
    }
    return cx->realm;
}
