/* The last 4096 bytes of a file: magic, a protobuf message, zeros and the version. No checksum. */
#ifndef STORAGE_HFILE_TRAILER_H
#define STORAGE_HFILE_TRAILER_H

#include "storage/hfile/block.h"

enum { TRAILER_SIZE = 4096 };

typedef struct {
    uint64_t file_info_offset;
    uint64_t root_offset;
    uint64_t index_bytes; /* these two before compression */
    uint64_t plain_bytes;
    uint64_t root_count;
    uint64_t meta_count;
    uint64_t cells;
    uint64_t index_levels;
    uint64_t first_data_offset;
    uint64_t last_data_offset;
    compression_kind compression; /* when read, COMPRESSION_ZSTD stands for both framings */
} trailer;

/* Fills in what follows from the blocks of a file that we wrote: all but index shape and cells. */
void trailer_set_totals(trailer *self, const block_total totals[BLOCK_TYPE_COUNT]);
void trailer_append(buffer *out, const trailer *self);
/* An error does not name the file. */
bool trailer_parse(const uint8_t bytes[TRAILER_SIZE], trailer *out, error *err);

#endif
