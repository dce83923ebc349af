#include "extract/sql/literals.h"

#include "base/escape.h"

bool sql_take_constant(sql_lexer *lexer, arena *memory, value *out, error *err)
{
    const bool is_negative = sql_take_symbol(lexer, '-');
    const bool is_signed = is_negative || sql_take_symbol(lexer, '+');
    if (lexer->kind == SQL_NUMBER) {
        const size_t length = is_negative + lexer->text.len;
        uint8_t *const text = arena_bytes(memory, length);
        *text = '-';
        put_slice(text + is_negative, lexer->text);
        *out = value_of_slice(VALUE_DECIMAL, slice_of(text, length));
    } else if (!is_signed && sql_is(lexer, "null")) {
        *out = (value){0};
    } else if (!is_signed && sql_is_any(lexer, "true false")) {
        *out = value_of_int(VALUE_BOOL, sql_is(lexer, "true"));
    } else if (lexer->kind == SQL_WORD || lexer->kind == SQL_NAME) {
        error_record(err, ERROR_DATA, "only a database can work out %s", clip(lexer->text).text);
        return error_hint(err, "write the value itself, or run the script in a database and load "
                               "from there");
    } else {
        return sql_unexpected(lexer, "a value", err);
    }
    sql_advance(lexer);
    return true;
}
