/* What a SQL*Loader control file says. Positions count bytes from 1, and 0 means none. */
#ifndef EXTRACT_ORACLE_LOADER_CONTROL_H
#define EXTRACT_ORACLE_LOADER_CONTROL_H

#include "base/time/pattern.h"

#define CONTROL_SIZE_MAX (4 * MIB)
#define NO_FIELD SIZE_MAX

enum { CONTROL_DEPTH_MAX = 32 };

/* One comparison of WHEN, NULLIF, DEFAULTIF or CONTINUEIF; the rest of an AND follow `next`. */
typedef struct loader_test {
    const char *name; /* of a field; with no range either, the test is of its own field */
    size_t field;
    size_t start;
    size_t end;
    bool negated;
    slice text; /* empty for BLANKS */
    struct loader_test *next;
} loader_test;

typedef struct {
    slice terminator;
    bool by_whitespace;
    bool by_eof;
    slice opening;
    slice closing;
    bool optional; /* of the enclosure */
} loader_delimiters;

typedef enum {
    /* These lie in the record. */
    FIELD_UNTYPED,
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_DATE,
    FIELD_TIMESTAMP,
    FIELD_RAW,
    FIELD_OBJECT,
    FIELD_COLLECTION,
    /* These do not. */
    FIELD_LOB,
    FIELD_CONSTANT,
    FIELD_SEQUENCE,
    FIELD_RECORD_NUMBER,
    FIELD_EXPRESSION,
} field_kind;

/* The members of an object or a collection follow it, up to `after`. */
typedef struct {
    const char *name; /* "SHAPE.SDO_POINT.X" */
    uint64_t line;
    field_kind kind;
    size_t after;
    bool is_filler;
    bool keeps_blanks;
    size_t start;
    size_t end;
    size_t gap; /* POSITION(*+n) */
    size_t length;
    loader_delimiters delimiters;
    const time_pattern *mask;
    loader_test *null_if;
    loader_test *default_if;
    slice sql;
    slice constant;        /* also a constant LOBFILE or COUNT */
    const char *from_name; /* the field that holds a LOBFILE's name, or a collection's COUNT */
    size_t from;
    const char *encoding; /* of a LOBFILE */
    int64_t first;        /* of a sequence */
    int64_t step;
} loader_field;

/* One INTO TABLE clause. */
typedef struct {
    const char *schema; /* may be NULL */
    const char *name;
    loader_test *when;
    bool trailing_nulls;
    loader_field *fields;
    size_t field_count;
} loader_table;

typedef struct {
    const char *path; /* "*" is the control file itself */
    slice terminator; /* empty for a line end */
    size_t fixed_size;
    size_t size_digits; /* "var": each record starts with its size */
} loader_file;

typedef enum { CONTINUE_NEVER, CONTINUE_THIS, CONTINUE_NEXT, CONTINUE_LAST } continuation;

typedef struct {
    loader_file *files;
    size_t file_count;
    loader_table *tables;
    size_t table_count;
    const char *encoding; /* iconv's name; NULL if none is named, or UTF-8 */
    uint64_t skip;
    uint64_t load; /* 0 is all */
    bool names_in_first_file;
    bool names_in_all_files;
    bool names_ignored;
    size_t concatenate;
    continuation continues;
    bool keeps_flag;
    loader_test *continue_if;
    uint8_t embedding_quote; /* CSV WITH EMBEDDED: between two of these, a record does not end */
    bool counts_bytes;       /* some field or record is found by its position or length */
    bool has_data;           /* BEGINDATA */
    size_t size;             /* up to the first record */
    uint64_t lines;
} loader_control;

/* Whether `text` starts as a control file does. */
bool control_recognise(slice text);
/* A failure is ERROR_DATA, and starts with "NAME:LINE". */
bool control_parse(const char *name, slice text, arena *memory, loader_control *out, error *err);
/* By its whole name, or its last part; NO_FIELD if there is none. */
size_t loader_find_field(const loader_table *table, slice name);

static inline bool is_delimited(const loader_delimiters *self)
{
    return self->terminator.len || self->by_whitespace || self->opening.len;
}

#endif
