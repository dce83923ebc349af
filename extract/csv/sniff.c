#include "extract/csv/sniff.h"

#include "base/ascii.h"
#include "base/escape.h"
#include "extract/csv/scan.h"

const char *const csv_formats[] = {"csv", "tsv", "importtsv", "pg_copy", "mysql_outfile", NULL};

/* Rarer in text first, since a rare character that splits every line evenly is no accident. */
static const char *const likely_delimiters[] = {"\x01", "\t", ";", "|", ","};

static bool is_format(const source_options *options, const char *format)
{
    return options->format && strcmp(options->format, format) == 0;
}

static bool set_character(const char *key, const char *given, int *character, error *err)
{
    if (!given)
        return true;
    *character = *given ? (uint8_t)*given : NO_CHARACTER;
    if (strlen(given) <= 1 && !strpbrk(given, "\r\n"))
        return true;
    error_record(err, ERROR_USAGE, "source.%s is \"%s\"", key, clip(slice_from_string(given)).text);
    return error_hint(err, "give one ASCII character other than a line end, or none");
}

static bool check_delimiter(const csv_dialect *dialect, error *err)
{
    const slice delimiter = dialect->delimiter;
    bool ok = delimiter.len <= DELIMITER_MAX;
    for (size_t at = 0; ok && at < delimiter.len; at++) {
        const uint8_t byte = delimiter.ptr[at];
        ok = byte != '\r' && byte != '\n' && byte != dialect->quote && byte != dialect->escape;
    }
    if (ok)
        return true;
    error_record(err, ERROR_USAGE, "\"%s\" cannot be the delimiter", clip(delimiter).text);
    return error_hint(err,
                      "give up to %d bytes with no line end, quote or escape character among them; "
                      "a tab is \"\\t\", in double quotes",
                      DELIMITER_MAX);
}

/* MySQL writes a CR as it is, so in its files only the line end in use can be taken for one. */
static bool ends_lines_with_lf(slice text)
{
    size_t carriage_returns = 0;
    for (size_t at = 0; at < text.len; at++)
        carriage_returns +=
            text.ptr[at] == '\r' && (at + 1 == text.len || text.ptr[at + 1] == '\n');
    return carriage_returns * 2 <= count_line_feeds(text);
}

/* `escaped` makes it COPY text or an OUTFILE unless the mapping says otherwise. */
static bool make_dialect(const csv_head *head, const char *delimiter, bool escaped,
                         csv_dialect *out, error *err)
{
    const source_options *const options = head->options;
    const bool is_importtsv = is_format(options, "importtsv");
    *out = (csv_dialect){
        .delimiter = slice_from_string(delimiter),
        .quote = '"',
        .escape = escaped ? '\\' : NO_CHARACTER,
        .padding = options->trim ? PADDING_TRIMMED : PADDING_IS_DATA,
        .short_rows = is_importtsv,
        .nulls = options->nulls,
        .null_count = options->null_count,
    };
    if (is_format(options, "pg_copy"))
        out->rules = ESCAPES_COPY;
    if (is_format(options, "mysql_outfile"))
        out->rules = ESCAPES_OUTFILE;
    if (!set_character("escape", options->escape, &out->escape, err))
        return false;
    out->is_exact = is_importtsv || escaped || (out->escape == '\\' && *delimiter == '\t');
    if (out->is_exact)
        out->quote = NO_CHARACTER;
    if (!set_character("quote", options->quote, &out->quote, err))
        return false;
    if (out->escape == out->quote) /* as PostgreSQL spells the doubling of quotes */
        out->escape = NO_CHARACTER;
    out->cr_is_data = out->escape != NO_CHARACTER && ends_lines_with_lf(head->text);
    out->empty_is_null = !options->nulls && !is_importtsv && out->escape == NO_CHARACTER;
    out->has_bytea =
        !is_importtsv && out->rules != ESCAPES_OUTFILE && !(options->escape && !*options->escape);
    return check_delimiter(out, err);
}

typedef struct {
    const char *delimiter;
    size_t declared_named; /* by the record that names most */
    bool fits_declared;    /* in its number of fields */
    size_t even_records;   /* that it splits into one number of fields, if most; else 0 */
} candidate;

static candidate try_delimiter(const csv_head *head, const char *delimiter)
{
    candidate self = {.delimiter = delimiter};
    csv_dialect dialect;
    error ignored;
    if (!memchr(head->text.ptr, *delimiter, head->text.len) ||
        !make_dialect(head, delimiter, false, &dialect, &ignored))
        return self;
    arena memory = {0};
    const csv_sample sample = csv_sample_take(&dialect, head->text, &memory);
    size_t table_size = 0; /* from its first record of the common width on */
    for (size_t at = 0; at < sample.count; at++) {
        const csv_record *const record = &sample.records[at];
        table_size += !record->is_note && (table_size || record->width == sample.width);
        if (self.declared_named < head->options->column_count && table_size <= 1)
            self.declared_named =
                size_max(self.declared_named, csv_count_declared(record, head->options));
    }
    /* One line that alone holds the character is no table, unless there is no other line. */
    if (sample.width > 1 && sample.width_count * 2 > table_size &&
        (sample.width_count > 1 || sample.count == 1)) {
        self.even_records = sample.width_count;
        self.fits_declared = sample.width == head->options->column_count;
    }
    arena_free(&memory);
    return self;
}

static int compare_candidates(const candidate *a, const candidate *b)
{
    if (a->declared_named != b->declared_named)
        return a->declared_named < b->declared_named ? -1 : 1;
    if (a->fits_declared != b->fits_declared)
        return a->fits_declared ? 1 : -1;
    return (a->even_records > b->even_records) - (a->even_records < b->even_records);
}

/* One declared column is the whole line, unless the header names it among others. */
static bool is_plausible(const candidate *self, const source_options *options)
{
    return options->column_count == 1 ? self->declared_named && self->even_records
                                      : self->declared_named > 1 || self->even_records;
}

static const char *sniff_delimiter(const csv_head *head)
{
    const char *const usual =
        strcasestr(head->name, ".tsv") && !is_format(head->options, "csv") ? "\t" : ",";
    candidate best = try_delimiter(head, usual);
    const char *rival = NULL;
    for (size_t at = 0; at < COUNT_OF(likely_delimiters); at++) {
        if (strcmp(likely_delimiters[at], usual) == 0)
            continue;
        const candidate other = try_delimiter(head, likely_delimiters[at]);
        const int order = compare_candidates(&other, &best);
        if (order < 0 || !is_plausible(&other, head->options))
            continue;
        rival = order ? NULL : other.delimiter;
        if (order)
            best = other;
    }
    if (rival)
        notice(head->said,
               "%s: both \"%s\" and \"%s\" split its lines evenly; taking the first (set "
               "source.delimiter to choose)",
               head->name, clip(slice_from_string(best.delimiter)).text,
               clip(slice_from_string(rival)).text);
    return best.delimiter;
}

static bool holds_backslash_null(const csv_sample *sample)
{
    for (size_t row = 0; row < sample->count; row++)
        for (size_t at = 0; at < sample->records[row].width; at++)
            if (slice_equal(sample->records[row].raw[at], slice_from_string("\\N")))
                return true;
    return false;
}

/* Whether a space follows every delimiter of the table, as in "a, b, c", quoted fields aside. */
static bool is_spaced(const csv_sample *sample, int quote)
{
    size_t spaced_records = 0;
    for (size_t row = 0; row < sample->count; row++) {
        const csv_record *const record = &sample->records[row];
        bool spaced = false;
        for (size_t at = 1; record->width >= sample->width && at < record->width; at++) {
            const slice raw = record->raw[at];
            if (raw.len && raw.ptr[0] != ' ' && raw.ptr[0] != quote)
                return false;
            spaced |= raw.len && raw.ptr[0] == ' ';
        }
        /* The first record of the table is its header, which shows that the space is no data. */
        if (!spaced && !spaced_records && record->width >= sample->width && record->filled > 1)
            return false;
        spaced_records += spaced;
    }
    return spaced_records > 1;
}

/* Whether even numbers are quoted, and some field is "", which may then be how NULL came out. */
static bool may_quote_nulls(const csv_sample *sample, int quote)
{
    bool has_number = false;
    bool has_empty = false;
    for (const csv_record *row = sample->records; row < sample->records + sample->count; row++) {
        for (size_t at = 0; !row->is_note && at < row->width; at++) {
            if (!row->raw[at].len || row->raw[at].ptr[0] != quote)
                return false;
            has_number |= row->cells[at].len && count_digits(row->cells[at]) == row->cells[at].len;
            has_empty |= row->raw[at].len == 2;
        }
    }
    return has_number && has_empty;
}

bool csv_sniff(const csv_head *head, const char *stated, csv_dialect *dialect, csv_sample *sample,
               error *err)
{
    const source_options *const options = head->options;
    const bool escaped = is_format(options, "pg_copy") || is_format(options, "mysql_outfile");
    const char *delimiter = options->delimiter ? options->delimiter : stated;
    if (!delimiter)
        delimiter = escaped || is_format(options, "tsv") || is_format(options, "importtsv")
                        ? "\t"
                        : sniff_delimiter(head);
    if (!make_dialect(head, delimiter, escaped, dialect, err))
        return false;
    *sample = csv_sample_take(dialect, head->text, head->memory);
    if (dialect->is_exact)
        return true;
    if (dialect->empty_is_null && may_quote_nulls(sample, dialect->quote))
        notice(head->said,
               "%s quotes every field, and \"\" is read as the empty string; if it means NULL, set "
               "source.nulls to ['', '\"\"'], and if not, to ['']",
               head->name);
    if (!options->escape && !options->nulls && holds_backslash_null(sample)) {
        if (*delimiter != '\t' || options->format) {
            notice(head->said,
                   "%s has \\N fields, which are read as text; if they are NULLs, set "
                   "source.escape to '\\'",
                   head->name);
            return true;
        }
        notice(head->said,
               "%s has \\N fields, so it is read with backslash escapes; set source.format to "
               "pg_copy or mysql_outfile to confirm that, or to tsv to refuse it",
               head->name);
        if (!make_dialect(head, delimiter, true, dialect, err))
            return false;
    } else if (!options->delimiter && !options->trim && options->header != SETTING_NO &&
               is_spaced(sample, dialect->quote)) {
        notice(
            head->said,
            "%s has a space after each \"%s\", which is dropped; set source.delimiter to keep it",
            head->name, clip(dialect->delimiter).text);
        dialect->padding = PADDING_ONE_SPACE;
    } else {
        return true;
    }
    *sample = csv_sample_take(dialect, head->text, head->memory);
    return true;
}
