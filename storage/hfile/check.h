/* Checks every byte of an HFile that hbload wrote, and that each part agrees with the others. Any
 * thread may call. A fault is ERROR_DATA, and names the file. */
#ifndef STORAGE_HFILE_CHECK_H
#define STORAGE_HFILE_CHECK_H

#include "storage/hfile/tally.h"

/* One of `parts` even stretches of the data blocks: checksums, the order of cells, their index keys
 * and their Bloom bits. Adds its cells to `found`. */
bool hfile_check_cells(const char *path, size_t part, size_t parts, tally *found, error *err);

/* All the rest, given the cells of every part: the chain of blocks, the index, the Bloom filter's
 * chunks, the file info, the trailer, and what was recorded when the file was written. */
bool hfile_check_frame(const char *path, const tally *cells, const char *family,
                       const hfile_summary *recorded, uint64_t *blocks, error *err);

#endif
