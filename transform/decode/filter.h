/* A condition in the source's terms, restated in terms of what a table keeps. Of a column that is
 * kept only as md5(url), for example, `url = 'x'` becomes `md5(url) = md5('x')`. */
#ifndef TRANSFORM_DECODE_FILTER_H
#define TRANSFORM_DECODE_FILTER_H

#include "transform/decode/decoder.h"

typedef struct {
    const expr *test;    /* over a decoded row */
    const expr *meaning; /* over the layout's own expressions, for planning */
    keeping needs;       /* the furthest place that the test reads */
    bool names_event_time;
} row_filter;

/* A fault in the text, or a column that the table cannot answer for, is ERROR_USAGE. */
bool filter_compile(const decoder *rows, const char *text, arena *memory, row_filter *out,
                    error *err);

#endif
