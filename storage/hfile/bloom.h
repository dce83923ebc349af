/* HBase's compound Bloom filter: chunks of bits, each for a stretch of keys, and a meta block:
 *   meta := 3:i32 chunk_bytes:i64 hash_count:i32 hash_type:i32 keys:i64 max_keys:i64
 *           chunk_count:i32 comparator_size:vlong comparator root_entry*
 * A probe asks the last chunk whose first key is at or before it. Chunks may have any size, so each
 * segment makes its own; one that starts inside a row repeats that row's key. */
#ifndef STORAGE_HFILE_BLOOM_H
#define STORAGE_HFILE_BLOOM_H

#include "storage/hfile/bloom_hash.h"
#include "storage/hfile/index.h"

/* As HBase spells them, by enum value; the list ends with NULL. */
extern const char *const hbase_bloom_names[];

/* What is hashed for a column: the row itself, or a key that is built in `scratch`. */
slice bloom_key(bloom_kind kind, slice row, slice qualifier, buffer *scratch);

/* Makes the chunks of one segment. Zeroed but for the first two fields, it is ready. */
typedef struct {
    bloom_kind kind;
    codec compression;
    block_run chunks;
    uint64_t keys; /* in those */
    buffer hashes; /* of the chunk to come */
    buffer first_key;
    buffer scratch;
} bloom_builder;

/* Takes the serialized cells at these starts: one for each row or column, as the kind requires. */
bool bloom_builder_add(bloom_builder *self, const uint8_t *cells, const uint32_t *starts,
                       size_t count, error *err);
bool bloom_builder_flush(bloom_builder *self, error *err);
void bloom_builder_free(bloom_builder *self);

void bloom_meta_append(buffer *out, bloom_kind kind, const entry_list *chunks, uint64_t chunk_bytes,
                       uint64_t keys);

/* Asks a file's filter, holding one chunk at a time. */
typedef struct {
    bloom_kind kind; /* BLOOM_NONE if it has a hash that we lack, and then holds every key */
    uint32_t hash_count;
    uint64_t chunk_bytes;
    uint64_t keys;
    index_node chunks;
    size_t held; /* which chunk is in `bits`, if those are not empty */
    buffer bits;
    buffer scratch;
} bloom_filter;

/* Reads the meta block at `offset` into a zeroed filter, which needs freeing even on failure. */
bool bloom_filter_read(bloom_filter *self, block_source *source, bloom_kind kind, uint64_t offset,
                       error *err);
bool bloom_filter_ask(bloom_filter *self, block_source *source, slice row, slice qualifier,
                      bool *may_hold, error *err);
void bloom_filter_free(bloom_filter *self);

#endif
