/* builtins/intl/intl.h: what the services of ECMA-402 share: options, locale negotiation and formatted parts.
 * An options bag is an object or undefined. A list of choices is one string, with a space between each two. */
#pragma once

#include "builtins/builtins.h"
#include "builtins/intl/i18n.h"
#include "builtins/intl/locale_methods.h"
#include "builtins/intl/tag.h"

/* An instance of any service. Its class's finalizer closes the handles. */
typedef struct Service {
    Object object;
    Object *resolved; /* what resolvedOptions copies */
    Value bound;      /* its `format` or `compare` function, once read */
    String *id;       /* ICU's name for the locale, with every keyword that applies */
    String *skeleton;
    String *zone;
    void *handle, *range_handle, *extra_handle;
    const struct TimeZone *time_zone; /* of a DateTimeFormat; null for a zone with a `fixed_offset`, in seconds */
    int32_t fixed_offset;
    bool shows_zone_name; /* if false, `handle` is in UTC and is given wall-clock times */
    bool flag;
} Service;

#define SERVICE_CLASS(name, finalizer) \
    {"Intl." name, .value_count = 5, .size = sizeof(Service), .weight = 32 << 10, .finalize = finalizer}

/* Loads ICU too. `constructor` may be undefined. */
Service *service_new(Context *cx, const ObjectClass *class, Value constructor, Intrinsic fallback);
/* Adds a resolved option unless it is undefined, and gives the value back; EXCEPTION passes through. */
Value service_record(Context *cx, Service *service, Key key, Value value);
Value service_option(Context *cx, Service *service, Key key);
Value service_resolved_options(Context *cx, Service *service);
/* The function that a `format` or `compare` getter gives. `entry` finds the service in captured[0]. */
Value service_bound(Context *cx, Service *service, Native entry, uint32_t length);
Value intl_supported_locales_of(Context *cx, const Args *args);

typedef enum {
    CACHED_COLLATOR,
    CACHED_NUMBER,
    CACHED_DATE,
    CACHED_ZONE_NAME = CACHED_DATE + 3,
} CachedService;
typedef Service *(*ServiceMaker)(Context *cx, Value constructor, Value locales, Value options, unsigned detail);

/* A service for a toLocaleString or the like. A later call with equal arguments can return the same one. */
Service *service_cached(Context *cx, CachedService kind, ServiceMaker make, Value locales, Value options,
                        unsigned detail);

#define DEFINE_SERVICE(name, constructor, count, methods)                                                           \
    static const PropertySpec name##_statics[] = {METHOD("supportedLocalesOf", intl_supported_locales_of, 1), {0}}; \
    DEFINE_CLASS(name, constructor, count, name##_statics, methods)

/* ---- Options. Each gives undefined for an absent one that has no fallback. */

/* Spec: CoerceOptionsToObject */
Value coerce_options(Context *cx, Value options);
/* Spec: GetOption. `choices` and `fallback` may be NULL. */
Value string_option(Context *cx, Value options, Key key, const char *choices, const char *fallback);
Value boolean_option(Context *cx, Value options, Key key);
/* Spec: DefaultNumberOption. Gives an int32 or `fallback`. */
Value bounded_number(Context *cx, Value value, Key key, int min, int max, Value fallback);
/* Reads a string option and records it. Gives its place among the choices, as an int32. */
Value record_choice(Context *cx, Service *service, Value options, Key key, const char *choices, const char *fallback);
/* A string's place among the choices, or -1. */
int choice_index(Context *cx, Value value, const char *choices);
/* A string as UTF-8, and "" for anything else. A zero unit is replaced, so that it cannot cut the text short. */
const char *text_of(Context *cx, Value value);
/* An option that must be a locale extension's type. */
Value type_option(Context *cx, Value options, Key key);

/* ---- Locales */

typedef struct Locale {
    Object object;
    String *tag;
} Locale;

extern const ObjectClass locale_class;

/* Parses and canonicalizes a string, or throws. */
[[nodiscard]] bool tag_from_value(Context *cx, Value text, Tag *tag);
Value tag_to_value(Context *cx, const Tag *tag, bool whole);
/* Spec: CanonicalizeLocaleList */
Array *canonical_locales(Context *cx, Value locales);
/* The start of every constructor: the locale list, the options bag and `localeMatcher`. */
Array *read_locales(Context *cx, Value locales, Value *options, bool coerces);

/* A relevant extension key. `value` is the option going in, and the outcome coming out: a string or undefined. */
typedef struct Relevant {
    const char *key;
    Value value;
} Relevant;

/* Spec: ResolveLocale. Records `locale`, and sets the service's `id`. */
[[nodiscard]] bool resolve_locale(Context *cx, Service *service, Array *requested, Relevant *keys, size_t count);
const char *service_id(Context *cx, Service *service);
Value default_numbering_system(Context *cx, const char *id);
Value default_hour_cycle(Context *cx, const char *id);
bool is_numbering_system(const char *name);
/* Closes `items`. With a `key`, they are that keyword's types, and are given in BCP 47's spelling. */
Array *list_from_enumeration(Context *cx, UEnumeration *items, const char *key);

/* ---- Time zones */

/* Reads the `timeZone` option into a DateTimeFormat, and records it. */
[[nodiscard]] bool read_time_zone(Context *cx, Service *service, Value options);
bool is_utc_zone_name(const char *name);
/* Adds the offset of the service's zone to a time value. */
double to_wall_clock_time(const Service *service, double time);
/* Opens a calendar at `time`, which is one end of a range, for the service's formatter. The caller closes it. If ICU's
 * rules disagree with the system's at either end, its zone is the fixed offset of `range_start`, and is shown as that.
 */
UCalendar *open_calendar_at(const Service *service, double time, double range_start, double range_end,
                            UErrorCode *status);

/* ---- Parts */

/* Formatted text, and what each unit of it is. */
typedef struct Parts {
    String *text;
    struct PartUnit *units;
    bool has_sources;
} Parts;

/* Names a field, or gives NULL for a literal. */
typedef const char *(*FieldNamer)(const void *data, int32_t category, int32_t field);

[[nodiscard]] bool parts_open(Context *cx, Parts *parts, String *text);
/* The narrowest field over a unit is the one that counts. */
void parts_mark(Parts *parts, int32_t from, int32_t to, const char *type);
String *formatted_text(Context *cx, const UFormattedValue *value, UErrorCode status);
[[nodiscard]] bool parts_from_formatted(Context *cx, Parts *parts, String *text, const UFormattedValue *value,
                                        FieldNamer name, const void *data);
/* `unit` is added to each part of a number, unless it is undefined. */
Value parts_to_array(Context *cx, const Parts *parts, Value unit);
/* The text, or with a `name` its parts. */
Value formatted_result(Context *cx, const UFormattedValue *value, UErrorCode status, FieldNamer name, const void *data,
                       Value unit);

/* ---- Numbers */

/* Spec: SetNumberFormatDigitOptions. Appends to an ICU number skeleton, and puts the resolved options in two groups. */
[[nodiscard]] bool read_digit_options(Context *cx, Value options, int min_fraction, int max_fraction, bool is_compact,
                                      StringBuilder *skeleton, Object *digits, Object *rounding);
/* Opens the formatter for `skeleton` as `handle`. */
[[nodiscard]] bool open_number_formatter(Context *cx, Service *service, StringBuilder *skeleton);
void close_number_formatter(Context *cx, Object *service);
/* `number` is a number, a BigInt or a decimal string. The caller closes the result. */
UFormattedNumber *format_number(Context *cx, Service *service, Value number);
UFormattedNumberRange *format_number_range(Context *cx, Service *service, Value start, Value end);
/* A FieldNamer whose data is the two ends of a range, as doubles; or a single number twice. */
const char *name_number_field(const void *data, int32_t category, int32_t field);
/* In upper case; throws if it is malformed. */
Value canonical_currency(Context *cx, Value code);
/* Appends the notation's stem. */
void append_notation(Context *cx, StringBuilder *skeleton, Value notation, Value compact_display);

#define NOTATIONS "standard scientific engineering compact"
#define WIDTHS "long short narrow"
#define SIMPLE_UNITS                                                                                                     \
    "acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram hectare hour " \
    "inch kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian "          \
    "milliliter millimeter millisecond minute month nanosecond ounce percent petabyte pound second stone terabit "       \
    "terabyte week yard year"
