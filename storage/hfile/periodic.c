/* In the terms of RFC 8878, the frame has two compressed blocks. The first ends with the first
 * match, which states the period; in the second, every offset is "the last one again" and takes no
 * bits. Literals are stored raw, and the two lengths have tables of their own. */
#include "storage/hfile/periodic.h"

#include <zstd.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/memory.h"
#include "base/wide_vectors.h"
#include "storage/hfile/fse.h"

enum { PERIOD_MIN = 8, PERIOD_MAX = 1024, SAMPLE_SIZE = 512, WORD_BITS = 64, EDGE_GROUP = 10 };
enum { MATCH_MIN = 3, REPEAT_OFFSET = 1, OFFSET_BIAS = 3 };
enum {
    FRAME_ONE_SEGMENT_SIZE_32 = 0xa0,
    BLOCK_COMPRESSED = 2 << 1,
    LITERALS_RAW_SIZE_20 = 3 << 2,
    MODES_TABLE_CONSTANT_TABLE = 2 << 6 | 1 << 4 | 2 << 2,
};

/* A length is a code and some extra bits. Codes follow one another, each as wide as its bits. */
enum { SHORT_LENGTHS = 128 };
enum { LITERAL_CODES_PLAIN = 16, MATCH_CODES_PLAIN = 32 }; /* these are the lengths themselves */
static const uint8_t literal_extra[FSE_SYMBOLS] = {[16] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                                   7,        8, 9, 10, 11, 12, 13, 14, 15, 16};
static const uint8_t match_extra[FSE_SYMBOLS] = {[32] = 1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                                 7,        8, 9, 10, 11, 12, 13, 14, 15, 16};

typedef struct {
    uint8_t short_codes[SHORT_LENGTHS + 1];
    uint32_t counts[FSE_SYMBOLS];
    fse_table table;
} length_coder;

static void start_coder(length_coder *self, const uint8_t *extra)
{
    memset(self->counts, 0, sizeof self->counts);
    for (size_t length = 0, code = 0, end = 1; length <= SHORT_LENGTHS; length++) {
        if (length == end)
            end += (size_t)1 << extra[++code];
        self->short_codes[length] = (uint8_t)code;
    }
}

static inline unsigned highest_bit(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz(number);
}

/* Each long code covers a power of two. */
static inline unsigned code_of(const length_coder *self, uint32_t length)
{
    if (length < SHORT_LENGTHS)
        return self->short_codes[length];
    return self->short_codes[SHORT_LENGTHS] + highest_bit(length / SHORT_LENGTHS);
}

/* A bit for each of up to 64 bytes from `at` that equals the byte `period` before it. */
static inline uint64_t repeats(const uint8_t *at, size_t period, ptrdiff_t available)
{
    uint64_t mask = 0;
#ifdef __SSE2__
    if (available >= WORD_BITS) {
#pragma GCC unroll 4
        for (size_t part = 0; part < WORD_BITS; part += 16) {
            const __m128i same =
                _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + part)),
                               _mm_loadu_si128((const void *)(at + part - period)));
            mask |= (uint64_t)_mm_movemask_epi8(same) << part;
        }
        return mask;
    }
#endif
    for (ptrdiff_t byte = 0; byte < available && byte < WORD_BITS; byte++)
        mask |= (uint64_t)(at[byte] == at[byte - (ptrdiff_t)period]) << byte;
    return mask;
}

size_t periodic_find_period(slice plain)
{
    const uint8_t *const sample = plain.ptr + plain.len / 2;
    size_t best = PERIOD_MIN;
    int best_score = 0;
    for (size_t period = PERIOD_MIN; period <= PERIOD_MAX; period++) {
        int score = 0;
        for (size_t at = 0; at < SAMPLE_SIZE; at += WORD_BITS)
            score += __builtin_popcountll(repeats(sample + at, period, WORD_BITS));
        /* A multiple of the period scores about as well, by chance sometimes a little better. */
        if (score > best_score + best_score / 32) {
            best = period;
            best_score = score;
        }
    }
    return best;
}

/* Writes a whole number of groups, since a loop to the exact count is mispredicted at each word. */
static inline uint32_t *list_edges(uint64_t flips, uint32_t base, uint32_t *out)
{
    uint32_t *const end = out + __builtin_popcountll(flips);
    do {
#pragma GCC unroll 10
        for (size_t at = 0; at < EDGE_GROUP; at++, flips &= flips - 1)
            *out++ = base + (uint32_t)(flips ? __builtin_ctzll(flips) : WORD_BITS);
    } while (out < end);
    return end;
}

/* Writes 0, then where each match starts and ends. Gives the number of matches. */
WITH_WIDE_VECTORS static size_t find_matches(slice plain, size_t period, uint32_t *edges)
{
    uint32_t *edge = edges;
    *edge++ = 0;
    uint64_t last_starts = 0;
    uint64_t last_matched = 0;
    uint64_t same = repeats(plain.ptr + period, period, (ptrdiff_t)(plain.len - period));
    for (size_t at = period; at <= plain.len; at += WORD_BITS) {
        const size_t ahead = size_min(at + WORD_BITS, plain.len);
        const uint64_t next = repeats(plain.ptr + ahead, period, (ptrdiff_t)(plain.len - ahead));
        /* Keeps the runs of MATCH_MIN or more: finds where three start, and widens those again. */
        const uint64_t starts = same & (same >> 1 | next << 63) & (same >> 2 | next << 62);
        const uint64_t matched =
            starts | starts << 1 | starts << 2 | last_starts >> 63 | last_starts >> 62;
        edge = list_edges(matched ^ (matched << 1 | last_matched >> 63), (uint32_t)at, edge);
        last_starts = starts;
        last_matched = matched;
        same = next;
    }
    return (size_t)(edge - edges) / 2;
}

typedef struct {
    uint8_t literal;
    uint8_t match;
} code_pair;

/* The matches of one block. Each takes three edges: the end of the last, its start and its end. */
typedef struct {
    const uint32_t *edges;
    code_pair *codes;
    size_t count;
    uint32_t end; /* of the literals after the last */
    uint32_t offset_value;
    length_coder literals;
    length_coder matches;
} sequences;

static uint8_t *put_le24(uint8_t *out, size_t number)
{
    out[0] = (uint8_t)number;
    out[1] = (uint8_t)(number >> 8);
    out[2] = (uint8_t)(number >> 16);
    return out + 3;
}

/* Also lists and counts the codes. */
static uint8_t *put_literals(uint8_t *out, slice plain, sequences *block)
{
    uint8_t *const header = out;
    out += 3;
    code_pair *codes = block->codes;
    const uint32_t *edge = block->edges;
    const size_t last_whole_copy = plain.len - LITERAL_CODES_PLAIN;
    for (const uint32_t *const last = edge + 2 * block->count; edge < last; edge += 2) {
        const size_t from = edge[0];
        const uint32_t length = edge[1] - edge[0];
        uint32_t literal_code = length;
        uint32_t match_code = edge[2] - edge[1] - MATCH_MIN;
        if (__builtin_expect(length < LITERAL_CODES_PLAIN && from <= last_whole_copy, true)) {
            memcpy(out, plain.ptr + from, LITERAL_CODES_PLAIN);
        } else {
            memcpy(out, plain.ptr + from, length);
            literal_code = code_of(&block->literals, length);
        }
        if (__builtin_expect(match_code >= MATCH_CODES_PLAIN, false))
            match_code = code_of(&block->matches, match_code);
        out += length;
        block->literals.counts[literal_code]++;
        block->matches.counts[match_code]++;
        *codes++ = (code_pair){(uint8_t)literal_code, (uint8_t)match_code};
    }
    out = put_slice(out, slice_of(plain.ptr + *edge, block->end - *edge));
    put_le24(header, (size_t)(out - header - 3) << 4 | LITERALS_RAW_SIZE_20);
    return out;
}

static uint8_t *put_count(uint8_t *out, size_t count)
{
    enum { TWO_BYTES_MAX = 0x7f00 };
    if (count >= TWO_BYTES_MAX)
        return put_le24(out, (count - TWO_BYTES_MAX) << 8 | 0xff);
    if (count >= 0x80)
        *out++ = (uint8_t)(count >> 8 | 0x80);
    *out++ = (uint8_t)count;
    return out;
}

static inline void add_extra_bits(const sequences *block, size_t index, bit_writer *bits)
{
    const uint32_t *const edge = block->edges + 2 * index;
    bits_flush(bits);
    bits_add(bits, edge[1] - edge[0], literal_extra[block->codes[index].literal]);
    bits_add(bits, edge[2] - edge[1] - MATCH_MIN, match_extra[block->codes[index].match]);
    bits_flush(bits);
}

/* A decoder reads these bits backwards. An offset with extra bits comes only in a block of one. */
static uint8_t *put_lengths(uint8_t *out, const sequences *block)
{
    enum { PAIRS_PER_FLUSH = BITS_PER_FLUSH / (2 * FSE_LOG) };
    const code_pair *const codes = block->codes;
    size_t left = block->count - 1;
    bit_writer bits;
    bits_start(&bits, out);
    uint32_t literal_state = fse_start(&block->literals.table, codes[left].literal);
    uint32_t match_state = fse_start(&block->matches.table, codes[left].match);
    add_extra_bits(block, left, &bits);
    while (left) {
#pragma GCC unroll 4
        for (size_t pairs = 0; pairs < PAIRS_PER_FLUSH && left; pairs++) {
            const size_t literal = codes[--left].literal;
            const size_t match = codes[left].match;
            match_state = fse_encode(&block->matches.table, match_state, match, &bits);
            literal_state = fse_encode(&block->literals.table, literal_state, literal, &bits);
            if (__builtin_expect(literal >= LITERAL_CODES_PLAIN || match >= MATCH_CODES_PLAIN,
                                 false))
                add_extra_bits(block, left, &bits);
        }
        bits_flush(&bits);
    }
    bits_add(&bits, block->offset_value, highest_bit(block->offset_value));
    bits_add(&bits, match_state, FSE_LOG);
    bits_add(&bits, literal_state, FSE_LOG);
    bits_add(&bits, 1, 1);
    return bits_finish(&bits);
}

WITH_WIDE_VECTORS static uint8_t *put_block(uint8_t *out, slice plain, sequences *block,
                                            bool is_last)
{
    uint8_t *const header = out;
    start_coder(&block->literals, literal_extra);
    start_coder(&block->matches, match_extra);
    out = put_count(put_literals(out + 3, plain, block), block->count);
    fse_table_build(&block->literals.table, block->literals.counts);
    fse_table_build(&block->matches.table, block->matches.counts);
    *out++ = MODES_TABLE_CONSTANT_TABLE;
    out = fse_put_table(out, &block->literals.table);
    *out++ = (uint8_t)highest_bit(block->offset_value);
    out = put_lengths(fse_put_table(out, &block->matches.table), block);
    put_le24(header, (size_t)(out - header - 3) << 3 | BLOCK_COMPRESSED | is_last);
    return out;
}

bool periodic_compress(slice plain, size_t period, buffer *scratch, buffer *out)
{
    /* A match has a literal before it, so it takes 4 bytes or more, and hardly more encoded. */
    enum { HEADERS_MAX = 512 };
    scratch->len = 0;
    const size_t edges_max = plain.len / 2 + 1 + EDGE_GROUP;
    uint32_t *const edges =
        (void *)buffer_reserve(scratch, edges_max * (sizeof *edges + sizeof(code_pair)));
    code_pair *const codes = (void *)(edges + edges_max);
    const size_t count = find_matches(plain, period, edges);
    if (count < 2)
        return false;
    uint8_t *const start = buffer_reserve(out, plain.len + HEADERS_MAX);
    uint8_t *at = put_le32(start, ZSTD_MAGICNUMBER);
    *at++ = FRAME_ONE_SEGMENT_SIZE_32;
    at = put_le32(at, (uint32_t)plain.len);

    sequences block = {.edges = edges,
                       .codes = codes,
                       .count = 1,
                       .end = edges[2],
                       .offset_value = (uint32_t)period + OFFSET_BIAS};
    at = put_block(at, plain, &block, false);
    block = (sequences){.edges = edges + 2,
                        .codes = codes,
                        .count = count - 1,
                        .end = (uint32_t)plain.len,
                        .offset_value = REPEAT_OFFSET};
    at = put_block(at, plain, &block, true);
    if ((size_t)(at - start) >= plain.len)
        return false;
    buffer_commit(out, at);
    return true;
}
