/* The rules that keep a second load from losing or resurrecting data. */
#ifndef LOAD_RELOAD_RULES_H
#define LOAD_RELOAD_RULES_H

#include "load/job.h"

/* Before reading: refuses what would be unsafe, and chooses the load's timestamp. */
bool reload_rules_apply(job *self, error *err);

/* After a sync: refuses to remove so much of a table that the source is likely cut off. */
bool reload_rules_check_removals(const job *self, const table_plan *table, uint64_t stored,
                                 uint64_t removed, error *err);

#endif
