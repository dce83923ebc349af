/* The tables that a script has declared or filled so far. */
#ifndef EXTRACT_SQL_TABLES_H
#define EXTRACT_SQL_TABLES_H

#include "base/row_batch.h"
#include "extract/sql/lexer.h"
#include "extract/sql/text.h"

enum { SQL_NAME_MAX = 512, SQL_TABLE_BUCKETS = 4096 };

/* Bare parts are folded as the vendor does. A part that was not given is "". */
typedef struct {
    const char *database;
    const char *schema; /* MySQL's database */
    const char *table;
} sql_name;

typedef struct {
    const char *name;
    sql_type declared;    /* without DDL: the type in the mapping, else TYPE_UNKNOWN */
    const char *encoding; /* MySQL: the column's own, as sql_encoding_named gives it */
    value fallback;       /* what a row that omits the column holds */
    bool is_computed;     /* instead, the server would work it out: a sequence, now() */
    bool is_generated;    /* always computed from other columns */
    bool is_supplied;     /* some row has given it */
    unsigned forms;       /* for a catalog: what kinds of value it was given */
} sql_column;

typedef struct sql_table sql_table;
struct sql_table {
    sql_name name;
    sql_column *columns;
    size_t column_count;
    const char **key; /* the names of the primary key's columns */
    size_t key_count;
    sql_table *parent; /* of a partition */
    bool has_ddl;
    bool has_heirs;     /* other tables INHERIT from it */
    bool is_positional; /* its rows name no columns, and no DDL does */
    bool is_dropped;

    uint64_t rows; /* read so far, its partitions' too; rows that nobody wants are not read */
    bool has_rows; /* read or skipped */
    /* A dialect sets these where the script itself says how many rows the table has. */
    bool counted;
    uint64_t count;

    /* Set by its first rows: the relations that want them. */
    const size_t *relations;
    size_t relation_count;
    /* Set by the first wanted rows, and then never changed. */
    const row_schema *schema;
    const size_t *sources; /* for each of the schema's columns, its index in `columns` */

    sql_table *next;
    sql_table *next_in_bucket;
};

typedef struct {
    const char *name;
    sql_type base;
} sql_domain;

/* A zeroed one is empty. */
typedef struct {
    arena memory; /* holds the tables and all that they point to */
    sql_table *first;
    sql_table *last;
    sql_table *latest;    /* the one that the latest INSERT or COPY named */
    const char *database; /* these two qualify names that lack them; either may be NULL */
    const char *schema;
    bool ddl_comes_first; /* the script is known to declare all its tables before any row */
    sql_domain *domains;
    size_t domain_count;
    sql_table *buckets[SQL_TABLE_BUCKETS];
} sql_tables;

/* NULL if there is none, or it was dropped. */
sql_table *sql_tables_find(const sql_tables *self, sql_name name);
/* Copies the name. Revives a dropped table of that name, without columns. */
sql_table *sql_tables_add(sql_tables *self, sql_name name);
/* The first table whose bare name may be `name`, whatever its case; follow next_in_bucket. */
sql_table *sql_tables_bucket(const sql_tables *self, const char *name);

/* The table whose columns a partition shares; else the table itself. */
sql_table *sql_table_root(sql_table *table);
/* As spelled, else in any letter case; NULL if there is none. */
sql_column *sql_table_column(const sql_table *table, const char *name);
/* Copies the name. Fails past COLUMNS_MAX. Earlier columns may move. */
sql_column *sql_table_add_column(sql_tables *tables, sql_table *table, const char *name,
                                 error *err);

static inline void sql_table_count_rows(sql_table *table, uint64_t rows)
{
    for (; table; table = table->parent)
        table->rows += rows;
}

typedef struct {
    char text[3 * 64];
} sql_name_spelling;

/* "public.orders", cut short if need be: for messages. */
sql_name_spelling sql_name_text(sql_name name);

#endif
