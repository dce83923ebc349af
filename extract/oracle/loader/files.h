/* Finds the files that go with a control file, whose own paths are often those of another disk. */
#ifndef EXTRACT_ORACLE_LOADER_FILES_H
#define EXTRACT_ORACLE_LOADER_FILES_H

#include "extract/oracle/loader/control.h"

/* Replaces the control's files with those that exist. `data`, if not NULL, overrides them all. */
bool loader_find_data(loader_control *control, const char *control_path, const char *data,
                      arena *memory, error *err);

/* A LOBFILE's name comes from the data, so it is only looked for in or below the folders of the
 * data file and the control file. A failure to find it is ERROR_DATA. */
bool loader_read_lob(slice name, const char *data_path, const char *control_path, size_t limit,
                     buffer *out, error *err);

#endif
