#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void buffer_grow(buffer *self, size_t extra)
{
    self->capacity = size_max(self->len + extra, size_max(64, self->capacity / 2 * 3));
    self->ptr = memory_resize(self->ptr, self->capacity, 1);
}

void buffer_free(buffer *self)
{
    free(self->ptr);
    *self = (buffer){0};
}

void buffer_printf(buffer *self, const char *format, ...)
{
    for (size_t room = 128;;) {
        char *const end = (char *)buffer_reserve(self, room);
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            self->len += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

const char *buffer_string(buffer *self)
{
    *buffer_reserve(self, 1) = '\0';
    return (const char *)self->ptr;
}
