/* Printing is Giulietti's Schubfach method, and reading is Eisel and Lemire's. Both multiply by the
 * leading 128 bits of a power of ten, from a table that is worked out on first use. */
#include "base/value/float.h"

#include <math.h>
#include <pthread.h>

#include "base/digits.h"

__extension__ typedef unsigned __int128 uint128;

enum { POWER_MIN = -342, POWER_MAX = 324, POWER_EXACT_MAX = 55, LIMBS = 16 };

static uint128 leading_bits[POWER_MAX - POWER_MIN + 1]; /* rounded down */
static pthread_once_t table_made = PTHREAD_ONCE_INIT;

static uint128 top_of(const uint64_t limbs[LIMBS])
{
    size_t top = LIMBS - 1;
    while (!limbs[top])
        top--;
    const int spare = __builtin_clzll(limbs[top]);
    const uint128 bits = ((uint128)limbs[top] << 64 | limbs[top - 1]) << spare;
    return spare ? bits | limbs[top - 2] >> (64 - spare) : bits;
}

/* Powers of five have the same leading bits. */
static void make_table(void)
{
    uint64_t rising[LIMBS] = {[2] = 1};
    for (int power = 0; power <= POWER_MAX; power++) {
        leading_bits[power - POWER_MIN] = top_of(rising);
        uint128 carry = 0;
        for (size_t at = 0; at < LIMBS; at++, carry >>= 64) {
            carry += (uint128)rising[at] * 5;
            rising[at] = (uint64_t)carry;
        }
    }
    uint64_t falling[LIMBS] = {[LIMBS - 1] = UINT64_C(1) << 63};
    for (int power = -1; power >= POWER_MIN; power--) {
        uint128 rest = 0;
        for (size_t at = LIMBS; at--; rest %= 5) {
            rest = rest << 64 | falling[at];
            falling[at] = (uint64_t)(rest / 5);
        }
        leading_bits[power - POWER_MIN] = top_of(falling);
    }
}

static uint128 power_of_ten(int power)
{
    pthread_once(&table_made, make_table);
    return leading_bits[power - POWER_MIN];
}

static int floor_log2_of_power(int power)
{
    return (power * 1741647) >> 19;
}

/* The top 128 of the product's 192 bits. */
static uint128 multiply_high(uint128 power, uint64_t factor)
{
    return (power >> 64) * factor + ((uint128)(uint64_t)power * factor >> 64);
}

bool float_from_digits(uint64_t digits, int exponent, double *number)
{
    if (exponent < POWER_MIN || exponent > POWER_MAX)
        return false;
    const int spare = __builtin_clzll(digits);
    const uint128 product = multiply_high(power_of_ten(exponent), digits << spare);
    /* The true product is less than 2 above this one: only next to a tie can that matter. */
    const int dropped = 74 + (int)(product >> 127);
    const uint128 half = (uint128)1 << (dropped - 1);
    const uint128 rest = product & (2 * half - 1);
    if (rest + 2 >= half && rest <= half)
        return false;
    const int biased = floor_log2_of_power(exponent) - spare + dropped + 1012;
    if (biased < 1 || biased > 2045)
        return false;
    /* The significand's leading bit, and any carry out of it, add to the exponent. */
    const uint64_t bits =
        ((uint64_t)(biased - 1) << 52) + (uint64_t)(product >> dropped) + (rest > half);
    memcpy(number, &bits, sizeof bits);
    return true;
}

typedef struct {
    uint64_t digits;
    int exponent;
} scaled;

/* The lowest bit records whether anything was dropped. */
static uint64_t scale_to_odd(uint128 power, uint64_t factor)
{
    const uint128 product = multiply_high(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Of significand * 2^exponent. At a power of two, the next number below is twice as near. */
static scaled shortest(uint64_t significand, int exponent, bool narrow_below)
{
    const int tens = (exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    const int shift = exponent + floor_log2_of_power(-tens) + 1;
    const uint128 power = power_of_ten(-tens) + (-tens < 0 || -tens > POWER_EXACT_MAX);
    /* In quarters of 10^tens: the number, and the ends of all that reads back as it. */
    const uint64_t open = significand & 1;
    const uint64_t low = scale_to_odd(power, (4 * significand - 2 + narrow_below) << shift) + open;
    const uint64_t exact = scale_to_odd(power, 4 * significand << shift);
    const uint64_t high = scale_to_odd(power, (4 * significand + 2) << shift) - open;

    const uint64_t coarse = exact / 40;
    if (coarse && (low <= 40 * coarse) != (40 * coarse + 40 <= high))
        return (scaled){coarse + (low > 40 * coarse), tens + 1};
    const uint64_t fine = exact / 4;
    if ((low <= 4 * fine) != (4 * fine + 4 <= high))
        return (scaled){fine + (low > 4 * fine), tens};
    return (scaled){fine + (exact % 4 + fine % 2 > 2), tens};
}

static scaled shortest_of_bits(uint64_t bits, int fraction_bits, int bias)
{
    const uint64_t unit = UINT64_C(1) << fraction_bits;
    const uint64_t fraction = bits & (unit - 1);
    const int biased = (int)(bits >> fraction_bits);
    scaled result = shortest(biased ? fraction | unit : fraction,
                             (biased ? biased : 1) - bias - fraction_bits, !fraction && biased > 1);
    for (; result.digits % 100000000 == 0; result.digits /= 100000000)
        result.exponent += 8;
    for (; result.digits % 100 == 0; result.digits /= 100)
        result.exponent += 2;
    if (result.digits % 10 == 0)
        return (scaled){result.digits / 10, result.exponent + 1};
    return result;
}

static uint8_t *put_with_point(uint8_t *out, uint64_t digits, size_t count, size_t whole)
{
    uint8_t *const end = put_digits(out + 1, digits, count);
    for (size_t at = 0; at < whole; at++)
        out[at] = out[at + 1];
    out[whole] = '.';
    return end - (whole == count);
}

static uint8_t *put_scaled(uint8_t *out, scaled number)
{
    const size_t count = digit_count(number.digits);
    const int whole = (int)count + number.exponent;
    if (whole < -5 || whole > 21) {
        out = put_with_point(out, number.digits, count, 1);
        *out++ = 'e';
        *out++ = whole > 0 ? '+' : '-';
        return put_unsigned(out, magnitude_of(whole - 1));
    }
    if (number.exponent >= 0)
        return put_digits(put_digits(out, number.digits, count), 0, (size_t)number.exponent);
    if (whole > 0)
        return put_with_point(out, number.digits, count, (size_t)whole);
    return put_digits(put_slice(out, slice_of("0.", 2)), number.digits, (size_t)-number.exponent);
}

/* Most floats began as short decimals. No two texts of at most 15 digits read as one double, so
 * one that reads back is the shortest. NULL if six places are not enough. */
static uint8_t *put_six_places(uint8_t *out, double number)
{
    const uint64_t nearest = (uint64_t)(int64_t)(number * 1e6 + 0.5);
    if ((double)(int64_t)nearest / 1e6 != number)
        return NULL;
    const unsigned fraction = (unsigned)(nearest % 1000000);
    out = put_unsigned(out, nearest / 1000000);
    if (!fraction)
        return out;
    *out = '.';
    const uint64_t digits = split_eight_digits(fraction);
    return put_digit_word(out + 1, digits, 2) - __builtin_clzll(digits) / 8;
}

uint8_t *put_float(uint8_t *out, double number, bool single)
{
    if (isnan(number))
        return put_slice(out, slice_from_string("NaN"));
    if (signbit(number))
        *out++ = '-';
    number = fabs(number);
    if (number == 0 || isinf(number))
        return put_slice(out, slice_from_string(number == 0 ? "0" : "Infinity"));
    if (single) {
        const float narrow = (float)number;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        return put_scaled(out, shortest_of_bits(bits, 23, 127));
    }
    uint8_t *const end = number < 1e9 ? put_six_places(out, number) : NULL;
    if (end)
        return end;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return put_scaled(out, shortest_of_bits(bits, 52, 1023));
}
