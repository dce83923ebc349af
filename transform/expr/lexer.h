/* Cuts an expression into tokens. */
#ifndef TRANSFORM_EXPR_LEXER_H
#define TRANSFORM_EXPR_LEXER_H

#include "base/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,        /* a keyword, a function or a column */
    TOKEN_QUOTED_NAME, /* "odd name" */
    TOKEN_STRING,      /* 'text' */
    TOKEN_HEX,         /* x'00ff' */
    TOKEN_NUMBER,
    TOKEN_SIGN,
} token_kind;

typedef struct {
    token_kind kind;
    slice text;          /* as written */
    const char *content; /* without its quotes, and with doubled quotes made single */
} token;

/* Takes the next token off the front of `rest`. A fault is ERROR_USAGE. */
bool token_take(slice *rest, arena *memory, token *out, error *err);

/* Whether it is this sign, or this word in any letter case. */
bool token_is(const token *self, const char *text);
bool word_is_reserved(const char *word);
/* Whether a column of this name needs no quotes. */
bool word_is_plain_name(const char *word);

#endif
