#include "base/protobuf.h"
#include "tests/unit/support/unit.h"

/* 1: 300, 2: "hi", 3: fixed64, 16: fixed32 */
static const char message[] = "\x08\xac\x02"
                              "\x12\x02hi"
                              "\x19ghijklmn"
                              "\x85\x01wxyz";

START_TEST(each_wire_type_is_read)
{
    slice unread = slice_from_string(message);
    protobuf_field field;
    ck_assert(take_protobuf_field(&unread, &field) && field.number == 1 && field.value == 300);
    static const struct {
        uint64_t number;
        const char *bytes;
    } wanted[] = {{2, "hi"}, {3, "ghijklmn"}, {16, "wxyz"}};
    for (size_t at = 0; at < 3; at++) {
        ck_assert(take_protobuf_field(&unread, &field) && field.number == wanted[at].number);
        ck_assert(slice_equal(field.bytes, slice_from_string(wanted[at].bytes)));
    }
    ck_assert(!take_protobuf_field(&unread, &field) && !unread.len);
}
END_TEST

START_TEST(a_field_that_is_cut_short_is_left_unread)
{
    for (size_t length = 1; length < strlen(message); length++) {
        slice unread = slice_of(message, length);
        for (protobuf_field field; take_protobuf_field(&unread, &field);)
            continue;
        ck_assert((unread.len == 0) == (length == 3 || length == 7 || length == 16));
    }
}
END_TEST

START_TEST(fields_are_written)
{
    buffer out = {0};
    append_protobuf_varint(&out, 1, 300);
    append_protobuf_bytes(&out, 2, slice_from_string("hi"));
    ck_assert(slice_equal(buffer_slice(&out), slice_of(message, 7)));
    buffer_free(&out);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_test(tests, each_wire_type_is_read);
    tcase_add_test(tests, a_field_that_is_cut_short_is_left_unread);
    tcase_add_test(tests, fields_are_written);
    return "protobuf";
}
