#include "extract/csv/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/workers.h"
#include "extract/csv/file_list.h"
#include "extract/csv/typed.h"

#define CHUNK_MAX (256 * KIB) /* so that a piece stays in the processor's cache */

enum { CHUNKS_IN_READER_MEMORY = 8 };

typedef struct {
    csv_files *owner;
    csv_file *file; /* or NULL */
    csv_splitter splitter;
    row_batch batch;
} csv_reader;

csv_part *csv_files_open_part(csv_files *self, size_t number, input *from, error *err)
{
    source_options options = self->options;
    if (!from && !(from = input_open(self->probe->paths[number], err)))
        return NULL;
    if (!input_heed_utf16_mark(from, err)) {
        input_close(from);
        return NULL;
    }
    if (self->adapt && !(from = self->adapt(from, &options, err)))
        return NULL;
    return csv_part_open(from, &options, self->chunk_size, &self->said, err);
}

bool csv_files_bind_part(csv_files *self, csv_part *part, error *err)
{
    if (part->layout.is_empty)
        notice(&self->said, "%s holds no rows and no header", input_name(part->from));
    return csv_layout_bind(&part->layout, input_name(part->from), &self->schema, &self->said, err);
}

/* The first file that is not empty gives the columns. */
static bool find_schema(csv_files *self, input *first, error *err)
{
    csv_file *at = self->files;
    for (;; at++, first = NULL) {
        if (!(at->part = csv_files_open_part(self, self->next_file++, first, err)))
            return false;
        if (!at->part->layout.is_empty || self->next_file == self->probe->path_count)
            break;
        csv_part_close(at->part);
        at->part = NULL;
        at->drained = true;
    }
    self->next_file--;
    const csv_layout *const layout = &at->part->layout;
    self->schema = csv_layout_schema(layout, &self->options, &self->memory);
    if (!self->schema.column_count)
        return error_set(err, ERROR_DATA, "%s is empty: it has not even a header",
                         input_name(at->part->from));
    self->declared = csv_declarations(&self->schema, &self->options, &self->memory);
    if (layout->dialect.escape == '\\') /* later files may lack what showed it */
        self->options.escape = "\\";
    return csv_files_bind_part(self, at->part, err);
}

void *csv_files_open(const source_request *request, source_probe *probe, csv_adapter *adapt,
                     error *err)
{
    csv_files *const self = memory_zeroed(1, sizeof *self);
    self->options = request->relations[0];
    self->probe = probe;
    self->adapt = adapt;
    self->chunk_size =
        size_max(1, size_min(CHUNK_MAX, request->reader_memory / CHUNKS_IN_READER_MEMORY));
    self->files = memory_zeroed(probe->path_count, sizeof *self->files);
    pthread_mutex_init(&self->lock, NULL);
    for (size_t at = 0; at < probe->path_count; at++) {
        struct stat status;
        if (strcmp(probe->paths[at], "-") != 0 && stat(probe->paths[at], &status) == 0)
            self->size += self->files[at].size = (uint64_t)status.st_size;
    }
    input *const first = probe->first;
    probe->first = NULL;
    self->end_file = probe->path_count;
    self->said.is_muted = probe->split != NULL; /* whoever planned it has heard of this file */
    if (find_schema(self, first, err) && (!probe->split || csv_files_narrow(self, err)))
        return self;
    csv_files_close(self);
    return NULL;
}

void csv_files_close(void *state)
{
    csv_files *const self = state;
    for (size_t at = 0; at < self->probe->path_count; at++)
        csv_part_close(self->files[at].part);
    pthread_mutex_destroy(&self->lock);
    arena_free(&self->memory);
    free(self->files);
    free(self);
}

const row_schema *csv_files_schema(void *state, size_t relation, error *err)
{
    (void)relation;
    (void)err;
    return &((const csv_files *)state)->schema;
}

bool csv_files_catalog(const source_options *options, source_probe *probe, csv_adapter *adapt,
                       arena *memory, const row_schema **schemas, size_t *count, error *err)
{
    const source_request request = {options, 1, 1, MIB};
    csv_files *const self = csv_files_open(&request, probe, adapt, err);
    if (!self)
        return false;
    row_schema *const schema = arena_zeroed(memory, 1, sizeof *schema);
    *schema = csv_layout_schema(&self->files[self->next_file].part->layout, options, memory);
    *schemas = schema;
    *count = 1;
    csv_files_close(self);
    return true;
}

void *csv_files_reader_open(void *state, error *err)
{
    (void)err;
    csv_reader *const self = memory_zeroed(1, sizeof *self);
    self->owner = state;
    self->splitter.declared = self->owner->declared;
    self->splitter.said = &self->owner->said;
    return self;
}

/* Gives the open file with the fewest readers, or NULL. The caller holds the lock. */
static csv_file *file_to_help(csv_files *self)
{
    csv_file *best = NULL;
    while (self->first_undrained < self->next_file && self->files[self->first_undrained].drained)
        self->first_undrained++;
    for (csv_file *at = self->files + self->first_undrained; at < self->files + self->next_file;
         at++)
        if (at->part && !at->drained && (!best || at->readers < best->readers))
            best = at;
    return best;
}

/* Leaves `file` NULL if none is left. */
static bool join_file(csv_reader *self, error *err)
{
    csv_files *const owner = self->owner;
    pthread_mutex_lock(&owner->lock);
    csv_file *const joined = owner->next_file < owner->end_file ? &owner->files[owner->next_file++]
                                                                : file_to_help(owner);
    csv_part *part = joined ? joined->part : NULL;
    if (joined)
        joined->readers++;
    pthread_mutex_unlock(&owner->lock);
    if (!joined)
        return true;
    const size_t number = (size_t)(joined - owner->files);
    if (!part) {
        if (!(part = csv_files_open_part(owner, number, NULL, err)) ||
            !csv_files_bind_part(owner, part, err)) {
            csv_part_close(part);
            return false;
        }
        pthread_mutex_lock(&owner->lock);
        joined->part = part;
        pthread_mutex_unlock(&owner->lock);
    }
    self->file = joined;
    self->splitter.part = part;
    self->splitter.part_number = (uint32_t)number;
    return true;
}

static void note_progress(csv_reader *self, bool drained)
{
    csv_file *const at = self->file;
    pthread_mutex_lock(&self->owner->lock);
    const uint64_t reached = at->part->plain ? at->done + self->splitter.piece.index.whole
                                             : input_consumed(at->part->from);
    const uint64_t done = drained ? at->size : size_min(at->size, size_max(at->done, reached));
    atomic_fetch_add(&self->owner->done, done - at->done);
    at->done = done;
    pthread_mutex_unlock(&self->owner->lock);
}

static void leave_file(csv_reader *self)
{
    csv_file *const at = self->file;
    csv_part *finished = NULL;
    pthread_mutex_lock(&self->owner->lock);
    at->drained = true;
    at->tally.rows += self->splitter.tally.rows;
    at->tally.stated += self->splitter.tally.stated;
    at->tally.has_stated |= self->splitter.tally.has_stated;
    if (--at->readers == 0) {
        finished = at->part;
        at->part = NULL;
    }
    pthread_mutex_unlock(&self->owner->lock);
    csv_part_close(finished);
    self->splitter.tally = (csv_tally){0};
    self->file = NULL;
}

static bool take_piece(csv_reader *self, error *err)
{
    csv_splitter *const splitter = &self->splitter;
    if (!csv_part_take(self->file->part, &splitter->piece, err))
        return false;
    splitter->offset = 0;
    note_progress(self, !splitter->piece.text);
    if (!splitter->piece.text)
        leave_file(self);
    return true;
}

bool csv_files_reader_next(void *state, const row_batch **batch, error *err)
{
    csv_reader *const self = state;
    *batch = NULL;
    row_batch_start(&self->batch, 0, &self->owner->schema);
    while (!self->batch.row_count) {
        if (!keep_going(err) || (!self->file && !join_file(self, err)))
            return false;
        if (!self->file)
            return true;
        if (!(self->splitter.offset < self->splitter.piece.index.whole
                  ? csv_split(&self->splitter, &self->batch, err)
                  : take_piece(self, err)))
            return false;
    }
    *batch = &self->batch;
    return true;
}

void csv_files_reader_close(void *state)
{
    csv_reader *const self = state;
    csv_splitter_free(&self->splitter);
    row_batch_free(&self->batch);
    free(self);
}

bool csv_files_finish(void *state, source_tally *tallies, error *err)
{
    csv_files *const self = state;
    notices_finish(&self->said);
    if (self->probe->split)
        return csv_files_finish_split(self, tallies, err);
    for (size_t at = 0; at < self->probe->path_count; at++) {
        const csv_tally *const tally = &self->files[at].tally;
        tallies->counted |= tally->has_stated;
        tallies->count += tally->has_stated ? tally->stated : tally->rows;
    }
    return true;
}

void csv_files_describe_place(const void *state, size_t relation, row_place place, buffer *out)
{
    const char *const path = ((const csv_files *)state)->probe->paths[place.part];
    (void)relation;
    buffer_printf(out, "%s:%" PRIu64, strcmp(path, "-") == 0 ? "stdin" : path, place.line);
}

double csv_files_progress(const void *state)
{
    const csv_files *const self = state;
    return self->size ? (double)atomic_load(&self->done) / (double)self->size : -1;
}
