/* What a pattern writes. */
#include "base/time/pattern_steps.h"

#include "base/digits.h"
#include "base/time/civil.h"
#include "base/time/words.h"

enum { STEP_TEXT_MAX = 80 };

typedef struct {
    civil_time civil;
    int64_t local;
    int micros;
    zone_period period;
    const time_zone *zone;
} moment;

static uint8_t *put_number(uint8_t *out, const pattern_step *step, int64_t number)
{
    if (number < 0)
        *out++ = '-';
    const uint64_t magnitude = magnitude_of(number);
    uint8_t *const end = put_digits(out, magnitude, size_max(step->width, digit_count(magnitude)));
    if (step->byte && step->width && magnitude < 10)
        *out = step->byte;
    return end;
}

static uint8_t *put_name(uint8_t *out, const pattern_step *step, const char *name)
{
    return put_slice(out, slice_of(name, step->width ? step->width : strlen(name)));
}

static uint8_t *put_offset(uint8_t *out, const pattern_step *step, int offset)
{
    const unsigned minutes = (unsigned)magnitude_of(offset) / 60;
    *out++ = offset < 0 ? '-' : '+';
    out = put_digits(out, minutes / 60, 2);
    if (step->width != 5)
        *out++ = ':';
    return put_two_digits(out, minutes % 60);
}

static uint8_t *put_step(uint8_t *out, const pattern_step *step, const moment *now)
{
    const civil_time *const time = &now->civil;
    const int64_t days = floor_divide(now->local, SECONDS_PER_DAY);
    switch (step->kind) {
    case STEP_LITERAL:
    case STEP_RADIX:
        *out = step->byte;
        return out + 1;
    case STEP_YEAR:
    case STEP_SIGNED_YEAR:
    case STEP_YEAR_ROUNDED:
    case STEP_YEAR_IN_CENTURY:
        return put_number(out, step,
                          step->width == 2 ? floor_remainder(time->year, 100) : time->year);
    case STEP_MONTH:
        return put_number(out, step, time->month);
    case STEP_MONTH_NAME:
        return put_name(out, step, english_months[time->month - 1]);
    case STEP_DAY:
        return put_number(out, step, time->day);
    case STEP_DAY_OF_YEAR:
        return put_number(out, step, days - civil_to_days(time->year, 1, 1) + 1);
    case STEP_WEEKDAY_NAME:
        return put_name(out, step, english_weekdays[civil_weekday(days)]);
    case STEP_HOUR:
        return put_number(out, step, time->hour);
    case STEP_HOUR12:
        return put_number(out, step, (time->hour + 11) % 12 + 1);
    case STEP_MINUTE:
        return put_number(out, step, time->minute);
    case STEP_SECOND:
        return put_number(out, step, time->second);
    case STEP_SECOND_OF_DAY:
        return put_number(out, step, now->local - days * SECONDS_PER_DAY);
    case STEP_FRACTION:
        return put_digits(out, (uint64_t)now->micros * 1000 / powers_of_ten[9 - step->width],
                          step->width);
    case STEP_DAY_HALF:
        return put_name(out, step, time->hour < 12 ? "AM" : "PM");
    case STEP_ERA:
        return put_name(out, step, time->year > 0 ? "AD" : "BC");
    case STEP_OFFSET:
        return put_offset(out, step, now->period.offset);
    case STEP_ZONE:
        return put_name(out, step, time_zone_name(now->zone));
    case STEP_ABBREVIATION:
        return put_slice(out, slice_of(now->period.abbreviation,
                                       strnlen(now->period.abbreviation, STEP_TEXT_MAX)));
    }
    return out;
}

void time_pattern_write(const time_pattern *self, const time_zone *zone, int64_t utc_seconds,
                        int micros, buffer *out)
{
    moment now = {.micros = micros, .period = time_zone_period(zone, utc_seconds), .zone = zone};
    now.local = utc_seconds + now.period.offset;
    now.civil = civil_from_seconds(now.local);
    for (size_t at = 0; at < self->step_count; at++)
        buffer_commit(out, put_step(buffer_reserve(out, STEP_TEXT_MAX), &self->steps[at], &now));
}

static unsigned units_from(time_unit coarsest, time_unit finest)
{
    return (2U << coarsest) - (1U << finest);
}

/* As a set of bits. */
static unsigned units_shown(const pattern_step *step)
{
    switch (step->kind) {
    case STEP_YEAR:
    case STEP_SIGNED_YEAR:
    case STEP_YEAR_ROUNDED:
    case STEP_YEAR_IN_CENTURY:
        return 1U << UNIT_YEAR;
    case STEP_MONTH:
    case STEP_MONTH_NAME:
        return 1U << UNIT_MONTH;
    case STEP_DAY:
        return 1U << UNIT_DAY;
    case STEP_DAY_OF_YEAR:
        return units_from(UNIT_MONTH, UNIT_DAY);
    case STEP_HOUR:
    case STEP_HOUR12:
        return 1U << UNIT_HOUR;
    case STEP_MINUTE:
        return 1U << UNIT_MINUTE;
    case STEP_SECOND:
        return 1U << UNIT_SECOND;
    case STEP_SECOND_OF_DAY:
        return units_from(UNIT_HOUR, UNIT_SECOND);
    case STEP_FRACTION:
        return units_from(UNIT_MS, step->width > 3 ? UNIT_US : UNIT_MS);
    default:
        return 0;
    }
}

/* Whether the step tells apart all values of its units, by itself. */
static bool is_exact(const pattern_step *step, unsigned units)
{
    if (step->kind == STEP_FRACTION)
        return step->width == 3 || step->width >= 6;
    return step->kind != STEP_HOUR12 && (units != 1U << UNIT_YEAR || step->width == 4);
}

time_pattern_shape time_pattern_describe(const time_pattern *self)
{
    time_pattern_shape shape = {.unit = UNIT_YEAR, .complete = true, .sorts = true};
    unsigned shown = 0;
    bool varies = false;
    for (size_t at = 0; at < self->step_count; at++) {
        const pattern_step *const step = &self->steps[at];
        const unsigned units = units_shown(step);
        shape.width += step->width;
        varies |= !step->width;
        if (!units) {
            shape.sorts &= step->kind == STEP_LITERAL || step->kind == STEP_RADIX;
            continue;
        }
        shown |= units;
        shape.unit = (time_unit)__builtin_ctz(shown);
        shape.complete &= is_exact(step, units);
        shape.sorts &= step->kind != STEP_MONTH_NAME && shown == units_from(UNIT_YEAR, shape.unit);
    }
    shape.width = varies ? 0 : shape.width;
    shape.has_year = shown >> UNIT_YEAR;
    shape.complete &= shown == units_from(UNIT_YEAR, shape.unit);
    shape.sorts &= shape.complete && !varies;
    return shape;
}
