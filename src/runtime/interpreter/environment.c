/* runtime/interpreter/environment.c: names that live in objects: globals, `with`, and the variables of a sloppy eval.
 */
#include "runtime/interpreter/operations.h"

static const ObjectClass variables_class = {.name = "Object", .size = sizeof(Object)};

static Value throw_redeclared(Context *cx, Key name) {
    return throw_syntax_error(cx, "Identifier '%V' has already been declared", name);
}

static bool is_global_lexical(Context *cx, Key name) {
    return object_find(cx, cx->realm->lexicals, name).slot >= 0;
}

/* Spec: HasRestrictedGlobalProperty, CanDeclareGlobalFunction and CanDeclareGlobalVar. Gives true, or throws. */
static Value check_global(Context *cx, Key name, GlobalKind kind) {
    Descriptor existing;
    bool exists = TRY(object_get_own(cx, cx->realm->global, name, &existing)) == VALUE_TRUE;
    bool is_fixed = exists && !(existing.attributes & CONFIGURABLE);
    if (kind <= GLOBAL_CONST) return is_fixed ? throw_redeclared(cx, name) : VALUE_TRUE;
    if (!exists && TRY(object_is_extensible(cx, cx->realm->global)) == VALUE_FALSE) {
        return throw_type_error(cx, "Cannot add property %V, object is not extensible", name);
    }
    if (kind == GLOBAL_FUNCTION && is_fixed &&
        (existing.attributes & (ACCESSOR | WRITABLE | ENUMERABLE)) != (WRITABLE | ENUMERABLE)) {
        return throw_type_error(cx, "Cannot redefine property: %V", name);
    }
    return VALUE_TRUE;
}

/* A function gets its value afterwards, by assignment. */
static bool create_global(Context *cx, Key name, GlobalKind kind, bool is_deletable) {
    Object *global = cx->realm->global;
    if (kind <= GLOBAL_CONST)
        return object_add(cx, cx->realm->lexicals, name, VALUE_HOLE, kind == GLOBAL_LET ? WRITABLE : 0);
    if (kind == GLOBAL_HOISTED && (is_global_lexical(cx, name) || TRY(object_is_extensible(cx, global)) == VALUE_FALSE))
        return true;
    Descriptor existing;
    bool exists = TRY(object_get_own(cx, global, name, &existing)) == VALUE_TRUE;
    if (exists && (kind != GLOBAL_FUNCTION || !(existing.attributes & CONFIGURABLE))) return true;
    return object_define_value(cx, global, name, VALUE_UNDEFINED, is_deletable ? PLAIN : WRITABLE | ENUMERABLE);
}

/* Nothing is declared unless everything can be. */
Value runtime_declare_globals(Context *cx, const Value *operands, uint32_t count) {
    const GlobalDeclarations *globals = site_data(operands);
    const GlobalDeclaration *first = globals->items, *end = first + globals->count;
    for (const GlobalDeclaration *item = first; item < end; item++) {
        Key name = TRY(key_from_chars(cx, item->name));
        if (item->kind != GLOBAL_HOISTED && is_global_lexical(cx, name)) return throw_redeclared(cx, name);
    }
    for (GlobalKind kind = GLOBAL_LET; kind < GLOBAL_HOISTED; kind++) {
        for (const GlobalDeclaration *item = first; item < end; item++) {
            if (item->kind == kind) TRY(check_global(cx, TRY(key_from_chars(cx, item->name)), kind));
        }
    }
    for (GlobalKind kind = GLOBAL_LET; kind <= GLOBAL_HOISTED; kind++) {
        for (const GlobalDeclaration *item = first; item < end; item++) {
            if (item->kind == kind)
                TRY(create_global(cx, TRY(key_from_chars(cx, item->name)), kind, globals->are_deletable));
        }
    }
    return VALUE_UNDEFINED;
}

Value runtime_initialize_global(Context *cx, const Value *operands, uint32_t count) {
    Object *lexicals = cx->realm->lexicals;
    /* Nothing has relied on the hole, so this is no change for a watchpoint. */
    store(cx, lexicals, object_slot(lexicals, object_find(cx, lexicals, operands[0]).slot), operands[1]);
    return VALUE_UNDEFINED;
}

Value runtime_hoist_global(Context *cx, const Value *operands, uint32_t count) {
    if (!is_global_lexical(cx, operands[0]))
        TRY(value_set(cx, cell_value(cx->realm->global), operands[0], operands[1], false));
    return VALUE_UNDEFINED;
}

Value runtime_delete_global(Context *cx, const Value *operands, uint32_t count) {
    return is_global_lexical(cx, operands[0]) ? VALUE_FALSE : object_try_delete(cx, cx->realm->global, operands[0]);
}

Value runtime_to_object(Context *cx, const Value *operands, uint32_t count) {
    return cell_value(to_object(cx, operands[0]));
}

Value runtime_new_variables(Context *cx, const Value *operands, uint32_t count) {
    return cell_value(object_create(cx, &variables_class, NULL));
}

Value runtime_declare_variable(Context *cx, const Value *operands, uint32_t count) {
    Object *variables = as_object(operands[0]);
    if (object_find(cx, variables, operands[1]).slot < 0)
        TRY(object_add(cx, variables, operands[1], VALUE_UNDEFINED, PLAIN));
    return VALUE_UNDEFINED;
}

/* Spec: HasBinding, of an Object Environment Record */
Value runtime_with_has(Context *cx, const Value *operands, uint32_t count) {
    Object *object = as_object(operands[0]);
    if (TRY(object_has(cx, object, operands[1])) == VALUE_FALSE) return VALUE_FALSE;
    Value unscopables = TRY(object_get(cx, object, SYMBOL(unscopables)));
    return boolean_value(!is_object(unscopables) ||
                         !to_boolean(TRY(object_get(cx, as_object(unscopables), operands[1]))));
}

/* The name may have gone since it was found, which strict code reports. */
static Value still_has(Context *cx, const Value *operands) {
    Value has = TRY(object_has(cx, as_object(operands[0]), operands[1]));
    return has == VALUE_FALSE && as_int(operands[2]) ? throw_reference_error(cx, "%V is not defined", operands[1])
                                                     : has;
}

Value runtime_with_get(Context *cx, const Value *operands, uint32_t count) {
    return TRY(still_has(cx, operands)) == VALUE_TRUE ? object_get(cx, as_object(operands[0]), operands[1])
                                                      : VALUE_UNDEFINED;
}

Value runtime_with_set(Context *cx, const Value *operands, uint32_t count) {
    TRY(still_has(cx, operands));
    TRY(value_set(cx, operands[0], operands[1], operands[3], as_int(operands[2])));
    return VALUE_UNDEFINED;
}

Value runtime_with_receiver(Context *cx, const Value *operands, uint32_t count) {
    return as_instance(operands[0], &variables_class) ? VALUE_UNDEFINED : operands[0];
}
