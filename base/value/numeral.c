#include "base/value/numeral.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "base/digits.h"

/* Far beyond every type, and far from overflowing. */
#define EXPONENT_LIMIT INT64_C(100000000000)

/* Zeros wait in `exponent` until a digit follows them. */
static size_t take_run(slice *in, numeral *out)
{
    const size_t len = count_digits(*in);
    for (size_t at = 0; at < len; at++) {
        if (in->ptr[at] == '0') {
            out->exponent += out->count > 0;
            continue;
        }
        for (; out->exponent && out->count < DECIMAL_DIGITS_MAX; out->exponent--)
            out->digits[out->count++] = '0';
        if (out->count < DECIMAL_DIGITS_MAX) {
            out->digits[out->count++] = in->ptr[at];
        } else {
            out->cut = true;
            out->exponent++;
        }
    }
    *in = slice_after(*in, len);
    return len;
}

static bool take_thousands_mark(slice *in, const char *mark)
{
    if (!mark || !*mark)
        return false;
    return take_caseless(in, mark) ||
           (*mark == ' ' && (take_caseless(in, "\xc2\xa0") || take_caseless(in, "\xe2\x80\xaf")));
}

/* Groups are checked, so that "1,5" is never 15. All but the last may be pairs, as in India. */
static bool take_whole_part(slice *in, const char *thousands, numeral *out, size_t *digits)
{
    size_t group = *digits = take_run(in, out);
    if (!take_thousands_mark(in, thousands))
        return true;
    if (group > 3 || !out->count)
        return false;
    do
        group = take_run(in, out);
    while ((group == 2 || group == 3) && take_thousands_mark(in, thousands));
    return group == 3;
}

static bool take_exponent(slice *in, int64_t *exponent)
{
    const bool negative = !take_byte(in, '+') && take_byte(in, '-');
    const size_t len = count_digits(*in);
    int64_t size = 0;
    for (size_t at = 0; at < len && size < EXPONENT_LIMIT; at++)
        size = size * 10 + (in->ptr[at] - '0');
    *in = slice_after(*in, len);
    *exponent += negative ? -size : size;
    return len > 0;
}

bool numeral_parse(slice text, char decimal_mark, const char *thousands, numeral *out)
{
    out->negative = !take_byte(&text, '+') && (take_byte(&text, '-') || take_caseless(&text, "−"));
    out->cut = false;
    out->count = 0;
    out->exponent = 0;
    size_t digits;
    if (!take_whole_part(&text, thousands, out, &digits))
        return false;
    const size_t places = take_byte(&text, decimal_mark) ? take_run(&text, out) : 0;
    out->exponent -= (int64_t)places;
    if ((take_byte(&text, 'e') || take_byte(&text, 'E')) && !take_exponent(&text, &out->exponent))
        return false;
    if (!out->count)
        out->exponent = 0;
    return digits + places > 0 && !text.len;
}

static int sign_of(const numeral *self)
{
    return !self->count ? 0 : self->negative ? -1 : 1;
}

int numeral_compare(const numeral *a, const numeral *b)
{
    const int sign = sign_of(a);
    if (sign != sign_of(b))
        return sign < sign_of(b) ? -1 : 1;
    if (numeral_whole_digits(a) != numeral_whole_digits(b))
        return numeral_whole_digits(a) < numeral_whole_digits(b) ? -sign : sign;
    const int order =
        slice_compare(slice_of(a->digits, (size_t)a->count), slice_of(b->digits, (size_t)b->count));
    return sign * ((order > 0) - (order < 0));
}

bool numeral_magnitude(const numeral *self, uint64_t *magnitude)
{
    *magnitude = 0;
    for (int64_t at = 0; at < numeral_whole_digits(self); at++) {
        const unsigned digit = at < self->count ? self->digits[at] & 0xfU : 0;
        if (__builtin_mul_overflow(*magnitude, 10U, magnitude) ||
            __builtin_add_overflow(*magnitude, digit, magnitude))
            return false;
    }
    return true;
}

double numeral_to_float(const numeral *self, bool single)
{
    /* A last digit stands for those that were cut: a tie has fewer digits than are kept. */
    uint8_t text[DECIMAL_DIGITS_MAX + DIGITS_MAX + 8] = {self->negative ? '-' : '+'};
    uint8_t *end = put_slice(text + 1, slice_of(self->digits, (size_t)self->count));
    *end++ = self->cut ? '1' : '0';
    *end++ = 'e';
    *put_signed(end, self->exponent - 1) = 0;
    return single ? strtof((const char *)text, NULL) : strtod((const char *)text, NULL);
}

slice numeral_text(const numeral *self, int scale, arena *memory)
{
    const int64_t whole = numeral_whole_digits(self);
    const int64_t first = whole > 0 ? 0 : whole - 1;
    const int64_t end = whole + (scale > 0 ? scale : 0);
    uint8_t *const text = arena_bytes(memory, (size_t)(end - first) + sizeof "-.");
    uint8_t *out = text;
    if (sign_of(self) < 0)
        *out++ = '-';
    for (int64_t at = first; at < end; at++) {
        if (at == whole)
            *out++ = '.';
        *out++ = at >= 0 && at < self->count ? self->digits[at] : '0';
    }
    return slice_of(text, (size_t)(out - text));
}
