/* Indexes give, for each block below them, its place and a key at or before its first:
 *   root  := (offset:i64 size:i32 key_size:vlong key)*            the trailer has the count
 *   other := count:i32 start:i32{count + 1} (offset:i64 size:i32 key){count}
 * Bloom chunks are listed in the form of a root. */
#ifndef STORAGE_HFILE_INDEX_H
#define STORAGE_HFILE_INDEX_H

#include "storage/hfile/block.h"

enum { INDEX_PLACE_SIZE = 12, MID_KEY_SIZE = INDEX_PLACE_SIZE + 4, INDEX_LEVELS_MAX = 16 };

typedef struct {
    block_place block;
    slice key;
} index_entry;

/* Entries being gathered, in the form of a root. Zeroed, it is empty. */
typedef struct {
    buffer bytes;
    uint32_t count;
} entry_list;

void entry_list_add(entry_list *self, index_entry entry);
void entry_list_clear(entry_list *self);
bool take_root_entry(slice *in, index_entry *entry);

/* Built blocks that await their place in a file, and an entry for each, counted from the first. */
typedef struct {
    buffer blocks;
    entry_list entries;
} block_run;

bool block_run_add(block_run *self, block_type type, codec compression, slice payload, slice key,
                   error *err);
void block_run_clear(block_run *self);
void block_run_free(block_run *self);

/* An index block that has been read. Zeroed, it is empty. */
typedef struct {
    buffer payload;
    index_entry *entries; /* their keys lie in the payload */
    size_t count;
} index_node;

/* Both leave the node without entries if its payload is malformed or has none. */
bool index_node_parse(index_node *self);
/* `in` lies within the payload, and is left with what follows the entries. */
bool index_node_parse_root(index_node *self, slice *in, uint64_t count);
/* How many entries have a key at or before `key`. Their keys are those of cells. */
size_t index_node_rank(const index_node *self, const cell *key);
bool index_node_has_cell_keys(const index_node *self);
void index_node_free(index_node *self);

#endif
