#include "builtins/date.h"

#include "builtins/builtins.h"
#include "builtins/intl/locale_methods.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A variant is a DateField or a mask of DateParts, with this bit. */
enum { IN_UTC = 1 << 3 };

const ObjectClass date_class = {"Date", .size = sizeof(Date)};

Date *date_new(Context *cx, double time) {
    Date *date = object_create(cx, &date_class, INTRINSIC(cx, DatePrototype));
    date->time = time_clip(time);
    return date;
}

double date_now(Context *cx) {
    if (cx->vm->wall_clock) return floor(cx->vm->wall_clock(cx));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return (double)milliseconds;
}

static Date *this_date(Context *cx, const Args *args) {
    Date *date = as_instance(args->receiver, &date_class);
    if (!date) throw_type_error(cx, "this is not a Date object.");
    return date;
}

/* ---- Text */

static void split_whole(double time, int out[DATE_FIELD_COUNT]) {
    double fields[DATE_FIELD_COUNT];
    date_split(time, fields);
    for (int i = 0; i < DATE_FIELD_COUNT; i++) out[i] = (int)fields[i];
}

/* Spec: ToDateString, its two halves, and the form of toUTCString. */
static Value format_date(Context *cx, double time, unsigned parts) {
    if (isnan(time)) return ascii_value(cx, "Invalid Date");
    double shown = parts & IN_UTC ? time : local_from_utc(cx, time);
    int f[DATE_FIELD_COUNT], offset = (int)((shown - time) / 60000);
    split_whole(shown, f);
    const char *weekday = &"SunMonTueWedThuFriSat"[3 * f[DATE_WEEKDAY]],
               *month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * f[DATE_MONTH]];
    String *zone = parts & TIME_PART && !(parts & IN_UTC) ? TRY(intl_time_zone_name(cx, time)) : NULL;
    Text text = {.memory = &cx->memory};
    if (parts & IN_UTC) {
        text_printf(&text, "%.3s, %02d %.3s %.4d", weekday, f[DATE_DAY], month, f[DATE_YEAR]);
    } else if (parts & DATE_PART) {
        text_printf(&text, "%.3s %.3s %02d %.4d", weekday, month, f[DATE_DAY], f[DATE_YEAR]);
    }
    if (parts & TIME_PART)
        text_printf(&text, "%s%02d:%02d:%02d GMT", text.length ? " " : "", f[DATE_HOUR], f[DATE_MINUTE],
                    f[DATE_SECOND]);
    if (zone) {
        text_printf(&text, "%c%02d%02d (", offset < 0 ? '-' : '+', abs(offset) / 60, abs(offset) % 60);
        text_append_chars(&text, string_chars(cx, zone));
        text_append_string(&text, ")");
    }
    return cell_value(string_from_text(cx, &text));
}

static Value date_to_string(Context *cx, const Args *args) {
    return format_date(cx, TRY(this_date(cx, args))->time, (unsigned)callee_variant(args));
}

static Value date_to_locale_string(Context *cx, const Args *args) {
    double time = TRY(this_date(cx, args))->time;
    return isnan(time) ? format_date(cx, time, 0)
                       : intl_format_date(cx, time, (unsigned)callee_variant(args), arg(args, 0), arg(args, 1));
}

static Value date_to_iso_string(Context *cx, const Args *args) {
    double time = TRY(this_date(cx, args))->time;
    if (isnan(time)) return throw_range_error(cx, "Invalid time value");
    int f[DATE_FIELD_COUNT];
    split_whole(time, f);
    char text[] = "+000000-00-00T00:00:00.000Z";
    static const uint8_t last_digits[] = {6, 9, 12, 15, 18, 21, 25};
    f[DATE_MONTH]++;
    for (int field = 0; field < DATE_WEEKDAY; field++) {
        for (int at = last_digits[field], rest = abs(f[field]); rest; rest /= 10) text[at--] = (char)('0' + rest % 10);
    }
    if (f[DATE_YEAR] < 0) text[0] = '-';
    return ascii_value(cx, f[DATE_YEAR] >= 0 && f[DATE_YEAR] <= 9999 ? text + 3 : text);
}

static Value date_to_json(Context *cx, const Args *args) {
    Value object = cell_value(TRY(to_object(cx, args->receiver))), time = TRY(to_primitive(cx, object, HINT_NUMBER));
    return is_number(time) && !isfinite(as_number(time)) ? VALUE_NULL : invoke(cx, object, ATOM(toISOString), NULL, 0);
}

static Value date_to_primitive(Context *cx, const Args *args) {
    Object *object = TRY(this_object(cx, args, "Date"));
    Value hint = arg(args, 0);
    if (string_is(cx, hint, "number")) return ordinary_to_primitive(cx, object, HINT_NUMBER);
    if (string_is(cx, hint, "string") || string_is(cx, hint, "default"))
        return ordinary_to_primitive(cx, object, HINT_STRING);
    return throw_type_error(cx, "Invalid hint: %V", hint);
}

/* ---- Construction */

/* Converts the arguments into fields[first...], up to `end`. The first is read even if it is missing. */
static bool read_fields(Context *cx, const Args *args, double *fields, size_t first, size_t end) {
    for (size_t i = 0; first + i < end && (i == 0 || i < args->count); i++)
        TRY(to_number(cx, arg(args, i), &fields[first + i]));
    return true;
}

/* Spec: MakeFullYear */
static double full_year(double year) {
    return year > -1 && year < 100 ? trunc(year) + 1900 : year;
}

static bool time_from_args(Context *cx, const Args *args, double *out) {
    double fields[DATE_WEEKDAY] = {[DATE_DAY] = 1};
    TRY(read_fields(cx, args, fields, DATE_YEAR, DATE_WEEKDAY));
    fields[DATE_YEAR] = full_year(fields[DATE_YEAR]);
    *out = date_join(fields);
    return true;
}

static bool time_from_value(Context *cx, Value value, double *out) {
    Date *date = as_instance(value, &date_class);
    value = date ? number_value(date->time) : TRY(to_primitive(cx, value, HINT_DEFAULT));
    return to_number(cx, is_string(value) ? number_value(date_parse(cx, string_chars(cx, as_string(value)))) : value,
                     out);
}

static Value date_constructor(Context *cx, const Args *args) {
    if (is_undefined(args->new_target)) return format_date(cx, date_now(cx), DATE_PART | TIME_PART);
    double time = args->count ? NAN : date_now(cx);
    if (args->count == 1) TRY(time_from_value(cx, args->values[0], &time));
    if (args->count > 1) {
        TRY(time_from_args(cx, args, &time));
        time = utc_from_local(cx, time);
    }
    Date *date = TRY(object_create_from(cx, &date_class, args->new_target, INTRINSIC_DatePrototype));
    date->time = time_clip(time);
    return cell_value(date);
}

static Value date_now_method(Context *cx, const Args *args) {
    return number_value(date_now(cx));
}

static Value date_parse_method(Context *cx, const Args *args) {
    return number_value(date_parse(cx, string_chars(cx, TRY(to_string(cx, arg(args, 0))))));
}

static Value date_utc(Context *cx, const Args *args) {
    double time;
    TRY(time_from_args(cx, args, &time));
    return number_value(time_clip(time));
}

/* ---- Fields */

static Value date_get_time(Context *cx, const Args *args) {
    return number_value(TRY(this_date(cx, args))->time);
}

static Value date_set_time(Context *cx, const Args *args) {
    Date *date = TRY(this_date(cx, args));
    double time;
    TRY(to_number(cx, arg(args, 0), &time));
    date->time = time_clip(time);
    return number_value(date->time);
}

static Value date_get_offset(Context *cx, const Args *args) {
    double time = TRY(this_date(cx, args))->time;
    return number_value((time - local_from_utc(cx, time)) / 60000);
}

static Value date_get_field(Context *cx, const Args *args) {
    double time = TRY(this_date(cx, args))->time, fields[DATE_FIELD_COUNT];
    if (isnan(time)) return VALUE_NAN;
    date_split(callee_variant(args) & IN_UTC ? time : local_from_utc(cx, time), fields);
    return int_value((int32_t)fields[callee_variant(args) & ~IN_UTC]);
}

static Value date_get_short_year(Context *cx, const Args *args) {
    return number_value(as_number(TRY(date_get_field(cx, args))) - 1900);
}

static Value set_fields(Context *cx, const Args *args, bool is_short_year) {
    Date *date = TRY(this_date(cx, args));
    bool in_utc = callee_variant(args) & IN_UTC, was_invalid = isnan(date->time);
    size_t first = (size_t)(callee_variant(args) & ~IN_UTC);
    double fields[DATE_FIELD_COUNT];
    date_split(was_invalid ? 0 : in_utc ? date->time : local_from_utc(cx, date->time), fields);
    TRY(read_fields(cx, args, fields, first, first + args->callee->function_template->length));
    if (was_invalid && first != DATE_YEAR) return VALUE_NAN;
    if (is_short_year) fields[DATE_YEAR] = full_year(fields[DATE_YEAR]);
    double time = date_join(fields);
    date->time = time_clip(in_utc ? time : utc_from_local(cx, time));
    return number_value(date->time);
}

static Value date_set_fields(Context *cx, const Args *args) {
    return set_fields(cx, args, false);
}

static Value date_set_short_year(Context *cx, const Args *args) {
    return set_fields(cx, args, true);
}

static const PropertySpec statics[] = {
    METHOD("now", date_now_method, 0), METHOD("parse", date_parse_method, 1), METHOD("UTC", date_utc, 7), {0}};

/* `count` is how many fields the setter takes. */
#define FIELD_METHODS(name, field, count)                                                                            \
    METHOD_VARIANT("get" name, date_get_field, 0, field), METHOD_VARIANT("set" name, date_set_fields, count, field), \
        METHOD_VARIANT("getUTC" name, date_get_field, 0, (field) | IN_UTC),                                          \
        METHOD_VARIANT("setUTC" name, date_set_fields, count, (field) | IN_UTC)

static const PropertySpec methods[] = {
    METHOD_VARIANT("toString", date_to_string, 0, DATE_PART | TIME_PART),
    METHOD_VARIANT("toDateString", date_to_string, 0, DATE_PART),
    METHOD_VARIANT("toTimeString", date_to_string, 0, TIME_PART),
    METHOD("toISOString", date_to_iso_string, 0),
    METHOD_VARIANT("toUTCString", date_to_string, 0, DATE_PART | TIME_PART | IN_UTC),
    ALIAS("toGMTString", "toUTCString"),
    FIELD_METHODS("FullYear", DATE_YEAR, 3),
    FIELD_METHODS("Month", DATE_MONTH, 2),
    FIELD_METHODS("Date", DATE_DAY, 1),
    FIELD_METHODS("Hours", DATE_HOUR, 4),
    FIELD_METHODS("Minutes", DATE_MINUTE, 3),
    FIELD_METHODS("Seconds", DATE_SECOND, 2),
    FIELD_METHODS("Milliseconds", DATE_MILLISECOND, 1),
    METHOD_VARIANT("getDay", date_get_field, 0, DATE_WEEKDAY),
    METHOD_VARIANT("getUTCDay", date_get_field, 0, DATE_WEEKDAY | IN_UTC),
    METHOD("getTime", date_get_time, 0),
    METHOD("setTime", date_set_time, 1),
    METHOD("getTimezoneOffset", date_get_offset, 0),
    METHOD("valueOf", date_get_time, 0),
    METHOD_VARIANT("getYear", date_get_short_year, 0, DATE_YEAR),
    METHOD_VARIANT("setYear", date_set_short_year, 1, DATE_YEAR),
    METHOD("toJSON", date_to_json, 1),
    METHOD_VARIANT("toLocaleString", date_to_locale_string, 0, DATE_PART | TIME_PART),
    METHOD_VARIANT("toLocaleDateString", date_to_locale_string, 0, DATE_PART),
    METHOD_VARIANT("toLocaleTimeString", date_to_locale_string, 0, TIME_PART),
    METHOD_WITH("@@toPrimitive", date_to_primitive, 1, CONFIGURABLE),
    {0},
};

DEFINE_CLASS(Date, date_constructor, 7, statics, methods);
