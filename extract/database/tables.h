/* A database's tables and views, and the one that a mapping's `table` means. */
#ifndef EXTRACT_DATABASE_TABLES_H
#define EXTRACT_DATABASE_TABLES_H

#include "extract/database/engine.h"

typedef struct {
    const db_table *tables;
    size_t count;
} db_listing;

bool db_list_tables(db_link *link, bool in_every_schema, arena *memory, db_listing *out,
                    error *err);

/* `wanted` is NAME or SCHEMA.NAME, bare or quoted. Letter case matters only where it must. */
const db_table *db_find_table(const db_listing *listing, const char *wanted, arena *memory,
                              error *err);

/* The shortest spelling by which db_find_table finds it. */
const char *db_table_label(const db_table *table, arena *memory);

#endif
