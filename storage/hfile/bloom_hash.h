/* Which bits of a Bloom filter stand for a key, as HBase works them out. */
#ifndef STORAGE_HFILE_BLOOM_HASH_H
#define STORAGE_HFILE_BLOOM_HASH_H

#include "base/bytes.h"

typedef struct {
    uint32_t first;
    uint32_t step;
} bloom_hash;

bloom_hash bloom_hash_of(slice key);
/* The same for the rows of the serialized cells at these starts. */
void bloom_hash_rows(const uint8_t *cells, const uint32_t *starts, size_t count, bloom_hash *out);

/* `size` is in bytes, and under 256 MiB. */
bool bloom_bits_hold(slice bits, uint32_t hash_count, bloom_hash hash);
void bloom_bits_set(uint8_t *bits, size_t size, uint32_t hash_count, const bloom_hash *hashes,
                    size_t count);

#endif
