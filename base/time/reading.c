#include "base/time/reading.h"

#include <stdatomic.h>
#include <time.h>

#include "base/ascii.h"
#include "base/escape.h"
#include "base/time/fields.h"
#include "base/warning.h"

static int current_year(bool *is_first)
{
    static atomic_int known;
    int year = atomic_load_explicit(&known, memory_order_relaxed);
    if (!year) {
        year = civil_from_seconds(time(NULL)).year;
        *is_first = !atomic_exchange(&known, year);
    }
    return year;
}

static int whole_year(slice text, const time_fields *fields, int year_pivot)
{
    const int written = fields->civil.year;
    if (fields->year_form == YEAR_WHOLE)
        return fields->before_christ ? 1 - written : written;
    if (year_pivot)
        return written + (written < year_pivot ? 2000 : 1900);
    bool is_first = false;
    const int now = current_year(&is_first);
    const int earliest =
        fields->year_form == YEAR_ROUNDED ? (now + 50) / 100 * 100 - 50 : now / 100 * 100;
    if (is_first)
        warning(
            "\"%s\" has a two-digit year; such years are read as %d to %d, by Oracle's %s rule. "
            "To choose, set `year_pivot` under `source`: with 30, 29 is 2029 and 30 is 1930",
            clip(text).text, earliest, earliest + 99,
            fields->year_form == YEAR_ROUNDED ? "RR" : "YY");
    return earliest + (int)floor_remainder(written - earliest, 100);
}

static bool fail_unclear_order(slice text, const time_fields *fields, error *err)
{
    const int after = slice_first(slice_after(text, count_digits(text)));
    const int mark = after == '.' || after == '-' || after == ' ' ? after : '/';
    const char year = fields->year_form == YEAR_WHOLE ? 'Y' : 'y';
    error_record(err, ERROR_DATA, "\"%s\" is ambiguous: the day or the month may come first",
                 clip(text).text);
    return error_hint(
        err,
        "under `source.columns`, give the column {type: date, format: '%%d%c%%m%c%%%c'} "
        "for day first, or format: '%%m%c%%d%c%%%c' for month first (type: timestamp "
        "if a time of day follows)",
        mark, mark, year, mark, mark, year);
}

static bool fail_unreadable(slice text, const time_pattern *pattern, error *err)
{
    if (pattern) {
        error_record(err, ERROR_DATA, "\"%s\" does not match the format '%s'", clip(text).text,
                     time_pattern_text(pattern));
        return error_hint(err, "correct the value or the format");
    }
    error_record(err, ERROR_DATA, "\"%s\" is not a date or time in a known spelling",
                 clip(text).text);
    slice rest = text;
    take_byte(&rest, '-');
    if (slice_is_caseless(rest, "infinity"))
        return error_hint(err, "list it under `source.nulls`, or make the column a string");
    if (count_digits(rest) &&
        (count_digits(rest) == rest.len || rest.ptr[count_digits(rest)] == '.'))
        return error_hint(err, "if it counts from 1970, give the column {type: timestamp, format: "
                               "epoch_s} or format: epoch_ms; else a format such as '%%d%%m%%Y'");
    return error_hint(err, "under `source.columns`, give the column a format, as in {type: "
                           "timestamp, format: '%%d/%%m/%%Y %%H:%%M'}; if the text means NULL, "
                           "list it under `source.nulls`");
}

static bool fail_invalid(slice text, const time_fields *fields, error *err)
{
    if (!fields->civil.month || !fields->civil.day) {
        error_record(err, ERROR_DATA, "\"%s\" is a zero date, which no calendar has",
                     clip(text).text);
        return error_hint(err, "to load it as NULL, add `nulls: ['%s']` under `source`",
                          clip(text).text);
    }
    error_record(err, ERROR_DATA, "\"%s\" is a date or time that does not exist", clip(text).text);
    return error_hint(err, "correct the value, or check the order of its fields against the "
                           "column's `format`");
}

static bool settle(time_fields *fields)
{
    civil_time time = fields->civil;
    int days_later = 0;
    if (fields->half) {
        if (time.hour > 12 && fields->half == HALF_AM)
            return false;
        if (time.hour <= 12)
            time.hour = time.hour % 12 + (fields->half == HALF_PM ? 12 : 0);
    }
    if (fields->by_day_of_year) {
        if (time.day < 1 || time.day > 337 + civil_days_in_month(time.year, 2))
            return false;
        days_later = time.day - 1;
        time.month = time.day = 1;
    }
    if (time.hour == 24 && !time.minute && !time.second && !fields->reading.nanos) {
        days_later++;
        time.hour = 0;
    }
    if (!civil_is_valid(&time))
        return false;
    fields->reading.local = civil_to_seconds(&time) + days_later * SECONDS_PER_DAY;
    return true;
}

bool time_read(slice text, const time_pattern *pattern, int year_pivot, time_reading *out,
               error *err)
{
    time_fields fields = {.civil = {.month = 1, .day = 1}};
    text = slice_trim(text);
    if (!(pattern ? fields_by_pattern(text, pattern, &fields)
                  : fields_by_spelling(text, &fields)) ||
        (fields.before_christ && (fields.civil.year < 1 || fields.year_form != YEAR_WHOLE)))
        return fail_unreadable(text, pattern, err);
    if (fields.unclear_order)
        return fail_unclear_order(text, &fields, err);
    if (fields.beyond_nanos) {
        error_record(err, ERROR_DATA, "\"%s\" has digits beyond nanoseconds", clip(text).text);
        return error_hint(err, "make the column a string");
    }
    fields.civil.year = whole_year(text, &fields, year_pivot);
    if (!settle(&fields))
        return fail_invalid(text, &fields, err);
    *out = fields.reading;
    return true;
}

bool time_reading_to_utc(const time_reading *self, const time_zone *zone, int64_t *utc, error *err)
{
    if (self->has_offset) {
        *utc = self->local - self->offset;
        return true;
    }
    if (self->zone)
        zone = self->zone;
    if (time_zone_to_utc_as(zone, self->local, self->abbreviation, utc))
        return true;
    if (!time_zone_to_utc(zone, self->local, utc)) {
        const civil_time time = civil_from_seconds(self->local);
        error_record(
            err, ERROR_DATA,
            "%04d-%02d-%02d %02d:%02d:%02d never happened in %s: daylight saving skipped it",
            time.year, time.month, time.day, time.hour, time.minute, time.second,
            time_zone_name(zone));
        return error_hint(err, "if the source's clock ignores daylight saving, set `timezone` to "
                               "UTC or to an offset such as '+08:00'");
    }
    if (self->zone)
        return true;
    error_record(err, ERROR_DATA, "the zone \"%s\" is not what %s is called at that time",
                 clip(self->abbreviation).text, time_zone_name(zone));
    return error_hint(err, "such abbreviations are ambiguous; set `timezone` under `source` to the "
                           "zone that is meant, such as America/Chicago or Asia/Shanghai");
}
