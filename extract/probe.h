/* Finds the files that `from` names, and the driver that reads them. */
#ifndef EXTRACT_PROBE_H
#define EXTRACT_PROBE_H

#include "extract/driver.h"

/* The probe's paths live in `memory`. The caller closes `probe->first`, on failure too. */
const source_driver *probe_source(const source_options *options, arena *memory, source_probe *probe,
                                  error *err);
/* The files in a folder, sorted, without those whose names start with "." or "_". */
bool probe_list_folder(const char *folder, arena *memory, const char *const **paths, size_t *count,
                       error *err);

#endif
