/* Cuts a logical record into the texts of a table's fields, by SQL*Loader's rules for blanks. */
#ifndef EXTRACT_ORACLE_LOADER_SPLIT_H
#define EXTRACT_ORACLE_LOADER_SPLIT_H

#include "extract/oracle/loader/control.h"

/* One cursor goes through all the tables: each starts where the one before it stopped. */
typedef struct {
    slice record;
    size_t at;
    bool exhausted; /* the latest field ended with the record, not with a terminator */
    bool after_whitespace;
} record_cursor;

/* Sets one text for each field. One that was not reached has no ptr, and a collection's is
 * "(1,2,3)". The texts point into the record or `memory`. A failure is ERROR_DATA. */
bool loader_split(const loader_table *table, record_cursor *cursor, arena *memory, slice *texts,
                  error *err);

#endif
