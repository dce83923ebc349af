/* Seeded cells in HBase's order, and files that hold them. */
#ifndef TESTS_UNIT_SUPPORT_SAMPLE_HFILE_H
#define TESTS_UNIT_SUPPORT_SAMPLE_HFILE_H

#include "base/arena.h"
#include "storage/hfile/writer.h"
#include "tests/unit/support/unit.h"

typedef struct {
    cell *cells;
    size_t count;
    arena memory;
} cell_sample;

/* In the family "f", from so few bytes that rows, columns and timestamps often tie. */
cell random_cell(rng *random, arena *memory);
/* At most `count` of those, sorted, no two with one key. */
cell_sample sample_cells(rng *random, size_t count);
/* Cuts a segment after about every `segment_cells`. The summary's rows last as the sample does. */
hfile_summary sample_write(cell_sample *sample, const char *path, const family_settings *family,
                           size_t segment_cells);

#endif
