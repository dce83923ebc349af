/* One exported snapshot for all connections, and tables cut into ranges of pages. */
#ifndef EXTRACT_POSTGRES_LIVE_SNAPSHOT_H
#define EXTRACT_POSTGRES_LIVE_SNAPSHOT_H

#include "extract/database/engine.h"

bool postgres_begin(db_plan *plan, error *err);
bool postgres_split(db_plan *plan, error *err);
bool postgres_join(db_plan *plan, error *err);

#endif
