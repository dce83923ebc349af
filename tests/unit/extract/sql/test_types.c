#include "base/memory.h"
#include "extract/sql/types.h"
#include "tests/unit/support/unit.h"

static const struct {
    sql_vendor vendor;
    const char *declared;
    const char *type;
    bool is_instant;
} cases[] = {
    {SQL_POSTGRES, "pg_catalog.int8", "int64", false},
    {SQL_POSTGRES, "integer[]", "string", false},
    {SQL_POSTGRES, "integer ARRAY", "string", false},
    {SQL_POSTGRES, "interval", "string", false},
    {SQL_POSTGRES, "public.date", "string", false},
    {SQL_POSTGRES, "float(24)", "float32", false},
    {SQL_POSTGRES, "DOUBLE  PRECISION", "float64", false},
    {SQL_POSTGRES, "numeric( 10 , 2 )", "decimal(10,2)", false},
    {SQL_POSTGRES, "numeric(3,-2)", "decimal", false},
    {SQL_POSTGRES, "timestamp without time zone", "timestamp_us", false},
    {SQL_POSTGRES, "timestamp(3) with time zone", "timestamp", true},
    {SQL_MYSQL, "tinyint(1)", "int8", false},
    {SQL_MYSQL, "int(6) zerofill", "uint32", false},
    {SQL_MYSQL, "enum('a) unsigned (','b')", "string", false},
    {SQL_MYSQL, "float(30)", "float64", false},
    {SQL_MYSQL, "float(30,2)", "float32", false},
    {SQL_MYSQL, "decimal", "decimal(10,0)", false},
    {SQL_MYSQL, "datetime(4)", "timestamp_us", false},
    {SQL_MYSQL, "timestamp", "timestamp", true},
    {SQL_MYSQL, "varchar(3) binary", "string", false},
    {SQL_MYSQL, "varchar(3) character set binary", "bytes", false},
    {SQL_ORACLE, "NUMBER", "decimal", false},
    {SQL_ORACLE, "NUMBER(*)", "decimal", false},
    {SQL_ORACLE, "NUMBER(*,2)", "decimal(38,2)", false},
    {SQL_ORACLE, "NUMBER(9)", "int32", false},
    {SQL_ORACLE, "NUMBER(18,0)", "int64", false},
    {SQL_ORACLE, "NUMBER(19)", "decimal(19,0)", false},
    {SQL_ORACLE, "FLOAT(126)", "decimal", false},
    {SQL_ORACLE, "DATE", "timestamp", false},
    {SQL_ORACLE, "TIMESTAMP (6) WITH LOCAL TIME ZONE", "timestamp_us", true},
    {SQL_ORACLE, "LONG", "string", false},
    {SQL_ORACLE, "LONG RAW", "bytes", false},
    {SQL_ORACLE, "", "string", false},
};

START_TEST(declarations_give_the_type_that_loses_nothing)
{
    const sql_type found = sql_type_of(cases[_i].vendor, cases[_i].declared);
    const type_spelling name = type_name(found.type);
    ck_assert_str_eq(name.text, cases[_i].type);
    ck_assert(found.is_instant == cases[_i].is_instant);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, declarations_give_the_type_that_loses_nothing, 0, COUNT_OF(cases));
    return "sql types";
}
