/* Sizes of files that are not written. */
#ifndef STORAGE_HFILE_ESTIMATE_H
#define STORAGE_HFILE_ESTIMATE_H

#include "storage/hfile/writer.h"

/* About the bytes that a sealed segment would add to a file. */
size_t hfile_segment_file_bytes(const hfile_segment *self);

#endif
