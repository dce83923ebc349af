/* Reads a time with no pattern to go by:
 *     text  := weekday? date clock? zone? era?  |  weekday? month day clock zone? year
 *     date  := YYYYMMDD, or three parts, each a number or a month's name
 *     clock := half? hour (mark minute (mark second fraction?)?)? half?  |  HHMM(SS fraction?)? */
#include "base/ascii.h"
#include "base/time/fields.h"

enum { YEAR_DIGITS_MAX = 7, ABBREVIATION_MAX = 5 };

typedef struct {
    int number;
    int digits;   /* 0 for a month's name */
    bool is_year; /* it is too long for anything else, or is marked as one */
} date_part;

/* Some programs put a no-break space before AM. */
static void skip_blanks(slice *in)
{
    do
        skip_spaces(in);
    while (slice_first(*in) >= 0x80 && take_any_word(in, "\xc2\xa0 \xe2\x80\xaf"));
}

bool take_fraction(slice *in, size_t most, time_fields *out)
{
    const size_t len = count_digits(slice_of(in->ptr, size_min(in->len, most)));
    int nanos = 0;
    for (size_t at = 0; at < 9; at++)
        nanos = nanos * 10 + (at < len ? in->ptr[at] - '0' : 0);
    for (size_t at = 9; at < len; at++)
        out->beyond_nanos |= in->ptr[at] != '0';
    out->reading.nanos = nanos;
    *in = slice_after(*in, len);
    return len > 0;
}

static bool take_zone_name(slice *in, time_reading *out)
{
    size_t letters = 0;
    while (letters < in->len && ascii_is_letter(in->ptr[letters]))
        letters++;
    if (slice_first(slice_after(*in, letters)) != '/') {
        if (letters < 3 || letters > ABBREVIATION_MAX || out->abbreviation.len)
            return false;
        return take_slice(in, letters, &out->abbreviation);
    }
    char name[64];
    size_t len = 0;
    for (; len < in->len && len + 1 < sizeof name && in->ptr[len] > ' ' && in->ptr[len] != ']';
         len++)
        name[len] = (char)in->ptr[len];
    name[len] = 0;
    error ignored;
    out->zone = time_zone_find(name, &ignored);
    if (out->zone)
        *in = slice_after(*in, len);
    return out->zone;
}

bool take_zone(slice *in, time_fields *out)
{
    time_reading *const reading = &out->reading;
    if (!reading->has_offset) {
        const bool universal = take_any_word(in, "Z UTC GMT");
        reading->has_offset = take_utc_offset(in, &reading->offset) || universal;
        if (reading->has_offset)
            return true;
    }
    return take_zone_name(in, reading);
}

static bool take_optional_fraction(slice *in, time_fields *out)
{
    return !(take_byte(in, '.') || take_byte(in, ',')) || take_fraction(in, SIZE_MAX, out);
}

/* 10时30分15秒 */
static bool take_marked_clock(slice *in, civil_time *time)
{
    skip_blanks(in);
    if (!take_digits(in, 2, &time->minute))
        return true;
    if (!take_any_word(in, "分 분"))
        return false;
    skip_blanks(in);
    return !take_digits(in, 2, &time->second) || take_any_word(in, "秒 초");
}

static bool take_day_half_if_unset(slice *in, time_fields *out)
{
    skip_blanks(in);
    if (!out->half)
        out->half = take_day_half(in);
    return out->half != HALF_NONE;
}

static bool take_clock(slice *in, bool needs_seconds, time_fields *out)
{
    civil_time *const time = &out->civil;
    const size_t digits = count_digits(*in);
    if (!take_digits(in, 2, &time->hour))
        return false;
    if (digits > 2) {
        take_digits(in, 2, &time->minute);
        take_digits(in, 2, &time->second);
        return digits == 4 ? !needs_seconds : digits == 6 && take_optional_fraction(in, out);
    }
    const int mark = slice_first(*in);
    if (mark != ':' && mark != '.' && mark != '-') {
        if (take_any_word(in, "时 時 点 시"))
            return take_marked_clock(in, time);
        return take_day_half_if_unset(in, out);
    }
    take_byte(in, mark);
    if (!take_digits(in, 2, &time->minute))
        return false;
    if (!take_byte(in, mark))
        return !needs_seconds && mark != '-';
    return take_digits(in, 2, &time->second) && take_optional_fraction(in, out);
}

/* "+01:00[Europe/Paris]", "Europe/Paris CEST", "+0100 (CET)", "+00 BC". */
static void take_zones_and_era(slice *in, time_fields *out)
{
    for (int count = 0; count < 3 && in->len; count++) {
        skip_blanks(in);
        slice rest = *in;
        const int closing = take_byte(&rest, '[') ? ']' : take_byte(&rest, '(') ? ')' : 0;
        if (!(take_era(&rest, &out->before_christ) || take_zone(&rest, out)) ||
            (closing && !take_byte(&rest, closing)))
            return;
        *in = rest;
    }
}

static bool take_after_date(slice *in, time_fields *out)
{
    /* After a hyphen, "08:00" may as well be an offset. */
    const bool hyphen = take_byte(in, '-');
    bool promised = hyphen || take_byte(in, 'T') || take_byte(in, 't') || take_byte(in, '_') ||
                    take_byte(in, ':');
    if (!promised) {
        take_byte(in, ',');
        skip_blanks(in);
        promised = take_any_word(in, "at");
        promised |= take_day_half_if_unset(in, out);
        skip_blanks(in);
    }
    if (promised || count_digits(*in)) {
        if (!take_clock(in, hyphen, out))
            return false;
        take_day_half_if_unset(in, out);
    }
    take_zones_and_era(in, out);
    return true;
}

bool fields_after_date(slice text, time_fields *out)
{
    return !text.len || (take_after_date(&text, out) && !text.len);
}

static bool take_date_part(slice *in, date_part *part)
{
    *part = (date_part){.number = take_month_name(in)};
    if (part->number)
        return true;
    part->digits = take_digits(in, YEAR_DIGITS_MAX, &part->number);
    part->is_year = part->digits > 2;
    if (slice_first(*in) >= 'A') {
        if (take_any_word(in, "年 년"))
            part->is_year = true;
        else
            take_any_word(in, "日 号 일 st nd rd th er");
    }
    return part->digits && !(ascii_is_digit(in->ptr[-1]) && count_digits(*in));
}

static void skip_date_separator(slice *in)
{
    skip_blanks(in);
    (void)(take_byte(in, '-') || take_byte(in, '/') || take_byte(in, '.') || take_byte(in, ',') ||
           take_any_word(in, "de of"));
    skip_blanks(in);
}

static bool set_date(const date_part *year, const date_part *month, const date_part *day,
                     time_fields *out)
{
    out->civil.year = year->number;
    out->civil.month = month->number;
    out->civil.day = day->number;
    out->year_form = year->digits == 2 ? YEAR_ROUNDED : YEAR_WHOLE;
    return (year->digits == 2 || year->digits >= 4) && !month->is_year && day->digits &&
           !day->is_year;
}

static bool arrange_date(const date_part parts[3], time_fields *out)
{
    if (parts[0].is_year)
        return set_date(&parts[0], &parts[1], &parts[2], out);
    if (!parts[0].digits)
        return set_date(&parts[2], &parts[0], &parts[1], out);
    if (!parts[1].digits)
        return set_date(&parts[2], &parts[1], &parts[0], out);
    const int first = parts[0].number;
    const int second = parts[1].number;
    out->unclear_order = !parts[2].is_year || (first <= 12 && second <= 12 && first != second);
    return first > 12 ? set_date(&parts[2], &parts[1], &parts[0], out)
                      : set_date(&parts[2], &parts[0], &parts[1], out);
}

static bool read_compact(slice text, time_fields *out)
{
    take_digits(&text, 4, &out->civil.year);
    take_digits(&text, 2, &out->civil.month);
    take_digits(&text, 2, &out->civil.day);
    /* Other runs of digits, such as 05031012, are likelier to be in another order. */
    return (out->civil.year > 1231 || !out->civil.year) && fields_after_date(text, out);
}

bool fields_by_spelling(slice text, time_fields *out)
{
    const size_t digits = count_digits(text);
    if (digits == 8 || digits == 14)
        return read_compact(text, out);
    if (!digits && take_weekday_name(&text))
        skip_date_separator(&text);
    const bool negative = take_byte(&text, '-');
    const bool has_sign = negative || take_byte(&text, '+');
    date_part parts[3];
    bool clock_taken = false;
    for (size_t at = 0; at < 3; at++) {
        if (at)
            skip_date_separator(&text);
        if (at == 2 && !parts[0].digits && count_digits(text) <= 2 &&
            slice_first(slice_after(text, count_digits(text))) == ':') {
            clock_taken = true;
            if (!take_after_date(&text, out))
                return false;
        }
        if (!take_date_part(&text, &parts[at]))
            return false;
    }
    if (!arrange_date(parts, out) || (has_sign && parts[0].digits < 4))
        return false;
    if (negative)
        out->civil.year = -out->civil.year;
    return clock_taken ? !text.len : fields_after_date(text, out);
}
