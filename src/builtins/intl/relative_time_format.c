/* Intl.RelativeTimeFormat. Its `flag` is set when words such as "yesterday" may be used. */
#include "builtins/intl/intl.h"

static void finalize(Context *cx, Object *object) {
    if (((Service *)object)->handle) i18n.ureldatefmt_close(((Service *)object)->handle);
}

static const ObjectClass relative_format_class = SERVICE_CLASS("RelativeTimeFormat", finalize);

static Value relative_format_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    Service *service =
        TRY(service_new(cx, &relative_format_class, args->new_target, INTRINSIC_RelativeTimeFormatPrototype));
    Value options = arg(args, 1);
    Array *requested = TRY(read_locales(cx, arg(args, 0), &options, true));
    Relevant key = {"nu", TRY(type_option(cx, options, ATOM(numberingSystem)))};
    TRY(resolve_locale(cx, service, requested, &key, 1));
    UDateRelativeDateTimeFormatterStyle style =
        as_int(TRY(record_choice(cx, service, options, ATOM(style), WIDTHS, "long")));
    service->flag = as_int(TRY(record_choice(cx, service, options, ATOM(numeric), "always auto", "always")));
    service_record(cx, service, ATOM(numberingSystem), default_numbering_system(cx, service_id(cx, service)));
    UErrorCode status = U_ZERO_ERROR;
    UNumberFormat *numbers = i18n.unum_open(UNUM_DECIMAL, NULL, 0, service_id(cx, service), NULL, &status);
    TRY(icu_check(cx, status));
    i18n.unum_setAttribute(numbers, UNUM_MINIMUM_GROUPING_DIGITS, UNUM_MINIMUM_GROUPING_DIGITS_AUTO);
    service->handle =
        i18n.ureldatefmt_open(service_id(cx, service), numbers, style, UDISPCTX_CAPITALIZATION_NONE, &status);
    return icu_check(cx, status) ? cell_value(service) : EXCEPTION;
}

/* The variant is true for parts. */
static Value relative_format_format(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &relative_format_class));
    double number;
    TRY(to_number(cx, arg(args, 0), &number));
    String *name = TRY(to_string(cx, arg(args, 1)));
    if (!isfinite(number))
        return throw_range_error(cx, "Value need to be finite number for Intl.RelativeTimeFormat.prototype.format()");
    Chars letters = string_chars(cx, name);
    Value unit = cell_value(
        string_slice(cx, name, 0, letters.length - (letters.length && chars_at(letters, letters.length - 1) == 's')));
    int index = choice_index(cx, unit, "year quarter month week day hour minute second");
    if (index < 0) return throw_range_error(cx, "Invalid unit argument for format() '%V'", cell_value(name));
    UErrorCode status = U_ZERO_ERROR;
    UFormattedRelativeDateTime *formatted = i18n.ureldatefmt_openResult(&status);
    (service->flag ? i18n.ureldatefmt_formatToResult : i18n.ureldatefmt_formatNumericToResult)(
        service->handle, number, UDAT_REL_UNIT_YEAR + index, formatted, &status);
    const UFormattedValue *value = i18n.ureldatefmt_resultAsValue(formatted, &status);
    Value result = formatted_result(cx, value, status, callee_variant(args) ? name_number_field : NULL, &number, unit);
    i18n.ureldatefmt_closeResult(formatted);
    return result;
}

static Value relative_format_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_instance(cx, args, &relative_format_class)));
}

static const PropertySpec methods[] = {
    METHOD("resolvedOptions", relative_format_resolved_options, 0),
    METHOD("format", relative_format_format, 2),
    METHOD_VARIANT("formatToParts", relative_format_format, 2, true),
    TO_STRING_TAG("Intl.RelativeTimeFormat"),
    {0},
};

DEFINE_SERVICE(RelativeTimeFormat, relative_format_constructor, 0, methods);
