/* The inside of a time_pattern. Both notations compile to the same steps. */
#ifndef BASE_TIME_PATTERN_STEPS_H
#define BASE_TIME_PATTERN_STEPS_H

#include "base/time/pattern.h"

typedef enum {
    STEP_LITERAL, /* one byte */
    STEP_YEAR,
    STEP_SIGNED_YEAR,
    STEP_YEAR_ROUNDED, /* RR: two digits give the year nearest to now */
    STEP_YEAR_IN_CENTURY,
    STEP_MONTH,
    STEP_MONTH_NAME,
    STEP_DAY,
    STEP_DAY_OF_YEAR,
    STEP_WEEKDAY_NAME,
    STEP_HOUR,
    STEP_HOUR12,
    STEP_MINUTE,
    STEP_SECOND,
    STEP_SECOND_OF_DAY,
    STEP_RADIX, /* X: a point or a comma */
    STEP_FRACTION,
    STEP_DAY_HALF,
    STEP_ERA,
    STEP_OFFSET,
    STEP_ZONE,
    STEP_ABBREVIATION,
} step_kind;

typedef struct {
    step_kind kind;
    uint8_t width; /* as written; 0 if that varies */
    uint8_t byte;  /* the literal; of a number, what pads it in place of "0" */
} pattern_step;

struct time_pattern {
    const char *text;
    bool is_mask;
    pattern_step *steps;
    size_t step_count;
};

#endif
