/* Intl.Locale. An instance keeps only its canonical tag. */
#include "builtins/intl/intl.h"

const ObjectClass locale_class = {"Intl.Locale", .value_count = 1, .size = sizeof(Locale)};

/* The variants of locale_keyword. */
enum { CALENDAR, COLLATION, FIRST_DAY, HOUR_CYCLE, CASE_FIRST, NUMERIC, NUMBERING_SYSTEM, KEY_COUNT };
static const char keys[KEY_COUNT][3] = {"ca", "co", "fw", "hc", "kf", "kn", "nu"};

#define WEEKDAYS "sun mon tue wed thu fri sat sun"

static Value throw_malformed(Context *cx) {
    return throw_range_error(cx, "Incorrect locale information provided");
}

static bool is_variant_list(const char *text) {
    char name[TAG_SIZE] = "und-Zzzz-ZZ-";
    Tag tag;
    strncat(name, text, TAG_LIMIT);
    return tag_parse(name, &tag) && strlen(tag.variants) == strlen(text) + 1;
}

/* Spec: UpdateLanguageId */
static bool apply_base_options(Context *cx, Tag *tag, Value options) {
    const Key names[] = {ATOM(language), ATOM(script), ATOM(region), ATOM(variants)};
    bool (*const checks[])(const char *) = {is_language_subtag, is_script_subtag, is_region_subtag, is_variant_list};
    const char *parts[] = {tag->language, tag->script, tag->region, tag->variants + (*tag->variants != 0)};
    StringBuilder name = {.cx = cx};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Value value = TRY(string_option(cx, options, names[i], NULL, NULL));
        if (!is_undefined(value) && !checks[i](parts[i] = text_of(cx, value))) return throw_malformed(cx);
        if (i && *parts[i]) builder_append_unit(&name, '-');
        builder_append_ascii(&name, parts[i]);
    }
    Tag base;
    TRY(tag_from_value(cx, cell_value(TRY(builder_finish(&name))), &base));
    memcpy(tag, &base, offsetof(Tag, attributes));
    return true;
}

static Value read_keyword_option(Context *cx, Value options, int which) {
    Value value;
    switch (which) {
    case CALENDAR: return type_option(cx, options, ATOM(calendar));
    case COLLATION: return type_option(cx, options, ATOM(collation));
    case HOUR_CYCLE: return string_option(cx, options, ATOM(hourCycle), "h11 h12 h23 h24", NULL);
    case CASE_FIRST: return string_option(cx, options, ATOM(caseFirst), "upper lower false", NULL);
    case NUMBERING_SYSTEM: return type_option(cx, options, ATOM(numberingSystem));
    case NUMERIC:
        value = TRY(boolean_option(cx, options, ATOM(numeric)));
        return is_undefined(value) ? value : cell_value(to_string(cx, value));
    default:
        value = TRY(string_option(cx, options, ATOM(firstDayOfWeek), NULL, NULL));
        int day = choice_index(cx, value, "0 1 2 3 4 5 6 7");
        if (day >= 0) return cell_value(string_from_latin1(cx, &WEEKDAYS[4 * day], 3));
        return is_undefined(value) || is_type_sequence(text_of(cx, value)) ? value : throw_malformed(cx);
    }
}

static Value finish_locale(Context *cx, Locale *locale, const Tag *tag) {
    STORE(cx, locale, tag, as_string(tag_to_value(cx, tag, true)));
    return cell_value(locale);
}

static Value locale_constructor(Context *cx, const Args *args) {
    Locale *locale = TRY(construct_instance(cx, args, &locale_class, INTRINSIC_LocalePrototype));
    Locale *original = as_instance(arg(args, 0), &locale_class);
    if (!is_string(arg(args, 0)) && !is_object(arg(args, 0)))
        return throw_type_error(cx, "First argument to Intl.Locale constructor can't be empty or missing");
    Value text = cell_value(original ? original->tag : TRY(to_string(cx, args->values[0]))),
          options = TRY(coerce_options(cx, arg(args, 1)));
    Tag tag;
    TRY(intl_load(cx) && tag_from_value(cx, text, &tag) && apply_base_options(cx, &tag, options));
    for (int which = 0; which < KEY_COUNT; which++) {
        Value value = TRY(read_keyword_option(cx, options, which));
        if (!is_undefined(value)) tag_set_keyword(&tag, keys[which], text_of(cx, value));
    }
    return finish_locale(cx, locale, &tag);
}

static Value locale_to_string(Context *cx, const Args *args) {
    Locale *locale = TRY(this_instance(cx, args, &locale_class));
    return cell_value(locale->tag);
}

static bool this_tag(Context *cx, const Args *args, Tag *tag) {
    return tag_parse(text_of(cx, TRY(locale_to_string(cx, args))), tag) || throw_malformed(cx);
}

/* The variant is true for maximize. */
static Value locale_likely(Context *cx, const Args *args) {
    Tag tag;
    TRY(this_tag(cx, args, &tag));
    tag_apply_likely_subtags(&tag, callee_variant(args));
    return finish_locale(cx, object_create(cx, &locale_class, INTRINSIC(cx, LocalePrototype)), &tag);
}

static Value locale_base_name(Context *cx, const Args *args) {
    Tag tag;
    return this_tag(cx, args, &tag) ? tag_to_value(cx, &tag, false) : EXCEPTION;
}

/* The variant is the member's offset in a Tag. */
static Value locale_subtag(Context *cx, const Args *args) {
    Tag tag;
    TRY(this_tag(cx, args, &tag));
    const char *text = (const char *)&tag + callee_variant(args);
    return *text ? ascii_value(cx, text + (*text == '-')) : VALUE_UNDEFINED;
}

static Value locale_keyword(Context *cx, const Args *args) {
    Tag tag;
    TRY(this_tag(cx, args, &tag));
    const char *type = tag_keyword(&tag, keys[callee_variant(args)]);
    if (callee_variant(args) == NUMERIC) return boolean_value(type && !*type);
    return type ? ascii_value(cx, type) : VALUE_UNDEFINED;
}

/* The types that the locale prefers for a key. */
static Value locale_preferences(Context *cx, const Args *args) {
    Value chosen = TRY(locale_keyword(cx, args));
    Tag tag;
    char id[TAG_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    TRY(this_tag(cx, args, &tag));
    tag_to_icu(&tag, true, id);
    if (is_undefined(chosen)) {
        switch (callee_variant(args)) {
        case CALENDAR:
            return cell_value(
                list_from_enumeration(cx, i18n.ucal_getKeywordValuesForLocale("calendar", id, true, &status), "ca"));
        case COLLATION:
            return cell_value(
                list_from_enumeration(cx, i18n.ucol_getKeywordValuesForLocale("collation", id, true, &status), "co"));
        case HOUR_CYCLE: chosen = default_hour_cycle(cx, id); break;
        default: chosen = default_numbering_system(cx, id);
        }
    }
    return cell_value(array_from(cx, VALUES(chosen)));
}

static Value locale_time_zones(Context *cx, const Args *args) {
    Tag tag;
    UErrorCode status = U_ZERO_ERROR;
    TRY(this_tag(cx, args, &tag));
    if (!*tag.region) return VALUE_UNDEFINED;
    return cell_value(list_from_enumeration(
        cx, i18n.ucal_openTimeZoneIDEnumeration(UCAL_ZONE_TYPE_CANONICAL, tag.region, NULL, &status), NULL));
}

static Value locale_text_info(Context *cx, const Args *args) {
    Tag tag;
    char id[TAG_SIZE];
    TRY(this_tag(cx, args, &tag));
    tag_to_icu(&tag, false, id);
    Object *info = object_new(cx);
    bool is_right_to_left = i18n.uloc_getCharacterOrientation(id, &(UErrorCode){U_ZERO_ERROR}) == ULOC_LAYOUT_RTL;
    object_add(cx, info, ATOM(direction), is_right_to_left ? ATOM(rtl) : ATOM(ltr), PLAIN);
    return cell_value(info);
}

static Value locale_week_info(Context *cx, const Args *args) {
    Tag tag;
    char id[TAG_SIZE];
    UErrorCode status = U_ZERO_ERROR;
    int first = choice_index(cx, TRY(locale_keyword(cx, args)), WEEKDAYS);
    TRY(this_tag(cx, args, &tag));
    tag_to_icu(&tag, true, id);
    UCalendar *calendar = i18n.ucal_open(u"UTC", -1, id, UCAL_DEFAULT, &status);
    TRY(icu_check(cx, status));
    if (first < 0) first = i18n.ucal_getAttribute(calendar, UCAL_FIRST_DAY_OF_WEEK) - UCAL_SUNDAY;
    Array *weekend = array_new(cx, 0);
    for (int day = 1; day <= 7; day++) {
        if (i18n.ucal_getDayOfWeekType(calendar, UCAL_SUNDAY + day % 7, &status) != UCAL_WEEKDAY)
            array_push(cx, weekend, int_value(day));
    }
    i18n.ucal_close(calendar);
    Object *info = object_new(cx);
    object_add(cx, info, ATOM(firstDay), int_value(first ? first : 7), PLAIN);
    object_add(cx, info, ATOM(weekend), cell_value(weekend), PLAIN);
    return cell_value(info);
}

#define SUBTAG(name) GETTER_VARIANT(#name, locale_subtag, offsetof(Tag, name))

static const PropertySpec methods[] = {
    METHOD("toString", locale_to_string, 0),
    METHOD_VARIANT("maximize", locale_likely, 0, true),
    METHOD("minimize", locale_likely, 0),
    SUBTAG(language),
    SUBTAG(script),
    SUBTAG(region),
    SUBTAG(variants),
    GETTER("baseName", locale_base_name),
    GETTER_VARIANT("calendar", locale_keyword, CALENDAR),
    GETTER_VARIANT("caseFirst", locale_keyword, CASE_FIRST),
    GETTER_VARIANT("collation", locale_keyword, COLLATION),
    GETTER_VARIANT("firstDayOfWeek", locale_keyword, FIRST_DAY),
    GETTER_VARIANT("hourCycle", locale_keyword, HOUR_CYCLE),
    GETTER_VARIANT("numeric", locale_keyword, NUMERIC),
    GETTER_VARIANT("numberingSystem", locale_keyword, NUMBERING_SYSTEM),
    METHOD_VARIANT("getCalendars", locale_preferences, 0, CALENDAR),
    METHOD_VARIANT("getCollations", locale_preferences, 0, COLLATION),
    METHOD_VARIANT("getHourCycles", locale_preferences, 0, HOUR_CYCLE),
    METHOD_VARIANT("getNumberingSystems", locale_preferences, 0, NUMBERING_SYSTEM),
    METHOD("getTextInfo", locale_text_info, 0),
    METHOD("getTimeZones", locale_time_zones, 0),
    METHOD_VARIANT("getWeekInfo", locale_week_info, 0, FIRST_DAY),
    TO_STRING_TAG("Intl.Locale"),
    {0},
};

DEFINE_CLASS(Locale, locale_constructor, 1, NULL, methods);
