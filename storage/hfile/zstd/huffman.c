/*   section := header:u40 weights_size:u8 weights stream_size:u16{3} stream{4} */
#include "storage/hfile/zstd/huffman.h"

#include "base/memory.h"
#include "base/wide_vectors.h"
#include "storage/hfile/zstd/fse.h"

enum { SYMBOLS = 256, CODE_BITS_MAX = 11, STREAMS = 4, LITERALS_MIN = 256 };
enum { HEADER_SIZE = 5, COMPRESSED_SIZES_18 = 2 | 3 << 2, WEIGHTS_LOG = 6, WEIGHTS_SIZE_MAX = 127 };
enum { OVERHEAD_MAX = 512 };

typedef struct {
    uint32_t rarest_first[SYMBOLS]; /* count << 8 | symbol, of those that occur */
    size_t used;
    uint8_t lengths[SYMBOLS];
    unsigned longest;
    uint32_t codes[SYMBOLS];
} huffman_code;

static void count_symbols(huffman_code *self, slice literals)
{
    /* Two tables, so that a run of one byte does not wait for its own count. */
    uint32_t counts[2][SYMBOLS] = {0};
#pragma GCC unroll 4
    for (size_t at = 0; at < literals.len / 2; at++) {
        counts[0][literals.ptr[2 * at]]++;
        counts[1][literals.ptr[2 * at + 1]]++;
    }
    counts[0][literals.ptr[literals.len - 1]] += literals.len % 2;
    self->used = 0;
    for (uint32_t symbol = 0; symbol < SYMBOLS; symbol++) {
        const uint32_t entry = (counts[0][symbol] + counts[1][symbol]) << 8 | symbol;
        if (entry == symbol)
            continue;
        size_t at = self->used++;
        for (; at && self->rarest_first[at - 1] > entry; at--)
            self->rarest_first[at] = self->rarest_first[at - 1];
        self->rarest_first[at] = entry;
    }
}

/* Huffman's tree, from two queues: the leaves, and the joints in the order that they were made.
 * Counts are raised to `least`, which bounds the depth. */
static void find_lengths(huffman_code *self, size_t least)
{
    size_t counts[2 * SYMBOLS];
    size_t parents[2 * SYMBOLS];
    const size_t root = 2 * self->used - 2;
    for (size_t leaf = 0; leaf < self->used; leaf++)
        counts[leaf] = size_max(self->rarest_first[leaf] >> 8, least);
    for (size_t made = self->used, leaf = 0, joint = made; made <= root; made++) {
        size_t sum = 0;
        for (size_t child = 0; child < 2; child++) {
            const bool takes_leaf =
                joint == made || (leaf < self->used && counts[leaf] <= counts[joint]);
            const size_t taken = takes_leaf ? leaf++ : joint++;
            parents[taken] = made;
            sum += counts[taken];
        }
        counts[made] = sum;
    }
    uint8_t depths[2 * SYMBOLS] = {0};
    for (size_t node = root; node--;)
        depths[node] = depths[parents[node]] + 1;
    for (size_t leaf = 0; leaf < self->used; leaf++)
        self->lengths[self->rarest_first[leaf] % SYMBOLS] = depths[leaf];
    self->longest = depths[0];
}

/* Codes ascend from the longest to the shortest, and within one length by symbol. */
static void assign_codes(huffman_code *self)
{
    uint32_t next[CODE_BITS_MAX + 1] = {0};
    for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
        next[self->lengths[symbol]]++;
    for (uint32_t length = self->longest, start = 0; length; length--) {
        const uint32_t count = next[length];
        next[length] = start;
        start = (start + count) / 2;
    }
    for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
        self->codes[symbol] = next[self->lengths[symbol]]++;
}

/* The weights of all symbols before the last, coded by two states in turn. NULL if they are too
 * few or too large for that form. */
static uint8_t *put_weights(const huffman_code *self, uint8_t *out)
{
    uint8_t weights[SYMBOLS];
    uint32_t counts[FSE_SYMBOLS] = {0};
    size_t left = SYMBOLS - 1;
    while (!self->lengths[left])
        left--;
    if (left < 2)
        return NULL;
    for (size_t symbol = 0; symbol < left; symbol++) {
        const unsigned length = self->lengths[symbol];
        weights[symbol] = (uint8_t)(length ? self->longest + 1 - length : 0);
        counts[weights[symbol]]++;
    }
    fse_table table;
    fse_table_build(&table, WEIGHTS_LOG, counts);
    bit_writer bits;
    bits_start(&bits, fse_put_table(out + 1, &table));
    uint32_t states[2] = {0};
    for (; left--; bits_flush(&bits)) {
        uint32_t *const state = &states[left % 2];
        *state = *state ? fse_encode(&table, *state, weights[left], &bits)
                        : fse_start(&table, weights[left]);
    }
    bits_add(&bits, states[1], WEIGHTS_LOG);
    bits_add(&bits, states[0], WEIGHTS_LOG);
    uint8_t *const end = bits_finish_marked(&bits);
    *out = (uint8_t)(end - out - 1);
    return end - out - 1 <= WEIGHTS_SIZE_MAX ? end : NULL;
}

WITH_WIDE_VECTORS static uint8_t *put_stream(const huffman_code *self, slice literals, uint8_t *out)
{
    enum { PER_FLUSH = BITS_PER_FLUSH / CODE_BITS_MAX };
    const uint8_t *at = literals.ptr + literals.len;
    bit_writer bits;
    bits_start(&bits, out);
    for (size_t odd = literals.len % PER_FLUSH; odd; odd--, at--)
        bits_add_exact(&bits, self->codes[at[-1]], self->lengths[at[-1]]);
    for (bits_flush(&bits); at > literals.ptr; bits_flush(&bits))
#pragma GCC unroll 5
        for (size_t done = 0; done < PER_FLUSH; done++, at--)
            bits_add_exact(&bits, self->codes[at[-1]], self->lengths[at[-1]]);
    return bits_finish_marked(&bits);
}

static size_t coded_size(const huffman_code *self)
{
    size_t bits = 0;
    for (const uint32_t *entry = self->rarest_first; entry < self->rarest_first + self->used;
         entry++)
        bits += (*entry >> 8) * self->lengths[*entry % SYMBOLS];
    return bits / 8;
}

bool huffman_append_section(slice literals, buffer *out)
{
    if (literals.len < LITERALS_MIN)
        return false;
    huffman_code code = {.longest = CODE_BITS_MAX + 1};
    count_symbols(&code, literals);
    if (code.used < 2)
        return false;
    for (size_t least = (literals.len >> CODE_BITS_MAX) + 1; code.longest > CODE_BITS_MAX;
         least *= 2)
        find_lengths(&code, least);
    if (coded_size(&code) + LITERALS_MIN / 2 + literals.len / 32 > literals.len)
        return false;
    assign_codes(&code);
    uint8_t *const header = buffer_reserve(out, literals.len + OVERHEAD_MAX);
    uint8_t *const sizes = put_weights(&code, header + HEADER_SIZE);
    if (!sizes)
        return false;
    const size_t share = (literals.len + STREAMS - 1) / STREAMS;
    uint8_t *end = sizes + (STREAMS - 1) * sizeof(uint16_t);
    for (size_t stream = 0; stream < STREAMS; stream++) {
        const slice rest = slice_after(literals, stream * share);
        const uint8_t *const start = end;
        end = put_stream(&code, slice_of(rest.ptr, size_min(share, rest.len)), end);
        if (stream < STREAMS - 1)
            put_be16(sizes + stream * sizeof(uint16_t), __builtin_bswap16((uint16_t)(end - start)));
    }
    const uint64_t fields =
        (uint64_t)(end - header - HEADER_SIZE) << 22 | literals.len << 4 | COMPRESSED_SIZES_18;
    *put_le32(header, (uint32_t)fields) = (uint8_t)(fields >> 32);
    buffer_commit(out, end);
    return (size_t)(end - header) < literals.len;
}
