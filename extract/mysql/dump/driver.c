/* A dump is one script, or the folder that mydumper writes: DATABASE.TABLE-schema.sql for each
 * table, its rows in DATABASE.TABLE[.NNNNN].sql, and `metadata` once all of them are written. */
#include <stdlib.h>
#include <unistd.h>

#include "base/warning.h"
#include "extract/mysql/dump/settings.h"
#include "extract/mysql/dump/values.h"
#include "extract/probe.h"
#include "extract/sql/recognise.h"
#include "extract/sql/script.h"

/* In the order in which they are read. A view's file drops the table that stood in for it. */
typedef enum { FILE_TABLE, FILE_VIEW, FILE_ROWS, FILE_OTHER } file_role;

static const char *base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool ends_with(const char *name, size_t length, const char *ending)
{
    return length >= strlen(ending) &&
           !strncmp(name + length - strlen(ending), ending, strlen(ending));
}

static file_role role_of(const char *path)
{
    const char *const name = base_name(path);
    size_t length = strlen(name);
    if (ends_with(name, length, ".gz") || ends_with(name, length, ".zst"))
        length = (size_t)(strrchr(name, '.') - name);
    if (ends_with(name, length, "-schema.sql"))
        return FILE_TABLE;
    if (ends_with(name, length, "-schema-view.sql"))
        return FILE_VIEW;
    return ends_with(name, length, ".sql") && !strstr(name, "-schema-") ? FILE_ROWS : FILE_OTHER;
}

static void start_folder_file(sql_session *session, const char *path)
{
    const char *const name = base_name(path);
    mysqldump_start_of_file(session, path);
    session->one_table_per_file = session->tables.ddl_comes_first = true;
    session->tables.schema =
        arena_string(&session->tables.memory, slice_of(name, strcspn(name, ".")));
}

#define MYSQL_DIALECT                                                                              \
    .vendor = SQL_MYSQL, .state_size = sizeof(dump_state), .read_value = mysqldump_read_value,     \
    .read_bare_string = mysqldump_read_bare_string, .statement = mysqldump_statement,              \
    .comment = mysqldump_comment, .end_of_file = mysqldump_end_of_file

static const sql_dialect script_dialect = {MYSQL_DIALECT, .start_of_file = mysqldump_start_of_file};
static const sql_dialect folder_dialect = {MYSQL_DIALECT, .start_of_file = start_folder_file};

static bool is_mydumper_folder(const char *folder)
{
    arena memory = {0};
    const char *const *paths;
    size_t count = 0;
    error ignored; /* whoever reads the folder meets it again */
    probe_list_folder(folder, &memory, &paths, &count, &ignored);
    bool has_schema = false;
    bool has_rows = false;
    bool has_metadata = false;
    for (size_t index = 0; index < count; index++) {
        has_schema |= role_of(paths[index]) == FILE_TABLE;
        has_rows |= role_of(paths[index]) == FILE_ROWS;
        has_metadata |= !strncmp(base_name(paths[index]), "metadata", strlen("metadata"));
    }
    arena_free(&memory);
    return has_schema || (has_rows && has_metadata);
}

static bool recognise(const source_probe *probe)
{
    static const char *const marks[] = {
        "-- MySQL dump",
        "-- MariaDB dump",
        "-- phpMyAdmin",
        "/*!",
        "/*M!",
        "CREATE TABLE `",
        "CREATE TABLE IF NOT EXISTS `",
        "INSERT INTO `",
        "INSERT IGNORE ",
        "REPLACE INTO ",
        "LOCK TABLES ",
        ") ENGINE",
        "SET NAMES ",
        "USE `",
        NULL,
    };
    return probe->is_folder ? is_mydumper_folder(probe->paths[0])
                            : sql_looks_like_script(probe->head, SQL_MYSQL, marks);
}

static bool check_finished(const char *folder, arena *memory, error *err)
{
    static const char mark[] = "Finished dump at";
    const char *const path = arena_format(memory, "%s/metadata", folder);
    const bool is_partial = access(arena_format(memory, "%s.partial", path), F_OK) == 0;
    if (!is_partial && access(path, F_OK) != 0) {
        warning("%s has no metadata file, so nothing shows that it is complete", folder);
        return true;
    }
    buffer text = {0};
    const bool ok = is_partial || file_read_whole(path, DEFAULT_MAX_RECORD, &text, err);
    const bool is_finished = text.len && memmem(text.ptr, text.len, mark, sizeof mark - 1);
    buffer_free(&text);
    if (!ok || is_finished)
        return ok;
    error_record(err, ERROR_DATA, "%s is cut off: its metadata lacks \"%s\"", folder, mark);
    return error_hint(err, "wait for mydumper to finish, or run it again");
}

static sql_parts *open_folder(const char *folder, error *err)
{
    arena memory = {0};
    const char *const *paths;
    size_t count;
    sql_parts *parts = NULL;
    if (check_finished(folder, &memory, err) &&
        probe_list_folder(folder, &memory, &paths, &count, err)) {
        const char **const ordered = arena_zeroed(&memory, count + 1, sizeof *ordered);
        size_t ordered_count = 0;
        for (file_role role = FILE_TABLE; role < FILE_OTHER; role++) {
            for (size_t index = 0; index < count; index++) {
                if (role_of(paths[index]) == role)
                    ordered[ordered_count++] = paths[index];
            }
        }
        parts = sql_files_open(ordered, ordered_count, NULL);
    }
    arena_free(&memory);
    return parts;
}

static void *open_dump(const source_request *request, source_probe *probe, error *err)
{
    if (!probe->is_folder)
        return sql_script_open(&script_dialect, request, probe);
    sql_parts *const parts = open_folder(probe->paths[0], err);
    return parts ? sql_script_open_parts(&folder_dialect, request, parts) : NULL;
}

static bool catalog(const source_options *options, source_probe *probe, arena *memory,
                    const row_schema **schemas, size_t *count, error *err)
{
    if (!probe->is_folder)
        return sql_script_catalog(&script_dialect, options, probe, memory, schemas, count, err);
    sql_parts *const parts = open_folder(probe->paths[0], err);
    return parts &&
           sql_script_catalog_parts(&folder_dialect, options, parts, memory, schemas, count, err);
}

const source_driver mysqldump_driver = {
    .formats = (const char *const[]){"mysqldump", NULL},
    .recognise = recognise,
    .open = open_dump,
    .catalog = catalog,
    SQL_SCRIPT_DRIVER,
};
