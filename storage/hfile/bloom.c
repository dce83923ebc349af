#include "storage/hfile/bloom.h"

#include "storage/hfile/wire.h"
#include "storage/key_value.h"

enum { META_VERSION = 3, HASH_MURMUR = 1, HASH_COUNT_MAX = 64 };
/* Few enough that a chunk's bits stay in the first-level cache, and that a get reads little. */
enum { CHUNK_KEYS_MAX = 24576 };
/* Double hashing does poorly in a handful of bits. */
enum { CHUNK_SPARE_BYTES = 16 };

const char *const hbase_bloom_names[] = {"ROW", "ROWCOL", "NONE", NULL};

/* Just under HBase's own error rates: 1% for rows, and half that for columns, which it asks twice.
 */
static const struct {
    uint32_t hash_count;
    size_t bits_per_key;
    const char *comparator;
} shapes[] = {
    [BLOOM_ROW] = {7, 10, ""},
    [BLOOM_ROWCOL] = {8, 12, "org.apache.hadoop.hbase.CellComparatorImpl"},
};

slice bloom_key(bloom_kind kind, slice row, slice qualifier, buffer *scratch)
{
    if (kind == BLOOM_ROW)
        return row;
    cell column = cell_first_on_row(row);
    column.qualifier = qualifier;
    scratch->len = 0;
    key_append(scratch, &column);
    return buffer_slice(scratch);
}

static inline slice key_of_cell(bloom_builder *self, const uint8_t *start)
{
    const cell column = key_parse(cell_key(start));
    return bloom_key(self->kind, column.row, column.qualifier, &self->scratch);
}

static void add_hashes(bloom_builder *self, const uint8_t *cells, const uint32_t *starts,
                       size_t count)
{
    bloom_hash *const hashes = (void *)buffer_reserve(&self->hashes, count * sizeof *hashes);
    self->hashes.len += count * sizeof *hashes;
    if (self->kind == BLOOM_ROW) {
        bloom_hash_rows(cells, starts, count, hashes);
        return;
    }
    for (size_t at = 0; at < count; at++)
        hashes[at] = bloom_hash_of(key_of_cell(self, cells + starts[at]));
}

bool bloom_builder_add(bloom_builder *self, const uint8_t *cells, const uint32_t *starts,
                       size_t count, error *err)
{
    while (count && self->kind != BLOOM_NONE) {
        const size_t room = CHUNK_KEYS_MAX - self->hashes.len / sizeof(bloom_hash);
        const size_t taken = size_min(count, room);
        if (!self->hashes.len)
            buffer_assign(&self->first_key, key_of_cell(self, cells + starts[0]));
        add_hashes(self, cells, starts, taken);
        if (taken == room && !bloom_builder_flush(self, err))
            return false;
        starts += taken;
        count -= taken;
    }
    return true;
}

bool bloom_builder_flush(bloom_builder *self, error *err)
{
    const size_t keys = self->hashes.len / sizeof(bloom_hash);
    if (!keys)
        return true;
    const size_t size = keys * shapes[self->kind].bits_per_key / 8 + CHUNK_SPARE_BYTES;
    self->scratch.len = 0;
    uint8_t *const bits = memset(buffer_reserve(&self->scratch, size), 0, size);
    bloom_bits_set(bits, size, shapes[self->kind].hash_count, (const void *)self->hashes.ptr, keys);
    self->hashes.len = 0;
    self->keys += keys;
    return block_run_add(&self->chunks, BLOCK_BLOOM_CHUNK, self->compression, slice_of(bits, size),
                         buffer_slice(&self->first_key), err);
}

void bloom_builder_free(bloom_builder *self)
{
    block_run_free(&self->chunks);
    buffer_free(&self->hashes);
    buffer_free(&self->first_key);
    buffer_free(&self->scratch);
}

void bloom_meta_append(buffer *out, bloom_kind kind, const entry_list *chunks, uint64_t chunk_bytes,
                       uint64_t keys)
{
    append_be32(out, META_VERSION);
    append_be64(out, chunk_bytes);
    append_be32(out, shapes[kind].hash_count);
    append_be32(out, HASH_MURMUR);
    append_be64(out, keys);
    append_be64(out, keys);
    append_be32(out, chunks->count);
    append_sized(out, slice_from_string(shapes[kind].comparator));
    buffer_append(out, buffer_slice(&chunks->bytes));
}

static bool parse_meta(bloom_filter *self, bloom_kind kind)
{
    slice in = buffer_slice(&self->chunks.payload);
    uint32_t version;
    uint32_t hash_type;
    uint64_t max_keys;
    uint32_t chunk_count;
    slice comparator;
    if (!take_be32(&in, &version) || version != META_VERSION ||
        !take_be64(&in, &self->chunk_bytes) || !take_be32(&in, &self->hash_count) ||
        !take_be32(&in, &hash_type) || !take_be64(&in, &self->keys) || !take_be64(&in, &max_keys) ||
        !take_be32(&in, &chunk_count) || !take_sized(&in, &comparator) ||
        !index_node_parse_root(&self->chunks, &in, chunk_count) ||
        (kind == BLOOM_ROWCOL && !index_node_has_cell_keys(&self->chunks)))
        return false;
    if (hash_type == HASH_MURMUR && self->hash_count <= HASH_COUNT_MAX)
        self->kind = kind;
    return true;
}

bool bloom_filter_read(bloom_filter *self, block_source *source, bloom_kind kind, uint64_t offset,
                       error *err)
{
    self->kind = BLOOM_NONE;
    block_place place = {.offset = offset};
    if (!block_read_unsized(source, BLOCK_BLOOM_META, &place, &self->chunks.payload, err))
        return false;
    return parse_meta(self, kind) ||
           block_damaged(source, BLOCK_BLOOM_META, offset, "is malformed", err);
}

static bool starts_by(const bloom_filter *self, size_t chunk, slice key)
{
    const slice first = self->chunks.entries[chunk].key;
    if (self->kind == BLOOM_ROW)
        return slice_compare(first, key) <= 0;
    const cell column = key_parse(key);
    return key_compare(first, &column) <= 0;
}

/* How many chunks start at or before the key. Probes tend to come in order. */
static size_t chunk_rank(const bloom_filter *self, slice key)
{
    const size_t next = self->held + 1;
    if (starts_by(self, self->held, key) &&
        (next == self->chunks.count || !starts_by(self, next, key)))
        return next;
    size_t low = 0;
    for (size_t high = self->chunks.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (starts_by(self, middle, key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool hold_chunk(bloom_filter *self, block_source *source, size_t chunk, error *err)
{
    if (self->bits.len && self->held == chunk)
        return true;
    self->held = chunk;
    self->bits.len = 0;
    const block_place place = self->chunks.entries[chunk].block;
    if (!block_read(source, BLOCK_BLOOM_CHUNK, place, &self->bits, err))
        return false;
    if (self->bits.len && self->bits.len <= INT32_MAX / 8)
        return true;
    self->bits.len = 0;
    return block_damaged(source, BLOCK_BLOOM_CHUNK, place.offset, "has an impossible size", err);
}

bool bloom_filter_ask(bloom_filter *self, block_source *source, slice row, slice qualifier,
                      bool *may_hold, error *err)
{
    *may_hold = true;
    if (self->kind == BLOOM_NONE)
        return true;
    const slice key = bloom_key(self->kind, row, qualifier, &self->scratch);
    const size_t rank = chunk_rank(self, key);
    *may_hold = rank > 0;
    if (!rank)
        return true;
    if (!hold_chunk(self, source, rank - 1, err))
        return false;
    *may_hold = bloom_bits_hold(buffer_slice(&self->bits), self->hash_count, bloom_hash_of(key));
    return true;
}

void bloom_filter_free(bloom_filter *self)
{
    index_node_free(&self->chunks);
    buffer_free(&self->bits);
    buffer_free(&self->scratch);
}
