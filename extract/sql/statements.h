/* Every statement that holds no rows, and the lines between statements that are for the client. */
#ifndef EXTRACT_SQL_STATEMENTS_H
#define EXTRACT_SQL_STATEMENTS_H

#include "extract/sql/relations.h"

/* Before a statement's first token: takes the line if it is no SQL but a client's command. */
bool sql_read_command(sql_session *session, bool *taken, error *err);
/* From a statement's first token to its end. */
bool sql_read_statement(sql_session *session, const sql_relations *relations, error *err);

/* Whether the line at `head`, which is not empty, is for that vendor's client. */
bool sql_is_command(sql_vendor vendor, slice head);
/* Whether SQL statements, in any of the dialects, can start with this word. */
bool sql_is_verb(slice word);
/* The letters, digits and underscores at the start of `text`. */
slice sql_first_word(slice text);

#endif
