/* A position in a file's index: one block of each level, from the root down to a data block. */
#ifndef STORAGE_HFILE_INDEX_PATH_H
#define STORAGE_HFILE_INDEX_PATH_H

#include "storage/hfile/index.h"
#include "storage/hfile/trailer.h"

typedef struct {
    index_node node;
    uint64_t offset; /* of the block in `node`, if that has entries */
    size_t at;
} index_level;

/* Zeroed but for the first three fields, it is ready. The file has at least one cell. */
typedef struct {
    block_source *source;
    const trailer *summary;
    uint64_t *blocks_read;
    index_level levels[INDEX_LEVELS_MAX];
    slice mid_key; /* what follows the root's entries */
} index_path;

/* To the last block whose key is at or before `key`, else the first; with NULL, to the last. */
bool index_path_seek(index_path *self, const cell *key, error *err);
/* To the next block or the one before. At either end it stays, and `*moved` is false. */
bool index_path_step(index_path *self, bool forward, bool *moved, error *err);
/* The entry of the data block, after a seek or step that succeeded. */
const index_entry *index_path_entry(const index_path *self);
void index_path_free(index_path *self);

#endif
