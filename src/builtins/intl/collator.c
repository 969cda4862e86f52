/* Intl.Collator. */
#include "builtins/intl/intl.h"

static void finalize(Context *cx, Object *object) {
    if (((Service *)object)->handle) i18n.ucol_close(((Service *)object)->handle);
}

static const ObjectClass collator_class = SERVICE_CLASS("Collator", finalize);

static Service *collator_new(Context *cx, Value constructor, Value locales, Value options, unsigned detail) {
    Service *service = TRY(service_new(cx, &collator_class, constructor, INTRINSIC_CollatorPrototype));
    Array *requested = TRY(canonical_locales(cx, locales));
    options = TRY(coerce_options(cx, options));
    Value usage = TRY(string_option(cx, options, ATOM(usage), "sort search", "sort"));
    TRY(read_locales(cx, VALUE_UNDEFINED, &options, false));
    Value collation = TRY(type_option(cx, options, ATOM(collation))),
          numeric = TRY(boolean_option(cx, options, ATOM(numeric)));
    Value case_first = TRY(string_option(cx, options, ATOM(caseFirst), "upper lower false", NULL));
    bool is_search = string_is(cx, usage, "search");
    Relevant keys[] = {{"co", is_search ? VALUE_NULL : collation},
                       {"kf", case_first},
                       {"kn", is_undefined(numeric) ? numeric : cell_value(to_string(cx, numeric))}};
    TRY(resolve_locale(cx, service, requested, keys, COUNT_OF(keys)));
    service_record(cx, service, ATOM(usage), usage);
    int sensitivity =
        as_int(TRY(record_choice(cx, service, options, ATOM(sensitivity), "base accent case variant", "variant")));
    Value ignores = TRY(boolean_option(cx, options, ATOM(ignorePunctuation)));

    const char *id = service_id(cx, service);
    if (is_search)
        id = text_of(cx, cell_value(string_format(cx, "%s%ccollation=search", id, strchr(id, '@') ? ';' : '@')));
    UErrorCode status = U_ZERO_ERROR;
    UCollator *collator = service->handle = i18n.ucol_open(id, &status);
    TRY(icu_check(cx, status));
    static const UColAttributeValue strengths[] = {UCOL_PRIMARY, UCOL_SECONDARY, UCOL_PRIMARY, UCOL_TERTIARY};
    i18n.ucol_setAttribute(collator, UCOL_STRENGTH, strengths[sensitivity], &status);
    i18n.ucol_setAttribute(collator, UCOL_CASE_LEVEL, sensitivity == 2 ? UCOL_ON : UCOL_OFF, &status);
    i18n.ucol_setAttribute(collator, UCOL_NORMALIZATION_MODE, UCOL_ON, &status);
    if (!is_undefined(ignores))
        i18n.ucol_setAttribute(collator, UCOL_ALTERNATE_HANDLING, is_true(ignores) ? UCOL_SHIFTED : UCOL_NON_IGNORABLE,
                               &status);
    UColAttributeValue first = i18n.ucol_getAttribute(collator, UCOL_CASE_FIRST, &status);
    service_record(cx, service, ATOM(ignorePunctuation),
                   boolean_value(i18n.ucol_getAttribute(collator, UCOL_ALTERNATE_HANDLING, &status) == UCOL_SHIFTED));
    service_record(cx, service, ATOM(collation),
                   is_undefined(keys[0].value) ? ascii_value(cx, "default") : keys[0].value);
    service_record(cx, service, ATOM(numeric), boolean_value(string_is(cx, keys[2].value, "true")));
    service_record(cx, service, ATOM(caseFirst),
                   ascii_value(cx, first == UCOL_UPPER_FIRST   ? "upper"
                                   : first == UCOL_LOWER_FIRST ? "lower"
                                                               : "false"));
    return service;
}

static bool is_ascii(Chars text) {
    return !text.wide && ascii_prefix_length(text.latin1, text.length) == text.length;
}

static Value compare_strings(Context *cx, Service *service, String *a, String *b) {
    Chars left = string_chars(cx, a), right = string_chars(cx, b);
    int32_t left_length = (int32_t)left.length, right_length = (int32_t)right.length;
    int order = is_ascii(left) && is_ascii(right)
                    ? i18n.ucol_strcollUTF8(service->handle, left.data, left_length, right.data, right_length,
                                            &(UErrorCode){U_ZERO_ERROR})
                    : i18n.ucol_strcoll(service->handle, TRY(string_utf16(cx, a)), left_length,
                                        TRY(string_utf16(cx, b)), right_length);
    KEEP_ALIVE(service);
    return int_value(order);
}

Value intl_compare_strings(Context *cx, String *a, String *b, Value locales, Value options) {
    return compare_strings(cx, TRY(service_cached(cx, CACHED_COLLATOR, collator_new, locales, options, 0)), a, b);
}

static Value collator_constructor(Context *cx, const Args *args) {
    return cell_value(collator_new(cx, args->new_target, arg(args, 0), arg(args, 1), 0));
}

static Value bound_compare(Context *cx, const Args *args) {
    String *a = TRY(to_string(cx, arg(args, 0)));
    return compare_strings(cx, (Service *)args->callee->captured[0], a, TRY(to_string(cx, arg(args, 1))));
}

static Value collator_compare(Context *cx, const Args *args) {
    return service_bound(cx, TRY(this_instance(cx, args, &collator_class)), bound_compare, 2);
}

static Value collator_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_instance(cx, args, &collator_class)));
}

static const PropertySpec methods[] = {METHOD("resolvedOptions", collator_resolved_options, 0),
                                       GETTER("compare", collator_compare),
                                       TO_STRING_TAG("Intl.Collator"),
                                       {0}};

DEFINE_SERVICE(Collator, collator_constructor, 0, methods);
