/* Reads by a pattern. As in Oracle, leading zeros may be missing, the text may stop once it has
 * given the date, and in a mask any punctuation stands for any other. */
#include "base/ascii.h"
#include "base/time/fields.h"
#include "base/time/pattern_steps.h"

static bool is_punctuation(int byte)
{
    return byte > ' ' && byte < 0x7f && !ascii_is_digit(byte) && !ascii_is_letter(byte);
}

static bool is_number_step(const pattern_step *step)
{
    return step && step->kind != STEP_LITERAL && step->kind != STEP_MONTH_NAME &&
           step->kind != STEP_WEEKDAY_NAME && step->kind != STEP_RADIX &&
           step->kind <= STEP_FRACTION;
}

static bool take_literal(slice *in, uint8_t byte, const pattern_step *next, bool lenient)
{
    if (!ascii_is_space(byte) && !(lenient && is_punctuation(byte))) {
        const char text[2] = {(char)byte, 0};
        return take_caseless(in, text);
    }
    skip_spaces(in);
    const int found = slice_first(*in);
    const bool is_sign = (found == '+' || found == '-') && found != byte && next &&
                         (next->kind >= STEP_FRACTION || next->kind == STEP_SIGNED_YEAR);
    if (lenient && is_punctuation(found) && !is_sign)
        *in = slice_after(*in, 1);
    return true;
}

static bool take_year(slice *in, const pattern_step *step, bool crowded, bool lenient,
                      time_fields *out)
{
    if (step->kind == STEP_SIGNED_YEAR && !take_byte(in, '+'))
        out->before_christ = take_byte(in, '-');
    const int digits = take_digits(in, crowded ? step->width : 4, &out->civil.year);
    if (step->kind == STEP_YEAR || step->kind == STEP_SIGNED_YEAR)
        return digits == 4 || (digits && lenient);
    if (digits <= 2)
        out->year_form = step->kind == STEP_YEAR_ROUNDED ? YEAR_ROUNDED : YEAR_IN_CENTURY;
    return digits > 0;
}

static bool take_month(slice *in, const pattern_step *step, bool lenient, time_fields *out)
{
    if (step->kind == STEP_MONTH && (count_digits(*in) || !lenient))
        return take_digits(in, 2, &out->civil.month) > 0;
    out->civil.month = take_month_name(in);
    return out->civil.month > 0;
}

static bool take_second_of_day(slice *in, civil_time *time)
{
    int seconds;
    if (!take_digits(in, 5, &seconds))
        return false;
    time->hour = seconds / 3600;
    time->minute = seconds / 60 % 60;
    time->second = seconds % 60;
    return true;
}

static bool take_field(slice *in, const pattern_step *step, const pattern_step *next, bool lenient,
                       time_fields *out)
{
    civil_time *const time = &out->civil;
    switch (step->kind) {
    case STEP_YEAR:
    case STEP_SIGNED_YEAR:
    case STEP_YEAR_ROUNDED:
    case STEP_YEAR_IN_CENTURY:
        return take_year(in, step, is_number_step(next), lenient, out);
    case STEP_MONTH:
    case STEP_MONTH_NAME:
        return take_month(in, step, lenient, out);
    case STEP_DAY:
        return take_digits(in, 2, &time->day) > 0;
    case STEP_DAY_OF_YEAR:
        out->by_day_of_year = true;
        return take_digits(in, 3, &time->day) > 0;
    case STEP_WEEKDAY_NAME:
        return take_weekday_name(in);
    case STEP_HOUR:
        return take_digits(in, 2, &time->hour) > 0;
    case STEP_HOUR12:
        return take_digits(in, 2, &time->hour) && time->hour <= 12;
    case STEP_MINUTE:
        return take_digits(in, 2, &time->minute) > 0;
    case STEP_SECOND:
        return take_digits(in, 2, &time->second) > 0;
    case STEP_SECOND_OF_DAY:
        return take_second_of_day(in, time);
    case STEP_RADIX:
        return take_byte(in, '.') || take_byte(in, ',') || !count_digits(*in);
    case STEP_FRACTION:
        return take_fraction(in, is_number_step(next) ? step->width : SIZE_MAX, out) || lenient;
    case STEP_DAY_HALF:
        out->half = take_day_half(in);
        return out->half != HALF_NONE;
    case STEP_ERA:
        return take_era(in, &out->before_christ);
    default:
        return take_zone(in, out);
    }
}

bool fields_by_pattern(slice text, const time_pattern *pattern, time_fields *out)
{
    bool has_clock = false;
    for (size_t at = 0; at < pattern->step_count; at++) {
        const pattern_step *const step = &pattern->steps[at];
        const pattern_step *const next = at + 1 < pattern->step_count ? step + 1 : NULL;
        if (!text.len && (step->kind == STEP_LITERAL || step->kind >= STEP_HOUR))
            continue;
        if (step->kind == STEP_LITERAL) {
            if (!take_byte(&text, step->byte) &&
                !take_literal(&text, step->byte, next, pattern->is_mask))
                return false;
            continue;
        }
        skip_spaces(&text);
        if (!take_field(&text, step, next, pattern->is_mask, out))
            return false;
        has_clock |= step->kind >= STEP_HOUR && step->kind <= STEP_SECOND_OF_DAY;
    }
    /* A pattern need only settle the date, which is where the doubt lies. */
    return !text.len || (!has_clock && !count_digits(text) && fields_after_date(text, out));
}
