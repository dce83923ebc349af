#include "tests/unit/extract/sql/dump_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "extract/source.h"

static buffer spelled;

static const char *spell_error(const error *err)
{
    spelled.len = 0;
    buffer_printf(&spelled, "error %d: %s (%s)", err->kind, err->text, err->hint);
    return buffer_string(&spelled);
}

static void spell_value(const value *self)
{
    if (self->form == VALUE_NULL) {
        buffer_append_string(&spelled, "NULL");
    } else if (self->form == VALUE_BYTES) {
        buffer_append_byte(&spelled, 'x');
        hex_append(&spelled, value_slice(self));
    } else {
        value_append_text(&spelled, self);
    }
}

static void spell_batch(const row_batch *batch, bool placed)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        if (placed)
            buffer_printf(&spelled, "%" PRIu64 ".%" PRIu32, batch->places[row].line,
                          batch->places[row].item);
        buffer_append_byte(&spelled, '[');
        if (batch->flaws[row])
            buffer_printf(&spelled, "!%s", batch->flaws[row]->reason);
        for (size_t column = 0; !batch->flaws[row] && column < batch->schema->column_count;
             column++) {
            buffer_append_string(&spelled, column ? "|" : "");
            spell_value(&row_batch_column(batch, column)[row]);
        }
        buffer_append_byte(&spelled, ']');
    }
}

const char *dump_rows(const source_options *options, size_t window, bool placed)
{
    const source_request request = {options, 1, 1, 4 * window};
    error err;
    source_tally tally;
    source *const from = source_open(&request, &err);
    source_reader *const reader = from ? source_reader_open(from, &err) : NULL;
    const row_batch *batch = NULL;
    bool ok = reader != NULL;
    spelled.len = 0;
    while (ok && (ok = source_reader_next(reader, &batch, &err)) && batch)
        spell_batch(batch, placed);
    ok = ok && source_finish(from, &tally, &err) && source_schema(from, 0, &err);
    source_reader_close(reader);
    source_close(from);
    return ok ? buffer_string(&spelled) : spell_error(&err);
}

const char *dump_catalog(const source_options *options)
{
    arena memory = {0};
    const row_schema *schemas;
    size_t count = 0;
    error err;
    const bool ok = source_catalog(options, &memory, &schemas, &count, &err);
    spelled.len = 0;
    for (size_t index = 0; ok && index < count; index++) {
        const row_schema *const schema = &schemas[index];
        buffer_printf(&spelled, "%s%s(", index ? "; " : "", schema->name);
        for (size_t column = 0; column < schema->column_count; column++)
            buffer_printf(&spelled, "%s%s %s", column ? "," : "", schema->columns[column].name,
                          type_name(schema->columns[column].type).text);
        buffer_append_string(&spelled, schema->types_inferred ? ")?" : ")");
        for (size_t part = 0; part < schema->primary_key_count; part++)
            buffer_printf(&spelled, "%s%s", part ? "," : " key ",
                          schema->columns[schema->primary_key[part]].name);
    }
    arena_free(&memory);
    return ok ? buffer_string(&spelled) : spell_error(&err);
}

source_options dump_options(const char *format, const char *script)
{
    return (source_options){
        .from = scratch_file("dump.sql", slice_from_string(script)),
        .format = format,
        .table = "t",
    };
}

void assert_dump_case(const char *format, dump_case expected)
{
    const source_options options = dump_options(format, expected.script);
    const char *const rows = dump_rows(&options, MIB, false);
    if (strncmp(expected.rows, "error", 5) == 0) {
        ck_assert_msg(strncmp(rows, expected.rows, 7) == 0, "%s gave %s", expected.script, rows);
        assert_contains(rows, expected.rows + 9);
    } else {
        ck_assert_str_eq(rows, expected.rows);
    }
    char *const placed = string_copy(dump_rows(&options, MIB, true));
    for (size_t window = 1; window < 80; window += 1 + window / 8)
        ck_assert_str_eq(dump_rows(&options, window, true), placed);
    free(placed);
}
