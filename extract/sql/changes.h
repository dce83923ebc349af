/* Statements that change rows as only a database can. Each check fails if the table is wanted, and
 * starts at the statement's first word. */
#ifndef EXTRACT_SQL_CHANGES_H
#define EXTRACT_SQL_CHANGES_H

#include "extract/sql/relations.h"

/* UPDATE, DELETE or TRUNCATE. Before a table's first row, they change nothing. */
bool sql_check_change(sql_session *session, const sql_relations *relations, error *err);
/* A statement whose rows cannot be read, and that names its table after INTO. */
bool sql_check_unread_rows(sql_session *session, const sql_relations *relations,
                           const char *statement, error *err);
/* Those in the rest of a WITH or, up to a "/" line, of a PL/SQL block: whether they run, and how
 * often, is not known. */
bool sql_check_changes_within(sql_session *session, const sql_relations *relations, bool to_slash,
                              error *err);

#endif
