/* An encoded payload starts with its encoding's id:i16.
 *   row_index_v1 := id cell+ row_count:i32 row_start:i32+ cells_size:i32
 * where the starts count from the first cell. */
#include "storage/hfile/encoding.h"

#include <stdlib.h>

#include "storage/hfile/fast_diff.h"
#include "storage/hfile/wire.h"

enum { ID_SIZE = 2 };

const char *const hbase_encoding_names[] = {"NONE", "FAST_DIFF", "ROW_INDEX_V1", NULL};
static const uint16_t ids[] = {[ENCODING_FAST_DIFF] = 4, [ENCODING_ROW_INDEX_V1] = 7};

block_type encoding_block_type(encoding_kind encoding)
{
    return encoding == ENCODING_NONE ? BLOCK_DATA : BLOCK_ENCODED_DATA;
}

static void row_index_encode(slice cells, buffer *out)
{
    buffer_append(out, cells);
    const size_t count_at = out->len;
    append_be32(out, 0);
    uint32_t row_count = 0;
    slice last_row = {0};
    for (size_t at = 0; at < cells.len; at += cell_size(cells.ptr + at)) {
        const slice row = key_row(cell_key(cells.ptr + at));
        if (slice_equal(row, last_row))
            continue;
        append_be32(out, (uint32_t)at);
        row_count++;
        last_row = row;
    }
    put_be32(out->ptr + count_at, row_count);
    append_be32(out, (uint32_t)cells.len);
}

slice encoding_apply(encoding_kind encoding, slice cells, buffer *scratch)
{
    if (encoding == ENCODING_NONE)
        return cells;
    scratch->len = 0;
    buffer_commit(scratch, put_be16(buffer_reserve(scratch, ID_SIZE), ids[encoding]));
    if (encoding == ENCODING_FAST_DIFF)
        fast_diff_encode(cells, scratch);
    else
        row_index_encode(cells, scratch);
    return buffer_slice(scratch);
}

static bool skip_extras(slice *in, cell_format format)
{
    slice tags;
    uint64_t mvcc;
    if (format.has_tags && !(take_slice(in, 2, &tags) && take_slice(in, get_be16(tags.ptr), &tags)))
        return false;
    return !format.has_mvcc || take_vlong(in, &mvcc);
}

/* `cells` lies within the block's bytes. */
static bool find_cells(cell_block *self, slice cells, cell_format format)
{
    const bool has_extras = format.has_tags || format.has_mvcc;
    const uint8_t *const base = self->bytes.ptr;
    const uint8_t *const end = cells.ptr + cells.len;
    size_t count = 0;
    for (const uint8_t *at = cells.ptr; at < end;) {
        const size_t left = (size_t)(end - at);
        if (left < CELL_HEADER_SIZE || cell_size(at) > left || !key_is_whole(cell_key(at)))
            return false;
        const size_t size = cell_size(at);
        if (count == self->capacity) {
            self->capacity = size_max(256, count * 2);
            self->starts = memory_resize(self->starts, self->capacity, sizeof *self->starts);
        }
        self->starts[count++] = (uint32_t)(at - base);
        at += size;
        if (has_extras) {
            slice rest = slice_of(at, left - size);
            if (!skip_extras(&rest, format))
                return false;
            at = rest.ptr;
        }
    }
    self->count = count;
    return count > 0;
}

bool cell_block_decode(cell_block *self, cell_format format)
{
    self->count = 0;
    slice payload = buffer_slice(&self->bytes);
    if (format.encoding == ENCODING_NONE)
        return find_cells(self, payload, format);
    slice id;
    if (!take_slice(&payload, ID_SIZE, &id) || get_be16(id.ptr) != ids[format.encoding])
        return false;
    if (format.encoding == ENCODING_ROW_INDEX_V1) {
        slice cells;
        return payload.len >= 4 &&
               take_slice(&payload, get_be32(payload.ptr + payload.len - 4), &cells) &&
               find_cells(self, cells, format);
    }
    if (!fast_diff_decode(payload, format, &self->spare))
        return false;
    const buffer decoded = self->spare;
    self->spare = self->bytes;
    self->bytes = decoded;
    return find_cells(self, buffer_slice(&decoded), (cell_format){0});
}

void cell_block_free(cell_block *self)
{
    buffer_free(&self->bytes);
    buffer_free(&self->spare);
    free(self->starts);
    *self = (cell_block){0};
}
