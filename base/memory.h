/* Allocation that never returns NULL: when memory runs out, the installed handler ends the run. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

void memory_on_exhaustion(void (*handler)(void));

/* All of these are released with free(). */
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);
NEVER_NULL char *string_copy(const char *text);
NEVER_NULL char *string_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes room for one more zeroed element in an array that only this function has grown:
 *     items = array_grow(items, count, sizeof *items);  items[count++] = ...; */
NEVER_NULL void *array_grow(void *items, size_t count, size_t size);

/* Zeroed pages straight from the kernel, which leave the resident set as soon as released. */
NEVER_NULL void *pages_take(size_t size);
NEVER_NULL void *pages_grow(void *pages, size_t size, size_t new_size);
void pages_release(void *pages, size_t size);

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
