#include "extract/foreign.h"

#include "base/memory.h"

#define DATA_PUMP_BLOCK (4 * KIB)

static const char spool_recipe[] =
    "import it into an Oracle database (%s), then run this in SQLcl or SQL*Plus 12.2+ and load "
    "t.csv:\n"
    "  ALTER SESSION SET NLS_DATE_FORMAT='YYYY-MM-DD HH24:MI:SS' "
    "NLS_TIMESTAMP_FORMAT='YYYY-MM-DD HH24:MI:SS.FF' "
    "NLS_TIMESTAMP_TZ_FORMAT='YYYY-MM-DD HH24:MI:SS.FFTZH:TZM' NLS_NUMERIC_CHARACTERS='.,';\n"
    "  SET MARKUP CSV ON\n"
    "  SET NUMWIDTH 50 LONG 2000000000 LONGCHUNKSIZE 32767 FEEDBACK ON\n"
    "  SPOOL t.csv\n"
    "  SELECT * FROM t;\n"
    "  SPOOL OFF";

static const struct {
    size_t offset;
    const char *magic;
    const char *what;
    const char *remedy;
} others[] = {
    {0, "PK\3\4", "a zip archive or an Excel workbook",
     "save the sheet as CSV, or pipe `unzip -p` into --from -"},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
    {4, "1AY&SY", "compressed with bzip2", "pipe `bzip2 -dc` into --from -"},
    {1, "7zXZ", "compressed with xz", "pipe `xz -dc` into --from -"},
    {0, "PAR1\x15", "a Parquet file", "export it as CSV"},
};

static bool has_at(slice head, size_t offset, const char *magic)
{
    return head.len > offset &&
           slice_starts_with(slice_after(head, offset), slice_from_string(magic));
}

/* Data Pump has no magic: its first block is mostly zeros around the job's "USER"."NAME". */
static bool is_data_pump(slice head)
{
    if (head.len < DATA_PUMP_BLOCK || head.ptr[0] > '\b')
        return false;
    size_t zeros = 0;
    for (size_t at = 0; at < DATA_PUMP_BLOCK; at++)
        zeros += !head.ptr[at];
    return zeros > DATA_PUMP_BLOCK / 4 && memmem(head.ptr, DATA_PUMP_BLOCK, "\".\"", 3);
}

bool refuse_foreign(const char *name, slice head, error *err)
{
    const bool is_exp = has_at(head, 3, "EXPORT:V") && head.ptr[0] < ' ';
    if (is_exp || is_data_pump(head)) {
        error_record(err, ERROR_USAGE, "%s is a binary Oracle %s dump, which only Oracle can read",
                     name, is_exp ? "exp" : "Data Pump");
        return error_hint(err, spool_recipe, is_exp ? "imp" : "impdp");
    }
    for (size_t at = 0; at < COUNT_OF(others); at++) {
        if (has_at(head, others[at].offset, others[at].magic)) {
            error_record(err, ERROR_USAGE, "%s is %s", name, others[at].what);
            return error_hint(err, "%s", others[at].remedy);
        }
    }
    return true;
}
