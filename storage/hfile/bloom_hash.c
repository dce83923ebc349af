/* The hash is MurmurHash2, but for HBase's sign extension of the last bytes. The loops over LANES
 * keys are there for the compiler to turn into vector instructions. */
#include "storage/hfile/bloom_hash.h"

#include "base/memory.h"
#include "base/wide_vectors.h"
#include "storage/key_value.h"

enum { LANES = 32, LANE_WORDS_MAX = 32 };

static const uint32_t multiplier = 0x5bd1e995;

static inline uint32_t scramble(uint32_t word)
{
    word *= multiplier;
    return (word ^ word >> 24) * multiplier;
}

/* The last 1 to 3 bytes of a key, from the low end of `word`; the bytes after them are 0. */
static inline uint32_t scramble_tail(uint32_t word)
{
    return word ^ (0 - (word & 0x80)) << 1 ^ (0 - (word & 0x8000)) << 1 ^
           (0 - (word & 0x800000)) << 1;
}

static inline uint32_t finish(uint32_t hash)
{
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

static inline uint32_t murmur(slice key, uint32_t seed)
{
    uint32_t hash = seed ^ (uint32_t)key.len;
    const uint8_t *at = key.ptr;
    for (size_t words = key.len / 4; words; words--, at += 4)
        hash = hash * multiplier ^ scramble(get_le32(at));
    const size_t left = key.len % 4;
    if (!left)
        return finish(hash);
    const uint32_t tail =
        (uint32_t)(at[0] | (left > 1 ? at[1] << 8 : 0) | (left > 2 ? at[2] << 16 : 0));
    return finish((hash ^ scramble_tail(tail)) * multiplier);
}

bloom_hash bloom_hash_of(slice key)
{
    const uint32_t first = murmur(key, 0);
    return (bloom_hash){first, murmur(key, first)};
}

/* `hashes` come in as the seeds. `words` are scrambled, and end with the tail if there is one. */
static inline void murmur_lanes(uint32_t (*restrict words)[LANES], size_t len,
                                uint32_t *restrict hashes)
{
    for (size_t lane = 0; lane < LANES; lane++)
        hashes[lane] ^= (uint32_t)len;
    for (size_t word = 0; word < len / 4; word++)
        for (size_t lane = 0; lane < LANES; lane++)
            hashes[lane] = hashes[lane] * multiplier ^ words[word][lane];
    if (len % 4)
        for (size_t lane = 0; lane < LANES; lane++)
            hashes[lane] = (hashes[lane] ^ words[len / 4][lane]) * multiplier;
    for (size_t lane = 0; lane < LANES; lane++)
        hashes[lane] = finish(hashes[lane]);
}

/* Hashes LANES rows together, if they are short and of one length. */
static inline bool hash_lanes(const uint8_t *cells, const uint32_t *starts, bloom_hash *out)
{
    const size_t len = key_row(cell_key(cells + starts[0])).len;
    if (len / 4 >= LANE_WORDS_MAX)
        return false;
    for (size_t lane = 1; lane < LANES; lane++)
        if (key_row(cell_key(cells + starts[lane])).len != len)
            return false;
    uint32_t words[LANE_WORDS_MAX][LANES];
    for (size_t word = 0; word <= len / 4; word++) {
        /* The tail's word may reach past the row, into the rest of its key. */
        const uint8_t *const base = key_row(cell_key(cells)).ptr + 4 * word;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            words[word][lane] = get_le32(base + starts[lane]);
    }
    for (size_t word = 0; word < len / 4; word++)
        for (size_t lane = 0; lane < LANES; lane++)
            words[word][lane] = scramble(words[word][lane]);
    const uint32_t tail_mask = (1U << len % 4 * 8) - 1;
    for (size_t lane = 0; lane < LANES; lane++)
        words[len / 4][lane] = scramble_tail(words[len / 4][lane] & tail_mask);
    uint32_t firsts[LANES] = {0};
    uint32_t steps[LANES];
    murmur_lanes(words, len, firsts);
    memcpy(steps, firsts, sizeof steps);
    murmur_lanes(words, len, steps);
    for (size_t lane = 0; lane < LANES; lane++)
        out[lane] = (bloom_hash){firsts[lane], steps[lane]};
    return true;
}

WITH_WIDE_VECTORS void bloom_hash_rows(const uint8_t *cells, const uint32_t *starts, size_t count,
                                       bloom_hash *out)
{
    for (size_t first = 0; first < count; first += LANES) {
        if (count - first >= LANES && hash_lanes(cells, starts + first, out + first))
            continue;
        for (size_t at = first; at < size_min(count, first + LANES); at++)
            out[at] = bloom_hash_of(key_row(cell_key(cells + starts[at])));
    }
}

/* HBase's bit for a hash is abs(hash rem bits) with the hash signed, which is this modulo bits. */
static inline uint32_t magnitude(uint32_t hash)
{
    return hash >> 31 ? -hash : hash;
}

bool bloom_bits_hold(slice bits, uint32_t hash_count, bloom_hash hash)
{
    const uint32_t bit_count = (uint32_t)bits.len * 8;
    unsigned all_set = 1;
    for (uint32_t round = 0; round < hash_count; round++, hash.first += hash.step) {
        const uint32_t bit = magnitude(hash.first) % bit_count;
        all_set &= (unsigned)bits.ptr[bit / 8] >> bit % 8;
    }
    return all_set;
}

WITH_WIDE_VECTORS void bloom_bits_set(uint8_t *bits, size_t size, uint32_t hash_count,
                                      const bloom_hash *hashes, size_t count)
{
    const uint32_t bit_count = (uint32_t)size * 8;
    const uint32_t inverse = UINT32_MAX / bit_count;
    for (size_t first = 0; first < count; first += LANES) {
        uint32_t sums[LANES];
        uint32_t steps[LANES];
        /* Spare lanes repeat the last key. */
        for (size_t lane = 0; lane < LANES; lane++) {
            const bloom_hash hash = hashes[size_min(first + lane, count - 1)];
            sums[lane] = hash.first;
            steps[lane] = hash.step;
        }
        for (uint32_t round = 0; round < hash_count; round++) {
            uint32_t bytes[LANES];
            uint32_t masks[LANES];
            for (size_t lane = 0; lane < LANES; lane++) {
                /* For a dividend of at most 2^31, this quotient is right or one too small. */
                const uint32_t dividend = magnitude(sums[lane]);
                const uint32_t quotient = (uint32_t)((uint64_t)dividend * inverse >> 32);
                const uint32_t rest = dividend - quotient * bit_count;
                const uint32_t bit = rest < rest - bit_count ? rest : rest - bit_count;
                bytes[lane] = bit / 8;
                masks[lane] = 1U << bit % 8;
                sums[lane] += steps[lane];
            }
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++)
                bits[bytes[lane]] |= (uint8_t)masks[lane];
        }
    }
}
