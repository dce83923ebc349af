#include <stdlib.h>

#include "base/value/convert.h"
#include "base/warning.h"
#include "cli/init/draft.h"
#include "extract/source.h"

#define SAMPLES_SIZE (128 * MIB) /* in memory, shared among the tables */
#define SAMPLE_SIZE_MIN (256 * KIB)

typedef struct {
    draft *owner;
    draft_table **tables; /* by relation */
    size_t count;
    size_t size_limit; /* of each sample */
    buffer text;
    bool told_flaw;
} sampler;

static bool needs_sample(const draft_table *table)
{
    for (size_t at = 0; at < table->schema->column_count; at++)
        if (table->columns[at].type.kind == TYPE_UNKNOWN)
            return true;
    const row_schema *const schema = table->schema;
    if (table->key || schema->primary_key_count != 1)
        return !table->key && !schema->primary_key_count;
    /* It may be empty, which no row key can be. */
    const type_kind kind = table->columns[schema->primary_key[0]].type.kind;
    return kind == TYPE_STRING || kind == TYPE_BYTES;
}

/* Where the type is still to be found, anything but bytes is kept as its text. */
static value keep_value(sampler *self, const draft_column *column, value cell)
{
    const bool is_borrowed =
        cell.form == VALUE_TEXT || cell.form == VALUE_BYTES || cell.form == VALUE_DECIMAL;
    if (is_borrowed)
        return value_of_slice(cell.form, arena_copy(&self->owner->memory, value_slice(&cell)));
    if (cell.form == VALUE_NULL || column->type.kind != TYPE_UNKNOWN) {
        cell.len = 0;
        return cell;
    }
    self->text.len = 0;
    value_append_text(&self->text, &cell);
    return value_of_slice(VALUE_TEXT, arena_copy(&self->owner->memory, buffer_slice(&self->text)));
}

static void tell_flaw(sampler *self, const source *from, const row_batch *batch, size_t row)
{
    if (self->told_flaw)
        return;
    self->told_flaw = true;
    self->text.len = 0;
    source_describe_place(from, batch->relation, batch->places[row], &self->text);
    warning("%s: a load will find this row bad: %s", buffer_string(&self->text),
            batch->flaws[row]->reason);
}

static void keep_rows(sampler *self, const source *from, const row_batch *batch)
{
    draft_table *const table = self->tables[batch->relation];
    for (size_t row = 0; row < batch->row_count; row++) {
        if ((table->is_partial = table->sample_size >= self->size_limit))
            return;
        if (batch->flaws[row]) {
            tell_flaw(self, from, batch, row);
            continue;
        }
        for (size_t at = 0; at < table->schema->column_count; at++) {
            draft_column *const column = &table->columns[at];
            const value cell = at < batch->schema->column_count
                                   ? keep_value(self, column, row_batch_column(batch, at)[row])
                                   : (value){.form = VALUE_NULL};
            column->sample = array_grow(column->sample, table->row_count, sizeof cell);
            column->sample[table->row_count] = cell;
            table->sample_size += sizeof cell + cell.len;
        }
        table->row_count++;
    }
}

static bool wants_more(const sampler *self)
{
    for (size_t at = 0; at < self->count; at++)
        if (!self->tables[at]->is_partial)
            return true;
    return false;
}

/* As the mapping will have them. Rows without DDL need their columns declared, since the first may
 * name only some. */
static source_options options_of(draft *self, const draft_table *table)
{
    const row_schema *const schema = table->schema;
    source_options options = self->options;
    options.table = schema->name;
    declared_column *const columns =
        arena_zeroed(&self->memory, schema->column_count, sizeof *columns);
    options.columns = columns;
    for (size_t at = 0; schema->types_inferred && at < schema->column_count; at++)
        if (schema->columns[at].type.kind != TYPE_UNKNOWN)
            columns[options.column_count++] =
                (declared_column){schema->columns[at].name, .type = schema->columns[at].type};
    return options;
}

static bool read_samples(sampler *self, const source_options *relations, error *err)
{
    const source_request request = {relations, self->count, 1, 2 * MIB};
    source *const from = source_open(&request, err);
    source_reader *const reader = from ? source_reader_open(from, err) : NULL;
    const row_batch *batch = NULL;
    bool ok = reader != NULL;
    while (ok && wants_more(self) && (ok = source_reader_next(reader, &batch, err)) && batch)
        keep_rows(self, from, batch);
    source_reader_close(reader);
    source_close(from);
    return ok;
}

bool draft_take_samples(draft *self, error *err)
{
    draft_table **const needy = arena_zeroed(&self->memory, self->table_count, sizeof *needy);
    source_options *const relations =
        arena_zeroed(&self->memory, self->table_count, sizeof *relations);
    size_t count = 0;
    for (draft_table *table = self->tables; table < self->tables + self->table_count; table++) {
        if (needs_sample(table)) {
            relations[count] = options_of(self, table);
            needy[count++] = table;
        }
    }
    /* A dump gives all its tables in one pass; a database can stop after each one's first rows. */
    const bool in_one_pass = count > 1 && !source_is_uri(self->options.from) &&
                             source_can_share(&relations[0], &relations[1]);
    sampler state = {.owner = self,
                     .count = in_one_pass ? count : 1,
                     .size_limit = size_max(SAMPLE_SIZE_MIN, SAMPLES_SIZE / size_max(count, 1))};
    bool ok = true;
    for (size_t at = 0; ok && at < count; at += state.count) {
        state.tables = needy + at;
        ok = read_samples(&state, relations + at, err);
    }
    buffer_free(&state.text);
    return ok;
}

void draft_free_samples(draft *self)
{
    for (draft_table *table = self->tables; table < self->tables + self->table_count; table++)
        for (size_t at = 0; at < table->schema->column_count; at++)
            free(table->columns[at].sample);
}

bool draft_convert_sample(const draft_table *table, const draft_column *column, arena *memory,
                          value *out)
{
    conversion to = {.type = column->type};
    error ignored;
    if (column->format &&
        !(to.format = value_format_compile(column->format, column->type, memory, &ignored)))
        return false;
    return value_convert_many(&to, column->sample, table->row_count, memory, out, &ignored) ==
           table->row_count;
}
