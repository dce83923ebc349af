/* The encoding side of zstd's finite state entropy coder (RFC 8878, section 4.1). */
#ifndef STORAGE_HFILE_FSE_H
#define STORAGE_HFILE_FSE_H

#include "base/bytes.h"

enum { FSE_LOG = 7, FSE_STATES = 1 << FSE_LOG, FSE_SYMBOLS = 53 };
enum { BITS_PER_FLUSH = 56 };

/* Bits go out lowest first. It writes up to 8 bytes past `out`. */
typedef struct {
    uint8_t *out;
    uint64_t held;
    unsigned count;
} bit_writer;

static inline void bits_start(bit_writer *self, uint8_t *out)
{
    self->out = out;
    self->held = 0;
    self->count = 0;
}

/* The low `count` bits. At most BITS_PER_FLUSH may be added between flushes. */
static inline void bits_add(bit_writer *self, uint32_t bits, unsigned count)
{
    self->held |= (uint64_t)(bits & ((1U << count) - 1)) << self->count;
    self->count += count;
}

static inline void bits_flush(bit_writer *self)
{
    put_le64(self->out, self->held);
    self->out += self->count / 8;
    self->held >>= self->count & ~7U;
    self->count %= 8;
}

/* Pads the last byte with zeros, and gives the end. */
static inline uint8_t *bits_finish(bit_writer *self)
{
    bits_flush(self);
    return self->out + (self->count > 0);
}

typedef struct {
    struct {
        uint32_t width_bias; /* added to a state, it gives the bits to write, times 65536 */
        int16_t state_base;  /* where the symbol's states start, less its share */
        uint16_t share;      /* how many states it has */
    } symbols[FSE_SYMBOLS];
    uint8_t states[FSE_STATES]; /* by symbol; each is from FSE_STATES up to twice that */
} fse_table;

void fse_table_build(fse_table *self, const uint32_t counts[FSE_SYMBOLS]);
/* Writes what a decoder needs to build the same table, and gives its end. */
uint8_t *fse_put_table(uint8_t *out, const fse_table *self);

/* Symbols are encoded last first. This takes the last, and writes nothing. */
static inline uint32_t fse_start(const fse_table *self, size_t symbol)
{
    return self->states[self->symbols[symbol].state_base + self->symbols[symbol].share];
}

static inline uint32_t fse_encode(const fse_table *self, uint32_t state, size_t symbol,
                                  bit_writer *bits)
{
    const unsigned width = (state + self->symbols[symbol].width_bias) >> 16;
    bits_add(bits, state, width);
    return self->states[(ptrdiff_t)(state >> width) + self->symbols[symbol].state_base];
}

#endif
