#include "storage/hfile/index_writer.h"

#include <stdlib.h>

#include "storage/hfile/wire.h"
#include "storage/key_value.h"

/* However long the keys are, each level is this many times smaller than the one below. */
enum { NODE_ENTRIES_MIN = 8 };

void index_key_append(buffer *out, slice before, slice first)
{
    const slice row = key_row(first);
    const slice row_before = key_row(before);
    size_t shared = 0;
    while (shared < row.len && shared < row_before.len && row.ptr[shared] == row_before.ptr[shared])
        shared++;
    if (shared == row.len) {
        buffer_append(out, first);
        return;
    }
    const cell separator = cell_first_on_row(slice_of(row.ptr, shared + 1));
    key_append(out, &separator);
}

static bool is_full(const index_writer *self, const entry_list *list)
{
    return list->bytes.len >= self->node_size && list->count >= NODE_ENTRIES_MIN;
}

/* Writes the entries as a block below the root, lists it in `parent`, and clears them. */
static bool write_node(index_writer *self, block_sink *sink, block_type type, entry_list *node,
                       entry_list *parent, error *err)
{
    buffer *const out = &self->scratch;
    index_entry entry;
    out->len = 0;
    append_be32(out, node->count);
    append_be32(out, 0);
    size_t end = 0;
    for (slice in = buffer_slice(&node->bytes); take_root_entry(&in, &entry);) {
        end += INDEX_PLACE_SIZE + entry.key.len;
        append_be32(out, (uint32_t)end);
    }
    index_entry own = {0};
    for (slice in = buffer_slice(&node->bytes); take_root_entry(&in, &entry);) {
        append_be64(out, entry.block.offset);
        append_be32(out, entry.block.size);
        buffer_append(out, entry.key);
        if (!own.key.ptr)
            own.key = entry.key;
    }
    if (!block_sink_write(sink, type, buffer_slice(out), &own.block, err))
        return false;
    entry_list_add(parent, own);
    entry_list_clear(node);
    return true;
}

static bool write_leaf(index_writer *self, block_sink *sink, error *err)
{
    const size_t number = self->leaves.count;
    self->leaf_counts = array_grow(self->leaf_counts, number, sizeof *self->leaf_counts);
    self->leaf_counts[number] = self->leaf.count;
    return write_node(self, sink, BLOCK_LEAF_INDEX, &self->leaf, &self->leaves, err);
}

bool index_writer_add(index_writer *self, block_sink *sink, index_entry entry, error *err)
{
    if (is_full(self, &self->leaf) && !write_leaf(self, sink, err))
        return false;
    entry_list_add(&self->leaf, entry);
    self->data_blocks++;
    return true;
}

/* The leaf and the entry of the middle data block, where HBase splits the region. */
static void append_mid_key(const index_writer *self, buffer *out)
{
    uint64_t middle = (self->data_blocks - 1) / 2;
    slice in = buffer_slice(&self->leaves.bytes);
    index_entry leaf;
    for (size_t at = 0; take_root_entry(&in, &leaf) && middle >= self->leaf_counts[at]; at++)
        middle -= self->leaf_counts[at];
    append_be64(out, leaf.block.offset);
    append_be32(out, leaf.block.size);
    append_be32(out, (uint32_t)middle);
}

/* Moves the entries of `top` into intermediate blocks, and replaces them with entries for those. */
static bool add_level(index_writer *self, block_sink *sink, entry_list *top, error *err)
{
    entry_list below = *top;
    *top = (entry_list){0};
    bool ok = true;
    index_entry entry;
    for (slice in = buffer_slice(&below.bytes); ok && take_root_entry(&in, &entry);) {
        entry_list_add(&self->leaf, entry);
        if (is_full(self, &self->leaf) || !in.len)
            ok = write_node(self, sink, BLOCK_INTERMEDIATE_INDEX, &self->leaf, top, err);
    }
    buffer_free(&below.bytes);
    return ok;
}

static bool write_root(block_sink *sink, const entry_list *root, trailer *summary, error *err)
{
    summary->root_offset = sink->offset;
    summary->root_count = root->count;
    return block_sink_write(sink, BLOCK_ROOT_INDEX, buffer_slice(&root->bytes), NULL, err);
}

bool index_writer_finish(index_writer *self, block_sink *sink, trailer *summary, error *err)
{
    summary->index_levels = 1;
    if (!self->leaves.count)
        return write_root(sink, &self->leaf, summary, err);
    if (!write_leaf(self, sink, err))
        return false;
    buffer mid_key = {0};
    append_mid_key(self, &mid_key);
    bool ok = true;
    for (summary->index_levels = 2; ok && is_full(self, &self->leaves); summary->index_levels++)
        ok = add_level(self, sink, &self->leaves, err);
    buffer_append(&self->leaves.bytes, buffer_slice(&mid_key));
    buffer_free(&mid_key);
    return ok && write_root(sink, &self->leaves, summary, err);
}

void index_writer_free(index_writer *self)
{
    buffer_free(&self->leaf.bytes);
    buffer_free(&self->leaves.bytes);
    buffer_free(&self->scratch);
    free(self->leaf_counts);
}
