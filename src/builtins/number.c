/* Number. */
#include "base/number.h"
#include "builtins/builtins.h"
#include "builtins/intl/locale_methods.h"
#include "runtime/object/bigint.h"

#include <float.h>

static Value number_constructor(Context *cx, const Args *args) {
    Value number = args->count ? TRY(to_numeric(cx, args->values[0])) : int_value(0);
    if (is_bigint(number)) number = number_value(bigint_to_double(as_bigint(number)));
    return wrap_if_constructing(cx, args, number, INTRINSIC_NumberPrototype);
}

static Value number_is_finite(Context *cx, const Args *args) {
    return boolean_value(is_number(arg(args, 0)) && isfinite(as_number(args->values[0])));
}

static Value number_is_nan(Context *cx, const Args *args) {
    return boolean_value(is_number(arg(args, 0)) && isnan(as_number(args->values[0])));
}

/* The variant is true for a safe one. */
static Value number_is_integer(Context *cx, const Args *args) {
    Value value = arg(args, 0);
    if (!is_double(value)) return boolean_value(is_int(value));
    double number = as_double(value);
    return boolean_value(trunc(number) == number && fabs(number) < (callee_variant(args) ? 0x1p53 : INFINITY));
}

static Value number_value_of(Context *cx, const Args *args) {
    return this_primitive(cx, args, is_number, "Number");
}

static Value number_to_string_method(Context *cx, const Args *args) {
    double number = as_number(TRY(number_value_of(cx, args))), radix = 10;
    if (!is_undefined(arg(args, 0))) TRY(to_integer(cx, args->values[0], &radix));
    if (radix < 2 || radix > 36) return throw_range_error(cx, "toString() radix argument must be between 2 and 36");
    if (radix == 10 || !isfinite(number)) return cell_value(number_to_string(cx, number));
    char text[NUMBER_TEXT_MAX];
    return cell_value(string_from_latin1(cx, text, number_format_radix(number, (unsigned)radix, text)));
}

static Value number_to_fixed(Context *cx, const Args *args) {
    double number = as_number(TRY(number_value_of(cx, args))), digits;
    TRY(to_integer(cx, arg(args, 0), &digits));
    if (digits < 0 || digits > 100) return throw_range_error(cx, "toFixed() digits argument must be between 0 and 100");
    if (!(fabs(number) < 1e21)) return cell_value(number_to_string(cx, number));
    char text[NUMBER_TEXT_MAX];
    return cell_value(string_from_latin1(cx, text, number_format_fixed(number, (int)digits, text)));
}

static Value number_to_exponential(Context *cx, const Args *args) {
    double number = as_number(TRY(number_value_of(cx, args))), digits;
    TRY(to_integer(cx, arg(args, 0), &digits));
    if (!isfinite(number)) return cell_value(number_to_string(cx, number));
    if (digits < 0 || digits > 100) return throw_range_error(cx, "toExponential() argument must be between 0 and 100");
    char text[NUMBER_TEXT_MAX];
    return cell_value(string_from_latin1(
        cx, text, number_format_exponential(number, is_undefined(arg(args, 0)) ? -1 : (int)digits, text)));
}

static Value number_to_precision(Context *cx, const Args *args) {
    double number = as_number(TRY(number_value_of(cx, args))), precision;
    TRY(to_integer(cx, arg(args, 0), &precision));
    if (is_undefined(arg(args, 0)) || !isfinite(number)) return cell_value(number_to_string(cx, number));
    if (precision < 1 || precision > 100)
        return throw_range_error(cx, "toPrecision() argument must be between 1 and 100");
    char text[NUMBER_TEXT_MAX];
    return cell_value(string_from_latin1(cx, text, number_format_precision(number, (int)precision, text)));
}

static Value number_to_locale_string(Context *cx, const Args *args) {
    return intl_format_number(cx, TRY(number_value_of(cx, args)), arg(args, 0), arg(args, 1));
}

static Object *create_prototype(Context *cx, Object *parent) {
    return wrapper_new(cx, int_value(0), parent);
}

static const PropertySpec statics[] = {
    METHOD("isFinite", number_is_finite, 1),
    METHOD("isInteger", number_is_integer, 1),
    METHOD("isNaN", number_is_nan, 1),
    METHOD_VARIANT("isSafeInteger", number_is_integer, 1, true),
    INTRINSIC_PROPERTY("parseFloat", ParseFloat, HIDDEN),
    INTRINSIC_PROPERTY("parseInt", ParseInt, HIDDEN),
    NUMBER_PROPERTY("MAX_VALUE", DBL_MAX, 0),
    NUMBER_PROPERTY("MIN_VALUE", DBL_TRUE_MIN, 0),
    NUMBER_PROPERTY("NaN", NAN, 0),
    NUMBER_PROPERTY("NEGATIVE_INFINITY", -INFINITY, 0),
    NUMBER_PROPERTY("POSITIVE_INFINITY", INFINITY, 0),
    NUMBER_PROPERTY("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER, 0),
    NUMBER_PROPERTY("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER, 0),
    NUMBER_PROPERTY("EPSILON", DBL_EPSILON, 0),
    {0},
};

static const PropertySpec methods[] = {
    METHOD("toExponential", number_to_exponential, 1),
    METHOD("toFixed", number_to_fixed, 1),
    METHOD("toPrecision", number_to_precision, 1),
    METHOD("toString", number_to_string_method, 1),
    METHOD("valueOf", number_value_of, 0),
    METHOD("toLocaleString", number_to_locale_string, 0),
    {0},
};

DEFINE_CLASS(Number, number_constructor, 1, statics, methods, .create = create_prototype);
