/* A record that names every declared column is the header, and what stands above it is a title.
 * With no such record, declared columns are positional; with none declared, the header is the first
 * record that is as full as the table. Whatever could be read two ways is refused or announced. */
#include "extract/csv/header.h"

#include <inttypes.h>

#include "base/ascii.h"
#include "base/escape.h"
#include "base/row_batch.h"
#include "base/suggest.h"
#include "base/utf8.h"

#define POSITIONAL_HINT "to name the columns by position instead, set header: false"

static uint64_t line_of(const csv_head *head, const csv_record *record)
{
    return head->line + record->lines_before;
}

static bool at_record(const csv_head *head, const csv_record *record, error *err)
{
    return error_wrap(err, "%s:%" PRIu64, head->name, line_of(head, record));
}

static bool has_digit(slice text)
{
    for (size_t at = 0; at < text.len; at++)
        if (ascii_is_digit(text.ptr[at]))
            return true;
    return false;
}

static bool is_written_in_digits(value_type type)
{
    return type.kind != TYPE_UNKNOWN && type.kind != TYPE_BOOL && type.kind != TYPE_STRING &&
           type.kind != TYPE_BYTES;
}

/* Without the empty fields that delimiters at the end of the line add. */
static size_t used_width(const csv_record *record)
{
    size_t width = record->width;
    while (width && !record->cells[width - 1].len)
        width--;
    return width;
}

static bool is_sparse(const csv_record *record, size_t width)
{
    return record->filled * 2 <= width && width > 1;
}

/* The first record that no title could be. */
static const csv_record *find_table_start(const csv_sample *sample)
{
    size_t fullest = 0;
    const csv_record *first = NULL;
    for (size_t at = 0; at < sample->count; at++) {
        if (sample->records[at].width == sample->width)
            fullest = size_max(fullest, sample->records[at].filled);
        if (!first && !sample->records[at].is_note)
            first = &sample->records[at];
    }
    for (const csv_record *record = first; first && record < sample->records + sample->count;
         record++)
        if (!record->is_note && !is_sparse(record, fullest))
            return record;
    return first;
}

static const csv_record *find_declared_header(const csv_sample *sample,
                                              const source_options *options)
{
    for (size_t at = 0; at < sample->count; at++)
        if (!sample->records[at].is_note &&
            csv_count_declared(&sample->records[at], options) == options->column_count)
            return &sample->records[at];
    return NULL;
}

static bool skip_titles(const csv_head *head, const csv_dialect *dialect, const csv_sample *sample,
                        const csv_record *header, error *err)
{
    for (const csv_record *title = sample->records; title < header; title++) {
        if (title->is_note)
            continue;
        if (dialect->is_exact ||
            (title->width == header->width && !is_sparse(title, header->filled) &&
             (header->width > 2 || title + 1 == header) &&
             title->lines_through + (size_t)(header - title) - 1 == header->lines_before)) {
            error_record(err, ERROR_DATA,
                         "\"%s\" could be a row, but stands above the header on line %" PRIu64,
                         clip(title->text).text, line_of(head, header));
            error_record_hint(err, "if it is no row, set source.skip to %" PRIu64,
                              line_of(head, header) - 1);
            return at_record(head, title, err);
        }
    }
    if (header > sample->records)
        notice(head->said,
               "%s:%" PRIu64 ": skipped \"%s\"%s above the header on line %" PRIu64
               " (source.skip says so in advance)",
               head->name, line_of(head, sample->records), clip(sample->records->text).text,
               header - sample->records > 1 ? " and all else" : "", line_of(head, header));
    return true;
}

/* The width of all the rows from `first` on, or 0 if they differ or are too few to show a habit. */
static size_t even_width(const csv_sample *sample, const csv_record *first)
{
    size_t width = 0;
    size_t count = 0;
    for (const csv_record *row = first; row < sample->records + sample->count; row++) {
        if (row->is_note)
            continue;
        if (count++ && row->width != width)
            return 0;
        width = row->width;
    }
    return count > 1 ? width : 0;
}

/* The last field that any row from `first` on fills, counting from 1. */
static size_t widest_use(const csv_sample *sample, const csv_record *first)
{
    size_t width = 0;
    for (const csv_record *row = first; row < sample->records + sample->count; row++)
        if (!row->is_note)
            width = size_max(width, used_width(row));
    return width;
}

static slice numbered_name(const csv_head *head, slice stem, size_t field)
{
    return slice_from_string(
        arena_format(head->memory, "%.*s_%zu", (int)stem.len, stem.ptr, field + 1));
}

static bool refuse_missing(const csv_head *head, const csv_record *header, const char *name,
                           error *err)
{
    suggestion similar = {.typed = name};
    for (size_t at = 0; at < header->width; at++)
        if (header->cells[at].len)
            suggestion_offer(&similar, arena_string(head->memory, header->cells[at]));
    error_record(err, ERROR_USAGE, "the header has no column \"%s\", which source.columns declares",
                 name);
    error_record_hint(err, "the header is \"%s\"; " POSITIONAL_HINT " and skip: %" PRIu64,
                      clip(header->text).text, head->line - 1 + header->lines_through);
    if (similar.nearest && similar.distance * 2 <= strlen(name))
        error_record_hint(err, "did you mean \"%s\"? If not: %s",
                          clip(slice_from_string(similar.nearest)).text, err->hint);
    return at_record(head, header, err);
}

static size_t count_equal(slice name, const slice *names, size_t count)
{
    size_t equal = 0;
    for (size_t at = 0; at < count; at++)
        equal += slice_equal(name, names[at]);
    return equal;
}

/* Respells the names that are declared. */
static bool match_declared(const csv_head *head, const csv_record *header, slice *names,
                           size_t count, error *err)
{
    bool *const taken = arena_zeroed(head->memory, count, sizeof *taken);
    for (size_t at = 0; at < head->options->column_count; at++) {
        const char *const name = head->options->columns[at].name;
        const size_t field = csv_find_name(slice_from_string(name), names, count);
        if (field == count && csv_find_name(slice_from_string(name), header->cells, count) == count)
            return refuse_missing(head, header, name, err);
        if (field == count || taken[field]) {
            error_record(err, ERROR_USAGE, "the header does not tell which column is \"%s\"", name);
            error_record_hint(err, POSITIONAL_HINT " and skip: %" PRIu64,
                              head->line - 1 + header->lines_through);
            return at_record(head, header, err);
        }
        names[field] = slice_from_string(name);
        taken[field] = true;
    }
    return true;
}

static bool check_text(const csv_head *head, const csv_record *header, error *err)
{
    if (utf8_is_valid(header->text) && !memchr(header->text.ptr, 0, header->text.len))
        return true;
    error_record(err, ERROR_DATA, "the header \"%s\" is not UTF-8 text", clip(header->text).text);
    error_record_hint(err, "set source.encoding to the file's own, such as WINDOWS-1252, GB18030 "
                           "or UTF-16LE");
    return at_record(head, header, err);
}

static bool use_header(const csv_head *head, const csv_sample *sample, const csv_record *header,
                       csv_header *out, error *err)
{
    const size_t used = widest_use(sample, header + 1);
    const size_t even = even_width(sample, header + 1);
    const size_t count = size_max(used_width(header), size_min(used, header->width));
    slice *const names = arena_zeroed(head->memory, header->width, sizeof *names);
    *out =
        (csv_header){header, names, count, even >= count && used <= count ? even : header->width};
    if (!check_text(head, header, err))
        return false;
    for (size_t at = 0; at < count; at++) {
        const slice cell = header->cells[at];
        if (!cell.len) {
            names[at] = numbered_name(head, slice_from_string("column"), at);
        } else if (count_equal(cell, header->cells, count) > 1) {
            names[at] = numbered_name(head, cell, at);
            notice(head->said, "%s: several columns are named \"%s\", so one is read as \"%s\"",
                   head->name, clip(cell).text, clip(names[at]).text);
        } else {
            names[at] = cell;
        }
    }
    return match_declared(head, header, names, count, err);
}

static void use_positions(const csv_head *head, const csv_dialect *dialect,
                          const csv_sample *sample, csv_header *out)
{
    const source_options *const options = head->options;
    const size_t count = options->column_count ? options->column_count : sample->width;
    slice *const names = arena_zeroed(head->memory, count, sizeof *names);
    for (size_t at = 0; at < count; at++)
        names[at] = options->column_count ? slice_from_string(options->columns[at].name)
                                          : numbered_name(head, slice_from_string("column"), at);
    const bool padded = !dialect->is_exact && widest_use(sample, sample->records) <= count;
    *out = (csv_header){NULL, names, count,
                        size_max(count, padded ? even_width(sample, sample->records) : 0)};
}

/* The record names no declared column, and the mapping does not say whether there is a header. */
static bool check_is_row(const csv_head *head, const csv_dialect *dialect, const csv_record *first,
                         error *err)
{
    const source_options *const options = head->options;
    size_t words = 0;
    size_t numbers = 0;
    for (size_t at = 0; at < size_min(options->column_count, first->width); at++)
        if (is_written_in_digits(options->columns[at].type) && first->cells[at].len)
            ++*(has_digit(first->cells[at]) ? &numbers : &words);
    if (!numbers && words) {
        error_record(err, ERROR_USAGE,
                     "\"%s\" looks like a header, but names none of source.columns",
                     clip(first->text).text);
        error_record_hint(err,
                          "declare the columns under those names; " POSITIONAL_HINT
                          " and skip: %" PRIu64 " (or no skip, if it is a row)",
                          head->line - 1 + first->lines_through);
        return check_text(head, first, err) && at_record(head, first, err);
    }
    if (!numbers && !dialect->is_exact)
        notice(head->said,
               "%s:%" PRIu64 ": \"%s\" names none of source.columns, so it is read as a row; set "
               "source.header to false to confirm that",
               head->name, line_of(head, first), clip(first->text).text);
    return true;
}

/* A number or a date, in any order of its parts. */
static bool is_figure(slice cell)
{
    for (size_t at = 0; at < cell.len; at++)
        if (!ascii_is_digit(cell.ptr[at]) && !strchr("+-.,/: TZ", cell.ptr[at]))
            return false;
    return has_digit(cell);
}

static bool is_year(slice cell)
{
    return cell.len == 4 && (take_caseless(&cell, "19") || take_caseless(&cell, "20"));
}

/* Whether the first record has figures wherever the next has. Years may head columns. */
static bool starts_with_row(const csv_sample *sample)
{
    const csv_record *const first = sample->records;
    const csv_record *const second = sample->count > 1 ? first + 1 : first;
    size_t figures = 0;
    for (size_t at = 0; first->width == second->width && at < first->width; at++) {
        if (!is_figure(second->cells[at]) || !first->cells[at].len)
            continue;
        if (!is_figure(first->cells[at]))
            return false;
        figures += !at || !is_year(first->cells[at]);
    }
    return figures > 0;
}

static bool find_header(const csv_head *head, const csv_dialect *dialect, const csv_sample *sample,
                        csv_header *out, error *err)
{
    const source_options *const options = head->options;
    const bool is_declared = options->column_count > 0;
    const bool never_has_header = dialect->short_rows || (dialect->is_exact && !is_declared);
    const csv_record *header =
        dialect->is_exact && sample->count ? sample->records : find_table_start(sample);
    if (!header || options->header == SETTING_NO || (!options->header && never_has_header)) {
        use_positions(head, dialect, sample, out);
        return true;
    }
    if (!is_declared && !options->header && starts_with_row(sample)) {
        notice(head->said,
               "%s:%" PRIu64 ": \"%s\" looks like a row, so the columns are named column_1 and so "
               "on; if it is the header, set source.header to true",
               head->name, line_of(head, sample->records), clip(sample->records->text).text);
        use_positions(head, dialect, sample, out);
        return true;
    }
    const csv_record *const declared = is_declared ? find_declared_header(sample, options) : NULL;
    if (declared) {
        header = declared;
    } else if (is_declared && !options->header && !csv_count_declared(header, options)) {
        use_positions(head, dialect, sample, out);
        return check_is_row(head, dialect, header, err);
    }
    return use_header(head, sample, header, out, err) &&
           skip_titles(head, dialect, sample, header, err);
}

bool csv_find_header(const csv_head *head, const csv_dialect *dialect, const csv_sample *sample,
                     csv_header *out, error *err)
{
    if (sample->count && size_max(sample->records->width, sample->width) == SAMPLE_WIDTH_MAX)
        return error_set(err, ERROR_DATA, "%s has more columns than the limit of %d", head->name,
                         COLUMNS_MAX);
    return find_header(head, dialect, sample, out, err);
}
