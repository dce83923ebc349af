#include "extract/sql/ddl.h"

#include "extract/sql/columns.h"
#include "extract/sql/names.h"

static bool read_elements(sql_session *session, sql_table *table, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    sql_advance(lexer);
    if (sql_take_symbol(lexer, ')'))
        return true;
    do {
        if (!sql_read_element(session, table, err))
            return false;
    } while (sql_take_symbol(lexer, ','));
    return sql_take_symbol(lexer, ')') || sql_unexpected(lexer, "\",\" or \")\"", err);
}

static bool take_table(sql_session *session, sql_table **table, error *err)
{
    sql_name name;
    if (!sql_take_name(session, &name, err))
        return false;
    *table = sql_tables_find(&session->tables, name);
    return true;
}

/* The inherited columns come before the table's own. */
static bool read_inherits(sql_session *session, sql_table *table, error *err)
{
    const sql_table own = *table;
    table->columns = NULL;
    table->column_count = 0;
    while (sql_take_symbol(&session->lexer, '(') || sql_take_symbol(&session->lexer, ',')) {
        sql_table *parent;
        if (!take_table(session, &parent, err) ||
            !sql_copy_columns(&session->tables, table, parent, err))
            return false;
        if (parent)
            parent->has_heirs = true;
        else
            table->has_ddl = false;
    }
    return sql_copy_columns(&session->tables, table, &own, err);
}

static void read_table_encoding(sql_lexer *lexer, sql_table *table)
{
    while (!sql_at_end(lexer) && !sql_is_any(lexer, "character charset insert select"))
        sql_skip_group(lexer);
    const char *const encoding =
        sql_take_any(lexer, "character charset") ? sql_take_character_set(lexer) : NULL;
    for (size_t index = 0; index < table->column_count; index++) {
        if (table->columns[index].encoding == sql_table_encoding)
            table->columns[index].encoding = encoding;
    }
}

static void attach(sql_table *parent, sql_table *partition)
{
    if (parent->has_ddl && !partition->parent && sql_table_root(parent) != partition)
        partition->parent = parent;
}

/* PARTITION OF parent, or MySQL's LIKE other. */
static bool read_likeness(sql_session *session, sql_table *table, bool is_partition, error *err)
{
    sql_table *other;
    if (!take_table(session, &other, err))
        return false;
    if (!other)
        return true;
    table->has_ddl = other->has_ddl;
    table->key = other->key;
    table->key_count = other->key_count;
    if (is_partition)
        attach(other, table);
    return sql_copy_columns(&session->tables, table, other, err);
}

static bool read_definition(sql_session *session, sql_table *table, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    if (sql_take(lexer, "like"))
        return read_likeness(session, table, false, err);
    if (sql_take(lexer, "partition") && sql_take(lexer, "of"))
        return read_likeness(session, table, true, err);
    if (!sql_is_symbol(lexer, '('))
        return true;
    if (!read_elements(session, table, err))
        return false;
    table->has_ddl = true;
    if (lexer->vendor == SQL_MYSQL)
        read_table_encoding(lexer, table);
    return !sql_take(lexer, "inherits") || read_inherits(session, table, err);
}

static bool is_filled_by_query(sql_lexer *lexer)
{
    if (sql_is(lexer, "as"))
        return true;
    while (!sql_at_end(lexer) && !sql_is_any(lexer, "select insert"))
        sql_skip_to_word(lexer);
    return sql_is(lexer, "select");
}

bool sql_create_table(sql_session *session, const sql_relations *relations, error *err)
{
    const bool only_if_absent = sql_take_condition(&session->lexer);
    sql_name name;
    if (!sql_take_name(session, &name, err))
        return false;
    sql_table *const old = sql_tables_find(&session->tables, name);
    if (old && only_if_absent)
        return true;
    if (old && !strcmp(old->name.schema, name.schema) &&
        !sql_relations_allow_change(relations, old, "CREATE TABLE", err))
        return false;
    sql_table *const table = sql_tables_add(&session->tables, name);
    if (!read_definition(session, table, err))
        return false;
    if (!table->has_ddl)
        table->column_count = 0;
    return !is_filled_by_query(&session->lexer) ||
           sql_relations_allow_unread_rows(relations, session, table, "CREATE TABLE ... AS", err);
}

bool sql_drop_tables(sql_session *session, const sql_relations *relations, error *err)
{
    sql_take_condition(&session->lexer);
    do {
        sql_table *table;
        if (!take_table(session, &table, err) ||
            !sql_relations_allow_change(relations, table, "DROP TABLE", err))
            return false;
        if (table)
            table->is_dropped = true;
    } while (sql_take_symbol(&session->lexer, ','));
    return true;
}

static void add_domain(sql_tables *tables, sql_name name, sql_type base)
{
    tables->domains = arena_array_grow(&tables->memory, tables->domains, tables->domain_count,
                                       sizeof *tables->domains);
    tables->domains[tables->domain_count++] =
        (sql_domain){arena_format(&tables->memory, "%s.%s", name.schema, name.table), base};
}

bool sql_create_domain(sql_session *session, error *err)
{
    sql_name name;
    sql_column column = {.name = ""};
    if (!sql_take_name(session, &name, err))
        return false;
    sql_take(&session->lexer, "as");
    if (!sql_read_column(session, NULL, &column, err))
        return false;
    add_domain(&session->tables, name, column.declared);
    return true;
}

bool sql_create_object_type(sql_session *session, error *err)
{
    sql_name name;
    sql_take_condition(&session->lexer);
    if (session->lexer.kind != SQL_WORD && session->lexer.kind != SQL_NAME)
        return true;
    if (!sql_take_name(session, &name, err))
        return false;
    add_domain(&session->tables, name, (sql_type){.type.kind = TYPE_STRING});
    return true;
}

static bool attach_partition(sql_session *session, const sql_relations *relations,
                             sql_table *parent, error *err)
{
    sql_table *partition;
    if (!take_table(session, &partition, err))
        return false;
    if (partition && partition->has_rows)
        return sql_relations_allow_unread_rows(relations, session, parent,
                                               "ATTACH PARTITION after the partition's rows", err);
    if (partition)
        attach(parent, partition);
    return true;
}

/* ADD and MODIFY, of one element or, in Oracle, of a list. */
static bool alter_elements(sql_session *session, const sql_relations *relations, sql_table *table,
                           error *err)
{
    sql_lexer *const lexer = &session->lexer;
    sql_take(lexer, "column");
    sql_take_condition(lexer);
    const size_t column_count = table->column_count;
    if (!(sql_is_symbol(lexer, '(') ? read_elements : sql_read_element)(session, table, err))
        return false;
    if (!table->has_ddl)
        table->column_count = column_count;
    return table->column_count == column_count ||
           sql_relations_allow_change(relations, table, "ALTER TABLE ... ADD", err);
}

static bool alter_column(sql_session *session, sql_table *table, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    sql_take(lexer, "column");
    const char *const name = sql_take_identifier(session, err);
    sql_column *const column = name ? sql_table_column(table, name) : NULL;
    if (!column)
        return name != NULL;
    sql_take(lexer, "set");
    sql_take(lexer, "data");
    if (sql_take(lexer, "type"))
        return sql_read_column(session, table, column, err);
    if (sql_is_any(lexer, "default add"))
        sql_read_attributes(session, table, column, 0);
    return true;
}

static bool reshapes(sql_lexer *lexer)
{
    if (sql_take(lexer, "change"))
        return true;
    return sql_take_any(lexer, "drop rename") &&
           !sql_is_any(lexer, "constraint primary unique foreign check key index supplemental");
}

static bool alter_once(sql_session *session, const sql_relations *relations, sql_table *table,
                       error *err)
{
    sql_lexer *const lexer = &session->lexer;
    if (sql_take_any(lexer, "add modify"))
        return sql_is_any(lexer, "lob default partition") ||
               alter_elements(session, relations, table, err);
    if (sql_take(lexer, "alter"))
        return alter_column(session, table, err);
    if (sql_take(lexer, "attach") && sql_take(lexer, "partition"))
        return attach_partition(session, relations, table, err);
    if (!reshapes(lexer))
        return true;
    /* No export does this, so the DDL is set aside rather than followed. */
    if (!sql_relations_allow_change(relations, table, "ALTER TABLE", err))
        return false;
    if (!table->has_rows) {
        table->has_ddl = false;
        table->column_count = 0;
    }
    return true;
}

bool sql_alter_table(sql_session *session, const sql_relations *relations, error *err)
{
    sql_lexer *const lexer = &session->lexer;
    sql_take_condition(lexer);
    sql_take(lexer, "only");
    sql_table *table;
    if (!take_table(session, &table, err))
        return false;
    while (table) {
        if (!alter_once(session, relations, table, err))
            return false;
        while (!sql_at_end(lexer) && !sql_is_symbol(lexer, ',') && !sql_is(lexer, "insert"))
            sql_skip_group(lexer);
        if (!sql_take_symbol(lexer, ','))
            break;
    }
    return true;
}
