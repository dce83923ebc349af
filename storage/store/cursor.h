/* The cells of a table as HBase would serve them after loading each of its loads in turn: merged in
 * key order, under HBase's rules for versions, TTL and delete markers. Scans, sync, verification
 * and compaction all see the store through this. */
#ifndef STORAGE_STORE_CURSOR_H
#define STORAGE_STORE_CURSOR_H

#include "storage/hfile/reader.h"
#include "storage/store/store.h"

typedef struct cursor cursor; /* one thread at a time; many may read one store */

typedef enum {
    CURSOR_VISIBLE, /* the Puts that a read sees */
    CURSOR_MARKED,  /* those, and the newest delete marker of each column */
    CURSOR_RAW,     /* every stored cell */
} cursor_view;

/* Zeroed fields mean the defaults. Borrowed until the cursor is closed. */
typedef struct {
    cursor_view view;
    const char *family; /* only this one */
    uint32_t versions;  /* of each column, at most the family's; 0 is all that it keeps */
    bool has_time_range;
    int64_t time_from; /* half-open */
    int64_t time_to;
    bool ignore_ttl;
    read_stats *stats;
} cursor_options;

/* Opens files only as it reaches them. Starts before the table's first cell. */
cursor *cursor_open(const store *from, const stored_table *table, const cursor_options *options);
void cursor_close(cursor *self); /* accepts NULL */

/* A cell lasts until the next call, and is NULL at the end. */

bool cursor_next(cursor *self, const cell **found, error *err);
/* The first cell at or after the column of `key`, in either direction; next goes on from there.
 * Short steps forward are cheap. */
bool cursor_seek(cursor *self, const cell *key, const cell **found, error *err);

#endif
