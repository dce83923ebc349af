/* A whole source as one string, for tests to compare. */
#ifndef TESTS_UNIT_EXTRACT_TRANSCRIPT_H
#define TESTS_UNIT_EXTRACT_TRANSCRIPT_H

#include "extract/source.h"

/* A zeroed transcript is ready, and may be taken again. */
typedef struct {
    /* "id|name 2:[1|a] 3:[2|~] 4:![raw text] =3": the columns, then the rows in input order with
     * their lines (after "part." in later files), ~ for NULL, <hex> for bytes and ! for a flaw,
     * then the source's own count. Or "error 1: text (hint)". */
    const char *text;
    const char *remarks; /* warnings and the reasons of flaws, a line each */
    size_t splits; /* set it to read by so many splits; it becomes the number that were read */
    buffer rooms[2];
} transcript;

/* Delimited files are read in chunks of `chunk` bytes. Returns `text`. */
const char *transcript_take(transcript *self, const source_options *options, size_t chunk,
                            size_t readers);
void transcript_free(transcript *self);

typedef struct {
    const char *file;
    source_options options;
    const char *text;   /* the whole transcript; or "error 1" and so on */
    const char *remark; /* part of the remarks, or of the error; NULL if there must be none */
} transcript_case;

/* Asserts the case at every chunk size. */
void transcript_check(const transcript_case *wanted);

#endif
