/* Random mappings, rows and conditions over one set of columns, with values at every edge. */
#ifndef TESTS_UNIT_LOAD_RANDOM_DESIGN_H
#define TESTS_UNIT_LOAD_RANDOM_DESIGN_H

#include "tests/unit/support/unit.h"
#include "transform/expr/expr.h"

enum { DESIGN_COLUMNS = 14, DESIGN_ROWS = 300, DESIGN_FOCUS = 5 };

/* The table is "t", the source "rows.csv", and the first column the row's number. */
typedef struct {
    rng random;
    row_column columns[DESIGN_COLUMNS];
    expr_scope scope;
    const char *texts[DESIGN_ROWS][DESIGN_COLUMNS]; /* NULL for NULL */
    value rows[DESIGN_ROWS][DESIGN_COLUMNS];
    size_t focus[DESIGN_FOCUS]; /* the columns in keys, which conditions favour */
    size_t focus_count;
    buffer csv;
    buffer mapping;
    arena memory;
} random_design;

/* To free with random_design_free. */
random_design *random_design_make(uint64_t seed);
void random_design_free(random_design *self);
const char *random_condition(random_design *self);

#endif
