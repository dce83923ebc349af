/* A relation's columns, and its rows by a prepared statement. That protocol sends numbers and times
 * in binary; the text protocol would round a FLOAT to six digits. */
#ifndef EXTRACT_MYSQL_LIVE_SCAN_H
#define EXTRACT_MYSQL_LIVE_SCAN_H

#include "extract/database/engine.h"

bool my_describe(db_link *link, db_relation *relation, arena *memory, error *err);
bool my_scan_start(db_link *link, const db_relation *relation, const char *range, error *err);
bool my_scan_row(db_link *link, row_batch *batch, size_t row, size_t *size, bool *ended,
                 error *err);

/* A condition on information_schema that finds exactly this table. */
const char *my_table_condition(arena *memory, const db_table *table);

#endif
