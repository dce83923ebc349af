#include "extract/postgres/live/binary.h"

#include "base/escape.h"
#include "tests/unit/support/unit.h"

/* The fields are what PostgreSQL's own send functions give. */
static const struct {
    wire_form form;
    const char *hex;
    const char *text;
} fields[] = {
    {WIRE_INT16, "8000", "-32768"},
    {WIRE_UINT32, "ffffffff", "4294967295"},
    {WIRE_FLOAT32, "3c2c4c5c", "0.010516252"},
    {WIRE_NUMERIC, "0000000000000000", "0"},
    {WIRE_NUMERIC, "0000000000000002", "0.00"},
    {WIRE_NUMERIC, "0001000200000000000a", "1000000000"},
    {WIRE_NUMERIC, "0001fffe400000060064", "-0.000001"},
    {WIRE_NUMERIC, "00030001400000030001092918ce", "-12345.635"},
    {WIRE_NUMERIC, "00000000c0000000", "NaN"},
    {WIRE_DATE, "ffffffff", "1999-12-31"},
    {WIRE_DATE, "80000000", "-infinity"},
    {WIRE_TIMESTAMPTZ, "ffffffffffffffff", "1999-12-31T23:59:59.999999Z"},
    {WIRE_TIMESTAMP, "7fffff5bb3b29fff", "294276-12-31 23:59:59.999999"},
    {WIRE_UUID, "123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-426614174000"},
    {WIRE_JSONB, "017b7d", "{}"},
};

START_TEST(a_field_decodes_whole_or_not_at_all)
{
    buffer row = {0};
    buffer text = {0};
    arena memory = {0};
    buffer_commit(&row, put_be32(buffer_reserve(&row, 4), (uint32_t)strlen(fields[_i].hex) / 2));
    ck_assert(hex_decode(&row, slice_from_string(fields[_i].hex)));
    value got;
    ck_assert(postgres_decode_fields(buffer_slice(&row), &fields[_i].form, 1, &memory, &got, 1));
    value_append_text(&text, &got);
    ck_assert_str_eq(buffer_string(&text), fields[_i].text);
    buffer_append_byte(&row, 0);
    for (size_t length = 0; length <= row.len; length++)
        ck_assert(postgres_decode_fields(slice_of(row.ptr, length), &fields[_i].form, 1, &memory,
                                         &got, 1) == (length == row.len - 1));
    buffer_free(&row);
    buffer_free(&text);
    arena_free(&memory);
}
END_TEST

START_TEST(any_numeric_has_as_many_decimals_as_its_scale)
{
    rng random = {7};
    arena memory = {0};
    const wire_form form = WIRE_NUMERIC;
    for (size_t round = 0; round < 20000; round++) {
        uint8_t row[64];
        const uint16_t count = (uint16_t)rng_below(&random, 12);
        const uint16_t scale = (uint16_t)rng_below(&random, 70);
        uint8_t *end = put_be16(put_be32(row, 8 + 2U * count), count);
        end = put_be16(end, (uint16_t)(rng_below(&random, 40) - 20));
        end = put_be16(put_be16(end, rng_below(&random, 2) ? 0x4000 : 0), scale);
        for (size_t at = 0; at < count; at++)
            end = put_be16(end, (uint16_t)rng_below(&random, 10000));
        value got;
        const slice whole = slice_of(row, (size_t)(end - row));
        const bool decoded = postgres_decode_fields(whole, &form, 1, &memory, &got, 1);
        const uint8_t *const point = decoded ? memchr(got.ptr, '.', got.len) : NULL;
        if (!decoded || (point ? got.ptr + got.len - point - 1 : 0) != scale)
            ck_abort_msg("round %zu", round);
        arena_reset(&memory);
    }
    arena_free(&memory);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_field_decodes_whole_or_not_at_all, 0, COUNT_OF(fields));
    tcase_add_test(tests, any_numeric_has_as_many_decimals_as_its_scale);
    return "postgres_binary";
}
