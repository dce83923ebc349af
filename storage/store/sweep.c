#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "storage/store/folder.h"

typedef struct {
    const char *root;
    const manifest *committed;
    bool retired_too;
    arena memory;
} sweep;

/* A link may lead to another store, and a folder that we cannot enter is not of our making. */
static bool is_own_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && access(path, R_OK | X_OK) == 0;
}

static bool parse_load_name(const char *name, uint64_t *number)
{
    if (strncmp(name, LOAD_PREFIX, strlen(LOAD_PREFIX)) != 0)
        return false;
    const char *const digits = name + strlen(LOAD_PREFIX);
    *number = strtoull(digits, NULL, 10);
    return *digits && !digits[strspn(digits, "0123456789")];
}

static bool has_load(const stored_table *table, uint64_t number)
{
    for (size_t at = 0; table && at < table->load_count; at++)
        if (table->loads[at].number == number)
            return true;
    return false;
}

static bool sweep_table(sweep *self, const char *path, const stored_table *table, error *err)
{
    const char **names = NULL;
    size_t count = 0;
    if (!folder_list(path, &self->memory, &names, &count, err))
        return false;
    for (size_t at = 0; at < count; at++) {
        uint64_t number = 0;
        if (!parse_load_name(names[at], &number) || has_load(table, number))
            continue;
        const bool retired = number <= self->committed->last_load;
        if (retired && !self->retired_too)
            continue;
        /* The manifest that retires a load must be durable before the load goes. */
        if ((retired && !folder_sync(self->root, err)) ||
            !file_remove(arena_format(&self->memory, "%s/%s", path, names[at]), err))
            return false;
    }
    rmdir(path); /* only if it is empty */
    return true;
}

static bool sweep_namespace(sweep *self, const char *path, const char *space, error *err)
{
    const char **names = NULL;
    size_t count = 0;
    bool ok = folder_list(path, &self->memory, &names, &count, err);
    for (size_t at = 0; ok && at < count; at++) {
        const char *const folder = arena_format(&self->memory, "%s/%s", path, names[at]);
        const char *const table = arena_format(&self->memory, "%s:%s", space, names[at]);
        if (is_own_folder(folder))
            ok = sweep_table(self, folder, manifest_find_table(self->committed, table), err);
    }
    rmdir(path);
    return ok;
}

bool sweep_loads(const char *root, const manifest *committed, bool retired_too, error *err)
{
    sweep self = {.root = root, .committed = committed, .retired_too = retired_too};
    const char **names = NULL;
    size_t count = 0;
    bool ok = folder_list(root, &self.memory, &names, &count, err);
    for (size_t at = 0; ok && at < count; at++) {
        const char *const folder = arena_format(&self.memory, "%s/%s", root, names[at]);
        if (!strpbrk(names[at], ".+") && is_own_folder(folder)) /* "+" for lost+found */
            ok = sweep_namespace(&self, folder, names[at], err);
    }
    arena_free(&self.memory);
    return ok;
}
