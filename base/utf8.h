/* UTF-8 by code point, whatever the process's locale. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/bytes.h"

enum { UTF8_MAX = 4 };

/* The length of the character that `text` starts with; 0 if it is empty or not well formed. */
size_t utf8_decode(slice text, uint32_t *code);
/* Returns the end of what it wrote. */
uint8_t *utf8_put(uint8_t *out, uint32_t code);
bool utf8_is_valid(slice text);

#endif
