#include "extract/probe.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "extract/csv/rejects.h"
#include "extract/foreign.h"

#define HEAD_SIZE (64 * KIB)

static const source_driver *const database_drivers[] = {&postgres_driver, &mysql_driver};
/* Asked in this order. CSV comes last because almost any text could be CSV. */
static const source_driver *const file_drivers[] = {
    &pg_dump_driver,    &mysqldump_driver, &sqlldr_driver,
    &oracle_sql_driver, &sqlplus_driver,   &csv_driver,
};

static const source_driver *first_to_recognise(const source_driver *const *drivers, size_t count,
                                               const source_probe *probe)
{
    for (size_t at = 0; at < count; at++)
        if (drivers[at]->recognise(probe))
            return drivers[at];
    return NULL;
}

static const source_driver *driver_for_uri(const source_probe *probe, error *err)
{
    const source_driver *const driver =
        first_to_recognise(database_drivers, COUNT_OF(database_drivers), probe);
    if (!driver) {
        error_record(err, ERROR_USAGE, "cannot read from a \"%.*s:\" address",
                     (int)strcspn(probe->from, ":"), probe->from);
        error_record_hint(err, "a source is a file, a glob, a folder, - for standard input, "
                               "postgresql://… or mysql://…; export anything else, or pipe it in");
    }
    return driver;
}

static const source_driver *driver_for_format(const char *format, error *err)
{
    suggestion similar = {.typed = format};
    for (size_t at = 0; at < COUNT_OF(file_drivers); at++) {
        for (const char *const *name = file_drivers[at]->formats; *name; name++) {
            if (strcmp(*name, format) == 0)
                return file_drivers[at];
            suggestion_offer(&similar, *name);
        }
    }
    error_record(err, ERROR_USAGE, "unknown source format \"%s\"", format);
    error_record_hint(err, "did you mean \"%s\"?", similar.nearest);
    return NULL;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool probe_list_folder(const char *folder, arena *memory, const char *const **paths, size_t *count,
                       error *err)
{
    const char **names = NULL;
    size_t name_count = 0;
    if (!folder_list(folder, memory, &names, &name_count, err))
        return false;
    const char *const slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    *count = 0;
    for (size_t at = 0; at < name_count; at++)
        if (names[at][0] != '.' && names[at][0] != '_')
            names[(*count)++] = arena_format(memory, "%s%s%s", folder, slash, names[at]);
    *paths = names;
    return true;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A folder that cannot be listed might hold matches; one that is absent cannot. */
static int stop_unless_absent(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

static bool find_paths(source_probe *probe, arena *memory, error *err)
{
    struct stat status;
    if (!strpbrk(probe->from, "*?[{") || lstat(probe->from, &status) == 0) {
        const char **const only = arena_zeroed(memory, 1, sizeof *only);
        *only = probe->from;
        probe->paths = only;
        probe->path_count = 1;
        return true;
    }
    glob_t found = {0};
    const int result = glob(probe->from, GLOB_BRACE | GLOB_NOSORT, stop_unless_absent, &found);
    const char **const paths = arena_zeroed(memory, found.gl_pathc, sizeof *paths);
    for (size_t at = 0; at < found.gl_pathc; at++)
        paths[at] = arena_string(memory, slice_from_string(found.gl_pathv[at]));
    qsort(paths, found.gl_pathc, sizeof *paths, by_bytes);
    for (size_t at = 0; at < found.gl_pathc; at++) /* braces can match one file twice */
        if (!at || strcmp(paths[at], paths[probe->path_count - 1]) != 0)
            paths[probe->path_count++] = paths[at];
    probe->paths = paths;
    globfree(&found);
    if (result == GLOB_NOMATCH)
        return error_set(err, ERROR_SYSTEM, "no file matches %s", probe->from);
    return result == 0 || error_set(err, ERROR_SYSTEM, "cannot list all of %s", probe->from);
}

/* A folder that is no dump is a list of files, as Hadoop and Spark write one. */
static bool expand_folder(source_probe *probe, arena *memory, error *err)
{
    probe->is_folder = false;
    return probe_list_folder(probe->paths[0], memory, &probe->paths, &probe->path_count, err) &&
           (probe->path_count || error_set(err, ERROR_SYSTEM, "%s holds no files", probe->from));
}

static bool open_first(source_probe *probe, error *err)
{
    return (probe->first = input_open(probe->paths[0], err)) &&
           input_heed_utf16_mark(probe->first, err) &&
           input_peek(probe->first, HEAD_SIZE, &probe->head, err);
}

const source_driver *probe_source(const source_options *options, arena *memory, source_probe *probe,
                                  error *err)
{
    *probe = (source_probe){.from = options->from, .head = slice_from_string("")};
    if (!options->from || !*options->from) {
        error_record(err, ERROR_USAGE, "the mapping names no source");
        error_record_hint(err, "set source.from, or pass --from");
        return NULL;
    }
    if (source_is_uri(options->from))
        return driver_for_uri(probe, err);
    const source_driver *named = NULL;
    if ((options->format && !(named = driver_for_format(options->format, err))) ||
        !find_paths(probe, memory, err))
        return NULL;
    const source_driver *const *const candidates = named ? &named : file_drivers;
    const size_t candidate_count = named ? 1 : COUNT_OF(file_drivers);
    const source_driver *driver = NULL;
    probe->is_folder =
        probe->path_count == 1 && strcmp(probe->from, "-") != 0 && is_folder(probe->paths[0]);
    if (probe->is_folder && (driver = first_to_recognise(candidates, candidate_count, probe)))
        return driver;
    if ((probe->is_folder && !expand_folder(probe, memory, err)) || !open_first(probe, err))
        return NULL;
    if (!refuse_foreign(input_name(probe->first), probe->head, err))
        return NULL;
    if (csv_is_reject_file(probe->head))
        return &csv_driver;
    return named ? named : first_to_recognise(candidates, candidate_count, probe);
}
