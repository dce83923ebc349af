#include "extract/sql/statements.h"

#include "base/ascii.h"
#include "extract/sql/ddl.h"
#include "extract/sql/insert.h"
#include "extract/sql/names.h"

/* At UPDATE, DELETE or TRUNCATE. Before a table's first row, they change nothing. */
static bool check_change(sql_session *session, const sql_relations *relations, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    const uint64_t line = lexer->line;
    const char *const verb = sql_is(lexer, "update")   ? "UPDATE"
                             : sql_is(lexer, "delete") ? "DELETE"
                                                       : "TRUNCATE";
    sql_advance(lexer);
    do {
        while (sql_take_any(lexer, "low_priority quick ignore from table only")) {
        }
        sql_name name;
        if (lexer->kind != SQL_WORD && lexer->kind != SQL_NAME)
            return true;
        if (!sql_take_name(session, &name, err))
            return false;
        if (!sql_relations_allow_change(relations, sql_tables_find(&session->tables, name), verb,
                                        err)) {
            lexer->line = line;
            return false;
        }
    } while (sql_take_symbol(lexer, ','));
    return true;
}

/* At the first word of a statement whose rows cannot be read, and that names its table after INTO.
 */
static bool check_unread_rows(sql_session *session, const sql_relations *relations,
                              const char *statement, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    const uint64_t line = lexer->line;
    while (!sql_at_end(lexer) && !sql_take(lexer, "into"))
        sql_skip_to_word(lexer);
    sql_take(lexer, "table");
    sql_table *table;
    if (sql_at_end(lexer))
        return true;
    if (!sql_take_filled_table(session, &table, err))
        return false;
    if (sql_relations_allow_unread_rows(relations, session, table, statement, err))
        return true;
    lexer->line = line;
    return false;
}

static bool ends_block(const sql_lexer *lexer, bool to_slash)
{
    return lexer->kind == SQL_EOF ||
           (lexer->kind == SQL_END && (!to_slash || lexer->text.ptr[0] == '/'));
}

/* WITH, and PL/SQL that runs at once: whether its statements run, and how often, is not known. */
static bool check_block(sql_session *session, const sql_relations *relations, bool to_slash,
                        error *err)
{
    sql_lexer *const lexer = &session->lexer;
    const char *const statement = to_slash ? "a PL/SQL block" : "WITH";
    bool ok = true;
    while (ok && !ends_block(lexer, to_slash)) {
        arena_reset(&session->statement);
        if (sql_is_any(lexer, "insert merge"))
            ok = check_unread_rows(session, relations, statement, err);
        else if (sql_is_any(lexer, "update delete"))
            ok = check_change(session, relations, err);
        else
            sql_resume(lexer);
    }
    if (to_slash)
        lexer->kind = SQL_END;
    return ok;
}

/* Stored PL/SQL may be wrapped, or be Java, so it is passed by lines and not by tokens. */
static bool skip_stored_block(sql_lexer *lexer, uint64_t first_line, error *err)
{
    bool hides_rows = false;
    slice line;
    size_t size;
    do {
        sql_window_skip_line(&lexer->window);
        if (!sql_window_peek_line(&lexer->window, &line, &size))
            break;
        line = slice_trim(line);
        hides_rows |= slice_is_caseless(sql_first_word(line), "insert");
    } while (!slice_is_caseless(line, "/"));
    lexer->kind = SQL_END;
    if (size || !hides_rows)
        return true;
    lexer->line = first_line;
    error_record(err, ERROR_DATA, "this PL/SQL never ends, and there are INSERTs after its start");
    return error_hint(err, "end it with a line that holds only \"/\"; " SQL_CUT_OFF_HINT);
}

/* A ";" does not end a routine within parentheses (CREATE RULE), nor between BEGIN and its END
 * unless a DELIMITER has made that plain. */
static bool skip_routine(sql_lexer *lexer, error *err)
{
    const bool counts_blocks = !strcmp(lexer->delimiter, ";");
    size_t blocks = 0;
    while (lexer->kind != SQL_EOF &&
           (lexer->kind != SQL_END || (counts_blocks && (blocks || lexer->depth)))) {
        if (!lexer->depth && sql_take(lexer, "begin")) {
            blocks += lexer->vendor == SQL_MYSQL || sql_is(lexer, "atomic");
        } else if (blocks && sql_take(lexer, "end")) {
            blocks -= !sql_take_any(lexer, "if loop while repeat for");
            sql_take(lexer, "case");
        } else {
            blocks += blocks && sql_is(lexer, "case");
            sql_resume(lexer);
        }
    }
    return lexer->kind == SQL_END || sql_unexpected(lexer, "the rest of a routine", err);
}

static bool read_create(sql_session *session, const sql_relations *relations, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    const uint64_t line = lexer->line;
    while (sql_take_any(lexer, "or replace global local private temporary temp unlogged sharded "
                               "duplicated immutable editionable noneditionable and compile "
                               "resolve noforce aggregate")) {
    }
    if (sql_take(lexer, "table"))
        return sql_create_table(session, relations, err);
    if (lexer->vendor == SQL_POSTGRES && sql_take(lexer, "domain"))
        return sql_create_domain(session, err);
    if (lexer->vendor == SQL_ORACLE) {
        const bool is_stored = sql_take(lexer, "type")
                                   ? sql_is(lexer, "body")
                                   : sql_is_any(lexer, "trigger procedure function package java");
        return !is_stored || skip_stored_block(lexer, line, err);
    }
    static const char routines[] = "trigger procedure function event rule package";
    if (sql_is(lexer, "definer")) {
        while (!sql_at_end(lexer) && !sql_is_any(lexer, routines) && !sql_is(lexer, "view"))
            sql_advance(lexer);
    }
    return !sql_is_any(lexer, routines) || skip_routine(lexer, err);
}

/* Reads as much of the statement as matters. */
static bool interpret(sql_session *session, const sql_relations *relations, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    if (sql_take(lexer, "create"))
        return read_create(session, relations, err);
    if (sql_take(lexer, "alter")) {
        if (sql_is_any(lexer, "event definer"))
            return skip_routine(lexer, err);
        return !sql_take(lexer, "table") || sql_alter_table(session, relations, err);
    }
    if (sql_take(lexer, "drop"))
        return !sql_take(lexer, "table") || sql_drop_tables(session, relations, err);
    if (sql_is_any(lexer, "update delete truncate"))
        return check_change(session, relations, err);
    if (sql_is_any(lexer, "merge load"))
        return check_unread_rows(session, relations, sql_is(lexer, "load") ? "LOAD DATA" : "MERGE",
                                 err);
    if (sql_is(lexer, "with"))
        return check_block(session, relations, false, err);
    if (lexer->vendor == SQL_ORACLE &&
        (sql_is_any(lexer, "begin declare") || sql_is_symbol(lexer, '<')))
        return check_block(session, relations, true, err);
    if (sql_is_any(lexer, "rollback abort"))
        return sql_relations_allow_change(relations, session->tables.latest, "ROLLBACK", err);
    /* Scripts written by hand often end with a COMMIT, and perhaps an EXIT, but no ";". */
    if (sql_take(lexer, "commit")) {
        sql_take_any(lexer, "exit quit");
        lexer->kind = lexer->kind == SQL_EOF ? SQL_END : lexer->kind;
    }
    return true;
}

bool sql_read_statement(sql_session *session, const sql_relations *relations, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    if (lexer->kind == SQL_END)
        return true;
    if (lexer->vendor != SQL_ORACLE && (lexer->kind != SQL_WORD || !sql_is_verb(lexer->text)))
        return sql_unexpected(lexer, "a SQL statement", err);
    bool handled = false;
    if (session->dialect->statement && !session->dialect->statement(session, &handled, err))
        return false;
    return (handled || interpret(session, relations, err)) && sql_skip_statement(lexer, err);
}
