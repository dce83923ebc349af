/* A column gets a type only if every sampled value is plainly of it, and converts as a load would.
 * Whatever a conversion would change, such as the zero of 02134, keeps it a string. */
#include "base/ascii.h"
#include "base/utf8.h"
#include "cli/init/draft.h"

enum { DECIMAL_PRECISION = 38, DATE_SIZE_MIN = 6, MILLISECOND_DIGITS = 3 };

/* What holds for all of a column's values that are not blank, or for any. */
typedef struct {
    slice first;
    bool all_bool;
    bool all_numbers;
    bool all_integers;
    bool all_figures; /* digits, points and commas */
    bool all_date_sized;
    bool any_binary;
    bool any_comma;
    bool any_clock;
    bool any_microseconds;
    bool any_trailing_zero;
    bool same_scale;
    size_t scale;
} traits;

static size_t take_digit_run(slice *text)
{
    const size_t count = count_digits(*text);
    *text = slice_after(*text, count);
    return count;
}

static void note_number(traits *self, slice text, bool is_first)
{
    const bool is_negative = take_byte(&text, '-');
    const bool starts_with_zero = slice_first(text) == '0';
    const size_t whole = take_digit_run(&text);
    const bool has_point = take_byte(&text, '.');
    const size_t scale = take_digit_run(&text);
    self->any_trailing_zero |= scale && text.ptr[-1] == '0';
    /* 12E3 is more often a code than a number. */
    const bool has_exponent = take_caseless(&text, "E");
    const bool has_sign = has_exponent && (take_byte(&text, '+') || take_byte(&text, '-'));
    const bool is_sound = (!has_exponent || ((has_sign || has_point) && take_digit_run(&text))) &&
                          !text.len && (has_point ? scale : whole);
    self->all_numbers &= is_sound && !(starts_with_zero && (whole > 1 || (is_negative && !scale)));
    self->all_integers &= !has_point && !has_exponent;
    self->same_scale &= !has_exponent && (is_first || scale == self->scale);
    self->scale = scale;
}

static void note_text(traits *self, slice text)
{
    const bool is_first = !self->first.len;
    if (is_first)
        self->first = text;
    self->all_bool &= slice_is_caseless(text, "true") || slice_is_caseless(text, "false");
    note_number(self, text, is_first);
    const uint8_t *const colon = memchr(text.ptr, ':', text.len);
    const slice clock = colon ? slice_after(text, (size_t)(colon - text.ptr)) : slice_of("", 0);
    const uint8_t *const point = memchr(clock.ptr, '.', clock.len);
    self->any_clock |= colon != NULL;
    self->any_microseconds |=
        point &&
        count_digits(slice_after(text, (size_t)(point - text.ptr) + 1)) > MILLISECOND_DIGITS;
    self->all_date_sized &= text.len >= DATE_SIZE_MIN && count_digits(text) < text.len;
    for (size_t at = 0; self->all_figures && at < text.len; at++) {
        self->any_comma |= text.ptr[at] == ',';
        self->all_figures = ascii_is_digit(text.ptr[at]) || strchr("-.,", text.ptr[at]);
    }
}

static traits find_traits(const value *sample, size_t count)
{
    traits self = {.all_bool = true,
                   .all_numbers = true,
                   .all_integers = true,
                   .all_figures = true,
                   .all_date_sized = true,
                   .same_scale = true};
    for (const value *cell = sample; cell < sample + count; cell++) {
        const slice text = slice_trim(value_slice(cell));
        self.any_binary |= cell->form == VALUE_BYTES || !utf8_is_valid(text);
        if (text.len)
            note_text(&self, text);
    }
    return self;
}

/* Leaves the column with that type, if it takes every value. */
static bool try_type(const draft_table *table, draft_column *column, value_type type,
                     const char *format)
{
    draft_column trial = *column;
    trial.type = type;
    trial.format = format;
    arena memory = {0};
    value *const converted = arena_zeroed(&memory, table->row_count, sizeof *converted);
    const bool ok = draft_convert_sample(table, &trial, &memory, converted);
    arena_free(&memory);
    if (ok)
        *column = trial;
    return ok;
}

static bool try_kind(const draft_table *table, draft_column *column, type_kind kind)
{
    return try_type(table, column, (value_type){.kind = kind}, NULL);
}

static bool try_number(const draft_table *table, draft_column *column, const traits *seen)
{
    const value_type fixed = {TYPE_DECIMAL, DECIMAL_PRECISION, (int16_t)seen->scale};
    const bool keeps_zeros =
        seen->same_scale && seen->any_trailing_zero && seen->scale < DECIMAL_PRECISION;
    return (seen->all_integers && try_kind(table, column, TYPE_INT64)) ||
           (keeps_zeros && try_type(table, column, fixed, NULL)) ||
           try_kind(table, column, TYPE_DECIMAL);
}

/* The pattern of the time of day that `rest` spells, or NULL. */
static const char *clock_pattern(slice rest, arena *memory)
{
    if (!rest.len)
        return "";
    if (!take_byte(&rest, ' ') || !take_digit_run(&rest) || !take_byte(&rest, ':') ||
        !take_digit_run(&rest))
        return NULL;
    const bool has_seconds = take_byte(&rest, ':') && take_digit_run(&rest);
    const bool has_fraction = take_byte(&rest, '.') && take_digit_run(&rest);
    return arena_format(memory, " %s:%%M%s%s%s", rest.len ? "%I" : "%H", has_seconds ? ":%S" : "",
                        has_fraction ? ".%f" : "", rest.len ? " %p" : "");
}

/* Dates such as 31/01/2024, where some value must show which part is which. */
static void try_day_and_month(const draft_table *table, draft_column *column, slice first,
                              value_type type, arena *memory)
{
    const size_t first_digits = take_digit_run(&first);
    const int gap = slice_first(first);
    if (first_digits - 1 > 1 || (gap != '/' && gap != '.' && gap != '-') ||
        !take_byte(&first, gap) || take_digit_run(&first) - 1 > 1 || !take_byte(&first, gap))
        return;
    const size_t year_digits = take_digit_run(&first);
    const char *const clock = clock_pattern(first, memory);
    if (!clock || (year_digits != 2 && year_digits != 4))
        return;
    const char year = year_digits == 2 ? 'y' : 'Y';
    const char *const orders[] = {
        arena_format(memory, "%%d%c%%m%c%%%c%s", gap, gap, year, clock),
        arena_format(memory, "%%m%c%%d%c%%%c%s", gap, gap, year, clock),
        arena_format(memory, "%%y%c%%m%c%%d%s", gap, gap, clock),
    };
    draft_column fitting[COUNT_OF(orders)];
    size_t count = 0;
    for (size_t at = 0; at < (year_digits == 2 ? 3 : 2); at++) {
        fitting[count] = *column;
        count += try_type(table, &fitting[count], type, orders[at]);
    }
    if (count == 1)
        *column = *fitting;
    else if (count)
        column->remark = arena_format(
            memory, "dates, but in which order? Write {type: %s, format: '%s'}, or '%s'",
            type_name(type).text, fitting[0].format, fitting[1].format);
}

static void try_time(const draft_table *table, draft_column *column, const traits *seen,
                     arena *memory)
{
    /* A time of day may have points for its colons, so a finer type gets its turn. */
    static const type_kind kinds[] = {TYPE_DATE, TYPE_TIMESTAMP, TYPE_TIMESTAMP_US};
    for (size_t at = seen->any_microseconds ? 2 : seen->any_clock;
         at < COUNT_OF(kinds) && column->type.kind == TYPE_STRING && !column->remark; at++) {
        try_day_and_month(table, column, seen->first, (value_type){.kind = kinds[at]}, memory);
        if (!column->format && !column->remark)
            try_kind(table, column, kinds[at]);
    }
}

void draft_infer_type(const draft_table *table, draft_column *column, arena *memory)
{
    const traits seen = find_traits(column->sample, table->row_count);
    column->is_declared = true;
    column->type.kind = seen.any_binary ? TYPE_BYTES : TYPE_STRING;
    if (seen.any_binary)
        column->remark = "not UTF-8; if it is text, run init again with --encoding";
    else if (!seen.first.len)
        return;
    else if (seen.all_bool)
        try_kind(table, column, TYPE_BOOL);
    else if (seen.all_numbers)
        try_number(table, column, &seen);
    else if (seen.all_figures && seen.any_comma)
        column->remark = "numbers? Make it a decimal, and set decimal: ',' or thousands: ','";
    else if (seen.all_date_sized)
        try_time(table, column, &seen, memory);
}
