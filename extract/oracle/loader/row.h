/* Turns the texts of a record's fields into the values of a row. One thread at a time. */
#ifndef EXTRACT_ORACLE_LOADER_ROW_H
#define EXTRACT_ORACLE_LOADER_ROW_H

#include "base/row_batch.h"
#include "extract/oracle/expression.h"
#include "extract/oracle/loader/control.h"

#define NO_COLUMN SIZE_MAX

/* An INTO TABLE clause at work. */
typedef struct {
    const loader_table *table;
    slice *texts;    /* by field, for the record at hand */
    value *values;   /* by field, before any SQL */
    size_t *columns; /* by field; NULL if the clause fills another table */
    uint64_t rows;
} loader_clause;

typedef struct {
    const source_options *options;
    const char *control_path;
    const char *encoding; /* of the data */
    bool recodes_fields;  /* the records are still in that encoding */
    row_schema schema;

    /* The record at hand. */
    const char *data_path;
    slice record;
    uint64_t record_number;

    sql_lexer lexer;
    oracle_evaluator evaluator;
    sql_text recoder;
    buffer lob;
} row_maker;

void row_maker_init(row_maker *self, const source_options *options, const char *control_path);
void row_maker_free(row_maker *self);

/* Adds the clause's fields to the schema, and fails if any has SQL that cannot be honoured. */
bool row_maker_plan(row_maker *self, loader_clause *clause, arena *memory, error *err);
/* Whether the record passes the clause's WHEN. A field that was not reached passes. */
bool row_maker_wants(const row_maker *self, const loader_clause *clause);
/* Sets the clause's columns in a row of NULLs. ERROR_DATA makes only this row bad. */
bool row_maker_fill(row_maker *self, loader_clause *clause, row_batch *batch, size_t row,
                    error *err);

#endif
