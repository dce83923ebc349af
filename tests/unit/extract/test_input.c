#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>

#include "extract/input/input.h"
#include "tests/unit/support/unit.h"

static void append_deflated(input_packing packing, slice text, buffer *out)
{
    struct isal_zstream *const stream = memory_zeroed(1, sizeof *stream);
    isal_deflate_init(stream);
    stream->next_out = buffer_reserve(out, 2 * text.len + KIB);
    stream->avail_out = (uint32_t)(2 * text.len + KIB);
    stream->gzip_flag = packing == INPUT_GZIP ? IGZIP_GZIP_NO_HDR : IGZIP_ZLIB;
    if (packing == INPUT_GZIP) {
        char name[] = "orders.csv";
        uint8_t extra[] = "BC\2\0ab";
        struct isal_gzip_header header = {
            .name = name, .name_buf_len = sizeof name, .extra = extra, .extra_len = 6};
        isal_write_gzip_header(stream, &header);
    }
    stream->next_in = (uint8_t *)text.ptr;
    stream->avail_in = (uint32_t)text.len;
    stream->end_of_stream = 1;
    ck_assert_int_eq(isal_deflate(stream), COMP_OK);
    buffer_commit(out, stream->next_out);
    free(stream);
}

static void append_packed(input_packing packing, slice text, buffer *out)
{
    const size_t room = 2 * text.len + KIB;
    uint8_t *const end = buffer_reserve(out, room);
    if (packing == INPUT_PLAIN)
        buffer_append(out, text);
    else if (packing == INPUT_ZSTD)
        out->len += ZSTD_compress(end, room, text.ptr, text.len, 1);
    else if (packing == INPUT_LZ4)
        out->len += LZ4F_compressFrame(end, room, text.ptr, text.len, NULL);
    else
        append_deflated(packing, text, out);
}

typedef struct {
    slice rest;
    size_t step;
} trickle;

static bool supply_trickle(void *context, uint8_t *into, size_t size, size_t *got, error *err)
{
    (void)err;
    trickle *const self = context;
    *got = size_min(size_min(size, self->step), self->rest.len);
    put_slice(into, slice_of(self->rest.ptr, *got));
    self->rest = slice_after(self->rest, *got);
    return true;
}

/* Peeks and reads in uneven sizes. Closes the input. */
static bool drain(input *from, buffer *out, error *err)
{
    rng random = {1};
    bool ok = true;
    out->len = 0;
    for (size_t got = 1; ok && got; out->len += got) {
        const size_t size = 1 + rng_below(&random, rng_below(&random, 2) ? 9 : 90 * KIB);
        slice ahead;
        ok = input_peek(from, rng_below(&random, 20), &ahead, err) &&
             input_read(from, buffer_reserve(out, size), size, &got, err);
    }
    input_close(from);
    return ok;
}

static bool read_nested(input_packing packing, const char *encoding, slice bytes, size_t step,
                        buffer *out, error *err)
{
    trickle supplier = {bytes, step};
    input *const from = input_open_nested("member", packing, supply_trickle, &supplier);
    assert_ok(input_set_encoding(from, encoding, err), err);
    return drain(from, out, err);
}

START_TEST(members_join_however_the_bytes_arrive)
{
    const input_packing packing = (input_packing)_i;
    buffer text = {0};
    buffer packed = {0};
    buffer got = {0};
    error err;
    for (size_t row = 0; row < 20000; row++)
        buffer_printf(&text, "%zu,row\n", row * row);
    const size_t first_size = packing == INPUT_ZLIB ? 0 : 1000; /* zlib has no members */
    if (first_size) {
        append_packed(packing, slice_of(text.ptr, first_size), &packed);
        append_packed(packing, slice_of(text.ptr, 0), &packed);
    }
    append_packed(packing, slice_after(buffer_slice(&text), first_size), &packed);
    for (size_t step = 1; step < MIB; step *= 7) {
        assert_ok(read_nested(packing, NULL, buffer_slice(&packed), step, &got, &err), &err);
        ck_assert(slice_equal(buffer_slice(&got), buffer_slice(&text)));
    }
    if (packing != INPUT_ZLIB) {
        input *const from = input_open(scratch_file("t", buffer_slice(&packed)), &err);
        ck_assert((input_plain_file(from) != NULL) == (packing == INPUT_PLAIN));
        assert_ok(drain(from, &got, &err), &err);
        ck_assert(slice_equal(buffer_slice(&got), buffer_slice(&text)));
    }
    buffer_free(&text);
    buffer_free(&packed);
    buffer_free(&got);
}
END_TEST

START_TEST(a_cut_or_trailing_garbage_is_an_error)
{
    const input_packing packing = (input_packing)_i;
    buffer packed = {0};
    buffer got = {0};
    error err;
    append_packed(packing, slice_from_string("id,name\n1,Ann\n2,Bob\n"), &packed);
    for (size_t size = 1; size < packed.len; size++) {
        ck_assert(!read_nested(packing, NULL, slice_of(packed.ptr, size), KIB, &got, &err));
        ck_assert_int_eq(err.kind, ERROR_DATA);
        assert_contains(err.text, "cut short");
    }
    buffer_append_string(&packed, "3,Cy: a row that was appended as text\n");
    ck_assert(!read_nested(packing, NULL, buffer_slice(&packed), KIB, &got, &err));
    assert_contains(err.text, "corrupt");
    buffer_free(&packed);
    buffer_free(&got);
}
END_TEST

START_TEST(a_wrong_gzip_checksum_is_an_error)
{
    buffer packed = {0};
    buffer got = {0};
    error err;
    append_packed(INPUT_GZIP, slice_from_string("1,Ann\n"), &packed);
    packed.ptr[packed.len - 8] ^= 1;
    ck_assert(!read_nested(INPUT_GZIP, NULL, buffer_slice(&packed), KIB, &got, &err));
    assert_contains(err.text, "wrong checksum");
    buffer_free(&packed);
    buffer_free(&got);
}
END_TEST

static const struct {
    const char *encoding;
    const char *bytes;
    const char *text; /* or the error */
} encodings[] = {
    {"GB18030", "\xd6\xd0\xce\xc4,\x81\x30\x84\x36", "中文,¥"},
    {"SHIFT_JIS", "\x95\x5c", "表"},
    {"WINDOWS-1258", "na", "na"}, /* iconv holds back a vowel, in case an accent follows */
    {"utf-8", "\xff", "\xff"},
    {"WINDOWS-1252", "a\n\x81z", "member: line 2: \"\\x81"},
    {"GB18030", "a\xd6", "member ends inside a character"},
};

START_TEST(text_is_recoded_or_refused)
{
    buffer got = {0};
    error err;
    for (size_t step = 1; step < 9; step++) {
        if (read_nested(INPUT_PLAIN, encodings[_i].encoding, slice_from_string(encodings[_i].bytes),
                        step, &got, &err))
            ck_assert_str_eq(buffer_string(&got), encodings[_i].text);
        else
            assert_contains(err.text, encodings[_i].text);
    }
    buffer_free(&got);
}
END_TEST

START_TEST(an_encoding_that_could_drop_text_is_refused)
{
    error err;
    input *const from = input_open(scratch_file("t", slice_from_string("a")), &err);
    ck_assert(!input_set_encoding(from, "ASCII//IGNORE", &err));
    ck_assert(!input_set_encoding(from, "", &err));
    ck_assert(!input_set_encoding(from, "klingon", &err));
    ck_assert_int_eq(err.kind, ERROR_USAGE);
    input_close(from);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, members_join_however_the_bytes_arrive, INPUT_PLAIN, INPUT_LZ4 + 1);
    tcase_add_loop_test(tests, a_cut_or_trailing_garbage_is_an_error, INPUT_GZIP, INPUT_LZ4 + 1);
    tcase_add_test(tests, a_wrong_gzip_checksum_is_an_error);
    tcase_add_loop_test(tests, text_is_recoded_or_refused, 0, COUNT_OF(encodings));
    tcase_add_test(tests, an_encoding_that_could_drop_text_is_refused);
    return "input";
}
