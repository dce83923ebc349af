#include "storage/hfile/segment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "storage/hfile/encoding.h"
#include "storage/hfile/index_writer.h"

hfile_segment *hfile_segment_open(const family_settings *family)
{
    hfile_segment *const self = memory_zeroed(1, sizeof *self);
    self->family = *family;
    self->family.name = string_copy(family->name);
    self->family_name = slice_from_string(self->family.name);
    if (!family->block_size)
        self->family.block_size = DEFAULT_BLOCK_SIZE;
    self->bloom.kind = family->bloom;
    self->bloom.compression = (codec){family->compression, family->level, NULL};
    segment_clear(self);
    return self;
}

void segment_clear(hfile_segment *self)
{
    self->last_key = (slice){0};
    self->cells = tally_empty();
    block_run_clear(&self->data);
    block_run_clear(&self->bloom.chunks);
    self->bloom.keys = 0;
}

static bool build_block(hfile_segment *self, error *err)
{
    const slice cells = buffer_slice(&self->pending);
    slice key = cell_key(cells.ptr);
    if (self->data.entries.count) {
        self->index_key.len = 0;
        index_key_append(&self->index_key, buffer_slice(&self->built_key), key);
        key = buffer_slice(&self->index_key);
    }
    buffer_assign(&self->built_key, self->last_key);
    self->last_key = buffer_slice(&self->built_key);
    tally_add_cells(&self->cells, cells);
    self->pending.len = 0;
    const family_settings *const family = &self->family;
    return block_run_add(&self->data, encoding_block_type(family->encoding),
                         (codec){family->compression, family->level, &self->history},
                         encoding_apply(family->encoding, cells, &self->encoded), key, err);
}

bool segment_check_order(slice before, const cell *next, error *err)
{
    if (key_compare(before, next) < 0)
        return true;
    const cell last = key_parse(before);
    return error_set(err, ERROR_DATA,
                     "cells are out of order: row \"%s\", column \"%s\" at %" PRId64
                     " does not follow row \"%s\", column \"%s\" at %" PRId64,
                     clip_binary(next->row).text, clip_binary(next->qualifier).text,
                     next->timestamp, clip_binary(last.row).text, clip_binary(last.qualifier).text,
                     last.timestamp);
}

static inline bool is_storable(const cell *next)
{
    return next->row.len - 1 < ROW_KEY_MAX && next->timestamp >= 0 &&
           next->qualifier.len + next->value.len <= HFILE_CELL_MAX;
}

static bool refuse(const cell *next, error *err)
{
    return error_set(err, ERROR_DATA,
                     "cannot store a cell of row \"%s\" (%zu bytes; 1 to %d are allowed) with the "
                     "timestamp %" PRId64 " (0 or more) and %zu bytes (at most %d)",
                     clip_binary(next->row).text, next->row.len, ROW_KEY_MAX, next->timestamp,
                     next->qualifier.len + next->value.len, HFILE_CELL_MAX);
}

bool hfile_segment_add(hfile_segment *self, const cell *next, error *err)
{
    if (!is_storable(next))
        return refuse(next, err);
    cell own = *next;
    own.family = self->family_name;

    bool new_bloom_key = self->bloom.kind != BLOOM_NONE;
    if (self->last_key.len && slice_compare(key_row(self->last_key), own.row) >= 0) {
        if (!segment_check_order(self->last_key, &own, err))
            return false;
        new_bloom_key = self->bloom.kind == BLOOM_ROWCOL &&
                        !slice_equal(key_parse(self->last_key).qualifier, own.qualifier);
    }
    const size_t start = self->pending.len;
    cell_append(&self->pending, &own);
    self->last_key = slice_of(self->pending.ptr + start + CELL_HEADER_SIZE, key_size(&own));

    if (new_bloom_key && !bloom_builder_add(&self->bloom, own.row, own.qualifier, err))
        return false;
    return self->pending.len < self->family.block_size || build_block(self, err);
}

bool hfile_segment_seal(hfile_segment *self, error *err)
{
    return (!self->pending.len || build_block(self, err)) && bloom_builder_flush(&self->bloom, err);
}

size_t hfile_segment_size(const hfile_segment *self)
{
    return self->pending.len + self->data.blocks.len + self->data.entries.bytes.len +
           self->bloom.hashes.len + self->bloom.chunks.blocks.len;
}

void hfile_segment_close(hfile_segment *self)
{
    if (!self)
        return;
    free((char *)self->family.name);
    buffer_free(&self->pending);
    block_run_free(&self->data);
    buffer_free(&self->built_key);
    bloom_builder_free(&self->bloom);
    buffer_free(&self->index_key);
    buffer_free(&self->encoded);
    free(self);
}
