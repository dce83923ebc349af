/* Dates and times from text. A failure is ERROR_DATA, with the text and a remedy. */
#ifndef BASE_TIME_READING_H
#define BASE_TIME_READING_H

#include "base/time/pattern.h"

/* What a text says, before any zone is assumed. */
typedef struct {
    int64_t local; /* seconds since 1970, counted as if UTC */
    int nanos;
    bool has_offset;
    int offset;            /* seconds east */
    const time_zone *zone; /* if the text names one */
    slice abbreviation;    /* "CEST", which means something only within a zone; or empty */
} time_reading;

/* With no pattern, takes every spelling that is not ambiguous. Two-digit years below `year_pivot`
 * are 20xx and the rest 19xx; if it is 0, they follow Oracle's RR rule, with one warning a run. */
bool time_read(slice text, const time_pattern *pattern, int year_pivot, time_reading *out,
               error *err);

/* Seconds since 1970. `zone` serves if the text named none. */
bool time_reading_to_utc(const time_reading *self, const time_zone *zone, int64_t *utc, error *err);

#endif
