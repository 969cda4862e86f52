/* Intl.DateTimeFormat. The options become an ICU skeleton, and the resolved ones are read back from its
 * best pattern. */
#include "base/time_zone.h"
#include "base/unicode.h"
#include "builtins/date.h"
#include "builtins/intl/intl.h"

#define HOUR_CYCLES "h11 h12 h23 h24"
#define STYLES "full long medium short"
static const char hour_letters[] = "KhHk";
enum { H11, H12, H23, H24 };

static void finalize(Context *cx, Object *object) {
    Service *service = (Service *)object;
    if (service->handle) i18n.udat_close(service->handle);
    if (service->range_handle) i18n.udtitvfmt_close(service->range_handle);
    if (service->extra_handle) i18n.udatpg_close(service->extra_handle);
}

static const ObjectClass date_format_class = SERVICE_CLASS("DateTimeFormat", finalize);

/* ---- Components */

/* In the order they are read. `symbols` has the skeleton's text for each choice. */
typedef struct Component {
    const char *name, *choices, *symbols[6];
    const char *letters; /* that stand for it in a pattern */
    unsigned part;       /* DateParts: giving it turns the defaults off */
} Component;

static const Component components[] = {
    {"weekday", "narrow short long", {"EEEEE", "E", "EEEE"}, "Eec", DATE_PART},
    {"era", "narrow short long", {"GGGGG", "G", "GGGG"}, "G"},
    {"year", "numeric 2-digit", {"y", "yy"}, "yrU", DATE_PART},
    {"month", "numeric 2-digit short long narrow", {"M", "MM", "MMM", "MMMM", "MMMMM"}, "ML", DATE_PART},
    {"day", "numeric 2-digit", {"d", "dd"}, "d", DATE_PART},
    {"dayPeriod", "narrow short long", {"BBBBB", "B", "BBBB"}, "Bb", TIME_PART},
    {"hour", "numeric 2-digit", {"j", "jj"}, "KhHk", TIME_PART},
    {"minute", "numeric 2-digit", {"m", "mm"}, "m", TIME_PART},
    {"second", "numeric 2-digit", {"s", "ss"}, "s", TIME_PART},
    {"fractionalSecondDigits", NULL, {"S", "SS", "SSS"}, "S", TIME_PART},
    {"timeZoneName",
     "short long shortOffset longOffset shortGeneric longGeneric",
     {"z", "zzzz", "O", "OOOO", "v", "vvvv"},
     "zOv"},
};

/* Appends to the skeleton, and gives the mask of the DateParts that were asked for. */
static Value read_components(Context *cx, Value options, StringBuilder *skeleton) {
    unsigned parts = 0;
    for (const Component *component = components; component < components + COUNT_OF(components); component++) {
        Key key = key_from_c(cx, component->name);
        Value value =
            TRY(component->choices ? string_option(cx, options, key, component->choices, NULL)
                                   : bounded_number(cx, TRY(get_option(cx, options, key)), key, 1, 3, VALUE_UNDEFINED));
        if (is_undefined(value)) continue;
        builder_append_ascii(
            skeleton,
            component->symbols[is_int(value) ? as_int(value) - 1 : choice_index(cx, value, component->choices)]);
        parts |= component->part;
    }
    return int_value((int32_t)parts);
}

/* Finds the first run of one of `letters` outside quotes. Returns its length. */
static uint32_t find_field(Chars pattern, const char *letters, char *letter) {
    bool is_quoted = false;
    for (uint32_t i = 0; i < pattern.length; i++) {
        uint16_t c = chars_at(pattern, i);
        is_quoted ^= c == '\'';
        if (is_quoted || !is_ascii_letter(c) || !strchr(letters, c)) continue;
        uint32_t end = i;
        while (end < pattern.length && chars_at(pattern, end) == c) end++;
        *letter = (char)c;
        return end - i;
    }
    return 0;
}

static void record_components(Context *cx, Service *service, Chars pattern) {
    for (const Component *component = components; component < components + COUNT_OF(components); component++) {
        char letter;
        uint32_t length = find_field(pattern, component->letters, &letter);
        if (!length) continue;
        /* A width that no choice has, such as "EEE", means the same as one letter. */
        size_t choice = 0;
        for (size_t i = 0; i < COUNT_OF(component->symbols) && component->symbols[i]; i++) {
            if (component->letters[0] == 'z' && *component->symbols[i] != letter) continue;
            size_t width = strlen(component->symbols[i]);
            if (width == 1 || width == length) choice = i;
            if (width == length) break;
        }
        const char *name = component->choices;
        for (size_t i = 0; name && i < choice; i++) name = strchr(name, ' ') + 1;
        service_record(cx, service, key_from_c(cx, component->name),
                       name ? cell_value(string_from_latin1(cx, name, strcspn(name, " ")))
                            : int_value((int32_t)length));
    }
}

/* Makes every hour field use `letter`, and drops the `unwanted` fields. */
static String *with_hour_letter(Context *cx, String *pattern, char letter, const char *unwanted) {
    Chars text = string_chars(cx, pattern);
    StringBuilder result = {.cx = cx};
    bool is_quoted = false;
    for (uint32_t i = 0; i < text.length; i++) {
        uint16_t c = chars_at(text, i);
        is_quoted ^= c == '\'';
        bool is_field = !is_quoted && is_ascii_letter(c);
        if (!is_field || !strchr(unwanted, c))
            builder_append_unit(&result, is_field && strchr("jKhHk", c) ? (uint16_t)letter : c);
    }
    return builder_finish(&result);
}

static String *best_pattern(Context *cx, Service *service, String *skeleton, int cycle) {
    skeleton = TRY(with_hour_letter(cx, skeleton, hour_letters[cycle], ""));
    STORE(cx, service, skeleton, skeleton);
    const UChar *units = TRY(string_utf16(cx, skeleton));
    String *pattern =
        TRY(ICU_STRING(cx, 64,
                       i18n.udatpg_getBestPatternWithOptions(service->extra_handle, units, (int32_t)skeleton->length,
                                                             UDATPG_MATCH_HOUR_FIELD_LENGTH, out, capacity, status)));
    return with_hour_letter(cx, pattern, hour_letters[cycle], "");
}

/* The styles are indexes into STYLES, or -1. */
static String *style_pattern(Context *cx, Service *service, int date_style, int time_style, int cycle) {
    UErrorCode opened = U_ZERO_ERROR;
    UDateFormat *format = i18n.udat_open(time_style, date_style, service_id(cx, service), u"UTC", -1, NULL, 0, &opened);
    TRY(icu_check(cx, opened));
    String *pattern = ICU_STRING(cx, 64, i18n.udat_toPattern(format, false, out, capacity, status));
    i18n.udat_close(format);
    const UChar *units = TRY(string_utf16(cx, TRY(pattern)));
    String *skeleton =
        TRY(ICU_STRING(cx, 0, i18n.udatpg_getSkeleton(NULL, units, (int32_t)pattern->length, out, capacity, status)));
    STORE(cx, service, skeleton, skeleton);
    char letter;
    if (!find_field(string_chars(cx, pattern), hour_letters, &letter) || letter == hour_letters[cycle]) return pattern;
    return best_pattern(cx, service, TRY(with_hour_letter(cx, skeleton, 'j', "abB")), cycle);
}

Value default_hour_cycle(Context *cx, const char *id) {
    UErrorCode status = U_ZERO_ERROR;
    UDateTimePatternGenerator *generator = i18n.udatpg_open(id, &status);
    size_t cycle = i18n.udatpg_getDefaultHourCycle(generator, &status);
    i18n.udatpg_close(generator);
    return cell_value(string_from_latin1(cx, &HOUR_CYCLES[4 * cycle], 3));
}

/* CLDR 42 alone gave en-CA the numeric dates of en-US, and programs rely on that locale for ISO 8601 dates. */
static String *restore_canadian_date(Context *cx, String *pattern, bool is_styled) {
    const char *text = text_of(cx, cell_value(pattern)), *start = strstr(text, "M/");
    if (!start || strchr(text, 'G')) return pattern;
    if (start > text && start[-1] == 'M') start--;
    size_t length = strspn(start, "Mdy/");
    const char *year = memchr(start, 'y', length);
    StringBuilder result = {.cx = cx};
    builder_append_chars(&result, string_chars(cx, TRY(string_from_utf8(cx, text, (size_t)(start - text)))));
    if (year) builder_append_ascii(&result, year[1] == 'y' && !is_styled ? "yy-" : "y-");
    builder_append_ascii(&result, memchr(start, 'd', length) ? "MM-dd" : "MM");
    builder_append_chars(&result, string_chars(cx, TRY(string_from_utf8(cx, start + length, strlen(start + length)))));
    return builder_finish(&result);
}

static bool open_format(Context *cx, Service *service, String *pattern) {
    UErrorCode status = U_ZERO_ERROR;
    service->shows_zone_name = find_field(string_chars(cx, pattern), "zOvVZxX", &(char){0});
    if (!service->shows_zone_name) STORE(cx, service, zone, as_string(ATOM(UTC)));
    service->handle = i18n.udat_open(UDAT_PATTERN, UDAT_PATTERN, service_id(cx, service),
                                     TRY(string_utf16(cx, service->zone)), (int32_t)service->zone->length,
                                     TRY(string_utf16(cx, pattern)), (int32_t)pattern->length, &status);
    TRY(icu_check(cx, status));
    /* ECMAScript's calendar never turns Julian. Other calendars refuse this, which is as it should be. */
    UCalendar *calendar = (UCalendar *)i18n.udat_getCalendar(service->handle);
    i18n.ucal_setGregorianChange(calendar, -0x1p53, &(UErrorCode){U_ZERO_ERROR});
    return is_string(service_option(cx, service, ATOM(calendar))) ||
           service_record(cx, service, ATOM(calendar),
                          ascii_value(cx, i18n.uloc_toUnicodeLocaleType("ca", i18n.ucal_getType(calendar, &status))));
}

/* Spec: CreateDateTimeFormat. `parts` is what a toLocale method shows, or 0 for the constructor. */
static Service *date_format_new(Context *cx, Value constructor, Value locales, Value options, unsigned parts) {
    unsigned required = parts ? parts : DATE_PART | TIME_PART, defaults = parts ? parts : DATE_PART;
    Service *service = TRY(service_new(cx, &date_format_class, constructor, INTRINSIC_DateTimeFormatPrototype));
    Array *requested = TRY(read_locales(cx, locales, &options, true));
    Value calendar = TRY(type_option(cx, options, ATOM(calendar))),
          numbering = TRY(type_option(cx, options, ATOM(numberingSystem)));
    Value hour12 = TRY(boolean_option(cx, options, ATOM(hour12))),
          hour_cycle = TRY(string_option(cx, options, ATOM(hourCycle), HOUR_CYCLES, NULL));
    Relevant keys[] = {{"ca", calendar}, {"hc", is_undefined(hour12) ? hour_cycle : VALUE_NULL}, {"nu", numbering}};
    TRY(resolve_locale(cx, service, requested, keys, COUNT_OF(keys)));
    const char *id = service_id(cx, service);
    /* Null holds its place in the order until the default is known. */
    service_record(cx, service, ATOM(calendar), is_undefined(keys[0].value) ? VALUE_NULL : keys[0].value);
    service_record(cx, service, ATOM(numberingSystem), default_numbering_system(cx, id));
    TRY(read_time_zone(cx, service, options));

    StringBuilder skeleton = {.cx = cx};
    unsigned given = (unsigned)as_int(TRY(read_components(cx, options, &skeleton)));
    Value matcher = TRY(string_option(cx, options, ATOM(formatMatcher), NULL, "basic"));
    if (!string_is(cx, matcher, "basic") && !string_is(cx, matcher, "best fit"))
        FAIL(throw_range_error(cx, "Value %V out of range for Intl options property formatMatcher", matcher));
    Value date_style = TRY(string_option(cx, options, ATOM(dateStyle), STYLES, NULL)),
          time_style = TRY(string_option(cx, options, ATOM(timeStyle), STYLES, NULL));
    unsigned styled = (is_undefined(date_style) ? 0 : DATE_PART) | (is_undefined(time_style) ? 0 : TIME_PART);
    if (styled && (skeleton.length || (styled & ~required)))
        FAIL(throw_type_error(cx, "dateStyle and timeStyle cannot be used with these options or this method"));
    if (!(given & required) && (defaults & DATE_PART)) builder_append_ascii(&skeleton, "yMd");
    if (!(given & required) && (defaults & TIME_PART)) builder_append_ascii(&skeleton, "jms");

    UErrorCode status = U_ZERO_ERROR;
    service->extra_handle = i18n.udatpg_open(id, &status);
    int cycle = is_undefined(keys[1].value) ? (int)i18n.udatpg_getDefaultHourCycle(service->extra_handle, &status)
                                            : choice_index(cx, keys[1].value, HOUR_CYCLES);
    if (!is_undefined(hour12))
        cycle = !is_true(hour12) ? H23 : !strncmp(id, "ja", 2) && !is_ascii_letter((uint8_t)id[2]) ? H11 : H12;
    TRY(icu_check(cx, status));
    String *pattern = TRY(styled ? style_pattern(cx, service, choice_index(cx, date_style, STYLES),
                                                 choice_index(cx, time_style, STYLES), cycle)
                                 : best_pattern(cx, service, TRY(builder_finish(&skeleton)), cycle));
    if (!strncmp(id, "en_CA", 5)) pattern = TRY(restore_canadian_date(cx, pattern, styled));
    if (find_field(string_chars(cx, pattern), hour_letters, &(char){0})) {
        service_record(cx, service, ATOM(hourCycle),
                       cell_value(string_from_latin1(cx, &HOUR_CYCLES[4 * (size_t)cycle], 3)));
        service_record(cx, service, ATOM(hour12), boolean_value(cycle <= H12));
    }
    if (!styled) record_components(cx, service, string_chars(cx, pattern));
    service_record(cx, service, ATOM(dateStyle), date_style);
    service_record(cx, service, ATOM(timeStyle), time_style);
    i18n.udatpg_close(service->extra_handle);
    service->extra_handle = NULL;
    return open_format(cx, service, pattern) ? service : NULL;
}

/* ---- Formatting */

static const char *name_field(const void *data, int32_t category, int32_t field) {
    if (category != UFIELD_CATEGORY_DATE) return NULL;
    switch (field) {
    case UDAT_ERA_FIELD: return "era";
    case UDAT_YEAR_FIELD:
    case UDAT_EXTENDED_YEAR_FIELD: return "year";
    case UDAT_YEAR_NAME_FIELD: return "yearName";
    case UDAT_RELATED_YEAR_FIELD: return "relatedYear";
    case UDAT_MONTH_FIELD:
    case UDAT_STANDALONE_MONTH_FIELD: return "month";
    case UDAT_DATE_FIELD: return "day";
    case UDAT_DAY_OF_WEEK_FIELD:
    case UDAT_DOW_LOCAL_FIELD:
    case UDAT_STANDALONE_DAY_FIELD: return "weekday";
    case UDAT_AM_PM_FIELD:
    case UDAT_AM_PM_MIDNIGHT_NOON_FIELD:
    case UDAT_FLEXIBLE_DAY_PERIOD_FIELD: return "dayPeriod";
    case UDAT_HOUR_OF_DAY1_FIELD:
    case UDAT_HOUR_OF_DAY0_FIELD:
    case UDAT_HOUR1_FIELD:
    case UDAT_HOUR0_FIELD: return "hour";
    case UDAT_MINUTE_FIELD: return "minute";
    case UDAT_SECOND_FIELD: return "second";
    case UDAT_FRACTIONAL_SECOND_FIELD: return "fractionalSecond";
    case UDAT_TIMEZONE_FIELD:
    case UDAT_TIMEZONE_GENERIC_FIELD:
    case UDAT_TIMEZONE_LOCALIZED_GMT_OFFSET_FIELD: return "timeZoneName";
    default: return NULL;
    }
}

/* Programs parse "1:00 PM", so browsers give a plain space where CLDR has a narrow one. */
static int32_t plain_spaces(UChar *units, int32_t capacity, int32_t length) {
    for (int32_t i = 0; i < MIN(length, capacity); i++) units[i] = units[i] == 0x202F ? ' ' : units[i];
    return length;
}

static Value format_time(Context *cx, Service *service, double time, bool wants_parts, bool is_range) {
    UErrorCode opened = U_ZERO_ERROR;
    UFieldPositionIterator *fields = wants_parts ? i18n.ufieldpositer_open(&opened) : NULL;
    UCalendar *calendar = service->shows_zone_name ? open_calendar_at(service, time, time, time, &opened) : nullptr;
    String *text = nullptr;
    if (icu_check(cx, opened)) {
        text = ICU_STRING(
            cx, 64,
            plain_spaces(
                out, capacity,
                calendar ? i18n.udat_formatCalendarForFields(service->handle, calendar, out, capacity, fields, status)
                         : i18n.udat_formatForFields(service->handle, to_wall_clock_time(service, time), out, capacity,
                                                     fields, status)));
    }
    if (calendar) i18n.ucal_close(calendar);
    KEEP_ALIVE(service);
    if (!wants_parts) return cell_value(text);
    Parts parts = {.has_sources = is_range};
    bool ok = parts_open(cx, &parts, text);
    for (int32_t field, from, to; ok && (field = i18n.ufieldpositer_next(fields, &from, &to)) >= 0;)
        parts_mark(&parts, from, to, name_field(NULL, UFIELD_CATEGORY_DATE, field));
    i18n.ufieldpositer_close(fields);
    return ok ? parts_to_array(cx, &parts, VALUE_UNDEFINED) : EXCEPTION;
}

Value intl_format_date(Context *cx, double time, unsigned parts, Value locales, Value options) {
    return format_time(cx, TRY(service_cached(cx, CACHED_DATE + parts - 1, date_format_new, locales, options, parts)),
                       time, false, false);
}

static Service *zone_name_format_new(Context *cx, Value constructor, Value locales, Value options, unsigned detail) {
    Service *service = TRY(service_new(cx, &date_format_class, constructor, INTRINSIC_DateTimeFormatPrototype));
    TRY(resolve_locale(cx, service, array_new(cx, 0), NULL, 0) && read_time_zone(cx, service, options));
    return open_format(cx, service, string_from_c(cx, "zzzz")) ? service : NULL;
}

String *intl_time_zone_name(Context *cx, double time) {
    const TimeZone *zone = time_zone_get_local();
    if (!zone || is_utc_zone_name(time_zone_get_name(zone))) return string_from_c(cx, "Coordinated Universal Time");
    return as_string(format_time(
        cx, TRY(service_cached(cx, CACHED_ZONE_NAME, zone_name_format_new, VALUE_UNDEFINED, VALUE_UNDEFINED, 0)), time,
        false, false));
}

static bool require_valid(Context *cx, double *time) {
    *time = time_clip(*time);
    return !isnan(*time) || throw_range_error(cx, "Invalid time value");
}

static Value format_value(Context *cx, Service *service, Value date, bool wants_parts) {
    double time = date_now(cx);
    if (!is_undefined(date)) TRY(to_number(cx, date, &time) && require_valid(cx, &time));
    return format_time(cx, service, time, wants_parts, false);
}

static Value date_format_constructor(Context *cx, const Args *args) {
    return cell_value(date_format_new(cx, args->new_target, arg(args, 0), arg(args, 1), 0));
}

static Service *this_format(Context *cx, const Args *args) {
    return this_instance(cx, args, &date_format_class);
}

static Value bound_format(Context *cx, const Args *args) {
    return format_value(cx, (Service *)args->callee->captured[0], arg(args, 0), false);
}

static Value date_format_format(Context *cx, const Args *args) {
    return service_bound(cx, TRY(this_format(cx, args)), bound_format, 1);
}

static Value date_format_to_parts(Context *cx, const Args *args) {
    return format_value(cx, TRY(this_format(cx, args)), arg(args, 0), true);
}

/* The variant is true for parts. */
static Value date_format_range(Context *cx, const Args *args) {
    Service *service = TRY(this_format(cx, args));
    if (is_undefined(arg(args, 0)) || is_undefined(arg(args, 1)))
        return throw_type_error(cx, "A range needs a start and an end");
    double start, end;
    TRY(to_number(cx, args->values[0], &start) && to_number(cx, args->values[1], &end) && require_valid(cx, &start) &&
        require_valid(cx, &end));
    UErrorCode status = U_ZERO_ERROR;
    if (!service->range_handle) {
        service->range_handle = i18n.udtitvfmt_open(
            service_id(cx, service), TRY(string_utf16(cx, service->skeleton)), (int32_t)service->skeleton->length,
            TRY(string_utf16(cx, service->zone)), (int32_t)service->zone->length, &status);
    }
    UFormattedDateInterval *formatted = i18n.udtitvfmt_openResult(&status);
    UCalendar *from = open_calendar_at(service, start, start, end, &status),
              *to = open_calendar_at(service, end, start, end, &status);
    i18n.udtitvfmt_formatCalendarToResult(service->range_handle, from, to, formatted, &status);
    i18n.ucal_close(from);
    i18n.ucal_close(to);
    const UFormattedValue *value = i18n.udtitvfmt_resultAsValue(formatted, &status);
    Parts parts = {0};
    bool ok = parts_from_formatted(cx, &parts, formatted_text(cx, value, status), value, name_field, NULL);
    i18n.udtitvfmt_closeResult(formatted);
    TRY(ok);
    if (!parts.has_sources) return format_time(cx, service, start, callee_variant(args), true);
    if (parts.text->cell.flags & STRING_WIDE)
        plain_spaces(string_units(parts.text), INT32_MAX, (int32_t)parts.text->length);
    return callee_variant(args) ? parts_to_array(cx, &parts, VALUE_UNDEFINED) : cell_value(parts.text);
}

static Value date_format_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_format(cx, args)));
}

static const PropertySpec methods[] = {
    METHOD("resolvedOptions", date_format_resolved_options, 0),
    METHOD("formatToParts", date_format_to_parts, 1),
    GETTER("format", date_format_format),
    METHOD("formatRange", date_format_range, 2),
    METHOD_VARIANT("formatRangeToParts", date_format_range, 2, true),
    TO_STRING_TAG("Intl.DateTimeFormat"),
    {0},
};

DEFINE_SERVICE(DateTimeFormat, date_format_constructor, 0, methods);
