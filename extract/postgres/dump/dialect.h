/* The SQL that pg_dump and pg_dumpall write, in a plain dump or inside an archive. */
#ifndef EXTRACT_POSTGRES_DUMP_DIALECT_H
#define EXTRACT_POSTGRES_DUMP_DIALECT_H

#include "extract/sql/dialect.h"

extern const sql_dialect pg_dump_dialect;

#endif
