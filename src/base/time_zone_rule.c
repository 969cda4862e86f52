#include "base/time_zone_rule.h"

#include "base/unicode.h"

constexpr int32_t SECONDS_PER_HOUR = 3600;
constexpr int64_t SECONDS_PER_DAY = 86400;

/* ---- Parsing. Each function advances `*cursor`. */

static bool skip_character(const char **cursor, char expected) {
    if (**cursor != expected) return false;
    ++*cursor;
    return true;
}

static bool skip_abbreviation(const char **cursor) {
    if (skip_character(cursor, '<')) {
        *cursor += strcspn(*cursor, ">");
        return skip_character(cursor, '>');
    }
    const char *start = *cursor;
    while (is_ascii_letter((uint8_t)**cursor)) ++*cursor;
    return *cursor - start >= 3;
}

static bool parse_integer(const char **cursor, int32_t min, int32_t max, int32_t *out) {
    const char *start = *cursor;
    for (*out = 0; **cursor >= '0' && **cursor <= '9' && *out <= max; ++*cursor) *out = *out * 10 + (**cursor - '0');
    return *cursor > start && *out >= min && *out <= max;
}

/* [+-]hh[:mm[:ss]] */
static bool parse_duration(const char **cursor, int32_t max_hours, int32_t *out) {
    bool is_negative = !skip_character(cursor, '+') && skip_character(cursor, '-');
    int32_t hours, minutes = 0, seconds = 0;
    if (!parse_integer(cursor, 0, max_hours, &hours)) return false;
    if (skip_character(cursor, ':') && !parse_integer(cursor, 0, 59, &minutes)) return false;
    if (skip_character(cursor, ':') && !parse_integer(cursor, 0, 59, &seconds)) return false;
    *out = (is_negative ? -1 : 1) * (hours * SECONDS_PER_HOUR + minutes * 60 + seconds);
    return true;
}

/* POSIX counts an offset westward. */
static bool parse_offset(const char **cursor, int32_t *out) {
    if (!parse_duration(cursor, 24, out)) return false;
    *out = -*out;
    return true;
}

/* ,Mm.w.d or ,Jn or ,n and then an optional /time */
static bool parse_date(const char **cursor, RuleDate *date) {
    *date = (RuleDate){.seconds = 2 * SECONDS_PER_HOUR};
    if (!skip_character(cursor, ',')) return false;
    date->kind = skip_character(cursor, 'M')   ? RULE_WEEKDAY_OF_MONTH
                 : skip_character(cursor, 'J') ? RULE_JULIAN_DAY
                                               : RULE_DAY_OF_YEAR;
    bool is_valid = date->kind == RULE_WEEKDAY_OF_MONTH
                        ? parse_integer(cursor, 1, 12, &date->month) && skip_character(cursor, '.') &&
                              parse_integer(cursor, 1, 5, &date->week) && skip_character(cursor, '.') &&
                              parse_integer(cursor, 0, 6, &date->day)
                        : parse_integer(cursor, date->kind == RULE_JULIAN_DAY, 365, &date->day);
    return is_valid && (!skip_character(cursor, '/') || parse_duration(cursor, 167, &date->seconds));
}

bool time_zone_rule_parse(const char *text, TimeZoneRule *rule) {
    *rule = (TimeZoneRule){};
    if (!skip_abbreviation(&text) || !parse_offset(&text, &rule->standard_offset)) return false;
    rule->daylight_offset = rule->standard_offset;
    if (!*text) return true;
    rule->daylight_offset += SECONDS_PER_HOUR;
    if (!skip_abbreviation(&text) || (*text && *text != ',' && !parse_offset(&text, &rule->daylight_offset)))
        return false;
    /* POSIX leaves the default dates to the implementation. These are the C library's. */
    if (!*text) text = ",M3.2.0,M11.1.0";
    return parse_date(&text, &rule->start) && parse_date(&text, &rule->end) && !*text;
}

/* ---- Evaluation */

/* Days from 1970 to the first day of `month`, which is from 1 to 13. `year` is positive. */
static int64_t count_days_before(int64_t year, int32_t month) {
    int64_t march_year = year - (month < 3), months_since_march = month < 3 ? month + 9 : month - 3;
    return 365 * march_year + march_year / 4 - march_year / 100 + march_year / 400 +
           (153 * months_since_march + 2) / 5 - 719468;
}

static int64_t find_day(const RuleDate *date, int64_t year) {
    if (date->kind == RULE_DAY_OF_YEAR) return count_days_before(year, 1) + date->day;
    /* A Julian day never counts February 29, so day 60 is March 1. */
    if (date->kind == RULE_JULIAN_DAY)
        return date->day < 60 ? count_days_before(year, 1) + date->day - 1
                              : count_days_before(year, 3) + date->day - 60;
    constexpr int64_t EPOCH_WEEKDAY = 4;
    int64_t first_day = count_days_before(year, date->month), first_weekday = (first_day + EPOCH_WEEKDAY) % 7;
    int64_t day = first_day + (date->day - first_weekday + 7) % 7 + 7 * (int64_t)(date->week - 1);
    return day < count_days_before(year, date->month + 1) ? day : day - 7;
}

int32_t time_zone_rule_get_offset(const TimeZoneRule *rule, int64_t epoch_seconds) {
    if (rule->daylight_offset == rule->standard_offset) return rule->standard_offset;
    /* The calendar repeats every 400 years, weekdays included. Moving to the years after 2370 keeps numbers positive.
     */
    constexpr int64_t SECONDS_PER_CYCLE = 146097 * SECONDS_PER_DAY;
    int64_t instant = epoch_seconds % SECONDS_PER_CYCLE + 2 * SECONDS_PER_CYCLE;
    int64_t approximate_year = 1970 + instant / (SECONDS_PER_CYCLE / 400), latest_transition = INT64_MIN;
    int32_t offset = rule->standard_offset;
    for (int64_t year = approximate_year - 2; year <= approximate_year + 1; year++) {
        int64_t start = find_day(&rule->start, year) * SECONDS_PER_DAY + rule->start.seconds - rule->standard_offset;
        int64_t end = find_day(&rule->end, year) * SECONDS_PER_DAY + rule->end.seconds - rule->daylight_offset;
        if (start <= instant && start >= latest_transition) {
            latest_transition = start;
            offset = rule->daylight_offset;
        }
        if (end <= instant && end >= latest_transition) {
            latest_transition = end;
            offset = rule->standard_offset;
        }
    }
    return offset;
}
