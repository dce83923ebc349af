/* A number as its decimal digits: what every exact conversion of a number passes through. */
#ifndef BASE_VALUE_NUMERAL_H
#define BASE_VALUE_NUMERAL_H

#include "base/arena.h"
#include "base/value/type.h"

/* digits * 10^exponent, with no leading or trailing zero; zero has no digits and exponent 0. */
typedef struct {
    bool negative;
    bool cut; /* more digits followed than there is room for */
    int count;
    int64_t exponent;
    uint8_t digits[DECIMAL_DIGITS_MAX]; /* ASCII */
} numeral;

/* "-12", "+.5", "1.0E+125", or "1,234.5" if `thousands` is not NULL. */
bool numeral_parse(slice text, char decimal_mark, const char *thousands, numeral *out);
int numeral_compare(const numeral *a, const numeral *b);

/* Of an integer; false if it needs more than 64 bits. */
bool numeral_magnitude(const numeral *self, uint64_t *magnitude);
/* The nearest float or double, which may be infinite. */
double numeral_to_float(const numeral *self, bool single);

static inline int64_t numeral_whole_digits(const numeral *self)
{
    return self->count + self->exponent;
}

/* Plain text with `scale` digits after the point, which is no fewer than it has. */
slice numeral_text(const numeral *self, int scale, arena *memory);

#endif
