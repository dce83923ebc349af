/* The tokens of a control file, and the phrases that its clauses share. Each take_ function moves
 * on only if the token matches; each read_ function fails if it does not. */
#ifndef EXTRACT_ORACLE_LOADER_PARSER_H
#define EXTRACT_ORACLE_LOADER_PARSER_H

#include "extract/oracle/loader/control.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_HEX, TOKEN_SYMBOL } control_token;

typedef struct {
    control_token kind;
    slice text; /* a string's, without its quotes but with its escapes */
    uint8_t quote;
    uint64_t line;
    slice rest; /* after the token */
    uint64_t rest_line;
    arena *memory;
    error *err;
    loader_control *control;
    bool keeps_blanks;
    bool counts_characters;
    bool table_is_emptied;
} control_parser;

/* What an INTO TABLE clause sets for all its fields. */
typedef struct {
    loader_delimiters delimiters;
    const time_pattern *date_mask;
    const time_pattern *timestamp_mask;
    const time_pattern *zoned_mask;
    loader_test *null_if;
} field_defaults;

control_parser control_parser_start(slice text, arena *memory, error *err);
void control_advance(control_parser *self);
/* `words` are separated by spaces. */
bool control_is(const control_parser *self, const char *words);
bool control_take(control_parser *self, const char *words);
bool control_take_symbol(control_parser *self, char symbol);
bool control_take_number(control_parser *self, size_t *number);

/* These two record an error and give false. */
bool control_expected(control_parser *self, const char *what);
bool control_refuse(control_parser *self, const char *what, const char *way_out);

bool control_read_word(control_parser *self, const char *words);
bool control_read_symbol(control_parser *self, char symbol);
bool control_read_number(control_parser *self, size_t *number);
/* A bare name is folded to capitals. Parts are joined by dots. */
bool control_read_name(control_parser *self, const char **name);
/* A string without its escapes, or X'7c'. */
bool control_read_bytes(control_parser *self, slice *bytes);
bool control_read_path(control_parser *self, const char **path);
bool control_read_mask(control_parser *self, const time_pattern **mask);
bool control_read_encoding(control_parser *self, const char **encoding);
/* "3", "3:7" or "3-7". */
bool control_read_range(control_parser *self, size_t *start, size_t *end);
/* "= 'x'", "!= BLANKS". */
bool control_read_comparison(control_parser *self, loader_test *test);
bool control_read_tests(control_parser *self, loader_test **tests);
/* Reads what there is of TERMINATED BY and ENCLOSED BY, over what `delimiters` holds. */
bool control_read_delimiters(control_parser *self, loader_delimiters *delimiters);
/* The list in parentheses. It also resolves the names in the table's tests. */
bool control_read_fields(control_parser *self, const field_defaults *defaults, loader_table *table);

#endif
