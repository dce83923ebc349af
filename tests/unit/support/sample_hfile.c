#include "tests/unit/support/sample_hfile.h"

#include <stdlib.h>

static slice random_bytes(rng *random, arena *memory, size_t size)
{
    static const uint8_t alphabet[] = {0x00, 'a', 0x80, 0xff};
    uint8_t *const bytes = arena_bytes(memory, size);
    for (size_t at = 0; at < size; at++)
        bytes[at] = alphabet[rng_below(random, sizeof alphabet)];
    return slice_of(bytes, size);
}

cell random_cell(rng *random, arena *memory)
{
    static const int64_t timestamps[] = {0, 1, 256, 1700000000000, 1700000000001, INT64_MAX - 1};
    static const cell_type types[] = {CELL_PUT, CELL_PUT, CELL_PUT, CELL_DELETE_COLUMN,
                                      CELL_DELETE};
    cell made = {.family = slice_from_string("f")};
    made.row = random_bytes(random, memory, 1 + rng_below(random, rng_below(random, 50) ? 6 : 300));
    made.qualifier = random_bytes(random, memory, rng_below(random, 3));
    made.timestamp = timestamps[rng_below(random, COUNT_OF(timestamps))];
    made.type = types[rng_below(random, COUNT_OF(types))];
    made.value = random_bytes(random, memory, rng_below(random, rng_below(random, 9) ? 3 : 200));
    return made;
}

static int compare_cells(const void *a, const void *b)
{
    return cell_compare(a, b);
}

cell_sample sample_cells(rng *random, size_t count)
{
    cell_sample sample = {0};
    sample.cells = arena_zeroed(&sample.memory, count, sizeof *sample.cells);
    for (size_t at = 0; at < count; at++)
        sample.cells[at] = random_cell(random, &sample.memory);
    qsort(sample.cells, count, sizeof *sample.cells, compare_cells);
    for (size_t at = 0; at < count; at++)
        if (!at || cell_compare(&sample.cells[sample.count - 1], &sample.cells[at]))
            sample.cells[sample.count++] = sample.cells[at];
    return sample;
}

hfile_summary sample_write(cell_sample *sample, const char *path, const family_settings *family,
                           size_t segment_cells)
{
    error err = {0};
    rng random = {sample->count};
    hfile_segment *const segment = hfile_segment_open(family);
    hfile_writer *const writer = hfile_writer_open(path, family, 1700000000000, &err);
    bool ok = writer != NULL;
    for (size_t at = 0; ok && at < sample->count; at++) {
        ok = hfile_segment_add(segment, &sample->cells[at], &err);
        if (ok && (at + 1 == sample->count || !rng_below(&random, segment_cells)))
            ok = hfile_segment_seal(segment, &err) && hfile_writer_append(writer, segment, &err);
    }
    hfile_summary summary = {0};
    assert_ok(ok && hfile_writer_finish(writer, &summary, &err), &err);
    ck_assert_uint_eq(hfile_segment_size(segment), 0);
    summary.first_row = arena_copy(&sample->memory, summary.first_row);
    summary.last_row = arena_copy(&sample->memory, summary.last_row);
    hfile_writer_close(writer);
    hfile_segment_close(segment);
    return summary;
}
