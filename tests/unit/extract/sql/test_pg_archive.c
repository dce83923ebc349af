/* The archives are pg_dump's own, of tables t (id, v) and u (b). */
#include "base/file.h"
#include "tests/unit/extract/sql/dump_text.h"

static const char *const archives[] = {
    "tests/fuzz/seeds/pg_archive/plain.dump",
    "tests/fuzz/seeds/pg_archive/zlib.dump",
    "tests/fuzz/seeds/pg_archive/archive.tar",
};

static const char rows[] = "[1|a][2|NULL]";

static buffer read_archive(size_t index)
{
    buffer bytes = {0};
    error err;
    assert_ok(file_read_whole(archives[index], MIB, &bytes, &err), &err);
    return bytes;
}

START_TEST(archives_give_their_tables_and_rows)
{
    source_options options = {.from = archives[_i]};
    ck_assert_str_eq(dump_catalog(&options), "t(id int32,v string) key id; u(b bytes)");
    options.table = "public.t";
    for (size_t window = 1; window < 40; window++)
        ck_assert_str_eq(dump_rows(&options, window, false), rows);
    options.table = "u";
    ck_assert_str_eq(dump_rows(&options, MIB, false), "[x00]");
}
END_TEST

/* What may go unnoticed comes after all the rows: large objects, or the padding of a tar file. */
START_TEST(no_truncation_loses_a_row_unnoticed)
{
    buffer whole = read_archive((size_t)_i);
    source_options options = {.format = "pg_dump", .table = "u"};
    size_t unnoticed = 0;
    for (size_t length = 0; length < whole.len; length += _i == 2 ? 7 : 1) {
        options.from = scratch_file("cut", slice_of(whole.ptr, length));
        const char *const result = dump_rows(&options, KIB, false);
        if (strncmp(result, "error", 5) != 0) {
            ck_assert_str_eq(result, "[x00]");
            ck_assert_uint_le(whole.len - length, 512);
            unnoticed++;
        }
    }
    ck_assert_uint_le(unnoticed, _i == 2 ? 74 : 1);
    buffer_free(&whole);
}
END_TEST

START_TEST(a_newer_version_is_refused_with_a_way_out)
{
    buffer bytes = read_archive(0);
    bytes.ptr[6] = 17;
    const source_options options = {.from = scratch_file("new", buffer_slice(&bytes))};
    assert_contains(dump_catalog(&options), "version 1.17");
    assert_contains(dump_catalog(&options), "pg_restore -f -");
    buffer_free(&bytes);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, archives_give_their_tables_and_rows, 0, COUNT_OF(archives));
    tcase_add_loop_test(tests, no_truncation_loses_a_row_unnoticed, 0, COUNT_OF(archives));
    tcase_add_test(tests, a_newer_version_is_refused_with_a_way_out);
    return "pg_archive";
}
