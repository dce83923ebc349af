#include "extract/oracle/loader/parser.h"

#include "base/ascii.h"
#include "base/digits.h"
#include "base/escape.h"
#include "extract/oracle/expression.h"

enum { NAME_BYTES_MAX = 512 };

static bool is_word_byte(int byte)
{
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte >= 0x80 || byte == '_' ||
           byte == '$' || byte == '#';
}

static slice consume(control_parser *self, size_t len)
{
    const slice taken = slice_of(self->rest.ptr, len);
    for (size_t at = 0; at < len; at++)
        self->rest_line += taken.ptr[at] == '\n';
    self->rest = slice_after(self->rest, len);
    return taken;
}

static void skip_blanks_and_comments(control_parser *self)
{
    for (bool in_comment = false; self->rest.len; consume(self, 1)) {
        in_comment = self->rest.ptr[0] != '\n' &&
                     (in_comment || slice_starts_with(self->rest, slice_of("--", 2)));
        if (!in_comment && !ascii_is_space(self->rest.ptr[0]))
            return;
    }
}

/* Up to the closing quote; 0 if there is none. '\' is a lone backslash unless a quote follows. */
static size_t string_end(slice text)
{
    const uint8_t quote = text.ptr[0];
    if (text.len > 3 && text.ptr[1] == '\\' && text.ptr[2] == quote && text.ptr[3] != quote)
        return 2;
    for (size_t at = 1; at < text.len; at++) {
        const bool doubled = quote == '\'' && at + 1 < text.len && text.ptr[at + 1] == quote;
        if (text.ptr[at] == '\\' || (text.ptr[at] == quote && doubled))
            at++;
        else if (text.ptr[at] == quote)
            return at;
    }
    return 0;
}

void control_advance(control_parser *self)
{
    skip_blanks_and_comments(self);
    self->line = self->rest_line;
    const bool is_hex = take_caseless(&(slice){self->rest.ptr, self->rest.len}, "x'");
    consume(self, is_hex);
    const int first = slice_first(self->rest);
    size_t len = first == '\'' || first == '"' ? string_end(self->rest) : 0;
    if (len) {
        self->kind = is_hex ? TOKEN_HEX : TOKEN_STRING;
        self->quote = (uint8_t)first;
        self->text = slice_of(consume(self, len + 1).ptr + 1, len - 1);
        return;
    }
    while (len < self->rest.len && is_word_byte(self->rest.ptr[len]))
        len++;
    self->kind = len ? TOKEN_WORD : first < 0 ? TOKEN_END : TOKEN_SYMBOL;
    self->text = consume(self, self->kind == TOKEN_SYMBOL ? 1 : len);
}

control_parser control_parser_start(slice text, arena *memory, error *err)
{
    control_parser self = {.rest = text, .rest_line = 1, .memory = memory, .err = err};
    take_caseless(&self.rest, "\xef\xbb\xbf");
    control_advance(&self);
    return self;
}

bool control_is(const control_parser *self, const char *words)
{
    return self->kind == TOKEN_WORD && sql_word_in(self->text, words);
}

static bool advance_if(control_parser *self, bool matches)
{
    if (matches)
        control_advance(self);
    return matches;
}

bool control_take(control_parser *self, const char *words)
{
    return advance_if(self, control_is(self, words));
}

bool control_take_symbol(control_parser *self, char symbol)
{
    return advance_if(self, self->kind == TOKEN_SYMBOL && self->text.ptr[0] == (uint8_t)symbol);
}

bool control_take_number(control_parser *self, size_t *number)
{
    uint64_t parsed;
    if (self->kind != TOKEN_WORD || self->text.len > 15 ||
        !parse_digits(self->text.ptr, self->text.len, &parsed))
        return false;
    *number = parsed;
    control_advance(self);
    return true;
}

bool control_expected(control_parser *self, const char *what)
{
    if (self->kind == TOKEN_END)
        error_record(self->err, ERROR_DATA, "expected %s, but the control file ends", what);
    else
        error_record(self->err, ERROR_DATA, "expected %s, found \"%s\"", what,
                     clip(self->text).text);
    return error_hint(self->err, "correct the control file; fields that refer to other objects "
                                 "(BFILE, REF, OID, SID) cannot be read, so make them FILLER");
}

bool control_refuse(control_parser *self, const char *what, const char *way_out)
{
    error_record(self->err, ERROR_DATA, "%s", what);
    return error_hint(self->err, "%s", way_out);
}

bool control_read_word(control_parser *self, const char *words)
{
    return control_take(self, words) || control_expected(self, words);
}

bool control_read_symbol(control_parser *self, char symbol)
{
    const char quoted[] = {'"', symbol, '"', 0};
    return control_take_symbol(self, symbol) || control_expected(self, quoted);
}

bool control_read_number(control_parser *self, size_t *number)
{
    return control_take_number(self, number) || control_expected(self, "a number");
}

bool control_read_name(control_parser *self, const char **name)
{
    uint8_t joined[NAME_BYTES_MAX];
    size_t len = 0;
    do {
        if ((self->kind != TOKEN_WORD && self->kind != TOKEN_STRING) || !self->text.len ||
            self->text.len >= sizeof joined - len)
            return control_expected(self, "a name");
        for (size_t at = 0; at < self->text.len; at++)
            joined[len++] =
                self->kind == TOKEN_WORD ? ascii_upper(self->text.ptr[at]) : self->text.ptr[at];
        joined[len++] = '.';
        control_advance(self);
    } while (control_take_symbol(self, '.'));
    *name = arena_string(self->memory, slice_of(joined, len - 1));
    return true;
}

static slice unescape(const control_parser *self)
{
    static const char letters[] = "ntrfv\\'\"";
    static const char meanings[] = "\n\t\r\f\v\\'\"";
    uint8_t *const bytes = arena_bytes(self->memory, self->text.len);
    size_t len = 0;
    for (size_t at = 0; at < self->text.len; at++) {
        const uint8_t byte = self->text.ptr[at];
        const uint8_t next = at + 1 < self->text.len ? self->text.ptr[at + 1] : 0;
        const char *const letter = byte == '\\' && next ? strchr(letters, next) : NULL;
        bytes[len++] = letter ? (uint8_t)meanings[letter - letters] : byte;
        at += letter || byte == self->quote;
    }
    return slice_of(bytes, len);
}

bool control_read_bytes(control_parser *self, slice *bytes)
{
    value decoded;
    if (self->kind == TOKEN_STRING)
        *bytes = unescape(self);
    else if (self->kind != TOKEN_HEX)
        return control_expected(self, "a string in quotes");
    else if (oracle_hex_to_bytes(self->text, self->memory, &decoded, self->err))
        *bytes = value_slice(&decoded);
    else
        return false;
    control_advance(self);
    return true;
}

bool control_read_path(control_parser *self, const char **path)
{
    if (self->kind == TOKEN_END || self->kind == TOKEN_HEX)
        return control_expected(self, "a file name");
    while (self->kind != TOKEN_STRING && self->rest.len && !ascii_is_space(self->rest.ptr[0]) &&
           self->rest.ptr[0] != ')')
        self->text.len += consume(self, 1).len;
    *path = arena_string(self->memory, self->text);
    control_advance(self);
    return true;
}

bool control_read_mask(control_parser *self, const time_pattern **mask)
{
    if (self->kind != TOKEN_STRING)
        return control_expected(self, "a date mask in quotes");
    *mask = oracle_compile_mask(unescape(self), self->memory, self->err);
    return advance_if(self, *mask != NULL);
}

bool control_read_encoding(control_parser *self, const char **encoding)
{
    static const char *const endings[][2] = {
        {"UTF8", NULL},         {"US7ASCII", NULL},     {"AL16UTF16", "UTF-16BE"},
        {"UTF16", "UTF-16LE"},  {"GBK", "GBK"},         {"GB18030", "GB18030"},
        {"GB231280", "GB2312"}, {"BIG5", "BIG5"},       {"HKSCS", "BIG5-HKSCS"},
        {"SJIS", "CP932"},      {"SJISTILDE", "CP932"}, {"JA16EUC", "EUC-JP"},
        {"EUCTILDE", "EUC-JP"}, {"KSC5601", "EUC-KR"},  {"TISASCII", "CP874"},
        {"KOI8R", "KOI8-R"},    {"KOI8U", "KOI8-U"},
    };
    static const char *const families[][2] = {
        {"MSWIN", "CP"}, {"8PC", "CP"}, {"ISO8859P", "ISO-8859-"}};
    const char *name;
    if (!control_read_name(self, &name))
        return false;
    for (size_t at = 0; at < COUNT_OF(endings); at++) {
        const char *const found = strcasestr(name, endings[at][0]);
        if (found && !found[strlen(endings[at][0])]) {
            *encoding = endings[at][1];
            return true;
        }
    }
    for (size_t at = 0; at < COUNT_OF(families); at++) {
        const char *const found = strcasestr(name, families[at][0]);
        if (found) {
            *encoding = arena_format(self->memory, "%s%s", families[at][1],
                                     found + strlen(families[at][0]));
            return true;
        }
    }
    return control_refuse(self,
                          arena_format(self->memory, "the character set %s is not known", name),
                          "remove CHARACTERSET, and give iconv's name for it in `source.encoding`");
}

bool control_read_range(control_parser *self, size_t *start, size_t *end)
{
    *end = 0;
    if (!control_read_number(self, start) ||
        ((control_take_symbol(self, ':') || control_take_symbol(self, '-')) &&
         !control_read_number(self, end)))
        return false;
    return (*start && (!*end || *end >= *start)) ||
           error_set(self->err, ERROR_DATA, "positions count from 1, and end after they start");
}

bool control_read_comparison(control_parser *self, loader_test *test)
{
    if (control_take_symbol(self, '<')) {
        test->negated = true;
        if (!control_read_symbol(self, '>'))
            return false;
    } else {
        test->negated = control_take_symbol(self, '!') || control_take_symbol(self, '^');
        if (!control_read_symbol(self, '='))
            return false;
    }
    return control_take(self, "blanks") || control_read_bytes(self, &test->text);
}

/* With nothing but AND between them, parentheses around tests mean nothing. */
bool control_read_tests(control_parser *self, loader_test **tests)
{
    size_t open = 0;
    do {
        loader_test *const test = *tests = arena_zeroed(self->memory, 1, sizeof *test);
        tests = &test->next;
        while (control_take_symbol(self, '('))
            open++;
        const bool is_range = open && self->kind == TOKEN_WORD && ascii_is_digit(self->text.ptr[0]);
        if (is_range ? !control_read_range(self, &test->start, &test->end)
                     : !control_read_name(self, &test->name))
            return false;
        open -= open && control_take_symbol(self, ')');
        if (!control_read_comparison(self, test))
            return false;
        while (open && control_take_symbol(self, ')'))
            open--;
    } while (control_take(self, "and"));
    return !open || control_expected(self, "\")\"");
}

static bool read_delimiter(control_parser *self, slice *bytes)
{
    return control_read_bytes(self, bytes) &&
           (bytes->len || error_set(self->err, ERROR_DATA, "a delimiter cannot be empty"));
}

bool control_read_delimiters(control_parser *self, loader_delimiters *delimiters)
{
    if (control_take(self, "terminated")) {
        control_take(self, "by");
        delimiters->terminator = (slice){0};
        delimiters->by_whitespace = control_take(self, "whitespace");
        delimiters->by_eof = control_take(self, "eof");
        if (!delimiters->by_whitespace && !delimiters->by_eof &&
            !read_delimiter(self, &delimiters->terminator))
            return false;
    }
    if (!control_is(self, "optionally enclosed"))
        return true;
    delimiters->optional = control_take(self, "optionally");
    if (!control_read_word(self, "ENCLOSED"))
        return false;
    control_take(self, "by");
    if (!read_delimiter(self, &delimiters->opening))
        return false;
    delimiters->closing = delimiters->opening;
    return !control_take(self, "and") || read_delimiter(self, &delimiters->closing);
}
