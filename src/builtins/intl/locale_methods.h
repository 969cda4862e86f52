/* builtins/intl/locale_methods.h: what the locale-sensitive methods of the other builtins ask of Intl. */
#pragma once

#include "runtime/object/value.h"

/* `number` is a number or a BigInt. */
Value intl_format_number(Context *cx, Value number, Value locales, Value options);

typedef enum { DATE_PART = 1, TIME_PART = 2 } DateParts;

/* `time` is finite, and `parts` is a mask. */
Value intl_format_date(Context *cx, double time, unsigned parts, Value locales, Value options);
Value intl_compare_strings(Context *cx, String *a, String *b, Value locales, Value options);
/* The language whose rules of case apply. */
[[nodiscard]] bool intl_case_language(Context *cx, Value locales, char language[16]);
/* The long English name of the local time zone at `time`. */
String *intl_time_zone_name(Context *cx, double time);
