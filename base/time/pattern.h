/* A compiled strptime pattern (it has a "%") or Oracle mask, to read or to write times by. */
#ifndef BASE_TIME_PATTERN_H
#define BASE_TIME_PATTERN_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/time/unit.h"

typedef struct time_pattern time_pattern;

/* NULL, with ERROR_USAGE, if it is malformed. Threads may share the result. */
const time_pattern *time_pattern_compile(slice text, arena *memory, error *err);

/* Appends the time as the zone's clocks show it. Names are English, and %f has six digits. */
void time_pattern_write(const time_pattern *self, const time_zone *zone, int64_t utc_seconds,
                        int micros, buffer *out);

/* What a pattern writes for the years 0 to 9999. */
typedef struct {
    size_t width;   /* in bytes; 0 if that varies */
    time_unit unit; /* the finest that it shows */
    bool has_year;  /* so it can be read */
    bool complete;  /* it shows every field from the century down to `unit` */
    bool sorts;     /* complete, and its texts sort as the local times do */
} time_pattern_shape;

time_pattern_shape time_pattern_describe(const time_pattern *self);
const char *time_pattern_text(const time_pattern *self);

#endif
