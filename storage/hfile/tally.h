/* What the file info and the manifest say of a file's cells. Tallies of its parts add up. */
#ifndef STORAGE_HFILE_TALLY_H
#define STORAGE_HFILE_TALLY_H

#include "storage/hfile/writer.h"

typedef struct {
    uint64_t cells;
    uint64_t delete_markers;
    uint64_t family_markers;
    bool masks_older; /* some marker hides every timestamp up to its own */
    uint64_t key_bytes;
    uint64_t value_bytes;
    int64_t min_timestamp;
    int64_t max_timestamp;
    int64_t earliest_put;
    digest digest;
} tally;

tally tally_empty(void);
/* Whole plain cells, one after another. */
void tally_add_cells(tally *self, slice cells);
void tally_add(tally *self, const tally *part);
/* The summary borrows its rows from the keys. */
hfile_summary tally_summary(const tally *self, slice first_key, slice last_key, uint64_t bytes);

#endif
