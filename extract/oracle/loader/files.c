#include "extract/oracle/loader/files.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/ascii.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/suggest.h"
#include "base/warning.h"

typedef struct {
    loader_file *files;
    size_t count;
    loader_file format; /* of the files to be added */
    arena *memory;
} file_list;

static const char *base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* With its last slash; empty for a bare name. */
static const char *folder_of(const char *path, arena *memory)
{
    return arena_string(memory, slice_of(path, (size_t)(base_name(path) - path)));
}

static const char *stem_of(const char *name, arena *memory)
{
    const char *const dot =
        strcasestr(name, ".ctl") ? strcasestr(name, ".ctl") : strrchr(name, '.');
    return arena_string(memory, slice_of(name, dot ? (size_t)(dot - name) : strlen(name)));
}

static char *with_forward_slashes(slice path, arena *memory)
{
    char *const copy = arena_string(memory, path);
    for (char *at = copy; (at = strchr(at, '\\'));)
        *at = '/';
    return copy;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static size_t list_folder(const char *folder, arena *memory, const char ***names)
{
    size_t count = 0;
    error ignored;
    return folder_list(*folder ? folder : ".", memory, names, &count, &ignored) ? count : 0;
}

static bool add_file(file_list *list, const char *path)
{
    list->files = arena_array_grow(list->memory, list->files, list->count, sizeof *list->files);
    list->files[list->count] = list->format;
    list->files[list->count++].path = path;
    return true;
}

/* The file itself; else those that match it as a pattern, in any letter case. */
static bool add_matches(file_list *list, const char *path)
{
    if (is_file(path))
        return add_file(list, path);
    const char *const folder = folder_of(path, list->memory);
    const char **names = NULL;
    bool found = false;
    for (size_t at = 0, count = list_folder(folder, list->memory, &names); at < count; at++) {
        const char *const match = arena_format(list->memory, "%s%s", folder, names[at]);
        if (!fnmatch(base_name(path), names[at], FNM_CASEFOLD | FNM_PERIOD) && is_file(match))
            found = add_file(list, match);
    }
    return found;
}

static bool add_with_suffixes(file_list *list, const char *folder, const char *name,
                              bool needs_suffix)
{
    static const char *const suffixes[] = {"", ".dat", ".ldr", ".csv", ".txt"};
    static const char *const packings[] = {"", ".gz", ".zst"};
    for (size_t suffix = needs_suffix; suffix < COUNT_OF(suffixes); suffix++)
        for (size_t packing = 0; packing < COUNT_OF(packings); packing++)
            if (add_matches(list, arena_format(list->memory, "%s%s%s%s", folder, name,
                                               suffixes[suffix], packings[packing])))
                return true;
    return false;
}

static bool add_infile(file_list *list, const char *folder, const char *written)
{
    const char *const path = with_forward_slashes(slice_from_string(written), list->memory);
    return add_with_suffixes(list, path[0] == '/' ? "" : folder, path, false) ||
           (*base_name(path) && add_with_suffixes(list, folder, base_name(path), false)) ||
           add_with_suffixes(list, "", path, false);
}

/* Names that differ by one character, but not as sales1 and sales2 do. */
static bool is_near(const char *a, const char *b)
{
    suggestion nearness = {.typed = a};
    suggestion_offer(&nearness, b);
    for (; *a && *a == *b; b++)
        a++;
    return nearness.distance == 1 && *a && *b && !(ascii_is_digit(*a) && ascii_is_digit(*b)) &&
           !(ascii_is_letter(*a) && ascii_is_letter(*b));
}

/* The only .dat file of nearly that name, if it has no control file of its own. */
static bool add_near_name(file_list *list, const char *folder, const char *stem)
{
    const char **names = NULL;
    const char *found = NULL;
    for (size_t at = 0, count = list_folder(folder, list->memory, &names); at < count; at++) {
        const char *const other = stem_of(names[at], list->memory);
        if (strcasecmp(names[at] + strlen(other), ".dat") != 0 || !is_near(stem, other) ||
            is_file(arena_format(list->memory, "%s%s.ctl", folder, other)))
            continue;
        if (found)
            return false;
        found = arena_format(list->memory, "%s%s", folder, names[at]);
    }
    if (found)
        warning("the control file names no data file, so %s is read; set `data` under `source` to "
                "choose",
                found);
    return found && add_file(list, found);
}

static bool fail_missing(const char *control_path, const char *what, error *err)
{
    error_record(err, ERROR_SYSTEM, "%s: cannot find its data file %s", control_path, what);
    return error_hint(
        err, "put it beside the control file, or name it with `data: FILE` under `source`");
}

bool loader_find_data(loader_control *control, const char *control_path, const char *data,
                      arena *memory, error *err)
{
    const char *const folder = folder_of(control_path, memory);
    const char *const stem = stem_of(base_name(control_path), memory);
    file_list list = {.memory = memory};
    if (control->file_count)
        list.format = control->files[0];
    if (data) {
        if (!(!strcmp(data, "-") ? add_file(&list, data) : add_matches(&list, data)))
            return fail_missing(control_path, data, err);
    } else if (!control->file_count) {
        if (!(control->has_data ? add_file(&list, "*")
                                : add_with_suffixes(&list, folder, stem, true) ||
                                      add_near_name(&list, folder, stem)))
            return fail_missing(control_path, arena_format(memory, "%s.dat", stem), err);
    }
    for (size_t at = 0; !data && at < control->file_count; at++) {
        const char *const written = control->files[at].path;
        /* A bare word only holds the place of a name given on sqlldr's command line. */
        const bool is_placeholder = control->file_count == 1 && !strpbrk(written, "./\\");
        list.format = control->files[at];
        if (!(!strcmp(written, "*") ? control->has_data && add_file(&list, "*")
                                    : add_infile(&list, folder, written)) &&
            !(is_placeholder && add_with_suffixes(&list, folder, stem, true)))
            return fail_missing(control_path, written, err);
    }
    control->files = list.files;
    control->file_count = list.count;
    return true;
}

bool loader_read_lob(slice name, const char *data_path, const char *control_path, size_t limit,
                     buffer *out, error *err)
{
    arena memory = {0};
    const char *const written = with_forward_slashes(name, &memory);
    const char *const folders[] = {folder_of(data_path, &memory), folder_of(control_path, &memory)};
    const char *const names[] = {written[0] == '/' || strstr(written, "../") ? "" : written,
                                 base_name(written)};
    const char *path = NULL;
    for (size_t at = 0; at < 4 && !(path && is_file(path)); at++)
        path = arena_format(&memory, "%s%s", folders[at % 2], names[at / 2]);
    const bool found = is_file(path);
    const bool ok = found && file_read_whole(path, limit, out, err);
    arena_free(&memory);
    if (found)
        return ok;
    error_record(err, ERROR_DATA, "cannot find the LOBFILE \"%s\"", clip(name).text);
    return error_hint(err, "put it in or below the folder of the data file");
}
