#include "storage/hfile/estimate.h"

#include "storage/hfile/segment.h"

enum { BLOOM_BITS_PER_KEY = 10 }; /* for one false positive in a hundred */

size_t hfile_segment_file_bytes(const hfile_segment *self)
{
    const size_t waiting_keys = self->bloom.hashes.len / sizeof(bloom_hash);
    return self->data.blocks.len + self->data.entries.bytes.len + self->bloom.chunks.blocks.len +
           waiting_keys * BLOOM_BITS_PER_KEY / 8;
}
