/* Intl.PluralRules. A number is formatted first, since its visible digits decide its category. */
#include "builtins/intl/intl.h"

static void finalize(Context *cx, Object *object) {
    close_number_formatter(cx, object);
    if (((Service *)object)->extra_handle) i18n.uplrules_close(((Service *)object)->extra_handle);
}

static const ObjectClass plural_rules_class = SERVICE_CLASS("PluralRules", finalize);

static Value plural_rules_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    Service *service = TRY(service_new(cx, &plural_rules_class, args->new_target, INTRINSIC_PluralRulesPrototype));
    Value options = arg(args, 1);
    TRY(resolve_locale(cx, service, TRY(read_locales(cx, arg(args, 0), &options, true)), NULL, 0));
    UPluralType type = as_int(TRY(record_choice(cx, service, options, ATOM(type), "cardinal ordinal", "cardinal")));
    Value notation = TRY(
        service_record(cx, service, ATOM(notation), string_option(cx, options, ATOM(notation), NOTATIONS, "standard")));
    Value compact_display = TRY(string_option(cx, options, ATOM(compactDisplay), "short long", "short"));
    bool is_compact = string_is(cx, notation, "compact");
    if (is_compact) service_record(cx, service, ATOM(compactDisplay), compact_display);
    StringBuilder skeleton = {.cx = cx};
    Object *rounding = object_new(cx);
    TRY(read_digit_options(cx, options, 0, 3, is_compact, &skeleton, service->resolved, rounding));
    append_notation(cx, &skeleton, notation, compact_display);
    service_record(cx, service, ATOM(pluralCategories), VALUE_NULL); /* holds its place in the order */
    TRY(copy_data_properties(cx, service->resolved, cell_value(rounding), NULL, 0) &&
        open_number_formatter(cx, service, &skeleton));
    UErrorCode status = U_ZERO_ERROR;
    service->extra_handle = i18n.uplrules_openForType(service_id(cx, service), type, &status);
    return icu_check(cx, status) ? cell_value(service) : EXCEPTION;
}

static Value plural_rules_select(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &plural_rules_class));
    UFormattedNumber *number = TRY(format_number(cx, service, TRY(to_numeric(cx, arg(args, 0)))));
    String *category =
        ICU_STRING(cx, 0, i18n.uplrules_selectFormatted(service->extra_handle, number, out, capacity, status));
    i18n.unumf_closeResult(number);
    return cell_value(category);
}

static Value plural_rules_select_range(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &plural_rules_class));
    if (is_undefined(arg(args, 0)) || is_undefined(arg(args, 1)))
        return throw_type_error(cx, "A range needs a start and an end");
    Value start = TRY(to_numeric(cx, args->values[0]));
    UFormattedNumberRange *range = TRY(format_number_range(cx, service, start, TRY(to_numeric(cx, args->values[1]))));
    String *category =
        ICU_STRING(cx, 0, i18n.uplrules_selectForRange(service->extra_handle, range, out, capacity, status));
    i18n.unumrf_closeResult(range);
    return cell_value(category);
}

static Value plural_rules_resolved_options(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &plural_rules_class));
    Array *found =
        list_from_enumeration(cx, i18n.uplrules_getKeywords(service->extra_handle, &(UErrorCode){U_ZERO_ERROR}), NULL);
    Array *ordered = array_new(cx, 0);
    for (int rank = 0; rank < 6; rank++) {
        for (uint32_t i = 0; i < found->length; i++) {
            if (choice_index(cx, found->items[i], "zero one two few many other") == rank)
                array_push(cx, ordered, found->items[i]);
        }
    }
    service_record(cx, service, ATOM(pluralCategories), cell_value(ordered));
    return service_resolved_options(cx, service);
}

static const PropertySpec methods[] = {
    METHOD("resolvedOptions", plural_rules_resolved_options, 0),
    METHOD("select", plural_rules_select, 1),
    METHOD("selectRange", plural_rules_select_range, 2),
    TO_STRING_TAG("Intl.PluralRules"),
    {0},
};

DEFINE_SERVICE(PluralRules, plural_rules_constructor, 0, methods);
