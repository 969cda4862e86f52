/* runtime/object/function.h: function objects, and calling them. */
#pragma once

#include "runtime/object/array.h"

enum {
    FUNCTION_CONSTRUCTOR = 1 << 0,
    FUNCTION_NEEDS_THIS = 1 << 1,    /* a base constructor in script: its caller makes the new object */
    FUNCTION_HAS_PROTOTYPE = 1 << 2, /* gets a new `prototype` object */
    FUNCTION_GENERATOR = 1 << 3,
    FUNCTION_ASYNC = 1 << 4,
    FUNCTION_BOUND = 1 << 5,
    FUNCTION_SLOPPY = 1 << 6,
    FUNCTION_WASM = 1 << 7, /* a WasmFunction */
};

/* What the closures of one function share. Script functions have a Code, which starts with this. */
typedef struct FunctionTemplate {
    Cell cell; /* flags: FUNCTION_* */
    Native entry;
    Realm *realm;
    Value name; /* a string; a bound function has its target's */
    uint32_t length;
    int32_t variant;
} FunctionTemplate;

/* cell.flags is the number of captured values. A script function has one, its scope. A bound function has a Tuple of
 * the target, the receiver and the arguments. */
struct Function {
    Object object;
    FunctionTemplate *function_template;
    Value captured[];
};

extern const ObjectClass function_class;

/* These never fail. */
FunctionTemplate *function_template_new(Context *cx, Native entry, Value name, uint32_t length, uint16_t flags);
Function *function_from_template(Context *cx, FunctionTemplate *function_template, uint32_t captured_count);
/* Spec: CreateBuiltinFunction. `name` is UTF-8. */
Function *function_new(Context *cx, Native entry, const char *name, uint32_t length);
/* An anonymous one that holds values: it reads them as args->callee->captured[i], and changes them with `store`. */
Function *closure_new(Context *cx, Native entry, uint32_t length, const Value *captured, uint32_t count);
/* While a function is SHAPE_FRESH, its `slots` may hold an early generator: see runtime/async/generator.c.
 * Makes the `length`, `name` and `prototype` of one, ahead of any keys that it has gained. The property operations do
 * this themselves. */
void function_materialize(Context *cx, Function *function);
/* The name that SetFunctionName gives for `key`. `prefix` ("get") may be NULL. */
String *function_name_for_key(Context *cx, Key key, const char *prefix);
/* Spec: GetFunctionRealm */
Realm *function_realm(Context *cx, Value function);

/* The SHAPE_FRESH shape for functions with this prototype. */
Shape *fresh_function_shape(Context *cx, Object *prototype);

static inline Function *function_alloc(Context *cx, Shape *shape, FunctionTemplate *function_template,
                                       uint32_t captured_count) {
    Function *function = heap_alloc(&cx->heap, sizeof(Function) + captured_count * sizeof(Value), KIND_FUNCTION);
    function->object.cell.shape = ref_of(shape);
    function->object.cell.flags = (uint16_t)captured_count;
    function->function_template = function_template;
    return function;
}

static inline bool is_constructor(Value value) {
    return is_callable(value) && (as_function(value)->function_template->cell.flags & FUNCTION_CONSTRUCTOR);
}

/* Whether the value is a builtin that this C function implements. */
static inline bool is_native(Value value, Native entry) {
    return is_callable(value) && as_function(value)->function_template->entry == entry;
}

static inline int32_t callee_variant(const Args *args) {
    return args->callee->function_template->variant;
}

/* ---- Calling: see runtime/interpreter/call.c */

Value call_with_record(Context *cx, const Args *args);
Value call_with_list(Context *cx, Value callee, Value receiver, const Value *values, size_t count);

/* Spec: Call. Throws if `callee` is not callable. A few values go straight into a record in the caller's frame. */
ALWAYS_INLINE Value call(Context *cx, Value callee, Value receiver, const Value *values, size_t count) {
    enum { FEW = 4, HEAD = sizeof(Args) / sizeof(Value) };
    if (!__builtin_constant_p(count) || count > FEW) return call_with_list(cx, callee, receiver, values, count);
    Value record[HEAD + FEW];
    *(Args *)record = (Args){as_function(callee), receiver, VALUE_UNDEFINED, count};
    for (size_t i = 0; i < count; i++) record[HEAD + i] = values[i];
    return call_with_record(cx, (const Args *)record);
}

/* Spec: Construct. Throws if `callee` is not a constructor. */
Value construct(Context *cx, Value callee, Value new_target, const Value *values, size_t count);
/* Spec: Invoke */
Value invoke(Context *cx, Value base, Key key, const Value *values, size_t count);

/* The last two arguments of those, from one or more values: `call(cx, callback, receiver, VALUES(item, index))`. */
#define VALUES(...) (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)
