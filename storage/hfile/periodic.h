/* Writes a zstd frame in which every match is at one distance. Rows of fixed-width values repeat
 * most of their bytes exactly one row further on, so for them this needs no search, and it beats
 * libzstd's fast levels in both time and size. For other data it does poorly; the caller compares.
 */
#ifndef STORAGE_HFILE_PERIODIC_H
#define STORAGE_HFILE_PERIODIC_H

#include "base/buffer.h"

/* The sizes of input that both functions take. */
enum { PERIODIC_SIZE_MIN = 4096, PERIODIC_SIZE_MAX = 128 * 1024 };

/* The distance at which most bytes repeat, in a sample. */
size_t periodic_find_period(slice plain);
/* Appends a frame that is smaller than `plain`; or else nothing, and is false. */
bool periodic_compress(slice plain, size_t period, buffer *scratch, buffer *out);

#endif
