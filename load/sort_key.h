/* Sort keys: byte strings whose plain order is HBase's order of the cells in each family.
 *
 *   key    := table? row                          when each row is one record
 *           | table? framed(row) rank             a group of families that share records
 *           | table? framed(row) rank framed(qualifier) inverted_timestamp?       one cell
 *   framed := (8 bytes, 9)* (8 bytes padded with zeros, how many of them count)
 *
 * Framing keeps "a prefix sorts first" true when more follows, and fixed fields in fixed places. */
#ifndef LOAD_SORT_KEY_H
#define LOAD_SORT_KEY_H

#include "load/job.h"

/* A key taken apart. It borrows from the key or from its own buffers. A zeroed one is ready. */
typedef struct {
    slice row;
    size_t rank;
    slice qualifier;   /* empty unless the family is sorted by cell */
    int64_t timestamp; /* INT64_MAX unless it has event time */
    buffer unframed[2];
} sort_key;

size_t sort_key_framed_size(const table_plan *table, size_t family, const cell *first);
uint8_t *sort_key_put_framed(uint8_t *out, const table_plan *table, size_t family,
                             const cell *first);
void sort_key_parse_framed(sort_key *self, const table_plan *table, slice key);

/* `first` gives the row, and where the family needs them the qualifier and timestamp. */
static inline size_t sort_key_size(const table_plan *table, size_t family, const cell *first)
{
    return table->prefix_size +
           (table->framed_keys ? sort_key_framed_size(table, family, first) : first->row.len);
}

static inline uint8_t *sort_key_put(uint8_t *out, const table_plan *table, size_t family,
                                    const cell *first)
{
    if (table->prefix_size)
        out = put_be16(out, (uint16_t)table->index);
    return table->framed_keys ? sort_key_put_framed(out, table, family, first)
                              : put_slice(out, first->row);
}

static inline void sort_key_parse(sort_key *self, const table_plan *table, slice key)
{
    key = slice_after(key, table->prefix_size);
    if (table->framed_keys) {
        sort_key_parse_framed(self, table, key);
    } else {
        self->row = key;
        self->timestamp = INT64_MAX;
    }
}

static inline table_plan *sort_key_table(const job *owner, slice key)
{
    return &owner->tables[owner->tables[0].prefix_size ? get_be16(key.ptr) : 0];
}

/* A key above all those of earlier tables and rows, and not above any of this row's. */
slice sort_key_before_row(const table_plan *table, slice row, arena *memory);
void sort_key_free(sort_key *self);

#endif
