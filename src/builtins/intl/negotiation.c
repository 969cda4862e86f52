/* Choosing a locale, and the Intl object. */
#include "builtins/array.h"
#include "builtins/intl/intl.h"
#include "runtime/object/collection.h"

#include <stdio.h>

bool tag_from_value(Context *cx, Value text, Tag *tag) {
    if (!tag_parse(text_of(cx, text), tag)) return throw_range_error(cx, "Invalid language tag: %V", text);
    tag_replace_aliases(tag);
    return true;
}

Value tag_to_value(Context *cx, const Tag *tag, bool whole) {
    char text[TAG_SIZE];
    tag_print(tag, whole, text);
    return ascii_value(cx, text);
}

Array *canonical_locales(Context *cx, Value locales) {
    TRY(intl_load(cx));
    Array *list = array_new(cx, 0);
    if (is_undefined(locales)) return list;
    if (is_string(locales) || as_instance(locales, &locale_class))
        locales = cell_value(array_from(cx, VALUES(locales)));
    ArrayLike source = {TRY(to_object(cx, locales))};
    TRY(length_of_array_like(cx, source.object, &source.length));
    Collection *seen = set_new(cx);
    for (int64_t i = 0; i < source.length; i++) {
        Value item = TRY(element_find(cx, &source, i));
        if (item == VALUE_ABSENT) continue;
        if (!is_string(item) && !is_object(item)) FAIL(throw_type_error(cx, "Language ID should be string or object."));
        Locale *locale = as_instance(item, &locale_class);
        Tag tag;
        TRY(tag_from_value(cx, cell_value(locale ? locale->tag : TRY(to_string(cx, item))), &tag));
        Value name = tag_to_value(cx, &tag, true);
        TRY(collection_set(cx, seen, name, VALUE_UNDEFINED));
        if (seen->size > list->length) TRY(array_push(cx, list, name));
    }
    return list;
}

Array *read_locales(Context *cx, Value locales, Value *options, bool coerces) {
    Array *requested = TRY(canonical_locales(cx, locales));
    if (coerces) *options = TRY(coerce_options(cx, *options));
    Value matcher = TRY(string_option(cx, *options, ATOM(localeMatcher), NULL, "lookup"));
    if (string_is(cx, matcher, "lookup") || string_is(cx, matcher, "best fit")) return requested;
    FAIL(throw_range_error(cx, "Value %V out of range for Intl options property localeMatcher", matcher));
}

/* Spec: LookupMatchingLocaleByPrefix. Drops subtags until ICU has data for what is left. */
static bool shorten_to_available(Tag *tag) {
    for (char id[TAG_SIZE];;) {
        UErrorCode status = U_ZERO_ERROR;
        tag_to_icu(tag, false, id);
        i18n.ures_close(i18n.ures_open(NULL, id, &status));
        if (status == U_ZERO_ERROR && strcmp(tag->language, "und") && !strchr(id, '@')) return true;
        char *last = *tag->variants ? strrchr(tag->variants, '-') : *tag->region ? tag->region : tag->script;
        if (!*last) return false;
        *last = 0;
    }
}

/* Spec: DefaultLocale. ICU takes it from LC_ALL, LC_MESSAGES or LANG. */
static void default_locale(Tag *tag) {
    if (!tag_from_icu(i18n.uloc_getDefault(), tag) || !shorten_to_available(tag)) tag_parse("en-US", tag);
    tag->keyword_count = 0;
}

Array *list_from_enumeration(Context *cx, UEnumeration *items, const char *key) {
    Array *list = array_new(cx, 0);
    UErrorCode status = U_ZERO_ERROR;
    for (const char *item; items && (item = i18n.uenum_next(items, NULL, &status));) {
        if (key) item = i18n.uloc_toUnicodeLocaleType(key, item);
        if (item && !(key && (!strcmp(item, "standard") || !strcmp(item, "search"))))
            array_push(cx, list, ascii_value(cx, item));
    }
    i18n.uenum_close(items);
    return list;
}

bool is_numbering_system(const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    UNumberingSystem *system = i18n.unumsys_openByName(name, &status);
    bool is_simple = U_SUCCESS(status) && !i18n.unumsys_isAlgorithmic(system);
    i18n.unumsys_close(system);
    return is_simple;
}

Value default_numbering_system(Context *cx, const char *id) {
    UErrorCode status = U_ZERO_ERROR;
    UNumberingSystem *system = i18n.unumsys_open(id, &status);
    Value name = ascii_value(cx, U_SUCCESS(status) ? i18n.unumsys_getName(system) : "latn");
    i18n.unumsys_close(system);
    return name;
}

/* The canonical type, if the locale supports it; otherwise undefined. */
static Value supported_type(Context *cx, const char *id, const char *key, const char *given) {
    char type[TYPE_SIZE];
    snprintf(type, sizeof type, "%s", *given ? given : "true");
    canonicalize_type(key, type);
    Value value = ascii_value(cx, type);
    bool is_supported = false;
    UErrorCode status = U_ZERO_ERROR;
    if (!strcmp(key, "nu")) {
        is_supported = is_numbering_system(type);
    } else if (key[0] == 'c') {
        UEnumeration *types = key[1] == 'a' ? i18n.ucal_getKeywordValuesForLocale("calendar", id, false, &status)
                                            : i18n.ucol_getKeywordValuesForLocale("collation", id, false, &status);
        Array *list = list_from_enumeration(cx, types, key);
        for (uint32_t i = 0; i < list->length; i++) is_supported |= string_is(cx, list->items[i], type);
    } else {
        is_supported = choice_index(cx, value,
                                    key[0] == 'h'   ? "h11 h12 h23 h24"
                                    : key[1] == 'n' ? "true false"
                                                    : "upper lower false") >= 0;
    }
    return is_supported ? value : VALUE_UNDEFINED;
}

bool resolve_locale(Context *cx, Service *service, Array *requested, Relevant *keys, size_t count) {
    Tag asked, shown = {0}, used;
    uint32_t index = 0;
    while (index < requested->length &&
           !(tag_parse(text_of(cx, requested->items[index]), &asked) && shorten_to_available(&asked)))
        index++;
    if (index == requested->length) default_locale(&asked);
    memcpy(&shown, &asked, offsetof(Tag, attributes));
    used = shown;
    char id[TAG_SIZE];
    tag_to_icu(&shown, false, id);
    for (Relevant *relevant = keys; relevant && relevant < keys + count; relevant++) {
        const char *type = tag_keyword(&asked, relevant->key);
        /* An option of null overrules the tag without giving a value. */
        Value from_tag =
            type && !is_null(relevant->value) ? supported_type(cx, id, relevant->key, type) : VALUE_UNDEFINED;
        Value from_option = is_string(relevant->value)
                                ? supported_type(cx, id, relevant->key, text_of(cx, relevant->value))
                                : VALUE_UNDEFINED;
        relevant->value = is_undefined(from_option) ? from_tag : from_option;
        if (is_undefined(relevant->value)) continue;
        tag_set_keyword(&used, relevant->key, text_of(cx, relevant->value));
        if (strict_equal(cx, relevant->value, from_tag)) tag_set_keyword(&shown, relevant->key, text_of(cx, from_tag));
    }
    tag_to_icu(&used, true, id);
    STORE(cx, service, id, string_from_c(cx, id));
    return service_record(cx, service, ATOM(locale), tag_to_value(cx, &shown, true));
}

const char *service_id(Context *cx, Service *service) {
    return text_of(cx, cell_value(service->id));
}

Value intl_supported_locales_of(Context *cx, const Args *args) {
    Array *requested = TRY(read_locales(cx, arg(args, 0), &(Value){arg(args, 1)}, true)), *supported = array_new(cx, 0);
    for (uint32_t i = 0; i < requested->length; i++) {
        Tag tag;
        if (tag_parse(text_of(cx, requested->items[i]), &tag) && shorten_to_available(&tag))
            TRY(array_push(cx, supported, requested->items[i]));
    }
    return cell_value(supported);
}

bool intl_case_language(Context *cx, Value locales, char language[16]) {
    Array *requested = TRY(canonical_locales(cx, locales));
    Tag tag;
    if (requested->length && tag_parse(text_of(cx, requested->items[0]), &tag))
        memcpy(language, tag.language, sizeof tag.language);
    return true;
}

static Value intl_get_canonical_locales(Context *cx, const Args *args) {
    return cell_value(canonical_locales(cx, arg(args, 0)));
}

static Value intl_supported_values_of(Context *cx, const Args *args) {
    enum { CALENDAR, COLLATION, CURRENCY, NUMBERING_SYSTEM, TIME_ZONE, UNIT };
    Value key = cell_value(TRY(to_string(cx, arg(args, 0))));
    int kind = choice_index(cx, key, "calendar collation currency numberingSystem timeZone unit");
    TRY(intl_load(cx));
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *items;
    switch (kind) {
    case CALENDAR: items = i18n.ucal_getKeywordValuesForLocale("calendar", "", false, &status); break;
    case COLLATION: items = i18n.ucol_getKeywordValues("collation", &status); break;
    case CURRENCY: items = i18n.ucurr_openISOCurrencies(UCURR_COMMON, &status); break;
    case NUMBERING_SYSTEM: items = i18n.unumsys_openAvailableNames(&status); break;
    case TIME_ZONE:
        items = i18n.ucal_openTimeZoneIDEnumeration(UCAL_ZONE_TYPE_CANONICAL_LOCATION, NULL, NULL, &status);
        break;
    case UNIT: items = NULL; break;
    default: return throw_range_error(cx, "Invalid key : %V", key);
    }
    Array *all = list_from_enumeration(cx, items,
                                       kind == CALENDAR    ? "ca"
                                       : kind == COLLATION ? "co"
                                                           : NULL),
          *list = array_new(cx, 0);
    for (const char *unit = SIMPLE_UNITS; kind == UNIT && *unit; unit += *unit == ' ') {
        array_push(cx, all, cell_value(string_from_latin1(cx, unit, strcspn(unit, " "))));
        unit += strcspn(unit, " ");
    }
    if (kind == TIME_ZONE) array_push(cx, all, ATOM(UTC));
    TRY(sort_list(cx, all, VALUE_UNDEFINED));
    for (uint32_t i = 0; i < all->length; i++) {
        if (i && strict_equal(cx, all->items[i - 1], all->items[i])) continue;
        if (kind != NUMBERING_SYSTEM || is_numbering_system(text_of(cx, all->items[i])))
            array_push(cx, list, all->items[i]);
    }
    return cell_value(list);
}

#define MEMBER(name) INTRINSIC_PROPERTY(#name, name, HIDDEN)

static const PropertySpec properties[] = {
    METHOD("getCanonicalLocales", intl_get_canonical_locales, 1),
    METHOD("supportedValuesOf", intl_supported_values_of, 1),
    MEMBER(DateTimeFormat),
    MEMBER(NumberFormat),
    MEMBER(Collator),
    MEMBER(PluralRules),
    MEMBER(RelativeTimeFormat),
    MEMBER(ListFormat),
    MEMBER(Locale),
    MEMBER(DisplayNames),
    MEMBER(Segmenter),
    TO_STRING_TAG("Intl"),
    {0},
};

const IntrinsicSpec Intl_intrinsic = {"Intl", .properties = properties};
