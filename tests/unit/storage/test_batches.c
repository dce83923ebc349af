/* What the writer does for many cells at once, against doing it for one at a time. */
#include <stdlib.h>

#include "base/file.h"
#include "storage/hfile/bloom_hash.h"
#include "storage/key_value.h"
#include "tests/unit/support/sample_hfile.h"

enum { ROWS = 300, COLUMNS_MOST = 5, KEY_MOST = 140 };

static error err;

static slice random_bytes(rng *random, arena *memory, size_t size)
{
    uint8_t *const bytes = arena_bytes(memory, size);
    for (size_t at = 0; at < size; at++)
        bytes[at] = (uint8_t)rng_next(random);
    return slice_of(bytes, size);
}

START_TEST(rows_hash_together_as_they_do_alone)
{
    rng random = {(uint64_t)_i};
    arena memory = {0};
    buffer cells = {0};
    uint32_t starts[ROWS];
    bloom_hash hashes[ROWS];
    for (size_t at = 0; at < ROWS; at++) {
        const size_t size = (size_t)_i + !rng_below(&random, 100);
        const cell next = cell_first_on_row(random_bytes(&random, &memory, size));
        starts[at] = (uint32_t)cells.len;
        cell_append(&cells, &next);
    }
    bloom_hash_rows(cells.ptr, starts, ROWS, hashes);
    for (size_t at = 0; at < ROWS; at++) {
        const bloom_hash alone = bloom_hash_of(key_row(cell_key(cells.ptr + starts[at])));
        ck_assert(hashes[at].first == alone.first && hashes[at].step == alone.step);
    }
    buffer_free(&cells);
    arena_free(&memory);
}
END_TEST

START_TEST(bits_are_set_where_a_division_puts_them)
{
    enum { HASH_COUNT = 7 };
    static const uint32_t edges[] = {0, 1, 0x7fffffff, 0x80000000, 0x80000001, 0xffffffff};
    rng random = {(uint64_t)_i};
    const size_t size = _i % 2 ? (size_t)16 << _i % 13 : 17 + rng_below(&random, 40000);
    const size_t count = 1 + rng_below(&random, size_min(ROWS, size / 4));
    uint8_t *const bits = memory_zeroed(size, 1);
    uint8_t *const expected = memory_zeroed(size, 1);
    bloom_hash hashes[ROWS];
    for (size_t at = 0; at < count; at++) {
        hashes[at] = (bloom_hash){at < COUNT_OF(edges) ? edges[at] : (uint32_t)rng_next(&random),
                                  (uint32_t)rng_next(&random)};
        for (uint32_t round = 0; round < HASH_COUNT; round++) {
            const int64_t sum = (int32_t)(hashes[at].first + round * hashes[at].step);
            const size_t bit = (size_t)llabs(sum % (int64_t)(size * 8));
            expected[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
    bloom_bits_set(bits, size, HASH_COUNT, hashes, count);
    ck_assert_mem_eq(bits, expected, size);
    free(bits);
    free(expected);
}
END_TEST

/* Rows ascend, but for the one at `fault`, which repeats the row or the cell before it. */
static shared_cells random_batch(rng *random, arena *memory, size_t fault)
{
    shared_cells batch = {.column_count = 1 + rng_below(random, COLUMNS_MOST)};
    cell *const columns = arena_zeroed(memory, batch.column_count, sizeof *columns);
    shared_cell *const cells = arena_zeroed(memory, ROWS * COLUMNS_MOST, sizeof *cells);
    const size_t growth = rng_below(random, 12);
    for (size_t at = 0; at < batch.column_count; at++)
        columns[at] = (cell){.qualifier = slice_from_string(
                                 arena_format(memory, "%zu%*s", at, (int)(at * growth), "")),
                             .timestamp = 5,
                             .type = CELL_PUT};
    slice row = {0};
    for (size_t number = 0; number < ROWS; number++) {
        if (number != fault)
            row = slice_from_string(
                arena_format(memory, "%03zu%*s", number, (int)rng_below(random, 40), ""));
        else if (rng_below(random, 2))
            row = arena_copy(memory, row);
        for (size_t column = 0; column < batch.column_count; column++) {
            const size_t size = rng_below(random, rng_below(random, 20) ? 40 : 3000);
            if (!column || rng_below(random, 3))
                cells[batch.count++] =
                    (shared_cell){row, random_bytes(random, memory, size), column};
        }
    }
    batch.columns = columns;
    batch.cells = cells;
    return batch;
}

static bool add_singly(hfile_segment *segment, const shared_cells *batch, error *failure)
{
    for (const shared_cell *next = batch->cells; next < batch->cells + batch->count; next++) {
        cell whole = batch->columns[next->column];
        whole.row = next->row;
        whole.value = next->value;
        if (!hfile_segment_add(segment, &whole, failure))
            return false;
    }
    return true;
}

/* The file's bytes, or else the error. */
static buffer write_with(bool (*add)(hfile_segment *, const shared_cells *, error *),
                         const family_settings *family, const shared_cells *batch)
{
    const char *const path = scratch_path("file");
    hfile_segment *const segment = hfile_segment_open(family);
    hfile_writer *const writer = hfile_writer_open(path, family, 1, &err);
    hfile_summary summary;
    buffer result = {0};
    if (add(segment, batch, &err))
        assert_ok(hfile_writer_append(writer, segment, &err) &&
                      hfile_writer_finish(writer, &summary, &err) &&
                      file_read_whole(path, SIZE_MAX, &result, &err),
                  &err);
    else
        buffer_append_string(&result, err.text);
    hfile_writer_close(writer);
    hfile_segment_close(segment);
    return result;
}

START_TEST(a_batch_gives_the_file_or_the_error_of_its_cells)
{
    static const uint32_t block_sizes[] = {1, 300, 2000, DEFAULT_BLOCK_SIZE};
    rng random = {(uint64_t)_i};
    arena memory = {0};
    const bool has_fault = _i % 3 == 0;
    const family_settings family = {.name = "f",
                                    .compression = COMPRESSION_NONE,
                                    .bloom = (bloom_kind)rng_below(&random, 3),
                                    .block_size = block_sizes[_i % 4]};
    const shared_cells batch =
        random_batch(&random, &memory, has_fault ? 1 + rng_below(&random, ROWS - 1) : ROWS);
    buffer together = write_with(hfile_segment_add_many, &family, &batch);
    buffer singly = write_with(add_singly, &family, &batch);
    ck_assert(slice_equal(buffer_slice(&together), buffer_slice(&singly)));
    assert_contains(buffer_string(&together), has_fault ? "out of order" : "DATABLK");
    buffer_free(&together);
    buffer_free(&singly);
    arena_free(&memory);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_hash_together_as_they_do_alone, 1, KEY_MOST);
    tcase_add_loop_test(tests, bits_are_set_where_a_division_puts_them, 0, 60);
    tcase_add_loop_test(tests, a_batch_gives_the_file_or_the_error_of_its_cells, 0, 72);
    return "batches";
}
