/* A step between two byte streams: a decompressor, or a change of encoding. */
#ifndef EXTRACT_INPUT_FILTER_H
#define EXTRACT_INPUT_FILTER_H

#include "extract/input/input.h"

typedef struct {
    slice in;     /* a step takes from the front */
    uint8_t *out; /* and writes here, moving it on */
    size_t room;
} filter_io;

typedef struct {
    /* Taking and writing nothing asks for more input. */
    bool (*step)(void *state, filter_io *io, error *err);
    void (*close)(void *state);
    /* Whether the stream may end here. */
    bool (*is_whole)(const void *state);
    const char *unit; /* what a stream that may not has ended inside */
    void *state;
} filter;

/* By the first four bytes. A zlib stream has no mark that text could not have, so is never seen. */
input_packing packing_of(slice head);
filter unpack_filter(input_packing packing);
/* To UTF-8. Errors name the line if the filter sees the stream `from_start`. */
bool recode_filter(const char *encoding, bool from_start, filter *out, error *err);

static inline void filter_advance(filter_io *io, size_t taken, size_t written)
{
    io->in = slice_after(io->in, taken);
    io->out += written;
    io->room -= written;
}

#endif
