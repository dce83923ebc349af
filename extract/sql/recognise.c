#include "extract/sql/recognise.h"

#include "extract/sql/statements.h"

typedef struct {
    sql_vendor vendor;
    const char *anywhere;
    const char *types;       /* as a column's type: after a name, in parentheses */
    const char *line_starts; /* the first word of a line */
} vendor_words;

static const vendor_words vocabularies[] = {
    {SQL_ORACLE,
     "to_date to_timestamp to_timestamp_tz to_clob unistr hextoraw sysdate serveroutput "
     "nls_language nls_date_format",
     "varchar2 nvarchar2 number clob nclob", "rem prompt spool whenever"},
    {SQL_MYSQL, "auto_increment", "tinyint mediumint mediumtext longtext longblob unsigned enum",
     "use delimiter"},
    {SQL_POSTGRES, "stdin",
     "serial bigserial smallserial int2 int4 int8 float4 float8 bytea jsonb timestamptz varying",
     ""},
};

static void skip_past(slice *text, const char *end)
{
    const uint8_t *const found = text->len ? memmem(text->ptr, text->len, end, strlen(end)) : NULL;
    *text = slice_after(*text, found ? (size_t)(found - text->ptr) + strlen(end) : text->len);
}

slice sql_after_comments(slice text)
{
    take_caseless(&text, "\xef\xbb\xbf");
    for (;;) {
        skip_spaces(&text);
        if (take_caseless(&text, "--"))
            skip_past(&text, "\n");
        else if (take_caseless(&text, "/*"))
            skip_past(&text, "*/");
        else
            return text;
    }
}

static slice take_word(slice *text)
{
    skip_spaces(text);
    const slice word = sql_first_word(*text);
    *text = slice_after(*text, word.len);
    return word;
}

bool sql_makes_or_fills_table(slice head)
{
    for (take_caseless(&head, "\xef\xbb\xbf"); head.len; skip_past(&head, "\n")) {
        const slice verb = take_word(&head);
        slice rest = head;
        const slice object = take_word(&rest);
        if ((slice_is_caseless(verb, "insert") && sql_word_in(object, "into all")) ||
            (slice_is_caseless(verb, "create") && slice_is_caseless(object, "table")))
            return true;
    }
    return false;
}

/* After the opening quote. True at a \' that can only be an escape, as in 'it\'s'. */
static bool skip_string(slice *text)
{
    const uint8_t *const start = text->ptr;
    skip_past(text, "'");
    return text->ptr - start > 1 && text->ptr[-2] == '\\' && sql_first_word(*text).len;
}

typedef struct {
    slice rest;
    slice previous; /* token */
    size_t depth;
    bool starts_line;
} glance;

static const vendor_words *vendor_of_word(const glance *self, slice word)
{
    const bool follows_name =
        self->depth && (sql_first_word(self->previous).len || slice_first(self->previous) == '"');
    if ((slice_first(self->rest) == '\'' && sql_word_in(word, "q nq")) ||
        (slice_is_caseless(self->previous, "set") && sql_word_in(word, "define feedback verify")) ||
        (slice_is_caseless(self->previous, "from") && slice_is_caseless(word, "dual")))
        return &vocabularies[0];
    for (const vendor_words *at = vocabularies; at < vocabularies + COUNT_OF(vocabularies); at++)
        if (sql_word_in(word, at->anywhere) || (follows_name && sql_word_in(word, at->types)) ||
            (self->starts_line && !self->depth && sql_word_in(word, at->line_starts)))
            return at;
    return NULL;
}

bool sql_shows_vendor(slice head, sql_vendor vendor)
{
    if (head.len && memmem(head.ptr, head.len, "/*!40", strlen("/*!40")))
        return vendor == SQL_MYSQL;
    glance self = {.rest = head, .previous = slice_from_string("")};
    for (slice token; (token = sql_after_comments(self.rest)).len; self.previous = token) {
        self.starts_line = !self.previous.len ||
                           memchr(self.rest.ptr, '\n', (size_t)(token.ptr - self.rest.ptr)) != NULL;
        const uint8_t first = token.ptr[0];
        const size_t letters = sql_first_word(token).len;
        self.rest = slice_after(token, size_max(letters, 1));
        token.len = size_max(letters, 1);
        const vendor_words *const owner = letters ? vendor_of_word(&self, token) : NULL;
        if (owner)
            return vendor == owner->vendor;
        if (first == '`' || (first == '\'' && skip_string(&self.rest)))
            return vendor == SQL_MYSQL;
        if ((first == '\\' && self.starts_line) ||
            ((first == ':' || first == '$') && slice_first(self.rest) == first))
            return vendor == SQL_POSTGRES;
        if (first == '"')
            skip_past(&self.rest, "\"");
        else if (first == '#' && self.starts_line)
            skip_past(&self.rest, "\n");
        self.depth = self.depth + (first == '(') - (first == ')' && self.depth);
    }
    return false;
}

static bool starts_as_script(slice head)
{
    skip_spaces(&head);
    const slice word = sql_first_word(head);
    const int next = slice_first(slice_after(head, word.len));
    if (sql_is_verb(word))
        return ascii_is_space(next) || next == ';';
    return take_caseless(&head, "--") || take_caseless(&head, "/*") || take_byte(&head, '#') ||
           (head.len && sql_is_command(SQL_MYSQL, head));
}

bool sql_looks_like_script(slice head, sql_vendor vendor, const char *const *marks)
{
    take_caseless(&head, "\xef\xbb\xbf");
    if (!starts_as_script(head))
        return false;
    for (slice rest = head; rest.len; skip_past(&rest, "\n"))
        for (const char *const *mark = marks; *mark; mark++)
            if (take_caseless(&rest, *mark))
                return true;
    return sql_makes_or_fills_table(head) && sql_shows_vendor(head, vendor);
}
