#include "extract/oracle/loader/split.h"

#include "base/ascii.h"
#include "base/digits.h"

typedef struct {
    const loader_table *table;
    record_cursor *cursor;
    arena *memory;
    slice *texts;
    slice list_end;  /* the terminator of the collection being read */
    bool list_ended; /* it ended the latest field */
    error *err;
} splitter;

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\t';
}

static bool take_mark(slice *in, slice mark)
{
    if (!mark.len || !in->len || in->ptr[0] != mark.ptr[0] || !slice_starts_with(*in, mark))
        return false;
    *in = slice_after(*in, mark.len);
    return true;
}

/* A tab that is the terminator is no blank. */
static void skip_blanks(slice *in, slice terminator)
{
    while (is_blank(slice_first(*in)) && !(terminator.len && slice_starts_with(*in, terminator)))
        *in = slice_after(*in, 1);
}

static bool take_field_end(splitter *self, const loader_delimiters *delimiters, slice *in)
{
    if (take_mark(in, self->list_end)) {
        self->list_ended = true;
        return true;
    }
    return delimiters->by_whitespace ? take_byte(in, ' ') || take_byte(in, '\t')
                                     : take_mark(in, delimiters->terminator);
}

static bool fail(const splitter *self, const loader_field *field, const char *problem,
                 const char *hint)
{
    error_record(self->err, ERROR_DATA, "field %s: %s", field->name, problem);
    return error_hint(self->err, "%s", hint);
}

/* A doubled closing mark stands for one. */
static bool take_enclosed(const splitter *self, slice closing, slice *in, slice *text)
{
    const uint8_t *const start = in->ptr;
    size_t doubled = 0;
    for (;; doubled++) {
        const uint8_t *const found = memmem(in->ptr, in->len, closing.ptr, closing.len);
        if (!found)
            return false;
        *text = slice_of(start, (size_t)(found - start));
        *in = slice_after(*in, (size_t)(found - in->ptr) + closing.len);
        if (!take_mark(in, closing))
            break;
    }
    if (!doubled)
        return true;
    uint8_t *const copy = arena_bytes(self->memory, text->len);
    size_t len = 0;
    for (slice rest = *text; rest.len;) {
        const size_t size = take_mark(&rest, closing) ? closing.len : 1;
        len = (size_t)(put_slice(copy + len, slice_of(rest.ptr, size)) - copy);
        rest = slice_after(rest, size);
    }
    *text = slice_of(copy, len);
    return true;
}

static bool cut_enclosed(splitter *self, const loader_field *field, slice *in, slice *text)
{
    const loader_delimiters *const delimiters = &field->delimiters;
    if (!take_enclosed(self, delimiters->closing, in, text))
        return fail(self, field, "its enclosure is never closed",
                    "if values hold line ends, write FIELDS CSV WITH EMBEDDED, or end records with "
                    "another mark and name it after INFILE, as in \"str '{EOL}'\"");
    if (!delimiters->by_whitespace)
        skip_blanks(in, delimiters->terminator);
    self->cursor->exhausted = !in->len;
    return take_field_end(self, delimiters, in) || !in->len ||
           !(delimiters->terminator.len || delimiters->by_whitespace) ||
           fail(self, field, "no terminator follows its enclosure",
                "an enclosing mark inside a value must be doubled");
}

static bool cut_delimited(splitter *self, const loader_field *field, slice *in, slice *text)
{
    const loader_delimiters *const delimiters = &field->delimiters;
    slice content = *in;
    skip_blanks(&content, delimiters->terminator);
    if (take_mark(&content, delimiters->opening)) {
        *in = content;
        return cut_enclosed(self, field, in, text);
    }
    if (delimiters->by_whitespace || (delimiters->opening.len && !field->keeps_blanks))
        *in = content;
    *text = slice_of(in->ptr, 0);
    self->cursor->exhausted = true;
    for (; in->len; text->len++, *in = slice_after(*in, 1)) {
        if (take_field_end(self, delimiters, in)) {
            self->cursor->exhausted = false;
            break;
        }
    }
    return !delimiters->opening.len || delimiters->optional || !slice_trim(*text).len ||
           fail(self, field, "it is not enclosed",
                "write OPTIONALLY ENCLOSED BY in the control file");
}

static void cut_fixed(const loader_field *field, slice *in, slice *text)
{
    take_slice(in, size_min(field->length, in->len), text);
    while (field->kind != FIELD_RAW && !field->keeps_blanks && text->len &&
           is_blank(text->ptr[text->len - 1]))
        text->len--;
}

static bool cut_field(splitter *self, const loader_field *field, slice *text)
{
    record_cursor *const cursor = self->cursor;
    const slice record = cursor->record;
    *text = slice_of(record.ptr, 0);
    if (self->list_ended)
        return true;
    if (!field->start && cursor->exhausted)
        return self->table->trailing_nulls ||
               fail(self, field, "the record ends before it",
                    "if missing fields are NULL, add TRAILING NULLCOLS to the control file");
    const size_t from =
        size_min(field->start ? field->start - 1 : cursor->at + field->gap, record.len);
    const bool delimited = is_delimited(&field->delimiters);
    const size_t end = delimited && field->end ? size_min(field->end, record.len) : record.len;
    slice in = slice_of(record.ptr + from, end - from);
    if (cursor->after_whitespace && !field->start && !field->keeps_blanks)
        skip_blanks(&in, field->delimiters.terminator);
    bool ok = true;
    if (delimited)
        ok = cut_delimited(self, field, &in, text);
    else
        cut_fixed(field, &in, text);
    cursor->at = (size_t)(in.ptr - record.ptr);
    cursor->exhausted = cursor->at == record.len && (cursor->exhausted || !delimited);
    cursor->after_whitespace = field->delimiters.by_whitespace;
    return ok;
}

static bool cut_collection(splitter *self, size_t index, buffer *out);

/* Text is quoted as in SQL, so that commas in it stay apart from those between elements. */
static void append_element(buffer *out, slice text)
{
    bool plain = true;
    for (size_t at = 0; at < text.len; at++)
        plain &= text.ptr[at] && strchr("0123456789.+-eE", text.ptr[at]);
    if (plain) {
        buffer_append(out, text.len ? text : slice_from_string("NULL"));
        return;
    }
    buffer_append_byte(out, '\'');
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] == '\'')
            buffer_append_byte(out, '\'');
        buffer_append_byte(out, text.ptr[at]);
    }
    buffer_append_byte(out, '\'');
}

static bool cut_members(splitter *self, size_t parent, buffer *out)
{
    const loader_field *const fields = self->table->fields;
    for (size_t at = parent + 1; at < fields[parent].after; at = fields[at].after) {
        const size_t before = out->len;
        if (out->ptr[before - 1] != '(')
            buffer_append_byte(out, ',');
        if (fields[at].kind == FIELD_COLLECTION) {
            if (!cut_collection(self, at, out))
                return false;
        } else if (fields[at].kind == FIELD_OBJECT) {
            buffer_append_byte(out, '(');
            if (!cut_members(self, at, out))
                return false;
            buffer_append_byte(out, ')');
        } else {
            if (!cut_field(self, &fields[at], &self->texts[at]))
                return false;
            append_element(out, self->texts[at]);
        }
        if (fields[at].is_filler)
            out->len = before;
    }
    return true;
}

/* Its terminator may overlap that of the field before it, as "|/" does in "8265|/". */
static bool take_empty_list(const splitter *self)
{
    record_cursor *const cursor = self->cursor;
    for (size_t back = 0; back < self->list_end.len && back <= cursor->at; back++) {
        if (slice_starts_with(slice_after(cursor->record, cursor->at - back), self->list_end)) {
            cursor->at += self->list_end.len - back;
            return true;
        }
    }
    return false;
}

static bool cut_collection(splitter *self, size_t index, buffer *out)
{
    const loader_field *const field = &self->table->fields[index];
    record_cursor *const cursor = self->cursor;
    const slice counted = slice_trim(field->from_name ? self->texts[field->from] : field->constant);
    const bool has_count = field->from_name || counted.len;
    uint64_t left = has_count ? 0 : UINT64_MAX;
    if (counted.len && !parse_digits(counted.ptr, counted.len, &left))
        return fail(self, field, "its COUNT is not a number", "correct the record");
    splitter inner = *self;
    inner.list_end = field->delimiters.terminator;
    inner.list_ended = self->list_ended || take_empty_list(&inner);
    buffer_append_byte(out, '(');
    for (; left && !inner.list_ended && cursor->at < cursor->record.len; left--) {
        const size_t before = cursor->at;
        if (!cut_members(&inner, index, out))
            return false;
        if (cursor->at == before)
            break;
    }
    buffer_append_byte(out, ')');
    return !has_count || !left ||
           fail(self, field, "it has fewer elements than its COUNT", "correct the record");
}

bool loader_split(const loader_table *table, record_cursor *cursor, arena *memory, slice *texts,
                  error *err)
{
    splitter self = {
        .table = table, .cursor = cursor, .memory = memory, .texts = texts, .err = err};
    memset(texts, 0, table->field_count * sizeof *texts);
    bool ok = true;
    for (size_t at = 0; ok && at < table->field_count; at++) {
        const loader_field *const field = &table->fields[at];
        if (field->kind == FIELD_COLLECTION) {
            buffer list = {0};
            ok = cut_collection(&self, at, &list);
            texts[at] =
                arena_copy(memory, slice_of(list.ptr, list.len > strlen("()") ? list.len : 0));
            buffer_free(&list);
            at = field->after - 1;
        } else if (field->kind < FIELD_OBJECT && !(ok = cut_field(&self, field, &texts[at]))) {
            texts[at] = (slice){0};
        }
    }
    return ok;
}
