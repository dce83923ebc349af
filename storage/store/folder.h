/* What a store's folder holds:
 *     manifest.json    replaced whole by each commit
 *     writer.lock      the one writer holds its flock
 *     readers.lock     see locks.h
 *     first-load.tmp   only until the first commit: it tells a store whose first load crashed,
 *                      which may be swept, from one that has lost its manifest, which may not
 *     work.tmp/        the loader's
 *     NAMESPACE/TABLE/load-NUMBER/FAMILY/HEXNAME
 * The store's own names have a dot, which no namespace may. */
#ifndef STORAGE_STORE_FOLDER_H
#define STORAGE_STORE_FOLDER_H

#include "storage/store/manifest.h"

#define MANIFEST_NAME "manifest.json"
#define WRITER_LOCK_NAME "writer.lock"
#define READERS_LOCK_NAME "readers.lock"
#define FIRST_LOAD_NAME "first-load.tmp"
#define WORK_NAME "work.tmp"
#define LOAD_PREFIX "load-"

/* Removes the load folders under `root` that `committed` does not name: always those that no commit
 * ever named, and the rest too if `retired_too`. Nothing else there is touched. */
bool sweep_loads(const char *root, const manifest *committed, bool retired_too, error *err);

#endif
