/* The proleptic Gregorian calendar and the local time zone. */
#include "builtins/date.h"

#include "base/time_zone.h"
#include "runtime/interpreter/vm.h"

enum { MS_PER_DAY = 86400000, DAYS_PER_ERA = 146097, DAYS_TO_1970 = 719468 };

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* Both directions count in 400-year eras whose years begin in March, which puts the leap day last. */
void date_split(double time, double fields[DATE_FIELD_COUNT]) {
    int64_t days = floor_divide((int64_t)time, MS_PER_DAY), era = floor_divide(days + DAYS_TO_1970, DAYS_PER_ERA);
    uint32_t ms = (uint32_t)((int64_t)time - days * MS_PER_DAY);
    uint32_t in_era = (uint32_t)(days + DAYS_TO_1970 - era * DAYS_PER_ERA);
    uint32_t year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    uint32_t in_year = in_era - (365 * year + year / 4 - year / 100), month = (5 * in_year + 2) / 153;
    fields[DATE_YEAR] = (double)(era * 400 + year + (month >= 10));
    fields[DATE_MONTH] = (int32_t)((month + 2) % 12);
    fields[DATE_DAY] = (int32_t)(in_year - (153 * month + 2) / 5 + 1);
    fields[DATE_HOUR] = (int32_t)(ms / 3600000);
    fields[DATE_MINUTE] = (int32_t)(ms / 60000 % 60);
    fields[DATE_SECOND] = (int32_t)(ms / 1000 % 60);
    fields[DATE_MILLISECOND] = (int32_t)(ms % 1000);
    fields[DATE_WEEKDAY] = (int32_t)((in_era + 3) % 7); /* an era is whole weeks, and begins on a Wednesday */
}

double date_join(const double fields[DATE_WEEKDAY]) {
    double whole[DATE_WEEKDAY];
    for (int i = 0; i < DATE_WEEKDAY; i++) whole[i] = trunc(fields[i]);
    if (!(fabs(whole[DATE_YEAR]) < 1e9 && fabs(whole[DATE_MONTH]) < 1e10)) return NAN;
    int64_t months = (int64_t)whole[DATE_YEAR] * 12 + (int64_t)whole[DATE_MONTH] - 2;
    int64_t era = floor_divide(months, 4800), year = (months - era * 4800) / 12, month = (months - era * 4800) % 12;
    int64_t days = era * DAYS_PER_ERA + 365 * year + year / 4 - year / 100 + (153 * month + 2) / 5 - DAYS_TO_1970;
    double ms =
        whole[DATE_HOUR] * 3600000 + whole[DATE_MINUTE] * 60000 + whole[DATE_SECOND] * 1000 + whole[DATE_MILLISECOND];
    return ((double)days + whole[DATE_DAY] - 1) * MS_PER_DAY + ms;
}

double time_clip(double time) {
    return fabs(time) <= 8.64e15 ? trunc(time) + 0.0 : NAN;
}

/* No zone has changed its offset and changed it back within one span, which is three days. */
enum { SPAN_BITS = 28, FIRST_SPAN = -(1 << 26) };

/* If the local zone cannot be read now, the offset is 0 and the result is false. */
static bool look_up_offset(int64_t time, int32_t *out_seconds) {
    const TimeZone *zone = time_zone_get_local();
    *out_seconds = zone ? time_zone_get_offset(zone, floor_divide(time, 1000)) : 0;
    return zone;
}

static int32_t offset_at_start(Vm *vm, int64_t span) {
    uint32_t number = (uint32_t)(span - FIRST_SPAN);
    struct ZoneSample *sample = &vm->zone_samples[number % COUNT_OF(vm->zone_samples)];
    if (sample->span != number) sample->span = look_up_offset(span * (1 << SPAN_BITS), &sample->seconds) ? number : 0;
    return sample->seconds;
}

static double offset_at(Context *cx, double time) {
    if (!(fabs(time) < 9e15)) return 0;
    int64_t whole = (int64_t)time, span = whole >> SPAN_BITS;
    int32_t offset = offset_at_start(cx->vm, span);
    if (offset != offset_at_start(cx->vm, span + 1)) look_up_offset(whole, &offset);
    return 1000.0 * offset;
}

double local_from_utc(Context *cx, double time) {
    return time + offset_at(cx, time);
}

/* A time that is skipped or repeated takes the offset from before the change. */
double utc_from_local(Context *cx, double time) {
    double before = offset_at(cx, time - MS_PER_DAY), after = offset_at(cx, time - before);
    return time - (after != before && offset_at(cx, time - after) == after ? after : before);
}
