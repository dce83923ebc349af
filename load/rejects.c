#include "load/rejects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/size.h"
#include "base/warning.h"

#define LAST_COLUMNS "hbload_place,hbload_reason"
#define HEAD_SIZE (64 * KIB)
#define FLUSH_SIZE (32 * KIB)

typedef struct {
    char *path;
    file draft; /* under another name, so that the source may be last night's reject file */
    buffer pending;
} reject_file;

struct rejects {
    job *job;
    pthread_mutex_t lock;
    char *path;     /* of the first file; NULL if bad rows are not written */
    bool is_stream; /* such as a pipe: it is written in place */
    bool replaces_stale_file;
    reject_taker *take;
    void *take_context;
    reject_file *files;
    size_t files_started;
    atomic_uint_least64_t count;
    error earliest;
    size_t earliest_relation;
    row_place earliest_place;
};

static bool is_a_source(const mapping *from, const struct stat *status)
{
    for (size_t at = 0; at < from->relation_count; at++) {
        struct stat read;
        if (stat(from->relations[at].from, &read) == 0 && read.st_dev == status->st_dev &&
            read.st_ino == status->st_ino)
            return true;
    }
    return false;
}

static bool examine_named_file(rejects *self, error *err)
{
    struct stat status;
    if (lstat(self->path, &status) != 0)
        return true;
    self->is_stream = !S_ISREG(status.st_mode);
    if (stat(self->path, &status) != 0 || !is_a_source(self->job->mapping, &status)) {
        self->replaces_stale_file = !self->is_stream;
        return true;
    }
    char head[HEAD_SIZE];
    size_t got = 0;
    file opened = {0};
    const bool ok = self->is_stream || (file_open(&opened, self->path, O_RDONLY, err) &&
                                        file_read(&opened, head, sizeof head, &got, err));
    file_close(&opened);
    if (!ok || memmem(head, got, LAST_COLUMNS, strlen(LAST_COLUMNS)))
        return ok;
    return error_set(err, ERROR_USAGE, "--rejects %s would overwrite the source", self->path);
}

rejects *rejects_open(job *owner, error *err)
{
    const load_options *const options = owner->options;
    rejects *const self = memory_zeroed(1, sizeof *self);
    self->job = owner;
    pthread_mutex_init(&self->lock, NULL);
    self->files = memory_zeroed(owner->mapping->relation_count, sizeof *self->files);
    if (options->rejects) {
        self->path = string_copy(options->rejects);
    } else if (options->max_rejects && !owner->verifying) {
        size_t len = strlen(options->store);
        while (len > 1 && options->store[len - 1] == '/')
            len--;
        self->path = string_format("%.*s.rejects-%" PRId64 ".csv", (int)len, options->store,
                                   owner->result->timestamp);
    }
    if (!options->rejects || examine_named_file(self, err))
        return self;
    rejects_close(self);
    return NULL;
}

void rejects_divert(rejects *self, reject_taker *take, void *context)
{
    self->take = take;
    self->take_context = context;
}

static void append_field(buffer *line, slice text, bool always_quoted)
{
    bool quoted = always_quoted || !text.len || text.ptr[0] == ' ' || text.ptr[text.len - 1] == ' ';
    for (size_t at = 0; !quoted && at < text.len; at++)
        quoted = text.ptr[at] < ' ' || text.ptr[at] == ',' || text.ptr[at] == '"';
    if (!quoted) {
        buffer_append(line, text);
        return;
    }
    buffer_append_byte(line, '"');
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] == '"')
            buffer_append_byte(line, '"');
        buffer_append_byte(line, text.ptr[at]);
    }
    buffer_append_byte(line, '"');
}

static bool spells_null(const source_options *options, slice text)
{
    for (size_t at = 0; at < options->null_count; at++)
        if (slice_equal(text, slice_from_string(options->nulls[at])))
            return true;
    return false;
}

void rejects_format_row(const source_options *options, const row_batch *batch, size_t row,
                        buffer *line)
{
    buffer text = {0};
    for (size_t column = 0; column < batch->schema->column_count; column++) {
        const value *const field = &row_batch_column(batch, column)[row];
        const bool has_bytes = field->form == VALUE_BYTES || field->form == VALUE_TEXT;
        text.len = 0;
        if (has_bytes && batch->schema->columns[column].type.kind == TYPE_BYTES)
            hex_append(&text, value_slice(field));
        else
            value_append_text(&text, field);
        if (field->form != VALUE_NULL)
            append_field(line, buffer_slice(&text), spells_null(options, buffer_slice(&text)));
        buffer_append_byte(line, ',');
    }
    buffer_free(&text);
}

static void append_header(buffer *out, const row_schema *schema)
{
    buffer name = {0};
    for (size_t at = 0; at < schema->column_count; at++) {
        const row_column *const column = &schema->columns[at];
        buffer_assign(&name, slice_from_string(column->name));
        if (column->type.kind != TYPE_UNKNOWN)
            buffer_printf(&name, "::%s", type_name(column->type).text);
        append_field(out, buffer_slice(&name), false);
        buffer_append_byte(out, ',');
    }
    buffer_append_string(out, LAST_COLUMNS "\n");
    buffer_free(&name);
}

static bool start_file(rejects *self, size_t relation, error *err)
{
    const relation_plan *const plan = &self->job->relations[relation];
    reject_file *const started = &self->files[relation];
    free(started->path);
    started->path = !self->is_stream
                        ? string_format("%s.%s.csv", self->path, plan->entries[0]->spec->name)
                        : string_copy(self->path);
    char *const draft = string_format("%s%s", started->path, self->is_stream ? "" : ".new");
    const int flags = O_WRONLY | O_CREAT | (self->is_stream ? O_APPEND : O_TRUNC);
    const bool ok = file_open(&started->draft, draft, flags, err);
    free(draft);
    if (ok) {
        append_header(&started->pending, plan->schema);
        self->files_started++;
    }
    return ok;
}

static bool flush_file(reject_file *self, error *err)
{
    const bool ok = file_write(&self->draft, buffer_slice(&self->pending), err);
    self->pending.len = 0;
    return ok;
}

static bool write_row(rejects *self, size_t relation, slice place, const row_flaw *flaw, slice line,
                      error *err)
{
    reject_file *const into = &self->files[relation];
    if (!into->draft.path && !start_file(self, relation, err))
        return false;
    /* A record that would not split goes in whole, as one field. It stays a bad row until mended.
     */
    if (flaw->record.len) {
        append_field(&into->pending, flaw->record, true);
        buffer_append_byte(&into->pending, ',');
    } else {
        buffer_append(&into->pending, line);
    }
    append_field(&into->pending, place, false);
    buffer_append_byte(&into->pending, ',');
    append_field(&into->pending, slice_from_string(flaw->reason), true);
    buffer_append_byte(&into->pending, '\n');
    return into->pending.len < FLUSH_SIZE || flush_file(into, err);
}

static bool precedes_earliest(const rejects *self, size_t relation, row_place place)
{
    if (!self->count)
        return true;
    const relation_plan *const relations = self->job->relations;
    return relations[relation].source == relations[self->earliest_relation].source &&
           row_place_compare(place, self->earliest_place) < 0;
}

bool rejects_add(rejects *self, size_t relation, row_place place, const row_flaw *flaw, slice line,
                 error *err)
{
    buffer where = {0};
    job_describe_place(self->job, self->job->relations[relation].entries[0]->index, place, &where);
    pthread_mutex_lock(&self->lock);
    if (precedes_earliest(self, relation, place)) {
        error_set(&self->earliest, ERROR_DATA, "%s: %s", buffer_string(&where), flaw->reason);
        error_hint(&self->earliest, "%s", flaw->hint ? flaw->hint : "");
        self->earliest_relation = relation;
        self->earliest_place = place;
    }
    self->job->result->rows_rejected = ++self->count;
    const bool ok = self->take ? self->take(self->take_context, relation, place, flaw, line, err)
                               : !self->path || write_row(self, relation, buffer_slice(&where),
                                                          flaw, line, err);
    pthread_mutex_unlock(&self->lock);
    buffer_free(&where);
    return ok;
}

bool rejects_over_limit(const rejects *self)
{
    return self->count > self->job->options->max_rejects;
}

bool rejects_all_follow(rejects *self, size_t relation, row_place place)
{
    pthread_mutex_lock(&self->lock);
    const bool follow = precedes_earliest(self, relation, place);
    pthread_mutex_unlock(&self->lock);
    return follow;
}

bool rejects_check_limit(rejects *self, error *err)
{
    if (!rejects_over_limit(self))
        return true;
    const uint64_t limit = self->job->options->max_rejects;
    pthread_mutex_lock(&self->lock);
    *err = self->earliest;
    pthread_mutex_unlock(&self->lock);
    if (limit)
        return error_wrap(err, "more bad rows than --max-rejects %s allows; the first",
                          count_text(limit).text);
    return error_hint(err, "%s%s--max-rejects N sets bad rows aside and loads the rest", err->hint,
                      err->hint[0] ? ". " : "");
}

bool rejects_finish(rejects *self, error *err)
{
    outcome *const result = self->job->result;
    result->reject_files = arena_zeroed(&result->memory, self->files_started, sizeof(char *));
    for (size_t at = 0; at < self->job->mapping->relation_count; at++) {
        reject_file *const done = &self->files[at];
        if (!done->draft.path)
            continue;
        const char *const draft = arena_format(&result->memory, "%s", done->draft.path);
        /* By the mapping's order, so that names do not depend on which thread came first. */
        const char *const path = result->reject_file_count ? done->path : self->path;
        if (!flush_file(done, err) || (!self->is_stream && (!file_finish(&done->draft, err) ||
                                                            !file_rename(draft, path, err))))
            return false;
        result->reject_files[result->reject_file_count++] =
            arena_format(&result->memory, "%s", path);
    }
    /* An earlier run's file would pass for this run's. */
    return self->files_started || !self->replaces_stale_file || file_remove(self->path, err);
}

bool rejects_conclude(rejects *self, bool ok, error *err)
{
    if (ok)
        return rejects_finish(self, err);
    error failure;
    if (self && self->job->options->rejects && rejects_over_limit(self) &&
        !rejects_finish(self, &failure))
        warning("%s", failure.text);
    return false;
}

void rejects_close(rejects *self)
{
    if (!self)
        return;
    for (size_t at = 0; at < self->job->mapping->relation_count; at++) {
        reject_file *const left = &self->files[at];
        if (left->path && !self->is_stream) {
            error ignored;
            char *const draft = string_format("%s.new", left->path);
            file_remove(draft, &ignored);
            free(draft);
        }
        file_close(&left->draft);
        buffer_free(&left->pending);
        free(left->path);
    }
    pthread_mutex_destroy(&self->lock);
    free(self->files);
    free(self->path);
    free(self);
}
