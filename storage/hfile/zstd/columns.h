/* Matches for serialized cells of any widths: each part of a cell is compared with the same part of
 * the last cell of its column, and its row with that of the cell before. */
#ifndef STORAGE_HFILE_ZSTD_COLUMNS_H
#define STORAGE_HFILE_ZSTD_COLUMNS_H

#include "storage/hfile/zstd/frame.h"

/* As frame_append. Bytes that are not cells are taken too, but hardly shrink. */
bool columns_compress(slice plain, frame_scratch *scratch, buffer *out);

#endif
