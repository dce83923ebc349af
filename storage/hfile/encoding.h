/* The payload of a data block, in each encoding. Writer and reader both work on plain cells, as
 * key_value.h lays them out, and convert a whole block at a time. */
#ifndef STORAGE_HFILE_ENCODING_H
#define STORAGE_HFILE_ENCODING_H

#include "storage/hfile/block.h"
#include "storage/key_value.h"

/* How a file stores its cells. Only HBase's own have tags or mvcc numbers, which we pass over. */
typedef struct {
    encoding_kind encoding;
    bool has_tags;
    bool has_mvcc;
} cell_format;

/* As HBase spells them, by enum value; the list ends with NULL. */
extern const char *const hbase_encoding_names[];

block_type encoding_block_type(encoding_kind encoding);
/* The payload for a block of plain cells: either those, or the new contents of `scratch`. */
slice encoding_apply(encoding_kind encoding, slice cells, buffer *scratch);

/* A data block whose cells have all been checked to lie within it. Zeroed, it is empty. */
typedef struct {
    buffer bytes;
    uint32_t *starts;
    size_t count;
    size_t capacity;
    buffer spare;
} cell_block;

/* Decodes the untrusted payload in `bytes`. False, leaving no cells, if it is malformed or empty.
 */
bool cell_block_decode(cell_block *self, cell_format format);
void cell_block_free(cell_block *self);

static inline const uint8_t *cell_block_at(const cell_block *self, size_t index)
{
    return self->bytes.ptr + self->starts[index];
}

#endif
