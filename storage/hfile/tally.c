#include "storage/hfile/tally.h"

#include "base/wide_vectors.h"
#include "storage/digest_inline.h"
#include "storage/key_value.h"

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

tally tally_empty(void)
{
    return (tally){
        .min_timestamp = INT64_MAX, .max_timestamp = INT64_MIN, .earliest_put = INT64_MAX};
}

static void add_marker(tally *self, uint8_t type, int64_t timestamp)
{
    self->delete_markers++;
    self->family_markers += type == CELL_DELETE_FAMILY || type == CELL_DELETE_FAMILY_VERSION;
    self->masks_older |= type == CELL_DELETE_FAMILY || type == CELL_DELETE_COLUMN;
    self->min_timestamp = earlier(self->min_timestamp, timestamp);
}

/* A pass over a finished block: hashing a cell just after its many small stores would stall. */
WITH_WIDE_VECTORS void tally_add_cells(tally *self, slice cells)
{
    tally part = tally_empty();
    for (const uint8_t *at = cells.ptr; at < cells.ptr + cells.len; at += cell_size(at)) {
        const slice key = cell_key(at);
        const int64_t timestamp = (int64_t)get_be64(key.ptr + key.len - KEY_TAIL_SIZE);
        const uint8_t type = key.ptr[key.len - 1];
        part.cells++;
        part.key_bytes += key.len;
        part.max_timestamp = later(part.max_timestamp, timestamp);
        if (type == CELL_PUT)
            part.earliest_put = earlier(part.earliest_put, timestamp);
        else
            add_marker(self, type, timestamp);
        digest_add(&part.digest, digest_of_bytes_inline(slice_of(at, cell_size(at))));
    }
    part.min_timestamp = part.earliest_put;
    part.value_bytes = cells.len - part.cells * CELL_HEADER_SIZE - part.key_bytes;
    tally_add(self, &part);
}

void tally_add(tally *self, const tally *part)
{
    self->cells += part->cells;
    self->delete_markers += part->delete_markers;
    self->family_markers += part->family_markers;
    self->masks_older |= part->masks_older;
    self->key_bytes += part->key_bytes;
    self->value_bytes += part->value_bytes;
    self->min_timestamp = earlier(self->min_timestamp, part->min_timestamp);
    self->max_timestamp = later(self->max_timestamp, part->max_timestamp);
    self->earliest_put = earlier(self->earliest_put, part->earliest_put);
    digest_add(&self->digest, part->digest);
}

hfile_summary tally_summary(const tally *self, slice first_key, slice last_key, uint64_t bytes)
{
    return (hfile_summary){
        .cells = self->cells,
        .delete_markers = self->delete_markers,
        .bytes = bytes,
        .digest = self->digest,
        .first_row = key_row(first_key),
        .last_row = key_row(last_key),
        .min_timestamp = self->min_timestamp,
        .max_timestamp = self->max_timestamp,
    };
}
