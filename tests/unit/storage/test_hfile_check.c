#include <fcntl.h>
#include <isa-l/crc.h>
#include <unistd.h>

#include "storage/hfile/check.h"
#include "storage/hfile/open_file.h"
#include "storage/store/file_check.h"
#include "tests/unit/support/sample_hfile.h"

typedef struct {
    cell_sample sample;
    stored_file stored;
    const char *path;
    file edited;
    buffer bytes; /* as written */
} subject;

static error err;

static subject write_subject(const family_settings *family, size_t cells)
{
    rng random = {cells};
    subject self = {.sample = sample_cells(&random, cells), .path = scratch_path("file")};
    self.stored = (stored_file){"f", "file", sample_write(&self.sample, self.path, family, 40)};
    assert_ok(stored_file_check(self.path, &self.stored, &err), &err);
    assert_ok(file_read_whole(self.path, 16 * MIB, &self.bytes, &err), &err);
    assert_ok(file_open(&self.edited, self.path, O_RDWR, &err), &err);
    return self;
}

static void free_subject(subject *self)
{
    file_close(&self->edited);
    buffer_free(&self->bytes);
    arena_free(&self->sample.memory);
}

static void patch(const subject *self, slice bytes, size_t offset)
{
    if (!file_write_at(&self->edited, bytes, offset, &err))
        ck_abort_msg("%s", err.text);
}

static void require_caught(const subject *self, size_t offset, unsigned bit)
{
    const uint8_t flipped = self->bytes.ptr[offset] ^ (uint8_t)(1 << bit);
    patch(self, slice_of(&flipped, 1), offset);
    if (stored_file_check(self->path, &self->stored, &err) || err.kind != ERROR_DATA ||
        !strstr(err.text, self->path))
        ck_abort_msg("bit %u at %zu of %zu: \"%s\"", bit, offset, self->bytes.len, err.text);
    patch(self, slice_of(self->bytes.ptr + offset, 1), offset);
}

START_TEST(catches_a_flipped_bit_in_any_block)
{
    const family_settings family = {.name = "f",
                                    .compression = (compression_kind)_i,
                                    .encoding = (encoding_kind)(_i % 3),
                                    .bloom = (bloom_kind)(_i / 2),
                                    .block_size = 1};
    subject written = write_subject(&family, 70);
    rng random = {(uint64_t)_i};
    /* Steps shorter than the smallest block. */
    for (size_t at = 0; at < written.bytes.len - TRAILER_SIZE; at += 1 + rng_below(&random, 36))
        require_caught(&written, at, (unsigned)rng_below(&random, 8));
    free_subject(&written);
}
END_TEST

START_TEST(catches_any_flipped_bit_of_the_trailer)
{
    enum { FIELDS_END = 100 };
    const family_settings family = {
        .name = "f", .compression = (compression_kind)_i, .block_size = 1};
    subject written = write_subject(&family, _i % 2 ? 2 : 10);
    const size_t start = written.bytes.len - TRAILER_SIZE;
    for (size_t at = 0; at < TRAILER_SIZE; at++) {
        const bool padding = at >= FIELDS_END && at < TRAILER_SIZE - 5;
        for (unsigned bit = 0; bit < 8; bit++)
            if (!padding || (at * 8 + bit) % 331 == 0)
                require_caught(&written, start + at, bit);
    }
    free_subject(&written);
}
END_TEST

/* Faults that a writer could make: each has a good checksum. */
static const struct {
    block_type type;
    size_t number;
    ptrdiff_t at; /* in the payload; if negative, from its end or, with `in_header`, its start */
    bool in_header;
    uint8_t byte;
    const char *message;
} lies[] = {
    {BLOCK_DATA, 3, -10, true, 0x77, "does not point at the one before"},
    {BLOCK_DATA, 3, 10, false, 0xfe, "cells out of order"},
    {BLOCK_DATA, 80, 10, false, 0x00, "wrong key in the index"},
    {BLOCK_BLOOM_CHUNK, 0, 9, false, 0, "Bloom filter lacks"},
    {BLOCK_BLOOM_META, 0, 4, false, 1, "lists a chunk"},
    {BLOCK_ROOT_INDEX, 0, -1, false, 0x55, "mid-key"},
    {BLOCK_ROOT_INDEX, 0, -17, false, 0x55, "not as the index has it"},
    {BLOCK_FILE_INFO, 0, -1, false, 0x55, "file info"},
};

START_TEST(catches_a_fault_behind_a_good_checksum)
{
    const family_settings family = {.name = "f",
                                    .compression = COMPRESSION_NONE,
                                    .bloom = lies[_i].type == BLOCK_DATA ? BLOOM_NONE : BLOOM_ROW,
                                    .block_size = 64};
    subject written = write_subject(&family, 300);
    const block_source source = {.in = written.edited, .end = written.bytes.len - TRAILER_SIZE};
    block_header header = {0};
    for (size_t seen = 0; seen <= lies[_i].number; seen += header.type == lies[_i].type)
        assert_ok(
            block_read_header(&source, header.place.offset + header.place.size, &header, &err),
            &err);
    uint8_t *const block = written.bytes.ptr + header.place.offset;
    const bool from_end = lies[_i].at < 0 && !lies[_i].in_header;
    uint8_t *const target =
        block + (from_end ? header.checked_size : BLOCK_HEADER_SIZE) + lies[_i].at;
    ck_assert_uint_ne(*target, lies[_i].byte);
    *target = lies[_i].byte;
    put_be32(block + header.checked_size,
             ~crc32_iscsi(block, (int)header.checked_size, UINT32_MAX));
    patch(&written, buffer_slice(&written.bytes), 0);
    ck_assert(!stored_file_check(written.path, &written.stored, &err));
    assert_contains(err.text, lies[_i].message);
    free_subject(&written);
}
END_TEST

START_TEST(parts_cover_each_cell_once)
{
    const family_settings family = {.name = "f", .block_size = _i % 2 ? 100 : 4000};
    subject written = write_subject(&family, 400);
    tally cells = tally_empty();
    for (size_t part = 0; part < (size_t)_i; part++)
        assert_ok(hfile_check_cells(written.path, part, (size_t)_i, &cells, &err), &err);
    ck_assert_uint_eq(cells.cells, written.sample.count);
    ck_assert(digest_equal(cells.digest, written.stored.summary.digest));
    free_subject(&written);
}
END_TEST

START_TEST(catches_a_file_that_is_not_the_one_on_record)
{
    const family_settings family = {.name = "f"};
    subject written = write_subject(&family, 20);
    stored_file other = written.stored;
    other.summary.digest.high++;
    ck_assert(!stored_file_check(written.path, &other, &err));
    assert_contains(err.text, "digest");
    other = written.stored;
    other.family = "g";
    ck_assert(!stored_file_check(written.path, &other, &err));
    assert_contains(err.text, "not those on record");

    ck_assert_int_eq(truncate(written.path, (off_t)written.bytes.len - 1), 0);
    ck_assert(!stored_file_check(written.path, &written.stored, &err) && err.kind == ERROR_DATA);
    assert_contains(err.text, "truncated");
    ck_assert_int_eq(unlink(written.path), 0);
    ck_assert(!stored_file_check(written.path, &written.stored, &err) && err.kind == ERROR_DATA);
    assert_contains(err.text, "missing");
    free_subject(&written);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, catches_a_flipped_bit_in_any_block, 0, COMPRESSION_NONE + 1);
    tcase_add_loop_test(tests, catches_any_flipped_bit_of_the_trailer, 0, COMPRESSION_NONE + 1);
    tcase_add_loop_test(tests, catches_a_fault_behind_a_good_checksum, 0, COUNT_OF(lies));
    tcase_add_loop_test(tests, parts_cover_each_cell_once, 1, 12);
    tcase_add_test(tests, catches_a_file_that_is_not_the_one_on_record);
    return "hfile check";
}
