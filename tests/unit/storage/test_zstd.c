/* libzstd is the judge of the frames that we write ourselves. */
#include <stdlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "storage/hfile/codec.h"
#include "storage/hfile/zstd/columns.h"
#include "storage/hfile/zstd/periodic.h"
#include "storage/key_value.h"
#include "tests/unit/support/unit.h"

/* Stretches that repeat at the period, of up to `same` bytes, between up to `other` that do not. */
static void fill(rng *random, uint8_t *bytes, size_t size, size_t period, size_t same, size_t other)
{
    for (size_t at = 0; at < size;) {
        for (size_t left = 1 + rng_below(random, other); at < size && left; at++, left--)
            bytes[at] = at < period ? (uint8_t)rng_next(random) : bytes[at - period] + 1;
        for (size_t left = 3 + rng_below(random, same); at >= period && at < size && left;
             left--, at++)
            bytes[at] = bytes[at - period];
    }
}

static bool decodes_to(slice frame, slice plain)
{
    uint8_t *const back = memory_zeroed(plain.len, 1);
    const bool same = ZSTD_decompress(back, plain.len, frame.ptr, frame.len) == plain.len &&
                      memcmp(back, plain.ptr, plain.len) == 0;
    free(back);
    return same;
}

START_TEST(libzstd_decodes_every_periodic_frame)
{
    static const size_t spans[] = {1, 2, 7, 40, 300, 5000, 100000};
    rng random = {(uint64_t)_i};
    frame_scratch scratch = {0};
    buffer frame = {0};
    size_t written = 0;
    for (size_t round = 0; round < COUNT_OF(spans) * COUNT_OF(spans); round++) {
        const size_t size =
            _i ? FRAME_SIZE_MIN + rng_below(&random, 9000U * (size_t)_i) : FRAME_SIZE_MAX;
        const size_t period = 8 + rng_below(&random, round % 2 ? 1017 : 60);
        uint8_t *const bytes = memory_zeroed(size, 1);
        fill(&random, bytes, size, period, spans[round / COUNT_OF(spans)],
             spans[round % COUNT_OF(spans)]);
        frame.len = 0;
        const bool smaller = periodic_compress(slice_of(bytes, size), period, &scratch, &frame);
        ck_assert_msg(smaller ? frame.len < size &&
                                    decodes_to(buffer_slice(&frame), slice_of(bytes, size))
                              : !frame.len,
                      "round %zu", round);
        written += smaller;
        free(bytes);
    }
    ck_assert_uint_gt(written, 20);
    frame_scratch_free(&scratch);
    buffer_free(&frame);
}
END_TEST

/* Which bytes a stretch of text has. `skew` draws make the first of them ever commoner, so that the
 * rarest would get Huffman codes that are too long. */
typedef struct {
    size_t first;
    size_t count;
    size_t skew;
} alphabet;

static void redraw_end(rng *random, alphabet letters, uint8_t *bytes, size_t size, size_t changed)
{
    for (size_t at = size - size_min(size, changed); at < size; at++) {
        size_t letter = rng_below(random, letters.count);
        for (size_t draw = 0; draw < letters.skew; draw++)
            letter = rng_below(random, letter + 1);
        bytes[at] = (uint8_t)(letters.first + letter);
    }
}

/* Rows that lack some columns; each row and value is the last one with another end. */
static void fill_with_cells(rng *random, size_t size, buffer *out)
{
    static const size_t spans[] = {1, 4, 12, 40, 300, 20000};
    enum { COLUMNS = 9, ROOM = 20000 };
    static const char names[ROOM] = "each qualifier is longer than the last";
    static uint8_t row[ROOM];
    static uint8_t values[COLUMNS][ROOM];
    const alphabet letters = {rng_below(random, 256),
                              1 + rng_below(random, (size_t)2 << rng_below(random, 8)),
                              rng_below(random, 5)};
    const size_t row_span = spans[rng_below(random, COUNT_OF(spans) - 1)];
    const size_t value_span = spans[rng_below(random, COUNT_OF(spans))];
    const size_t columns = 1 + rng_below(random, COLUMNS);
    const size_t wobble = 1 + rng_below(random, 3);
    for (out->len = 0; out->len < size;) {
        cell next = {.row = slice_of(row, row_span + rng_below(random, wobble)),
                     .family = slice_from_string("f"),
                     .timestamp = (int64_t)rng_below(random, wobble),
                     .type = CELL_PUT};
        redraw_end(random, letters, row, next.row.len, rng_below(random, 12));
        for (size_t column = 0; column < columns; column += rng_below(random, 9) ? 1 : 2) {
            next.qualifier = slice_of(&names[column], column * 2);
            next.value = slice_of(values[column],
                                  value_span - rng_below(random, size_min(wobble, value_span)));
            redraw_end(random, letters, values[column], next.value.len,
                       rng_below(random, value_span + 1));
            cell_append(out, &next);
        }
    }
}

START_TEST(libzstd_decodes_every_frame_of_cells)
{
    rng random = {(uint64_t)_i};
    frame_scratch scratch = {0};
    buffer cells = {0};
    buffer frame = {0};
    size_t written = 0;
    for (size_t round = 0; round < 60; round++) {
        const size_t size =
            _i ? FRAME_SIZE_MIN + rng_below(&random, 4000U * (size_t)_i) : FRAME_SIZE_MAX;
        fill_with_cells(&random, size, &cells);
        /* An exact copy, so that a sanitizer sees any read past the end. */
        uint8_t *const bytes = memory_zeroed(size, 1);
        put_slice(bytes, slice_of(cells.ptr, size_min(size, cells.len)));
        if (round % 5 == 0)
            bytes[rng_below(&random, size)] ^= (uint8_t)rng_next(&random);
        frame.len = 0;
        const bool smaller = columns_compress(slice_of(bytes, size), &scratch, &frame);
        ck_assert_msg(smaller ? frame.len < size &&
                                    decodes_to(buffer_slice(&frame), slice_of(bytes, size))
                              : !frame.len,
                      "round %zu", round);
        written += smaller;
        free(bytes);
    }
    ck_assert_uint_gt(written, 30);
    frame_scratch_free(&scratch);
    buffer_free(&cells);
    buffer_free(&frame);
}
END_TEST

/* Four words in any order: libzstd finds them, and no one period does. */
static void fill_with_words(rng *random, uint8_t *bytes, size_t size)
{
    static const char *const words[] = {"the first phrase, ", "another, longer than it, ",
                                        "a third of them; ", "and last of all, this fourth one. "};
    for (size_t at = 0; at < size;)
        for (const char *word = words[rng_below(random, COUNT_OF(words))]; *word && at < size;)
            bytes[at++] = (uint8_t)*word++;
}

START_TEST(the_codec_follows_the_data_and_never_loses_much)
{
    enum { SIZE = 16384, PERIOD = 55 };
    static uint8_t bytes[SIZE];
    const slice plain = slice_of(bytes, SIZE);
    rng random = {1};
    codec_history history = {0};
    buffer ours = {0};
    buffer theirs = {0};
    error err;
    for (size_t round = 0; round < 100; round++) {
        const bool has_period = round < 10 || round >= 20;
        if (has_period)
            fill(&random, bytes, SIZE, PERIOD, 20, 4);
        else
            fill_with_words(&random, bytes, SIZE);
        ours.len = theirs.len = 0;
        assert_ok(codec_compress((codec){COMPRESSION_ZSTD, 0, &history}, plain, &ours, &err) &&
                      codec_compress((codec){COMPRESSION_ZSTD, 0, NULL}, plain, &theirs, &err),
                  &err);
        ck_assert(decodes_to(buffer_slice(&ours), plain));
        ck_assert_uint_le(ours.len, theirs.len + theirs.len / 10);
        if (round == 9 || round == 99)
            ck_assert(history.encoder == ZSTD_BY_PERIOD && history.period == PERIOD &&
                      ours.len < theirs.len);
    }
    buffer_free(&ours);
    buffer_free(&theirs);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, libzstd_decodes_every_periodic_frame, 0, 8);
    tcase_add_loop_test(tests, libzstd_decodes_every_frame_of_cells, 0, 16);
    tcase_add_test(tests, the_codec_follows_the_data_and_never_loses_much);
    return "own zstd frames";
}
