/* A layout is one mapping entry compiled against its source's columns: all that it takes to turn a
 * row into cells, and cells back into a row. Immutable, so threads may share it. */
#ifndef TRANSFORM_LAYOUT_H
#define TRANSFORM_LAYOUT_H

#include "base/row_batch.h"
#include "transform/mapping/mapping.h"

/* The qualifier of the empty cell that keeps a row with no other cell in existence. */
#define EMPTY_ROW_QUALIFIER "_0"

typedef struct layout layout;

typedef enum {
    SLOT_FIXED,   /* a column or a packed column */
    SLOT_WIDE,    /* each row names the qualifier */
    SLOT_COUNTER, /* the value is a big-endian int64, to be summed */
} slot_kind;

/* A cell that a source row can fill. */
typedef struct {
    slot_kind kind;
    size_t family; /* indexes the mapping table's families */
    slice family_name;
    slice qualifier;
} layout_slot;

/* An unknown column, a type mismatch or an ambiguous key is ERROR_USAGE, with its line. */
layout *layout_compile(const mapping *from, size_t entry, const row_schema *schema, error *err);
void layout_free(layout *self); /* accepts NULL */

/* In cell order: by family, then qualifier. There may be none. */
const layout_slot *layout_slots(const layout *self, size_t *count);

/* Appends a JSON object from which layout_restore rebuilds it, with no source and no credentials.
 */
void layout_save(const layout *self, buffer *out);
layout *layout_restore(const char *saved, error *err);
/* ERROR_USAGE, naming the change, unless `next` encodes everything that `stored` does in the same
 * way. It may add families, columns and packed fields. */
bool layout_check_successor(const layout *stored, const layout *next, error *err);

#endif
