/* Days are counted in eras of 400 years that start on 1 March, so that leap days come last. */
#include "base/time/civil.h"

enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 };

int civil_days_in_month(int year, int month)
{
    static const uint8_t days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

int64_t civil_to_days(int year, int month, int day)
{
    const int64_t march_year = (int64_t)year - (month <= 2);
    const int64_t era = floor_divide(march_year, 400);
    const uint32_t year_of_era = (uint32_t)(march_year - era * 400);
    const int day_of_year = (153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day - 1;
    return era * DAYS_PER_ERA + (year_of_era * 365 + year_of_era / 4 - year_of_era / 100) +
           day_of_year - DAYS_BEFORE_1970;
}

int civil_weekday(int64_t days)
{
    return (int)floor_remainder(days + 4, 7);
}

bool civil_is_valid(const civil_time *time)
{
    return time->month >= 1 && time->month <= 12 && time->day >= 1 &&
           time->day <= civil_days_in_month(time->year, time->month) && time->hour >= 0 &&
           time->hour < 24 && time->minute >= 0 && time->minute < 60 && time->second >= 0 &&
           time->second < 60;
}

int64_t civil_to_seconds(const civil_time *time)
{
    return civil_to_days(time->year, time->month, time->day) * SECONDS_PER_DAY +
           (time->hour * 3600 + time->minute * 60 + time->second);
}

civil_time civil_from_seconds(int64_t seconds)
{
    const int64_t days = floor_divide(seconds, SECONDS_PER_DAY) + DAYS_BEFORE_1970;
    const uint32_t clock = (uint32_t)floor_remainder(seconds, SECONDS_PER_DAY);
    const int64_t era = floor_divide(days, DAYS_PER_ERA);
    const uint32_t day_of_era = (uint32_t)(days - era * DAYS_PER_ERA);
    const uint32_t year_of_era =
        (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / 146096) / 365;
    const uint32_t day_of_year =
        day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    const uint32_t from_march = (5 * day_of_year + 2) / 153;
    return (civil_time){
        .year = (int)(era * 400 + year_of_era + (from_march >= 10)),
        .month = (int)(from_march < 10 ? from_march + 3 : from_march - 9),
        .day = (int)(day_of_year - (153 * from_march + 2) / 5 + 1),
        .hour = (int)(clock / 3600),
        .minute = (int)(clock / 60 % 60),
        .second = (int)(clock % 60),
    };
}
