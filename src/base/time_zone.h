/* base/time_zone.h: UTC offsets from the system's TZif files (RFC 9636). It is the only source of time zone rules.
 * A zone is immutable, is loaded once for the process and is never freed. Any thread may call these functions. */
#pragma once

#include "base/base.h"

typedef struct TimeZone TimeZone;

/* Finds a zone of the IANA database by name, ignoring ASCII case. Returns null with `errno` set on failure: ENOENT if
 * there is no such zone. A failure is not cached. */
const TimeZone *time_zone_find(const char *name);

/* The zone that the TZ variable selects (a name, a path or a POSIX rule), or else /etc/localtime. An invalid one is
 * UTC. Returns null with `errno` set if the zone cannot be read now; a later call tries again. */
const TimeZone *time_zone_get_local(void);

/* The IANA name in its official case. It is empty for a POSIX rule and for a file outside the database. */
const char *time_zone_get_name(const TimeZone *zone);

/* Seconds to add to UTC at the instant `epoch_seconds`, whose magnitude must be below 2^55. */
int32_t time_zone_get_offset(const TimeZone *zone, int64_t epoch_seconds);
