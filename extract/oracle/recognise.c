#include "extract/oracle/recognise.h"

#include "base/ascii.h"
#include "extract/sql/lexer.h"
#include "extract/sql/recognise.h"

slice sqlplus_take_word(slice *line)
{
    skip_spaces(line);
    size_t len = 0;
    while (len < line->len && !ascii_is_space(line->ptr[len]) && line->ptr[len] != '=' &&
           line->ptr[len] != ';')
        len++;
    const slice word = slice_of(line->ptr, len);
    *line = slice_after(*line, len);
    skip_spaces(line);
    return word;
}

/* A script starts with a statement or a command, where a CSV file that holds SQL does not. */
bool oracle_script_recognise(const source_probe *probe)
{
    if (!probe->first)
        return false;
    const char *const suffix = strcasestr(input_name(probe->first), ".sql");
    if (suffix && (!suffix[4] || suffix[4] == '.') &&
        !memmem(probe->head.ptr, probe->head.len, "SQL>", 4))
        return true;
    slice text = sql_after_comments(probe->head);
    if (slice_starts_with(text, slice_from_string("SQL>")))
        return memmem(text.ptr, text.len, "\nREM INSERTING ", strlen("\nREM INSERTING ")) != NULL;
    return sql_word_in(sqlplus_take_word(&text),
                       "rem remark prompt set spool whenever define connect conn "
                       "insert create alter drop truncate delete begin declare grant") &&
           sql_makes_or_fills_table(probe->head);
}
