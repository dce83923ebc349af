/* The type that loses nothing of a declared SQL type. Live reads and dumps both ask here, so that
 * one table gives the same cells either way. */
#ifndef EXTRACT_SQL_TYPES_H
#define EXTRACT_SQL_TYPES_H

#include "base/value/type.h"

typedef enum { SQL_POSTGRES, SQL_MYSQL, SQL_ORACLE } sql_vendor;

typedef struct {
    value_type type;
    bool is_instant; /* timestamptz, or MySQL's TIMESTAMP: written in the session's zone */
    bool is_bits;    /* MySQL's BIT: an unsigned number, sent as big-endian bytes */
} sql_type;

/* `declared` is spelled as in DDL, PostgreSQL's format_type() or MySQL's COLUMN_TYPE, in any letter
 * case: "numeric(10,2)", "timestamp(3) with time zone", "int(10) unsigned", "integer[]". Resolve a
 * domain to its base type first. A type that is not known is a string. */
sql_type sql_type_of(sql_vendor vendor, const char *declared);

#endif
