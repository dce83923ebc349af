/* Cuts a table into ranges of the first column of its primary key. */
#ifndef EXTRACT_MYSQL_LIVE_RANGES_H
#define EXTRACT_MYSQL_LIVE_RANGES_H

#include "extract/database/engine.h"

/* How many rows the server expects to read, if the table is worth cutting and can be; else 0. */
bool my_rows_to_share(db_plan *plan, const db_relation *relation, uint64_t *rows, error *err);
bool my_split(db_plan *plan, db_relation *relation, uint64_t rows, error *err);

#endif
