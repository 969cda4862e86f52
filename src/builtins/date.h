/* builtins/date.h: Date objects and the calendar. A time value is milliseconds since 1970 in UTC, or NaN. */
#pragma once

#include "runtime/object/object.h"

typedef struct Date {
    Object object;
    double time;
} Date;

extern const ObjectClass date_class;

/* Never fails. */
Date *date_new(Context *cx, double time);
/* What Date.now gives: the system's clock, unless Vm.wall_clock is set. */
double date_now(Context *cx);

/* The year is in full, months count from 0, and days of the month from 1. */
typedef enum {
    DATE_YEAR,
    DATE_MONTH,
    DATE_DAY,
    DATE_HOUR,
    DATE_MINUTE,
    DATE_SECOND,
    DATE_MILLISECOND,
    DATE_WEEKDAY,
    DATE_FIELD_COUNT
} DateField;

/* `time` is finite. */
void date_split(double time, double fields[DATE_FIELD_COUNT]);
/* Spec: MakeDate of MakeDay and MakeTime. */
double date_join(const double fields[DATE_WEEKDAY]);
/* Spec: TimeClip */
double time_clip(double time);
/* Spec: LocalTime and UTC. They use the local zone of base/time_zone.h, through Vm.zone_samples. */
double local_from_utc(Context *cx, double time);
double utc_from_local(Context *cx, double time);
/* Spec: Date.parse, with the other forms that V8 reads. */
double date_parse(Context *cx, Chars text);
