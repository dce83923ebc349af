/* Builds the index of a file's data blocks. Leaves are written as they fill, so it holds one leaf
 * and an entry for each earlier one. */
#ifndef STORAGE_HFILE_INDEX_WRITER_H
#define STORAGE_HFILE_INDEX_WRITER_H

#include "storage/hfile/index.h"
#include "storage/hfile/trailer.h"

/* Zeroed but for the first field, it is ready. */
typedef struct {
    size_t node_size; /* a block is full at this size */
    entry_list leaf;
    entry_list leaves;
    uint32_t *leaf_counts;
    uint64_t data_blocks;
    buffer scratch;
} index_writer;

/* Appends a short key that follows `before`, and does not follow `first`. A key that opens a row
 * sorts before the whole row, so that a seek to the row need not read the block before. */
void index_key_append(buffer *out, slice before, slice first);

bool index_writer_add(index_writer *self, block_sink *sink, index_entry entry, error *err);
/* Writes the rest, the root last, and fills in the trailer's account of the index. */
bool index_writer_finish(index_writer *self, block_sink *sink, trailer *summary, error *err);
void index_writer_free(index_writer *self);

#endif
