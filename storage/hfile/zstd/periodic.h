/* Matches for rows of one width: most bytes equal those exactly one row earlier. */
#ifndef STORAGE_HFILE_ZSTD_PERIODIC_H
#define STORAGE_HFILE_ZSTD_PERIODIC_H

#include "storage/hfile/zstd/frame.h"

/* The distance at which most bytes repeat, in a sample. */
size_t periodic_find_period(slice plain);
/* As frame_append. */
bool periodic_compress(slice plain, size_t period, frame_scratch *scratch, buffer *out);

#endif
