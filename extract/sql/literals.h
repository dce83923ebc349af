/* For a dialect's read_value: the literals that all dialects spell alike. */
#ifndef EXTRACT_SQL_LITERALS_H
#define EXTRACT_SQL_LITERALS_H

#include "extract/sql/dialect.h"

/* A number, with its sign if it has one, as VALUE_DECIMAL; NULL; or TRUE or FALSE. Anything else is
 * an error that quotes it. */
bool sql_take_constant(sql_lexer *lexer, arena *memory, value *out, error *err);

/* The current token's text, copied. */
static inline value sql_take_text(sql_lexer *lexer, value_form form, arena *memory)
{
    const value text = value_of_slice(form, arena_copy(memory, lexer->text));
    sql_advance(lexer);
    return text;
}

#endif
