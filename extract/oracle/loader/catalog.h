/* The tables of a control file, for `init`. A field that declares no type is TYPE_UNKNOWN. */
#ifndef EXTRACT_ORACLE_LOADER_CATALOG_H
#define EXTRACT_ORACLE_LOADER_CATALOG_H

#include "extract/driver.h"

bool loader_catalog(const source_options *options, source_probe *probe, arena *memory,
                    const row_schema **schemas, size_t *count, error *err);

#endif
