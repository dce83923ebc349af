/* Between binary floats and decimal digits, exactly, and many times faster than the C library. */
#ifndef BASE_VALUE_FLOAT_H
#define BASE_VALUE_FLOAT_H

#include "base/bytes.h"

/* Writes the fewest digits that read back as `number`, as a float if `single`, with an exponent
 * only below 1e-6 and from 1e21. Needs room for 32 bytes, and returns the digits' end. */
uint8_t *put_float(uint8_t *out, double number, bool single);

/* The double nearest to digits * 10^exponent. False in the rare cases that need more than 128 bits
 * to decide, and where the result is not a normal number. `digits` is not 0. */
bool float_from_digits(uint64_t digits, int exponent, double *number);

#endif
