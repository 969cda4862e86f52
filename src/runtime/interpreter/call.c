#include "runtime/interpreter/call.h"

#include "runtime/interpreter/cache.h"

NOINLINE Value call_in_other_realm(Context *cx, const Args *args) {
    Realm *caller = cx->realm;
    /* A proxy has no realm of its own. */
    if (args->callee->object.cell.kind != KIND_CALLABLE_PROXY) cx->realm = args->callee->function_template->realm;
    Value result = args->callee->function_template->entry(cx, args);
    cx->realm = caller;
    return result;
}

Value call_checked(Context *cx, const Args *args) {
    if (UNLIKELY(!is_callable(cell_value(args->callee))))
        return throw_subject_error(cx, cell_value(args->callee), "is not a function");
    TRY(check_stack(cx));
    return call_args(cx, args);
}

Object *create_this(Context *cx, Code *callee, Value new_target) {
    Value prototype = TRY(shared_get(cx, new_target, ATOM(prototype)));
    Shape *shape = callee->instance_shape;
    if (UNLIKELY(!shape || cell_value(shape->prototype) != prototype)) {
        if (!is_object(prototype))
            prototype = cell_value(realm_intrinsic(cx, TRY(function_realm(cx, new_target)), INTRINSIC_ObjectPrototype));
        shape = shape_root(cx, &plain_class, as_object(prototype), LEARN_INLINE_SLOTS);
        STORE(cx, callee, instance_shape, shape);
    }
    return object_from_shape(cx, shape, NULL);
}

Value construct_checked(Context *cx, Args *args) {
    if (UNLIKELY(!is_constructor(cell_value(args->callee))))
        return throw_subject_error(cx, cell_value(args->callee), "is not a constructor");
    TRY(check_stack(cx));
    FunctionTemplate *function_template = args->callee->function_template;
    if (!(function_template->cell.flags & FUNCTION_NEEDS_THIS)) return call_args(cx, args);
    Value object = args->receiver = cell_value(TRY(create_this(cx, (Code *)function_template, args->new_target)));
    Value result = TRY(call_args(cx, args));
    return is_object(result) ? result : object;
}

/* Builds the record on the value stack, with room for `count` values. */
ALWAYS_INLINE Args *push_args(Context *cx, Value callee, Value receiver, Value new_target, size_t count) {
    Args *args = (Args *)cx->stack_top;
    if (UNLIKELY((intptr_t)count > cx->stack_end - args->values) || STACK_EXHAUSTED(cx->stack_limit))
        FAIL(throw_stack_overflow(cx));
    *args = (Args){as_function(callee), receiver, new_target, count};
    cx->stack_top = args->values + count;
    return args;
}

/* Pops the record of a call that gave `result`. */
ALWAYS_INLINE Value pop_args(Context *cx, Args *args, Value result) {
    cx->stack_top = (Value *)args;
    return result;
}

NOINLINE static Value refuse_call(Context *cx, Value callee) {
    TRY(check_interrupt(cx));
    return is_callable(callee) ? throw_stack_overflow(cx) : throw_type_error(cx, "%V is not a function", callee);
}

Value call_with_record(Context *cx, const Args *args) {
    Value callee = cell_value(args->callee);
    /* A builtin may call builtins without end, and those do not look for an interrupt. */
    if (UNLIKELY(!is_callable(callee) || is_interrupted(cx)) || STACK_EXHAUSTED(cx->stack_limit))
        return refuse_call(cx, callee);
    return call_args(cx, args);
}

Value call_with_list(Context *cx, Value callee, Value receiver, const Value *values, size_t count) {
    if (UNLIKELY(!is_callable(callee) || is_interrupted(cx))) return refuse_call(cx, callee);
    Args *args = TRY(push_args(cx, callee, receiver, VALUE_UNDEFINED, count));
    values_copy(args->values, values, count);
    return pop_args(cx, args, call_args(cx, args));
}

Value construct(Context *cx, Value callee, Value new_target, const Value *values, size_t count) {
    if (UNLIKELY(!is_constructor(callee))) return throw_type_error(cx, "%V is not a constructor", callee);
    Args *args = TRY(push_args(cx, callee, VALUE_UNDEFINED, new_target, count));
    values_copy(args->values, values, count);
    return pop_args(cx, args, construct_checked(cx, args));
}

Value invoke(Context *cx, Value base, Key key, const Value *values, size_t count) {
    return call(cx, TRY(shared_get(cx, base, key)), base, values, count);
}

Value call_spread(Context *cx, Value callee, Value receiver, Value list) {
    if (!is_callable(callee)) return throw_subject_error(cx, callee, "is not a function");
    return call(cx, callee, receiver, as_array(list)->items, as_array(list)->length);
}

Value construct_spread(Context *cx, Value callee, Value new_target, Value list) {
    if (!is_constructor(callee)) return throw_subject_error(cx, callee, "is not a constructor");
    return construct(cx, callee, new_target, as_array(list)->items, as_array(list)->length);
}

void call_site_update(Context *cx, Code *code, CallSite *site, Function *callee) {
    site->is_polymorphic = site->function_template && site->function_template != callee->function_template;
    site->function = site->function_template ? NULL : callee;
    site->function_template = site->is_polymorphic ? NULL : callee->function_template;
    heap_barrier_all(&cx->heap, code);
}

Value function_call(Context *cx, const Args *args) {
    return call(cx, args->receiver, arg(args, 0), args->values + 1, args->count ? args->count - 1 : 0);
}

/* Whether the elements can be passed as they are. */
static bool is_packed(Context *cx, Value value) {
    if (!has_kind(value, KIND_ARRAY) && !has_kind(value, KIND_ARGUMENTS)) return false;
    Array *array = as_array(value);
    if (array->object.cell.kind == KIND_ARGUMENTS) {
        bool is_fresh = has_shape(value, cx->realm->shapes[SHAPE_SLOPPY_ARGUMENTS]) ||
                        has_shape(value, cx->realm->shapes[SHAPE_STRICT_ARGUMENTS]);
        if (!is_fresh || *object_slot(&array->object, 0) != int_value((int32_t)array->length)) return false;
    }
    for (uint32_t i = 0; i < array->length; i++) {
        if (!array->items[i]) return false;
    }
    return true;
}

Array *argument_list(Context *cx, Value value) {
    return is_packed(cx, value) ? as_array(value) : list_from_array_like(cx, value);
}

Value function_apply(Context *cx, const Args *args) {
    Value callee = args->receiver, list = arg(args, 1);
    if (!is_callable(callee)) {
        return throw_type_error(cx, "Function.prototype.apply was called on %V, which is %V and not a function", callee,
                                type_of(callee));
    }
    if (is_nullish(list)) return call(cx, callee, arg(args, 0), NULL, 0);
    Array *array = TRY(argument_list(cx, list));
    return call(cx, callee, arg(args, 0), array->items, array->length);
}

Value bound_function_entry(Context *cx, const Args *args) {
    const Tuple *bound = (Tuple *)args->callee->captured[0];
    Value target = bound->items[BOUND_TARGET];
    Value new_target = args->new_target == cell_value(args->callee) ? target : args->new_target;
    Value receiver = is_undefined(new_target) ? bound->items[BOUND_RECEIVER] : VALUE_UNDEFINED;
    size_t count = bound->count - BOUND_ARGUMENTS;
    Args *inner = TRY(push_args(cx, target, receiver, new_target, count + args->count));
    values_copy(inner->values, bound->items + BOUND_ARGUMENTS, count);
    values_copy(inner->values + count, args->values, args->count);
    return pop_args(cx, inner, is_undefined(new_target) ? call_args(cx, inner) : construct_checked(cx, inner));
}
