/* Most records are split in one pass that leaves their fields where they lie. One that has the
 * wrong number of fields, or could be a spacer or a repeated header, then gets a second look. */
#include "extract/csv/splitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/escape.h"
#include "extract/csv/field.h"
#include "extract/sqlplus/note.h"

enum { LENGTH_BITS = 64 };

typedef struct {
    size_t start;
    slice text;
    uint64_t line;
    size_t width;
    bool is_broken;
} found_record;

void csv_splitter_free(csv_splitter *self)
{
    csv_piece_free(&self->piece);
    free(self->targets);
    free(self->discarded);
    free(self->cells);
}

static void aim_at_batch(csv_splitter *self, const row_batch *batch)
{
    const csv_layout *const layout = &self->part->layout;
    const size_t width = layout->header.width;
    if (!self->discarded)
        self->discarded = memory_zeroed(batch->capacity, sizeof *self->discarded);
    if (width >= self->prepared_width) {
        self->prepared_width = width + 1;
        self->targets = memory_resize(self->targets, width + 1, sizeof *self->targets);
        self->cells = memory_resize(self->cells, width + 1, sizeof *self->cells);
    }
    for (size_t at = 0; at <= width; at++)
        self->targets[at] = at < width && layout->columns[at] != NO_COLUMN
                                ? row_batch_column(batch, layout->columns[at])
                                : self->discarded;
}

/* A bit for each length, modulo 64, of a field that may not be simply its own text. */
static uint64_t doubtful_lengths(const csv_dialect *dialect)
{
    uint64_t lengths = dialect->padding == PADDING_IS_DATA ? 0 : UINT64_MAX;
    for (size_t at = 0; at < dialect->null_count; at++)
        if (*dialect->nulls[at])
            lengths |= UINT64_C(1) << strlen(dialect->nulls[at]) % LENGTH_BITS;
    return lengths;
}

static inline bool is_telltale(const csv_layout *layout, const value *cell)
{
    return !cell->len || layout->telltales[cell->ptr[0]] >> cell->len % LENGTH_BITS & 1;
}

/* Fills `cells`, and gives the number of the last field that is not blank, or 0. */
static size_t gather_cells(csv_splitter *self, const found_record *record, arena *memory)
{
    const csv_layout *const layout = &self->part->layout;
    csv_dialect dialect = layout->dialect;
    dialect.null_count = 0;
    csv_cursor cursor =
        csv_cursor_at(&dialect, self->piece.text, &self->piece.index, record->start);
    size_t used = 0;
    for (size_t at = 0; at < record->width; at++) {
        slice raw;
        value cell;
        csv_cursor_take(&cursor, &raw);
        /* A file that was appended to another brings its byte-order mark along. */
        csv_field_decode(&dialect, at ? raw : csv_trim(raw), at == 0, memory, &cell);
        const slice text = csv_trim(value_slice(&cell));
        self->cells[size_min(at, layout->header.width)] = text;
        if (text.len)
            used = at + 1;
    }
    return used;
}

typedef enum { NO_HEADER, SAME_HEADER, OTHER_HEADER } header_likeness;

static header_likeness liken_to_header(const csv_splitter *self, size_t used)
{
    const csv_header *const header = &self->part->layout.header;
    if (!header->record || header->record->filled < 2 || used > header->width)
        return NO_HEADER;
    const slice *const names = header->record->cells;
    const size_t count = header->record->width;
    size_t named = 0;
    size_t in_place = 0;
    for (size_t at = 0; at < used; at++) {
        const slice cell = self->cells[at];
        if (!cell.len)
            continue;
        const bool is_in_place = at < count && csv_find_name(cell, &names[at], 1) == 0;
        if (!is_in_place && csv_find_name(cell, names, count) == count)
            return NO_HEADER;
        named++;
        in_place += is_in_place;
    }
    if (named != header->record->filled)
        return NO_HEADER;
    for (size_t at = 0; in_place < named && at < count; at++)
        if (names[at].len && csv_find_name(names[at], self->cells, used) == used)
            return NO_HEADER;
    return in_place == named ? SAME_HEADER : OTHER_HEADER;
}

static void flaw_row(const csv_splitter *self, const found_record *record, size_t used,
                     row_batch *batch)
{
    const csv_layout *const layout = &self->part->layout;
    const size_t width = layout->header.width;
    error why;
    if (record->is_broken) {
        error_record(&why, ERROR_DATA, "text follows the closing quote of field %zu",
                     record->width);
        error_record_hint(&why, "double each quote within a quoted field; or set source.escape to "
                                "'\\' if \\\" is one, or source.quote to none if quotes are data");
    } else if (record->width == width) {
        error_record(&why, ERROR_DATA, "field %zu holds \"%s\", but no column has a name there",
                     used, clip(self->cells[used - 1]).text);
        error_record_hint(&why, "name that column, or quote the values that hold the delimiter");
    } else {
        error_record(&why, ERROR_DATA, "\"%s\" has %zu field%s, but %s %zu",
                     clip(record->text).text, record->width, record->width == 1 ? "" : "s",
                     layout->header.record ? "the header has" : "source.columns declares", width);
        if (record->width > width)
            error_record_hint(&why,
                              "quote any value that holds \"%s\"%s; or check source.delimiter",
                              clip(layout->dialect.delimiter).text,
                              csv_delimiter_start(&layout->dialect) == ','
                                  ? ", such as a number with a decimal comma"
                                  : "");
        else
            error_record_hint(&why, "the line may be a note, be cut short, or hold a line end "
                                    "outside quotes; or check source.delimiter");
    }
    row_batch_flaw(batch, batch->row_count, &why, record->text);
}

static bool at_record(const csv_splitter *self, const found_record *record, error *err)
{
    return error_wrap(err, "%s:%" PRIu64, input_name(self->part->from), record->line);
}

static void notice_skipped(const csv_splitter *self, const found_record *record, const char *what)
{
    notice(self->said, "%s:%" PRIu64 ": skipped %s \"%s\"", input_name(self->part->from),
           record->line, what, clip(record->text).text);
}

static bool take_note(csv_splitter *self, const found_record *record, bool *is_row, error *err)
{
    bool in_statement = false;
    const spool_note note = spool_note_of(record->text, &in_statement);
    *is_row = note.kind == NOTE_NONE;
    if (note.kind == NOTE_FAILURE)
        return spool_refuse_failure(record->text, err) || at_record(self, record, err);
    if (note.kind == NOTE_COUNT) {
        self->tally.stated += note.count;
        self->tally.has_stated = true;
    } else if (!*is_row) {
        notice_skipped(self, record, "the remark");
    }
    return true;
}

static bool is_copy_end(const csv_dialect *dialect, slice record)
{
    return dialect->escape == '\\' && dialect->rules != ESCAPES_OUTFILE &&
           slice_equal(record, slice_from_string("\\."));
}

/* Decides whether the record is a row, and flaws the batch's next row if it is a bad one. */
static __attribute__((noinline)) bool look_again(csv_splitter *self, const found_record *record,
                                                 row_batch *batch, bool *is_row, error *err)
{
    const csv_layout *const layout = &self->part->layout;
    const csv_dialect *const dialect = &layout->dialect;
    const size_t width = layout->header.width;
    if (record->text.len > self->part->max_record)
        return csv_part_refuse_size(self->part, record->line, err);
    const size_t used = gather_cells(self, record, &batch->memory);
    *is_row = dialect->is_exact ? (record->text.len || (width == 1 && !dialect->short_rows)) : used;
    if (!*is_row || is_copy_end(dialect, record->text)) {
        *is_row = false;
        return true;
    }
    const header_likeness likeness = liken_to_header(self, used);
    if (likeness == OTHER_HEADER) {
        error_record(err, ERROR_DATA, "a second header puts the columns in another order");
        error_record_hint(err, "keep the files apart, and name them all with a glob");
        return at_record(self, record, err);
    }
    if (likeness == SAME_HEADER) {
        notice_skipped(self, record, "the repeated header");
        *is_row = false;
        return true;
    }
    if (!dialect->is_exact && (record->width != width || (width == 1 && layout->header.record)) &&
        !take_note(self, record, is_row, err))
        return false;
    if (!*is_row)
        return true;
    for (size_t at = record->width; at < width; at++)
        self->targets[at][batch->row_count] = (value){.form = VALUE_NULL};
    if (record->is_broken || record->width > width ||
        (record->width < width && !dialect->short_rows) ||
        (used > layout->header.name_count && !layout->types))
        flaw_row(self, record, used, batch);
    return true;
}

static bool split_records(csv_splitter *self, row_batch *batch, error *err)
{
    const csv_layout *const layout = &self->part->layout;
    const csv_dialect *const dialect = &layout->dialect;
    const csv_index *const index = &self->piece.index;
    value *const *const targets = self->targets;
    const size_t width = layout->header.width;
    const size_t last_named = layout->header.name_count - 1;
    const uint64_t doubtful = doubtful_lengths(dialect);
    const value_form empty = csv_spells_null(dialect, slice_of("", 0)) ? VALUE_NULL : VALUE_TEXT;
    const int quote = dialect->quote;
    /* A length that no record may reach unexamined. */
    const size_t longest = width == 1 ? 0 : self->part->max_record;
    const size_t spare_fields = layout->types ? 0 : width - layout->header.name_count;
    csv_cursor cursor = csv_cursor_at(dialect, self->piece.text, index, self->offset);
    const uint8_t *mark = cursor.text + csv_next_mark(index, self->offset);
    while (cursor.next < index->whole && batch->row_count < batch->capacity) {
        const size_t row = batch->row_count;
        const size_t start = cursor.next;
        const uint64_t line = self->line++;
        bool is_broken = false;
        size_t count = 0;
        slice raw;
        for (bool more = true; more; count++) {
            more = csv_cursor_take(&cursor, &raw);
            value *const cell = targets[size_min(count, width)] + row;
            if (__builtin_expect(raw.ptr + raw.len > mark || doubtful >> raw.len % LENGTH_BITS & 1,
                                 0)) {
                is_broken = !csv_field_decode(dialect, raw, count == 0, &batch->memory, cell);
                if (raw.ptr + raw.len > mark) {
                    self->line += count_line_feeds(raw);
                    mark = cursor.text + csv_next_mark(index, cursor.next);
                }
            } else if (raw.ptr[0] == quote) {
                *cell = value_of_slice(VALUE_TEXT, slice_of(raw.ptr + 1, raw.len - 2));
            } else {
                *cell = value_of_slice(raw.len ? VALUE_TEXT : empty, raw);
            }
        }
        const size_t size = (size_t)(raw.ptr + raw.len - cursor.text) - start;
        bool is_row = true;
        if (count != width || is_broken || size > longest ||
            (spare_fields && (spare_fields > 1 || raw.len)) ||
            (is_telltale(layout, &targets[0][row]) &&
             is_telltale(layout, &targets[last_named][row]))) {
            const found_record record = {
                start, {cursor.text + start, size}, line, count, is_broken};
            if (!look_again(self, &record, batch, &is_row, err))
                return false;
        }
        if (is_row)
            row_batch_add(batch, (row_place){line, self->part_number, 0});
    }
    self->offset = cursor.next;
    return true;
}

/* Quotes keep text from being NULL, but around a number or a date they say nothing. */
static void apply_nulls_to_quoted(const csv_splitter *self, row_batch *batch)
{
    const csv_dialect *const dialect = &self->part->layout.dialect;
    for (size_t column = 0; column < batch->schema->column_count; column++) {
        type_kind kind = batch->schema->columns[column].type.kind;
        for (size_t at = 0; at < self->options->column_count; at++)
            if (strcasecmp(self->options->columns[at].name, batch->schema->columns[column].name) ==
                0)
                kind = self->options->columns[at].type.kind;
        if (kind == TYPE_UNKNOWN || kind == TYPE_STRING || kind == TYPE_BYTES)
            continue;
        value *const cells = row_batch_column(batch, column);
        for (size_t row = 0; row < batch->row_count; row++)
            if (cells[row].form == VALUE_TEXT &&
                csv_spells_null(dialect, csv_trim(value_slice(&cells[row]))))
                cells[row].form = VALUE_NULL;
    }
}

static void decode_hex_column(row_batch *batch, size_t column)
{
    buffer bytes = {0};
    value *const cells = row_batch_column(batch, column);
    for (size_t row = 0; row < batch->row_count; row++) {
        if (cells[row].form != VALUE_TEXT)
            continue;
        bytes.len = 0;
        if (hex_decode(&bytes, value_slice(&cells[row]))) {
            cells[row] =
                value_of_slice(VALUE_BYTES, arena_copy(&batch->memory, buffer_slice(&bytes)));
            continue;
        }
        error why;
        error_record(&why, ERROR_DATA, "column \"%s\": \"%s\" is not hex",
                     batch->schema->columns[column].name, clip(value_slice(&cells[row])).text);
        row_batch_flaw(batch, row, &why, slice_of("", 0));
    }
    buffer_free(&bytes);
}

bool csv_split(csv_splitter *self, row_batch *batch, error *err)
{
    const csv_layout *const layout = &self->part->layout;
    aim_at_batch(self, batch);
    if (!split_records(self, batch, err))
        return false;
    if (layout->dialect.null_count)
        apply_nulls_to_quoted(self, batch);
    for (size_t at = 0; layout->types && at < layout->header.name_count; at++)
        if (layout->types[at].kind == TYPE_BYTES && layout->columns[at] != NO_COLUMN)
            decode_hex_column(batch, layout->columns[at]);
    self->tally.rows += batch->row_count;
    return true;
}
