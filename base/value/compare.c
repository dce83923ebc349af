/* The order of values. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/value/numeral.h"
#include "base/value/time.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

/* A double's exact decimal expansion has at most 767 digits. */
enum { EXACT_DIGITS = 770 };

static bool is_float(const value *self)
{
    return self->form == VALUE_FLOAT32 || self->form == VALUE_FLOAT64;
}

static long double widen(const value *self)
{
    if (is_float(self))
        return self->f;
    return self->form == VALUE_UINT ? (long double)self->u : (long double)self->i;
}

static void to_numeral(const value *self, numeral *out)
{
    uint8_t room[EXACT_DIGITS + 16];
    if (is_float(self)) {
        const int len = snprintf((char *)room, sizeof room, "%.*e", EXACT_DIGITS, self->f);
        numeral_parse(slice_of(room, (size_t)len), '.', NULL, out);
    } else {
        numeral_parse(value_text(self, room), '.', NULL, out);
    }
}

/* Minus infinity, the finite numbers, infinity, NaN. */
static int rank(const value *self)
{
    if (!is_float(self) || isfinite(self->f))
        return 0;
    return isnan(self->f) ? 2 : self->f > 0 ? 1 : -1;
}

static int compare_numbers(const value *a, const value *b)
{
    if (rank(a) || rank(b))
        return ORDER(rank(a), rank(b));
    if (a->form != VALUE_DECIMAL && b->form != VALUE_DECIMAL)
        return ORDER(widen(a), widen(b));
    numeral left;
    numeral right;
    to_numeral(a, &left);
    to_numeral(b, &right);
    return numeral_compare(&left, &right);
}

int value_compare(const value *a, const value *b)
{
    if (a->form == b->form && (a->form == VALUE_INT || a->form >= VALUE_BOOL))
        return ORDER(a->i, b->i);
    if (a->form == VALUE_TEXT || a->form == VALUE_BYTES)
        return slice_compare(value_slice(a), value_slice(b));
    if (a->form < VALUE_DATE)
        return compare_numbers(a, b);
    const split_time left = value_split_time(a);
    const split_time right = value_split_time(b);
    return left.seconds != right.seconds ? ORDER(left.seconds, right.seconds)
                                         : ORDER(left.micros, right.micros);
}
