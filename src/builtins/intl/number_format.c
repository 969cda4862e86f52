/* Intl.NumberFormat. */
#include "base/number.h"
#include "base/unicode.h"
#include "builtins/intl/intl.h"
#include "runtime/object/bigint.h"

#define SIGN_DISPLAYS "auto always exceptZero negative never"

static const ObjectClass number_format_class = SERVICE_CLASS("NumberFormat", close_number_formatter);

enum { DECIMAL, PERCENT, CURRENCY, UNIT };

Value canonical_currency(Context *cx, Value code) {
    const char *text = text_of(cx, code);
    char upper[4] = "";
    for (size_t i = 0; i < 3 && is_ascii_letter((uint8_t)text[i]); i++) upper[i] = (char)(text[i] & ~0x20);
    return upper[2] && !text[3] ? ascii_value(cx, upper) : throw_range_error(cx, "Invalid currency code : %V", code);
}

/* Spec: IsWellFormedUnitIdentifier */
static bool is_unit(Context *cx, Value unit) {
    const char *text = text_of(cx, unit), *per = strstr(text, "-per-");
    if (!per) return choice_index(cx, unit, SIMPLE_UNITS) >= 0;
    return choice_index(cx, cell_value(string_from_latin1(cx, text, (size_t)(per - text))), SIMPLE_UNITS) >= 0 &&
           choice_index(cx, ascii_value(cx, per + 5), SIMPLE_UNITS) >= 0;
}

/* Spec: SetNumberFormatUnitOptions. Gives the style. */
static Value read_unit_options(Context *cx, Service *service, Value options, StringBuilder *skeleton) {
    static const char *const currency_widths[] = {"iso-code", "short", "narrow", "full-name"}, *const unit_widths[] = {
                                                                                                   "full-name", "short",
                                                                                                   "narrow"};
    static const char currency_displays[] = "code symbol narrowSymbol name";
    int style =
        as_int(TRY(record_choice(cx, service, options, ATOM(style), "decimal percent currency unit", "decimal")));
    Value currency = TRY(string_option(cx, options, ATOM(currency), NULL, NULL));
    if (is_undefined(currency) && style == CURRENCY)
        return throw_type_error(cx, "Currency code is required with currency style.");
    if (!is_undefined(currency)) currency = TRY(canonical_currency(cx, currency));
    Value currency_display = TRY(string_option(cx, options, ATOM(currencyDisplay), currency_displays, "symbol"));
    Value currency_sign = TRY(string_option(cx, options, ATOM(currencySign), "standard accounting", "standard"));
    Value unit = TRY(string_option(cx, options, ATOM(unit), NULL, NULL));
    if (is_undefined(unit) && style == UNIT) return throw_type_error(cx, "Unit is required with unit style.");
    if (!is_undefined(unit) && !is_unit(cx, unit))
        return throw_range_error(cx, "Invalid unit argument for Intl.NumberFormat() '%V'", unit);
    Value unit_display = TRY(string_option(cx, options, ATOM(unitDisplay), WIDTHS, "short"));
    if (style == PERCENT) builder_append_ascii(skeleton, "percent scale/100 ");
    if (style == CURRENCY) {
        service_record(cx, service, ATOM(currency), currency);
        service_record(cx, service, ATOM(currencyDisplay), currency_display);
        service_record(cx, service, ATOM(currencySign), currency_sign);
        builder_append(skeleton, string_format(cx, "currency/%V unit-width-%s ", currency,
                                               currency_widths[choice_index(cx, currency_display, currency_displays)]));
    }
    if (style == UNIT) {
        service_record(cx, service, ATOM(unit), unit);
        service_record(cx, service, ATOM(unitDisplay), unit_display);
        builder_append(skeleton, string_format(cx, "unit/%V unit-width-%s ", unit,
                                               unit_widths[choice_index(cx, unit_display, WIDTHS)]));
    }
    return int_value(style);
}

static bool read_grouping(Context *cx, Service *service, Value options, bool is_compact, StringBuilder *skeleton) {
    static const char *const stems[] = {" group-off", " group-min2", " group-auto", " group-on-aligned"};
    Value value = TRY(get_option(cx, options, ATOM(useGrouping)));
    if (is_true(value)) value = ATOM(always);
    if (!is_undefined(value)) value = to_boolean(value) ? cell_value(TRY(to_string(cx, value))) : VALUE_FALSE;
    if (is_undefined(value) || choice_index(cx, value, "true false") >= 0)
        value = ascii_value(cx, is_compact ? "min2" : "auto");
    int choice = choice_index(cx, value, "min2 auto always");
    if (choice < 0 && value != VALUE_FALSE)
        return throw_range_error(cx, "Value %V out of range for Intl options property useGrouping", value);
    builder_append_ascii(skeleton, stems[choice + 1]);
    return service_record(cx, service, ATOM(useGrouping), value);
}

static Service *number_format_new(Context *cx, Value constructor, Value locales, Value options, unsigned detail) {
    static const char *const signs[] = {"auto", "always", "except-zero", "negative", "never"};
    static const char *const accounting_signs[] = {"accounting", "accounting-always", "accounting-except-zero",
                                                   "accounting-negative", "never"};
    Service *service = TRY(service_new(cx, &number_format_class, constructor, INTRINSIC_NumberFormatPrototype));
    Array *requested = TRY(read_locales(cx, locales, &options, true));
    Relevant key = {"nu", TRY(type_option(cx, options, ATOM(numberingSystem)))};
    TRY(resolve_locale(cx, service, requested, &key, 1));
    service_record(cx, service, ATOM(numberingSystem), default_numbering_system(cx, service_id(cx, service)));

    StringBuilder skeleton = {.cx = cx};
    int style = as_int(TRY(read_unit_options(cx, service, options, &skeleton))), min_fraction = 0,
        max_fraction = style == PERCENT ? 0 : 3;
    Value notation = TRY(string_option(cx, options, ATOM(notation), NOTATIONS, "standard"));
    if (style == CURRENCY && string_is(cx, notation, "standard")) {
        const UChar *code = string_utf16(cx, as_string(service_option(cx, service, ATOM(currency))));
        min_fraction = max_fraction = i18n.ucurr_getDefaultFractionDigits(code, &(UErrorCode){U_ZERO_ERROR});
    }
    bool is_compact = string_is(cx, notation, "compact");
    Object *rounding = object_new(cx);
    TRY(read_digit_options(cx, options, min_fraction, max_fraction, is_compact, &skeleton, service->resolved,
                           rounding));
    Value compact_display = TRY(string_option(cx, options, ATOM(compactDisplay), "short long", "short"));
    append_notation(cx, &skeleton, notation, compact_display);
    TRY(read_grouping(cx, service, options, is_compact, &skeleton));
    service_record(cx, service, ATOM(notation), notation);
    if (is_compact) service_record(cx, service, ATOM(compactDisplay), compact_display);
    int sign = as_int(TRY(record_choice(cx, service, options, ATOM(signDisplay), SIGN_DISPLAYS, "auto")));
    builder_append_ascii(&skeleton, " sign-");
    builder_append_ascii(&skeleton, (string_is(cx, service_option(cx, service, ATOM(currencySign)), "accounting")
                                         ? accounting_signs
                                         : signs)[sign]);
    TRY(copy_data_properties(cx, service->resolved, cell_value(rounding), NULL, 0) &&
        open_number_formatter(cx, service, &skeleton));
    return service;
}

/* Spec: ToIntlMathematicalValue. A finite decimal string stays one, so that it keeps its digits. */
static Value to_mathematical(Context *cx, Value value, double *approximate) {
    value = TRY(to_primitive(cx, value, HINT_NUMBER));
    if (is_bigint(value)) {
        *approximate = (double)as_bigint(value)->size;
        return value;
    }
    TRY(to_number(cx, value, approximate));
    if (!is_string(value) || !isfinite(*approximate) || !*approximate) return number_value(*approximate);
    Chars text = chars_trim(string_chars(cx, as_string(value)), true, true);
    uint32_t used;
    number_parse_prefix(text, &used);
    return used == text.length ? cell_value(string_new(cx, text)) : cell_value(to_bigint(cx, value));
}

/* ICU calls the unit "percent" a percent sign. */
static const char *name_unit_field(const void *data, int32_t category, int32_t field) {
    return name_number_field(data, category, field == UNUM_PERCENT_FIELD ? UNUM_MEASURE_UNIT_FIELD : field);
}

static Value present(Context *cx, Service *service, const UFormattedValue *formatted, const double ends[2],
                     bool is_range, bool wants_parts) {
    String *text = TRY(formatted_text(cx, formatted, U_ZERO_ERROR));
    if (!wants_parts) return cell_value(text);
    Parts parts = {.has_sources = is_range};
    bool is_unit = !is_undefined(service_option(cx, service, ATOM(unit)));
    TRY(parts_from_formatted(cx, &parts, text, formatted, is_unit ? name_unit_field : name_number_field, ends));
    return parts_to_array(cx, &parts, VALUE_UNDEFINED);
}

static Value format(Context *cx, Service *service, Value value, bool wants_parts) {
    double ends[2];
    UFormattedNumber *formatted = TRY(format_number(cx, service, TRY(to_mathematical(cx, value, ends))));
    Value result = present(cx, service, i18n.unumf_resultAsValue(formatted, &(UErrorCode){U_ZERO_ERROR}), ends, false,
                           wants_parts);
    i18n.unumf_closeResult(formatted);
    return result;
}

Value intl_format_number(Context *cx, Value number, Value locales, Value options) {
    return format(cx, TRY(service_cached(cx, CACHED_NUMBER, number_format_new, locales, options, 0)), number, false);
}

static Value number_format_constructor(Context *cx, const Args *args) {
    return cell_value(number_format_new(cx, args->new_target, arg(args, 0), arg(args, 1), 0));
}

static Service *this_format(Context *cx, const Args *args) {
    return this_instance(cx, args, &number_format_class);
}

static Value bound_format(Context *cx, const Args *args) {
    return format(cx, (Service *)args->callee->captured[0], arg(args, 0), false);
}

static Value number_format_format(Context *cx, const Args *args) {
    return service_bound(cx, TRY(this_format(cx, args)), bound_format, 1);
}

static Value number_format_to_parts(Context *cx, const Args *args) {
    return format(cx, TRY(this_format(cx, args)), arg(args, 0), true);
}

/* The variant is true for parts. */
static Value number_format_range(Context *cx, const Args *args) {
    Service *service = TRY(this_format(cx, args));
    if (is_undefined(arg(args, 0)) || is_undefined(arg(args, 1)))
        return throw_type_error(cx, "A range needs a start and an end");
    double ends[2];
    Value start = TRY(to_mathematical(cx, args->values[0], &ends[0])),
          end = TRY(to_mathematical(cx, args->values[1], &ends[1]));
    UFormattedNumberRange *formatted = TRY(format_number_range(cx, service, start, end));
    Value result = present(cx, service, i18n.unumrf_resultAsValue(formatted, &(UErrorCode){U_ZERO_ERROR}), ends, true,
                           callee_variant(args));
    i18n.unumrf_closeResult(formatted);
    return result;
}

static Value number_format_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_format(cx, args)));
}

static const PropertySpec methods[] = {
    METHOD("resolvedOptions", number_format_resolved_options, 0),
    METHOD("formatToParts", number_format_to_parts, 1),
    GETTER("format", number_format_format),
    METHOD("formatRange", number_format_range, 2),
    METHOD_VARIANT("formatRangeToParts", number_format_range, 2, true),
    TO_STRING_TAG("Intl.NumberFormat"),
    {0},
};

DEFINE_SERVICE(NumberFormat, number_format_constructor, 0, methods);
