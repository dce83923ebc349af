/* The text form of each value. */
#include "base/digits.h"
#include "base/value/float.h"
#include "base/value/time.h"

/* Years outside 0 to 9999 carry a sign, as ISO 8601 has it. */
static uint8_t *put_date(uint8_t *out, const civil_time *time)
{
    const uint64_t year = magnitude_of(time->year);
    if (time->year < 0 || year > 9999)
        *out++ = time->year < 0 ? '-' : '+';
    out = year > 9999 ? put_unsigned(out, year) : put_digits(out, year, 4);
    *out++ = '-';
    out = put_two_digits(out, (unsigned)time->month);
    *out++ = '-';
    return put_two_digits(out, (unsigned)time->day);
}

/* Neighbouring rows are often of one day, so each thread keeps the latest day's text. */
static uint8_t *put_day(uint8_t *out, int64_t day)
{
    static _Thread_local struct {
        int64_t day;
        size_t len;
        uint8_t text[24];
    } latest = {0, 10, "1970-01-01"};
    if (day != latest.day) {
        const civil_time time = civil_from_seconds(day * SECONDS_PER_DAY);
        latest.day = day;
        latest.len = (size_t)(put_date(latest.text, &time) - latest.text);
    }
    memcpy(out, latest.text, sizeof latest.text);
    return out + latest.len;
}

__attribute__((noinline)) static uint8_t *put_time(uint8_t *out, const value *self)
{
    const split_time split = value_split_time(self);
    const unsigned clock = (unsigned)floor_remainder(split.seconds, SECONDS_PER_DAY);
    out = put_day(out, floor_divide(split.seconds, SECONDS_PER_DAY));
    if (self->form == VALUE_DATE)
        return out;
    *out++ = 'T';
    out = put_two_digits(out, clock / 3600);
    *out++ = ':';
    out = put_two_digits(out, clock / 60 % 60);
    *out++ = ':';
    out = put_two_digits(out, clock % 60);
    *out++ = '.';
    out = self->form == VALUE_TIMESTAMP ? put_digits(out, (unsigned)split.micros / 1000, 3)
                                        : put_digits(out, (unsigned)split.micros, 6);
    if (self->form != VALUE_LOCAL_US)
        *out++ = 'Z';
    return out;
}

uint8_t *put_scalar(uint8_t *out, const value *self)
{
    switch (self->form) {
    case VALUE_NULL:
        return out;
    case VALUE_INT:
        return put_signed(out, self->i);
    case VALUE_UINT:
        return put_unsigned(out, self->u);
    case VALUE_FLOAT32:
    case VALUE_FLOAT64:
        return put_float(out, self->f, self->form == VALUE_FLOAT32);
    case VALUE_BOOL:
        return put_slice(out, slice_from_string(self->i ? "true" : "false"));
    default:
        return put_time(out, self);
    }
}

slice value_text(const value *self, uint8_t room[VALUE_TEXT_MAX])
{
    if (value_has_slice(self))
        return value_slice(self);
    return slice_of(room, (size_t)(put_scalar(room, self) - room));
}

void value_append_text(buffer *out, const value *self)
{
    if (value_has_slice(self))
        buffer_append(out, value_slice(self));
    else
        buffer_commit(out, put_scalar(buffer_reserve(out, VALUE_TEXT_MAX), self));
}
