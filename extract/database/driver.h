/* The source_driver of a live database, given its engine. */
#ifndef EXTRACT_DATABASE_DRIVER_H
#define EXTRACT_DATABASE_DRIVER_H

#include "extract/database/engine.h"
#include "extract/driver.h"

/* `schemes` ends with NULL. */
bool db_recognise(const char *const *schemes, const source_probe *probe);
void *db_open(const db_engine *engine, const source_request *request, const char *split,
              error *err);
bool db_catalog(const db_engine *engine, const source_options *options, arena *memory,
                const row_schema **schemas, size_t *count, error *err);

/* The members that need no engine. */
void db_close(void *state);
const row_schema *db_schema(void *state, size_t relation, error *err);
void *db_reader_open(void *state, error *err);
bool db_reader_next(void *state, const row_batch **batch, error *err);
void db_reader_close(void *state);
bool db_finish(void *state, source_tally *tallies, error *err);
bool db_count(void *state, source_tally *tallies, error *err);
bool db_plan_splits(void *state, size_t wanted, arena *memory, source_split **splits, size_t *count,
                    source_tally *tallies, error *err);
void db_describe_place(const void *state, size_t relation, row_place place, buffer *out);
double db_progress(const void *state);

#define DB_DRIVER_MEMBERS                                                                          \
    .close = db_close, .schema = db_schema, .reader_open = db_reader_open,                         \
    .reader_next = db_reader_next, .reader_close = db_reader_close, .finish = db_finish,           \
    .count = db_count, .describe_place = db_describe_place, .progress = db_progress,               \
    .plan_splits = db_plan_splits, .serves_many = true

#endif
