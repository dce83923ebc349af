/* text(time, pattern), trunc and millis. Each time is a date or a timestamp, and not NULL. */
#ifndef TRANSFORM_EXPR_TIME_FUNCTIONS_H
#define TRANSFORM_EXPR_TIME_FUNCTIONS_H

#include "transform/expr/expr.h"

/* Sets `width` to that of every time in the years 0 to 9999, or to 0 where it varies. */
bool time_pattern_check(const char *pattern, size_t *width, error *err);
void time_append_formatted(buffer *out, const value *time, const char *pattern,
                           const time_zone *zone);

/* False if the result is beyond 64 bits of milliseconds. */
bool time_truncate(const value *time, time_unit unit, const time_zone *zone, value *out);
int64_t time_millis(const value *time);

#endif
