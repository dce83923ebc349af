/* A custom, tar or directory archive as the parts of a script: first the definitions in its table
 * of contents, then each table's rows. Files are read front to back, so a pipe will do. */
#ifndef EXTRACT_POSTGRES_DUMP_ARCHIVE_H
#define EXTRACT_POSTGRES_DUMP_ARCHIVE_H

#include "extract/sql/parts.h"

bool archive_recognise(const source_probe *probe);
/* Takes the probe's `first`. */
sql_parts *archive_open(source_probe *probe, error *err);

#endif
