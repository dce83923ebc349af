#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static void *checked(void *block)
{
    if (block)
        return block;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(size_max(count, 1), size_max(size, 1)));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, size_max(count, 1), size_max(size, 1)));
}

char *string_copy(const char *text)
{
    return checked(strdup(text));
}

char *string_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *array_grow(void *items, size_t count, size_t size)
{
    /* The capacity is the count rounded up to a power of two. */
    if ((count & (count - 1)) == 0)
        items = memory_resize(items, count * 2, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

static void *checked_pages(void *pages)
{
    return checked(pages == MAP_FAILED ? NULL : pages); // NOLINT(performance-no-int-to-ptr)
}

void *pages_take(size_t size)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *const pages = checked_pages(mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0));
    madvise(pages, size, MADV_HUGEPAGE); /* only a hint: it saves most page faults */
    return pages;
}

void *pages_grow(void *pages, size_t size, size_t new_size)
{
    /* In steps, so that the old and the new are never both resident. */
    uint8_t *const larger = pages_take(new_size);
    for (size_t done = 0; done < size; done += MIB) {
        const size_t step = size_min(MIB, size - done);
        memcpy(larger + done, (uint8_t *)pages + done, step);
        munmap((uint8_t *)pages + done, step);
    }
    return larger;
}

void pages_release(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
