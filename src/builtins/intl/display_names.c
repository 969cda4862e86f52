/* Intl.DisplayNames. */
#include "builtins/intl/intl.h"

#define TYPES "language region script currency calendar dateTimeField"
enum { LANGUAGE, REGION, SCRIPT, CURRENCY, CALENDAR, DATE_TIME_FIELD };

static void finalize(Context *cx, Object *object) {
    if (((Service *)object)->handle) i18n.uldn_close(((Service *)object)->handle);
}

static const ObjectClass display_names_class = SERVICE_CLASS("DisplayNames", finalize);

static Value display_names_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    Service *service = TRY(service_new(cx, &display_names_class, args->new_target, INTRINSIC_DisplayNamesPrototype));
    Value options = arg(args, 1);
    TRY(resolve_locale(cx, service, TRY(read_locales(cx, arg(args, 0), &options, false)), NULL, 0));
    int width = as_int(TRY(record_choice(cx, service, options, ATOM(style), WIDTHS, "long")));
    int type = as_int(TRY(record_choice(cx, service, options, ATOM(type), TYPES, NULL)));
    if (type < 0) return throw_type_error(cx, "Intl.DisplayNames needs a type");
    service->flag = !as_int(TRY(record_choice(cx, service, options, ATOM(fallback), "code none", "code")));
    Value display = TRY(string_option(cx, options, ATOM(languageDisplay), "dialect standard", "dialect"));
    if (type == LANGUAGE) service_record(cx, service, ATOM(languageDisplay), display);
    UDisplayContext contexts[] = {width ? UDISPCTX_LENGTH_SHORT : UDISPCTX_LENGTH_FULL, UDISPCTX_NO_SUBSTITUTE,
                                  string_is(cx, display, "dialect") ? UDISPCTX_DIALECT_NAMES : UDISPCTX_STANDARD_NAMES};
    UErrorCode status = U_ZERO_ERROR;
    service->handle = i18n.uldn_openForContext(service_id(cx, service), contexts, COUNT_OF(contexts), &status);
    return icu_check(cx, status) ? cell_value(service) : EXCEPTION;
}

#define FIELDS "era year quarter month weekOfYear weekday day dayPeriod hour minute second timeZoneName"

/* Spec: CanonicalCodeForDisplayNames */
static Value canonical_code(Context *cx, int type, Value code) {
    const char *text = text_of(cx, code);
    Tag tag;
    if (type == CURRENCY) return canonical_currency(cx, code);
    if (type == CALENDAR ? is_type_sequence(text) : type == DATE_TIME_FIELD && choice_index(cx, code, FIELDS) >= 0)
        return code;
    if (type == LANGUAGE && tag_parse(text, &tag) && !*tag.before && !*tag.after && !*tag.attributes &&
        !tag.keyword_count) {
        tag_replace_aliases(&tag);
        return tag_to_value(cx, &tag, false);
    }
    if (type == REGION ? is_region_subtag(text) : type == SCRIPT && is_script_subtag(text)) {
        tag_parse(text_of(cx, cell_value(string_format(cx, "und-%s", text))), &tag);
        return ascii_value(cx, type == REGION ? tag.region : tag.script);
    }
    return throw_range_error(cx, "Invalid code for Intl.DisplayNames: %V", code);
}

/* Writes nothing for a code that has no name. */
static int32_t look_up(Context *cx, Service *service, int type, Value code, UChar *out, int32_t capacity,
                       UErrorCode *status) {
    static const UDateTimePatternField fields[] = {UDATPG_ERA_FIELD,    UDATPG_YEAR_FIELD,         UDATPG_QUARTER_FIELD,
                                                   UDATPG_MONTH_FIELD,  UDATPG_WEEK_OF_YEAR_FIELD, UDATPG_WEEKDAY_FIELD,
                                                   UDATPG_DAY_FIELD,    UDATPG_DAYPERIOD_FIELD,    UDATPG_HOUR_FIELD,
                                                   UDATPG_MINUTE_FIELD, UDATPG_SECOND_FIELD,       UDATPG_ZONE_FIELD};
    static const UCurrNameStyle currency_styles[] = {UCURR_LONG_NAME, UCURR_SYMBOL_NAME, UCURR_NARROW_SYMBOL_NAME};
    const char *text = text_of(cx, code), *id = service_id(cx, service);
    int width = choice_index(cx, service_option(cx, service, ATOM(style)), WIDTHS);
    int32_t length = 0;
    if (type == LANGUAGE) length = i18n.uldn_localeDisplayName(service->handle, text, out, capacity, status);
    if (type == REGION) length = i18n.uldn_regionDisplayName(service->handle, text, out, capacity, status);
    if (type == SCRIPT) length = i18n.uldn_scriptDisplayName(service->handle, text, out, capacity, status);
    if (type == CALENDAR)
        length = i18n.uldn_keyValueDisplayName(service->handle, "calendar", i18n.uloc_toLegacyType("ca", text), out,
                                               capacity, status);
    if (type == CURRENCY) {
        const UChar *letters = string_utf16(cx, as_string(code));
        const UChar *name = i18n.ucurr_getName(letters, id, currency_styles[width], &(UBool){0}, &length, status);
        length = !name || name == letters ? 0 : MIN(length, capacity);
        if (length) memcpy(out, name, (size_t)length * sizeof *name);
    }
    if (type == DATE_TIME_FIELD) {
        UDateTimePatternGenerator *generator = i18n.udatpg_open(id, status);
        length = i18n.udatpg_getFieldDisplayName(generator, fields[choice_index(cx, code, FIELDS)], width, out,
                                                 capacity, status);
        i18n.udatpg_close(generator);
    }
    if (*status != U_ILLEGAL_ARGUMENT_ERROR) return length;
    *status = U_ZERO_ERROR;
    return 0;
}

static Value display_names_of(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &display_names_class));
    int type = choice_index(cx, service_option(cx, service, ATOM(type)), TYPES);
    Value code = TRY(canonical_code(cx, type, cell_value(TRY(to_string(cx, arg(args, 0))))));
    String *name = TRY(ICU_STRING(cx, 128, look_up(cx, service, type, code, out, capacity, status)));
    return name->length ? cell_value(name) : service->flag ? code : VALUE_UNDEFINED;
}

static Value display_names_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_instance(cx, args, &display_names_class)));
}

static const PropertySpec methods[] = {METHOD("resolvedOptions", display_names_resolved_options, 0),
                                       METHOD("of", display_names_of, 1),
                                       TO_STRING_TAG("Intl.DisplayNames"),
                                       {0}};

DEFINE_SERVICE(DisplayNames, display_names_constructor, 2, methods);
