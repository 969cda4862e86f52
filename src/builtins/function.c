/* builtins/function.c: Function and its three relatives, and their prototypes. */
#include "runtime/interpreter/call.h"
#include "runtime/interpreter/compile.h"
#include "runtime/object/layout.h"

static Value function_constructor(Context *cx, const Args *args) {
    return create_dynamic_function(cx, args, (uint32_t)callee_variant(args));
}

static Value bound_length(Context *cx, Object *target, size_t bound_count) {
    if (TRY(object_has_own(cx, target, ATOM(length))) == VALUE_FALSE) return int_value(0);
    Value value = TRY(object_get(cx, target, ATOM(length)));
    double length = 0;
    TRY(!is_number(value) || to_integer(cx, value, &length));
    return number_value(MAX(length - (double)bound_count, 0));
}

static Value function_bind(Context *cx, const Args *args) {
    if (!is_callable(args->receiver)) return throw_type_error(cx, "Bind must be called on a function");
    Object *target = as_object(args->receiver);
    Value prototype = TRY(object_get_prototype(cx, target));
    size_t bound_count = args->count ? args->count - 1 : 0;
    const FunctionTemplate *original = as_function(args->receiver)->function_template;
    /* Reading these from a fresh function would only make it allocate them. */
    bool is_fresh = shape_is(object_shape(target), SHAPE_FRESH);
    Value length = is_fresh ? int64_value(original->length - MIN(original->length, bound_count))
                            : TRY(bound_length(cx, target, bound_count));
    Value name =
        is_fresh && !(original->cell.flags & FUNCTION_BOUND) ? original->name : TRY(object_get(cx, target, ATOM(name)));
    if (!is_string(name)) name = cell_value(EMPTY_STRING);

    Tuple *bound = TRY(tuple_new(cx, BOUND_ARGUMENTS + bound_count));
    bound->items[BOUND_TARGET] = args->receiver;
    bound->items[BOUND_RECEIVER] = arg(args, 0);
    for (size_t i = 0; i < bound_count; i++) bound->items[BOUND_ARGUMENTS + i] = args->values[i + 1];
    uint16_t flags = FUNCTION_BOUND | (original->cell.flags & FUNCTION_CONSTRUCTOR);
    FunctionTemplate *function_template =
        function_template_new(cx, bound_function_entry, name, (uint32_t)as_int(length), flags);
    Shape *shape = prototype == cell_value(INTRINSIC(cx, FunctionPrototype))
                       ? common_shape(cx, SHAPE_FUNCTION)
                       : fresh_function_shape(cx, is_null(prototype) ? NULL : as_object(prototype));
    Function *function = function_alloc(cx, shape, function_template, 1);
    function->captured[0] = cell_value(bound);
    if (!is_int(length)) TRY(object_define_value(cx, &function->object, ATOM(length), length, CONFIGURABLE));
    return cell_value(function);
}

static Value function_to_string(Context *cx, const Args *args) {
    if (!is_callable(args->receiver))
        return throw_type_error(cx, "Function.prototype.toString requires that 'this' be a Function");
    const Code *code = function_code(args->receiver);
    if (code) return cell_value(string_slice(cx, code->source->text, code->info->start, code->info->end));
    const FunctionTemplate *function_template = as_function(args->receiver)->function_template;
    bool is_named = !(function_template->cell.flags & FUNCTION_BOUND) && function_template->name;
    /* The text must parse, which a name such as "get $&" would not. */
    if (is_named && strpbrk(TRY(string_to_utf8(cx, as_string(function_template->name), NULL)), "&+`'"))
        is_named = false;
    return cell_value(string_format(cx, "function %V() { [native code] }",
                                    is_named ? function_template->name : cell_value(EMPTY_STRING)));
}

static Value throw_restricted(Context *cx, const Args *args) {
    return throw_type_error(
        cx, "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or "
            "the arguments objects for calls to them");
}

static Object *create_thrower(Context *cx, Object *parent) {
    Object *thrower = &function_new(cx, throw_restricted, "", 0)->object;
    layout_prevent_extensions(cx, thrower);
    layout_restrict(cx, thrower, true);
    return thrower;
}

const IntrinsicSpec ThrowTypeError_intrinsic = {.create = create_thrower};

static Value make_restricted_accessor(Context *cx, const PropertySpec *row) {
    return realm_callee_trap(cx);
}

static Value return_undefined(Context *cx, const Args *args) {
    return VALUE_UNDEFINED;
}

static const PropertySpec function_properties[] = {
    LAZY_PROPERTY("arguments", make_restricted_accessor, ACCESSOR | CONFIGURABLE),
    LAZY_PROPERTY("caller", make_restricted_accessor, ACCESSOR | CONFIGURABLE),
    METHOD("apply", function_apply, 2),
    METHOD("bind", function_bind, 1),
    METHOD("call", function_call, 1),
    METHOD("toString", function_to_string, 0),
    METHOD_WITH("@@hasInstance", function_has_instance, 1, 0),
    {0},
};

const IntrinsicSpec Function_intrinsic = {"Function", .native = function_constructor, .length = 1,
                                          .prototype = INTRINSIC_FunctionPrototype};
const IntrinsicSpec FunctionPrototype_intrinsic = {"", INTRINSIC_ObjectPrototype, .native = return_undefined,
                                                   .constructor = INTRINSIC_Function,
                                                   .properties = function_properties};

/* The last arguments are further rows for the prototype. */
#define FUNCTION_KIND(name, kind, ...)                                                                      \
    static const PropertySpec name##_properties[] = {INTRINSIC_PROPERTY("constructor", name, CONFIGURABLE), \
                                                     TO_STRING_TAG(#name), __VA_ARGS__};                    \
    const IntrinsicSpec name##_intrinsic = {                                                                \
        #name,       INTRINSIC_Function, .native = function_constructor,                                    \
        .length = 1, .variant = kind,    .prototype = INTRINSIC_##name##Prototype};                         \
    const IntrinsicSpec name##Prototype_intrinsic = {.parent = INTRINSIC_FunctionPrototype,                 \
                                                     .properties = name##_properties}

FUNCTION_KIND(AsyncFunction, FUNCTION_ASYNC, {0});
FUNCTION_KIND(GeneratorFunction, FUNCTION_GENERATOR, INTRINSIC_PROPERTY("prototype", GeneratorPrototype, CONFIGURABLE),
              {0});
FUNCTION_KIND(AsyncGeneratorFunction, FUNCTION_GENERATOR | FUNCTION_ASYNC,
              INTRINSIC_PROPERTY("prototype", AsyncGeneratorPrototype, CONFIGURABLE), {0});
