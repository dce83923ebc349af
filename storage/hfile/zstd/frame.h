/* Writes a standard zstd frame around matches that the caller has found. In sorted cells the
 * matches lie in known places, so libzstd's search for them, most of its time, can be spared. */
#ifndef STORAGE_HFILE_ZSTD_FRAME_H
#define STORAGE_HFILE_ZSTD_FRAME_H

#include "base/buffer.h"

/* The sizes of input that this folder takes. */
enum { FRAME_SIZE_MIN = 4096, FRAME_SIZE_MAX = 128 * 1024 };

/* An offset is a distance plus OFFSET_BIAS, or from 1 to 3 for one of the latest distances. */
enum { MATCH_MIN = 3, LAST_OFFSET = 1, OFFSET_BIAS = 3 };

typedef struct {
    const uint32_t *edges;   /* where the block starts, then where each match starts and ends */
    size_t count;            /* of matches; at least 1 */
    uint32_t end;            /* of the literals after the last */
    const uint32_t *offsets; /* by match; or NULL, and the next serves */
    uint32_t only_offset;    /* LAST_OFFSET, unless there is one match */
    bool codes_literals;     /* worth its time unless they are close to random */
} frame_block;

/* One thread at a time. A zeroed one is ready. */
typedef struct {
    buffer edges;
    buffer offsets;
    buffer codes;
    buffer literals;
} frame_scratch;

/* Room for the edges of so many bytes. */
static inline uint32_t *frame_edges(frame_scratch *self, size_t size)
{
    return (void *)buffer_reserve(&self->edges, (2 * size / MATCH_MIN + 1) * sizeof(uint32_t));
}

/* Appends a frame that is smaller than `plain`; or else nothing, and is false. */
bool frame_append(slice plain, const frame_block *blocks, size_t count, frame_scratch *scratch,
                  buffer *out);
void frame_scratch_free(frame_scratch *self);

#endif
