#include "tests/unit/extract/transcript.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/warning.h"
#include "base/workers.h"
#include "tests/unit/support/unit.h"

typedef struct {
    row_place place;
    const char *text;
} row_text;

typedef struct {
    source *from;
    row_text *rows;
    size_t count;
    arena memory;
} reading;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer *remarks;

static void keep_warning(const char *text)
{
    pthread_mutex_lock(&lock);
    buffer_printf(remarks, "%s\n", text);
    pthread_mutex_unlock(&lock);
}

static void spell_row(const row_batch *batch, size_t row, buffer *out)
{
    if (batch->flaws[row]) {
        buffer_append(out, batch->flaws[row]->record);
        buffer_printf(remarks, "%s (%s)\n", batch->flaws[row]->reason, batch->flaws[row]->hint);
        return;
    }
    for (size_t column = 0; column < batch->schema->column_count; column++) {
        const value *const cell = &row_batch_column(batch, column)[row];
        buffer_append_string(out, column ? "|" : "");
        if (cell->form == VALUE_BYTES) {
            buffer_append_byte(out, '<');
            hex_append(out, value_slice(cell));
            buffer_append_byte(out, '>');
        } else {
            buffer_append(out, cell->form == VALUE_NULL ? slice_of("~", 1) : value_slice(cell));
        }
    }
}

static void keep_batch(reading *self, const row_batch *batch)
{
    buffer text = {0};
    pthread_mutex_lock(&lock);
    for (size_t row = 0; row < batch->row_count; row++) {
        const row_place place = batch->places[row];
        text.len = 0;
        buffer_printf(&text, place.part ? " %u." : " ", place.part);
        buffer_printf(&text, "%" PRIu64 ":%s[", place.line, batch->flaws[row] ? "!" : "");
        spell_row(batch, row, &text);
        buffer_append_byte(&text, ']');
        self->rows = array_grow(self->rows, self->count, sizeof *self->rows);
        self->rows[self->count++] =
            (row_text){place, arena_string(&self->memory, buffer_slice(&text))};
    }
    pthread_mutex_unlock(&lock);
    buffer_free(&text);
}

static bool read_rows(void *context, size_t worker, error *err)
{
    (void)worker;
    reading *const self = context;
    source_reader *const reader = source_reader_open(self->from, err);
    const row_batch *batch = NULL;
    bool ok = reader != NULL;
    while (ok && (ok = source_reader_next(reader, &batch, err)) && batch)
        keep_batch(self, batch);
    source_reader_close(reader);
    return ok;
}

static int by_place(const void *a, const void *b)
{
    return row_place_compare(((const row_text *)a)->place, ((const row_text *)b)->place);
}

static bool spell_source(reading *self, size_t readers, buffer *out, error *err)
{
    source_tally tally;
    const row_schema *schema = NULL;
    if (!(readers > 1 ? workers_run(readers, read_rows, self, err) : read_rows(self, 0, err)) ||
        !source_finish(self->from, &tally, err) || !(schema = source_schema(self->from, 0, err)))
        return false;
    for (size_t at = 0; at < schema->column_count; at++)
        buffer_printf(out, "%s%s", at ? "|" : "", schema->columns[at].name);
    if (self->count)
        qsort(self->rows, self->count, sizeof *self->rows, by_place);
    for (size_t at = 0; at < self->count; at++)
        buffer_append_string(out, self->rows[at].text);
    if (tally.counted)
        buffer_printf(out, " =%" PRIu64, tally.count);
    return true;
}

const char *transcript_take(transcript *self, const source_options *options, size_t chunk,
                            size_t readers)
{
    enum { CHUNKS_IN_READER_MEMORY = 8 };
    const source_request request = {options, 1, readers, chunk * CHUNKS_IN_READER_MEMORY};
    buffer *const out = &self->rooms[0];
    remarks = &self->rooms[1];
    out->len = remarks->len = 0;
    warning_set_handler(keep_warning);
    error err = {0};
    reading state = {.from = source_open(&request, &err)};
    if (!state.from || !spell_source(&state, readers, out, &err))
        buffer_printf(out, "error %d: %s (%s)", err.kind, err.text, err.hint);
    source_close(state.from);
    free(state.rows);
    arena_free(&state.memory);
    warning_set_handler(NULL);
    self->remarks = buffer_string(remarks);
    return self->text = buffer_string(out);
}

void transcript_free(transcript *self)
{
    buffer_free(&self->rooms[0]);
    buffer_free(&self->rooms[1]);
}

void transcript_check(const transcript_case *wanted)
{
    transcript got = {0};
    source_options options = wanted->options;
    options.from = scratch_file("t", slice_from_string(wanted->file));
    for (size_t chunk = 1; chunk <= strlen(wanted->file) + 1; chunk++) {
        transcript_take(&got, &options, chunk, 1);
        if (strncmp(wanted->text, "error", strlen("error")) == 0) {
            assert_contains(got.text, wanted->text);
            assert_contains(got.text, wanted->remark);
            continue;
        }
        ck_assert_str_eq(got.text, wanted->text);
        if (wanted->remark)
            assert_contains(got.remarks, wanted->remark);
        else
            ck_assert_str_eq(got.remarks, "");
    }
    transcript_free(&got);
}
