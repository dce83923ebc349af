#include "transform/expr/time_functions.h"

#include <time.h>

#include "base/escape.h"
#include "base/time/civil.h"

enum { SECONDS_PER_HOUR = 3600, QUARTER_HOUR = 900 };

/* Every directive, and below it its width: ':' is 10, and 0 varies. "%3f" is milliseconds. */
static const char directives[] = "YmdHMSfyjIpbauwUWVGeFTzBA%";
static const char widths[] = /**/ "42222262322331122242:85001";

typedef struct {
    civil_time civil;
    int64_t local; /* seconds */
    int offset;    /* seconds east of UTC */
    int micros;
} moment;

int64_t time_millis(const value *time)
{
    return time->form == VALUE_TIMESTAMP_US ? floor_divide(time->i, 1000) : time->i;
}

static int64_t floor_remainder(int64_t number, int64_t divisor)
{
    const int64_t remainder = number % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static moment moment_of(const value *time, const time_zone *zone)
{
    const int64_t per_second = time->form == VALUE_TIMESTAMP_US ? US_PER_SECOND : 1000;
    const int64_t utc = floor_divide(time->i, per_second);
    const int64_t local = time->form == VALUE_DATE ? utc : time_zone_to_local(zone, utc);
    const int64_t micros = floor_remainder(time->i, per_second) * (US_PER_SECOND / per_second);
    return (moment){civil_from_seconds(local), local, (int)(local - utc), (int)micros};
}

bool time_pattern_check(const char *pattern, size_t *width, error *err)
{
    const clipped shown = clip(slice_from_string(pattern));
    bool varies = false;
    *width = 0;
    if (!strchr(pattern, '%')) {
        error_set(err, ERROR_USAGE, "the pattern '%s' shows no part of the time", shown.text);
        return error_hint(err, "write it as for strftime, as in '%%Y%%m%%d'");
    }
    for (const char *at = pattern; *at; at++) {
        if (*at != '%') {
            ++*width;
        } else if (strncmp(at, "%3f", 3) == 0) {
            *width += 3;
            at += 2;
        } else {
            const char *const directive = *++at ? strchr(directives, *at) : NULL;
            if (!directive) {
                error_set(err, ERROR_USAGE, "the pattern '%s' has an unknown %% directive",
                          shown.text);
                return error_hint(err, "after %% comes 3f, or one of %s", directives);
            }
            varies |= widths[directive - directives] == '0';
            *width += (size_t)(widths[directive - directives] - '0');
        }
    }
    *width = varies ? 0 : *width;
    return true;
}

static void append_digits(buffer *out, int number, size_t count)
{
    uint8_t *const digits = buffer_reserve(out, count);
    for (size_t at = count; at > 0; at--, number /= 10)
        digits[at - 1] = (uint8_t)('0' + number % 10);
    out->len += count;
}

static void append_by_strftime(buffer *out, const moment *self, char directive)
{
    const time_t local = self->local;
    struct tm fields = {0};
    gmtime_r(&local, &fields);
    fields.tm_gmtoff = self->offset;
    const char format[] = {'%', directive, '\0'};
    const size_t room = 32;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* time_pattern_check has checked it */
    out->len += strftime((char *)buffer_reserve(out, room), room, format, &fields);
#pragma GCC diagnostic pop
}

/* The common directives are written here: strftime is slow, and does not pad early years. */
static void append_pattern(buffer *out, const moment *self, const char *pattern)
{
    static const char pairs[] = "mdHMS";
    const civil_time *const civil = &self->civil;
    const int pair_values[] = {civil->month, civil->day, civil->hour, civil->minute, civil->second};
    for (const char *at = pattern; *at; at++) {
        if (*at != '%') {
            buffer_append_byte(out, (uint8_t)*at);
            continue;
        }
        const char *const pair = strchr(pairs, *++at);
        if (pair) {
            append_digits(out, pair_values[pair - pairs], 2);
        } else if (*at == 'Y' && civil->year >= 0 && civil->year <= 9999) {
            append_digits(out, civil->year, 4);
        } else if (*at == 'Y') {
            buffer_printf(out, "%+05d", civil->year);
        } else if (*at == 'F') {
            append_pattern(out, self, "%Y-%m-%d");
        } else if (*at == 'f') {
            append_digits(out, self->micros, 6);
        } else if (*at == '3') {
            append_digits(out, self->micros / 1000, 3);
            at++;
        } else {
            append_by_strftime(out, self, *at);
        }
    }
}

void time_append_formatted(buffer *out, const value *time, const char *pattern,
                           const time_zone *zone)
{
    const moment local = moment_of(time, zone);
    append_pattern(out, &local, pattern);
}

/* Seconds since 1970 of the start of the day, month or year. */
static int64_t start_of_period(const moment *self, time_unit unit, const time_zone *zone)
{
    const civil_time start = {.year = self->civil.year,
                              .month = unit == UNIT_YEAR ? 1 : self->civil.month,
                              .day = unit == UNIT_DAY ? self->civil.day : 1};
    int64_t utc = 0;
    /* Where the clocks skip midnight, the day starts when they resume. */
    for (int64_t local = civil_to_seconds(&start); local <= self->local; local += QUARTER_HOUR)
        if (time_zone_to_utc(zone, local, &utc))
            return utc;
    return self->local - self->offset - floor_remainder(self->local, 60);
}

bool time_truncate(const value *time, time_unit unit, const time_zone *zone, value *out)
{
    const bool is_date = time->form == VALUE_DATE;
    *out = value_of_int(is_date ? VALUE_DATE : VALUE_TIMESTAMP, time_millis(time));
    if (unit == UNIT_MS)
        return true;
    const moment now = moment_of(time, zone);
    const int64_t step = unit == UNIT_HOUR ? SECONDS_PER_HOUR : unit == UNIT_MINUTE ? 60 : 1;
    /* Stepping back in UTC keeps the two runs of a repeated hour apart. */
    const int64_t seconds = unit <= UNIT_HOUR
                                ? now.local - now.offset - floor_remainder(now.local, step)
                                : start_of_period(&now, unit, is_date ? NULL : zone);
    return !__builtin_mul_overflow(seconds, 1000, &out->i);
}
