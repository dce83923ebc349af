/* What a verification prints and reports: a grid of counts, a line for each table, and after it the
 * first differences. */
#ifndef CLI_VERIFY_FINDINGS_H
#define CLI_VERIFY_FINDINGS_H

#include <jansson.h>

#include "load/verify/difference.h"
#include "storage/store/manifest.h"

typedef struct {
    const char *heading;
    const char *field; /* its name in the report; NULL if it is not reported here */
    uint64_t count;
} finding;

/* Set `report` in a zeroed one. */
typedef struct {
    json_t *report;
    buffer grid;
    buffer details;
    size_t name_width;
} findings;

/* Every table has the same columns. Call findings_measure for all of them first. */
void findings_measure(findings *self, const char *table);
void findings_add_counts(findings *self, const char *table, const finding *counts, size_t count);
void findings_add_differences(findings *self, const stored_table *table, const differences *found,
                              const char *expected_side, const char *found_side);
void findings_add_failure(findings *self, const char *table, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Prints and frees. After any difference or failure, fails with `mismatch` and the first one. */
bool findings_finish(findings *self, const char *mismatch, error *err);

#endif
