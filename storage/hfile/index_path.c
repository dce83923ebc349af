#include "storage/hfile/index_path.h"

static bool read_root(index_path *self, error *err)
{
    index_node *const root = &self->levels[0].node;
    if (root->count)
        return true;
    block_place place = {.offset = self->summary->root_offset};
    if (!block_read_unsized(self->source, BLOCK_ROOT_INDEX, &place, &root->payload, err))
        return false;
    ++*self->blocks_read;
    self->mid_key = buffer_slice(&root->payload);
    if (index_node_parse_root(root, &self->mid_key, self->summary->root_count) &&
        index_node_has_cell_keys(root) && self->mid_key.len <= MID_KEY_SIZE)
        return true;
    root->count = 0;
    return block_damaged(self->source, BLOCK_ROOT_INDEX, place.offset, "is malformed", err);
}

static const index_entry *entry_at(const index_path *self, size_t depth)
{
    return &self->levels[depth].node.entries[self->levels[depth].at];
}

/* The block that the level above points at. */
static bool read_level(index_path *self, size_t depth, error *err)
{
    if (!depth)
        return read_root(self, err);
    index_level *const level = &self->levels[depth];
    const block_place place = entry_at(self, depth - 1)->block;
    if (level->node.count && level->offset == place.offset)
        return true;
    const block_type type =
        depth + 1 == self->summary->index_levels ? BLOCK_LEAF_INDEX : BLOCK_INTERMEDIATE_INDEX;
    level->node.count = 0;
    if (!block_read(self->source, type, place, &level->node.payload, err))
        return false;
    ++*self->blocks_read;
    level->offset = place.offset;
    if (index_node_parse(&level->node) && index_node_has_cell_keys(&level->node))
        return true;
    level->node.count = 0;
    return block_damaged(self->source, type, place.offset, "is malformed", err);
}

bool index_path_seek(index_path *self, const cell *key, error *err)
{
    for (size_t depth = 0; depth < self->summary->index_levels; depth++) {
        if (!read_level(self, depth, err))
            return false;
        index_level *const level = &self->levels[depth];
        const size_t rank = key ? index_node_rank(&level->node, key) : level->node.count;
        level->at = rank ? rank - 1 : 0;
    }
    return true;
}

static bool can_step(const index_level *level, bool forward)
{
    return forward ? level->at + 1 < level->node.count : level->at > 0;
}

bool index_path_step(index_path *self, bool forward, bool *moved, error *err)
{
    size_t depth = self->summary->index_levels;
    while (depth && !can_step(&self->levels[depth - 1], forward))
        depth--;
    *moved = depth > 0;
    if (!*moved)
        return true;
    const uint64_t from = index_path_entry(self)->block.offset;
    index_level *const turning = &self->levels[depth - 1];
    turning->at = forward ? turning->at + 1 : turning->at - 1;
    for (; depth < self->summary->index_levels; depth++) {
        if (!read_level(self, depth, err))
            return false;
        self->levels[depth].at = forward ? 0 : self->levels[depth].node.count - 1;
    }
    /* An index that led back to a block could keep a scan going for ever. */
    const uint64_t to = index_path_entry(self)->block.offset;
    if (forward ? to <= from : to >= from)
        return block_damaged(self->source, BLOCK_DATA, to, "is out of order in the index", err);
    return true;
}

const index_entry *index_path_entry(const index_path *self)
{
    return entry_at(self, self->summary->index_levels - 1);
}

void index_path_free(index_path *self)
{
    for (size_t depth = 0; depth < INDEX_LEVELS_MAX; depth++)
        index_node_free(&self->levels[depth].node);
}
