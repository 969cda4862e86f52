/* runtime/interpreter/call.h: the steps of a call that both tiers share. C uses `call` and `construct`, in
 * runtime/object/function.h. */
#pragma once

#include "runtime/interpreter/frame.h"

Value call_in_other_realm(Context *cx, const Args *args);

/* `args->callee` is callable, and the C stack has been checked. */
static inline Value call_args(Context *cx, const Args *args) {
    const FunctionTemplate *function_template = args->callee->function_template;
    return LIKELY(function_template->realm == cx->realm) ? function_template->entry(cx, args)
                                                         : call_in_other_realm(cx, args);
}

/* These check everything. The second fills in the receiver. */
Value call_checked(Context *cx, const Args *args);
Value construct_checked(Context *cx, Args *args);
/* `list` is a dense array without holes. */
Value call_spread(Context *cx, Value callee, Value receiver, Value list);
Value construct_spread(Context *cx, Value callee, Value new_target, Value list);

/* Spec: CreateListFromArrayLike, for a call that follows at once. May give the value itself. */
Array *argument_list(Context *cx, Value value);

/* The object that a base constructor starts with. */
Object *create_this(Context *cx, Code *callee, Value new_target);
void call_site_update(Context *cx, Code *code, CallSite *site, Function *callee);

static inline void call_site_note(Context *cx, Code *code, CallSite *site, Function *callee) {
    site->count++;
    if (LIKELY(site->function == callee) || site->is_polymorphic) return;
    if (site->function || site->function_template != callee->function_template)
        call_site_update(cx, code, site, callee);
}

/* Function.prototype.call and apply, and every bound function. The compiler sees through these. */
Value function_call(Context *cx, const Args *args);
Value function_apply(Context *cx, const Args *args);
Value bound_function_entry(Context *cx, const Args *args);

/* The items of a bound function's Tuple. */
enum { BOUND_TARGET, BOUND_RECEIVER, BOUND_ARGUMENTS };
