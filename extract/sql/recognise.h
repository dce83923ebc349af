/* Tells SQL scripts from other files, and their vendors apart, by their first bytes. */
#ifndef EXTRACT_SQL_RECOGNISE_H
#define EXTRACT_SQL_RECOGNISE_H

#include "base/bytes.h"
#include "extract/sql/types.h"

/* Whether the file starts as SQL does, and either has a line that starts with one of the marks, in
 * any letter case, or makes or fills a table and shows this vendor. The list ends with NULL. */
bool sql_looks_like_script(slice head, sql_vendor vendor, const char *const *marks);
/* Whether the first thing that only one vendor writes, outside strings and comments, is its. */
bool sql_shows_vendor(slice head, sql_vendor vendor);
/* Whether a line starts with CREATE TABLE or INSERT. */
bool sql_makes_or_fills_table(slice head);
/* What follows any byte-order mark, blanks and comments. */
slice sql_after_comments(slice text);

#endif
