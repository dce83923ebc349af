/* A file's dialect: what the mapping says, and for the rest what its name and first lines show. */
#ifndef EXTRACT_CSV_SNIFF_H
#define EXTRACT_CSV_SNIFF_H

#include "extract/csv/notice.h"
#include "extract/csv/sample.h"

/* The start of one file, after any lines that are skipped. */
typedef struct {
    const char *name;
    slice text;    /* ends with a line end if it is the whole file */
    uint64_t line; /* the number of its first */
    const source_options *options;
    notices *said;
    arena *memory;
} csv_head;

extern const char *const csv_formats[];

/* `stated` is the delimiter of a `sep=` line, or NULL. */
bool csv_sniff(const csv_head *head, const char *stated, csv_dialect *dialect, csv_sample *sample,
               error *err);

#endif
