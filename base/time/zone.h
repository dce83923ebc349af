/* Time zones from the system's tz database. The process's own zone is never consulted. */
#ifndef BASE_TIME_ZONE_H
#define BASE_TIME_ZONE_H

#include <stdint.h>

#include "base/error.h"

/* Immutable, and kept until the process ends. Wherever one is taken, NULL is UTC. */
typedef struct time_zone time_zone;

/* "UTC", "Asia/Shanghai" or "+05:30". NULL, with ERROR_USAGE, if unknown. Any thread may ask. */
const time_zone *time_zone_find(const char *name, error *err);

/* Both count seconds since 1970; a local time is counted as if it were UTC. */
int64_t time_zone_to_local(const time_zone *zone, int64_t utc);
/* False for a local time that daylight saving skipped; one that occurs twice is the earlier. */
bool time_zone_to_utc(const time_zone *zone, int64_t local, int64_t *utc);

#endif
