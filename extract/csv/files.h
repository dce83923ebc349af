/* A source that is a list of delimited files: the parts of a driver that reads them.
 *
 * A reader keeps to one file while others remain to be opened, so that compressed files unpack side
 * by side. After that it helps with any that is still being read. */
#ifndef EXTRACT_CSV_FILES_H
#define EXTRACT_CSV_FILES_H

#include "extract/driver.h"

/* Puts something between a file and the reader. It takes `from`, on failure too, and may change
 * what `options` say of that file. */
typedef input *csv_adapter(input *from, source_options *options, error *err);

/* `adapt` may be NULL. */
void *csv_files_open(const source_request *request, source_probe *probe, csv_adapter *adapt,
                     error *err);
bool csv_files_catalog(const source_options *options, source_probe *probe, csv_adapter *adapt,
                       arena *memory, const row_schema **schemas, size_t *count, error *err);

void csv_files_close(void *self);
const row_schema *csv_files_schema(void *self, size_t relation, error *err);
void *csv_files_reader_open(void *self, error *err);
bool csv_files_reader_next(void *reader, const row_batch **batch, error *err);
void csv_files_reader_close(void *reader);
bool csv_files_finish(void *self, source_tally *tallies, error *err);
void csv_files_describe_place(const void *self, size_t relation, row_place place, buffer *out);
double csv_files_progress(const void *self);
bool csv_files_plan_splits(void *self, size_t wanted, arena *memory, source_split **splits,
                           size_t *count, source_tally *tallies, error *err);
bool csv_files_survey(void *self, buffer *summary, error *err);
bool csv_files_settle_splits(void *self, source_split *splits, size_t *count,
                             const slice *summaries, arena *memory, error *err);

#endif
