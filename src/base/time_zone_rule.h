/* base/time_zone_rule.h: POSIX TZ strings, such as "CET-1CEST,M3.5.0,M10.5.0/3". One ends each TZif file, and applies
 * after the file's last transition. */
#pragma once

#include "base/base.h"

typedef enum : uint8_t { RULE_DAY_OF_YEAR, RULE_JULIAN_DAY, RULE_WEEKDAY_OF_MONTH } RuleDateKind;

/* The local time at which daylight saving time starts or ends each year. */
typedef struct RuleDate {
    RuleDateKind kind;
    int32_t month, week, day, seconds;
} RuleDate;

typedef struct TimeZoneRule {
    int32_t standard_offset, daylight_offset; /* seconds east of UTC; equal without daylight saving time */
    RuleDate start, end;
} TimeZoneRule;

[[nodiscard]] bool time_zone_rule_parse(const char *text, TimeZoneRule *rule);
int32_t time_zone_rule_get_offset(const TimeZoneRule *rule, int64_t epoch_seconds);
