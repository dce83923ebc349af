/* A cell as HBase serializes it. All integers are big-endian.
 *   cell := key_size:i32 value_size:i32 key value
 *   key  := row_size:i16 row family_size:u8 family qualifier timestamp:i64 type:u8
 * Keys start with a length and sort newest first, so memcmp does not give their order. */
#ifndef STORAGE_KEY_VALUE_H
#define STORAGE_KEY_VALUE_H

#include "base/buffer.h"
#include "storage/cell.h"

enum { CELL_HEADER_SIZE = 8, KEY_TAIL_SIZE = 9, KEY_OVERHEAD = 3 + KEY_TAIL_SIZE };

/* All that follows the row. `family` takes the place of the cell's own, here and below. */
static inline uint8_t *put_key_tail(uint8_t *out, const cell *self, slice family)
{
    *out++ = (uint8_t)family.len;
    out = put_slice(put_slice(out, family), self->qualifier);
    out = put_be64(out, (uint64_t)self->timestamp);
    *out++ = (uint8_t)self->type;
    return out;
}

static inline uint8_t *put_key(uint8_t *out, const cell *self, slice family)
{
    return put_key_tail(put_slice(put_be16(out, (uint16_t)self->row.len), self->row), self, family);
}

static inline void key_append(buffer *out, const cell *self)
{
    const size_t size = KEY_OVERHEAD + self->row.len + self->family.len + self->qualifier.len;
    buffer_commit(out, put_key(buffer_reserve(out, size), self, self->family));
}

/* Gives the key that it wrote. */
static inline slice cell_append_under(buffer *out, const cell *self, slice family)
{
    const size_t key_size = KEY_OVERHEAD + self->row.len + family.len + self->qualifier.len;
    const size_t value_size = self->value.len;
    uint8_t *const start = buffer_reserve(out, CELL_HEADER_SIZE + key_size + value_size);
    uint8_t *const key = put_be32(put_be32(start, (uint32_t)key_size), (uint32_t)value_size);
    buffer_commit(out, put_slice(put_key(key, self, family), self->value));
    return slice_of(key, key_size);
}

static inline void cell_append(buffer *out, const cell *self)
{
    cell_append_under(out, self, self->family);
}

/* Whether the lengths inside untrusted bytes fit them. The functions below assume it. */
static inline bool key_is_whole(slice key)
{
    if (key.len < KEY_OVERHEAD)
        return false;
    const size_t row = get_be16(key.ptr);
    return row <= key.len - KEY_OVERHEAD && key.ptr[2 + row] <= key.len - KEY_OVERHEAD - row;
}

static inline slice key_row(slice key)
{
    return slice_of(key.ptr + 2, get_be16(key.ptr));
}

/* Sets all but the value, field by field: a hot loop cannot afford to copy a cell just built. */
static inline void key_parse_into(slice key, cell *out)
{
    const slice row = key_row(key);
    const slice family = slice_of(row.ptr + row.len + 1, row.ptr[row.len]);
    const uint8_t *const qualifier = family.ptr + family.len;
    const uint8_t *const tail = key.ptr + key.len - KEY_TAIL_SIZE;
    out->row = row;
    out->family = family;
    out->qualifier = slice_of(qualifier, (size_t)(tail - qualifier));
    out->timestamp = (int64_t)get_be64(tail);
    out->type = (cell_type)tail[8];
}

/* The value is left empty. */
static inline cell key_parse(slice key)
{
    cell parsed;
    key_parse_into(key, &parsed);
    parsed.value = (slice){0};
    return parsed;
}

static inline int key_compare(slice key, const cell *other)
{
    const cell parsed = key_parse(key);
    return cell_compare(&parsed, other);
}

/* These three take the start of a serialized cell. */

static inline slice cell_key(const uint8_t *start)
{
    return slice_of(start + CELL_HEADER_SIZE, get_be32(start));
}

static inline slice cell_value(const uint8_t *start)
{
    return slice_of(start + CELL_HEADER_SIZE + get_be32(start), get_be32(start + 4));
}

static inline size_t cell_size(const uint8_t *start)
{
    return (size_t)CELL_HEADER_SIZE + get_be32(start) + get_be32(start + 4);
}

#endif
