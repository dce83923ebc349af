/* Reading only what changed since the stored high mark. */
#ifndef EXTRACT_DATABASE_WATERMARK_H
#define EXTRACT_DATABASE_WATERMARK_H

#include "extract/database/engine.h"

/* Narrows a described relation's filter, and sets its mark_sql. That gives NULL unless the mark
 * rises, so that deleting the newest row never moves it back. */
bool db_watermark(const db_link *link, db_relation *relation, arena *memory, error *err);

#endif
