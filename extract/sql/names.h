/* Reads names as the vendor understands them, into the session's `statement` arena. */
#ifndef EXTRACT_SQL_NAMES_H
#define EXTRACT_SQL_NAMES_H

#include "extract/sql/dialect.h"

/* The current token as a name: folded unless it was quoted, and in UTF-8. NULL on failure. */
const char *sql_take_identifier(sql_session *session, error *err);
/* [[database.]schema.]table, completed from the session's own database and schema. */
bool sql_take_name(sql_session *session, sql_name *name, error *err);
/* The table that an INSERT or COPY names, which is added if no DDL has declared it. */
bool sql_take_filled_table(sql_session *session, sql_table **table, error *err);
/* "(a, b(10) DESC)". Whatever follows a name within its item is passed over. */
bool sql_take_column_list(sql_session *session, const char ***names, size_t *count, error *err);
/* IF EXISTS or IF NOT EXISTS; whether it was there. */
bool sql_take_condition(sql_lexer *lexer);

/* Text from here on is in that encoding, unless the mapping has named one. */
void sql_use_encoding(sql_session *session, const char *encoding);
/* The same for the mapping's `encoding`, which may be NULL. */
void sql_fix_encoding(sql_session *session, const char *encoding);

#endif
