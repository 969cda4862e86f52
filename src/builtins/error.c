/* builtins/error.c: the Error constructors. */
#include "runtime/interpreter/error.h"

#include "runtime/interpreter/iterator.h"

static Object *create(Context *cx, const Args *args, Value message) {
    Value new_target = is_undefined(args->new_target) ? cell_value(args->callee) : args->new_target;
    Object *prototype = TRY(prototype_from_constructor(cx, new_target, callee_variant(args)));
    if (!is_undefined(message)) message = cell_value(TRY(to_string(cx, message)));
    return error_create(cx, prototype, message, new_target);
}

/* Spec: InstallErrorCause */
static bool install_cause(Context *cx, Object *error, Value options) {
    if (!is_object(options) || TRY(object_has(cx, as_object(options), ATOM(cause))) == VALUE_FALSE) return true;
    return object_add(cx, error, ATOM(cause), TRY(value_get(cx, options, ATOM(cause))), HIDDEN);
}

static Value error_constructor(Context *cx, const Args *args) {
    Object *error = TRY(create(cx, args, arg(args, 0)));
    TRY(install_cause(cx, error, arg(args, 1)));
    return cell_value(error);
}

static Value aggregate_error_constructor(Context *cx, const Args *args) {
    Object *error = TRY(create(cx, args, arg(args, 1)));
    TRY(install_cause(cx, error, arg(args, 2)));
    Array *errors = array_new(cx, 0);
    TRY(iterate_into(cx, errors, arg(args, 0)));
    TRY(object_add(cx, error, ATOM(errors), cell_value(errors), HIDDEN));
    return cell_value(error);
}

static Value suppressed_error_constructor(Context *cx, const Args *args) {
    Object *error = TRY(create(cx, args, arg(args, 2)));
    TRY(object_add(cx, error, ATOM(error), arg(args, 0), HIDDEN));
    TRY(object_add(cx, error, ATOM(suppressed), arg(args, 1), HIDDEN));
    return cell_value(error);
}

static Value error_is_error(Context *cx, const Args *args) {
    return boolean_value(as_instance(arg(args, 0), &error_class));
}

static Value error_capture_stack_trace(Context *cx, const Args *args) {
    if (!is_object(arg(args, 0))) return throw_type_error(cx, "Invalid argument %V", arg(args, 0));
    TRY(error_capture_stack(cx, as_object(args->values[0]), arg(args, 1)));
    return VALUE_UNDEFINED;
}

static Value error_to_string(Context *cx, const Args *args) {
    if (!is_object(args->receiver))
        return throw_type_error(cx, "Method Error.prototype.toString called on incompatible receiver %V",
                                args->receiver);
    Value name = TRY(value_get(cx, args->receiver, ATOM(name)));
    if (!is_undefined(name)) name = cell_value(TRY(to_string(cx, name)));
    return cell_value(error_header(cx, name, TRY(value_get(cx, args->receiver, ATOM(message)))));
}

static const PropertySpec error_statics[] = {
    METHOD("captureStackTrace", error_capture_stack_trace, 2),
    METHOD("isError", error_is_error, 1),
    NUMBER_PROPERTY("stackTraceLimit", 10, PLAIN),
    {0},
};

#define NAME_AND_MESSAGE(name) STRING_PROPERTY("name", #name, HIDDEN), STRING_PROPERTY("message", "", HIDDEN)

static const PropertySpec error_properties[] = {NAME_AND_MESSAGE(Error), METHOD("toString", error_to_string, 0), {0}};

const IntrinsicSpec Error_intrinsic = {"Error",
                                       .native = error_constructor,
                                       .length = 1,
                                       .variant = INTRINSIC_ErrorPrototype,
                                       .prototype = INTRINSIC_ErrorPrototype,
                                       .properties = error_statics};
const IntrinsicSpec ErrorPrototype_intrinsic = {.constructor = INTRINSIC_Error, .properties = error_properties};

#define NATIVE_ERROR(name, function, arity)                                            \
    static const PropertySpec name##_properties[] = {NAME_AND_MESSAGE(name), {0}};     \
    const IntrinsicSpec name##_intrinsic = {#name,                                     \
                                            INTRINSIC_Error,                           \
                                            .native = function,                        \
                                            .length = arity,                           \
                                            .variant = INTRINSIC_##name##Prototype,    \
                                            .prototype = INTRINSIC_##name##Prototype}; \
    const IntrinsicSpec name##Prototype_intrinsic = {                                  \
        .parent = INTRINSIC_ErrorPrototype, .constructor = INTRINSIC_##name, .properties = name##_properties}

NATIVE_ERROR(EvalError, error_constructor, 1);
NATIVE_ERROR(RangeError, error_constructor, 1);
NATIVE_ERROR(ReferenceError, error_constructor, 1);
NATIVE_ERROR(SyntaxError, error_constructor, 1);
NATIVE_ERROR(TypeError, error_constructor, 1);
NATIVE_ERROR(URIError, error_constructor, 1);
NATIVE_ERROR(CompileError, error_constructor, 1);
NATIVE_ERROR(LinkError, error_constructor, 1);
NATIVE_ERROR(RuntimeError, error_constructor, 1);
NATIVE_ERROR(SuspendError, error_constructor, 1);
NATIVE_ERROR(AggregateError, aggregate_error_constructor, 2);
NATIVE_ERROR(SuppressedError, suppressed_error_constructor, 3);
