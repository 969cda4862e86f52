/* The time zone of a DateTimeFormat. Offsets come from base/time_zone.h, and ICU supplies only names, since its own
 * rules may be older than the system's. */
#include "base/time_zone.h"
#include "base/unicode.h"
#include "builtins/date.h"
#include "builtins/intl/intl.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Parses "+hh", "+hhmm" or "+hh:mm". */
static bool parse_offset(const char *text, int32_t *out_seconds) {
    size_t length = strlen(text);
    if ((*text != '+' && *text != '-') || (length != 3 && length != 5 && (length != 6 || text[3] != ':'))) return false;
    char digits[] = {text[1], text[2], length > 3 ? text[length - 2] : '0', length > 3 ? text[length - 1] : '0', 0};
    if (strspn(digits, "0123456789") != 4) return false;
    int32_t number = (int32_t)strtol(digits, nullptr, 10), hours = number / 100, minutes = number % 100;
    *out_seconds = (*text == '-' ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

static Value format_offset(Context *cx, int32_t seconds) {
    char text[16];
    snprintf(text, sizeof text, "%c%02d:%02d", seconds < 0 ? '-' : '+', abs(seconds) / 3600, abs(seconds) / 60 % 60);
    return ascii_value(cx, text);
}

static int32_t get_offset_seconds(const Service *service, double time) {
    return service->time_zone ? time_zone_get_offset(service->time_zone, (int64_t)floor(time / 1000))
                              : service->fixed_offset;
}

bool is_utc_zone_name(const char *name) {
    if (!strncmp(name, "Etc/", 4)) name += 4;
    return !strcmp(name, "UTC") || !strcmp(name, "UCT") || !strcmp(name, "Universal") || !strcmp(name, "Zulu");
}

static Value get_local_zone_name(Context *cx, Service *service) {
    const char *name = time_zone_get_name(service->time_zone);
    if (is_utc_zone_name(name) || !strcmp(name, "GMT") || !strcmp(name, "Etc/GMT")) return ATOM(UTC);
    if (*name) return ascii_value(cx, name);
    /* When /etc/localtime is a copy and not a link, ICU finds the name by comparing it with the database's files. */
    if (!getenv("TZ")) {
        Value found = cell_value(TRY(ICU_STRING(cx, 0, i18n.ucal_getHostTimeZone(out, capacity, status))));
        if (time_zone_find(text_of(cx, found))) return is_utc_zone_name(text_of(cx, found)) ? ATOM(UTC) : found;
    }
    return format_offset(cx, get_offset_seconds(service, date_now(cx)));
}

bool read_time_zone(Context *cx, Service *service, Value options) {
    Value given = TRY(string_option(cx, options, ATOM(timeZone), nullptr, nullptr)), name;
    if (!is_undefined(given) && parse_offset(text_of(cx, given), &service->fixed_offset)) {
        name = format_offset(cx, service->fixed_offset);
    } else {
        service->time_zone = is_undefined(given) ? time_zone_get_local() : time_zone_find(text_of(cx, given));
        if (!service->time_zone && errno == ENOENT)
            return throw_range_error(cx, "Invalid time zone specified: %V", given);
        if (!service->time_zone)
            return throw_error(cx, INTRINSIC_Error, "Cannot read the time zone database: %s", strerror(errno));
        name = is_undefined(given) ? get_local_zone_name(cx, service)
                                   : ascii_value(cx, time_zone_get_name(service->time_zone));
    }
    TRY(name);
    STORE(cx, service, zone, string_format(cx, is_ascii_letter((uint8_t)*text_of(cx, name)) ? "%V" : "GMT%V", name));
    return service_record(cx, service, ATOM(timeZone), name);
}

static bool has_matching_offset(const Service *service, UCalendar *calendar, double time, UErrorCode *status) {
    i18n.ucal_setMillis(calendar, time, status);
    return i18n.ucal_get(calendar, UCAL_ZONE_OFFSET, status) + i18n.ucal_get(calendar, UCAL_DST_OFFSET, status) ==
           1000 * get_offset_seconds(service, time);
}

static void set_fixed_offset(UCalendar *calendar, int32_t seconds, UErrorCode *status) {
    char text[24];
    UChar id[sizeof text];
    int length = snprintf(text, sizeof text, "GMT%c%02d:%02d:%02d", seconds < 0 ? '-' : '+', abs(seconds) / 3600,
                          abs(seconds) / 60 % 60, abs(seconds) % 60);
    for (int i = 0; i < length; i++) id[i] = (UChar)text[i];
    i18n.ucal_setTimeZone(calendar, id, length, status);
}

UCalendar *open_calendar_at(const Service *service, double time, double range_start, double range_end,
                            UErrorCode *status) {
    UCalendar *calendar = i18n.ucal_clone(i18n.udat_getCalendar(service->handle), status);
    if (U_FAILURE(*status)) return nullptr;
    if (!service->shows_zone_name) {
        time = to_wall_clock_time(service, time);
    } else if (!has_matching_offset(service, calendar, range_start, status) ||
               !has_matching_offset(service, calendar, range_end, status)) {
        set_fixed_offset(calendar, get_offset_seconds(service, range_start), status);
    }
    i18n.ucal_setMillis(calendar, time, status);
    return calendar;
}

double to_wall_clock_time(const Service *service, double time) {
    return time + 1000.0 * get_offset_seconds(service, time);
}
