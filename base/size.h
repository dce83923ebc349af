/* Byte counts as people write them. K, M, G and T are powers of 1024. */
#ifndef BASE_SIZE_H
#define BASE_SIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[32];
} size_spelling;

/* "4096", "64M", "1.5g", "64 MB" or "64MiB". */
bool size_parse(const char *text, size_t *bytes);
/* "312 B", "1.5 GiB". */
size_spelling size_text(uint64_t bytes);
/* "10,000,000". */
size_spelling count_text(uint64_t count);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
