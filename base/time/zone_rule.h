/* A POSIX TZ string such as "CET-1CEST,M3.5.0,M10.5.0/3": what a zone does after its last listed
 * transition (RFC 8536, section 3.3). */
#ifndef BASE_TIME_ZONE_RULE_H
#define BASE_TIME_ZONE_RULE_H

#include "base/time/zone.h"

typedef struct {
    int offset; /* seconds east */
    char abbreviation[12];
} zone_offset;

typedef struct {
    char kind; /* 'M': a month's nth weekday; 'J': a day from 1, without leap days; 0: from 0 */
    int month;
    int week; /* 5 is the last */
    int day;
    int seconds; /* after that day's local midnight */
} zone_change;

typedef struct {
    zone_offset standard;
    zone_offset daylight;
    bool has_daylight;
    zone_change to_daylight;
    zone_change to_standard;
} zone_rule;

bool zone_rule_parse(slice text, zone_rule *rule);
zone_period zone_rule_period(const zone_rule *rule, int64_t utc);

#endif
