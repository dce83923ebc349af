#include "base/time/zone_rule.h"

#include "base/ascii.h"
#include "base/time/civil.h"

static bool take_abbreviation(slice *in, zone_offset *out)
{
    const bool bracketed = take_byte(in, '<');
    size_t len = 0;
    while (len < in->len && (bracketed ? in->ptr[len] != '>' : ascii_is_letter(in->ptr[len])))
        len++;
    if (!len || len >= sizeof out->abbreviation)
        return false;
    memcpy(out->abbreviation, in->ptr, len);
    *in = slice_after(*in, len);
    return !bracketed || take_byte(in, '>');
}

static bool take_duration(slice *in, int *seconds)
{
    const bool negative = !take_byte(in, '+') && take_byte(in, '-');
    int number;
    if (!take_digits(in, 3, &number))
        return false;
    *seconds = number * 3600;
    for (int unit = 60; unit && take_byte(in, ':') && take_digits(in, 2, &number); unit /= 60)
        *seconds += number * unit;
    if (negative)
        *seconds = -*seconds;
    return true;
}

/* POSIX counts westwards. */
static bool take_offset(slice *in, zone_offset *out)
{
    int west;
    if (!take_duration(in, &west))
        return false;
    out->offset = -west;
    return west > -ZONE_OFFSET_LIMIT && west < ZONE_OFFSET_LIMIT;
}

static bool take_change(slice *in, zone_change *out)
{
    if (!take_byte(in, ','))
        return false;
    if (take_byte(in, 'M')) {
        out->kind = 'M';
        if (!take_digits(in, 2, &out->month) || out->month < 1 || out->month > 12 ||
            !take_byte(in, '.') || !take_digits(in, 1, &out->week) || !take_byte(in, '.'))
            return false;
    } else if (take_byte(in, 'J')) {
        out->kind = 'J';
    }
    out->seconds = 2 * 3600;
    return take_digits(in, 3, &out->day) &&
           (!take_byte(in, '/') || take_duration(in, &out->seconds));
}

bool zone_rule_parse(slice text, zone_rule *rule)
{
    *rule = (zone_rule){0};
    if (!take_abbreviation(&text, &rule->standard) || !take_offset(&text, &rule->standard))
        return false;
    if (!text.len)
        return true;
    rule->has_daylight = true;
    rule->daylight.offset = rule->standard.offset + 3600;
    return take_abbreviation(&text, &rule->daylight) &&
           (slice_first(text) == ',' || take_offset(&text, &rule->daylight)) &&
           take_change(&text, &rule->to_daylight) && take_change(&text, &rule->to_standard) &&
           !text.len;
}

static int64_t day_of_change(const zone_change *change, int year)
{
    if (change->kind == 'J')
        return change->day < 60 ? civil_to_days(year, 1, change->day)
                                : civil_to_days(year, 3, change->day - 59);
    if (change->kind != 'M')
        return civil_to_days(year, 1, 1) + change->day;
    const int64_t first = civil_to_days(year, change->month, 1);
    const int day = (change->day - civil_weekday(first) + 7) % 7 + 7 * (change->week - 1);
    return first + (day < civil_days_in_month(year, change->month) ? day : day - 7);
}

static void narrow(zone_period *period, int64_t utc, const zone_change *change, int year,
                   const zone_offset *before, const zone_offset *after)
{
    const int64_t at =
        day_of_change(change, year) * SECONDS_PER_DAY + change->seconds - before->offset;
    if (at <= utc && at >= period->start)
        *period = (zone_period){at, period->end, after->offset, after->abbreviation};
    else if (at > utc && at < period->end)
        period->end = at;
}

zone_period zone_rule_period(const zone_rule *rule, int64_t utc)
{
    zone_period period = {INT64_MIN, INT64_MAX, rule->standard.offset, rule->standard.abbreviation};
    if (!rule->has_daylight)
        return period;
    const int middle = civil_from_seconds(utc).year;
    for (int year = middle - 1; year <= middle + 1; year++) {
        narrow(&period, utc, &rule->to_daylight, year, &rule->standard, &rule->daylight);
        narrow(&period, utc, &rule->to_standard, year, &rule->daylight, &rule->standard);
    }
    return period;
}
