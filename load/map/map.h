/* The map step: every source row becomes sort records in runs, or is counted as filtered or bad. */
#ifndef LOAD_MAP_MAP_H
#define LOAD_MAP_MAP_H

#include "load/duplicates.h"
#include "load/map/journal.h"

/* What the map step makes and the reduce step takes. A zeroed one is ready. */
typedef struct {
    rejects *rejected;
    sampler *samples;
    journal *journal;
    duplicate_judge judge;
    bool had_bad_rows; /* duplicates aside */
} mapped_source;

/* On success every relation is bound, and its count agrees with the source's own. */
bool map_source(job *owner, mapped_source *out, error *err);
void mapped_source_free(mapped_source *self);

#endif
