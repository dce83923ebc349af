#include "storage/hfile/index.h"

#include <stdlib.h>

#include "storage/hfile/wire.h"
#include "storage/key_value.h"

void entry_list_add(entry_list *self, index_entry entry)
{
    append_be64(&self->bytes, entry.block.offset);
    append_be32(&self->bytes, entry.block.size);
    append_sized(&self->bytes, entry.key);
    self->count++;
}

void entry_list_clear(entry_list *self)
{
    self->bytes.len = 0;
    self->count = 0;
}

static bool take_place(slice *in, block_place *place)
{
    return take_be64(in, &place->offset) && take_be32(in, &place->size);
}

bool take_root_entry(slice *in, index_entry *entry)
{
    return take_place(in, &entry->block) && take_sized(in, &entry->key);
}

bool block_run_add(block_run *self, block_type type, codec compression, slice payload, slice key,
                   error *err)
{
    const size_t start = self->blocks.len;
    if (!block_build(&self->blocks, type, compression, payload, err))
        return false;
    const block_place place = {start, (uint32_t)(self->blocks.len - start)};
    entry_list_add(&self->entries, (index_entry){place, key});
    return true;
}

void block_run_clear(block_run *self)
{
    self->blocks.len = 0;
    entry_list_clear(&self->entries);
}

void block_run_free(block_run *self)
{
    buffer_free(&self->blocks);
    buffer_free(&self->entries.bytes);
}

static bool make_room(index_node *self, uint64_t count)
{
    if (!count || count > self->payload.len / INDEX_PLACE_SIZE)
        return false;
    self->entries = memory_resize(self->entries, count, sizeof *self->entries);
    return true;
}

bool index_node_parse(index_node *self)
{
    self->count = 0;
    slice in = buffer_slice(&self->payload);
    uint32_t count;
    slice starts;
    if (!take_be32(&in, &count) || !make_room(self, count) ||
        !take_slice(&in, 4 * ((size_t)count + 1), &starts) || get_be32(starts.ptr) != 0)
        return false;
    for (size_t at = 0; at < count; at++) {
        const uint32_t size = get_be32(starts.ptr + 4 * at + 4) - get_be32(starts.ptr + 4 * at);
        index_entry *const entry = &self->entries[at];
        if (!take_slice(&in, size, &entry->key) || !take_place(&entry->key, &entry->block))
            return false;
    }
    self->count = count;
    return true;
}

bool index_node_parse_root(index_node *self, slice *in, uint64_t count)
{
    self->count = 0;
    if (!make_room(self, count))
        return false;
    for (size_t at = 0; at < count; at++)
        if (!take_root_entry(in, &self->entries[at]))
            return false;
    self->count = count;
    return true;
}

size_t index_node_rank(const index_node *self, const cell *key)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (key_compare(self->entries[middle].key, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool index_node_has_cell_keys(const index_node *self)
{
    for (size_t at = 0; at < self->count; at++)
        if (!key_is_whole(self->entries[at].key))
            return false;
    return true;
}

void index_node_free(index_node *self)
{
    buffer_free(&self->payload);
    free(self->entries);
    *self = (index_node){0};
}
