/* HBase's FAST_DIFF encoding of a data block, after the encoding's id. */
#ifndef STORAGE_HFILE_FAST_DIFF_H
#define STORAGE_HFILE_FAST_DIFF_H

#include "storage/hfile/encoding.h"

/* Appends to `out`. The cells, one or more, are of one family. */
void fast_diff_encode(slice cells, buffer *out);
/* Replaces the contents of `out` with plain cells, without tags or mvcc numbers. */
bool fast_diff_decode(slice encoded, cell_format format, buffer *out);

#endif
