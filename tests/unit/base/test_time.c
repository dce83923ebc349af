/* The calendar and zones against the C library; patterns and units. */
#include <stdlib.h>
#include <time.h>

#include "base/value/time.h"
#include "tests/unit/support/unit.h"

static const char *const zones[] = {
    "America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Shanghai",
    "Pacific/Apia",     "America/Nuuk",  "Africa/Casablanca",   "UTC",
};

static arena memory;
static buffer shown;

static bool agrees_with_libc(const time_zone *zone, int64_t utc)
{
    const time_t instant = utc;
    struct tm theirs;
    localtime_r(&instant, &theirs);
    const int64_t local = time_zone_to_local(zone, utc);
    const civil_time ours = civil_from_seconds(local);
    int64_t back;
    return local - utc == theirs.tm_gmtoff && ours.year == theirs.tm_year + 1900 &&
           ours.month == theirs.tm_mon + 1 && ours.day == theirs.tm_mday &&
           ours.hour == theirs.tm_hour && civil_to_seconds(&ours) == local &&
           time_zone_to_utc(zone, local, &back) && back <= utc &&
           time_zone_to_local(zone, back) == local;
}

START_TEST(zones_agree_with_the_c_library)
{
    error err;
    const time_zone *const zone = time_zone_find(zones[_i], &err);
    assert_ok(zone, &err);
    setenv("TZ", zones[_i], 1);
    tzset();
    rng random = {3};
    for (int round = 0; round < 5000; round++) {
        const int64_t utc = (int64_t)rng_next(&random) >> (round % 4 ? 30 : 26);
        const int64_t end = time_zone_period(zone, utc).end;
        if (!agrees_with_libc(zone, utc) ||
            (end < INT64_MAX && !(agrees_with_libc(zone, end - 1) && agrees_with_libc(zone, end))))
            ck_abort_msg("%s differs near %lld", zones[_i], (long long)utc);
    }
}
END_TEST

START_TEST(zone_names_stay_names)
{
    static const char *const bad[] = {"",          "Mars/Base", "../zoneinfo/UTC", "/etc/localtime",
                                      "localtime", "Asia",      "+25:00",          "leapseconds"};
    error err;
    for (size_t at = 0; at < COUNT_OF(bad); at++)
        ck_assert_msg(!time_zone_find(bad[at], &err) && err.kind == ERROR_USAGE, "%s", bad[at]);
    ck_assert_int_eq(time_zone_to_local(time_zone_find("UTC+8", &err), 0), 8 * 3600);
    ck_assert_int_eq(time_zone_to_local(time_zone_find("-03:30", &err), 0), -12600);
    ck_assert_int_eq(time_zone_to_local(time_zone_find("asia/tokyo", &err), 0), 9 * 3600);
}
END_TEST

static value read_time(const char *text)
{
    value time;
    error err;
    assert_ok(value_read_time(slice_from_string(text), NULL, 0, &memory, &time, &err), &err);
    return time;
}

static const char *show(value time)
{
    shown.len = 0;
    value_append_text(&shown, &time);
    return buffer_string(&shown);
}

START_TEST(units_follow_the_zone)
{
    static const char *const cases[][5] = {
        {"UTC", "1969-12-31 23:59:59.9995Z", "ms", "1969-12-31 23:59:59.999Z", "1970-01-01Z"},
        {"Asia/Kolkata", "2024-03-05 08:10Z", "hour", "2024-03-05 07:30Z", "2024-03-05 08:30Z"},
        {"America/New_York", "2024-11-03 06:30Z", "hour", "2024-11-03 06:00Z", "2024-11-03 07:00Z"},
        {"America/New_York", "2024-11-03 06:30Z", "day", "2024-11-03 04:00Z", "2024-11-04 05:00Z"},
        {"America/Sao_Paulo", "2018-11-04 12:00Z", "day", "2018-11-04 03:00Z", "2018-11-05 02:00Z"},
        {"+08:00", "2023-11-30 20:00Z", "month", "2023-11-30 16:00Z", "2023-12-31 16:00Z"},
        {"UTC", "2024-03-05 08:00Z", "year", "2024-01-01Z", "2025-01-01Z"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        error err;
        time_unit unit;
        const time_zone *const zone = time_zone_find(cases[at][0], &err);
        const value time = read_time(cases[at][1]);
        assert_ok(time_unit_parse(cases[at][2], &unit, &err), &err);
        ck_assert_int_eq(value_truncate_time(&time, unit, zone).i, read_time(cases[at][3]).i);
        ck_assert_int_eq(value_next_unit(&time, unit, zone).i, read_time(cases[at][4]).i);
    }
}
END_TEST

START_TEST(patterns_write_and_describe)
{
    static const struct {
        const char *pattern;
        const char *want;
        size_t width;
        time_unit unit;
        bool sorts;
    } cases[] = {
        {"%Y%m%d", "20240305", 8, UNIT_DAY, true},
        {"%F %T.%f", "2024-03-05 16:07:09.259000", 26, UNIT_US, true},
        {"YYYYMMDDHH24MISSFF3", "20240305160709259", 17, UNIT_MS, true},
        {"%Y%j", "2024065", 7, UNIT_DAY, true},
        {"%y%m", "2403", 4, UNIT_MONTH, false},
        {"%Y%d%m", "20240503", 8, UNIT_DAY, false},
        {"%Y%m%H", "20240316", 8, UNIT_HOUR, false},
        {"%a %e %B %-I %p %z", "Tue  5 March 4 PM +0800", 0, UNIT_HOUR, false},
    };
    const value time = read_time("2024-03-05 08:07:09.259Z");
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        error err;
        const time_pattern *const pattern =
            time_pattern_compile(slice_from_string(cases[at].pattern), &memory, &err);
        assert_ok(pattern, &err);
        shown.len = 0;
        value_append_formatted(&shown, &time, pattern, time_zone_find("Asia/Shanghai", &err));
        ck_assert_str_eq(buffer_string(&shown), cases[at].want);
        const time_pattern_shape shape = time_pattern_describe(pattern);
        ck_assert_msg(shape.width == cases[at].width && shape.unit == cases[at].unit &&
                          shape.sorts == cases[at].sorts,
                      "%s", cases[at].pattern);
    }
}
END_TEST

START_TEST(nanoseconds_stay_text)
{
    ck_assert_str_eq(show(read_time("5 Mar 2024 8:00:00.123456")), "2024-03-05T08:00:00.123456");
    ck_assert_str_eq(show(read_time("5 Mar 2024 8:00:00.123456089 +01")),
                     "2024-03-05T07:00:00.123456089Z");
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, zones_agree_with_the_c_library, 0, COUNT_OF(zones));
    tcase_add_test(tests, zone_names_stay_names);
    tcase_add_test(tests, units_follow_the_zone);
    tcase_add_test(tests, patterns_write_and_describe);
    tcase_add_test(tests, nanoseconds_stay_text);
    return "time";
}
