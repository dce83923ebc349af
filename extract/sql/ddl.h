/* The statements that shape tables. Each function starts after the statement's own keywords, and
 * leaves whatever it has no use for unread. */
#ifndef EXTRACT_SQL_DDL_H
#define EXTRACT_SQL_DDL_H

#include "extract/sql/relations.h"

bool sql_create_table(sql_session *session, const sql_relations *relations, error *err);
bool sql_alter_table(sql_session *session, const sql_relations *relations, error *err);
bool sql_drop_tables(sql_session *session, const sql_relations *relations, error *err);
bool sql_create_domain(sql_session *session, error *err);
/* Oracle's CREATE TYPE, which is kept as a domain of text. */
bool sql_create_object_type(sql_session *session, error *err);

#endif
