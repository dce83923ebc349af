#include "extract/oracle/recognise.h"

#include "base/ascii.h"
#include "extract/sql/lexer.h"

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

static void skip_past(slice *text, const char *end)
{
    const uint8_t *const found = text->len ? memmem(text->ptr, text->len, end, strlen(end)) : NULL;
    *text = slice_after(*text, found ? (size_t)(found - text->ptr) + strlen(end) : text->len);
}

static bool starts_rows_or_table(slice line)
{
    const slice verb = sqlplus_take_word(&line);
    const slice object = sqlplus_take_word(&line);
    return (slice_is_caseless(verb, "insert") && sql_word_in(object, "into all")) ||
           (slice_is_caseless(verb, "create") && slice_is_caseless(object, "table"));
}

/* A script starts with a statement or a command, where a CSV file that holds SQL does not. */
bool oracle_script_recognise(const source_probe *probe)
{
    if (!probe->first)
        return false;
    slice text = probe->head;
    take_caseless(&text, "\xef\xbb\xbf");
    for (;;) {
        skip_spaces(&text);
        if (take_caseless(&text, "--"))
            skip_past(&text, "\n");
        else if (take_caseless(&text, "/*"))
            skip_past(&text, "*/");
        else
            break;
    }
    const char *const suffix = strcasestr(input_name(probe->first), ".sql");
    if (suffix && (!suffix[4] || suffix[4] == '.') &&
        !memmem(probe->head.ptr, probe->head.len, "SQL>", 4))
        return true;
    slice line = text;
    if (!sql_word_in(sqlplus_take_word(&line),
                     "rem remark prompt set spool whenever define connect conn "
                     "insert create alter drop truncate delete begin declare grant"))
        return false;
    for (; text.len; skip_past(&text, "\n"))
        if (starts_rows_or_table(slice_of(text.ptr, size_min(text.len, 200))))
            return true;
    return false;
}

bool oracle_script_is_certain(slice head)
{
    static const char *const marks[] = {
        "rem inserting", "prompt ",  "set define", "set serveroutput",
        "set feedback",  "varchar2", "to_date(",   "to_timestamp",
        "to_clob(",      "unistr(",  " number(",   "from dual",
    };
    for (; head.len; head = slice_after(head, 1)) {
        for (size_t at = 0; at < COUNT_OF(marks); at++) {
            slice rest = head;
            if (take_caseless(&rest, marks[at]))
                return true;
        }
    }
    return false;
}
