/* PL/SQL blocks that run at once. While their statements run one after another, once each, they are
 * read like any others. From the first branch or loop on, no rows can be taken from them. */
#ifndef EXTRACT_SQL_BLOCK_H
#define EXTRACT_SQL_BLOCK_H

#include "extract/sql/relations.h"

static inline bool sql_in_block(const sql_session *session)
{
    return session->block.depth || session->block.is_declaring;
}

/* At the first token of a statement within a block, or of one that may start a block. Sets
 * `handled` unless the statement means what it would outside. */
bool sql_read_block_statement(sql_session *session, const sql_relations *relations, bool *handled,
                              error *err);
/* At the end of a file. */
bool sql_block_check_end(sql_session *session, error *err);
void sql_block_free(sql_block *self);

/* What was last assigned to a text variable; NULL if that is not known. */
const buffer *sql_block_variable(const sql_block *self, slice name);

#endif
