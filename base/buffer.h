/* A growing byte string. A zeroed buffer is empty and ready; set len to 0 to reuse one. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    uint8_t *ptr;
    size_t len;
    size_t capacity;
} buffer;

void buffer_grow(buffer *self, size_t extra);
void buffer_free(buffer *self);
void buffer_printf(buffer *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* The contents with a NUL after them, which len does not count. */
const char *buffer_string(buffer *self);

/* Room for `extra` bytes at the end; write them, then call buffer_commit with their end. */
static inline uint8_t *buffer_reserve(buffer *self, size_t extra)
{
    if (!self->ptr || self->capacity - self->len < extra)
        buffer_grow(self, extra);
    if (!self->ptr)
        __builtin_unreachable();
    return self->ptr + self->len;
}

static inline void buffer_commit(buffer *self, const uint8_t *end)
{
    self->len = (size_t)(end - self->ptr);
}

static inline void buffer_append(buffer *self, slice bytes)
{
    buffer_commit(self, put_slice(buffer_reserve(self, bytes.len), bytes));
}

static inline void buffer_assign(buffer *self, slice bytes)
{
    self->len = 0;
    buffer_append(self, bytes);
}

static inline void buffer_append_byte(buffer *self, uint8_t byte)
{
    *buffer_reserve(self, 1) = byte;
    self->len++;
}

static inline void buffer_append_string(buffer *self, const char *text)
{
    buffer_append(self, slice_from_string(text));
}

static inline void buffer_append_varint(buffer *self, uint64_t number)
{
    buffer_commit(self, put_varint(buffer_reserve(self, VARINT_MAX), number));
}

static inline slice buffer_slice(const buffer *self)
{
    return slice_of(self->ptr, self->len);
}

#endif
