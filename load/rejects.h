/* Bad rows: counted against --max-rejects, and written as CSV that can be corrected and loaded
 * again with the same mapping. Each relation has a file of its own. Safe from any thread. */
#ifndef LOAD_REJECTS_H
#define LOAD_REJECTS_H

#include "load/job.h"

typedef struct rejects rejects;

rejects *rejects_open(job *owner, error *err);
/* Gives the files their names, and lists them in the job's result. After a job that failed for
 * another reason, or that named no file, closing without this leaves none behind. */
bool rejects_finish(rejects *self, error *err);
/* Finishes the files of a load that is `ok` so far, so that they are safe before the commit; and of
 * one that failed, if its bad rows were the cause and the user named a file. Then NULL will do. */
bool rejects_conclude(rejects *self, bool ok, error *err);
void rejects_close(rejects *self); /* accepts NULL */

typedef bool reject_taker(void *context, size_t relation, row_place place, const row_flaw *flaw,
                          slice line, error *err);
/* Hands the rows to `take`, one at a time, instead of writing them. */
void rejects_divert(rejects *self, reject_taker *take, void *context);

/* Appends a row's values as the start of its line. */
void rejects_format_row(const source_options *options, const row_batch *batch, size_t row,
                        buffer *line);
/* Fails only on I/O. The flaw's own record, if it has one, stands in for `line`. */
bool rejects_add(rejects *self, size_t relation, row_place place, const row_flaw *flaw, slice line,
                 error *err);

/* Past the limit, fails with the earliest bad row seen so far. */
bool rejects_check_limit(rejects *self, error *err);
/* Whether a row at this place would come before all the bad rows seen so far. */
bool rejects_all_follow(rejects *self, size_t relation, row_place place);
bool rejects_over_limit(const rejects *self);

#endif
