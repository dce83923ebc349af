#include "base/value/time.h"

#include "base/digits.h"
#include "base/escape.h"
#include "base/time/reading.h"
#include "base/value/convert.h"

static const time_zone *zone_for(const value *time, const time_zone *zone)
{
    return time->form == VALUE_DATE ? NULL : zone;
}

void value_append_formatted(buffer *out, const value *time, const time_pattern *pattern,
                            const time_zone *zone)
{
    const split_time split = value_split_time(time);
    time_pattern_write(pattern, zone_for(time, zone), split.seconds, split.micros, out);
}

static value unit_boundary(const value *time, time_unit unit, const time_zone *zone, bool next)
{
    const bool in_micros = time->form >= VALUE_TIMESTAMP_US;
    int64_t count;
    int64_t ticks_each;
    if (unit < UNIT_SECOND) {
        ticks_each = unit == UNIT_MS && in_micros ? 1000 : 1;
        count = floor_divide(time->i, ticks_each);
        count += next && count < INT64_MAX;
    } else {
        ticks_each = in_micros ? US_PER_SECOND : 1000;
        count = (next ? time_unit_end : time_unit_start)(unit, zone_for(time, zone),
                                                         value_split_time(time).seconds);
    }
    int64_t ticks;
    if (__builtin_mul_overflow(count, ticks_each, &ticks))
        ticks = count < 0 ? INT64_MIN : INT64_MAX;
    return value_of_int(time->form, ticks);
}

value value_truncate_time(const value *time, time_unit unit, const time_zone *zone)
{
    return unit_boundary(time, unit, zone, false);
}

value value_next_unit(const value *time, time_unit unit, const time_zone *zone)
{
    return unit_boundary(time, time->form == VALUE_DATE && unit < UNIT_DAY ? UNIT_DAY : unit, zone,
                         true);
}

static value with_nanos(const value *time, int nanos, arena *memory)
{
    uint8_t *const text = arena_bytes(memory, VALUE_TEXT_MAX + 3);
    const bool zoned = time->form == VALUE_TIMESTAMP_US;
    uint8_t *end = put_digits(text + value_text(time, text).len - zoned, (uint64_t)nanos, 3);
    if (zoned)
        *end++ = 'Z';
    return value_of_slice(VALUE_TEXT, slice_of(text, (size_t)(end - text)));
}

bool value_read_time(slice text, const time_pattern *pattern, int year_pivot, arena *memory,
                     value *out, error *err)
{
    time_reading reading;
    if (!time_read(text, pattern, year_pivot, &reading, err))
        return false;
    const bool zoned = reading.has_offset || reading.zone || reading.abbreviation.len;
    int64_t seconds = reading.local;
    if (zoned && !time_reading_to_utc(&reading, NULL, &seconds, err))
        return false;
    if (magnitude_of(seconds) >= INT64_MAX / US_PER_SECOND)
        return error_set(err, ERROR_DATA, "the year of \"%s\" is out of range", clip(text).text);
    *out = value_of_int(zoned ? VALUE_TIMESTAMP_US : VALUE_LOCAL_US,
                        seconds * US_PER_SECOND + reading.nanos / 1000);
    if (reading.nanos % 1000)
        *out = with_nanos(out, reading.nanos % 1000, memory);
    return true;
}

bool value_place_in_zone(const value *local, const time_zone *zone, value *out, error *err)
{
    const conversion to = {.type = {.kind = TYPE_TIMESTAMP_US}, .zone = zone};
    return value_convert(&to, local, NULL, out, err);
}
