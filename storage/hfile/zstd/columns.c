#include "storage/hfile/zstd/columns.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/wide_vectors.h"
#include "storage/key_value.h"

enum { COLUMN_SLOTS_LOG = 8, ROW_START = CELL_HEADER_SIZE + sizeof(uint16_t) };
/* A shorter match costs more than its bytes do as literals. One in a row runs on for at least the
 * family's length and first letter. */
enum { WORTHWHILE = 5, FAMILY_BYTES_LEAST = 2 };

/* Where the parts of a cell start. */
typedef struct {
    uint32_t start;
    uint32_t family;
    uint32_t value;
    uint32_t column_hash;
} cell_places;

typedef struct {
    slice plain;
    size_t covered; /* the end of the last match */
    uint32_t *edge;
    uint32_t *offset;
    uint32_t recent[3]; /* distances, the latest first, as a decoder will have them */
} finder;

/* The first place from `at` on that differs from the one `distance` before it. */
static inline size_t end_of_match(slice plain, size_t at, size_t distance)
{
    const uint8_t *const here = plain.ptr;
#ifdef __SSE2__
    for (; at + 32 <= plain.len; at += 32) {
        uint32_t same = 0;
        for (size_t half = 0; half < 32; half += 16)
            same |= (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(
                        _mm_loadu_si128((const void *)(here + at + half)),
                        _mm_loadu_si128((const void *)(here + at + half - distance))))
                    << half;
        if (~same)
            return at + (size_t)__builtin_ctz(~same);
    }
#endif
    while (at < plain.len && here[at] == here[at - distance])
        at++;
    return at;
}

/* After no literals, the codes shift by one: the latest distance would have made one match. */
static inline uint32_t offset_of(finder *self, uint32_t distance, bool follows_literals)
{
    uint32_t *const recent = self->recent;
    if (distance == recent[0] && follows_literals)
        return LAST_OFFSET;
    uint32_t offset = LAST_OFFSET + follows_literals;
    if (distance != recent[1]) {
        offset = distance == recent[2] ? offset + 1 : distance + OFFSET_BIAS;
        recent[2] = recent[1];
    }
    recent[1] = recent[0];
    recent[0] = distance;
    return offset;
}

/* Takes the match around `at`, or around the first byte after it that is not yet covered. */
static inline void try_match(finder *self, size_t at, size_t distance)
{
    const uint8_t *const bytes = self->plain.ptr;
    at = at > self->covered ? at : self->covered;
    const size_t end = end_of_match(self->plain, at, distance);
    while (at > self->covered && at > distance && bytes[at - 1] == bytes[at - 1 - distance])
        at--;
    if (end - at < WORTHWHILE)
        return;
    *self->offset++ = offset_of(self, (uint32_t)distance, at > self->covered);
    *self->edge++ = (uint32_t)at;
    *self->edge++ = (uint32_t)end;
    self->covered = end;
}

/* Gives the cell's end, or 0 if no whole cell is there. */
static inline size_t find_places(slice plain, size_t start, cell_places *places)
{
    const uint8_t *const bytes = plain.ptr;
    if (start + ROW_START > plain.len)
        return 0;
    const size_t family = start + ROW_START + get_be16(bytes + start + CELL_HEADER_SIZE);
    const size_t value = start + CELL_HEADER_SIZE + get_be32(bytes + start);
    const size_t end = value + get_be32(bytes + start + 4);
    if (end > plain.len || family + KEY_TAIL_SIZE >= value)
        return 0;
    /* The column's first and last bytes. Those of a short one run on into the timestamp. */
    const size_t timestamp = value - KEY_TAIL_SIZE;
    const size_t last = timestamp > family + 8 ? timestamp - 8 : family;
    const uint64_t mixed = get_le64(bytes + family) + 3 * get_le64(bytes + last);
    *places = (cell_places){(uint32_t)start, (uint32_t)family, (uint32_t)value,
                            (uint32_t)(mixed * 0x9e3779b97f4a7c15U >> 32) | 1};
    return end;
}

WITH_WIDE_VECTORS static size_t find_matches(slice plain, uint32_t *edges, uint32_t *offsets)
{
    finder self = {.plain = plain, .edge = edges + 1, .offset = offsets, .recent = {1, 4, 8}};
    cell_places by_column[1 << COLUMN_SLOTS_LOG] = {0};
    cell_places before = {0};
    cell_places here;
    edges[0] = 0;
    for (size_t start = 0; (start = find_places(plain, start, &here)); before = here) {
        cell_places *const slot = &by_column[here.column_hash >> (32 - COLUMN_SLOTS_LOG)];
        const cell_places above = slot->column_hash == here.column_hash ? *slot : before;
        *slot = here;
        if (!here.start)
            continue;
        if (self.covered < here.start + ROW_START)
            try_match(&self, here.start, here.start - above.start);
        if (self.covered + WORTHWHILE < here.family + FAMILY_BYTES_LEAST)
            try_match(&self, here.start + ROW_START, here.start - before.start);
        if (self.covered < here.value)
            try_match(&self, here.family, here.family - above.family);
        if (self.covered < here.value)
            try_match(&self, here.value - 1, here.value - above.value);
    }
    return (size_t)(self.offset - offsets);
}

bool columns_compress(slice plain, frame_scratch *scratch, buffer *out)
{
    uint32_t *const edges = frame_edges(scratch, plain.len);
    uint32_t *const offsets =
        (void *)buffer_reserve(&scratch->offsets, plain.len / WORTHWHILE * sizeof *offsets);
    const frame_block block = {edges, find_matches(plain, edges, offsets), (uint32_t)plain.len,
                               offsets, .codes_literals = true};
    return block.count && frame_append(plain, &block, 1, scratch, out);
}
