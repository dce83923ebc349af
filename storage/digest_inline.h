/* digest_of_bytes for loops that hash every cell, where the call costs as much as the hash. */
#ifndef STORAGE_DIGEST_INLINE_H
#define STORAGE_DIGEST_INLINE_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "storage/digest.h"

static inline digest digest_of_bytes_inline(slice bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.ptr, bytes.len);
    return (digest){.low = hash.low64, .high = hash.high64};
}

#endif
