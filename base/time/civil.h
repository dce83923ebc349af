/* The proleptic Gregorian calendar, with astronomical years (1 BC is year 0). */
#ifndef BASE_TIME_CIVIL_H
#define BASE_TIME_CIVIL_H

#include <stdbool.h>
#include <stdint.h>

#define US_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define MS_PER_DAY (SECONDS_PER_DAY * 1000)

typedef struct {
    int year;
    int month; /* from 1 */
    int day;   /* from 1 */
    int hour;
    int minute;
    int second;
} civil_time;

int civil_days_in_month(int year, int month);
/* Days since 1970. */
int64_t civil_to_days(int year, int month, int day);
/* From 0, for Sunday. */
int civil_weekday(int64_t days);

bool civil_is_valid(const civil_time *time);
/* Seconds since 1970, and back. */
int64_t civil_to_seconds(const civil_time *time);
civil_time civil_from_seconds(int64_t seconds);

/* Division that rounds down, as times before 1970 need. The divisor is positive. */
static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t floor_remainder(int64_t number, int64_t divisor)
{
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

#endif
