/* The fields of a time while its text is being read, by a pattern or without one. Each take_
 * function consumes the front of `in` only if it matches. */
#ifndef BASE_TIME_FIELDS_H
#define BASE_TIME_FIELDS_H

#include "base/time/civil.h"
#include "base/time/reading.h"
#include "base/time/words.h"

typedef enum { YEAR_WHOLE, YEAR_ROUNDED, YEAR_IN_CENTURY } year_form;

typedef struct {
    civil_time civil;
    year_form year_form;
    bool by_day_of_year; /* civil.day counts from 1 January */
    bool before_christ;
    bool beyond_nanos;
    day_half half;
    bool unclear_order; /* the date is all numbers, and may start with its day or its month */
    time_reading reading;
} time_fields;

bool fields_by_pattern(slice text, const time_pattern *pattern, time_fields *out);
bool fields_by_spelling(slice text, time_fields *out);

/* All that may follow a date: a time of day, a zone and an era, each of them optional. */
bool fields_after_date(slice text, time_fields *out);
/* The digits after the mark, up to `most` of them. */
bool take_fraction(slice *in, size_t most, time_fields *out);
/* "Z", an offset, "GMT+8", "Asia/Shanghai" or an abbreviation. */
bool take_zone(slice *in, time_fields *out);

#endif
