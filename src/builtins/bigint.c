/* BigInt. */
#include "runtime/object/bigint.h"
#include "builtins/builtins.h"
#include "builtins/intl/locale_methods.h"

static Value bigint_constructor(Context *cx, const Args *args) {
    if (!is_undefined(args->new_target)) return throw_type_error(cx, "BigInt is not a constructor");
    Value value = TRY(to_primitive(cx, arg(args, 0), HINT_NUMBER));
    if (!is_number(value)) return cell_value(to_bigint(cx, value));
    double number = as_number(value);
    if (isfinite(number) && trunc(number) == number) return cell_value(bigint_from_double(cx, number));
    return throw_range_error(cx, "The number %V cannot be converted to a BigInt because it is not an integer", value);
}

/* The variant is true for signed. */
static Value bigint_as_n(Context *cx, const Args *args) {
    int64_t bits;
    TRY(to_index(cx, arg(args, 0), "number of bits", &bits));
    return cell_value(bigint_truncate(cx, TRY(to_bigint(cx, arg(args, 1))), (uint64_t)bits, callee_variant(args)));
}

static Value bigint_value_of(Context *cx, const Args *args) {
    return this_primitive(cx, args, is_bigint, "BigInt");
}

static Value bigint_to_string_method(Context *cx, const Args *args) {
    BigInt *number = as_bigint(TRY(bigint_value_of(cx, args)));
    double radix = 10;
    if (!is_undefined(arg(args, 0))) TRY(to_integer(cx, args->values[0], &radix));
    if (radix < 2 || radix > 36) return throw_range_error(cx, "toString() radix argument must be between 2 and 36");
    return cell_value(bigint_to_string(cx, number, (int)radix));
}

static Value bigint_to_locale_string(Context *cx, const Args *args) {
    return intl_format_number(cx, TRY(bigint_value_of(cx, args)), arg(args, 0), arg(args, 1));
}

static const PropertySpec statics[] = {
    METHOD("asUintN", bigint_as_n, 2), METHOD_VARIANT("asIntN", bigint_as_n, 2, true), {0}};

static const PropertySpec methods[] = {
    METHOD("toLocaleString", bigint_to_locale_string, 0),
    METHOD("toString", bigint_to_string_method, 0),
    METHOD("valueOf", bigint_value_of, 0),
    TO_STRING_TAG("BigInt"),
    {0},
};

DEFINE_CLASS(BigInt, bigint_constructor, 1, statics, methods);
