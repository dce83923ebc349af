/* The words in dates, in the main languages and any letter case. Each take_ function consumes the
 * front of `in` only if it matches. */
#ifndef BASE_TIME_WORDS_H
#define BASE_TIME_WORDS_H

#include "base/bytes.h"

typedef enum { HALF_NONE, HALF_AM, HALF_PM } day_half;

extern const char *const english_months[12];
extern const char *const english_weekdays[7]; /* from Sunday */

/* "Jun", "JANV.", "März" or "8月". Returns the month from 1, or 0. */
int take_month_name(slice *in);
bool take_weekday_name(slice *in);
day_half take_day_half(slice *in);
/* "BC", "A.D." and the like. */
bool take_era(slice *in, bool *before_christ);
/* The first of `words`, which are separated by spaces, that the text starts with. One that ends
 * in an ASCII letter must not be followed by another. */
bool take_any_word(slice *in, const char *words);

#endif
