/* The fast path for a row as dump tools write it: numbers, NULLs and strings without escapes, with
 * nothing between them but commas. */
#ifndef EXTRACT_SQL_BARE_ROW_H
#define EXTRACT_SQL_BARE_ROW_H

#include "extract/sql/layout.h"

/* At the token "(". Gives a value for each of the layout's given fields and moves to the token ")".
 * Any other row, or one that is not wholly in the window, gives false and is left unread. */
bool sql_take_bare_row(sql_session *session, const sql_layout *layout, arena *memory,
                       value *values);

#endif
